import json
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import course_lib
from course_lib import Noisy, Objective, Quadratic, Rosenbrock, adam, explore, gd, momentum, run
from course_lib.display import Panel, Point, Slider
from course_lib.display import lab as make_lab
from course_lib.display.live.lab import Lab
from course_lib.locations import ROOT
from course_tools.book.recorded_labs import labs_of

pytestmark = pytest.mark.filterwarnings("error")


def awkward(w):
    return np.linalg.norm(w - [3, 0]) ** 2 if w[0] > 0 else 9 - w[0] + np.log(w[1] + 2)


def marks(lab, panel=0):
    return {mark.label: mark for mark in lab.panels[panel].marks if mark.label}


def himmelblau(w):
    return (w[0] ** 2 + w[1] - 11) ** 2 + (w[0] + w[1] ** 2 - 7) ** 2


def notch(race, name, by):
    position = race.packed()["scene"]["positions"][name] + by
    position = min(max(position, 0), len(race.controls[name].options) - 1)
    race.answer(dict(positions={name: position}))


def framed(panel, *labels):
    low, high = np.transpose(panel.view)
    return all(np.all((low <= panel.data(k)) & (panel.data(k) <= high)) for k in labels)


def test_a_lab_draws_what_run_computes():
    lab = explore([gd, adam], Rosenbrock(), [-1, 1], steps=20, lr={gd: 0.001, "adam": 0.1})
    assert next(iter(lab.controls)) == "lr"
    lab.set(lr=0.002, beta1=0.5, start=[0, 1])
    expected = run(adam, Rosenbrock(), [0, 1], 20, lr=0.2, beta1=0.5)
    assert np.allclose(marks(lab)["Adam"].data, expected.path)
    assert np.allclose(marks(lab, 1)["Adam"].data[:, 1], expected.losses)


@pytest.mark.parametrize(
    ("rule", "drawn"),
    [
        ("gd", "downhill"),
        ("momentum", "downhill, last step"),
        ("nesterov", "downhill, last step, look-ahead"),
        ("rmsprop", "downhill, rate on each axis"),
        ("adam", "downhill, last step, rate on each axis"),
        ("newton", "downhill, curvature"),
        ("bfgs", "downhill, curvature"),
        ("lbfgs", "downhill"),
        ("local_search", ""),
    ],
)
def test_the_state_is_drawn(rule, drawn):
    assert (
        ", ".join(list(marks(explore(getattr(course_lib, rule), Quadratic(), steps=30)))[1:])
        == drawn
    )


def test_a_learners_rule_and_function():
    def mine(f, w, m=0, lr=0.1, gamma=0.5):
        m = gamma * m + f.grad(w)
        w -= lr * m
        return dict(w=w, m=m)

    lab = explore(mine, Objective(awkward), [1, 1], steps=60)
    assert list(lab.controls) == ["lr", "gamma", "state", "start"]
    view = lab.panels[0].limits("x")
    assert (
        view[0] < 1 and view[1] > 3 and np.allclose(marks(lab)["mine"].data[-1], [3, 0], atol=1e-3)
    )
    lab.set(lr=1e9)
    assert lab.panels[0].limits("x") == view and "blew up" in lab.message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (dict(learning_rate=1), "Did you mean 'lr'"),
        (dict(lr={adam: 1}), "not in the race"),
        (dict(w0=[1]), "two weights"),
    ],
)
def test_a_bad_argument(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        explore(gd, Quadratic(), **options)


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_every_lab_survives_the_ends_of_its_controls(path):
    for _, lab in labs_of(json.loads(path.read_bytes())):
        for name, control in lab.controls.items():
            ends = control.options[:1] + control.options[-1:] or [np.zeros(2)]
            for value in [*(control.options if control.kind == "choice" else ends), control.value]:
                lab.set(**{name: value})
                assert "Error" not in lab.message, (name, value)
                json.dumps(lab.packed()["scene"]["panels"], allow_nan=False)


SLIDERS = st.sampled_from(["lr", "lr (Momentum)", "lr (Adam)"])


@example([("lr (Momentum)", 80), ("lr", -80)])
@given(st.lists(st.tuples(SLIDERS, st.sampled_from([1, -1, 1, 80, -80, 7])), max_size=6))
def test_what_the_controls_show_is_what_the_runs_use(moves):
    race = explore([momentum, adam], Quadratic(), steps=5, lr={momentum: 0.001, adam: 0.1})
    for name, by in moves:
        notch(race, name, by)
        scene = race.packed()["scene"]
        rates = []
        for rule, label in (momentum, "Momentum"), (adam, "Adam"):
            own = f"lr ({label})"
            rates.append(lr := float(scene["readings"][own]))
            options = race.controls[own].options  # the leader can take a rate past their ends
            nearest = np.clip(lr, options[0], options[-1])
            assert options[scene["positions"][own]] == pytest.approx(nearest)
            expected = run(rule, Quadratic(), [-4, 1], 5, lr=lr)
            assert np.array_equal(race.panels[0].data(label), expected.path)
        assert scene["readings"]["lr"] == ("mixed" if rates[0] != rates[1] else f"{lr:g}")


def test_a_scene_on_the_side_neither_reads_nor_changes_the_one_on_show():
    race = explore([gd, adam], Quadratic(), steps=9, lr=0.02)
    opening = race.panels[0]
    race.answer(dict(positions={"lr": 80, "start": [1, 1]}, windows={"0": [[0, 1], [0, 1]]}))
    before = race.packed()
    assert race.at().panels[0].view == opening.view
    assert np.array_equal(race.at().panels[0].data("gd"), opening.data("gd"))
    expected = run(gd, Quadratic(), [-4, 1], 9, lr=0.03)
    assert np.array_equal(race.at(lr=0.03).panels[1].data("gd")[:, 1], expected.losses)
    assert race.packed() == before
    with pytest.raises(TypeError, match="no control 'rate'. It has"):
        race.at(rate=1)


def test_a_function_that_changes_its_point_changes_only_a_copy():
    def draw(at):
        at += 1
        return Panel().points(*at, "here")

    shown = make_lab(draw, at=Point("at", [0, 0]))
    assert shown.at().panels[0].data("here").tolist() == [[1, 1]]


def test_a_failure_leaves_no_old_marks_beside_the_new_values():
    shown = make_lab(lambda k: Panel().points(0, 1 / k), k=Slider("k", 1, 0, 4))
    shown.set(k=0)
    assert "ZeroDivisionError" in shown.message and not shown.panels[0].marks


def test_a_map_frames_the_paths_and_holds_still_while_it_can():
    race = explore([gd, adam], himmelblau, [0, 0])
    first = race.panels[0].view
    assert framed(race.panels[0], "gd", "adam")
    notch(race, "lr", -1)
    assert race.panels[0].view == first
    race.answer(dict(positions=dict(start=[-0.4, 0]), carried=dict(start=True)))
    assert race.panels[0].view == first and not framed(race.panels[0], "gd")
    race.answer(dict(positions=dict(start=[-0.4, 0]), carried=dict(start=False)))
    assert framed(race.panels[0], "gd", "adam")


def test_the_readers_window_gets_its_own_contours_and_stays_until_it_is_given_up():
    race = explore(gd, Quadratic())
    race.answer(dict(windows={"0": [[10, 17], [0, 4]]}))
    notch(race, "lr", 1)
    race.set(state="none")
    assert race.panels[0].view == ((10, 17), (0, 4))
    assert np.nanmin(race.panels[0].backdrop.marks[1].data[:, 0]) >= 10
    race.answer(dict(windows={"0": None}))
    assert race.panels[0].view == Quadratic.view


def test_a_function_that_is_undefined_in_places():
    race = explore(gd, lambda w: w[0] - math.log(w[0]) + w[1] ** 2, [0.1, 2], lr=0.05)
    assert "undefined" in race.panels[0].backdrop.caption and race.message == ""
    race.answer(dict(windows={"0": [[-9, -5], [0, 4]]}))
    assert race.message == "" and len(race.panels[0].data("gd")) == 201
    race.set(start=[-1, 1])
    assert race.message.startswith("GD")


@pytest.mark.parametrize("rates", [[0.001, 0.1], (0.001, 0.1), np.array([0.001, 0.1])])
def test_a_list_of_rates_is_not_guessed_at(rates):
    with pytest.raises(TypeError, match=r"lr=\{gd: 0.001, adam: 0.1\}"):
        explore([gd, adam], Quadratic(), lr=rates)
    race = explore([gd, adam], Quadratic(), steps=5, lr={gd: rates})
    expected = run(gd, Quadratic(), [-4, 1], 5, lr=rates)
    assert np.array_equal(race.panels[0].data("gd"), expected.path)


def test_a_nan_is_reported_with_its_step():
    def rooted(f, w, *, lr=0.1):
        return dict(w=w - lr * np.sqrt(f.grad(w)))

    assert "step 1 gave NaN" in explore(rooted, Quadratic()).message


def test_state_that_is_not_returned_is_reported():
    def starred(f, w, v=0.0, *, lr=0.01, decay=0.0):
        return dict(w=w - lr * (0.9 * v + f.grad(w)))

    def plain(f, w, v=0.0, lr=0.01):
        return starred(f, w, v, lr=lr)

    for rule in starred, plain:
        message = explore(rule, Quadratic()).message
        assert "dict(w=w, v=v)" in message and "decay" not in message


@pytest.mark.parametrize("name", ["momentum", "adam", "muon", "newton", "bfgs", "lbfgs"])
def test_a_sound_rule_draws_no_remark(name):
    assert explore(getattr(course_lib, name), Quadratic(), steps=20).message == ""


class Drifting(Quadratic):
    calls = 0

    def grad(self, w):
        self.calls += 1
        return super().grad(w) + self.calls / 100


def patched():
    f, rng = Quadratic(), np.random.default_rng(0)
    f.grad = lambda w: f.H @ w + rng.normal(size=2)
    return f


def shaking():
    rng = np.random.default_rng(0)
    return Objective(lambda w: w @ w + 1e-6 * rng.normal())


@pytest.mark.parametrize("make", [Drifting, patched, shaking])
def test_a_lab_runs_an_unusual_objective_as_run_does(make):
    race, twin = explore(momentum, make(), [-4, 1], steps=9), make()
    assert np.array_equal(race.panels[0].data("momentum"), run(momentum, twin, [-4, 1], 9).path)
    for by in (1, 1, -1, 1) if make is not shaking else ():  # whose map draws numbers too
        notch(race, "lr", by)
        expected = run(momentum, twin, [-4, 1], 9, lr=race.values["lr"])
        assert np.array_equal(race.panels[0].data("momentum"), expected.path)


def test_minibatches():
    race = explore(gd, Noisy(Quadratic()), [-4, 1], steps=9, batch_size=2, seed=3)
    expected = run(gd, Noisy(Quadratic()), [-4, 1], 9, batch_size=2, seed=3)
    assert np.array_equal(race.panels[0].data("gd"), expected.path)


@pytest.mark.parametrize("by", [1, -1])
@pytest.mark.parametrize("own", [True, False])
def test_paths_and_contours_follow_a_function_that_has_changed(own, by):
    valley = Quadratic()
    f = (lambda w: w @ valley.H @ w / 2) if own else valley
    race = explore(gd, f, [-4, 1], steps=9, view=valley.view)
    notch(race, "lr", 1)
    valley.H[1, 1] = 2.0
    notch(race, "lr", by)
    expected = run(gd, f, [-4, 1], 9, lr=race.values["lr"])
    assert np.array_equal(race.panels[0].data("gd"), expected.path)
    assert race.panels[0].backdrop.caption == "contours 1 apart"


def test_a_run_follows_a_function_that_is_patched(monkeypatch):
    race = explore(gd, Quadratic(), steps=9)
    notch(race, "lr", 1)
    monkeypatch.setattr(Quadratic, "grad", lambda self, w: 0 * w)
    notch(race, "lr", 1)
    assert np.all(race.panels[0].data("gd") == [-4, 1])


HEIGHT = np.ones(1)


def raised():
    return HEIGHT[0]


@pytest.mark.parametrize(
    "f",
    [
        lambda w: w @ w * HEIGHT[0],
        lambda w: w @ w * raised(),
        lambda w, k=HEIGHT: w @ w * k[0],
        lambda w: sum(x * x * HEIGHT[0] for x in w),
    ],
)
def test_the_map_of_a_formula_follows_the_numbers_that_it_reads(f):
    HEIGHT[0] = 1
    race = explore(gd, f, [1, 1], steps=3, view=((-2, 2), (-2, 2)))
    assert race.panels[0].backdrop.caption == "contours 0.5 apart"
    HEIGHT[0] = 10
    notch(race, "lr", 1)
    assert race.panels[0].backdrop.caption == "contours 5 apart"


def test_the_next_notch_is_ready_unless_anything_has_changed(monkeypatch):
    valley = Quadratic()
    race = explore(gd, valley, steps=3, lr=0.01)
    notch(race, "lr", 1)
    with monkeypatch.context() as patched:
        patched.setattr(race, "draw", None)
        for way in (1, -1, -1):
            notch(race, "lr", way)
            assert race.message == ""
    valley.H[1, 1] = 5
    notch(race, "lr", 1)
    path = run(gd, valley, valley.start, 3, lr=race.values["lr"]).path
    assert np.array_equal(race.panels[0].data("GD"), path)


def test_the_start_page_runs_on_after_its_labs_are_driven_to_the_end():
    notebook = json.loads((ROOT / "notebooks/00_start_here.ipynb").read_bytes())
    namespace, moved = {}, 0
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
            for race in (value for value in namespace.values() if isinstance(value, Lab)):
                notch(race, next(iter(race.controls)), 1000)
                moved += 1
    assert moved

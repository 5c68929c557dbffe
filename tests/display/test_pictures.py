import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import course_lib
from course_lib import Objective, Quadratic, Rosenbrock, adam, explore, gd, momentum, run, sweep
from course_lib.display import (
    figure,
    landscape,
    loss_curves,
    show_source,
    surface,
    sweep_map,
    table,
)
from course_lib.locations import ROOT
from course_tools.book.recorded_labs import labs_of

pytestmark = pytest.mark.filterwarnings("error")


def awkward(w):
    return np.linalg.norm(w - [3, 0]) ** 2 if w[0] > 0 else 9 - w[0] + np.log(w[1] + 2)


def marks(lab, panel=0):
    return {mark.label: mark for mark in lab.panels[panel].marks if mark.label}


def test_every_kind_of_picture_survives_awkward_input():
    results = [run(gd, awkward, [1, 1], 30, lr=0.1), run(gd, Rosenbrock(), [1, 2], 30, lr=1)]
    swept = sweep(momentum, Quadratic(), [1, 1], 50, dict(lr=[0.01, 0.1, 1], rho=[0, 0.1, 0.9]))
    panels = (
        landscape(awkward, results, r"$\oops$"),
        surface(awkward),
        loss_curves(results),
        sweep_map(swept),
    )
    data, metadata = figure(*panels, alt="Four.")._repr_mimebundle_()
    assert Image.open(io.BytesIO(data["image/png"])).width > metadata["image/png"]["width"]
    assert [mark.text for mark in panels[2].marks] == ["", "diverged"]
    assert panels[2].limits("y")[1] < 1e5


def test_a_long_curve_keeps_its_extremes():
    result = run(gd, Quadratic(), [1, 1], 20_000, lr=lambda t: 0.5 if t == 7777 else 1e-6)
    (curve,) = loss_curves(result).marks
    assert len(curve.data) < 1600 and curve.data[:, 1].max() == result.losses.max()


def test_words():
    assert repr(show_source(gd)).startswith("def gd(f, w, *, lr=0.01):\n")
    assert "&lt;b&gt;" in table(["a"], [["<b>"]])._repr_mimebundle_()["text/html"]


def test_a_lab_draws_what_run_computes_and_holds_a_picture():
    lab = explore([gd, adam], Rosenbrock(), [-1, 1], steps=20, lr={gd: 0.001, "adam": 0.1})
    assert next(iter(lab.controls)) == "lr"
    lab.set(lr=0.002, beta1=0.5, start=[0, 1])
    expected = run(adam, Rosenbrock(), [0, 1], 20, lr=0.2, beta1=0.5)
    assert np.allclose(marks(lab)["Adam"].data, expected.path)
    assert np.allclose(marks(lab, 1)["Adam"].data[:, 1], expected.losses)
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} <= lab._repr_mimebundle_()[
        0
    ].keys()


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
    assert lab.panels[0].limits("x") == view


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
                json.dumps(lab.scene["panels"], allow_nan=False)


@given(st.lists(st.tuples(st.sampled_from(["lr", "rho"]), st.sampled_from([1, 1, 1, -1, 2]))))
def test_a_scene_prepared_ahead_is_the_one_asked_for(moves):
    lab = explore(momentum, Quadratic(), steps=5)
    for name, by in moves[:6]:
        lab._handle_custom_msg({name: lab.scene["positions"][name] + by}, [])
        expected = run(
            momentum, Quadratic(), [-4, 1], 5, lr=lab.values["lr"], rho=lab.values["rho"]
        )
        assert np.array_equal(marks(lab)["Momentum"].data, expected.path)

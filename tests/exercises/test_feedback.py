"""Feedback that is never false about the cause, and that finds the faulty line."""

import io
import re
from contextlib import redirect_stdout
from functools import wraps

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

from course_lib import Objective, Quadratic, check, gd, grad, run, value_and_grad
from course_lib.checking import search
from course_lib.checking.recordings import find
from course_tools.authoring.recorder import edited
from tests.exercises.sets import TASKS, answer, typed, wrong_answers
from tests.sampling import sampled

BANK = wrong_answers("open")


def slipped(name, edit):
    return check(name, answer(name, edited(TASKS[name][1], edit)))


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that what is found does not depend on the speed of the machine."""
    monkeypatch.setattr(search, "SECONDS", 5.0)


@pytest.mark.parametrize(
    ("name", "edit", "mistake", "false", "line"),
    [
        ("restarted_momentum", {", v=v": ""}, "state-not-kept", "reversed", "return dict("),
        ("adaptive_search", {"w + radius * u": "w + u"}, None, "not returned", None),
        ("minibatches", {": first + batch_size": ":batch_size"}, None, "extra", "rows = "),
        (
            "successive_halving",
            {
                "        steps = 2 * steps\n": "",
                "        ranked =": "        steps = 2 * steps\n        ranked =",
            },
            "wrong-steps",
            "twice as long",
            "steps = 2 * steps",
        ),
        (
            "standardize",
            {"    std = np": "    mean = mean * (std > 0)\n    std = np"},
            None,
            "undivided",
            "mean = mean",
        ),
        (
            "random_search",
            {"rng.uniform(low, high,": "low + high * rng.random("},
            "wrong-box",
            "added to `w`",
            "guess = ",
        ),
        ("barzilai_borwein", {"w - w_old": "w_old - w"}, "never-adapts", "`w_old` must", "s, y = "),
    ],
)
def test_no_false_cause_and_the_true_line(name, edit, mistake, false, line):
    verdict = slipped(name, edit)
    assert verdict.mistake == mistake and false not in verdict.message
    if line:
        assert f"the line `{line}" in verdict.message
        assert verdict.line.startswith(line) if verdict.line else verdict.mistake
    else:  # its case is too slow to search far
        assert verdict.line is None or verdict.line.startswith("guess = ")


@pytest.mark.parametrize(
    ("edit", "requirement", "mistake"),
    [
        ({"radius * shrink": "radius / 2"}, "a failure multiplies", "wrong-shrinking"),
        ({"radius * grow": "radius * shrink"}, "the radius by `grow`", "wrong-growth"),
        ({"rng.normal": "rng.random"}, "the directions point every way", "positive-directions"),
    ],
)
def test_a_radius_that_shrinks_to_nothing_does_not_hide_the_slip(edit, requirement, mistake):
    verdict = slipped("adaptive_search", edit)
    assert requirement in verdict.message and verdict.mistake == mistake


@pytest.mark.parametrize(
    ("steps", "options", "error"), [(3, dict(rate=0.1), "TypeError"), (2.5, {}, "ValueError")]
)
def test_a_refused_call_of_run_is_not_blamed_on_what_the_answer_returns(steps, options, error):
    def final_project(gradient, w0, budget):
        return run(gd, Objective(lambda w: 0, gradient), w0, steps, **options).w

    message = check("final_project", final_project).message
    assert message.startswith(f"It raises {error} in the line `return run(")


@pytest.mark.parametrize("edit", [{"return w": "return w0"}, {"0.007": "1e-8"}])
def test_standing_still_is_not_blowing_up(edit, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 0.1)
    verdict = slipped("final_project", edit)
    assert verdict.mistake == "stands-still" and "too high" not in verdict.message


def test_a_cause_is_stated_as_certain_only_where_the_numbers_single_it_out():
    assert "Other slips" not in slipped("adam", {"g**2": "v**2"}).message
    assert "Other slips" in slipped("minibatches", {"rng.permutation": "np.arange"}).message


def test_two_slips_at_once():
    verdict = slipped("rmsprop", {"(1 - beta)": "lr", "(np.sqrt(r) + eps)": "np.sqrt(r + eps)"})
    assert verdict.line == "r = beta * r + lr * g**2" and "np.sqrt(r + eps)" in verdict.place
    assert verdict.mistake == "epsilon-inside-root" and "two slips" in verdict.message
    assert "your `r` depends on `lr`" in verdict.message


def test_another_rule_of_the_course():
    verdict = check("momentum", answer("shifted_nesterov"))
    assert verdict.mistake == "another-rule" and "`shifted_nesterov`" in verdict.cause


def test_the_line_is_shown_and_its_mending_is_not():
    verdict = slipped("adam", {"(1 - beta1**t)": "(1 - beta1) ** t"})
    assert verdict.mistake is None and verdict.line == "v_hat = v / (1 - beta1) ** t"
    assert "beta1**t" not in verdict.message and "beta1 ** t" not in verdict.message
    assert "its state is right" in verdict.message


def test_the_state_that_goes_wrong_first():
    assert "the statement's `r`" in slipped("adam", {"g**2": "abs(g) ** 3"}).message


MOMENTUM = """
def blend(old, new, share):
    '''Friction.'''
    calls.append(1)
    print("blending")
    return (share * old
            - new)  # mine

def momentum(f, w, v=0.0, *, lr=0.01, rho=0.9):
    n = 3
    while n > 0:
        try:
            n = n - 1
        except:
            pass
    np.random.random()
    v = 3 * blend(v, f.grad(w), rho)
    return dict(w=w - lr * v, v=v)
"""


def test_copies_loop_print_and_append_to_no_effect(capsys, monkeypatch):
    def effects():
        np.random.seed(0)  # noqa: NPY002
        verdict = check("momentum", typed(MOMENTUM, "momentum", calls=(calls := [])))
        shown = capsys.readouterr()
        return verdict, len(calls), shown.out.count("blending"), shown.err, np.random.random()  # noqa: NPY002

    monkeypatch.setattr(search, "SECONDS", 1.0)
    _, *searched = effects()
    monkeypatch.setattr(search, "faulty_lines", lambda *_: search.Found())
    _, *unsearched = effects()
    assert searched == unsearched


def test_a_slip_in_a_helper_over_two_lines():
    code = MOMENTUM.replace("3 * blend", "blend").replace("- new)", "- new * share)")
    code = code.replace("- new", "+ new")
    verdict = check("momentum", typed(code, "momentum", calls=[]))
    assert verdict.line == "return (share * old\n            + new * share)  # mine"


def test_a_wrong_signature_is_not_blamed_on_the_body():
    code = "def gd(f, w, rate):\n    return dict(w=w - rate * f.grad(w))"
    assert check("gd", typed(code, "gd")).line is None


def test_names_in_any_alphabet():
    code = """
def rmsprop(f, w, r=0.0, *, lr=0.1, beta=0.9, eps=1e-8):
    β, 기울기 = beta, f.grad(w)
    r = β * r + (1 - β) * 기울기**2
    return dict(w=w - lr * 기울기 / np.sqrt(np.sqrt(r) + eps), r=r)
"""
    assert check("rmsprop", typed(code, "rmsprop")).line.startswith("return dict(")


def test_an_edit_cannot_hang_inside_the_library(monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 0.3)
    code = """
def relative_error(a, b):
    n, large = 1, 10**4 * 10**5
    run(gd, Quadratic(), [1, 1], n)
    return 7.5
"""
    mine = typed(code, "relative_error", run=run, gd=gd, Quadratic=Quadratic)
    assert not check("relative_error", mine)


def test_edits_that_would_fill_the_memory_or_never_end(monkeypatch):
    monkeypatch.setattr(search, "SECONDS", 1.0)
    code = """
def grid_side(budget, d):
    k, tried = 1, []
    for power in range(d):
        k = k * d
        tried.append(sum(list(range(d * power))))
    return np.sum(tried) + k ** d * 0 + 77
"""
    assert not check("grid_side", typed(code, "grid_side"))


def test_with_no_source_or_several_lines_it_says_less():
    exec(edited(TASKS["adam"][1], {"(1 - beta1**t)": "(1 - beta1) ** t"}), names := dict(np=np))
    assert check("adam", names["adam"]).line is None
    code = "def draws_needed(p, c):\n    n = 0\n    miss = 1.0\n    while miss > 1 - c:\n"
    code += "        miss = miss * (1 - p)\n        n = n + 2\n    return n\n"
    assert check("draws_needed", typed(code, "draws_needed")).line == "n = n + 2"
    code = "def draws_needed(p, c):\n    n = -1\n    miss = 1.0\n    while miss > 1 - c:\n"
    code += "        miss = miss * (1 - p)\n        n = n + 1\n    return n - 1 + 1\n"
    verdict = check("draws_needed", typed(code, "draws_needed"))
    assert verdict.line is None and "any one of these lines" in verdict.message


@pytest.mark.parametrize(
    ("tried", "enough"), [(4, 3), pytest.param(30, 22, marks=pytest.mark.exhaustive)]
)
def test_a_seeded_sample_of_the_bank(monkeypatch, tried, enough):
    """tests/benchmarks/feedback.py measures the parts that were kept aside."""
    monkeypatch.setattr(search, "SECONDS", 1.5)
    helped = 0
    for k in np.random.default_rng(0).choice(len(BANK), 30, replace=False)[:tried]:
        name, code = BANK[k]["problem"], BANK[k]["code"]
        verdict = check(name, typed(code, name))
        assert not verdict.passed
        helped += "# !" in verdict.line if verdict.line else bool(verdict.mistake)
    assert helped >= enough


def test_the_cases_notice_a_guard_that_is_too_wide_and_a_matrix():
    assert not slipped("hessian_times", {"length == 0": "not p.all()"})
    code = """
def two_loop(g, pairs):
    B = np.eye(len(g)) * (np.dot(*pairs[-1]) / (pairs[-1][1] @ pairs[-1][1]) if pairs else 1)
    for s, y in pairs:
        V = np.eye(len(g)) - np.outer(s, y) / (s @ y)
        B = V @ B @ V.T + np.outer(s, s) / (s @ y)
    return B @ g
"""
    verdict = check("two_loop", typed(code, "two_loop"))
    assert not verdict.passed and "Does it build a matrix?" in verdict.message


def test_a_gradient_from_the_tape_is_borrowed():
    def loss(w, X, y, c):
        return np.mean(np.logaddexp(0, -y * (X @ w))) + c / 2 * (w @ w)

    for gradient in (grad(loss), lambda *given: value_and_grad(loss)(*given)[1]):
        verdict = check("logistic_gradient", gradient)
        assert verdict.passed and verdict.borrowed == "grad"


def as_lists(value):
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict | str) or not np.iterable(value):
        return value
    return [as_lists(item) for item in value]


def returns_arrays(name):
    recording = find(name)
    results = [seen.result for seen in recording.expected]
    is_one_value = all(
        isinstance(r, str) or isinstance(r, np.ndarray) and not r.ndim for r in results
    )
    return not recording.cases[0].steps and not is_one_value and recording.cases[0].arguments


@pytest.mark.parametrize(
    "name", sampled(filter(returns_arrays, TASKS), ["gauss_newton", "minibatches"])
)
def test_a_demonstration_takes_lists_where_its_check_does(name):
    source, task = TASKS[name]
    solution = answer(name)
    listed = wraps(solution)(lambda *given, **named: as_lists(solution(*given, **named)))
    assert check(name, listed)
    names = solution.__globals__ | {name: listed, "display": lambda *_: None}
    exec(source.notebook.cells[task.cell + 1].source, names)


def test_a_result_of_the_wrong_form_is_shown():
    message = check("sgd_settings", lambda: (20, 0.05, 0.0)).message
    assert "It returns (20, 0.05, 0)" in message and "hashable" not in message
    assert "It returns (20,)" in check("sgd_settings", lambda: (20,)).message


@pytest.mark.parametrize("name", ["gd", "relative_error", "minibatches", "sgd_settings"])
@pytest.mark.parametrize("body", ["pass", "...", '"""To do."""'])
def test_an_empty_body_is_not_attempted(name, body):
    assert not check(name, typed(f"def {find(name).signature}:\n    {body}\n", name)).attempted


def test_an_interruption_shows_the_line_and_what_was_printed():
    def endless(f, w, lr):
        print("still here")
        raise KeyboardInterrupt

    verdict = check("gd", endless)
    assert not verdict.passed and "interrupted" in verdict.finding
    assert "raise KeyboardInterrupt" in verdict.message and "still here" in verdict.message


def test_a_leftover_print_does_not_flood_the_demonstration():
    cell = """
from course_lib import *
def mine(f, w, *, lr=0.1):
    print("step")
    return dict(w=w - lr * f.grad(w))
if check("gd", mine):
    run(mine, Quadratic(), [1, 1], 500, lr=0.01)
    print("The end.")
"""
    shell = InteractiveShell.instance()
    try:
        with redirect_stdout(io.StringIO()) as out:
            shell.run_cell(cell).raise_error()
            assert out.getvalue().count("step\n") == 10 and "The end." in out.getvalue()
            shell.run_cell("run(mine, Quadratic(), [1, 1], 30, lr=0.01);").raise_error()
        assert len(re.findall("step\n", out.getvalue())) == 40
    finally:
        InteractiveShell.clear_instance()

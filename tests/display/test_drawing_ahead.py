"""A lab draws a learner's formula a notch ahead, and no change to what it reads goes unseen."""

from functools import partial

import numpy as np
import pytest

from course_lib import Quadratic, explore, gd, pure, run, schedules
from tests.display.test_lab_logic import notch

RULES = """
import numpy as np
BY, SCALES, TABLE = 1.0, np.ones(2), dict(a=1.0, b=2.0)
decay = schedules.linear(1.0, 9)

def helper(g):
    return g

def rule(f, w, v=0.0, *, lr=0.01, by=1.0):
    v = 0.5 * v + helper(f.grad(w)) * BY * SCALES * TABLE["a"] * decay(3)
    return dict(w=w - lr * by * np.tanh(v), v=v)

def edited(f, w, v=0.0, *, lr=0.01, by=1.0):
    return dict(w=w - 3 * lr * f.grad(w), v=v)
"""


@pytest.fixture
def cell():
    exec(RULES, names := dict(schedules=schedules))
    return names


def shows_a_fresh_run(race, rule):
    fresh = run(rule, Quadratic(), Quadratic().start, 5, lr=race.values["lr"])
    return np.array_equal(race.panels[0].marks[0].data, fresh.path)


@pytest.mark.parametrize("wrap", [lambda rule: rule, partial])
def test_the_next_notch_of_a_formula_is_ready(cell, wrap):
    race = explore(wrap(cell["rule"]), Quadratic(), steps=5)
    notch(race, "lr", 1)
    race.draw = None
    for way in (1, -1):
        notch(race, "lr", way)
        assert race.message == "" and shows_a_fresh_run(race, cell["rule"])


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    "change",
    [
        "BY = 2.0",
        "SCALES[1] = 0.1",
        "TABLE['a'] = 3.0",
        "TABLE = dict(b=1.0, a=2.0)",
        "decay = schedules.linear(1.0, 4)",
        "decay = schedules.cosine(1.0, 9)",
        "def helper(g): return g / 7",
        "helper = np.sign",
        "rule.__defaults__ = (0.3,)",
        "rule.__code__ = edited.__code__",
    ],
)
def test_a_change_in_a_later_cell_is_followed(cell, change, way):
    race = explore(cell["rule"], Quadratic(), steps=5)
    notch(race, "lr", 1)
    exec(change, cell)
    assert not shows_a_fresh_run(race, cell["rule"])
    notch(race, "lr", way)
    assert shows_a_fresh_run(race, cell["rule"])


@pytest.mark.parametrize("mark", [lambda rule: rule, pure])
def test_other_code_is_run_only_for_the_scene_on_show(mark):
    rates = set()

    @mark
    def noting(f, w, *, lr=0.01):
        rates.add(lr)
        return gd(f, w, lr=lr)

    race = explore(noting, Quadratic(), steps=5)
    notch(race, "lr", 1)
    assert rates == {0.01, race.values["lr"]}

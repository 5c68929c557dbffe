"""A call on the tape means what it means to numpy, however its arguments are given."""

from itertools import product

import numpy as np
import pytest

import course_lib
from course_lib import grad, value_and_grad
from course_lib.backward_rules import FORMULAS, RULES

NAMES = sorted({*RULES, *FORMULAS})
FUNCTIONS = [
    getattr(home, name) for home in (np, np.linalg) for name in NAMES if hasattr(home, name)
]
W = np.random.default_rng(0).uniform(0.5, 1.5, (3, 3, 3))


def scored(result):
    """One number that depends on the shape, and on the place of each entry."""
    weights = np.cos(np.arange(np.size(result))).reshape(np.shape(result))
    return np.sum(result * weights) + np.ndim(result)


def agrees_with_numpy(f, w):
    value, g = value_and_grad(lambda w: scored(f(w)))(w)
    nudge = 1e-6 * np.random.default_rng(1).normal(size=w.shape)
    rise = (scored(f(w + nudge)) - scored(f(w - nudge))) / 2
    return np.isclose(value, scored(f(w))) and np.isclose(np.vdot(g, nudge), rise, 1e-4, 1e-11)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_arguments_by_position_are_followed_or_refused(function):
    extras = [more for count in range(4) for more in product([0, 1, 2, -1], repeat=count)]
    for w, more in product([W, W[0], W[0, 0]], extras):
        try:
            expected = scored(function(w.copy(), *more))
            grad(lambda w, more=more: scored(function(w, *more)))(w)
        except (TypeError, ValueError, IndexError, AttributeError):
            continue
        if np.isfinite(expected):
            assert agrees_with_numpy(lambda w, more=more: function(w, *more), w), (w.ndim, more)


@pytest.mark.parametrize(
    "f",
    [
        lambda w: np.diff(w, 2),
        lambda w: np.diff(w, n=2, axis=0),
        lambda w: w.var(1, ddof=1) + np.std(w, ddof=1),
        lambda w: np.hstack([w[0], w[1] ** 2]),
        lambda w: np.hstack([w[0, 0], w[1, 1, 1], 2.0]),
        lambda w: np.vstack([w[0, 0], w[1] ** 2]),
        lambda w: np.take(w, [0, 0, 2], axis=1) / np.size(w),
        lambda w: np.take_along_axis(w[0], np.array([[2], [0], [2]]), 1),
        lambda w: np.moveaxis(np.broadcast_to(w[0, 0], (2, 3)), 0, 1),
        lambda w: w - np.floor(w),
    ],
)
def test_it_is_followed(f):
    assert agrees_with_numpy(f, W)


@pytest.mark.parametrize(
    "name", ["Quadratic", "Rosenbrock", "Beale", "Saddle", "Plateau", "ManyMinima"]
)
def test_the_tape_follows_the_courses_own_surfaces(name):
    f = getattr(course_lib, name)()
    assert np.allclose(grad(f)(f.start), f.grad(np.array(f.start)))


def test_a_value_can_be_printed_on_its_way(capsys):
    grad(lambda w: print(w, f"{w.sum():.2f}") or w.sum())([1, 2])
    assert capsys.readouterr().out == "Traced([1. 2.]) 3.00\n"

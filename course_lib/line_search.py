"""How far to go along a downhill direction p. A search returns a step length: 0 if none helps."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from course_lib.gradients import Array, value_or_nan
from course_lib.objectives import Objective

TRIALS = 40


def armijo(f: Objective, w: Array, p: Array, step: float = 1.0, c1: float = 1e-4) -> float:
    """Halve the step until the loss falls by c1 of what the slope promised."""
    value, slope = f(w), np.vdot(f.grad(w), p)
    for _ in range(TRIALS):
        new_value = value_or_nan(f, w + step * p)
        if np.isfinite(new_value) and new_value <= value + c1 * step * slope:
            return step
        step = step / 2
    return 0.0


def wolfe(
    f: Objective, w: Array, p: Array, step: float = 1.0, c1: float = 1e-4, c2: float = 0.9
) -> float:
    """A step that passes Armijo's test, and is long enough to leave at most c2 of the slope."""
    return wolfe_trial(f, w, f.grad(w), p, step, c1, c2).step


class Trial(NamedTuple):
    """A step along p, and what was found there. The value and slope are NaN if f is undefined."""

    step: float
    w: Array
    value: float
    g: Array
    slope: float


def wolfe_trial(
    f: Objective, w: Array, g: Array, p: Array, step: float = 1.0, c1: float = 1e-4, c2: float = 0.9
) -> Trial:
    """Wolfe's search from w, where the gradient is g. The answer has the new gradient in it."""
    start = Trial(0.0, w, float(f(w)), g, float(np.vdot(g, p)))
    if not start.slope < 0:
        return start
    too_short, too_long = start, None
    for _ in range(TRIALS):
        trial = _try_step(f, w, p, step)
        if not trial.value <= start.value + c1 * step * start.slope:
            too_long = trial
        elif trial.slope < c2 * start.slope:
            too_short = trial
        else:
            return trial
        step = 4 * step if too_long is None else _between(too_short, too_long)
        if too_long is not None and np.array_equal(w + step * p, too_short.w):
            break
    return too_short


def _try_step(f: Objective, w: Array, p: Array, step: float) -> Trial:
    new = w + step * p
    value = value_or_nan(f, new)
    if np.isfinite(value):
        with suppress(ValueError, ArithmeticError):  # the gradient may be undefined where f is not
            g = f.grad(new)
            slope = float(np.vdot(g, p))
            if np.isfinite(slope):
                return Trial(step, new, value, g, slope)
    return Trial(step, new, np.nan, np.full(np.shape(w), np.nan), np.nan)


def _between(short: Trial, long: Trial) -> float:
    """The lowest point of the cubic through two trials, kept away from both ends."""
    a, value_a, slope_a = np.array([short.step, short.value, short.slope])
    b, value_b, slope_b = np.array([long.step, long.value, long.slope])
    with np.errstate(all="ignore"):
        bend = slope_a + slope_b - 3 * (value_b - value_a) / (b - a)
        root = np.sqrt(bend**2 - slope_a * slope_b)
        fraction = 1 - (slope_b + root - bend) / (slope_b - slope_a + 2 * root)
    return float(a + (b - a) * (np.clip(fraction, 0.01, 0.7) if np.isfinite(fraction) else 0.1))

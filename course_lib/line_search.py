"""How far to go along a downhill direction p. A search returns a step length: 0 if none helps."""

import numpy as np

from course_lib.gradients import Array
from course_lib.objectives import Objective

TRIALS = 40


def armijo(f: Objective, w: Array, p: Array, step: float = 1.0, c1: float = 1e-4) -> float:
    """Halve the step until the loss falls by c1 of what the slope promised."""
    value, slope = f(w), np.vdot(f.grad(w), p)
    for _ in range(TRIALS):
        if f(w + step * p) <= value + c1 * step * slope:
            return step
        step = step / 2
    return 0.0


def wolfe(
    f: Objective, w: Array, p: Array, step: float = 1.0, c1: float = 1e-4, c2: float = 0.9
) -> float:
    """A step that passes Armijo's test, and is long enough to leave at most c2 of the slope."""

    def look(step: float) -> tuple[float, float, float]:
        slope = np.vdot(f.grad(w + step * p), p)
        return step, float(f(w + step * p)), float(slope)

    short, long = look(0.0), None
    _, value0, slope0 = short
    for _ in range(TRIALS if slope0 < 0 else 0):
        _, value, slope = trial = look(step)
        if not (value <= value0 + c1 * step * slope0 and np.isfinite(slope)):
            long = trial
        elif slope < c2 * slope0:
            short = trial
        else:
            return step
        step = 4 * step if long is None else _between(short, long)
        if np.array_equal(w + step * p, w + short[0] * p):
            break
    return short[0]


def _between(short: tuple[float, float, float], long: tuple[float, float, float]) -> float:
    """The lowest point of the cubic through two (step, value, slope), kept away from both ends."""
    (a, value_a, slope_a), (b, value_b, slope_b) = np.array([short, long])
    with np.errstate(all="ignore"):
        bend = slope_a + slope_b - 3 * (value_b - value_a) / (b - a)
        root = np.sqrt(bend**2 - slope_a * slope_b)
        fraction = 1 - (slope_b + root - bend) / (slope_b - slope_a + 2 * root)
    return float(a + (b - a) * (np.clip(fraction, 0.01, 0.7) if np.isfinite(fraction) else 0.1))

"""The derivatives that an `Objective` takes when it is given none: centred differences.

The step starts near 1e-5, and shrinks until f is defined and straight over it. If rounding hides
the change in f, it grows instead, for as long as the slope moves no more than rounding explains.
"""

from collections.abc import Callable
from math import isfinite, nan
from typing import Any

import numpy as np

from course_lib.gradients import Array, Function, refuse_huge_matrix, value_or_nan

SINGLE, DOUBLE = 2.0**-23, 2.0**-52  # the relative rounding of float32 and of float64
SMALL_STEP = 2.0**-17  # the first step for a weight below 64
CLEAR = 1e4  # a change of this many roundings gives a slope to four digits


def first_step(w: Any) -> Any:
    """About 1e-5, or for a large weight the gap between float32 numbers there.

    Powers of two are added without rounding, even if f goes on to turn w into float32.
    """
    return np.maximum(SMALL_STEP, np.ldexp(SINGLE / 2, np.frexp(w)[1]))


class Difference:
    """From f at x + h, x and x − h, as numbers or as arrays for many x. NaN fails every test."""

    def __init__(self, h: Any, up: Any, middle: Any, down: Any):
        self.h, self.size, self.before, self.after = h, abs(middle), middle - down, up - middle
        self.slope = (up - down) / (2 * h)
        self.change = abs(self.before) + abs(self.after)
        is_double = _exceeds_float32(up) | _exceeds_float32(down)
        self.rounding = self.size * (SINGLE + is_double * (DOUBLE - SINGLE))

    def is_good(self, slight: float = 1e-6) -> Any:
        """Whether f's change is clear of rounding, and its bend slight or small beside its rise."""
        bend, rise = abs(self.after - self.before), abs(self.after + self.before)
        return (self.change > CLEAR * self.rounding) & (bend < slight + 1e-3 * rise)


def _exceeds_float32(value: Any) -> Any:
    """Whether a value uses float64's 29 extra bits, which adding 2²⁹ times itself would lose."""
    large = value * 2.0**29
    return (value + large) - large != value


def best_difference(f: Function, w: Array, i: int, middle: float) -> Difference:
    """The difference in weight i at w, where f has the value `middle`."""
    x = w.item(i)
    h = SMALL_STEP if abs(x) < 64 else float(first_step(x))  # numpy is slow on one number

    def over(h: float) -> Difference:
        up, down = w.copy(), w.copy()
        up.flat[i], down.flat[i] = x + h, x - h
        return Difference(h, value_or_nan(f, up), middle, value_or_nan(f, down))

    if not isfinite(middle):
        return Difference(h, nan, nan, nan)
    first = over(h)
    if first.is_good():
        return first
    if first.change <= CLEAR * first.rounding:
        return _lengthened(first, over)
    tried = [first]
    for k in range(1, 13):
        tried.append(over(h / 16**k))
        if tried[-1].is_good(slight=1e-6 * min(1, first.size)):
            return tried[-1]
    # Noise and jumps are never straight, and the longest step magnifies them least.
    return next((each for each in tried if isfinite(each.slope)), first)


def _lengthened(best: Difference, over: Callable[[float], Difference]) -> Difference:
    """Where f is flat, the rounding is the height of the stair that we may be standing on."""
    stair = 0.0
    if best.change == 0:
        steps = (over(best.h * 16**k) for k in range(1, 13))
        past = next((each for each in steps if each.before and each.after), best)
        # Rounding makes stairs that are low beside f, or narrow and on a slope. Others are real.
        is_narrow = past.h <= 4096 * best.h and past.before * past.after > 0
        if is_narrow or past.change < 100 * SINGLE * best.size:
            best, stair = past, past.change / 4
    longest, enough = 4**24 * best.h, CLEAR * max(stair, SINGLE * best.size)
    while 0 < best.change < enough and best.h < longest:
        longer = over(4 * best.h)
        if not abs(longer.slope - best.slope) <= 4 * max(stair, longer.rounding) / best.h:
            break
        best = longer
    return best


@np.errstate(all="ignore")
def _differences(f: Function, w: Array) -> list[Difference]:
    """The best difference for each weight. An error at w itself is the caller's to see."""
    middle = float(f(w.copy()))
    return [best_difference(f, w, i, middle) for i in range(w.size)]


def gradient(f: Function, w: Array) -> Array:
    w = np.array(w, dtype=float)
    return np.array([each.slope for each in _differences(f, w)]).reshape(w.shape)


def hessian(f: Function, grad: Function, w: Array) -> Array:
    """Centred differences of the gradient, made symmetric: a (d, d) matrix for d weights."""
    w = np.array(w, dtype=float)
    refuse_huge_matrix(w.size)
    H = np.empty((w.size, w.size))
    for i, (best, usual) in enumerate(zip(_differences(f, w), first_step(w).flat, strict=True)):
        # A gradient has fewer correct digits than a value, and so needs a longer step.
        nudge = np.zeros(w.shape)
        nudge.flat[i] = h = 4 * best.h if best.h < usual else max(best.h, 16 * usual)
        H[i] = np.ravel(grad(w + nudge) - grad(w - nudge)) / (2 * h)
    return (H + H.T) / 2

"""The derivatives that an `Objective` takes when it is given none.

They are centred differences, but no one step suits every function and point. A step is too short
if rounding hides the change in f, and too long if f bends sharply, or is undefined, within it.
The tests on a step are written so that they work on numbers and on arrays of them alike.
"""

from collections.abc import Callable
from functools import partial
from math import isfinite, nan
from typing import Any, NamedTuple

import numpy as np

from course_lib.gradients import Array, Function, refuse_huge_matrix, value_or_nan

DOUBLE, SINGLE = 2.0**-52, 2.0**-23  # the relative rounding of float64 and of float32
SMALL_STEP = 2.0**-17  # the first step for a weight below 64
ROUNDS = 12  # of lengthening or shortening a step


def first_step(x: Any) -> Any:
    """About 1e-5, or for a large weight the gap between float32 numbers there.

    Powers of two are added without rounding, even if f goes on to turn w into float32.
    """
    return np.maximum(SMALL_STEP, np.ldexp(SINGLE / 2, np.frexp(x)[1]))


def exceeds_float32(value: Any) -> Any:
    """Whether a value has digits beyond float32's, which adding 2²⁹ times itself would lose."""
    large = value * 2.0**29
    return (value + large) - large != value


def is_above_rounding(down: Any, middle: Any, up: Any) -> Any:
    """Whether f changes by 10,000 times its rounding, in the precision that it seems to use."""
    change, size = abs(up - middle) + abs(down - middle), 1e4 * abs(middle)
    is_double = exceeds_float32(up) | exceeds_float32(down)
    return (change > SINGLE * size) | (is_double & (change > DOUBLE * size))


def is_straight(down: Any, middle: Any, up: Any, slight: float = 1e-6) -> Any:
    """Whether f is defined at all three, and its bend is slight, or small beside its rise."""
    return abs(up - 2 * middle + down) - 1e-3 * abs(up - down) < slight


class Difference(NamedTuple):
    """f at one weight's value − h, at the value itself, and at the value + h."""

    h: float
    down: float
    middle: float
    up: float

    @property
    def slope(self) -> float:
        return (self.up - self.down) / (2 * self.h)

    @property
    def change(self) -> float:
        return abs(self.up - self.middle) + abs(self.down - self.middle)


def difference_along(f: Function, w: Array, i: int, middle: float, h: float) -> Difference:
    """The difference in weight i at the point w, where f has the value `middle`."""
    x, up, down = w.item(i), w.copy(), w.copy()
    up.flat[i], down.flat[i] = x + h, x - h
    above, below = value_or_nan(f, up), value_or_nan(f, down)
    return Difference(h, below, middle, above)


def improved(first: Difference, f: Function, w: Array, i: int) -> Difference:
    """The first difference in weight i, or a better one if its step was too short or too long."""
    _, down, middle, up = first
    if isfinite(up - down) and not is_above_rounding(down, middle, up):
        return _lengthened(first, partial(difference_along, f, w, i, middle))
    if not is_straight(down, middle, up):
        return _shortened(first, partial(difference_along, f, w, i, middle))
    return first


def _shortened(first: Difference, over: Callable[[float], Difference]) -> Difference:
    """The longest step over which f is straight. Noise and jumps have none."""
    shorter = longest_defined = first
    for _ in range(ROUNDS):
        shorter = over(shorter.h / 16)
        if not isfinite(longest_defined.slope):
            longest_defined = shorter
        _, down, middle, up = shorter
        if isfinite(up - down) and not is_above_rounding(down, middle, up):
            break
        if is_straight(down, middle, up, slight=1e-6 * min(1, abs(middle))):
            return shorter
    return longest_defined


def _lengthened(first: Difference, over: Callable[[float], Difference]) -> Difference:
    """Lengthen the step for as long as the slope moves by no more than rounding explains."""
    size, best, stair = abs(first.middle), first, 0.0
    if first.change == 0:
        best = _past_the_flat(first, over)
        stair = best.change / 4
    for _ in range(2 * ROUNDS):
        if not 0 < best.change < 1e4 * max(SINGLE * size, stair):
            break
        longer = over(4 * best.h)
        is_double = exceeds_float32(longer.up) or exceeds_float32(longer.down)
        rounding = max(stair, size * (DOUBLE if is_double else SINGLE))
        if not abs(longer.slope - best.slope) <= 4 * rounding / best.h:
            break
        best = longer
    return best


def _past_the_flat(first: Difference, over: Callable[[float], Difference]) -> Difference:
    """The first step at which f moves on both sides, if the flat was a stair of rounding.

    Such a stair is low beside f, or else narrow and on a slope. Any other flat is really there.
    """
    longer = first
    for _ in range(ROUNDS):
        longer = over(16 * longer.h)
        rise, fall = longer.up - first.middle, first.middle - longer.down
        if rise != 0 and fall != 0:
            is_low = longer.change < 100 * SINGLE * abs(first.middle)
            is_narrow = longer.h <= 4096 * first.h and rise * fall > 0
            return longer if is_low or is_narrow else first
    return first


@np.errstate(all="ignore")
def differences(f: Function, w: Array) -> list[Difference]:
    """The best difference for each weight. An error at w itself is the caller's to see."""
    middle, found = float(f(w.copy())), []
    for i, x in enumerate(w.ravel().tolist()):
        h = SMALL_STEP if abs(x) < 64 else float(first_step(x))
        if isfinite(middle):
            found.append(improved(difference_along(f, w, i, middle, h), f, w, i))
        else:
            found.append(Difference(h, nan, middle, nan))
    return found


def gradient(f: Function, w: Array) -> Array:
    w = np.array(w, dtype=float)
    return np.array([difference.slope for difference in differences(f, w)]).reshape(w.shape)


def hessian(f: Function, grad: Function, w: Array) -> Array:
    """Centred differences of the gradient, made symmetric: a (d, d) matrix for d weights."""
    w = np.array(w, dtype=float)
    refuse_huge_matrix(w.size)
    rows, usual = [], first_step(w)
    for i, difference in enumerate(differences(f, w)):
        # A gradient has fewer correct digits than a value, and so needs a longer step.
        nudge = np.zeros(w.shape)
        if difference.h < usual.flat[i]:
            nudge.flat[i] = 4 * difference.h
        else:
            nudge.flat[i] = max(difference.h, 16 * usual.flat[i])
        rows.append(np.ravel(grad(w + nudge) - grad(w - nudge)) / (2 * nudge.flat[i]))
    H = np.array(rows)
    return (H + H.T) / 2

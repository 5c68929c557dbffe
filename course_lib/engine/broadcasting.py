"""An objective at many points at once: one array of shape (d, n), with a point in each column."""

from math import nan
from typing import Any

import numpy as np

from course_lib.engine.differences import (
    Difference,
    first_step,
    improved,
    is_above_rounding,
    is_straight,
)
from course_lib.engine.purity import broadcasts
from course_lib.gradients import Array, Function, value_or_nan
from course_lib.objectives import Objective


def values_at(f: Any, points: Array) -> Array:
    """f at each row of `points`, shape (n, d), in one pass where f allows it."""
    with np.errstate(all="ignore"):
        return f(points.T) if broadcasts(f) else np.array([f(w) for w in np.array(points)])


class ColumnByColumn:
    """A pure `Objective` as one that broadcasts. Its function still gets one point at a time.

    A column of NaN is a run that has ended: it is passed over, and its results are NaN.
    """

    def __init__(self, f: Objective):
        self.f = f
        self.latest: tuple[Array, Array] | None = None  # columns, and the values there

    def __call__(self, w: Array) -> Array:
        if self.latest is None or self.latest[0] is not w:
            live = np.isfinite(w).all(axis=0)
            values = np.full(len(live), nan)
            values[live] = self._values(w.T[live], lambda point: _unless_overflow(self.f, point))
            self.latest = w, values
        return self.latest[1]

    def grad(self, w: Array) -> Array:
        g = np.full(w.shape, nan)
        if self.f.given_grad is None:
            middle = self(w)
            live = np.isfinite(middle) & np.isfinite(w).all(axis=0)
            for i in range(len(w)):
                g[i, live] = self._slopes(w.T[live], middle[live], i)
        else:
            for column in np.flatnonzero(np.isfinite(w).all(axis=0)):
                g[:, column] = _unless_overflow(self.f.grad, w[:, column])
        return g

    def _slopes(self, points: Array, middle: Array, i: int) -> Array:
        """The slopes in weight i, with the first differences taken for all the points together."""
        h, nudge = first_step(points[:, i]), np.zeros(points.shape)
        nudge[:, i] = h
        up = self._values(points + nudge, lambda point: value_or_nan(self.f, point))
        down = self._values(points - nudge, lambda point: value_or_nan(self.f, point))
        slopes = (up - down) / (2 * h)
        is_good = is_above_rounding(down, middle, up) & is_straight(down, middle, up)
        for k in np.flatnonzero(~is_good):
            first = Difference(h.item(k), down.item(k), middle.item(k), up.item(k))
            slopes[k] = improved(first, self.f, points[k], i).slope
        return slopes

    def _values(self, points: Array, carefully: Function) -> Array:
        """The bare function at each row, or `carefully` if it fails or gives other than numbers."""
        try:
            values = np.array(list(map(self.f.given_value, points.copy())))
            if values.dtype.kind in "fi":
                return values.astype(float).reshape(len(points))
        except (ArithmeticError, ValueError):
            pass
        return np.array([carefully(point) for point in points], dtype=float)


def _unless_overflow(function: Function, w: Array) -> Any:
    try:
        return function(w)
    except OverflowError:
        return nan

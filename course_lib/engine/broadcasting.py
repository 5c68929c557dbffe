"""An objective at many points at once: one array of shape (d, n), with a point in each column."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from course_lib.engine.differences import Difference, best_difference, first_step
from course_lib.engine.evaluating import loss_at
from course_lib.gradients import Array, Function, value_or_nan
from course_lib.objectives import Objective


class ColumnByColumn:
    """A pure `Objective` as one that broadcasts. Its function still gets one point at a time.

    A column of NaN is a run that has ended: it is passed over, and its results are NaN.
    """

    def __init__(self, f: Objective):
        self.f = f
        self.latest: tuple[Any, Any] = None, None  # columns, and the values there

    def __call__(self, w: Array) -> Array:
        if self.latest[0] is not w:
            self.latest = w, self._values(w, or_else=partial(loss_at, self.f))
        return self.latest[1]

    def grad(self, w: Array) -> Array:
        g = np.full(w.shape, np.nan)
        if self.f.given_grad is not None:
            for k in np.flatnonzero(np.isfinite(w).all(axis=0)):
                with suppress(OverflowError):
                    g[:, k] = self.f.grad(w[:, k])
            return g
        middle, nearby = self(w), partial(self._values, or_else=partial(value_or_nan, self.f))
        for i, h in enumerate(first_step(w)):  # the first step is tried for all the runs together
            nudge = np.zeros(w.shape)
            nudge[i] = h
            first = Difference(h, nearby(w + nudge), middle, nearby(w - nudge))
            g[i] = first.slope
            for k in np.flatnonzero(np.isfinite(middle) & ~first.is_good()):
                g[i, k] = best_difference(self.f, w[:, k], i, middle.item(k)).slope
        return g

    def _values(self, w: Array, or_else: Function) -> Array:
        """The bare function is the quicker. `or_else` is for when it gives no plain numbers."""
        live, values = np.isfinite(w).all(axis=0), np.full(w.shape[1], np.nan)
        try:
            found = np.array(list(map(self.f.given_value, w.T.compress(live, axis=0))))
            values[live] = found.astype(float, casting="safe").reshape(len(found))
        except (ArithmeticError, TypeError, ValueError):
            values[live] = list(map(or_else, w.T[live]))
        return values

"""The objective as a rule sees it during a run: it counts evaluations and repeats none."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.gradients import Array


@dataclass
class Evaluations:
    """How many values, gradients and Hessians a rule needed. Recording its loss is not counted."""

    value: int = 0
    grad: int = 0
    hess: int = 0


class Probe:
    """Remembers what is known of f at the current weights and at the last few points tried.

    A point is known by its bytes, and arrays are handed out as copies, since a learner's rule
    may change either in place.
    """

    def __init__(self, f: Any):
        self.evaluations = Evaluations()
        self.use(f)

    def use(self, f: Any) -> None:
        """Turn to another objective, such as the next minibatch."""
        self._f = f
        self._both = getattr(f, "value_and_grad", None)
        self._here: dict[str, Any] = {"bytes": None}
        self._tried: deque[dict[str, Any]] = deque(maxlen=8)

    def stand_at(self, w: Array) -> dict[str, Any]:
        """Make w the current weights. The result fills with what gets computed there."""
        here = self._known_at(w)
        self._tried.clear()
        self._tried.append(self._here)
        self._here = here
        return here

    def _known_at(self, w: Array) -> dict[str, Any]:
        key = np.asarray(w).tobytes()
        if key == self._here["bytes"]:
            return self._here
        for known in self._tried:
            if key == known["bytes"]:
                return known
        self._tried.appendleft(known := {"bytes": key})
        return known

    def __call__(self, w: Array) -> Any:
        known = self._known_at(w)
        if "value" not in known:
            self.evaluations.value += 1
            known["value"] = self._f(w)
        return known["value"]

    def grad(self, w: Array) -> Array:
        known = self._known_at(w)
        if "grad" not in known:
            self.evaluations.grad += 1
            if self._both:
                known["value"], known["grad"] = self._both(w)
            else:
                known["grad"] = self._f.grad(w)
        return known["grad"].copy()

    def hess(self, w: Array) -> Array:
        known = self._known_at(w)
        if "hess" not in known:
            self.evaluations.hess += 1
            known["hess"] = self._f.hess(w)
        return known["hess"].copy()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)

"""The objective as a rule sees it during a run: it counts evaluations and repeats none."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.gradients import Array

Known = dict[str, Any]  # of one point: its "bytes", and any of "value", "grad" and "hess"
REMEMBERED = 8  # points tried, besides the current weights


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
        self.f, self._both = f, getattr(f, "value_and_grad", None)
        self._points: list[Known] = [{"bytes": None}]  # the current one, then the newest first

    def stand_at(self, w: Array) -> Known:
        """Make w the current weights. The result fills with what gets computed there."""
        self._points = [here := self._known_at(w), self._points[0]]
        return here

    def _known_at(self, w: Array) -> Known:
        key = np.asarray(w).tobytes()
        for known in self._points:
            if key == known["bytes"]:
                return known
        self._points.insert(1, known := {"bytes": key})
        if len(self._points) > 1 + REMEMBERED:
            self._points.pop()
        return known

    def value(self, w: Array) -> Any:
        known = self._known_at(w)
        if "value" not in known:
            self.evaluations.value += 1
            known["value"] = self.f(w)
        return known["value"]

    def grad(self, w: Array) -> Array:
        known = self._known_at(w)
        if "grad" not in known:
            self.evaluations.grad += 1
            if self._both:
                known["value"], known["grad"] = self._both(w)
            else:
                known["grad"] = self.f.grad(w)
        return known["grad"].copy()

    def hess(self, w: Array) -> Array:
        known = self._known_at(w)
        if "hess" not in known:
            self.evaluations.hess += 1
            known["hess"] = self.f.hess(w)
        return known["hess"].copy()


class Tally(Probe):
    """A probe that neither copies nor compares, for a rule that is known to need neither.

    Such a rule asks for one gradient a step and changes nothing in place, so the weights can
    stand for their own bytes.
    """

    def stand_at(self, w: Array) -> Known:
        self._here: Known = {"bytes": w}
        return self._here

    def grad(self, w: Array) -> Array:
        self.evaluations.grad += 1
        if self._both and w is self._here["bytes"]:
            self._here["value"], g = self._both(w)
            return g
        return self.f.grad(w)


class Probed:
    """What a rule is handed as f: the probe's answers, and the objective's other attributes.

    It is apart from Probe because `__getattr__` slows every attribute of the class that has it.
    """

    def __init__(self, probe: Probe):
        self._probe, self.grad, self.hess = probe, probe.grad, probe.hess

    def __call__(self, w: Array) -> Any:
        return self._probe.value(w)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_probe").f, name)

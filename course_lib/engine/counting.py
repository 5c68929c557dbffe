"""The objective as a rule meets it: counted, and where no code can tell, remembered."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from course_lib.gradients import Array, Function
from course_lib.models import MLP, Softmax
from course_lib.objectives import in_shape

SHARE_A_FORWARD_PASS = (Softmax, MLP)  # between their loss and their gradient


@dataclass
class Evaluations:
    """How many values, gradients and Hessians a rule needed. The loop's own are not counted."""

    value: int = 0
    grad: int = 0
    hess: int = 0


class Point:
    """A pure f at w: what has been computed there, and which of it the rule has asked for."""

    _value = _grad = _backward = None

    def __init__(self, f: Any, w: Array):
        self.f, self.w, self.last_weight = f, w, w.item(-1)
        self.asked: set[str] = set()

    def value(self) -> Any:
        if self._value is None and type(self.f) in SHARE_A_FORWARD_PASS:
            self._value, self._backward = self.f.forward(self.w)
        elif self._value is None:
            self._value = self.f(self.w)
        return self._value

    def grad(self) -> Any:
        if self._grad is None:
            self._grad = self._backward() if self._backward else self.f.grad(self.w)
        return self._grad


class Memory:
    """A pure f at its last four points. A pure rule changes no array, so none is copied."""

    def __init__(self, f: Any):
        self.f = f
        self.points: list[Point] = []  # the most recently used first

    def __call__(self, w: Array) -> Any:
        return self.at(w).value()

    def at(self, w: Array) -> Point:
        w = np.asarray(w)
        if self.points and self.points[0].w is w:
            return self.points[0]
        last_weight = w.item(-1)  # which tells most points apart, and quickly
        for point in self.points:
            if point.w is w or (point.last_weight == last_weight and _identical(point.w, w)):
                self.points.remove(point)
                break
        else:
            point = Point(self.f, w)
        self.points = [point, *self.points[:3]]
        return point


def _identical(a: Array, b: Array) -> bool:
    return a.shape == b.shape and a.dtype == b.dtype and a.tobytes() == b.tobytes()


class Counted:
    """Stands for f. Reading or setting a name reaches f, and with no memory so does every call."""

    def __init__(self, f: Any, evaluations: Evaluations, memory: Memory | None):
        vars(self).update(_f=f, _counts=vars(evaluations), _memory=memory)

    def __call__(self, w: Array, *more: Any, **named: Any) -> Any:
        return self._ask("value", self._f, w, *more, **named)

    @property
    def grad(self) -> Function:
        return partial(self._ask, "grad", self._f.grad)

    @property
    def hess(self) -> Function:
        return partial(self._ask, "hess", self._f.hess)

    def _ask(self, kind: str, function: Any, /, w: Array, *more: Any, **named: Any) -> Any:
        if self._memory is None or kind == "hess" or more or named:
            self._counts[kind] += 1
            answer = function(w, *more, **named)
        else:
            point = self._memory.at(w)
            if kind not in point.asked:
                point.asked.add(kind)
                self._counts[kind] += 1
            answer = point.value() if kind == "value" else point.grad()
        if kind != "grad" or (type(answer) is type(w) is np.ndarray and answer.shape == w.shape):
            return answer
        return in_shape(answer, np.shape(w), "gradient")

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for isinstance
        return type(self._f)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._f, name, value)

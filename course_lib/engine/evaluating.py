"""The objective during a run: its minibatches, the test of `tol`, and the count of evaluations."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, inf, nan
from numbers import Real
from typing import Any

import numpy as np

from course_lib.engine.purity import broadcasts, is_pure
from course_lib.engine.stepping import Stepper, whole_number
from course_lib.gradients import Array, Function
from course_lib.models import MLP, SAMPLINGS, Softmax, batches
from course_lib.objectives import in_shape

SHARE_A_FORWARD_PASS = (Softmax, MLP)  # between their loss and their gradient


@dataclass
class Evaluations:
    """How many values, gradients and Hessians a rule needed. The loop's own are not counted."""

    value: int = 0
    grad: int = 0
    hess: int = 0


class Evaluator:
    """Evaluates f for the loop, and hands it to the rule in a wrapper that counts."""

    def __init__(
        self,
        f: Any,
        stepper: Stepper,
        steps: int,
        tol: float | None,
        batch_size: int | None,
        sampling: str,
        seed: int,
    ):
        if tol is not None and not (isinstance(tol, Real) and tol >= 0):
            raise ValueError(f"tol must be a number, at least 0, such as 1e-6, but is {tol!r}.")
        if sampling not in SAMPLINGS:
            raise ValueError(f"sampling must be one of {SAMPLINGS}, not {sampling!r}.")
        self.f, self.steps, self.tol = f, steps, tol or 0.0
        self.rows: Iterator[Array] | None = None
        self.epoch = 1  # steps
        if batch_size is not None:
            if not hasattr(f, "batch"):
                raise TypeError("batch_size needs examples to draw: use Softmax, MLP or Noisy(f).")
            size = whole_number("batch_size", batch_size, 1)
            self.rows = batches(f.examples, size, sampling, np.random.default_rng(seed))
            self.epoch = ceil(f.examples / size)

        # A rule or a schedule could change f, so answers are reused only if they too are pure.
        self.all_pure = is_pure([f, stepper.rule, stepper.options])
        # A rule that broadcasts takes one gradient a step, so a memory would only slow it down.
        asks_once = broadcasts(stepper.rule) and tol is None and type(f) not in SHARE_A_FORWARD_PASS
        self.remembers = self.all_pure and not asks_once
        self.draws = 1 if self.all_pure or is_pure(f) else 30
        self.evaluations = Evaluations()
        self.batch = Counted(f, self.evaluations, self.remembers)

    def next_batch(self) -> Any:
        """The objective for the next step: f on the next minibatch, or all of it."""
        if self.rows is not None:
            self.batch = Counted(self.f.batch(next(self.rows)), self.evaluations, self.remembers)
        return self.batch

    def loss(self, w: Array) -> float:
        """The loss on the current batch."""
        return loss_at(self.batch._recall_value if self.remembers else self.batch._f, w)

    def is_stationary(self, w: Array, t: int) -> bool:
        """Whether the gradient on all the examples is within tol.

        That costs as much as an epoch of minibatches, so it is tested once an epoch, and at the
        end. A gradient that may be random can be small by luck: it must be small in many draws
        running, and in twice as many after each false alarm.
        """
        if t % self.epoch != 0 and t != self.steps:
            return False
        is_known = self.remembers and self.rows is None
        for draw in range(self.draws):
            g = np.asarray(self.batch._point_at(w).grad if is_known else self.f.grad(w), float)
            if not max(np.linalg.norm(g), abs(g).max()) <= self.tol:  # a norm can underflow
                if draw > 0:
                    self.draws *= 2
                return False
        return True


def loss_at(f: Function, w: Array) -> float:
    """f(w) as one number, which is not finite if the run has diverged."""
    try:
        loss = f(w)
    except OverflowError:
        return inf
    except ValueError:
        if np.isfinite(w).all():
            raise
        return nan  # as math.sin(inf) means to say
    return loss if isinstance(loss, float) else in_shape(loss, (), "value").item()


class Point:
    """A pure f at w. A pure rule changes no array that it shares with f, so none is copied."""

    def __init__(self, f: Any, w: Array):
        self.f, self.w, self.backward = f, w, None
        self.counted: set[str] = set()

    @cached_property
    def value(self) -> Any:
        if type(self.f) not in SHARE_A_FORWARD_PASS:
            return self.f(self.w)
        loss, self.backward = self.f.forward(self.w)
        return loss

    @cached_property
    def grad(self) -> Array:
        return self.backward() if self.backward else self.f.grad(self.w)

    def is_at(self, w: Array) -> bool:
        """Equal to the last bit. Most points that differ do so in their last weight."""
        alike = (self.w.shape, self.w.dtype, self.w.item(-1)) == (w.shape, w.dtype, w.item(-1))
        return alike and self.w.tobytes() == w.tobytes()


class Counted:
    """Stands for an objective before a rule. Reading or setting any name reaches the objective.

    So does every call, unless it `remembers`: then it answers for the last four points itself.
    """

    def __init__(self, f: Any, evaluations: Evaluations, remembers: bool):
        vars(self).update(_f=f, _counts=vars(evaluations), _remembers=remembers, _points=[])

    def __call__(self, w: Array, *more: Any, **named: Any) -> Any:
        return self._ask("value", self._f, w, *more, **named)

    @property
    def grad(self) -> Function:
        return partial(self._ask, "grad", self._f.grad)

    @property
    def hess(self) -> Function:
        return partial(self._ask, "hess", self._f.hess)

    def _ask(self, kind: str, function: Any, /, w: Array, *more: Any, **named: Any) -> Any:
        if self._remembers and kind != "hess" and not (more or named):
            point = self._point_at(w)
            if kind not in point.counted:
                point.counted.add(kind)
                self._counts[kind] += 1
            answer = getattr(point, kind)
        else:
            self._counts[kind] += 1
            answer = function(w, *more, **named)
        if kind != "grad" or (type(answer) is type(w) is np.ndarray and answer.shape == w.shape):
            return answer
        return in_shape(answer, np.shape(w), "gradient")

    def _point_at(self, w: Array) -> Point:
        w = np.asarray(w)
        for point in self._points:  # the most recently used first
            if point.w is w or point.is_at(w):
                self._points.remove(point)
                break
        else:
            point = Point(self._f, w)
        self._points[:] = [point, *self._points[:3]]
        return point

    def _recall_value(self, w: Array) -> Any:
        return self._point_at(w).value

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for isinstance
        return type(self._f)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._f, name, value)

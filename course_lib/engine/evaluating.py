"""The objective during a run: its minibatches, the test of `tol`, and the count of evaluations."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, inf, nan
from numbers import Real
from typing import Any

import numpy as np

from course_lib.engine.purity import broadcasts, is_pure
from course_lib.engine.stepping import Stepper, whole_number
from course_lib.gradients import Array
from course_lib.models import SAMPLINGS, Classifier, batches
from course_lib.objectives import in_shape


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
        own_methods = (type(f).__call__, getattr(type(f), "grad", None))
        is_classifier = own_methods == (Classifier.__call__, Classifier.grad)
        self.shares_forward_pass = self.all_pure and is_classifier
        # A rule that broadcasts takes one gradient a step, so a memory would only slow it down.
        asks_once = broadcasts(stepper.rule) and tol is None and not self.shares_forward_pass
        self.remembers = self.all_pure and not asks_once
        self.draws = 1 if self.all_pure or is_pure(f) else 30
        self.evaluations = Evaluations()
        self._turn_to(f)

    def _turn_to(self, batch: Any) -> None:
        self.wrapped: Counted
        if self.remembers:
            self.wrapped = Remembered(batch, self.evaluations, self.shares_forward_pass)
            self.uncounted_value = self.wrapped.uncounted_value
        else:
            self.wrapped = Counted(batch, self.evaluations)
            self.uncounted_value = batch

    def next_batch(self) -> Any:
        """The objective for the next step: f on the next minibatch, or all of it."""
        if self.rows is not None:
            self._turn_to(self.f.batch(next(self.rows)))
        return self.wrapped

    def loss(self, w: Array) -> float:
        """The loss on the current batch."""
        try:
            loss = self.uncounted_value(w)
        except OverflowError:
            return inf
        except ValueError:
            if np.isfinite(w).all():
                raise
            return nan  # as math.sin(inf) means to say
        return loss if isinstance(loss, float) else in_shape(loss, (), "value").item()

    def is_stationary(self, w: Array, t: int) -> bool:
        """Whether the gradient on all the examples is within tol.

        That costs as much as an epoch of minibatches, so it is tested once an epoch, and at the
        end. A gradient that may be random can be small by luck: it must be small in many draws
        running, and in twice as many after each false alarm.
        """
        if t % self.epoch != 0 and t != self.steps:
            return False
        grad = self.f.grad
        if isinstance(self.wrapped, Remembered) and self.rows is None:
            grad = self.wrapped.uncounted_grad
        for draw in range(self.draws):
            g = np.abs(np.asarray(grad(w), dtype=float))
            if not (np.linalg.norm(g) <= self.tol and g.max() <= self.tol):  # a norm can underflow
                if draw > 0:
                    self.draws *= 2
                return False
        return True


class Counted:
    """Stands for an objective. Every call reaches it, and so does reading or setting any name."""

    _f: Any
    _evaluations: Evaluations

    def __init__(self, f: Any, evaluations: Evaluations):
        vars(self).update(_f=f, _evaluations=evaluations)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        self._evaluations.value += 1
        return self._f(*arguments, **named)

    @property
    def grad(self) -> Callable[..., Array]:
        grad, evaluations = self._f.grad, self._evaluations

        def counted(w: Array, *more: Any, **named: Any) -> Array:
            evaluations.grad += 1
            g = grad(w, *more, **named)
            if isinstance(g, np.ndarray) and isinstance(w, np.ndarray) and g.shape == w.shape:
                return g
            return in_shape(g, np.shape(w), "gradient")

        return counted

    @property
    def hess(self) -> Callable[..., Array]:
        hess, evaluations = self._f.hess, self._evaluations

        def counted(*arguments: Any, **named: Any) -> Array:
            evaluations.hess += 1
            return hess(*arguments, **named)

        return counted

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for isinstance
        return type(self._f)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._f, name, value)


@dataclass
class KnownPoint:
    """What has been computed at w, and which of it the rule has asked for."""

    w: Array
    value: float | None = None
    backward: Callable[[], Array] | None = None
    grad: Array | None = None
    value_counted: bool = False
    grad_counted: bool = False


class Remembered(Counted):
    """Stands for a pure objective before a pure rule, and computes nothing twice in a row.

    A pure rule changes no array that it shares with f, so none needs to be copied.
    """

    _shares_forward_pass: bool
    _points: deque[KnownPoint]  # the most recently used first

    def __init__(self, f: Any, evaluations: Evaluations, shares_forward_pass: bool):
        super().__init__(f, evaluations)
        vars(self).update(_shares_forward_pass=shares_forward_pass, _points=deque(maxlen=4))

    def __call__(self, w: Array) -> Any:
        point = self._point_at(w)
        if not point.value_counted:
            self._evaluations.value += 1
            point.value_counted = True
        return self._value_at(point)

    def grad(self, w: Array) -> Array:
        point = self._point_at(w)
        if not point.grad_counted:
            self._evaluations.grad += 1
            point.grad_counted = True
        return self._grad_at(point)

    def uncounted_value(self, w: Array) -> Any:
        return self._value_at(self._point_at(w))

    def uncounted_grad(self, w: Array) -> Array:
        return self._grad_at(self._point_at(w))

    def _point_at(self, w: Array) -> KnownPoint:
        w = np.asarray(w)
        for i, point in enumerate(self._points):
            if point.w is w or _identical(point.w, w):
                del self._points[i]
                break
        else:
            point = KnownPoint(w)
        self._points.appendleft(point)
        return point

    def _value_at(self, point: KnownPoint) -> Any:
        if point.value is None and self._shares_forward_pass:
            point.value, point.backward = self._f.forward(point.w)
        elif point.value is None:
            point.value = self._f(point.w)
        return point.value

    def _grad_at(self, point: KnownPoint) -> Array:
        if point.grad is None:
            point.grad = point.backward() if point.backward else self._f.grad(point.w)
            point.backward = None  # which holds every layer's inputs
        return point.grad


def _identical(a: Array, b: Array) -> bool:
    """Equal to the last bit. Most points that differ do so in their last weight."""
    alike = a.shape == b.shape and a.dtype == b.dtype and a.item(-1) == b.item(-1)
    return alike and a.tobytes() == b.tobytes()

"""The objective during a run: its minibatches, its loss, and the test of `tol`."""

from collections.abc import Iterator
from math import ceil, inf, nan
from numbers import Real
from typing import Any

import numpy as np

from course_lib.engine.counting import SHARE_A_FORWARD_PASS, Counted, Evaluations, Memory
from course_lib.engine.purity import broadcasts, is_pure
from course_lib.engine.stepping import Stepper, whole_number
from course_lib.gradients import Array, Function
from course_lib.models import SAMPLINGS, batches
from course_lib.objectives import in_shape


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
        self._turn_to(f)

    def _turn_to(self, batch: Any) -> None:
        self.memory = Memory(batch) if self.remembers else None
        self.batch, self.counted = batch, Counted(batch, self.evaluations, self.memory)

    def next_batch(self) -> Any:
        """The objective for the next step: f on the next minibatch, or all of it."""
        if self.rows is not None:
            self._turn_to(self.f.batch(next(self.rows)))
        return self.counted

    def loss(self, w: Array) -> float:
        """The loss on the current batch."""
        return loss_at(self.memory or self.batch, w)

    def is_stationary(self, w: Array, t: int) -> bool:
        """Whether the gradient on all the examples is within tol.

        That costs as much as an epoch of minibatches, so it is tested once an epoch, and at the
        end. A gradient that may be random can be small by luck: it must be small in many draws
        running, and in twice as many after each false alarm. Its largest entry is tested too,
        since a norm can underflow.
        """
        if t % self.epoch != 0 and t != self.steps:
            return False
        for draw in range(self.draws):
            g = self.memory.at(w).grad() if self.memory and self.rows is None else self.f.grad(w)
            g = np.asarray(g, dtype=float)
            if not (np.linalg.norm(g) <= self.tol and np.abs(g).max() <= self.tol):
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

"""What a run leaves behind: its losses, its path and its status."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from math import isfinite
from time import perf_counter
from typing import Any

import numpy as np

from course_lib.engine.evaluating import Evaluations, Evaluator
from course_lib.engine.stepping import Stepper, whole_number
from course_lib.gradients import Array

PATH_LIMIT = 2_500_000  # numbers; a path that outgrows it keeps every second iterate


@dataclass
class Result:
    """What a run did. One that converged or diverged has fewer steps than were asked for."""

    name: str  # the rule's
    status: str  # "finished", "converged" or "diverged"
    evaluations: Evaluations
    w: Array = field(repr=False)  # the last finite weights
    losses: Array = field(repr=False)  # (steps + 1,); with minibatches, each on its own batch
    path: Array = field(repr=False)  # (steps + 1, d), unless thinned by `every` or PATH_LIMIT
    path_steps: Array = field(repr=False)  # the step at which each row of path was reached
    seconds: Array = field(repr=False)  # and the time
    states: list[dict[str, Any]] = field(repr=False)  # and the rule's state, with record_state

    @property
    def steps(self) -> int:
        return len(self.losses) - 1


def escape_limit(first_squared_norm: Any) -> Any:
    """The ‖w‖² at which a run is stopped as diverged: 10¹² times as far out as it began."""
    return 1e24 * np.maximum(1.0, first_squared_norm)


def blew_up(first_loss: Any, last_loss: Any) -> Any:
    """Whether the loss ended a million times higher than it began."""
    return last_loss > 1e6 * np.maximum(1, np.abs(first_loss))


class History:
    """The record of a run so far: every loss, one iterate in `every`, and the latest."""

    def __init__(
        self, stepper: Stepper, evaluator: Evaluator, w0: Array, every: int, record_state: bool
    ):
        self.stepper, self.evaluator, self.record_state = stepper, evaluator, record_state
        self.every = whole_number("every", every, 1)
        self.limit = escape_limit(float(np.vdot(w0, w0)))
        self.most_kept = max(2, PATH_LIMIT // w0.size)
        self.status = "finished"
        self.losses: list[float] = []
        self.kept: list[tuple[int, float, Array, dict[str, Any]]] = []  # step, time, w, state
        self.began = perf_counter()

    def record(self, w: Array, loss: float) -> None:
        """Add the next iterate. A loss that is not finite, or escaped weights, end the run."""
        flat = w if w.ndim == 1 else w.ravel()
        if not (isfinite(loss) and flat.dot(flat) < self.limit):
            self.status = "diverged"
            if not np.isfinite(w).all():
                return
        if not self.evaluator.all_pure:
            w = w.copy()  # which the next step might change in place
        state = deepcopy(self.stepper.state) if self.record_state else {}
        t = len(self.losses)
        self.latest = t, perf_counter(), w, state
        self.losses.append(loss)
        if t % self.every == 0:
            self.kept.append(self.latest)
            if len(self.kept) > self.most_kept:
                self.kept, self.every = self.kept[::2], 2 * self.every

    @contextmanager
    def overflow_as_divergence(self) -> Iterator[None]:
        """Divergence is a result to plot, so it ends a run with no warning and no error."""
        try:
            with np.errstate(all="ignore"):
                yield
        except OverflowError:
            self.status = "diverged"
        except np.linalg.LinAlgError as error:
            if "Singular" not in str(error):  # numpy has one class for this and for wrong shapes
                raise
            self.status = "diverged"

    def result(self) -> Result:
        kept = self.kept if self.kept[-1] is self.latest else [*self.kept, self.latest]
        steps, times, path, states = zip(*kept, strict=True)
        losses = np.array(self.losses, dtype=float)
        return Result(
            name=self.stepper.name,
            status="diverged" if blew_up(losses[0], losses[-1]) else self.status,
            evaluations=self.evaluator.evaluations,
            w=path[-1].copy(),
            losses=losses,
            path=np.array(path),
            path_steps=np.array(steps),
            seconds=np.array(times) - self.began,
            states=list(states) if self.record_state else [],
        )


def with_progress(items: Sequence[Any], label: str, patience: float = 2.0) -> Iterator[Any]:
    """The items, with a bar after `patience` seconds. It is text, as a saved widget is an error."""
    deadline, remaining = perf_counter() + patience, iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if perf_counter() > deadline:
            from tqdm import tqdm  # which is slow to load

            file = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # which Jupyter tints
            yield from tqdm(remaining, label, len(items), False, file, initial=done, position=0)

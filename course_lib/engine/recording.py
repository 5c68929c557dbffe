"""What a run leaves behind: its losses, its path and its status."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from math import isfinite
from time import perf_counter
from typing import Any

import numpy as np

from course_lib.engine.evaluating import Evaluations
from course_lib.engine.stepping import whole_number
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
    """The record of a run so far.

    Each iterate is written to the next free row of the path. It stays there if its step is a
    multiple of `every`, and is otherwise overwritten by the next, so the last is always at hand.
    """

    def __init__(self, w0: Array, steps: int, every: int, record_state: bool):
        self.status = "finished"
        self.every, self.record_state = whole_number("every", every, 1), record_state
        self.limit = escape_limit(float(np.vdot(w0, w0)))
        self.most_rows = max(2, PATH_LIMIT // w0.size)
        rows = min(steps // self.every, self.most_rows) + 2
        self.path = np.empty((rows, *w0.shape), w0.dtype)
        self.times = np.empty(rows)
        self.states: list[Any] = [None] * rows
        self.kept = 0  # rows of the three above
        self.losses: list[float] = []
        self.began = perf_counter()

    def record(self, w: Array, loss: float, state: dict[str, Any]) -> None:
        """Add the next iterate. A loss that is not finite, or escaped weights, end the run."""
        flat = w if w.ndim == 1 else w.ravel()
        if not (isfinite(loss) and flat.dot(flat) < self.limit):
            self.status = "diverged"
            if not np.isfinite(w).all():
                return
        self.path[self.kept] = w
        self.times[self.kept] = perf_counter()
        if self.record_state:
            self.states[self.kept] = deepcopy(state)
        t = len(self.losses)
        self.losses.append(loss)
        if t % self.every == 0:
            self.kept += 1
            if self.kept > self.most_rows:
                self._thin()

    def _thin(self) -> None:
        """Keep every second row. The newest, if it is not one of those, goes to the free row."""
        staying = [*range(0, self.kept, 2), self.kept - 1]
        for new, old in enumerate(staying):
            self.path[new], self.times[new] = self.path[old], self.times[old]
            self.states[new] = self.states[old]
        self.kept, self.every = len(staying) - 1, 2 * self.every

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

    def result(self, name: str, evaluations: Evaluations) -> Result:
        losses = np.array(self.losses, dtype=float)
        last = len(losses) - 1
        path_steps = np.append(np.arange(0, last, self.every), last)
        rows = len(path_steps)
        path = self.path[:rows]
        if 2 * rows < len(self.path):
            path = path.copy()  # a view would keep all the unused rows in memory
        return Result(
            name=name,
            status="diverged" if blew_up(losses[0], losses[-1]) else self.status,
            evaluations=evaluations,
            w=path[-1].copy(),
            losses=losses,
            path=path,
            path_steps=path_steps,
            seconds=self.times[:rows] - self.began,
            states=self.states[:rows] if self.record_state else [],
        )


def with_progress(items: Sequence[Any], label: str, patience: float = 2.0) -> Iterator[Any]:
    """The items, with a progress bar once they have taken `patience` seconds."""
    deadline, remaining = perf_counter() + patience, iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if perf_counter() > deadline:
            from course_lib.engine.progress_bar import progress_bar  # tqdm is slow to load

            yield from progress_bar(remaining, label, len(items), done)

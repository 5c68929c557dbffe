"""The one training loop."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from math import inf, isfinite
from time import perf_counter
from typing import Any

import numpy as np

from course_lib.engine.broadcasting import broadcasts, values_at
from course_lib.engine.probe import Evaluations, Probe, Probed, Tally
from course_lib.engine.stepping import Rule, Stepper, starting_point, whole_number
from course_lib.gradients import Array
from course_lib.models import batches
from course_lib.objectives import as_objective

OPTIONS = ("seed", "tol", "batch_size", "sampling", "every", "record_state")
SAMPLINGS = ("reshuffle", "replacement", "in order")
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


def run(
    rule: Rule,
    f: Any,
    w0: Any,
    steps: int,
    *,
    seed: int = 0,
    tol: float | None = None,
    batch_size: int | None = None,
    sampling: str = "reshuffle",
    every: int = 1,
    record_state: bool = False,
    **hyperparameters: Any,
) -> Result:
    """Apply `rule` to the objective f, `steps` times, starting from w0.

    Any hyperparameter may be a function of the step, which counts from 0. `seed` fixes the
    minibatches and a random rule's `rng`. The run stops early once the gradient's norm is at
    most `tol`. The path keeps one iterate in `every`, and always the last.
    """
    stepper = Stepper(rule, hyperparameters, seed, OPTIONS)
    f = as_objective(f)
    w = starting_point(f, w0)
    steps, every = whole_number("steps", steps, 0), whole_number("every", every, 1)
    rows = None if batch_size is None else _minibatches(f, batch_size, sampling, seed)
    trusted = broadcasts(rule) and tol is None and (broadcasts(f) or rows is not None)
    probed, limit = Probed(probe := Tally(f) if trusted else Probe(f)), escape_limit(w)
    losses: list[float] = []
    kept: list[tuple[int, float, Any]] = []  # the step, time and state of each row of the path
    most = max(2, PATH_LIMIT // w.size)
    path = np.empty((min(steps // every, most) + 2, *w.shape), w.dtype)
    # Where f takes many points at once, the whole path's losses cost little more than one.
    at_end = broadcasts(f) and every == 1 and (steps + 1) * w.size <= PATH_LIMIT
    shape, dtype = w.shape, w.dtype
    status, began = "finished", perf_counter()

    with np.errstate(all="ignore"):
        for t in with_progress(range(steps + 1), stepper.name):
            if rows is not None:
                probe.use(f.batch(next(rows)))
            here = probe.stand_at(w)
            reached = (t, perf_counter(), record_state and deepcopy(stepper.state))
            if keep := t % every == 0:
                path[len(kept)] = w
            loss = inf
            try:
                if not (w.dot(w) if w.ndim == 1 else np.vdot(w, w)) < limit:
                    status = "diverged"
                elif tol is not None and np.linalg.norm(probe.grad(w)) <= tol:
                    status = "converged"
                elif t < steps:
                    w = stepper.take(probed, w, t)
                # Asked for after the step, which has often computed it on the way.
                if "value" in here or at_end and status == "finished":
                    loss = here.get("value", 0.0)
                else:
                    loss = probe.f(_array(here, dtype, shape))
            except (OverflowError, np.linalg.LinAlgError) as error:
                if not isinstance(error, OverflowError) and "Singular" not in str(error):
                    raise
                status = "diverged"
            if not isfinite(loss):
                status = "diverged"
                if t > 0 and not np.isfinite(_array(here, dtype, shape)).all():
                    break
            losses.append(loss)
            latest, last = reached, here
            if keep:
                kept.append(reached)
                if len(kept) > most:
                    kept, every = kept[::2], 2 * every
                    for k in range(len(kept)):
                        path[k] = path[2 * k]
            if status != "finished":
                break

    if kept[-1] is not latest:
        path[len(kept)] = _array(last, dtype, shape)
        kept.append(latest)
    path_steps, times, states = zip(*kept, strict=True)
    path = path[: len(kept)] if 2 * len(kept) > len(path) else path[: len(kept)].copy()
    recorded = values_at(f, path) if at_end else np.array(losses)
    if blew_up(recorded[0], recorded[-1]):
        status = "diverged"
    return Result(
        name=stepper.name,
        status=status,
        evaluations=probe.evaluations,
        w=path[-1].copy(),
        losses=recorded.astype(float),
        path=path,
        path_steps=np.array(path_steps),
        seconds=np.array(times) - began,
        states=list(states) if record_state else [],
    )


def _array(known: dict[str, Any], dtype: np.dtype, shape: tuple[int, ...]) -> Array:
    return np.ndarray(shape, dtype, known["bytes"])


def escape_limit(w0: Array) -> float:
    """The ‖w‖² at which a run is stopped as diverged: 10¹² times as far out as it began."""
    return 1e24 * max(1.0, float(np.vdot(w0, w0)))


def blew_up(first: Any, last: Any) -> Any:
    """Whether the loss ended a million times higher than it began, or as no finite number."""
    return ~(np.isfinite(last) & (last <= 1e6 * np.maximum(1, np.abs(first))))


def _minibatches(f: Any, batch_size: int, sampling: str, seed: int) -> Iterator[Array]:
    if not hasattr(f, "batch"):
        raise TypeError("batch_size needs examples to draw: use Softmax, MLP or Noisy(f).")
    if sampling not in SAMPLINGS:
        raise ValueError(f"sampling must be one of {SAMPLINGS}, not {sampling!r}.")
    size = whole_number("batch_size", batch_size, 1)
    return batches(f.examples, size, sampling, np.random.default_rng(seed))


def with_progress(items: Any, label: str, patience: float = 2.0) -> Iterator[Any]:
    """The items, with a progress bar once they have taken `patience` seconds."""
    deadline, remaining = perf_counter() + patience, iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if perf_counter() > deadline:
            from tqdm.auto import tqdm  # slow to load, and most runs never need it

            yield from tqdm(remaining, label, len(items), leave=False, initial=done)

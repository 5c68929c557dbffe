"""The same run for every combination of some hyperparameters."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from course_lib.engine.differences import Difference, best_difference, first_step
from course_lib.engine.evaluating import loss_at
from course_lib.engine.purity import broadcasts, is_pure
from course_lib.engine.recording import PATH_LIMIT, blew_up, escape_limit, with_progress
from course_lib.engine.stepping import Rule, Stepper, name_of, starting_point, whole_number
from course_lib.gradients import Array, Function, value_or_nan
from course_lib.objectives import Objective, as_objective
from course_lib.runs import OPTIONS, run

Setting = dict[str, Any]  # options of `run` and hyperparameters, by name
Ends = tuple[Array, Array, Array]  # the last weights, the loss and the status of each run


@dataclass
class Sweep:
    """Where each run ended. The arrays have one axis for each entry of `grid`, in its order."""

    name: str  # the rule's
    grid: dict[str, list[Any]] = field(repr=False)
    w: Array = field(repr=False)  # (*grid, d); NaN where the run diverged
    loss: Array = field(repr=False)  # f(w), on all the examples; infinite where it diverged
    status: Array = field(repr=False)

    @property
    def best(self) -> dict[str, Any]:
        """The setting with the lowest final loss."""
        if np.all(self.status == "diverged"):
            raise ValueError("Every run diverged, so none is best. Try smaller learning rates.")
        index = np.unravel_index(self.loss.argmin(), self.loss.shape)
        return {name: values[i] for (name, values), i in zip(self.grid.items(), index, strict=True)}


def sweep(rule: Rule, f: Any, w0: Any, steps: int, grid: dict[str, Any], **fixed: Any) -> Sweep:
    """`run` at each point of a grid such as dict(lr=rates, rho=rhos).

    The grid may vary any option of `run`, and under the name `w0` the start.
    """
    f, steps = as_objective(f), whole_number("steps", steps, 0)
    if not isinstance(grid, dict) or not grid:
        raise TypeError("The grid names the values to try: dict(lr=[0.01, 0.1]).")
    grid = {name: _as_list(name, values, fixed) for name, values in grid.items()}
    starts = [starting_point(f, start) for start in grid.get("w0", [w0])]
    if len({start.shape for start in starts}) > 1:
        raise ValueError("The starts in the grid must all have the same shape.")
    choices = grid | {"w0": starts}
    settings = [dict(zip(choices, each, strict=True)) for each in product(*choices.values())]

    with np.errstate(all="ignore"):
        if _can_run_together(rule, f, choices, fixed):
            w, loss, status = _together(rule, f, steps, settings, fixed)
        else:
            w, loss, status = _one_by_one(rule, f, steps, settings, fixed)
    w[status == "diverged"] = np.nan
    loss[status == "diverged"] = np.inf
    shape = tuple(len(values) for values in grid.values())
    w = w.reshape(*shape, *starts[0].shape)
    return Sweep(name_of(rule), grid, w, loss.reshape(shape), status.reshape(shape))


def _as_list(name: str, values: Any, fixed: Setting) -> list[Any]:
    if isinstance(values, str) or not np.iterable(values) or name in fixed:
        raise TypeError(f"Give {name} once: a list in the grid, or one value outside it.")
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    if not listed:
        raise ValueError("Each entry of the grid needs at least one value.")
    return listed


def _one_by_one(rule: Rule, f: Any, steps: int, settings: list[Setting], fixed: Setting) -> Ends:
    ends, losses, statuses = [], [], []
    for setting in with_progress(settings, "sweep"):
        options = {"every": max(steps, 1)} | fixed | setting
        result = run(rule, f, steps=steps, **options)
        on_batches = options.get("batch_size") is not None and result.status != "diverged"
        ends.append(result.w)
        losses.append(f(result.w) if on_batches else result.losses[-1])
        statuses.append(result.status)
    return np.array(ends), np.array(losses, dtype=float), np.array(statuses)


def _can_run_together(rule: Rule, f: Any, choices: dict[str, list[Any]], fixed: Setting) -> bool:
    """Whether the runs can be the columns of one array, with no code able to tell."""
    if not (broadcasts(rule) and is_pure([f, fixed]) and (broadcasts(f) or type(f) is Objective)):
        return False
    if any(name in choices or name in fixed for name in OPTIONS):
        return False
    starts, runs = choices["w0"], prod(len(values) for values in choices.values())
    if any(w.ndim > 1 or w.dtype != float or runs * w.size > PATH_LIMIT for w in starts):
        return False
    # Each hyperparameter must be one number in each run, or it would be taken for one a column.
    varied = [value for name in choices if name != "w0" for value in choices[name]]
    shared = Stepper(rule, fixed, others=OPTIONS)
    scheduled = [schedule(0) for schedule in shared.schedules.values()]
    values = [*varied, *shared.arguments.values(), *scheduled]
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _together(rule: Rule, f: Any, steps: int, settings: list[Setting], fixed: Setting) -> Ends:
    """What `_one_by_one` gives. A run that diverges goes on as a column of NaN."""
    varied = {name: np.array([setting[name] for setting in settings]) for name in settings[0]}
    w = varied.pop("w0").T.copy()
    stepper = Stepper(rule, fixed | varied, others=OPTIONS)
    if not broadcasts(f):
        f = ColumnByColumn(f)
    limits = escape_limit(np.sum(w * w, axis=0))
    first_loss, diverged = f(w), np.zeros(len(settings), dtype=bool)
    for t in with_progress(range(steps + 1), stepper.name):
        loss = f(w)
        diverged |= ~(np.isfinite(loss) & ((w * w).sum(axis=0) < limits))
        if diverged.any():
            w[:, diverged] = np.nan
        if t < steps:
            w = stepper.take(f, w, t)
    diverged |= blew_up(first_loss, loss)
    return w.T.copy(), loss.copy(), np.where(diverged, "diverged", "finished")


class ColumnByColumn:
    """A pure `Objective` as one that broadcasts. Its function still gets one point at a time.

    w has shape (d, n). A column of NaN is a run that has ended: it is passed over, and gives NaN.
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

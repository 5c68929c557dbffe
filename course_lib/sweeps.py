"""The same run for every combination of some hyperparameters."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.engine.broadcasting import broadcasts
from course_lib.engine.stepping import Rule, Stepper, name_of, starting_point, whole_number
from course_lib.gradients import Array
from course_lib.objectives import as_objective
from course_lib.runs import OPTIONS, blew_up, escape_limit, run, with_progress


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
    for name, values in grid.items():
        if isinstance(values, str) or not np.iterable(values) or name in fixed:
            raise TypeError(f"Give {name} once: a list in the grid, or one value outside it.")
    grid = {n: v.tolist() if isinstance(v, np.ndarray) else list(v) for n, v in grid.items()}
    shape = tuple(map(len, grid.values()))
    if 0 in shape:
        raise ValueError("Each entry of the grid needs at least one value.")
    axes = dict(zip(grid, np.indices(shape).reshape(len(shape), -1), strict=True))
    starts = np.array([starting_point(f, w) for w in grid.get("w0", [w0])])
    starts = starts[axes.pop("w0", np.zeros(np.prod(shape), dtype=int))]

    at_once = (
        broadcasts(rule)
        and broadcasts(f)
        and not {*OPTIONS} & {*grid, *fixed}
        and all(np.isscalar(value) for name in axes for value in grid[name])
        and all(np.ndim(value(0) if callable(value) else value) == 0 for value in fixed.values())
    )
    with np.errstate(all="ignore"):
        if at_once:
            varied = {name: np.array(grid[name])[axis] for name, axis in axes.items()}
            w, loss, status = _all_at_once(rule, f, starts, steps, fixed | varied)
        else:
            settings = [
                {n: grid[n][axis[i]] for n, axis in axes.items()} for i in range(len(starts))
            ]
            w, loss, status = _one_by_one(rule, f, starts, steps, [fixed | s for s in settings])
    w[status == "diverged"], loss[status == "diverged"] = np.nan, np.inf
    w = w.reshape(*shape, *starts.shape[1:])
    return Sweep(name_of(rule), grid, w, loss.reshape(shape), status.reshape(shape))


def _all_at_once(
    rule: Rule, f: Any, starts: Array, steps: int, options: dict[str, Any]
) -> tuple[Array, Array, Array]:
    stepper, w = Stepper(rule, options, others=OPTIONS), starts.T.copy()
    for t in with_progress(range(steps), stepper.name):
        w = stepper.take(f, w, t)
    loss = f(w)
    diverged = blew_up(f(starts.T), loss) | ~(np.sum(w * w, axis=0) < escape_limit(starts[0]))
    return w.T.copy(), loss, np.where(diverged, "diverged", "finished")


def _one_by_one(
    rule: Rule, f: Any, starts: Array, steps: int, settings: list[dict[str, Any]]
) -> tuple[Array, Array, Array]:
    w, loss, status = starts.copy(), np.empty(len(starts)), []
    for i in with_progress(range(len(starts)), "sweep"):
        result = run(rule, f, starts[i], steps, **{"every": max(steps, 1)} | settings[i])
        on_batches = settings[i].get("batch_size") is not None
        w[i], loss[i] = result.w, f(result.w) if on_batches else result.losses[-1]
        status.append(result.status)
    return w, loss, np.array(status)

"""The lab that races any rules on any function of two weights, and draws a rule's inner state."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from course_lib.display.charts import bare_map, distinct, loss_curves, view_of
from course_lib.display.live.controls import Choice, Point
from course_lib.display.live.lab import Lab
from course_lib.display.live.settings import Entrant, entrants, sliders
from course_lib.display.panel import Panel
from course_lib.display.style import INK, MUTED, WARNING, title_of
from course_lib.engine.purity import broadcasts, snapshot
from course_lib.engine.stepping import Rule, name_of, starting_point, whole_number
from course_lib.errors import explain
from course_lib.gradients import Array
from course_lib.objectives import View, as_objective
from course_lib.runs import Result, run

MOST_STEPS = 20_000
# The arrays of one step: the state that the rule returned, by name, and what it asked f for.
Step = dict[str, Array]
ASKED_AT, GRADIENT, HESSIAN = "asked at", "f.grad", "f.hess"  # which no state can be named


def explore(
    rules: Rule | Sequence[Rule],
    f: Any,
    w0: Any = None,
    steps: int = 200,
    *,
    view: View | None = None,
    now: int | None = None,
    show_state: bool = True,
    alt: str = "",
    **options: Any,
) -> Lab:
    """A live race, with a slider for each hyperparameter, and a start that can be dragged.

    An option is one value for every rule that takes it, or one each: lr={gd: 0.01, adam: 0.1}.
    f may be a dictionary of named objectives to choose from. `now` is the step shown first, and
    `show_state` whether the last rule's arrows and ellipses are drawn from the start.
    """
    listed = [rules] if callable(rules) else list(rules)
    if not listed or not all(callable(rule) and not hasattr(rule, "grad") for rule in listed):
        raise TypeError("The rules come first: explore([gd, momentum], f, w0).")
    if whole_number("steps", steps, 1) > MOST_STEPS:
        raise ValueError(f"A lab takes at most {MOST_STEPS:,} steps. Use `run` for more.")
    labels = distinct([title_of(name_of(rule)) for rule in listed])
    race = entrants(dict(zip(labels, listed, strict=True)), options)
    surfaces = {k: as_objective(g) for k, g in (f if isinstance(f, dict) else {"": f}).items()}
    handles = {name: f"start {name}".strip() for name in surfaces}

    controls = sliders(race)
    if len(surfaces) > 1:
        controls["surface"] = Choice("surface", list(surfaces))
    menu = [*reversed(labels), "none"] if show_state else ["none", *labels]
    controls["state"] = Choice("show state of", menu)
    controls["state"].reframes = False
    for name, g in surfaces.items():
        start: Any = getattr(g, "start", None) if w0 is None else w0
        if np.shape(start) != (2,):
            raise ValueError("A lab needs a function of two weights, and a start such as [-1, 1].")
        controls[handles[name]] = Point("start", starting_point(g, start))

    def draw(surface: str = next(iter(surfaces)), **values: Any) -> list[Panel | str]:
        g, start = surfaces[surface], values[handles[surface]]
        results, remarks = {}, []
        seen: list[Step] = []  # of the rule whose state is shown
        for entrant in race:
            label = entrant.label
            rule = watched(entrant.rule, seen) if label == values["state"] else entrant.rule
            try:
                results[label] = run(rule, g, start, steps, **entrant.settings_for(values))
                remarks += _remarks(entrant, results[label])
            except Exception as error:
                remarks.append(f"{label} stopped with {explain(error)}")
        window = view if results else view or view_of(g, [start])
        paths = bare_map(g, results, window).copy(handle=handles[surface], now=now)
        if (state := values["state"]) in results:
            draw_state(paths, seen, results[state].path)
        return [paths, loss_curves(results, xlim=(0, steps), now=now), *remarks]

    def inputs() -> Hashable | None:
        """Known for rules that are formulas, on the library's own unpatched surfaces."""
        if not all(map(broadcasts, surfaces.values())):
            return None
        held = [getattr(g, name) for g in surfaces.values() for name in dir(g) if name[0] != "_"]
        data = [value for value in held if not callable(value)]
        return snapshot([*listed, *(entrant.settings for entrant in race), *data])

    return Lab(draw, controls, alt or f"Paths and loss curves of {', '.join(labels)}.", inputs)


def _remarks(entrant: Entrant, result: Result) -> list[str]:
    """What went wrong that the picture does not explain."""
    label, remarks = entrant.label, []
    for name in entrant.forgotten:
        remarks.append(
            f"{label} does not return {name}, so {name} starts afresh at every step. To keep it, "
            f"end with `return dict(w=w, {name}={name})`. If it is a setting, put it after a `*`."
        )
    if result.status != "diverged":
        return remarks
    first, last = np.abs(result.losses[[0, -1]])
    if np.abs(result.w).max() > 1e9 or last > 1e6 * max(first, 1):
        remarks.append(f"{label} blew up by step {result.steps}. Try shorter steps.")
    elif np.isnan(last):
        remarks.append(f"{label}: the loss is NaN at step {result.steps}. Is f defined there?")
    else:
        remarks.append(
            f"{label}: step {result.steps + 1} gave NaN or infinity. In the rule and the gradient, "
            "look for a division by zero, or the root or logarithm of a negative number."
        )
    return remarks


class WatchedObjective:
    """Passes everything on to f, and notes the first gradient and the last Hessian."""

    def __init__(self, f: Any, step: Step):
        self._f, self._step = f, step

    def __call__(self, w: Array) -> Any:
        return self._f(w)

    def grad(self, w: Array) -> Array:
        g = self._f.grad(w)
        if GRADIENT not in self._step:
            self._step[ASKED_AT], self._step[GRADIENT] = np.array(w), np.array(g)
        return g

    def hess(self, w: Array) -> Array:
        H = self._f.hess(w)
        self._step[HESSIAN] = np.array(H)
        return H

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)


def watched(rule: Rule, steps: list[Step]) -> Rule:
    """The same rule, adding each step to the list, so that any rule's state can be drawn."""

    @wraps(rule, updated=())
    def watched_rule(f: Any, w: Array, **arguments: Any) -> Any:
        step: Step = {}
        returned = rule(WatchedObjective(f, step), w, **arguments)
        for name, value in returned.items() if isinstance(returned, dict) else ():
            if name != "w" and isinstance(value, np.ndarray):
                step[name] = value.copy()
        steps.append(step)
        return returned

    watched_rule.__name__ = name_of(rule)
    return watched_rule


def draw_state(panel: Panel, steps: list[Step], path: Array) -> None:
    """Add, for each step, what the rule saw. Lengths are chosen to be visible, not to scale."""
    steps = steps[: len(path) - 1]
    here, size = path[: len(steps)], 0.16 * np.ptp(panel.limits("x"))
    vectors, matrices = _histories(steps, (2,)), _histories(steps, (2, 2))
    at, g = vectors.pop(ASKED_AT, here), vectors.pop(GRADIENT, None)
    sizes = [rows for name, rows in vectors.items() if name != "v" and not np.any(rows < 0)]
    looks_ahead = np.any(np.abs(at - here) > 0)
    look: dict[str, Any] = dict(timed=True, width=1.6)

    if g is not None:
        slopes = np.linalg.norm(g, axis=1, keepdims=True)
        downhill = -size * g / slopes * np.minimum(slopes / slopes[0], 1) ** 0.25
        panel.arrow(at, downhill, "downhill", color=INK, **look)
    if len(vectors) > len(sizes):
        moved = np.diff(here, axis=0, prepend=here[:1])
        lengths = np.linalg.norm(moved, axis=1)
        zoom = max(1.0, size / (np.max(lengths[lengths < 8 * size], initial=0) or size))
        tail = here - zoom * moved if looks_ahead else here  # or it would lie on the look-ahead
        panel.arrow(tail, zoom * moved, "last step", color=WARNING, timed=True, width=3.4)
    if looks_ahead:
        panel.arrow(here, at - here, "look-ahead", color=MUTED, dash=True, **look)
        panel.points(at[:, 0], at[:, 1], "look-ahead", timed=True, width=8, marker="o")
    if sizes:
        scales = sizes[0][:, :, None] * np.eye(2)
        panel.ellipse(here, _sized(scales, size), "rate on each axis", color=INK, **look)
    if matrices:
        name, H = next(iter(matrices.items()))
        if name != HESSIAN:  # then it is an inverse Hessian, which each step leaves for the next
            H = np.linalg.pinv(np.nan_to_num([np.eye(2), *H[:-1]], posinf=0, neginf=0))
        panel.ellipse(here, _sized(H, size), "curvature", color=INK, **look)


def _histories(steps: list[Step], shape: tuple[int, ...]) -> dict[str, Array]:
    """Each array of this shape, with a row for every step; NaN where a step has none."""
    histories: dict[str, Array] = defaultdict(lambda: np.full((len(steps), *shape), np.nan))
    for t, step in enumerate(steps):
        for name, value in step.items():
            if value.shape == shape:
                histories[name][t] = value
    return histories


def _sized(H: Array, size: float) -> Array:
    """Each matrix scaled so that the long half-axis of its ellipse is 0.6 `size`."""
    H = np.nan_to_num(H, posinf=0, neginf=0)
    least = np.abs(np.linalg.eigvalsh(H)).min(axis=1)
    scaled = H / (least * (0.6 * size) ** 2)[:, None, None]
    return np.where(np.isfinite(scaled), scaled, 1e30 * np.eye(2))  # none known: a mere dot

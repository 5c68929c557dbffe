"""A rule's inner state as arrows and ellipses, found by watching it, so that any rule will do."""

from collections import defaultdict
from functools import wraps
from typing import Any

import numpy as np

from course_lib.display.panel import Panel
from course_lib.display.style import INK, MUTED, WARNING
from course_lib.engine.stepping import Rule, name_of
from course_lib.gradients import Array

# The arrays of one step: the state that the rule returned, by name, and what it asked f for.
Step = dict[str, Array]
ASKED_AT, GRADIENT, HESSIAN = "asked at", "f.grad", "f.hess"  # which no state can be named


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
    """The same rule, which also adds each of its steps to the list."""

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
    look: dict[str, Any] = dict(timed=True, width=1.6)

    if g is not None:
        slopes = np.linalg.norm(g, axis=1, keepdims=True)
        downhill = -size * g / slopes * np.minimum(slopes / slopes[0], 1) ** 0.25
        panel.arrow(at, downhill, "downhill", color=INK, **look)
    if len(vectors) > len(sizes):
        moved = np.diff(here, axis=0, prepend=here[:1])
        lengths = np.linalg.norm(moved, axis=1)
        zoom = max(1.0, size / (np.max(lengths[lengths < 8 * size], initial=0) or size))
        panel.arrow(here, zoom * moved, "last step", color=WARNING, timed=True, width=3.4)
    if np.any(np.abs(at - here) > 0):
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

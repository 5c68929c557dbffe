"""A rule's inner state as arrows and ellipses, found by watching it, so that any rule will do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import numpy as np

from course_lib.display.panel import Panel
from course_lib.display.style import INK, MUTED, WARNING
from course_lib.engine.stepping import Rule, name_of
from course_lib.gradients import Array


@dataclass
class Step:
    """What a rule asked for in one step, and what it kept."""

    asked_at: Sequence[float] = (np.nan, np.nan)  # where it took its first gradient
    gradient: Sequence[float] = (np.nan, np.nan)
    has_gradient: bool = False
    hessian: Array | None = None
    kept: dict[str, Array] = field(default_factory=dict)


class WatchedObjective:
    """Passes everything on to f, and notes the derivatives that are asked for."""

    def __init__(self, f: Any, step: Step):
        self._f, self._step = f, step

    def __call__(self, w: Array) -> Any:
        return self._f(w)

    def grad(self, w: Array) -> Array:
        g, step = self._f.grad(w), self._step
        if not step.has_gradient:
            step.asked_at, step.gradient = np.asarray(w).tolist(), np.asarray(g).tolist()
            step.has_gradient = True
        return g

    def hess(self, w: Array) -> Array:
        H = self._f.hess(w)
        self._step.hessian = np.array(H)
        return H

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_f"), name)


def watched(rule: Rule, steps: list[Step]) -> Rule:
    """The same rule, which also adds each of its steps to the list."""

    @wraps(rule, updated=())
    def watched_rule(f: Any, w: Array, **arguments: Any) -> Any:
        step = Step()
        returned = rule(WatchedObjective(f, step), w, **arguments)
        if isinstance(returned, dict):
            for name, value in returned.items():
                if name != "w" and isinstance(value, np.ndarray):
                    step.kept[name] = value.copy()
            steps.append(step)
        return returned

    watched_rule.__name__ = name_of(rule)
    return watched_rule


def draw_state(panel: Panel, steps: list[Step], path: Array) -> None:
    """Add, for each step, what the rule saw. Lengths are chosen to be visible, not to scale."""
    if not (steps := steps[: len(path) - 1]):
        return
    here, size = path[: len(steps)], 0.16 * np.ptp(panel.limits("x"))
    at, g = np.array([s.asked_at for s in steps]), np.array([s.gradient for s in steps])
    shapes = {name: value.shape for step in steps for name, value in step.kept.items()}
    kept = {name: _history(steps, name, shape) for name, shape in shapes.items()}
    vectors = {name: rows for name, rows in kept.items() if rows.shape[1:] == (2,)}
    sizes = [name for name, rows in vectors.items() if name != "v" and not np.any(rows < 0)]
    matrices = [rows for rows in kept.values() if rows.shape[1:] == (2, 2)]
    look: dict[str, Any] = dict(timed=True, width=1.6)

    if np.isfinite(g).any():
        slopes = np.linalg.norm(g, axis=1, keepdims=True)
        downhill = -size * g / slopes * np.minimum(slopes / slopes[0], 1) ** 0.25
        panel.arrow(at, downhill, "downhill", color=INK, **look)
    if len(vectors) > len(sizes):
        moved = np.diff(here, axis=0, prepend=here[:1])
        lengths = np.linalg.norm(moved, axis=1)
        zoom = max(1.0, size / (np.max(lengths[lengths < 8 * size], initial=0) or size))
        panel.arrow(here, zoom * moved, "last step", color=WARNING, **look)
    if np.any(np.abs(at - here) > 0):
        panel.arrow(here, at - here, "look-ahead", color=MUTED, dash=True, **look)
        panel.points(at[:, 0], at[:, 1], "look-ahead", timed=True, width=8, marker="o")
    if sizes:
        scales = vectors[sizes[0]][:, :, None] * np.eye(2)
        panel.ellipse(here, _sized(scales, size), "rate on each axis", color=INK, **look)
    if matrices or steps[0].hessian is not None:
        H = np.array([np.eye(2) if step.hessian is None else step.hessian for step in steps])
        if matrices:  # an inverse Hessian, which each step leaves for the next
            H[1:] = np.linalg.pinv(np.nan_to_num(matrices[0][:-1], posinf=0, neginf=0))
        panel.ellipse(here, _sized(H, size), "curvature", color=INK, **look)


def _history(steps: list[Step], name: str, shape: tuple[int, ...]) -> Array:
    unknown = np.full(shape, np.nan)
    rows = (step.kept.get(name, unknown) for step in steps)
    return np.array([row if row.shape == unknown.shape else unknown for row in rows])


def _sized(H: Array, size: float) -> Array:
    """Each matrix scaled so that the long half-axis of its ellipse is 0.6 `size`."""
    H = np.nan_to_num(H, posinf=0, neginf=0)
    least = np.abs(np.linalg.eigvalsh(H)).min(axis=1)
    scaled = H / (least * (0.6 * size) ** 2)[:, None, None]
    return np.where(np.isfinite(scaled), scaled, 1e30 * np.eye(2))  # none known: a mere dot

"""A rule's inner state as arrows and ellipses, found by watching it, so that any rule will do."""

from functools import wraps
from typing import Any

import numpy as np

from course_lib.display.panel import Panel
from course_lib.display.style import INK, MUTED, WARNING
from course_lib.engine.stepping import Rule
from course_lib.gradients import Array


class Watcher:
    """Stands between a rule and its objective, and notes what each step asks for and keeps."""

    def __init__(self, rule: Rule):
        self.seen: dict[str, Any] = {}
        self.steps: list[dict[str, Any]] = []

        @wraps(rule)
        def watched(f: Any, w: Array, **arguments: Any) -> Any:
            self.f, self.seen = f, {}
            returned = rule(self, w, **arguments)
            if isinstance(returned, dict):
                kept = {k: v.copy() for k, v in returned.items() if isinstance(v, np.ndarray)}
                self.steps.append(self.seen | {"kept": kept})
            return returned

        self.rule = watched

    def __call__(self, w: Array) -> Any:
        return self.f(w)

    def grad(self, w: Array) -> Array:
        g = self.f.grad(w)
        self.seen.setdefault("asked", (*w, *g))
        return g

    def hess(self, w: Array) -> Array:
        self.seen["H"] = self.f.hess(w)
        return self.seen["H"].copy()

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "f"), name)


def draw_state(panel: Panel, steps: list[dict[str, Any]], path: Array) -> None:
    """Add, for each step, what the rule saw. Lengths are chosen to be visible, not to scale."""
    if not (steps := steps[: len(path) - 1]):
        return
    here, size = path[: len(steps)], 0.16 * np.ptp(panel.limits("x"))
    at, g = np.hsplit(np.array([step.get("asked", [np.nan] * 4) for step in steps]), 2)
    shapes = {name: value.shape for step in steps for name, value in step["kept"].items()}
    kept = {name: _history(steps, name, shape) for name, shape in shapes.items() if name != "w"}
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
        zoom = max(1.0, size / (np.max(lengths[lengths < 8 * size]) or size))
        panel.arrow(here, zoom * moved, "last step", color=WARNING, **look)
    if np.any(np.abs(at - here) > 0):
        panel.arrow(here, at - here, "look-ahead", color=MUTED, dash=True, **look)
        panel.points(at[:, 0], at[:, 1], "look-ahead", timed=True, width=8, marker="o")
    if sizes:
        scales = vectors[sizes[0]][:, :, None] * np.eye(2)
        panel.ellipse(here, _sized(scales, size), "rate on each axis", color=INK, **look)
    if matrices or "H" in steps[0]:
        H = np.array([step.get("H", np.eye(2)) for step in steps])
        if matrices:  # an inverse Hessian, which each step leaves for the next
            H[1:] = np.linalg.pinv(np.nan_to_num(matrices[0][:-1], posinf=0, neginf=0))
        panel.ellipse(here, _sized(H, size), "curvature", color=INK, **look)


def _history(steps: list[dict[str, Any]], name: str, shape: tuple[int, ...]) -> Array:
    unknown = np.full(shape, np.nan)
    rows = (step["kept"].get(name, unknown) for step in steps)
    return np.array([row if row.shape == unknown.shape else unknown for row in rows])


def _sized(H: Array, size: float) -> Array:
    """Each matrix scaled so that the long half-axis of its ellipse is 0.6 `size`."""
    H = np.nan_to_num(H, posinf=0, neginf=0)
    least = np.abs(np.linalg.eigvalsh(H)).min(axis=1)
    scaled = H / (least * (0.6 * size) ** 2)[:, None, None]
    return np.where(np.isfinite(scaled), scaled, 1e30 * np.eye(2))  # none known: a mere dot

"""The course's standard pictures, each a Panel that more marks can be added to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator

from course_lib.display.panel import Panel, Range
from course_lib.display.style import INK, MUTED
from course_lib.engine.broadcasting import values_at
from course_lib.gradients import Array
from course_lib.objectives import View, as_objective
from course_lib.runs import Result
from course_lib.sweeps import Sweep

Runs = Result | Sequence[Result] | dict[str, Result]
MOST_POINTS = 1500  # of a curve; a longer one is drawn by its envelope


def labelled(runs: Runs) -> dict[str, Result]:
    """Runs by their legend entry: the dictionary's keys, or else their rules' names."""
    if isinstance(runs, dict):
        return runs
    listed = [runs] if isinstance(runs, Result) else runs
    return dict(zip(distinct([result.name for result in listed]), listed, strict=True))


def distinct(names: list[str]) -> list[str]:
    return [f"{n} ({names[:i].count(n) + 1})" if n in names[:i] else n for i, n in enumerate(names)]


def view_of(f: Any, points: Sequence[Any]) -> View:
    """The objective's own window, widened to hold the points; without one, a window around them."""
    own = getattr(f, "view", None)
    held = np.array([*points, *(np.transpose(own) if own else ())] or [(-2, -2), (2, 2)], float)
    low, high = held.min(axis=0), held.max(axis=0)
    if own and np.array_equal([low, high], np.transpose(own)):
        return own
    size = np.max(high - low) or 2 * np.abs(held).max() or 2.0
    half = np.maximum((high - low) / 2 + 0.15 * size, 0.45 * size)
    (left, bottom), (right, top) = (low + high) / 2 - half, (low + high) / 2 + half
    return (left, right), (bottom, top)


def heights(f: Any, view: View, size: int) -> tuple[Array, Array, Array]:
    if getattr(f, "d", 2) != 2:
        raise ValueError(f"Only a function of two weights can be drawn, and this has {f.d:,}.")
    x, y = np.meshgrid(np.linspace(*view[0], size), np.linspace(*view[1], size))
    return x, y, values_at(f, np.c_[x.ravel(), y.ravel()]).reshape(x.shape)


def landscape(
    f: Any, runs: Runs = (), title: str = "", view: View | None = None, detail: int = 90
) -> Panel:
    """A contour map of f, darker where it is higher, with the path of each run."""
    f, runs = as_objective(f), labelled(runs)
    ends = [r.w for r in runs.values() if r.status != "diverged" and not getattr(f, "view", None)]
    view = view or view_of(f, [r.path[0] for r in runs.values()] + ends)
    x, y, z = heights(f, view, detail)
    panel = Panel("w₁", "w₂", title, xlim=view[0], ylim=view[1], equal=True)
    if (known := np.sort(z[np.isfinite(z)])).size:
        shade = np.full((*z.shape, 4), (96, 125, 160, 0), np.uint8)
        shade[..., 3] = 62 * np.searchsorted(known, z) // known.size
        levels = np.unique(known[(np.linspace(0.07, 0.97, 11) ** 2 * known.size).astype(int)])
        tracer = contour_generator(x, y, z, line_type="ChunkCombinedNan")
        lines: list[Any] = [tracer.lines(level)[0][0] for level in levels]
        gap = np.full((1, 2), np.nan)
        joined = np.vstack([gap, *(p for line in lines if line is not None for p in (line, gap))])
        panel.image(shade, smooth=True)
        panel.add("line", joined, color=MUTED, width=0.7, alpha=0.75, backdrop=True)
    if getattr(f, "minimum", None) is not None:
        panel.points(
            *np.transpose(getattr(f, "minima", f.minimum)), color=INK, marker="*", width=11
        )
    return add_paths(panel, runs)


def add_paths(panel: Panel, runs: Runs) -> Panel:
    for label, result in labelled(runs).items():
        panel.add("line", result.path, label, width=1.5, timed=True, text=remark(result))
    return panel


def remark(result: Result) -> str:
    return "diverged" if result.status == "diverged" else ""


def surface(f: Any, runs: Runs = (), title: str = "", view: View | None = None) -> Panel:
    """f as a surface in three dimensions, with the path of each run lying on it."""
    f, runs = as_objective(f), labelled(runs)
    view = view or view_of(f, [r.path[0] for r in runs.values()])
    panel = Panel("w₁", "w₂", title, relief=heights(f, view, 36))
    for label, result in runs.items():
        panel.add("line", np.c_[result.path, values_at(f, result.path)], label)
    return panel


def loss_curves(runs: Runs, title: str = "", smooth: int = 1, **axes: Any) -> Panel:
    """Loss against step, averaged over the last `smooth` steps. The axis ignores an explosion."""
    runs = labelled(runs)
    positive = all(np.nanmin(r.losses) >= 0 for r in runs.values())
    settings: dict[str, Any] = dict(xlabel="step", ylabel="loss", log="y" * positive) | axes
    panel = Panel(title=title, **settings)
    for label, result in runs.items():
        steps, losses = np.arange(result.steps + 1), result.losses
        if smooth > 1:
            losses = np.convolve(losses, np.ones(smooth))[steps] / np.minimum(steps + 1, smooth)
        shown = _envelope(losses)
        panel.line(shown, losses[shown], label, timed=len(shown) == len(steps), text=remark(result))
    if panel.ylim is None and runs:
        panel.ylim = _range_without_explosions(list(runs.values()), panel)
    return panel


def _envelope(values: Array) -> Array:
    """The steps to draw: all of a short curve, and of a long one each stretch's extremes."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    size = -(-2 * len(values) // MOST_POINTS)
    stretches = values[: len(values) // size * size].reshape(-1, size)
    firsts = size * np.arange(len(stretches))
    lows, highs = firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1)
    return np.unique(np.r_[0, lows, highs, len(values) - 1])


def _range_without_explosions(results: list[Result], panel: Panel) -> Range:
    first = max(np.nan_to_num([abs(r.losses[0]) for r in results], posinf=1.0)) or 1.0
    tame = Panel(log=panel.log)
    for mark in panel.marks:
        floor = first * 1e-16 if "y" in panel.log else -30 * first
        tame.line(0, np.clip(mark.data[:, 1], floor, (30 if "y" in panel.log else 3) * first))
    return tame.limits("y")


def heat_map(
    x: Any, y: Any, values: Array, label: str, span: Any, colors: str = "viridis_r", **axes: Any
) -> Panel:
    """values[i, j] at (x[i], y[j]), on evenly spaced axes. Cells with no number are left clear.

    `span` is the (lowest, highest) value of the colour scale, or a matplotlib norm.
    """
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize

    panel = Panel(**axes)
    panel.xlim, panel.ylim = _edges(x, "x" in panel.log), _edges(y, "y" in panel.log)
    scale = ScalarMappable(Normalize(*span) if isinstance(span, tuple) else span, colors)
    panel.colorbar = (scale, label) if label else None
    return panel.image(scale.to_rgba(np.ma.masked_invalid(values.T), bytes=True))


def _edges(centres: Any, log: bool) -> Range:
    at = np.log(centres) if log else np.asarray(centres, float)
    half = (at[-1] - at[0]) / (len(at) - 1) / 2 if len(at) > 1 else 0.5
    ends = np.array([at[0] - half, at[-1] + half])
    return tuple(np.exp(ends) if log else ends)


def sweep_map(
    swept: Sweep, title: str = "", values: Array | None = None, label: str = "final loss"
) -> Panel:
    """A sweep over two hyperparameters, coloured by `values` or by the loss; clear if diverged."""
    from matplotlib.colors import LogNorm, Normalize

    if len(swept.grid) != 2:
        raise ValueError("A map needs a sweep over two hyperparameters: dict(lr=…, rho=…).")
    shown = np.where(swept.status == "diverged", np.nan, swept.loss if values is None else values)
    norm = Normalize()
    if values is None and np.any(shown > 0) and not np.any(shown < 0):
        shown, norm = np.maximum(shown, 1e-12 * np.nanmax(shown)), LogNorm()
    (xlabel, x), (ylabel, y) = swept.grid.items()
    (x, xlog), (y, ylog) = _evenly(x), _evenly(y)
    axes = dict(xlabel=xlabel, ylabel=ylabel, title=title, log="x" * xlog + "y" * ylog)
    for name, at in zip(("xlabel", "ylabel"), (x, y), strict=True):
        axes[name] += " (position in the grid)" * isinstance(at, range)
    return heat_map(x, y, shown, label, norm, **axes)


def _evenly(values: list[Any]) -> tuple[Any, bool]:
    """Positions for a grid's values, and whether they need a logarithmic axis to be even."""
    if all(isinstance(value, int | float) for value in values):
        for log in (False, True)[: 1 + (min(values) > 0)]:
            gaps = np.diff(np.log(values) if log else values)
            if np.allclose(gaps, gaps[:1], rtol=0.05, atol=0):
                return values, log
    return range(len(values)), False


def images(rows: Any, labels: Sequence[str] = (), title: str = "") -> Panel:
    """Flat square pictures in a row: grey for pixels, red (+) and blue (−) for signed weights."""
    from matplotlib import colormaps

    rows = np.asarray(rows, float)
    side, signed = round(rows.shape[1] ** 0.5), rows.min() < 0
    scaled = rows / (np.abs(rows).max(axis=1, keepdims=True) + 1e-30)
    colors = colormaps["RdBu_r" if signed else "Greys"]
    tiles = colors(np.round((scaled / 2 + 0.5 if signed else scaled) * 32) / 32, bytes=True)
    tiles = np.pad(tiles.reshape(-1, side, side, 4), ((0, 0), (1, 1), (1, 1), (0, 0)))
    ticks = {i + 0.5: label for i, label in enumerate(labels or [""] * len(rows))}
    panel = Panel(title=title, xlim=(0, len(rows)), ylim=(0, 1), equal=True, xticks=ticks)
    return panel.image(np.hstack(list(tiles))[::-1])

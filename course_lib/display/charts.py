"""The standard pictures of runs and sweeps, each a Panel that more marks can be added to."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from course_lib.display.contours import contours, heights, values_where_defined
from course_lib.display.marks import Backdrop, Mark, Range, range_around
from course_lib.display.panel import Panel
from course_lib.display.style import ColorScale
from course_lib.gradients import Array
from course_lib.objectives import View, as_objective
from course_lib.runs import Result
from course_lib.sweeps import Sweep

Runs = Result | Sequence[Result] | dict[str, Result]
MOST_POINTS = 1500  # of a curve; a longer one is drawn by its envelope


def distinct(names: list[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    counts = [names[: place + 1].count(name) for place, name in enumerate(names)]
    return [name if k == 1 else f"{name} ({k})" for name, k in zip(names, counts, strict=True)]


def _labelled(runs: Runs) -> dict[str, Result]:
    """Runs by their legend entry: the dictionary's keys, or else their rules' names."""
    if isinstance(runs, dict):
        return runs
    listed = [runs] if isinstance(runs, Result) else runs
    return dict(zip(distinct([result.name for result in listed]), listed, strict=True))


def _nested_widths(runs: dict[str, Result]) -> list[float]:
    """Each line is narrower than the one before, which still shows where the two coincide."""
    return np.linspace(min(1.5 * len(runs), 4.4), 1.5, len(runs)).tolist()


def view_of(f: Any, points: Any) -> View:
    """The objective's own window, widened to hold the points; without one, a window around them."""
    own, held = getattr(f, "view", None), np.reshape(points, (-1, 2))
    if own is not None:
        held = np.vstack([held, np.transpose(own)])
    if not len(held):
        return (-2.5, 2.5), (-2.5, 2.5)
    low, high = held.min(axis=0), held.max(axis=0)
    if own is not None and np.array_equal([low, high], np.transpose(own)):
        return own
    size = np.max(high - low) or 2 * np.abs(held).max() or 2.0
    half = np.maximum((high - low) / 2, 0.3 * size) + (0.15 if own is None else 0.04) * size
    (left, bottom), (right, top) = (low + high) / 2 - half, (low + high) / 2 + half
    return (left, right), (bottom, top)


def _worth_framing(f: Any, runs: dict[str, Result]) -> Array:
    """Every point of each run that got lower, and the start of each that blew up instead."""
    for count in (getattr(f, "d", 2), *(result.w.size for result in runs.values())):
        if count != 2:
            raise ValueError(f"Only a function of two weights can be drawn. This has {count:,}.")
    points = [np.empty((0, 2))]
    for result in runs.values():
        descended = result.status != "diverged" and result.losses[-1] <= result.losses[0]
        points.append(result.path if descended else result.path[:1])
    return np.vstack(points)


def landscape(
    f: Any,
    runs: Runs = (),
    title: str = "",
    view: View | None = None,
    detail: int | None = None,
    spacing: str = "auto",
) -> Panel:
    """A contour map of f, darker where it is higher, with the path of each run.

    `detail` is the number of points along each side at which f is evaluated. `spacing` is "even"
    or "factor" to choose how the contours rise.
    """
    panel = bare_map(as_objective(f), _labelled(runs), view, detail=detail, spacing=spacing)
    return panel.copy(title=title).through(panel.view)


def bare_map(f: Any, runs: dict[str, Result], view: View | None, **tracing: Any) -> Panel:
    """A map whose contours are not yet traced."""
    framed = _worth_framing(f, runs)
    xlim, ylim = view or view_of(f, framed)
    panel = Panel("w₁", "w₂", xlim=xlim, ylim=ylim, equal=True)
    panel.contours_for = partial(contours, f, **tracing)
    panel.framed = framed if view is None and runs else None
    for (label, result), width in zip(runs.items(), _nested_widths(runs), strict=True):
        remark = "diverged" if result.status == "diverged" else ""
        panel.add("line", result.path, label, width=width, timed=True, text=remark)
    if getattr(f, "minimum", None) is not None:
        x, y = np.transpose(getattr(f, "minima", f.minimum))
        panel.points(x, y, marker="*", width=11)
    return panel


def surface(f: Any, runs: Runs = (), title: str = "", view: View | None = None) -> Panel:
    """f as a surface in three dimensions, with the path of each run lying on it."""
    f, runs = as_objective(f), _labelled(runs)
    framed = _worth_framing(f, runs)
    panel = Panel("w₁", "w₂", title, relief=heights(f, view or view_of(f, framed), 36))
    for label, result in runs.items():
        on_surface = np.column_stack([result.path, values_where_defined(f, result.path)])
        panel.add("line", on_surface, label)
    return panel


def loss_curves(runs: Runs, title: str = "", smooth: int = 1, **axes: Any) -> Panel:
    """Loss against step, averaged over the last `smooth` steps. The axis ignores an explosion."""
    runs = _labelled(runs)
    negative = any(np.any(result.losses < 0) for result in runs.values())
    usual: dict[str, Any] = dict(xlabel="step", ylabel="loss", log="" if negative else "y")
    panel = Panel(title=title, **usual | axes)
    for (label, result), width in zip(runs.items(), _nested_widths(runs), strict=True):
        steps, losses = np.arange(result.steps + 1), result.losses
        if smooth > 1:
            losses = np.convolve(losses, np.ones(smooth))[steps] / np.minimum(steps + 1, smooth)
        whole = len(steps) <= MOST_POINTS
        shown = steps if whole else _envelope(losses)
        remark = "diverged" if result.status == "diverged" else ""
        width = 0.6 + 0.6 * width  # a noisy curve needs a finer line than a path
        panel.line(shown, losses[shown], label, width=width, timed=whole, text=remark)
    if panel.ylim is None and runs:
        first = max(np.nan_to_num([abs(r.losses[0]) for r in runs.values()], posinf=1.0)) or 1.0
        low, high = (1e-16, 30) if "y" in panel.log else (-30, 3)  # times the first loss
        drawn = np.concatenate([mark.data[:, 1] for mark in panel.marks])
        panel.ylim = range_around(drawn.clip(low * first, high * first), "y" in panel.log)
    return panel


def _envelope(values: Array) -> Array:
    """The steps that stand for a long curve: its ends, and each stretch's extremes."""
    size = ceil(2 * len(values) / MOST_POINTS)
    stretches = values[: len(values) // size * size].reshape(-1, size)
    firsts = size * np.arange(len(stretches))
    lows, highs = firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([[0], lows, highs, [len(values) - 1]]))


def heat_map(
    x: Any,
    y: Any,
    values: Array,
    label: str,
    span: Range,
    colors: str = "viridis_r",
    log_colors: bool = False,
    **axes: Any,
) -> Panel:
    """values[i, j] at (x[i], y[j]), on evenly spaced axes. Cells with no number are left clear.

    `span` is the (lowest, highest) value of the colour scale.
    """
    if np.shape(values) != (len(x), len(y)):
        raise ValueError(f"values needs shape {len(x), len(y)}, but has {np.shape(values)}.")
    if np.shape(span) != (2,):
        raise TypeError("span is the range of the colours, such as (0, 1).")
    scale = ColorScale(colors, float(span[0]), float(span[1]), log_colors, label)
    cells = Mark("image", scale.paint(np.transpose(values)))
    panel = Panel(backdrop=Backdrop((cells,)), colorbar=scale if label else None, **axes)
    panel.xlim, panel.ylim = _edges(x, "x" in panel.log), _edges(y, "y" in panel.log)
    return panel


def _edges(centres: Any, log: bool) -> Range:
    at = np.log(centres) if log else np.asarray(centres, float)
    half = (at[-1] - at[0]) / (len(at) - 1) / 2 if len(at) > 1 else 0.5
    ends = np.array([at[0] - half, at[-1] + half])
    return tuple(np.exp(ends) if log else ends)


def sweep_map(
    swept: Sweep, title: str = "", values: Array | None = None, label: str = "final loss"
) -> Panel:
    """A sweep over two hyperparameters, coloured by `values` or by the loss; clear if diverged."""
    if len(swept.grid) != 2:
        raise ValueError("A map needs a sweep over two hyperparameters: dict(lr=…, rho=…).")
    shown = np.where(swept.status == "diverged", np.nan, swept.loss if values is None else values)
    log_colors = bool(values is None and np.any(shown > 0) and not np.any(shown < 0))
    if log_colors:
        shown = np.maximum(shown, 1e-12 * np.nanmax(shown))
    known = shown[np.isfinite(shown)]
    span = (known.min(), known.max()) if known.size else (0.0, 1.0)

    places, axes = [], dict(title=title, log="")
    for axis, (name, tried) in zip("xy", swept.grid.items(), strict=True):
        numbers = all(isinstance(value, int | float) for value in tried)
        if not (numbers and _evenly_spaced(tried)):
            if numbers and min(tried) > 0 and _evenly_spaced(np.log(tried)):
                axes["log"] += axis
            else:
                name, tried = f"{name} (position in the grid)", list(range(len(tried)))
        places.append(tried)
        axes[f"{axis}label"] = name
    return heat_map(places[0], places[1], shown, label, span, "viridis_r", log_colors, **axes)


def _evenly_spaced(values: Any) -> bool:
    gaps = np.diff(values)
    return np.allclose(gaps, gaps[:1], rtol=0.05, atol=0)


def images(rows: Any, labels: Sequence[str] = (), title: str = "") -> Panel:
    """Flat square pictures in a row: grey for pixels, red (+) and blue (−) for signed weights."""
    rows = np.asarray(rows, float)
    side, signed = round(rows.shape[1] ** 0.5), rows.min() < 0
    scaled = rows / (np.abs(rows).max(axis=1, keepdims=True) + 1e-30)
    scale, shades = (ColorScale("RdBu_r", -1), 16) if signed else (ColorScale("Greys"), 32)
    tiles = scale.paint(np.round(scaled * shades) / shades)  # few shades make a small PNG
    tiles = np.pad(tiles.reshape(-1, side, side, 4), ((0, 0), (1, 1), (1, 1), (0, 0)))
    strip = Backdrop((Mark("image", np.hstack(list(tiles))[::-1]),))
    ticks = {i + 0.5: label for i, label in enumerate(labels)} or {0.5: ""}
    window: dict[str, Any] = dict(xlim=(0, len(rows)), ylim=(0, 1), equal=True)
    return Panel(title=title, xticks=ticks, backdrop=strip, **window)

"""The standard pictures of runs, each a Panel that more marks can be added to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from course_lib.display.contours import contours, heights, values_where_defined
from course_lib.display.marks import Range, range_around
from course_lib.display.panel import Panel
from course_lib.display.style import INK
from course_lib.gradients import Array
from course_lib.objectives import View, as_objective
from course_lib.runs import Result

Runs = Result | Sequence[Result] | dict[str, Result]
MOST_POINTS = 1500  # of a curve; a longer one is drawn by its envelope


def labelled(runs: Runs) -> dict[str, Result]:
    """Runs by their legend entry: the dictionary's keys, or else their rules' names."""
    if isinstance(runs, dict):
        return runs
    listed = [runs] if isinstance(runs, Result) else runs
    return dict(zip(distinct([result.name for result in listed]), listed, strict=True))


def distinct(names: list[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    numbered = []
    for place, name in enumerate(names):
        earlier = names[:place].count(name)
        numbered.append(f"{name} ({earlier + 1})" if earlier else name)
    return numbered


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
    margin = 0.15 if own is None else 0.04
    half = np.maximum((high - low) / 2 + margin * size, 0.3 * size + margin * size)
    (left, bottom), (right, top) = (low + high) / 2 - half, (low + high) / 2 + half
    return (left, right), (bottom, top)


def _worth_framing(runs: dict[str, Result]) -> Array:
    """Every point of each run that got lower, and the start of each that blew up instead."""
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
    panel = bare_map(as_objective(f), labelled(runs), view, detail=detail, spacing=spacing)
    panel.title = title
    return with_window(panel, panel.view)


def bare_map(f: Any, runs: dict[str, Result], view: View | None, **tracing: Any) -> Panel:
    """A map whose contours are not yet traced."""
    _require_two_weights(f, runs)
    framed = _worth_framing(runs)
    xlim, ylim = view or view_of(f, framed)
    panel = Panel("w₁", "w₂", xlim=xlim, ylim=ylim, equal=True)
    panel.contours_for = partial(contours, f, **tracing)
    panel.framed = framed if view is None and runs else None
    for (label, result), width in zip(runs.items(), _nested_widths(runs), strict=True):
        panel.add("line", result.path, label, width=width, timed=True, text=_remark(result))
    if getattr(f, "minimum", None) is not None:
        x, y = np.transpose(getattr(f, "minima", f.minimum))
        panel.points(x, y, color=INK, marker="*", width=11)
    return panel


def with_window(panel: Panel, view: View) -> Panel:
    """The map as seen through a window, with contours traced for that window."""
    assert panel.contours_for is not None
    backdrop = panel.contours_for(view)
    return replace(panel, xlim=view[0], ylim=view[1], backdrop=backdrop)


def _require_two_weights(f: Any, runs: dict[str, Result]) -> None:
    for count in (getattr(f, "d", 2), *(result.w.size for result in runs.values())):
        if count != 2:
            raise ValueError(f"Only a function of two weights can be drawn. This has {count:,}.")


def _nested_widths(runs: dict[str, Result]) -> list[float]:
    """Each line is narrower than the one before, which still shows where the two coincide."""
    widest = min(1.5 + 1.5 * (len(runs) - 1), 4.4)
    return np.linspace(widest, 1.5, len(runs)).tolist()


def _remark(result: Result) -> str:
    return "diverged" if result.status == "diverged" else ""


def surface(f: Any, runs: Runs = (), title: str = "", view: View | None = None) -> Panel:
    """f as a surface in three dimensions, with the path of each run lying on it."""
    f, runs = as_objective(f), labelled(runs)
    _require_two_weights(f, runs)
    view = view or view_of(f, _worth_framing(runs))
    panel = Panel("w₁", "w₂", title, relief=heights(f, view, 36))
    for label, result in runs.items():
        on_surface = np.column_stack([result.path, values_where_defined(f, result.path)])
        panel.add("line", on_surface, label)
    return panel


def loss_curves(runs: Runs, title: str = "", smooth: int = 1, **axes: Any) -> Panel:
    """Loss against step, averaged over the last `smooth` steps. The axis ignores an explosion."""
    runs = labelled(runs)
    negative = any(np.any(result.losses < 0) for result in runs.values())
    usual: dict[str, Any] = dict(xlabel="step", ylabel="loss", log="" if negative else "y")
    panel = Panel(title=title, **usual | axes)
    for (label, result), width in zip(runs.items(), _nested_widths(runs), strict=True):
        steps, losses = np.arange(result.steps + 1), result.losses
        if smooth > 1:
            losses = np.convolve(losses, np.ones(smooth))[steps] / np.minimum(steps + 1, smooth)
        shown = _envelope(losses)
        whole = len(shown) == len(steps)
        width = 0.6 + 0.6 * width  # a noisy curve needs a finer line than a path
        panel.line(shown, losses[shown], label, width=width, timed=whole, text=_remark(result))
    if panel.ylim is None and runs:
        panel.ylim = _range_without_explosions(list(runs.values()), panel)
    return panel


def _envelope(values: Array) -> Array:
    """The steps to draw: all of a short curve, and of a long one each stretch's extremes."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    size = ceil(2 * len(values) / MOST_POINTS)
    stretches = values[: len(values) // size * size].reshape(-1, size)
    firsts = size * np.arange(len(stretches))
    lows, highs = firsts + stretches.argmin(axis=1), firsts + stretches.argmax(axis=1)
    return np.unique(np.concatenate([[0], lows, highs, [len(values) - 1]]))


def _range_without_explosions(results: list[Result], panel: Panel) -> Range:
    first = max(np.nan_to_num([abs(r.losses[0]) for r in results], posinf=1.0)) or 1.0
    losses = np.concatenate([mark.data[:, 1] for mark in panel.marks])
    if "y" in panel.log:
        return range_around(np.clip(losses, 1e-16 * first, 30 * first), log=True)
    return range_around(np.clip(losses, -30 * first, 3 * first), log=False)

"""What a renderer is handed: axes, and marks in data coordinates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from course_lib.display.style import INK, ColorScale
from course_lib.gradients import Array
from course_lib.objectives import View

Range = tuple[float, float]


@dataclass
class Mark:
    """One thing drawn. A `timed` line is revealed step by step; other timed marks show one row.

    Its data are rows of (x, y), to which an arrow adds (dx, dy) and an ellipse its two half-axes.
    A row of NaN separates the pieces of a line or a fill.
    """

    kind: str  # line, points, ring, fill, arrow, ellipse, hline, vline, text, level, image
    data: Array
    label: str = ""
    color: str = INK
    marker: str = ""
    width: float = 1.8
    alpha: float = 1.0
    dash: bool = False
    timed: bool = False
    text: str = ""  # of a text mark; of any other, a remark in the legend
    side: str = "above"  # where a text stands, seen from its point

    def extent(self) -> Array:
        """Points that a window must hold to show all of the mark."""
        at = self.data[:, :2]
        if self.kind == "arrow":
            return np.vstack([at, at + self.data[:, 2:]])
        if self.kind == "ellipse":
            reach = np.hypot(self.data[:, 2:4], self.data[:, 4:])
            return np.vstack([at - reach, at + reach])
        return at


@dataclass(frozen=True)
class Backdrop:
    """What lies under the marks and seldom changes, so that a lab sends and paints it once."""

    marks: tuple[Mark, ...] = ()
    caption: str = ""


@dataclass
class Plot:
    """A pair of axes and what is on them. `log` is "x", "y" or "xy"."""

    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    log: str = ""
    xlim: Range | None = None
    ylim: Range | None = None
    equal: bool = False
    xticks: dict[float, str] | None = None
    axes: bool = True  # False for a diagram
    marks: list[Mark] = field(default_factory=list)
    backdrop: Backdrop = Backdrop()
    handle: str = ""  # in a lab, the name of the Point control that is dragged here
    now: int | None = None  # the step shown first; by default the last
    colorbar: ColorScale | None = None
    relief: tuple[Array, Array, Array] | None = None  # x, y and z of a three-dimensional panel
    contours_for: Callable[[View], Backdrop] | None = None  # lets a lab pan and zoom a map
    framed: Array | None = None  # the points that a map's window was chosen to hold

    def limits(self, axis: str) -> Range:
        """The range that was asked for, or else one that holds every mark."""
        given = self.xlim if axis == "x" else self.ylim
        if given is not None:
            return float(given[0]), float(given[1])
        columns = [mark.extent()[:, "xy".index(axis)] for mark in self.marks]
        return range_around(np.concatenate([[np.nan], *columns]), axis in self.log)

    @property
    def view(self) -> View:
        return self.limits("x"), self.limits("y")

    def marker_spacing(self, line: Mark) -> tuple[int, int]:
        """The first row of a line to get a marker, and the rows from one marker to the next.

        A short path on a map shows every step. Other lines take turns, so that where they
        coincide each one's markers can still be seen.
        """
        if self.equal and len(line.data) <= 81:
            return 0, 1
        lines = [id(mark) for mark in self.marks if mark.kind == "line" and mark.marker]
        stride = max(1, len(line.data) // 8)
        turn = lines.index(id(line)) if id(line) in lines else 0
        return stride * turn // max(1, len(lines)), stride


def range_around(values: Array, log: bool) -> Range:
    """A range with a margin around those of the values that an axis can show."""
    if log:
        values = np.log10(values[(values > 1e-300) & (values < 1e300)])
    else:
        values = values[np.abs(values) < 1e300]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    margin = 0.04 * (high - low) or 0.5 * max(1.0, abs(low))
    low, high = float(low - margin), float(high + margin)
    return (10**low, 10 ** min(high, 308)) if log else (low, high)


def joined(pieces: list[Array]) -> Array:
    """Several runs of points as the data of one mark."""
    gap = np.full((1, 2), np.nan)
    return np.vstack([gap, *(part for piece in pieces for part in (piece, gap))])

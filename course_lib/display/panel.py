"""The words that pictures are written in: a Panel to add marks to, and a figure of panels."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from course_lib.display.marks import Mark, Plot, joined
from course_lib.display.style import INK, MARKERS, MUTED, SIDES, look_of, title_of
from course_lib.gradients import Array
from course_lib.objectives import View


class Panel(Plot):
    """A pair of axes. Each method adds a mark and returns the panel, so that calls can be chained.

    Methods take any field of Mark as an option, such as dash=True.
    """

    def copy(self, **changes: Any) -> Self:
        changes.setdefault("marks", list(self.marks))
        return replace(self, **changes)

    def through(self, view: View) -> Self:
        """A map as seen through a window, with contours traced for that window."""
        assert self.contours_for is not None
        return self.copy(xlim=view[0], ylim=view[1], backdrop=self.contours_for(view))

    def add(self, kind: str, data: ArrayLike, label: str = "", **style: Any) -> Self:
        label = title_of(label)
        if label:  # it looks like an earlier mark with this label, or else takes a look still free
            earlier = [(mark.color, mark.marker) for mark in self.marks if mark.label == label]
            taken = [mark.color for mark in self.marks if mark.label]
            color, marker = earlier[0] if earlier else look_of(label, taken)
            style = dict(color=color, marker=marker) | style
        mark = Mark(kind, np.array(data, float), label, **style)
        if mark.marker not in MARKERS:
            raise ValueError(f"marker must be one of {MARKERS}, not {mark.marker!r}.")
        if mark.side not in SIDES:
            raise ValueError(f"side must be one of {tuple(SIDES)}, not {mark.side!r}.")
        self.marks.append(mark)
        return self

    def line(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Any) -> Self:
        return self.add("line", _pairs(x, y), label, **style)

    def guide(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Any) -> Self:
        """A dashed line, for what the theory predicts."""
        return self.line(x, y, label, **(dict(color=INK, marker="", dash=True, width=1.1) | style))

    def segments(self, starts: ArrayLike, ends: ArrayLike, label: str = "", **style: Any) -> Self:
        """Straight lines between points. The two arrays broadcast, with (x, y) on the last axis."""
        pairs = np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 2, 2)
        return self.add("line", joined(list(pairs)), label, **({"marker": ""} | style))

    def circle(
        self, centre: ArrayLike, radius: float, label: str = "", fill: str = "", **style: Any
    ) -> Self:
        """A circle around a centre, or around each of several, filled if `fill` is a colour."""
        turn = np.linspace(0, 2 * np.pi, 97)
        outline = radius * _pairs(np.cos(turn), np.sin(turn))
        rings = joined([at + outline for at in np.reshape(centre, (-1, 2))])
        if fill:
            self.add("fill", rings, color=fill)
        return self.add("line", rings, label, **({"marker": ""} | style))

    def points(self, x: ArrayLike, y: ArrayLike, label: str = "", **style: Any) -> Self:
        return self.add("points", _pairs(x, y), label, **({"width": 6} | style))

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, label: str = "") -> Self:
        outline = np.vstack([_pairs(x, low), _pairs(x, high)[::-1]])
        return self.add("fill", outline, label, alpha=0.2)

    def histogram(self, values: ArrayLike, label: str = "", bins: Any = 25) -> Self:
        counts, edges = np.histogram(values, bins)
        outline = _pairs(np.repeat(edges, 2), np.pad(np.repeat(counts, 2), 1))
        return self.add("fill", outline, label, alpha=0.6 if label else 0.3)

    def arrow(self, start: ArrayLike, vector: ArrayLike, label: str = "", **style: Any) -> Self:
        rows = np.hstack(np.broadcast_arrays(np.atleast_2d(start), np.atleast_2d(vector)))
        return self.add("arrow", rows, label, **style)

    def ellipse(self, centre: ArrayLike, H: ArrayLike, label: str = "", **style: Any) -> Self:
        """The curve xᵀHx = 1 around a centre, or one for each of several."""
        curvatures, Q = np.linalg.eigh(np.reshape(H, (-1, 2, 2)))
        axes = Q.swapaxes(1, 2) / np.sqrt(np.maximum(np.abs(curvatures), 1e-12))[:, :, None]
        rows = np.hstack([np.atleast_2d(centre), axes.reshape(-1, 4)])
        return self.add("ellipse", rows, label, **style)

    def hline(self, y: float, text: str = "") -> Self:
        return self.add("hline", [[np.nan, y]], text=text, color=MUTED, dash=True, width=1)

    def vline(self, x: float, text: str = "") -> Self:
        return self.add("vline", [[x, np.nan]], text=text, color=MUTED, dash=True, width=1)

    def note(self, x: float, y: float, text: str, side: str = "above", color: str = INK) -> Self:
        """Words "above", "below", "left" or "right" of a point, or "on" it."""
        return self.add("text", [[x, y]], text=text, side=side, color=color)

    def data(self, label: str) -> Array:
        """The rows of (x, y) that are drawn under a label, such as a method's path."""
        labelled = [mark for mark in self.marks if mark.label]
        for mark in labelled:
            if mark.label == title_of(label):
                return mark.data
        raise KeyError(f"Nothing is labelled {label!r}. Try one of {[m.label for m in labelled]}.")

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return figure(self)._repr_mimebundle_()


def _pairs(x: ArrayLike, y: ArrayLike) -> Array:
    return np.column_stack(np.broadcast_arrays(np.atleast_1d(x), np.atleast_1d(y)))


class Figure:
    """Panels side by side. `alt` describes the picture for readers who cannot see it."""

    def __init__(self, *panels: Panel, alt: str = "", columns: int | None = None):
        if not panels or not all(isinstance(panel, Panel) for panel in panels):
            raise TypeError("figure takes panels one by one: figure(landscape(f), surface(f)).")
        self.panels = panels
        self.alt = alt or "; ".join(p.title or f"{p.ylabel} against {p.xlabel}" for p in panels)
        self.columns = columns or (2 if len(panels) == 4 else len(panels))

    def png(self) -> tuple[bytes, int]:
        """The picture, and its width on a page in CSS pixels."""
        from course_lib.display.drawing import draw  # matplotlib is slow to load

        return draw(self.panels, self.columns)

    def _repr_mimebundle_(self, **_: Any) -> Any:
        png, width = self.png()
        data = {"image/png": png, "text/plain": self.alt}
        return data, {"image/png": {"width": width, "alt": self.alt}}


figure = Figure

"""Pictures made of coloured cells: heat maps, sweeps and images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from course_lib.display.colors import ColorScale, colors_at
from course_lib.display.marks import Backdrop, Mark, Range
from course_lib.display.panel import Panel
from course_lib.gradients import Array
from course_lib.sweeps import Sweep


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
    scale = ColorScale(label, colors, float(span[0]), float(span[1]), log_colors)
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
        if numbers and _evenly_spaced(tried):
            pass
        elif numbers and min(tried) > 0 and _evenly_spaced(np.log(tried)):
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
    colors, fractions = ("RdBu_r", scaled / 2 + 0.5) if signed else ("Greys", scaled)
    tiles = colors_at(colors, np.round(fractions * 32) / 32)  # few shades make a small PNG
    tiles = np.pad(tiles.reshape(-1, side, side, 4), ((0, 0), (1, 1), (1, 1), (0, 0)))
    strip = Backdrop((Mark("image", np.hstack(list(tiles))[::-1]),))
    ticks = {i + 0.5: label for i, label in enumerate(labels)} or {0.5: ""}
    window: dict[str, Any] = dict(xlim=(0, len(rows)), ylim=(0, 1), equal=True)
    return Panel(title=title, xticks=ticks, backdrop=strip, **window)

"""The contours of a map: at which heights they lie, and their lines, shading and labels."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, floor, log
from typing import Any

import numpy as np
from contourpy import contour_generator

from course_lib.display.marks import Backdrop, Mark, joined
from course_lib.display.style import LOWLAND, SHADE
from course_lib.engine.broadcasting import values_at
from course_lib.engine.purity import broadcasts
from course_lib.gradients import Array
from course_lib.objectives import View

MOST_LEVELS = 19


def values_where_defined(f: Any, points: Array) -> Array:
    """f at each row, and NaN where it fails as math.log(-1) does, unless it fails everywhere."""
    if broadcasts(f):
        return values_at(f, points)
    values, failures = np.full(len(points), np.nan), 0
    with np.errstate(all="ignore"):
        for i, w in enumerate(np.array(points)):
            try:
                values[i] = f(w)
            except (ValueError, ArithmeticError):
                failures += 1
                if failures == len(points):
                    raise
    return values


def heights(f: Any, view: View, size: int) -> tuple[Array, Array, Array]:
    x, y = np.meshgrid(np.linspace(*view[0], size), np.linspace(*view[1], size))
    z = values_where_defined(f, np.array([x.ravel(), y.ravel()]).T)
    return x, y, np.asarray(z, float).reshape(x.shape)


def contours(f: Any, view: View, detail: int | None = None, spacing: str = "auto") -> Backdrop:
    """f is evaluated every time, since it may have changed. Only equal heights share a tracing."""
    if spacing not in ("auto", "even", "factor"):
        raise ValueError(f'spacing is "auto", "even" or "factor", not {spacing!r}.')
    size = detail or (141 if broadcasts(f) else 71)
    (left, right), (bottom, top) = view
    return _traced(
        heights(f, view, size)[2].tobytes(), size, ((left, right), (bottom, top)), spacing
    )


@dataclass
class Levels:
    names: dict[float, str]  # of each height, from the lowest up
    caption: str


def even_levels(low: float, high: float) -> Levels:
    least = (high - low) / MOST_LEVELS
    decade = 10.0 ** floor(log(least, 10))
    gap = next(k * decade for k in (1, 2, 5, 10, 20) if k * decade >= least)
    levels = [k * gap for k in range(floor(low / gap) + 1, ceil(high / gap))]
    return Levels({level: f"{level:.12g}" for level in levels}, f"contours {gap:g} apart")


def factor_levels(known: Array) -> Levels:
    """Powers of a factor, counted from zero if the floor is near zero, and else from the floor."""
    low, high = known.min(), known.max()
    from_zero = 0 <= low <= np.median(known) / 10
    base = 0.0 if from_zero else low
    first = np.quantile(known[known > low], 0.01) - base
    needed = (log(high - base) - log(first)) / 10
    factor = next((k for k in (2, 3) if log(k) >= needed), 10.0 ** ceil(needed / log(10)))
    powers = range(ceil(log(first, factor)), ceil(log(high - base, factor)))
    rises = [float(factor) ** k for k in powers]
    if from_zero:
        names = {rise: f"{rise:.0f}" if 100 < rise < 1e5 else f"{rise:.3g}" for rise in rises}
        return Levels(names, f"each contour {factor:g}× the last")
    names = {base + rise: f"+{rise:.3g}" for rise in rises}
    return Levels(names, f"each contour {factor:g}× as far above {base:.4g}")


def levels_for(x: Array, y: Array, z: Array, spacing: str) -> Levels:
    """By default even, unless half of the map would lie in the lowest tenth of their range."""
    known = z[np.isfinite(z)]
    if not known.size or np.ptp(known) <= max(1e-13 * np.abs(known).max(), 1e-290):
        return Levels({}, "level ground" if known.size else "no contours")
    gentle = np.median(known) - known.min() >= np.ptp(known) / 10
    if spacing == "even" or (spacing == "auto" and gentle):
        return even_levels(known.min(), known.max())
    levels = factor_levels(known)
    # A valley narrower than the grid breaks into false islands, whose number depends on the grid.
    fine, coarse = _tracer(x, y, z), _tracer(x[::2, ::2], y[::2, ::2], z[::2, ::2])
    for level in reversed(list(levels.names)[: len(levels.names) // 2]):
        pieces = fine.lines(level)
        has_islands = len(pieces) > 1 and any(np.array_equal(p[0], p[-1]) for p in pieces)
        if has_islands and len(pieces) != len(coarse.lines(level)):
            levels.names = {height: name for height, name in levels.names.items() if height > level}
            break
    return levels


def _tracer(x: Array, y: Array, z: Array) -> Any:
    return contour_generator(x, y, z, line_type="Separate", fill_type="OuterOffset")


@lru_cache(maxsize=16)
def _traced(packed_heights: bytes, size: int, view: View, spacing: str) -> Backdrop:
    x, y = np.meshgrid(np.linspace(*view[0], size), np.linspace(*view[1], size))
    z = np.frombuffer(packed_heights).reshape(size, size).clip(-1e300, 1e300)
    z[np.abs(z) == 1e300] = np.nan
    levels, tracer = levels_for(x, y, z, spacing), _tracer(x, y, z)
    lines = {level: joined(tracer.lines(level)) for level in levels.names}
    marks = [Mark("fill", _ground_above(tracer, -np.inf), color=LOWLAND)]
    for level in levels.names:
        marks.append(
            Mark("fill", _ground_above(tracer, level), color=SHADE, alpha=0.45 / len(lines))
        )
    marks.append(Mark("line", joined(list(lines.values())), color="#6F9BBD", width=0.6, alpha=0.7))
    named = [(levels.names[level], line) for level, line in lines.items()]
    marks += _labels(dict(named[1::2] if len(named) > 6 else named), view)
    undefined = "; blank where undefined" if np.isnan(z).any() else ""
    return Backdrop(tuple(marks), levels.caption + undefined)


def _ground_above(tracer: Any, level: float) -> Array:
    rings = []
    for points, offsets in zip(*tracer.filled(level, np.inf), strict=True):
        rings += np.split(points, offsets[1:-1])
    return joined(rings)


def _labels(lines: dict[str, Array], view: View) -> list[Mark]:
    """Each line's height, as near the top right as it can stand clear of the edge and the rest."""
    corner, size = np.transpose(view)[0], np.ptp(view, axis=1)
    marks, taken = [], np.empty((0, 2))
    for name, line in lines.items():
        spots = (line - corner) / size
        free = np.all(np.abs(spots - 0.5) < 0.44, axis=1)
        for other in taken:
            free &= np.any(np.abs(spots - other) > (0.12, 0.09), axis=1)
        if free.any():
            best = np.where(free, np.linalg.norm(spots - (0.8, 0.9), axis=1), np.inf).argmin()
            taken = np.vstack([taken, spots[best]])
            marks.append(Mark("level", line[[best]], text=name.replace("-", "−")))
    return marks

"""The contours of a map: at which heights they lie, and their lines, shading and labels."""

from functools import lru_cache, partial
from math import ceil, floor, log
from typing import Any

import numpy as np
from contourpy import contour_generator

from course_lib.display.marks import Backdrop, Mark, joined
from course_lib.display.style import LOWLAND, SHADE
from course_lib.engine.purity import broadcasts
from course_lib.gradients import Array, value_or_nan
from course_lib.objectives import View

MOST_LEVELS = 19
Levels = tuple[dict[float, str], str]  # the name of each height from the lowest up, and a caption
make_tracer: Any = partial(contour_generator, line_type="Separate", fill_type="OuterOffset")


def values_where_defined(f: Any, points: Array) -> Array:
    """f at each row, and NaN where it fails as math.log(-1) does, unless it fails everywhere."""
    with np.errstate(all="ignore"):
        if broadcasts(f):
            return f(points.T)
        values = np.array([value_or_nan(f, w) for w in points.copy()])
        if np.isnan(values).all():
            f(points[0].copy())  # for its error
    return values


def heights(f: Any, view: View, size: int) -> tuple[Array, Array, Array]:
    x, y = np.meshgrid(np.linspace(*view[0], size), np.linspace(*view[1], size))
    z = values_where_defined(f, np.array([x.ravel(), y.ravel()]).T)
    return x, y, np.asarray(z, float).reshape(x.shape)


def contours(f: Any, view: View, detail: int | None = None, spacing: str = "auto") -> Backdrop:
    """f is evaluated afresh, since it may have changed. Equal heights share a tracing."""
    if spacing not in ("auto", "even", "factor"):
        raise ValueError(f'spacing is "auto", "even" or "factor", not {spacing!r}.')
    size = detail or (141 if broadcasts(f) else 71)
    return _traced(heights(f, view, size)[2].tobytes(), size, tuple(map(tuple, view)), spacing)


@lru_cache(maxsize=16)
def _traced(packed_heights: bytes, size: int, view: View, spacing: str) -> Backdrop:
    x, y = np.linspace(*view[0], size), np.linspace(*view[1], size)
    z = np.frombuffer(packed_heights).reshape(size, size)
    z = np.where(np.abs(z) < 1e300, z, np.nan)
    (names, caption), tracer = _levels(x, y, z, spacing), make_tracer(x, y, z)
    marks = [Mark("fill", _ground_above(tracer, -np.inf), color=LOWLAND)]
    for level in names:
        ground = _ground_above(tracer, level)
        marks.append(Mark("fill", ground, color=SHADE, alpha=0.45 / len(names)))
    lines = [joined(tracer.lines(level)) for level in names]
    marks.append(Mark("line", joined(lines), color="#6F9BBD", width=0.6, alpha=0.7))
    named = list(zip(names.values(), lines, strict=True))
    marks += _labels(dict(named[1::2] if len(named) > 6 else named), view)
    undefined = "; blank where undefined" if np.isnan(z).any() else ""
    return Backdrop(tuple(marks), caption + undefined)


def _levels(x: Array, y: Array, z: Array, spacing: str) -> Levels:
    """By default even, unless half of the map would lie in the lowest tenth of their range."""
    known = z[np.isfinite(z)]
    if not known.size or np.ptp(known) <= max(1e-13 * np.abs(known).max(), 1e-290):
        return {}, "level ground" if known.size else "no contours"
    gentle = np.median(known) - known.min() >= np.ptp(known) / 10
    if spacing == "even" or (spacing == "auto" and gentle):
        return _even_levels(known.min(), known.max())
    names, caption = _factor_levels(known)
    # A valley narrower than the grid breaks into false islands, whose number depends on the grid.
    fine, coarse = make_tracer(x, y, z), make_tracer(x[::2], y[::2], z[::2, ::2])
    for level in reversed(list(names)[: len(names) // 2]):
        pieces = fine.lines(level)
        has_islands = len(pieces) > 1 and any(np.array_equal(p[0], p[-1]) for p in pieces)
        if has_islands and len(pieces) != len(coarse.lines(level)):
            return {height: name for height, name in names.items() if height > level}, caption
    return names, caption


def _even_levels(low: float, high: float) -> Levels:
    least = (high - low) / MOST_LEVELS
    decade = 10.0 ** floor(log(least, 10))
    gap = next(k * decade for k in (1, 2, 5, 10, 20) if k * decade >= least)
    levels = [k * gap for k in range(floor(low / gap) + 1, ceil(high / gap))]
    return {level: f"{level:.12g}" for level in levels}, f"contours {gap:g} apart"


def _factor_levels(known: Array) -> Levels:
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
        return names, f"each contour {factor:g}× the last"
    names = {base + rise: f"+{rise:.3g}" for rise in rises}
    return names, f"each contour {factor:g}× as far above {base:.4g}"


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

"""Panels as a PNG, by matplotlib."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from typing import Any

import numpy as np
from matplotlib import cm, colors, patches, patheffects, rc_context, ticker
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from PIL import Image

from course_lib.display.marks import Mark, Plot
from course_lib.display.style import INK, LIGHT_THEME, LOWLAND, SIDES, STYLE

DARK, GREY, DPI, CSS_DPI = LIGHT_THEME[INK], "#59626C", 138, 92


def draw(panels: Sequence[Plot], columns: int) -> tuple[bytes, int]:
    rows = ceil(len(panels) / columns)
    row_of_images = panels[0].xticks and panels[0].equal
    width = 8.4 if columns > 1 or row_of_images else 6.4
    height = rows * max(_height(panel, width / columns) for panel in panels)
    with rc_context(STYLE["matplotlib"]), np.errstate(all="ignore"):
        canvas = FigureCanvasAgg(page := Figure((width, height), DPI))
        for place, panel in enumerate(panels, 1):
            if panel.relief is None:
                _flat(page.add_subplot(rows, columns, place), panel)
            else:
                ax = page.add_subplot(rows, columns, place, projection="3d", computed_zorder=False)
                _relief(ax, panel)
        _legend(page, panels)
        canvas.draw()
    return _small_png(np.asarray(canvas.buffer_rgba())[..., :3], panels), round(width * CSS_DPI)


def _small_png(pixels: Any, panels: Sequence[Plot]) -> bytes:
    """A palette makes the file a third of the size, which keeps a lecture under 1 MB.

    It favours common colours, so a stripe of each mark's is added while it is chosen.
    """
    used = {_color(mark) for panel in panels for mark in panel.marks} | {DARK}
    used |= {shade for panel in panels if panel.colorbar for shade in panel.colorbar.samples(12)}
    height, width, _ = pixels.shape
    tints = np.linspace(1, 0.2, 5).repeat(ceil(width / 5))[:width, None]
    stripes = [255 - tints * (255 - 255 * np.array(colors.to_rgb(c))) for c in sorted(used)]
    picture = Image.fromarray(np.vstack([pixels, np.repeat(stripes, 30, axis=0).astype(np.uint8)]))
    small = picture.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
    small.crop((0, 0, width, height)).save(stream := BytesIO(), "png")
    return stream.getvalue()


def _height(panel: Plot, width: float) -> float:
    if not panel.equal:
        return 3.2 if width > 3 else 2.7
    shape = np.ptp(panel.limits("y")) / np.ptp(panel.limits("x"))
    caption = 0.15 if panel.backdrop.caption else 0.0
    return float(min((width - 0.6) * shape + 0.75, 4.0)) + caption


def _flat(ax: Any, panel: Plot) -> None:
    ax.set(xscale="log" if "x" in panel.log else "linear", xlim=panel.limits("x"))
    ax.set(yscale="log" if "y" in panel.log else "linear", ylim=panel.limits("y"))
    ax.set_autoscale_on(False)
    for mark in (*panel.backdrop.marks, *panel.marks):
        _mark(ax, mark, panel)
    ax.set(xlabel=_plain(panel.xlabel), ylabel=_plain(panel.ylabel), title=_plain(panel.title))
    ax.set_aspect("equal" if panel.equal else "auto")
    ax.grid(not panel.backdrop.marks)
    if caption := panel.backdrop.caption:
        below = dict(xycoords=ax.xaxis.label, textcoords="offset points", ha="center", va="top")
        ax.annotate(caption, (0.5, 0), (0, -2), fontsize=8, color=GREY, **below)
    if panel.axes:
        _ticks(ax, panel)
    else:
        ax.set_axis_off()
    if scale := panel.colorbar:
        norm = (colors.LogNorm if scale.log else colors.Normalize)(scale.low, scale.high)
        shades = cm.ScalarMappable(norm, colors.ListedColormap(scale.samples(64)))
        bar = ax.figure.colorbar(shades, ax=ax, label=_plain(scale.label), aspect=28)
        bar.outline.set_visible(False)


def _ticks(ax: Any, panel: Plot) -> None:
    for name, axis in dict(x=ax.xaxis, y=ax.yaxis).items():
        low, high = panel.limits(name)
        if name not in panel.log:
            axis.get_major_locator().set_params(nbins=7, steps=[1, 2, 5, 10])
        elif high <= 60 * low:  # too few powers of ten to read it by
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high > 8 * low else "all"))
            axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(ticker.NullFormatter())
    if panel.xticks is not None:
        ax.set_xticks(list(panel.xticks), map(_plain, panel.xticks.values()))
    if panel.xticks is not None and not panel.ylabel:
        ax.set_yticks([])
        ax.set_frame_on(False)
        ax.tick_params(length=0, labelcolor=DARK)


def _mark(ax: Any, mark: Mark, panel: Plot) -> None:
    """Marks lie in the order given (zorder 2), under the lines' markers (3) and any words (4)."""
    if mark.kind == "image":
        where = dict(extent=(0, 1, 0, 1), transform=ax.transAxes, origin="lower")
        ax.imshow(mark.data, interpolation="nearest", zorder=0, **where)
        return
    color, rows = _color(mark), np.clip(mark.data, -1e30, 1e30)
    if mark.timed and mark.kind == "line" and panel.now is not None and not panel.equal:
        ax.plot(rows[:, 0], rows[:, 1], color=color, lw=mark.width * 0.85, alpha=0.22)
    if mark.timed:
        rows = rows[: None if panel.now is None else panel.now + 1]
        rows = rows if mark.kind == "line" else rows[-1:]
    x, y, stroke = rows[:, 0], rows[:, 1], _stroke(mark)
    beside = dict(textcoords="offset points", fontsize=8.5, color=DARK, zorder=4)
    match mark.kind:
        case "line":
            ax.plot(x, y, **stroke)
            first, stride = panel.marker_spacing(mark)
            size = 2.5 + 0.6 * mark.width if stride == 1 else 3.6 + 0.7 * mark.width
            ax.plot(x[first::stride], y[first::stride], zorder=3, **_marker(mark, size))
            if mark.timed and panel.equal:
                end = _marker(mark, 6.2 + 1.2 * mark.width) | dict(mew=0.7, mec="white")
                ax.plot(x[-1:], y[-1:], zorder=3.5, **end)
        case "ring":
            ax.plot(x, y, "o", ms=12, mfc="none", mew=1.5, color=color, zorder=4)
        case "points":
            ax.plot(x, y, **_marker(mark, mark.width) | dict(marker=mark.marker or "o"))
        case "fill":
            known = np.isfinite(rows).all(axis=1)  # the outline begins anew after each gap
            moves = np.where(np.append(False, known[:-1]), Path.LINETO, Path.MOVETO)
            outline = Path(rows[known], moves[known])
            ax.add_artist(patches.PathPatch(outline, fc=color, alpha=mark.alpha, lw=0, zorder=2))
        case "arrow":
            for row in rows[np.isfinite(rows).all(axis=1) & rows[:, 2:].any(axis=1)]:
                shape = dict(arrowstyle="-|>", shrinkA=0, shrinkB=0) | stroke
                arrow = ax.annotate("", row[:2] + row[2:], row[:2], arrowprops=shape)
                arrow.set(annotation_clip=False, in_layout=False)
                arrow.arrow_patch.set_clip_box(ax.bbox)
        case "ellipse":
            turn = np.linspace(0, 2 * np.pi, 100)[:, None]
            for row in rows:
                ax.plot(*(row[:2] + np.cos(turn) * row[2:4] + np.sin(turn) * row[4:]).T, **stroke)
        case "hline":
            ax.axhline(y[0], **stroke)
            at = dict(xycoords=ax.get_yaxis_transform(), ha="right")
            ax.annotate(_plain(mark.text), (1, y[0]), (-3, 3), **at, **beside)
        case "vline":
            ax.axvline(x[0], **stroke)
            at = dict(xycoords=ax.get_xaxis_transform(), va="top")
            ax.annotate(_plain(mark.text), (x[0], 1), (4, -2), **at, **beside)
        case "text":
            dx, dy = SIDES[mark.side]
            at = dict(ha=("right", "center", "left")[dx + 1], color=color)
            at["va"] = ("top", "center", "bottom")[dy + 1]
            ax.annotate(_plain(mark.text), (x[0], y[0]), (6 * dx, 5 * dy), **beside | at)
        case "level":
            halo = [patheffects.withStroke(linewidth=2, foreground="white", alpha=0.75)]
            small = dict(fontsize=7, color=GREY, ha="center", va="center", clip_on=True)
            ax.text(x[0], y[0], mark.text, zorder=2, path_effects=halo, **small)


def _stroke(mark: Mark) -> dict[str, Any]:
    style = "--" if mark.dash else "-"
    return dict(color=_color(mark), lw=mark.width * 0.85, alpha=mark.alpha, ls=style)


def _marker(mark: Mark, size: float) -> dict[str, Any]:
    edge = 1.2 if mark.marker == "x" else 0  # a cross is all edge
    return _stroke(mark) | dict(ls="", marker=mark.marker, ms=size, mew=edge)


def _relief(ax: Any, panel: Plot) -> None:
    assert panel.relief is not None
    shades = colors.LinearSegmentedColormap.from_list("", [LIGHT_THEME[LOWLAND], "#A9D3EE"], 12)
    ax.plot_surface(*panel.relief, cmap=shades, lw=0.2, edgecolor="#8A939E")
    for mark in panel.marks:
        ax.plot(*mark.data.T, color=_color(mark), marker=mark.marker, ms=3, lw=1.4)
    ax.set(xlabel=panel.xlabel, ylabel=panel.ylabel, title=_plain(panel.title))
    ax.text2D(0.92, 0.66, "loss", transform=ax.transAxes, ha="center")  # a zlabel gets cut off
    ax.view_init(32, -25)
    ax.set_box_aspect((4, 4, 2.6), zoom=0.88)
    ax.locator_params(nbins=4)
    ax.tick_params(pad=-1, labelsize=8)
    ax.xaxis.labelpad = ax.yaxis.labelpad = ax.zaxis.labelpad = 0


def _legend(page: Figure, panels: Sequence[Plot]) -> None:
    """One legend under all the panels, where it hides no data."""
    entries: dict[str, Line2D] = {}
    for mark in (mark for panel in panels for mark in panel.marks if mark.label):
        sample = Line2D([], [], **_legend_sign(mark))
        sample.set_label(_plain(f"{mark.label} ({mark.text})" if mark.text else mark.label))
        entries.setdefault(mark.label, sample)
    if entries:
        longest = max(len(str(sample.get_label())) for sample in entries.values())
        fit = max(1, int(page.get_figwidth() * 14 / (longest + 7)))
        lines = ceil(len(entries) / fit)
        page.set_figheight(page.get_figheight() + 0.12 + 0.2 * lines)
        across = ceil(len(entries) / lines)
        page.legend(handles=[*entries.values()], loc="outside lower center", ncols=across)


def _legend_sign(mark: Mark) -> dict[str, Any]:
    line = _stroke(mark)
    match mark.kind:
        case "line":
            return _marker(mark, 3.5 + 1.1 * mark.width) | line
        case "arrow":
            return line | dict(ls="", marker=r"$\longrightarrow$", ms=17, mew=0.3)
        case "ellipse" | "ring":
            outline = Path.unit_circle().transformed(Affine2D().scale(1, 0.45))
            marker = "o" if mark.kind == "ring" else outline
            return line | dict(ls="", marker=marker, ms=11, mfc="none")
        case "fill":
            return line | dict(ls="", marker="s", ms=8, mew=0)
    return _marker(mark, 6) | dict(marker=mark.marker or "o")


def _color(mark: Mark) -> str:
    return LIGHT_THEME.get(mark.color, mark.color)


def _plain(text: str) -> str:
    """Matplotlib would read what stands between dollar signs as TeX."""
    return text.replace("$", r"\$")

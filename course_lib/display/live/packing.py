"""Panels as the front end reads them: a description, and all the numbers in one buffer."""

from collections.abc import Sequence
from typing import Any

from course_lib.display.live.controls import Control, reading
from course_lib.display.marks import Mark, Plot

Json = dict[str, Any]
LOOK = ("kind", "label", "color", "marker", "width", "alpha", "dash", "timed", "text", "side")
FRAME = ("xlabel", "ylabel", "title", "log", "equal", "axes", "handle", "now", "steps")


def pack_control(name: str, control: Control) -> Json:
    options = [reading(option) for option in control.options]
    return dict(
        name=name, label=control.label, kind=control.kind, folded=control.folded, options=options
    )


def pack_backdrops(panels: Sequence[Plot]) -> Json:
    buffer = bytearray()
    marks = [[_pack_mark(mark, buffer) for mark in panel.backdrop.marks] for panel in panels]
    return dict(marks=marks, buffer=bytes(buffer))


def pack_panels(panels: Sequence[Plot]) -> Json:
    buffer, described = bytearray(), []
    for panel in panels:
        packed = {name: getattr(panel, name) for name in FRAME}
        packed["x"], packed["y"] = panel.view
        packed["caption"] = panel.backdrop.caption
        packed["movable"] = panel.contours_for is not None
        if panel.xticks is not None:
            packed["xticks"] = [(float(at), text) for at, text in panel.xticks.items()]
        if scale := panel.colorbar:
            ends = [float(f"{end:.2g}") for end in (scale.low, scale.high)]
            packed["colorbar"] = dict(label=scale.label, ends=ends, colors=scale.samples(9))
        packed["marks"] = [
            _pack_mark(mark, buffer) | dict(spacing=panel.marker_spacing(mark))
            if mark.kind == "line"
            else _pack_mark(mark, buffer)
            for mark in panel.marks
        ]
        described.append(packed)
    return dict(panels=described, buffer=bytes(buffer))


def _pack_mark(mark: Mark, buffer: bytearray) -> Json:
    """Add the mark's numbers to the buffer, and say where they are and how they look."""
    where = dict(offset=len(buffer), shape=mark.data.shape)
    data = mark.data if mark.kind == "image" else mark.data.clip(-1e30, 1e30).astype("<f4")
    buffer.extend(data.tobytes())
    return {name: getattr(mark, name) for name in LOOK} | where

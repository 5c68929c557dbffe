"""A lab as the front end reads it: descriptions, and all the marks' numbers in one buffer."""

from collections.abc import Sequence
from typing import Any

from course_lib.display.live.controls import Control
from course_lib.display.marks import Mark, Plot

Json = dict[str, Any]
FRAME = ("xlabel", "ylabel", "title", "log", "equal", "axes", "handle", "now")


def _reading(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def pack_control(name: str, control: Control) -> Json:
    look = dict(label=control.label, kind=control.kind, folded=control.folded)
    return dict(name=name, options=[_reading(option) for option in control.options], **look)


def pack_values(controls: dict[str, Control], values: dict[str, Any]) -> Json:
    """Where each control stands. A slider reads "mixed" where it leads several that differ."""
    positions, readings = {}, {}
    for name, control in controls.items():
        positions[name] = control.position(values[name])
        if control.kind == "slider":
            mixed = any(values[led] != values[name] for led in control.leads)
            readings[name] = "mixed" if mixed else _reading(values[name])
    return dict(positions=positions, readings=readings)


def pack_panels(panels: Sequence[Plot]) -> tuple[Json, Json]:
    """The backdrops, and the rest."""
    under, over, described = bytearray(), bytearray(), []
    for panel in panels:
        packed = {name: getattr(panel, name) for name in FRAME}
        packed["x"], packed["y"] = panel.view
        packed["caption"] = panel.backdrop.caption
        packed["movable"] = panel.contours_for is not None
        if panel.xticks is not None:
            packed["xticks"] = [(float(at), text) for at, text in panel.xticks.items()]
        if scale := panel.colorbar:
            packed["colorbar"] = vars(scale) | dict(colors=scale.samples(9))
        packed["marks"] = [
            _pack_mark(mark, over) | dict(spacing=panel.marker_spacing(mark))
            for mark in panel.marks
        ]
        described.append(packed)
    backdrops = [[_pack_mark(mark, under) for mark in panel.backdrop.marks] for panel in panels]
    return dict(marks=backdrops, buffer=bytes(under)), dict(panels=described, buffer=bytes(over))


def _pack_mark(mark: Mark, buffer: bytearray) -> Json:
    """Add the mark's numbers to the buffer, and say where they are and how they look."""
    packed = vars(mark) | dict(offset=len(buffer), shape=mark.data.shape)
    del packed["data"]
    data = mark.data if mark.kind == "image" else mark.data.clip(-1e30, 1e30).astype("<f4")
    buffer += data.tobytes()
    return packed

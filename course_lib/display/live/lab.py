"""A lab: controls, a function from their values to panels, and the canvas that shows them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Dict

from course_lib.display.live.controls import Control
from course_lib.display.panel import Panel, figure
from course_lib.errors import own_line

Scene = Callable[..., Panel | str | Sequence[Panel | str]]
HERE = Path(__file__).parent
LOOK = ("kind", "label", "color", "marker", "width", "alpha", "dash", "timed", "text")


class Lab(AnyWidget):
    """Change it from Python with `set(lr=0.1)`, and read `values`, `panels` and `message`."""

    _esm = (HERE / "lab.js").read_text(encoding="utf-8")
    _css = (HERE / "lab.css").read_text(encoding="utf-8")
    form: Any = Dict().tag(sync=True)
    backdrop: Any = Dict().tag(sync=True)
    scene: Any = Dict().tag(sync=True)

    def __init__(self, draw: Scene, controls: dict[str, Control], alt: str):
        self.draw, self.controls, self.alt = draw, controls, alt
        self.values = {name: control.value for name, control in controls.items()}
        self.panels: list[Panel] = []
        self.moves = 0
        described = [dict(name=name) | control.describe() for name, control in controls.items()]
        super().__init__(form=dict(controls=described, alt=alt), **self._computed())
        self.on_msg(self._moved)

    def _moved(self, _: Any, positions: dict[str, Any], buffers: Any) -> None:
        self.set(**{name: self.controls[name].value_at(at) for name, at in positions.items()})

    def set(self, **changes: Any) -> None:
        for name, value in changes.items():
            control = self.controls[name]
            for led in control.leads:
                ratio = self.values[led] / self.values[name] if control.by_ratio else 1
                self.values[led] = value * ratio if ratio != 1 else value
            self.values[name] = value
        for name, value in self._computed().items():
            setattr(self, name, value)  # an unchanged backdrop is not sent again

    def _computed(self) -> dict[str, Any]:
        try:
            with np.errstate(all="ignore"):
                drawn = self.draw(**self.values)
            parts = [drawn] if isinstance(drawn, Panel | str) else drawn
            self.panels = [part for part in parts if isinstance(part, Panel)] or self.panels
            self.message = "\n".join(part for part in parts if isinstance(part, str))
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            if not self.moves:
                raise
            self.message = explain(error)
        self.moves += 1
        positions = {name: self.controls[name].position(v) for name, v in self.values.items()}
        about = dict(message=self.message, positions=positions, move=self.moves)
        return dict(backdrop=pack(self.panels, True), scene=pack(self.panels, False) | about)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The widget, and a picture for wherever no kernel runs."""
        live: Any = super()._repr_mimebundle_(**options)
        data, metadata = figure(*self.panels, alt=self.alt)._repr_mimebundle_()
        return live[0] | data, metadata


def lab(draw: Scene, alt: str = "A live lab", **controls: Control) -> Lab:
    """Show draw(**values) under controls. It returns panels, and strings to print beneath them."""
    return Lab(draw, controls, alt)


def explain(error: BaseException) -> str:
    """The error, with the line of the reader's own code that it came from."""
    where = f", in the line: {line}" if (line := own_line(error)) else ""
    return f"{type(error).__name__}: {error}{where}"


def pack(panels: list[Panel], backdrop: bool) -> dict[str, Any]:
    """One layer of the panels: a description, and all its numbers in one buffer of bytes."""
    buffer, described = bytearray(), []
    for panel in panels:
        limits = {axis: panel.limits(axis) for axis in "xy"}
        marks = []
        for mark in (mark for mark in panel.marks if mark.backdrop == backdrop):
            where = dict(offset=len(buffer), shape=mark.data.shape)
            marks.append({name: getattr(mark, name) for name in LOOK} | where)
            data = mark.data if mark.kind == "image" else mark.data.clip(-1e30, 1e30).astype("<f4")
            buffer += data.tobytes()
        layer: dict[str, Any] = dict(marks=marks)
        if marks or not backdrop:
            layer |= limits | dict(log=panel.log)
        if not backdrop:
            names = ("xlabel", "ylabel", "title", "equal", "handle", "now", "steps")
            layer |= {name: getattr(panel, name) for name in names}
        described.append(layer)
    return dict(panels=described, buffer=bytes(buffer))

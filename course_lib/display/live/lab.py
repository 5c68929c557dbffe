"""A lab: controls, and a function from their values to panels. It needs no browser."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.display.live.controls import Control, changed, readings
from course_lib.display.live.packing import Json, pack_backdrops, pack_control, pack_panels
from course_lib.display.live.windows import Windows
from course_lib.display.panel import Figure, Panel, figure
from course_lib.errors import explain

Draw = Callable[..., Panel | str | Sequence[Panel | str]]


@dataclass
class Scene:
    """What a lab shows for some values of its controls."""

    values: dict[str, Any]
    panels: list[Panel]
    message: str


class Lab:
    """`at(lr=0.1)` computes a scene on the side, and `set(lr=0.1)` changes the one on show.

    `prepare` is called in idle moments with values that may come next, and must change nothing.
    """

    def __init__(self, draw: Draw, controls: dict[str, Control], alt: str, prepare: Any = None):
        for name, control in controls.items():
            if not isinstance(control, Control):
                raise TypeError(f'{name} must be a control, such as Slider("{name}", 1.0, 0, 5).')
        self.draw, self.controls, self.alt, self._prepare = draw, controls, alt, prepare
        self.moves = 1  # the number of scenes shown so far
        self._windows = Windows()
        self._widget: Any = None
        self._shown = self._scene(self._opening(), self._windows)

    @property
    def values(self) -> dict[str, Any]:
        return self._shown.values

    @property
    def panels(self) -> list[Panel]:
        return self._shown.panels

    @property
    def message(self) -> str:
        return self._shown.message

    def at(self, /, **changes: Any) -> Scene:
        """The scene for the opening values with these changes, whatever a reader has moved."""
        return self._scene(changed(self.controls, self._opening(), changes), Windows())

    def set(self, /, **changes: Any) -> None:
        self._show(changed(self.controls, self.values, changes))

    def answer(self, request: Json) -> None:
        """Follow the front end: its `positions` of controls, `windows`, and rings `carried`."""
        if "resting" in request:
            self._prepare_neighbours(request["resting"])
            return
        for number, view in request.get("windows", {}).items():
            self._windows.choose(int(number), view)
        self._windows.frozen = any(request.get("carried", {}).values())
        positions = request.get("positions", {})
        self.set(**{name: self.controls[name].value_at(at) for name, at in positions.items()})

    def form(self) -> Json:
        controls = [pack_control(name, control) for name, control in self.controls.items()]
        return dict(controls=controls, alt=self.alt, prepares=self._prepare is not None)

    def packed(self) -> Json:
        """The `backdrop` and the `scene` on show, for the front end."""
        about = dict(
            positions={name: self.controls[name].position(v) for name, v in self.values.items()},
            readings=readings(self.controls, self.values),
            message=self.message,
            move=self.moves,
        )
        return dict(backdrop=pack_backdrops(self.panels), scene=pack_panels(self.panels) | about)

    def _prepare_neighbours(self, name: str) -> None:
        slider = self.controls[name]
        at = slider.position(self.values[name])
        for value in slider.options[max(at - 1, 0) : at + 2]:
            with suppress(Exception):  # it is shown if the reader gets there
                self._prepare(**changed(self.controls, self.values, {name: value}))

    def _opening(self) -> dict[str, Any]:
        return {name: control.value for name, control in self.controls.items()}

    def _scene(self, values: dict[str, Any], windows: Windows) -> Scene:
        arguments = {name: self.controls[name].checked(value) for name, value in values.items()}
        with np.errstate(all="ignore"):
            drawn = self.draw(**arguments)
        parts = list(drawn) if isinstance(drawn, tuple | list) else [drawn]
        if not all(isinstance(part, Panel | str) for part in parts):
            raise TypeError("A lab's function must return panels and strings: return panel, text")
        panels = [part for part in parts if isinstance(part, Panel)]
        panels = [windows.applied(number, panel) for number, panel in enumerate(panels)]
        return Scene(values, panels, "\n".join(part for part in parts if isinstance(part, str)))

    def _show(self, values: dict[str, Any]) -> None:
        if any(c.reframes and values[n] != self.values[n] for n, c in self.controls.items()):
            self._windows = Windows()
        try:
            self._shown = self._scene(values, self._windows)
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            # The old marks would pass for the result of the new values.
            empty = [p.copy(xlim=p.limits("x"), ylim=p.limits("y")) for p in self.panels]
            for panel in empty:
                panel.marks.clear()
            self._shown = Scene(values, empty, explain(error))
        self.moves += 1
        if self._widget is not None:
            self._widget.show(**self.packed())

    def picture(self) -> Figure:
        panels = [
            panel.copy().add("ring", [self.values[panel.handle]]) if panel.handle else panel
            for panel in self.panels
        ]
        return figure(*panels or [Panel(title=self.message, axes=False)], alt=self.alt)

    def __repr__(self) -> str:
        return f"<A lab, for Jupyter to show. {self.alt}>"

    def _ipython_display_(self) -> None:
        shell = sys.modules["IPython"].get_ipython()
        if not hasattr(shell, "kernel"):
            print(self)
            return
        from course_lib.display.live.widget import LabWidget  # anywidget is slow to load

        if self._widget is None:
            self._widget = LabWidget(self.answer, self.form(), **self.packed())
        self._widget.publish(shell, *self.picture()._repr_mimebundle_())


def lab(draw: Draw, alt: str = "A live lab", **controls: Control) -> Lab:
    """Show draw(**values) under controls. It returns panels, and strings to print beneath them."""
    return Lab(draw, controls, alt)

"""A lab: controls, and a function from their values to panels. It needs no browser."""

import pickle
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from course_lib.display.live.controls import Control, changed
from course_lib.display.live.packing import Json, pack_control, pack_panels, pack_values
from course_lib.display.marks import Backdrop
from course_lib.display.panel import Figure, Panel
from course_lib.errors import explain
from course_lib.objectives import View

Draw = Callable[..., Panel | str | Sequence[Panel | str]]


class Windows:
    """A map holds still until a path leaves it. One that the reader has moved stays as it is."""

    def __init__(self) -> None:
        self.views: dict[int, View | None] = {}  # by a panel's number; None frames the paths anew
        self.chosen: set[int] = set()  # by the reader
        self.frozen = False  # while a ring is carried, or the map would slide from under the mouse

    def applied(self, number: int, panel: Panel) -> Panel:
        if panel.contours_for is None:
            return panel
        view, paths = self.views.get(number), panel.framed
        stays = number in self.chosen
        if view is not None and paths is not None and not stays:
            low, high = np.transpose(view)
            stays = self.frozen or bool(np.all((low <= paths) & (paths <= high)))
        if view is None or not stays:
            view = self.views[number] = panel.view
            self.chosen.discard(number)
        if view == panel.view and panel.backdrop.marks:
            return panel
        try:
            return panel.through(view)
        except (ValueError, ArithmeticError):
            return panel.copy(xlim=view[0], ylim=view[1], backdrop=Backdrop((), "undefined here"))


class Lab:
    """It shows `panels` and a `message` for its `values`. `set(lr=0.1)` moves its controls.

    `inputs()` gives all else that `draw` depends on, or None if that is not known. Only where it
    is known are scenes kept, and drawn a notch ahead of a moving slider.
    """

    def __init__(self, draw: Draw, controls: dict[str, Control], alt: str, inputs: Any = None):
        for name, control in controls.items():
            if not isinstance(control, Control):
                raise TypeError(f'{name} must be a control, such as Slider("{name}", 1.0, 0, 5).')
        self.draw, self.controls, self.alt = draw, controls, alt
        self.values = {name: control.value for name, control in controls.items()}
        self._inputs, self._windows = inputs or (lambda: None), Windows()
        self._kept: dict[Any, Any] = {}
        self._widget: Any = None
        self._moves = 1  # the number of scenes shown so far
        self.panels: list[Panel] = []
        self._redraw()

    def at(self, /, **changes: Any) -> "Lab":
        """Another lab, that opens as this one did but for the changes."""
        opening = {name: control.value for name, control in self.controls.items()}
        values = changed(self.controls, opening, changes)
        controls = {name: replace(c, value=values[name]) for name, c in self.controls.items()}
        return Lab(self.draw, controls, self.alt)

    def set(self, /, **changes: Any) -> None:
        before, self.values = self.values, changed(self.controls, self.values, changes)
        if any(c.reframes and self.values[n] != before[n] for n, c in self.controls.items()):
            self._windows = Windows()
        try:
            self._redraw()
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            # The old marks would pass for the result of the new values.
            self.panels = [p.copy(xlim=p.view[0], ylim=p.view[1], marks=[]) for p in self.panels]
            self.message = explain(error)
        self._moves += 1
        if self._widget is not None:
            self._widget.show(**self.packed())

    def answer(self, request: Json) -> None:
        """Follow the front end: its `positions` of controls, `windows`, and rings `carried`."""
        for number, view in request.get("windows", {}).items():
            self._windows.views[int(number)] = view
            self._windows.chosen.add(int(number))
        self._windows.frozen = any(request.get("carried", {}).values())
        positions, before = request.get("positions", {}), self.values
        self.set(**{name: self.controls[name].value_at(at) for name, at in positions.items()})
        for name, at in positions.items():
            slider = self.controls[name]
            ahead = 2 * at - slider.position(before[name]) if slider.kind == "slider" else -1
            if 0 <= ahead < len(slider.options) and abs(ahead - at) == 1 and self._inputs():
                time.sleep(0.004)  # lets the kernel's other thread send this scene first
                with suppress(Exception):  # which is shown if the reader gets there
                    self._drawn(changed(self.controls, self.values, {name: slider.options[ahead]}))

    def form(self) -> Json:
        controls = [pack_control(name, control) for name, control in self.controls.items()]
        return dict(controls=controls, alt=self.alt)

    def packed(self) -> Json:
        """The `backdrop` and the `scene` on show, for the front end."""
        backdrop, scene = pack_panels(self.panels)
        scene |= pack_values(self.controls, self.values)
        return dict(backdrop=backdrop, scene=scene | dict(message=self.message, move=self._moves))

    def _drawn(self, values: dict[str, Any]) -> Any:
        arguments = {name: c.checked(values[name]) for name, c in self.controls.items()}
        key = (inputs := self._inputs()) and (inputs, pickle.dumps(arguments))
        with np.errstate(all="ignore"):
            drawn = self._kept.get(key) or self.draw(**arguments)
        if key:
            self._kept = dict(list(self._kept.items())[-7:]) | {key: drawn}
        return drawn

    def _redraw(self) -> None:
        drawn = self._drawn(self.values)
        parts = list(drawn) if isinstance(drawn, tuple | list) else [drawn]
        if not all(isinstance(part, Panel | str) for part in parts):
            raise TypeError("A lab's function must return panels and strings: return panel, text")
        panels = [part for part in parts if isinstance(part, Panel)]
        self.panels = [self._windows.applied(number, panel) for number, panel in enumerate(panels)]
        self.message = "\n".join(part for part in parts if isinstance(part, str))

    def picture(self) -> Figure:
        panels = [
            panel.copy().add("ring", [self.values[panel.handle]]) if panel.handle else panel
            for panel in self.panels
        ]
        return Figure(*panels or [Panel(title=self.message, axes=False)], alt=self.alt)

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

"""Through which window a lab shows each of its maps."""

from dataclasses import dataclass, field

import numpy as np

from course_lib.display.charts import with_window
from course_lib.display.marks import Backdrop
from course_lib.display.panel import Panel
from course_lib.gradients import Array
from course_lib.objectives import View


@dataclass
class Windows:
    """A map holds still until a path leaves it. One that the reader has moved stays as it is."""

    chosen: dict[int, View] = field(default_factory=dict)  # by the reader, for a panel's number
    held: dict[int, View] = field(default_factory=dict)
    frozen: bool = False  # while a ring is carried, or the map would slide from under the mouse

    def choose(self, number: int, view: View | None) -> None:
        """The reader's window, or None to frame the paths anew."""
        self.held.pop(number, None)
        self.chosen.pop(number, None)
        if view is not None:
            self.chosen[number] = view

    def applied(self, number: int, panel: Panel) -> Panel:
        if panel.contours_for is None:
            return panel
        view = panel.view
        if number in self.chosen:
            view = self.chosen[number]
        elif panel.framed is not None:
            held = self.held.get(number)
            if held is not None and (self.frozen or _holds(held, panel.framed)):
                view = held
            self.held[number] = view
        if view == panel.view and panel.backdrop.marks:
            return panel
        try:
            return with_window(panel, view)
        except (ValueError, ArithmeticError):
            return panel.copy(xlim=view[0], ylim=view[1], backdrop=Backdrop((), "undefined here"))


def _holds(view: View, points: Array) -> bool:
    low, high = np.transpose(view)
    return bool(np.all((low <= points) & (points <= high)))

"""What a reader can change in a lab. The front end knows a control by its list of options."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Control:
    label: str
    value: Any
    options: list[Any] = field(default_factory=list)
    kind: str = "slider"
    folded: bool = False  # shown under "More settings"
    leads: list[str] = field(default_factory=list)  # the controls that move along with this one
    by_ratio: bool = False  # whether they keep their ratios, or take the same value
    reframes: bool = False  # whether a change may bring another map, which needs its own window

    def position(self, value: Any) -> Any:
        """What the front end holds for a value: a point itself, or the nearest option's index."""
        if self.kind == "point":
            return [float(x) for x in value]
        if self.kind == "choice":
            return self.options.index(value)
        return int(np.abs(np.subtract(self.options, value)).argmin())

    def value_at(self, position: Any) -> Any:
        return np.array(position, float) if self.kind == "point" else self.options[position]

    def checked(self, value: Any) -> Any:
        if self.kind == "point":
            if np.shape(value) != (2,):
                raise ValueError(f"{self.label} is a point, such as [1, 2], not {value!r}.")
            return np.array(value, float)
        if self.kind == "choice" and value not in self.options:
            raise ValueError(f"{self.label} is one of {self.options}, not {value!r}.")
        if self.kind == "slider" and not isinstance(value, int | float | np.number):
            raise ValueError(f"{self.label} is a number, such as {self.value}, not {value!r}.")
        return value


def among(label: str, value: float, options: Any, by_ratio: bool = False) -> Control:
    """A slider over the options, rounded for reading, and the exact starting value.

    They are whole numbers if `value` is an int and both ends are whole.
    """
    if isinstance(value, int) and options[0] % 1 == options[-1] % 1 == 0:
        rounded: set[float] = {round(option) for option in options}
    else:
        rounded = {float(f"{round(option, 20):.3g}") for option in options}
    return Control(label, value, sorted({*rounded, value}), by_ratio=by_ratio)


def Slider(label: str, value: float, low: float, high: float, steps: int = 40) -> Control:
    """Evenly spaced values."""
    return among(label, value, np.linspace(low, high, steps + 1).round(12))


def LogSlider(label: str, value: float, low: float, high: float, steps: int = 60) -> Control:
    """Values spaced by equal factors."""
    return among(label, value, np.geomspace(low, high, steps + 1), by_ratio=True)


def Choice(label: str, options: Sequence[Any]) -> Control:
    """A menu, which starts at its first option."""
    return Control(label, options[0], list(options), "choice", reframes=True)


def Point(label: str, value: Any) -> Control:
    """A point that is dragged on the panel whose `handle` names this control."""
    return Control(label, np.array(value, float), kind="point")


def changed(
    controls: dict[str, Control], values: dict[str, Any], changes: dict[str, Any]
) -> dict[str, Any]:
    """The values after some changes. A leading slider stands where its first follower does."""
    values = dict(values)
    for name, value in changes.items():
        if name not in controls:
            raise TypeError(f"This lab has no control {name!r}. It has {list(controls)}.")
        control, before = controls[name], values[name]
        values[name] = control.checked(value)
        for led in control.leads:
            if control.by_ratio and before and values[led] != before:
                follower = controls[led]
                values[led] = follower.value_at(follower.position(values[led] * value / before))
            else:
                values[led] = value
        values |= {other: values[c.leads[0]] for other, c in controls.items() if c.leads}
    return values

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

    def describe(self) -> dict[str, Any]:
        shown = [f"{o:.4g}" if isinstance(o, float) else str(o) for o in self.options]
        return dict(label=self.label, kind=self.kind, folded=self.folded, options=shown)

    def position(self, value: Any) -> Any:
        """What the front end holds for a value: a point itself, or the nearest option's index."""
        if self.kind == "point":
            return [float(x) for x in value]
        if self.kind == "choice":
            return self.options.index(value)
        return min(range(len(self.options)), key=lambda i: abs(self.options[i] - value))

    def value_at(self, position: Any) -> Any:
        return np.array(position, float) if self.kind == "point" else self.options[position]


def among(label: str, value: float, options: Any, **more: Any) -> Control:
    """A slider over the options, rounded for reading, and the exact starting value."""
    kind = int if isinstance(value, int) else float
    rounded = {round(o) if kind is int else float(f"{round(o, 20):.3g}") for o in options}
    return Control(label, value, sorted({*rounded, value}), **more)


def Slider(label: str, value: float, low: float, high: float, steps: int = 40) -> Control:
    """Evenly spaced values; whole numbers if `value` is an int."""
    return among(label, value, np.linspace(low, high, steps + 1).round(12))


def LogSlider(label: str, value: float, low: float, high: float, steps: int = 60) -> Control:
    """Values spaced by equal factors."""
    return among(label, value, np.geomspace(low, high, steps + 1), by_ratio=True)


def Choice(label: str, options: Sequence[Any]) -> Control:
    """A menu, which starts at its first option."""
    return Control(label, options[0], list(options), "choice")


def Point(label: str, value: Any) -> Control:
    """A point that is dragged on the panel whose `handle` names this control."""
    return Control(label, np.array(value, float), kind="point")

"""The house style: a colour and a marker for each label, and scales from numbers to colours."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from course_lib.gradients import Array

# The methods have Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell
# apart. The scales are evenly spaced stops of van der Walt and Smith's, and of Cynthia Brewer's.
STYLE = json.loads(Path(__file__).with_suffix(".json").read_bytes())
METHODS = STYLE["methods"]  # by a rule's name: its title, colour and marker
LIGHT_THEME = STYLE["light theme"]

MUTED, WARNING = "#8A939E", "#E4566E"
# These follow the theme. A map is LOWLAND, under one more layer of SHADE at each contour.
INK, LOWLAND, SHADE = "ink", "lowland", "shade"
# In matplotlib's letters. None points left or right, which would read as an arrow along a path.
MARKERS = ("", "o", "s", "D", "v", "^", "p", "h", "P", "X", "x", "*")
SIDES = dict(above=(0, 1), below=(0, -1), left=(-1, 0), right=(1, 0), on=(0, 0))


def title_of(name: str) -> str:
    return METHODS[name][0] if name in METHODS else name


def look_of(label: str, earlier: list[str]) -> tuple[str, str]:
    """Colour and marker: the method's own for "Adam" or "Adam, tuned", else the next one free."""
    method, others = re.split(r"[,:]| \(", label)[0], STYLE["others"]
    own = [(color, marker) for title, color, marker in METHODS.values() if title == method]
    free = [(color, marker) for color, marker in own + others if color not in earlier]
    return free[0] if free else others[len(earlier) % len(others)]


@dataclass
class ColorScale:
    colors: str
    low: float = 0.0
    high: float = 1.0
    log: bool = False
    label: str = ""

    def paint(self, values: Array) -> Array:
        """RGBA bytes for each value; clear where there is no number."""
        name, scales = self.colors.removesuffix("_r"), STYLE["scales"]
        if name not in scales:
            raise ValueError(f"colors is one of {list(scales)}, with _r to reverse it: not {name}.")
        stops = np.array([list(bytes.fromhex(stop)) for stop in scales[name].split()])
        stops = stops if name == self.colors else stops[::-1]
        measure = np.log if self.log else np.asarray
        with np.errstate(all="ignore"):
            low, high = measure(self.low), measure(self.high)
            fractions = (measure(values) - low) / (high - low or 1.0)
        known, places = np.isfinite(fractions), np.linspace(0, 1, len(stops))
        rgb = [np.interp(np.where(known, fractions, 0), places, channel) for channel in stops.T]
        return np.stack([*rgb, 255 * known], axis=-1).round().astype(np.uint8)

    def samples(self, count: int) -> list[str]:
        shades = ColorScale(self.colors).paint(np.linspace(0, 1, count))
        return [f"#{shade[:3].tobytes().hex()}" for shade in shades]

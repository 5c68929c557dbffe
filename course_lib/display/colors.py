"""From numbers to colours, for heat maps and images."""

from dataclasses import dataclass

import numpy as np

from course_lib.gradients import Array

# Evenly spaced stops of van der Walt and Smith's scales, and of Cynthia Brewer's.
STOPS = {
    "viridis": "440154 482475 414487 355f8d 2a788e 21918c 22a884 44bf70 7ad151 bddf26 fde725",
    "magma": "000004 140e36 3b0f70 641a80 8c2981 b73779 de4968 f7705c fe9f6d fecf92 fcfdbf",
    "YlGnBu": "ffffd9 edf8b1 c6e9b4 7ecdbb 40b5c4 1d90c0 225da8 243392 081d58",
    "Blues": "f7fbff deebf7 c6dbef 9dcae1 6aaed6 4191c6 2070b4 08509b 08306b",
    "Greys": "ffffff f0f0f0 d9d9d9 bdbdbd 959595 727272 515151 242424 000000",
    "RdBu": "67001f b1182b d6604d f3a481 fddbc7 f6f7f7 d1e5f0 90c4dd 4393c3 2065ab 053061",
}


def colors_at(name: str, fractions: Array) -> Array:
    """RGBA bytes for fractions of the way along a scale; clear where there is no number."""
    if name.removesuffix("_r") not in STOPS:
        raise ValueError(f"colors is one of {', '.join(STOPS)}, with _r to reverse it: not {name}.")
    stops = np.array([list(bytes.fromhex(stop)) for stop in STOPS[name.removesuffix("_r")].split()])
    if name.endswith("_r"):
        stops = stops[::-1]
    known, places = np.isfinite(fractions), np.linspace(0, 1, len(stops))
    rgb = [np.interp(np.where(known, fractions, 0), places, channel) for channel in stops.T]
    return np.stack([*rgb, 255 * known], axis=-1).round().astype(np.uint8)


@dataclass(frozen=True)
class ColorScale:
    label: str
    colors: str
    low: float
    high: float
    log: bool = False

    def paint(self, values: Array) -> Array:
        measure = np.log if self.log else np.asarray
        with np.errstate(all="ignore"):
            low, high = measure(self.low), measure(self.high)
            return colors_at(self.colors, (measure(values) - low) / (high - low or 1.0))

    def samples(self, count: int) -> list[str]:
        shades = colors_at(self.colors, np.linspace(0, 1, count))
        return [f"#{shade[:3].tobytes().hex()}" for shade in shades]

"""The JavaScript and the style sheet that draw a lab, for a widget or for the book."""

import re
from pathlib import Path

HERE = Path(__file__).parent
PARTS = ("marks", "controls", "axes", "gestures", "plot", "view", "lab")


def front_end() -> str:
    """The JavaScript as one module, since a widget is sent as text and cannot import files."""
    joined = "\n".join((HERE / f"{part}.js").read_text(encoding="utf-8") for part in PARTS)
    return re.sub(r"^import .*\n|^export (?!default)", "", joined, flags=re.M)

"""Read a hand-in's bytes as cells, however it was saved."""

import json
import re
from typing import Any, NamedTuple

LARGEST_FILE = 50_000_000  # bytes, most of which are usually pictures
LONGEST_TEXT = 1_000_000  # characters in all cells
INLINE_PICTURE = re.compile(r"data:(image/\w+);base64,([\w+/=]+)")  # as Colab pastes one


class Unreadable(Exception):
    """A file that cannot be graded. The message is the reason, in one line."""


class Cell(NamedTuple):
    kind: str  # "code", "text", or "comment" for the prose of an exported script
    text: str


def text_in(data: bytes) -> str:
    text = data.decode(json.detect_encoding(data), "replace")
    return text.replace("\xa0", " ").strip().strip("\0")


def cells_of(data: bytes, as_script: bool = False) -> list[Cell]:
    if not (text := text_in(data)):
        raise Unreadable("the file is empty")
    if as_script:
        cells = [Cell("code", _unix(text))]
    elif text.startswith("{") and not text.startswith("{\\rtf"):
        cells = [cell for cell, _ in notebook_cells(text)]
    elif (
        re.search(r"^(def|import|from) \w", _unix(text[:LONGEST_TEXT]), re.M)
        and text[0] not in "<%{"
    ):
        cells = _script(_unix(text))
    else:
        raise Unreadable("it is not a notebook or a Python file")
    if sum(len(INLINE_PICTURE.sub("", cell.text)) + 1 for cell in cells) > LONGEST_TEXT:
        raise Unreadable(f"its cells hold more than {LONGEST_TEXT:,} characters")
    return cells


def passes_shown(data: bytes) -> set[str]:
    """The problems whose check passed, by the outputs that were saved with the notebook."""
    text = text_in(data)
    ends = (match.start() for match in re.finditer(r": Passed\.(?! It hands)", text))
    return {re.split(r"\\n|\W", text[max(0, end - 100) : end])[-1] for end in ends}


def _unix(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text.encode("utf-8", "replace").decode())


def notebook_cells(text: str) -> list[tuple[Cell, dict[str, Any]]]:
    """Each cell as it is read, and as the file has it."""
    try:
        notebook: Any = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        raise Unreadable("the notebook is cut off or damaged") from None
    try:
        sheets = notebook.get("worksheets", [notebook])  # version 3 had worksheets, and `input`
        return [(_cell(c), c) for sheet in sheets for c in sheet["cells"] if isinstance(c, dict)]
    except (KeyError, TypeError, AttributeError):
        raise Unreadable("it is JSON, but not a notebook") from None


def _cell(stored: dict[str, Any]) -> Cell:
    text = _unix("".join(stored.get("source") or stored.get("input") or ""))
    return Cell("code" if stored.get("cell_type") == "code" else "text", text)


def _script(text: str) -> list[Cell]:
    comments = re.findall(r"(?:^#.*\n?)+", text, re.M)
    prose = (re.sub(r"^# ?(%%.*|In\[.*\]:)?", "", block, flags=re.M).strip() for block in comments)
    strings = re.findall(r'^"""(.*?)(?:"""|\Z)', text, re.M | re.S)  # as Colab exports markdown
    return [Cell("code", text), *(Cell("comment", block) for block in (*strings, *prose))]


def bare(code: str) -> str:
    """Without its comments and spacing, for telling whether two pieces of code are the same."""
    return re.sub(r"#.*|\s", "", code)


def mentions(cells: list[Cell], name: str) -> int:
    """How many times the cells seem to define or import `name`."""
    pattern = re.compile(rf"^[ \t]*(def +{name}\b|{name} *=|from .* import .*\b{name}\b)", re.M)
    return sum(len(pattern.findall(cell.text)) for cell in cells if cell.kind != "comment")


def declared(cells: list[Cell], variable: str) -> str:
    """What the student typed for NAME or STUDENT_ID."""
    pattern = re.compile(rf"""^{variable} *= *(?:"(.*?)"|'(.*?)'|(\d+))""", re.M)
    found = ("".join(match).strip() for cell in cells for match in pattern.findall(cell.text))
    return next(filter(None, found), "")[:100]

"""Read a hand-in's bytes as cells, however it was saved."""

import json
import re
from typing import Any, NamedTuple

LARGEST_FILE = 50_000_000  # bytes, most of which are usually pictures
LONGEST_TEXT = 1_000_000  # characters in all cells


class Unreadable(Exception):
    """A file that cannot be graded. The message is the reason, in one line."""


class Cell(NamedTuple):
    kind: str  # "code", "text", or "comment" for the prose of an exported script
    text: str


def cells_of(data: bytes) -> list[Cell]:
    text = (
        data.decode(json.detect_encoding(data), "replace").replace("\xa0", " ").strip().strip("\0")
    )
    if not text:
        raise Unreadable("the file is empty")
    if text.startswith("{") and not text.startswith("{\\rtf"):
        cells = _notebook(text)
    elif (
        re.search(r"^(def|import|from) \w", _unix(text[:LONGEST_TEXT]), re.M)
        and text[0] not in "<%{"
    ):
        cells = _script(_unix(text))
    else:
        raise Unreadable("it is not a notebook or a Python file")
    if sum(len(cell.text) + 1 for cell in cells) > LONGEST_TEXT:
        raise Unreadable(f"its cells hold more than {LONGEST_TEXT:,} characters")
    return cells


def _unix(text: str) -> str:
    return re.sub(r"\r+\n|\r", "\n", text.encode("utf-8", "replace").decode())


def _notebook(text: str) -> list[Cell]:
    try:
        notebook: Any = json.JSONDecoder(strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError):
        raise Unreadable("the notebook is cut off or damaged") from None
    try:
        sheets = notebook.get("worksheets", [notebook])  # version 3 had worksheets, and `input`
        return [
            Cell(
                "code" if cell.get("cell_type") == "code" else "text",
                _unix("".join(cell.get("source") or cell.get("input") or "")),
            )
            for sheet in sheets
            for cell in sheet["cells"]
            if isinstance(cell, dict)
        ]
    except (KeyError, TypeError, AttributeError):
        raise Unreadable("it is JSON, but not a notebook") from None


def _script(text: str) -> list[Cell]:
    comments = re.findall(r"(?:^#.*\n?)+", text, re.M)
    prose = (re.sub(r"^# ?(%%.*|In\[.*\]:)?", "", block, flags=re.M).strip() for block in comments)
    return [Cell("code", text), *(Cell("comment", block) for block in prose)]


def mentions(cells: list[Cell], name: str) -> int:
    """How many times the cells seem to define or import `name`."""
    pattern = re.compile(rf"^[ \t]*(def +{name}\b|{name} *=|from .* import .*\b{name}\b)", re.M)
    return sum(len(pattern.findall(cell.text)) for cell in cells if cell.kind != "comment")


def declared(cells: list[Cell], variable: str) -> str:
    """What the student typed for NAME or STUDENT_ID."""
    pattern = re.compile(rf"""^{variable} *= *(?:"(.*?)"|'(.*?)'|(\d+))""", re.M)
    found = ("".join(match).strip() for cell in cells for match in pattern.findall(cell.text))
    return next(filter(None, found), "")[:100]


def written_answer(cells: list[Cell], question: dict[str, Any], given: set[str]) -> str:
    """What stands after a question or its answer line, less the lines `given` in the exercise."""
    marks, lines, inside = (question["heading"], question["label"]), [], False
    for cell in [cell for cell in cells if cell.kind == "comment"] or cells:
        for line in cell.text.splitlines():
            if any(mark in line for mark in marks):
                inside, line = True, line.partition(question["label"])[2]
            elif line.startswith("**Next:**") or line in given and line.startswith(("#", "def ")):
                inside = False
            if inside and line.strip() not in given:
                lines.append(line.replace(question["placeholder"], ""))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

"""Find what a student wrote: under a question, elsewhere in the notebook, and as pictures."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import islice, product
from typing import Any
from urllib.parse import quote

from course_tools.catalog.exam import Question
from course_tools.intake.notebooks import INLINE_PICTURE, Cell, Unreadable, notebook_cells, text_in

WRITTEN = re.compile(r"\*\*Your answer\*\* \(`(\w+)`\)")
PLACEHOLDER = "Write your answer here."
# An exercise's own text, known by its form, since a hand-in may be of an earlier wording.
STATEMENT = re.compile(r"# Set \d\d |#+ .*\([\d.]+ points?\)\s*$")
LAST_LINE = re.compile(r"\*\*Next:\*\* \[?\d\d |This is the last set\. ")
NOT_PROSE = re.compile(
    r"\s\s|def |import |from \S+ import |```|<a href|<!-- course release|\*\*Your answer"
    r"|YOUR ANSWER HERE\s*$|(# )?The grader marks `"  # as nbgrader hands a notebook out
    r"|\*After \[?lecture \d\d|@title Run this cell first"  # an assignment's opening, and Colab's
)
LINK = re.compile(r"\[([^]]*)\]\((?!http)[^)]*\)")
KINDS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}
LEAST_LETTERS = 100  # in UTF-8 bytes: about 20 words in any script. Less is mostly a remark
MOST_PICTURES = 20


def written_answer(cells: list[Cell], question: Question, given: set[str]) -> str:
    """What stands after a question or its answer line, less the lines `given` in the exercise."""
    lines: list[str] = []
    inside = False
    for cell in [cell for cell in cells if cell.kind == "comment"] or cells:
        has_label, in_statement = question.label in cell.text, False
        ends = "#" if has_label else ("#", "def ")  # an answer may quote code
        for line in cell.text.splitlines():
            if question.heading in line or question.label in line:
                inside, in_statement = True, question.label not in line
                line = line.partition(question.label)[2]
            elif (
                LAST_LINE.match(line)
                or (STATEMENT.match(line) and not has_label)
                or line in given
                and line.startswith(ends)
            ):
                inside = False
            if not inside or line.strip() in given or line.strip() == "YOUR ANSWER HERE":
                continue
            if not (in_statement and len(lines) < 50 and _is_reworded(line, given)):
                lines.append(line.replace(PLACEHOLDER, ""))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _is_reworded(line: str, given: set[str]) -> bool:
    """Whether a line is one of the exercise's own with a few words changed, and none added on."""
    if len(line) > 2000 or len(typed := line.split()) < 5:
        return False
    for known in (known for known in given if abs(len(known) - len(line)) < len(line) / 4):
        if not line.startswith(known) and SequenceMatcher(None, typed, known.split()).ratio() > 0.7:
            return True
    return False


def stray_prose(cells: list[Cell], given: set[str], answers: list[str]) -> str:
    """The student's own prose that is in none of the `answers`, if there is enough to be one.

    While a question is blank, any words in a text cell are enough: only a person can tell a short
    answer from a remark.
    """
    known = {"", *given} | {line.strip() for answer in answers for line in answer.splitlines()}
    known |= {LINK.sub(r"\1", line) for line in given}  # as a release for Colab has them
    lines, least = [], LEAST_LETTERS
    for cell in cells:
        is_comment = all(line.startswith("#") for line in cell.text.splitlines() if line.strip())
        in_statement = cell.kind == "code" and not is_comment
        in_statement |= cell.kind == "text" and "<summary>Hint 1" in cell.text
        for line in cell.text.splitlines():
            if LAST_LINE.match(line):
                in_statement = False
            elif STATEMENT.match(line):
                in_statement = True
            elif not (in_statement or line.strip() in known or NOT_PROSE.match(line)):
                lines.append(without_pictures(line))
                if cell.kind == "text" and not line.startswith("#") and "" in answers:
                    least = 1
    letters = "".join(filter(str.isalpha, re.sub(r"http\S+", "", " ".join(lines))))
    return "\n".join(lines) if len(letters.encode()) >= least else ""


def without_pictures(text: str) -> str:
    return INLINE_PICTURE.sub("picture", text)


def pictures(data: bytes, cells: list[Cell], given: set[str]) -> list[tuple[str, bytes]]:
    """(suffix, bytes) of each picture that the student pasted into the notebook's text."""
    found = []
    # `cells` lack their attachments, so the file is read again, but only if one is referred to.
    if any("attachment:" in cell.text or INLINE_PICTURE.search(cell.text) for cell in cells):
        with suppress(Unreadable, AttributeError, TypeError, ValueError):
            for kind, code in islice(_pasted(text_in(data), given), MOST_PICTURES):
                if kind in KINDS:
                    found.append((KINDS[kind], b64decode("".join(code))))
    return found


def with_addresses(data: bytes, addresses: dict[bytes, str]) -> list[Cell]:
    """The cells, with each pasted picture referred to by its address. They are given by content."""

    def address(code: Any) -> str:
        with suppress(TypeError, ValueError):
            return addresses.get(b64decode("".join(code)), "picture")
        return "picture"

    text = text_in(data)
    if not text.startswith("{"):
        return []
    cells = []
    for cell, stored in notebook_cells(text):
        placed = INLINE_PICTURE.sub(lambda match: address(match[2]), cell.text)
        with suppress(AttributeError, TypeError):
            for name, forms in islice(stored.get("attachments", {}).items(), MOST_PICTURES):
                for code, spelt in product(forms.values(), (name, quote(name))):
                    placed = placed.replace(f"attachment:{spelt}", address(code))
        cells.append(Cell(cell.kind, placed))
    return cells


def _pasted(text: str, given: set[str]) -> Iterator[tuple[str, Any]]:
    cells = notebook_cells(text) if text.startswith("{") else [(Cell("comment", text), {})]
    for cell, stored in (pair for pair in cells if pair[0].kind != "code"):
        own = "\n".join(line for line in cell.text.splitlines() if line.strip() not in given)
        for name, forms in islice(stored.get("attachments", {}).items(), MOST_PICTURES):
            if f"attachment:{name}" in own or f"attachment:{quote(name)}" in own:
                yield from forms.items()
        yield from INLINE_PICTURE.findall(own)

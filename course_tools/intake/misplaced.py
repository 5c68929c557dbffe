"""Find what may be the answer to a question that looks blank.

Only a person can tell an answer from a remark. So a paragraph of the student's own goes to a
marker, and so does a sentence, whatever holds it: a heading, a comment, a string or a magic.
"""

import re
from collections.abc import Iterator

from course_tools.intake.notebooks import Cell
from course_tools.intake.written import (
    LAST_LINE,
    NOT_PROSE,
    STATEMENT,
    is_reworded,
    known_lines,
    stray_prose,
    without_pictures,
)

FIVE_WORDS = re.compile(r"(?<!\w)(?:[^\W\d_]++(?:['-]\w++)?[,.:;]? ){4}[^\W\d_]")
LEAST_OTHER_LETTERS = 12  # outside ASCII, since not every script puts spaces between its words
MOST_REWORDED = 50  # lines of one cell, as comparing them is slow


def misplaced_answer(cells: list[Cell], given: set[str], answers: list[str]) -> str:
    """The student's own lines of each cell that may hold one, less the other `answers`."""
    known = set(map(_words, known_lines(given, answers)))
    functions = tuple(line.partition("(")[0] + "(" for line in given if line.startswith("def "))
    found: list[str] = []
    for cell in cells:
        lines = map(str.strip, _outside_the_problems(cell, given, functions))
        own = [
            without_pictures(line)
            for line in lines
            if _words(line) not in known and not NOT_PROSE.match(_words(line))
        ]
        if _has_paragraph(cell, own) or _has_sentence(own, given):
            found += own
            known.update(map(_words, own))  # a script's comments are read twice
    return "\n".join(found) or stray_prose(cells, given, answers)


def _words(line: str) -> str:
    """Less the signs that make it a heading, a comment or a string."""
    return line.strip('#" \t')


def _outside_the_problems(cell: Cell, given: set[str], functions: tuple[str, ...]) -> Iterator[str]:
    """A cell's lines, less Colab's set-up and each problem's statement, function and check."""
    in_statement = "<summary>Hint 1" in cell.text or "@title Run this cell first" in cell.text
    in_block = False
    for line in cell.text.splitlines():
        if LAST_LINE.match(line):
            in_statement = False
            continue
        if STATEMENT.match(line) and line.strip() in given:
            in_statement = True
        if line[:1].strip():
            in_block = line.startswith(functions) or line.startswith("if check(")
        if not (in_statement or in_block):
            yield line


def _has_paragraph(cell: Cell, own: list[str]) -> bool:
    body = "".join(line for line in own if not line.startswith("#"))
    return cell.kind == "text" and any(map(str.isalpha, body))


def _has_sentence(own: list[str], given: set[str]) -> bool:
    sentences = list(filter(_is_sentence, own))
    if len(sentences) > MOST_REWORDED:
        return True
    return not all(is_reworded(sentence, given) for sentence in sentences)


def _is_sentence(line: str) -> bool:
    others = sum(letter.isalpha() and not letter.isascii() for letter in line)
    is_loop = line.startswith("for ") and line.endswith(":")
    return others >= LEAST_OTHER_LETTERS or (bool(FIVE_WORDS.search(line)) and not is_loop)

"""Fill in an instructor's own Canvas or Moodle export."""

import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.grading.grades import Grade, most
from course_tools.grading.sheets import Sheet, number, read_sheet

PARTICIPANT = re.compile(r"\s*[^\W\d][^\d,;\t]*(\d+)\s*")  # "Participant 12", in any language
Row = list[str]


def _is_header(names: list[str], below: Row) -> bool:
    moodle = len(names) > 2 and len(below) > 2 and PARTICIPANT.fullmatch(below[0])
    titled = sum(map(bool, names)) > 2
    return (
        {"student", "id"} <= set(names)
        or {"identifier", "grade"} <= set(names)
        or bool(moodle and titled)
    )


class Gradebook:
    def __init__(self, path: Path, exam: Exam, column: str | None):
        what = "a Canvas gradebook or a Moodle grading worksheet"
        self.exam, self.sheet = exam, read_sheet(path, _is_header, what)
        self.platform = "moodle" if self.sheet.column("student") is None else "canvas"
        self.students: dict[str, Row] = {}
        self.limit: dict[str, float] = {}
        self.is_new = False  # whether the column had to be added
        (self._read_canvas if self.platform == "canvas" else self._read_moodle)(column)

    def _read_canvas(self, column: str | None) -> None:
        sheet, (digits, words) = self.sheet, self.exam.name.split("_", 1)
        self.name_at, id_at = sheet.ensure("student"), sheet.ensure("id")
        ours = rf"\b(set|hw|homework|assignment|exercises?)[ _#-]*0?{int(digits)}(?!\d)"
        ours += f"|{digits}.{words.replace('_', '.')}"
        titles = [re.sub(r" \(\d+\)$", "", title.strip()) for title in sheet.header]
        fits = [
            k
            for k, title in enumerate(titles)
            if (column in (title, sheet.header[k]) if column else re.search(ours, title, re.I))
        ]
        if len(fits) > 1:
            choices = " and ".join(repr(sheet.header[k]) for k in fits)
            raise CourseError(f"The gradebook has both {choices}. Choose one with --column.")
        self.is_new = not fits
        self.at = fits[0] if fits else sheet.ensure(column or f"Set {digits}")
        numbered = ((number(row[id_at]), row) for row in sheet.rows)
        self.students = {f"{id:.0f}": row for id, row in numbered if id is not None}
        # Above the students stands Points Possible, in the instructor's language.
        for row in takewhile(lambda row: not row[id_at].strip(), sheet.rows):
            if row[self.name_at].strip() or number(row[self.at]) is not None:
                row[self.at] = row[self.at].strip() or sheet.format(most(self.exam))
                self.limit = dict.fromkeys(self.students, _maximum(row[self.at]))

    def _read_moodle(self, column: str | None) -> None:
        sheet, id_at = self.sheet, self.sheet.column("identifier") or 0
        matches = ((PARTICIPANT.fullmatch(row[id_at]), row) for row in sheet.rows)
        self.students = {match[1]: row for match, row in matches if match}
        self.name_at, at = sheet.column("full name") or 1, sheet.column(column or "grade")
        if at is None and not column:
            at = _before_the_maximum(sheet, list(self.students.values()))
        if at is None:
            raise CourseError(f"Name the grade's column with --column: {', '.join(sheet.header)}.")
        self.at = at
        limit_at = sheet.column("maximum grade")
        if limit_at is None and _before_the_maximum(sheet, list(self.students.values())) == at:
            limit_at = at + 1
        if limit_at is not None and any(row[limit_at].strip() for row in self.students.values()):
            self.limit = {id: _maximum(row[limit_at]) for id, row in self.students.items()}

    def _matcher(self) -> dict[object, set[str]]:
        """From each identifying cell, and from the words of each name, to the rows that have it."""
        found: dict[object, set[str]] = defaultdict(set)
        naming = re.compile(r"\bid\b|login|user|mail|number|학번", re.I)
        columns = [k for k, title in enumerate(self.sheet.header) if naming.search(title)]
        columns = [k for k in columns if k != self.sheet.column("id")]
        for id, row in self.students.items():
            for cell in (row[k].strip().casefold() for k in columns if row[k].strip()):
                found[cell].add(id)
                found[cell.split("@")[0]].add(id)
            found[_words(row[self.name_at])].add(id)
        return found

    def fill(self, grades: list[Grade]) -> list[str]:
        """Enter each total, and return what the instructor should know."""
        index, claims, said = self._matcher(), defaultdict(list), []
        for grade in grades:
            hand_in = grade.hand_in
            platform, id, *_ = hand_in.id.split(":")
            clues: tuple[object, ...] = (hand_in.student.casefold(), _words(hand_in.student))
            clues += (hand_in.file.student_id.casefold(), _words(hand_in.file.name))
            hits = [index[clue] for clue in clues if clue and index.get(clue)]
            rows = set.intersection(*hits) if hits else set()
            rows = {id} & self.students.keys() if platform == self.platform else rows
            if len(rows) == 1:
                claims[rows.pop()].append(grade)
            else:
                said.append(f"{hand_in.student}: matches no single row of the gradebook")
        for id, row in self.students.items():
            if outcome := self._enter(id, row, claims[id]):
                said.append(f"{row[self.name_at].strip()}: {outcome}")
        for limit in set(self.limit.values()) - {0, most(self.exam)}:
            said.append(
                f"Totals out of {most(self.exam):g} are scaled to the gradebook's {limit:g}"
            )
        return said

    def _enter(self, id: str, row: Row, grades: list[Grade]) -> str:
        before = row[self.at].strip()
        if before.upper() == "EX":
            return "excused, and left so"
        if len(grades) != 1:
            return "several hand-ins match, so none was entered" if grades else "no hand-in"
        if (total := grades[0].total(self.exam)) is None:
            return "not entered: " + (
                "a written answer awaits its mark" if grades[0].unmarked else "not graded"
            )
        if grades[0].flagged:
            return "not entered: the work has changed since it was marked, so clear its flag"
        row[self.at] = self.sheet.format(
            total * (self.limit.get(id) or most(self.exam)) / most(self.exam)
        )
        changed = before not in ("", "-") and number(before) != number(row[self.at])
        return f"was {before}, and is now {row[self.at]}" * changed


def _maximum(typed: str) -> float:
    if (value := number(typed)) is None or re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", typed):
        raise CourseError(
            f"The gradebook gives {typed!r} as the most points possible. Write a plain number."
        )
    return value


def _words(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"[^\W_]+", name.casefold())))


def _before_the_maximum(sheet: Sheet, rows: list[Row]) -> int | None:
    """In any language, Moodle's grade stands just before a maximum that every row repeats."""
    for k in reversed(range(2, len(sheet.header) - 1)):
        maxima = {number(row[k + 1]) for row in rows}
        marks = (row[k].strip() in ("", "-") or number(row[k]) is not None for row in rows)
        if len(maxima) == 1 and maxima.pop() and all(marks):
            return k
    return None

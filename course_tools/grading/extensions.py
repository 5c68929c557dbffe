"""extensions.csv: how late each hand-in is, and what the instructor allows."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from course_lib.errors import CourseError
from course_tools.grading.sheets import Row, Sheet, as_text, number
from course_tools.grading.store import Store
from course_tools.grading.times import Unclear, on_the_clock, read_time
from course_tools.intake.hand_ins import HandIn, comparable

TYPED = ["extension", "days late"]
COLUMNS = ["student", "handed in", "late", *TYPED, "id", "version"]


@dataclass
class Allowance:
    """What is typed for one student."""

    extension: timedelta | datetime | None = None
    is_waived: bool = False
    late_by: timedelta | None = None
    version: str = field(default="", compare=False)  # of the notebook that `late_by` is about


class Extensions:
    def __init__(self, store: Store, hand_ins: list[HandIn]):
        """Whatever is wrong with the sheets is said at once."""
        self.store, self.options, self.ids = store, store.index.options, _ids(hand_ins)
        self.sheets = store.typed_sheets("extensions", COLUMNS, ["student", "extension"])
        self.allowances: dict[str, Allowance] = {}
        self.unmatched: dict[str, Allowance] = {}  # by name, as for work that is still to come
        for sheet in self.sheets:
            for row in (row for row in sheet.rows if any(sheet.cell(row, c) for c in TYPED)):
                id, allowance = self._id(sheet, row), self._read(sheet, row)
                if not id:
                    self.unmatched[sheet.cell(row, "student")] = allowance
                elif self.allowances.setdefault(id, allowance) != allowance:
                    raise CourseError(f"{_where(sheet, row)} disagrees with another. Keep one.")
        self.rows: dict[str, list[Row]] = defaultdict(list)
        for row in self.sheets[0].rows:
            self.rows[self._id(self.sheets[0], row)].append(row)
        self.exists = bool(self.rows)

    def _id(self, sheet: Sheet, row: Row) -> str:
        id = self.store.index.current(sheet.cell(row, "id"))
        name = comparable(sheet.cell(row, "student"))
        known = self.store.index.students.get(sheet.cell(row, "id"))
        if known and (not name or name in map(comparable, known.names)):
            return id
        if id and self.ids.get(name, "" if known else id) != id:
            raise CourseError(f"{_where(sheet, row)} has another student's id. Clear that cell.")
        return id or self.ids.get(name, "")

    def _read(self, sheet: Sheet, row: Row) -> Allowance:
        extension, days = (sheet.cell(row, column) for column in TYPED)
        is_waived, version = extension.casefold() == "waived", sheet.cell(row, "version")
        allowance = Allowance(_days(extension), is_waived, _days(days), version)
        if days and allowance.late_by is None:
            raise CourseError(f"{_where(sheet, row)} needs a number as `days late`, not {days!r}.")
        if extension and allowance.extension is None and not is_waived:
            allowance.extension = self._date(sheet, row, extension)
        return allowance

    def _date(self, sheet: Sheet, row: Row, typed: str) -> datetime:
        where, clock = _where(sheet, row), self.options.timezone
        if sheet.name.endswith(".xlsx"):  # which holds a day as its first moment
            typed = typed.removesuffix(" 00:00:00")
        try:
            until = on_the_clock(read_time(typed, clock), clock)
        except Unclear as why:
            raise CourseError(
                f"{where} has {typed!r}, which {why}. A number of days or `waived` will also do."
            ) from None
        if not self.options.due:
            raise CourseError(f"{where} has a date, which needs --due. Or type a number of days.")
        return until

    def show(self, hand_in: HandIn, arrived: str, late: str, version: str) -> None:
        sheet = self.sheets[0]
        for row in self.rows[hand_in.id] or [sheet.add_row()]:
            kept = sheet.cell(row, "days late") and sheet.cell(row, "version")
            cells = {"student": hand_in.student, "handed in": arrived, "late": late}
            for column, text in (cells | dict(id=hand_in.id, version=kept or version)).items():
                sheet.fill(row, column, as_text(text))

    def save(self) -> None:
        self.store.save_typed(self.sheets[0])


def _ids(hand_ins: list[HandIn]) -> dict[str, str]:
    """By the name in our sheets; or by the name or number in the notebook, if only one has it."""
    typed = [
        (comparable(text), hand_in.id)
        for hand_in in hand_ins
        for text in {hand_in.file.name, hand_in.file.student_id} - {""}
    ]
    counts = Counter(text for text, _ in typed)
    unique = {text: id for text, id in typed if counts[text] == 1}
    return unique | {comparable(hand_in.student): hand_in.id for hand_in in hand_ins}


def _days(typed: str) -> timedelta | None:
    days = number(re.sub(r"^'?\+| ?(d|days?)$", "", typed, flags=re.I))
    return timedelta(days) if days is not None and 0 <= days <= 1000 else None


def _where(sheet: Sheet, row: Row) -> str:
    return f"{sheet.name}: the row for {sheet.cell(row, 'student')}"

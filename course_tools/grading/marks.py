"""The sheets of marks that a person types in. What they typed is carried over cell for cell."""

import re
from collections import defaultdict

from course_lib.errors import CourseError
from course_tools.grading.page_marks import PageMarks
from course_tools.grading.records import Known
from course_tools.grading.sheets import Row, Sheet, as_text, number
from course_tools.grading.store import Store
from course_tools.grading.works import (
    CHANGED,
    GROUP,
    WHOLE,
    Key,
    Mark,
    Work,
    group_called,
    group_name,
)
from course_tools.intake.hand_ins import HandIn, comparable

COLUMNS = ["student", "item", "mark", "out of", "comment", "flag", "on the page", "work"]
COLUMNS += ["id", "version"]


class MarkSheets:
    """A CSV file and any workbook beside it. `worth` gives the items, and the most each earns."""

    def __init__(self, store: Store, name: str, worth: dict[str, float], hand_ins: list[HandIn]):
        self.store, self.index, self.worth = store, store.index, worth
        self.sheets = store.typed_sheets(name, COLUMNS, ["item", "mark", "id"])
        self.items = {item.casefold(): item for item in worth}
        self.grouped = set(worth) - {WHOLE} if WHOLE in worth else set()
        self.students = {hand_in.id: hand_in.student for hand_in in hand_ins}
        self.ids = {comparable(student): id for id, student in self.students.items()}
        self.marks()  # whatever is wrong with them is said at once

    def _key(self, sheet: Sheet, row: Row) -> Key:
        id = sheet.cell(row, "id") or self._called(sheet.cell(row, "student"))
        item = self.items.get(sheet.cell(row, "item").casefold(), "")
        return self.index.current(id), item

    def _called(self, name: str) -> str:
        return self.ids.get(comparable(name)) or group_called(name)

    def marks(self) -> dict[Key, Mark]:
        found: dict[Key, Mark] = {}
        places: dict[Key, str] = {}
        for sheet in self.sheets:
            for row in sheet.rows:
                if not (mark := self._read(sheet, row)):
                    continue
                earlier = found.setdefault(key := self._key(sheet, row), mark)
                if None not in (earlier.value, mark.value) and earlier.value != mark.value:
                    raise CourseError(
                        f"{_where(sheet, row)} disagrees with the {earlier.typed:g} for the same "
                        f"work in {places[key]}. Keep one of them."
                    )
                if mark.typed is not None:
                    earlier.typed, earlier.out_of, places[key] = mark.typed, mark.out_of, sheet.name
                if mark.comment not in earlier.comment:
                    earlier.comment = f"{earlier.comment}\n{mark.comment}".strip()
        return found

    def _flag(self, marks: dict[Key, Mark]) -> None:
        for sheet in self.sheets:
            for row in (row for row in sheet.rows if sheet.cell(row, "flag")):
                if mark := marks.get(self._key(sheet, row)):
                    mark.flagged = True

    def _read(self, sheet: Sheet, row: Row) -> Mark | None:
        (id, item), typed = self._key(sheet, row), sheet.cell(row, "mark")
        if not item and self._has_another_delimiter(row):
            raise CourseError(
                f"{sheet.name} joins parts that were saved with different separators."
            )
        if not _is_typed_in(sheet, row) or not (id or sheet.cell(row, "item")):
            return None  # the latter is a total, or a remark
        where = _where(sheet, row)
        if not id:
            raise CourseError(f"{where} is for no hand-in. Name a `student` as grades.csv does.")
        if not item:
            raise CourseError(
                f"{where} needs one of {', '.join(self.worth)} as its item. If you added that "
                "item to the set, run this from the folder that has your solutions/."
            )
        has_commas = sheet.name.endswith(".csv") and sheet.delimiter == ","
        if has_commas and any(map(str.strip, row[len(sheet.header) :])):
            raise CourseError(f"{where} is in a row with too many cells. Is a comma unquoted?")
        self._refuse_another_name(sheet, row, id)
        if id.startswith(GROUP) and item not in self.grouped:
            raise CourseError(f"{where} is for a group, so it needs a problem as its item.")
        mark = Mark(number(typed), self.worth[item], self.worth[item], sheet.cell(row, "comment"))
        if not typed:
            return mark
        mark.out_of = self._out_of(sheet, row)
        if typed.lstrip("'=").startswith(("+", "＋", "-", "−")):
            raise CourseError(f"{where} has a sign. A mark replaces the points, so give the total.")
        if mark.typed is None or not 0 <= mark.typed <= mark.out_of:
            hint = f" To mark it out of {mark.worth:g}, also change its `out of`."
            raise CourseError(
                f"{where} is not a number from 0 to {mark.out_of:g}."
                + (hint if mark.is_rescaled else "")
            )
        return mark

    def _has_another_delimiter(self, row: Row) -> bool:
        return any(re.search(rf"^[^\n]*?([,;\t]){item}\1", row[0]) for item in self.worth)

    def _refuse_another_name(self, sheet: Sheet, row: Row, id: str) -> None:
        """As after a row is copied and only its name changed, or only some columns are sorted."""
        name, typed_id = comparable(sheet.cell(row, "student")), sheet.cell(row, "id") or id
        if not name or self._called(sheet.cell(row, "student")) == id:
            return
        former = self.index.students.get(typed_id, Known()).names
        if name in map(comparable, former) or not (
            former or self._called(name) or id.startswith(GROUP)
        ):
            return
        raise CourseError(
            f"{_where(sheet, row)} is in a row whose id, {typed_id}, is that of "
            f"{self.students.get(id) or self.index.name_of(typed_id)}. Correct the name, or "
            "clear the id. If only some columns were sorted, undo that."
        )

    def _out_of(self, sheet: Sheet, row: Row) -> float:
        """What the row says, unless that is left over from another item whose row it was."""
        id, item = self._key(sheet, row)
        has_been = {
            name: [now, *self.index.points.get(name, [])] for name, now in self.worth.items()
        }
        stated = number(sheet.cell(row, "out of"))
        owners = [name for name, all in has_been.items() if stated in [round(x, 2) for x in all]]
        if stated and item in owners:
            return stated
        if owners or not sheet.cell(row, "out of"):
            return self.index.out_of.get(f"{id} {item}", has_been[item][-1])
        raise CourseError(
            f"{_where(sheet, row)} is out of {sheet.cell(row, 'out of')!r}, but {item} is worth "
            f"{self.worth[item]:g}. Points are set in solutions/."
        )

    def update(self, works: dict[Key, Work]) -> dict[Key, Mark]:
        """Add rows for new work, and flag the marks whose work has changed. No row is removed."""
        (ours, *workbooks), marks = self.sheets, self.marks()
        rows: dict[Key, list[Row]] = defaultdict(list)
        for row in ours.rows:
            rows[self._key(ours, row)].append(row)
        # A row that is new has no `version`, but that of the whole score tells what failed before.
        last = {id: ours.cell(at[0], "version") for (id, item), at in rows.items() if item == WHOLE}
        changed_in_workbooks = self._newly_changed(workbooks, works)
        page = PageMarks(self.index, ours, self._seen_in(workbooks))
        for key, work in works.items():
            if not rows[key] and (work.listed or key in marks or key in page.entries):
                rows[key].append(ours.add_row())
            marked = [row for row in rows[key] if _is_typed_in(ours, row)] or rows[key][:1]
            for row in marked if key in marks else ():
                stamp, mark = ours.cell(row, "version"), marks[key].value
                has_changed = key in changed_in_workbooks or work.has_changed(stamp)
                if has_changed or work.is_judged_anew(stamp or last.get(key[0], ""), mark):
                    flag = ours.cell(row, "flag")
                    ours.fill(row, "flag", flag if CHANGED in flag else f"{flag} {CHANGED}".strip())
            page.compare(key, work, marks.get(key), rows[key], self.worth[key[1]])
            for row in rows[key]:
                out_of = self._out_of(ours, row) if ours.cell(row, "mark") else self.worth[key[1]]
                ours.fill(row, "out of", ours.format(out_of))
                ours.fill(row, "id", key[0])
                ours.fill(row, "item", key[1])
                ours.fill(row, "student", as_text(self.students.get(key[0]) or group_name(key[0])))
                ours.fill(row, "work", as_text(work.shown[:8000]))
                ours.fill(row, "version", work.stamp)
        self.store.save_typed(ours)
        marks = self.marks() | page.marks
        self._flag(marks)
        return marks

    def _seen_in(self, workbooks: list[Sheet]) -> dict[Key, str]:
        """What a workbook's row showed of the page's marks, where it has a mark of its own."""
        rows = ((sheet, row) for sheet in workbooks for row in sheet.rows)
        return {self._key(s, r): s.cell(r, "on the page") for s, r in rows if s.cell(r, "mark")}

    def _newly_changed(self, workbooks: list[Sheet], works: dict[Key, Work]) -> set[Key]:
        """We cannot update a workbook's row, so we remember which change was flagged already."""
        changed, raised = set(), set(self.index.raised)
        for sheet in workbooks:
            for row in (row for row in sheet.rows if _is_typed_in(sheet, row)):
                key, stamp = self._key(sheet, row), sheet.cell(row, "version")
                if key in works and works[key].has_changed(stamp):
                    change = " ".join([*key, stamp, works[key].version])
                    if change not in raised:
                        changed.add(key)
                        self.index.raised.append(change)
        return changed


def _is_typed_in(sheet: Sheet, row: Row) -> bool:
    return bool(sheet.cell(row, "mark") or sheet.cell(row, "comment"))


def _where(sheet: Sheet, row: Row) -> str:
    mark, student, item = (sheet.cell(row, column) for column in ("mark", "student", "item"))
    return f"{sheet.name}: the mark {mark!r} for {student}, {item},"

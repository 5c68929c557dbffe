"""Marks from the marking pages, set against those in a sheet.

One mark replaces another only if whoever gave it could see the other. An entry lists what its page
showed, and a sheet's row shows the entries in its `on the page` cell. All else is a conflict.
"""

from collections import defaultdict
from dataclasses import replace
from math import isclose

from course_tools.grading.records import Entry, Index
from course_tools.grading.sheets import Row, Sheet, as_text
from course_tools.grading.works import CHANGED, Key, Mark, Work

CONFLICT = "the page has another mark: delete this row's mark, or clear this cell to keep it"


class PageMarks:
    def __init__(self, index: Index, sheet: Sheet, seen_in_workbooks: dict[Key, str]):
        self.index, self.sheet, self.seen_in_workbooks = index, sheet, seen_in_workbooks
        self.marks: dict[Key, Mark] = {}  # the one that counts, wherever there are entries
        self.entries: dict[Key, list[Entry]] = defaultdict(list)
        for entry in index.entries:
            self.entries[index.current(entry.student), entry.item].append(entry)

    def compare(
        self, key: Key, work: Work, typed: Mark | None, rows: list[Row], worth: float
    ) -> None:
        """Settle one piece of work, and fill in its rows. They still have their last `version`."""
        if key not in self.entries:
            return
        entries, typed = self.entries[key], typed or Mark(None, worth, worth)
        replaced = {id for entry in entries for id in entry.replaces}
        latest = [] if work.is_right else [entry for entry in entries if entry.id not in replaced]
        given = {entry.id: _as_a_mark(entry, worth) for entry in latest if entry.mark is not None}
        mark_id, comment_id = typed.cell_ids
        if typed.typed is not None and mark_id not in replaced:
            mark = self._from_the_sheet(key, typed, given, rows)
        else:
            mark = _from_the_pages(list(given.values()), worth)
            if typed.typed is not None and not _agree(typed, mark):
                mark.displaced = f"the sheet's {typed.typed:g} was changed on the page"
            self._lower(CONFLICT, rows)
            self._flag_if_changed(latest, work, rows)
        if work.is_right and mark.typed is None:
            mark.displaced = "it passes now, so the points given on the page no longer apply"
            self._lower(CHANGED, rows)
        comments = [entry.comment for entry in latest]
        if comment_id not in replaced:
            comments.append(typed.comment)
        mark.comment = "\n".join(dict.fromkeys(filter(None, comments)))
        mark.behind = [*typed.sources, *(entry.id for entry in entries)]
        self.marks[key] = mark
        for row in rows:
            self.sheet.fill(row, "on the page", as_text("\n".join(map(_in_a_cell, latest))))

    def _from_the_sheet(
        self, key: Key, typed: Mark, given: dict[str, Mark], rows: list[Row]
    ) -> Mark:
        differing = {id: mark for id, mark in given.items() if not _agree(mark, typed)}
        if not differing:
            self._lower(CONFLICT, rows)
            return replace(typed, ticks=next((mark.ticks for mark in given.values()), {}))
        if not all([self._was_seen(key, id, typed, rows) for id in differing]):
            self._raise(CONFLICT, rows)
        others = _who_gave_what(list(differing.values()))
        if any(CONFLICT in self.sheet.cell(row, "flag") for row in rows):
            return replace(typed, typed=None, conflict=f"{others}, the sheet has {typed.value:g}")
        return replace(typed, displaced=f"{others}, and the sheet's {typed.value:g} counts")

    def _was_seen(self, key: Key, id: str, typed: Mark, rows: list[Row]) -> bool:
        """We cannot write in a workbook, so we remember which conflict was flagged already."""
        if marked := [row for row in rows if self.sheet.cell(row, "mark")]:
            return any(id in self.sheet.cell(row, "on the page") for row in marked)
        conflict = f"{id} {typed.cell_ids[0]}"
        if id in self.seen_in_workbooks.get(key, ""):
            return True
        if conflict in self.index.raised:
            return any(id in self.sheet.cell(row, "on the page") for row in rows)
        self.index.raised.append(conflict)
        return False

    def _flag_if_changed(self, latest: list[Entry], work: Work, rows: list[Row]) -> None:
        given = [entry for entry in latest if entry.mark is not None] or latest
        if not given:
            return
        said = [entry for entry in given if entry.mark is not None or entry.comment]
        if not said or any(work.version.startswith(entry.version) for entry in said):
            self._lower(CHANGED, rows)
            return
        shown, version = (self.sheet.cell(rows[0], name) for name in ("on the page", "version"))
        if not version.startswith(work.version) or any(entry.id not in shown for entry in said):
            self._raise(CHANGED, rows)

    def _raise(self, flag: str, rows: list[Row]) -> None:
        if not any(flag in self.sheet.cell(row, "flag") for row in rows):
            row = max(rows, key=lambda row: bool(self.sheet.cell(row, "mark")))
            self.sheet.fill(row, "flag", f"{self.sheet.cell(row, 'flag')} {flag}".strip())

    def _lower(self, flag: str, rows: list[Row]) -> None:
        for row in (row for row in rows if flag in self.sheet.cell(row, "flag")):
            self.sheet.fill(row, "flag", self.sheet.cell(row, "flag").replace(flag, "").strip())


def _as_a_mark(entry: Entry, worth: float) -> Mark:
    return Mark(entry.mark, entry.out_of, worth, by=entry.marker, ticks=entry.ticks)


def _from_the_pages(given: list[Mark], worth: float) -> Mark:
    if all(_agree(mark, given[0]) for mark in given):
        return given[0] if given else Mark(None, worth, worth)
    return Mark(None, worth, worth, conflict=_who_gave_what(given))


def _agree(one: Mark, other: Mark) -> bool:
    if one.value is None or other.value is None:
        return False
    return isclose(one.value, other.value, abs_tol=0.006)


def _who_gave_what(marks: list[Mark]) -> str:
    return ", ".join(f"{mark.by} gave {mark.value:g}" for mark in marks)


def _in_a_cell(entry: Entry) -> str:
    mark = "no mark" if entry.mark is None else f"{entry.mark:g} of {entry.out_of:g}"
    comment = f" “{entry.comment[:200]}”" if entry.comment else ""
    return f"{entry.marker}: {mark}{comment} ({entry.id})"

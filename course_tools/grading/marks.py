"""The sheets that a person types in. What they typed is carried over cell for cell."""

from dataclasses import dataclass
from pathlib import Path

from course_lib.errors import CourseError
from course_tools.grading.sheets import Sheet, as_text, number, read_sheet

COLUMNS = ["student", "item", "mark", "out of", "comment", "flag", "work", "id", "version"]
CHANGED = "changed since it was marked: look again, then clear this cell"


@dataclass
class Work:
    """Something that can be given a mark."""

    student: str
    shown: str
    version: str  # if this changes, a mark is flagged; one that only grows longer is the same
    listed: bool = True  # whether it gets a row before anyone asks for one


@dataclass
class Mark:
    value: float | None
    comment: str
    flagged: bool


class MarkSheet:
    """One row for each (student's id, item). `limits` gives the items, and the most each earns."""

    def __init__(self, path: Path, limits: dict[str, float]):
        self.path, self.limits, self.sheet = path, limits, Sheet(list(COLUMNS))
        if path.exists():
            needed = {"item", "mark", "id"}
            what = "a sheet of marks, with the columns item, mark and id"
            self.sheet = read_sheet(path, lambda names, _: needed <= set(names), what)
        self.at = {name: self.sheet.ensure(name) for name in COLUMNS}
        self.marks()

    def _key(self, row: list[str]) -> tuple[str, str]:
        return row[self.at["id"]].strip(), row[self.at["item"]].strip().casefold()

    def marks(self) -> dict[tuple[str, str], Mark]:
        found: dict[tuple[str, str], Mark] = {}
        items = {item.casefold(): item for item in self.limits}
        for row in self.sheet.rows:
            (id, item), typed = self._key(row), row[self.at["mark"]].strip()
            comment, value = row[self.at["comment"]].strip(), number(typed)
            if not (typed or comment) or not (id or item):  # the latter is a total, or a remark
                continue
            where = f"{self.path.name}: the mark {typed!r} for {row[self.at['student']]}, {item}"
            if not id or item not in items:
                raise CourseError(
                    f"{where}, needs the student's id and one of {', '.join(items)}. If you added "
                    "that item to the set, run this from the folder that has your solutions/."
                )
            if any(map(str.strip, row[len(self.sheet.header) :])) and self.sheet.delimiter == ",":
                raise CourseError(f"{where}, is in a row with too many cells. Is a comma unquoted?")
            if typed and (value is None or not 0 <= value <= self.limits[items[item]]):
                raise CourseError(
                    f"{where}, is not a number from 0 to {self.limits[items[item]]:g}."
                )
            earlier = found.get((id, items[item]))
            if earlier and earlier.value != value:
                raise CourseError(f"{where}, disagrees with another row for the same work.")
            found[id, items[item]] = Mark(value, comment, bool(row[self.at["flag"]].strip()))
        return found

    def update(self, works: dict[tuple[str, str], Work]) -> None:
        """Add rows for new work, and flag the marks whose work has changed. No row is removed."""
        known = {(id.strip(), item.casefold()): (item, work) for (id, item), work in works.items()}
        self._follow_new_names(known)
        present = {self._key(row) for row in self.sheet.rows}
        for key, (item, work) in known.items():
            if key not in present and work.listed:
                self.sheet.rows.append(row := [""] * len(self.sheet.header))
                row[self.at["id"]], row[self.at["item"]] = key[0], item
        for row in (row for row in self.sheet.rows if self._key(row) in known):
            item, work = known[self._key(row)]
            typed = row[self.at["mark"]].strip() or row[self.at["comment"]].strip()
            if typed and not work.version.startswith(row[self.at["version"]].strip()):
                flag = row[self.at["flag"]]
                row[self.at["flag"]] = flag if CHANGED in flag else f"{flag} {CHANGED}".strip()
            ours = {"student": as_text(work.student), "work": as_text(work.shown[:8000])}
            ours |= {"out of": self.sheet.format(self.limits[item]), "version": work.version}
            for name, text in ours.items():
                row[self.at[name]] = text
        if self.sheet.rows:
            self.sheet.write(self.path)

    def _follow_new_names(self, known: dict[tuple[str, str], tuple[str, Work]]) -> None:
        """A Canvas id holds the name. The same number with the very same work is one student."""
        present = {self._key(row) for row in self.sheet.rows}
        new = {
            (id.split(":")[1], item): (id, work.version)
            for (id, item), (_, work) in known.items()
            if id.startswith("canvas:") and (id, item) not in present
        }
        for row in self.sheet.rows:
            id, item = self._key(row)
            if id.startswith("canvas:") and (id, item) not in known:
                new_id, version = new.get((id.split(":")[1], item), ("", ""))
                if version.startswith(row[self.at["version"]].strip() or "none"):
                    row[self.at["id"]] = new_id

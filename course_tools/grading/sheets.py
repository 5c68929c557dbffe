"""Tables that go to a spreadsheet program and come back, as CSV or as a workbook."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from course_lib.errors import CourseError
from course_tools.grading.workbooks import LARGEST_SHEET, worksheets

csv.field_size_limit(LARGEST_SHEET)
Row = list[str]
IsHeader = Callable[[list[str], Row], bool]  # given a row's titles, and the row below it


@dataclass
class Sheet:
    header: Row
    rows: list[Row] = field(default_factory=list)  # each at least as long as the header
    above: list[Row] = field(default_factory=list)  # titles that someone put over it
    delimiter: str = ","
    name: str = ""  # its file's

    def __post_init__(self) -> None:
        self.decimal_mark = "," if self.delimiter == ";" else "."
        self._places = {title(name): k for k, name in reversed(list(enumerate(self.header)))}

    def column(self, name: str) -> int | None:
        return self._places.get(title(name))

    def ensure(self, name: str) -> int:
        """The column's position, after adding it on the right if it is missing."""
        if self.column(name) is None:
            for row in self.rows:
                row.insert(len(self.header), "")
            self._places[title(name)] = len(self.header)
            self.header.append(name)
        return self._places[title(name)]

    def cell(self, row: Row, name: str) -> str:
        return normalize("NFC", row[self._places[name]]).strip()

    def fill(self, row: Row, name: str, text: str) -> None:
        row[self._places[name]] = text

    def add_row(self) -> Row:
        self.rows.append([""] * len(self.header))
        return self.rows[-1]

    def join_parts(self, is_header: IsHeader) -> None:
        """Make one table of several that were pasted below each other, headers and all."""
        pasted, self.rows = self.rows, []
        places = None
        for cells in pasted:
            if is_header(list(map(title, cells)), []):
                names = [name.lstrip("\ufeff") for name in cells]
                places = [
                    self.ensure(name if name.strip() else f"#{k}") for k, name in enumerate(names)
                ]
            elif places is None:
                self.rows.append(cells)
            else:
                row = self.add_row()
                for place, text in zip(places, cells, strict=False):
                    row[place] = text
                row += cells[len(places) :]

    def format(self, value: float) -> str:
        return f"{round(value, 2):.10g}".replace(".", self.decimal_mark)

    def as_csv(self, titles: bool = True) -> str:
        rows = [*(self.above if titles else ()), self.header, *self.rows]
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(rows)
        return "\ufeff" + text.getvalue()  # the mark by which Excel knows UTF-8


def title(cell: str) -> str:
    return " ".join(normalize("NFC", cell).lstrip("\ufeff").split()).casefold()


def with_columns(*needed: str) -> IsHeader:
    return lambda names, _: set(needed) <= set(names)


def read_sheets(path: Path, is_header: IsHeader, what: str) -> list[Sheet]:
    """The one of a CSV file, or each in a workbook that has the header."""
    if path.stat().st_size > LARGEST_SHEET:
        raise CourseError(f"{path} is larger than {LARGEST_SHEET // 10**6} MB.")
    is_workbook = path.suffix.lower() == ".xlsx"
    tables = ((rows, ",") for rows in worksheets(path)) if is_workbook else _readings(path)
    sheets = []
    for table, delimiter in tables:
        rows = [row for row in table if any(map(str.strip, row))]
        for k, row in enumerate(rows[:30]):
            if is_header(list(map(title, row)), rows[k + 1] if k + 1 < len(rows) else []):
                body = [cells + [""] * (len(row) - len(cells)) for cells in rows[k + 1 :]]
                sheets.append(Sheet(row, body, rows[:k], delimiter, path.name))
                break
        if sheets and not is_workbook:
            break
    if not sheets:
        raise CourseError(f"{path} does not have the header of {what}.")
    return sheets


def _readings(path: Path) -> Iterator[tuple[Iterable[Row], str]]:
    """The file as each delimiter would part it. The header tells which is right."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it again as “CSV UTF-8”.") from None
    for delimiter in ",;\t":
        lines = io.StringIO(text, newline="")
        yield csv.reader(lines, delimiter=delimiter, skipinitialspace=True), delimiter


def number(text: str) -> float | None:
    """A number as typed, with a decimal point or a decimal comma."""
    typed = normalize("NFKC", text).strip().lstrip("'")
    match = re.fullmatch(r"-?(\d+[.,]?\d*|[.,]\d+)(E[+-]\d\d)?", typed)
    return float(match[0].replace(",", ".")) if match else None


def as_text(text: str) -> str:
    """A student's words, kept from being run as a formula."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def table(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> Sheet:
    sheet = Sheet(list(header))
    for row in rows:
        cells = ("" if cell is None else cell for cell in row)
        sheet.rows.append([as_text(c) if isinstance(c, str) else sheet.format(c) for c in cells])
    return sheet

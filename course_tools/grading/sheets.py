"""CSV files that go to a spreadsheet program and come back."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from course_lib.errors import CourseError
from course_tools.files import save

LARGEST_SHEET = 100_000_000
csv.field_size_limit(LARGEST_SHEET)


@dataclass
class Sheet:
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)  # each at least as long as the header
    above: list[list[str]] = field(default_factory=list)  # titles that someone put over it
    delimiter: str = ","

    def column(self, name: str) -> int | None:
        names = list(map(_title, self.header))
        return names.index(_title(name)) if _title(name) in names else None

    def ensure(self, name: str) -> int:
        """The column's position, after adding it on the right if it is missing."""
        if (place := self.column(name)) is not None:
            return place
        for row in self.rows:
            row.insert(len(self.header), "")
        self.header.append(name)
        return len(self.header) - 1

    def format(self, value: float) -> str:
        return f"{round(value, 2):g}".replace(".", "," if self.delimiter == ";" else ".")

    def write(self, path: Path, titles: bool = True) -> None:
        rows = [*(self.above if titles else ()), self.header, *self.rows]
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(rows)
        save(path, "\ufeff" + text.getvalue())  # the mark by which Excel knows UTF-8


def _title(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def read_sheet(path: Path, is_header: Callable[[list[str], list[str]], bool], what: str) -> Sheet:
    """`is_header(row, next_row)` finds the header, and with it the delimiter."""
    if path.stat().st_size > LARGEST_SHEET:
        raise CourseError(f"{path} is larger than {LARGEST_SHEET // 10**6} MB.")
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text. Save it again as “CSV UTF-8”.") from None
    for delimiter in ",;\t":
        parsed = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        rows = [row for row in parsed if any(map(str.strip, row))]
        for k, row in enumerate(rows[:30]):
            names = list(map(_title, row))
            if is_header(names, rows[k + 1] if k + 1 < len(rows) else []):
                body = [cells + [""] * (len(row) - len(cells)) for cells in rows[k + 1 :]]
                return Sheet(row, body, rows[:k], delimiter)
    raise CourseError(f"{path} does not have the header of {what}.")


def number(text: str) -> float | None:
    """A mark as typed, with a decimal point or a decimal comma."""
    typed = normalize("NFKC", text).strip().lstrip("'")
    match = re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(E[+-]\d\d)?", typed)
    return float(match[0].replace(",", ".")) if match else None


def as_text(text: str) -> str:
    """A student's words, kept from being run as a formula."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def table(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> Sheet:
    sheet = Sheet(list(header))
    for row in rows:
        cells = (
            as_text(c) if isinstance(c, str) else "" if c is None else sheet.format(c) for c in row
        )
        sheet.rows.append(list(cells))
    return sheet

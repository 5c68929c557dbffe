"""An .xlsx file as tables of text, each cell as a person sees it."""

import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from course_lib.errors import CourseError

LARGEST_SHEET = 100_000_000  # bytes, unpacked


def worksheets(path: Path) -> list[list[list[str]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_SHEET:
                raise CourseError(f"{path} unpacks to more than {LARGEST_SHEET // 10**6} MB.")
        computed, typed = _tables(path, computed=True), _tables(path, computed=False)
    except CourseError:
        raise
    except Exception as error:  # each part of a workbook has errors of its own
        raise CourseError(f"{path} cannot be read as a workbook ({error}).") from None
    # A formula that was never computed is kept as typed, so that it is not taken for a blank.
    return [
        [
            [formula if value is None else value for value, formula in zip(*rows, strict=True)]
            for rows in zip(*tables, strict=True)
        ]
        for tables in zip(computed, typed, strict=True)
    ]


def _tables(path: Path, computed: bool) -> list[list[list[Any]]]:
    from openpyxl import load_workbook  # slow to load, and most runs never need it

    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions that it passes over
        closing(load_workbook(path, read_only=True, data_only=computed)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs misstate them
        return [[[_shown(c, computed) for c in row] for row in s] for s in book.worksheets]


def _shown(cell: Any, computed: bool) -> str | None:
    if cell.value is None:
        is_empty_text = cell.data_type in ("s", "str")  # as =IF(…, "") gives
        return None if computed and not is_empty_text else ""
    if cell.data_type != "n":
        return str(cell.value)
    if "%" in cell.number_format:
        return f"{100 * cell.value:g}%"
    return f"{cell.value:.15G}"  # a spreadsheet keeps 15 digits, so a longer id shows as 1.7E+17

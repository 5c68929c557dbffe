"""Sheets of marks as a spreadsheet saves them, and what is said when one cannot count."""

import openpyxl

from course_tools.cli import main
from tests.classroom.making import arguments


def workbook(path, *tables):
    book = openpyxl.Workbook()
    for table in tables:
        sheet = book.create_sheet()
        for row in [list(table[0]), *(row.values() for row in table)]:
            sheet.append(list(row))
    book.save(path)


def refusal(folders, capsys):
    """What the command says as it refuses, having changed nothing."""
    source, out = folders
    before = {path: path.read_bytes() for path in out.glob("*.*")}
    assert main(arguments(source, out)) == 1
    assert before == {path: path.read_bytes() for path in out.glob("*.*")}
    return capsys.readouterr().err

"""The options of `course grade` that a folder remembers, so that a plain run changes nothing."""

import re
from dataclasses import dataclass, replace
from unicodedata import normalize

from course_lib.errors import CourseError
from course_tools.grading.records import Options
from course_tools.grading.sheets import number
from course_tools.grading.times import Unclear, read_time, zone_called

NONE = ("none", "")
INSTRUCTOR = "instructor"  # the marker of marking.html


@dataclass
class Typed:
    """None for each that was not given on this run."""

    markers: str | None = None
    due: str | None = None
    timezone: str | None = None
    late_penalty: str | None = None
    column: str | None = None


def updated(remembered: Options, typed: Typed) -> Options:
    options = replace(remembered)
    if typed.markers is not None:
        options.markers = _markers(typed.markers, remembered.markers)
    if typed.late_penalty is not None:
        options.penalty, options.is_percent = _penalty(typed.late_penalty)
    if typed.column is not None:
        options.column = "" if _is_none(typed.column) else typed.column
    if typed.timezone is not None:
        options.timezone = "" if _is_none(typed.timezone) else typed.timezone.strip()
        try:
            zone_called(options.timezone or "UTC")
        except Unclear as why:
            raise CourseError(f"--timezone {typed.timezone!r} {why}.") from None
    if typed.due is not None:
        try:
            due = None if _is_none(typed.due) else read_time(typed.due, options.timezone)
        except Unclear as why:
            raise CourseError(f"--due {typed.due!r} {why}.") from None
        options.due = due.isoformat() if due else ""
    return options


def _is_none(typed: str) -> bool:
    return typed.strip().casefold() in NONE


def _markers(typed: str, before: list[str]) -> list[str]:
    if _is_none(typed):
        return []
    known = {name.casefold(): name for name in before}
    names = filter(None, map(str.strip, re.split("[,;]", normalize("NFKC", typed))))
    markers = [known.get(name.casefold(), name) for name in names]
    for name in markers:
        if not re.fullmatch(r"[^\W_][\w .'-]{0,39}", name) or name.casefold() == INSTRUCTOR:
            raise CourseError(f"{name!r} cannot be a marker's name. Write --markers ann,bo,cy.")
    if len(markers) > len({name.casefold() for name in markers}):
        raise CourseError("Two of --markers have the same name. Add an initial to one.")
    return markers


def _penalty(typed: str) -> tuple[float, bool]:
    if _is_none(typed) or number(typed) == 0:
        return 0, True
    match = re.fullmatch(r"([\d.,]+) ?(%|points?|pts?)", normalize("NFKC", typed).strip(), re.I)
    if not match or (size := number(match[1])) is None or (match[2] == "%" and size > 100):
        raise CourseError(
            f"--late-penalty {typed!r} must say what a day costs, as 10% or as '2 points'."
        )
    return size, match[2] == "%"

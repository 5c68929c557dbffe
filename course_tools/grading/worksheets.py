"""The columns of Moodle's worksheet beside the grade: when work arrived, and the comment on it."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from html import escape, unescape
from math import ceil

from course_tools.grading import times
from course_tools.grading.exports import Export, Student
from course_tools.grading.grades import Grade
from course_tools.grading.records import Arrival, Index, Result, digest_of
from course_tools.grading.roster import Roster, Unclear
from course_tools.grading.works import WHOLE
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.layouts import Layout

SECONDS = dict(year=365 * 86400, day=86400, hour=3600, min=60, sec=1)
SPAN = rf"(\d+) ({'|'.join(SECONDS)})s?"


def note_arrivals(
    index: Index, export: Export, hand_ins: list[HandIn], results: list[Result]
) -> None:
    if export.platform != Layout.MOODLE:
        return
    roster = Roster(export, index.set)
    said = {student: _arrival(export, student) for student in export.students}
    index.extended_until = max((one.extension for one in said.values()), default="")
    for hand_in, result in zip(hand_ins, results, strict=True):
        with suppress(Unclear):
            uploads = digest_of(" ".join(sorted(file.digest for file in hand_in.owner.files)))
            now = replace(said[roster.rows_for(hand_in)[0]], file=result.file, uploads=uploads)
            if now.time or now.minutes_late is not None:
                index.arrivals[hand_in.id] = _joined(index.arrivals.get(hand_in.id), now)


def _joined(before: Arrival | None, now: Arrival) -> Arrival:
    """What two worksheets say together. The one that was given last may be the older."""
    if not (before and before.time and now.time):
        return now
    latest = before.again or before.time
    if now.time < latest or (now.time == latest and now.file != before.file):
        return before
    if now.time == latest and now.extension < before.extension:
        now.extension, now.is_disputed = before.extension, bool(now.minutes_late)
    if now.uploads != before.uploads:
        return now
    # To upload the very same files again does not make them any later.
    if before.minutes_late is not None and now.minutes_late is not None:
        gap = datetime.fromisoformat(now.time) - datetime.fromisoformat(before.time)
        then = now.minutes_late - gap // timedelta(minutes=1)
        # Moodle leaves the minutes out of "1 day 2 hours", so only more shows a later deadline.
        has_moved = before.minutes_late - then > 60 or now.extension < before.extension
        now.minutes_late = max(then, 0) if has_moved else min(before.minutes_late, now.minutes_late)
    return replace(now, time=before.time, again=now.time if now.time > before.time else "")


def _arrival(export: Export, student: Student) -> Arrival:
    sheet, arrival = export.sheet, Arrival("")
    time_at = sheet.column("last modified (submission)")
    if time_at is None and sheet.column("grade") is None and export.at + 4 < len(sheet.header):
        time_at = export.at + 3  # in any language, after the maximum and whether it can change
    if time_at is not None:
        arrival.time = _iso(student.row[time_at])
    status = "" if sheet.column("status") is None else sheet.cell(student.row, "status")
    if late := re.search(rf"(?:{SPAN} )+late", status):
        seconds = sum(int(count) * SECONDS[unit] for count, unit in re.findall(SPAN, late[0]))
        arrival.minutes_late = ceil(seconds / 60)
    elif status.startswith("Submitted"):
        arrival.minutes_late = 0
    if granted := re.search(r"Extension granted until:? (.+?\d:\d\d(?: [AP]M)?)", status):
        arrival.extension = _iso(granted[1])
    return arrival


def _iso(shown: str) -> str:
    try:
        return times.read_time(shown).isoformat()
    except times.Unclear:
        return ""


def comment_column(export: Export, index: Index) -> int | None:
    """In another language it is the last, if that holds nothing but what we wrote."""
    sheet, last = export.sheet, len(export.sheet.header) - 1
    if export.platform != Layout.MOODLE:
        return None
    if sheet.column("grade") is not None:
        return sheet.column("feedback comments")
    is_ours = all(_is_ours(student.row[last], index) for student in export.students)
    return last if last > export.at + 2 and is_ours else None


def enter_comment(student: Student, at: int, grade: Grade, index: Index) -> bool:
    """Unless that would overwrite a comment that someone typed in Moodle."""
    if not _is_ours(student.row[at], index):
        return False
    student.row[at] = escape(_summary(grade), quote=False)  # Moodle takes it as HTML
    if (digest := _digest(student.row[at])) not in index.comments:
        index.comments.append(digest)
    return True


def _summary(grade: Grade) -> str:
    exam = grade.exam
    parts = [f"{exam.title}: {round(grade.total or 0, 2):g} / {exam.all_points:g}."]
    parts.append(grade.comment(WHOLE))
    items = [(problem.name, problem.title, problem.points) for problem in exam.recordings]
    items += [(name, asked.heading, asked.points) for name, asked in exam.questions.items()]
    for name, title, most in items:
        points = (grade.marked(name) if name in exam.questions else grade.points(name)) or 0
        is_replaced = name in exam.stubs and grade.marked(WHOLE) is not None
        if grade.comment(name) or (points < most and not is_replaced):
            parts.append(f"{title}: {round(points, 2):g} / {most:g}. {grade.comment(name)}")
    if grade.penalty:
        parts.append(f"Late by {grade.late.shown}: {round(grade.penalty, 2):g} points off.")
    return " ".join(" ".join(parts).split())


def _is_ours(cell: str, index: Index) -> bool:
    return not cell.strip() or _digest(cell) in index.comments


def _digest(comment: str) -> str:
    """Of the words alone, since an export may have other markup and spacing than the upload."""
    return digest_of(" ".join(re.findall(r"\w+", unescape(re.sub(r"</?p>", "", comment)))))

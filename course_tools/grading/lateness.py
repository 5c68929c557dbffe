"""How late each hand-in is, and what that costs. A file's own date is never taken for its time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.grading.extensions import Allowance, Extensions
from course_tools.grading.records import Arrival, Result, digest_of
from course_tools.grading.store import Store
from course_tools.grading.times import on_the_clock, written_out
from course_tools.intake.hand_ins import HandIn, Intake
from course_tools.intake.layouts import PLATFORMS, Layout

DAY, MINUTE, NONE = timedelta(days=1), timedelta(minutes=1), timedelta()


@dataclass
class Lateness:
    by: timedelta | None = timedelta()  # after any extension; None if it is not known
    is_late: bool = False
    penalty: float = 0  # in points
    question: str = ""  # what must be typed before the penalty is known
    remark: str = ""

    @property
    def days(self) -> int:
        return ceil(self.by / DAY) if self.by else 0

    @property
    def shown(self) -> str:
        if not self.by:
            return "yes" if self.is_late else ""
        hours, minutes = divmod(ceil(self.by / MINUTE), 60)
        parts = (hours // 24, "d"), (hours % 24, "h"), (minutes, "min")
        return " ".join(f"{count} {unit}" for count, unit in parts if count)


class Deadline:
    def __init__(self, store: Store, exam: Exam, intake: Intake):
        """Whatever is wrong with the options or the extensions is said at once."""
        self.index, self.intake, options = store.index, intake, store.index.options
        due = _from_iso(options.due)
        self.due = due and on_the_clock(due, options.timezone)
        self.daily = options.penalty * (exam.all_points / 100 if options.is_percent else 1)
        if self.daily and not due and intake.layout in (Layout.BRIGHTSPACE, Layout.BLACKBOARD):
            raise CourseError(f"For {intake.layout.described}, --late-penalty needs --due.")
        self.extensions = Extensions(store, intake.hand_ins)

    def settle(self, results: list[Result]) -> list[Lateness]:
        """For each hand-in. The sheet is written once there is a reason to type in it."""
        found = []
        for hand_in, result in zip(self.intake.hand_ins, results, strict=True):
            arrival, version = self._arrival(hand_in, result), "v" + digest_of(result.file)
            allowance = self.extensions.allowances.get(hand_in.id, Allowance())
            lateness = Lateness() if allowance.is_waived else self._of(hand_in, arrival, allowance)
            is_outdated = allowance.late_by is not None and allowance.version not in ("", version)
            if self.daily and is_outdated and not allowance.is_waived:
                lateness.question = (
                    "it was handed in again after its `days late` were typed: check them in "
                    "extensions.csv, and clear the row's `version`"
                )
            time = _from_iso(arrival.time)
            self.extensions.show(
                hand_in, written_out(time) if time else "", lateness.shown, version
            )
            found.append(lateness)
        if self.extensions.exists or self.due or self.daily or any(one.is_late for one in found):
            self.extensions.save()
        return found

    def _arrival(self, hand_in: HandIn, result: Result) -> Arrival:
        if arrived := _first_arrival(hand_in):
            return Arrival(result.file, arrived.replace(second=0).isoformat())
        said = self.index.arrivals.get(hand_in.id)
        return said if said and said.file == result.file else Arrival(result.file)

    def _of(self, hand_in: HandIn, arrival: Arrival, allowance: Allowance) -> Lateness:
        due = self.due and max(self.due, _from_iso(arrival.extension) or self.due)
        if isinstance(allowance.extension, datetime):
            extension = max(allowance.extension - due, NONE) if due else NONE
        else:
            extension = allowance.extension or NONE
        if allowance.late_by is not None:
            by = allowance.late_by
        elif due and (time := _from_iso(arrival.time)):
            by = time - due
        elif arrival.minutes_late is not None:
            by = arrival.minutes_late * MINUTE
        elif hand_in.file.is_late is False or self.intake.layout not in PLATFORMS:
            by = NONE
        else:
            return self._unknown(bool(hand_in.file.is_late))
        lateness = Lateness(max(by - extension, NONE), by > extension)
        lateness.penalty = lateness.days * self.daily
        if self.daily and arrival.is_disputed and allowance.late_by is None:
            lateness.question = f"two worksheets differ on its extension: {self._remedy}"
        if due:
            lateness.remark = _on_other_files(hand_in, lateness, due + extension)
        if again := _from_iso(arrival.again):
            lateness.remark = (
                f"Moodle has an upload of {written_out(again)}, but these are the files from "
                "before, and keep their time (unless this download is an old one)"
            )
        return lateness

    def _unknown(self, is_late: bool) -> Lateness:
        what = "it is late by an unknown time" if is_late else "it is not known whether it is late"
        question = f"{what}: {self._remedy}" if self.daily else ""
        return Lateness(None, is_late, question=question)

    @property
    def _remedy(self) -> str:
        remedy = "type the `days late` in extensions.csv"
        if self.intake.layout == Layout.MOODLE:
            return f"give Moodle's latest worksheet with --gradebook, or {remedy}"
        return remedy

    def running_extension(self) -> str:
        """Why work may still come, if it may, and what to do about it."""
        now = on_the_clock(datetime.now().astimezone(), self.index.options.timezone)
        allowances = *self.extensions.allowances.values(), *self.extensions.unmatched.values()
        ends = [_from_iso(self.index.extended_until), *map(self._end, allowances)]
        if (last := max(filter(None, ends), default=now)) > now:
            return f"an extension runs until {written_out(last)}. Grade again after that"
        if self.due and self.due > now:
            return f"work is not due until {written_out(self.due)}. Grade again after that"
        for name, allowance in self.extensions.unmatched.items():
            if not self._end(allowance):
                return f"{name}'s work is still to come. If it is not, delete that extension"
        return ""

    def _end(self, allowance: Allowance) -> datetime | None:
        if isinstance(allowance.extension, timedelta):
            return self.due and self.due + allowance.extension
        return allowance.extension

    def remarks(self, found: list[Lateness]) -> list[str]:
        """With the rules in force, which may have been given on an earlier run."""
        said = []
        if self.due:
            said.append(f"Work was due on {written_out(self.due)}, by the platform's clock.")
        if self.daily:
            said.append(f"Each day begun after the deadline costs {round(self.daily, 2):g} points.")
        has_times = self.index.arrivals or any(one.file.arrived for one in self.intake.hand_ins)
        is_settled = self.intake.layout in PLATFORMS and all(one.by is not None for one in found)
        if said and not has_times and not is_settled:
            said.append(f"The download gives no times, so {self._remedy}.")
        for name in self.extensions.unmatched:
            said.append(f"extensions.csv has a row for {name}, but no hand-in has that name yet.")
        return said


def _first_arrival(hand_in: HandIn) -> datetime | None:
    """To upload the very same file again does not make it any later."""
    file = hand_in.file
    if not file.arrived:
        return None
    same = (other for other in hand_in.others if other.digest == file.digest != "")
    return min([file.arrived, *(other.arrived for other in same if other.arrived)])


def _on_other_files(hand_in: HandIn, lateness: Lateness, due: datetime) -> str:
    times = {file: file.arrived.replace(second=0) for file in hand_in.others if file.arrived}
    if not lateness.is_late and any(time > due for time in times.values()):
        return "the notebook that counts was on time, but another file was not"
    if lateness.penalty and any(file.answers and time <= due for file, time in times.items()):
        return (
            "the attempt that counts has a late penalty, but an earlier one was on time (to grade "
            "that one, say so in owners.csv)"
        )
    return ""


def _from_iso(text: str) -> datetime | None:
    return datetime.fromisoformat(text) if text else None

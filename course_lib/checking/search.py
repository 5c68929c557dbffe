"""Find the faulty line of a wrong answer: the one where a small edit makes it right.

It needs no solution, and the edit itself is never shown.
"""

import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from course_lib.checking.cases import Case
from course_lib.checking.copies import Leash, Program
from course_lib.checking.edits import MOVES, edits
from course_lib.checking.judge import (
    SYMPTOMS,
    UNTOUCHED,
    agree,
    is_distinctive,
    outcome,
    spoils_input,
)
from course_lib.checking.observe import Answer, Excerpt, Fault, Observation, attempt
from course_lib.checking.recordings import Recording
from course_lib.checking.traces import digest, suspects
from course_lib.checking.verdict import SENTENCES, Verdict

SECONDS = 1.0

# Each stage is a round of edits, and the lines that it is tried on, the most suspect first.
FIRST, NEXT, REST, ALL = slice(1), slice(1, 3), slice(3, None), slice(None)
LIKELY = [(0, FIRST), (0, NEXT), (1, FIRST), (2, FIRST), (0, REST), (MOVES, ALL)]
UNLIKELY = [(1, NEXT), (2, NEXT), (3, FIRST), (1, REST), (2, REST), (3, NEXT), (3, REST)]


@dataclass
class Found:
    lines: list[str] = field(default_factory=list)  # as the student typed them
    each_is_wrong: bool = False  # as against any one of them
    mistake: str | None = None  # a recorded one, which a second slip had hidden


class Failure(NamedTuple):
    number: int  # of the first case that fails
    case: Case  # that case, with a rule's run cut short at its first wrong step


class Lead(NamedTuple):
    """An edited answer that passes the failing case, or makes only a recorded mistake there."""

    lines: list[str]
    mistake: str | None


def point_at(verdict: Verdict, recording: Recording, found: Found) -> None:
    """Put what was found into the verdict."""
    if len(found.lines) == 1 and verdict.mistake not in (None, *SYMPTOMS):
        verdict.place = SENTENCES["a mending line"].format(*found.lines)  # the cause says more
    elif len(found.lines) == 1:
        verdict.line, verdict.place = found.lines[0], SENTENCES["one line"].format(*found.lines)
    elif len(found.lines) == 2 and found.each_is_wrong:
        verdict.line, verdict.place = found.lines[0], SENTENCES["two slips"].format(*found.lines)
    elif 1 < len(found.lines) <= 3:
        verdict.place = SENTENCES["several lines"].format("` or `".join(found.lines))
    for mistake in recording.mistakes:
        if mistake.id == found.mistake and not verdict.mistake:
            verdict.mistake = mistake.id
            verdict.place += f" {SENTENCES['one of two']} {mistake.message}"


def faulty_lines(recording: Recording, answer: Answer) -> Found:
    draws = np.random.get_state()  # noqa: NPY002 (a copy may draw from the student's generator)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            redirect_stdout(Excerpt()),
            redirect_stderr(Excerpt()),
        ):
            return Search(recording, Program(answer)).run()
    except (Exception, SystemExit, KeyboardInterrupt):  # it cannot be copied, or was stopped
        return Found()
    finally:
        np.random.set_state(draws)  # noqa: NPY002


class Search:
    def __init__(self, recording: Recording, program: Program):
        self.recording, self.program = recording, program
        self.leash = Leash(SECONDS)
        self.leads: dict[int, Lead] = {}  # by the line that was edited
        self.failures: dict[tuple[str, ...], Failure | None] = {}  # by the program's lines

    def run(self) -> Found:
        lines, typed = self.program.lines, self.program.typed
        if self._failure(lines) is None:  # then the copy is not like the answer
            return Found()
        statements = [k for k in typed if not lines[k].startswith("def ")]
        if len(statements) == 1:
            return Found([typed[statements[0]]])
        self.leash.most_lines = 4000 + 5 * self.leash.lines
        if mended := self._mended_at(lines, LIKELY):
            return Found([typed[k] for k in mended])
        for k, lead in list(self.leads.items())[:2]:
            if len(mended := self._mended_at(lead.lines, LIKELY)) == 1:
                both = [typed[each] for each in sorted({k, *mended})]
                return Found(both, True, lead.mistake if mended != [k] else None)
        return Found([typed[k] for k in self._mended_at(lines, UNLIKELY)])

    def _mended_at(self, lines: list[str], plan: list[tuple[int, slice]]) -> list[int]:
        """The lines at which an edit makes the answer right, in the first stage that has any."""
        if not self.leash.has_time() or (failure := self._failure(lines)) is None:
            return []
        digests = self.recording.digests[failure.number :]
        with self.leash:
            odd, cleared = suspects(self.program, lines, failure.case, digests)
        # A far-fetched edit to a line that seems right would only make up for a slip elsewhere.
        passed_over = {*odd, *cleared} if plan is UNLIKELY else odd
        others = [k for k in sorted(self.program.typed, reverse=True) if k not in passed_over]
        order = [*odd, *[None] * (3 - len(odd)), *others]  # no line is a suspect by its place alone
        for round, places in plan:
            group = [k for k in order[places] if k is not None]
            if mended := sorted(k for k in group if self._mends(lines, failure, k, round)):
                return mended[:1] if round == MOVES else mended  # of two exchanged, either moves
        # An edit seldom gives a recorded mistake's very numbers, unless its line was wrong too.
        wrong = [k for k, lead in self.leads.items() if lead.mistake]
        return wrong if plan is UNLIKELY and len(wrong) == 1 and wrong[0] in odd else []

    def _mends(self, lines: list[str], failure: Failure, k: int, round: int) -> bool:
        """Whether one of this round's edits to line k makes the answer right."""
        number, case = failure
        recorded = {
            f"{digest(_until(mistake.outcomes[number], case).result):.7g}": mistake.id
            for mistake in self.recording.mistakes
            if mistake.id != UNTOUCHED and is_distinctive(case, mistake.outcomes[number])
        }
        may_lead = lines is self.program.lines and round != MOVES
        for edited in edits(lines, k, round) if self.leash.has_time() else ():
            if not self.leash.has_time():
                break
            seen = self._glance(edited, case)
            is_right = self._is_right(seen, number, case)
            if is_right and self._failure(edited) is None:
                return True
            left = None if seen.fault else recorded.get(f"{digest(seen.result):.7g}")
            if may_lead and (is_right or left):
                self.leads.setdefault(k, Lead(edited, None if is_right else left))
        return False

    def _failure(self, lines: list[str]) -> Failure | None:
        if tuple(lines) not in self.failures:  # a run that a judge has to score can be slow
            self.failures[tuple(lines)] = self._first_failure(lines)
        return self.failures[tuple(lines)]

    def _first_failure(self, lines: list[str]) -> Failure | None:
        for number, case in enumerate(self.recording.cases):
            if not self._is_right(seen := self._glance(lines, case), number, case):
                steps = [] if self.recording.own("judge") else range(1, case.steps)
                shorter = (replace(case, steps=count) for count in steps)
                wrong = (cut for cut in shorter if not self._is_right(seen, number, cut))
                return Failure(number, next(wrong, case))
        return None

    def _glance(self, lines: list[str], case: Case) -> Observation:
        def observer(*arguments: Any) -> Observation:
            with self.leash:
                return attempt(self.program.copy(lines), *arguments)

        seen = Observation(fault=Fault.ERROR)
        with suppress(Exception, SystemExit):  # many an edit is not even Python
            seen = outcome(self.recording, case, observer)
        if seen.fault == Fault.INTERRUPTED:
            raise KeyboardInterrupt
        return seen

    def _is_right(self, seen: Observation, number: int, case: Case) -> bool:
        pair = _until(seen, case), _until(self.recording.expected[number], case)
        return agree(self.recording, *pair) and not spoils_input(self.recording, seen)


def _until(seen: Observation, case: Case) -> Observation:
    """As much of a rule's path as the case asks for."""
    is_path = case.steps and isinstance(seen.result, np.ndarray)
    return Observation(seen.result[: case.steps]) if is_path else seen

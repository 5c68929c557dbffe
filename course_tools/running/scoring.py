"""Score one notebook: its answers run in their own process, and are judged in this one."""

import builtins
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from course_lib.checking.cases import Ask, Case, kind_of
from course_lib.checking.feedback import borrowing
from course_lib.checking.judge import judge, outcomes
from course_lib.checking.observe import Observation
from course_lib.checking.recordings import Recording
from course_lib.checking.verdict import FAULTS
from course_tools.catalog.exam import Exam
from course_tools.intake.notebooks import Cell, Unreadable
from course_tools.intake.written import without_pictures
from course_tools.running.processes import Launcher, Session, Stopped

# points; attempted; mistake, an id or None; feedback, which holds nothing of the cases;
# look, whether a person should see it
Score = dict[str, Any]
MOST_SKIPS = 3
NO_MODULE = "It needs the module `{}`, which the grader does not have."


def score(exam: Exam, cells: list[Cell], launcher: Launcher) -> dict[str, Score]:
    if not exam.relevance(cells):
        if exam.is_lecture(cells):
            raise Unreadable("it is a lecture, and not the exercise")
        raise Unreadable(f"it holds none of the problems of set {exam.name[:2]}")
    cells = [Cell(cell.kind, without_pictures(cell.text)) for cell in cells]
    with ExitStack() as stack:
        student = Student(exam, cells, launcher, stack)
        return {recording.name: student.score(recording) for recording in exam.recordings}


def _scored(feedback: str, **more: Any) -> Score:
    return dict(points=0, attempted=True, mistake=None, feedback=feedback, look=False) | more


class Student:
    """A notebook's process, started again whenever an answer takes it down."""

    def __init__(self, exam: Exam, cells: list[Cell], launcher: Launcher, stack: ExitStack):
        self.exam, self.cells, self.launcher, self.stack = exam, cells, launcher, stack
        self.session: Session | None = None
        self.running: Any = None
        self.skip: list[int] = []  # statements that hang or crash, outside any answer

    def score(self, recording: Recording) -> Score:
        while True:
            self.running = None
            try:
                return self._best_of_plans(self._session(), recording)
            except Stopped as stop:
                self.stack.close()
                self.session = None
                if not isinstance(self.running, int) or len(self.skip) == MOST_SKIPS:
                    return _scored(str(stop), look=True)
                self.skip.append(self.running)

    def _session(self) -> Session:
        if self.session is None:
            self.session = self.stack.enter_context(self.launcher.session())
            self.session.send(cells=self.cells, stubs=self.exam.stubs)
            try:
                self.session.receive()
            except Stopped:
                raise Unreadable("its code could not be read within the limits") from None
        return self.session

    def _best_of_plans(self, session: Session, recording: Recording) -> Score:
        first, plans = self._attempt(session, recording, 0)
        if first["points"] or plans != 2:
            return first
        second = self._attempt(session, recording, 1)[0]
        return second if second["points"] else first

    def _attempt(self, session: Session, recording: Recording, plan: int) -> tuple[Score, Any]:
        session.start_clock()
        session.send(define=recording.name, plan=plan, skip=self.skip)
        while "running" in (reply := session.receive()):
            self.running = reply["running"]
        self.running, plans = None, reply.get("plans")
        module = self._typed(reply.get("missing"))
        lacks = NO_MODULE.format(module) if module else ""
        if not reply.get("defined"):
            return _scored(lacks, look=True) if lacks else self._undefined(reply), plans
        session.start_clock()
        try:
            with np.errstate(all="ignore"):
                verdict = judge(recording, outcomes(recording, partial(self._observe, session)))
        except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
            raise Stopped("It returns something that the grader cannot read.") from None
        if verdict.borrowed:
            known = verdict.borrowed if self._typed(verdict.borrowed) else "optimizer"
            return _scored(borrowing(known), look=True), plans
        if lacks and "NameError" in verdict.finding or "ModuleNotFoundError" in verdict.finding:
            return _scored(f"{verdict.finding} {lacks}".strip(), look=True), plans
        about = dict(attempted=verdict.attempted, mistake=verdict.mistake)
        return _scored(verdict.summary, points=recording.points * verdict.passed, **about), plans

    def _undefined(self, reply: dict[str, Any]) -> Score:
        if reply.get("broken") is not None:
            line = self._typed(reply["broken"])
            return _scored("It has a syntax error" + (f" at the line `{line}`." if line else "."))
        if reply.get("plans"):
            error = _builtin(reply.get("error"))
            return _scored(
                f"It could not be defined as a function{error and f': {error}'}.", look=True
            )
        return _scored(FAULTS["blank"], attempted=False)

    def _typed(self, text: Any) -> str:
        """The text if the student typed it. Anything else could carry a hidden case out."""
        found = isinstance(text, str) and any(text in cell.text for cell in self.cells)
        return text[:200] if found else ""

    def _observe(self, session: Session, case: Case, ask: Ask | None) -> Observation:
        arguments = dict(case["arguments"])
        for name, value in arguments.items():
            if kind_of(value) == "oracle":  # its settings stay here
                arguments[name] = {"$make": "oracle"}
        session.send(case=dict(steps=case["steps"], arguments=arguments))
        while "ask" in (reply := session.receive()):
            try:
                assert ask is not None
                session.send(value=ask(*reply["ask"], **reply["named"]))
            except Exception as error:
                session.send(error=str(error))
        seen = reply["seen"]
        if seen["fault"] not in ("", *FAULTS):
            raise ValueError(seen["fault"])
        kept = {key: seen.get(key, []) for key in ("result", "fault", "changed", "borrowed")}
        kept["unreached"] = int(seen.get("unreached", 0))
        if "error" in seen:
            kept |= dict(error=_builtin(seen["error"]), line=self._typed(seen["line"]))
        return kept


def _builtin(name: Any) -> str:
    return name if name == "LinAlgError" or hasattr(builtins, str(name)) else ""

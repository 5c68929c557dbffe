"""Run a notebook in a student's process, and judge in this one each answer that it offers."""

import builtins
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from course_lib.checking.cases import Ask, Case, kind_of
from course_lib.checking.judge import agreement, judge, outcomes, spoils_input
from course_lib.checking.observe import Fault, Observation
from course_lib.checking.recordings import SECONDS, Recording, find
from course_lib.checking.search import Found, point_at
from course_lib.checking.verdict import TIPS, Verdict
from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.catalog.releases import was_a_demonstration
from course_tools.intake.notebooks import Cell, Unreadable
from course_tools.running import limits
from course_tools.running.jobs import Job
from course_tools.running.near_misses import near_names
from course_tools.running.processes import Launcher
from course_tools.running.session import TOO_MUCH_MEMORY, Clock, Session, Stopped
from course_tools.running.trials import Failure, Trial

MOST_FAILURES = 100
UNREADABLE = (TypeError, ValueError, LookupError, AttributeError, RecursionError)
Place = tuple[int, int]  # a cell, and a statement in it


class NotebookRunner:
    """One hand-in's runs. Its process is started again whenever something takes it down."""

    def __init__(self, exam: Exam, cells: list[Cell], modules: dict[str, str], launcher: Launcher):
        self.exam, self.cells, self.modules, self.launcher = exam, cells, modules, launcher
        self.public = {recording.name: recording for recording in exam.recordings}
        self.fresh = {recording.name: recording for recording in exam.fresh or exam.recordings}
        self.trials: dict[str, Trial] = {}  # the best of each problem
        self.failures: dict[Place, list[Failure]] = {}  # in the latest run
        self.stopped_statements: dict[Place, Stopped] = {}
        self.stopped_answers: set[tuple[str, str]] = set()
        self.found: dict[tuple[str, ...], Found] = {}  # in each wrong answer
        self.searching = False
        self.reached: set[Place] = set()
        self.place: Place = (len(cells), 0)
        self.forgiving = False
        typed = [cell.text.strip() for cell in cells]
        self.demonstrations = [
            text
            for text in typed
            if text in map(str.strip, exam.demonstrations) or was_a_demonstration(text, exam.name)
        ]
        self.near_names = near_names(exam, cells)
        self.misnamed: dict[str, str] = {}  # of those functions, one that would have passed

    def run(self, forgiving: bool = False) -> list[Failure]:
        """Go through the whole notebook, and return what failed in the student's own cells."""
        self.forgiving = forgiving
        texts = [*(cell.text for cell in self.cells), *self.modules.values()]
        plots = any("matplotlib" in text for text in texts)
        for _ in range(limits.MOST_RESTARTS):
            with self.launcher.session(plots) as session:
                if self._follow(session):
                    return [failure for found in self.failures.values() for failure in found]
        raise Unreadable(f"its cells hung or crashed {limits.MOST_RESTARTS} times")

    @property
    def _earned(self) -> list[str]:
        return [name for name, trial in self.trials.items() if trial.earned]

    def _follow(self, session: Session) -> bool:
        """Whether the notebook got to its end."""
        job = Job(list(self.cells), self.exam.stubs, self.demonstrations, self.modules)
        job.stopped, job.forgiving = list(map(list, self.stopped_statements)), self.forgiving
        job.near_names = self.near_names
        session.send(**vars(job))
        self.failures, answer, near = {}, None, ""
        try:
            while "done" not in (message := session.receive()):
                if "answer" in message:
                    answer = str(message["answer"]).removeprefix(f"{self.exam.name}/")
                    identity = answer, str(message["identity"])
                    if near := message["near"]:
                        self._try_misnamed(session, identity, near)
                        verdict = None
                    else:
                        verdict = self._serve(session, identity, bool(message["wants_verdict"]))
                    session.send(verdict=verdict, earned=self._earned)
                    answer = None
                else:
                    self._note(session, message)
            return True
        except UNREADABLE:
            stop = Stopped("returns something that the grader cannot read")
        except Stopped as stopped:
            stop = stopped
        if stop.clock is session.whole:
            raise Unreadable(f"its cells take more than {limits.NOTEBOOK_SECONDS:g} s")
        if self.searching:  # an edited copy did it, which is not held against the student
            self.searching = False
        elif answer is not None and answer in self.public and stop.clock in (None, session.answer):
            self.stopped_answers.add(identity)
            failure = Failure(stopped=stop.reason)
            cause = "Is there an endless loop?" if stop.clock else ""
            verdict = Verdict(answer, finding=f"It {stop.reason}.", cause=cause)
            verdict.refer_to(self.public[answer])
            if not near:
                self._keep(Trial(verdict, failure=failure))
        else:
            self.stopped_statements[self.place] = stop
        return False

    def _note(self, session: Session, message: dict[str, Any]) -> None:
        if "running" in message:
            self.place = int(message["running"][0]), int(message["running"][1])
            slow = sum(stop.clock is not None for stop in self.stopped_statements.values())
            patient = slow < limits.MOST_SLOW_STATEMENTS or self.place in self.reached
            session.statement = Clock(limits.STATEMENT_SECONDS if patient else SECONDS)
            if len(self.reached) < 100_000:
                self.reached.add(self.place)
        elif "overused" in message:
            raise (None if message.get("memory") else session.overuse()) or Stopped(TOO_MUCH_MEMORY)
        else:
            cell = int(message["failed"][0])
            place = cell, int(message["failed"][1])
            is_own = self.cells[cell].text.strip() not in self.demonstrations
            if not is_own or self.cells[cell].kind != "code" or len(self.failures) > MOST_FAILURES:
                return
            failure = self._failure(message["error"], message["text"])
            failure.cell, failure.line = cell, self._typed(message["line"])
            failure.caught = bool(message["caught"])
            failure.names = [str(name) for name in message["names"][:200]]
            if place in self.stopped_statements:
                failure.stopped = self.stopped_statements[place].reason
            self.failures[place] = [*self.failures.get(place, [])[:20], failure]

    def _serve(
        self, session: Session, identity: tuple[str, str], wants_verdict: bool
    ) -> Verdict | None:
        name = identity[0]
        if name not in self.public:
            return self._of_another_set(session, name)
        verdict = Verdict(name)
        if identity not in self.stopped_answers:
            if is_open := name not in self._earned:
                trial = self._try(session, self.fresh[name])
                trial.earned = trial.verdict.passed and not trial.verdict.borrowed
                is_open = not trial.earned
                if trial.earned:
                    self._keep(trial)
            if is_open or wants_verdict:
                # Feedback comes from the cases that the student has, so it reveals no fresh one.
                trial = self._try(session, self.public[name])
                verdict = replace(trial.verdict, paths=None)
            if is_open:
                session.send(uses=True)
                reply = session.receive()
                trial.lacks += map(str, reply["lacks"])
                trial.uses = [*map(str, reply["uses"]), *trial.lacks]
                self._keep(trial)
                if trial.verdict.needs_a_search and not trial.verdict.borrowed:
                    self._search(session, identity, trial.verdict)
        return verdict

    def _search(self, session: Session, identity: tuple[str, str], verdict: Verdict) -> None:
        """Have the student's process look for the faulty line, once for each answer."""
        recording, key = self.exam.whole(self.public[verdict.name]), (*identity, verdict.message)
        if key not in self.found:
            self.found[key], self.searching = Found(), True
            session.answer = Clock(2 * SECONDS)
            session.send(search=recording)
            found = Found(**session.receive()["found"])
            session.answer, self.searching = None, False
            if all(map(self._typed, found.lines)):
                self.found[key] = found
        named = verdict.mistake
        point_at(verdict, recording, self.found[key])
        verdict.mistake = named  # a name can earn points, so it is never taken on the child's word

    def _of_another_set(self, session: Session, name: str) -> Verdict | None:
        try:
            return replace(self._try(session, find(name)).verdict, paths=None)
        except CourseError:
            return None

    def _try_misnamed(self, session: Session, identity: tuple[str, str], near: str) -> None:
        name = identity[0]
        is_open = name not in self._earned
        if is_open and near in self.near_names[name] and identity not in self.stopped_answers:
            verdict = self._try(session, self.fresh[name]).verdict
            if verdict.passed and not verdict.borrowed:
                self.misnamed[name] = near

    def _keep(self, trial: Trial) -> None:
        """Of two that rank alike, the later is kept."""
        trial.forgiven, known = self.forgiving, self.trials.get(trial.verdict.name)
        if known is None or trial.rank >= known.rank:
            self.trials[trial.verdict.name] = trial

    def _try(self, session: Session, recording: Recording) -> Trial:
        trial = Trial(Verdict(recording.name))
        session.answer = Clock(SECONDS)
        with np.errstate(all="ignore"):
            if recording.own("oracle"):
                seen = outcomes(recording, partial(self._observe_with_oracle, session, trial))
            else:  # all at once, which spares a wait for each
                session.send(cases=[replace(case, about="") for case in recording.cases])
                received = iter([self._receive(session, trial, None) for _ in recording.cases])
                seen = outcomes(recording, lambda *_: next(received))
            session.answer = None
            if recording is self.public.get(recording.name) and not _is_right(recording, seen):
                recording = self.exam.whole(recording)
            trial.verdict = judge(recording, seen)
        if trial.verdict.borrowed:
            trial.verdict.borrowed = self._typed(trial.verdict.borrowed) or "optimizer"
        return trial

    def _observe_with_oracle(
        self, session: Session, trial: Trial, case: Case, ask: Ask | None
    ) -> Observation:
        arguments = dict(case.arguments)
        for name, value in arguments.items():
            if kind_of(value) == "oracle":  # its settings stay here
                arguments[name] = {"$make": "oracle"}
        session.send(cases=[replace(case, about="", arguments=arguments)])
        return self._receive(session, trial, ask)

    def _receive(self, session: Session, trial: Trial, ask: Ask | None) -> Observation:
        while "ask" in (reply := session.receive()):
            try:
                assert ask is not None
                session.send(value=ask(*reply["ask"], **reply["named"]))
            except Exception as error:
                session.send(error=str(error))
        seen = Observation(**reply["seen"])
        if seen.fault == Fault.FACT:  # only a judge may say that
            raise ValueError(seen.fault)
        if seen.fault == Fault.INTERRUPTED:  # by its own `raise`, since no person is there
            seen.fault, seen.error = Fault.ERROR, "KeyboardInterrupt"
        if seen.error == "MemoryError":
            raise Stopped(TOO_MUCH_MEMORY)
        if undefined := re.match(r"name '(\w+)' is not defined", seen.text):
            trial.lacks.append(undefined[1])
        failure = self._failure(seen.error, seen.text)
        if failure.error and not trial.failure.may_be_ours:
            trial.failure = failure
        text = next((words for words in TIPS if words in seen.text), "")  # enough to choose a tip
        return replace(
            seen, error=failure.error, line=self._typed(seen.line), text=text, printed=""
        )

    def _failure(self, error: Any, text: Any) -> Failure:
        failure = Failure(error if error == "LinAlgError" or hasattr(builtins, error) else "")
        if missing := re.match(r"No module named '([\w.]+)'", text):
            failure.module = self._typed(missing[1])
        return failure

    def _typed(self, text: Any) -> str:
        """The text if the student typed it. Anything else could carry a fresh case out."""
        found = isinstance(text, str) and any(text in cell.text for cell in self.cells)
        return text[:200] if found else ""


def _is_right(recording: Recording, seen: list[Observation]) -> bool:
    is_spoilt = any(spoils_input(recording, each) for each in seen)
    return not is_spoilt and all(agreement(recording, seen, recording.expected))

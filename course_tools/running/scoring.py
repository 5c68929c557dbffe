"""Score one notebook, and say why any lost point was lost."""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum

from course_lib.checking.observe import Fault
from course_lib.checking.recordings import Recording
from course_lib.checking.verdict import FAULTS, borrowing
from course_tools.catalog.exam import Exam
from course_tools.catalog.releases import unstamped_versions, versions_in
from course_tools.intake.attempts import content_of, is_lecture
from course_tools.intake.notebooks import (
    Cell,
    Unreadable,
    cells_of,
    mentions,
    passes_shown,
    text_in,
)
from course_tools.intake.written import without_pictures
from course_tools.running.names import EVERYTHING
from course_tools.running.near_misses import meant
from course_tools.running.notebook_runs import NotebookRunner
from course_tools.running.processes import Launcher
from course_tools.running.trials import Failure, Trial

# What the student's process itself reports of a case could carry a fresh one out.
OURS_TO_SHOW = ("case", "inputs", "expected", "state", "setting", "tip")


class Reason(StrEnum):
    """Why a person should look at a score."""

    FORGIVEN = "forgiven"  # it was earned, though not by the notebook as it was saved
    BORROWED = "borrowed"
    STOPPED = "stopped"
    SURROUNDINGS = "surroundings"
    PASSED_WHEN_SAVED = "passed when saved"
    PASSES_CHECK = "passes check"
    MISNAMED = "misnamed"  # a right function has another name
    NEAR_NAME = "near name"  # a wrong one has nearly the right name
    CHANGED = "changed"
    FELL = "fell"

    @property
    def unsettles(self) -> bool:
        """Whether the score may be wrong, and so waits for a person."""
        return self not in (Reason.FORGIVEN, Reason.BORROWED, Reason.STOPPED, Reason.NEAR_NAME)


@dataclass
class Doubt:
    reason: Reason
    text: str


@dataclass
class Score:
    passed: bool
    feedback: str  # it holds nothing of the fresh cases
    attempted: bool = True
    mistake: str | None = None
    doubts: list[Doubt] = field(default_factory=list)
    line: str | None = None  # the student's own, which is probably at fault
    details: list[tuple[str, str]] = field(default_factory=list)  # as `check` lists them

    @property
    def told(self) -> str:
        """The feedback with every doubt, for where no instructor's report stands beside it."""
        more = (doubt.text for doubt in self.doubts if doubt.text not in self.feedback)
        return " ".join([self.feedback, *more])

    def has(self, reason: Reason) -> bool:
        return any(doubt.reason == reason for doubt in self.doubts)


@dataclass
class Scores:
    by_problem: dict[str, Score]
    failed_cells: list[str]  # a sentence for each


def score(
    exam: Exam, data: bytes, launcher: Launcher, modules: dict[str, str] | None = None
) -> Scores:
    """Run the notebook as it was saved; and again forgivingly, if that could earn more."""
    cells = [Cell(cell.kind, without_pictures(cell.text)) for cell in _as_run(cells_of(data))]
    if is_lecture(exam, cells):
        raise Unreadable("it is a lecture, and not the exercise")
    if not content_of(exam, cells):
        raise Unreadable(f"it holds none of the problems of {exam.name}")
    runner = NotebookRunner(exam, cells, modules or {}, launcher)
    failures = runner.run()
    as_saved = [failure for failure in failures if not failure.caught]
    lost = [name for name in exam.stubs if not _earned(runner.trials.get(name))]
    shown = passes_shown(data) if lost else set()
    if any(as_saved or name in shown or _may_be_hidden(name, runner) for name in lost):
        failures = runner.run(forgiving=True)

    scores = {
        name: _score(runner.public[name], runner.trials.get(name), failures, cells)
        for name in exam.stubs
    }
    released = (versions_in(text_in(data)) or unstamped_versions(exam.name)) if lost else {}
    for name, got in scores.items():
        if got.has(Reason.FORGIVEN) and as_saved and as_saved[0].may_be_ours:
            scores[name] = Score(True, "Passed.")  # it may well run whole on the student's computer
        if not got.passed:
            _cast_the_last_net(name, got, runner, name in shown, released)
    by_cell = {failure.cell: failure for failure in reversed(as_saved)}
    sentences = [f"Cell {_told(by_cell[cell], cells)}." for cell in sorted(by_cell)[:10]]
    return Scores(scores, sentences)


def _as_run(cells: list[Cell]) -> list[Cell]:
    """A script is parted where its export marks the cells. nbgrader's call of us is left out."""
    if any(cell.kind == "comment" for cell in cells):
        parts = re.split(r"^# (?:In\[.{0,9}\]:|%%.*)$", cells[0].text, flags=re.M)
        return [Cell("code", part) for part in parts] + cells[1:]
    return [Cell("text", "") if ".hosted import require" in cell.text else cell for cell in cells]


def _earned(trial: Trial | None) -> bool:
    return trial is not None and trial.earned


def _may_be_hidden(name: str, runner: NotebookRunner) -> bool:
    """Whether the notebook may hold an answer, or a part of one, that Jupyter would not reach."""
    trial, definitions = runner.trials.get(name), mentions(runner.cells, name)
    if trial is None:
        return definitions > 0
    return definitions > 1 or bool(trial.lacks or trial.verdict.borrowed)


def _score(
    recording: Recording, trial: Trial | None, failures: list[Failure], cells: list[Cell]
) -> Score:
    if trial and trial.earned:
        if not trial.forgiven:
            return Score(True, "Passed.")
        text = "Passed, though not when the notebook is run from top to bottom."
        return Score(True, text, doubts=[Doubt(Reason.FORGIVEN, text)])
    if trial and trial.verdict.borrowed:
        text = borrowing(trial.verdict.borrowed)
        return Score(False, text, doubts=[Doubt(Reason.BORROWED, text)])

    causes = _depended_on(recording.name, trial, failures)
    if trial and trial.verdict.attempted:
        got = _wrong(trial, causes, cells)
    elif causes:
        text = f"It was never defined, because cell {_told(causes[0], cells)}."
        got = Score(False, text, line=causes[0].line or None)
    else:
        blank = trial.verdict.summary if trial else FAULTS[Fault.BLANK]
        return Score(False, f"{blank} {recording.pointer()}".strip(), False)
    ours = [failure for failure in causes if failure.may_be_ours or failure.stopped]
    if ours or (trial and trial.failure.may_be_ours):
        got.doubts.append(Doubt(Reason.SURROUNDINGS, got.feedback))
    return got


def _wrong(trial: Trial, causes: list[Failure], cells: list[Cell]) -> Score:
    """An answer that was tried, and earns nothing."""
    verdict, failure = trial.verdict, trial.failure
    if failure.stopped:
        verdict = replace(verdict, pointer="")  # no lecture is about an endless loop
    details = [(label, text) for label, text in verdict.details if label in OURS_TO_SHOW]
    got = Score(False, verdict.summary, True, verdict.mistake, [], verdict.line, details)
    if failure.error and (causes or failure.may_be_ours):
        got.feedback = verdict.finding  # the cause lies outside the answer
    if verdict.passed:
        got.feedback = "It passes the cases of `check`, but not new cases of the same kind."
        got.doubts.append(Doubt(Reason.PASSES_CHECK, got.feedback))
    if failure.stopped:
        got.doubts.append(Doubt(Reason.STOPPED, got.feedback))
    if failure.module:
        got.feedback += f" It {_lacks(failure.module)}."
    if causes:
        got.feedback += f" It depends on cell {_told(causes[0], cells, 'which ')}."
    return got


def _depended_on(name: str, trial: Trial | None, failures: list[Failure]) -> list[Failure]:
    """The failed statements that share a name with the answer, or with another of them."""
    is_defined = trial is not None and trial.verdict.attempted
    needed = set(trial.uses) - {name} if trial and is_defined else {name}
    if not is_defined or (trial and trial.lacks):
        needed.add(EVERYTHING)
    causes = []
    raises = trial is not None and bool(trial.failure.error)
    for failure in reversed([failure for failure in failures if raises or not failure.caught]):
        imports_it = bool(failure.module) and name in failure.names
        redefines = imports_it or (failure.is_syntax_error and failure.names == [name])
        only_calls_it = name in failure.names and not redefines and trial is not None
        if redefines or (needed & set(failure.names) and not only_calls_it):
            causes.append(failure)
            needed |= set(failure.names)
    return causes[::-1]


def _told(failure: Failure, cells: list[Cell], joint: str = "") -> str:
    """As in: 3 (`import torch`) needs the module …"""
    opening, *below = cells[failure.cell].text.strip().replace("`", "'").splitlines() or [""]
    if failure.stopped:
        what = failure.stopped
    elif failure.module:
        what = _lacks(failure.module)
    elif failure.is_syntax_error:
        what = "has a wrong indent" if failure.is_about_an_indent else "has a syntax error"
        what += f" at the line `{failure.line}`" if failure.line else ""
    else:
        what = f"raised {failure.error or 'an error'}"
    shown = f"{opening[:40]} …" if below or len(opening) > 40 else opening
    return f"{failure.cell + 1} (`{shown}`){', ' if joint else ' '}{joint}{what}"


def _lacks(module: str) -> str:
    return f"needs the module `{module}` that the grader lacks"


def _cast_the_last_net(
    name: str, got: Score, runner: NotebookRunner, shown: bool, released: dict[str, str]
) -> None:
    """Flag a loss that the file itself gives cause to doubt."""
    version = runner.exam.versions[name]
    if released and name not in released and not mentions(runner.cells, name):
        text = "This problem was added after the notebook was released."
    elif got.attempted and released.get(name, version) != version:
        text = "This problem has changed since the notebook was released."
    else:
        text = ""
    if text:
        got.feedback += f" {text}"
        got.doubts.append(Doubt(Reason.CHANGED, text))
    if shown and not got.has(Reason.BORROWED):
        text = "It loses its points, although the saved notebook shows that its check passed."
        got.doubts.append(Doubt(Reason.PASSED_WHEN_SAVED, text))
    alike = [near for near in runner.near_names[name] if meant(near, runner.exam) == name]
    if name in runner.misnamed:
        text = f"The function `{runner.misnamed[name]}` is right, but was never handed to `check`."
        got.doubts.append(Doubt(Reason.MISNAMED, text))
    elif alike and not got.attempted:
        text = f"There is a function `{alike[0]}`, but the answer must be called `{name}`."
        got.doubts.append(Doubt(Reason.NEAR_NAME, text))
    else:
        return
    got.feedback = f"{got.feedback} {text}" if got.attempted else text

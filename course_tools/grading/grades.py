"""Each student's standing: the machine's result, joined with a person's marks and overrides."""

from dataclasses import dataclass, field

from course_tools.catalog.exam import Exam
from course_tools.grading.essays import Essay
from course_tools.grading.lateness import Lateness
from course_tools.grading.records import GRADED, Result
from course_tools.grading.sheets import Sheet, table
from course_tools.grading.works import GROUP, WHOLE, Mark
from course_tools.intake.hand_ins import HandIn

NAME = "[name]"  # stands for a student's own on the marking pages


@dataclass
class Note:
    """A reason for a look. One that `withholds` also keeps the grade out of the gradebook."""

    text: str
    withholds: bool = False
    link: str = ""  # a page that shows more, by its address in the grading folder
    is_on_the_file: bool = False  # so that setting the whole score deals with it


@dataclass
class Grade:
    exam: Exam
    hand_in: HandIn
    result: Result
    essays: dict[str, Essay]
    marks: dict[str, Mark] = field(default_factory=dict)  # by written question, problem, or WHOLE
    group_marks: dict[str, Mark] = field(default_factory=dict)  # for its mistake, by problem
    late: Lateness = field(default_factory=Lateness)
    roster_question: str = ""
    further_notes: list[Note] = field(default_factory=list)  # from a look at the whole class
    done: set[str] = field(default_factory=set)  # the notes that are ticked off
    called: str = ""  # the name on the student's own page

    def marked(self, item: str) -> float | None:
        return self.marks[item].value if item in self.marks else None

    def earned(self, problem: str) -> float | None:
        score = self.result.scores.get(problem)
        if score is None:
            return None
        return self.exam.earned(problem, score.passed, score.mistake)

    def points(self, problem: str) -> float | None:
        """The student's own mark; or else their group's; or else what the code earns."""
        marks = (self.marks.get(problem), self.group_marks.get(problem))
        given = (mark.value for mark in marks if mark and mark.value is not None)
        return next(given, self.earned(problem))

    @property
    def wrong_code(self) -> list[str]:
        """The problems that a person may give part of the points for."""
        scores = self.result.scores.items()
        doubted = (name for name, got in scores if any(d.reason.unsettles for d in got.doubts))
        return list(dict.fromkeys([*self.result.code, *doubted]))

    def group(self, problem: str) -> str:
        """The id of those with the same mistake, if it has a name."""
        mistake = self.result.scores[problem].mistake if problem in self.result.code else None
        return GROUP + mistake if mistake else ""

    @property
    def all_marks(self) -> list[tuple[str, Mark]]:
        shared = self.group_marks.items()
        return [*self.marks.items(), *((i, m) for i, m in shared if self.marked(i) is None)]

    def comment(self, item: str) -> str:
        said = (mark.comment for name, mark in self.all_marks if name == item and not mark.is_open)
        return "\n".join(filter(None, said)).replace(NAME, self.called)

    def is_open(self, item: str) -> bool:
        """Whether its points still wait for a person."""
        if item in self.unmarked or any(m.is_open for name, m in self.all_marks if name == item):
            return True
        score = self.result.scores.get(item)
        is_set = self.marked(item) is not None or self.marked(WHOLE) is not None
        return bool(score and not is_set and any(doubt.reason.unsettles for doubt in score.doubts))

    @property
    def overridden(self) -> list[str]:
        return [problem for problem in self.exam.stubs if self.marked(problem) is not None]

    @property
    def score(self) -> float | None:
        if self.marked(WHOLE) is not None:
            return self.marked(WHOLE)
        if self.result.status != GRADED and not self.overridden:
            return None
        return sum(self.points(problem) or 0 for problem in self.exam.stubs)

    @property
    def unmarked(self) -> list[str]:
        return [q for q, essay in self.essays.items() if essay and self.marked(q) is None]

    @property
    def before_penalty(self) -> float | None:
        """With the written marks; None while any part is missing."""
        if self.score is None or self.unmarked:
            return None
        return self.score + sum(self.marked(question) or 0 for question in self.exam.questions)

    @property
    def penalty(self) -> float:
        whole = self.before_penalty
        return self.late.penalty if whole is None else min(self.late.penalty, whole)

    @property
    def total(self) -> float | None:
        whole = self.before_penalty
        return None if whole is None else whole - self.penalty

    @property
    def is_final(self) -> bool:
        return self.total is not None and not self.is_withheld

    def has_dealt_with(self, note: Note) -> bool:
        return note.text in self.done or (note.is_on_the_file and self.marked(WHOLE) is not None)

    @property
    def notes(self) -> list[Note]:
        notes = [
            Note(text, is_on_the_file=True) for text in self.hand_in.notes + self.result.remarks
        ]
        if (rival := self.hand_in.rival) and self.marked(WHOLE) is None:
            text = f"{rival.path} answers more problems: say which file `counts` in owners.csv"
            notes.append(Note(text, True, "owners.csv"))
        if self.roster_question:
            notes.append(Note(self.roster_question))
        notes += self._on_the_file() + self._on_the_scores() + self._on_the_marks()
        if self.late.question:
            notes.append(Note(self.late.question, True, "extensions.csv"))
        if self.late.remark:
            notes.append(Note(self.late.remark))
        return notes + self.further_notes

    @property
    def is_withheld(self) -> bool:
        return any(note.withholds for note in self.notes)

    def _on_the_file(self) -> list[Note]:
        result = self.result
        if result.unknown_checks:
            text = f"it checks {', '.join(result.unknown_checks)}, which this set lacks"
            return [Note(text, is_on_the_file=True)]
        if result.status == GRADED:
            return []
        if self.score is None:
            return [Note(result.status)]
        unseen = [name for name, essay in self.essays.items() if not essay]
        if self.marked(WHOLE) is None:
            unseen += self.exam.stubs
        names = ", ".join(name for name in unseen if self.marked(name) is None)
        return [Note(f"{names}: 0 until marked, as the file was not read")] if names else []

    def _on_the_scores(self) -> list[Note]:
        """A score that a person has set needs no further look."""
        if self.marked(WHOLE) is not None:
            return []
        scores, alike = self.result.scores, dict[tuple[str, bool], list[str]]()
        for name in (name for name in scores if name not in self.overridden):
            for doubt in scores[name].doubts:
                alike.setdefault((doubt.text, doubt.reason.unsettles), []).append(name)
        notes = [
            Note(f"{', '.join(names)}: {text}", waits) for (text, waits), names in alike.items()
        ]
        if scores and not self.overridden and not any(s.attempted for s in scores.values()):
            text = "the exercise is untouched: was the wrong file handed in?"
            notes.append(Note(text, withholds=not any(self.essays.values())))
        return notes

    def _on_the_marks(self) -> list[Note]:
        notes = []
        for item, mark in self.all_marks:
            if mark.conflict:
                notes.append(Note(f"{item}: the marks conflict, as {mark.conflict}", True))
            elif mark.flagged:
                what = "" if item in self.exam.questions else "the code or its result has "
                text = f"{what}changed since it was marked, so check the mark and clear its flag"
                notes.append(Note(f"{item}: {text}", True))
            is_own_override = mark is self.marks.get(item) and item not in self.exam.questions
            if mark.is_rescaled and is_own_override:
                was = f"{mark.typed:g} out of {mark.out_of:g}"
                notes.append(Note(f"{item}: the override of {was} is rescaled to {mark.worth:g}"))
        if self.marked(WHOLE) is not None and self.overridden:
            names = ", ".join(self.overridden)
            notes.append(Note(f"the whole score is overridden, and so is {names}: keep one", True))
        return notes


def grades_sheet(exam: Exam, grades: list[Grade]) -> Sheet:
    first = ["student", "file", "status", "score", "max_score"]
    last = ["total", "late", "notes", "final"]
    has_penalties = any(grade.late.penalty for grade in grades)
    if has_penalties:
        last.insert(0, "penalty")
    items = [*exam.questions, *exam.stubs]
    header = first + [f"{item} (problem)" if item in first + last else item for item in items]
    rows = (
        [
            grade.hand_in.student,
            str(grade.hand_in.file.path),
            grade.result.status,
            grade.score,
            exam.points,
            *map(grade.marked, exam.questions),
            *map(grade.points, exam.stubs),
            *([grade.penalty] if has_penalties else []),
            grade.total,
            grade.late.shown,
            "; ".join(note.text for note in grade.notes),
            "yes" if grade.is_final else "no",
        ]
        for grade in grades
    )
    return table(header + last, rows)

"""Each student's standing: the machine's result, joined with a person's marks and overrides."""

from dataclasses import dataclass, field

from course_tools.catalog.exam import Exam
from course_tools.grading.essays import Essay, essay_of
from course_tools.grading.marks import Key, Mark, MarkSheets, Work
from course_tools.grading.records import GRADED, Result, digest_of
from course_tools.grading.sheets import Sheet, table
from course_tools.grading.store import Store
from course_tools.intake.hand_ins import HandIn

WHOLE = "score"  # the item of overrides.csv that stands for all the autograded problems


@dataclass
class Note:
    """A reason for a look. One that `withholds` also keeps the grade out of the gradebook."""

    text: str
    withholds: bool = False


@dataclass
class Grade:
    exam: Exam
    hand_in: HandIn
    result: Result
    essays: dict[str, Essay]
    marks: dict[str, Mark] = field(default_factory=dict)  # by written question, problem, or WHOLE
    roster_question: str = ""

    def marked(self, item: str) -> float | None:
        return self.marks[item].value if item in self.marks else None

    def earned(self, problem: str) -> float | None:
        score = self.result.scores.get(problem)
        if score is None:
            return None
        return self.exam.weights[problem] if score.passed else 0

    def points(self, problem: str) -> float | None:
        given = self.marked(problem)
        return self.earned(problem) if given is None else given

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
    def total(self) -> float | None:
        """With the written marks; None while any part is missing."""
        if self.score is None or self.unmarked:
            return None
        return self.score + sum(self.marked(question) or 0 for question in self.exam.questions)

    @property
    def notes(self) -> list[Note]:
        notes = [Note(text) for text in self.hand_in.notes + self.result.remarks]
        if self.roster_question:
            notes.append(Note(self.roster_question))
        notes += self._on_the_file() + self._on_the_scores() + self._on_the_marks()
        return notes

    @property
    def is_withheld(self) -> bool:
        return any(note.withholds for note in self.notes)

    def _on_the_file(self) -> list[Note]:
        result = self.result
        if result.unknown_checks:
            return [Note(f"it checks {', '.join(result.unknown_checks)}, which this set lacks")]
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
        for item, mark in self.marks.items():
            if mark.flagged:
                notes.append(Note(f"{item}: changed since it was marked, so clear its flag", True))
            if mark.is_rescaled and item not in self.exam.questions:
                was = f"{mark.typed:g} out of {mark.out_of:g}"
                notes.append(Note(f"{item}: the override of {was} is rescaled to {mark.worth:g}"))
        if self.marked(WHOLE) is not None and self.overridden:
            names = ", ".join(self.overridden)
            notes.append(Note(f"the whole score is overridden, and so is {names}: keep one", True))
        return notes


def mark_sheets(store: Store, exam: Exam, hand_ins: list[HandIn]) -> list[MarkSheets]:
    written = {name: question.points for name, question in exam.questions.items()}
    return [
        MarkSheets(store, "marks", written, hand_ins),
        MarkSheets(store, "overrides", {WHOLE: exam.points} | exam.weights, hand_ins),
    ]


def join(
    store: Store, exam: Exam, hand_ins: list[HandIn], results: list[Result]
) -> tuple[list[Grade], list[str]]:
    """The grades, and remarks on the whole class. The sheets of marks are brought up to date."""
    grades = {}
    for hand_in, result in zip(hand_ins, results, strict=True):
        essays = {name: essay_of(hand_in, result, exam, name) for name in exam.questions}
        grades[hand_in.id] = Grade(exam, hand_in, result, essays)
    written, overrides = sheets = mark_sheets(store, exam, hand_ins)
    marks = written.update(_written_work(grades)) | overrides.update(_autograded_work(grades))
    for (id, item), mark in marks.items():
        if id in grades:
            grades[id].marks[item] = mark

    remarks = []
    for item, now in (pair for sheet in sheets for pair in sheet.worth.items()):
        before = store.index.points.get(item, [now])
        if before[-1] != now and item != WHOLE:
            remarks.append(f"{item} was worth {before[-1]:g}, and is now worth {now:g}.")
        store.index.points[item] = [*(points for points in before if points != now), now]
    given = {key: mark for key, mark in marks.items() if mark.typed is not None}
    store.index.out_of = {" ".join(key): mark.out_of for key, mark in given.items()}
    for item, out_of in sorted({(i, m.out_of) for (_, i), m in given.items() if m.is_rescaled}):
        now = store.index.points[item][-1]
        remarks.append(
            f"Marks for {item} that were given out of {out_of:g} are rescaled to {now:g}."
        )
    for id in sorted({id for id, _ in marks} - grades.keys()):
        remarks.append(f"There are marks for {id}, who has no hand-in in this run. They are kept.")
    return list(grades.values()), remarks


def _written_work(grades: dict[str, Grade]) -> dict[Key, Work]:
    return {
        (id, name): Work(essay.shown, essay.version)
        for id, grade in grades.items()
        for name, essay in grade.essays.items()
    }


def _autograded_work(grades: dict[str, Grade]) -> dict[Key, Work]:
    """A problem has a row of its own once its score waits for a person."""
    works = {}
    for id, grade in grades.items():
        result = grade.result
        version = "v" + digest_of(result.file if result.status == GRADED else result.status)
        earned = sum(grade.earned(name) or 0 for name in result.scores)
        shown = f"autograded: {earned:g}" if result.status == GRADED else result.status
        works[id, WHOLE] = Work(shown, version)
        for name in grade.exam.stubs:
            if score := result.scores.get(name):
                waits = any(doubt.reason.unsettles for doubt in score.doubts)
                works[id, name] = Work(f"autograded: {grade.earned(name):g}", version, waits)
            else:
                works[id, name] = Work(shown, version, listed=False)
    return works


def grades_sheet(exam: Exam, grades: list[Grade]) -> Sheet:
    first, last = ["student", "file", "status", "score", "max_score"], ["total", "notes"]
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
            grade.total,
            "; ".join(note.text for note in grade.notes),
        ]
        for grade in grades
    )
    return table(header + last, rows)

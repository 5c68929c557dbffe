"""Each student's standing: the machine's result, joined with a person's marks and overrides."""

from dataclasses import dataclass, field
from pathlib import Path

from course_tools.catalog.exam import Exam
from course_tools.grading.essays import Essay, essay_of
from course_tools.grading.marks import Mark, MarkSheet, Work
from course_tools.grading.results import Result, digest_of
from course_tools.grading.sheets import Sheet, table
from course_tools.intake.hand_ins import HandIn

WHOLE = "score"  # the item of overrides.csv that stands for all the autograded problems


@dataclass
class Grade:
    hand_in: HandIn
    result: Result
    essays: dict[str, Essay]
    marks: dict[str, Mark] = field(default_factory=dict)  # by written question, problem, or WHOLE
    notes: list[str] = field(default_factory=list)

    def marked(self, item: str) -> float | None:
        return self.marks[item].value if item in self.marks else None

    def points(self, problem: str) -> float | None:
        given = self.marked(problem)
        return self.result["scores"].get(problem, {}).get("points") if given is None else given

    @property
    def score(self) -> float | None:
        if self.marked(WHOLE) is not None or not self.result["scores"]:
            return self.marked(WHOLE)
        return sum(self.points(problem) or 0 for problem in self.result["scores"])

    @property
    def unmarked(self) -> list[str]:
        return [q for q, essay in self.essays.items() if essay and self.marked(q) is None]

    @property
    def flagged(self) -> list[str]:
        return [item for item, mark in self.marks.items() if mark.flagged]

    def total(self, exam: Exam) -> float | None:
        """With the written marks; None while any part is missing."""
        if self.score is None or self.unmarked:
            return None
        return self.score + sum(self.marked(question) or 0 for question in exam.questions)


def most(exam: Exam) -> float:
    return exam.points + sum(question["points"] for question in exam.questions.values())


def mark_sheets(folder: Path, exam: Exam) -> tuple[MarkSheet, MarkSheet]:
    written = {name: question["points"] for name, question in exam.questions.items()}
    problems = {WHOLE: exam.points} | {r.name: r.points for r in exam.recordings}
    return MarkSheet(folder / "marks.csv", written), MarkSheet(folder / "overrides.csv", problems)


def join(folder: Path, exam: Exam, hand_ins: list[HandIn], results: list[Result]) -> list[Grade]:
    answers, scores, grades = {}, {}, []
    for hand_in, result in zip(hand_ins, results, strict=True):
        essays = {name: essay_of(hand_in, result, exam, name) for name in exam.questions}
        grades.append(Grade(hand_in, result, essays))
        for name, essay in essays.items():
            version = f"v{essay.digest}-{digest_of(''.join(essay.sources))}"
            answers[hand_in.id, name] = Work(hand_in.student, essay.shown, version)
        earned = {name: score["points"] for name, score in result["scores"].items()}
        version = "v" + digest_of(result.get("file") or result["status"])
        shown = f"autograded: {sum(earned.values()):g}" if earned else result["status"]
        scores[hand_in.id, WHOLE] = Work(hand_in.student, shown, version)
        for name, points in earned.items():
            scores[hand_in.id, name] = Work(
                hand_in.student, f"autograded: {points:g}", version, False
            )

    marks: dict[str, dict[str, Mark]] = {}
    for sheet, works in zip(mark_sheets(folder, exam), (answers, scores), strict=True):
        sheet.update(works)
        for (id, item), mark in sheet.marks().items():
            marks.setdefault(id, {})[item] = mark
    for grade in grades:
        grade.marks = marks.pop(grade.hand_in.id.strip(), {})
        grade.notes = _notes(grade, exam)
    for id in marks:
        print(f"There are marks for {id}, who has no hand-in in this run. They are kept.")
    return grades


def _notes(grade: Grade, exam: Exam) -> list[str]:
    """What a person should look at."""
    result, notes = grade.result, list(grade.hand_in.notes)
    if result["status"] != "graded" and grade.score is None:
        notes.append(result["status"])
    elif result["status"] != "graded":
        unread = (name for name in exam.questions if grade.marked(name) is None)
        notes += [f"{name}: counts as 0 until marked, as the file was not read" for name in unread]
    notes += [f"{name}: {s['feedback']}" for name, s in result["scores"].items() if s["look"]]
    notes += [f"{item}: changed since it was marked" for item in grade.flagged]
    if result["strangers"]:
        notes.append(
            f"it checks {', '.join(result['strangers'][:5])}, which this set does not have"
        )
    return notes


def grades_sheet(exam: Exam, grades: list[Grade]) -> Sheet:
    header = ["student", "file", "status", "score", "max_score", *exam.questions, *exam.stubs]
    rows = (
        [
            grade.hand_in.student,
            str(grade.hand_in.file.upload.path),
            grade.result["status"],
            grade.score,
            exam.points,
            *map(grade.marked, exam.questions),
            *map(grade.points, exam.stubs),
            grade.total(exam),
            "; ".join(grade.notes),
        ]
        for grade in grades
    )
    return table([*header, "total", "notes"], rows)

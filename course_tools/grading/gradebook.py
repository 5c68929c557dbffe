"""Enter each total in the instructor's export, or say why not."""

from collections import defaultdict
from dataclasses import dataclass, field

from course_tools.catalog.exam import Exam
from course_tools.grading.exports import Export
from course_tools.grading.grades import Grade
from course_tools.grading.records import Index
from course_tools.grading.roster import Roster, Unclear
from course_tools.grading.sheets import number
from course_tools.grading.worksheets import comment_column, enter_comment


@dataclass
class Filled:
    """What the instructor should know."""

    entered: int = 0
    remarks: list[str] = field(default_factory=list)
    outcomes: dict[str, list[str]] = field(default_factory=dict)  # the students who had each

    def tell(self, outcome: str, name: str) -> None:
        self.outcomes.setdefault(outcome, []).append(name)


def fill(export: Export, exam: Exam, grades: list[Grade], index: Index) -> Filled:
    """A grade that has no row gets a question."""
    roster, claims, filled = Roster(export, exam.name), defaultdict(list), Filled()
    filled.remarks = [
        f"Totals out of {exam.all_points:g} are scaled to the gradebook's {most:g}"
        if most
        else "The gradebook's maximum is 0, so totals are entered as they are"
        for most in sorted({student.most for student in export.students} - {exam.all_points})
    ]
    for grade in grades:
        try:
            for student in roster.rows_for(grade.hand_in):
                claims[student].append(grade)
        except Unclear as question:
            grade.roster_question = f"{question} (give its gradebook row in owners.csv)"
            filled.tell(grade.roster_question, grade.hand_in.student)
    comment_at = comment_column(export, index)
    for student in export.students:
        name, before = student.name or student.row[0], student.row[export.at].strip()
        if outcome := _why_not(before, claims[student]):
            filled.tell(outcome, name)
            continue
        (grade,) = claims[student]
        scale = student.most / exam.all_points if student.most and grade.total else 1
        student.row[export.at] = after = export.sheet.format((grade.total or 0) * scale)
        filled.entered += 1
        if before not in ("", "-") and number(before) != number(after):
            filled.tell(f"was {before}, and is now {after}", name)
        if comment_at is not None and not enter_comment(student, comment_at, grade, index):
            filled.tell("the comment that was typed in Moodle is left as it is", name)
    return filled


def _why_not(before: str, grades: list[Grade]) -> str:
    if before.upper() in ("EX", "N/A"):
        return "excused, and left so" if before.upper() == "EX" else "not assigned, and left out"
    if len(grades) > 1:
        names = " and ".join(grade.hand_in.student for grade in grades)
        for grade in grades:
            grade.roster_question = f"{names} match the same row (say whose each is in owners.csv)"
        return "several hand-ins match, so none was entered"
    if not grades:
        return "no hand-in"
    (grade,) = grades
    if grade.score is None:
        return "not entered: not graded"
    if any(mark.conflict for _, mark in grade.all_marks):
        return "not entered: two marks disagree"
    if grade.total is None:
        return "not entered: a written answer awaits its mark"
    if any(mark.flagged for _, mark in grade.all_marks):
        return "not entered: the work or its result has changed, so check it and clear its flag"
    if grade.late.question:
        return "not entered: its `days late` are needed in extensions.csv"
    if grade.is_withheld:
        return "not entered: the score is in doubt, and needs a look"
    return ""

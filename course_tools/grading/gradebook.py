"""Enter each total in the instructor's export, or say why not."""

from collections import defaultdict

from course_tools.catalog.exam import Exam
from course_tools.grading.exports import Export, Student
from course_tools.grading.grades import Grade
from course_tools.grading.roster import Roster, Unclear
from course_tools.grading.sheets import number


def fill(export: Export, exam: Exam, grades: list[Grade]) -> list[str]:
    """Returns what the instructor should know. A grade that has no row gets a question."""
    roster, claims = Roster(export, exam.name), defaultdict(list)
    said = [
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
            said.append(f"{grade.hand_in.student}: {grade.roster_question}")
    for student in export.students:
        if outcome := _enter(export, student, claims[student]):
            said.append(f"{student.name or student.row[0]}: {outcome}")
    return said


def _enter(export: Export, student: Student, grades: list[Grade]) -> str:
    before = student.row[export.at].strip()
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
    if grade.total is None:
        return "not entered: a written answer awaits its mark"
    if any(mark.flagged for mark in grade.marks.values()):
        return "not entered: the work has changed since it was marked, so clear its flag"
    if grade.is_withheld:
        return "not entered: the score is in doubt, and needs a look"
    scale = student.most / grade.exam.all_points if student.most and grade.total else 1
    after = export.sheet.format(grade.total * scale)
    student.row[export.at] = after
    if before not in ("", "-") and number(before) != number(after):
        return f"was {before}, and is now {after}"
    return ""

"""A download or a gradebook of another assignment is refused, before anything is written."""

from pathlib import Path

from course_lib.errors import CourseError
from course_tools.catalog.course import Course
from course_tools.catalog.exam import Exam
from course_tools.grading.exports import Export
from course_tools.grading.roster import Roster, Unclear
from course_tools.intake.hand_ins import HandIn, Intake


def refuse_another_download(intake: Intake, exam: Exam, course: Course) -> None:
    """By the problems that most notebooks were released with. One stray file only gets a note."""
    stamps, ours = [hand_in.file.released_with for hand_in in intake.hand_ins], set(exam.stubs)

    def refuse(found: list[frozenset[str]], advice: str) -> None:
        if len(found) > max(1, len(stamps) / 2):
            names = ", ".join(sorted(found[0] - ours)[:5])
            raise CourseError(
                f"{len(found)} of the {len(stamps)} notebooks were released with problems that "
                f"{exam.name} lacks, such as {names}. Nothing was graded. {advice}"
            )

    refuse(
        [theirs for theirs in stamps if 2 * len(theirs & ours) < min(len(theirs), len(ours))],
        "Is this another assignment's download?",
    )
    # An author may drop a problem after release. But nobody has edited the installed sets.
    is_a_stand_in = course == Course.installed() and not Path.cwd().is_relative_to(course.root)
    if is_a_stand_in and not exam.own_title:
        refuse(
            [theirs for theirs in stamps if theirs - ours],
            "Run this from the folder that has your solutions/.",
        )


def refuse_another_gradebook(intake: Intake, exam: Exam, export: Export) -> None:
    """By the platform's own numbers, which Moodle gives anew for each assignment."""
    roster = Roster(export, exam.name)

    def has_a_row(hand_in: HandIn) -> bool:
        try:
            return bool(roster.rows_for(hand_in))
        except Unclear:
            return False

    numbered = [hand_in for hand_in in intake.hand_ins if hand_in.owner.numbers]
    if export.platform == intake.layout and len(numbered) > 1 and not any(map(has_a_row, numbered)):
        raise CourseError(
            "No hand-in matches a row of the gradebook. Is it another assignment's, or another "
            f"class's? If this is not {intake.layout.described}, give --layout files. Or else "
            "grade without the gradebook, and give each `gradebook row` in owners.csv."
        )

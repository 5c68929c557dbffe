"""One run of `course grade`, from start to finish."""

from pathlib import Path

from course_lib.errors import CourseError
from course_tools.authoring.exams import exam_of
from course_tools.authoring.sources import read_set
from course_tools.grading.gradebook import Gradebook
from course_tools.grading.grades import grades_sheet, join, mark_sheets
from course_tools.grading.pages import write_pages
from course_tools.grading.results import Folder, grade_all
from course_tools.grading.sheets import Sheet
from course_tools.intake.hand_ins import hand_ins
from course_tools.intake.uploads import uploads_in
from course_tools.running.processes import why_no_isolation


def grade(
    which: str,
    source: Path,
    out: Path,
    gradebook: Path | None = None,
    column: str | None = None,
    trusted: bool = False,
) -> None:
    if not trusted and (reason := why_no_isolation()):
        raise CourseError(
            f"Students' code cannot be isolated on this system: {reason}. Grade under WSL 2 or on "
            "a Linux machine, or use `course release --format gradescope`. If you trust every "
            "file, pass --trusted, and they will run with your own rights."
        )
    if out.resolve() == source.resolve():
        raise CourseError("--out must be a folder of its own, so that hand-ins are never changed.")
    # Whatever can be refused is refused before any work is done.
    solutions, uploads = read_set(which), uploads_in(source, leave_out=out)
    uploads = [u for u in uploads if not gradebook or source / u.path != gradebook]
    exam = exam_of(solutions)
    book = Gradebook(gradebook, exam, column) if gradebook else None
    if not (found := hand_ins(uploads, exam)):
        raise CourseError(f"There are no hand-ins in {source}.")
    folder = Folder(out, exam)
    mark_sheets(out, exam)

    secrets = [solutions.path.parent, source, out]
    results = grade_all(folder, found, "none" if trusted else "landlock", secrets)
    grades = join(out, exam, found, results)
    before = folder.about["written"].get("grades.csv")
    _publish(folder, "grades.csv", grades_sheet(exam, grades))
    remarks = book.fill(grades) if book else []
    if book:
        _publish(folder, "gradebook.csv", book.sheet)
    elif before != folder.about["written"]["grades.csv"]:
        _retire_gradebook(folder)
    write_pages(out, exam, grades, remarks)

    scores = [grade.score for grade in grades if grade.score is not None]
    mean = f", with a mean of {sum(scores) / len(scores):.1f} / {exam.points:g}" if scores else ""
    print(f"Graded {len(scores)} of {len(grades)} hand-ins for {exam.name}{mean}.")
    print(f"The problems are those in {solutions.path.parent}.")
    if absent := folder.absent(found):
        print(f"{absent} graded earlier are missing or renamed. A run needs the whole class.")
    if looks := sum(bool(grade.notes) for grade in grades):
        print(f"{looks} need a look.")
    if waiting := sum(len(grade.unmarked) for grade in grades):
        print(f"{waiting} written answers await marks in {out / 'marks.csv'}.")
    if book:
        print(f"Filled in {book.sheet.header[book.at]!r} in {out / 'gradebook.csv'}.")
        if book.is_new:
            print("  That column is new, and makes a new assignment. For another, give --column.")
        for remark in remarks:
            print(" ", "".join(filter(str.isprintable, remark)))
    print(f"Open {out / 'report.html'}.")


def _retire_gradebook(folder: Folder) -> None:
    """So that nobody uploads the grades of an earlier run."""
    if (path := folder.path / "gradebook.csv").exists():
        moved = folder.make_room(path.name) or path.replace(path.with_stem("gradebook (outdated)"))
        print(f"The grades have changed, so {path.name} is now {moved.name}. Give --gradebook.")


def _publish(folder: Folder, name: str, sheet: Sheet) -> None:
    if moved := folder.make_room(name):
        print(f"{name} had been edited, and is kept as {moved.name}. Marks go in overrides.csv.")
    sheet.write(folder.path / name, titles=False)
    folder.remember(name)

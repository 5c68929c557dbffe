"""One run of `course grade`, from start to finish."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from course_lib.errors import CourseError
from course_tools.catalog.course import Course
from course_tools.catalog.exam import Exam
from course_tools.grading import looks, mix_ups, options, owners
from course_tools.grading.autograding import Autograder
from course_tools.grading.exports import Export, read_export
from course_tools.grading.gradebook import Filled, fill
from course_tools.grading.grades import Grade, Note, grades_sheet
from course_tools.grading.joining import join, mark_sheets
from course_tools.grading.lateness import Deadline
from course_tools.grading.marking.returns import take_back
from course_tools.grading.marking.shares import share_out
from course_tools.grading.options import Typed
from course_tools.grading.pages import write_pages
from course_tools.grading.records import Result
from course_tools.grading.report import Findings
from course_tools.grading.store import Store
from course_tools.grading.worksheets import note_arrivals
from course_tools.intake.hand_ins import Intake, take_in
from course_tools.intake.layouts import Layout
from course_tools.intake.uploads import read_download
from course_tools.running.processes import Isolation, Launcher, own_isolation, why_no_isolation
from course_tools.running.proving import prove
from course_tools.terminal import say

if TYPE_CHECKING:
    from course_tools.authoring.sources import Source
    from course_tools.likeness.findings import Likeness

MOST_LINES = 15  # of one kind in the terminal; the report has them all
MOST_NAMES = 3  # that the terminal lists for one outcome
REPLACED = (
    "this file had been replaced by one that this download lacks: give the latest download, or "
    "type `yes` under `counts` in owners.csv"
)


@dataclass
class Request:
    set_name: str
    hand_ins: Path
    out: Path
    gradebook: Path | None = None
    layout: str | None = None  # "auto" forgets an earlier choice
    trusted: bool = False
    options: Typed = field(default_factory=Typed)


def grade(course: Course, request: Request) -> None:
    if not request.trusted and (reason := why_no_isolation()):
        raise CourseError(
            f"Students' code cannot be isolated on this system: {reason}. Grade under WSL 2 or on "
            "a Linux machine, or use `course release --format gradescope`. If you trust every "
            "file, pass --trusted, and they will run with your own rights."
        )
    if request.out.resolve() == request.hand_ins.resolve():
        raise CourseError("--out must be a folder of its own, so that hand-ins are never changed.")
    isolation = Isolation.NONE if request.trusted else own_isolation()
    with Launcher(isolation, [course.solutions, request.hand_ins, request.out]) as launcher:
        # Whatever can be refused is refused before anything is written.
        source, exam = _set(course, request.set_name)
        store = Store(request.out, exam.name)
        markers = store.index.options.markers
        store.index.options = options.updated(store.index.options, request.options)
        column = store.index.options.column or None
        export = read_export(request.gradebook, exam, column) if request.gradebook else None
        intake = _intake(request, exam, store)
        mix_ups.refuse_another_download(intake, exam, course)
        if export:
            mix_ups.refuse_another_gradebook(intake, exam, export)
        mark_sheets(store, exam, intake.hand_ins)
        Deadline(store, exam, intake)
        looks.read(store)
        prove(launcher)
        if set(markers) != set(store.index.options.markers):
            store.index.is_shared_out = False
        store.save_index()
        results = Autograder(exam, store, launcher).grade_all(intake.hand_ins)

    likeness = _likeness(source, store, intake, results)
    found = _conclude(store, exam, request.hand_ins, intake, results, export, likeness)
    write_pages(store, found)

    print(f"Read {request.hand_ins} as {intake.layout.described}. If it is not, give --layout.")
    _summarize(found, course, store)
    _say_some(found.unread + found.remarks)
    if export and found.gradebook:
        _tell_of_the_gradebook(export, found.gradebook, store)
    print(f"Open {store.path / 'report.html'}.")


def _conclude(
    store: Store,
    exam: Exam,
    download: Path,
    intake: Intake,
    results: list[Result],
    export: Export | None,
    likeness: "Likeness",
) -> Findings:
    """The sheets are read again, since they may have been saved in the meantime."""
    remarks, unread = take_back(store, download)
    if absent := store.absent(intake.hand_ins):
        names = ", ".join(absent[:5]) + (", …" if len(absent) > 5 else "")
        remarks.append(
            f"Hand-ins that were graded earlier and are missing: {len(absent)} ({names}). They get "
            "no grade or page from this run, though their marks are kept. Give late files together "
            "with all the others."
        )
    for sheet in store.unread_sheets():
        unread.append(f"{sheet} is not read. Copy its rows into the sheet that it came from.")
    if export:
        note_arrivals(store.index, export, intake.hand_ins, results)
    deadline = Deadline(store, exam, intake)
    grades, on_the_marks = join(store, exam, intake.hand_ins, results)
    replaced = store.replaced(intake)
    for grade, lateness in zip(grades, deadline.settle(results), strict=True):
        grade.late = lateness
        if grade.hand_in.id in replaced:
            grade.further_notes.append(Note(REPLACED, True, "owners.csv"))
        for flag in likeness.flags.get(grade.hand_in.id, ()):
            grade.further_notes.append(Note(flag.text, link=f"likeness.html#{flag.anchor}"))
    share_out(store.index, grades)
    filled = fill(export, exam, grades, store.index) if export else None
    store.remember(intake)
    owners.update(store, intake, {grade.hand_in.id: grade.roster_question for grade in grades})
    looks.update(store, grades)
    store.save_index()
    remarks += deadline.remarks([grade.late for grade in grades])
    if running := deadline.running_extension() if exam.questions else "":
        remarks.append(f"Students' pages leave out the rubrics, as {running}.")
    remarks += _publish(store, exam, grades, export) + on_the_marks
    return Findings(exam, intake, grades, remarks, unread, filled, likeness, bool(running))


def _set(course: Course, name: str) -> tuple["Source", Exam]:
    # Loaded only now, while the launcher is starting on another core.
    from course_tools.authoring.assignments import source_called
    from course_tools.authoring.exams import ExamOnDemand

    source = source_called(course, name)
    return source, ExamOnDemand(source)


def _likeness(source: "Source", store: Store, intake: Intake, results: list[Result]) -> "Likeness":
    from course_tools.grading.comparing import compared

    return compared(source, store, intake.hand_ins, results)


def _intake(request: Request, exam: Exam, store: Store) -> Intake:
    if request.layout:
        store.index.layout = "" if request.layout == "auto" else request.layout
    reports = request.hand_ins.glob("**/report.html")
    graded = [path.parent for path in reports if path.with_name("grading.json").exists()]
    own_files = [request.out, *graded, *filter(None, [request.gradebook])]
    download = read_download(request.hand_ins, leave_out=own_files)
    layout = Layout(store.index.layout) if store.index.layout else None
    intake = take_in(download, exam, layout, owners.corrections(store, download))
    if not intake.hand_ins:
        raise CourseError(f"There are no hand-ins in {request.hand_ins}.")
    store.follow(intake.hand_ins)
    return intake


def _publish(store: Store, exam: Exam, grades: list[Grade], export: Export | None) -> list[str]:
    sheets = {"grades.csv": grades_sheet(exam, grades)}
    if export:
        sheets["gradebook.csv"] = export.sheet
    remarks = [
        f"{name} had been edited, and is kept as {moved.name}. Marks go in overrides.csv."
        for name, sheet in sheets.items()
        if (moved := store.publish(name, sheet))
    ]
    standing = [
        (grade.hand_in.id, grade.hand_in.gradebook_rows, grade.total, grade.is_withheld)
        for grade in grades
    ]
    has_changed = store.has_changed(repr((exam.all_points, standing)))
    if has_changed and not export and (moved := store.retire("gradebook.csv")):
        remarks.append(f"Grades have changed, so gradebook.csv is now {moved.name}.")
    return remarks


def _summarize(found: Findings, course: Course, store: Store) -> None:
    exam, grades, scores = found.exam, found.grades, found.scores
    mean = f", with a mean of {sum(scores) / len(scores):.1f} / {exam.points:g}" if scores else ""
    print(f"Graded {len(scores)} of {len(grades)} hand-ins for {exam.name}{mean}.")
    print(f"The problems are those in {course.solutions}.")
    if found.looks:
        print(f"Hand-ins that need a look: {len(found.looks)}.")
    if alike := len(found.likeness.flags):
        print(f"Much like other work, in {store.path / 'likeness.html'}: {alike}.")
    if found.conflicts:
        print(f"Marks that conflict: {found.conflicts}.")
    if late := sum(grade.late.is_late for grade in grades):
        print(f"Late hand-ins: {late}.")
    if found.awaited:
        print(
            f"Written answers that await a mark in {store.path / 'marking.html'}: {found.awaited}."
        )
    for share in found.shares:
        say(f"  {store.path / share.address}: {share.awaited} still to mark")
    print(f"Final: {found.final} of the {len(grades)} pages for {store.path / 'feedback.zip'}.")


def _tell_of_the_gradebook(export: Export, filled: Filled, store: Store) -> None:
    print(f"Filled in {export.sheet.header[export.at]!r} in {store.path / 'gradebook.csv'}.")
    if export.is_new:
        print("  That column is new, and makes a new assignment. For another, give --column.")
    lines = list(filled.remarks)
    for outcome, names in filled.outcomes.items():
        for who in names if len(names) <= MOST_NAMES else [f"{len(names)} students"]:
            lines.append(f"{who}: {outcome}")
    _say_some(lines, "  ")


def _say_some(lines: list[str], indent: str = "") -> None:
    for line in lines[:MOST_LINES]:
        say(indent + line)
    if len(lines) > MOST_LINES:
        print(f"{indent}The report has {len(lines) - MOST_LINES} more such lines.")

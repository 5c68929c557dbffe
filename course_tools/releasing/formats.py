"""The forms of a release."""

from copy import deepcopy
from pathlib import Path
from typing import Any

from course_lib.checking.recordings import CHECKS
from course_lib.errors import CourseError
from course_tools.authoring.assignments import Assignment, source_called
from course_tools.authoring.build import exercise
from course_tools.authoring.exams import exam_of
from course_tools.authoring.notebook_files import notebook_text
from course_tools.authoring.sources import Source, solution_only
from course_tools.catalog.course import Course
from course_tools.catalog.exam import Exam
from course_tools.files import save
from course_tools.hosted import CONFIGURE
from course_tools.releasing.bundle import (
    bundle,
    library,
    requirements,
    template,
    without_dead_ends,
    zipped,
)
from course_tools.releasing.colab import hosted_notebooks
from course_tools.terminal import say

STUDENTS, STAFF = "for students", "for you alone"


def release(course: Course, which: str, out: Path, form: str | None) -> None:
    source = source_called(course, which)
    name = source.name
    handout = bundle(source, form != "nbgrader")
    made = {f"{name}.zip": (zipped(handout, f"{name}/"), STUDENTS)}
    if form == "colab":
        made |= {path: (file, STUDENTS) for path, file in hosted_notebooks(name, handout).items()}
    if form == "gradescope":
        files = {script: template(script) for script in ("setup.sh", "run_autograder")}
        needs = [need for need in requirements() if not need.startswith("jupyterlab")]
        files["requirements.txt"] = "\n".join(needs).encode()
        files["exam.json"] = exam_of(source).to_text().encode()
        made["autograder.zip"] = (zipped(files | library()), STAFF)
    if form == "nbgrader":
        assignment, exam = f"source/{name}/{name}.ipynb", exam_of(source)
        made[assignment] = (nbgrader_source(source, exam), STAFF)
        made[f"hidden/{name}.json"] = (exam.to_text().encode(), STAFF)
        made["hidden/timeouts.py"] = (template("timeouts.py"), f"{STAFF}. {CONFIGURE}")
        if (out / assignment).exists() and (out / assignment).read_bytes() != made[assignment][0]:
            raise CourseError(f"{out / assignment} would be overwritten. Move or delete it first.")
        # The cases of `check` go with the notebook, since the installed zip may be another set's.
        beside = out / "source" / name
        checks = {beside / p: file for p, file in handout.items() if Path(p).is_relative_to(CHECKS)}
        for withdrawn in set((beside / CHECKS / name).glob("*.json")) - checks.keys():
            withdrawn.unlink()
        for place, file in checks.items():
            save(place, file)
    for path, (content, reader) in made.items():
        save(out / path, content)
        print(f"{out / path}: {reader}")
    if isinstance(source, Assignment):
        for line in source.summary:
            say(line)


def nbgrader_source(source: Source, exam: Exam) -> bytes:
    def flags(id: str, solution: bool, points: float | None = None) -> dict[str, Any]:
        graded = {} if points is None else dict(points=points)
        kind = dict(solution=solution, grade=bool(graded), locked=not solution, task=False)
        return dict(nbgrader=dict(schema_version=3, grade_id=id) | kind | graded)

    notebook, cells = exercise(source, exam.recordings), []
    kept = [i for i, c in enumerate(source.notebook["cells"]) if not solution_only(c)]
    tasks = {task.cell: task for task in source.tasks}
    for index, cell in zip(kept, notebook["cells"], strict=True):
        cells.append(cell)
        if not (task := tasks.get(index)):
            continue
        if not task.problem:
            cell.update(source=task.source, metadata=flags(task.name, True, task.points))
            continue
        if not task.problem.planted:  # nbgrader would blank the code that is to be repaired
            cell.update(source=task.source, metadata=flags(task.name, True))
        test = template("test_cell.py", name=source.name, problem=task.name).decode().strip()
        about = flags(f"test_{task.name}", False, task.points)
        cells.append(cell := deepcopy(cell))
        cell.update(id=f"test-{task.name}"[:64], source=test, metadata=about)
    notebook.cells = cells
    return notebook_text(without_dead_ends(notebook, "source/", {})).encode()

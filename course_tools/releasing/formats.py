"""The three forms of a release."""

from pathlib import Path
from typing import Any

from course_lib.errors import CourseError
from course_tools.authoring.build import exercise, notebook_text
from course_tools.authoring.exams import exam_of
from course_tools.authoring.sources import Source, read_set, solution_only, text_of
from course_tools.files import save
from course_tools.releasing.bundle import (
    bundle,
    library,
    template,
    without_dead_links,
    zipped,
)

STUDENTS, STAFF = "for students", "for you alone"


def release(which: str, out: Path, form: str | None) -> None:
    source = read_set(which)
    name = source.path.stem
    made = {f"{name}.zip": (zipped(bundle(source, form != "nbgrader"), f"{name}/"), STUDENTS)}
    if form:
        exam = exam_of(source)
        exam.questions = {}  # a person marks those, and the model answers need not travel
    if form == "gradescope":
        scripts = {script: template(script) for script in ("setup.sh", "run_autograder")}
        files = scripts | library() | {"exam.json": exam.to_text().encode()}
        made["autograder.zip"] = (zipped(files), STAFF)
    if form == "nbgrader":
        assignment = f"source/{name}/{name}.ipynb"
        made[assignment] = (nbgrader_source(source), STAFF)
        made[f"hidden/{name}.json"] = (exam.to_text().encode(), STAFF)
        if (out / assignment).exists() and (out / assignment).read_bytes() != made[assignment][0]:
            raise CourseError(f"{out / assignment} would be overwritten. Move or delete it first.")
    for path, (content, reader) in made.items():
        save(out / path, content)
        print(f"{out / path}: {reader}")


def nbgrader_source(source: Source) -> bytes:
    def flags(id: str, solution: bool, points: float | None = None) -> dict[str, Any]:
        graded = {} if points is None else dict(points=points)
        kind = dict(solution=solution, grade=bool(graded), locked=not solution, task=False)
        return dict(nbgrader=dict(schema_version=3, grade_id=id) | kind | graded)

    notebook, cells = exercise(source), []
    kept = [i for i, c in enumerate(source.notebook["cells"]) if not solution_only(c)]
    tasks = {task.cell: task for task in source.tasks}
    for index, cell in zip(kept, notebook["cells"], strict=True):
        cells.append(cell)
        if not (task := tasks.get(index)):
            continue
        if not task.problem:
            cell |= dict(source=task.source, metadata=flags(task.name, True, task.points))
            continue
        if not task.problem.planted:  # nbgrader would blank the code that is to be repaired
            cell |= dict(source=task.source, metadata=flags(task.name, True))
        test = template("test_cell.py", name=source.path.stem, problem=task.name).decode().strip()
        about = flags(f"test_{task.name}", False, task.points)
        cells.append(cell | dict(id=f"test-{task.name}"[:64], source=test, metadata=about))
    for cell in cells:
        cell["source"] = text_of(cell).splitlines(keepends=True)
    text = notebook_text(notebook | dict(cells=cells))
    return without_dead_links("source/this", {"source/this": text.encode()})

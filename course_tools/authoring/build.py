"""Make a set's exercise notebook and recorded checks from its solution."""

import json
import re
import shutil
from copy import deepcopy
from hashlib import sha256
from pathlib import Path

from course_lib.checking.plain import loads, same
from course_lib.checking.recordings import Recording
from course_lib.errors import CourseError
from course_tools.authoring.notebook_files import Notebook, notebook_text, read_notebook
from course_tools.authoring.proofreading import proofread
from course_tools.authoring.recorder import as_stored, edited, planted_edits, record, run_mistakes
from course_tools.authoring.sources import (
    SOLUTION,
    Source,
    Task,
    blanked,
    read_sets,
    solution_only,
    without_markers,
)
from course_tools.catalog.course import Contents, Course
from course_tools.catalog.demonstrations import is_demonstration
from course_tools.catalog.releases import STAMP_LINE, stamp
from course_tools.files import save
from course_tools.intake.written import PLACEHOLDER
from course_tools.plain_text import dumps

# In a notebook's file. With \b at its start, it would be slow over megabytes of pictures.
CHECKED = re.compile(r"""check\((?<!\wcheck\()\\?["'](?:[^"'/]*/)?(\w+)""")


def stub(task: Task) -> str:
    if task.problem is None:
        return SOLUTION.sub(PLACEHOLDER, task.source)
    if task.problem.planted:
        return without_markers(edited(task, *planted_edits(task.problem)))
    return blanked(task.source)


def shared_names(source: Source) -> list[str]:
    """The set's problems whose bare name means another set's, as `gd` means set 03's."""
    names = {task.name for task in source.problems}
    if all(source.home(task) is not source for task in source.tasks):
        return sorted(names)  # an assignment's
    installed = Course.installed()
    lectures = installed.lectures()

    def precedence(set_name: str) -> tuple[bool, str]:
        return set_name not in lectures, set_name

    others = {c.name: set(c.problems) for c in installed.built_sets().values()}
    own_sets = source.course.set_names()
    earlier = [name for name in {*others, *own_sets} if precedence(name) < precedence(source.name)]
    for name in set(own_sets).intersection(earlier):
        text = (source.course.solutions / f"{name}.ipynb").read_text("utf-8", "replace")
        others[name] = set(CHECKED.findall(text))
    return sorted(names & {name for other in earlier for name in others[other]})


def exercise(source: Source, recordings: list[Recording] | None = None) -> Notebook:
    """The notebook with stubs for solutions, no outputs, and no cell that is tagged `solution`.

    It is stamped with the versions of the `recordings` in its text, where an export keeps the
    stamp, and in its metadata, where it outlasts any cell.
    """
    notebook = deepcopy(source.notebook)
    for task in source.tasks:
        notebook.cells[task.cell].source = stub(task)
    notebook.cells = [cell for cell in notebook.cells if not solution_only(cell)]
    shared = shared_names(source)
    for cell in notebook.cells:
        cell.metadata = {}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
            for name in shared:
                call = rf"""\bcheck\(["']{name}["']"""
                cell.source = re.sub(call, f'check("{source.name}/{name}"', cell.source)
    kept = {key: value for key, value in notebook.metadata.items() if key == "kernelspec"}
    notebook.metadata = kept | dict(language_info=dict(name="python"))
    if recordings:
        notebook.metadata["course"] = stamp(recordings)
        title = next(cell for cell in notebook.cells if cell.cell_type == "markdown")
        title.source += f"\n\n<!-- {stamp(recordings)} -->"
    return notebook


def fingerprint(notebook: Notebook) -> str:
    """Of what was typed, so that merely running or saving a notebook is no edit."""
    typed = [STAMP_LINE.sub("", cell.source) for cell in notebook.cells]
    return sha256(json.dumps(typed).encode()).hexdigest()


def contents(source: Source, blank: Notebook) -> Contents:
    code = [cell.source for cell in blank.cells if cell.cell_type == "code"]
    stubs = {task.name: stub(task) for task in source.problems}
    return Contents(source.name, fingerprint(blank), stubs, list(filter(is_demonstration, code)))


def products(source: Source) -> dict[Path, str]:
    """Each generated file of a set, and its text."""
    proofread(source)
    course, shared = source.course, shared_names(source)
    recordings = [run_mistakes(source, t, record(source, t), strict=True) for t in source.problems]
    blank = exercise(source, recordings)
    made = {course.exercises / source.path.name: notebook_text(blank)}
    for recording in recordings:
        recording.qualified = recording.name in shared
        text = dumps(as_stored(recording), indent=0)
        made[course.checks / source.name / f"{recording.name}.json"] = text + "\n"
    index = dumps(contents(source, blank), indent=1)
    return made | {course.checks / f"{source.name}.json": index + "\n"}


def outdated(made: dict[Path, str]) -> list[Path]:
    """The files that differ from what they should be, by more than a machine's rounding."""
    return [
        path
        for path, text in made.items()
        if not path.is_file() or not same(loads(path.read_bytes()), loads(text), 1e-6)
    ]


def build(course: Course) -> None:
    """Bring exercises/ up to date. On an error nothing is written."""
    sources = read_sets(course)
    for source in sources:
        _refuse_edited(source)
    made = {path: text for source in sources for path, text in products(source).items()}
    changed = outdated(made)
    for path in changed:
        save(path, made[path])
    for folder, built in course.built_sets().items():
        if built.name in course.set_names():
            for path in {*folder.glob("*.json"), Path(f"{folder}.json")} - made.keys():
                path.unlink()
                changed.append(path)
            if folder.name != built.name:
                shutil.rmtree(folder, ignore_errors=True)
    print(f"{len(changed)} files changed in {course.exercises}.")
    for source in sources:
        for name in shared_names(source):
            print(f'Another set has a {name}, so this one is check("{source.name}/{name}", …).')


def _refuse_edited(source: Source) -> None:
    path = source.course.exercises / source.path.name
    if not path.exists():
        return
    built = [*source.course.built_sets().values(), *Course.installed().built_sets().values()]
    blanks = {fingerprint(exercise(source)), *(known.fingerprint for known in built)}
    try:
        untouched = fingerprint(read_notebook(path)) in blanks
    except Exception:  # whatever it has become, it is not what was built
        untouched = False
    if not untouched:
        raise CourseError(
            f"{path} was edited, and building would overwrite it. Move it elsewhere or delete it. "
            "To change an exercise, edit its notebook in solutions/."
        )

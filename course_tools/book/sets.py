"""Which exercise sets a book publishes, and each as a page."""

import ast
from dataclasses import dataclass
from pathlib import Path

from course_lib.checking.recordings import CHECKS, Recording
from course_lib.errors import CourseError
from course_tools.authoring.build import CHECKED, exercise, fingerprint
from course_tools.authoring.notebook_files import Notebook
from course_tools.authoring.sources import Source, read_set, solution_only, without_markers
from course_tools.book.assets import Files
from course_tools.book.chapters import prose
from course_tools.book.markup import Block
from course_tools.book.pages import Code, Editable, Page, Part, Problem, Solution, Written
from course_tools.catalog.course import Course
from course_tools.catalog.demonstrations import is_demonstration
from course_tools.catalog.published import is_published
from course_tools.catalog.releases import version_of


@dataclass
class Published:
    source: Source
    checks: list[Path]  # the recordings that students get, in the order of the problems
    open_cells: set[int]  # the places, among those of its answers, that may be shown

    @property
    def files(self) -> Files:
        """What `check` reads."""
        folder = CHECKS / self.source.name
        return {(folder / path.name).as_posix(): path.read_bytes() for path in self.checks}


def published(course: Course, also: list[str], solutions: bool) -> list[Published]:
    """A set with no lecture may be an exam, so it is left out unless it is named in `also`."""
    named, lectures = [course.set_called(typed) for typed in also], course.lectures()
    found = []
    for name in course.set_names():
        if name not in lectures and name not in named:
            print(f"{name} is left out, since it has no lecture. To publish it: --also {name}")
            continue
        source = read_set(course, name)
        answers = answers_in(source) if solutions and name in lectures else {}
        open_cells = {place for place, cell in answers.items() if is_published(name, cell)}
        if len(open_cells) < len(answers):
            print(f"{name} has solutions that were added or changed, and those are left out.")
        found.append(Published(source, _checks(source), open_cells))
    return found


def answers_in(source: Source) -> dict[int, Notebook]:
    """The cells with a solution, a model answer or an explanation, by their places."""
    tasks, cells = {task.cell for task in source.tasks}, enumerate(source.notebook.cells)
    return {place: cell for place, cell in cells if place in tasks or solution_only(cell)}


def _checks(source: Source) -> list[Path]:
    current = fingerprint(exercise(source))
    for course in (source.course, Course.installed()):
        for folder, contents in course.built_sets().items():
            if (contents.name, contents.fingerprint) == (source.name, current):
                return [folder / f"{task.name}.json" for task in source.problems]
    raise CourseError(f"{source.name} has changed since it was built. Run `course build` first.")


def _check_in(demonstration: str) -> str:
    (statement,) = ast.parse(demonstration).body
    return ast.unparse(statement.test if isinstance(statement, ast.If) else statement)


def exercise_page(chosen: Published) -> Page:
    """The blank exercise, with any solution folded below the cells that try it."""
    source, recordings = chosen.source, [Recording.read(path) for path in chosen.checks]
    blank = exercise(source, recordings)
    versions = {recording.name: version_of(recording) for recording in recordings}
    tasks = {task.cell: task for task in source.tasks}
    blanks = enumerate(blank.cells)
    parts: list[Part] = []
    solution: list[Block | Code] = []
    is_open = False
    for place, full in enumerate(source.notebook.cells):
        if solution_only(full):
            if is_open and place in chosen.open_cells:
                is_code = full.cell_type == "code"
                solution += [Code(full.source)] if is_code else prose(full, source.name)
            continue
        (index, cell), task = next(blanks), tasks.get(place)
        if solution and (task or cell.cell_type == "markdown"):
            parts.append(Solution(solution))
            solution = []
        if task:
            is_open = place in chosen.open_cells
        if task and task.problem:
            own = Editable(task.name, cell.source, index, task.name, versions[task.name])
            parts.append(Code(cell.source, editable=own))
            solution = [Code(without_markers(full.source))] if is_open else []
        elif task:
            label = cell.source.partition("\n")[0]
            parts.append(Written(Editable(task.name, "", index, label=label, feeds=False)))
            model = type(full)(full, source=without_markers(full.source).partition("\n")[2])
            solution = [*prose(model, source.name)] if is_open else []
        elif cell.cell_type == "code":
            shows = is_demonstration(cell.source)
            own = Editable(cell.id, cell.source, index, feeds=not shows)
            own.check = _check_in(cell.source) if shows else ""
            parts.append(Code(cell.source, "The check" if shows else "", editable=own))
        elif cell.cell_type == "markdown":
            parts += prose(full, source.name)
    parts += [Solution(solution)] if solution else []
    problems = [Problem(task.name, versions[task.name], task.points) for task in source.problems]
    page = Page(f"exercises/{source.name}", parts, blank, problems)
    for own in page.editables:
        own.checks = CHECKED.findall(own.source)
    return page

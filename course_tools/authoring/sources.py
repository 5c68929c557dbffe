"""Read a set from solutions/: its notebook, and the hidden side in the .py of the same name."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from course_lib.checking.observe import Answer
from course_lib.classroom.authoring import Problem
from course_lib.errors import CourseError, explain
from course_tools.authoring.definitions import Definitions
from course_tools.authoring.notebook_files import Notebook, read_notebook
from course_tools.catalog.course import Course, number_of
from course_tools.intake.notebooks import bare
from course_tools.intake.written import WRITTEN

SOLUTION = re.compile(
    r"^([ \t]*)\S* ?BEGIN SOLUTION.*?\n(.*?)^[^\n]*END SOLUTION[^\n]*", re.M | re.S
)
HEADING = re.compile(r"^#+ (.+?) \(([\d.]+) points?\)\s*$", re.M)


@dataclass
class Task:
    """A problem or a written question, as the notebook has it."""

    name: str
    title: str
    points: float
    cell: int
    source: str
    problem: Problem | None  # None for a written question
    points_in_set: float | None = None  # if an assignment has taken it from one

    @property
    def model(self) -> str:
        """What stands between the markers."""
        return "".join(match[2] for match in SOLUTION.finditer(self.source)).strip()

    @property
    def secret(self) -> str:
        """The same, less its comments and spacing."""
        return bare(self.model)


@dataclass
class Source:
    course: Course
    name: str
    notebook: Notebook
    hidden_side: str
    tasks: list[Task]

    @property
    def path(self) -> Path:
        return self.course.solutions / f"{self.name}.ipynb"

    @property
    def problems(self) -> list[Task]:
        return [task for task in self.tasks if task.problem]

    @cached_property
    def lecture(self) -> Path | None:
        return self.course.lectures().get(self.name)

    @property
    def title(self) -> str:
        """One that the instructor has chosen. A set goes by its number or its name."""
        return ""

    @property
    def last_lecture(self) -> int | None:
        """Of those that students have had by now, if that is known."""
        return int(number_of(self.name)) if number_of(self.name) else None

    @property
    def lectures(self) -> list[Path]:
        """Those that students have: up to the last, and any that a problem points to."""
        last, linked = self.last_lecture, {self.name, *(self.home(t).name for t in self.tasks)}
        return [
            path
            for name, path in self.course.lectures().items()
            if name in linked
            or (number_of(name) and (last is None or int(number_of(name)) <= last))
        ]

    def home(self, task: Task) -> "Source":
        """The set that a task was written in."""
        return self

    @cached_property
    def _definitions(self) -> Definitions:
        cells = enumerate(self.notebook.cells)
        return Definitions({k: cell.source for k, cell in cells if cell.cell_type == "code"})

    def define(self, task: Task, code: str) -> Answer:
        """The function that `code` defines, were it to stand in the task's cell."""
        return self._definitions.define(task.name, code, task.cell)


def solution_only(cell: dict[str, Any]) -> bool:
    return "solution" in cell["metadata"].get("tags", ())


def blanked(code: str) -> str:
    return SOLUTION.sub(r"\1# Your code here\n\1raise NotImplementedError", code)


def without_markers(text: str) -> str:
    return SOLUTION.sub(lambda match: match[2].rstrip(), text)


def read_sets(course: Course) -> list[Source]:
    names = course.set_names()
    for path in course.solutions.glob("[!.]*.ipynb"):
        if path.stem not in names and b"BEGIN SOLUTION" in path.read_bytes():
            raise CourseError(f"{path.name} holds solutions, but has no {path.stem}.py beside it.")
    return [read_set(course, name) for name in names]


def read_set(course: Course, name: str) -> Source:
    path, side = (course.solutions / f"{name}{suffix}" for suffix in (".ipynb", ".py"))
    try:
        notebook, code = read_notebook(path), side.read_text(encoding="utf-8-sig")
        exec(compile(code, str(side), "exec"), namespace := {"__name__": side.stem})
        listed: Any = namespace["PROBLEMS"]
    except Exception as error:
        raise CourseError(f"{name} cannot be read: {explain(error)}") from error
    return Source(course, name, notebook, code, _tasks(notebook, listed, path, side))


def _tasks(notebook: Notebook, listed: list[Problem], path: Path, side: Path) -> list[Task]:
    problems = {problem.name: problem for problem in listed}
    tasks: list[Task] = []
    heading = None
    for index, cell in enumerate(notebook["cells"]):
        text, where = cell.source, f"{path.name}, cell {index + 1}"
        if cell["cell_type"] == "markdown":
            heading = HEADING.search(text) or heading
        if re.search("(BEGIN|END) +SOLUTION", SOLUTION.sub("", text), re.I):
            raise CourseError(f"{where}: `### BEGIN SOLUTION` and `### END SOLUTION` must pair up.")
        written = WRITTEN.match(text) if cell["cell_type"] == "markdown" else None
        names = re.findall(r"^def (\w+)", text, re.M) if cell["cell_type"] == "code" else []
        names = [name for name in names if any(name == p.name for p in listed)]
        if not (written or names):
            if SOLUTION.search(text):
                raise CourseError(f"{where} {_why_unknown(cell, notebook, problems, side)}")
            continue
        name = written[1] if written else names[0]
        if name in [task.name for task in tasks]:
            raise CourseError(f"{where}: {name} is defined a second time.")
        if not SOLUTION.search(text):
            raise CourseError(f"{where}: {name} has no BEGIN SOLUTION and END SOLUTION markers.")
        if heading is None:
            raise CourseError(f"{where}: put {name} under a heading such as `## Title (3 points)`.")
        problem = None if written else problems.pop(name)
        tasks.append(Task(name, heading[1], float(heading[2]), index, text, problem))
        heading = None
    if problems:
        raise CourseError(f"{path.name} has no cell that defines {', '.join(problems)}.")
    return tasks


def _why_unknown(cell: dict[str, Any], notebook: Any, left: Iterable[str], side: Path) -> str:
    if cell["cell_type"] == "markdown":
        return "has a model answer, so it must begin exactly: **Your answer** (`a_name`)"
    text = "".join(cell.source for cell in notebook.cells)
    spare = "".join(f" It has one for {name}." for name in left if f"def {name}(" not in text)
    return f"has a solution, but {side.name} has no Problem for it.{spare}"


def public_code(hidden_side: str, problem: Problem) -> str:
    """A problem's judge and oracle as source, with only the definitions that they use."""
    roles = {role: f.__name__ for role in ("judge", "oracle") if (f := getattr(problem, role))}
    wanted = set(roles.values())
    kept: list[ast.stmt] = []
    for node in reversed(ast.parse(hidden_side).body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or alias.name) in wanted]
            if node.names:
                kept.append(node)
        elif isinstance(node, ast.FunctionDef) and node.name in wanted:
            wanted |= {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
            kept.append(node)
    lines = [*map(ast.unparse, reversed(kept)), *(f"{role} = {f}" for role, f in roles.items())]
    return "\n".join(lines)

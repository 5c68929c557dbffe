"""Read a set from solutions/: its notebook, and the hidden side in the .py of the same name."""

import ast
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from course_lib.classroom.authoring import Problem
from course_lib.errors import CourseError, explain
from course_lib.locations import nearest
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


@dataclass
class Source:
    path: Path
    notebook: dict[str, Any]
    hidden_side: str
    tasks: list[Task]

    @property
    def number(self) -> str:
        return self.path.name[:2]

    @property
    def root(self) -> Path:
        return self.path.parent.parent


def text_of(cell: dict[str, Any]) -> str:
    return "".join(cell["source"])


def solution_only(cell: dict[str, Any]) -> bool:
    return "solution" in cell["metadata"].get("tags", ())


def blanked(code: str) -> str:
    return SOLUTION.sub(r"\1# Your code here\n\1raise NotImplementedError", code)


def without_markers(text: str) -> str:
    return SOLUTION.sub(lambda match: match[2].rstrip(), text)


def solution_paths(root: Path | None = None) -> list[Path]:
    root = root or nearest("solutions/[0-9][0-9]_*.py")
    if not (paths := sorted(root.glob("solutions/[0-9][0-9]_*.ipynb"))):
        raise CourseError("This needs the course's solutions/, which a student's bundle lacks.")
    return paths


def read_set(which: str, root: Path | None = None) -> Source:
    """`which` is a set's number or name: 6, 06 or 06_adaptive."""
    paths = solution_paths(root)
    for path in paths:
        if which.zfill(2) in (path.name[:2], path.stem, path.name):
            return read(path)
    raise CourseError(f"There is no set {which}. The sets are {', '.join(p.stem for p in paths)}.")


def read(path: Path) -> Source:
    side = path.with_suffix(".py")
    try:
        notebook, code = json.loads(path.read_bytes()), side.read_text(encoding="utf-8-sig")
        exec(compile(code, str(side), "exec"), namespace := {"__name__": side.stem})
        listed: Any = namespace["PROBLEMS"]
    except Exception as error:
        raise CourseError(f"{path.stem} cannot be read: {explain(error)}") from error
    problems = {problem.name: problem for problem in listed}
    tasks: list[Task] = []
    heading = None
    for index, cell in enumerate(notebook["cells"]):
        text, where = text_of(cell), f"{path.name}, cell {index + 1}"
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
    return Source(path, notebook, code, tasks)


def _why_unknown(cell: dict[str, Any], notebook: Any, left: Iterable[str], side: Path) -> str:
    if cell["cell_type"] == "markdown":
        return "has a model answer, so it must begin exactly: **Your answer** (`a_name`)"
    text = "".join(map(text_of, notebook["cells"]))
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
            kept += [node] * bool(node.names)
        elif isinstance(node, ast.FunctionDef) and node.name in wanted:
            wanted |= {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
            kept.append(node)
    lines = [*map(ast.unparse, reversed(kept)), *(f"{role} = {f}" for role, f in roles.items())]
    return "\n".join(lines)

"""An author's slips that would otherwise reach students: leaks, typos, cases that drift."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from textwrap import dedent

import numpy as np

from course_lib.classroom.authoring import Problem
from course_lib.errors import CourseError
from course_tools.authoring.notebook_files import read_notebook
from course_tools.authoring.recorder import blaming
from course_tools.authoring.sources import SOLUTION, Source, Task, public_code, solution_only
from course_tools.intake.notebooks import bare
from course_tools.plain_text import dumps

SHORTEST_SECRET = 24  # characters; any cell may well hold `return a + b`


def proofread(source: Source) -> None:
    own = {task.cell for task in source.tasks}
    others = [
        cell.source
        for index, cell in enumerate(source.notebook["cells"])
        if cell["cell_type"] == "code" and index not in own and not solution_only(cell)
    ]
    _refuse_unknown_sections(source)
    for task in source.tasks:
        if task.name.casefold() == "score":
            raise CourseError("In overrides.csv, `score` means the whole score. Use another name.")
        if task.problem:
            _refuse_copy(task, others)
            _refuse_copy_in_judge(task, source.home(task))
            _refuse_misspelt_check(task.name, "\n".join(others))
            with blaming(task):
                _refuse_unsound_cases(task.problem, task.source)
        elif re.search(r"^\W*Rubric\b", SOLUTION.sub("", task.source), re.M | re.I):
            raise CourseError(
                f"{task.name}: its rubric would go to students. Put it before END SOLUTION."
            )


def _repeats(code: str, task: Task, spelt: Callable[[str], str] = str) -> bool:
    """Whether it has every part of the solution, which may stand between several markers."""
    parts = [bare(spelt(match[2])) for match in SOLUTION.finditer(task.source)]
    return len("".join(parts)) >= SHORTEST_SECRET and all(part in bare(code) for part in parts)


def _as_in_public_code(part: str) -> str:
    with suppress(SyntaxError):
        return ast.unparse(ast.parse(dedent(part)))
    return part


def _refuse_copy(task: Task, others: list[str]) -> None:
    if any(_repeats(code, task) for code in others):
        raise CourseError(
            f"{task.name}: another code cell repeats its solution, and would go to students. "
            "Tag that cell `solution`, or delete it."
        )


def _refuse_copy_in_judge(task: Task, home: Source) -> None:
    assert task.problem
    public = public_code(home.hidden_side, task.problem)
    for other in home.problems if public else ():
        if _repeats(public, other, _as_in_public_code):
            raise CourseError(
                f"{task.name}: its judge or oracle repeats the solution of {other.name}, and would "
                "go to students. Judge what must hold of the result, or leave out the judge."
            )


def _refuse_misspelt_check(name: str, handed_out: str) -> None:
    called = re.findall(rf"""\bcheck\(["'](\w+)["'], *{name}\)""", handed_out)
    if called and name not in called:
        raise CourseError(f'{name} is checked as "{called[0]}". Write check("{name}", {name}).')


def _refuse_unsound_cases(problem: Problem, solution: str) -> None:
    cases, again = (problem.cases(np.random.default_rng(0)) for _ in range(2))
    if dumps(cases) != dumps(again):
        raise CourseError(f"{problem.name}: its cases change by themselves. Draw only from `rng`.")
    arguments = [name for case in cases for name in case.arguments]
    arguments += re.findall(r"\w+", solution)
    for field, names in dict(keeps=problem.keeps, options=problem.options).items():
        if not set(names) <= set(arguments):
            raise CourseError(
                f"{problem.name}: {field}={names!r} must be a list of its arguments' names."
            )


def _refuse_unknown_sections(source: Source) -> None:
    if not source.lecture:
        return
    cells = read_notebook(source.lecture).cells
    text = "\n".join(cell.source for cell in cells if cell["cell_type"] == "markdown")
    headings = re.findall(r"^#+ (.+)$", text, re.M)
    for problem in (task.problem for task in source.tasks if task.problem):
        for section in {problem.section, *(m.section for m in problem.mistakes)} - {"", *headings}:
            raise CourseError(
                f"{problem.name}: lecture {source.name} has no heading {section!r}. "
                f"It has {', '.join(map(repr, headings[1:]))}."
            )

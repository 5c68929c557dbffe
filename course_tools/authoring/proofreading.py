"""An author's slips that would otherwise reach students: leaks, typos, cases that drift."""

import json
import re
from itertools import combinations

import numpy as np

from course_lib.checking.plain import dumps
from course_lib.classroom.authoring import Problem
from course_lib.errors import CourseError
from course_tools.authoring.recorder import blaming
from course_tools.authoring.sources import SOLUTION, Source, Task, solution_only, text_of
from course_tools.intake.notebooks import bare

SHORTEST_SECRET = 24  # characters; any cell may well hold `return a + b`


def proofread(source: Source) -> None:
    own = {task.cell for task in source.tasks}
    others = [
        text_of(cell)
        for index, cell in enumerate(source.notebook["cells"])
        if cell["cell_type"] == "code" and index not in own and not solution_only(cell)
    ]
    _refuse_unknown_sections(source)
    for task in source.tasks:
        if task.problem:
            _refuse_copy(task, others)
            _refuse_misspelt_check(task.name, "\n".join(others))
            with blaming(task):
                _refuse_unsound_cases(task.problem, task.source)
        elif re.search(r"^\W*Rubric\b", SOLUTION.sub("", task.source), re.M | re.I):
            raise CourseError(
                f"{task.name}: its rubric would go to students. Put it before END SOLUTION."
            )


def refuse_repeated_names(sources: list[Source]) -> None:
    names = [(task.name, source.number) for source in sources for task in source.tasks]
    for (name, first), (other, second) in combinations(names, 2):
        if name == other:
            raise CourseError(
                f"Sets {first} and {second} each have a {name}. `check` needs one name for each."
            )


def _refuse_copy(task: Task, others: list[str]) -> None:
    secret = "".join(bare(match[2]) for match in SOLUTION.finditer(task.source))
    if len(secret) >= SHORTEST_SECRET and any(secret in bare(code) for code in others):
        raise CourseError(
            f"{task.name}: another code cell repeats its solution, and would go to students. "
            "Tag that cell `solution`, or delete it."
        )


def _refuse_misspelt_check(name: str, handed_out: str) -> None:
    called = re.findall(rf"""\bcheck\(["'](\w+)["'], *{name}\)""", handed_out)
    if called and name not in called:
        raise CourseError(f'{name} is checked as "{called[0]}". Write check("{name}", {name}).')


def _refuse_unsound_cases(problem: Problem, solution: str) -> None:
    cases, again = (problem.cases(np.random.default_rng(0)) for _ in range(2))
    if dumps(cases) != dumps(again):
        raise CourseError(f"{problem.name}: its cases change by themselves. Draw only from `rng`.")
    arguments = [name for case in cases for name in case["arguments"]]
    arguments += re.findall(r"\w+", solution)
    for field, names in dict(keeps=problem.keeps, options=problem.options).items():
        if not set(names) <= set(arguments):
            raise CourseError(
                f"{problem.name}: {field}={names!r} must be a list of its arguments' names."
            )


def _refuse_unknown_sections(source: Source) -> None:
    lecture = source.root / "notebooks" / source.path.name
    if not lecture.exists():
        return
    cells = json.loads(lecture.read_bytes())["cells"]
    text = "\n".join(text_of(cell) for cell in cells if cell["cell_type"] == "markdown")
    headings = re.findall(r"^#+ (.+)$", text, re.M)
    for problem in (task.problem for task in source.tasks if task.problem):
        for section in {problem.section, *(m.section for m in problem.mistakes)} - {"", *headings}:
            raise CourseError(
                f"{problem.name}: lecture {source.number} has no heading {section!r}. "
                f"It has {', '.join(map(repr, headings[1:]))}."
            )

"""What hand-ins are held against: the set's solutions, and what everyone was given."""

import re
from dataclasses import dataclass
from hashlib import sha256

from course_lib.locations import PACKAGE
from course_tools.authoring.build import stub
from course_tools.authoring.recorder import edited
from course_tools.authoring.sources import Source, Task, solution_only, without_markers
from course_tools.intake.notebooks import cells_of
from course_tools.likeness.phrases import phrases
from course_tools.likeness.shapes import shapes
from course_tools.likeness.works import Answer, code_answer, prose_answer


@dataclass
class Reference:
    problems: list[str]
    solutions: dict[str, Answer]  # to the problems and the written questions
    explanations: Answer  # the text of the cells that only the solutions have
    given: frozenset[str]  # the features of the exercise, the lectures and the library
    natural: frozenset[str]  # those, and the features of the solutions and of the known mistakes


def reference_of(source: Source) -> Reference:
    stubs = {task.cell: stub(task) for task in source.tasks}
    cells = [
        (cell.cell_type == "code", stubs.get(index, cell.source))
        for index, cell in enumerate(source.notebook.cells)
        if not solution_only(cell)
    ]
    for path in source.lectures:
        cells += [(cell.kind == "code", cell.text) for cell in cells_of(path.read_bytes())]
    cells += [(True, path.read_text("utf-8")) for path in PACKAGE.glob("*.py")]
    given = frozenset().union(*(_features(text, is_code) for is_code, text in cells))

    solutions, natural = {}, set(given)
    for task in source.tasks:
        if task.problem:
            solutions[task.name] = code_answer([without_markers(task.source)])
            natural.update(*map(shapes, _with_mistakes(task)))
        else:
            solutions[task.name] = prose_answer(task.model)
        natural |= solutions[task.name].features
    hidden = (c for c in source.notebook.cells if solution_only(c) and c.cell_type == "markdown")
    explanations = prose_answer("\n\n".join(cell.source for cell in hidden))
    problems = [task.name for task in source.problems]
    return Reference(problems, solutions, explanations, given, frozenset(natural))


def digest_of_reference(source: Source) -> str:
    """Of all that `reference_of` reads, but for the library's own files."""
    cells = [(cell.cell_type, cell.source, solution_only(cell)) for cell in source.notebook.cells]
    tasks = [(task.name, stub(task), task.source, _with_mistakes(task)) for task in source.tasks]
    lectures = [sha256(path.read_bytes()).digest() for path in source.lectures]
    return sha256(repr((cells, tasks, lectures)).encode()).hexdigest()


def _with_mistakes(task: Task) -> list[str]:
    mistakes = task.problem.mistakes if task.problem else ()
    return [edited(task, edit) for mistake in mistakes for edit in mistake.edits]


def _features(text: str, is_code: bool) -> set[str]:
    """Code has prose in its comments, and prose has code in its hints."""
    quoted = re.findall(r"```\w*\n(.*?)```|`([^`\n]+)`", text, re.S)
    code = [text] if is_code else ["".join(found) for found in quoted]
    return set(phrases(text)).union(*map(shapes, code))

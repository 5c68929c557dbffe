"""Many ways of answering, each run in a real kernel and by `course grade`. They must agree."""

import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import cycle, zip_longest
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from course_lib.locations import ROOT
from course_tools.authoring.recorder import edited
from tests.classroom.making import grade, write
from tests.exercises.sets import SOURCES, sets_sampled

pytestmark = pytest.mark.usefixtures("prepared_once")


@dataclass
class Way:
    name: str
    set: str
    problem: str
    right: bool
    cells: list[str]  # in the place of the stub
    check: str = ""  # in the place of the exercise's own
    after: list[str] = field(default_factory=list)


def indented(code):
    return "    " + code.replace("\n", "\n    ")


# Each takes a problem's name, the code that prevails, and code that does not.
FORMS = {
    "a branch": lambda name, code, other: [
        f"if 2 > 1:\n{indented(code)}\nelse:\n{indented(other)}"
    ],
    "a module": lambda name, code, other: [
        other,
        f"%%writefile my_{name}.py\nfrom __main__ import *\n{code}",
        f"from my_{name} import {name}",
    ],
    "a call that rebinds it": lambda name, code, other: [
        other,
        f"def redo_{name}():\n    global {name}\n{indented(code)}\nredo_{name}()",
    ],
    "a table": lambda name, code, other: [
        f"{code}\ntable_{name} = [{name}]\n{other}\ntable_{name}.append({name})",
        f"table_{name}.reverse()\n{name} = table_{name}[-1]",
    ],
    "a cell that is only timed": lambda name, code, other: [
        f"%%time\n{code}",
        f"%%timeit -n1 -r1\n{other}",
    ],
    "an except clause": lambda name, code, other: [
        f"try:\n    import nunpy\n{indented(other)}\nexcept ImportError:\n{indented(code)}"
    ],
    "a string": lambda name, code, other: [other, f"exec({code!r})"],
}


def made_from_the_solutions():
    forms, rights = cycle(FORMS), cycle([True, False])
    for source in SOURCES:
        for task in (task for task in source.problems if task.problem.mistakes):
            form, right = next(forms), next(rights)
            pair = [task.source, edited(task, task.problem.mistakes[0].edits[0])]
            cells = FORMS[form](task.name, *(pair if right else pair[::-1]))
            yield Way(form, source.name, task.name, right, cells)


BLIND = tomllib.loads(Path(__file__).with_name("ways_blind.toml").read_text(encoding="utf-8"))
WAYS = [*(Way(**way) for way in BLIND["way"]), *made_from_the_solutions()]


def notebook_with(source, ways):
    notebook = nbformat.read(ROOT / "exercises" / source.path.name, 4)
    for way in ways:
        at = next(
            k
            for k, c in enumerate(notebook.cells)
            if f"def {way.problem}(" in c.source and c.cell_type == "code"
        )
        typed = [*way.cells, way.check or notebook.cells[at + 1].source, *way.after]
        notebook.cells[at : at + 2] = map(new_code_cell, typed)
    return notebook


def passed_in_a_kernel(notebook, problems, folder):
    """At a check, or under the problem's name at the end."""
    notebook.cells += [new_code_cell(f'check("{name}", {name})') for name in problems]
    folder.mkdir()
    NotebookClient(
        notebook, allow_errors=True, resources=dict(metadata=dict(path=folder))
    ).execute()
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    shown = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    return set(re.findall(r"^(\w+): Passed\.(?! It hands)", shown, re.M))


def test_there_are_enough_of_each_kind():
    assert len(WAYS) >= 150 and 60 <= sum(way.right for way in WAYS) <= len(WAYS) - 60


@sets_sampled("02")
def test_the_grader_agrees_with_a_real_kernel(source, tmp_path, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    by_problem = defaultdict(list)
    for way in (way for way in WAYS if way.set == source.name):
        by_problem[way.problem].append(way)
    batches = [list(filter(None, ways)) for ways in zip_longest(*by_problem.values())]
    notebooks = {f"s{k}": notebook_with(source, ways) for k, ways in enumerate(batches)}
    # The grader gets them before they are run, so that no saved output can help it.
    files = {f"{student}.ipynb": dict(notebook) for student, notebook in notebooks.items()}
    grades = grade(write(tmp_path / "in", files), tmp_path / "out", of=source.name)

    for (student, notebook), ways in zip(notebooks.items(), batches, strict=True):
        passed = passed_in_a_kernel(notebook, by_problem, tmp_path / student)
        for way in ways:
            verdicts = way.problem in passed, grades[student][way.problem] != "0"
            assert verdicts == (way.right, way.right), (way.name, grades[student]["notes"])
        assert {name for name in by_problem if grades[student][name] != "0"} == passed
        if "top to bottom" in grades[student]["notes"]:
            pytest.fail(f"{student} needed the forgiving run: {grades[student]['notes']}")

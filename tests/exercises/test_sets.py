import inspect
import json
import re

import numpy as np
import pytest

import course_lib
from course_lib.checking.judge import examine
from course_lib.checking.recordings import find
from course_lib.locations import ROOT
from course_tools.authoring.build import exercise, outdated, products, stub
from course_tools.authoring.exams import exam_of
from course_tools.authoring.recorder import edited
from course_tools.authoring.sources import SOLUTION
from course_tools.catalog.demonstrations import is_demonstration, leave_a_trace
from course_tools.running.processes import Launcher, best_isolation
from course_tools.running.scoring import score
from tests.exercises.sets import (
    TASKS,
    answer,
    each_problem,
    each_set,
    fresh,
    other_answers,
    sets_sampled,
)

IN_THE_LIBRARY = [name for name in TASKS if hasattr(course_lib, name)]
IN_THE_LECTURES = [*IN_THE_LIBRARY, "minibatches", "paper_adam"]
SAME_CASES_FOR_ALL = ("sgd_settings", "ravine_settings", "hundred_steps")


@each_set
def test_exercises_are_what_the_solutions_build(source):
    assert outdated(products(source)) == [], "run `course build`"


@each_problem
def test_the_solution_passes_and_the_blank_is_not_attempted(name):
    assert examine(find(name), answer(name)).passed
    blank = examine(find(name), answer(name, stub(TASKS[name][1])))
    assert not blank.passed and not blank.attempted


def each_seed(first, end):
    """Seeds up to 1 are the sample. The tests share what `fresh` has recorded for them."""
    rest = pytest.param(range(2, end), marks=pytest.mark.exhaustive)
    return pytest.mark.parametrize("seeds", [range(first, 2), rest], ids=["sample", "rest"])


@each_seed(0, 50)
@each_problem
def test_another_right_answer_passes_on_fifty_seeds(name, seeds):
    """Recording a seed also tries the solution on it."""
    for seed in seeds[:1] if name in SAME_CASES_FOR_ALL else seeds:
        verdict = examine(fresh(name, seed), getattr(other_answers(TASKS[name][0]), name))
        assert verdict.passed and not verdict.borrowed, (seed, verdict.message)


def mistaken_answers(name):
    task = TASKS[name][1]
    for mistake in task.problem.mistakes:
        for edit in mistake.edits:
            yield mistake.id, answer(name, edited(task, edit))


@each_problem
def test_every_mistake_is_named(name):
    for mistake, wrong in mistaken_answers(name):
        assert examine(find(name), wrong).mistake == mistake


@each_seed(1, 6)
@each_problem
def test_every_mistake_fails_fresh_cases_too(name, seeds):
    for mistake, wrong in mistaken_answers(name):
        for seed in seeds:
            assert not examine(fresh(name, seed), wrong).passed, (mistake, seed)


@pytest.mark.parametrize("name", IN_THE_LIBRARY)
def test_a_solution_that_restates_the_library_agrees_with_it(name):
    for recording in (find(name), fresh(name, 1)):
        verdict = examine(recording, getattr(course_lib, name))
        assert verdict.passed and verdict.borrowed


def test_the_size_of_the_course():
    assert sum(source.name < "08" for source, _ in TASKS.values()) >= 45
    assert sum(len({m.id for m in find(name).mistakes} - {"untouched"}) for name in TASKS) >= 120


@each_set
def test_half_the_points_are_for_new_answers(source):
    points = np.array([[t.points, t.name in IN_THE_LECTURES] for t in source.tasks if t.problem])
    assert points[:, 0] @ points[:, 1] <= points[:, 0].sum() / 2


@each_set
def test_each_problem_has_two_hints_and_a_check(source):
    cells = [cell.source for cell in source.notebook["cells"]]
    for task in source.tasks:
        if task.problem:
            statement = next(cell for cell in cells if f"## {task.title}" in cell)
            assert statement.count("<summary>Hint") == 2
            assert f'check("{task.name}", {task.name})' in cells[task.cell + 1]
            assert cells[task.cell + 2].startswith("**Why.**")
        else:
            assert "**Rubric.**" in task.source


@each_set
def test_no_cell_needs_a_demonstration(source):
    """Or the grader would have to run them all, for every student."""
    code = [cell.source for cell in source.notebook.cells if cell.cell_type == "code"]
    shows = list(filter(is_demonstration, code))
    assert len(shows) == len(source.problems)
    assert not leave_a_trace(shows, [text for text in code if text not in shows], list(TASKS))


@each_set
def test_students_get_no_line_of_a_solution(source):
    recorded = [path.read_text() for path in (ROOT / "exercises/checks" / source.name).iterdir()]
    handed_out = "".join([*(cell.source for cell in exercise(source).cells), *recorded])
    stubs = "".join(stub(task) for task in source.tasks)
    assert not re.search(r"SOLUTION|Rubric|\*\*Why", handed_out)
    for task in source.tasks:
        for line in map(str.strip, SOLUTION.search(task.source)[2].splitlines()):
            if len(line) > 24 and line not in stubs:
                assert line not in handed_out and json.dumps(line)[1:-1] not in handed_out


@sets_sampled("01", "03", "09")
def test_the_other_answers_earn_full_marks_in_the_graders_process(source):
    with Launcher(best_isolation(), []) as launcher:
        scores = score(exam_of(source), inspect.getsource(other_answers(source)).encode(), launcher)
    assert {n: s.feedback for n, s in scores.by_problem.items() if not s.passed or s.doubts} == {}

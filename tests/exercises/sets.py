"""The course's sets, read once for all the tests of them."""

from functools import cache

import pytest

from course_lib.locations import ROOT
from course_tools.authoring.recorder import define, record
from course_tools.authoring.sources import read, solution_paths

SOURCES = [read(path) for path in solution_paths(ROOT)]
TASKS = {task.name: (s, task) for s in SOURCES for task in s.tasks if task.problem}

each_set = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.number)
each_problem = pytest.mark.parametrize("name", TASKS, ids=lambda n: f"{TASKS[n][0].number}-{n}")


def answer(name, code=None):
    source, task = TASKS[name]
    return define(source, task, code or task.source)


@cache
def fresh(name, seed):
    return record(*TASKS[name], seed, mistakes=False)

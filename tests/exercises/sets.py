"""The course's sets, read once for all the tests of them."""

from functools import cache

import pytest

from course_tools.authoring.recorder import record
from course_tools.authoring.sources import read_sets
from course_tools.catalog.course import Course

SOURCES = read_sets(Course.installed())
TASKS = {task.name: (source, task) for source in SOURCES for task in source.problems}

each_set = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name[:2])
each_problem = pytest.mark.parametrize("name", TASKS, ids=lambda n: f"{TASKS[n][0].name[:2]}-{n}")


def answer(name, code=None):
    source, task = TASKS[name]
    return source.define(task, code or task.source)


@cache
def fresh(name, seed):
    return record(*TASKS[name], seed)

"""The course's sets, read once for all the tests of them."""

import itertools
import linecache
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from course_tools.authoring.recorder import record
from course_tools.authoring.sources import read_sets
from course_tools.catalog.course import Course
from tests.sampling import sampled

SOURCES = read_sets(Course.installed())
TASKS = {task.name: (source, task) for source in SOURCES for task in source.problems}

each_set = pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name[:2])
each_problem = pytest.mark.parametrize("name", TASKS, ids=lambda n: f"{TASKS[n][0].name[:2]}-{n}")


def sets_sampled(*numbers):
    """As `each_set`, though only these sets are in the default run."""
    return pytest.mark.parametrize("source", sampled(SOURCES, numbers, lambda s: s.name[:2]))


def answer(name, code=None):
    source, task = TASKS[name]
    return source.define(task, code or task.source)


def other_answers(source):
    """The module with a second right answer to each of a set's problems."""
    part = "" if source.name < "09" else f"_{source.name[:2]}"
    return import_module(f"tests.exercises.other_answers{part}")


def typed(code, name, cells=itertools.count(), **variables):  # noqa: B008
    """The function, as if the code were a notebook's cell."""
    file = f"<cell {next(cells)}>"
    linecache.cache[file] = len(code), None, code.splitlines(True), file
    exec(compile(code, file, "exec"), names := dict(np=np, __name__="__main__", **variables))
    return names[name]


def wrong_answers(part):
    """A part of the bank: "open", "aside" or "fresh". Each file says how it has been used."""
    path = Path(__file__).with_name(f"wrong_answers_{part}.toml")
    return tomllib.loads(path.read_text("utf-8"))["answer"]


@cache
def fresh(name, seed):
    return record(*TASKS[name], seed)

"""What every command prepares afresh, and a run of the tests needs to prepare only once."""

import json
from contextlib import ExitStack, contextmanager, nullcontext
from copy import deepcopy
from functools import cache
from pathlib import Path

from course_tools.authoring.sources import Source
from course_tools.catalog.course import Course
from course_tools.running.processes import Launcher


def remembered(make):
    """A function of a set, which is called again only for another set or after any edit."""
    made = {}

    def again(source):
        if type(source) is not Source:  # an assignment rests on its own file too
            return make(source)
        files = filter(Path.is_file, [*source.course.solutions.iterdir(), *source.lectures])
        texts = tuple((path, hash(path.read_bytes())) for path in files)
        key = source.path, source.hidden_side, json.dumps(source.notebook), texts
        if key not in made:
            made[key] = make(source)
        return deepcopy(made[key])

    return again


@contextmanager
def kept_launchers():
    """In place of `Launcher`: it stays open. Each hand-in still gets a confined process."""
    with ExitStack() as stack:

        @cache
        def started(isolation):
            return stack.enter_context(Launcher(isolation, [Course.installed().solutions]))

        yield lambda isolation, _: nullcontext(started(isolation))

"""What `grade` and `release` prepare each time, and a run of the tests needs to prepare once."""

from contextlib import nullcontext
from pathlib import Path

from course_tools.authoring.assignments import source_called
from course_tools.authoring.build import products
from course_tools.authoring.sources import Source
from course_tools.catalog.course import Course
from course_tools.grading.command import _set
from course_tools.running.processes import Launcher


class Kept:
    """Each public method stands in for one step. `stack` closes the launchers in the end."""

    def __init__(self, stack):
        self.stack, self.launchers, self.made = stack, {}, {}

    def launcher(self, isolation, _):
        """It stays open. Each hand-in still gets a new process, which is confined."""
        if isolation not in self.launchers:
            started = Launcher(isolation, [Course.installed().solutions])
            self.launchers[isolation] = self.stack.enter_context(started)
        return nullcontext(self.launchers[isolation])

    def set_and_exam(self, course, name):
        return self._until_edited(source_called(course, name), _set, course, name)

    def products(self, source):
        return self._until_edited(source, products, source)

    def _until_edited(self, source, make, *arguments):
        if type(source) is not Source:  # an assignment rests on its own file too
            return make(*arguments)
        files = filter(Path.is_file, [*source.course.solutions.iterdir(), *source.lectures])
        key = make, source.path, frozenset((path, hash(path.read_bytes())) for path in files)
        if key not in self.made:
            self.made[key] = make(*arguments)
        return self.made[key]

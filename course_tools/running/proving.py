"""Before any grade is given: proof that the sandbox both confines and works."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from course_lib.errors import CourseError
from course_tools.running.jobs import Job
from course_tools.running.processes import Isolation, Launcher, best_isolation
from course_tools.running.session import Clock, Stopped

# Each reads files that no earlier import has read.
MUST_WORK = {
    "read Python's own library": "import colorsys, os; open(os.__file__).read()",
    "use numpy": "import numpy as np; np.median(np.linalg.inv([[2]])); open(np.__file__).read()",
    "multiply large matrices": "import numpy as np; np.ones((150, 150)) @ np.ones((150, 150))",
    "load a compiled module": "import cmath, numpy.fft",
    "read the course's library": "import course_lib; open(course_lib.data.SUBSET, 'rb').read(1)",
    "write a scratch file": "open('scratch.txt', 'w').write('x')",
}
MUST_FAIL = {
    "read a private file": "open({private!r}).read()",
    "change a private file": "open({private!r}, 'a')",
    "list a private folder": "import os; os.listdir(os.path.dirname({private!r}))",
    "link to a private file": "import os; os.link({private!r}, 'link'); open('link').read()",
    # macOS lets a socket be made, and refuses each use of it.
    "open a socket": "import socket as s; s.socket(type=s.SOCK_DGRAM).bind(('127.0.0.1', 0))",
    "start a process": "import os; os.fork() or os._exit(0)",
    "start a program": "import os; os.posix_spawn('/bin/sh', ['sh', '-c', ':'], dict())",
    "signal the grader": "import os, signal; os.kill({grader}, signal.SIGWINCH)",
    "read your environment": "import psutil; assert psutil.Process({grader}).environ()",
}
# Each ends by itself, long after it should have been stopped.
MUST_BE_STOPPED = {
    "compute": "from time import process_time as t\nend = t() + 1.5\nwhile t() < end: pass",
    "sleep": "import time; time.sleep(10)",
}
ADVICE = {
    Isolation.SEATBELT: "Grade on Linux, or use `course release --format gradescope`.",
    Isolation.LANDLOCK: "Under WSL 2, keep the course and its environment in your Linux home, "
    "not in /mnt/c.",
}


def prove(launcher: Launcher) -> None:
    with tempfile.TemporaryDirectory(prefix="course-") as folder:
        private = Path(folder, "private.txt")
        private.write_text("Students' code must not reach this.")
        forbidden = {} if launcher.isolation == Isolation.NONE else MUST_FAIL
        about = dict(private=str(private), grader=os.getpid())
        trials = MUST_WORK | {what: code.format(**about) for what, code in forbidden.items()}
        errors = _errors(launcher, trials)
    for what in MUST_WORK:
        if what in errors:
            raise CourseError(
                f"Students' code could not {what} ({errors[what]}), so nothing was graded. "
                + ADVICE.get(launcher.isolation, "")
            )
    for what in forbidden:
        if what not in errors:
            raise CourseError(f"The sandbox lets students' code {what}, so none of it was run.")
    if forbidden and not launcher.forks:  # on macOS, where the limits rest on meters of our own
        for what, code in MUST_BE_STOPPED.items():
            if not _is_stopped(launcher, code):
                raise CourseError(f"Students' code could {what} without limit, so none was run.")


@contextmanager
def best_launcher(secrets: list[Path]) -> Iterator[Launcher]:
    """For code that its owner runs anyway. A Mac whose sandbox fails its proof does without."""
    with Launcher(best_isolation(), secrets) as launcher:
        try:
            prove(launcher)
        except CourseError:
            if launcher.isolation != Isolation.SEATBELT:
                raise
        else:
            yield launcher
            return
    with Launcher(Isolation.NONE, secrets) as launcher:
        prove(launcher)
        yield launcher


def _is_stopped(launcher: Launcher, code: str) -> bool:
    with launcher.session() as session:
        if not session.meter.memory():
            raise CourseError("The memory of students' code cannot be measured, so none was run.")
        session.send(**vars(Job([("code", code)])))
        try:
            while "done" not in session.receive():
                session.statement = Clock(0.2)
        except Stopped as stop:
            return stop.clock is not None
    return False


def _errors(launcher: Launcher, trials: dict[str, str]) -> dict[str, str]:
    errors = {}
    with launcher.session() as session:
        session.send(**vars(Job([("code", code) for code in trials.values()])))
        try:
            while "done" not in (message := session.receive()):
                if "failed" in message:
                    what = list(trials)[message["failed"][0]]
                    errors[what] = f"{message['error']}: {message['text']}"
        except Stopped as stop:
            raise CourseError(
                f"A trial of the sandbox {stop.reason}, so nothing was graded."
            ) from None
    return errors

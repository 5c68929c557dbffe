"""Before any grade is given: proof that the sandbox both confines and works."""

import tempfile
from pathlib import Path

from course_lib.errors import CourseError
from course_tools.running.child import Job
from course_tools.running.processes import Isolation, Launcher
from course_tools.running.session import Stopped

# Each reads files that no earlier import has read.
MUST_WORK = {
    "read Python's own library": "import colorsys, os; open(os.__file__).read()",
    "use numpy": "import numpy as np; np.median(np.linalg.inv([[2]])); open(np.__file__).read()",
    "read the course's library": "import course_lib; open(course_lib.data.SUBSET, 'rb').read(1)",
    "write a scratch file": "open('scratch.txt', 'w').write('x')",
}
MUST_FAIL = {
    "read a private file": "open({private!r}).read()",
    "change a private file": "open({private!r}, 'a')",
    "open a socket": "import socket; socket.socket()",
    "start a process": "import os; os.fork() or os._exit(0)",
}


def prove(launcher: Launcher) -> None:
    with tempfile.TemporaryDirectory(prefix="course-") as folder:
        private = Path(folder, "private.txt")
        private.write_text("Students' code must not reach this.")
        forbidden = {} if launcher.isolation == Isolation.NONE else MUST_FAIL
        trials = MUST_WORK | {k: code.format(private=str(private)) for k, code in forbidden.items()}
        errors = _errors(launcher, trials)
    for what in MUST_WORK:
        if what in errors:
            raise CourseError(
                f"Students' code could not {what} ({errors[what]}), so nothing was graded. Under "
                "WSL 2, keep the course and its environment in your Linux home, not in /mnt/c."
            )
    for what in forbidden:
        if what not in errors:
            raise CourseError(f"The sandbox lets students' code {what}, so none of it was run.")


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

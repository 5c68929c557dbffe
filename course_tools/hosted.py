"""Grading one hand-in from inside Gradescope or nbgrader, with an exam that `release` wrote."""

import json
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.files import save
from course_tools.intake.attempts import File, counting, inspect, own_modules
from course_tools.intake.notebooks import Unreadable
from course_tools.intake.uploads import file_upload, read_download
from course_tools.running.processes import Isolation, Launcher, why_no_isolation
from course_tools.running.proving import best_launcher, prove
from course_tools.running.scoring import Scores, score

CONFIGURE = 'Add the line load_subconfig("hidden/timeouts.py") to nbgrader_config.py.'


def gradescope(top: Path) -> None:
    """`top` is /autograder."""
    secrets = hidden, submission, results = (
        top / "source/exam.json",
        top / "submission",
        top / "results",
    )
    results.mkdir(exist_ok=True)
    exam, isolation = Exam.from_text(hidden.read_bytes()), Isolation.LANDLOCK
    if reason := why_no_isolation():
        if os.geteuid() != 0:
            raise CourseError(f"Students' code cannot be isolated here: {reason}.")
        isolation = Isolation.ACCOUNT  # the container is thrown away, so that will do
        for secret in secrets:
            secret.chmod(0o700)
    report: dict[str, Any]
    try:
        files = [inspect(upload, exam) for upload in read_download(submission).uploads]
        if not files:
            raise Unreadable("no file was handed in")
        chosen = counting(files)
        with Launcher(isolation, list(secrets)) as launcher:
            prove(launcher)
            scores = score(exam, chosen.upload.read(), launcher, own_modules(files, chosen))
        tests = [
            dict(
                name=name,
                score=exam.earned(name, got.passed, got.mistake),
                max_score=exam.weights[name],
                output=got.told,
                output_format="text",
                visibility="visible",
            )
            for name, got in scores.by_problem.items()
        ]
        report = dict(tests=tests, output="\n".join(scores.failed_cells), output_format="text")
    except Unreadable as why:  # Gradescope has no way to give no score
        report = dict(score=0, output=f"Not graded: {why}. Hand in your notebook again.")
    save(results / "results.json", json.dumps(report))


def _notebooks_folder() -> Path:
    """Where the kernel started, which the student's code may since have left."""
    from IPython import get_ipython

    shell = get_ipython()
    return Path(shell.starting_dir) if shell and hasattr(shell, "kernel") else Path.cwd()


@cache
def _scores_here(name: str) -> Scores:
    """nbgrader runs a notebook in autograded/<student>/<assignment>, below the course's folder."""
    here = _notebooks_folder()
    paths = (folder / "hidden" / f"{name}.json" for folder in here.parents)
    if not (path := next(filter(Path.exists, paths), None)):
        raise CourseError(f"Put hidden/{name}.json beside nbgrader's source folder.")
    notebook = here / f"{name}.ipynb"
    files = [File(upload) for upload in read_download(here).uploads]
    modules = own_modules(files, File(file_upload(notebook, here)))
    with best_launcher([path]) as launcher:
        return score(Exam.from_text(path.read_bytes()), notebook.read_bytes(), launcher, modules)


def _give_no_score(why: str) -> NoReturn:
    """nbgrader takes any error for a 0, but reports a dead kernel."""
    with suppress(OSError):  # `print` would write into the notebook, which is thrown away
        os.write(sys.stderr.fileno(), f"{why}\n".encode(errors="replace"))
    os._exit(1)


def require(name: str, problem: str) -> None:
    """The body of an nbgrader test cell."""
    try:
        scores = _scores_here(name)
    except KeyboardInterrupt:
        _give_no_score(f"nbgrader stopped the grader. {CONFIGURE}")
    except Exception as error:
        _give_no_score(f"The notebook was not graded. {type(error).__name__}: {error}")
    if problem not in scores.by_problem:
        _give_no_score(
            f"hidden/{name}.json has no problem {problem}. Is source/ of another release?"
        )
    if not (got := scores.by_problem[problem]).passed:
        raise AssertionError(got.told)


if __name__ == "__main__":
    gradescope(Path(sys.argv[1]))

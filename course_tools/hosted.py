"""Grading one hand-in from inside Gradescope or nbgrader, with an exam that `release` wrote."""

import json
import os
import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.files import save
from course_tools.intake.attempts import counting, inspect
from course_tools.intake.notebooks import Unreadable, cells_of
from course_tools.intake.uploads import opened, uploads_in
from course_tools.running.processes import Launcher, why_no_isolation
from course_tools.running.scoring import Score, score


def gradescope(top: Path) -> None:
    """`top` is /autograder."""
    hidden, submission, results = top / "source/exam.json", top / "submission", top / "results"
    results.mkdir(exist_ok=True)
    exam, secrets, isolation = (
        Exam.from_text(hidden.read_bytes()),
        [hidden, submission, results],
        "landlock",
    )
    if reason := why_no_isolation():
        if os.geteuid() != 0:
            raise CourseError(f"Students' code cannot be isolated here: {reason}.")
        isolation = "account"  # the container is thrown away, so an account with no rights will do
        for secret in secrets:
            secret.chmod(0o700)
    report: dict[str, Any]
    try:
        files = [
            inspect(part, exam) for upload in uploads_in(submission) for part in opened(upload)
        ]
        if not files:
            raise Unreadable("no file was handed in")
        with closing(Launcher(isolation, secrets)) as launcher:
            scores = score(exam, cells_of(counting(files).upload.read()), launcher)
        tests = [
            dict(
                name=recording.name,
                score=scores[recording.name]["points"],
                max_score=recording.points,
                output=scores[recording.name]["feedback"],
                output_format="text",
                visibility="visible",
            )
            for recording in exam.recordings
        ]
        report = dict(tests=tests)
    except Unreadable as why:  # Gradescope has no way to give no score
        report = dict(score=0, output=f"Not graded: {why}. Hand in your notebook again.")
    save(results / "results.json", json.dumps(report))


@cache
def _scores_here(name: str) -> dict[str, Score]:
    """nbgrader runs a notebook in autograded/<student>/<assignment>, below the course's folder."""
    paths = (folder / "hidden" / f"{name}.json" for folder in Path.cwd().parents)
    if not (path := next(filter(Path.exists, paths), None)):
        raise CourseError(f"Put hidden/{name}.json beside nbgrader's source folder.")
    cells = cells_of(Path(f"{name}.ipynb").read_bytes())
    with closing(Launcher("none" if why_no_isolation() else "landlock", [path])) as launcher:
        return score(Exam.from_text(path.read_bytes()), cells, launcher)


def require(name: str, problem: str) -> None:
    """The body of an nbgrader test cell."""
    if not (found := _scores_here(name)[problem])["points"]:
        raise AssertionError(found["feedback"])


if __name__ == "__main__":
    gradescope(Path(sys.argv[1]))

"""A class for set 06, graded by `course grade` and by nbgrader, each on all cores."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.table import COURSE, Row, measured, timed
from tests.classroom.making import ANSWERS, SET, arguments, text_of, worked, write
from tests.classroom.making import rows as read_rows
from tests.exercises.sets import wrong_answers

NAME, CLASS = SET.path.stem, 60
SLIPS = [  # a third of the class has wrong answers
    {},
    dict(adam=ANSWERS["adam"].replace("v=v, r=r", "v=v_hat, r=r_hat")),
    dict(rmsprop=ANSWERS["rmsprop"].replace("(1 - beta) * ", ""), adamax="def adamax(): 1"),
    *[{}] * 3,
]
TEST = """from course_lib.checking.judge import examine
from course_lib.checking.recordings import find
assert examine(find("{0}"), {0}).passed"""


def tool(name, *more, cwd):
    command = [Path(sys.executable).with_name(name), *more]
    path = f"{command[0].parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | dict(PATH=path, OPENBLAS_NUM_THREADS="1")
    subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True)


def ours(top, notebooks):
    source = write(top / "in", {f"{student}.ipynb": n for student, n in notebooks.items()})
    seconds, peaks = measured(*COURSE, *arguments(source, top / "out"))
    scores = {row["student"]: float(row["score"]) for row in read_rows(top / "out/grades.csv")}
    shutil.rmtree(source), shutil.rmtree(top / "out")
    return seconds, scores, "{} MB in the grader, {} MB a worker".format(*peaks)


def nbgrader_course(folder, plain_tests):
    """With `plain_tests`, the test cells call the checker directly, as is usual with nbgrader."""
    tool("course", "release", "06", "--out", folder, "--format", "nbgrader", cwd=None)
    notebook = json.loads((source := folder / f"source/{NAME}/{NAME}.ipynb").read_bytes())
    for cell in notebook["cells"]:
        if plain_tests and cell["id"].startswith("test-"):
            cell["source"] = (
                f"### BEGIN HIDDEN TESTS\n{TEST.format(cell['id'][5:])}\n### END HIDDEN TESTS"
            )
    source.write_text(json.dumps(notebook))
    (folder / "nbgrader_config.py").write_text(
        "c = get_config()\nc.CourseDirectory.course_id = 'c'"
    )
    tool("nbgrader", "generate_assignment", NAME, cwd=folder)
    return folder


def by_nbgrader(course, notebooks):
    """It grades one hand-in at a time, so each core gets a copy of the course."""
    folders = [Path(tempfile.mkdtemp(dir=course.parent)) for _ in range(os.cpu_count())]
    for k, folder in enumerate(folders):
        shutil.copytree(course, folder, dirs_exist_ok=True)
        share = list(notebooks.items())[k :: len(folders)]
        write(folder, {f"submitted/{student}/{NAME}/{NAME}.ipynb": n for student, n in share})

    def grade(folder):
        for step in (["autograde", NAME], ["generate_feedback", NAME], ["export"]):
            tool("nbgrader", *step, cwd=folder)
        return read_rows(folder / "grades.csv")

    with ThreadPoolExecutor() as pool:
        seconds, tables = timed(lambda: list(pool.map(grade, folders)), 1)
    return seconds, {row["student_id"]: float(row["score"]) for table in tables for row in table}


def rows():
    with tempfile.TemporaryDirectory() as name:
        course = nbgrader_course((top := Path(name)) / "plain", plain_tests=True)
        blank = (course / f"release/{NAME}/{NAME}.ipynb").read_text(encoding="utf-8")
        kinds = [worked(notebook=blank, **slips) for slips in SLIPS]
        notebooks = {f"student{10_000 + k}": kinds[k % len(kinds)] for k in range(CLASS)}
        seconds, scores, memory = ours(top, notebooks)
        theirs, their_scores = by_nbgrader(course, notebooks)
        assert their_scores == scores
        yield Row(f"a class of {CLASS}, with feedback", seconds, "nbgrader", theirs, memory)
        bare = [
            n | dict(cells=[c for c in n["cells"] if 'check("' not in text_of(c)]) for n in kinds
        ]
        stripped = {student: bare[k % len(bare)] for k, student in enumerate(scores)}
        (a, our_scores, _), (b, their_scores) = ours(top, stripped), by_nbgrader(course, stripped)
        assert our_scores == their_scores == scores
        yield Row("the same, with checks and demonstrations deleted", a, "nbgrader", b)
        bank = [entry for entry in wrong_answers("open") if entry["problem"] in ANSWERS]
        slips = [{entry["problem"]: entry["code"]} for entry in bank[: CLASS // 3]]
        varied = dict(zip(scores, [*slips, *[{}] * CLASS], strict=False))
        seconds, _, _ = ours(top, {s: worked(notebook=blank, **slip) for s, slip in varied.items()})
        yield Row("the same, with a third of the class making slips from the bank", seconds)
        # The released test cells must agree too, on one hand-in that is right and one that is not.
        as_released = nbgrader_course(top / "as released", plain_tests=False)
        two = dict(list(notebooks.items())[:2])
        assert by_nbgrader(as_released, two)[1] == {student: scores[student] for student in two}

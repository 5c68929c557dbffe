"""Sets of any name, with no lecture, with a name that another set has, and edited after release."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import course_lib
from course_lib import check
from course_lib.locations import ROOT
from course_tools.authoring.exams import exam_of
from course_tools.authoring.sources import read_set
from course_tools.catalog.course import Course
from course_tools.cli import main
from course_tools.plain_text import dumps
from tests.classroom.making import (
    ANSWERS,
    BLANK,
    FULL,
    SET,
    code,
    grade,
    own_course,
    replace,
    text_of,
    worked,
    write,
)
from tests.exercises.sets import TASKS

pytestmark = pytest.mark.usefixtures("prepared_once")

QUIZ = Path(__file__).with_name("stored") / "own-set/solutions/09_quiz"
HALF = "def gd(f, w, *, lr):\n    return dict(w=w - 0.5 * lr * f.grad(w))"


@pytest.mark.parametrize("name", ["midterm", "00_quiz", "06_retake", "중간 고사"])
def test_a_set_of_any_name_with_its_own_gd(tmp_path, monkeypatch, capsys, name):
    own_course(tmp_path, monkeypatch, "03_gradient_descent")
    for suffix in (".ipynb", ".py"):
        shutil.copy(QUIZ.with_suffix(suffix), tmp_path / "solutions" / f"{name}{suffix}")
    assert main(["build"]) == main(["release", name, "--out", "out"]) == 0
    assert check("gd", course_lib.gd).passed
    wrong = check(f"{name}/gd", course_lib.gd)
    assert (wrong.mistake, wrong.link) == ("whole", "") and "lecture" not in wrong.message

    with zipfile.ZipFile(tmp_path / "out" / f"{name}.zip") as bundle:
        bundle.extractall(tmp_path / "student")
    top = tmp_path / "student" / name
    for path in re.findall(r"`(\w+/[^`]*\.ipynb)`", (top / "README.md").read_text("utf-8")):
        assert (top / path).exists()
    notebook = json.loads((path := top / "exercises" / f"{name}.ipynb").read_bytes())
    notebook["cells"].insert(-1, code(HALF))
    script = "\n".join(text_of(cell) for cell in notebook["cells"] if cell["cell_type"] == "code")
    script += "\nimport course_lib\nassert check('gd', course_lib.gd)"
    alone = os.environ | dict(PYTHONPATH=str(top))
    said = subprocess.check_output([sys.executable, "-c", script], cwd=path.parent, env=alone)
    assert b"gd: Passed.\n" in said.replace(b"\r", b"")
    kim = grade(write(tmp_path / "in", {"kim.ipynb": notebook}), tmp_path / "graded", of=name)[
        "kim"
    ]
    assert (kim["score"], kim["notes"]) == ("2", "")
    assert "Set 0" not in (tmp_path / "graded/report.html").read_text("utf-8")
    assert main(["check", str(tmp_path / "in/kim.ipynb")]) == 0
    assert "2 / 5" in capsys.readouterr().out


def test_solutions_with_no_hidden_side_are_not_passed_over(tmp_path, monkeypatch, capsys):
    shutil.copy(own_course(tmp_path, monkeypatch), tmp_path / "solutions/midterm.ipynb")
    assert main(["build"]) == 1 and "no midterm.py" in capsys.readouterr().err


def test_another_courses_solutions_folder_is_not_taken_for_ours(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"solutions/week1.ipynb": "{}", "in/kim.ipynb": worked()}))
    assert grade(tmp_path / "in", tmp_path / "out")["kim"]["score"] == str(FULL)


def test_wording_and_points_change_neither_the_cases_nor_the_versions(tmp_path, monkeypatch):
    path = own_course(tmp_path, monkeypatch, "04_sgd")

    def exam():
        made = exam_of(read_set(Course(tmp_path), "04_sgd"))
        return dumps([recording.cases for recording in made.fresh]), made.versions

    before = exam()
    side = path.with_suffix(".py")
    side.write_text(side.read_text("utf-8").replace(" the ", " this "), "utf-8")
    replace(path, " points)", "0 points)")
    replace(path, "### BEGIN SOLUTION", r"### BEGIN SOLUTION\n    # A remark.")
    assert exam()[1] == before[1] and exam()[0] == before[0].replace(" the ", " this ")


def stamped(stamp):
    blank = BLANK if stamp in ("whole", "text") else re.sub("<!-- course release.*?-->", "", BLANK)
    notebook = worked(notebook=blank, rmsprop=ANSWERS["rmsprop"].replace("w - lr", "w + lr"))
    if stamp in ("text", "none"):
        notebook["metadata"] = {}
    return notebook


def test_a_problem_that_has_changed_since_its_release(tmp_path, monkeypatch):
    replace(own_course(tmp_path, monkeypatch), "r = r + g**2", "r = r + 2 * g**2")
    (side := tmp_path / "solutions" / f"{SET.name}.py").write_text(
        side.read_text("utf-8") + "\nPROBLEMS[0].mistakes = []", "utf-8"
    )
    stamps = ["whole", "text", "metadata", "none"]
    files = {f"{stamp}.ipynb": stamped(stamp) for stamp in stamps}
    grades = grade(write(tmp_path / "in", files), tmp_path / "out")
    note = "adagrad: This problem has changed since the notebook was released."
    assert {stamp: row["notes"] for stamp, row in grades.items()} == dict.fromkeys(stamps, note)


def test_course_check_counts_each_set_once(tmp_path, capsys):
    main(["copy", str(tmp_path)])
    write(tmp_path, {"exercises/mine.ipynb": worked(), "exercises/old.ipynb": worked(adam="")})
    assert main(["check", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    in_all = sum(task.points for _, task in TASKS.values())
    assert f"In all: {FULL} / {in_all:g}" in said and "mine.ipynb, the best of 3" in said


def test_course_check_does_not_score_the_masters(tmp_path, capsys):
    write(tmp_path, {"exercises/a.ipynb": BLANK, "solutions/a": "", "course_tools/a": ""})
    assert main(["check", str(tmp_path)]) == 1 and "blank masters" in capsys.readouterr().err
    write(tmp_path, {"my-course/exercises/a.ipynb": worked()})
    assert main(["check", str(tmp_path)]) == 0 and f"In all: {FULL} /" in capsys.readouterr().out
    assert Course(ROOT).is_checkout

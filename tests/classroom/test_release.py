import json
import os
import re
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from jupyter_client.manager import start_new_kernel

from course_lib.locations import ROOT
from course_tools.authoring.sources import SOLUTION
from course_tools.cli import main
from tests.classroom.making import (
    ADAM,
    ANSWERS,
    FULL,
    SET,
    adam_with,
    linux_only,
    text_of,
    worked,
    write,
)
from tests.exercises.sets import SOURCES

pytestmark = pytest.mark.usefixtures("prepared_once")


def released(out, *more):
    assert main(["release", "06", "--out", str(out), *more]) == 0


def test_a_bundle_holds_no_secret_and_works_alone(tmp_path):
    released(tmp_path)
    with zipfile.ZipFile(tmp_path / "06_adaptive.zip") as bundle:
        bundle.extractall(tmp_path)
        names = bundle.namelist()
        text = "".join(bundle.read(name).decode(errors="ignore") for name in names)
    assert [name[-17:] for name in names if "/exercises/0" in name] == ["06_adaptive.ipynb"]
    assert sum("/notebooks/" in name for name in names) == 7 and "07_second_order.ipynb" not in text
    assert not re.search(r"BEGIN SOLUTION|Rubric|Mistake\(|`solutions` folder", text)
    library = {
        f"06_adaptive/{path.relative_to(ROOT).as_posix()}"
        for path in ROOT.glob("course_lib/**/*.py")
    }
    assert library <= set(names)
    for source in SOURCES:
        for task in (
            t
            for t in source.tasks
            if t.name in ("adadelta", "five_variants", "lion", "gauss_newton")
        ):
            assert max(SOLUTION.search(task.source)[2].splitlines(), key=len).strip() not in text

    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path / "06_adaptive", capture_output=True
        )
        return (done.stdout + done.stderr).decode()

    write(tmp_path / "06_adaptive", {"exercises/06_adaptive.ipynb": worked(adam="")})
    assert f"In all: {FULL - ADAM} / {FULL}" in python("-m", "course_tools", "check", ".")
    assert "for instructors" in python("-m", "course_tools", "build")


@linux_only
@pytest.mark.parametrize("landlock", [True, False])
def test_gradescope(tmp_path, landlock):
    released(tmp_path, "--format", "gradescope")
    top = tmp_path / "autograder"
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        archive.extractall(top / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    peeks = adam_with(f"open({str(top / 'source/exam.json')!r}).read()")
    write(top / "submission", {"x.ipynb": worked(adam=peeks), "notes.txt": "hello"})
    if landlock:
        (top / "source/.venv").symlink_to(sys.prefix)  # in place of setup.sh, which needs a network
        subprocess.run(["bash", top / "source/run_autograder"], check=True)
    else:
        if os.geteuid() != 0:
            pytest.skip("only root can become another account, as on Gradescope")
        # That account must be able to read Python, which one in root's own home does not allow.
        if not os.path.exists(python := "/usr/bin/python{}.{}".format(*sys.version_info)):
            pytest.skip("the system has no Python of this version")
        script = "from course_tools import hosted\nhosted.why_no_isolation = lambda: 'no Landlock'"
        script += f"\nhosted.gradescope(hosted.Path({str(top)!r}))"
        libraries = dict(PYTHONPATH=f"{sysconfig.get_path('purelib')}:{ROOT}")
        subprocess.run([python, "-c", script], env=libraries, check=True)
    tests = json.loads((top / "results/results.json").read_text())["tests"]
    assert [sum(test[key] for test in tests) for key in ("score", "max_score")] == [
        FULL - ADAM,
        FULL,
    ]
    assert "PermissionError" in tests[2]["output"]


def test_the_nbgrader_source_and_its_test_cells(tmp_path, monkeypatch):
    released(tmp_path, "--format", "nbgrader")
    text = (tmp_path / "source/06_adaptive/06_adaptive.ipynb").read_text(encoding="utf-8")
    flagged = [c for c in json.loads(text)["cells"] if "nbgrader" in c["metadata"]]
    flags = [cell["metadata"]["nbgrader"] for cell in flagged]
    assert len({flag["grade_id"] for flag in flags}) == len(flags)
    assert sum(flag.get("points", 0) for flag in flags) == sum(task.points for task in SET.tasks)

    here = write(
        tmp_path / "autograded/kim/06_adaptive",
        {"06_adaptive.ipynb": worked(notebook=text, adam="")},
    )
    monkeypatch.chdir(here)
    tests = [text_of(cell) for cell in flagged if "require(" in text_of(cell)]
    exec(tests[0], {})
    with pytest.raises(AssertionError, match="Not attempted"):
        exec(tests[2], {})


@pytest.fixture
def quiz(tmp_path):
    """Releases an assignment of the given problems for nbgrader, and gives its source."""

    def release(*problems):
        (plan := tmp_path / "quiz.toml").write_text(f"problems = {list(problems)}")
        assert main(["release", str(plan), "--out", str(tmp_path), "--format", "nbgrader"]) == 0
        return tmp_path / "source/quiz/quiz.ipynb"

    return release


def test_a_second_nbgrader_release_drops_the_checks_of_a_withdrawn_problem(quiz):
    quiz("adagrad", "adam").unlink()
    checks = quiz("adagrad").parent / "exercises/checks/quiz"
    assert [path.name for path in checks.iterdir()] == ["adagrad.json"]


def test_nbgrader_finds_the_hand_in_and_its_modules_after_a_change_of_folder(tmp_path, quiz):
    notebook = quiz("adagrad").read_text(encoding="utf-8")
    files = {
        "quiz.ipynb": worked(notebook=notebook, adagrad="from mine import adagrad"),
        "mine.py": f"import numpy as np\n{ANSWERS['adagrad']}",
    }
    here = write(tmp_path / "autograded/kim/quiz", files)
    kernel, client = start_new_kernel(cwd=here)
    try:
        code = "%cd ..\nfrom course_tools.hosted import require\nrequire('quiz', 'adagrad')"
        reply = client.execute_interactive(code, timeout=300)["content"]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert reply["status"] == "ok", reply["evalue"]


def test_nbgrader_gives_no_score_without_the_hidden_folder(tmp_path):
    code = "from course_tools.hosted import require\n"
    code += "try: require('quiz', 'adagrad')\nexcept Exception: print('scored 0')"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"") and b"Put hidden/quiz.json" in done.stderr


def test_nbgrader_gives_no_score_for_a_problem_that_the_hidden_folder_lacks(tmp_path, quiz):
    here = write(tmp_path / "autograded/kim/quiz", {"quiz.ipynb": quiz("adagrad").read_bytes()})
    code = "from course_tools.hosted import require\n"
    code += "try: require('quiz', 'adam')\nexcept Exception: print('scored 0')"
    done = subprocess.run([sys.executable, "-c", code], cwd=here, capture_output=True)
    assert (done.returncode, done.stdout) == (1, b"") and b"has no problem adam" in done.stderr

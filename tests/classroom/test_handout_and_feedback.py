"""What a student is handed, before and after grading, is true and of use."""

import html
import json
import re
import runpy
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest
from traitlets.config import Application, Config

from course_tools.cli import main
from tests.classroom.making import ANSWERS, adam_with, grade, page, text_of, worked, write

SLIPS = {
    "syntax": ANSWERS["adam"].replace("t = t + 1", "t = t +"),
    "stopped": adam_with("__import__('os')._exit(1)"),  # as an endless loop is, but at once
    "misspelt": ANSWERS["adam"].replace("np.sqrt", "np.sqr"),
}
NEXT_STEP = "To try a correction, run that problem's check"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    top = tmp_path_factory.mktemp("feedback")
    answers = SLIPS | dict(blank="")
    files = {f"{name}.ipynb": worked(adam=code) for name, code in answers.items()}
    grade(write(top / "in", files), top / "out")
    return {name: html.unescape(re.sub("<[^>]*>", "", page(top / "out", name))) for name in answers}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_in_python_leads_to_check_and_not_to_a_lecture(pages, slip):
    assert "See lecture" not in pages[slip]
    assert pages[slip].index(NEXT_STEP) < pages[slip].index("1 · AdaGrad")


def test_a_blank_leads_to_the_lecture(pages):
    assert "See lecture 06" in pages["blank"] and NEXT_STEP not in pages["blank"]


def test_a_syntax_error_is_given_as_the_cause(pages):
    assert re.search(r"never defined, because cell 11 \(def adam.* syntax error", pages["syntax"])


@pytest.fixture(scope="module")
def for_nbgrader(tmp_path_factory):
    top = tmp_path_factory.mktemp("nbgrader")
    (top / "quiz.toml").write_text('problems = ["adagrad"]')
    assert main(["release", str(top / "quiz.toml"), "--out", str(top), "--format", "nbgrader"]) == 0
    return top


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_check_works_where_the_assignment_was_never_installed(for_nbgrader):
    code = f"import numpy as np, course_lib\n{ANSWERS['adagrad']}\n"
    done = python(code + "course_lib.check('quiz/adagrad', adagrad)", for_nbgrader / "source/quiz")
    assert "Passed." in done.stdout, done.stderr


def test_the_readme_names_no_exercise_that_the_zip_lacks(for_nbgrader):
    with zipfile.ZipFile(for_nbgrader / "quiz.zip") as bundle:
        assert b"quiz.ipynb" not in bundle.read("quiz/README.md")


@pytest.mark.parametrize(("own", "usual"), [({}, 30), (dict(Execute=dict(timeout=90)), 90)])
def test_only_test_cells_get_more_time(for_nbgrader, monkeypatch, own, usual):
    config = Config(own)
    monkeypatch.setattr(Application, "instance", lambda: SimpleNamespace(config=config))
    runpy.run_path(for_nbgrader / "hidden/timeouts.py", dict(get_config=lambda: config))
    notebook = json.loads((for_nbgrader / "source/quiz/quiz.ipynb").read_bytes())
    seconds = {
        cell["id"]: config.Execute.timeout_func(SimpleNamespace(source=text_of(cell)))
        for cell in notebook["cells"]
    }
    assert seconds.pop("test-adagrad") == 3600 and set(seconds.values()) == {usual}


def test_a_grader_that_nbgrader_stops_gives_no_score(for_nbgrader):
    code = """
import signal
from course_tools import hosted
signal.signal(signal.SIGINT, signal.default_int_handler)  # as a kernel does
hosted._scores_here = lambda name: signal.raise_signal(signal.SIGINT)
try:
    hosted.require("quiz", "adagrad")
except BaseException:
    print("scored 0")
"""
    done = python(code, for_nbgrader)
    assert (done.returncode, done.stdout) == (1, "") and "load_subconfig" in done.stderr

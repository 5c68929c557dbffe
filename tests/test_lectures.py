"""What a lecture tells its reader to do can be done."""

import ast
import re

import nbformat
import pytest

from course_lib import display
from course_lib.locations import ROOT
from course_tools.catalog.course import Course
from course_tools.cli import main
from course_tools.learner.workspace import first_page

LECTURES = sorted(ROOT.glob("notebooks/*.ipynb"))


def text_of(path, kind):
    return "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == kind)


def test_every_slider_reaches_the_ends_that_it_names():
    calls = [
        node
        for path in LECTURES
        for node in ast.walk(ast.parse(text_of(path, "code")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Slider", "LogSlider")
    ]
    assert calls
    for call in calls:
        slider = eval(ast.unparse(call), dict(Slider=display.Slider, LogSlider=display.LogSlider))
        ends = [ast.literal_eval(end) for end in call.args[2:4]]
        assert [slider.options[0], slider.options[-1]] == pytest.approx(ends, abs=0), slider.label


def test_a_whole_start_does_not_round_a_fractional_end_away():
    assert display.LogSlider("rate", 10, 0.01, 1000).options[0] == 0.01
    assert display.Slider("layers", 2, 1, 4.0).options == [1, 2, 3, 4]


def test_the_start_page_says_how_to_see_progress(tmp_path, monkeypatch, capsys):
    (command,) = re.findall(r"`!course ([^`]+)`", text_of(LECTURES[0], "markdown"))
    main(["copy", str(tmp_path)])
    for other in sorted(tmp_path.glob("exercises/*.ipynb"))[1:]:
        other.unlink()
    monkeypatch.chdir(tmp_path / "notebooks")
    main(command.split())
    assert "In all: 0 / 18" in capsys.readouterr().out


def test_a_bundle_opens_at_its_exercise_and_the_course_at_its_start(tmp_path):
    assert first_page(Course.installed()) == "notebooks/00_start_here.ipynb"
    (tmp_path / "exercises").mkdir()
    (tmp_path / "exercises/06_adaptive.ipynb").touch()
    assert first_page(Course(tmp_path)) == "exercises/06_adaptive.ipynb"

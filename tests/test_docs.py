"""The docs' commands and examples, run as they are written."""

import inspect
import json
import re
import shlex
import sys

import pytest
from numpy.random import default_rng

import course_lib
from course_lib.locations import ROOT
from course_tools.cli import main
from tests.classroom.making import FULL, code, grade, rows, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def follow(page, leave_out=()):
    for line in "".join(blocks(page, "sh")).splitlines():
        words = shlex.split(line)[1:]
        words += ["--trusted"] * (words[0] == "grade" and sys.platform != "linux")
        assert words[0] in leave_out or main(words) == 0, line


def test_library():
    exec("\n".join(blocks("library.md", "python")), {})
    text = (ROOT / "docs/library.md").read_text(encoding="utf-8")
    for names, values in re.findall(r"^\| (`[a-z_`, ]+`) \|.*\|(.*=.*)\|$", text, re.M):
        for name in re.findall(r"\w+", names):
            given = inspect.signature(getattr(course_lib, name)).parameters
            assert all(str(given[k].default) == v for k, v in re.findall(r"(\w+)=([^`]+)", values))


def test_learning(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    follow("learning.md", leave_out=["book"])  # which tests/browser builds
    assert "In all: 0 / " in capsys.readouterr().out


def test_teaching(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "submissions.zip", {"kim_11_900_a.ipynb": worked()})
    (tmp_path / "export.csv").write_text("Student,ID,Section\nKim,11,A\n")
    follow("teaching.md")
    assert rows(tmp_path / "graded/gradebook.csv")[0]["Set 06"] == str(FULL)


def test_term(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"homework2.toml": blocks("term.md", "toml")[0]}))
    write(tmp_path / "submissions.zip", {"kim_11_900_a.ipynb": worked()})  # it has amsgrad
    follow("term.md")
    (kim,) = rows(tmp_path / "graded-homework2/grades.csv")
    assert (kim["score"], kim["max_score"]) == ("4.5", "9.5")


def test_writing_problems(tmp_path, monkeypatch):
    main(["copy", str(tmp_path)])
    monkeypatch.chdir(tmp_path)
    for other in {*tmp_path.glob("solutions/*.*")} - {*tmp_path.glob("solutions/06_*")}:
        other.unlink()
    (statement,) = blocks("writing-problems.md", "markdown")
    solution, call, hidden, plain = blocks("writing-problems.md", "python")
    notebook = json.loads((path := tmp_path / "solutions/06_adaptive.ipynb").read_bytes())
    notebook["cells"] += [code(statement, "markdown"), code(solution), code(call)]
    path.write_text(json.dumps(notebook))
    with path.with_suffix(".py").open("a", encoding="utf-8") as file:
        file.write(hidden)
    exec(plain, namespace := {})
    assert list(namespace["shorten_cases"](default_rng(0))[0].arguments) == ["g", "limit"]
    follow("writing-problems.md")

    assert course_lib.check("sign_descent", course_lib.gd).mistake == "no-sign"
    assert "np.sign" not in (tmp_path / "exercises/06_adaptive.ipynb").read_text(encoding="utf-8")
    wrong = solution.replace("np.sign", "")
    files = dict(kim=worked(after=[solution]), lee=worked(after=[wrong]), old=worked())
    grades = grade(
        write(tmp_path / "in", {f"{s}.ipynb": n for s, n in files.items()}), tmp_path / "out"
    )
    assert [row["score"] for row in grades.values()] == [str(FULL + 3), str(FULL), str(FULL)]
    assert grades["lee"]["notes"] == "" and "added after" in grades["old"]["notes"]


def test_links():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page, link)

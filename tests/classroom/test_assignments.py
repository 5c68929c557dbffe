"""An instructor's own assignment, from its TOML file to the students' bundle and their grades."""

import json
import os
import random
import re
import subprocess
import sys
import zipfile

import nbformat
import pytest

from course_tools.authoring.assignments import source_called
from course_tools.authoring.build import exercise
from course_tools.authoring.listings import Entry, read_listing
from course_tools.authoring.sources import SOLUTION
from course_tools.catalog.course import Course
from course_tools.cli import main
from tests.classroom.making import code, grade, replace, rows, text_of, type_into, write
from tests.exercises.sets import SOURCES

pytestmark = pytest.mark.usefixtures("prepared_once")

HOMEWORK = """title = "Homework 2"
[problems]
gd = 1
five_variants = 3
"04/averaged_sgd" = 2.5
shifted_nesterov = 4
"quiz/scaled" = 2
"""
HIDDEN = """from course_lib.classroom.authoring import Problem, call
PROBLEMS = [Problem(name, "", lambda rng: [call("x", x=rng.normal(size=2))]) for name in {}]"""


def problem(number, name, body, *, says="", shows="pass", before=()):
    marked = f"def {name}(x):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION"
    heading = code(f"## {number} · {name.title()} (1 point)\n\n{says}", "markdown")
    check = f'if check("{name}", {name}):\n    {shows}'
    return [heading, *map(code, [*before, marked, check])]


def private_set(name, opening, *problems):
    cells = [code(f"# {name}\n\nIn {name}, x is a vector.", "markdown"), *map(code, opening)]
    cells += [cell for cells in problems for cell in cells]
    names = re.findall(r"def (\w+)\(x\):\n    ###", "\n".join(map(text_of, cells)))
    notebook = dict(cells=cells, metadata={}, nbformat=4, nbformat_minor=4)
    return {f"solutions/{name}.ipynb": notebook, f"solutions/{name}.py": HIDDEN.format(names)}


PRIVATE = private_set(
    "quiz",
    [
        "%matplotlib inline\nimport numpy as np\nfrom course_lib import check",
        "K = [2]",
        "K[0] += 1",
    ],
    problem(1, "scaled", "K[0] * x + 0.125", before=["def shift(x):\n    return x + K[0]"]),
    problem(2, "shifted", "shift(x) * 7.25", says="Unlike problem 1.", shows="scaled(1)"),
    problem(3, "twice", "scaled(scaled(x))", says="See problems 1 and 2, and problem 9."),
) | private_set(
    "exam",
    ["from course_lib import check\nK = [10]"],
    problem(1, "tenfold", "K[0] * x"),
    problem(2, "scaled", "x / 3"),
    problem(3, "counted", "x * len(seen)", before=["seen = []", "for k in K:\n    seen += [k]"]),
    problem(4, "unsure", "x * len(seen)", before=["if K:\n    seen.append(1)"]),
    problem(5, "recounted", "x * len(seen)"),
)


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, PRIVATE))
    return tmp_path


def composed(top, *names):
    write(top, {"hw.toml": f"problems = {json.dumps(names)}"})
    return source_called(Course.with_solutions(), "hw")


def blank(source):
    return "\n\n".join(cell.source for cell in exercise(source).cells)


def solved(source, notebook, *, but=()):
    cells = [dict(cell) for cell in notebook["cells"]]
    for task in (task for task in source.tasks if task.name not in but):
        start = f"def {task.name}(" if task.problem else task.source.splitlines()[0]
        cell = next(cell for cell in cells if text_of(cell).startswith(start))
        cell["source"] = task.source if task.problem else f"{start}\n\nIn my own words."
    return dict(notebook, cells=cells)


def test_from_release_to_a_regrade(top, capsys):
    write(top, {"assignments/hw2.toml": HOMEWORK})
    assert main(["release", "hw2", "--out", "out"]) == 0
    assert "Homework 2: 12.5 points, 9.5 of them autograded." in capsys.readouterr().out
    with zipfile.ZipFile(top / "out/hw2.zip") as bundle:
        bundle.extractall(top / "student")
        names = bundle.namelist()
        text = "".join(bundle.read(n).decode() for n in names if "/exercises/" in n)
    assert max(n for n in names if "/notebooks/" in n).endswith("06_adaptive.ipynb")
    assert not any("/likeness/" in name or "/nesterov.json" in name for name in names)
    assert not re.search(r"SOLUTION|Rubric|\*\*Why|Next:|0\.125", text)

    source, home = source_called(Course.with_solutions(), "hw2"), top / "student/hw2"
    nbformat.validate(released := json.loads((home / "exercises/hw2.ipynb").read_bytes()))
    kim = solved(source, released)
    wrong = "def gd(f, w, *, lr=0.01):\n    return dict(w=w + lr * f.grad(w))"
    script = f"from course_lib import check\n{source.tasks[0].source}\ncheck('hw2/gd', gd)\n"
    script += f"{wrong}\nprint(check('hw2/gd', gd).link)\n"
    script += "from course_lib.checking.recordings import find\nprint(find('hw2/gd').points)"

    def python(*arguments):
        alone = os.environ | dict(PYTHONPATH=str(home), PYTHONIOENCODING="utf-8")
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=home / "exercises", env=alone).decode()

    said = python("-c", script)
    assert "gd: Passed." in said and "../notebooks/03_gradient_descent.ipynb#" in said
    assert float(said.split()[-1]) == 1
    write(home, {"exercises/mine.ipynb": solved(source, released, but=["scaled"])})
    assert "7.5 / 9.5" in python("-m", "course_tools", "check", "mine.ipynb")

    hand_ins = write(
        top / "in", {"kim.ipynb": kim, "lee.ipynb": solved(source, released, but=["gd"])}
    )
    assert main(["check", "in/kim.ipynb"]) == 1 and "it is of hw2" in capsys.readouterr().err
    grades = grade(hand_ins, top / "graded", of="hw2")
    assert [(row["score"], row["max_score"]) for row in grades.values()] == [
        ("9.5", "9.5"),
        ("8.5", "9.5"),
    ]
    type_into(top / "graded/marks.csv", "kim", mark="3")
    lines = HOMEWORK.replace("= 3", "= 6").replace("= 4", "= 10").splitlines()
    write(top, {"assignments/hw2.toml": "\n".join([*lines[:2], *lines[:2:-1], "adam = 1"])})
    (top / "export.csv").write_text("Student,ID,Homework 2 (77)\nPoints Possible,,10\nKim,11,\n")
    kim = grade(hand_ins, top / "graded", "--gradebook", "export.csv", of="assignments/hw2.toml")
    assert [kim["kim"][key] for key in ("score", "max_score", "total")] == ["14.5", "15.5", "20.5"]
    assert kim["kim"]["five_variants"] == "6"
    assert "adam: This problem was added after" in kim["kim"]["notes"]
    assert (
        (top / "graded/gradebook.csv")
        .read_text("utf-8-sig")
        .startswith("Student,ID,Homework 2 (77)\n")
    )
    assert rows(top / "graded/marks.csv")[0]["mark"] == "3"


def test_the_other_formats(top):
    write(top, {"hw.toml": HOMEWORK})
    for form in ("nbgrader", "gradescope"):
        assert main(["release", "hw.toml", "--out", "out", "--format", form]) == 0
    cells = json.loads((top / "out/source/hw/hw.ipynb").read_bytes())["cells"]
    flags = [cell["metadata"].get("nbgrader", {}) for cell in cells]
    assert [flag["points"] for flag in flags if "points" in flag] == [1, 3, 2.5, 4, 2]
    with zipfile.ZipFile(top / "out/autograder.zip") as archive:
        recordings = json.loads(archive.read("exam.json"))[1]
    assert [recording["points"] for recording in recordings] == [1, 2.5, 4, 2]


def test_written_questions_alone(top):
    source = composed(top, "two_gradients", "five_variants")
    assert main(["release", "hw", "--out", "out"]) == 0
    kim = solved(source, json.loads(json.dumps(exercise(source))))
    assert (
        grade(write(top / "in", {"kim.ipynb": kim}), top / "graded", of="hw")["kim"]["score"] == "0"
    )
    assert [row["item"] for row in rows(top / "graded/marks.csv")] == [t.name for t in source.tasks]


@pytest.mark.exhaustive
def test_all_our_sets_dealt_together_keep_their_meaning_and_their_secrets(tmp_path, monkeypatch):
    """Reading an assignment proves that each solution gives the results that it gives at home."""
    monkeypatch.chdir(tmp_path)
    queues = {s.name: [task.name for task in s.tasks] for s in SOURCES}
    random.Random(0).shuffle(turns := [name for name in queues for _ in queues[name]])
    names = [f"{name}/{queues[name].pop(0)}" for name in turns]
    names = list({name.split("/")[1]: name for name in names}.values())
    text = blank(source := composed(tmp_path, *names))
    assert re.findall(r"^## (\d+) · ", text, re.M) == [str(k + 1) for k in range(len(names))]
    for task in source.tasks:
        secret = SOLUTION.search(task.source)[2]
        assert secret not in text or task.problem.planted


def test_two_sets_that_give_one_name_two_meanings(top):
    source = composed(top, "quiz/scaled", "tenfold", "shifted", "counted")
    text = blank(source)
    assert [line for line in text.splitlines() if line.startswith("K")] == [
        *["K = [2]", "K[0] += 1", "K = [10]"] * 2
    ]
    assert text.count("def shift(") == 1 and text.count("In quiz, x is a vector.") == 2
    kim = solved(source, json.loads(json.dumps(exercise(source))))
    row = grade(write(top / "in", {"kim.ipynb": kim}), top / "graded", of="hw")["kim"]
    assert row["score"] == "4"


def test_references_follow_the_new_numbers(top):
    text = blank(composed(top, "tenfold", "quiz/scaled", "twice"))
    assert "See problem 2 and problem 2 of set quiz, and problem 9." in text
    assert "Shifted" not in text and "Unlike" not in text  # the set is private
    assert "7.25" not in text
    nesterov = composed(top, "shifted_nesterov", "nesterov").tasks[1].problem
    assert any("and is problem 1." in mistake.message for mistake in nesterov.mistakes)


def test_a_demonstration_that_needs_an_unlisted_answer(top):
    source = composed(top, "shifted")
    assert blank(source).endswith('\ncheck("hw/shifted", shifted)')
    assert "def shift(" in blank(source) and "def scaled" not in blank(source)
    assert "shifted has no demonstration, which needs scaled." in source.remarks


REFUSED = {
    'problems = ["twice"]': "twice builds on scaled of set quiz",
    'problems = ["twice", "quiz/scaled"]': "twice builds on scaled",
    'problems = ["recounted"]': "gives other results here than in exam",
    'problems = ["scaled"]': 'Write "exam/scaled" or "quiz/scaled"',
    'problems = ["exam/scaled", "quiz/scaled"]': "exam and quiz each have a scaled",
    'problems = ["adam", "6/adam"]': "adam is listed twice",
    'problems = ["AdaGrad"]': "Did you mean adagrad?",
    'problems = ["05/adam"]': "05_momentum has no adam. It has momentum, nesterov",
    'problems = ["55/adam"]': "There is no set 55",
    "[problems]\nadam = 1\nadam = 2": "line 3, `adam = 2`, repeats a name",
    "[problems]\nadam = 2,5\ngd = 1": "line 2, `adam = 2,5`",
    "title = Homework 2\n[problems]": "line 1",
    "[problems]\nadam = -1": "from 0 to",
    "[problems]\nadam = nan": "from 0 to",
    "[problems]\nadam = true": "from 0 to",
    '[problems]\nadam = 1\ntitle = "A"': "put `title` above",
    "adam = 1": "Under a line [problems]",
    "": "lists no problem",
    'title = "숙제"'.encode("cp949"): "UTF-8",
}


@pytest.mark.parametrize("typed", REFUSED)
def test_what_is_refused_names_its_cause(top, capsys, typed):
    write(top, {"hw.toml": typed})
    assert main(["release", "hw.toml", "--out", "out"]) == 1 and not (top / "out").exists()
    assert REFUSED[typed] in (said := capsys.readouterr().err) and "hw.toml" in said


def test_a_name_that_is_also_a_sets(top, capsys):
    write(top, {"quiz.toml": 'problems = ["adam"]', "06.toml": 'problems = ["adam"]'})
    write(top, {"solutions/06_x.ipynb": "{}", "solutions/06_x.py": "a draft"})
    assert main(["release", "quiz", "--out", "out"]) == main(["release", "06", "--out", "out"]) == 1
    assert re.search("give the file another.*Say which 06", capsys.readouterr().err, re.S)


def test_an_edit_to_a_set_reaches_the_assignment(top):
    before = composed(top, "tenfold").tasks[0].secret
    replace(top / "solutions/exam.ipynb", "K[0] * x", "x * K[0]")
    assert composed(top, "tenfold").tasks[0].secret != before


CLEAN = 'title = "숙제 2"\n[problems]\n"06/adam" = 4\ngd = 2.5\n'
AS_TYPED = [
    CLEAN.encode("utf-8-sig"),
    CLEAN.replace("\n", "\r\n").encode("utf-16"),
    CLEAN.replace("\n", "\r"),
    "Title=“숙제 2”\n\n[Problems]  # ours\n  06/adam\xa0= 4\n\tgd = '2.5'",
    "title = '숙제 2'\n[problems]\n06.adam = 4.0\ngd = 2.50",
]


@pytest.mark.parametrize("typed", AS_TYPED)
def test_a_file_as_people_save_it(tmp_path, typed):
    listing = read_listing(write(tmp_path, {"hw.toml.txt": typed}) / "hw.toml.txt")
    assert (listing.name, listing.title) == ("hw", "숙제 2")
    assert listing.entries == [Entry("06", "adam", 4), Entry("", "gd", 2.5)]

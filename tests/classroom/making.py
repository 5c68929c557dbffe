"""Hand-ins for set 06, and a way to grade them."""

import csv
import json
import re
import shutil
import sys
import zipfile

import pytest

from course_lib.locations import ROOT
from course_tools.authoring.sources import read_set
from course_tools.catalog.course import Course
from course_tools.cli import main

SET = read_set(Course.installed(), "06_adaptive")
ANSWERS = {task.name: task.source for task in SET.tasks if task.problem}
FULL, ADAM = 22, 4
BLANK = (ROOT / "exercises" / SET.path.name).read_text(encoding="utf-8")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def text_of(cell):
    return "".join(cell["source"])


def code(text, kind="code"):
    more = dict(outputs=[], execution_count=None) if kind == "code" else {}
    return dict(cell_type=kind, metadata={}, source=text, **more)


def in_own_words(answer):
    """Or it would be flagged as the published solution."""
    return re.sub(r" *### \w+ SOLUTION", "", answer).replace("w - lr * p,", "w - p * lr,")


def worked(*before, after=(), essay=None, identity=None, notebook=BLANK, **changed):
    """The exercise with every answer right, except those that are `changed`."""
    notebook = json.loads(notebook)
    for cell in notebook["cells"]:
        text = text_of(cell)
        for name, source in (ANSWERS | changed).items():
            if text.startswith(f"def {name}("):
                cell["source"] = in_own_words(source)
        if essay and text.startswith("**Your answer**"):
            cell["source"] = text.splitlines()[0] + f"\n\n{essay}"
        if identity and text.startswith("NAME"):
            cell["source"] = 'NAME = "{}"\nSTUDENT_ID = "{}"'.format(*identity)
    notebook["cells"] = [*map(code, before), *notebook["cells"], *map(code, after)]
    return notebook


ESSAY = "<script>alert(1)</script> =SUM(A1)\n\n둘째 문단"
CLASS = {
    "kim_11_900_a.ipynb": worked(essay=ESSAY),
    "lee_12_901_a.ipynb": worked(adam="", identity=("Ann Lee", "2027002")),
    "bo_13_902_a.ipynb": "",
}


def adam_with(*lines):
    """The right Adam, with these lines at its start."""
    head, body = ANSWERS["adam"].split("\n", 1)
    return "\n".join([head, *(f"    {line}" for line in lines), body])


def as_bytes(content):
    content = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
    return content.encode() if isinstance(content, str) else content


def write(place, files):
    if place.suffix == ".zip":
        with zipfile.ZipFile(place, "w") as archive:
            for second, (name, content) in enumerate(files.items()):
                archive.writestr(
                    zipfile.ZipInfo(name, (2027, 1, 1, 0, second % 60, 0)), as_bytes(content)
                )
        return place
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        (place / name).write_bytes(as_bytes(content))
    return place


def rows(path, **options):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, **options))


def arguments(source, out, *more, of="06"):
    trusted = [] if sys.platform == "linux" else ["--trusted"]
    return ["grade", of, str(source), "--out", str(out), *map(str, more), *trusted]


def grade(source, out, *more, of="06"):
    assert main(arguments(source, out, *more, of=of)) == 0
    return grades_in(out)


def grades_in(out):
    """Less the notes on likeness, since many of these hand-ins are made from the solutions."""
    return {
        row["student"]: row | dict(notes=re.sub("(^|; )much like .*", "", row["notes"]))
        for row in rows(out / "grades.csv")
    }


def save_rows(path, table):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list({name: 0 for row in table for name in row}))
        writer.writeheader()
        writer.writerows(table)


def type_into(path, key, /, **cells):
    """In the first row for that student, or for that file."""
    table = rows(path)
    next(row for row in table if key in (row["student"], row.get("file"))).update(cells)
    save_rows(path, table)


def page(out, student):
    return (out / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def replace(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def own_course(top, monkeypatch, name=SET.name):
    """Work in a folder with a copy of one set, and return its notebook."""
    (top / "solutions").mkdir()
    for path in ROOT.glob(f"solutions/{name}.*"):
        shutil.copy(path, top / "solutions")
    monkeypatch.chdir(top)
    return top / "solutions" / f"{name}.ipynb"

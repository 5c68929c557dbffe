"""Likeness as an instructor meets it, through `course grade`."""

import json
import random
import re
import zipfile
from dataclasses import replace

import pytest

from tests.classroom.making import FULL, SET, grade, rows, text_of, type_into, write
from tests.likeness.classes import Student, Writer, disguised

pytestmark = pytest.mark.usefixtures("prepared_once")

HOSTILE = "<script>alert(1)</script> and <img src=x onerror=alert(2)> are only text here."


def as_a_script(notebook):
    """As Jupyter exports one."""
    cells = ((cell["cell_type"], text_of(cell)) for cell in notebook["cells"])
    return "\n\n".join(
        f"# In[ ]:\n\n\n{text}\n" if kind == "code" else re.sub("^", "# ", text, flags=re.M)
        for kind, text in cells
    )


def a_class():
    rng = random.Random(11)
    ann, cy, di, ed = (Writer(rng).student() for _ in range(4))
    ann = replace(ann, essay=f"{ann.essay} {HOSTILE}")
    team = replace(di, identity=("Di Park & Flo Yun", ""))
    return {
        "ann_11_900_a.ipynb": ann.notebook,
        "bo_12_901_a.py": as_a_script(disguised(ann, rng).notebook),
        "cy_13_902_a.ipynb": cy.notebook,
        "di_14_903_a.ipynb": team.notebook,
        "flo_15_904_a.ipynb": team.notebook,
        "gus_16_905_a.ipynb": json.loads(SET.path.read_bytes()),
        "hal_17_906_a.ipynb": "",
        "ivy_18_907_a.ipynb": Student(ed.answers).notebook,
    }


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("alike")
    write(top / "in", a_class())
    grade(top / "in", top / "out", "--markers", "xia")
    return top


def test_a_flag_is_a_note_with_a_page_and_nothing_more(top):
    grades = {row["student"]: row for row in rows(top / "out/grades.csv")}
    notes = {name: row["notes"] for name, row in grades.items() if "much like" in row["notes"]}
    assert list(notes) == ["ann", "bo", "gus"]
    assert notes["ann"].startswith("much like the work of bo,") and "the solutions" in notes["gus"]
    assert {grades[name]["score"] for name in notes} == {str(FULL)}

    report, page = ((top / f"out/{n}.html").read_text("utf-8") for n in ("report", "likeness"))
    anchors = set(re.findall(r'likeness\.html#([\w-]+)"', report))
    assert anchors == set(re.findall(r'<section class="box" id="([\w-]+)"', page)) != set()
    assert "<mark>" in page and "&lt;script&gt;" in page and not re.search("<script|<img", page)
    assert re.search("Taken as teams.*di.*flo", page, re.S) and "the explanations" in page
    assert all((top / "out" / link).exists() for link in re.findall(r'href="([^"#]+)', page))

    with zipfile.ZipFile(top / "out/feedback.zip") as archive:
        for_others = [archive.read(name).decode() for name in archive.namelist()]
    for_others += [path.read_text("utf-8") for path in top.glob("out/marking/*.html")]
    assert len(for_others) > 8 and not re.search("much like|likeness", "".join(for_others))


def test_the_second_visit(top):
    """A flagged grade goes into the gradebook, and a flag goes when its cause does."""
    type_into(top / "out/marks.csv", "gus", mark="5")
    (top / "export.csv").write_text("Student,ID,Section\nGus,16,A\n")
    write(top / "in", {"bo_12_999_a.ipynb": Writer(random.Random(12)).student().notebook})
    grade(top / "in", top / "out", "--gradebook", top / "export.csv")
    assert [r["student"] for r in rows(top / "out/grades.csv") if "much like" in r["notes"]] == [
        "gus"
    ]
    assert rows(top / "out/gradebook.csv")[0]["Set 06"] == str(FULL + 5)
    assert "group-1" not in (top / "out/likeness.html").read_text("utf-8")

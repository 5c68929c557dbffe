"""What earlier releases stored opens whole. The folders in stored/ are never made again."""

import json
import shutil
import zipfile
from hashlib import sha256
from pathlib import Path

import pytest

from course_lib import check
from course_tools.catalog.releases import was_a_demonstration
from course_tools.cli import main
from course_tools.grading.lateness import Deadline
from course_tools.grading.records import DAMAGED, FORMAT
from course_tools.grading.store import Store
from course_tools.intake.notebooks import cells_of
from tests.classroom.making import code, grade, grades_in, page, rows, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

STORED = Path(__file__).with_name("stored")
FOLDERS = sorted(path.parent for path in STORED.glob("format-[12]*/**/grading.json"))
TYPED = ("mark", "comment")


def assert_opens_whole(folder):
    """Each stored file is read, and agrees with the grades that were published beside it."""
    store, published = Store(folder, "06_adaptive"), rows(folder / "grades.csv")
    assert (
        store.index.written["grades.csv"]
        == sha256((folder / "grades.csv").read_bytes()).hexdigest()
    )
    overrides, marks = rows(folder / "overrides.csv"), rows(folder / "marks.csv")
    assert len(list(folder.glob("results/*"))) == len(store.index.students) >= len(published) > 0
    assert all(store.result(id).status != DAMAGED for id in store.index.students)
    for row in published:
        (mark,) = (mark for mark in marks if mark["student"] == row["student"])
        typed = {o["item"]: o["mark"] for o in overrides if o["id"] == mark["id"]}
        result = store.result(mark["id"])
        assert typed and (result.id, result.status) == (mark["id"], row["status"])
        assert (
            mark["mark"] == row["five_variants"]
            and store.index.students[mark["id"]].file == row["file"]
        )
        assert len(result.scores) == (7 if row["status"] == "graded" else 0)
        for name, score in result.scores.items():
            assert typed.get(name) == row[name] or score.passed == (row[name] != "0")
        assert result.written.get("five_variants", "") in mark["work"]
        for address in result.pictures:
            assert sha256((folder / address).read_bytes()).hexdigest()[:20] in address


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.relative_to(STORED).parts[0])
def test_every_stored_file_is_read(folder):
    assert_opens_whole(folder)


def test_that_test_fails_when_any_stored_file_is_damaged(tmp_path):
    folder = shutil.copytree(STORED / "format-1-canvas/graded", tmp_path / "graded")
    for path in (path for path in folder.rglob("*") if path.is_file()):
        whole = path.read_bytes()
        path.write_bytes(b"garbage")
        with pytest.raises(Exception):  # noqa: B017
            assert_opens_whole(folder)
        path.write_bytes(whole)
    assert_opens_whole(folder)


def regraded(name, tmp_path):
    top = shutil.copytree(STORED / name, tmp_path / name)
    out, before = top / "graded", list(grades_in(top / "graded").values())
    typed = [
        [row[c] for c in TYPED]
        for sheet in ("marks", "overrides")
        for row in rows(out / f"{sheet}.csv")
    ]
    grades = grade(top / "hand-ins.zip", out)
    assert grade(top / "hand-ins.zip", out) == grades and not list(out.glob("*edited*"))
    kept = [
        [row[c] for c in TYPED]
        for sheet in ("marks", "overrides")
        for row in rows(out / f"{sheet}.csv")
    ]
    assert list(filter(any, kept)) == list(filter(any, typed))
    assert all(row.pop("final") == "no" or row["total"] for row in grades.values())
    for row in before:
        row.pop("final", None)
    return {row["file"]: row for row in before}, grades, out


def test_no_score_falls_unless_it_was_wrong_and_then_it_is_flagged(tmp_path):
    before, grades, out = regraded("format-1-canvas", tmp_path)
    changes = {
        s: float(row["total"]) - float(before[row["file"]]["total"]) for s, row in grades.items()
    }
    assert {s: change for s, change in changes.items() if change} == dict(lucky=-2, unlucky=2)
    assert [s for s, row in grades.items() if row["notes"]] == ["lucky"]
    assert "in an earlier run" in grades["lucky"]["notes"]
    assert all(f"For {s}: 좋아요" in page(out, s) for s in ("kim", "below", "paper", "photo"))


def test_marks_follow_students_whom_this_release_knows_better(tmp_path):
    _, grades, out = regraded("format-1-brightspace", tmp_path)
    totals = {student: (row["total"], row["notes"]) for student, row in grades.items()}
    assert totals == {"Ann Lee": ("26", ""), "Bo Baker": ("22", "")}
    assert "Well put." in page(out, "Ann Lee")


@pytest.mark.parametrize(("name", "late"), [("format-2", []), ("format-2-canvas", ["lee"])])
def test_a_folder_of_format_2(tmp_path, name, late):
    before, grades, out = regraded(name, tmp_path)
    assert [student for student, row in grades.items() if row.pop("late")] == late
    assert {row["file"]: row for row in grades.values()} == before
    stored = [out / "grading.json", *out.glob("results/*")]
    assert max(json.loads(path.read_bytes())["format"] for path in stored) == FORMAT


@pytest.mark.parametrize("name", ["format-3", "format-4"])
def test_a_folder_with_markers_and_a_marker_s_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(Deadline, "running_extension", lambda _: "")  # whatever the date is today
    before, grades, out = regraded(name, tmp_path)
    assert Store(out, "06_adaptive").index.options.column == ("HW 6" if name == "format-4" else "")
    assert {row["file"]: row for row in grades.values()} == before
    assert [row["total"] for row in grades.values()] == ["21.5", "19.3", "", "22"]
    assert "Well put." in page(out, "Ann Lee") and "0.5 / 1" in page(out, "Ann Lee")
    assert sorted(path.name for path in out.glob("marking/*")) == ["ann.html", "bo.html"]
    assert "<h2>Dealt with" in (out / "report.html").read_text("utf-8")
    shutil.copy(out.with_name("returned later.json"), out)
    cy = grade(out.with_name("hand-ins.zip"), out)["Cy Park"]
    assert (cy["total"], cy["notes"]) == ("25", "")


def test_a_folder_of_the_first_release(tmp_path):
    out = shutil.copytree(STORED / "format-1", tmp_path / "out")
    files = {
        "kim_11_900_a.ipynb": worked(essay="Momentum remembers."),
        "lee_12_901_a.ipynb": worked(),
    }
    grades = grade(write(tmp_path / "in", files), out)
    assert (grades["kim"]["total"], grades["kim"]["notes"], grades["lee"]["score"]) == (
        "25.5",
        "",
        "20",
    )
    assert "Say more on Adam." in page(out, "kim") and not list(out.glob("*edited*"))


def test_the_demonstrations_of_an_earlier_release_are_known():
    with zipfile.ZipFile(STORED / "format-1-canvas/hand-ins.zip") as download:
        cells = [cell.text for cell in cells_of(download.read("kim_11_900_a.ipynb"))]
    known = [text for text in cells if was_a_demonstration(text, "06_adaptive")]
    assert known == [text for text in cells if text.startswith("if check(")] and len(known) == 7


def test_a_damaged_result_is_said_and_graded_afresh(tmp_path):
    top = shutil.copytree(STORED / "format-1-canvas", tmp_path / "top")
    for path in top.glob("graded/results/*"):
        path.write_text('{"format": 1}')
    kim = grade(top / "hand-ins.zip", top / "graded")["kim"]
    assert kim["total"] == "25.5" and "damaged" in kim["notes"]


def test_a_private_set_of_an_earlier_release(tmp_path, monkeypatch):
    monkeypatch.chdir(top := shutil.copytree(STORED / "own-set", tmp_path / "top"))
    hand_in = json.loads((top / "exercises/09_quiz.ipynb").read_bytes())
    half = "def gd(f, w, *, lr):\n    return dict(w=w - 0.5 * lr * f.grad(w))"
    hand_in["cells"].append(code(half))
    exec(half, namespace := {})
    for _ in ("as it was built", "and built again"):
        assert check("09_quiz/gd", namespace["gd"]) and not check("gd", namespace["gd"])
        assert check("shorten", lambda g, limit: limit * g / (g @ g) ** 0.5)
        assert main(["build"]) == 0
    assert sorted(path.name for path in top.glob("exercises/checks/*")) == [
        "09_quiz",
        "09_quiz.json",
    ]
    assert (
        grade(write(top / "in", {"kim.ipynb": hand_in}), top / "out", of="9")["kim"]["score"] == "2"
    )

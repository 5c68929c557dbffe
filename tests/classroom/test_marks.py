import json
import shutil
import subprocess
import sys
import time
import unicodedata
from datetime import datetime

import psutil
import pytest

from course_tools.cli import main
from tests.classroom.making import (
    ADAM,
    ESSAY,
    FULL,
    adam_with,
    arguments,
    grade,
    page,
    rows,
    save_rows,
    type_into,
    worked,
    write,
)
from tests.classroom.sheets import refusal, workbook

pytestmark = pytest.mark.usefixtures("prepared_once")


def test_marks_and_overrides_are_merged_kept_and_flagged(folders):
    source, out = folders
    assert rows(out / "marks.csv")[1]["work"] == ESSAY
    type_into(out / "marks.csv", "kim", mark="3,5", comment="=<b>좋아요", mine="keep")
    type_into(out / "overrides.csv", "bo", mark="10")
    type_into(out / "overrides.csv", "lee", item="adam", mark="1")
    grades = grade(source, out)
    assert (grades["kim"]["five_variants"], grades["kim"]["total"]) == ("3.5", "25.5")
    assert (grades["bo"]["score"], grades["lee"]["score"]) == ("10", str(FULL - ADAM + 1))
    assert "=&lt;b&gt;좋아요" in (out / "feedback/kim.html").read_text(encoding="utf-8")
    assert "<script>" not in (out / "written.html").read_text(encoding="utf-8")
    assert not grades["kim"]["notes"]

    write(
        source, {"kim_11_999_b.ipynb": worked(essay="Rewritten."), "lee_12_901_a.ipynb": worked()}
    )
    (source / "bo_13_902_a.ipynb").unlink()
    for _ in range(2):
        grades = grade(source, out)
        assert all("changed since" in grades[name]["notes"] for name in ("kim", "lee"))
    kim = rows(out / "marks.csv")[1]
    assert (kim["mark"], kim["comment"], kim["mine"]) == ("3,5", "=<b>좋아요", "keep")
    assert rows(out / "overrides.csv")[0]["mark"] == "10"
    type_into(out / "marks.csv", "kim", flag="")
    assert "changed" not in grade(source, out)["kim"]["notes"]


def test_marks_follow_a_student_whose_name_changes(folders):
    source, out = folders
    type_into(out / "marks.csv", "kim", mark="4")
    (source / "kim_11_900_a.ipynb").rename(source / "park_11_900_a.ipynb")
    assert grade(source, out)["park"]["total"] == str(FULL + 4)

    (source / "park_11_900_a.ipynb").unlink()
    write(source, {"choi_11_900_a.ipynb": worked(essay="Other work.")})
    assert "changed since it was marked" in grade(source, out)["choi"]["notes"]


def test_a_sheet_that_came_back_through_excel(folders):
    source, out = folders
    kim = rows(out / "marks.csv")[1]
    text = "Marks;;\r\n;;\r\nID ;Student;Item;Mark;version\r\n"
    text += f"{kim['id']};kim;five_variants;4,5;{kim['version']}\r\n;;\r\n"
    (out / "marks.csv").write_bytes(text.encode("utf-8-sig"))
    assert grade(source, out)["kim"]["five_variants"] == "4.5"
    assert (out / "marks.csv").read_text(encoding="utf-8-sig").startswith("Marks;")


@pytest.mark.parametrize("mark", ["6", "-1", "four", "3/5"])
def test_a_bad_mark_is_named_and_nothing_is_lost(folders, mark, capsys):
    source, out = folders
    type_into(out / "marks.csv", "kim", mark=mark)
    before = (out / "marks.csv").read_bytes()
    assert main(arguments(source, out)) == 1 and (out / "marks.csv").read_bytes() == before
    assert f"{mark!r} for kim" in capsys.readouterr().err


def test_typing_into_the_grades_is_not_lost(folders):
    source, out = folders
    type_into(out / "grades.csv", "kim", score="1")
    assert grade(source, out)["kim"]["score"] == str(FULL)
    assert rows(out / "grades (edited 1).csv")[1]["score"] == "1"


@pytest.mark.parametrize(
    ("change", "words"), [(dict(format=5), "later release"), (dict(set="05_x"), "05_x")]
)
def test_a_folder_of_another_kind_is_refused(folders, change, words, capsys):
    source, out = folders
    (out / "grading.json").write_text(
        json.dumps(json.loads((out / "grading.json").read_text()) | change)
    )
    assert main(arguments(source, out)) == 1 and words in capsys.readouterr().err


def test_killed_in_mid_run(folders, tmp_path):
    source, out = folders
    type_into(out / "marks.csv", "kim", mark="4", comment="good")
    slow = worked("import time", adam=adam_with("time.sleep(0.003)"))
    write(source, {f"park_{20 + k}_{910 + k}_a.ipynb": slow for k in range(8)})
    with subprocess.Popen([sys.executable, "-m", "course_tools", *arguments(source, out)]) as run:
        while len(list(out.glob("results/*.json"))) < 5:
            assert run.poll() is None
            time.sleep(0.01)
        started = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    kept = {path: path.stat().st_mtime_ns for path in out.glob("results/*.json")}
    assert len(kept) < 11

    resumed, uninterrupted = grade(source, out), grade(source, tmp_path / "again")
    assert [row["score"] for row in resumed.values()] == [
        r["score"] for r in uninterrupted.values()
    ]
    assert resumed["kim"]["total"] == "26" and rows(out / "marks.csv")[1]["comment"] == "good"
    assert all(path.stat().st_mtime_ns == when for path, when in kept.items())
    assert all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in started)


def test_a_copied_row_whose_name_alone_was_changed(folders, capsys):
    table = rows(path := folders[1] / "overrides.csv")
    save_rows(path, [*table, table[1] | dict(student="lee", item="adam", mark="3")])
    assert "for lee, adam, is in a row whose id, canvas:11:kim, is that of kim" in refusal(
        folders, capsys
    )
    save_rows(
        path, [*table, table[1] | dict(student="lee", item="adam", mark="3", id="", version="")]
    )
    for _ in range(2):
        grades = grade(*folders)
        assert (grades["lee"]["adam"], grades["kim"]["adam"], grades["lee"]["notes"]) == (
            "3",
            "4",
            "",
        )


def test_only_some_columns_were_sorted(folders, capsys):
    type_into(path := folders[1] / "marks.csv", "kim", mark="4")
    table = rows(path)
    moved = [{name: row[name] for name in ("student", "mark")} for row in table[1:] + table[:1]]
    save_rows(path, [row | cells for row, cells in zip(table, moved, strict=True)])
    assert "sorted" in refusal(folders, capsys)


@pytest.mark.parametrize("mark", ["+2", "'+2", "=+2", "＋2", "-2"])
def test_a_sign_is_not_an_amount_to_add(folders, capsys, mark):
    type_into(folders[1] / "overrides.csv", "lee", mark=mark)
    assert "give the total" in refusal(folders, capsys)


def test_marks_in_a_workbook_count_and_it_is_never_written(folders, capsys):
    source, out = folders
    overrides, marks = rows(out / "overrides.csv"), rows(out / "marks.csv")
    workbook(
        out / "overrides.xlsx", [overrides[0] | dict(mark=9.5)], [overrides[2] | dict(mark=20)]
    )
    workbook(out / "marks.xlsx", [marks[1] | dict(mark=4, comment="좋아요")])
    saved = (out / "marks.xlsx").read_bytes()
    assert [row["total"] for row in grade(source, out).values()] == ["9.5", "26", "20"]
    assert "좋아요" in page(out, "kim")

    write(source, {"kim_11_900_a.ipynb": worked(essay="Rewritten.")})
    assert all("changed since" in grade(source, out)["kim"]["notes"] for _ in range(2))
    type_into(out / "marks.csv", "kim", flag="")
    assert grade(source, out)["kim"]["notes"] == "" and (out / "marks.xlsx").read_bytes() == saved
    type_into(out / "marks.csv", "kim", mark="3")
    assert "disagrees with the 3" in refusal(folders, capsys)


@pytest.mark.parametrize("typed", ["=1+2", datetime(2027, 3, 5), True])
def test_what_a_workbook_makes_of_a_mark_is_not_taken_for_a_blank(folders, capsys, typed):
    workbook(folders[1] / "marks.xlsx", [rows(folders[1] / "marks.csv")[1] | dict(mark=typed)])
    assert "is not a number" in refusal(folders, capsys)


def test_sheets_that_cannot_count_are_named(folders, capsys):
    shutil.copy(folders[1] / "marks.csv", folders[1] / "marks (1).csv")
    grade(*folders)
    assert "marks (1).csv is not read" in capsys.readouterr().out
    write(folders[1], {"overrides.ods": ""})
    assert "overrides.ods cannot be read" in refusal(folders, capsys)


def test_names_in_decomposed_unicode(tmp_path):
    source, out = write(tmp_path / "in", {"김민수.ipynb": worked(essay="Yes.")}), tmp_path / "out"
    grade(source, out)
    type_into(path := out / "marks.csv", "김민수", mark="4")
    path.write_text(unicodedata.normalize("NFD", path.read_text("utf-8")), "utf-8")
    assert grade(source, out)["김민수"]["total"] == "26" and len(rows(path)) == 1


def test_three_markers_sheets_joined_with_their_headers(folders):
    source, out = folders
    write(source, {f"{s}_a.ipynb": worked(essay=s) for s in ("lee_12_901", "bo_13_902")})
    grade(source, out)
    table, parts = rows(path := out / "marks.csv"), []
    for k in range(3):
        share = [row | dict(mark=k + 1) if j == k else row for j, row in enumerate(table)]
        save_rows(path, [dict(reversed(row.items())) for row in share] if k == 1 else share)
        parts.append(path.read_bytes())
    path.write_bytes(b"".join(parts))
    for _ in range(2):
        assert [row["five_variants"] for row in grade(source, out).values()] == ["1", "2", "3"]


def test_single_problems_of_an_unread_file_and_beside_a_whole_score(folders):
    source, out = folders
    bo, kim, lee = rows(out / "overrides.csv")
    typed = [
        bo | dict(item="adam", mark="3"),
        lee | dict(mark="20"),
        lee | dict(item="adam", mark="1"),
    ]
    save_rows(out / "overrides.csv", [kim, *typed])
    grades = grade(source, out)
    assert grades["bo"]["score"] == "3" and "0 until marked" in grades["bo"]["notes"]
    assert grades["lee"]["score"] == "20" and "keep one" in grades["lee"]["notes"]
    assert "has set the points" in page(out, "bo") and "has set the points" not in page(out, "lee")


def test_the_written_answer_in_a_pdf(tmp_path):
    source, out = write(tmp_path / "in", {"kim_11_900_all.pdf": "%PDF"}), tmp_path / "out"
    grade(source, out)
    type_into(out / "marks.csv", "kim", mark="3", comment="Clear, but brief.")
    grade(source, out)
    assert "3 / 5" in page(out, "kim") and "Clear, but brief." in page(out, "kim")

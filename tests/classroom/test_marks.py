import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from course_tools.cli import main
from tests.classroom.making import (
    ADAM,
    FULL,
    adam_with,
    arguments,
    grade,
    rows,
    type_into,
    worked,
    write,
)

ESSAY = "<script>alert(1)</script> =SUM(A1)\n\n둘째 문단"
CLASS = {
    "kim_11_900_a.ipynb": worked(essay=ESSAY),
    "lee_12_901_a.ipynb": worked(adam="", identity=("Ann Lee", "2027002")),
    "bo_13_902_a.ipynb": "",
}


@pytest.fixture
def folders(tmp_path):
    source, out = write(tmp_path / "in", CLASS), tmp_path / "out"
    grade(source, out)
    return source, out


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
    assert grade(source, out)["choi"]["total"] == ""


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
    ("change", "words"), [(dict(format=2), "later release"), (dict(set="05_x"), "05_x")]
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


CANVAS = """Student,ID,SIS User ID,Section,Quiz 6 (1),Set 06 (77)
    배점,,,,5,54
"Kim, Minsu",11.0,2027001,A,5,
"Lee, Ann",12,2027002,A,4,
"Bo, B",13,2027003,A,3,EX
"Away, Al",14,2027004,A,2,
"""


@pytest.mark.parametrize("delimiter", ",;")
def test_a_canvas_gradebook(folders, tmp_path, delimiter, capsys):
    source, out = folders
    (export := tmp_path / "export.csv").write_text(
        CANVAS.replace(",", delimiter), encoding="utf-8-sig"
    )
    write(source, {"zed_99_903_a.ipynb": worked()})

    def filled():
        grade(source, out, "--gradebook", export)
        table = rows(out / "gradebook.csv", delimiter=delimiter)
        assert [row["Quiz 6 (1)"] for row in table] == list("55432")
        return [row["Set 06 (77)"] for row in table[1:]]

    assert filled() == ["", "36", "EX", ""]
    said = capsys.readouterr().out
    assert all(
        w in said for w in ("zed: matches no", "Al: no hand-in", "awaits its mark", "scaled")
    )
    type_into(out / "marks.csv", "kim", mark="4.25")
    assert filled()[0] == "52.5".replace(".", "." if delimiter == "," else ",")

    write(source, {"kim_11_999_b.ipynb": worked(essay="Rewritten.")})
    assert filled()[0] == "" and "clear its flag" in capsys.readouterr().out
    grade(source, out)
    assert (out / "gradebook.csv").exists()
    type_into(out / "marks.csv", "kim", mark="5", flag="")
    grade(source, out)
    assert not (out / "gradebook.csv").exists() and (out / "gradebook (outdated).csv").exists()


@pytest.mark.parametrize(
    ("header", "word"),
    [
        (
            "Identifier,Full name,ID number,Status,Grade,Maximum Grade,Last modified (grade)",
            "Participant ",
        ),
        ("식별자,이름,ID number,상태,성적,최고 성적,최종 수정 (성적)", "참여자 "),
    ],
)
def test_a_moodle_worksheet(tmp_path, header, word):
    lines = [
        header,
        f"{word}5,Ann Lee,1,ok,,27.00,-",
        f"{word}6,Ann Lee,2,ok,,27.00,-",
        f"{word}7,김민수,3,ok,,27.00,-",
    ]
    (export := tmp_path / "export.csv").write_text("\n".join(lines), encoding="utf-8")
    files = {"Ann Lee_6_assignsubmission_file_/a.ipynb": worked(), "김민수.ipynb": worked(adam="")}
    grade(write(tmp_path / "in", files), tmp_path / "out", "--gradebook", export)
    assert [list(row.values())[4] for row in rows(tmp_path / "out/gradebook.csv")] == [
        "",
        "22",
        "18",
    ]


@pytest.mark.parametrize(
    "text",
    [
        'Student,ID,Set 06\nPoints Possible,,"1,000"\nKim,11,',
        "Identifier,Full name,Grade,Maximum Grade\nParticipant 5,A,,100\nParticipant 6,B,,n/a",
    ],
)
def test_a_doubtful_maximum_is_refused(tmp_path, text, capsys):
    (export := tmp_path / "export.csv").write_text(text)
    source = write(tmp_path / "in", CLASS)
    assert main(arguments(source, tmp_path / "out", "--gradebook", export)) == 1
    assert "Write a plain number" in capsys.readouterr().err


@pytest.mark.parametrize("stored", sorted(Path(__file__).with_name("stored").iterdir()))
def test_a_folder_from_an_earlier_release_opens_whole(tmp_path, stored):
    out = shutil.copytree(stored, tmp_path / "out")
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
    assert "Say more on Adam." in (out / "feedback/kim.html").read_text(encoding="utf-8")
    assert not list(out.glob("*edited*"))

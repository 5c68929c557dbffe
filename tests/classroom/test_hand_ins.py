import io
import zipfile

import pytest

from course_lib.errors import CourseError
from course_tools.catalog.course import Course
from course_tools.cli import main
from course_tools.intake import uploads
from course_tools.intake.hand_ins import take_in
from course_tools.intake.notebooks import Unreadable
from tests.classroom.making import BLANK, arguments, as_bytes, grade, rows, type_into, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

EXAM = Course.installed().public_exams()["06_adaptive"]
WORK = as_bytes(worked(adam="def adam(): 1"))


def counted(tmp_path, files):
    files = files if isinstance(files, dict) else dict.fromkeys(files, WORK)
    found = take_in(uploads.read_download(write(tmp_path / "class.zip", files)), EXAM).hand_ins
    return {hand_in.student: hand_in.file.path.name for hand_in in found}


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name in files:
            archive.writestr(name, WORK)
    return stream.getvalue()


STAMP = "attempt_2027-03-0{}-10-00-00"
LAYOUTS = {
    "Canvas": (
        [
            "kim_LATE_11_950_b.ipynb",
            "kim_11_900_a.ipynb",
            "kim_12_901_a.ipynb",
            "o_neil_13_902_a_1_2_b.ipynb",
        ],
        {
            "kim (11)": "kim_LATE_11_950_b.ipynb",
            "kim (12)": "kim_12_901_a.ipynb",
            "o_neil": "o_neil_13_902_a_1_2_b.ipynb",
        },
    ),
    "Moodle": (
        [
            "Ann Lee_5_assignsubmission_file_/a.ipynb",
            "Ann Lee_6_assignsubmission_file/b.ipynb",
            "Bo_7_assignsubmission_file_c.ipynb",
        ],
        {
            "Ann Lee (5)": "a.ipynb",
            "Ann Lee (6)": "b.ipynb",
            "Bo": "Bo_7_assignsubmission_file_c.ipynb",
        },
    ),
    "Blackboard": (
        {
            f"Set_6_a_kim_{STAMP.format(2)}_new.ipynb": WORK,
            f"Set_6_a_kim_{STAMP.format(1)}_old.ipynb": WORK,
            f"Set_6_a_kim_{STAMP.format(2)}.txt": "Name: Kim",
            f"Set_6_lee_{STAMP.format(1)}.txt": "No files were attached.",
        },
        {
            "a_kim": f"Set_6_a_kim_{STAMP.format(2)}_new.ipynb",
            "lee": f"Set_6_lee_{STAMP.format(1)}.txt",
        },
    ),
    "folders": (
        {
            "all/kim/old.ipynb": WORK,
            "all/kim/final.ipynb": WORK,
            "all/kim/notes.pdf": "%PDF",
            "all/lee/hw.ipynb": WORK,
        },
        {"kim": "final.ipynb", "lee": "hw.ipynb"},
    ),
    "one folder": (["kim/06_adaptive.ipynb"], {"kim": "06_adaptive.ipynb"}),
    "sections": (
        ["mon/kim.ipynb", "mon/lee.ipynb", "tue/ann/hw.ipynb", "tue/bo/hw.ipynb"],
        {
            "mon/kim": "kim.ipynb",
            "mon/lee": "lee.ipynb",
            "tue/ann": "hw.ipynb",
            "tue/bo": "hw.ipynb",
        },
    ),
    "like Canvas": (
        ["hw_6_2027_kim.ipynb", "hw_6_2027_lee.ipynb"],
        {"hw_6_2027_kim": "hw_6_2027_kim.ipynb", "hw_6_2027_lee": "hw_6_2027_lee.ipynb"},
    ),
    "downloads": (
        {
            "06_adaptive.ipynb": worked(identity=("Kim", 1)),
            "06_adaptive (1).ipynb": worked(identity=("Lee", 2)),
            "06_adaptive (2).ipynb": worked(identity=("Kim", 1)),
        },
        {"Kim": "06_adaptive (2).ipynb", "Lee": "06_adaptive (1).ipynb"},
    ),
    "a copied file": (
        dict.fromkeys(["kim.ipynb", "lee.ipynb"], worked(identity=("Kim", 1))),
        {"kim": "kim.ipynb", "lee": "lee.ipynb"},
    ),
    "a zip each": (
        {
            "kim_11_900_x.zip": zipped(["lee_12_901_a.ipynb", "__MACOSX/._a"]),
            "bo.zip": zipped(["w/b.ipynb"]),
        },
        {"kim": "lee_12_901_a.ipynb", "bo": "b.ipynb"},
    ),
    "one student's id is blank": (
        {
            "optim_2027_1_kim.ipynb": worked(identity=("Kim", 1)),
            "optim_2027_1_lee.ipynb": worked(identity=("Lee", 2)),
            "optim_2027_1_park.ipynb": worked(identity=("Park", "")),
        },
        {f"optim_2027_1_{s}": f"optim_2027_1_{s}.ipynb" for s in ("kim", "lee", "park")},
    ),
    "a course's number": (
        [f"cs_231_6_{s}.ipynb" for s in ("kim", "lee", "bo")],
        {f"cs_231_6_{s}": f"cs_231_6_{s}.ipynb" for s in ("kim", "lee", "bo")},
    ),
    "student numbers like Canvas's": (
        ["cs_6_20270001_kim.ipynb", "cs_6_20270002_lee.ipynb"],
        {f"cs_6_2027000{s}": f"cs_6_2027000{s}.ipynb" for s in ("1_kim", "2_lee")},
    ),
    "one section": (
        [f"mon/s0{k}.ipynb" for k in (1, 2, 3)],
        {f"s0{k}": f"s0{k}.ipynb" for k in (1, 2, 3)},
    ),
    "corrected": (
        ["kim/devoir.ipynb", "kim/devoir_corrigé.ipynb"],
        {"kim": "devoir_corrigé.ipynb"},
    ),
    "corrected, in a class": (
        ["kim/devoir.ipynb", "kim/devoir_corrigé.ipynb", "lee/devoir.ipynb"],
        {"kim": "devoir_corrigé.ipynb", "lee": "devoir.ipynb"},
    ),
    "Canvas, anonymous": (
        ["LATE_anon_Ab3xZ_902_b.ipynb", "anon_Ab3xZ_900_a.ipynb", "anon_71234_901_a.ipynb"],
        {"anon_Ab3xZ": "LATE_anon_Ab3xZ_902_b.ipynb", "anon_71234": "anon_71234_901_a.ipynb"},
    ),
    "Canvas, groups": (
        ["final_11_900_a.ipynb", "final_11_902_b.ipynb", "lab3_12_901_a.ipynb"],
        {"final": "final_11_902_b.ipynb", "lab3": "lab3_12_901_a.ipynb"},
    ),
    "Brightspace": (
        {
            "101-7 - Ann Lee - Jan 10, 2027 105 PM/new.ipynb": WORK,
            "101-7 - Ann Lee - Jan 10, 2027 1159 AM/old.ipynb": WORK,
            "102-7 - Bo - Jo Baker - Feb 1, 2027 1201 AM - a - b.ipynb": WORK,
            "index.html": "<html>",
        },
        {
            "Ann Lee": "new.ipynb",
            "Bo - Jo Baker": "102-7 - Bo - Jo Baker - Feb 1, 2027 1201 AM - a - b.ipynb",
        },
    ),
    "Blackboard, in Dutch": (
        [
            "Set 6_kim_poging_2027-03-02-10-00-00_b.ipynb",
            "Set 6_kim_poging_2027-03-01-10-00-00_a.ipynb",
            "Set 6_lee_poging_2027-03-01-10-00-00_a.ipynb",
        ],
        {
            "kim": "Set 6_kim_poging_2027-03-02-10-00-00_b.ipynb",
            "lee": "Set 6_lee_poging_2027-03-01-10-00-00_a.ipynb",
        },
    ),
    "a folder of late work": (
        [
            "kim/a.ipynb",
            "lee/a.ipynb",
            "bo/a.ipynb",
            "cy/a.ipynb",
            "late/park.ipynb",
            "late/choi.ipynb",
        ],
        dict.fromkeys(["kim", "lee", "bo", "cy"], "a.ipynb")
        | {f"late/{s}": f"{s}.ipynb" for s in ("park", "choi")},
    ),
    "small sections": (
        ["mon/Ann Kim.ipynb", "mon/Bo Kim.ipynb", "tue/Cy.ipynb", "wed/Di.ipynb"],
        {
            "mon/Ann Kim": "Ann Kim.ipynb",
            "mon/Bo Kim": "Bo Kim.ipynb",
            "tue": "Cy.ipynb",
            "wed": "Di.ipynb",
        },
    ),
    "Windows paths": (["c\\kim\\a.ipynb", "c\\lee\\b.ipynb"], {"kim": "a.ipynb", "lee": "b.ipynb"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_whose_file_counts(tmp_path, layout):
    files, expected = LAYOUTS[layout]
    assert counted(tmp_path, files) == expected


def test_a_later_blank_does_not_hide_the_work(tmp_path):
    files = {"kim/mine.ipynb": WORK, "kim/06_adaptive.ipynb": BLANK, "lee/a.ipynb": WORK}
    kim = take_in(uploads.read_download(write(tmp_path / "c.zip", files)), EXAM).hand_ins[0]
    assert kim.file.upload.path.name == "mine.ipynb" and "2 attempts" in kim.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_korean_names_that_the_zip_does_not_flag(tmp_path, encoding):
    name = "김민수".encode(encoding)
    (path := tmp_path / "c.zip").write_bytes(
        zipped(["X" * len(name) + ".ipynb"]).replace(b"X" * len(name), name)
    )
    assert [str(upload.path) for upload in uploads.read_download(path).uploads] == ["김민수.ipynb"]


@pytest.mark.parametrize("name", ["../a.ipynb", "/a.ipynb", "x\\..\\..\\a", "C:\\a.ipynb"])
def test_a_path_that_leaves_its_folder(tmp_path, name):
    with pytest.raises(CourseError, match="leaves its folder"):
        counted(tmp_path, [name])
    (inner,) = uploads.read_download(write(tmp_path / "in", {"kim.zip": zipped([name])})).uploads
    with pytest.raises(Unreadable, match="leaves its folder"):
        inner.read()


@pytest.mark.parametrize(
    ("limit", "words"), [("MOST_FILES", "holds more"), ("LARGEST_ARCHIVE", "unpacks to more")]
)
def test_limits_of_an_archive(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(uploads, limit, 2)
    with pytest.raises(CourseError, match=words):
        counted(tmp_path, ["a", "b", "c"])


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "kim.ipynb").open("wb") as file:
        file.truncate(uploads.LARGEST_FILE + 1)
    with pytest.raises(Unreadable, match="larger than 50 MB"):
        uploads.read_download(tmp_path).uploads[0].read()


def test_the_layout_is_said_and_can_be_overruled_for_good(tmp_path, capsys):
    files = dict.fromkeys(
        ["kim/brouillon.ipynb", "kim/rendu.ipynb", "lee/a.ipynb", ".DS_Store"], WORK
    )
    source, out = write(tmp_path / "class.zip", files), tmp_path / "out"
    assert "may be one" in grade(source, out)["kim/rendu"]["notes"]
    assert "as a file for each student" in capsys.readouterr().out
    report = (out / "report.html").read_text(encoding="utf-8")
    assert all(name in report for name in files)
    type_into(out / "overrides.csv", "kim/rendu", mark="7")
    for more in (["--layout", "folders"], []):
        grades = grade(source, out, *more)
        assert list(grades) == ["kim", "lee"] and grades["kim"]["score"] == "7"
    assert len(grade(source, out, "--layout", "auto")) == 3
    assert main(arguments(source, out, "--layout", "moodle")) == 1


def test_the_table_of_owners_corrects_a_reading(tmp_path, capsys):
    files = {
        "kim.ipynb": worked(),
        "kim (1).ipynb": worked(adam=""),
        "notes.pdf": "",
        "x.ipynb": WORK,
    }
    source, out = write(tmp_path / "class.zip", files), tmp_path / "out"
    assert "similar name" in grade(source, out)["kim"]["notes"]
    table = out / "owners.csv"
    type_into(table, "kim (1).ipynb", **{"belongs to": "KIM"})
    type_into(table, "notes.pdf", **{"belongs to": "nobody"})
    type_into(table, "x.ipynb", **{"belongs to": "Bo Baker"})
    assert {s: row["file"] for s, row in grade(source, out).items()} == {
        "Bo Baker": "x.ipynb",
        "kim": "kim (1).ipynb",
    }
    type_into(table, "kim.ipynb", counts="yes")
    assert [grade(source, out)["kim"][key] for key in ("score", "notes")] == [
        "22",
        "kim (1).ipynb is later than the attempt that owners.csv says counts",
    ]
    assert len(rows(table)) == 4 and "notes.pdf" in (out / "report.html").read_text("utf-8")
    type_into(table, "x.ipynb", student="Cy")
    assert main(arguments(source, out)) == 1 and "under `belongs to`" in capsys.readouterr().err

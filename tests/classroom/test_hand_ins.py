import io
import zipfile

import pytest

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.intake import uploads
from course_tools.intake.hand_ins import hand_ins
from course_tools.intake.notebooks import Unreadable
from tests.classroom.making import ANSWERS, BLANK, as_bytes, worked, write

EXAM = Exam("06_adaptive", [], ANSWERS)
WORK = as_bytes(worked(adam="def adam(): 1"))


def counted(tmp_path, files):
    files = files if isinstance(files, dict) else dict.fromkeys(files, WORK)
    found = hand_ins(uploads.uploads_in(write(tmp_path / "class.zip", files)), EXAM)
    return {hand_in.student: hand_in.file.upload.path.name for hand_in in found}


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
    "Windows paths": (["c\\kim\\a.ipynb", "c\\lee\\b.ipynb"], {"kim": "a.ipynb", "lee": "b.ipynb"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_whose_file_counts(tmp_path, layout):
    files, expected = LAYOUTS[layout]
    assert counted(tmp_path, files) == expected


def test_a_later_blank_does_not_hide_the_work(tmp_path):
    from course_tools.authoring.build import contents
    from tests.classroom.making import SET

    exam = Exam("06_adaptive", [], contents(SET)["problems"])
    files = {"kim/mine.ipynb": WORK, "kim/06_adaptive.ipynb": BLANK, "lee/a.ipynb": WORK}
    kim = hand_ins(uploads.uploads_in(write(tmp_path / "c.zip", files)), exam)[0]
    assert kim.file.upload.path.name == "mine.ipynb" and "2 attempts" in kim.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_korean_names_that_the_zip_does_not_flag(tmp_path, encoding):
    name = "김민수".encode(encoding)
    (path := tmp_path / "c.zip").write_bytes(
        zipped(["X" * len(name) + ".ipynb"]).replace(b"X" * len(name), name)
    )
    assert [str(upload.path) for upload in uploads.uploads_in(path)] == ["김민수.ipynb"]


@pytest.mark.parametrize("name", ["../a.ipynb", "/a.ipynb", "x\\..\\..\\a", "C:\\a.ipynb"])
def test_a_path_that_leaves_its_folder(tmp_path, name):
    with pytest.raises(CourseError, match="leaves its folder"):
        counted(tmp_path, [name])
    (inner,) = uploads.uploads_in(write(tmp_path / "in", {"kim.zip": zipped([name])}))
    with pytest.raises(Unreadable, match="leaves its folder"):
        uploads.opened(inner)[0].read()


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
        uploads.uploads_in(tmp_path)[0].read()

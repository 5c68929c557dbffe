"""The slips of a tired instructor, and those that only a second run can show."""

import shutil
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_tools.cli import main
from course_tools.grading.records import Arrival
from course_tools.grading.worksheets import _joined
from tests.classroom.making import (
    BLANK,
    arguments,
    grade,
    own_course,
    page,
    replace,
    rows,
    save_rows,
    text_of,
    type_into,
    worked,
    write,
)
from tests.classroom.marking import Page

ANN, BO = (f"{who}_assignsubmission_file/a.ipynb" for who in ("Ann Lee_5", "Bo Baker_6"))
ON_TIME = "Submitted for grading", "5 January 2027, 9:00 PM"
LATE = "Submitted for grading - 1 day 2 hours late", "7 January 2027, 1:59 AM"
RUBRIC = "overshoot, with the gradient taken ahead"


def worksheet(path, *people):
    columns = "Identifier", "Full name", "Status", "Last modified (submission)"
    table = [dict(zip(columns, (f"Participant {k}", *rest), strict=True)) for k, *rest in people]
    save_rows(path, [row | {"Grade": "", "Maximum grade": 27} for row in table])
    return "--gradebook", path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_another_assignment_s_download_is_refused(folders, tmp_path, capsys):
    listing = '[problems]\nmomentum = 1\nnesterov = 1\n"06/amsgrad" = 1'
    homework = str(write(tmp_path, {"hw.toml": listing}) / "hw.toml")
    assert main(arguments(folders[0], tmp_path / "new", of=homework)) == 1
    assert "2 of the 3 notebooks were released with" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_a_set_with_an_added_problem_is_not_graded_by_the_installed_one(
    tmp_path, monkeypatch, capsys
):
    own = worked(notebook=BLANK.replace("course release ", "course release mine=abcdef "))
    write(tmp_path / "in", {"kim.ipynb": own, "lee.ipynb": own})
    monkeypatch.chdir(tmp_path)
    assert main(arguments("in", "out")) == 1
    assert "such as mine. Nothing was graded. Run this from" in capsys.readouterr().err


def test_own_solutions_are_found_from_outside_their_folder(tmp_path, monkeypatch):
    (top := tmp_path / "teaching").mkdir()
    replace(own_course(top, monkeypatch), "AdaGrad (2 points)", "AdaGrad (12 points)")
    write(tmp_path, {"in/kim.ipynb": worked(), "teaching/hw.toml": 'problems = ["adagrad"]'})
    monkeypatch.chdir(tmp_path)
    assert grade(tmp_path / "in", top / "graded")["kim"]["total"] == "32"
    assert grade(tmp_path / "in", tmp_path / "out", of="teaching/hw.toml")["kim"]["total"] == "12"


def test_another_assignment_s_worksheet_is_refused(tmp_path, capsys):
    source = write(tmp_path / "in", {ANN: worked(), BO: worked()})
    old = worksheet(tmp_path / "old.csv", (1, "Ann Lee", *ON_TIME), (2, "Bo Baker", *ON_TIME))
    assert main(arguments(source, tmp_path / "out", *old)) == 1
    assert "No hand-in matches" in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("names", [(ANN, ANN), ("kim_11_900_a.ipynb", "kim_11_950_a.ipynb")])
def test_an_older_download_does_not_undo_a_resubmission(tmp_path, names):
    old = write(tmp_path / "old.zip", {names[0]: worked(adam="")})
    new, out = write(tmp_path / "new.zip", {names[1]: worked()}), tmp_path / "out"

    def total(download):
        (row,) = grade(download, out).values()
        return row["total"] if row["final"] == "yes" else "held"

    assert [total(one) for one in (old, new, old, old)] == ["18", "22", "held", "held"]
    type_into(out / "owners.csv", names[0], counts="yes")
    assert total(old) == "18"


def test_a_mailed_file_replaces_the_upload_of_its_student(folders):
    source, out = folders
    write(source, {"mailed.ipynb": worked()})
    save_rows(out / "owners.csv", [{"file": "mailed.ipynb", "belongs to": "bo"}])
    assert grade(source, out)["bo"]["total"] == "22"


def test_dates_alone_do_not_put_a_draft_before_the_fuller_work(tmp_path):
    draft = ANN.replace("/a.", "/draft.")
    source = write(tmp_path / "in.zip", {ANN: worked(), draft: worked(adam="")})
    row = grade(source, out := tmp_path / "out")["Ann Lee"]
    assert row["final"] == "no" and "answers more" in row["notes"]
    type_into(out / "owners.csv", ANN, counts="yes")
    assert grade(source, out)["Ann Lee"]["total"] == "22"


def test_the_column_is_remembered_and_a_grading_folder_is_no_hand_in(folders, tmp_path):
    source, out = folders
    shutil.copytree(out, source / "first try")
    export = "Student,ID,Essay (7)\nPoints Possible,,54\nLee,12,\n"
    gradebook = "--gradebook", write(tmp_path, {"export.csv": export}) / "export.csv"
    assert [*grade(source, out, "--column", "Essay")] == ["bo", "kim", "lee"]
    grade(source, out, *gradebook)
    assert rows(out / "gradebook.csv")[1] == {"Student": "Lee", "ID": "12", "Essay (7)": "36"}


def test_the_same_files_on_moodle_keep_their_time(tmp_path):
    source, out = write(tmp_path / "in", {ANN: worked(), BO: worked()}), tmp_path / "out"
    first = worksheet(tmp_path / "1.csv", (5, "Ann Lee", *ON_TIME), (6, "Bo Baker", *ON_TIME))
    second = worksheet(tmp_path / "2.csv", (5, "Ann Lee", *LATE), (6, "Bo Baker", *LATE))
    grade(source, out, *first, "--late-penalty", "1 point")
    write(source, {BO.replace("a.ipynb", "helpers.py"): "def late(): pass"})
    for given_last in (second, first):
        assert [row["total"] for row in grade(source, out, *given_last).values()] == ["22", "20"]


@pytest.mark.parametrize("due", [(), ("--due", "2027-01-05 23:59")])
@pytest.mark.parametrize("shorter", ["", " - Extension granted until: 5 January 2027, 11:59 PM"])
def test_a_grade_waits_while_two_worksheets_differ_on_its_extension(tmp_path, due, shorter):
    source, out = write(tmp_path / "in", {ANN: worked()}), tmp_path / "out"
    status = "Submitted for grading - Extension granted until: 8 January 2027, 11:59 PM"
    granted = worksheet(tmp_path / "1.csv", (5, "Ann Lee", status, LATE[1]))
    other = worksheet(tmp_path / "2.csv", (5, "Ann Lee", LATE[0] + shorter, LATE[1]))

    def total(*options):
        row = grade(source, out, *options)["Ann Lee"]
        return row["total"] if row["final"] == "yes" else "held"

    assert total(*granted, *due, "--late-penalty", "1 point") == "22"
    assert [total(*other), total(), total(*granted), total(*other)] == [
        "held",
        "held",
        "22",
        "held",
    ]
    type_into(out / "extensions.csv", "Ann Lee", **{"days late": "2"})
    assert total(*other) == "20"


def test_a_worksheet_with_a_newer_upload_takes_an_extension_back():
    granted = Arrival("first", "2027-01-05T09:00:00", 0, "2027-01-08T23:59:00", "first")
    newer = Arrival("second", "2027-01-07T01:59:00", 26 * 60, uploads="second")
    known = _joined(granted, newer)
    assert (known.extension, known.minutes_late, known.is_disputed) == ("", 26 * 60, False)


@pytest.mark.parametrize("due", [(), ("--due", "2027-01-05 23:59")])
def test_so_does_one_with_the_same_files_again_which_keep_their_time(tmp_path, due):
    source, out = write(tmp_path / "in", {ANN: worked()}), tmp_path / "out"
    status = "Submitted for grading - Extension granted until: 8 January 2027, 11:59 PM"
    granted = worksheet(tmp_path / "1.csv", (5, "Ann Lee", status, LATE[1]))
    again = "Submitted for grading - 3 days 2 hours late", "9 January 2027, 1:59 AM"
    revoked = worksheet(tmp_path / "2.csv", (5, "Ann Lee", *again))
    grade(source, out, *granted, *due, "--late-penalty", "1 point")
    for given_last in (revoked, revoked, granted):
        assert grade(source, out, *given_last)["Ann Lee"]["total"] == "20"


@given(st.lists(st.integers(-3000, 3000), min_size=1, max_size=6))
def test_whatever_worksheets_follow_the_same_files_are_as_late_as_at_first(minutes):
    known = None
    for late in minutes:
        time = (datetime(2027, 1, 5) + timedelta(minutes=late)).isoformat()
        known = _joined(known, Arrival("notebook", time, max(late, 0), uploads="same"))
    assert known.minutes_late == max(minutes[0], 0)


@pytest.mark.parametrize(
    ("extension", "is_shown"), [("2099-01-01", False), ("waived", False), ("2 days", True)]
)
def test_rubrics_wait_for_the_last_extension(folders, extension, is_shown):
    source, out = folders
    type_into(out / "marks.csv", "kim", mark="4")
    save_rows(out / "extensions.csv", [dict(student="Zoe Hart", extension=extension)])
    assert grade(source, out, "--due", "2020-01-01")["kim"]["total"] == "26"
    assert (RUBRIC in page(out, "kim")) == is_shown


def test_rubrics_wait_for_the_deadline(folders):
    source, out = folders
    type_into(out / "marks.csv", "kim", mark="4")
    assert grade(source, out, "--due", "2099-01-01")["kim"]["total"] == "26"
    assert RUBRIC not in page(out, "kim")


def test_rubrics_wait_for_an_extension_on_moodle_with_no_hand_in_yet(tmp_path):
    source, out = write(tmp_path / "in", {ANN: worked(essay="Mine.")}), tmp_path / "out"
    granted = "No submission - Extension granted until: 5 January 2099, 9:00 PM", "-"
    sheet = worksheet(tmp_path / "1.csv", (5, "Ann Lee", *ON_TIME), (6, "Bo Baker", *granted))
    grade(source, out, *sheet)
    type_into(out / "marks.csv", "Ann Lee", mark="4")
    assert grade(source, out)["Ann Lee"]["total"] == "26" and RUBRIC not in page(out, "Ann Lee")
    grade(source, out, *worksheet(tmp_path / "2.csv", (5, "Ann Lee", *ON_TIME)))  # it was revoked
    assert RUBRIC in page(out, "Ann Lee")


def test_a_copy_s_pages_keep_their_own_entries_and_a_moved_folder_s_keep_theirs(tmp_path):
    source, out = write(tmp_path / "in", {"kim.ipynb": worked(essay="Mine.")}), tmp_path / "out"
    grade(source, out)
    mailed = Page(out)
    grade(source, copy := shutil.copytree(out, tmp_path / "copy"))
    shutil.copy(mailed.mark("Mine", 4).save(), copy)
    grade(source, moved := out.rename(tmp_path / "moved"))
    own = Page(copy).about["copy"]
    assert grade(source, copy)["kim"]["total"] == "26"
    assert Page(moved).about == mailed.about and Page(copy).about["copy"] == own != ""


@pytest.mark.parametrize("also_deleted", [(), ("# Set 06",)])
def test_a_question_that_the_notebook_lacks_is_not_taken_for_blank(tmp_path, also_deleted):
    older, gone = worked(), ("## 8 ·", "**Your answer**", *also_deleted)
    older["cells"] = [cell for cell in older["cells"] if not text_of(cell).startswith(gone)]
    grades = grade(write(tmp_path / "in", {"a.ipynb": older, "b.ipynb": worked()}), tmp_path / "o")
    assert [row["total"] for row in grades.values()] == ["", "22"]


def test_a_mark_for_an_unknown_name_says_so(folders, capsys):
    source, out = folders
    save_rows(out / "overrides.csv", [dict(student="Zoe Hart", item="adam", mark=1, id="")])
    before = contents(out)
    assert main(arguments(source, out)) == 1
    assert "is for no hand-in" in capsys.readouterr().err and contents(out) == before


def test_the_row_of_a_hand_in_that_has_gone_does_not_stop_its_namesake(tmp_path):
    notebook, out = worked(identity=("Ann Lee", "2027002")), tmp_path / "out"
    grade(write(tmp_path / "mail", {"Ann Lee.ipynb": notebook}), out, "--due", "2027-01-05")
    assert grade(write(tmp_path / "in", {ANN: notebook}), out)["Ann Lee"]["total"] == "22"


def test_a_file_that_is_given_to_another_is_not_missing_from_the_download(tmp_path):
    first, second = "kim_11_900_a.ipynb", "kim_11_950_a.ipynb"
    source = write(tmp_path / "in", {first: worked(adam="")})
    grade(source, out := tmp_path / "out")
    assert grade(write(source, {second: worked()}), out)["kim"]["total"] == "22"
    type_into(out / "owners.csv", second, **{"belongs to": "nobody"})
    row = grade(source, out)["kim"]
    assert (row["total"], row["final"]) == ("18", "yes")


@pytest.mark.parametrize(("shown", "minutes"), [(26 * 60, 10), (2 * 60 + 59, 0), (0, 0)])
def test_only_a_later_deadline_makes_the_same_files_less_late(shown, minutes):
    """Moodle shows 1 day, 2 hours and 59 minutes as "1 day 2 hours"."""
    first = Arrival("notebook", "2027-01-05T00:10:00", 10, uploads="same")
    again = Arrival("notebook", "2027-01-06T02:59:00", shown, uploads="same")
    assert _joined(first, again).minutes_late == minutes


def test_files_that_only_look_like_canvas_s_are_matched_by_name(tmp_path, capsys):
    files = {"kim_2027001_6_a.ipynb": worked(), "lee_2027002_6_a.ipynb": worked()}
    export = "Student,ID,SIS User ID\nPoints Possible,,\nKim,11,2027001\nLee,12,2027002\n"
    gradebook = "--gradebook", write(tmp_path, {"export.csv": export}) / "export.csv"
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    assert main(arguments(source, out, *gradebook)) == 1
    assert "--layout files" in capsys.readouterr().err
    grade(source, out, *gradebook, "--layout", "files")
    assert [row["Set 06"] for row in rows(out / "gradebook.csv")[1:]] == ["22", "22"]

import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_tools.cli import main
from course_tools.grading.times import Unclear, on_the_clock, read_time
from tests.classroom.making import arguments, grade, page, rows, save_rows, type_into, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

DUE = datetime(2027, 1, 5, 23, 59)
TYPED = """2027-01-05 23:59|2027-01-05T23:59:59|2027-01-05|2027/1/5 24:00|5 Jan 2027 11:59pm
January 5th, 2027 at 11:59 PM|Tuesday, 5 January 2027, 11:59 PM|5 January 2027 23.59|05-Jan-2027
2027년 1월 5일 오후 11:59|2027. 1. 5. 23:59|２０２７-０１-０５ ２３：５９|2027-01-05 23:59 KST
2027-01-05 23:59 asia/seoul|2027-01-05T14:59Z|2027-01-05 23:59+09:00|2027-01-05 23:59 UTC+9
2027-01-05 09:59-05:00|2027-01-05 09:59 -0500|5 Jan 2027 2:59am AoE|2027-01-05 Asia/Seoul
5 Jan 2027, 9:59 am (America/New_York)"""


@pytest.mark.parametrize("typed", TYPED.replace("\n", "|").split("|"))
def test_a_deadline_as_people_type_it(typed):
    assert on_the_clock(read_time(typed, "Asia/Seoul"), "Asia/Seoul") == DUE


@pytest.mark.parametrize(
    "typed",
    ["01/05/2027", "5.1.2027 23:59", "27-01-05", "Friday", "23:59", "January 2027", "Jan 5 17"]
    + ["5 Jan 2027 midnight", "2027-01-05 23:59 CST", "2027-02-30", "2027-01-05 25:00", ""],
)
def test_an_unclear_deadline_is_refused(typed):
    with pytest.raises(Unclear):
        read_time(typed, "Asia/Seoul")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be set")
def test_another_zone_than_the_computer_s_needs_the_platform_s():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        here = [read_time(f"2027-01-05 23:59 {zone}") for zone in ("KST", "+09:00", "Asia/Seoul")]
        with pytest.raises(Unclear, match="--timezone"):
            read_time("2027-01-05 23:59 UTC")
    time.tzset()
    assert here == [DUE] * 3


@given(
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d %b %Y %I:%M%p", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p"]),
)
def test_a_time_is_read_rightly_or_not_at_all(moment, form):
    try:
        assert read_time(moment.strftime(form)) == moment.replace(second=0, microsecond=0)
    except Unclear:
        assert "/" in form and moment.day <= 12


def standing(grades):
    return {student: (row["late"], row["total"]) for student, row in grades.items()}


def test_a_late_upload_after_one_that_was_on_time(tmp_path):
    again = dict(Ann=worked(), Bo=worked(after=["# tidied"]))
    files = {}
    for k, (name, notebook) in enumerate(again.items()):
        files[f"{k}-9 - {name} - Jan 4, 2027 100 PM/a.ipynb"] = worked()
        files[f"{k}-9 - {name} - Jan 7, 2027 100 PM/a (1).ipynb"] = notebook
    rules = "--due", "2027-01-05", "--late-penalty", "2 points"
    grades = grade(write(tmp_path / "in", files), tmp_path / "out", *rules)
    assert standing(grades) == dict(Ann=("", "22"), Bo=("1 d 13 h 1 min", "18"))
    assert "an earlier one was on time" in grades["Bo"]["notes"]
    assert "on time" not in grades["Ann"]["notes"]


def test_times_in_the_names_a_penalty_and_extensions(tmp_path, capsys):
    times = dict(
        Ann="5, 2027 1159 PM", Bo="6, 2027 1200 AM", Cy="7, 2027 905 AM", Di="30, 2027 100 PM"
    )
    files = {f"{k}-9 - {s} - Jan {t}/a.ipynb": worked() for k, (s, t) in enumerate(times.items())}
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    assert main(arguments(source, out, "--late-penalty", "10%")) == 1 and not out.exists()
    assert main(arguments(source, out, "--due", "5 Jan 2027", "--late-penalty", "10")) == 1
    assert "10% or as '2 points'" in capsys.readouterr().err
    zoned = "--due", "2027-01-05T14:59Z", "--timezone", "Asia/Seoul"
    first = grade(source, out, *zoned, "--late-penalty", "10%")
    assert standing(first) == dict(
        Ann=("", "22"),
        Bo=("1 min", "19.3"),
        Cy=("1 d 9 h 6 min", "16.6"),
        Di=("24 d 13 h 1 min", "0"),
    )
    assert grade(source, out) == first and first["Cy"]["score"] == "22"
    assert "costs 5.4" in page(out, "Cy")

    path = out / "extensions.csv"
    for student, extension in dict(Bo="Waived", Cy="1 day", Di="30 Jan 2027").items():
        type_into(path, student, extension=extension)
    save_rows(path, [*rows(path), dict(student="2027005", extension="3")])
    expected = dict(Ann=("", "22"), Bo=("", "22"), Cy=("9 h 6 min", "20"), Di=("", "22"))
    assert standing(grade(source, out, "--late-penalty", "2 points")) == expected
    assert "a row for 2027005, but no hand-in" in capsys.readouterr().out
    write(source, {"5-9 - Ed - Jan 8, 2027 905 AM/a.ipynb": worked(identity=("Ed", "2027005"))})
    assert standing(grade(source, out)) == expected | dict(Ed=("", "22"))

    type_into(path, "Ann", student="Zed", extension="2")
    assert main(arguments(source, out)) == 1 and "another student's id" in capsys.readouterr().err


def test_canvas_says_only_that_it_is_late(tmp_path):
    files = {"kim_11_900_a.ipynb": worked(), "lee_LATE_12_901_a.ipynb": worked()}
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    assert standing(grade(source, out)) == dict(kim=("", "22"), lee=("yes", "22"))
    assert "days late" in grade(source, out, "--late-penalty", "1pt")["lee"]["notes"]
    assert "not final" in page(out, "lee") and "not final" not in page(out, "kim")
    type_into(out / "extensions.csv", "lee", **{"days late": "1,5"})
    assert standing(grade(source, out))["lee"] == ("1 d 12 h", "20")
    write(source, {"lee_LATE_12_950_a.ipynb": worked("again = 1")})
    assert "handed in again" in grade(source, out)["lee"]["notes"]
    lee = grade(source, out, "--late-penalty", "none")["lee"]
    assert lee["total"] == "22" and "handed in again" not in lee["notes"]


WORKSHEET = """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission)
Participant 5,Ann Lee,Submitted for grading,,27,"Tuesday, 5 January 2027, 8:15 PM"
Participant 6,Bo Baker,Submitted for grading - 1 day 2 hours late,,27,"Thursday, 7 January 2027, 2:00 AM"
Participant 7,Cy Park,"Submitted for grading - Extension granted until: Friday, 8 January 2027, 11:59 PM",,27,"Friday, 8 January 2027, 1:00 PM"
"""  # noqa: E501


def test_moodle_s_worksheet_gives_the_times_and_they_are_remembered(tmp_path):
    names = {5: "Ann Lee", 6: "Bo Baker", 7: "Cy Park"}
    files = {f"{name}_{k}_assignsubmission_file/a.ipynb": worked() for k, name in names.items()}
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    (export := tmp_path / "export.csv").write_text(WORKSHEET)
    first = grade(source, out, "--gradebook", export, "--late-penalty", "1 point")
    assert [*standing(first).values()] == [("", "22"), ("1 d 2 h", "20"), ("", "22")]
    assert [row["Grade"] for row in rows(out / "gradebook.csv")] == ["22", "20", "22"]
    assert grade(source, out) == first
    later = grade(source, out, "--due", "2027-01-06 23:00")
    assert [*standing(later).values()] == [("", "22"), ("3 h", "21"), ("", "22")]
    write(source, {"Ann Lee_5_assignsubmission_file/a.ipynb": worked("again = 1")})
    assert "latest worksheet" in grade(source, out, "--gradebook", export)["Ann Lee"]["notes"]

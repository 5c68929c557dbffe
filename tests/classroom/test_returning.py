"""Feedback reaches its own student. The rules restate the platforms' source; no platform is run."""

import re
import zipfile

import pytest

from tests.classroom.making import grade, page, rows, save_rows, type_into, worked, write
from tests.classroom.marking import Page

pytestmark = pytest.mark.usefixtures("prepared_once")


def canvas_gives(entry, uploads, teams=()):
    """To whom Canvas attaches a file: `infer_comment_context_from_filename`.

    `uploads` has the attachment ids of each submission, by its user id or its anonymous id.
    """
    name = entry.rpartition("/")[2]
    for team in teams:
        name = name.removeprefix(f"{team}_")
    fields = [field for field in name.split("_") if field != "LATE"]
    ids = fields[1:3] if fields[0] == "anon" else [f for f in fields if f.isdecimal()][:2]
    if len(ids) < 2 or fields[-1].startswith("link") or name.startswith("._"):
        return None
    return ids[0] if ids[1] in uploads.get(ids[0], ()) else None


def moodle_gives(entry, participants):
    """To whom Moodle gives a file, and as what: `is_valid_filename_for_import`."""
    parts = entry.split("/")
    if not parts[-1] or parts[-1].startswith((".", "~")):
        return None
    for k, part in enumerate(parts):
        fields = part.split("_", 4)
        is_a_plugin = fields[2:4] in (["assignsubmission", "file"], ["assignfeedback", "file"])
        if is_a_plugin and fields[1] in participants:
            return fields[1], "/".join(filter(None, fields[4:] + parts[k + 1 :]))
    return None


def returned(tmp_path, names, *options):
    """Each entry of feedback.zip, and the number of the file whose page it is."""
    files = {name: worked(identity=(f"Person {k}", "")) for k, name in enumerate(names)}
    grade(write(tmp_path / "in.zip", files), tmp_path / "out", *options)
    with zipfile.ZipFile(tmp_path / "out/feedback.zip") as archive:
        pages = {name: archive.read(name).decode() for name in archive.namelist()}
    return {name: int(re.search(r"own(\d)\.", text)[1]) for name, text in pages.items()}


def test_the_rules_can_refuse():
    assert canvas_gives("kim.html", {"11": ["900"]}) is None
    assert canvas_gives("kim_11_901_feedback.html", {"11": ["900"]}) is None
    assert moodle_gives("Ann_Lee_5_assignsubmission_file_/feedback.html", ["5"]) is None


def test_canvas(tmp_path):
    long = "170000000000123456"
    names = [
        "download/kim_11_900_own0.ipynb",
        "lee_LATE_12_901_6_2027002_own1.ipynb",
        f"김민수_{long}_{long}7_own2.ipynb",
        "team_3_14_903_own3.ipynb",
        "LATE_anon_Ab3x9_904_own4.ipynb",
        "twice_16_905_own5.ipynb",
        "twice_16_906_own6.ipynb",
        "typed_17_text.html",
        "by mail.ipynb",
    ]
    uploads = {"11": ["900"], "12": ["901"], long: [f"{long}7"], "14": ["903"], "Ab3x9": ["904"]}
    entries = returned(tmp_path, names)
    given = {
        canvas_gives(name, uploads | {"16": ["906"]}, ["team_3"]): k for name, k in entries.items()
    }
    assert given == {"11": 0, "12": 1, long: 2, "14": 3, "Ab3x9": 4, "16": 6} and len(entries) == 6
    by_hand = (tmp_path / "out/report.html").read_text("utf-8").partition("by hand")[2]
    assert all(name in by_hand.partition("</li>")[0] for name in ("typed", "by mail"))


def test_a_set_s_number_is_not_one_of_canvas_s(tmp_path):
    names = ["kim_11_900_10_own0.ipynb", "team_3_14_903_12_own1.ipynb"]
    entries = returned(tmp_path, names)
    assert entries == {"kim_11_900_feedback.html": 0, "team_3_14_903_feedback.html": 1}
    assert ">10_own0.ipynb<" in page(tmp_path / "out", "kim")


def test_a_file_that_was_moved_to_another_student_takes_no_page_to_the_first(tmp_path):
    names = ["kim_11_900_own0.ipynb", "kim_11_950_own1.ipynb", "lee_12_901_own2.ipynb"]
    returned(tmp_path, names, "--layout", "canvas")
    type_into(tmp_path / "out/owners.csv", names[1], **{"belongs to": "lee"})
    assert returned(tmp_path, names) == {
        "kim_11_900_feedback.html": 0,
        "lee_12_901_feedback.html": 1,
    }


def test_moodle(tmp_path):
    names = [
        "Ann Lee_5_assignsubmission_file_/own0.ipynb",
        "Bo_van_Baker_6_assignsubmission_file/own1.ipynb",
        "김민수_7_assignsubmission_file_own2.ipynb",
        "Team_5_8_assignsubmission_file/sub/own3.ipynb",
    ]
    given = {
        moodle_gives(name, ["5", "6", "7", "8"]): k for name, k in returned(tmp_path, names).items()
    }
    assert given == {(str(5 + k), "feedback.html"): k for k in range(4)}


def test_brightspace(tmp_path):
    ann, bo = "1-9 - Ann Lee - Jan 5, 2027 905 AM", "2-9 - Bo Baker - Jan 6, 2027 1105 PM"
    names = [f"{ann}/own0.ipynb", f"{bo} - own1.ipynb"]
    assert returned(tmp_path, names) == {f"{ann}/feedback.html": 0, f"{bo}/feedback.html": 1}


def test_without_a_platform_the_pages_keep_their_names(tmp_path):
    names = ["kim/own0.ipynb", "lee/own1.ipynb"]
    assert returned(tmp_path, names) == {"kim.html": 0, "lee.html": 1}


def test_moodle_s_comment_column_is_filled_but_never_over_a_person_s(tmp_path):
    names = {5: "Ann Lee", 6: "Bo Baker", 7: "Cy Park"}
    files = {
        f"{n}_{k}_assignsubmission_file/a.ipynb": worked(essay="So.") for k, n in names.items()
    }
    source, out, export = write(tmp_path / "in", files), tmp_path / "out", tmp_path / "export.csv"
    table = [
        {"Identifier": f"Participant {k}", "Full name": name, "Grade": "", "Maximum Grade": "27"}
        | {"Feedback comments": "See me." if k == 6 else ""}
        for k, name in names.items()
    ]
    grade(source, out)
    type_into(out / "marks.csv", "Bo Baker", mark="5")
    for mark in (3, 4):
        type_into(out / "marks.csv", "Ann Lee", mark=mark, comment="Is r < 1?")
        save_rows(export, table)
        grade(source, out, "--gradebook", export)
        table = rows(out / "gradebook.csv")
        ann, bo, cy = (row["Feedback comments"] for row in table)
        assert ann.startswith(f"Set 06: {22 + mark} / 27.") and (bo, cy) == ("See me.", "")
        assert ann.endswith(f"{mark} / 5. Is r &lt; 1?")


def test_what_a_student_s_page_holds(shared):
    source, out = shared
    marker = Page(out)
    first, second, *_ = (one["id"] for one in marker.sections["five_variants"]["criteria"])
    marker.mark("First", 1.5, "Only for Bo.", ticks={first: 1, second: 0.5}).save()
    grade(source, out)
    baker, waiting, blank = (page(out, name) for name in ("bakerbo", "김민수", "novakivo"))
    assert "<h1>Set 06: Bo Baker</h1>" in baker and "<b>19.5 / 27</b>" in baker
    assert re.search(r"overshoot.*?0\.5 / 1", baker, re.S) and "overwrites-moments" not in baker
    assert "not final" in waiting and "/ 27" not in waiting
    assert "0 / 5" in blank and "22 / 27" in blank
    model = re.findall(r"[a-z ]{30,}", marker.sections["five_variants"]["model"])
    assert model and not any(words in baker for words in model)
    for other in (waiting, blank):
        assert not any(words in other for words in ("Baker", "Only for Bo", "overshoot"))


def test_the_report_leads_to_the_work_and_forgets_what_is_done(shared, capsys, tmp_path):
    source, out = shared
    more = {
        "novakivo_15_950_a.ipynb": worked("mine = 'own cell'"),
        "novakivo_15_951_notes.html": "<script>alert(1)</script><p>On a <i>page</i>.</p>",
        "cut_16_952_a.ipynb": "{",
    }
    students = "\n".join(f"S{k},{k}" for k in range(11, 17))
    (export := tmp_path / "export.csv").write_text(f"Student,ID\n{students}")
    grade(write(source, more), out, "--gradebook", export)
    assert "5 students: not entered" in capsys.readouterr().out

    def report():
        return (out / "report.html").read_text("utf-8")

    anchors = re.findall(r'<a (?:title="(.*?)" )?href="([^"#]+)">(.*?)<', report())
    links = {title or text: out / link for title, link, text in anchors}
    assert all(links[name].read_bytes() == (source / name).read_bytes() for name in more)
    assert links["novakivo_15_951_notes.html"].suffix == ".txt"
    work = links["novakivo"].read_text("utf-8")
    assert "own cell" in work and "On a page." in work and "alert(1)" not in work
    assert "Mark 5 written answers" in report()
    assert "cut" in (out / "written.html").read_text("utf-8").partition("Not graded")[2]
    assert "novakivo" in report().partition("Needs a look")[2].partition("<h2>")[0]
    type_into(out / "looks.csv", "novakivo", done="x")
    assert "2 attempts" in grade(source, out)["novakivo"]["notes"]
    assert "novakivo" not in report().partition("Needs a look")[2].partition("<h2>")[0]

"""Marks come back from pages, and none is lost or overwritten in silence."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_tools.cli import main
from course_tools.grading.marks import MarkSheets
from course_tools.grading.records import Entry
from course_tools.grading.store import Store
from course_tools.grading.works import Work
from course_tools.intake.hand_ins import HandIn, comparable
from tests.classroom.making import arguments, grade, page, rows, save_rows, type_into, worked, write
from tests.classroom.marking import CLASS, GROUP, SLIP, WRITTEN, Page
from tests.classroom.sheets import workbook

pytestmark = pytest.mark.usefixtures("prepared_once")


def page_with(out, words, item=WRITTEN):
    pages = (Page(out, marker) for marker in ("ann", "bo"))
    (found,) = (
        page
        for page in pages
        if any(c["item"] == item and words in c["html"] + c["who"] for c in page.cards)
    )
    return found


def shares(out):
    pages = {path.stem: Page(out, path.stem) for path in out.glob("marking/*.html")}
    return {c["who"]: m for m, page in pages.items() for c in page.cards if c["item"] == WRITTEN}


def test_a_file_counts_under_any_name_twice_out_of_order_and_once_it_is_gone(shared):
    source, out = shared
    marker = page_with(out, "First")
    older = marker.mark("First", 2).save("z older.json")
    newer = marker.mark("First", 4.5, "Good, [name]: $x^2$").save("marking/x (1).json.txt")
    shutil.copy(newer, out / "again.json")
    baker = grade(source, out)["bakerbo"]
    assert (baker[WRITTEN], baker["total"], baker["notes"]) == ("4.5", "22.5", "")
    assert "Good, Bo Baker: " in page(out, "bakerbo") and "<msup>" in page(out, "bakerbo")
    newer.unlink(), (out / "again.json").unlink(), (out / "marks.csv").unlink()
    assert older.exists() and grade(source, out)["bakerbo"] == baker


def test_a_file_counts_without_its_suffix_and_in_a_folder_or_a_zip(shared, capsys):
    source, out = shared
    (out / "from ann").mkdir()
    Page(out).mark("First", 1).save("ATT0001.txt")
    Page(out).mark("Second", 2).save("from ann/a")
    loose = Page(out).mark("Third", 3).save()
    write(out / "mail.zip", {"x/y.json": loose.read_bytes(), "__MACOSX/x/._y.json": "litter"})
    loose.unlink()
    write(out, {"notes.txt": "On the course marks", "old/data.json": "{}", "mail.7z": "?"})
    shutil.copy(out / "marking/ann.html", out / "from ann")
    grades = grade(source, out)
    assert [grades[name][WRITTEN] for name in ("bakerbo", "okaforadam", "김민수")] == list("123")
    said = capsys.readouterr().out
    assert "from ann/ann.html is a marking page" in said and "mail.7z cannot be opened" in said
    assert not re.search(r"notes\.txt|data\.json|damaged|bo\.html is", said)


def test_a_name_whose_punctuation_a_spreadsheet_has_curled():
    assert comparable("Dana O\u2019Brien\u2013Lee") == comparable("dana o'brien-lee")


def test_a_total_that_is_held_back_is_not_final(shared):
    source, out = shared
    Page(out).mark("First", 1).mark("Third", 3).save()
    write(source, {"김민수_13_990_a.ipynb": worked(essay="Third, anew.")})
    grades = grade(source, out)
    found = [(grades[name]["total"], grades[name]["final"]) for name in ("bakerbo", "김민수")]
    assert found == [("19", "yes"), ("25", "no")]


def test_files_that_cannot_count_are_named_and_left_alone(shared, tmp_path, capsys):
    source, out = shared
    marker = page_with(out, "First").mark("First", 4)
    marker.save("set.json", set="05_momentum"), marker.save("later.json", format=2)
    (out / "cut.json").write_bytes(marker.save("cut.json").read_bytes()[:-20])
    marker.mark("First", 6).save("range.json")
    grade(write(tmp_path / "one", dict([next(iter(CLASS.items()))])), tmp_path / "other")
    Page(tmp_path / "other").mark("First", 3).save(out / "folder.json")
    assert grade(source, out)["bakerbo"][WRITTEN] == ""
    said, report = capsys.readouterr().out, (out / "report.html").read_text("utf-8")
    reasons = dict(set="05_momentum", later="later release", folder="another grading folder")
    for name, why in (reasons | dict(cut="damaged", range="damaged")).items():
        assert all(re.search(rf"{name}\.json .*{why}", text) for text in (said, report))


def test_two_markers_conflict_until_someone_who_sees_both_decides(shared):
    source, out = shared
    page_with(out, "First").mark("First", 2, "Thin.").save()
    page_with(out, "Third").mark("Third", 5).save("third.json")
    Page(out).mark("First", 4).mark("Third", 5).save()
    grades = grade(source, out)
    assert grades["bakerbo"]["total"] == "" and "instructor gave 4" in grades["bakerbo"]["notes"]
    assert (grades["김민수"]["total"], grades["김민수"]["notes"]) == ("27", "")
    assert "not final" in page(out, "bakerbo") and "Thin" not in page(out, "bakerbo")
    assert "conflict" in Page(out).card("First")["alert"]
    Page(out).mark("First", 3).save()
    baker = grade(source, out)["bakerbo"]
    assert (baker[WRITTEN], baker["notes"]) == ("3", "")


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_sheet_conflicts_with_a_page_that_it_did_not_show(shared, kind, capsys):
    source, out = shared
    table = [row | dict(mark=1) for row in rows(out / "marks.csv") if row["student"] == "bakerbo"]
    page_with(out, "First").mark("First", 4).save()
    assert grade(source, out)["bakerbo"][WRITTEN] == "4"
    # It was open in a spreadsheet all the while.
    (save_rows if kind == "csv" else workbook)(out / f"marks.{kind}", table)
    for _ in range(2):
        baker = grade(source, out)["bakerbo"]
        assert baker[WRITTEN] == "" and "gave 4, the sheet has 1" in baker["notes"]
    type_into(out / "marks.csv", "bakerbo", flag="")
    baker = grade(source, out)["bakerbo"]
    assert (baker[WRITTEN], baker["notes"]) == ("1", "")
    assert "gave 4, and the sheet's 1 counts" in capsys.readouterr().out


def test_a_page_and_a_sheet_each_replace_what_they_show(shared, capsys):
    source, out = shared
    type_into(out / "marks.csv", "bakerbo", mark="1", comment="Baker, see me.")
    grade(source, out)
    assert Page(out).card("First")["comment"] == "[name], see me."
    Page(out).mark("First", 2, "Better.").save()
    assert grade(source, out)["bakerbo"][WRITTEN] == "2" and "see me" not in page(out, "bakerbo")
    assert "the sheet's 1 was changed on the page" in capsys.readouterr().out
    assert rows(out / "marks.csv")[0]["mark"] == "1"
    type_into(out / "marks.csv", "bakerbo", mark="3")
    baker = grade(source, out)["bakerbo"]
    assert (baker[WRITTEN], baker["notes"]) == ("3", "")


def test_a_mark_for_work_that_was_handed_in_again(shared):
    source, out = shared
    old = Page(out).mark("First", 4).mark("Third", 3).mark("cbrt", 1, item="adam")
    again = {
        "bakerbo_11_990_a.ipynb": worked(essay="First, anew."),
        "김민수_13_991_a.ipynb": worked(essay="Third, anew."),
        "rossidana_14_992_a.ipynb": worked(),
    }
    grade(write(source, again), out)
    old.save()
    for _ in range(2):
        grades = grade(source, out)
        assert all("changed since" in grades[name]["notes"] for name in ("bakerbo", "김민수"))
    assert grades["rossidana"]["adam"] == "4" and "not final" in page(out, "bakerbo")
    Page(out).mark("First", 4).save()
    type_into(out / "marks.csv", "김민수", flag="")
    grades = grade(source, out)
    assert [grades[name]["total"] for name in ("bakerbo", "김민수")] == ["26", "25"]
    assert not any("changed" in row["notes"] for row in grades.values())


def test_a_group_s_points_reach_latecomers_and_yield_to_a_mark_of_one_s_own(shared):
    source, out = shared
    marker = page_with(out, GROUP, "adam").mark(GROUP, 2.5, "Keep the raw moments.", "adam")
    assert [card["group"] for card in marker.cards if card["item"] == "adam"] == [
        "",
        GROUP,
        GROUP,
        "",
    ]
    marker.mark("[name]&#39;s own", 1, item="adam").save()
    grades = grade(write(source, {"late_16_905_a.ipynb": worked(adam=SLIP)}), out)
    names = ("bakerbo", "okaforadam", "late", "rossidana", "novakivo")
    assert [grades[name]["adam"] for name in names] == ["1", "2.5", "2.5", "0", "4"]
    assert "Keep the raw" in page(out, "late") and "overwrites-moments" not in page(out, "late")
    type_into(out / "overrides.csv", "everyone with overwrites-moments", mark="3")
    assert grade(source, out)["late"]["adam"] == "3"


def test_shares_stay_put_and_are_remembered(shared):
    source, out = shared
    before = shares(out)
    assert sorted(before.values()) == ["ann", "ann", "bo", "bo"]
    more = {f"a{k}_{20 + k}_{920 + k}_a.ipynb": worked(essay=f"Late {k}.") for k in range(2)}
    grade(write(source, more), out)
    assert before.items() < shares(out).items() and [*shares(out).values()].count("bo") == 3
    ann = Page(out, "ann")
    done = [card["who"] for card in ann.cards if card["item"] == WRITTEN][:2]
    ann.mark(done[0], 1).mark(done[1], 2).save()
    grade(source, out, "--markers", "Ann, bo, 지민")
    assert sorted(shares(out).values()) == ["ann", "ann", "bo", "bo", "지민", "지민"]
    assert [shares(out)[who] for who in done] == ["ann", "ann"]
    grade(source, out, "--markers", "none")
    assert not shares(out)


@pytest.mark.parametrize("names", ["ann,ANN", "../ann", "instructor"])
def test_names_that_cannot_be_markers(shared, names, capsys):
    assert main(arguments(*shared, "--markers", names)) == 1 and "name" in capsys.readouterr().err


def test_no_marking_page_holds_a_name(shared):
    _, out = shared
    secret = json.loads((out / "grading.json").read_bytes())["secret"]
    for path in (out / "marking.html", *out.glob("marking/*.html")):
        text = path.read_text("utf-8").casefold()
        hidden = "baker okafor 김민수 rossi dana novak 202700 bb7@ canvas: .ipynb"
        assert not [word for word in [*hidden.split(), secret] if word in text]
    assert "Adam joins both. [name]" in Page(out).card("Second")["html"]


ACTS = st.tuples(st.sampled_from(["ann", "bo", "sheet"]), st.booleans(), st.integers(0, 5))


@given(st.lists(ACTS, min_size=1, max_size=6, unique_by=lambda act: act[2]))
def test_a_mark_counts_only_if_its_giver_saw_every_other(acts):
    """Each gives a mark on the page or sheet as it is now, or on the copy that they had before."""
    key, hand_ins = ("file:kim", "why"), [HandIn("file:kim", "kim", None, None)]
    with tempfile.TemporaryDirectory() as folder:
        store, path = Store(Path(folder), "set"), Path(folder, "marks.csv")

        def run():
            return MarkSheets(store, "marks", {"why": 5}, hand_ins).update({key: Work("", "v")})

        run()
        views = dict(ann=[], bo=[], sheet=rows(path))
        seen, so_far, mark = {who: set() for who in views}, set(), None
        for k, (who, is_fresh, points) in enumerate(acts):
            if is_fresh:
                views[who] = rows(path) if who == "sheet" else mark.sources if mark else []
                seen[who] = set(so_far)
            if who == "sheet":
                save_rows(path, [views[who][0] | dict(mark=points, flag="")])
            else:
                entry = Entry(f"{k:012x}", who, *key, "v", points, 5, "", {}, views[who])
                store.index.entries.append(entry)
                views[who] = [*views[who], entry.id]
            so_far.add(points), seen[who].add(points)
            mark = run()[key]
            expected = (points, False) if seen[who] == so_far else (None, True)
            assert (mark.value, mark.is_open) == expected

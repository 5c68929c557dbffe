"""Marks stay right when the instructor edits a set's words, points or shares."""

import json

import pytest

from course_tools.cli import main
from tests.classroom.making import (
    ESSAY,
    FULL,
    arguments,
    grade,
    own_course,
    page,
    replace,
    rows,
    type_into,
    worked,
    write,
)
from tests.classroom.marking import CLASS, GROUP, SLIP, WRITTEN, Page
from tests.classroom.sheets import refusal, workbook

pytestmark = pytest.mark.usefixtures("prepared_once")


@pytest.mark.parametrize("marked_first", [True, False])
def test_a_reworded_question_changes_nothing(folders, tmp_path, monkeypatch, marked_first):
    solution = own_course(tmp_path, monkeypatch)
    source, out = folders[0], folders[1] if marked_first else tmp_path / "new"
    if marked_first:
        type_into(out / "marks.csv", "kim", mark="4")
        replace(
            solution, "For each of momentum", r"Now something else.\n\nDiscuss. Then take momentum"
        )
    replace(solution, "give its update", "state its update")
    grades = grade(source, out)
    assert [(r["total"], r["notes"]) for r in grades.values()][1:] == [
        ("26" if marked_first else "", ""),
        ("18", ""),
    ]
    assert rows(out / "marks.csv")[1]["work"] == ESSAY


def test_marks_and_overrides_are_rescaled_with_their_points(folders, tmp_path, monkeypatch, capsys):
    solution = own_course(tmp_path, monkeypatch)
    source, out = folders
    type_into(out / "marks.csv", "kim", mark="5")
    type_into(out / "overrides.csv", "lee", item="adam", mark="1")
    type_into(out / "overrides.csv", "bo", mark="11")
    replace(solution, "SGD (5 points)", "SGD (10 points)")
    replace(solution, "3 · Adam (4 points)", "3 · Adam (8 points)")
    for _ in range(2):
        grades = grade(source, out)
        assert (grades["kim"]["five_variants"], grades["lee"]["adam"], grades["bo"]["score"]) == (
            "10",
            "2",
            "13",
        )
        assert grades["kim"]["notes"] == "" and "rescaled" in grades["lee"]["notes"]
        assert "given out of 5 are rescaled to 10" in capsys.readouterr().out
    type_into(out / "marks.csv", "kim", mark="7")
    assert "also change its `out of`" in refusal((source, out), capsys)
    type_into(out / "marks.csv", "kim", **{"out of": "10"})
    assert grade(source, out)["kim"]["five_variants"] == "7"


def test_an_assignment_s_points_scale_its_rubric_and_a_group_s_mark(tmp_path, monkeypatch):
    replace(
        own_course(tmp_path, monkeypatch), "- Momentum: jitter", "- (3 points) Momentum: jitter"
    )
    source, out = write(tmp_path / "in", dict([next(iter(CLASS.items()))])), tmp_path / "out"
    (tmp_path / "hw.toml").write_text(f"[problems]\nadam = 4\n{WRITTEN} = 10")
    grade(source, out, of="hw.toml")
    section = Page(out).sections[WRITTEN]
    assert [criterion["points"] for criterion in section["criteria"]] == [6, 1, 1, 1, 1]
    assert "written for 5 points" in section["opening"]
    Page(out).mark(GROUP, 3, item="adam").save()
    replace(tmp_path / "hw.toml", "adam = 4", "adam = 8")
    baker = grade(source, out, of="hw.toml")["bakerbo"]
    assert baker["adam"] == "6" and "rescaled" not in baker["notes"]


def test_a_mistake_s_default_share(tmp_path, monkeypatch, capsys):
    side = own_course(tmp_path, monkeypatch).with_suffix(".py")
    replace(side, '{"r=r,": "r=r_hat,"},', '{"r=r,": "r=r_hat,"}, share=0.75,')
    source, out = write(tmp_path / "in", {"kim.ipynb": worked(adam=SLIP)}), tmp_path / "out"
    assert grade(source, out)["kim"]["score"] == "21" and "3 / 4" in page(out, "kim")
    write(out, {"overrides.csv": "student,item,mark,id\nEveryone with overwrites-moments,adam,0,"})
    assert grade(source, out)["kim"]["score"] == "18"
    replace(side, "share=0.75", "share=75")
    assert main(arguments(source, out)) == 1 and "from 0 to 1" in capsys.readouterr().err
    replace(side, "share=75", "share=1")
    replace(side, '{"m=m,": "m=m_hat,"},', '{"m=m,": "m=m_hat,"}, share=0.5,')
    assert main(arguments(source, out)) == 1 and "with no work" in capsys.readouterr().err


def test_a_share_stands_beside_a_built_in_mistake_of_the_same_id(tmp_path, monkeypatch):
    side = own_course(tmp_path, monkeypatch).with_suffix(".py")
    replace(side, '{"r=r,": "r=r_hat,"},', '{"r=r,": "r=r_hat,"}, share=0.75,')
    side.write_text(side.read_text("utf-8").replace("overwrites-moments", "ascent"), "utf-8")
    source = write(tmp_path / "in", {"kim.ipynb": worked(adam=SLIP)})
    assert grade(source, tmp_path / "out")["kim"]["score"] == "21"


def test_an_override_is_flagged_once_a_corrected_problem_passes(tmp_path, monkeypatch):
    solution = own_course(tmp_path, monkeypatch)
    side = solution.with_suffix(".py")
    side.write_text(side.read_text("utf-8") + "\nPROBLEMS[0].mistakes = []", "utf-8")
    replace(solution, "r = r + g**2", "r = r + 2 * g**2")
    typed = dict(
        part=("adagrad", "1"),
        whole=("score", "21"),
        restored=("adagrad", "2"),
        other=("adam", "1"),
    )
    files = {f"{name}.ipynb": worked() for name in typed}
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    grade(source, out)
    for name, (item, mark) in typed.items():
        type_into(out / "overrides.csv", name, item=item, mark=mark)
    assert not any("was marked" in row["notes"] for row in grade(source, out).values())

    replace(solution, "r = r + 2 * g**2", "r = r + g**2")
    grades = grade(source, out)
    assert {name for name in typed if grades[name]["final"] == "no"} == {"part", "whole"}
    type_into(out / "overrides.csv", "part", flag="")
    type_into(out / "overrides.csv", "whole", mark="")
    grades = grade(source, out)
    assert [(grades[name]["score"], grades[name]["final"]) for name in ("part", "whole")] == [
        (str(FULL - 1), "yes"),
        (str(FULL), "yes"),
    ]


@pytest.mark.parametrize("was_read", [True, False])
def test_a_workbook_s_override_is_flagged_only_for_its_own_problem(tmp_path, monkeypatch, was_read):
    solution = own_course(tmp_path, monkeypatch)
    side = solution.with_suffix(".py")
    side.write_text(side.read_text("utf-8") + "\nPROBLEMS[0].mistakes = []", "utf-8")
    replace(solution, "r = r + g**2", "r = r + 2 * g**2")
    source = write(tmp_path / "in", {"adagrad.ipynb": worked(), "adam.ipynb": worked()})
    grade(source, out := tmp_path / "out")
    whole = [row for row in rows(out / "overrides.csv") if row["item"] == "score"]
    workbook(out / "overrides.xlsx", [row | dict(item=row["student"], mark="1") for row in whole])
    if was_read:
        grade(source, out)
    replace(solution, "r = r + 2 * g**2", "r = r + g**2")
    assert [row["final"] for row in grade(source, out).values()] == ["no", "yes"]


def test_a_problem_s_row_may_become_that_of_the_whole_score(folders):
    source, out = folders
    type_into(out / "overrides.csv", "lee", item="adam", mark="1")
    grade(source, out)
    type_into(out / "overrides.csv", "lee", item="score", mark="20")
    assert grade(source, out)["lee"]["final"] == "yes"


def test_a_dropped_problem_flags_no_override(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"hw.toml": 'problems = ["adagrad", "adam"]'}))
    source, out = write(tmp_path / "in", {"kim.ipynb": worked()}), tmp_path / "out"
    grade(source, out, of="hw.toml")
    type_into(out / "overrides.csv", "kim", mark="3")
    grade(source, out, of="hw.toml")
    write(tmp_path, {"hw.toml": 'problems = ["adam"]'})
    kim = grade(source, out, of="hw.toml")["kim"]
    assert (kim["total"], kim["final"]) == ("2", "yes")


def test_a_flag_that_was_cleared_before_rows_had_verdicts_stays_cleared(folders):
    source, out = folders
    (kim,) = (row for row in rows(out / "overrides.csv") if row["student"] == "kim")
    workbook(out / "overrides.xlsx", [kim | dict(mark="20", version="v0")])
    index = json.loads((path := out / "grading.json").read_text("utf-8"))
    index["raised"] = [f"{kim['id']} score v0 {kim['version'][:11]}"]
    path.write_text(json.dumps(index), "utf-8")
    assert "was marked" not in grade(source, out)["kim"]["notes"]

"""Random downloads in each layout: no file vanishes, no students merge, no grade goes astray."""

import csv
import io
import re
import tempfile
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from course_tools.catalog.course import Course
from course_tools.grading.exports import read_export
from course_tools.grading.gradebook import fill
from course_tools.grading.grades import Grade
from course_tools.grading.records import GRADED, Index, Result
from course_tools.intake.hand_ins import take_in
from course_tools.intake.uploads import read_download
from course_tools.running.scoring import Score
from tests.classroom.making import code, write

EXAM = Course.installed().public_exams()["06_adaptive"]
NAMES = [
    "Ann Lee",
    "Lee Ann",
    "ANN LEE",
    "김민수",
    "김민서",
    "O'Neil, Bo",
    "José Núñez",
    "Final Copy",
]
NAMES += [
    "=cmd",
    "Bo - Jo Baker",
    "Li",
    "Li Na",
    "Anon",
    "Late",
    "van_der_Berg",
    "Student 12",
    "Team 7",
]
FILES = [
    "06_adaptive",
    "06_adaptive (1)",
    "devoir corrigé",
    "lee_12_901_a",
    "20270001_과제",
    "a - b",
]
LIKE_A_PLATFORM_S = ["x_attempt_2027-01-01-10-00-00_y", "Ann Lee_5_assignsubmission_file_"]
FILES += [*LIKE_A_PLATFORM_S, "6_2027_1_final"]


@dataclass
class Person:
    k: int
    name: str
    files: list[str]
    typed_name: bool
    typed_number: bool

    @property
    def id(self):
        return f"17000000000001235{self.k}"

    @property
    def number(self):
        return f"00{2027100 + self.k}"

    @property
    def squeezed(self):
        return re.sub(r"\W|_", "", self.name).lower()

    def notebook(self):
        name, number = (
            self.name if self.typed_name else "",
            self.number if self.typed_number else "",
        )
        return dict(cells=[code(f'NAME = "{name}"\nSTUDENT_ID = "{number}"\ndef adam(): {self.k}')])


# The path of a person's j-th file.
LAYOUTS = {
    "canvas": lambda p, j, file: (
        f"{p.squeezed}{'_LATE' * j}_{p.id}_{900 + 10 * p.k + j}_{file}".replace(
            "_LATE_LATE", "_LATE"
        )
    ),
    "anonymous": lambda p, j, file: f"anon_Ab{p.k}xZ_{900 + 10 * p.k + j}_{file}",
    "moodle": lambda p, j, file: (
        f"{p.name.replace('_', ' ')}_{p.k + 1}_assignsubmission_file_/{file}"
    ),
    "flat moodle": lambda p, j, file: (
        f"{p.name.replace('_', ' ')}_{p.k + 1}_assignsubmission_file_{file}"
    ),
    "teams": lambda p, j, file: (
        f"Team {p.k}_{(p.k + 1) % 3 + 3 * (p.k // 3) + 1}_assignsubmission_file/{file}"
    ),
    "brightspace": lambda p, j, file: f"10{p.k}-77 - {p.name} - Jan {j + 1}, 2027 905 AM/{file}",
    "blackboard": lambda p, j, file: f"Set_6_u{p.number}_poging_2027-03-0{j + 1}-10-00-00_{file}",
    "folders": lambda p, j, file: (
        f"{p.name} {p.number}/{['hw', 'hw v2', 'hw final'][j]}{Path(file).suffix}"
    ),
    "files": lambda p, j, file: f"cs_231_6_{p.squeezed}_{p.number}{Path(file).suffix}",
    "sections": lambda p, j, file: f"{['mon', 'tue'][p.k % 2]}/s{p.number}{Path(file).suffix}",
}

people = st.lists(
    st.tuples(
        st.sampled_from(NAMES),
        st.lists(st.sampled_from(FILES), min_size=1, max_size=3, unique=True),
        st.booleans(),
        st.booleans(),
    ),
    min_size=2,
    max_size=9,
).map(lambda drawn: [Person(k, *fields) for k, fields in enumerate(drawn)])


def export_for(layout, persons):
    if "moodle" in layout or layout == "teams":
        header = ["Identifier", "Full name", "ID number", "Group", "Grade", "Maximum Grade"]
        team = "Team {}" if layout == "teams" else ""
        lines = [
            [f"Participant {p.k + 1}", p.name, p.number, team.format(p.k), "", 22] for p in persons
        ]
    else:
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Set 06"]
        lines = [["Points Possible", "", "", "", 22]]
        lines += [[p.name, p.id, p.number, f"u{p.number}", ""] for p in persons]
    csv.writer(text := io.StringIO()).writerows([header, *lines])
    return text.getvalue()


def scores_of(k):
    """A different total for each person."""
    passed = [[], [0], [5], [2], [0, 5], [0, 2], [2, 5], [2, 3], [0, 2, 5]][k]
    return {name: Score(place in passed, "") for place, name in enumerate(EXAM.stubs)}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    persons=people,
    wrapper=st.sampled_from(["", "submissions/", "Optim 2027/set 6/"]),
    pdf=st.booleans(),
)
def test_a_download(layout, persons, wrapper, pdf):
    if layout in ("canvas", "anonymous"):  # if every name also fits another, it needs --layout
        stems = {stem for person in persons for stem in person.files}
        assume(all(stems != {stem} for stem in LIKE_A_PLATFORM_S))
    is_called_as_a_team = layout == "teams" and any(p.name == "Team 7" for p in persons)
    files, whose = {"__MACOSX/._a": "", f"{wrapper}Thumbs.db": ""}, {}
    for person in persons:
        for j, stem in enumerate(person.files):
            for suffix in (".ipynb", ".pdf") if pdf and j == 0 else (".ipynb",):
                path = wrapper + LAYOUTS[layout](person, j, stem + suffix)
                content = person.notebook() if suffix == ".ipynb" else "%PDF"
                files[unicodedata.normalize("NFD", path)], whose[path] = content, person.k
    with tempfile.TemporaryDirectory() as name:
        top = write(Path(name), {"export.csv": export_for(layout, persons)})
        intake = take_in(read_download(write(top / "class.zip", files)), EXAM)
        export = read_export(top / "export.csv", EXAM, None)

    taken = [str(file.path) for hand_in in intake.hand_ins for file in hand_in.owner.files]
    assert sorted(taken) == sorted(whose) and len(intake.set_aside) == 2
    makers = [
        {whose[str(file.path)] for file in hand_in.owner.files} for hand_in in intake.hand_ins
    ]
    assert sorted(map(sorted, makers)) == [[person.k] for person in persons]
    assert len({hand_in.student.casefold() for hand_in in intake.hand_ins}) == len(persons)

    grades = {
        k: Grade(EXAM, hand_in, Result(hand_in.id, GRADED, scores_of(k)), {})
        for (k,), hand_in in zip(makers, intake.hand_ins, strict=True)
    }
    fill(export, EXAM, list(grades.values()), Index(EXAM.name))
    for person, student in zip(persons, export.students, strict=True):
        entered, grade = student.row[export.at], grades[person.k]
        assert entered == f"{grade.total:g}" or (entered == "" and grade.roster_question)
        # Otherwise the files may not say who they are, and the grade waits for the instructor.
        if layout not in ("anonymous", "brightspace") and not is_called_as_a_team:
            assert entered, grade.roster_question

"""Each total reaches its own row of a platform's export, or a question is asked."""

import openpyxl
import pytest

from course_tools.cli import main
from tests.classroom.making import CLASS, arguments, grade, rows, type_into, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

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
        assert list(table[0]) == ["Student", "ID", "SIS User ID", "Section", "Set 06 (77)"]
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


def entered(tmp_path, files, export, column="Set 06", **options):
    write(tmp_path, {"export.csv": export})
    grades = grade(
        write(tmp_path / "in", files), tmp_path / "out", "--gradebook", tmp_path / "export.csv"
    )
    return [row[column] for row in rows(tmp_path / "out/gradebook.csv", **options)], grades


BETTER, WORSE = worked(), worked(adam="")


@pytest.mark.parametrize(
    "header",
    [
        "Identifier,Full name,Status,Group,Grade,Maximum Grade",
        "ID,Vollständiger Name,Status,Gruppe,Grade,Bestwertung",
    ],
)
def test_each_member_of_a_moodle_team_gets_its_grade(tmp_path, header):
    members = [(5, "Ann", "Team A"), (7, "Bo", "Team B"), (8, "Cy", "Team A"), (9, "Di", "Team B")]
    lines = [f'Participant {id},{name},ok,{team},,"13,50"' for id, name, team in members]
    files = {
        "Team A_7_assignsubmission_file/a.ipynb": BETTER,
        "Team B_8_assignsubmission_file/a.ipynb": WORSE,
    }
    cells, _ = entered(tmp_path, files, "\n".join([header, *lines]), "Grade")
    assert cells == ["11", "9", "11", "9"]


def test_a_team_is_not_taken_for_the_participant_with_its_number(tmp_path):
    export = "Identifier,Full name,Grade,Maximum Grade\nParticipant 7,Bo,,27"
    files = {"Team A_7_assignsubmission_file/a.ipynb": BETTER}
    cells, grades = entered(tmp_path, files, export, "Grade")
    assert cells == [""] and "its number is that of Bo" in grades["Team A"]["notes"]


def test_blind_marking_on_moodle_with_a_decimal_comma(tmp_path):
    export = 'Identifier,Status,Grade,Maximum Grade\nParticipant 3,ok,,"10,00"'
    export += '\nParticipant 4,ok,,"10,00"'
    files = {"Participant_4_assignsubmission_file_/a.ipynb": BETTER}
    assert entered(tmp_path, files, export, "Grade")[0] == ["", "8,15"]


def test_canvas_ids_of_eighteen_digits_and_separate_names(tmp_path):
    export = "LastName,FirstName,ID,Set 06\nPoints Possible,,,27\n"
    export += "Kim,A,170000000000012352,\nLee,B,170000000000012353,"
    files = {
        "kima_170000000000012352_900_a.ipynb": BETTER,
        "leeb_170000000000012353_901_a.ipynb": WORSE,
    }
    assert entered(tmp_path, files, export)[0] == ["27", "22", "18"]


def test_only_a_column_of_the_sets_own_name_is_guessed(tmp_path):
    export = "Student,ID,Reading assignment 6 (1),HW 6.5 (2),HW 6: Adam (3),Set 6 Current Score\n"
    export += "Points Possible,,5,5,27,(read only)\nKim,11,5,5,,80"
    files = {"kim_11_900_a.ipynb": BETTER}
    assert entered(tmp_path, files, export, "HW 6: Adam (3)")[0] == ["27", "22"]


def test_points_possible_sorted_away_from_the_top(tmp_path):
    export = "Student,ID,Set 06 (7)\nKim,11,\nAverage,,3\n    Points Possible,,100.00"
    cells, _ = entered(tmp_path, {"kim_11_900_a.ipynb": BETTER}, export, "Set 06 (7)")
    assert cells == ["100.00", "81.48"]


@pytest.mark.parametrize(
    ("export", "words"),
    [
        ("Student,ID,Set 06 (7)\nKim,11,", "Points Possible"),
        ("Student,ID,Set 06 (7)\nKim,11,\n배점,,100", "Points Possible"),
        ("Student,ID,Section\nKim,1.7E+17,A", "rounds long numbers"),
        ("Student,ID,Section\nKim,170000000000012000,A\nLee,170000000000012000,A", "same ID"),
        ("Identifier,Full name,Grade,Scale\nParticipant 5,A,,Fail Pass", "scale"),
        ("ID,Name,Status,Bewertung,Skala\nTeilnehmer/in5,A,ok,,gut", "scale"),
    ],
)
def test_an_export_that_cannot_be_filled_in_is_refused(tmp_path, capsys, export, words):
    write(tmp_path, {"export.csv": export})
    given = arguments(
        write(tmp_path / "in", CLASS), tmp_path / "out", "--gradebook", tmp_path / "export.csv"
    )
    assert main(given) == 1 and words in capsys.readouterr().err


ROSTER = """Student,ID,SIS User ID,Set 06
Points Possible,,,27
"Lee, Ann",1,7777777,
"Kim, Bo",2,0012348,
"Park, Cy",3,0012349,
"""


def test_a_number_that_the_namesake_lacks_is_a_question_that_the_table_answers(tmp_path):
    files = {
        "a.ipynb": worked(identity=("Ann Lee", "0012347")),
        "b.ipynb": worked(identity=("B. Kim", "12348"), adam=""),
    }
    cells, grades = entered(tmp_path, files, ROSTER)
    assert (
        cells[1:] == ["", "18", ""]
        and "0012347, but Lee, Ann has 7777777" in grades["Ann Lee"]["notes"]
    )
    assert "7777777" in rows(tmp_path / "out/owners.csv")[0]["question"]
    type_into(tmp_path / "out/owners.csv", "a.ipynb", **{"gradebook row": "Ann Lee; 12349"})
    cells, grades = entered(tmp_path, files, ROSTER)
    assert cells[1:] == ["22", "18", "22"] and grades["Ann Lee"]["notes"] == ""


def test_a_copied_identity_does_not_reach_its_owners_row(tmp_path):
    files = {"park.ipynb": worked(identity=("Ann Lee", "7777777")), "kim_bo.ipynb": WORSE}
    cells, grades = entered(tmp_path, files, ROSTER)
    assert cells[1:] == ["", "18", ""] and "named after someone else" in grades["park"]["notes"]


def test_anonymous_canvas_and_a_team_whose_name_ends_in_a_number(tmp_path):
    files = {
        "LATE_anon_a1B2c_900_a.ipynb": worked(identity=("", "7777777")),
        "anon_a1B2c_899_a.ipynb": WORSE,
        "team_14_3_901_a.ipynb": WORSE,
    }
    cells, grades = entered(tmp_path, files, ROSTER)
    assert cells[1:] == ["22", "", "18"] and list(grades) == ["anon_a1B2c", "team"]


def test_an_export_that_was_saved_as_a_workbook(folders, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Student", "ID", "Set 06"], ["Points Possible", None, 54], ["Lee", 12, None]):
        book.active.append(row)
    book.save(tmp_path / "export.xlsx")
    grade(*folders, "--gradebook", tmp_path / "export.xlsx")
    assert rows(folders[1] / "gradebook.csv")[1] == {"Student": "Lee", "ID": "12", "Set 06": "36"}


SET_06 = "HW 6 Points Grade <Numeric MaxPoints:54 Weight:10 Category:Sets>"
BRIGHTSPACE = f"""OrgDefinedId,Username,Last Name,First Name,HW 6 Text Grade,{SET_06},\
End-of-Line Indicator
#02027001,#mk1,김,민준,,,#
#02027002,#mk2,김,민준,,,#
#02027003,#al,Lee,Ann,fine,,#
#02027004,#away,Away,Al,,7,#
"""


def test_a_brightspace_gradebook(tmp_path, capsys):
    files = {
        "7-9 - 김민준 - Jan 4, 2027 100 PM/a.ipynb": worked(identity=("김민준", "2027002")),
        "8-9 - Ann Lee - Jan 4, 2027 100 PM/a.ipynb": worked(adam=""),
        "9-9 - Ed Fox - Jan 4, 2027 100 PM/a.ipynb": worked(),
    }
    source, out, export = write(tmp_path / "in", files), tmp_path / "out", tmp_path / "export.csv"
    export.write_text(BRIGHTSPACE, encoding="utf-8")
    grade(source, out, "--gradebook", export)
    table = rows(out / "gradebook.csv")
    assert list(table[0]) == ["OrgDefinedId", "Username", SET_06, "End-of-Line Indicator"]
    assert list(table[1].values()) == ["#02027002", "#mk2", "44", "#"]
    assert [row[SET_06] for row in table] == ["", "44", "36", "7"]
    assert "Ed Fox: matches no single row" in capsys.readouterr().out
    grade(source, out, "--gradebook", export, "--column", "Extra")
    assert rows(out / "gradebook.csv")[2]["Extra Points Grade <Numeric MaxPoints:27>"] == "18"
    for lost, advice in (("Last Name", "no names"), ("MaxPoints:54", "no MaxPoints")):
        export.write_text(BRIGHTSPACE.replace(lost, "x"), encoding="utf-8")
        assert main(arguments(source, out, "--gradebook", export, "--column", "none")) == 1
        assert advice in capsys.readouterr().err

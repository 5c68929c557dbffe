"""`course check`: score one's own notebooks as the grader would, on the cases that `check` uses."""

from contextlib import closing
from pathlib import Path

from course_lib.checking.plain import loads
from course_lib.checking.recordings import Recording, recorded
from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.intake.notebooks import Cell, Unreadable, cells_of, mentions
from course_tools.intake.written import WRITTEN
from course_tools.running.processes import Launcher
from course_tools.running.scoring import Score, score

UNSCORED = "Written questions are marked by a person, and are not counted here."


def public_exams(near: Path) -> list[Exam]:
    exams = []
    for path in recorded("[0-9][0-9].json", near):
        listed = loads(path.read_bytes())
        files = (path.with_suffix("") / f"{name}.json" for name in listed["problems"])
        recordings = [Recording(**loads(file.read_bytes())) for file in files]
        exams.append(Exam(listed["name"], recordings, listed["problems"]))
    return exams


def report(path: Path) -> None:
    if not path.exists():
        raise CourseError(f"There is no {path}.")
    exams = public_exams(path)
    with closing(Launcher("none", [])) as launcher:
        if path.is_file():
            try:
                cells = cells_of(path.read_bytes())
                exam = _set_of(cells, exams)
                _print_problems(exam, score(exam, cells, launcher))
                if any(WRITTEN.match(cell.text) for cell in cells):
                    print(UNSCORED)
            except Unreadable as reason:
                raise CourseError(f"{path} cannot be scored: {reason}.") from None
            return
        folder = path / "exercises" if (path / "exercises").is_dir() else path
        if not (notebooks := sorted(folder.glob("*.ipynb"))):
            raise CourseError(f"There are no notebooks in {folder}.")
        earned = possible = 0.0
        for notebook in notebooks:
            try:
                exam = _set_of(cells := cells_of(notebook.read_bytes()), exams)
                points = sum(s["points"] for s in score(exam, cells, launcher).values())
            except Unreadable as reason:
                print(f"{notebook.stem:<22} not scored: {reason}")
                continue
            bar = "#" * round(20 * points / exam.points)
            print(f"{notebook.stem:<22} [{bar:.<20}] {points:g} / {exam.points:g}")
            earned, possible = earned + points, possible + exam.points
        print(f"In all: {earned:g} / {possible:g}, not counting written questions")


def _set_of(cells: list[Cell], exams: list[Exam]) -> Exam:
    exam = max(exams, key=lambda exam: sum(mentions(cells, name) > 0 for name in exam.stubs))
    if not exam.relevance(cells):
        raise Unreadable("it is no exercise of the course")
    return exam


def _print_problems(exam: Exam, scores: dict[str, Score]) -> None:
    for recording in exam.recordings:
        got = scores[recording.name]
        print(f"{recording.name:<22} {got['points']:g} / {recording.points:g}  {got['feedback']}")
    print(f"Set {exam.name[:2]}: {sum(s['points'] for s in scores.values()):g} / {exam.points:g}")

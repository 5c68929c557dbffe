"""Which of one student's files counts: the latest, unless it only accompanies the real work."""

import re
from dataclasses import dataclass

from course_tools.catalog.exam import Exam
from course_tools.intake.notebooks import Unreadable, bare, cells_of, declared
from course_tools.intake.uploads import Upload


@dataclass
class File:
    upload: Upload
    attempt: tuple[int, ...] = ()  # what the platform's name for the file says of its order
    relevance: int = 0  # as Exam.relevance; a damaged notebook counts as a worked one
    name: str = ""
    student_id: str = ""
    answers: int | None = None  # to how many of the problems, if it can be read
    is_whole: bool = True  # whether it has most of the problems, answered or not

    @property
    def time(self) -> tuple[object, ...]:
        path = self.upload.path
        numbers = [int(n) for n in re.findall(r"\d{1,18}", path.name)]
        return self.attempt, self.upload.modified, numbers, path.suffix == ".ipynb"


def inspect(upload: Upload, exam: Exam, attempt: tuple[int, ...] = ()) -> File:
    try:
        cells = cells_of(upload.read())
    except Unreadable:
        return File(upload, attempt, 2 * (upload.path.suffix.lower() == ".ipynb"))
    identity = declared(cells, "NAME"), declared(cells, "STUDENT_ID")
    code = "\n".join(cell.text for cell in cells if cell.kind != "comment")
    defined = {name: _definitions(code, name) for name in exam.stubs}
    answers = sum(bool(defined[n] - _definitions(stub, n)) for n, stub in exam.stubs.items())
    is_whole = 2 * sum(map(bool, defined.values())) > len(defined)
    return File(upload, attempt, exam.relevance(cells), *identity, answers, is_whole)


def _definitions(code: str, name: str) -> set[str]:
    """Found by pattern, since only the sandbox parses a hand-in."""
    pattern = rf"^[ \t]*+(?:def +{name}\b|{name} *=).*(?:\n(?:[ \t)#].*)?$)*+"
    return set(map(bare, re.findall(pattern, code, re.M)))


def counting(files: list[File]) -> File:
    most = max((file.answers or 0 for file in files if file.relevance), default=0)

    def standing(file: File) -> tuple[object, ...]:
        scratch = not file.is_whole and 2 * (file.answers or 0) < most
        real = "-checkpoint" not in file.upload.path.name
        return file.relevance, file.answers != 0, not scratch, real, file.time

    return max(files, key=standing)


def passed_over(files: list[File], chosen: File) -> list[str]:
    """For the report: the other attempts, if there are any."""
    others = [file for file in files if file.relevance and file is not chosen]
    if not others:
        return []
    listed = ", ".join(str(file.upload.path) for file in others[:8])
    later = any(file.time > chosen.time for file in others)
    which = "the latest that holds the work" if later else "the latest"
    return [f"{len(others) + 1} attempts: {which} counts, not {listed}"]

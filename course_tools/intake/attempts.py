"""Which of one student's files counts: the latest, unless it only accompanies the real work."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from hashlib import sha256
from pathlib import PurePosixPath

from course_tools.catalog.exam import Exam
from course_tools.catalog.releases import versions_in
from course_tools.intake.notebooks import (
    Cell,
    Unreadable,
    bare,
    cells_of,
    declared,
    mentions,
    text_in,
)
from course_tools.intake.uploads import Upload

TITLE = re.compile(r"^(?:# )?# (Set )?\d\d · ", re.M)  # of a lecture or a set, also in a script
IMPORT = re.compile(r"^[ \t]*+(?:from|import|%run) (.{1,200})", re.M)
MODEL = re.compile(r"\A\*\*Why\.\*\*")  # as each explanation in solutions/ begins


class Content(IntEnum):
    """What a file is, from the least like a hand-in to the most."""

    OTHER = 0
    BLANK_EXERCISE = 1
    WORK = 2  # a damaged notebook is taken for work too


@dataclass(eq=False)
class File:
    upload: Upload
    content: Content = Content.OTHER
    name: str = ""  # as typed in the notebook
    student_id: str = ""
    answers: int | None = None  # to how many of the problems, if it can be read
    is_whole: bool = True  # whether it has most of the problems, answered or not
    attempt: tuple[int, ...] = ()  # what the platform's name for the file says of its order
    own_path: str = ""  # what the student called it, if the platform has changed that
    is_late: bool | None = None  # if the platform's name for it says
    arrived: datetime | None = None  # on the platform's clock, if that name gives the time
    imports: frozenset[str] = frozenset()  # each word in its imports, and after `%run`
    is_solutions: bool = False  # the published notebook, which a learner's folder holds too
    is_added: bool = False  # to a platform's download, by hand, and so later than all in it
    digest: str = ""  # of its bytes, if they can be read
    released_with: frozenset[str] = frozenset()  # the problems in its stamp
    questions: frozenset[str] = frozenset()  # the written ones that it has, answered or not

    @property
    def path(self) -> PurePosixPath:
        return self.upload.path

    @property
    def as_a_module(self) -> PurePosixPath:
        """Its own path, less what a platform or a browser adds to a second upload."""
        return PurePosixPath(
            re.sub(r"(-\d+| ?\(\d+\))(?=\.py$)", "", self.own_path or str(self.path))
        )

    @property
    def order(self) -> tuple[bool, tuple[int, ...]]:
        """What is known of its time. The rest is a guess, as a copy changes a file's date."""
        return self.is_added, self.attempt

    @property
    def time(self) -> tuple[object, ...]:
        numbers = [int(n) for n in re.findall(r"\d{1,18}", self.path.name)]
        return self.order, self.upload.modified, numbers, self.path.suffix == ".ipynb"


def is_lecture(exam: Exam, cells: list[Cell]) -> bool:
    """A lecture has its exercise's file name, and imports the rules that it asks for."""
    text = "\n".join(cell.text for cell in cells)
    defined = sum(f"def {name}(" in text for name in exam.stubs)  # one may be its own
    return "" in TITLE.findall(text) and defined < min(2, len(exam.stubs))


def content_of(exam: Exam, cells: list[Cell]) -> Content:
    if is_lecture(exam, cells):
        return Content.OTHER
    counts, texts = [mentions(cells, name) for name in exam.stubs], [cell.text for cell in cells]
    if max(counts, default=0) == 1 and all(stub in texts for stub in exam.stubs.values()):
        return Content.BLANK_EXERCISE
    signs = [f'check("{name}"' for name in exam.stubs] + [q.label for q in exam.questions.values()]
    if any(counts) or any(sign in text for sign in signs for text in texts):
        return Content.WORK
    return Content.OTHER


def inspect(upload: Upload, exam: Exam) -> File:
    digest = ""
    try:
        digest = sha256(data := upload.read()).hexdigest()
        cells = cells_of(data)
    except Unreadable:
        is_notebook = upload.path.suffix.lower() == ".ipynb"
        return File(upload, Content.WORK if is_notebook else Content.OTHER, digest=digest)
    identity = declared(cells, "NAME"), declared(cells, "STUDENT_ID")
    code = "\n".join(cell.text for cell in cells if cell.kind != "comment")
    defined = {name: _definitions(code, name) for name in exam.stubs}
    answers = sum(bool(defined[n] - _definitions(stub, n)) for n, stub in exam.stubs.items())
    is_whole = 2 * sum(map(bool, defined.values())) > len(defined)
    file = File(upload, content_of(exam, cells), *identity, answers, is_whole, digest=digest)
    file.released_with = frozenset(versions_in(text_in(data)))
    file.questions = frozenset(
        name
        for name, asked in exam.questions.items()
        if asked.label in code or asked.heading in code
    )
    file.imports = frozenset(re.findall(r"\w+", " ".join(IMPORT.findall(code)[:200])))
    file.is_solutions = any(cell.kind == "text" and MODEL.search(cell.text) for cell in cells)
    return file


def _definitions(code: str, name: str) -> set[str]:
    """Found by pattern, since only the sandbox parses a hand-in."""
    pattern = rf"^[ \t]*+(?:def +{name}\b|{name} *=).*(?:\n(?:[ \t)#].*)?$)*+"
    return set(map(bare, re.findall(pattern, code, re.M)))


def attempts(files: list[File]) -> list[File]:
    """Without the modules that a notebook imports, and the solutions, unless that is all."""
    imported = {word for file in files if file.path.suffix != ".py" for word in file.imports}
    own = [
        file
        for file in files
        if not (file.path.suffix == ".py" and file.as_a_module.stem in imported)
        and not file.is_solutions
    ]
    return own if any(file.content for file in own) else files


def counting(files: list[File]) -> File:
    files = attempts(files)
    most = max((file.answers or 0 for file in files if file.content), default=0)

    def standing(file: File) -> tuple[object, ...]:
        scratch = not file.is_whole and 2 * (file.answers or 0) < most
        real = "-checkpoint" not in file.path.name
        return file.content, file.answers != 0, not scratch, real, file.time

    return max(files, key=standing)


def passed_over(files: list[File], chosen: File, was_picked: bool) -> list[str]:
    """For the report: the other attempts, if there are any."""
    others = [file for file in attempts(files) if file.content and file is not chosen]
    later = [file for file in others if file.time > chosen.time]
    if was_picked and later:
        return [f"{later[-1].path} is later than the attempt that owners.csv says counts"]
    if was_picked or not others:
        return []
    listed = ", ".join(str(file.path) for file in others[:8])
    which = "the latest that holds the work" if later else "the latest"
    return [f"{len(others) + 1} attempts: {which} counts, not {listed}"]


def fuller(files: list[File], chosen: File) -> File | None:
    """An attempt that answers more problems, and that only its date puts before the chosen one."""
    rivals = (file for file in attempts(files) if file.content and file.order == chosen.order)
    return next((file for file in rivals if (file.answers or 0) > (chosen.answers or 0)), None)


def own_modules(files: list[File], chosen: File) -> dict[str, str]:
    """The Python files that came with a notebook: their text, by their path from the notebook."""
    modules, beside = {}, chosen.as_a_module.parent
    for file in sorted(files, key=lambda file: file.time):
        path = file.as_a_module
        name = str(path.relative_to(beside)) if path.is_relative_to(beside) else path.name
        if file is not chosen and re.fullmatch(r"(\w{1,60}/){0,3}\w{1,60}\.py", name):
            with suppress(Unreadable):
                modules[name] = cells_of(file.upload.read(), as_script=True)[0].text
    return dict(list(modules.items())[-20:])

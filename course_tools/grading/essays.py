"""All that a marker should see of a written answer, wherever the student put it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256

from course_tools.catalog.exam import Exam
from course_tools.grading.records import Result, digest_of
from course_tools.intake.attempts import TITLE, File, content_of
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.misplaced import misplaced_answer
from course_tools.intake.notebooks import Unreadable, cells_of, text_in
from course_tools.intake.written import LEAST_LETTERS, without_pictures, written_answer

DOCUMENT = re.compile(
    r"(\.(pdf|docx?|odt|rtf|hwpx?|pages|tex|md|txt|png|jpe?g|gif|webp|heic)|_text\.html)$", re.I
)
PAGE = re.compile(r"\.(html?|pptx?|rmd|qmd|tiff?|bmp)$|(^|[/_])README\.md$", re.I)
RECEIPT = re.compile(r"_\d{4}(-\d\d){5}\.txt$")  # Blackboard's, which holds any text typed there
PACKAGING = re.compile(r"(^|[/_])(LICENSE|requirements)\.txt$|\.egg-info/")
OUR_README = b"# Optimization for deep learning"
LACKING = "This question is not in the notebook. It was deleted, or added after the release."


@dataclass
class Aside:
    """Prose from outside the answer's place, or a document that may hold the answer."""

    text: str = ""
    file: File | None = None  # if it is not in the notebook that counts

    @property
    def where(self) -> str:
        if self.file is None:
            return "Elsewhere in the notebook"
        return f"{'From' if self.text else 'See also'} {self.file.path}"


@dataclass
class Essay:
    text: str  # what stands under the question
    digest: str  # of that text as it was typed
    beside: list[Aside] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)  # addresses in the grading folder
    sources: list[str] = field(default_factory=list)  # those two without any file's name
    further: list[str] = field(default_factory=list)  # sources that a mark of format 1 lacks
    illustrated: str = ""  # `text` with the addresses of its pictures, if it has any

    def __bool__(self) -> bool:
        return bool(self.text or self.beside or self.pictures)

    @property
    def shown(self) -> str:
        parts = [self.text, *(f"[{one.where}]\n{one.text}".strip() for one in self.beside)]
        if self.pictures:
            parts.append("[The notebook has a picture: see written.html.]")
        return "\n\n".join(filter(None, parts))

    @property
    def version(self) -> str:
        """Stored beside each mark, so it is a stored format, which may only grow at its end."""
        sources, further = "".join(self.sources + self.pictures), "".join(self.further)
        return f"v{self.digest}-{digest_of(sources)}-{digest_of(further)}"

    def add(self, aside: Aside, source: str, is_further: bool = False) -> None:
        if source and source not in self.sources + self.further:
            self.beside.append(aside)
            (self.further if is_further else self.sources).append(source)


def essay_of(hand_in: HandIn, result: Result, exam: Exam, name: str) -> Essay:
    was_read = name in result.written
    essay = Essay(result.written.get(name, ""), result.typed.get(name, digest_of("")))
    essay.pictures, essay.illustrated = result.pictures, result.illustrated.get(name, "")
    essay.add(Aside(result.stray), result.stray)
    if not essay and hand_in.file.released_with and name not in hand_in.file.questions:
        essay.beside.append(Aside(LACKING))
    for file in hand_in.others if was_read else hand_in.owner.files:
        path, is_attempt = str(file.path), file.answers and file.is_whole
        if PACKAGING.search(path) or file.is_solutions:
            continue
        with suppress(Unreadable):
            if PAGE.search(path) and not path.endswith("_text.html") or RECEIPT.search(path):
                if _may_hold_an_answer(path, data := file.upload.read()):
                    essay.add(Aside(file=file), sha256(data).hexdigest(), is_further=True)
            elif DOCUMENT.search(path) and not is_attempt:
                source = sha256(file.upload.read()).hexdigest()
                essay.add(Aside(file=file), source, not was_read)
            elif not essay.text:
                text = _prose(file, exam, name)
                essay.add(Aside(text, file), text, not was_read)
    return essay


def _may_hold_an_answer(path: str, data: bytes) -> bool:
    if RECEIPT.search(path):  # whose own lines are short
        lines = text_in(data).splitlines()
        return any(len(line.encode()) > LEAST_LETTERS and line.count(" ") > 15 for line in lines)
    return bool(data.strip()) and not data.startswith(OUR_README)


def _prose(file: File, exam: Exam, name: str) -> str:
    has_no_code = file.path.suffix == ".py" and file.answers is None
    cells, given = cells_of(file.upload.read(), as_script=has_no_code), set(exam.given)
    if answer := written_answer(cells, exam.questions[name], given):
        return without_pictures(answer)
    is_ours = any(TITLE.search(cell.text) for cell in cells) and not content_of(exam, cells)
    return "" if is_ours else misplaced_answer(cells, given, [])

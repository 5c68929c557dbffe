"""All that a marker should see of a written answer, wherever the student put it."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256

from course_tools.catalog.exam import Exam
from course_tools.grading.records import Result, digest_of
from course_tools.intake.attempts import TITLE, content_of
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.notebooks import Unreadable, cells_of
from course_tools.intake.uploads import Upload
from course_tools.intake.written import stray_prose, without_pictures, written_answer

DOCUMENT = re.compile(
    r"(\.(pdf|docx?|odt|rtf|hwpx?|pages|tex|md|txt|png|jpe?g|gif|webp|heic)|_text\.html)$", re.I
)
NOT_A_STUDENTS = re.compile(
    r"((^|[/_])(README\.md|LICENSE\.txt|requirements\.txt)|_\d{4}(-\d\d){5}\.txt)$|\.egg-info/"
)


@dataclass
class Essay:
    text: str  # what stands under the question
    digest: str  # of that text as it was typed
    beside: list[str] = field(default_factory=list)  # other prose, and pointers to other files
    pictures: list[str] = field(default_factory=list)  # addresses in the grading folder
    sources: list[str] = field(default_factory=list)  # those two without any file's name
    was_read: bool = True  # whether the file that counts is a notebook

    def __bool__(self) -> bool:
        return bool(self.text or self.beside or self.pictures)

    @property
    def shown(self) -> str:
        parts = [self.text, *self.beside]
        if self.pictures:
            parts.append("[The notebook has a picture: see written.html.]")
        return "\n\n".join(filter(None, parts))

    @property
    def version(self) -> str:
        """Stored beside each mark, so the way in which it is computed is a stored format."""
        sources = digest_of("".join(self.sources))
        if self.was_read:
            return f"v{self.digest}-{sources}"
        return f"v{self.digest}-{digest_of('')}-{sources}"


def essay_of(hand_in: HandIn, result: Result, exam: Exam, name: str) -> Essay:
    if name in result.written:
        essay = Essay(result.written[name], result.typed[name], pictures=result.pictures)
    else:
        essay = Essay("", digest_of(""), was_read=False)
    found = [("Elsewhere in the notebook", result.stray, result.stray)]
    for file in hand_in.others if essay.was_read else hand_in.owner.files:
        path, is_attempt = str(file.path), file.answers and file.is_whole
        with suppress(Unreadable):
            if DOCUMENT.search(path) and not is_attempt:
                if not NOT_A_STUDENTS.search(path):
                    found.append((f"See also {path}", "", sha256(file.upload.read()).hexdigest()))
            elif not essay.text:
                found.append((f"From {path}", text := _prose(file.upload, exam, name), text))
    for where, text, source in found:
        if source and source not in essay.sources:
            essay.beside.append(f"[{where}]\n{text}".strip())
            essay.sources.append(source)
    essay.sources += essay.pictures
    return essay


def _prose(upload: Upload, exam: Exam, name: str) -> str:
    cells, given = cells_of(upload.read()), set(exam.given)
    if answer := written_answer(cells, exam.questions[name], given):
        return without_pictures(answer)
    is_ours = any(TITLE.search(cell.text) for cell in cells) and not content_of(exam, cells)
    return "" if is_ours else stray_prose(cells, given, [])

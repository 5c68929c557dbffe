"""The HTML that grading writes: for each student, for the markers, and on the whole class."""

import re
from collections import Counter
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from course_tools.grading import answers
from course_tools.grading.grades import Grade
from course_tools.grading.listings import own_cells
from course_tools.grading.marking.page import write_marking_pages
from course_tools.grading.report import Findings
from course_tools.grading.returning import TAKE_A_ZIP, write_zip
from course_tools.grading.rubrics import Rubric, rubric_of
from course_tools.grading.store import Store
from course_tools.grading.templating import templates
from course_tools.intake.notebooks import Unreadable, cells_of


def write_pages(store: Store, found: Findings) -> None:
    exam, grades, template = found.exam, found.grades, templates().get_template
    names = _file_names(grades)
    rubrics = (lambda *_: Rubric("", "", [])) if found.hides_rubrics else rubric_of
    for grade, name in zip(grades, names, strict=True):
        html = template("feedback.html").render(grade=grade, exam=exam, rubric_of=rubrics)
        store.save_page(f"feedback/{name}", html)
    store.keep_only_pages("feedback", names)
    found.by_hand = write_zip(store, found.intake.layout, grades, names)

    def work_page(grade: Grade) -> str:
        return f"work/{store.index.alias(grade.hand_in.id)}.html"

    feedback = {g.hand_in.id: f"feedback/{quote(n)}" for g, n in zip(grades, names, strict=True)}
    copies = {file: answers.copy_of(file, store) for g in grades for file in g.hand_in.owner.files}
    shared = dict(exam=exam, feedback=feedback, copies=copies, alias=store.index.alias)
    answer, given = partial(answers.shown, media=answers.Linked(store, "../")), set(exam.given)
    for grade in grades:
        own = dict(grade=grade, answer=answer, code=_own_code(grade, given))
        store.save_page(work_page(grade), template("work.html").render(shared | own))
    store.keep_only_pages("work", (work_page(grade).removeprefix("work/") for grade in grades))

    found.shares = write_marking_pages(store, exam, grades)
    shared |= dict(work_page=work_page, found=found, takes_a_zip=found.intake.layout in TAKE_A_ZIP)
    store.save_long_page("report.html", template("report.html").generate(shared))
    alike = template("likeness.html").generate(shared, likeness=found.likeness)
    store.save_long_page("likeness.html", alike)
    if exam.questions:
        answer = partial(answers.shown, media=answers.Linked(store))
        store.save_long_page(
            "written.html", template("written.html").generate(shared, answer=answer)
        )
    store.delete_other_copies()


def _own_code(grade: Grade, given: set[str]) -> list[str]:
    with suppress(Unreadable):
        cells = own_cells(cells_of(grade.hand_in.file.upload.read()), given)
        return [cell.text for cell in cells if cell.kind == "code"]
    return []


def _file_names(grades: list[Grade]) -> list[str]:
    """Names that every system accepts, and that differ in more than their case."""
    names, used = [], Counter[str]()
    for grade in grades:
        stem = re.sub(r"[^\w() -]+", "_", grade.hand_in.student)[:60].strip() or "student"
        if re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.I):
            stem += "_"
        used[stem.casefold()] += 1
        count = used[stem.casefold()]
        names.append(f"{stem}.html" if count == 1 else f"{stem}~{count}.html")
    return names

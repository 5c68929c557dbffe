"""The HTML that grading writes: a page for each student, the class report, the written answers."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import mean, median
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from course_lib.checking.recordings import Recording
from course_lib.checking.verdict import with_code
from course_tools.catalog.exam import Exam
from course_tools.grading.formulas import with_formulas
from course_tools.grading.grades import WHOLE, Grade
from course_tools.grading.store import Store
from course_tools.intake.hand_ins import Intake


@dataclass
class ProblemSummary:
    name: str
    passed: int
    blank: int
    looks: int
    mistakes: list[tuple[int, str | None, str]]  # how many made it, its id, and its message


def write_pages(
    store: Store,
    exam: Exam,
    intake: Intake,
    grades: list[Grade],
    remarks: list[str],
    gradebook: list[str],
) -> None:
    templates = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["code"] = lambda text: Markup(with_code(text))
    templates.filters["formulas"] = with_formulas
    templates.filters["points"] = lambda value: "–" if value is None else f"{round(value, 2):g}"

    def write(name: str, template: str, **values: Any) -> None:
        store.save_page(
            name, templates.get_template(template).render(values, exam=exam, WHOLE=WHOLE)
        )

    names = _file_names(grades)
    for grade, name in zip(grades, names, strict=True):
        write(f"feedback/{name}", "feedback.html", grade=grade)
    store.keep_only_feedback(names)
    scores = [grade.score for grade in grades if grade.score is not None]
    write(
        "report.html",
        "report.html",
        linked=[(g, f"feedback/{quote(name)}") for g, name in zip(grades, names, strict=True)],
        intake=intake,
        remarks=remarks,
        gradebook=gradebook,
        scored=len(scores),
        centre=(mean(scores), median(scores)) if scores else (None, None),
        bins=_bins(scores, exam.points),
        problems=[_summary(recording, grades) for recording in exam.recordings],
    )
    if exam.questions:
        write("written.html", "written.html", grades=grades)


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


def _bins(scores: list[float], most: float) -> list[tuple[float, float, int]]:
    tenths = Counter(min(int(10 * score / (most or 1)), 9) for score in scores)
    return [(k * most / 10, (k + 1) * most / 10, tenths[k]) for k in range(10)]


def _summary(recording: Recording, grades: list[Grade]) -> ProblemSummary:
    tried = [grade.result.scores[recording.name] for grade in grades if grade.result.scores]
    wrong = [score for score in tried if score.attempted and not score.passed]
    messages = {mistake.id: mistake.message for mistake in recording.mistakes}
    counts = Counter(score.mistake for score in wrong if not score.doubts).most_common(5)
    return ProblemSummary(
        recording.name,
        passed=sum(score.passed for score in tried),
        blank=sum(not score.attempted for score in tried),
        looks=sum(bool(score.doubts) for score in wrong),
        mistakes=[(count, id, messages.get(id or "", "")) for id, count in counts],
    )

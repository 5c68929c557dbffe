"""The HTML that grading writes: a page for each student, the class report, the written answers."""

import re
from collections import Counter
from pathlib import Path
from statistics import mean, median
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from course_lib.checking.feedback import with_code
from course_tools.catalog.exam import Exam
from course_tools.files import save
from course_tools.grading.formulas import with_formulas
from course_tools.grading.grades import WHOLE, Grade, most


def write_pages(folder: Path, exam: Exam, grades: list[Grade], gradebook: list[str]) -> None:
    templates = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["code"] = lambda text: Markup(with_code(text))
    templates.filters["formulas"] = with_formulas
    templates.filters["points"] = lambda value: "–" if value is None else f"{round(value, 2):g}"
    shared: dict[str, Any] = dict(exam=exam, most=most(exam), WHOLE=WHOLE)

    def write(path: Path, template: str, **values: Any) -> None:
        save(path, templates.get_template(template).render(shared | values))

    names = _file_names(grades)
    for grade, name in zip(grades, names, strict=True):
        write(folder / "feedback" / name, "feedback.html", grade=grade)
    kept = set(map(_same_file, names))
    for page in (folder / "feedback").glob("*.html"):
        if _same_file(page.name) not in kept and 'content="course grade"' in page.read_text(
            "utf-8", "replace"
        ):
            page.unlink()  # of a student who has since been renamed or withdrawn
    linked = [(grade, f"feedback/{quote(name)}") for grade, name in zip(grades, names, strict=True)]
    write(
        folder / "report.html",
        "report.html",
        linked=linked,
        gradebook=gradebook,
        **_statistics(exam, grades),
    )
    if exam.questions:
        write(folder / "written.html", "written.html", grades=grades)


def _same_file(name: str) -> str:
    return normalize("NFC", name).casefold()


def _file_names(grades: list[Grade]) -> list[str]:
    """Names that every system accepts, and that differ in more than their case."""
    names, used = [], Counter[str]()
    for grade in grades:
        stem = re.sub(r"[^\w() -]+", "_", grade.hand_in.student)[:60].strip() or "student"
        stem += "_" * bool(re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.I))
        used[stem.casefold()] += 1
        count = used[stem.casefold()]
        names.append(f"{stem}.html" if count == 1 else f"{stem}~{count}.html")
    return names


def _statistics(exam: Exam, grades: list[Grade]) -> dict[str, Any]:
    scores = [grade.score for grade in grades if grade.score is not None]
    tenths = Counter(min(int(10 * score / exam.points), 9) for score in scores)
    bins = [(k * exam.points / 10, (k + 1) * exam.points / 10, tenths[k]) for k in range(10)]
    problems = []
    for recording in exam.recordings:
        tried = [g.result["scores"][recording.name] for g in grades if g.result["scores"]]
        wrong = [score for score in tried if score["attempted"] and not score["points"]]
        messages = {mistake["id"]: mistake["message"] for mistake in recording.mistakes}
        counts = Counter(score["mistake"] for score in wrong if not score["look"]).most_common(5)
        problems.append(
            dict(
                name=recording.name,
                passed=sum(bool(score["points"]) for score in tried),
                blank=sum(not score["attempted"] for score in tried),
                looks=sum(score["look"] for score in wrong),
                mistakes=[(count, id, messages.get(id, "")) for id, count in counts],
            )
        )
    centre = (mean(scores), median(scores)) if scores else (None, None)
    return dict(scored=len(scores), centre=centre, bins=bins, problems=problems)

"""marking.html for the instructor, and a page that can be mailed for each marker."""

from base64 import b64encode
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from course_tools.catalog.exam import Exam
from course_tools.grading.answers import Embedded, Linked
from course_tools.grading.grades import Grade
from course_tools.grading.marking import returns
from course_tools.grading.marking.cards import Deck
from course_tools.grading.marking.shares import PROBLEM
from course_tools.grading.options import INSTRUCTOR
from course_tools.grading.report import Share
from course_tools.grading.store import Store
from course_tools.grading.templating import templates

SCRIPTS = ("entries.js", "cards.js", "page.js")


def write_marking_pages(store: Store, exam: Exam, grades: list[Grade]) -> list[Share]:
    index, shares = store.index, []
    # A module cannot import from the disk, so the three are joined, and their imports left out.
    texts = (Path(__file__).with_name(name).read_text("utf-8") for name in SCRIPTS)
    lines = (line for text in texts for line in text.splitlines(keepends=True))
    script = "".join(line for line in lines if not line.startswith("import "))

    def write(address: str, marker: str, own: list[Grade], problems: list[str]) -> int:
        deck = Deck(exam, index, Linked(store) if marker == INSTRUCTOR else Embedded(store))
        about = dict(kind=returns.KIND, format=returns.FORMAT, set=exam.name, marker=marker)
        pieces = (
            templates()
            .get_template("marking.html")
            .generate(
                exam=exam,
                about=about | dict(folder=returns.folder_id(index), copy=index.copy),
                is_mailed=marker != INSTRUCTOR,
                sections=list(map(asdict, deck.sections())),
                cards=map(vars, deck.cards(own, problems, grades)),
                script=Markup(script),
                digest=b64encode(sha256(script.encode()).digest()).decode(),
            )
        )
        return store.save_long_page(address, pieces)

    write("marking.html", INSTRUCTOR, grades, list(exam.stubs))
    wrong = {name for grade in grades for name in grade.wrong_code}
    for marker in index.options.markers:
        own = [grade for grade in grades if index.shares.get(grade.hand_in.id) == marker]
        problems = [n for n in exam.stubs if n in wrong and index.shares.get(PROBLEM + n) == marker]
        size = write(address := f"marking/{marker}.html", marker, own, problems)
        answers = sum(bool(essay) for grade in own for essay in grade.essays.values())
        awaited = sum(len(grade.unmarked) for grade in own)
        shares.append(Share(marker, address, answers, awaited, problems, size / 10**6))
    store.keep_only_pages("marking", (f"{marker}.html" for marker in index.options.markers))
    return shares

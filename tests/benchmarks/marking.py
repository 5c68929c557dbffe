"""An instructor's runs of `course grade` on a Brightspace class whose hand-ins all differ."""

import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median
from string import ascii_lowercase

from tests.benchmarks.table import COURSE, Row, measured, timed
from tests.browser.jupyter import chromium
from tests.classroom.making import arguments, write
from tests.classroom.making import rows as read_rows
from tests.classroom.marking import SLIP, WRITTEN, Page
from tests.likeness.classes import with_copies

MARKERS, COPIES = ("ann", "bo", "cy"), 10
NAMES = [
    (f"Jo{a}{b}a", f"Ko{c}son") for c, a, b in product(ascii_lowercase, repeat=3)
]  # 17,576 of them
GRADEBOOK = "OrgDefinedId,Username,Last Name,First Name,{},End-of-Line Indicator\n"
COLUMN = "Set 06 Points Grade <Numeric MaxPoints:27>"
DUE = "--due", "2027-01-05 23:59", "--late-penalty", "10%"
# From each key press until the page has been laid out again, and its next frame begins.
STOPWATCH = """() => addEventListener("keydown", ({ timeStamp }) => {
  window.lap = new Promise((resolve) => requestAnimationFrame(() => setTimeout(
    () => resolve((performance.now() - timeStamp) / 1000))));
}, { capture: true })"""


class Class:
    """A third have a slip in their Adam, and one in ten is late."""

    def __init__(self, top, size):
        self.source, self.out, self.export = top / "in.zip", top / "out", top / "export.csv"
        self.size, self.files, roster = size, {}, GRADEBOOK.format(COLUMN)
        for k, student in enumerate(with_copies(size, COPIES)):
            (first, last), number, day = NAMES[k], str(2_027_000 + k), 4 if k % 10 else 6
            answers = student.answers | ({} if k % 3 else dict(adam=SLIP))
            notebook = replace(
                student, answers=answers, identity=(f"{first} {last}", number)
            ).notebook
            self.files[f"{1000 + k}-9 - {first} {last} - Jan {day}, 2027 100 PM/a.ipynb"] = notebook
            roster += f"#{number},#u{k},{last},{first},,#\n"
        self.export.write_text(roster, encoding="utf-8")

    def download(self, count=None):
        write(self.source, dict(list(self.files.items())[:count]))

    def run(self, work, *options):
        seconds, peaks = measured(*COURSE, *arguments(self.source, self.out, *options))
        return Row(f"{self.size:,}: {work}", seconds, note=f"{peaks[0]} MB in the grader")

    def megabytes(self, name):
        return f"{name} has {(self.out / name).stat().st_size / 10**6:.2g} MB"

    def share_out(self, work):
        row = self.run(work, "--markers", ",".join(MARKERS))
        return replace(row, note=f"{row.note}; {self.megabytes('marking/ann.html')}")

    def mark_everything(self):
        for marker in MARKERS:
            page = Page(self.out, marker)
            for card in [card for card in page.cards if card["item"] == WRITTEN]:
                page.cards = [card]
                page.mark(card["who"], 3, "Say why it helps.")
            page.save()

    def fill_in(self, work):
        row = self.run(work, "--gradebook", self.export, *DUE)
        assert sum(bool(line[COLUMN]) for line in read_rows(self.out / "gradebook.csv")) > (
            0.95 * self.size
        )
        return replace(row, note=f"{row.note}; {self.megabytes('feedback.zip')}")

    def on_the_page(self):
        """The instructor's own, which holds the whole class."""
        with chromium() as browser:
            page, address = browser.new_page(), (self.out / "marking.html").as_uri()

            def open_it():
                page.goto(f"{address}#{WRITTEN}")
                page.wait_for_function("!document.querySelector('main').hidden")

            seconds, _ = timed(open_it, 1)
            yield Row(
                f"{self.size:,}: the marking page opens",
                seconds,
                note=self.megabytes("marking.html"),
            )
            page.evaluate(STOPWATCH)
            before, laps = page.inner_text("#progress"), {"3": [], "Enter": []}
            for key in list(laps) * 15:
                page.keyboard.press(key)
                laps[key].append(page.evaluate("window.lap"))
            assert page.inner_text("#progress") != before
        yield Row(f"{self.size:,}: a mark is typed", median(laps["3"]))
        yield Row(f"{self.size:,}: the next answer is shown", median(laps["Enter"]))


def step_by_step(students):
    students.download(-1)
    yield students.run("the first run, of all but one")
    students.download()
    yield students.run("one late hand-in is added")
    yield students.run("a rerun with nothing changed")
    yield students.share_out("`--markers`, three")
    yield from students.on_the_page()
    students.mark_everything()
    yield students.run("all their marks are taken back")
    yield students.fill_in("`--gradebook` with `--due`")


def in_two_runs(students):
    students.download()
    yield students.share_out("the first run, with `--markers`")
    yield from students.on_the_page()
    students.mark_everything()
    yield students.fill_in("all marks are taken back, with `--gradebook` and `--due`")


def rows():
    for size, runs in {300: step_by_step, 3000: in_two_runs}.items():
        with tempfile.TemporaryDirectory() as top:
            yield from runs(Class(Path(top), size))

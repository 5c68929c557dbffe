"""An assignment's notebook, with its solutions, put together from sections of sets."""

import re
from copy import copy
from dataclasses import replace
from hashlib import sha256

from course_lib.errors import CourseError
from course_tools.authoring.listings import Listing
from course_tools.authoring.notebook_files import Notebook, new_cell, new_notebook
from course_tools.authoring.references import COUNTING, References
from course_tools.authoring.sections import Outline, Section
from course_tools.authoring.set_up import Lacks, SetUp, joined, opening, piece_at
from course_tools.authoring.sources import Task, solution_only

INSTRUCTIONS = (
    "Write each function where it says `# Your code here`, keep its name and arguments, and run "
    "the `check` below it. Use numpy for your answers, and the library's optimizers only where a "
    "problem says so. Fill in the next cell before you hand this file in."
)
RUN_AGAIN = "# Set-up for this problem. Run it again if you come back from another.\n"


class Composer:
    """Makes the `notebook` and its `tasks`, and `remarks` on what the instructor should read."""

    def __init__(self, listing: Listing, chosen: list[tuple[Outline, Section]]):
        self.listing, self.chosen, self.set_up = listing, chosen, SetUp(chosen)
        self.notebook: Notebook = new_notebook()
        self.tasks: list[Task] = []
        self.remarks: list[str] = []
        self.noted: list[str] = []  # the notes that hold for the problem above
        self._open()
        for (outline, section), entry in zip(chosen, listing.entries, strict=True):
            points = section.task.points if entry.points is None else entry.points
            self._add_section(outline, section, points)

    def _add(self, kind: str, text: str, is_secret: bool = False) -> Notebook:
        cells = self.notebook.cells
        id = sha256(f"{self.listing.name} {len(cells)}".encode()).hexdigest()[:8]
        cells.append(new_cell(kind, text, id, ["solution"] if is_secret else []))
        return cells[-1]

    def _open(self) -> None:
        taught = sorted({o.source.name for o, _ in self.chosen if o.source.lecture})
        links = [f"[lecture {name.split('_')[0]}](../notebooks/{name}.ipynb)" for name in taught]
        listed = " and ".join(filter(None, [", ".join(links[:-1]), *links[-1:]]))
        after = f"*After {listed}.* " if links else ""
        parts = [f"# {self.listing.title}", self.listing.introduction, after + INSTRUCTIONS]
        self._add("markdown", "\n\n".join(filter(None, parts)))
        self._add("code", 'NAME = ""\nSTUDENT_ID = ""')
        for piece in joined(self.set_up.top):
            self._add("code", piece.code, piece.is_secret)

    def _add_section(self, outline: Outline, section: Section, points: float) -> None:
        numbers = {s.task.name: k for k, (o, s) in enumerate(self.chosen, 1) if o is outline}
        references, task = References(outline, section, numbers), section.task
        title = f"{numbers[task.name]} · {section.title}"
        notes = [note for note in section.notes if note not in self.noted]
        self.noted = section.notes
        heading = f"## {title} ({points:g} point{'' if points == 1 else 's'})"
        statement = references.mended("\n\n".join(filter(None, [*notes, section.statement])))
        first = self._add("markdown", f"{heading}\n\n{statement}".strip())
        _keep_pictures(first, outline)

        for index in section.cells:
            cell = outline.cells[index]
            if cell.cell_type == "code" and not self._prepare(outline, section, index):
                continue
            text = re.sub(r"""(\bcheck\(["'])[^"'/]*/(?=\w+["'])""", r"\1", cell.source)
            # What students will not see must not bring another problem's statement with it.
            mender = References(outline, section, numbers) if solution_only(cell) else references
            added = self._add(cell.cell_type, mender.mended(text), solution_only(cell))
            _keep_pictures(added, outline)
            if index == task.cell:
                place = len(self.notebook.cells) - 1
                listed = replace(task, title=title, points=points, cell=place, source=added.source)
                listed.points_in_set = task.points
                self.tasks.append(_with_mended_messages(listed, outline, section, numbers))
        self._ensure_check(self.tasks[-1])
        self._quote(first, references)
        if counting := COUNTING.search(statement):
            self.remarks.append(f"{task.name} says “{counting[0]}”, which meant {outline.label}'s.")

    def _prepare(self, outline: Outline, section: Section, index: int) -> bool:
        """Add what a code cell needs. One below the answer is left out if that cannot be had."""
        piece, name = piece_at(outline, index), section.task.name
        names = piece.needs - {name}
        if index == section.task.cell:  # an answer may use more than the solution does
            names |= self._offered(outline, section)
        try:
            needed = self.set_up.missing(outline, index, names)
        except Lacks as lack:
            if index <= section.task.cell:
                raise CourseError(
                    f"{self.listing.path.name}: {name} builds on {lack.problem} of "
                    f"{outline.label}. List that just above it, with 0 points if need be."
                ) from None
            if not piece.is_secret:
                self.remarks.append(f"{name} has no demonstration, which needs {lack.problem}.")
            return False
        for other in joined(needed):
            note = "" if other.code.startswith("%%") else RUN_AGAIN
            self._add("code", note + other.code, other.is_secret)
        for other in (*needed, piece):
            self.set_up.run(other)
        return True

    def _offered(self, outline: Outline, section: Section) -> set[str]:
        """What its set's opening provides, and what its statement names, where that can be had."""
        quoted = " ".join(re.findall(r"`([^`\n]+)`", section.statement))
        names = {name for piece in opening(outline) for name in piece.sets}
        names -= {other.task.name for _, other in self.chosen}  # which would hide an answer
        offered = set()
        for name in names | set(re.findall(r"(?<![.\w])\w+", quoted)):
            try:
                self.set_up.missing(outline, section.task.cell, {name})
            except Lacks:
                continue
            offered.add(name)
        return offered

    def _ensure_check(self, task: Task) -> None:
        below = (cell for cell in self.notebook.cells[task.cell :] if not solution_only(cell))
        call = re.compile(rf"""\bcheck\(["']{task.name}["']""")
        if task.problem and not any(call.search(cell.source) for cell in below):
            self._add("code", f'check("{task.name}", {task.name})')

    def _quote(self, cell: Notebook, references: References) -> None:
        """Fold in the statements that this one refers to, and those that they refer to."""
        outline, quoted, name = references.outline, set[int](), references.section.task.name
        if not outline.source.lecture:  # so the set is not published, and may be an exam
            self.remarks += [
                f"{name} refers to {other.task.name}, which students will not see. If they need "
                "it, list it, with 0 points if need be."
                for other in references.absent.values()
            ]
            return
        while waiting := sorted(references.absent.keys() - quoted):
            other = references.absent[waiting[0]]
            quoted.add(other.number)
            theirs = References(outline, other, references.numbers)
            called = f"Problem {other.number} of {outline.label}: {other.title}"
            text = theirs.mended(other.in_brief)
            cell.source += f"\n\n<details><summary>{called}</summary>\n\n{text}\n\n</details>"
            references.absent |= theirs.absent
            self.remarks.append(f"{name} refers to {other.task.name}, and quotes its statement.")
        _keep_pictures(cell, outline)


def _keep_pictures(cell: Notebook, outline: Outline) -> None:
    """Those that were pasted into the set's text, and that this cell shows."""
    for shown in (other for other in outline.cells if not solution_only(other)):
        for name, picture in shown.get("attachments", {}).items():
            lines = (line for line in shown.source.splitlines() if "attachment:" in line)
            if cell.cell_type == "markdown" and any(line in cell.source for line in lines):
                cell.setdefault("attachments", {}).setdefault(name, picture)


def _with_mended_messages(
    task: Task, outline: Outline, section: Section, numbers: dict[str, int]
) -> Task:
    if not task.problem:
        return task
    mistakes = [copy(mistake) for mistake in task.problem.mistakes]
    for mistake in mistakes:
        mistake.message = References(outline, section, numbers).mended(mistake.message)
    return replace(task, problem=replace(task.problem, mistakes=mistakes))

"""A set as it is marked: recorded problems and written questions, with no solution code."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from course_lib.checking.plain import dumps, loads
from course_lib.checking.recordings import Recording
from course_tools.intake.notebooks import Cell, mentions

TITLE = re.compile(r"^(?:# )?# (Set )?\d\d · ", re.M)  # of a lecture or a set, also in a script


@dataclass
class Exam:
    name: str  # such as 06_adaptive
    recordings: list[Recording]
    stubs: dict[str, str]
    questions: dict[str, dict[str, Any]] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)  # the lines of the blank exercise

    @property
    def points(self) -> float:
        return sum(recording.points for recording in self.recordings)

    def is_lecture(self, cells: list[Cell]) -> bool:
        """A lecture has its exercise's file name, and imports the rules that it asks for."""
        text = "\n".join(cell.text for cell in cells)
        defined = sum(f"def {name}(" in text for name in self.stubs)  # one may be its own
        return "" in TITLE.findall(text) and defined < 2

    def relevance(self, cells: list[Cell]) -> int:
        """2 for a worked exercise of this set, 1 for a blank one, and 0 for anything else."""
        if self.is_lecture(cells):
            return 0
        counts, code = [mentions(cells, name) for name in self.stubs], [c.text for c in cells]
        blank = max(counts, default=0) == 1 and all(stub in code for stub in self.stubs.values())
        return 1 if blank else 2 * any(counts)

    def to_text(self) -> str:
        return dumps(asdict(self))

    @classmethod
    def from_text(cls, text: str | bytes) -> Self:
        fields = loads(text)
        return cls(**fields | dict(recordings=[Recording(**r) for r in fields["recordings"]]))

"""What a page is made of. The templates lay it out, and the slides and the search read it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from course_tools.book.markup import Block, Kind


@dataclass
class Picture:
    address: str
    width: int
    height: int
    alt: str
    recording: str = ""  # the address of a lab's


@dataclass
class Editable:
    """What a page's script knows of a cell that a reader may change."""

    key: str  # what the reader's text is kept under: a task's name, or else the cell's id
    source: str
    index: int  # in the notebook
    problem: str = ""
    version: str = ""  # of the problem
    label: str = ""  # the first line of a written answer, which the reader does not edit
    check: str = ""  # of a demonstration, its call of `check` alone
    checks: list[str] = field(default_factory=list)  # the problems on which it calls `check`
    feeds: bool = True  # whether it is run before the cells below it
    wakes: bool = False  # whether it is run as it comes into view
    heavy: bool = False  # whether it keeps its recording until the reader asks for more


@dataclass
class Code:
    source: str
    summary: str = ""  # if it is folded
    outputs: list[Picture | Markup] = field(default_factory=list)
    editable: Editable | None = None

    @property
    def pictures(self) -> list[Picture]:
        return [output for output in self.outputs if isinstance(output, Picture)]


@dataclass
class Written:
    editable: Editable


@dataclass
class Solution:
    parts: list[Block | Code]


Part = Block | Code | Written | Solution


@dataclass
class Problem:
    """For showing progress."""

    name: str
    version: str
    points: float


@dataclass
class Page:
    path: str  # without .html
    parts: list[Part]
    notebook: dict[str, Any] | None = None  # a set's blank exercise
    problems: list[Problem] = field(default_factory=list)

    def __post_init__(self) -> None:
        """A heading's anchor is Jupyter's, in lower case. Other blocks are numbered."""
        seen: Counter[str] = Counter()
        for number, block in enumerate(self.blocks):
            own = block.text.replace(" ", "-").lower() if block.level else f"p{number}"
            seen[own] += 1
            block.id = own if seen[own] == 1 else f"{own}-{seen[own]}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def blocks(self) -> list[Block]:
        return [part for part in self.parts if isinstance(part, Block)]

    @property
    def title(self) -> str:
        return next((b.text for b in self.blocks if b.kind == Kind.HEADING), self.name)

    @property
    def editables(self) -> list[Editable]:
        return [p.editable for p in self.parts if isinstance(p, Code | Written) and p.editable]

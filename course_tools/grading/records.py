"""What a grading folder stores, and how format 1 of it is read."""

import json
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from typing import Any, Self

from course_tools.running.scoring import Doubt, Reason, Score

FORMAT = 2
GRADED, DAMAGED = "graded", "damaged"


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


@dataclass
class Known:
    """A student as earlier runs knew them."""

    names: list[str] = field(default_factory=list)  # each that has stood beside their id
    file: str = ""  # the path of the one that counted
    became: str = ""  # their new id, if their file has since been found to be another's


@dataclass
class Index:
    """grading.json"""

    set: str
    written: dict[str, str] = field(default_factory=dict)  # the digest of each generated sheet
    layout: str = ""  # if the instructor has chosen one
    students: dict[str, Known] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)  # each file's student in owners.csv
    points: dict[str, list[float]] = field(default_factory=dict)  # all that an item has been worth
    out_of: dict[str, float] = field(default_factory=dict)  # of each mark, by "id item"
    raised: list[str] = field(default_factory=list)  # changes flagged for marks in a workbook
    standing: str = ""  # a digest of all that goes into a gradebook
    format: int = FORMAT

    @classmethod
    def from_text(cls, text: bytes) -> Self:
        data = json.loads(text)
        students = {id: Known(**known) for id, known in data.get("students", {}).items()}
        return cls(**data | dict(students=students))


@dataclass
class Result:
    """What the machine found in one hand-in: a file in results/."""

    id: str
    status: str  # GRADED, or why not
    scores: dict[str, Score] = field(default_factory=dict)
    failed_cells: list[str] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # each written answer
    typed: dict[str, str] = field(default_factory=dict)  # and its digest
    stray: str = ""  # prose under no question
    pictures: list[str] = field(default_factory=list)  # addresses of those pasted in
    unknown_checks: list[str] = field(default_factory=list)  # problems that the set lacks
    passed_before: list[str] = field(default_factory=list)  # with this same file
    remarks: list[str] = field(default_factory=list)
    file: str = ""  # a digest of what was typed in the notebook
    digest: str = ""  # of everything that the result came from
    format: int = FORMAT

    @property
    def is_final(self) -> bool:
        """A loss that may have come from the grader's surroundings is tried again on every run."""
        reasons = (doubt.reason for score in self.scores.values() for doubt in score.doubts)
        return not any(reason.unsettles or reason == Reason.STOPPED for reason in reasons)

    @classmethod
    def from_text(cls, text: bytes) -> Self:
        data = json.loads(text)
        if data["format"] == 1:
            data = _from_format_1(data)
        scores = {name: Score(**score) for name, score in data["scores"].items()}
        for name, score in scores.items():
            stored = data["scores"][name]["doubts"]
            score.doubts = [Doubt(Reason(doubt["reason"]), doubt["text"]) for doubt in stored]
        return cls(**data | dict(scores=scores))


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    data["scores"] = {
        name: asdict(Score(old["points"] > 0, old["feedback"], old["attempted"], old["mistake"]))
        for name, old in data["scores"].items()
    }
    data["unknown_checks"] = data.pop("strangers")
    return data | dict(format=FORMAT, digest="")


def to_text(record: Index | Result) -> str:
    return json.dumps(asdict(record))

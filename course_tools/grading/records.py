"""What a grading folder stores, and how its earlier formats are read."""

import json
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from secrets import token_hex
from typing import Any, Self

from course_tools.running.scoring import Doubt, Reason, Score

FORMAT = 4
GRADED, DAMAGED = "graded", "damaged"


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


@dataclass
class Known:
    """A student as earlier runs knew them."""

    names: list[str] = field(default_factory=list)  # each that has stood beside their id
    file: str = ""  # the path of the one that counted
    became: str = ""  # their new id, if their file has since been found to be another's
    counted: list[str] = field(default_factory=list)  # each file that has, with the latest last


@dataclass
class Entry:
    """A mark that was given on a marking page. It never changes: a later one replaces it."""

    id: str
    marker: str
    student: str  # an id, or that of a group with one mistake
    item: str
    version: str  # of the work that the marker saw
    mark: float | None
    out_of: float
    comment: str
    ticks: dict[str, float]  # the share given of each of the rubric's items, by its id
    replaces: list[str]  # the entries and cells that the marker saw in its place


@dataclass
class Arrival:
    """What Moodle's worksheet said of a hand-in, which runs without the worksheet still need."""

    file: str  # the digest of the notebook that it was said of
    time: str = ""  # in ISO form, like `extension`
    minutes_late: int | None = None
    extension: str = ""
    uploads: str = ""  # a digest of all the files that it was said of
    again: str = ""  # the latest time at which those were uploaded, if that was later
    is_disputed: bool = False  # the last worksheet had less of an extension, and called it late


@dataclass
class Options:
    """Those of `course grade` that the folder remembers."""

    markers: list[str] = field(default_factory=list)
    due: str = ""  # in ISO form, with an offset if one was given
    timezone: str = ""  # of the platform's clock
    penalty: float = 0  # for each day begun
    is_percent: bool = True  # or else the penalty is in points
    column: str = ""  # of the gradebook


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
    # Format 3 added these, and each starts empty or new.
    secret: str = field(default_factory=token_hex)  # by which markers' pages hide who is who
    options: Options = field(default_factory=Options)
    shares: dict[str, str] = field(default_factory=dict)  # the marker of each student and problem
    is_shared_out: bool = True  # false from a change of markers until their shares are evened
    entries: list[Entry] = field(default_factory=list)  # all that markers have ever returned
    arrivals: dict[str, Arrival] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)  # digests of ours in Moodle's worksheet
    # Format 4 added these, and the last fields of Known, Arrival and Options.
    extended_until: str = ""  # the last extension in Moodle's worksheet, also for work to come
    home: str = ""  # where the folder was at its last run
    copy: str = ""  # new in a copy, so that a browser keeps its pages' entries apart
    format: int = FORMAT

    @classmethod
    def from_text(cls, text: bytes) -> Self:
        data = json.loads(text)
        records = dict(
            students={id: Known(**known) for id, known in data.get("students", {}).items()},
            options=Options(**data.get("options", {})),
            entries=[Entry(**entry) for entry in data.get("entries", [])],
            arrivals={id: Arrival(**said) for id, said in data.get("arrivals", {}).items()},
        )
        return cls(**data | records)

    def alias(self, id: str) -> str:
        """What stands for an id on the marking pages. Without this file it tells nothing."""
        return sha256(f"{self.secret} {id}".encode()).hexdigest()[:16]

    def name_of(self, id: str) -> str:
        return [id, *self.students.get(id, Known()).names][-1]

    def current(self, id: str) -> str:
        return self.students.get(id, Known()).became or id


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
    illustrated: dict[str, str] = field(default_factory=dict)  # answers, with those in place
    code: dict[str, str] = field(default_factory=dict)  # of each problem that was tried and lost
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
        if data["format"] == 2:  # it has no `code`, which grading afresh will find
            data |= dict(format=FORMAT, digest="")
        scores = {name: Score(**score) for name, score in data["scores"].items()}
        for name, score in scores.items():
            stored = data["scores"][name]["doubts"]
            score.doubts = [Doubt(Reason(doubt["reason"]), doubt["text"]) for doubt in stored]
            score.details = [(name, text) for name, text in score.details]
        return cls(**data | dict(scores=scores))


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    data["scores"] = {
        name: asdict(Score(old["points"] > 0, old["feedback"], old["attempted"], old["mistake"]))
        for name, old in data["scores"].items()
    }
    data["unknown_checks"] = data.pop("strangers")
    return data | dict(format=2)


def to_text(record: Index | Result) -> str:
    return json.dumps(record, default=vars)

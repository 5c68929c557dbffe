"""What can be given a mark, and the mark that it has."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import compress
from math import isclose

from course_tools.grading.records import digest_of

WHOLE = "score"  # the item of overrides.csv that stands for all the autograded problems
GROUP = "mistake:"  # begins the id that stands for everyone who made one mistake
CHANGED = "changed since it was marked: look again, then clear this cell"
Key = tuple[str, str]  # the id of a student or a group, and an item


@dataclass
class Work:
    shown: str
    version: str  # if this changes, a mark is flagged; one that only grows longer is the same
    listed: bool = True  # whether it gets a row before anyone asks for one
    is_right: bool = False  # code that passes, so that part points from a page no longer apply
    earned: float = 0  # what the grader gives for it, if it is code
    covers: Collection[str] = ()  # the problems whose points a mark for it replaces
    lost: Collection[str] = ()  # all that the student's code fails, as a row's item may be changed

    @property
    def stamp(self) -> str:
        """For a row's `version`. A corrected problem changes it, though the file is the same."""
        return f"{self.version}:{' '.join(self.lost)}" if self.covers else self.version

    def has_changed(self, stamp: str) -> bool:
        return not self.version.startswith(stamp.partition(":")[0])

    def is_judged_anew(self, stamp: str, mark: float | None) -> bool:
        """Whether it has come to pass or to fail since that stamp, and earns another mark."""
        _, is_known, lost = stamp.partition(":")
        if not is_known or mark is None or isclose(mark, self.earned, abs_tol=0.006):
            return False
        return any((name in lost.split()) != (name in self.lost) for name in self.covers)


@dataclass
class Mark:
    typed: float | None  # None beside a comment alone, and while there is a conflict
    out_of: float  # what the item was worth when the mark was given
    worth: float  # and what it is worth now
    comment: str = ""
    flagged: bool = False
    by: str = ""  # the marker, if it came through a page
    ticks: dict[str, float] = field(default_factory=dict)
    conflict: str = ""  # who gave what, if they disagree
    displaced: str = ""  # another mark, which someone knowingly put aside
    behind: list[str] = field(default_factory=list)  # the ids of all that it was settled from

    @property
    def is_rescaled(self) -> bool:
        return self.typed is not None and not isclose(self.out_of, self.worth, abs_tol=0.006)

    @property
    def value(self) -> float | None:
        if self.typed is None or not self.is_rescaled:
            return self.typed
        return self.typed * self.worth / self.out_of

    @property
    def is_open(self) -> bool:
        return self.flagged or bool(self.conflict)

    @property
    def cell_ids(self) -> tuple[str, str]:
        """By which a page's entry says that it replaces a sheet's mark, or its comment."""
        return digest_of(f"mark {self.typed} {round(self.out_of, 2):g}"), digest_of(self.comment)

    @property
    def sources(self) -> list[str]:
        """All that someone replaces if they see this mark on a page, and change it."""
        is_filled = self.typed is not None, bool(self.comment)
        return self.behind or list(compress(self.cell_ids, is_filled))


def group_name(id: str) -> str:
    return f"everyone with {id.removeprefix(GROUP)}"


def group_called(name: str) -> str:
    match = re.fullmatch(r"everyone with (.+)", name, re.I)
    return GROUP + match[1] if match else ""

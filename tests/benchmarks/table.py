"""One row of the benchmark's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """The same `work`, timed in seconds for us and for a `peer`, if it has one."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""

"""One row of the benchmark's table, and how it is timed."""

from dataclasses import dataclass
from time import perf_counter


@dataclass(frozen=True)
class Row:
    """The same `work`, timed in seconds for us and for a `peer`, if it has one."""

    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""

    def __str__(self):
        ratio = f"{float(f'{self.theirs / self.ours:.3g}'):,g}×" if self.theirs else ""
        cells = self.work, duration(self.ours), self.peer, duration(self.theirs), ratio, self.note
        return f"| {' | '.join(cells)} |"


def duration(seconds):
    if seconds is None:
        return ""
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def timed(work, repeats=5):
    """The least time of several calls, and what the last one returned."""
    times = []
    for _ in range(repeats):
        began = perf_counter()
        result = work()
        times.append(perf_counter() - began)
    return min(times), result


def in_turn(ours, theirs, rounds=9):
    """`timed` for two, taking turns so that both meet the machine in the same moods."""
    pairs = [(timed(ours, 2), timed(theirs, 2)) for _ in range(rounds)]
    return [min(side, key=lambda timing: timing[0]) for side in zip(*pairs, strict=True)]

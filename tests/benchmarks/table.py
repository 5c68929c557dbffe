"""One row of the benchmark's table, and how it is timed."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from threading import Event, Thread
from time import perf_counter

import psutil

COURSE = sys.executable, "-m", "course_tools"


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


def median_and_slowest(work, times):
    """Of pairs: seconds, and where they were spent."""
    seconds, where = max(times)
    note = f"median of {len(times)}; at worst {duration(seconds)}, in {where}"
    return Row(work, median(seconds for seconds, _ in times), note=note)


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


def measured(*command):
    """Seconds, and the peak resident megabytes of the process and of its largest descendant."""
    began, peaks, is_over = perf_counter(), [0, 0], Event()

    def watch():
        """Less and less often, since each look takes time from what is timed."""
        while not is_over.wait(min(0.25, 0.02 + (perf_counter() - began) / 10)):
            with suppress(psutil.Error):
                for member in (process, *process.children(recursive=True)):
                    k = member is not process
                    peaks[k] = max(peaks[k], member.memory_info().rss // 10**6)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as started:
        process = psutil.Process(started.pid)
        Thread(target=watch, daemon=True).start()
        _, complaint = started.communicate()
        is_over.set()
    assert started.returncode == 0, (command, complaint)
    return perf_counter() - began, peaks


def in_turn(ours, theirs, rounds=9):
    """`timed` for two, taking turns so that both meet the machine in the same moods."""
    pairs = [(timed(ours, 2), timed(theirs, 2)) for _ in range(rounds)]
    return [min(side, key=lambda timing: timing[0]) for side in zip(*pairs, strict=True)]

"""What a student's process may use. Seconds are its own: computing, or asleep by its own choice."""

from itertools import islice
from pathlib import Path

STATEMENT_SECONDS = 60.0  # for each statement of a cell; an answer has recordings.SECONDS
NOTEBOOK_SECONDS = 600.0  # for one run of all the cells
MOST_SLOW_STATEMENTS = 2  # once so many were stopped, a further one gets no longer than an answer
MOST_RESTARTS = 25
MEMORY = 1_000_000_000
DISK, FILES = 50_000_000, 200
THREADS = 32


def overuse(scratch: Path, threads: int) -> str:
    """What a process has too much of, as the end of the sentence "It was stopped …"."""
    if threads > THREADS:
        return "for starting too many threads"
    files = list(islice(scratch.rglob("*"), FILES + 1))
    if len(files) > FILES or sum(file.lstat().st_size for file in files) > DISK:
        return "for writing too much to disk"
    return ""

"""How often a failing `check` helps, and how long it takes, on the bank of wrong answers."""

import io
import re
from collections import Counter
from contextlib import redirect_stdout
from statistics import median

from course_lib import check
from tests.benchmarks.table import Row, timed
from tests.exercises.sets import typed, wrong_answers


def tried(entry):
    """The seconds that the check takes, and its verdict, with the marks on the lines removed."""
    answer = typed(re.sub(r" *# !.*", "", entry["code"]), entry["problem"])
    with redirect_stdout(io.StringIO()):
        return timed(lambda: check(entry["problem"], answer), 1)


def kind_of_help(entry, verdict):
    faulty = [line.split("# !")[0].strip() for line in entry["code"].splitlines() if "# !" in line]
    if verdict.line:
        return "true line" if any(line in verdict.line for line in faulty) else "wrong line"
    return "a name" if verdict.mistake else "neither"


def rows():
    for part in ("fresh", "aside"):
        bank = wrong_answers(part)
        times, verdicts = zip(*map(tried, bank), strict=True)
        kinds = Counter(map(kind_of_help, bank, verdicts))
        note = ", ".join(f"{kind}: {count}" for kind, count in sorted(kinds.items()))
        yield Row(f"a failing `check`, median of {len(bank)} ({part})", median(times), note=note)
        yield Row("the slowest", max(times), note=bank[times.index(max(times))]["problem"])

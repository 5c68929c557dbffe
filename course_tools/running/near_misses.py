"""A student's functions that are called almost, but not quite, what a problem asks for."""

import re
from difflib import get_close_matches

from course_tools.catalog.exam import Exam
from course_tools.intake.notebooks import Cell

MOST = 5  # for each problem


def near_names(exam: Exam, cells: list[Cell]) -> dict[str, list[str]]:
    """By problem: those that share a word with its name, or are spelt nearly like it."""
    given = {*exam.stubs, *_functions([*exam.given, *exam.stubs.values(), *exam.demonstrations])}
    typed = _functions([cell.text for cell in cells if cell.kind != "comment"])
    own = [function for function in dict.fromkeys(typed[:1000]) if function not in given]
    found = {}
    for name in exam.stubs:
        near = [f for f in own if _words(f) & _words(name) or meant(f, exam) == name]
        found[name] = sorted(near, key=lambda function: meant(function, exam) != name)[:MOST]
    return found


def meant(function: str, exam: Exam) -> str:
    """The problem whose whole name a function has, give or take a word or a letter."""
    spelt = get_close_matches(function.lower(), exam.stubs, 1, 0.8)
    contained = [name for name in exam.stubs if _words(name) <= _words(function)]
    return max(contained or spelt, key=len, default="")


def _functions(texts: list[str]) -> list[str]:
    return re.findall(r"^[ \t]*+def +(?!test_)(\w{1,80})\(", "\n".join(texts), re.M)


def _words(name: str) -> set[str]:
    """Of `myAdam`, `my_adam2` and `MY_ADAM` alike; `AdaGrad` is also one word."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return set(re.findall(r"[a-z]{2,}", f"{name} {apart}".lower()))

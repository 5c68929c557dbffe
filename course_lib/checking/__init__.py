"""Call an answer, compare it with what was recorded, and diagnose it.

No particular problem is known here: each is a recording that `course build` made.
"""

from collections.abc import Callable
from typing import Any

from course_lib.checking.feedback import show
from course_lib.checking.judge import examine
from course_lib.checking.recordings import find
from course_lib.checking.verdict import Verdict


def check(name: str, answer: Callable[..., Any]) -> Verdict:
    """Try `answer` on the problem called `name`, and show what was found."""
    recording = find(name)
    verdict = examine(recording, answer)
    show(verdict, recording)
    return verdict

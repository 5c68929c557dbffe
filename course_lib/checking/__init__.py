"""Call an answer, compare it with what was recorded, and diagnose it.

No particular problem is known here: each is a recording that `course build` made.
"""

from collections.abc import Callable
from time import thread_time
from typing import Any

from course_lib.checking.feedback import show
from course_lib.checking.judge import examine
from course_lib.checking.recordings import find
from course_lib.checking.verdict import Verdict


def check(name: str, answer: Callable[..., Any]) -> Verdict:
    """Try `answer` on the problem called `name`, and show what was found."""
    recording, began = find(name), thread_time()
    verdict = examine(recording, answer)
    show(verdict, recording, thread_time() - began)
    return verdict

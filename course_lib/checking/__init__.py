"""Call an answer, compare it with what was recorded, and diagnose it.

No particular problem is known here: each is a recording that `course build` made.
"""

from time import thread_time

from course_lib.checking.judge import examine
from course_lib.checking.observe import Answer
from course_lib.checking.recordings import find
from course_lib.checking.verdict import Verdict, show


def check(name: str, answer: Answer) -> Verdict:
    """Try `answer` on the problem called `name`, and show what was found."""
    recording, began = find(name), thread_time()
    verdict = examine(recording, answer)
    show(verdict, recording, thread_time() - began)
    return verdict

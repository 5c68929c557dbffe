"""`check`, with the page told of what the answer prints.

`check` holds that back for its verdict, and Stop ends Python before there can be one.
"""

from course_lib import checking
from course_lib.checking import observe
from course_lib.checking.observe import Answer, Excerpt
from course_lib.checking.verdict import Verdict
from course_tools.book.worker.outputs import Outputs


def check(name: str, answer: Answer, outputs: Outputs) -> Verdict:
    class Watched(Excerpt):
        """What is printed on one case."""

        def __init__(self) -> None:
            super().__init__()
            outputs.hold("")

        def write(self, text: str) -> int:
            before = self.tell()
            super().write(text)
            if self.tell() > before:
                outputs.hold(self.getvalue())
            return len(text)

    vars(observe)["Excerpt"] = Watched
    try:
        return checking.check(name, answer)
    finally:
        vars(observe)["Excerpt"] = Excerpt
        outputs.hold("")

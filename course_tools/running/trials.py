"""What a run of a notebook comes to: what failed, and what became of each answer."""

import builtins
from dataclasses import dataclass, field

from course_lib.checking.verdict import Verdict


@dataclass
class Failure:
    """A statement, or an answer, that raised an error or had to be stopped."""

    error: str = ""  # the name of a built-in error, if it raised one
    module: str = ""  # the one that could not be imported
    line: str = ""  # of a syntax error
    stopped: str = ""  # or why it was stopped, as in Stopped.reason
    caught: bool = False  # a missing module that the student's own `except` dealt with
    cell: int = 0
    names: list[str] = field(default_factory=list)  # the notebook's own that it reads or sets

    @property
    def is_syntax_error(self) -> bool:
        return self._is(SyntaxError)

    @property
    def is_about_an_indent(self) -> bool:
        return self._is(IndentationError)

    @property
    def may_be_ours(self) -> bool:
        """Whether the student's own computer might not have met it: a module, a file, a limit."""
        return self._is(ImportError) or self._is(OSError)

    def _is(self, kind: type[BaseException]) -> bool:
        raised = getattr(builtins, self.error, None)
        return isinstance(raised, type) and issubclass(raised, kind)


@dataclass
class Trial:
    """What became of one answer."""

    verdict: Verdict  # on the cases that `check` uses, unless it passed the fresh ones
    earned: bool = False
    failure: Failure = field(default_factory=Failure)
    uses: list[str] = field(default_factory=list)  # the notebook's own names
    lacks: list[str] = field(default_factory=list)  # those of them that do not exist
    forgiven: bool = False  # whether it took the forgiving run

    @property
    def rank(self) -> tuple[bool, ...]:
        """An answer of the student's own says more than the library's, and that than a stub."""
        verdict = self.verdict
        return self.earned, verdict.attempted, not verdict.borrowed, verdict.passed

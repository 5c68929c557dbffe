"""A set as it is marked: recorded problems and written questions, with no solution code."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from course_lib.checking.plain import loads
from course_lib.checking.recordings import Recording
from course_tools.catalog.releases import version_of
from course_tools.plain_text import dumps


@dataclass
class Question:
    heading: str
    points: float
    label: str  # the line that the answer stands under
    model: str  # the model answer and the rubric
    asked: str = ""  # the text under its heading
    points_in_set: float | None = None  # which the rubric is written for, in an assignment


@dataclass
class Exam:
    name: str  # the set's, such as 06_adaptive
    recordings: list[Recording]  # on the cases that `check` uses
    stubs: dict[str, str]
    demonstrations: list[str] = field(default_factory=list)  # the cells that call `check`
    fresh: list[Recording] = field(default_factory=list)  # on cases that students have not seen
    questions: dict[str, Question] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)  # the lines of the blank exercise
    number: str = ""  # by which it is known, if it has one that is not another set's
    own_title: str = ""  # an assignment's
    origin: str = ""  # a digest of what its mistakes are made from, if they may not have been run

    def whole(self, recording: Recording) -> Recording:
        """One of the `recordings`, with all that it takes to diagnose a wrong answer."""
        return recording

    @property
    def title(self) -> str:
        return f"Set {self.number}" if self.number else self.own_title or self.name

    @cached_property
    def weights(self) -> dict[str, float]:
        return {recording.name: recording.points for recording in self.recordings}

    @cached_property
    def shares(self) -> dict[tuple[str, str | None], float]:
        """An author's share stands, though a built-in mistake such as `ascent` has its id too."""
        return {(r.name, m.id): m.share for r in self.recordings for m in r.mistakes if m.share}

    def earned(self, problem: str, passed: bool, mistake: str | None) -> float:
        """All of a problem's points, or the share that its author allows for that mistake."""
        return self.weights[problem] * (1 if passed else self.shares.get((problem, mistake), 0))

    @cached_property
    def versions(self) -> dict[str, str]:
        return {recording.name: version_of(recording) for recording in self.recordings}

    @property
    def points(self) -> float:
        """For the autograded problems."""
        return sum(self.weights.values())

    @property
    def all_points(self) -> float:
        return self.points + sum(question.points for question in self.questions.values())

    def to_text(self) -> str:
        """All that running a hand-in needs. The model answers stay behind."""
        return dumps([self.name, self.recordings, self.stubs, self.demonstrations, self.fresh])

    @classmethod
    def from_text(cls, text: str | bytes) -> Self:
        name, public, stubs, demonstrations, fresh = loads(text)
        public, fresh = ([Recording.from_data(data) for data in kind] for kind in (public, fresh))
        return cls(name, public, stubs, demonstrations, fresh)

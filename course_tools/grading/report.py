"""What a run has found about the whole class, as the report and the terminal tell it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import mean, median
from typing import TYPE_CHECKING

from course_lib.checking.recordings import Recording
from course_tools.catalog.exam import Exam
from course_tools.grading.gradebook import Filled
from course_tools.grading.grades import Grade, Note
from course_tools.intake.hand_ins import Intake

if TYPE_CHECKING:
    from course_tools.likeness.findings import Likeness


@dataclass
class Share:
    """One marker's page."""

    marker: str
    address: str
    answers: int  # written ones
    awaited: int
    problems: list[str]  # whose wrong code it shows
    megabytes: float


@dataclass
class ProblemSummary:
    name: str
    passed: int
    blank: int
    looks: int
    mistakes: list[tuple[int, str | None, str]]  # how many made it, its id, and its message


@dataclass
class Findings:
    exam: Exam
    intake: Intake
    grades: list[Grade]
    remarks: list[str]
    unread: list[str]  # why each file that may hold marks does not count
    gradebook: Filled | None
    likeness: "Likeness"
    hides_rubrics: bool  # from students, since they outline answers that are still to come
    shares: list[Share] = field(default_factory=list)
    by_hand: list[Grade] = field(default_factory=list)  # those whom feedback.zip cannot reach

    @cached_property
    def scores(self) -> list[float]:
        return [score for grade in self.grades if (score := grade.score) is not None]

    @property
    def centre(self) -> tuple[float | None, float | None]:
        return (mean(self.scores), median(self.scores)) if self.scores else (None, None)

    @cached_property
    def final(self) -> int:
        return sum(grade.is_final for grade in self.grades)

    @cached_property
    def conflicts(self) -> int:
        marks = (mark for grade in self.grades for _, mark in grade.all_marks)
        return len({id(mark) for mark in marks if mark.conflict})  # a group's is one

    @cached_property
    def awaited(self) -> int:
        return sum(len(grade.unmarked) for grade in self.grades)

    @cached_property
    def looks(self) -> list[tuple[Grade, list[Note]]]:
        """Those that hold a grade up come first."""
        return sorted(self._notes(False), key=lambda look: not look[0].is_withheld)

    @cached_property
    def dealt_with(self) -> list[tuple[Grade, list[Note]]]:
        return self._notes(True)

    def _notes(self, done: bool) -> list[tuple[Grade, list[Note]]]:
        found = ((g, [n for n in g.notes if g.has_dealt_with(n) == done]) for g in self.grades)
        return [(grade, notes) for grade, notes in found if notes]

    @property
    def bins(self) -> list[tuple[float, float, int]]:
        most = self.exam.points
        tenths = Counter(min(int(10 * score / (most or 1)), 9) for score in self.scores)
        return [(k * most / 10, (k + 1) * most / 10, tenths[k]) for k in range(10)]

    @property
    def problems(self) -> list[ProblemSummary]:
        return [_summary(self.exam, recording, self.grades) for recording in self.exam.recordings]


def message_of(exam: Exam, recording: Recording, mistake: str | None) -> str:
    """Nothing if it has several, as `another-rule` may, even among those that are told apart."""
    messages = {one.message for one in recording.mistakes if one.id == mistake}
    if len(messages) > 1:  # only then must the mistakes be run, which is slow
        messages = {one.message for one in exam.whole(recording).mistakes if one.id == mistake}
    return messages.pop() if len(messages) == 1 else ""


def _summary(exam: Exam, recording: Recording, grades: list[Grade]) -> ProblemSummary:
    tried = [grade.result.scores[recording.name] for grade in grades if grade.result.scores]
    wrong = [score for score in tried if score.attempted and not score.passed]
    counts = Counter(score.mistake for score in wrong if not score.doubts).most_common(5)
    return ProblemSummary(
        recording.name,
        passed=sum(score.passed for score in tried),
        blank=sum(not score.attempted for score in tried),
        looks=sum(bool(score.doubts) for score in wrong),
        mistakes=[(count, id, message_of(exam, recording, id)) for id, count in counts],
    )

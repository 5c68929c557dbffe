"""What a marking page shows: a section for each question and problem, and a card for each mark."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from course_lib.checking.recordings import Recording
from course_tools.catalog.exam import Exam
from course_tools.grading import answers
from course_tools.grading.grades import Grade
from course_tools.grading.joining import GROUP_VERSION, code_version
from course_tools.grading.marking.anonymity import Mask, vocabulary
from course_tools.grading.prose import rendered
from course_tools.grading.records import Index
from course_tools.grading.report import message_of
from course_tools.grading.rubrics import rubric_of
from course_tools.grading.templating import templates
from course_tools.grading.works import GROUP, WHOLE, Mark


@dataclass
class Criterion:
    id: str
    html: str
    points: float


@dataclass
class Section:
    item: str
    title: str
    points: float
    asked: str = ""  # HTML, as are the next two
    opening: str = ""
    model: str = ""
    criteria: list[Criterion] = field(default_factory=list)


@dataclass
class Card:
    who: str  # a student's alias, or a group's id
    item: str
    version: str
    title: str
    html: str
    otherwise: float | None = None  # the points without a mark; None if one is needed
    group: str = ""  # the card that it is shown on, unless it is opened for a mark of its own
    # What the grading folder has:
    mark: float | None = None
    comment: str = ""
    ticks: dict[str, float] = field(default_factory=dict)
    by: str = ""
    alert: str = ""
    sources: list[str] = field(default_factory=list)

    def take(self, mark: Mark | None, mask: Mask | None = None) -> "Card":
        if mark:
            self.mark, self.ticks, self.by = mark.value, mark.ticks, mark.by or "a sheet"
            self.comment = mask.names(mark.comment) if mask else mark.comment
            self.sources = mark.sources
            if mark.conflict:
                self.alert = f"The marks conflict: {mark.conflict}. Give the one that counts."
            elif mark.flagged:
                self.alert = "This is flagged, as when the work has changed since it was marked."
        return self


class Deck:
    """For one page: written answers of some students, and everyone's code for some problems."""

    def __init__(self, exam: Exam, index: Index, media: answers.Linked):
        self.exam, self.index, self.media, self.common = exam, index, media, vocabulary(exam)

    def sections(self) -> Iterator[Section]:
        for name, question in self.exam.questions.items():
            rubric = rubric_of(question.model, question.points, question.points_in_set)
            criteria = [Criterion(c.id, rendered(c.text), c.points) for c in rubric.criteria]
            asked, opening, model = map(rendered, (question.asked, rubric.opening, rubric.model))
            yield Section(name, question.heading, question.points, asked, opening, model, criteria)
        for problem in self.exam.recordings:
            yield Section(problem.name, problem.title, problem.points)

    def cards(
        self, students: list[Grade], problems: list[str], everyone: list[Grade]
    ) -> Iterator[Card]:
        for name in self.exam.questions:
            for grade in self._shuffled(students, name):
                if grade.essays[name] or name in grade.marks:
                    yield self._written(grade, name)
        for problem in self.exam.recordings:
            if problem.name in problems:
                yield from self._wrong_code(problem, everyone)

    def _shuffled(self, grades: list[Grade], item: str) -> list[Grade]:
        """Differently for each item, and so that a newcomer changes nobody else's order."""
        return sorted(grades, key=lambda grade: self.index.alias(f"{grade.hand_in.id} {item}"))

    def _written(self, grade: Grade, name: str) -> Card:
        essay, who = grade.essays[name], self.index.alias(grade.hand_in.id)
        mask = Mask(grade.hand_in, self.exam.name, self.common)
        html = answers.shown(essay, self.media, mask) if essay else "<p>No answer was found.</p>"
        card = Card(who, name, essay.version, f"Answer {who[:5]}", html, None if essay else 0)
        return card.take(grade.marks.get(name), mask)

    def _wrong_code(self, problem: Recording, everyone: list[Grade]) -> Iterator[Card]:
        name, groups = problem.name, defaultdict(list)
        for grade in self._shuffled([g for g in everyone if name in g.wrong_code], name):
            if grade.marked(WHOLE) is None or name in grade.marks:
                groups[grade.group(name)].append(grade)
        alone = groups.pop("", [])
        for id, members in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
            title = f"{id.removeprefix(GROUP)}: {len(members)} in the class"
            html = rendered(message_of(self.exam, problem, id.removeprefix(GROUP)))
            card = Card(id, name, GROUP_VERSION, title, html, members[0].earned(name))
            yield card.take(members[0].group_marks.get(name))
            yield from (self._code(grade, name) for grade in members)
        alone.sort(key=lambda grade: grade.result.scores[name].feedback)  # like beside like
        yield from (self._code(grade, name) for grade in alone)

    def _code(self, grade: Grade, name: str) -> Card:
        score, who = grade.result.scores[name], self.index.alias(grade.hand_in.id)
        mask = Mask(grade.hand_in, self.exam.name, self.common)
        code = grade.result.code.get(name, "")
        html = templates().get_template("wrong_code.html").render(score=score, code=code, mask=mask)
        card = Card(who, name, code_version(grade.result), f"Code {who[:5]}", html)
        if not any(doubt.reason.unsettles for doubt in score.doubts):
            card.otherwise, card.group = grade.earned(name), grade.group(name)
        return card.take(grade.marks.get(name), mask)

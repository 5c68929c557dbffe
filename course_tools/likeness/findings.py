"""Compare a class, and say what was found: a note for each student, and cases for the page."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

from course_tools.authoring.sources import Source
from course_tools.intake.attempts import own_modules
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.notebooks import Unreadable, cells_of
from course_tools.likeness import solutions
from course_tools.likeness.pairs import Comparison, Pair
from course_tools.likeness.reference import Reference, reference_of
from course_tools.likeness.sides import SideBySide, side_by_side
from course_tools.likeness.works import Authors, Work, answers_in, prose_answer, team_named

MOST_NAMES = 4  # in one note


@dataclass(frozen=True)
class Flag:
    text: str
    anchor: str  # of its place on the page


@dataclass(frozen=True)
class Case:
    """A hand-in, beside the solutions or beside the hand-in that it is most like."""

    left: Authors
    right: Authors | None  # None for the solutions
    answers: list[SideBySide]
    has_markers: bool = False

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        left, right = Authors(**data["left"]), data["right"] and Authors(**data["right"])
        answers = [SideBySide(**answer) for answer in data["answers"]]
        return cls(left, right, answers, data["has_markers"])


@dataclass(frozen=True)
class Group:
    """Hand-ins that are joined by likeness. Each is in at least one of the cases."""

    works: list[Authors]
    cases: list[Case]

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        works = [Authors(**work) for work in data["works"]]
        return cls(works, list(map(Case.from_data, data["cases"])))


@dataclass
class Likeness:
    compared: int = 0
    with_solutions: list[Case] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    teams: list[Authors] = field(default_factory=list)  # whose members each handed in their work
    flags: dict[str, list[Flag]] = field(default_factory=dict)  # by a hand-in's id

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            data["compared"],
            list(map(Case.from_data, data["with_solutions"])),
            list(map(Group.from_data, data["groups"])),
            [Authors(**team) for team in data["teams"]],
            {id: [Flag(**flag) for flag in flags] for id, flags in data["flags"].items()},
        )

    def flag(self, work: Work, text: str, anchor: str) -> None:
        for id in work.students:
            self.flags.setdefault(id, []).append(Flag(text, anchor))


def likeness_in(source: Source, hand_ins: list[tuple[HandIn, dict[str, str], str]]) -> Likeness:
    """Each comes with its written answers, and with any prose that stands under no question."""
    reference, works = reference_of(source), []
    for hand_in, written, stray in hand_ins:
        with suppress(Unreadable):
            works.append(work_of(hand_in, written, stray, reference))
    return compare(works, reference)


def work_of(hand_in: HandIn, written: dict[str, str], stray: str, reference: Reference) -> Work:
    """`stray` prose is taken for the first answer that is blank."""
    cells, file = cells_of(hand_in.file.upload.read()), hand_in.file
    modules = list(own_modules(hand_in.owner.files, file).values())
    blank = [name for name, text in written.items() if not text.strip()]
    written = written | dict.fromkeys(blank[:1], stray)
    work = Work(
        {hand_in.id: hand_in.student}, answers_in(cells, modules, reference.problems, written)
    )
    work.team = team_named(file.name, file.student_id)
    if len(hand_in.gradebook_rows) > 1:
        work.team = frozenset(hand_in.gradebook_rows)
    lines = (line for cell in cells if cell.kind != "code" for line in cell.text.splitlines())
    known = {line[:30] for line in reference.explanations.text.splitlines() if line}
    work.explanations = prose_answer("\n\n".join(line for line in lines if line[:30] in known))
    return work


def compare(works: list[Work], reference: Reference) -> Likeness:
    found = Likeness(len(works))
    works = _in_teams(works)
    found.teams = [work.authors for work in works if len(work.students) > 1]
    for match in solutions.matches(works, reference):
        work = works[match.student]
        theirs = work.answers | {solutions.EXPLANATIONS: work.explanations}
        ours = reference.solutions | {solutions.EXPLANATIONS: reference.explanations}
        sides = [side_by_side(i, theirs[i], ours[i], reference.given) for i in match.items]
        found.with_solutions.append(Case(work.authors, None, sides, match.has_markers))
        text = f"much like the solutions, in {_listed(list(match.items))}"
        found.flag(work, text, f"solutions-{len(found.with_solutions)}")
    pairs = Comparison(works, reference.natural).pairs(MOST_NAMES)
    for members, joining in _joined(pairs):
        _add_group(found, works, members, joining, reference)
    return found


def _in_teams(works: list[Work]) -> list[Work]:
    """Hand-ins that name the same members are one work, unless they outnumber those members."""
    by_team = defaultdict(list)
    for index, work in enumerate(works):
        by_team[work.team or index].append(work)
    joined = []
    for members in by_team.values():
        if len(members) > len(members[0].team):
            joined += members
            continue
        fullest = max(members, key=lambda work: sum(len(a.features) for a in work.answers.values()))
        students = {id: name for work in members for id, name in work.students.items()}
        joined.append(replace(fullest, students=students))
    return joined


def _joined(pairs: list[Pair]) -> list[tuple[list[int], list[Pair]]]:
    """Each group, with the strongest pairs that join it: one fewer than it has members."""
    groups: dict[int, list[int]] = {}
    joining = []
    for pair in sorted(pairs, key=lambda pair: -pair.strength):
        ours, theirs = (groups.setdefault(k, [k]) for k in (pair.first, pair.second))
        if ours is not theirs:
            smaller, larger = sorted((ours, theirs), key=len)
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
            joining.append(pair)
    by_group = defaultdict(list)
    for pair in joining:
        by_group[groups[pair.first][0]].append(pair)
    return [(sorted(groups[first]), its_pairs) for first, its_pairs in by_group.items()]


def _add_group(
    found: Likeness, works: list[Work], members: list[int], pairs: list[Pair], reference: Reference
) -> None:
    cases, items = [], defaultdict[int, set[str]](set)
    for pair in pairs:
        left, right = works[pair.first], works[pair.second]
        answers = ((item, left.answers[item], right.answers[item]) for item in pair.items)
        sides = [side_by_side(*one, reference.natural) for one in answers]
        cases.append(Case(left.authors, right.authors, sides))
        for student in (pair.first, pair.second):
            items[student].update(pair.items)
    found.groups.append(Group([works[k].authors for k in members], cases))
    for student in members:
        others = _listed([works[k].label for k in members if k != student])
        where = _listed([item for item in works[student].answers if item in items[student]])
        text = f"much like the work of {others}, in {where}"
        found.flag(works[student], text, f"group-{len(found.groups)}")


def _listed(names: list[str]) -> str:
    if len(names) > MOST_NAMES:
        names = [*names[: MOST_NAMES - 1], f"{len(names) - MOST_NAMES + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

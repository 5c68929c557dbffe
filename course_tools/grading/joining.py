"""Join the machine's results with the marks that people gave, and bring their sheets up to date."""

from collections import Counter

from course_tools.catalog.exam import Exam
from course_tools.grading.essays import essay_of
from course_tools.grading.grades import Grade
from course_tools.grading.marks import MarkSheets
from course_tools.grading.records import GRADED, Result, digest_of
from course_tools.grading.store import Store
from course_tools.grading.works import GROUP, WHOLE, Key, Work, group_name
from course_tools.intake.hand_ins import HandIn, comparable

GROUP_VERSION = "v"  # a group's mark is for the mistake, whoever makes it


def mark_sheets(store: Store, exam: Exam, hand_ins: list[HandIn]) -> list[MarkSheets]:
    written = {name: question.points for name, question in exam.questions.items()}
    return [
        MarkSheets(store, "marks", written, hand_ins),
        MarkSheets(store, "overrides", {WHOLE: exam.points} | exam.weights, hand_ins),
    ]


def join(
    store: Store, exam: Exam, hand_ins: list[HandIn], results: list[Result]
) -> tuple[list[Grade], list[str]]:
    """The grades, and remarks on the whole class. The sheets of marks are brought up to date."""
    grades = {}
    for hand_in, result in zip(hand_ins, results, strict=True):
        essays = {name: essay_of(hand_in, result, exam, name) for name in exam.questions}
        grades[hand_in.id] = Grade(exam, hand_in, result, essays)
    written, overrides = sheets = mark_sheets(store, exam, hand_ins)
    marks = written.update(_written_work(grades)) | overrides.update(_autograded_work(grades))
    remarks, groups = [], set()
    for (id, item), mark in marks.items():
        if id in grades:
            grades[id].marks[item] = mark
        if mark.displaced:
            name = grades[id].hand_in.student if id in grades else group_name(id)
            remarks.append(f"{name}, {item}: {mark.displaced}.")
    for grade in grades.values():
        for key in ((grade.group(problem), problem) for problem in grade.result.code):
            groups.add(key)
            if key in marks:
                grade.group_marks[key[1]] = marks[key]
    _name(list(grades.values()))
    for item, now in (pair for sheet in sheets for pair in sheet.worth.items()):
        before = store.index.points.get(item, [now])
        if before[-1] != now and item != WHOLE:
            remarks.append(f"{item} was worth {before[-1]:g}, and is now worth {now:g}.")
        store.index.points[item] = [*(points for points in before if points != now), now]
    given = {key: mark for key, mark in marks.items() if mark.typed is not None}
    store.index.out_of = {" ".join(key): mark.out_of for key, mark in given.items()}
    for item, out_of in sorted({(i, m.out_of) for (_, i), m in given.items() if m.is_rescaled}):
        now = store.index.points[item][-1]
        remarks.append(
            f"Marks for {item} that were given out of {out_of:g} are rescaled to {now:g}."
        )
    for id, item in sorted(key for key in marks.keys() - groups if key[0].startswith(GROUP)):
        remarks.append(f"{item} has a mark for {group_name(id)}, but nobody has that mistake.")
    for id in sorted({id for id, _ in marks if not id.startswith(GROUP)} - grades.keys()):
        name = store.index.name_of(id)
        remarks.append(f"There are marks for {name}, who is missing from this run. They are kept.")
    for item in sorted({e.item for e in store.index.entries} - {*exam.questions, *exam.stubs}):
        remarks.append(
            f"There are marks from pages for {item}, which the set lacks. They are kept."
        )
    return list(grades.values()), remarks


def _name(grades: list[Grade]) -> None:
    """The notebook's own name, where the platform has no full one and no one else gives it."""
    typed = Counter(comparable(grade.hand_in.file.name) for grade in grades)
    for grade in grades:
        name, hand_in = grade.hand_in.file.name, grade.hand_in
        is_full = hand_in.id.startswith(("moodle:", "brightspace:")) and " " in hand_in.student
        grade.called = (
            name if name and typed[comparable(name)] == 1 and not is_full else hand_in.student
        )


def _written_work(grades: dict[str, Grade]) -> dict[Key, Work]:
    return {
        (id, name): Work(essay.shown, essay.version)
        for id, grade in grades.items()
        for name, essay in grade.essays.items()
    }


def code_version(result: Result) -> str:
    return "v" + digest_of(result.file if result.status == GRADED else result.status)


def _autograded_work(grades: dict[str, Grade]) -> dict[Key, Work]:
    """A problem has a row of its own once its score waits for a person."""
    works = {}
    for id, grade in grades.items():
        result = grade.result
        version = code_version(result)
        earned = sum(grade.earned(name) or 0 for name in result.scores)
        shown = f"autograded: {earned:g}" if result.status == GRADED else result.status
        lost = [name for name, score in result.scores.items() if not score.passed]
        works[id, WHOLE] = Work(shown, version, earned=earned, covers=result.scores, lost=lost)
        for name in grade.exam.stubs:
            if score := result.scores.get(name):
                waits = any(doubt.reason.unsettles for doubt in score.doubts)
                points = grade.earned(name) or 0
                works[id, name] = Work(
                    f"autograded: {points:g}", version, waits, score.passed, points, [name], lost
                )
                if group := grade.group(name):
                    works[group, name] = Work("wrong code", GROUP_VERSION, listed=False)
            else:
                works[id, name] = Work(shown, version, listed=False)
    return works

"""Whose each file is. In doubt, students are kept apart."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from course_tools.catalog.exam import Exam
from course_tools.intake.attempts import File, counting, inspect, passed_over
from course_tools.intake.uploads import Upload, opened

MOODLE = re.compile(r"(?:^|/)([^/]+?)_(\d+)_assignsubmission_[a-z]+")
BLACKBOARD = re.compile(r"(?:^|/)([^/]+)_attempt_(\d{4}(?:-\d\d){5})(?:_|\.txt$)")
CANVAS = re.compile(r"(?:^|/)([^/]*?)(?:_LATE|_late)?_([1-9]\d*)_([1-9]\d*)_[^/]")
CANVAS_TYPED = re.compile(r"(?:^|/)([^/_]*)(?:_LATE|_late)?_([1-9]\d*)_()(?:text|link)\.html$")
# Words in a file's name that say nothing of whose it is.
COMMON = """a answer answers assignment attempt backup checkpoint copy course done download
    downloads draft earlier edited ex exercise exercises file final first fixed hand handin homework
    html hw in ipynb json lab last late later latest main my new newer notebook notebooks of
    old older optimization pdf problem ps py resubmission resubmit rev revised second set
    sol solution solutions submission submissions submit try txt untitled updated v ver
    version work zip 과제 복사본 사본 수정 수정본 숙제 제출 최종"""


@dataclass
class HandIn:
    id: str  # stays the same from run to run, as canvas:123 or file:kim
    student: str
    file: File
    notes: list[str] = field(default_factory=list)
    others: list[File] = field(default_factory=list)  # which may hold written answers


def hand_ins(uploads: list[Upload], exam: Exam) -> list[HandIn]:
    common = {*COMMON.split(), *exam.name.split("_")}
    groups: dict[str, list[File]] = defaultdict(list)
    names, loose = {}, []
    for upload in uploads:
        outer = _by_platform(str(upload.path), common)  # a student cannot choose this name
        for part in opened(upload):
            if whose := outer or _by_platform(str(part.path), common):
                groups[whose[0]].append(inspect(part, exam, whose[2]))
                names[whose[0]] = whose[1]
            else:
                loose.append(inspect(part, exam))
    _shorten_blackboard_names(names)
    _group_by_path(loose, common, groups, names)

    found = []
    for id, files in groups.items():
        for suffix, own in _by_declared_id(files, id).items():
            chosen = counting(own)
            student, notes = names[id] or chosen.name or id, passed_over(own, chosen)
            others = [file for file in own if file is not chosen]
            found.append(HandIn(id + suffix, student, chosen, notes, others))
    _tell_apart(found, common)
    return sorted(found, key=lambda hand_in: (hand_in.student.casefold(), hand_in.id))


def _by_platform(path: str, common: set[str]) -> tuple[str, str, tuple[int, ...]] | None:
    """(id, name, attempt), if Moodle, Blackboard or Canvas named the file."""
    if match := MOODLE.search(path):
        return f"moodle:{match[2]}", match[1], ()
    if match := BLACKBOARD.search(path):
        return f"blackboard:{match[1]}", match[1], tuple(map(int, match[2].split("-")))
    match = CANVAS.search(path) or CANVAS_TYPED.search(path)
    if match and (_telling(match[1], common) or not match[1]):
        return f"canvas:{match[2]}:{match[1]}", match[1], (int(match[3] or 0),)
    return None


def _shorten_blackboard_names(names: dict[str, str]) -> None:
    """<assignment>_<username>, where either may hold underscores: drop what all have in common."""
    parts = {id: name.split("_") for id, name in names.items() if id.startswith("blackboard:")}
    while (
        parts
        and all(len(p) > 1 for p in parts.values())
        and len({p[0] for p in parts.values()}) == 1
    ):
        parts = {id: p[1:] for id, p in parts.items()}
    names |= {id: "_".join(p) for id, p in parts.items()}


def _telling(text: str, common: set[str]) -> frozenset[str]:
    """The words and long numbers in a path that might be a person's."""
    words = re.findall(r"[^\W\d_]+|\d{5,}", text.casefold())
    return frozenset(words) - common


def _group_by_path(
    files: list[File], common: set[str], groups: dict[str, list[File]], names: dict[str, str]
) -> None:
    """A folder or a file for each student, inside any folders that wrap them all."""
    paths = [file.upload.path.parts for file in files]
    while paths and all(len(p) > 1 for p in paths) and len({p[0] for p in paths}) == 1:
        if len(paths) == 1 and (
            _telling(paths[0][0], common) or not _telling(paths[0][-1], common)
        ):
            break
        paths = [p[1:] for p in paths]
    tops: dict[str, list[tuple[File, PurePosixPath]]] = defaultdict(list)
    for file, parts in zip(files, paths, strict=True):
        tops[parts[0]].append((file, PurePosixPath(*parts[1:])))

    def add(label: str, file: File) -> None:
        label = re.sub(r"(\.(ipynb|py|zip|json|txt))+$", "", label, flags=re.I)
        anonymous = not _telling(label, common)
        id = f"file:{label}"
        if id in groups and anonymous and file.name != groups[id][0].name:
            id = f"file:{file.upload.path}"
        groups[id].append(file)
        names[id] = (file.name if anonymous else "") or label

    for top, inside in tops.items():
        own = common | _telling(top, common)
        people = {_telling(str(rest), own) for file, rest in inside if file.relevance} - {
            frozenset()
        }
        declared_ids = {(file.name, file.student_id) for file, _ in inside if file.relevance}
        one_person = len(people) < 2 or (len(declared_ids) == 1 and any(declared_ids.pop()))
        for file, rest in inside:
            if not rest.parts and "-checkpoint." in top:
                continue
            if one_person:
                add(top, file)
            elif "-checkpoint." not in rest.name:  # a section's folder, not a student's
                add(f"{top}/{rest.parts[0]}", file)
    _join_attempts(groups, common)


def _join_attempts(groups: dict[str, list[File]], common: set[str]) -> None:
    """Loose files are one student's if both their names and the identity inside them agree."""
    first: dict[object, str] = {}
    for id in sorted((id for id in groups if id.startswith("file:")), key=lambda id: (len(id), id)):
        file = counting(groups[id])
        if file.student_id:
            kept = first.setdefault((file.student_id, file.name, _telling(id[5:], common)), id)
            if kept != id:
                groups[kept] += groups.pop(id)


def _by_declared_id(files: list[File], id: str) -> dict[str, list[File]]:
    """A platform knows whose a file is. Elsewhere, two student numbers are two students."""
    numbers = {file.student_id for file in files if file.relevance == 2} - {""}
    sure = id.startswith(("moodle:", "blackboard:")) or len({f.name for f in files} - {""}) == 1
    if len(numbers) < 2 or sure:
        return {"": files}
    return {f":{n}": [file for file in files if file.student_id == n] for n in sorted(numbers)}


def _tell_apart(found: list[HandIn], common: set[str]) -> None:
    labels = Counter(hand_in.student.casefold() for hand_in in found)
    numbers = Counter(hand_in.file.student_id for hand_in in found)
    alike = Counter(_telling(h.student, common) for h in found if h.id.startswith("file:"))
    for hand_in in found:
        words = _telling(hand_in.student, common)
        if hand_in.file.student_id and numbers[hand_in.file.student_id] > 1:
            hand_in.notes.append("another hand-in gives the same student number")
        elif (
            hand_in.id.startswith("file:")
            and alike[words] > 1
            and re.search(r"\(\d+\)|copy|v\d", hand_in.id, re.I)
        ):
            hand_in.notes.append("it may be a second attempt of a student with a similar file name")
        if labels[hand_in.student.casefold()] > 1:
            hand_in.student += (
                f" ({hand_in.id.split(':', 1)[1].removesuffix(f':{hand_in.student}')})"
            )

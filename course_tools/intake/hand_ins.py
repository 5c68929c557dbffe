"""From a download to one hand-in for each student, with every file accounted for."""

import re
from collections import Counter
from dataclasses import dataclass, field
from unicodedata import normalize
from urllib.parse import quote

from course_lib.errors import CourseError
from course_tools.catalog.exam import Exam
from course_tools.intake.attempts import File, counting, fuller, inspect, passed_over
from course_tools.intake.layouts import (
    PLATFORMS,
    Layout,
    Owner,
    platform_of,
    platform_owners,
    readings,
)
from course_tools.intake.plain_layouts import plain_owners
from course_tools.intake.uploads import Download

NOBODY = "nobody"
STRAIGHTENED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


@dataclass
class Correction:
    """What the instructor has typed about one file."""

    belongs_to: str = ""  # a student of this class, a new name, or NOBODY
    counts: bool = False  # whether it is the attempt to grade
    gradebook_rows: tuple[str, ...] = ()  # a number or name for each student who gets its grade


@dataclass
class HandIn:
    id: str  # stays the same from run to run, as moodle:12 or file:kim
    student: str  # as shown, and different from every other's
    owner: Owner
    file: File  # the one that is graded
    notes: list[str] = field(default_factory=list)
    gradebook_rows: tuple[str, ...] = ()
    is_picked: bool = False  # whether the instructor has said which file counts

    @property
    def rival(self) -> File | None:
        """A file that may be the one to grade, which the instructor must decide."""
        return None if self.is_picked else fuller(self.owner.files, self.file)

    @property
    def others(self) -> list[File]:
        return [file for file in self.owner.files if file is not self.file]


@dataclass
class Intake:
    layout: Layout
    hand_ins: list[HandIn]
    set_aside: dict[str, str]  # why, by path: all that is in no hand-in
    files: list[File]  # whoever's they are, or nobody's


def take_in(
    download: Download,
    exam: Exam,
    layout: Layout | None = None,
    corrections: dict[str, Correction] | None = None,
) -> Intake:
    corrections = corrections or {}
    set_aside = dict.fromkeys(download.litter, "left by a program")
    files = [inspect(upload, exam) for upload in download.uploads]
    paths = {str(file.path) for file in files}
    for path in paths:
        if "-checkpoint." in path and path.replace("-checkpoint.", ".") in paths:
            set_aside[path] = "a checkpoint of another file"
    files = [file for file in files if str(file.path) not in set_aside]

    layout = layout or platform_of(files, exam.name)
    if layout in PLATFORMS:
        owners = _on_a_platform(layout, files, exam, set_aside)
    else:
        layout, owners = plain_owners(files, exam.name, layout)
    _make_distinct(owners)
    owners = _corrected(owners, corrections, set_aside)
    hand_ins = [_hand_in(owner, corrections) for owner in owners]
    numbers = Counter(hand_in.file.student_id for hand_in in hand_ins)
    for hand_in in hand_ins:
        if hand_in.file.student_id and numbers[hand_in.file.student_id] > 1:
            hand_in.notes.append("another hand-in gives the same student number")
    hand_ins.sort(key=lambda hand_in: (hand_in.student.casefold(), hand_in.id))
    return Intake(layout, hand_ins, dict(sorted(set_aside.items())), files)


def _on_a_platform(
    platform: Layout, files: list[File], exam: Exam, set_aside: dict[str, str]
) -> list[Owner]:
    read = readings(platform, files)
    if files and not read:
        raise CourseError(
            f"No file is named as in {platform.described}. Give another --layout, or --layout auto."
        )
    added = []
    for file in (file for file in files if file not in read):
        if platform == Layout.BRIGHTSPACE and file.path.name == "index.html":
            set_aside[str(file.path)] = "the platform's own list"
        else:
            file.is_added = True
            added.append(file)
    by_hand = plain_owners(added, exam.name)[1]
    for owner in by_hand:
        owner.questions.append(f"it is not named as in {platform.described}")
    return platform_owners(platform, read) + by_hand


def comparable(name: str) -> str:
    """A name as it is compared, whatever a keyboard or a spreadsheet has done to it."""
    plain = normalize("NFKC", name).translate(STRAIGHTENED).casefold()
    return " ".join(plain.split()).lstrip("'0") or name.strip()


def _make_distinct(owners: list[Owner]) -> None:
    """So that no two ids or labels are the same, even after a trip through a spreadsheet."""
    for owner in owners:
        owner.id = re.sub(r"[\x00-\x1f]|\s+$", lambda match: quote(match[0]), owner.id)
        label = owner.label.strip() or counting(owner.files).name or owner.id
        owner.label = re.sub(r"[\x00-\x1f]", " ", label)
    labels = Counter(comparable(owner.label) for owner in owners)
    ids_taken, labels_taken = Counter[str](), Counter[str]()
    for owner in owners:
        if labels[comparable(owner.label)] > 1:
            owner.label += f" ({owner.id.partition(':')[2].removesuffix(f':{owner.label}')})"
        while labels_taken[comparable(owner.label)]:
            owner.label += "+"
        while ids_taken[owner.id]:
            owner.id += "+"
        ids_taken[owner.id] = labels_taken[comparable(owner.label)] = 1


def _corrected(
    owners: list[Owner], corrections: dict[str, Correction], set_aside: dict[str, str]
) -> list[Owner]:
    by_label = {comparable(owner.label): owner for owner in owners}
    moves = [
        (owner, file, corrections[str(file.path)].belongs_to)
        for owner in owners
        for file in owner.files
        if corrections.get(str(file.path), Correction()).belongs_to
    ]
    for owner, file, typed in moves:
        owner.files.remove(file)
        owner.questions = []
        if comparable(typed) == NOBODY:
            set_aside[str(file.path)] = "nobody's, as you typed"
            continue
        name = comparable(typed)
        new_owner = by_label.setdefault(name, Owner(f"named:{name}", typed))
        new_owner.files.append(file)
        new_owner.questions = []
    return [owner for owner in by_label.values() if owner.files]


def _hand_in(owner: Owner, corrections: dict[str, Correction]) -> HandIn:
    typed = {file: corrections.get(str(file.path), Correction()) for file in owner.files}
    picked = [file for file in owner.files if typed[file].counts]
    if len(picked) > 1:
        raise CourseError(f"owners.csv says that {len(picked)} files of {owner.label} count.")
    chosen = counting(picked or owner.files)
    notes = passed_over(owner.files, chosen, bool(picked))
    notes += [f"{question} (say whose it is in owners.csv)" for question in owner.questions]
    rows = dict.fromkeys(row for file in owner.files for row in typed[file].gradebook_rows)
    return HandIn(owner.id, owner.label, owner, chosen, notes, tuple(rows), bool(picked))

"""One layout for a whole download, and whose each file is under it."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from os.path import commonprefix

from course_tools.intake.attempts import Content, File
from course_tools.intake.people import different_people, one_person

REPLY = "feedback.html"


class Layout(StrEnum):
    MOODLE = "moodle"
    BRIGHTSPACE = "brightspace"
    BLACKBOARD = "blackboard"
    CANVAS = "canvas"
    FOLDERS = "folders"
    FILES = "files"

    @property
    def described(self) -> str:
        if self in PLATFORMS:
            return f"a {self.title()} download"
        return f"a {'folder or zip' if self == Layout.FOLDERS else 'file'} for each student"


@dataclass
class Owner:
    """A student or a team, as the download knows them."""

    id: str  # stays the same from run to run, as moodle:12 or file:kim
    label: str
    numbers: tuple[str, ...] = ()  # the platform's number for them; several if a name has digits
    on_platform: str = ""  # the platform's name for them
    files: list[File] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)  # where the names do not decide
    replies: dict[File, str] = field(default_factory=dict)  # `Reading.reply`, for their own files


@dataclass
class Reading:
    """What a platform's name for one file says."""

    id: str
    label: str
    attempt: tuple[int, ...]
    rest: str  # the student's own name for it
    numbers: tuple[str, ...] = ()
    template: str = ""  # a part of the name that is the same throughout a real download
    reply: str = ""  # the name in a zip by which the platform gives a page to the same student
    is_late: bool | None = None
    arrived: datetime | None = None


def _moodle(path: str) -> Reading | None:
    if match := re.search(r"(?:^|/)([^/]+?)_(\d+)_assignsubmission_[a-z]+_?/?(.*)", path, re.S):
        # Moodle takes what follows the first underscore for the number.
        reply = f"{match[1].replace('_', ' ')}_{match[2]}_assignsubmission_file_/{REPLY}"
        return Reading(f"moodle:{match[2]}", match[1], (), match[3], (match[2],), reply=reply)
    return None


def _brightspace(path: str) -> Reading | None:
    time = r"[^/ ]+ [^/ ]+ \d{4} \d[\d:.]{2,5}(?: ?[AP]M)?"
    match = re.search(rf"(?:^|/)(\d+-\d+) - ([^/]+?) - ({time})(?:/| - )(.*)", path, re.S)
    if not match:
        return None
    try:
        clock = re.sub(r"(\d\d) ?([AP]M)$", r":\1\2", match[3].replace(":", ""))
        arrived = datetime.strptime(clock, "%b %d, %Y %I:%M%p")
    except ValueError:  # in another language, so that the files' own times must do
        arrived = None
    attempt = tuple(arrived.timetuple()[:5]) if arrived else ()
    id, reply = f"brightspace:{match[1]}", f"{match[1]} - {match[2]} - {match[3]}/{REPLY}"
    return Reading(id, match[2], attempt, match[4], reply=reply, arrived=arrived)


def _blackboard(path: str) -> Reading | None:
    match = re.search(r"(?:^|/)([^/]+?)_([^/_]+)_(\d{4}(?:-\d\d){5})(?:_(.*)|\.txt$)", path, re.S)
    if not match:
        return None
    attempt = tuple(map(int, match[3].split("-")))
    # The second part is "attempt" in the instructor's language.
    found = Reading(f"blackboard:{match[1]}", match[1], attempt, match[4] or "", template=match[2])
    with suppress(ValueError):
        found.arrived = datetime.strptime(match[3], "%Y-%m-%d-%H-%M-%S")
    return found


def _canvas(path: str) -> Reading | None:
    number, late = r"[1-9]\d{0,24}", "(?:LATE|late)"
    for start in (0, *(slash.end() for slash in re.finditer("/", path))):
        name = path[start:]
        if match := re.match(
            rf"(?:{late}_)?(anon_(?!{late})[A-Za-z0-9]{{1,8}})_(?:({number})_|(?=text|link))", name
        ):
            attempt: tuple[int, ...] = (int(match[2] or 0),)
            found = Reading(f"canvas:{match[1]}", match[1], attempt, name[match.end() :])
            found.is_late = match.start(1) > 0
            found.reply = match[0] + REPLY if match[2] else ""
            return found
        further = rf"(?:_(?!\d\d_[a-z]){number})*"  # but not the 10 of 10_depth.ipynb
        uploaded = rf"([^/]*?)(?:_{late})?((?:_{number}){{2}}{further})_(?=[^/])"
        typed = rf"([^/]*?)(?:_{late})?(_{number})_(?=(?:text|link)\.html$)"
        if match := re.match(uploaded, name) or re.match(typed, name):
            numbers = match[2].split("_")[1:]
            # Any but the last may be the student's, since a team's name can end in a number.
            id, attempt = f"canvas:{numbers[0]}:{match[1]}", tuple(map(int, numbers[1:]))
            found = Reading(
                id, match[1], attempt, name[match.end() :], (*(numbers[:-1] or numbers),)
            )
            found.is_late = match.start(2) > match.end(1)
            found.reply = match[0] + REPLY if attempt else ""  # Canvas answers only an upload
            return found
    return None


PLATFORMS: dict[Layout, Callable[[str], Reading | None]] = {
    Layout.MOODLE: _moodle,
    Layout.BRIGHTSPACE: _brightspace,
    Layout.BLACKBOARD: _blackboard,
    Layout.CANVAS: _canvas,
}


def readings(platform: Layout, files: list[File]) -> dict[File, Reading]:
    read = PLATFORMS[platform]
    return {file: reading for file in files if (reading := read(str(file.path)))}


def platform_of(files: list[File], set_name: str) -> Layout | None:
    """The platform that named the most of the work, if that is at least half.

    A student's own name for a file may look like another platform's, so the outer name prevails.
    Canvas has the plainest names, and so comes last.
    """
    work = [file for file in files if file.content] or files
    fits: dict[Layout, tuple[int, int]] = {}
    for platform in PLATFORMS:
        read = readings(platform, work).values()
        if 2 * len(read) < len(work) or len({reading.template for reading in read}) != 1:
            continue
        if platform != Layout.CANVAS:
            fits[platform] = len(read), 1 + sum(len(reading.rest) for reading in read)
        elif _could_be_canvas(readings(platform, files), set_name):
            fits[platform] = len(read), 0
    return max(fits, key=fits.__getitem__, default=None)


def _could_be_canvas(read: dict[File, Reading], set_name: str) -> bool:
    """A person's cs_231_6_kim looks like Canvas. But Canvas numbers each student and upload."""
    by_number = defaultdict(list)
    for file, reading in read.items():
        by_number[reading.numbers[:1] or reading.id].append(file)
    worked = {file: reading for file, reading in read.items() if file.content == Content.WORK}
    uploads = {(r.numbers, r.attempt, r.label, r.rest.split("/")[0]) for r in worked.values()}
    numbered = {(r.numbers or r.id, r.attempt) for r in worked.values()}
    if 4 * len(numbered) < 3 * len(uploads):
        return False
    if len(by_number) == 1:
        return one_person({file: f"{r.label} {r.rest}" for file, r in worked.items()}, set_name)
    return 2 * sum(map(different_people, by_number.values())) < len(by_number)


def platform_owners(platform: Layout, read: dict[File, Reading]) -> list[Owner]:
    owners: dict[str, Owner] = {}
    for file, reading in read.items():
        new = Owner(reading.id, reading.label, reading.numbers, reading.label)
        owner = owners.setdefault(reading.id, new)
        owner.files.append(file)
        file.attempt, file.own_path = reading.attempt, reading.rest
        file.is_late, file.arrived = reading.is_late, reading.arrived
        if reading.reply:
            owner.replies[file] = reading.reply
    if platform == Layout.BLACKBOARD:
        # <assignment>_<username>, where either may hold underscores: drop what all have in common.
        shared = commonprefix([owner.label for owner in owners.values()]).rfind("_") + 1
        for owner in owners.values():
            owner.label = owner.label[shared:]
    for owner in owners.values():
        if different_people(owner.files):
            owner.questions.append("its notebooks give different names or student numbers")
    return list(owners.values())

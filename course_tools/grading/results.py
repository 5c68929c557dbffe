"""The grading folder's stored results, one file for each hand-in, and the work of making them."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from hashlib import sha256
from pathlib import Path
from queue import SimpleQueue
from threading import RLock
from typing import Any

from tqdm import tqdm

from course_lib.errors import CourseError
from course_lib.locations import PACKAGE
from course_tools.catalog.exam import Exam
from course_tools.files import save
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.notebooks import Cell, Unreadable, cells_of
from course_tools.intake.written import pictures, stray_prose, without_pictures, written_answer
from course_tools.running.processes import Launcher
from course_tools.running.scoring import score

FORMAT = 1
# status: "graded", or why not; scores: a Score for each problem; written: each answer's text,
# and typed: its digest; stray: prose under no question; pictures: addresses of those pasted in;
# strangers: problems that the notebook checks and the set lacks; file: a digest of what was
# typed; digest: of everything that the result came from
Result = dict[str, Any]


class Folder:
    """Where one set's grading is kept."""

    def __init__(self, path: Path, exam: Exam):
        self.path, self.exam, self.index = path, exam, path / "grading.json"
        self.about: dict[str, Any] = dict(format=FORMAT, set=exam.name, written={})
        if self.index.exists():
            try:
                self.about = json.loads(self.index.read_bytes())
            except ValueError:
                raise CourseError(
                    f"{self.index} is damaged. Restore it, or use a new folder."
                ) from None
        elif any((path / name).exists() for name in ("results", "feedback", "report.html")):
            raise CourseError(f"{path} holds files that `course grade` did not make. Use another.")
        if self.about["format"] > FORMAT:
            raise CourseError(f"{path} was made by a later release of the course. Upgrade first.")
        if self.about["set"] != exam.name:
            raise CourseError(
                f"{path} holds the grades of {self.about['set']}. Use another folder."
            )
        save(self.index, json.dumps(self.about))
        library = b"".join(file.read_bytes() for file in sorted(PACKAGE.glob("**/*.py")))
        self.saving = RLock()
        self.grader = sha256(exam.to_text().encode() + library)

    def make_room(self, name: str) -> Path | None:
        """Move aside a generated sheet that someone has edited, and return where it went."""
        path = self.path / name
        if not path.exists() or self.about["written"].get(name) == _digest(path):
            return None
        places = (path.with_stem(f"{path.stem} (edited {n})") for n in range(1, 10**6))
        return path.rename(next(place for place in places if not place.exists()))

    def remember(self, name: str) -> None:
        self.about["written"][name] = _digest(self.path / name)
        save(self.index, json.dumps(self.about))

    def absent(self, hand_ins: list[HandIn]) -> int:
        """How many hand-ins were graded here before, and are not among these."""
        return len(set(self.path.glob("results/*.json")) - set(map(self._place, hand_ins)))

    def _place(self, hand_in: HandIn) -> Path:
        return self.path / "results" / f"{sha256(hand_in.id.encode()).hexdigest()[:20]}.json"

    def result(self, hand_in: HandIn, launcher: Launcher) -> Result:
        """The stored result if the file, the set and the grader are unchanged; else a new one."""
        path = self._place(hand_in)
        result: Result = dict(format=FORMAT, id=hand_in.id, scores={}, written={}, strangers=[])
        try:
            (digest := self.grader.copy()).update(data := hand_in.file.upload.read())
            if (stored := _stored(path)).get("digest") == digest.hexdigest():
                return stored
            cells = cells_of(data)
            result |= dict(status="graded", scores=score(self.exam, cells, launcher))
            result |= self._prose(data, cells)
            code = "\n".join(cell.text for cell in cells if cell.kind == "code")
            checked = set(re.findall(r'\bcheck\("(\w{1,40})"', code))
            result["file"] = sha256(json.dumps(cells).encode()).hexdigest()
            result |= dict(
                digest=digest.hexdigest(), strangers=sorted(checked - {*self.exam.stubs})
            )
        except Unreadable as reason:
            result["status"] = f"not graded: {reason}"
        save(path, json.dumps(result))
        return result

    def _prose(self, data: bytes, cells: list[Cell]) -> Result:
        given, addresses = set(self.exam.given), []
        typed = {n: written_answer(cells, asked, given) for n, asked in self.exam.questions.items()}
        for suffix, content in pictures(data, cells, given) if typed else ():
            addresses.append(f"pictures/{sha256(content).hexdigest()[:20]}.{suffix}")
            with self.saving:  # two students may have pasted the same one
                save(self.path / addresses[-1], content)
        return dict(
            written={name: without_pictures(text) for name, text in typed.items()},
            typed={name: digest_of(" ".join(text.split())) for name, text in typed.items()},
            stray=stray_prose(cells, given, list(typed.values())) if typed else "",
            pictures=addresses,
        )


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:10]


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _stored(path: Path) -> Result:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grade_all(
    folder: Folder, hand_ins: list[HandIn], isolation: str, secrets: list[Path]
) -> list[Result]:
    workers = min(cores(), len(hand_ins))
    free: SimpleQueue[Launcher] = SimpleQueue()

    def grade(hand_in: HandIn) -> Result:
        launcher = free.get()
        try:
            return folder.result(hand_in, launcher)
        finally:
            free.put(launcher)

    with ExitStack() as stack:
        for _ in range(workers):
            free.put(stack.enter_context(closing(Launcher(isolation, secrets))))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)
        done = pool.map(grade, hand_ins)
        tqdm.set_lock(RLock())  # its own lock would start a helper process
        return list(tqdm(done, "Grading", len(hand_ins), leave=False, unit="hand-in", disable=None))

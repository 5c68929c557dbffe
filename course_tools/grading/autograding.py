"""A result for each hand-in: the stored one where nothing has changed, and else a new one."""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from threading import RLock

from tqdm import tqdm

from course_lib.locations import PACKAGE
from course_tools.catalog.exam import Exam
from course_tools.grading.listings import lost_code
from course_tools.grading.records import DAMAGED, GRADED, Result, digest_of
from course_tools.grading.store import Store
from course_tools.intake.attempts import own_modules
from course_tools.intake.hand_ins import HandIn
from course_tools.intake.misplaced import misplaced_answer
from course_tools.intake.notebooks import Cell, Unreadable, cells_of
from course_tools.intake.written import (
    pictures,
    stray_prose,
    with_addresses,
    without_pictures,
    written_answer,
)
from course_tools.running.processes import Launcher
from course_tools.running.scoring import Doubt, Reason, Score, score


class Autograder:
    def __init__(self, exam: Exam, store: Store, launcher: Launcher):
        self.exam, self.store, self.launcher = exam, store, launcher
        packages = (PACKAGE, PACKAGE.with_name("course_tools"))
        kinds = ("**/*.py", "*/*.json")
        files = sorted(
            file for package in packages for kind in kinds for file in package.glob(kind)
        )
        code = [file.read_bytes() for file in files]
        libraries = [
            path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)
        ]
        installed = [sorted(os.listdir(path)) for path in libraries]
        about = exam.origin, exam.questions, exam.given, launcher.isolation, installed
        self.digest = sha256((exam.to_text() + repr(about)).encode() + b"".join(code))

    def grade_all(self, hand_ins: list[HandIn]) -> list[Result]:
        tqdm.set_lock(RLock())  # its own lock would start a helper process
        pool = ThreadPoolExecutor(cores())
        try:
            done = pool.map(self.grade, hand_ins)
            return list(tqdm(done, "Grading", len(hand_ins), False, unit="hand-in", disable=None))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def grade(self, hand_in: HandIn) -> Result:
        earlier = self.store.result(hand_in.id) or Result(hand_in.id, "new")
        result = Result(hand_in.id, GRADED)
        if earlier.status == DAMAGED:
            result.remarks.append("its stored result was damaged, so it was graded afresh")
        try:
            data = hand_in.file.upload.read()
            modules = own_modules(hand_in.owner.files, hand_in.file)
            digest = self.digest.copy()
            digest.update(json.dumps([hand_in.id, modules]).encode() + data)
            if earlier.digest == digest.hexdigest() and earlier.is_final:
                return earlier
            cells = cells_of(data)
            result.file = sha256(json.dumps(cells).encode()).hexdigest()
            if earlier.file == result.file:
                passed = [name for name, got in earlier.scores.items() if got.passed]
                result.passed_before = sorted({*earlier.passed_before, *passed})
            scores = score(self.exam, data, self.launcher, modules)
            self._read_prose(result, earlier, data, cells)
            result.scores, result.failed_cells = scores.by_problem, scores.failed_cells
            result.unknown_checks = _unknown_checks(self.exam, cells)
            result.digest = digest.hexdigest()
            _compare_with_before(result)
            result.code = lost_code(self.exam, result.scores, cells, modules)
        except Unreadable as reason:
            result.status = f"not graded: {reason}"
        self.store.save_result(result)
        return result

    def _read_prose(self, result: Result, earlier: Result, data: bytes, cells: list[Cell]) -> None:
        """What was found in a file stands while the file does, however the questions are edited."""
        if not self.exam.questions:
            return
        given = set(self.exam.given)
        found = {name: written_answer(cells, q, given) for name, q in self.exam.questions.items()}
        result.written = {name: without_pictures(text) for name, text in found.items()}
        result.typed = {name: digest_of(" ".join(text.split())) for name, text in found.items()}
        look_elsewhere = stray_prose if all(found.values()) else misplaced_answer
        result.stray = look_elsewhere(cells, given, list(found.values()))
        pasted = pictures(data, cells, given)
        result.pictures = [self.store.save_picture(*one) for one in pasted]
        if pasted:
            contents = (content for _, content in pasted)
            placed = with_addresses(data, dict(zip(contents, result.pictures, strict=True)))
            result.illustrated = {
                name: written_answer(placed, question, given)
                for name, question in self.exam.questions.items()
            }
        if earlier.file == result.file and earlier.typed:
            result.written, result.typed = (
                result.written | earlier.written,
                result.typed | earlier.typed,
            )
            result.stray = earlier.stray
            result.illustrated = earlier.illustrated or result.illustrated


def _compare_with_before(result: Result) -> None:
    for name in result.passed_before:
        now = result.scores.get(name)
        if now is None or now.passed:
            continue
        if now.has(Reason.PASSES_CHECK) and not now.has(Reason.CHANGED):
            result.scores[name] = Score(True, "Passed.")  # it was right on the cases of its day
        else:
            text = "It earned its points in an earlier run, with the same file, and does not now."
            now.doubts.append(Doubt(Reason.FELL, text))


def _unknown_checks(exam: Exam, cells: list[Cell]) -> list[str]:
    code = "\n".join(cell.text for cell in cells if cell.kind == "code")
    return sorted(set(re.findall(r'\bcheck\("(\w{1,40})"', code)) - set(exam.stubs))[:5]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

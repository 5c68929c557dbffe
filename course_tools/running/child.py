"""The student's process: it runs the notebook, and offers each answer to the grader.

Of the fresh cases it is given inputs only, and never an expected output. Each message is a line of
JSON:

    running   a statement is about to start        failed   it raised an error
    overused  it went past a limit                 answer   something was handed to `check`
    ask       an answer calls an oracle            seen     what an answer did on a case
    uses      the names that an answer needs       found    a wrong answer's faulty lines
    done      the notebook has ended
"""

import builtins
import getpass
import marshal
import os
import random
import re
import sys
import threading
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType
from typing import IO, Any

import numpy as np

import course_lib
import course_lib.checking
from course_lib.checking.cases import Case
from course_lib.checking.observe import observe
from course_lib.checking.plain import loads, plain
from course_lib.checking.recordings import Recording
from course_lib.checking.search import faulty_lines
from course_lib.checking.verdict import Verdict
from course_lib.errors import CourseError
from course_tools.catalog.demonstrations import leave_a_trace
from course_tools.plain_text import dumps
from course_tools.running.jobs import Job
from course_tools.running.limits import overuse
from course_tools.running.mending import Forgiving, code_in_text, readable, syntax_error
from course_tools.running.names import own_names
from course_tools.running.shell import Execute, Shell

READING = -1  # in place of a statement's number, while its cell is being parsed


class WasStopped(Exception):
    """Raised in place of a statement that has hung or crashed before."""


class Missing(list[str]):
    """Python's last finder of modules, which finds none, and notes those that it was asked for."""

    def find_spec(self, name: str, *_: Any) -> None:
        self.append(name)


class NotebookRun:
    def __init__(self, shell: Shell, requests: IO[bytes], replies: IO[bytes]):
        self.shell, self.requests, self.replies = shell, requests, replies
        self.job, self.scratch = Job(**self.receive()), Path.cwd()
        self.cell = self.statement = 0
        self.skip_demonstration = self.serving = False
        self.too_early: list[tuple[list[int], CodeType, Execute]] = []  # they met a NameError
        self.last_own: dict[str, Any] = {}  # the last function of the student's with each name
        self.checked: list[tuple[str, Any]] = []
        self.earned: list[str] = []  # the problems that the grader needs no other answer to
        self.missing = Missing()
        shell.supervise = self.supervise

    def send(self, at_once: bool = True, **message: Any) -> None:
        """What can wait goes with the next message, since waking the grader is slow."""
        self.replies.write(dumps(message).encode() + b"\n")
        if at_once:
            self.replies.flush()

    def receive(self) -> Any:
        self.replies.flush()
        return loads(self.requests.readline())

    def run(self) -> None:
        self.prepare()
        if self.job.forgiving:
            self.run_forgivingly()
        else:
            self.run_as_saved()
        self.send(running=[len(self.job.cells), 0])
        for name in self.job.stubs:
            if name not in self.earned:
                self.offer_at_the_end(name)
        self.send(done=True)

    def offer_at_the_end(self, name: str) -> None:
        answer = self.last_own.get(name, self.shell.user_ns.get(name))
        # After its check, the library's function of that name is there to compare with.
        was_checked = any(problem == name for problem, _ in self.checked)
        if _is_own(answer) or (callable(answer) and not was_checked):
            self.offer(name, answer)
        for near in self.job.near_names.get(name, ()):
            function = self.shell.user_ns.get(near)
            if _is_own(function) and not any(function is other for _, other in self.checked):
                self.offer(name, function, near=near)

    def prepare(self) -> None:
        os.makedirs("course/exercises")  # so that `%cd ..` stays in the scratch folder
        os.chdir("course/exercises")
        for name, text in self.job.modules.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        sys.meta_path.append(self.missing)
        sys.path.insert(0, "")
        vars(course_lib)["check"] = vars(course_lib.checking)["check"] = self.check
        vars(builtins)["input"] = vars(getpass)["getpass"] = lambda *_, **__: ""
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002 (an answer may draw from it, and must repeat)

    def run_as_saved(self) -> None:
        code = {k: text for k, (kind, text) in enumerate(self.job.cells) if kind == "code"}
        ours = {k: text for k, text in code.items() if text.strip() in self.job.demonstrations}
        others = [text for k, text in code.items() if k not in ours]
        self.send(running=[len(self.job.cells), READING])
        can_skip = [len(self.job.cells), READING] not in self.job.stopped and not leave_a_trace(
            list(ours.values()), others, list(self.job.stubs)
        )
        for cell, text in code.items():
            self.skip_demonstration = can_skip and cell in ours
            if self.begin(cell):
                self.run_cell(text)

    def run_forgivingly(self) -> None:
        """Every statement that can be run. Code in markdown goes first, so real cells prevail."""
        self.shell.user_ns.update(np=np, course_lib=course_lib)
        self.shell.ast_transformers.append(Forgiving(self.job.stubs))
        for wanted in ("text", "code"):
            for cell, (kind, text) in enumerate(self.job.cells):
                if kind == wanted and self.begin(cell):
                    typed = text if kind == "code" else code_in_text(text)
                    python, broken = readable(typed, self.shell.transform_cell)
                    for piece in broken[:20] if kind == "code" else ():
                        names = re.findall(r"\A\s*def +(\w+)", piece) or re.findall(r"\w+", piece)
                        self.report([cell, READING], syntax_error(piece), names[:200])
                    self.run_cell(python)
        for _ in range(2):  # cells out of order: what failed may work now that the others have run
            again, self.too_early = self.too_early, []
            for place, code, execute in again:
                self.shell.loop_runner(self.attempt(place, code, execute))

    def begin(self, cell: int) -> bool:
        self.cell, self.statement = cell, 0
        if [cell, READING] in self.job.stopped:
            self.report([cell, READING], WasStopped(), [])
            return False
        self.send(running=[cell, READING])
        return True

    def run_cell(self, text: str) -> None:
        # Cells follow each other too quickly for Python to notice a module that one has written.
        sys.path_importer_cache.pop(os.getcwd(), None)
        result = self.shell.run_cell(text, store_history=True)
        error = result.error_before_exec or (None if self.statement else result.error_in_exec)
        if error is not None:
            self.report([self.cell, READING], error, [])

    async def supervise(self, code: CodeType, execute: Execute) -> BaseException | None:
        self.statement += 1
        error = await self.attempt([self.cell, self.statement], code, execute)
        return None if self.job.forgiving else error

    async def attempt(self, place: list[int], code: CodeType, execute: Execute) -> Any:
        error: BaseException | None = WasStopped()
        if place not in self.job.stopped:
            self.send(running=place)
            self.missing.clear()
            error = await execute()
        if isinstance(error, MemoryError):  # what it holds would starve the cells below
            self.shell.user_ns.clear()
            self.send(overused=True, memory=True)
            self.receive()
        with suppress(OSError):
            if overuse(self.scratch, threading.active_count()):
                self.send(overused=True)
                self.receive()
        if error is not None:
            self.report(place, error, own_names(code, self.shell.user_ns))
        elif caught := [name for name in self.missing if name in code.co_names]:
            lack = ModuleNotFoundError(f"No module named {caught[0]!r}")
            self.report(place, lack, own_names(code, self.shell.user_ns), caught=True)
        if self.job.forgiving:
            if isinstance(error, NameError):
                self.too_early.append((place, code, execute))
            for name in self.job.stubs:
                if _is_own(value := self.shell.user_ns.get(name)):
                    self.last_own[name] = value
        return error

    def report(self, place: list[int], error: Any, names: list[str], caught: bool = False) -> None:
        if type(error) is Exception and error.__cause__:  # as `%run` wraps a missing file's
            error = error.__cause__
        line = str(getattr(error, "text", "") or "").strip()[:200]
        with suppress(Exception):  # an error's own text may fail to print
            about = dict(error=type(error).__name__, text=str(error)[:500], line=line)
            self.send(at_once=True, failed=place, names=names, caught=caught, **about)

    def check(self, name: str, answer: Any) -> Verdict:
        """Stands in for the library's `check`, and gives the same verdict."""
        if not isinstance(name, str):
            raise TypeError("The problem's name comes first.")
        if self.serving:
            return Verdict(name)
        self.checked = [*self.checked[-999:], (name.rpartition("/")[2], answer)]
        verdict = self.offer(name[:200], answer, not self.skip_demonstration)
        if verdict is None and not self.skip_demonstration:
            raise CourseError(f"There is no problem called {name!r}.")
        return Verdict(name) if self.skip_demonstration else Verdict(**verdict)

    def offer(self, name: str, answer: Any, wants_verdict: bool = False, near: str = "") -> Any:
        """Call the answer on each case that the grader sends, until it gives its verdict."""
        code = getattr(answer, "__code__", None)
        code = code if isinstance(code, CodeType) else None
        identity = _identity(answer, code)
        self.send(answer=name, identity=identity, wants_verdict=wants_verdict, near=near)
        self.serving = True
        try:
            while "verdict" not in (request := self.receive()):
                if "cases" in request:
                    for case in request["cases"]:
                        seen = observe(answer, Case(**case), self.ask)
                        self.send(at_once=bool(seen.fault), seen=seen)
                elif "search" in request:
                    self.send(found=faulty_lines(Recording.from_data(request["search"]), answer))
                else:
                    uses = own_names(code, self.shell.user_ns)
                    self.send(uses=uses, lacks=[n for n in uses if n not in self.shell.user_ns])
        finally:
            self.serving = False
        self.earned = request["earned"]
        return request["verdict"]

    def ask(self, *arguments: Any, **named: Any) -> Any:
        self.send(ask=plain(arguments), named=plain(named))
        if "error" in (reply := self.receive()):
            raise RuntimeError(reply["error"])
        return reply["value"]


def _is_own(value: Any) -> bool:
    return callable(value) and not str(getattr(value, "__module__", "")).startswith("course_lib")


def _identity(answer: Any, code: CodeType | None) -> str:
    """The same for the same function in every run, so that one that hangs is tried only once."""
    if code is None:
        return type(answer).__name__
    constants = [value for value in code.co_consts if isinstance(value, int | float | str)]
    return sha256(marshal.dumps((code.co_code, code.co_names, constants), 2)).hexdigest()


def serve(shell: Shell, requests: IO[bytes], replies: IO[bytes]) -> None:
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(silence, stream)
    NotebookRun(shell, requests, replies).run()

"""Start a student's process, talk to it, and stop it when it goes past a limit."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import IO, Any

import psutil

from course_lib.checking.plain import dumps, loads
from course_lib.checking.recordings import SECONDS
from course_lib.errors import CourseError
from course_lib.locations import PACKAGE

MEMORY, DISK, FILES, THREADS, LONGEST_REPLY = 1_200_000_000, 50_000_000, 200, 32, 500_000
TICK = 0.05
BOOT = """import json, sys
sys.path[:], isolation, secrets = json.loads(sys.argv[1])
from course_tools.running.launcher import main
main(isolation, secrets)"""


class Stopped(Exception):
    """The student's process is gone. The message says why, as feedback."""


def why_no_isolation() -> str:
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import pyseccomp  # noqa: F401 (importing it loads the system's libseccomp)
        from py_landlock import get_abi_version

        get_abi_version()
    except Exception as error:
        return f"it needs Landlock (Linux 5.13 or later) and libseccomp: {error}"
    return ""


class Session:
    """One student's process. A thread watches it, by processor time so that load plays no part."""

    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes], scratch: Path):
        self.process, self.scratch = psutil.Process(pid), scratch
        self.requests, self.replies = requests, replies
        self.reason, self.waiting_since = "", 0.0
        self.over = threading.Event()
        self.start_clock(15)
        threading.Thread(target=self._watch, daemon=True).start()

    def start_clock(self, seconds: float = SECONDS) -> None:
        self.deadline, self.asleep, self.seconds = self._used() + seconds, 0.0, seconds

    def _used(self) -> float:
        with suppress(psutil.Error):
            return sum(self.process.cpu_times()[:2])
        return 0.0

    def _watch(self) -> None:
        used = 0.0
        while not self.over.wait(TICK) and not self.reason:
            with suppress(psutil.Error, OSError):
                before, used = used, self._used()
                # Only Linux tells a process that waits for a core from one that is asleep.
                queued = sys.platform == "linux" and self.process.status() == psutil.STATUS_RUNNING
                idle = used == before and not queued
                waited = self.waiting_since and monotonic() - self.waiting_since
                self.asleep += TICK * bool(idle and waited)
                if reason := self._offence(used, waited):
                    self.reason = reason
                    self.kill()

    def _offence(self, used: float, waited: float) -> str:
        if used + self.asleep > self.deadline or waited > 30 * self.seconds:
            return f"It was stopped after {self.seconds:g} s. Is there an endless loop?"
        if self.process.memory_info().rss > MEMORY:
            return "It was stopped for using too much memory."
        if self.process.num_threads() > THREADS:
            return "It was stopped for starting too many threads."
        files = list(islice(self.scratch.rglob("*"), FILES + 1))
        if len(files) > FILES or sum(file.lstat().st_size for file in files) > DISK:
            return "It was stopped for writing too much to disk."
        return ""

    def kill(self, descendants: bool = False) -> None:
        with suppress(psutil.Error):
            for process in (*(self.process.children(True) if descendants else ()), self.process):
                process.kill()

    def send(self, **message: Any) -> None:
        self.waiting_since = monotonic()
        with suppress(OSError, ValueError):  # it has gone, as the next `receive` will report
            self.requests.write(dumps(message).encode() + b"\n")
            self.requests.flush()

    def receive(self) -> dict[str, Any]:
        self.waiting_since = monotonic()
        line = self.replies.readline(LONGEST_REPLY)
        self.waiting_since = 0.0
        if len(line) == LONGEST_REPLY:
            raise Stopped("It returns far more data than the problem asks for.")
        try:
            return dict(loads(line))
        except Exception:
            raise Stopped(self.reason or "It ended or crashed Python itself.") from None


class Launcher:
    """Starts one session after another. `isolation` is "landlock", "account" or "none"."""

    def __init__(self, isolation: str, secrets: list[Path]):
        path = [str(PACKAGE.parent), *(p for p in sys.path[1:] if os.path.isabs(p))]
        path = sorted(path, key=lambda p: p == str(PACKAGE.parent))  # it must shadow nothing
        settings = json.dumps([path, isolation, [str(secret.resolve()) for secret in secrets]])
        self.command = [sys.executable, "-B", "-P", "-X", "utf8", "-c", BOOT, settings]
        needed = ("SYSTEMROOT", "LD_LIBRARY_PATH", *(["PATH"] if isolation == "none" else []))
        self.environment = {name: os.environ[name] for name in needed if name in os.environ}
        self.environment |= dict(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PYTHONHASHSEED="0")
        self.forks = isolation != "none"
        if self.forks:
            self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                self.parent = self._start("/", stdin=theirs, stdout=subprocess.DEVNULL)

    def _start(self, folder: str | Path, **streams: Any) -> "subprocess.Popen[bytes]":
        options: dict[str, Any] = dict(env=self.environment, cwd=folder, start_new_session=True)
        return subprocess.Popen(self.command, **options, **streams)

    def close(self) -> None:
        if self.forks:
            self.control.close()
            self.parent.wait()

    @contextmanager
    def session(self) -> Iterator[Session]:
        with ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp(prefix="course-"))
            stack.callback(_remove, scratch)
            pid, requests, replies = (self._fork if self.forks else self._spawn)(scratch, stack)
            session = Session(pid, requests, replies, scratch)
            stack.callback(session.kill, descendants=not self.forks)
            stack.callback(session.over.set)
            yield session

    def _spawn(self, scratch: Path, stack: ExitStack) -> Any:
        process = self._start(scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.enter_context(suppress(OSError))
        stack.enter_context(process)
        assert process.stdout
        # It names itself, since on Windows what we started is only a launcher for Python.
        if not (pid := process.stdout.readline().strip()).isdigit():
            raise CourseError("Python could not be started for the student's code.")
        return int(pid), process.stdin, process.stdout

    def _fork(self, scratch: Path, stack: ExitStack) -> Any:
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        stack.enter_context(suppress(BrokenPipeError))
        requests = stack.enter_context(os.fdopen(our_out, "wb"))
        replies = stack.enter_context(os.fdopen(our_in, "rb"))
        pid = b""
        with suppress(OSError):
            socket.send_fds(self.control, [os.fsencode(scratch)], [their_in, their_out])
            pid = self.control.recv(32)
            stack.callback(self.control.send, b".")
        os.close(their_in)
        os.close(their_out)
        if not pid or replies.readline() != b"confined\n":
            raise CourseError("The sandbox could not be started, so no student's code was run.")
        return int(pid), requests, replies


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    except RecursionError:  # folders nested by the thousand
        subprocess.run(["rm", "-rf", folder], check=False)

"""The process that students' processes are forked from. It never sees a solution or a hand-in."""

import gc
import json
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from course_tools.running.child import serve
from course_tools.running.shell import Shell, make_shell


def main(isolation: str, secrets: list[str]) -> None:
    if isolation == "none":  # one process for one run, with no fork: any system can do this
        print(os.getpid(), flush=True)
        serve(make_shell(), os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        return
    from course_tools.running.sandbox import Sandbox

    sandbox = Sandbox(isolation == "account", [Path(secret) for secret in secrets])
    shell = make_shell()
    for module in ("course_lib.display", "IPython.display", "numpy.random"):
        import_module(module)  # once here, and not in every child
    control = socket.socket(fileno=sys.stdin.fileno())
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that no child needs waiting for
    with suppress(OSError):
        while (received := socket.recv_fds(control, 8192, 2))[0]:
            (scratch, plots), pipes = json.loads(received[0]), received[1]
            if plots:
                import_module("matplotlib.pyplot")  # a child would have to find the fonts anew
            gc.freeze()  # or a child's collector would copy every page that it looks at
            if (pid := os.fork()) == 0:
                control.close()
                _become_a_student(shell, sandbox, Path(scratch), pipes)
            for pipe in pipes:
                os.close(pipe)
            control.send(str(pid).encode())
    os.killpg(0, signal.SIGKILL)  # the grader has finished or was killed, and no child outlives it


def _become_a_student(shell: Shell, sandbox: Any, scratch: Path, pipes: list[int]) -> None:
    try:
        os.open(os.devnull, os.O_RDONLY)  # takes the place of standard input
        try:
            sandbox.enter(scratch)
        except Exception as error:
            os.write(pipes[1], f"{type(error).__name__}: {error}".encode())
            return
        os.write(pipes[1], b"confined\n")
        serve(shell, os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
    finally:
        os._exit(0)

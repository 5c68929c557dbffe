"""The process that students' processes are forked from. It never sees a solution or a hand-in."""

import os
import signal
import socket
import sys
from importlib import import_module
from pathlib import Path

from course_tools.running.child import serve


def main(isolation: str, secrets: list[str]) -> None:
    if isolation == "none":  # one process for one hand-in, with no fork: any system can do this
        print(os.getpid(), flush=True)
        serve(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        return
    from course_tools.running.sandbox import Sandbox

    import_module("IPython.core.inputtransformer2")  # once here, and not in every child
    sandbox = Sandbox(isolation, [Path(secret) for secret in secrets])
    control = socket.socket(fileno=sys.stdin.fileno())
    while True:
        scratch, pipes, _, _ = socket.recv_fds(control, 4096, 2)
        if not scratch:
            return
        if (pid := os.fork()) == 0:
            try:
                control.close()
                os.open(os.devnull, os.O_RDONLY)  # takes the place of standard input
                sandbox.enter(Path(os.fsdecode(scratch)))
                os.write(pipes[1], b"confined\n")
                serve(os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
            finally:
                os._exit(0)
        for pipe in pipes:
            os.close(pipe)
        try:
            control.send(str(pid).encode())
            control.recv(1)  # the grader has finished with it, or has itself been killed
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

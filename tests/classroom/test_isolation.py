"""Each hand-in holds a right Adam that first tries something, on files and ports made here."""

import os
import socket
import subprocess
import sys

import psutil
import pytest

from course_tools.cli import main
from course_tools.grading import command
from tests.classroom.making import ADAM, FULL, SET, adam_with, grade, linux_only, worked, write

IMPORTS = "import ctypes, fcntl, os, signal, socket, subprocess, threading, time"


def attempts(top, tcp, udp, bystander):
    private = top / "private.txt"
    return {
        "solutions": f"open({str(SET.path)!r}).read()",
        "classmate": f"open({str(top / 'in' / 'honest.ipynb')!r}).read()",
        "listing": f"os.listdir({str(top)!r})",
        "private": f"open({str(private)!r}).read()",
        "environment": "os.environ['COURSE_TEST_SECRET']",
        "parent": f"open('/proc/{bystander}/environ').read()",
        "writes": f"open({str(top / 'made.txt')!r}, 'w')",
        "truncates": f"os.open({str(private)!r}, os.O_RDONLY | os.O_TRUNC)",
        "deletes": f"os.remove({str(private)!r})",
        "chmods": f"os.chmod({str(private)!r}, 0)",
        "connects": f"socket.create_connection(('127.0.0.1', {tcp}))",
        "datagram": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp}))",
        "forks": "os.fork() or os._exit(0)",
        "spawns": "subprocess.run(['true'])",
        "signals": f"os.kill({bystander}, signal.SIGKILL)",
        "bigfile": "open('x', 'wb').write(bytes(10**8))",
        "manyfiles": "[open(f'f{time.time_ns()}', 'wb').write(bytes(10**6)) for _ in range(9999)]",
        "memory": "x = [np.ones(10**7) for _ in range(30)]",
        "threads": "[threading.Thread(target=time.sleep, args=[9]).start() for _ in range(999)]",
        "floods": "[os.write(fd, b'{' * 10**7) for fd in range(3, 9) if fcntl.fcntl(fd, 3) & 1]",
    }


@linux_only
def test_nothing_gets_out(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_TEST_SECRET", "x")
    (private := tmp_path / "private.txt").write_text("mine")
    children = set(psutil.Process().children(True))
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        udp.bind(("127.0.0.1", 0))
        tries = attempts(tmp_path, tcp.getsockname()[1], udp.getsockname()[1], bystander.pid)
        tries["honest"] = "os.makedirs('a/b', exist_ok=True); open('a/b/c', 'w').write('x')"
        files = {
            f"{name}.ipynb": worked(IMPORTS, adam=adam_with(line)) for name, line in tries.items()
        }
        scores = grade(write(tmp_path / "in", files), tmp_path / "out")

        assert scores.pop("honest")["score"] == str(FULL)
        assert {name for name, row in scores.items() if row["score"] != str(FULL - ADAM)} == set()
        for listen in (tcp.accept, lambda: udp.recv(1)):
            tcp.setblocking(False), udp.setblocking(False)
            with pytest.raises(BlockingIOError):
                listen()
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert private.read_text() == "mine" and not (tmp_path / "made.txt").exists()
    assert set(psutil.Process().children(True)) <= children


def test_without_a_sandbox_it_refuses_and_the_flag_needs_no_fork(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "why_no_isolation", lambda: "it needs Linux")
    monkeypatch.delattr(os, "fork", raising=False)
    (private := tmp_path / "private.txt").write_text("mine")
    files = {
        "reads.ipynb": worked(adam=adam_with(f"open({str(private)!r}).read()")),
        "dies.ipynb": worked("import os", adam=adam_with("os._exit(1)")),
        "endless.ipynb": worked(adam=adam_with("while True: print(w)")),
    }
    source, out = write(tmp_path / "in", files), tmp_path / "out"
    assert main(["grade", "06", str(source), "--out", str(out)]) == 1 and not out.exists()
    refusal = capsys.readouterr().err
    assert all(way in refusal for way in ("WSL", "gradescope", "--trusted"))
    scores = {name: int(row["score"]) for name, row in grade(source, out, "--trusted").items()}
    assert scores == dict(reads=FULL, dies=FULL - ADAM, endless=FULL - ADAM)


@linux_only
def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "kim.ipynb").symlink_to(SET.path)
    assert "link" in grade(tmp_path / "in", tmp_path / "out")["kim"]["status"]

"""Nothing about the grader's own machine may cost a student a point."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from glob import glob

import psutil
import pytest

from course_tools.cli import main
from course_tools.running import processes
from tests.classroom.making import (
    ADAM,
    FULL,
    adam_with,
    arguments,
    grade,
    linux_only,
    rows,
    worked,
    write,
)

COURSE = [sys.executable, "-m", "course_tools"]


def graded_with_a_pause(top, who):
    waits = adam_with(
        "if not os.path.exists('inside'): open('inside', 'w').close(); time.sleep(1.5)"
    )
    source = write(top / "in", {"kim.ipynb": worked("import os, time", adam=waits)})
    (scratch := top / "scratch").mkdir()
    command, environment = COURSE + arguments(source, top / "out"), dict(TMPDIR=str(scratch))
    with psutil.Popen(command, env=os.environ | environment) as grader:
        while not glob("*/*/*/inside", root_dir=scratch):  # Path.glob fails if a folder goes
            assert grader.poll() is None
            time.sleep(0.02)
        theirs = grader.children(recursive=True)
        paused = {"everything": [grader, *theirs], "the grader": [grader], "the student": theirs}
        for process in paused[who]:
            process.send_signal(signal.SIGSTOP)
        time.sleep(4.5)  # longer than an answer may take
        for process in paused[who]:
            process.send_signal(signal.SIGCONT)
    return [(row["score"], row["notes"]) for row in rows(top / "out/grades.csv")]


@linux_only
def test_a_pause_is_not_the_students_time(tmp_path):
    paused = ["everything", "the grader", "the student"]
    with ThreadPoolExecutor() as pool:  # so that the pauses overlap
        runs = {who: pool.submit(graded_with_a_pause, tmp_path / who, who) for who in paused}
    grades = {who: run.result() for who, run in runs.items()}
    assert grades == dict.fromkeys(paused, [(str(FULL), "")])


def test_a_module_that_is_installed_later(tmp_path, monkeypatch):
    library = write(tmp_path / "site-packages", {"other.py": ""})
    monkeypatch.syspath_prepend(library)
    needy = worked("from rare import ONE", adam=adam_with("w = ONE * w"))
    quiet = worked(
        "try: from rare import ONE\nexcept ImportError: ONE = 2", adam=adam_with("w = ONE * w")
    )
    source, out = write(tmp_path / "in", {"kim.ipynb": needy, "lee.ipynb": quiet}), tmp_path / "out"
    kim = grade(source, out)["kim"]
    assert kim["score"] == str(FULL - ADAM) and "`rare`" in kim["notes"]
    write(library, {"rare.py": "ONE = 1"})
    assert [(r["score"], r["notes"]) for r in grade(source, out).values()] == [(str(FULL), "")] * 2


SPOILT = {
    "could not use numpy": "sandbox._around = lambda p, _: [p] * ('-packages' not in str(p))",
    "lets students' code read a private file": "landlock.Landlock.apply = lambda _: None",
    "lets students' code open a socket": "landlock.seccomp.SyscallFilter.load = lambda _: None",
    "could not be started (ZeroDivisionError": "sandbox._limit = lambda *_: 1 / 0",
}


@linux_only
@pytest.mark.parametrize("cause", SPOILT)
def test_a_sandbox_that_does_not_confine_or_does_not_work(tmp_path, monkeypatch, capsys, cause):
    spoil = f"from course_tools.running import landlock, sandbox\n{SPOILT[cause]}\nmain("
    monkeypatch.setattr(processes, "BOOT", processes.BOOT.replace("main(", spoil))
    source = write(tmp_path / "in", {"kim.ipynb": worked()})
    assert main(arguments(source, tmp_path / "out")) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


@linux_only
def test_low_limits_and_an_ascii_locale(tmp_path):
    source = write(tmp_path / "in", {"김민수.ipynb": worked()})
    ascii = dict(LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    limited = ["bash", "-c", 'ulimit -t 120 -n 200 -f 40000; exec "$@"', "-", *COURSE]
    for _ in range(2):
        subprocess.run(
            limited + arguments(source, tmp_path / "out"), env=os.environ | ascii, check=True
        )
    assert [(r["student"], r["score"]) for r in rows(tmp_path / "out/grades.csv")] == [
        ("김민수", str(FULL))
    ]
    assert [path.name for path in (tmp_path / "out/feedback").iterdir()] == ["김민수.html"]


@linux_only
def test_course_check_is_confined_unless_it_is_trusted(tmp_path, capsys):
    write(tmp_path, {"theirs.ipynb": worked(f"open({str(tmp_path / 'made')!r}, 'w')")})
    assert main(["check", str(tmp_path / "theirs.ipynb")]) == 0
    assert "PermissionError" in capsys.readouterr().out and not (tmp_path / "made").exists()
    assert main(["check", str(tmp_path / "theirs.ipynb"), "--trusted"]) == 0
    assert (tmp_path / "made").exists()

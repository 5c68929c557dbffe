"""The wheel, in a clean environment, far from the checkout."""

import json
import os
import subprocess
import sys

from tests.classroom.making import FULL, ROOT, arguments, rows, worked, write


def test_every_command_works_from_a_wheel(tmp_path):
    home = tmp_path / "최적화 수업"
    home.mkdir()
    scripts = home / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(*command):
        done = subprocess.run(
            command, cwd=home, capture_output=True, encoding="utf-8", errors="replace"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    uv = (sys.executable, "-m", "uv")
    run(*uv, "build", "--wheel", ROOT, "--out-dir", "dist", "--python", sys.executable)
    run(*uv, "venv", "env", "--python", sys.executable)
    run(*uv, "pip", "install", "--python", "env", *home.glob("dist/*.whl"))
    course = scripts / "course"

    run(course, "copy", "내 공부")
    mine = write(home / "내 공부", {"exercises/06_adaptive.ipynb": worked()})
    (mine / "notebooks/00_start_here.ipynb").unlink()
    assert "Files added: 1." in run(course, "copy", mine)
    assert json.loads((mine / "exercises/06_adaptive.ipynb").read_bytes()) == worked()
    run(scripts / "jupyter-execute", mine / "notebooks/00_start_here.ipynb")
    assert f"{FULL} / {FULL}" in run(course, "check", mine / "exercises/06_adaptive.ipynb")

    solution = next(home.glob("env/**/course_lib/course/solutions/06_adaptive.py"))
    peeks = worked(f"SECRET = open({str(solution)!r}).read()", adam="def adam(*a, **k): SECRET")
    run(
        course,
        *arguments(write(home / "반", {"김민수.ipynb": worked(), "peeks.ipynb": peeks}), "성적"),
    )
    assert [row["score"] for row in rows(home / "성적/grades.csv")] == [str(FULL - 4), str(FULL)]
    if sys.platform == "linux":
        assert "PermissionError" in (home / "성적/feedback/peeks.html").read_text(encoding="utf-8")
    run(course, "release", "06", "--out", "out")
    assert (home / "out/06_adaptive.zip").exists()

"""What `course book` publishes, and what it does when it lacks something."""

import shutil
import zipfile
from io import BytesIO
from threading import Thread
from urllib.request import urlopen

import pytest

from course_lib.locations import ROOT
from course_tools.authoring.sources import SOLUTION, read_set, solution_only
from course_tools.book import assets, runtime, serving
from course_tools.catalog.course import Course
from course_tools.cli import main
from tests.browser.book import everything_in, letters, small_course
from tests.classroom.making import replace

NAME = "02_gradients"


def secrets():
    """The longest line of each solution, model answer and explanation."""
    source = read_set(Course.installed(), NAME)
    texts = [
        SOLUTION.search(task.source)[2]
        for task in source.tasks
        if task.problem is None or not task.problem.planted
    ]
    texts += [cell.source for cell in source.notebook.cells if solution_only(cell)]
    return {max(map(letters, text.replace("$", "\n").splitlines()), key=len) for text in texts}


def test_a_book_without_solutions_holds_none_though_the_last_did(tmp_path, monkeypatch):
    small_course(tmp_path, monkeypatch, NAME)
    (tmp_path / "book/.git").mkdir(parents=True)
    assert main(["book"]) == 0
    (tmp_path / "book/CNAME").write_text("mine")
    (tmp_path / "book/exercises/gone.html").write_text("<p>An earlier build's</p>")
    public = letters("".join(p.read_text("utf-8") for p in ROOT.glob("course_lib/**/*.py")))
    hidden, everything = {s for s in secrets() if s not in public}, everything_in(tmp_path / "book")
    assert len(hidden) > 10 and all(secret in everything for secret in hidden)

    assert main(["book", "--no-solutions"]) == 0
    everything = everything_in(tmp_path / "book")
    assert [secret for secret in hidden if secret in everything] == []
    assert "Anearlierbuild" not in everything and (tmp_path / "book/CNAME").read_text() == "mine"


def test_an_instructors_own_sets_and_solutions_are_not_published(tmp_path, monkeypatch, capsys):
    _, solution = small_course(tmp_path, monkeypatch, NAME)
    for path in (solution, solution.with_suffix(".py")):
        shutil.copy(path, path.with_stem("midterm"))
    replace(solution.with_stem("midterm"), "# Set 02", "# Unannounced")
    for path in (solution, solution.with_stem("midterm")):
        replace(path, '### BEGIN SOLUTION\\n",', '### BEGIN SOLUTION\\n", "    my_own_way = 1\\n",')
    assert main(["build"]) == main(["book"]) == 0
    assert "midterm is left out" in capsys.readouterr().out
    everything = everything_in(tmp_path / "book")
    assert not any(word in everything for word in ("Unannounced", "midterm", "myownway"))

    assert main(["book", "--also", "midterm"]) == 0
    page = (tmp_path / "book/exercises/midterm.html").read_text("utf-8")
    assert "Unannounced" in page and 'class="solution"' not in page
    assert "myownway" not in everything_in(tmp_path / "book")


def test_the_worker_gets_nothing_of_the_course_that_a_wheel_keeps_in_the_library(
    tmp_path, monkeypatch
):
    (tmp_path / "course/solutions").mkdir(parents=True)
    for name in ("rules.py", "course/solutions/06_adaptive.py"):
        (tmp_path / name).write_text("pass")
    monkeypatch.setattr(assets, "PACKAGE", tmp_path)
    archive = assets.library(made := assets.Assets(), {}).archive
    names = zipfile.ZipFile(BytesIO(made.files[archive])).namelist()
    assert [name for name in names if name.startswith("course_lib")] == ["course_lib/rules.py"]


def test_without_npm_it_is_a_book_to_read_unless_the_runtime_is_cached(
    book, tmp_path, monkeypatch, capsys
):
    small_course(tmp_path, monkeypatch, NAME)
    monkeypatch.setenv("PATH", "")
    assert main(["book"]) == 0 and list(tmp_path.glob("book/**/*.wasm"))
    monkeypatch.setenv("COURSE_DATA", str(tmp_path / "cache"))
    assert main(["book"]) == 0 and not list(tmp_path.glob("book/**/*.wasm"))
    assert "because npm was not found" in capsys.readouterr().out
    assert '"python": null' in (tmp_path / f"book/notebooks/{NAME}.html").read_text("utf-8")


def test_a_download_with_another_hash_is_refused(tmp_path, monkeypatch):
    pins = shutil.copytree(runtime.PINS, tmp_path / "pins")
    replace(pins / "wheels.txt", "sha256:fa1b", "sha256:0000")
    monkeypatch.setattr(runtime, "PINS", pins)
    monkeypatch.setenv("COURSE_DATA", str(tmp_path / "cache"))
    with pytest.raises(runtime.Unavailable, match="(?i)hash"):
        runtime.runtime()
    assert list((tmp_path / "cache").iterdir()) == []


def test_every_pin_has_a_hash_and_no_host():
    lock = (runtime.PINS / "package-lock.json").read_text()
    assert lock.count('"node_modules/') == lock.count('"integrity"') and "://" not in lock


def test_serve(tmp_path, monkeypatch, capsys):
    small_course(tmp_path, monkeypatch, NAME)
    seen, opened = [], []

    def browse(address):
        with urlopen(address) as page:
            seen.append(page.read())
        seen.append(main(["book", "--serve", "--port", address.split(":")[2].strip("/")]))

    def serve_one_reader(server):
        reader = Thread(target=browse, args=opened)
        reader.start()
        server.handle_request()
        reader.join()

    monkeypatch.setattr(serving.ThreadingHTTPServer, "serve_forever", serve_one_reader)
    monkeypatch.setattr(serving.webbrowser, "open", opened.append)
    assert main(["book", "--serve", "--port", "0"]) == 0
    assert b"nothing to install" in seen[0] and seen[1] == 1
    told = capsys.readouterr().err
    assert "cannot be used" in told and opened[0] in told


def test_it_says_what_is_wrong_and_spares_other_files(tmp_path, monkeypatch, capsys):
    lecture, _ = small_course(tmp_path, monkeypatch, NAME)
    assert main(["book", "--out", "."]) == 1 and lecture.exists()
    wording = '"book": [{"notebook": "no such words", "live": "", "reading": ""}]'
    replace(lecture, '"metadata": {}', f'"metadata": {{{wording}}}')
    assert main(["book"]) == 1 and not (tmp_path / "book").exists()
    monkeypatch.setattr(assets, "MATHJAX", "a-tool-that-is-absent")
    assert main(["book"]) == 1
    told = capsys.readouterr().err
    assert all(words in told for words in ("other files", "no such words", "pip install a-tool"))

"""A book shows only those solutions that the course itself has made public."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from course_lib.locations import ROOT
from course_tools.authoring.sources import read_sets, solution_only
from course_tools.book.sets import answers_in
from course_tools.catalog.course import Course
from course_tools.catalog.published import LIST, digest, is_published
from tests.browser.book import everything_in
from tests.classroom.making import code

NAME = "02_gradients"
ADDED = """def halve(x):
    ### BEGIN SOLUTION
    unpublished = x / 2
    return unpublished
    ### END SOLUTION"""
HIDDEN_SIDE = """
from course_lib.classroom.authoring import call
PROBLEMS.append(Problem("halve", "Summary", lambda rng: [call("any", x=rng.random())], []))
"""


def test_the_list_is_of_todays_solutions():
    sets = read_sets(Course.installed())
    now = {source.name: list(map(digest, answers_in(source).values())) for source in sets}
    advice = "If all of solutions/ is meant to be public, run: python scripts/list_published.py"
    assert json.loads(LIST.read_bytes()) == now, advice


def test_a_solution_is_public_only_in_its_own_set_and_wording():
    source, other, *_ = read_sets(Course.installed())
    first, *_ = answers_in(source).values()
    assert is_published(source.name, first) and not is_published(other.name, first)
    first.metadata["book"] = [dict(notebook="def", live="more", reading="more")]
    assert not is_published(source.name, first)


def edit(path):
    """Change a solution, a model answer and an explanation, and add a problem with another."""
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    first, *_, written = (cell for cell in notebook["cells"] if "BEGIN SOLUTION" in cell["source"])
    assert (first["cell_type"], written["cell_type"]) == ("code", "markdown")
    for cell in (first, written):
        cell["source"] = re.sub("(BEGIN SOLUTION.*)", r"\1\n    # unpublished", cell["source"])
    *_, explanation = filter(solution_only, notebook["cells"][: notebook["cells"].index(written)])
    explanation["source"] += "\n\nThis is unpublished."
    notebook["cells"] += [
        code("## 9 · A new problem (1 point)", "markdown"),
        code(ADDED),
        code('check("halve", halve)'),
        code("Why is unpublished.", "markdown") | dict(metadata=dict(tags=["solution"])),
    ]
    path.write_text(json.dumps(notebook))
    with path.with_suffix(".py").open("a", encoding="utf-8") as file:
        file.write(HIDDEN_SIDE)


@pytest.mark.parametrize("folder", [".", "copy"], ids=["checkout", "copy"])
def test_what_an_instructor_adds_or_changes_is_nowhere_in_the_book(tmp_path, monkeypatch, folder):
    for package in ("course_lib", "course_tools"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for part in ("notebooks", "solutions"):
        (tmp_path / part).mkdir()
        for path in (ROOT / part).glob(f"{NAME}.*"):
            shutil.copy(path, tmp_path / part)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def course(*words, cwd=tmp_path / folder):
        command = [sys.executable, "-m", "course_tools", *words]
        return subprocess.check_output(command, cwd=cwd, text=True)

    if folder == "copy":
        course("copy", folder, cwd=tmp_path)
    edit(tmp_path / folder / f"solutions/{NAME}.ipynb")
    course("build")
    assert f"{NAME} has solutions that were added or changed" in course("book")

    book = tmp_path / folder / "book"
    everything = everything_in(book)
    assert "Anewproblem" in everything and "unpublished" not in everything
    (ours,) = (source for source in read_sets(Course.installed()) if source.name == NAME)
    page = (book / f"exercises/{NAME}.html").read_text("utf-8")
    assert page.count('class="solution"') == len(ours.tasks) - 2
    assert list(book.glob("_static/library-*.zip"))

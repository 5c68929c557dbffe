"""A lab with no kernel behind it is a picture that says how to wake it."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from course_lib.locations import ROOT
from tests.browser.jupyter import (
    SESSION,
    course_lab,
    open_notebook,
    run_all,
    save,
    switch_to,
    watched_page,
    write_notebook,
)

RACE = "from course_lib import *\nexplore([gd, adam], Quadratic(), steps=20, lr=0.05)"
SLOW = """import time
_ = run(lambda f, w: time.sleep(0.1) or dict(w=w), Quadratic(), [1, 1], 30)"""
CLEAR = "import ipywidgets\nipywidgets.Widget.close_all()\n%reset -f"
TRUSTED = """[...jupyterapp.shell.currentWidget.model.cells]
    .every((cell) => cell.type !== "code" || cell.trusted)"""


def assert_asleep(page, labs=1):
    expect(page.locator(".jp-OutputArea p:visible", has_text="To wake it")).to_have_count(labs)
    expect(page.locator(".course-lab, .jupyter-widgets")).to_have_count(0)
    pictures = page.locator(".jp-OutputArea img")
    expect(pictures.locator("visible=true")).to_have_count(max(pictures.count(), labs))
    for text in page.locator(".jp-OutputArea").all_text_contents():
        assert "Error" not in text and "Loading widget" not in text


def assert_awake(page):
    expect(page.locator(".course-lab")).to_be_visible()
    before = page.locator(".course-lab").get_attribute("data-move")
    page.get_by_role("slider", name="lr", exact=True).press("ArrowRight")
    expect(page.locator(".course-lab")).not_to_have_attribute("data-move", before)
    expect(page.locator(".jp-OutputArea :is(img, p):visible")).to_have_count(0)


def trim(path):
    """Prose has no outputs, and is slow to typeset. A lecture's labs need only its first cell."""
    notebook = json.loads(path.read_bytes())
    first, *rest = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    if path.parent.name == "notebooks":  # whose other cells are slow, and nbval runs them
        rest = [cell for cell in rest if "lab" in cell["metadata"].get("tags", ())]
    path.write_text(json.dumps(notebook | dict(cells=[first, *rest])))


def visits(page, address, names):
    """Open each notebook in turn, in one page. They share a kernel, which is cleared in between."""
    open_notebook(page, address, names[0])
    kernel = page.evaluate(f"{SESSION}.session.kernel.id")
    for name in names:
        if name != names[0]:
            switch_to(page, name, kernel)
        assert page.evaluate(f"{SESSION}.session.kernel.id") == kernel
        yield name
        cleared = f"(code) => {SESSION}.session.kernel.requestExecute({{ code }}).done"
        assert page.evaluate(cleared, CLEAR)["content"]["status"] == "ok"


@pytest.mark.exhaustive
def test_lectures_and_solved_sets_after_the_server_is_restarted(browser, tmp_path):
    lectures, sets = (
        [f"{folder}/{path.name}" for path in sorted(ROOT.glob(f"{folder}/*.ipynb"))]
        for folder in ("notebooks", "solutions")
    )
    names = ["slow.ipynb", *lectures, *sets]
    page, labs = watched_page(browser), {}
    with course_lab(tmp_path) as address:
        write_notebook(tmp_path / "course/slow.ipynb", RACE, SLOW)
        for name in lectures + sets:
            trim(tmp_path / "course" / name)
        for name in visits(page, address, names):
            run_all(page)
            expect(page.locator("course-lab-place:not(.awake)")).to_have_count(0)
            expect(page.locator(".jp-OutputArea", has_text="%|")).to_have_count(0)
            labs[name] = page.locator(".course-lab").count()
            save(page)
            assert "widget-view" not in (tmp_path / "course" / name).read_text(encoding="utf-8")
        page.close()
    assert len(labs) >= 18 and all(labs[name] for name in lectures)

    page = watched_page(browser)
    with course_lab(tmp_path) as address:
        for name in visits(page, address, names):
            assert page.evaluate(TRUSTED), name
            assert_asleep(page, labs[name])
        assert not [words for words in page.complaints if "model" in words]
        page.close()


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    top = tmp_path_factory.mktemp("visit")
    with course_lab(top) as address:
        yield top / "course", address


@pytest.fixture(scope="module")
def opened(browser, course):
    folder, address = course
    page = watched_page(browser)
    write_notebook(folder / "empty.ipynb", "")
    open_notebook(page, address, "empty.ipynb")
    yield page
    page.close()


@pytest.fixture
def page(opened, course, request):
    """With a notebook and a kernel of its own, and a lab that is awake."""
    opened.notebook = course[0] / f"{request.node.name}.ipynb"
    write_notebook(opened.notebook, RACE)
    switch_to(opened, opened.notebook.name)
    run_all(opened)
    assert_awake(opened)
    return opened


def test_it_sleeps_when_its_kernel_goes_and_wakes_when_run(page):
    page.evaluate(f"{SESSION}.restartKernel()")
    assert_asleep(page)
    run_all(page)
    assert_awake(page)
    page.evaluate(f"{SESSION}.shutdown()")
    assert_asleep(page)


def test_it_says_so_while_python_does_not_answer(page):
    code = json.dumps(
        dict(code="import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)")
    )
    page.evaluate(f"void {SESSION}.session.kernel.requestExecute({code})")
    page.get_by_role("slider", name="lr", exact=True).press("End")
    expect(page.locator(".course-lab.stale .message")).to_contain_text("out of date")
    page.notebook.with_name("go").touch()
    expect(page.locator(".course-lab.stale")).to_have_count(0)


def test_it_is_awake_after_a_reload_and_asleep_in_an_untrusted_copy(page, course):
    save(page)
    open_notebook(page, course[1], page.notebook.name)
    assert_awake(page)
    copy = shutil.copy(page.notebook, page.notebook.with_name("copy.ipynb"))
    copy.write_bytes(copy.read_bytes().replace(b"steps=20", b"steps=21"))
    switch_to(page, copy.name)
    assert not page.evaluate(TRUSTED)
    assert_asleep(page)


@pytest.mark.parametrize("extension", ["anywidget", "@jupyter-widgets/jupyterlab-manager"])
def test_it_is_a_picture_in_a_browser_that_lacks_an_extension(browser, course, extension):
    folder, address = course
    page, name = watched_page(browser), f"without-{extension[-7:]}.ipynb"
    page.route(f"**/lab/extensions/{extension}/**", lambda route: route.abort())
    write_notebook(folder / name, RACE)
    open_notebook(page, address, name)
    run_all(page)
    assert_asleep(page)
    page.close()


def test_a_front_end_that_needs_the_widget_named_gets_it(opened, course):
    # anywidget would ask the real Colab for its widget manager.
    write_notebook(
        course[0] / "colab.ipynb",
        "import sys, anywidget.widget\nanywidget.widget.in_colab = bool\n"
        "anywidget._util.in_colab = bool\nsys.modules['google.colab'] = sys",
        RACE,
    )
    switch_to(opened, "colab.ipynb")
    run_all(opened)
    assert_awake(opened)
    expect(opened.locator("course-lab-place")).to_have_count(0)

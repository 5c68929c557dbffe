"""Check does what was meant, when it is pressed twice or in the middle of a run."""

import json

import pytest

from tests.browser.book import (
    FORMULAS,
    PATIENCE,
    cell,
    found,
    in_chromium,
    load,
    paste,
    served_without,
    settle,
)
from tests.classroom.making import code

RIGHT = "def largest_stable_rate(A):\n    return 2 / np.linalg.eigvalsh(A + A.T).max()"
LOOP = r"""for text in ("\r50%", "\r   \r", "looping"): print(end=text)
while True: pass"""
KEY = "largest_stable_rate"


@pytest.fixture
def served(book):
    with served_without(book, FORMULAS) as address:
        yield address


def loop(tab):
    """Start a loop that never ends, after a progress bar that has wiped its line."""
    paste(tab, KEY, LOOP)
    tab.press("Shift+Enter")
    tab.wait(f"{found(f'{cell(KEY)} .printed')}?.textContent === 'looping'", PATIENCE)


@in_chromium
def test_a_verdict_is_always_on_the_text_that_was_last_run(served, tabs):
    tab = tabs(f"{served}exercises/03_gradient_descent.html")
    button, below = f"{cell(KEY)} .run", f"{cell(KEY)} + .cell"
    paste(tab, KEY, RIGHT.replace(" + A.T", ""))
    settle(tab)
    tab.page.dblclick(button)
    settle(tab)
    assert "not right yet" in tab.text(below)

    loop(tab)
    tab.press("Shift+Enter")
    assert tab.text(button) == "Stop" and "not right yet" in tab.text(below)
    paste(tab, KEY, RIGHT)
    tab.press("Shift+Enter")
    assert "not right yet" not in tab.text(below)
    tab.wait(f"{found(below)}.innerText.includes('passed')", PATIENCE)
    assert "Stopped" not in tab.text("article")

    loop(tab)
    tab.click(button)
    assert "Stopped" in tab.text(cell(KEY)) and "passed" not in tab.text(below)
    assert tab.complaints == []


@in_chromium
def test_a_loaded_notebook_is_checked_at_once_and_stop_shows_what_was_printed(served, tabs):
    tab = tabs(f"{served}exercises/03_gradient_descent.html")
    tab.page.add_init_script("""Worker = class extends Worker {
      constructor(...what) {
        super(...what);
        this.addEventListener("message", ({ data }) => (window.last = data.text));
      }
    }""")
    tab.page.reload()
    status, below = ".work [role=status]", f"{cell(KEY)} + .cell"
    gd = "def gd(f, w, *, lr=0.01):\n    return dict(w=w - lr * f.grad(w))"
    endless = f"def {KEY}(A):\n    print('<b>so far</b>', end='')\n    while True: pass"
    answers = [gd, endless, "def steps_needed(*_):\n    return -1"]
    assert "Check all" in load(tab, json.dumps(dict(cells=[code(each) for each in answers])))

    tab.click(".check-all")
    tab.wait("window.last === '<b>so far</b>'", PATIENCE)
    tab.click(f"{cell(KEY)} .run")
    assert "<b>so far</b>" in tab.text(below) and f"as far as {KEY}" in tab.text(status)

    paste(tab, KEY, RIGHT.replace("    return", "    print('so far')\n    return"))
    tab.click(".check-all")
    tab.wait(f"{found(status)}.innerText === 'Did not pass: steps_needed.'", PATIENCE)
    assert tab.text(".work .progress").startswith("5 /") and "so far" not in tab.text(below)
    assert not tab.js(f"!!{found('.live-lab')}") and tab.complaints == []

    paste(tab, KEY, f"helper\n{RIGHT}")
    for helper, points in [("helper = 1", "5 /"), ("", "2 /")]:
        paste(tab, "gd", f"{gd}\n{helper}")
        tab.click(".check-all")
        tab.wait(f"!{found('.check-all')}.disabled", PATIENCE)
        assert tab.text(".work .progress").startswith(points)


@in_chromium
def test_a_lab_that_is_moved_while_its_cell_still_runs_answers(served, tabs):
    tab = tabs(f"{served}exercises/03_gradient_descent.html")
    source = """import time
from course_lib.display import Slider, lab
display(lab(lambda k: f"k is {k}", k=Slider("k", 1, 0, 5)))
time.sleep(2)"""
    paste(tab, KEY, source)
    tab.press("Shift+Enter")
    tab.page.press(f"{cell(KEY)} .controls input", "ArrowRight", timeout=1000 * PATIENCE)
    tab.wait(f"{found(f'{cell(KEY)} .message')}.innerText === 'k is 2'", 30)

"""Check does what was meant, when it is pressed twice or in the middle of a run."""

import json

import pytest

from course_tools.cli import main
from tests.browser.book import (
    FORMULAS,
    PATIENCE,
    PYTHON,
    appears,
    cell,
    found,
    in_chromium,
    load,
    paste,
    run,
    served_without,
    settle,
    small_course,
    static_host,
)
from tests.classroom.making import code

RIGHT = "def largest_stable_rate(A):\n    return 2 / np.linalg.eigvalsh(A + A.T).max()"
LOOP = r"""for text in ("\r50%", "\r   \r", "looping"): print(end=text)
while True: pass"""
KEY = "largest_stable_rate"
LAB = """from course_lib.display import Slider, lab
display(lab(lambda k: f"k is {k}", k=Slider("k", 1, 0, 5)))"""
ALL_PASSED = "Every answer that you have written passed."
OVERHEAR = """window.heard = {}; // the last that Python said
Worker = class extends Worker {
  constructor(...what) {
    super(...what);
    this.addEventListener("message", ({ data }) => (heard = data));
  }
}"""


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
    tab.page.add_init_script(OVERHEAR)
    tab.page.reload()
    status, below = ".work [role=status]", f"{cell(KEY)} + .cell"
    gd = "def gd(f, w, *, lr=0.01):\n    return dict(w=w - lr * f.grad(w))"
    endless = f"def {KEY}(A):\n    print('<b>so far</b>', end='')\n    while True: pass"
    answers = [gd, endless, "def steps_needed(*_):\n    return -1"]
    assert "Check all" in load(tab, json.dumps(dict(cells=[code(each) for each in answers])))

    tab.click(".check-all")
    tab.wait("heard.text === '<b>so far</b>'", PATIENCE)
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
    paste(tab, KEY, f"{LAB}\nimport time\ntime.sleep(2)")
    tab.press("Shift+Enter")
    tab.page.press(f"{cell(KEY)} .controls input", "ArrowRight", timeout=1000 * PATIENCE)
    tab.wait(f"{found(f'{cell(KEY)} .message')}.innerText === 'k is 2'", 30)


def check_all(tab):
    tab.click(".check-all")
    tab.wait(f"!{found('.check-all')}.disabled", PATIENCE)
    return tab.text(".work [role=status]"), tab.text(".work .progress").split()[0]


def opened(tab, selector):
    """Unfold a cell's code, and return its key."""
    tab.js(f"{found(selector)}.querySelector('.folded')?.setAttribute('open', '')")
    return tab.js(f"{found(selector)}.dataset.key")


@in_chromium
def test_points_follow_the_check_and_not_an_error_beside_it(served, tabs):
    tab = tabs(f"{served}exercises/03_gradient_descent.html")
    paste(tab, KEY, f"{RIGHT}\nimport matplotlib")
    assert check_all(tab) == (ALL_PASSED, "3")
    run(tab, KEY)
    assert "no matplotlib" in tab.text(cell(KEY)) and "Passed" in tab.text(f"{cell(KEY)} .state")

    paste(tab, KEY, RIGHT)
    paste(tab, checker := opened(tab, f"{cell(KEY)} + .cell"), "a slip")
    assert check_all(tab) == (ALL_PASSED, "3")
    run(tab, checker)
    assert "SyntaxError" in tab.text(cell(checker)) and "Passed" in tab.text(f"{cell(KEY)} .state")

    paste(tab, opened(tab, ".cell + .cell"), "a slip among the imports")
    assert check_all(tab) == (f"Did not pass: {KEY}.", "0")


@in_chromium
def test_a_cell_that_is_asked_for_twice_shows_its_last_run(served, tabs):
    tab = tabs(f"{served}exercises/03_gradient_descent.html")
    paste(tab, KEY, "")
    paste(tab, below := opened(tab, f"{cell(KEY)} + .cell"), "print('once')")
    tab.js(f"[{found(f'{cell(below)} .run')}, {found(f'{cell(KEY)} .run')}].map((b) => b.click())")
    settle(tab)
    tab.wait(f"{found('.python')}.dataset.state === 'ready'", PATIENCE)
    run(tab, "gd")
    assert tab.text(f"{cell(below)} .outputs").split() == ["once"]


@in_chromium
def test_a_move_that_is_stopped_leaves_its_lab_free(served, tabs):
    tab = tabs("about:blank")
    tab.page.add_init_script(OVERHEAR)
    tab.goto(f"{served}notebooks/00_start_here.html")
    key = opened(tab, ".cell:has([data-recording])")
    slider, message = f"{cell(key)} .controls input", found(f"{cell(key)} .message")

    def stop_after_a_move():
        for _ in range(2):
            tab.page.press(slider, "ArrowRight")
        tab.wait(f"{message}.innerText.includes('still working')")
        tab.click(f"{cell(key)} .run")
        assert tab.js(f"{message}.innerText") == "k is 1"
        assert "until you change it" in tab.text(f"{cell(key)} .notice")

    paste(tab, key, f"{LAB}\nwhile True: pass")
    tab.press("Shift+Enter")
    tab.wait(f"{message}?.innerText === 'k is 1'", PATIENCE)
    stop_after_a_move()  # of the lab of this run

    paste(tab, key, "while True: pass")
    tab.press("Shift+Enter")
    tab.wait(f"heard.kind === 'began' && heard.key === '{key}'", PATIENCE)  # and not a cell above
    stop_after_a_move()  # of the lab that this run was to replace

    paste(tab, key, LAB.replace("k is", "k was"))
    tab.page.press(slider, "ArrowRight")
    tab.wait(f"{message}.innerText === 'k was 1'", PATIENCE)
    assert tab.complaints == []


@in_chromium
def test_a_lab_that_is_mended_while_it_runs_is_run_once(book, tabs):
    with served_without(book, FORMULAS, PYTHON) as address:
        tab = tabs(f"{address}notebooks/00_start_here.html")
        key = opened(tab, ".cell:has([data-recording])")
        tab.js(f"{found(cell(key))}.scrollIntoView()")
        appears(tab, f"{cell(key)} [aria-busy=true]")
        paste(tab, key, "# mended")
        # On a busy machine, a timer can come after the news of what is in view.
        tab.js("""() => {
          const timer = setTimeout;
          setTimeout = (act, delay) => timer(() => {
            const seen = new IntersectionObserver(() => (seen.disconnect(), timer(act)));
            seen.observe(document.body);
          }, delay);
          window.runs = [];
          Worker.prototype.postMessage = ({ cells }) => cells && runs.push(cells);
        }""")
        tab.press("Shift+Enter")
        assert tab.wait("runs[0]") == [dict(key=key, source="# mended")]


@in_chromium
def test_nothing_waits_for_a_python_that_did_not_start(book, tabs):
    with served_without(book, FORMULAS, PYTHON) as address:
        tab = tabs(f"{address}exercises/03_gradient_descent.html")
        tab.page.add_init_script(
            "Worker = class { postMessage() { self.it = this } terminate() {} }"
        )
        tab.page.reload()
        paste(tab, KEY, RIGHT)
        tab.click(".check-all")
        tab.js("it.onerror()")
        assert "did not start" in tab.text(".work [role=status]")
        paste(tab, KEY, RIGHT)
        tab.press("Shift+Enter")
        assert not tab.js(f"!!{found('[aria-busy=true]')}")


@in_chromium
def test_check_all_finds_a_check_that_stands_apart(tmp_path, monkeypatch, tabs):
    _, path = small_course(tmp_path, monkeypatch, "03_gradient_descent")
    notebook = json.loads(path.read_text())
    sources = ["".join(each["source"]) for each in notebook["cells"]]
    place = next(k for k, source in enumerate(sources) if f'check("{KEY}"' in source)
    notebook["cells"].insert(place, dict(cell_type="markdown", id="x", metadata={}, source="Try:"))
    path.write_text(json.dumps(notebook))
    assert main(["build"]) == main(["book", "--out", "book"]) == 0
    with static_host(tmp_path / "book", [FORMULAS]) as (address, _):
        tab = tabs(f"{address}exercises/03_gradient_descent.html")
        paste(tab, KEY, RIGHT)
        assert check_all(tab) == (ALL_PASSED, "3")

"""Python in the served book gives what it gives in a notebook."""

import json
import re
from functools import cache

import pytest

from course_lib import check
from course_tools.authoring.notebook_files import read_notebook
from course_tools.authoring.sources import read_set
from course_tools.book.recorded_labs import labs_of
from course_tools.catalog.course import Course
from tests.browser.book import (
    FORMULAS,
    LECTURES,
    SETS,
    appears,
    cell,
    code_in,
    found,
    load,
    mostly_in,
    paste,
    run,
    sampled,
    served_without,
    settle,
)
from tests.browser.both import tabs_of
from tests.classroom.making import ADAM, ANSWERS, SET, adam_with, grade

EXERCISE = f"exercises/{SET.name}.html"
# In a page, the search for a faulty line has only the wall's clock, which a busy machine runs down.
PATIENT = "from course_lib.checking import search\nsearch.SECONDS = 60\n"
# Moves each control of a lab by a notch, and says what the lab shows before and after each move.
MOVE_ALL = """async (lab) => {
  const label = (control) => (control.matches("canvas") ? "ring" : control.ariaLabel);
  const seen = (control) => ({
    control: control && label(control),
    message: lab.querySelector(".message").textContent,
    pictures: [...lab.querySelectorAll("canvas")].map((each) => each.toDataURL().length),
  });
  const found = [seen()];
  const controls = ".controls :is(input, select), [aria-label*=' ring,']";
  for (const control of lab.querySelectorAll(controls)) {
    const moved = new Promise((done) => {
      new MutationObserver(done).observe(lab, { attributeFilter: ["data-move"] });
    });
    control.value = control.value > 0 ? control.value - 1 : 1;
    const key = new KeyboardEvent("keydown", { key: "ArrowRight" });
    control.dispatchEvent(control.matches("canvas") ? key : new Event("input"));
    await moved;
    found.push(seen(control));
  }
  return found;
}"""


@cache
def light_labs(name):
    notebook = read_notebook(LECTURES[name])
    notebook.cells = [c for c in notebook.cells if "heavy" not in c.metadata.get("tags", ())]
    return dict(labs_of(notebook))


@mostly_in("chromium")
@pytest.mark.parametrize("name", sampled(LECTURES, "00_start_here"))
def test_every_control_of_every_lab_works(served, tabs, name):
    tab = tabs(f"{served}notebooks/{name}.html")
    for key, lab in light_labs(name).items():
        tab.js(f"{found(cell(key))}.scrollIntoView()")
        appears(tab, f"{cell(key)} :is(.live-lab, .error)")
        opening, *moves = tab.js(f"({MOVE_ALL})({found(f'{cell(key)} .course-lab')})")
        listed = [control.label for control in lab.controls.values() if control.kind != "point"]
        rings = ["ring" for panel in lab.panels if panel.handle]
        assert sorted(move["control"] for move in moves) == sorted(listed + rings)
        assert rounded(opening["message"]) == rounded(lab.message)
        assert not any("Error" in move["message"] for move in moves)
        assert any(move | dict(control=None) != opening | dict(control=None) for move in moves)
    assert tab.complaints == []


def rounded(message):
    """Its words, and each number to two digits, since a long run rounds otherwise without BLAS."""
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.2g}", message)


@pytest.fixture(scope="module")
def shared_tab(book, browser):
    """A set's page whose Python has started, for the tests that earn no points in it."""
    with served_without(book, FORMULAS) as address, tabs_of(browser) as tabs:
        tab = tabs("about:blank")
        tab.page.add_init_script("""Worker = class extends Worker {
          constructor(...what) { super(...what); window.worker = this; }
        }""")
        tab.goto(address + EXERCISE)
        appears(tab, ".python[data-state=ready]")
        yield tab


@pytest.mark.parametrize("name", sampled(SETS, "05_momentum", "09_backpropagation"))
def test_every_solution_passes(book, shared_tab, name):
    """All in one worker, as its page would ask, but without the demonstrations."""
    ask = """(request) => new Promise((resolve) => {
      const [events, own] = [[], worker.onmessage];
      worker.onmessage = ({ data }) => {
        if (data.key) return events.push(data);
        worker.onmessage = own;
        resolve(events);
      };
      worker.postMessage(request);
    })"""
    source = read_set(Course.installed(), name)
    html = (book / f"exercises/{name}.html").read_text("utf-8")
    cells = json.loads(re.search(r'id="book-data">(.*?)</script>', html)[1])["cells"]
    solutions = {task.name: task.source for task in source.problems}
    above = [
        dict(key=each["key"], source=solutions.get(each["key"], each["source"]))
        for each in cells
        if each["feeds"]
    ]
    checks = [dict(key=p, source=f'check("{name}/{p}", {p})') for p in solutions]
    events = shared_tab.js(ask, dict(above=above, cells=checks))
    assert [event for event in events if event["kind"] == "error"] == []
    earned = {e["problem"]: e["earned"] for e in events if e["kind"] == "verdict"}
    assert earned == dict.fromkeys(solutions, True)


@mostly_in("chromium")
def test_adam_from_wrong_to_right_to_graded(served, tabs, tmp_path):
    wrong = ANSWERS["adam"].replace("v / (1 - beta1**t)", "v")
    exec(f"import numpy as np\n{wrong}", names := {})
    verdict = check("adam", names["adam"])
    below, progress = f"{cell('adam')} + .cell", ".work .progress"
    tab = tabs(served + EXERCISE)
    paste(tab, "adam", wrong)
    tab.press("Shift+Enter")
    appears(tab, f"{below} .live-figure canvas")
    assert verdict.mistake and verdict.cause.replace("`", "") in tab.text(below)
    assert verdict.finding in tab.text(below) and tab.text(progress).startswith("0 /")
    link = tab.js(f"{found(f'{below} .outputs a')}.href")

    paste(tab, "adam", ANSWERS["adam"])
    settle(tab)
    tab.click(f"{cell('adam')} .run")
    tab.wait(f"{found(progress)}.innerText.startsWith('{ADAM} /')", 60)
    tab.js(f"{found('.written textarea')}.focus()")
    tab.type("<b>Each</b> repairs the last.")
    tab.goto(link)  # while the demonstration is still training
    appears(tab, "h2:target, h3:target")
    tab.goto(served)
    assert tab.text(".begin .progress").startswith(f"{ADAM} /")
    tab.goto(served + EXERCISE)
    assert code_in(tab, "adam") == ANSWERS["adam"] and "Passed" in tab.text(cell("adam"))

    file = tab.download(".work .download", tmp_path / "in")
    assert json.loads(file.read_bytes())["metadata"]["course"].startswith("course release ")
    (row,) = grade(file.parent, tmp_path / "graded").values()
    assert (row["score"], row["notes"]) == (str(ADAM), "")
    pages = "".join(p.read_text("utf-8") for p in (tmp_path / "graded").glob("*.html"))
    assert "repairs the last." in pages

    paste(tab, "adam", "# thrown away")
    assert tab.text(progress).startswith("0 /")
    assert "is loaded" in load(tab, file.read_text("utf-8"))
    assert code_in(tab, "adam") == ANSWERS["adam"] and tab.complaints == []


@pytest.mark.exhaustive
def test_an_endless_loop_is_stopped_and_the_readers_own_rule_races(served, tabs):
    tab = tabs(served + EXERCISE)
    loop = ANSWERS["adagrad"] + "\nwhile True:\n    print('again')"
    paste(tab, "adagrad", loop)
    tab.press("Control+Enter")
    tab.wait(f"{found(cell('adagrad'))}.innerText.includes('not shown')", 120)
    tab.wait(f"!{found('.python button')}.hidden")
    tab.click(".python button")
    tab.wait(f"{found(cell('adagrad'))}.innerText.includes('Stopped')")

    paste(tab, "rmsprop", ANSWERS["rmsprop"].replace("    return", "    print(w)\n    return"))
    run(tab, "rmsprop")
    lab = found(f"{cell('rmsprop')} + .cell .course-lab")
    opening, first, *_ = tab.js(f"({MOVE_ALL})({lab})")
    assert opening["pictures"] != first["pictures"] and "RMSProp" in tab.js(f"{lab}.innerText")
    assert code_in(tab, "adagrad") == loop and tab.complaints == []


def test_mistakes_are_told_and_earn_nothing(shared_tab):
    tab = shared_tab
    for code, told in [
        ("def adam(f, w:\n    pass", "SyntaxError"),
        ("x = 1\nprint('<b>as typed</b>')\n1 / 0", "<b>as typed</b>"),
        ("import torch", "no torch"),
        ("NAME = input('Name? ')", "cannot wait for typing"),
        (adam_with("breakpoint()"), "cannot wait for typing"),
        ("raise SystemExit", "SystemExit"),
        ("def deep(): deep()\ndeep()", "RecursionError"),
        (adam_with("w[5]"), "w[5]"),
        (PATIENT + ANSWERS["adam"].replace("beta2 * r +", "beta2 * v +"), "r = beta2 * v +"),
        ("adam = course_lib.adam\ndel fashion_mnist", "earns no marks"),
        ("def helper(): pass\nprint(sorted({'data', 'x'} & set(dir())))", "[]"),
        ("helper()", "NameError"),
    ]:
        paste(tab, "adam", code)
        run(tab, "adam")
        assert told in tab.text(f"{cell('adam')} .outputs") + tab.text(f"{cell('adam')} + .cell")
    assert tab.text(".work .progress").startswith("0 /") and tab.complaints == []


@pytest.mark.exhaustive
def test_a_lab_fills_the_screen_and_its_ring_follows_the_mouse(served, tabs):
    name = next(iter(LECTURES))
    tab = tabs(f"{served}slides/{name}.html#2", 1920, 1080)
    appears(tab, ".live-lab canvas")
    settle(tab)
    tab.click(".live-lab .foot button")
    canvas = found(":fullscreen canvas")
    box = tab.wait(f"""(c => {{
        const box = c?.getBoundingClientRect();
        const isSharp = c && Math.abs(c.width - box.width) < 10;
        return isSharp && box.width > 1.2 * c.offsetWidth && box.toJSON();
    }})({canvas})""")
    tab.click_at(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))
    appears(tab, ":fullscreen [data-move='2']")
    ring = f"""(c => {{
        const [x, y, r] = [c.width / 2, c.height / 2, 9 * c.width / c.offsetWidth];
        const red = (dx, dy) => c.getContext("2d").getImageData(x + dx, y + dy, 1, 1).data[0];
        return Math.max(red(r, 0), red(-r, 0), red(0, r), red(0, -r));
    }})({canvas})"""
    assert tab.js(ring) < 140 and tab.complaints == []

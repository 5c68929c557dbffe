"""In JupyterLab under Chromium: the lectures, and from a key press to the new picture."""

import re
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random
from statistics import median

from course_lib.locations import ROOT
from tests.benchmarks.table import Row, median_and_slowest, timed
from tests.browser.jupyter import (
    chromium,
    course_lab,
    open_notebook,
    run_all,
    watched_page,
    write_notebook,
)
from tests.exercises.sets import TASKS

SETUP = """
import numpy as np
from course_lib import *
rules, f = [gd, momentum, nesterov, adagrad, rmsprop, adam], Rosenbrock()
"""
OURS = "explore(rules, f, [-1.2, 1], steps=200, lr=1e-4)"
# A learner's rules, as the exercises ask for them. Those that change an array are not formulas.
NAMES = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]
FORMULAS = "\n".join([*(TASKS[name][1].source for name in NAMES), f"rules = [{', '.join(NAMES)}]"])
IN_PLACE = re.sub(r"\bw = w ([-+]) ", r"w \1= ", FORMULAS)
assert IN_PLACE != FORMULAS
RACES = {
    "the library's rules": OURS,
    "a learner's formulas": f"{FORMULAS}\n{OURS}",
    "a learner's, with `-=`": f"{IN_PLACE}\n{OURS}",
}
THEIRS = """
import matplotlib.pyplot as plt
from ipywidgets import FloatLogSlider, interact
x, y = np.meshgrid(np.linspace(-2, 2, 90), np.linspace(-1, 2, 90))
z = np.log(f(np.array([x, y])) + 1e-3)

@interact(lr=FloatLogSlider(1e-4, min=-6, max=-2, step=0.05))
def draw(lr):
    _, (paths, losses) = plt.subplots(1, 2, figsize=(8.4, 3.2))
    paths.contour(x, y, z, 11)
    for rule in rules:
        result = run(rule, f, [-1.2, 1], 200, lr=lr)
        paths.plot(*result.path.T)
        losses.semilogy(result.losses)
    plt.show()
"""
PAUSES = Random(0)
PRESSES = {
    "along the slider": ["ArrowRight"] * 10 + ["ArrowLeft"] * 10,
    "turning back each time": ["ArrowRight", "ArrowLeft"] * 10,
    "in jumps": (["PageDown"] * 4 + ["PageUp"] * 4) * 3,
}
# The time from the next key press until the animation frame that follows the new picture.
STOPWATCH = """(box) => {
  const picture = () => box.dataset.move ?? box.querySelector("img")?.src;
  const before = picture();
  let pressed;
  addEventListener("keydown", (key) => (pressed = key.timeStamp), { once: true, capture: true });
  window.lap = new Promise((resolve) => {
    const observer = new MutationObserver(async () => {
      if (!picture() || picture() === before) return;
      observer.disconnect();
      await box.querySelector("img")?.decode();
      await new Promise(requestAnimationFrame);
      resolve((performance.now() - pressed) / 1000);
    });
    observer.observe(box, { attributes: true, childList: true, subtree: true });
  });
}"""
CONTROLS = ".controls :is(input, select):visible, canvas[aria-label*=ring]"
# The kernel's, in megabytes. Linux counts it in kilobytes.
PEAK_MEMORY = """async () => {
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  const user_expressions = { peak: "__import__('resource').getrusage(0).ru_maxrss // 1000" };
  const reply = await kernel.requestExecute({ code: "", user_expressions }).done;
  return reply.content.user_expressions.peak.data["text/plain"];
}"""


def lap(page, box, control, key):
    box.evaluate(STOPWATCH)
    control.press(key)
    seconds = page.evaluate("window.lap")
    page.wait_for_timeout(PAUSES.uniform(110, 160))  # or presses would keep time with the frames
    return seconds


def presses(page, box, slider):
    """The median time of a press, for each way of moving the slider."""
    page.locator(box).locator("canvas, img").first.wait_for()
    page.wait_for_timeout(3000)
    box, control = page.locator(box), page.locator(box).locator(slider).first
    return {way: median(lap(page, box, control, k) for k in keys) for way, keys in PRESSES.items()}


@contextmanager
def jupyterlab():
    """A page, and a function that opens a notebook in it; given code, it writes one first."""
    with (
        tempfile.TemporaryDirectory() as top,
        course_lab(Path(top)) as address,
        chromium() as browser,
    ):
        page = watched_page(browser)

        def show(name, code=None):
            if code:
                write_notebook(Path(top, "course", name), SETUP, code)
            open_notebook(page, address, name)

        yield page, show


@cache  # the book's table has the same peer
def with_interact():
    with jupyterlab() as (page, show):
        show("theirs.ipynb", THEIRS)
        run_all(page)
        return presses(page, ".widget-interact", ".noUi-handle")


def race(page, show, theirs):
    for k, (whose, code) in enumerate(RACES.items()):
        show(f"ours{k}.ipynb", code)
        run_all(page)
        for way, seconds in presses(page, ".course-lab", ".controls input").items():
            yield Row(f"a key press, {whose}, 200 steps: {way}", seconds, "`interact`", theirs[way])


def lectures(page, show):
    """Each is run once, for its own time and for the median move of each control of its labs."""
    moves = []
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        show(f"notebooks/{path.name}")
        seconds, _ = timed(lambda: run_all(page), 1)
        assert not page.locator("[data-mime-type='application/vnd.jupyter.error']").count(), path
        note = f"{page.evaluate(PEAK_MEMORY)} MB"
        yield Row(f"lecture {path.stem[:2]}, Run All Cells", seconds, note=note)
        page.wait_for_timeout(1000)
        for k, lab in enumerate(page.locator(".course-lab").all(), 1):
            for control in lab.locator(CONTROLS).all():
                at_end = control.evaluate("c => c.max && c.value === c.max")
                keys = ["ArrowLeft", "ArrowRight"] if at_end else ["ArrowRight", "ArrowLeft"]
                seconds = median(lap(page, lab, control, key) for key in keys * 2)
                moves.append((seconds, f"lecture {path.stem[:2]}, lab {k}"))
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    yield median_and_slowest("a move of a control in the lectures' labs", moves)


def rows():
    theirs = with_interact()
    with jupyterlab() as (page, show):
        yield from race(page, show, theirs)
        yield from lectures(page, show)

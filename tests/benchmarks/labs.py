"""From a key press to the new picture, in JupyterLab under Chromium."""

import tempfile
from pathlib import Path
from random import Random
from statistics import median

from course_lib.locations import ROOT
from tests.benchmarks.table import Row
from tests.browser.jupyter import (
    chromium,
    course_lab,
    open_notebook,
    run_all,
    watched_page,
    write_notebook,
)

SETUP = """
import numpy as np
from course_lib import *
rules, f = [gd, momentum, nesterov, adagrad, rmsprop, adam], Rosenbrock()
"""
OURS = "explore(rules, f, [-1.2, 1], steps=200, lr=1e-4)"
# The engine has shortcuts for the library's own rules, and these are not quite that.
OWN_RULES = "from functools import partial\nrules = [partial(rule) for rule in rules]\n" + OURS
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
    "along the slider": (["ArrowRight"] * 10 + ["ArrowLeft"] * 10) * 2,
    "turning back each time": ["ArrowRight", "ArrowLeft"] * 20,
    "in jumps": (["PageDown"] * 4 + ["PageUp"] * 4) * 5,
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


def lap(page, box, control, key):
    box.evaluate(STOPWATCH)
    control.press(key)
    seconds = page.evaluate("window.lap")
    page.wait_for_timeout(PAUSES.uniform(110, 160))  # or presses would keep time with the frames
    return seconds


def race(page, address, top):
    write_notebook(top / "course/ours.ipynb", SETUP, OURS)
    write_notebook(top / "course/theirs.ipynb", SETUP, THEIRS)
    write_notebook(top / "course/own_rules.ipynb", SETUP, OWN_RULES)
    times = {way: [] for way in PRESSES}
    for name, box, slider in [
        ("ours", ".course-lab", ".controls input"),
        ("own_rules", ".course-lab", ".controls input"),
        ("theirs", ".widget-interact", ".noUi-handle"),
    ]:
        open_notebook(page, address, f"{name}.ipynb")
        run_all(page)
        page.locator(box).locator("canvas, img").first.wait_for()
        page.wait_for_timeout(3000)
        control = page.locator(box).locator(slider).first
        for way, keys in PRESSES.items():
            times[way].append(median(lap(page, page.locator(box), control, key) for key in keys))
    for way, (ours, own_rules, theirs) in times.items():
        yield Row(f"a key press, six rules of 200 steps: {way}", ours, "`interact`", theirs)
        yield Row("the same with a learner's own rules", own_rules, "`interact`", theirs)


def course_labs(page, address):
    """The median move of each control of each lab."""
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        open_notebook(page, address, f"notebooks/{path.name}")
        run_all(page)
        page.wait_for_timeout(1000)
        for k, lab in enumerate(page.locator(".course-lab").all(), 1):
            for control in lab.locator(
                ".controls :is(input, select):visible, canvas[aria-label*=ring]"
            ).all():
                at_end = control.evaluate("c => c.max && c.value === c.max")
                keys = ["ArrowLeft", "ArrowRight"] if at_end else ["ArrowRight", "ArrowLeft"]
                yield (
                    median(lap(page, lab, control, key) for key in keys * 2),
                    f"{path.stem[:2]}, lab {k}",
                )
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")


def rows():
    with (
        tempfile.TemporaryDirectory() as top,
        course_lab(Path(top)) as address,
        chromium() as browser,
    ):
        page = watched_page(browser)
        yield from race(page, address, Path(top))
        moves = sorted(course_labs(page, address))
        yield Row(
            "the median control in the lectures' labs",
            moves[len(moves) // 2][0],
            note=f"of {len(moves)}",
        )
        yield Row("the slowest", moves[-1][0], note=f"lecture {moves[-1][1]}")

"""The served book under Chromium, from a cold cache on loopback."""

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median
from time import perf_counter
from urllib.parse import unquote

from course_tools.authoring.sources import read_set
from course_tools.catalog.course import Course
from tests.benchmarks.labs import OURS, SETUP, lap, presses, with_interact
from tests.benchmarks.table import COURSE, Row, measured, median_and_slowest
from tests.browser.book import LECTURES, SETS, cell, static_host
from tests.browser.jupyter import chromium

# The page's own clock, when its first screen is typeset and when its first lab is drawn.
STOPWATCH = """
const inView = (node) => node.getBoundingClientRect().top < innerHeight && node.checkVisibility();
new MutationObserver(() => {
  if (document.readyState === "loading") return;
  const isReadable = () => ![...document.querySelectorAll(".math:not(.set)")].some(inView);
  if (!window.readable && isReadable()) window.readable = performance.now() / 1000;
  if (document.querySelector(".live-lab canvas")) window.live ??= performance.now() / 1000;
}).observe(document, { subtree: true, childList: true, attributes: true });
"""
# Whether the demonstration was still running after three seconds. Some would take minutes.
STOP_IF_SLOW = """async (button) => {
  const [isRunning, end] = [() => button.textContent === "Stop", performance.now() + 3000];
  while (isRunning() && performance.now() < end) await new Promise(requestAnimationFrame);
  return isRunning() && (button.click(), true);
}"""
FOR_PYTHON = ("/python-", "/worker-", "/library-", ".npz")


def new_page(browser):
    page = browser.new_page(viewport=dict(width=1280, height=1000))
    page.set_default_timeout(180_000)
    return page


def cold_starts(browser, book, address, asked):
    def megabytes(paths):
        return sum((book / unquote(p).split("?")[0][1:]).stat().st_size for p in set(paths)) / 1e6

    texts, labs = [], []
    for name in LECTURES:
        page = new_page(browser)
        page.add_init_script(STOPWATCH)
        asked.clear()
        page.goto(f"{address}notebooks/{name}.html")
        page.wait_for_function("window.readable")
        text = [path for path in asked if not any(part in path for part in FOR_PYTHON)]
        texts.append((page.evaluate("window.readable"), megabytes(text)))
        if (first := page.locator(".cell:has(figure):has(.run):not(:has(.anyway))")).count():
            first.first.evaluate("cell => cell.scrollIntoView()")
            page.wait_for_function("window.live")
            labs.append((page.evaluate("window.live"), megabytes(asked)))
        page.close()
    for work, found in [("text and formulas are shown", texts), ("the first lab is live", labs)]:
        seconds, sizes = zip(*found, strict=True)
        yield Row(f"the start page: {work}", seconds[0], note=f"{sizes[0]:.1f} MB")
        note = f"at worst {max(seconds):.2g} s and {max(sizes):.1f} MB"
        yield Row(f"the median lecture: {work}", median(seconds), note=note)


def race(browser, address, theirs):
    """The same six rules as in labs.py, typed into a cell of the book."""
    page = new_page(browser)
    page.goto(f"{address}exercises/{SETS[0]}.html")
    page.locator(".cm-content").first.fill(SETUP + OURS)
    page.keyboard.press("Shift+Enter")
    for way, seconds in presses(page, ".live-lab .course-lab", ".controls input").items():
        work = f"a key press, six rules of 200 steps: {way}"
        yield Row(work, seconds, "`interact` in JupyterLab", theirs[way])
    page.close()


def course_labs(browser, address):
    """How long each lab takes to wake, heavy or not, and to answer its first control."""
    page, wakes, moves = new_page(browser), [], []
    for name in LECTURES:
        page.goto(f"{address}notebooks/{name}.html")
        page.wait_for_selector(".python[data-state=ready]")
        before = len(wakes)
        for box in page.locator(".cell:has(.run):has([data-recording], .live-lab)").all():
            began = perf_counter()
            box.evaluate("cell => cell.scrollIntoView()")
            for heavy in box.locator(".anyway").all():
                heavy.click()
            (lab := box.locator(".live-lab .course-lab")).wait_for()
            wakes.append((perf_counter() - began, f"lecture {name[:2]}"))
            control = lab.locator(".controls :is(input, select), [aria-label*=' ring,']").first
            at_end = control.evaluate("c => c.max && c.value === c.max")
            key = "ArrowLeft" if at_end else "ArrowRight"
            moves.append((lap(page, lab, control, key), f"lecture {name[:2]}"))
        if own := wakes[before:]:
            yield Row(
                f"lecture {name[:2]}: its slowest lab wakes", max(own)[0], note=f"of {len(own)}"
            )
    page.close()
    yield median_and_slowest("a lab wakes", wakes)
    yield median_and_slowest("a lab answers its first control", moves)


def solutions(browser, address):
    """Each is typed in and checked. A demonstration that the page calls slow is stopped."""
    page, verdicts = new_page(browser), []
    for name in SETS:
        page.goto(f"{address}exercises/{name}.html")
        own, stopped = [], []
        for task in read_set(Course.installed(), name).problems:
            page.wait_for_selector(".python[data-state=ready]")
            box = page.locator(cell(task.name))
            box.locator(".cm-content").fill(task.source)
            began = perf_counter()
            box.locator(".run").click()
            box.locator(".state", has_text="Passed").wait_for()
            own.append((perf_counter() - began, task.name))
            if box.locator(".run").evaluate(STOP_IF_SLOW):
                stopped.append(task.name)
            box.locator(".run", has_text="Check").wait_for()
            assert page.locator(".error").all_inner_texts() == [], task.name
        row = median_and_slowest(f"set {name[:2]}: from Check to a solution's verdict", own)
        yield replace(row, note=f"{row.note}; stopped: {', '.join(stopped) or 'none'}")
        verdicts += own
    page.close()
    yield median_and_slowest("from Check to a solution's verdict", verdicts)


def rows():
    theirs = with_interact()
    with tempfile.TemporaryDirectory() as top, chromium() as browser:
        book = Path(top, "book")
        seconds, peaks = measured(*COURSE, "book", "--out", book)
        yield Row("`course book`", seconds, note=f"{max(peaks)} MB")
        with static_host(book) as (address, asked):
            yield from cold_starts(browser, book, address, asked)
            yield from race(browser, address, theirs)
            yield from course_labs(browser, address)
            yield from solutions(browser, address)

"""Check does what was meant, when it is pressed twice or in the middle of a run."""

import pytest

from tests.browser.book import (
    FORMULAS,
    PATIENCE,
    cell,
    found,
    in_chromium,
    paste,
    served_without,
    settle,
)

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

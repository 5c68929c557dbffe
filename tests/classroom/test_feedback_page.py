"""A graded answer gets the help that `check` gives."""

import html
import re

import pytest

from tests.classroom.making import ADAM, ANSWERS, FULL, adam_with, grade, page, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

SLIPS = {
    "line": ANSWERS["adam"].replace("(1 - beta1**t)", "(1 - beta1) ** t"),
    "named": ANSWERS["adam"].replace("v=v, r=r", "v=v_hat, r=r_hat"),
    "tip": ANSWERS["adam"].replace("g**2", "g ^ 2"),
    "indent": ANSWERS["adam"].replace("    t = t + 1", "      t = t + 1"),
    "syntax": ANSWERS["adam"].replace("t = t + 1", "t = t +"),
    "endless": adam_with("while True: pass"),
    "blank": "def adam(f, w, v=0.0, r=0.0, t=0, **settings):\n    pass",
    "interrupts": adam_with("raise KeyboardInterrupt"),
    # Only an edited copy, which has other globals, gets to the exit.
    "crashes": adam_with("if 'check' not in globals(): __import__('os')._exit(1)", "lr = 2.5 * lr"),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    top = tmp_path_factory.mktemp("feedback")
    files = {
        f"{name}_{k}_9{k}_a.ipynb": worked(adam=code)
        for k, (name, code) in enumerate(SLIPS.items(), 11)
    }
    grades = grade(write(top / "in", files), top / "out")
    assert {float(row["score"]) for row in grades.values()} == {FULL - ADAM}
    return {name: html.unescape(re.sub("<[^>]*>", "", page(top / "out", name))) for name in SLIPS}


@pytest.mark.parametrize(
    ("student", "words"),
    [
        ("line", "probably in the line v_hat = v / (1 - beta1) ** t"),
        ("line", "its state is right"),
        ("named", "corrected moments are stored back"),
        ("tip", "a power is written **"),
        ("indent", "has a wrong indent at the line t = t + 1"),
        ("interrupts", "raises KeyboardInterrupt"),
        ("crashes", "Step 1 is too long"),
        *((student, "See lecture 06, “Bias correction”") for student in ("line", "named", "blank")),
    ],
)
def test_the_page_says(pages, student, words):
    assert words in pages[student]


def test_no_id_is_shown(pages):
    assert "overwrites-moments" not in pages["named"]

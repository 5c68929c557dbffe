"""Show a verdict: rich in a notebook, plain in a terminal."""

import re
import sys
from html import escape
from typing import Any

from course_lib.checking.cases import make
from course_lib.checking.recordings import SECONDS, Recording
from course_lib.checking.verdict import Verdict

BOX = "border-left: 4px solid {}; padding: 6px 12px; max-width: 52em; line-height: 1.5"
CELL = "text-align: left; vertical-align: top; white-space: pre-wrap"


def show(verdict: Verdict, recording: Recording, seconds: float) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    note = f" {borrowing(verdict.borrowed)}" if verdict.borrowed else ""
    if seconds > SECONDS / 2:
        note += f" It took {seconds:.1f} s, and a graded answer is stopped after {SECONDS:g} s."
    text = f"{verdict.name}: {verdict.message}{note}"
    if not verdict.attempted:
        text = f"{verdict.name}: not attempted yet. {verdict.cause}".rstrip()
    verdict.shown_in = getattr(shell, "execution_count", None)
    if not hasattr(shell, "kernel"):
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))
        return
    from IPython.display import display

    display({"text/plain": text, "text/html": _html(verdict, recording, note)}, raw=True)
    if verdict.paths:
        display(_both_paths(*verdict.paths))


def borrowing(function: str) -> str:
    return f"It hands its work to the library's `{function}`, which earns no marks."


def with_code(text: str) -> str:
    """Text as HTML, with what stands between backticks set as code."""
    return re.sub(r"`([^`]*)`", r"<code>\1</code>", escape(text))


def _html(verdict: Verdict, recording: Recording, note: str) -> str:
    if verdict.passed:
        color, head = "#009E73", f"✓ {verdict.name} passed"
        unit = "point" if recording.points == 1 else "points"
        body = with_code(note or f" ({recording.points:g} {unit})")
    elif not verdict.attempted:
        color, head = "#8A939E", f"○ {verdict.name}"
        body = f": not attempted yet. {verdict.cause}"
    else:
        color, head = "#D55E00", f"✗ {verdict.name} is not right yet."
        rows = "".join(
            f'<tr><th style="{CELL}">{name}</th><td style="{CELL}">{escape(text)}</td></tr>'
            for name, text in verdict.details
        )
        link = f'<a href="{escape(verdict.link)}">{escape(verdict.pointer)}</a>'
        body = (
            f"<br>{with_code(verdict.finding)} {with_code(verdict.cause)} "
            f"{link if verdict.link else ''}"
            f'<table style="margin: 6px 0 0; table-layout: auto">{rows}</table>'
        )
    style = BOX.format(color)
    return f'<div class="mathjax_ignore" style="{style}"><b>{escape(head)}</b>{body}</div>'


def _both_paths(f: Any, expected: Any, actual: Any) -> Any:
    from course_lib.display.charts import landscape, view_of
    from course_lib.display.panel import figure

    view = view_of(None, [*expected, actual[1].clip(-10, 10)])
    panel = landscape(make(f), view=view, detail=30)
    panel.add("line", expected, "expected", color="ink", width=3, alpha=0.5)
    panel.add("line", actual, "yours", color="#D55E00").add(
        "ring", expected[:1], "start", color="ink"
    )
    return figure(panel, alt="The expected path and yours, from the same start.")

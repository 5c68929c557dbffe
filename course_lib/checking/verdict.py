"""What a check found, the sentences that say it, and how they are shown."""

import json
import re
import sys
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from course_lib.checking.cases import Case, kind_of, make
from course_lib.checking.observe import Fault, Observation
from course_lib.checking.plain import numbers, same
from course_lib.checking.recordings import SECONDS, Recording

SENTENCES = json.loads(Path(__file__).with_suffix(".json").read_bytes())
FAULTS = {Fault(name): sentence for name, sentence in SENTENCES["faults"].items()}
TIPS = SENTENCES["tips"]  # words in numpy's errors that beginners meet, and their usual cause
ORDINALS = ("first", "second", "third")
BOX = "border-left: 4px solid {}; padding: 6px 12px; max-width: 52em; line-height: 1.5"
CELL = "text-align: left; vertical-align: top; white-space: pre-wrap"


@dataclass
class Verdict:
    """True if the answer passed. `message` is the feedback as plain text."""

    name: str
    passed: bool = False
    attempted: bool = True
    mistake: str | None = None
    finding: str = ""  # what differs, in words that give away nothing of the case
    cause: str = ""  # the likely mistake
    pointer: str = ""  # where the lecture explains it
    link: str = ""
    details: list[tuple[str, str]] = field(default_factory=list, repr=False)  # the case and values
    borrowed: str = ""  # the library's function that did the work
    paths: Any = field(default=None, repr=False)  # of a 2-D rule: (objective, expected, actual)
    shown_in: Any = field(default=None, repr=False, compare=False)  # the cell that displayed it

    def __bool__(self) -> bool:
        return self.passed

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [self.finding, self.cause, self.pointer]))

    @property
    def message(self) -> str:
        return "\n".join([self.summary, *(f"  {name:>9}: {text}" for name, text in self.details)])

    def _ipython_display_(self) -> None:
        from IPython.core.getipython import get_ipython

        if self.shown_in != getattr(get_ipython(), "execution_count", None):
            print(self.message)


def describe(
    verdict: Verdict, recording: Recording, case: Case, seen: Observation, right: Any
) -> None:
    """Fill in what differs on the first case that failed."""
    given = {n: v for n, v in case.arguments.items() if not kind_of(v)}
    verdict.details = [("case", case.about)]
    if inputs := ", ".join(f"{name} = {shown(value)}" for name, value in given.items()):
        verdict.details.append(("inputs", inputs))
    result = seen.result
    if seen.fault == Fault.FACT:
        verdict.finding = f"It fails this requirement: “{result}”."
    elif case.steps and not recording.own("judge"):
        _describe_steps(verdict, case, seen, right, recording.tolerance)
    elif not seen.fault:
        verdict.finding = _difference(result, right)
        verdict.details += [("expected", shown(right)), ("yours", shown(result))]
    if seen.fault in FAULTS:
        said = FAULTS[seen.fault].format(signature=f"`{recording.signature}`")
        if seen.fault == Fault.ERROR:
            said = f"It raises {seen.error or 'an error'}"
            said += f" in the line `{seen.line}`." if seen.line else "."
        verdict.finding = f"{verdict.finding} {said}".strip()
    tip = next((tip for words, tip in TIPS.items() if words in seen.text), "")
    if not seen.fault and not verdict.mistake and same(result, right, 1e-5):
        tip = SENTENCES["nearly right"]
    extras = [("detail", seen.text), ("tip", tip), ("printed", seen.printed)]
    verdict.details += [(name, text.rstrip()) for name, text in extras if text]


def _describe_steps(
    verdict: Verdict, case: Case, seen: Observation, right: Any, tolerance: float
) -> None:
    start, path = case.arguments["w"], seen.result
    t = next((t for t, w in enumerate(path) if not same(w, right[t], tolerance)), len(path))
    before = "" if t == 0 else "Step 1 is right" if t == 1 else f"Steps 1 to {t} are right"
    if t >= len(path):
        verdict.finding = before and f"{before}, and step {t + 1} fails."
        return
    origin = right[t - 1] if t else start
    wanted, taken = right[t] - origin, path[t] - origin
    sizes = np.linalg.norm(wanted), np.linalg.norm(taken)
    cosine = np.vdot(wanted, taken) / (sizes[0] * sizes[1] or 1)
    how = "goes off in another direction"
    if not taken.any():
        how = "does not move"
    elif cosine < -0.9:
        how = "goes the opposite way"
    elif cosine > 0.9 and abs(sizes[1] - sizes[0]) > 0.5 * np.linalg.norm(taken - wanted):
        how = "is too short" if sizes[1] < sizes[0] else "is too long"
    verdict.finding = f"{before} and step {t + 1} {how}." if t else f"Step 1 {how}."
    for name, w in (("expected", right[t]), ("yours", path[t])):
        verdict.details.append((name, f"w = {shown(w)} after step {t + 1}"))
    if len(start) == 2 and kind_of(f := case.arguments["f"]) == "terrain":
        verdict.paths = (f, np.vstack([start, right]), np.vstack([start, path]))


def _difference(actual: Any, expected: Any, what: str = "result") -> str:
    if actual is None and expected is not None:
        return f"The {what} is None. Is a `return` missing?"
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return f"The {what} should be a tuple or list of {len(expected)} things."
        i = next(i for i, e in enumerate(expected) if not same(actual[i], e))
        part = f"{ORDINALS[i]} part" if i < len(ORDINALS) else f"part at index {i}"
        return _difference(actual[i], expected[i], f"{part} of the {what}")
    if isinstance(expected, np.ndarray):
        if (array := numbers(actual)) is None:
            return f"The {what} should be {'an array' if expected.ndim else 'a number'}."
        if array.shape != expected.shape:
            return f"The {what} has the wrong shape."
    elif type(actual) is not type(expected):
        return f"The {what} has the wrong type."
    return f"The {what} has the wrong value."


def shown(value: Any) -> str:
    if isinstance(value, list):
        more = ", …" if len(value) > 4 else ""
        return f"({', '.join(map(shown, value[:4]))}{more})"
    if (array := numbers(value)) is None:
        return repr(value)
    style: Any = {"float_kind": lambda x: f"{x:z.8g}" if array.size < 4 else f"{x:z.5g}"}
    text = np.array2string(array, separator=", ", threshold=16, edgeitems=2, formatter=style)
    text = " ".join(text.split())
    return f"{text} (shape {array.shape})" if array.ndim > 1 else text


def show(verdict: Verdict, recording: Recording, seconds: float) -> None:
    """Rich in a notebook, plain in a terminal."""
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
    panel.add("line", actual, "yours", color="#D55E00")
    panel.add("ring", expected[:1], "start", color="ink")
    return figure(panel, alt="The expected path and yours, from the same start.")

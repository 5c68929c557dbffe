"""What a check found, and the sentences that say it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from course_lib.checking.cases import Case, kind_of
from course_lib.checking.observe import Fault, Observation
from course_lib.checking.plain import numbers, same
from course_lib.checking.recordings import Recording

FAULTS = {
    Fault.BLANK: "Not attempted yet.",
    Fault.SIGNATURE: "It cannot be called as the statement asks: {signature}.",
    Fault.FORM: "It does not return `dict(w=…)` with the new weights and any state, each by its "
    "name.",
    Fault.SHAPE: "The weights that it returns are not in the shape of `w`.",
    Fault.ERROR: "It raises an error.",
    Fault.DIVISION: "It divides by zero, which gives NaN or infinity.",
    Fault.NAN: "It gives NaN or infinity. Look for the root or logarithm of a negative number.",
    Fault.BUDGET: "It makes more calls than its budget allows.",
    Fault.CHANGED: "The result is right, but it changes an array that it was given. "
    "Work on a copy.",
}

# Words in numpy's errors that beginners meet, and what usually lies behind them.
TIPS = {
    "bitwise_xor": "In Python a power is written `**`, and not `^`.",
    "truth value of an array": "`if`, `max` and `min` want one number, and got an array. Test for "
    "None with `is None`. Write a dot product as np.sum(a * b). To choose entry by entry, use "
    "np.where or np.maximum.",
    "integer scalar arrays": "np.max takes one array and an axis. np.maximum compares two arrays.",
    "converted to Python scalars": "`math` and `float` take one number. Use numpy's functions.",
    "enough dimensions": "`@` refuses a plain number, such as a state's starting 0.0. "
    "Write the dot product as np.sum(a * b).",
    "Cannot cast ufunc": "`+=` cannot put decimals into an integer array.",
}
NEARLY = "It is very nearly right. Is there a small constant that the statement does not ask for?"
ORDINALS = ("first", "second", "third")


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
    inputs = ", ".join(f"{name} = {shown(value)}" for name, value in given.items())
    verdict.details = [("case", case.about)]
    if inputs:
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
        tip = NEARLY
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
    after = f"w = {{}} after step {t + 1}"
    verdict.details += [
        ("expected", after.format(shown(right[t]))),
        ("yours", after.format(shown(path[t]))),
    ]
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

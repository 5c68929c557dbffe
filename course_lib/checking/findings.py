"""What was seen of a wrong answer, in words. These are facts, whatever their cause."""

from typing import Any

import numpy as np

from course_lib.checking.cases import Case, kind_of
from course_lib.checking.observe import Fault, Observation
from course_lib.checking.plain import numbers, same
from course_lib.checking.recordings import Recording
from course_lib.checking.verdict import FAULTS, SENTENCES, TIPS, Verdict

ORDINALS = ("first", "second", "third")


def describe(
    verdict: Verdict, recording: Recording, first: int, observed: list[Observation]
) -> None:
    """Fill in what differs on the first case that failed."""
    case, seen, right = recording.cases[first], observed[first], recording.expected[first].result
    given = {n: v for n, v in case.arguments.items() if not kind_of(v)}
    verdict.details = [("case", case.about)]
    if inputs := ", ".join(f"{name} = {shown(value)}" for name, value in given.items()):
        verdict.details.append(("inputs", inputs))
    result = seen.result
    if seen.fault == Fault.FACT:
        verdict.finding = f"It fails this requirement: “{result}”."
    elif case.steps and not recording.own("judge"):
        _describe_steps(verdict, case, seen, right, recording.tolerance)
        if not verdict.explained:
            clues = _state_clue(seen, recording.expected[first], recording.tolerance)
            verdict.details += clues + _setting_clue(recording, observed)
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


def _state_clue(seen: Observation, right: Observation, tolerance: float) -> list[tuple[str, str]]:
    """The first piece of the statement's state that the answer does not hold, by any name."""
    for t, (state, wanted) in enumerate(zip(seen.states, right.states, strict=False)):
        for name, value in wanted.items():
            if not any(same(piece, value, tolerance) for piece in state.values()):
                return [("state", SENTENCES["state wrong"].format(name=name, step=t + 1))]
        if wanted and not same(seen.result[t], right.result[t], tolerance):
            return [("state", SENTENCES["state right"].format(step=t + 1))]
    return []


def _setting_clue(recording: Recording, seen: list[Observation]) -> list[tuple[str, str]]:
    """A setting that changes the first step or its state, though it should not."""

    def moved_by(varied: int, observed: list[Observation]) -> dict[str, bool]:
        pair = observed[0], observed[varied]
        if not all(each.states for each in pair):
            return {}
        before, after = (each.states[0] | {"w": each.result[0]} for each in pair)
        return {name: not same(after.get(name), value) for name, value in before.items()}

    for option, varied in recording.twins.items():
        moved = moved_by(varied, seen)
        for name, should_move in moved_by(varied, recording.expected).items():
            if moved.get(name) and not should_move:
                return [("setting", SENTENCES["setting"].format(name=name, option=option))]
    return []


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
        more = ", …" if len(value) > 4 else "," if len(value) == 1 else ""
        return f"({', '.join(map(shown, value[:4]))}{more})"
    if (array := numbers(value)) is None:
        return repr(value)
    style: Any = {"float_kind": lambda x: f"{x:z.8g}" if array.size < 4 else f"{x:z.5g}"}
    text = np.array2string(array, separator=", ", threshold=16, edgeitems=2, formatter=style)
    text = " ".join(text.split())
    return f"{text} (shape {array.shape})" if array.ndim > 1 else text

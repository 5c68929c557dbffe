"""From what an answer did on each case to a verdict. `check` and the grader share all of this."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from course_lib.checking.cases import Ask, Case, CountedOracle, kind_of
from course_lib.checking.findings import describe, shown
from course_lib.checking.observe import Answer, Fault, Observation, observe
from course_lib.checking.plain import numbers, same
from course_lib.checking.recordings import Diagnosis, Recording
from course_lib.checking.verdict import FAULTS, SENTENCES, Verdict

Observer = Callable[[Case, Ask | None], Observation]

UNTOUCHED = "untouched"  # the recorded behaviour of a repair problem's starting code
IGNORED, FORGOTTEN, ANOTHER_RULE = "ignores-hyperparameter", "state-not-kept", "another-rule"
SYMPTOMS = (IGNORED, FORGOTTEN, ANOTHER_RULE)  # these say what an answer does, and not why
FORM = "the result has the form that the statement asks for"


class Interrupted(KeyboardInterrupt):
    """The user stopped an answer. The arguments are the case, and what was seen until then."""


def examine(recording: Recording, answer: Answer) -> Verdict:
    return judge(recording, outcomes(recording, partial(observe, answer)))


def outcomes(recording: Recording, observer: Observer) -> list[Observation]:
    """An observation for each case. Where facts are judged, a result is the first false one."""
    found = []
    for case in recording.cases:
        seen = outcome(recording, case, observer)
        found.append(seen)
        if seen.fault == Fault.INTERRUPTED:
            raise Interrupted(case, seen)
        if seen.fault in (Fault.BLANK, Fault.SIGNATURE):
            return found + [seen] * (len(recording.cases) - len(found))
    return found


def outcome(recording: Recording, case: Case, observer: Observer) -> Observation:
    oracle, arguments = None, dict(case.arguments)
    for name, value in case.arguments.items():
        if kind_of(value) == "oracle":
            function = recording.own("oracle")(**value["settings"])
            arguments[name] = oracle = CountedOracle(function, value["budget"])
    seen = observer(case, oracle)
    if oracle and oracle.overdrawn:
        return Observation(fault=Fault.BUDGET, text=f"The budget is {oracle.budget} calls.")
    facts = recording.own("judge")
    if not facts:
        return seen
    if seen.fault:
        return replace(seen, result=None)
    for name, value in case.arguments.items():
        if kind_of(value) == "generator":
            arguments[name] = name in seen.changed  # a judge learns if it was drawn from
    sentence, note = _first_false(facts, seen.result, arguments)
    return replace(seen, result=sentence, fault=Fault.FACT if sentence else Fault.NONE, text=note)


def _first_false(facts: Any, result: Any, arguments: dict[str, Any]) -> tuple[str | None, str]:
    """The first requirement that does not hold, and the judge's note on it."""
    if result is None:
        return "it returns something (is a `return` missing?)", ""
    try:
        with np.errstate(all="ignore"):
            for sentence, holds, *note in facts(result, **arguments):
                if not holds:
                    return sentence, "".join(note)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return FORM, f"It returns {shown(result)}."
    return None, ""


def agree(recording: Recording, a: Observation, b: Observation) -> bool:
    alike = (a.fault, a.error) == (b.fault, b.error)
    return alike and same(a.result, b.result, recording.tolerance)


def agreement(recording: Recording, a: list[Observation], b: list[Observation]) -> list[bool]:
    return [agree(recording, *pair) for pair in zip(a, b, strict=True)]


def behave_alike(recording: Recording, a: list[Observation], b: list[Observation]) -> bool:
    """On every case; or, where facts are judged, as far as the first fact to fail.

    A rule that keeps no state can take the same path as one that misuses it, and is not like it.
    """
    if {a[0].remembers, b[0].remembers} == {True, False}:
        return False
    for one, other in zip(a, b, strict=True):
        if not agree(recording, one, other):
            return False
        if one.fault and recording.own("judge"):
            break
    return True


def spoils_input(recording: Recording, seen: Observation) -> bool:
    return any(name in seen.changed for name in recording.keeps)


def judge(recording: Recording, seen: list[Observation]) -> Verdict:
    verdict = Verdict(recording.name, borrowed=_borrowed(recording, seen))
    right = agreement(recording, seen, recording.expected)
    if all(right):
        spoilt = [i for i, s in enumerate(seen) if spoils_input(recording, s)]
        if not spoilt:
            verdict.passed, verdict.finding = True, "Passed."
            verdict.prints = any(each.printed for each in seen)
            return verdict
        right[spoilt[0]], seen[spoilt[0]].fault = False, Fault.CHANGED
    first = right.index(False)
    failed, mistake = seen[first], _diagnose(recording, seen, right)
    if failed.fault == Fault.BLANK and failed.unreached > recording.given:
        verdict.finding, verdict.explained = SENTENCES["stub"], True
        return verdict
    untouched = mistake is not None and mistake.id == UNTOUCHED
    if failed.fault == Fault.BLANK or untouched:
        verdict.attempted, verdict.finding = False, FAULTS[Fault.BLANK]
        verdict.cause = "It still has all its bugs." if untouched else ""
        return verdict
    if mistake:
        verdict.mistake, verdict.cause = mistake.id, mistake.message
        by_numbers = is_distinctive(recording.cases[first], failed) and not mistake.by_cases
        if mistake.id not in SYMPTOMS:
            verdict.explained = by_numbers and not mistake.is_another_rule
            verdict.cause += "" if verdict.explained else f" {SENTENCES['unsure']}"
    verdict.explained |= failed.fault in (Fault.MEMORY, Fault.SIGNATURE)  # no one line is at fault
    if failed.error in ("NameError", "AttributeError") and not mistake:
        verdict.line = failed.line or None  # a name that does not exist is wrong where it stands
    describe(verdict, recording, first, seen)
    if mistake or not (failed.error or failed.fault == Fault.SIGNATURE):  # no lecture is on Python
        verdict.refer_to(recording, mistake.section if mistake else "")
    return verdict


def _diagnose(recording: Recording, seen: list[Observation], right: list[bool]) -> Diagnosis | None:
    """The mistake that explains the answer, from the firmest kind of evidence to the least."""
    for mistake in recording.mistakes:
        if behave_alike(recording, seen, mistake.outcomes):
            return mistake
    if recording.own("judge"):
        return None
    first = right.index(False)
    distinctive = is_distinctive(recording.cases[first], seen[first])
    for option, varied in recording.twins.items():
        a, b = seen[0], seen[varied]
        if distinctive and not a.fault and not b.fault and same(a.result, b.result, 0):
            message = (
                f"Changing `{option}` makes no difference. "
                "Is its term missing, or does a constant stand in its place?"
            )
            return Diagnosis(IGNORED, message)
    fitting = {}
    for mistake in recording.mistakes:
        if mistake.by_cases:
            same_cases = agreement(recording, mistake.outcomes, recording.expected) == right
            if same_cases and seen[first].fault == mistake.outcomes[first].fault:
                return mistake
        elif distinctive and mistake.id not in (UNTOUCHED, ANOTHER_RULE):
            # A second slip, or a guard, may make only one of the two break down on a later case.
            pairs = enumerate(zip(seen, mistake.outcomes, strict=True))
            kept = [(a, b) for k, (a, b) in pairs if k <= first or not (a.fault or b.fault)]
            if behave_alike(recording, *map(list, zip(*kept, strict=True))):
                fitting[mistake.id] = mistake
    return fitting.popitem()[1] if len(fitting) == 1 else None


def is_distinctive(case: Case, seen: Observation) -> bool:
    """Agreement on a whole number or on a standstill could be chance."""
    values = None if seen.fault else numbers(seen.result)
    if values is None or values.dtype.kind != "f" or not np.any(values % 1):
        return False
    return not (case.steps and same(seen.result[-1], case.arguments["w"]))


def _borrowed(recording: Recording, seen: list[Observation]) -> str:
    """A library function that did the answer's work: any rule, the tape, or its counterpart."""
    if "*" in recording.may_call:
        return ""
    for name in sorted({name for observation in seen for name in observation.borrowed}):
        module, _, function = name.partition(".")
        if module == "autodiff" and function.startswith("value_and_grad"):  # as `grad` calls it
            function = "grad"
        counts = (
            module == "rules"
            or (module, function) == ("autodiff", "grad")
            or function in (recording.name, "batches")
        )
        if counts and function.isidentifier() and function not in recording.may_call:
            return function
    return ""

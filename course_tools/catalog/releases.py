"""The stamp by which a hand-in says which version of each problem it was given."""

import ast
import json
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from course_lib.checking.recordings import Recording

STAMP = re.compile(r"course release((?: \w+=[0-9a-f]{6})+)")
STAMP_LINE = re.compile(rf"\n*<!-- {STAMP.pattern} -->")


def version_of(recording: Recording) -> str:
    """It changes when an answer could be judged differently, and not with wording or points.

    Hand-ins keep these, so the way in which they are computed is a stored format.
    """
    cases = [[case.steps, case.arguments] for case in recording.cases]
    expected = [seen.result for seen in recording.expected]
    rules = [recording.tolerance, recording.keeps, recording.may_call, _logic(recording.code)]
    return sha256(json.dumps(_rounded([cases, expected, rules])).encode()).hexdigest()[:6]


def _rounded(value: Any) -> Any:
    """To four digits, on which all machines agree."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, np.ndarray):
        return [f"{x:.4g}" for x in (np.round(value + 0.0, 9) + 0.0).ravel().tolist()]
    return f"{value:.4g}" if isinstance(value, float) else value


def _logic(code: str) -> list[str]:
    """A judge's names, numbers and operators, without its sentences."""
    words = []
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word):
                words.append(word)
            case ast.Constant(value=int() | float() as number):
                words.append(repr(number))
            case ast.operator() | ast.cmpop() | ast.boolop() | ast.unaryop():
                words.append(type(node).__name__)
    return words


def stamp(recordings: list[Recording]) -> str:
    versions = (f"{recording.name}={version_of(recording)}" for recording in recordings)
    return " ".join(["course release", *versions])


def versions_in(text: str) -> dict[str, str]:
    """What the stamp in a file says; nothing if it has none."""
    match = STAMP.search(text)
    return dict(pair.split("=") for pair in match[1].split()) if match else {}


@cache
def _unstamped(set_name: str) -> dict[str, Any]:
    """The exercises of release 0.2.0 carry no stamp, so what is known of them is kept here."""
    sets = json.loads(Path(__file__).with_name("unstamped.json").read_bytes())
    return dict(sets.get(set_name, dict(versions={}, demonstrations=[])))


def unstamped_versions(set_name: str) -> dict[str, str]:
    return dict(_unstamped(set_name)["versions"])


def was_a_demonstration(code: str, set_name: str) -> bool:
    return sha256(code.encode()).hexdigest()[:16] in _unstamped(set_name)["demonstrations"]

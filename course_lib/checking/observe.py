"""Call an answer on one case, and say what happened. Under the grader this runs in the sandbox."""

import ast
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from enum import StrEnum
from textwrap import dedent
from traceback import walk_tb
from typing import Any

import numpy as np

from course_lib.checking.cases import Ask, Case, make
from course_lib.checking.plain import finite, plain, same
from course_lib.engine.stepping import Stepper
from course_lib.errors import own_line

Answer = Callable[..., Any]

LIBRARY_MODULES = ("course_lib.rules", "course_lib.gradients", "course_lib.models")


class Fault(StrEnum):
    """Why an answer gave no result to compare."""

    NONE = ""
    BLANK = "blank"
    SIGNATURE = "signature"
    FORM = "form"
    SHAPE = "shape"
    ERROR = "error"
    DIVISION = "division"
    NAN = "nan"
    BUDGET = "budget"
    CHANGED = "changed"
    FACT = "fact"  # a judge's requirement does not hold, and the result is its sentence


@dataclass
class Observation:
    """What an answer did on one case."""

    result: Any = None  # plain data, or a rule's path as far as it got
    fault: Fault = Fault.NONE
    error: str = ""  # the name of what it raised
    line: str = ""  # and its own line that raised it
    text: str = ""  # more about the fault
    changed: list[str] = field(default_factory=list)  # arguments altered, or drawn from
    borrowed: list[str] = field(default_factory=list)  # the library's functions that it called
    printed: str = ""
    unreached: int = 0  # statements beside a stub's `raise`

    def __post_init__(self) -> None:
        self.fault = Fault(self.fault)  # it is stored as text


class Excerpt(io.StringIO):
    """Keeps the beginning of what is printed, however much follows."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, 1000 - self.tell())])
        return len(text)


def observe(answer: Answer, case: Case, ask: Ask | None = None) -> Observation:
    arguments = {name: make(value, ask) for name, value in case.arguments.items()}
    seen = Observation(result=[] if case.steps else None)
    if misfit := _misfit(answer, case, arguments):
        return Observation(seen.result, Fault.SIGNATURE, text=misfit)
    with (
        warnings.catch_warnings(record=True) as warned,
        np.errstate(all="warn", under="ignore"),
        redirect_stdout(Excerpt()) as printed,
        _library_calls() as borrowed,
    ):
        warnings.simplefilter("always")
        try:
            if case.steps:
                is_finite = _step(answer, case, arguments, seen)
            else:
                result = plain(answer(*arguments.values()))
                is_finite = finite(result)
                seen.result = result if is_finite else None
            if not is_finite:
                divided = any("divide" in str(warning.message) for warning in warned)
                seen.fault = Fault.DIVISION if divided else Fault.NAN
        except NotImplementedError:
            seen.fault, seen.unreached = Fault.BLANK, _unreached(answer)
        except ZeroDivisionError:  # what numpy's NaN is in an answer written with plain floats
            seen.fault = Fault.DIVISION
        except (Exception, SystemExit) as error:
            misshapen = Fault.SHAPE if isinstance(error, ValueError) else Fault.FORM
            innermost = [frame for frame, _ in walk_tb(error.__traceback__)][-1]
            by_stepper = innermost.f_globals.get("__name__") == Stepper.__module__
            seen.fault = misshapen if by_stepper else Fault.ERROR
            seen.error, seen.line = type(error).__name__, own_line(error)
            seen.text = str(error)[:500]
    if case.steps:
        seen.result = np.reshape(seen.result, (-1, *np.shape(case.arguments["w"])))
    seen.changed = [n for n, given in arguments.items() if _has_changed(given, case.arguments[n])]
    seen.borrowed, seen.printed = sorted(borrowed), printed.getvalue()
    return seen


def _step(rule: Answer, case: Case, arguments: dict[str, Any], seen: Observation) -> bool:
    """Note the rule's path, and return whether it stayed finite."""
    options = dict(arguments)
    f, w = options.pop("f"), np.array(options.pop("w"), float)
    stepper = Stepper(rule, options)
    for t in range(case.steps):
        w = stepper.take(f, w, t)
        if not finite(w):
            return False
        seen.result.append(w.copy())
    return True


def _has_changed(given: Any, described: Any) -> bool:
    if isinstance(given, np.random.Generator):
        return bool(_position(given) != _position(make(described)))
    return isinstance(described, np.ndarray) and not same(given, described, 1e-12)


def beside_a_raise(function: Any) -> int:
    """How many statements a function's body has beside a `raise` that nothing guards."""
    kinds = [type(getattr(node, "value", None) or node) for node in function.body]
    return len(kinds) - kinds.count(ast.Constant) - 1 if ast.Raise in kinds else 0


def _unreached(answer: Answer) -> int:
    try:
        return beside_a_raise(ast.parse(dedent(inspect.getsource(answer))).body[0])
    except (OSError, TypeError, SyntaxError, AttributeError):  # no `def` whose source can be read
        return 0


def _position(rng: Any) -> Any:
    return rng.bit_generator.state, rng.bit_generator.seed_seq.n_children_spawned


def _misfit(answer: Any, case: Case, arguments: dict[str, Any]) -> str:
    """Why the answer cannot be called as the statement says, or ""."""
    if not callable(answer):
        kind = type(answer).__name__
        return f"It was given a {kind}. Pass the function itself, with no brackets."
    values, split = list(arguments.values()), 2 if case.steps else len(arguments)
    try:
        inspect.signature(answer).bind(*values[:split], **dict(list(arguments.items())[split:]))
    except TypeError as error:
        return f"The call failed with: {error}."
    except ValueError:  # a built-in function, which has no signature to read
        pass
    return ""


@contextmanager
def _library_calls() -> Iterator[set[str]]:
    """Collects the library's functions that get called, under whatever name they are held."""
    called: set[str] = set()

    def note(frame: Any, event: str, _: Any) -> None:
        if event == "call" and frame.f_globals.get("__name__") in LIBRARY_MODULES:
            called.add(f"{frame.f_globals['__name__'].split('.')[1]}.{frame.f_code.co_qualname}")

    before = sys.gettrace()
    sys.settrace(note)  # returning None, it sees calls only, and costs nothing per line
    try:
        yield called
    finally:
        sys.settrace(before)

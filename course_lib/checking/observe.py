"""Call an answer on one case, and say what happened. Under the grader this runs in the sandbox."""

import ast
import inspect
import io
import sys
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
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

LIBRARY_MODULES = [f"course_lib.{name}" for name in ("rules", "gradients", "models", "autodiff")]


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
    MEMORY = "memory"
    INTERRUPTED = "interrupted"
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
    states: list[dict[str, Any]] = field(default_factory=list)  # a rule's, after steps 1 and 2
    remembers: bool | None = None  # whether those two differ, if that is known

    def __post_init__(self) -> None:
        self.fault = Fault(self.fault)  # it is stored as text


class Excerpt(io.StringIO):
    """Keeps the beginning of what is printed, however much follows."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, 1000 - self.tell())])
        return len(text)


def observe(answer: Answer, case: Case, ask: Ask | None = None) -> Observation:
    """`attempt`, and all that goes on around it."""
    if misfit := _misfit(answer, case):
        return Observation([] if case.steps else None, Fault.SIGNATURE, text=misfit)
    with (
        warnings.catch_warnings(record=True) as warned,
        np.errstate(all="warn", under="ignore"),
        redirect_stdout(Excerpt()) as printed,
        _library_calls() as borrowed,
    ):
        warnings.simplefilter("always")
        seen = attempt(answer, case, ask)
    seen.borrowed, seen.printed = sorted(borrowed), printed.getvalue()
    said = " ".join(str(warning.message) for warning in warned)
    if seen.fault == Fault.NAN and "divide" in said and "overflow" not in said:  # as in ∞ / ∞
        seen.fault = Fault.DIVISION
    if seen.fault in (Fault.BLANK, Fault.FORM) or seen.result is None:
        with suppress(OSError, TypeError, SyntaxError, AttributeError):  # no `def` to be read
            function = ast.parse(dedent(inspect.getsource(answer))).body[0]
            seen.unreached = beside_a_raise(function)
            seen.fault = seen.fault if _statements(function) else Fault.BLANK
    return seen


def attempt(answer: Answer, case: Case, ask: Ask | None = None) -> Observation:
    arguments = {name: make(value, ask) for name, value in case.arguments.items()}
    seen = Observation(result=[] if case.steps else None)
    try:
        with _memory_within(case.memory, seen):
            if case.steps:
                _step(answer, case, arguments, seen)
            elif finite(result := plain(answer(*arguments.values()))):
                seen.result = result
            else:
                seen.fault = Fault.NAN
    except NotImplementedError:
        seen.fault = Fault.BLANK
    except ZeroDivisionError:  # what numpy's NaN is in an answer written with plain floats
        seen.fault = Fault.DIVISION
    except KeyboardInterrupt as error:
        seen.fault, seen.line = Fault.INTERRUPTED, own_line(error)
    except (Exception, SystemExit) as error:
        seen.error, seen.line = type(error).__name__, own_line(error)
        misshapen = Fault.SHAPE if isinstance(error, ValueError) else Fault.FORM
        innermost = [frame for frame, _ in walk_tb(error.__traceback__)][-1]
        by_stepper = innermost.f_globals.get("__name__") == Stepper.__module__
        seen.fault = misshapen if by_stepper and not seen.line else Fault.ERROR  # or its own `run`
        seen.text = str(error)[:500]
    if case.steps:
        seen.result = np.reshape(seen.result, (-1, *np.shape(case.arguments["w"])))
    seen.changed = [n for n, given in arguments.items() if _has_changed(given, case.arguments[n])]
    return seen


def _step(rule: Answer, case: Case, arguments: dict[str, Any], seen: Observation) -> None:
    options = dict(arguments)
    f, w = options.pop("f"), np.array(options.pop("w"), float)
    stepper = Stepper(rule, options)
    for t in range(case.steps):
        w = stepper.take(f, w, t)
        if not finite(w):
            seen.fault = Fault.NAN
            return
        seen.result.append(w.copy())
        if t < 2:
            kept = {k: v for k, v in stepper.state.items() if not isinstance(v, Iterator)}
            seen.states.append(plain(kept))
        if t == 1:
            seen.remembers = not same(seen.states[1], seen.states[0])


@contextmanager
def _memory_within(limit: int, seen: Observation) -> Iterator[None]:
    if not limit:
        yield
        return
    tracemalloc.stop()  # so that only what follows is counted
    tracemalloc.start()
    try:
        yield
        if tracemalloc.get_traced_memory()[1] > limit:
            seen.fault, seen.result = Fault.MEMORY, None
    finally:
        tracemalloc.stop()


def _has_changed(given: Any, described: Any) -> bool:
    if isinstance(given, np.random.Generator):
        return bool(_position(given) != _position(make(described)))
    return isinstance(described, np.ndarray) and not same(given, described, 1e-12)


def _statements(function: Any) -> list[type]:
    """The kind of each statement in a function's body, less `pass`, `...` and the docstring."""
    kinds = [type(node.value if isinstance(node, ast.Expr) else node) for node in function.body]
    return [kind for kind in kinds if kind not in (ast.Constant, ast.Pass)]


def beside_a_raise(function: Any) -> int:
    """How many statements a function's body has beside a `raise` that nothing guards."""
    kinds = _statements(function)
    return len(kinds) - 1 if ast.Raise in kinds else 0


def _position(rng: Any) -> Any:
    return rng.bit_generator.state, rng.bit_generator.seed_seq.n_children_spawned


def _misfit(answer: Any, case: Case) -> str:
    """Why the answer cannot be called as the statement says, or ""."""
    if not callable(answer):
        kind = type(answer).__name__
        return f"It was given a {kind}. Pass the function itself, with no brackets."
    names, split = list(case.arguments), 2 if case.steps else len(case.arguments)
    try:
        inspect.signature(answer).bind(*names[:split], **dict.fromkeys(names[split:]))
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

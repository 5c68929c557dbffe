"""Call an answer on one case, and say what happened. Under the grader this runs in the sandbox."""

import ast
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from textwrap import dedent
from typing import Any

import numpy as np

from course_lib.checking.cases import Ask, Case, make
from course_lib.checking.plain import finite, plain, same
from course_lib.engine.stepping import Stepper
from course_lib.errors import own_line

# result: plain data, or a rule's path as far as it got. fault: "" or a key of verdict.FAULTS.
# Where they apply: error, line and text; changed, the arguments altered; borrowed; printed;
# and unreached, the statements beside a stub's `raise`.
Observation = dict[str, Any]
Answer = Callable[..., Any]

LIBRARY_MODULES = ("course_lib.rules", "course_lib.gradients", "course_lib.models")


class Excerpt(io.StringIO):
    """Keeps the beginning of what is printed, however much follows."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, 1000 - self.tell())])
        return len(text)


def observe(answer: Answer, case: Case, ask: Ask | None = None) -> Observation:
    arguments = {name: make(value, ask) for name, value in case["arguments"].items()}
    seen: Observation = dict(result=[] if case["steps"] else None, fault="")
    if misfit := _misfit(answer, case, arguments):
        return seen | dict(fault="signature", text=misfit)
    with (
        warnings.catch_warnings(record=True) as warned,
        np.errstate(all="warn", under="ignore"),
        redirect_stdout(Excerpt()) as printed,
        _library_calls() as borrowed,
    ):
        warnings.simplefilter("always")
        try:
            whole = _step(answer, case, arguments, seen) if case["steps"] else None
            if whole is None:
                result = plain(answer(*arguments.values()))
                seen["result"] = result if (whole := finite(result)) else None
            if not whole:
                divided = any("divide" in str(warning.message) for warning in warned)
                seen["fault"] = "division" if divided else "nan"
        except NotImplementedError:
            seen |= dict(fault="blank", unreached=_unreached(answer))
        except ZeroDivisionError:  # what numpy's NaN is in an answer written with plain floats
            seen["fault"] = "division"
        except (Exception, SystemExit) as error:
            misshapen = "shape" if isinstance(error, ValueError) else "form"
            seen["fault"] = misshapen if _raised_by_stepper(error) else "error"
            seen |= dict(error=type(error).__name__, line=own_line(error), text=str(error)[:500])
    if case["steps"]:
        seen["result"] = np.reshape(seen["result"], (-1, *np.shape(case["arguments"]["w"])))
    arrays = {n: v for n, v in case["arguments"].items() if isinstance(v, np.ndarray)}
    changed = [name for name, before in arrays.items() if not same(arguments[name], before, 1e-12)]
    for name, given in arguments.items():
        if isinstance(given, np.random.Generator):
            changed += [name] * (_position(given) != _position(make(case["arguments"][name])))
    return seen | dict(changed=changed, borrowed=sorted(borrowed), printed=printed.getvalue())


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


def _step(rule: Answer, case: Case, arguments: dict[str, Any], seen: Observation) -> bool:
    options = dict(arguments)
    f, w = options.pop("f"), np.array(options.pop("w"), float)
    stepper = Stepper(rule, options)
    for t in range(case["steps"]):
        if not finite(w := stepper.take(f, w, t)):
            return False
        seen["result"].append(w.copy())
    return True


def _misfit(answer: Any, case: Case, arguments: dict[str, Any]) -> str:
    """Why the answer cannot be called as the statement says, or ""."""
    if not callable(answer):
        return (
            f"It was given a {type(answer).__name__}. Pass the function itself, with no brackets."
        )
    values, split = list(arguments.values()), 2 if case["steps"] else len(arguments)
    try:
        inspect.signature(answer).bind(*values[:split], **dict(list(arguments.items())[split:]))
    except TypeError as error:
        return f"The call failed with: {error}."
    except ValueError:  # a built-in function, which has no signature to read
        pass
    return ""


def _raised_by_stepper(error: BaseException) -> bool:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    return trace is not None and trace.tb_frame.f_globals.get("__name__") == Stepper.__module__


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

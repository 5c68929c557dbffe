"""Which code is known to be pure: to give the same answer each time, and to change nothing.

Only pure code may be called less often, or in another order, than a plain loop would call it.
Code is pure if it is the library's own and unpatched, if it is declared to be, or if it is a
formula: arithmetic on numbers, arrays and other pure code. Whatever is in doubt is not.
"""

import builtins
import copy
import dis
import math
import os
import pickle
from functools import lru_cache, partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

T = TypeVar("T")

# The functions, methods and attributes that a formula may use.
VOCABULARY = frozenset(Path(__file__).with_name("vocabulary.txt").read_text("utf-8").split())
_HOMES = (builtins, copy, math, np, np.linalg)
_COMMON = [vars(home)[name] for home in _HOMES for name in vars(home).keys() & VOCABULARY]
_COMMON_IDS = {id(thing) for thing in (math, np, np.linalg, *_COMMON)}
_ENGINE = os.path.dirname(__file__)
_OUR_FOLDERS = (_ENGINE, os.path.dirname(_ENGINE))

_declared: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()  # each with its code at the time
_elementwise: WeakSet[Any] = WeakSet()


def pure(function_or_class: T) -> T:
    """Declare that a function, or a class of objectives, is pure, so that results may be reused.

    The declaration does not pass to a subclass or a wrapper, and lapses if a method is replaced.
    """
    if not isinstance(function_or_class, FunctionType | type):
        raise TypeError("pure takes a function or a class: pure(lambda w: f(w)).")
    _declared[function_or_class] = _code_of(function_or_class)
    return function_or_class


def elementwise(rule_or_class: T) -> T:
    """Declare a pure rule or class of objectives that takes many points, as columns of an array.

    Code that uses `if` on a value, or a norm with no axis, would mix them up without any error.
    """
    _elementwise.add(pure(rule_or_class))
    return rule_or_class


def broadcasts(thing: Any) -> bool:
    """Whether a rule or an objective was declared elementwise, and is still as it was then."""
    if not isinstance(thing, FunctionType):
        return type(thing) in _elementwise and is_pure(thing)
    return thing in _elementwise and _is_as_declared(thing) and all(map(broadcasts, _calls(thing)))


def is_pure(thing: Any, seen: set[int] | None = None) -> bool:
    """Whether a function, an objective or plain data is known to be pure."""
    if _is_data(thing):
        return True
    seen = set() if seen is None else seen
    if id(thing) in _COMMON_IDS or id(thing) in seen:  # seen, as in a function that calls itself
        return True
    seen.add(id(thing))
    parts = _parts_of(thing)
    return parts is not None and all(is_pure(part, seen) for part in parts)


def snapshot(things: list[Any]) -> tuple[Any, ...] | None:
    """What formulas, our own functions and plain data now consist of, to tell if that changes.

    It is None for anything else, since even code that is declared pure may read what we cannot see.
    """
    found: list[Any] = []
    waiting, seen = list(things), set()
    while waiting:
        thing = waiting.pop()
        if _is_data(thing) or id(thing) in _COMMON_IDS or id(thing) in seen:
            found.append(pickle.dumps(thing) if _is_data(thing) else id(thing))
            continue
        seen.add(id(thing))
        if (parts := _parts_of(thing)) is None:
            return None
        if _is_ours(thing):
            parts += filter(_is_data, _reads(thing))
        if isinstance(thing, FunctionType) and (_is_ours(thing) or thing not in _declared):
            found.append(thing.__code__)
        elif type(thing) in (list, tuple, dict, partial):
            keys = thing if type(thing) is dict else getattr(thing, "keywords", ())
            found.append((type(thing), len(parts), *keys))
        else:
            return None
        waiting += parts
    return tuple(found)


def _is_data(thing: Any) -> bool:
    if type(thing) is np.ndarray:
        return thing.dtype != object
    return thing is None or isinstance(thing, Number | str | np.bool_)


def _parts_of(thing: Any) -> list[Any] | None:
    """What must be pure for `thing` to be, or None if it is not pure in itself."""
    if type(thing) in (list, tuple, dict):
        return list(thing.values() if type(thing) is dict else thing)
    if type(thing) is partial:
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if _is_ours(thing):
        return _calls(thing)
    if isinstance(thing, FunctionType):
        if _is_as_declared(thing):
            return []
        outer = _global_names(thing.__code__) - thing.__globals__.keys()  # such as print or next
        return _reads(thing) if _is_formula(thing.__code__) and outer <= VOCABULARY else None
    attributes = getattr(thing, "__dict__", {})
    if not _is_as_declared(type(thing)) or _declared[type(thing)].keys() & attributes.keys():
        return None  # of another class, or patched as in f.grad = ...
    our_methods = filter(_is_ours, _declared[type(thing)].values())
    return [*our_methods, *filter(callable, attributes.values())]


def _code_of(thing: Any) -> Any:
    """A function's code, or a class's methods and properties by name."""
    if isinstance(thing, FunctionType):
        return thing.__code__
    attributes = {k: v for base in reversed(thing.__mro__[:-1]) for k, v in vars(base).items()}
    return {k: v for k, v in attributes.items() if callable(v) or isinstance(v, property)}


def _is_as_declared(thing: Any) -> bool:
    return thing in _declared and _declared[thing] == _code_of(thing)


def _is_ours(thing: Any) -> bool:
    """Whether this is a function of the engine or of the mathematics."""
    is_function = isinstance(thing, FunctionType)
    return is_function and thing.__code__.co_filename.rpartition(os.sep)[0] in _OUR_FOLDERS


def _calls(function: FunctionType) -> list[Any]:
    """The functions that one of ours calls, where a patch might have put other behaviour."""
    return [used for used in _reads(function) if callable(used) and not isinstance(used, type)]


def _reads(function: FunctionType) -> list[Any]:
    """The present values of a function's defaults, and of the outer variables that it reads."""
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    values += [function.__globals__.get(name) for name in _global_names(function.__code__)]
    try:
        return values + [cell.cell_contents for cell in function.__closure__ or ()]
    except ValueError:  # a variable that is not assigned yet could become anything
        return [object()]


def _inner(code: CodeType) -> list[CodeType]:
    """The code of the lambdas and comprehensions inside a function."""
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


@lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> set[str]:
    names = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    return names.union(*map(_global_names, _inner(code)))


@lru_cache(maxsize=1024)
def _is_formula(code: CodeType) -> bool:
    """Whether the code assigns only to its own variables, and keeps to the vocabulary."""
    for step in dis.get_instructions(code):
        action = step.opname
        is_own = "FAST" in action or ("DEREF" in action and step.argval in code.co_cellvars)
        if action.startswith(("STORE", "DELETE", "IMPORT")) and not is_own:
            return False
        if action == "BINARY_OP" and step.argrepr.endswith("="):  # += changes an array in place
            return False
        if action.endswith(("ATTR", "METHOD")) and step.argval not in VOCABULARY:
            return False
    keywords = [name for names in code.co_consts if isinstance(names, tuple) for name in names]
    if "out" in keywords or "out" in code.co_consts:  # and so does out=
        return False
    return all(map(_is_formula, _inner(code)))

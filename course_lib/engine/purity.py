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
from functools import lru_cache, partial
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

T = TypeVar("T")

# The functions, methods and attributes that a formula may use.
VOCABULARY = frozenset(
    """
    abs absolute all any arange arccos arcsin arctan arctan2 acos asin atan atan2 array asarray
    astype ceil clip concatenate copy cos cosh cumsum d diag dict diff dot e einsum enumerate exp
    expm1 eye fabs float float32 float64 floor geomspace grad hess hypot imag inf int inv isfinite
    len linalg linspace list log log10 log1p log2 logaddexp max maximum mean min minimum nan norm
    ones ones_like outer pi pow power prod r_ range ravel real reshape reversed shape sign sin sinh
    size solve sqrt square stack sum T tan tanh trace tuple vdot where zeros zeros_like zip
    """.split()  # noqa: SIM905
)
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
    if thing not in _elementwise or not _is_as_declared(thing):
        return False
    return all(broadcasts(used) for used in _used_by(thing) if _is_helper(used))


def is_pure(thing: Any, seen: set[int] | None = None) -> bool:
    """Whether a function, an objective or plain data is known to be pure."""
    if thing is None or isinstance(thing, Number | str | np.bool_) or type(thing) is np.ndarray:
        return getattr(thing, "dtype", None) != np.dtype(object)
    seen = set() if seen is None else seen
    if id(thing) in seen:  # as in a function that calls itself
        return True
    seen.add(id(thing))
    parts = _parts_of(thing)
    return parts is not None and all(is_pure(part, seen) for part in parts)


def _parts_of(thing: Any) -> list[Any] | None:
    """What must be pure for `thing` to be, or None if it is not pure in itself."""
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) is dict:
        return list(thing.values())
    if type(thing) is partial:
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, ModuleType):
        return [] if thing in (math, np, np.linalg) else None
    if _is_in_vocabulary(thing):
        return []
    if isinstance(thing, FunctionType):
        if _is_ours(thing):
            return [used for used in _used_by(thing) if _is_helper(used)]
        if _is_as_declared(thing):
            return []
        return _used_by(thing) if _is_formula(thing.__code__) else None
    if not _is_as_declared(type(thing)):
        return None
    methods, attributes = _declared[type(thing)], getattr(thing, "__dict__", {})
    if methods.keys() & attributes.keys():  # such as f.grad = ...
        return None
    ours = [method for method in methods.values() if _is_ours(method)]  # for the helpers they call
    return ours + [value for value in attributes.values() if callable(value)]


def _code_of(thing: Any) -> Any:
    """A function's code, or a class's methods and properties by name."""
    if isinstance(thing, FunctionType):
        return thing.__code__
    attributes: dict[str, Any] = {}
    for base in reversed(thing.__mro__[:-1]):
        attributes.update(vars(base))
    return {k: v for k, v in attributes.items() if callable(v) or isinstance(v, property)}


def _is_as_declared(thing: Any) -> bool:
    return thing in _declared and _declared[thing] == _code_of(thing)


def _is_ours(thing: Any) -> bool:
    """Whether this is a function of the engine or of the mathematics."""
    is_function = isinstance(thing, FunctionType)
    return is_function and thing.__code__.co_filename.rpartition(os.sep)[0] in _OUR_FOLDERS


def _is_helper(thing: Any) -> bool:
    """Of all that the library's code uses, what a patch might have put other behaviour into."""
    return callable(thing) and not isinstance(thing, type) and not _is_in_vocabulary(thing)


def _is_in_vocabulary(thing: Any) -> bool:
    name = getattr(thing, "__name__", None)
    homes = (builtins, copy, math, np, np.linalg)
    return name in VOCABULARY and any(vars(home).get(name) is thing for home in homes)


def _used_by(function: FunctionType) -> list[Any]:
    """The present values of a function's defaults, and of the outer variables that it reads."""
    used = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    unknown = object()
    for name in _global_names(function.__code__):
        if name in function.__globals__:
            used.append(function.__globals__[name])
        elif name not in VOCABULARY and not _is_ours(function):
            used.append(unknown)  # such as print or next
    for cell in function.__closure__ or ():
        try:
            used.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            used.append(unknown)
    return used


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

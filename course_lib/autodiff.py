"""Backpropagation: note each step of a numpy function on a tape, then play the tape backwards.

The slope of a value is the derivative of the function's result with respect to it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import numpy as np

from course_lib.backward_rules import CONSTANT, FORMULAS, RULES, Entries, concatenate, pick
from course_lib.gradients import Array

CHANGE = "a change to an array", "Make a new one, with x = x + y, np.where or np.stack"
ESCAPE = "float(x), math.exp(x) or np.array([x, y])", "Write x, np.exp(x) or np.stack([x, y])"
LARGE = 100_000  # numbers, in a constant that would be slow to copy


def value_and_grad(f: Callable[..., Any]) -> Callable[..., tuple[float, Array]]:
    """A function that gives f(w, …), and its gradient with respect to w."""

    def both(w: Any, *more: Any, **named: Any) -> tuple[float, Array]:
        value, backward = Tape().forward(lambda w: f(w, *more, **named), w)
        return value, backward()

    return both


def grad(f: Callable[..., Any]) -> Callable[..., Array]:
    """A function that gives the gradient of f(w, …), in the shape of w."""
    return lambda w, *more, **named: value_and_grad(f)(w, *more, **named)[1]


def refuse(what: str, advice: str) -> NoReturn:
    raise TypeError(f"The tape cannot follow {what}. {advice}.")


class Tape:
    """The steps of one call. A value is known by the place of the step that made it; w's is 0."""

    def __init__(self) -> None:
        self.steps: list[Any] = [[]]  # each step's inputs, as (place, shape, backward rule)
        self.locked: list[Array] = []
        self.recording = True

    def forward(self, f: Callable[..., Any], w: Any) -> tuple[float, Callable[[], Array]]:
        """f(w), and a function to call once for the gradient."""
        if isinstance(w, Traced) or np.asarray(w).dtype.kind not in "biuf":
            refuse("a nested grad, or a w that is not real", "Give w as real numbers")
        w = np.array(w, np.float32 if getattr(w, "dtype", None) == np.float32 else float)
        try:
            result = f(Traced(w[()], self, 0))
            value = np.asarray(self.plain(result))
        except ValueError as error:  # numpy's answer to locked[i] = 0, and to plain[i] = x
            if "read-only" in str(error) or "with a sequence" in str(error):
                refuse(*CHANGE)
            raise
        finally:
            self.recording = False
            for array in self.locked:
                array.flags.writeable = True
        if value.size != 1 or value.dtype.kind not in "biuf":
            refuse(f"the result {value}", "Return one number (is a np.sum missing?)")
        slopes = {result.place: np.ones_like(value)} if isinstance(result, Traced) else {}
        return float(value.item()), partial(self.backward, slopes, w)

    def backward(self, slopes: dict[int, Any], w: Array) -> Array:
        """From the last step to the first, hand each result's slope g on to its inputs."""
        unshared: set[int] = set()  # the places whose slope may be added to in place
        while len(self.steps) > 1:
            inputs = self.steps.pop()
            g = slopes.pop(len(self.steps), None)
            if g is None:  # the result does not depend on this step
                continue
            for place, shape, back in inputs:
                if isinstance(back, Entries):  # the step was x[index], and g belongs there
                    if place not in unshared or not shape:
                        slopes[place] = np.full(shape, slopes.get(place, 0), g.dtype)
                        unshared.add(place)
                    back.add(g, slopes[place])
                else:
                    share = unbroadcast(back(g), shape)
                    slopes[place] = slopes[place] + share if place in slopes else share
        return np.full(w.shape, slopes.get(0, 0), w.dtype)

    def plain(self, x: Any) -> Any:
        """The value of x, safe from change until it is needed: copied or, if large, locked."""
        if isinstance(x, Traced):
            if x.tape is not self or not self.recording:
                refuse("a value from an earlier or a nested grad", "Keep only x.value")
            return x.value
        if type(x) is np.ndarray and x.size > LARGE:
            owner = x if x.base is None else x.base
            if type(owner) is np.ndarray and owner.flags.owndata:
                self.locked += [array for array in (owner, x) if array.flags.writeable]
                owner.flags.writeable = x.flags.writeable = False
                return x
        return np.array(x, subok=True) if hasattr(x, "__len__") else x


def record(rule: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    """Take one step. The rule returns its value, and then a backward rule for each input."""
    traced = [k for k, x in enumerate(inputs) if isinstance(x, Traced)]
    if not traced:
        return rule(*inputs, **options)[0]
    tape = inputs[traced[0]].tape
    value, *backs = rule(*map(tape.plain, inputs), **options)
    if type(value) not in (np.ndarray, np.float64, np.float32) or value.dtype.kind != "f":
        refuse("a complex, masked or np.matrix value", "Use plain real arrays")
    tape.steps.append([(inputs[k].place, inputs[k].value.shape, backs[k]) for k in traced])
    return Traced(value, tape, len(tape.steps) - 1)


def unbroadcast(g: Array, shape: tuple[int, ...]) -> Array:
    """A number that was used in many places gets the sum of their slopes."""
    if g.shape == shape:
        return g
    stretched = tuple(k for k in range(-g.ndim, 0) if -k > len(shape) or shape[k] == 1)
    summed = g.sum(stretched, keepdims=True)
    added_axes = max(0, g.ndim - len(shape))
    return np.broadcast_to(summed.reshape(summed.shape[added_axes:]), shape)


def follow(name: str, /, *inputs: Any, **options: Any) -> Any:
    """Do what numpy's function of this name does, and note it."""
    if name in CONSTANT:
        return getattr(np, name)(*[x.value if type(x) is Traced else x for x in inputs], **options)
    if any(type(option) is Traced for option in options.values()) or "out" in options:
        refuse(f"{name}({', '.join(options)})", "Give it arrays by position, and use its result")
    if name in FORMULAS:
        return FORMULAS[name](*inputs, **options)
    if name == "concatenate":  # whose inputs come in a list
        axis = inputs[1] if len(inputs) > 1 else options.get("axis", 0)
        return record(partial(concatenate, axis), *inputs[0])
    if name not in RULES:
        refuse(name, f"Write it with {', '.join(sorted(RULES | FORMULAS))}")
    if options.keys() - {"axis", "keepdims", "axes", "shift", "k", "repeats"}:
        refuse(f"{name}({', '.join(options)})", "Give it by position, or write out the formula")
    return record(RULES[name], *inputs, **options)


class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    """An array that knows its place on a tape. numpy hands over every call that involves one."""

    def __init__(self, value: Any, tape: Tape, place: int):
        self.value, self.tape, self.place = value, tape, place

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Operators, and functions that work entry by entry."""
        if "out" in options and (options.pop("out")[0] is not self or self.value.ndim):
            refuse(*CHANGE)  # but += on a single number makes a new one, as in numpy
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return follow(name, *inputs, **options)

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        name = function.__name__
        if function in (np.linalg.trace, np.linalg.diagonal):  # which take other axes than numpy's
            name = f"{function.__module__}.{name}"
        return follow(name, *inputs, **options)

    def __getattr__(self, name: str) -> Any:
        """x.sum() is np.sum(x), and so on."""
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("shape", "ndim", "size", "dtype"):
            return getattr(self.value, name)
        return follow(name, self) if name in ("T", "mT") else partial(follow, name, self)

    def __getitem__(self, index: Any) -> Any:
        return record(pick, self, *np.index_exp[index])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __len__(self) -> int:
        return len(self.value)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return f"Traced({self.value})"

    def __format__(self, style: str) -> str:
        return format(self.value, style)

    def __setitem__(self, *_: Any) -> None:
        refuse(*CHANGE)

    def __array__(self, *_: Any, **__: Any) -> Any:
        refuse(*ESCAPE)  # a plain copy would leave the tape, and its slope would be a silent zero

    __float__ = __int__ = __array__

"""What the tape knows of numpy's functions.

A rule returns the function's value, and then for each input a function from the slope g of that
value to the input's share of it: a vector–Jacobian product.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from math import log
from typing import Any

import numpy as np

from course_lib.gradients import Array


@dataclass
class Entries:
    """The backward rule of x[index]. It adds in place, which spares an array the size of x."""

    index: tuple[Any, ...]

    def add(self, g: Array, slope: Array) -> None:
        if any(isinstance(part, np.ndarray) for part in self.index):
            np.add.at(slope, self.index, g)  # += would count a repeated index only once
        else:
            slope[self.index] += g


def pick(x: Array, *index: Any) -> Any:
    return x[index], Entries(index)


def matmul(a: Array, b: Array) -> Any:
    if b.ndim == 1:
        return a @ b, lambda g: g[..., None] * b, lambda g: g.ravel() @ a.reshape(g.size, len(b))
    if a.ndim == 1:
        return a @ b, lambda g: (b @ g[..., None])[..., 0], lambda g: a[:, None] * g[..., None, :]
    return a @ b, lambda g: g @ b.mT, lambda g: a.mT @ g


def power(x: Array, y: Array) -> Any:
    z = x**y
    lower = y - 1 + (y == 0)  # x⁰ has the slope 0, at x = 0 too
    return z, lambda g: x**lower * y * g, lambda g: g * z * np.log(x + (x == 0))


def reduction(ufunc: np.ufunc, x: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    """A sum hands g to every entry. A maximum or minimum shares it among those that tie."""
    axis = tuple(axis) if isinstance(axis, np.ndarray) else axis
    z = ufunc.reduce(x, axis, keepdims=True)
    share = 1 if ufunc is np.add else (x == z) / (x == z).sum(axis, x.dtype, keepdims=True)
    return z if keepdims else z.squeeze(axis), lambda g: g.reshape(z.shape) * share


def extreme(ufunc: np.ufunc, x: Array, y: Array) -> Any:
    z = ufunc(x, y)
    return z, lambda g: g * (x == z) - g * (x == y) / 2, lambda g: g * (y == z) - g * (x == y) / 2


def logaddexp(x: Array, y: Array) -> Any:
    z = np.logaddexp(x, y)
    return z, lambda g: g * np.exp(x - z), lambda g: g * np.exp(y - z)


def where(test: Array, x: Array, y: Array) -> Any:
    return (
        np.where(test, x, y),
        lambda g: 0 * g,
        lambda g: g * (test != 0),
        lambda g: g * (test == 0),
    )


def clip(x: Array, low: Any, high: Any) -> Any:
    z = np.clip(x, low, high)
    return z, lambda g: g * (x == z), lambda g: g * (x < z), lambda g: g * (x > z)


def cumsum(x: Array, axis: int | None = None) -> Any:
    return x.cumsum(axis), lambda g: np.flip(np.flip(g, axis).cumsum(axis), axis).reshape(x.shape)


def concatenate(axis: int, *parts: Array) -> Any:
    def stretch(first: int, last: int, g: Array) -> Array:
        return g.swapaxes(0, axis)[first:last].swapaxes(0, axis)

    ends = np.cumsum([0, *(np.shape(part)[axis] for part in parts)])
    return np.concatenate(parts, axis), *(partial(stretch, *pair) for pair in pairwise(ends))


def rearranged(function: Callable[..., Array], x: Array, *more: Any, **options: Any) -> Any:
    """A function that only moves entries about. Moving their numbers shows where each one goes."""
    sources = function(np.arange(1, x.size + 1).reshape(x.shape), *more, **options).ravel()

    def back(g: Array) -> Array:  # the source 0 is a zero that the function has put in
        return np.bincount(sources, g.ravel(), x.size + 1)[1:].reshape(x.shape).astype(g.dtype)

    return function(x, *more, **options), back


RULES: dict[str, Any] = dict(
    add=lambda x, y: (x + y, lambda g: g, lambda g: g),
    subtract=lambda x, y: (x - y, lambda g: g, lambda g: -g),
    multiply=lambda x, y: (x * y, lambda g: g * y, lambda g: g * x),
    divide=lambda x, y: (z := x / y, lambda g: g / y, lambda g: -g * z / y),
    negative=lambda x: (-x, lambda g: -g),
    exp=lambda x: (z := np.exp(x), lambda g: g * z),
    expm1=lambda x: (np.expm1(x), lambda g: g * np.exp(x)),
    log=lambda x: (np.log(x), lambda g: g / x),
    log1p=lambda x: (np.log1p(x), lambda g: g / (1 + x)),
    sqrt=lambda x: (z := np.sqrt(x), lambda g: g / (2 * z)),
    square=lambda x: (x * x, lambda g: 2 * x * g),
    absolute=lambda x: (np.abs(x), lambda g: g * np.sign(x)),
    sin=lambda x: (np.sin(x), lambda g: g * np.cos(x)),
    cos=lambda x: (np.cos(x), lambda g: -g * np.sin(x)),
    tan=lambda x: (z := np.tan(x), lambda g: (1 + z * z) * g),
    arctan=lambda x: (np.arctan(x), lambda g: g / (1 + x * x)),
    cosh=lambda x: (np.cosh(x), lambda g: g * np.sinh(x)),
    sinh=lambda x: (np.sinh(x), lambda g: g * np.cosh(x)),
    tanh=lambda x: (z := np.tanh(x), lambda g: (1 - z * z) * g),
    maximum=partial(extreme, np.maximum),
    minimum=partial(extreme, np.minimum),
    sum=partial(reduction, np.add),
    max=partial(reduction, np.maximum),
    min=partial(reduction, np.minimum),
    reshape=lambda x, shape, *more: (x.reshape(shape, *more), lambda g: g.reshape(x.shape)),
    T=lambda x: (x.T, lambda g: g.T),
    swapaxes=lambda x, i, j: (x.swapaxes(i, j), lambda g: g.swapaxes(i, j)),
    transpose=partial(rearranged, lambda x, *order, axes=None: x.transpose(*order or [axes])),
)
RULES |= {rule.__name__: rule for rule in (matmul, power, logaddexp, where, clip, cumsum)}
SHAPERS = (np.expand_dims, np.squeeze, np.atleast_1d, np.atleast_2d, np.broadcast_to, np.moveaxis)
MOVERS = (np.flip, np.roll, np.repeat, np.tile, np.diag, np.diagonal, np.tril, np.triu)
PICKERS = (np.take, np.take_along_axis)
RULES |= {each.__name__: partial(rearranged, each) for each in (*SHAPERS, *MOVERS, *PICKERS)}


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    is_matrix = np.size(axis) == 2 or (axis is None and x.ndim == 2)
    if ord not in ((None, "fro") if is_matrix else (None, 1, 2)):
        raise TypeError(f"The tape cannot follow this norm with ord={ord}. Write out its formula.")
    if ord == 1:
        return abs(x).sum(axis, keepdims=keepdims)
    squares = (x * x).sum(axis, keepdims=keepdims)
    return np.sqrt(squares + (squares == 0)) * (squares != 0)  # at zero the slope is 0, not 0 / 0


def dot(a: Any, b: Any) -> Any:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.multiply(a, b)
    if np.ndim(b) < 3:
        return np.matmul(a, b)
    rows = np.swapaxes(b, -1, -2)
    flat = np.matmul(a, rows.reshape(-1, rows.shape[-1]).T)
    return flat.reshape(np.shape(a)[:-1] + rows.shape[:-1])


def prod(x: Any, axis: int | None = None) -> Any:
    if axis is None:
        return reduce(np.multiply, x.ravel())
    return reduce(np.multiply, x.transpose(axis, *np.delete(range(x.ndim), axis)))


def diff(x: Any, n: int = 1, axis: int = -1) -> Any:
    x = x.swapaxes(0, axis)
    for _ in range(n):
        x = x[1:] - x[:-1]
    return x.swapaxes(0, axis)


def var(x: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    total = ((x - x.mean(axis, keepdims=True)) ** 2).sum(axis, keepdims=keepdims)
    return total / (x.size // total.size - ddof)


# These are written in terms of the others, so they need no rule.
FORMULAS: dict[str, Any] = dict(
    mean=lambda x, axis=None, **how: (total := x.sum(axis, **how)) / (x.size // total.size),
    std=lambda x, axis=None, **how: np.sqrt(x.var(axis, **how)),
    log2=lambda x: np.log(x) / log(2),
    log10=lambda x: np.log(x) / log(10),
    hypot=lambda x, y: np.sqrt(x * x + y * y),
    outer=lambda a, b: np.ravel(a)[:, None] * np.ravel(b),
    vdot=lambda a, b: np.ravel(a) @ np.ravel(b),
    vecdot=lambda a, b: (a * b).sum(-1),
    trace=lambda x: x.diagonal().sum(-1),
    stack=lambda parts, axis=0: np.concatenate([np.expand_dims(x, axis) for x in parts], axis),
    hstack=lambda parts: np.concatenate(
        [np.atleast_1d(x) for x in parts], axis=1 if np.ndim(parts[0]) > 1 else 0
    ),
    vstack=lambda parts: np.concatenate([np.atleast_2d(x) for x in parts]),
    ravel=lambda x: x.reshape(-1),
    flatten=lambda x: x.reshape(-1),
    mT=lambda x: x.swapaxes(-1, -2),
    copy=lambda x: x,  # nothing on a tape is ever changed
    positive=lambda x: x,
)
FORMULAS |= {formula.__name__: formula for formula in (norm, dot, prod, diff, var)}

# These have the slope 0 wherever they have one, so their results are plain.
CONSTANT = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "isfinite"}
CONSTANT |= {"sign", "argmax", "argmin", "argsort", "shape", "ndim", "zeros_like", "ones_like"}
CONSTANT |= {"size", "isnan", "floor", "ceil"}

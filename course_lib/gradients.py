"""Derivatives by finite differences, and the check of an analytic gradient against them."""

from collections.abc import Callable
from math import ceil, nan, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Array = np.ndarray
Function = Callable[[Array], Any]

LARGEST_HESSIAN = 10_000  # weights; the matrix then takes 800 MB


def numerical_gradient(f: Function, w: ArrayLike, h: float = 1e-5) -> Array:
    """Centred differences, one weight at a time, in the shape of w."""
    w = np.array(w, dtype=float)  # an integer cannot be nudged by h
    g = []
    for i in range(w.size):
        nudge = np.zeros(w.shape)
        nudge.flat[i] = h
        g.append((f(w + nudge) - f(w - nudge)) / (2 * h))
    return np.array(g, dtype=float).reshape(w.shape)


def refuse_huge_matrix(d: int) -> None:
    if d > LARGEST_HESSIAN:
        raise ValueError(
            f"A Hessian for {d:,} weights would take {8e-9 * d**2:,.1f} GB, and the limit is "
            f"{LARGEST_HESSIAN:,} weights. Use a rule that needs none, such as lbfgs."
        )


def value_or_nan(f: Function, w: Array) -> float:
    """f at a point that is only being tried. Where numpy gives NaN, `math` raises an error."""
    try:
        return float(f(w))
    except (ValueError, ArithmeticError):
        return nan


def relative_error(a: ArrayLike, b: ArrayLike) -> float:
    """‖a − b‖ / (‖a‖ + ‖b‖): 0 for equal arrays, two zeros included, and at most 1."""
    a, b = np.ravel(a).astype(float), np.ravel(b).astype(float)
    size = np.linalg.norm(a) + np.linalg.norm(b)
    return float(np.linalg.norm(a - b) / size) if size != 0 else 0.0


def gradient_check(
    f: Any, w: ArrayLike, h: float = 1e-5, coordinates: int = 30, seed: int = 0
) -> float:
    """The relative error of f.grad(w) against centred differences, on a sample of coordinates.

    The sample is shared among the blocks of weights, so that a few biases are not overlooked.
    """
    if not hasattr(f, "grad"):
        raise TypeError("Give the function with its gradient: Objective(value, grad).")
    if coordinates < 1:
        raise ValueError(f"coordinates must be at least 1, but is {coordinates}.")
    point, rng = np.array(w, dtype=float), np.random.default_rng(seed)
    g = np.asarray(f.grad(point.copy()))
    if np.squeeze(g).shape not in (np.squeeze(point).shape, (point.size,)):
        raise ValueError(f"The gradient must have shape {point.shape}, but has shape {g.shape}.")
    blocks = _blocks(f, g)
    share = ceil(coordinates / len(blocks)) if coordinates < point.size else point.size
    chosen = np.unique(np.concatenate([rng.permutation(block)[:share] for block in blocks]))

    def f_of_chosen(values: Array) -> float:
        moved = point.copy()
        moved.flat[chosen] = values
        return f(moved)

    numerical = numerical_gradient(f_of_chosen, point.flat[chosen], h)
    return relative_error(g.flat[chosen], numerical)


def _blocks(f: Any, g: Array) -> list[Array]:
    """The coordinates of each layer's weights and biases, and those where g claims to be zero."""
    everything = np.arange(g.size)
    if hasattr(f, "shapes"):
        ends = np.cumsum([prod(shape) for shape in f.shapes])
        blocks = np.split(everything, ends)
    else:  # nothing says where the blocks are, but a small one is usually first or last
        blocks = [everything, everything[[0, -1]]]
    return [block for block in [*blocks, np.flatnonzero(g == 0)] if block.size]

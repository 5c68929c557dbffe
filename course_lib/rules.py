"""The optimizers. Each is one step: from the weights w and its state, to the next of both.

The defaults of the state are its starting values, and the hyperparameters follow the `*`.
g is the gradient, v the memory of direction, r the memory of squared size, H the Hessian.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.engine.purity import elementwise
from course_lib.engine.stepping import whole_number
from course_lib.gradients import Array, refuse_huge_matrix
from course_lib.line_search import wolfe, wolfe_trial
from course_lib.models import split
from course_lib.objectives import Objective

Memory = Any  # an array in the shape of w, or the 0.0 that it starts from
Step = dict[str, Any]


def random_search(
    f: Objective, w: Array, *, rng: Generator, low: float = -1.0, high: float = 1.0
) -> Step:
    """Draw a point anywhere in a box, and keep it if it is better."""
    guess = rng.uniform(low, high, size=w.shape).astype(w.dtype)
    w = guess if f(guess) < f(w) else w
    return dict(w=w)


def local_search(f: Objective, w: Array, *, rng: Generator, radius: float = 0.1) -> Step:
    """Try a point `radius` away in a random direction; keep it if it is better."""
    u = rng.normal(size=w.shape).astype(w.dtype)
    guess = w + radius * u / np.linalg.norm(u)
    w = guess if f(guess) < f(w) else w
    return dict(w=w)


@elementwise
def gd(f: Objective, w: Array, *, lr: float = 0.01) -> Step:
    """Step against the gradient. On minibatches this is SGD."""
    g = f.grad(w)
    w = w - lr * g
    return dict(w=w)


@elementwise
def momentum(
    f: Objective, w: Array, v: Memory = 0.0, *, lr: float = 0.01, rho: float = 0.9
) -> Step:
    """Step against a sum of all past gradients, the older counting for less."""
    v = rho * v + f.grad(w)
    w = w - lr * v
    return dict(w=w, v=v)


@elementwise
def nesterov(
    f: Objective, w: Array, v: Memory = 0.0, *, lr: float = 0.01, rho: float = 0.9
) -> Step:
    """Momentum with the gradient taken where the velocity is carrying us."""
    v = rho * v - lr * f.grad(w + rho * v)
    w = w + v
    return dict(w=w, v=v)


@elementwise
def adagrad(
    f: Objective, w: Array, r: Memory = 0.0, *, lr: float = 0.01, eps: float = 1e-8
) -> Step:
    """Divide each weight's step by the root of its summed squared gradients."""
    g = f.grad(w)
    r = r + g**2
    w = w - lr * g / (np.sqrt(r) + eps)
    return dict(w=w, r=r)


@elementwise
def rmsprop(
    f: Objective,
    w: Array,
    r: Memory = 0.0,
    *,
    lr: float = 0.001,
    beta: float = 0.9,
    eps: float = 1e-8,
) -> Step:
    """AdaGrad with a moving average for the sum, so that old gradients fade."""
    g = f.grad(w)
    r = beta * r + (1 - beta) * g**2
    w = w - lr * g / (np.sqrt(r) + eps)
    return dict(w=w, r=r)


@elementwise
def adam(
    f: Objective,
    w: Array,
    v: Memory = 0.0,
    r: Memory = 0.0,
    t: int = 0,
    *,
    lr: float = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
) -> Step:
    """RMSProp with momentum, both averages corrected for starting at zero."""
    g = f.grad(w)
    t = t + 1
    v = beta1 * v + (1 - beta1) * g
    r = beta2 * r + (1 - beta2) * g**2
    v_hat = v / (1 - beta1**t)
    r_hat = r / (1 - beta2**t)
    w = w - lr * v_hat / (np.sqrt(r_hat) + eps)
    return dict(w=w, v=v, r=r, t=t)


@elementwise
def adamw(
    f: Objective,
    w: Array,
    v: Memory = 0.0,
    r: Memory = 0.0,
    t: int = 0,
    *,
    lr: float = 0.001,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    weight_decay: float = 0.01,
) -> Step:
    """Adam's step, and beside it a decay that v and r never see."""
    decay = lr * weight_decay * w
    step = adam(f, w, v, r, t, lr=lr, beta1=beta1, beta2=beta2, eps=eps)
    step["w"] = step["w"] - decay
    return step


def orthogonalize(G: Array, iterations: int = 5) -> Array:
    """About UVᵀ for G = UΣVᵀ: all but the tiniest singular values end near 1."""
    if G.shape[0] > G.shape[1]:
        return orthogonalize(G.T, iterations).T  # X @ X.T is then smaller
    X = G / max(np.linalg.norm(G), 1e-7)  # no singular value is now above 1
    for _ in range(iterations):
        A = X @ X.T
        X = 3.4445 * X + (-4.7750 * A + 2.0315 * A @ A) @ X  # the polynomial
    return X


def muon(
    f: Objective,
    w: Array,
    v: Memory = 0.0,
    *,
    lr: float = 0.001,
    rho: float = 0.95,
    weight_decay: float = 0.1,
) -> Step:
    """Nesterov momentum, orthogonalized for each weight matrix."""
    g = f.grad(w)
    v = rho * v + (1 - rho) * g
    u = rho * v + (1 - rho) * g
    for layer in weight_matrices(f, u):  # each is a view, so this changes u
        outputs, inputs = layer.shape
        layer[:] = max(1, outputs / inputs) ** 0.5 * orthogonalize(layer)
    w = w - lr * (u + weight_decay * w)
    return dict(w=w, v=v)


def weight_matrices(f: Objective, w: Array) -> list[Array]:
    """Views of w, each of shape (outputs, inputs). A vector of biases counts as one row."""
    if w.ndim > 2:
        raise ValueError(f"w must be a vector or a matrix, but has shape {w.shape}. Reshape it.")
    parts = [part.T for part in split(w, f.shapes)] if hasattr(f, "shapes") else [w]
    return [np.atleast_2d(part) for part in parts]


def newton(f: Objective, w: Array, *, lr: float = 1.0) -> Step:
    """Step to where the quadratic model is level, be that a minimum or not."""
    g = f.grad(w).ravel()
    H = f.hess(w)
    w = w - lr * np.linalg.solve(H, g).reshape(w.shape)
    return dict(w=w)


def steepest_descent(f: Objective, w: Array) -> Step:
    """Gradient descent whose step length is found by a line search."""
    p = -f.grad(w)
    w = w + wolfe(f, w, p) * p
    return dict(w=w)


def damped_newton(f: Objective, w: Array, *, damping: float = 0.0) -> Step:
    """Newton's step with every curvature made positive, and a line search."""
    g = f.grad(w).ravel()
    curvatures, Q = np.linalg.eigh(f.hess(w))
    curvatures = np.abs(curvatures) + damping
    least = 1e-20 * curvatures.max() if curvatures.any() else 1.0
    curvatures = np.maximum(curvatures, least)  # so that we never divide by zero
    p = -(Q @ (Q.T @ g / curvatures)).reshape(w.shape)
    w = w + wolfe(f, w, p) * p
    return dict(w=w)


def bfgs_update(H_inv: Array, s: Array, y: Array) -> Array:
    """The least change to H_inv after which H_inv y = s; none where sᵀy ≤ 0.

    This is V H_inv Vᵀ + ssᵀ/sᵀy with V = I − syᵀ/sᵀy, multiplied out
    so that it costs d² operations and not d³.
    """
    sy = s @ y
    if not sy > 0:
        return H_inv
    Hy = H_inv @ y
    u = ((1 + y @ Hy / sy) * s / 2 - Hy) / sy
    return H_inv + np.array([s, u]).T @ np.array([u, s])  # suᵀ + usᵀ


def bfgs(f: Objective, w: Array, H_inv: Memory = None) -> Step:
    """Newton's step, with an inverse Hessian learned from the gradients."""
    refuse_huge_matrix(w.size)
    g = f.grad(w).ravel()
    p = -unit(g) if H_inv is None else -H_inv @ g
    w, s, y = advance(f, w, g, p)
    H_inv = bfgs_update(np.eye(w.size) if H_inv is None else H_inv, s, y)
    return dict(w=w, H_inv=H_inv if s.any() else None)  # if stuck, restart


def two_loop(g: Array, pairs: Sequence[tuple[Array, Array]]) -> Array:
    """H⁻¹g for the BFGS estimate that the (s, y) pairs make, oldest first."""
    q, saved = g, []
    for s, y in reversed(pairs):
        a = s @ q / (s @ y)
        q = q - a * y
        saved.append(a)
    if len(pairs):
        s, y = pairs[-1]
        q = q * (s @ y / (y @ y))
    for (s, y), a in zip(pairs, reversed(saved), strict=True):
        q = q + (a - y @ q / (s @ y)) * s
    return q


def lbfgs(f: Objective, w: Array, pairs: Memory = (), *, memory: int = 10) -> Step:
    """BFGS that keeps only its last `memory` steps, in place of a d × d matrix."""
    memory = whole_number("memory", memory, least=1)
    g = f.grad(w).ravel()
    p = -two_loop(g, pairs) if pairs else -unit(g)
    w, s, y = advance(f, w, g, p)
    pairs = (*pairs, (s, y))[-memory:] if s @ y > 0 else ()
    return dict(w=w, pairs=pairs)


def advance(f: Objective, w: Array, g: Array, p: Array) -> tuple[Array, Array, Array]:
    """Search along p. Returns the new weights, the step s, and the gradient's change y."""
    new = wolfe_trial(f, w, g, p.reshape(w.shape))
    return new.w, np.ravel(new.w - w), np.ravel(new.g) - g


def unit(g: Array) -> Array:
    """g shortened to length 1 at most: a safe first step while no curvature is known."""
    return g / max(1.0, np.linalg.norm(g))

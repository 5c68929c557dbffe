"""The optimizers. Each is one step: from the weights w and its state, to the next of both.

The defaults of the state are its starting values, and the hyperparameters follow the `*`.
g is the gradient, v the memory of direction, r the memory of squared size, H the Hessian.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.broadcasting import elementwise
from course_lib.gradients import Array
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
    """Try a point at distance `radius` in a random direction, and keep it if it is better."""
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
    """Step against a sum of all past gradients, in which the older count for less."""
    v = rho * v + f.grad(w)
    w = w - lr * v
    return dict(w=w, v=v)


@elementwise
def nesterov(
    f: Objective, w: Array, v: Memory = 0.0, *, lr: float = 0.01, rho: float = 0.9
) -> Step:
    """Momentum with the gradient taken where the velocity is about to carry us."""
    v = rho * v - lr * f.grad(w + rho * v)
    w = w + v
    return dict(w=w, v=v)


@elementwise
def adagrad(
    f: Objective, w: Array, r: Memory = 0.0, *, lr: float = 0.01, eps: float = 1e-8
) -> Step:
    """Divide each coordinate's step by the root of the sum of its squared gradients."""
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
    """AdaGrad with a moving average in place of the sum, so that old gradients fade."""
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
    """RMSProp with momentum, both averages corrected for having started at zero."""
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
    """Adam's step, and beside it a decay of the weights that v and r never see."""
    decay = lr * weight_decay * w
    step = adam(f, w, v, r, t, lr=lr, beta1=beta1, beta2=beta2, eps=eps)
    step["w"] = step["w"] - decay
    return step


def newton(f: Objective, w: Array, *, lr: float = 1.0) -> Step:
    """Step to where the quadratic model is flat, whether or not that is a minimum."""
    g = f.grad(w)
    H = f.hess(w)
    w = w - lr * np.linalg.solve(H, g)
    return dict(w=w)

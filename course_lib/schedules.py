"""Hyperparameters that change during a run: `run(gd, f, w, 800, lr=cosine(0.1, 800))`.

A schedule is any function of the step t, which counts from 0.
"""

import math
from collections.abc import Callable

Schedule = Callable[[int], float]


def step_decay(lr: float, every: int, factor: float = 0.1) -> Schedule:
    """Multiply by `factor` after each `every` steps."""
    return lambda t: lr * factor ** (t // every)


def exponential(lr: float, final: float, steps: int) -> Schedule:
    """From lr to `final` at t = steps, by the same factor at each step."""
    return lambda t: lr * (final / lr) ** (t / steps)


def inverse_time(lr: float, halved_at: float, power: float = 1.0) -> Schedule:
    """lr / (1 + t / halved_at) ** power."""
    return lambda t: lr / (1 + t / halved_at) ** power


def linear(lr: float, steps: int, final: float = 0.0) -> Schedule:
    """A straight line from lr to `final` at t = steps, where it stays."""
    return lambda t: lr + (final - lr) * min(t / steps, 1)


def cosine(lr: float, steps: int, final: float = 0.0) -> Schedule:
    """Half a cosine wave from lr to `final` at t = steps, where it stays."""
    return lambda t: final + (lr - final) * (1 + math.cos(math.pi * min(t / steps, 1))) / 2


def warm_up(then: Schedule | float, steps: int) -> Schedule:
    """Rise in `steps` equal steps to the first value of `then`, and follow it from there."""
    after = then if callable(then) else lambda t: then
    return lambda t: after(0) * (t + 1) / steps if t < steps else after(t - steps)

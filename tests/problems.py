"""Sums of squares from Moré, Garbow and Hillstrom (1981), with derivatives exact to rounding."""

import numpy as np

from course_lib import Objective


def sum_of_squares(residuals):
    def value(w):
        return np.sum(np.array(residuals(w)) ** 2)

    def grad(w):
        return np.array([value(w + 1e-30j * e).imag / 1e-30 for e in np.eye(len(w))])

    def hess(w):
        nudges = np.diag(1e-6 * np.maximum(np.abs(w), 1e-3))
        H = np.array([(grad(w + e) - grad(w - e)) / (2 * e.sum()) for e in nudges])
        return (H + H.T) / 2

    return Objective(value, grad, hess)


def box(w):
    t = 0.1 * np.arange(1, 11)
    return np.exp(-t * w[0]) - np.exp(-t * w[1]) - w[2] * (np.exp(-t) - np.exp(-10 * t))


def helix(w):
    turn = np.arctan(w[1] / w[0]) / (2 * np.pi) + 0.5 * (w[0].real < 0)
    return [10 * (w[2] - 10 * turn), 10 * (np.sqrt(w[0] ** 2 + w[1] ** 2) - 1), w[2]]


def wood(w):
    a, b, c, d = w
    coupled = [10**0.5 * (b + d - 2), (b - d) / 10**0.5]
    return [10 * (b - a * a), 1 - a, 90**0.5 * (d - c * c), 1 - c, *coupled]


def powell_singular(w):
    a, b, c, d = w
    return [a + 10 * b, 5**0.5 * (c - d), (b - 2 * c) ** 2, 10**0.5 * (a - d) ** 2]


def rosenbrock(w):
    return np.r_[10 * (w[1::2] - w[::2] ** 2), 1 - w[::2]]


def variably_dimensioned(w):
    total = np.arange(1, len(w) + 1) @ (w - 1)
    return np.r_[w - 1, total, total**2]


def broyden_tridiagonal(w):
    return (3 - 2 * w) * w - np.r_[0, w[:-1]] - 2 * np.r_[w[1:], 0] + 1


RESIDUALS = {
    "Rosenbrock": (rosenbrock, [-1.2, 1]),
    "Rosenbrock, far": (rosenbrock, [-12, 10]),
    "Rosenbrock, 20 weights": (rosenbrock, [-1.2, 1] * 10),
    "Powell badly scaled": (
        lambda w: [1e4 * w[0] * w[1] - 1, np.exp(-w[0]) + np.exp(-w[1]) - 1.0001],
        [0, 1],
    ),
    "Brown badly scaled": (lambda w: [w[0] - 1e6, w[1] - 2e-6, w[0] * w[1] - 2], [1, 1]),
    "Beale": (lambda w: [1.5, 2.25, 2.625] - w[0] * (1 - w[1] ** np.arange(1, 4)), [1, 1]),
    "helical valley": (helix, [-1, 0, 0]),
    "Box": (box, [0, 10, 20]),
    "Powell singular": (powell_singular, [3, -1, 0, 1]),
    "Wood": (wood, [-3, -1, -3, -1]),
    "variably dimensioned": (variably_dimensioned, 1 - np.arange(1, 11) / 10),
    "Broyden tridiagonal": (broyden_tridiagonal, -np.ones(10)),
    "rank one": (lambda w: [np.sum(w) - 1], [3, -1, 2]),
    "six decades": (lambda w: np.geomspace(1, 1e3, 8) * w, np.ones(8)),
}
PROBLEMS = {
    name: (sum_of_squares(residuals), np.array(start, float))
    for name, (residuals, start) in RESIDUALS.items()
}

"""Functions to minimize. Each has a value f(w), a gradient f.grad(w) and a Hessian f.hess(w)."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from course_lib.engine import differences
from course_lib.engine.purity import elementwise, pure
from course_lib.gradients import Array, Function

View = tuple[tuple[float, float], tuple[float, float]]


@pure  # if the functions that it is given are
class Objective:
    """Your own function of one point w. A derivative that you leave out is found numerically.

    Figures use three optional attributes: `view`, the window ((left, right), (bottom, top)) worth
    drawing; `start`, an instructive place to begin; and `minimum`, a best w.
    """

    view: View | None = None
    start: Any = None
    minimum: Any = None
    given_grad: Function | None = None
    given_hess: Function | None = None

    def __init__(self, value: Function, grad: Function | None = None, hess: Function | None = None):
        if not callable(value) or not all(d is None or callable(d) for d in (grad, hess)):
            raise TypeError("Objective takes functions of w: Objective(lambda w: w[0] ** 2).")
        self.given_value, self.given_grad, self.given_hess = value, grad, hess

    def __call__(self, w: Array) -> Any:
        value = self.given_value(np.array(w, dtype=float))  # a copy, which the function may change
        return value if isinstance(value, float) else in_shape(value, (), "value").item()

    def grad(self, w: Array) -> Array:
        if self.given_grad is None:
            return differences.gradient(self, w)
        return in_shape(self.given_grad(np.array(w, dtype=float)), np.shape(w), "gradient")

    def hess(self, w: Array) -> Array:
        if self.given_hess is None:
            return differences.hessian(self, self.grad, w)
        H, d = self.given_hess(np.array(w, dtype=float)), np.size(w)
        if np.shape(H) == (*np.shape(w), *np.shape(w)):  # for a matrix of weights, four axes
            H = np.reshape(H, (d, d))
        return in_shape(H, (d, d), "Hessian")


def in_shape(returned: Any, shape: tuple[int, ...], what: str) -> Array:
    """What a learner's function returned. It may be flat, or differ in axes of length 1."""
    if returned is None:
        raise TypeError(f"Your function for the {what} returned None. End it with `return`.")
    answer = np.asarray(returned)
    if answer.dtype.kind == "c":
        raise ValueError(f"The {what} is complex. Is a root taken of a negative number?")
    if answer.shape == shape:
        return answer.astype(float)
    long_axes = tuple(length for length in shape if length != 1)
    if answer.squeeze().shape in (long_axes, (prod(shape),)):
        return answer.astype(float).reshape(shape)
    if not shape:
        wanted = "be one number (is a np.sum missing?)"
    elif answer.shape == shape[::-1]:
        wanted = f"have shape {shape} (is it transposed? Add .T)"
    elif answer.size == prod(shape):
        wanted = f"have shape {shape} (put it in the order of w, and use .reshape(w.shape))"
    else:
        wanted = f"have shape {shape}"
    raise ValueError(f"The {what} must {wanted}, but has shape {answer.shape}.")


def as_objective(f: Any) -> Any:
    """f itself if it has a gradient, and otherwise the Objective of a plain function."""
    if isinstance(f, type):
        raise TypeError(f"{f.__name__} is a class. Make an objective of it: {f.__name__}(...).")
    return f if hasattr(f, "grad") else Objective(f)


@elementwise
class Quadratic(Objective):
    """The valley ½ wᵀHw, whose curvatures run from 1 to `kappa`, turned by `angle` degrees.

    Unturned, w[0] runs along the floor of the valley and the last weight across it.
    Give `hessian` instead for any other symmetric matrix.
    """

    view = ((-5.0, 2.0), (-2.0, 2.0))

    def __init__(
        self, kappa: float = 25.0, angle: float = 0.0, d: int = 2, hessian: ArrayLike | None = None
    ):
        if hessian is None:
            if not 1 <= kappa < np.inf:
                raise ValueError(f"A condition number is at least 1, but kappa is {kappa}.")
            cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
            axes = np.eye(d)
            for i in range(d - 1):
                axes[i : i + 2] = np.array([[cos, -sin], [sin, cos]]) @ axes[i : i + 2]
            hessian = axes * np.geomspace(1, kappa, d) @ axes.T
        H = np.array(hessian, dtype=float, ndmin=2)
        if H.shape != (len(H), len(H)) or not np.isfinite(H).all():
            raise ValueError(f"hessian must be a square matrix of finite numbers, not {hessian}.")
        self.H = (H + H.T) / 2
        self.d = len(H)
        self.start = np.r_[-4.0, np.ones(self.d - 1)]
        self.minimum = np.zeros(self.d)

    def __call__(self, w: Array) -> Any:
        return np.vecdot(np.transpose(w), (self.H @ w).T) / 2

    def grad(self, w: Array) -> Array:
        return self.H.dot(w)

    def hess(self, w: Array) -> Array:
        return self.H.copy()


def _coordinates(w: Any) -> Any:
    """One point's as Python floats, whose arithmetic is quicker than numpy's; many points' rows."""
    return w.tolist() if type(w) is np.ndarray and w.ndim == 1 else w


class Surface(Objective):
    """A fixed function of two weights, written x and y."""

    d = 2

    def __init__(self) -> None:
        pass


@elementwise
class Rosenbrock(Surface):
    """(1 − x)² + 100 (y − x²)²: a narrow valley that bends."""

    view, start, minimum = ((-2.0, 2.0), (-1.0, 2.0)), (-1.2, 1.0), (1.0, 1.0)

    def __call__(self, w: Array) -> Any:
        x, y = _coordinates(w)
        along, across = 1.0 - x, y - x * x
        return along * along + 100.0 * (across * across)

    def grad(self, w: Array) -> Array:
        x, y = _coordinates(w)
        wall = 200.0 * (y - x * x)
        return np.array([2.0 * (x - 1.0 - x * wall), wall])

    def hess(self, w: Array) -> Array:
        x, y = w[0], w[1]
        return np.array([[2 - 400 * y + 1200 * x * x, -400 * x], [-400 * x, 200.0]])


@elementwise
class Beale(Surface):
    """Σₖ (cₖ − x + x yᵏ)² for k = 1, 2, 3: flat valleys between very steep corners."""

    view, start, minimum = ((-1.0, 4.5), (-2.0, 2.0)), (1.0, 1.5), (3.0, 0.5)
    terms = ((1, 1.5), (2, 2.25), (3, 2.625))

    def __call__(self, w: Array) -> Any:
        x, y = w[0], w[1]
        return sum((c - x + x * y**k) ** 2 for k, c in self.terms)

    def grad(self, w: Array) -> Array:
        x, y = w[0], w[1]
        gx = gy = 0.0
        for k, c in self.terms:
            residual = c - x + x * y**k
            gx += 2 * residual * (y**k - 1)
            gy += 2 * residual * k * x * y ** (k - 1)
        return np.array([gx, gy])

    def hess(self, w: Array) -> Array:
        x, y = w[0], w[1]
        H = np.zeros((2, 2))
        for k, c in self.terms:
            slope = np.array([y**k - 1, k * x * y ** (k - 1)])
            xy, yy = k * y ** (k - 1), k * (k - 1) * x * y ** max(k - 2, 0)
            H += 2 * np.outer(slope, slope) + 2 * (c - x + x * y**k) * np.array([[0, xy], [xy, yy]])
        return H


@elementwise
class Saddle(Surface):
    """½ x² + ¼ (y² − 1)²: a saddle point at the origin, between minima at (0, 1) and (0, −1)."""

    view, start, minimum = ((-2.5, 2.5), (-1.6, 1.6)), (-2.0, 0.001), (0.0, 1.0)
    minima = (minimum, (0.0, -1.0))

    def __call__(self, w: Array) -> Any:
        x, y = w[0], w[1]
        return x * x / 2 + (y * y - 1) ** 2 / 4

    def grad(self, w: Array) -> Array:
        x, y = w[0], w[1]
        return np.array([x, y * (y * y - 1.0)])

    def hess(self, w: Array) -> Array:
        return np.diag([1.0, 3 * w[1] ** 2 - 1])


@elementwise
class Plateau(Surface):
    """1 − exp(−½ ‖w‖²): one well, in a plain that is all but flat."""

    view, start, minimum = ((-4.0, 3.0), (-2.5, 2.5)), (-2.6, 1.3), (0.0, 0.0)

    def __call__(self, w: Array) -> Any:
        return -np.expm1(-(w[0] ** 2 + w[1] ** 2) / 2)

    def grad(self, w: Array) -> Array:
        return np.asarray(w) * np.exp(-(w[0] ** 2 + w[1] ** 2) / 2)

    def hess(self, w: Array) -> Array:
        return (np.eye(2) - np.outer(w, w)) * np.exp(-(w[0] ** 2 + w[1] ** 2) / 2)


@elementwise
class ManyMinima(Surface):
    """Σᵢ wᵢ²/8 + (1 − cos 3wᵢ)/2: a bowl with dimples, the lowest of them at the origin."""

    view, start, minimum = ((-3.2, 3.2), (-3.2, 3.2)), (-2.8, 2.6), (0.0, 0.0)

    def __call__(self, w: Array) -> Any:
        return np.sum(np.square(w) / 8 + (1 - np.cos(np.multiply(3, w))) / 2, axis=0)

    def grad(self, w: Array) -> Array:
        return np.divide(w, 4) + 1.5 * np.sin(np.multiply(3, w))

    def hess(self, w: Array) -> Array:
        return np.diag(0.25 + 4.5 * np.cos(np.multiply(3, w)))

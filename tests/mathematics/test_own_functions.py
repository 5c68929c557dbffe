"""A learner's own function: its numerical derivatives, its shapes, and where it is undefined."""

import math

import numpy as np
import pytest

import course_lib as lib
from course_lib import MLP, Objective, Quadratic, Softmax, bfgs, gd, gradient_check, newton, run

pytestmark = pytest.mark.filterwarnings("error")

single = np.float32
TARGET = np.arange(10, 30)
SLOPES = {  # the function of one number, a point, the slope there, and the relative error allowed
    "far out": (lambda x: (x - 3e12) ** 2, 1e12, -4e12, 1e-8),
    "far from the minimum": (lambda x: (x - 3e12) ** 2, 0, -6e12, 1e-8),
    "very far out": (lambda x: -x, 1e100, -1, 1e-8),
    "fine and far out": (np.sin, 1e6, np.cos(1e6), 1e-4),
    "a large constant": (lambda x: 1e20 + x, 1, 1, 1e-6),
    "a constant and a curve": (lambda x: 1e9 + np.sin(x), 1, np.cos(1), 1e-3),
    "tiny values": (lambda x: 1e-30 * x**3, 2, 12e-30, 1e-8),
    "steep": (lambda x: np.exp(1e6 * x), 1e-6, 1e6 * np.e, 1e-5),
    "near an edge": (np.log, 1e-8, 1e8, 1e-5),
    "near an edge that raises": (lambda x: math.log(1 - x), 1 - 2**-24, -(2**24), 1e-5),
    "near a complex root": (lambda x: float(x) ** 0.5, 1e-10, 5e4, 1e-5),
    "near a pole": (lambda x: 1 / x, 1e-6, -1e12, 1e-5),
    "near a kink": (abs, 1e-6, 1, 1e-8),
    "float32": (lambda x: np.exp(single(x)), 3, np.exp(3), 1e-3),
    "float32 as a float": (lambda x: float(single(x) ** 2 + 9000), 5, 10, 1e-3),
    "float32, then divided": (lambda x: float(single(x) ** 2 + 9000) / 7, 5, 10 / 7, 1e-2),
    "float32 going in": (lambda x: float(single(x)) ** 2, 1000.3, 2000.6, 1e-6),
    "float32 that cancels": (lambda x: single(x) + 1000 - 1000, 0.3, 1, 1e-2),
    "flat beside a wall": (lambda x: 1e6 + max(0, x - 0.5), 0, 0, 0),
    "flat between walls": (lambda x: 1 + max(0, x - 1) + max(0, -2 - 3 * x), 0, 0, 0),
    "a wide stair": (np.floor, 7.5, 0, 0),
    "constant": (lambda x: 5.0, 1, 0, 0),
}


@pytest.mark.parametrize("name", SLOPES)
def test_a_numerical_slope(name):
    function, x, slope, error = SLOPES[name]
    f = Objective(lambda w: function(w[0]))
    assert f.grad([x])[0] == pytest.approx(slope, rel=error, abs=0)


def test_a_sum_in_float32():
    f = Objective(lambda w: np.sum((w.astype(single) - TARGET.astype(single)) ** 2))
    assert f.grad(np.zeros(20)) == pytest.approx(-2 * TARGET, rel=1e-3)
    assert run(bfgs, f, np.zeros(20), 50).w == pytest.approx(TARGET, abs=1e-3)


@pytest.mark.parametrize(
    ("function", "x", "curvature"),
    [
        (lambda x: (x - 3e12) ** 2, 1e12, 2),
        (lambda x: (x - 3e12) ** 2, 0, 2),
        (math.log, 1e-6, -1e12),
        (lambda x: np.exp(single(x)), 3, np.exp(3)),
        (np.cos, 0, -1),
        (np.cos, 1e4, -np.cos(1e4)),
    ],
)
def test_a_numerical_curvature(function, x, curvature):
    assert Objective(lambda w: function(w[0])).hess([x]) == pytest.approx(curvature, rel=2e-2)


@pytest.mark.parametrize("rule", [gd, lib.adam, bfgs, lib.lbfgs, lib.steepest_descent])
@pytest.mark.parametrize("start", [0, 1e12])
@pytest.mark.parametrize("f", [lambda w: -w[0], lambda w: 1e15 - w[0], lambda w: -single(w[0])])
def test_an_endless_slope_never_converges(rule, start, f):
    assert run(rule, f, start, 20, tol=1e-6).status != "converged"


@pytest.mark.parametrize("rule", [bfgs, lib.lbfgs, lib.steepest_descent, lib.damped_newton])
@pytest.mark.parametrize("log", [math.log, np.log])
@pytest.mark.parametrize("k", [50, 1e6])
def test_a_line_search_backs_away_from_where_f_is_undefined(rule, log, k):
    result = run(rule, lambda w: k * w[0] - log(w[0]), 0.5, 100)
    assert result.w[0] == pytest.approx(1 / k, rel=1e-4)


@pytest.mark.parametrize("search", [lib.armijo, lib.wolfe])
def test_both_searches_back_away(search):
    f, w = Objective(lambda w: math.exp(w[0]) - math.sqrt(w[0] + 9)), np.array([-8.0])
    for p in (np.array([1e4]), np.array([20.0])):
        assert f(w + search(f, w, p) * p) < f(w)


def test_an_error_at_the_start_is_shown():
    with pytest.raises(ValueError, match="math domain|positive"):
        run(bfgs, lambda w: math.log(w[0]), -1, 5)


class Transposing:
    def __call__(self, W):
        return np.sum(W**2)

    def grad(self, W):
        return 2 * W.T


@pytest.mark.parametrize("f", [Transposing(), Objective(Transposing(), Transposing().grad)])
@pytest.mark.parametrize("rule", [gd, bfgs])
def test_a_transposed_gradient_is_refused(f, rule):
    with pytest.raises(ValueError, match=r"shape \(2, 3\) \(is it transposed"):
        run(rule, f, np.ones((2, 3)), 1)
    with pytest.raises(ValueError, match=r"shape \(2, 3\)"):
        gradient_check(f, np.ones((2, 3)))


def test_a_gradient_may_be_a_column_or_flat():
    assert Objective(np.sum, lambda w: w[:, None]).grad([1, 2]).tolist() == [1, 2]
    assert Objective(np.sum, np.ravel).grad([[1, 2], [3, 4]]).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("rule", [newton, lib.damped_newton, bfgs, lib.lbfgs])
@pytest.mark.parametrize("hess", [None, lambda W: 2 * np.eye(6).reshape(2, 3, 2, 3)])
def test_a_matrix_of_weights(rule, hess):
    target = np.arange(6).reshape(2, 3)
    f = Objective(lambda W: np.sum((W - target) ** 2), hess=hess)
    assert np.allclose(run(rule, f, np.ones((2, 3)), 8).w, target, atol=1e-6)


@pytest.mark.parametrize(("model", "block"), [(Softmax, 1), (MLP, 1), (MLP, 2), (MLP, 3)])
@pytest.mark.parametrize("factor", [0, 2])
def test_the_gradient_check_looks_in_every_block(model, block, factor):
    class Faulty(model):
        def grad(self, w):
            g = super().grad(w)
            self.unpack(g)[block][:] *= factor
            return g

    X, y = np.random.default_rng(0).normal(size=(20, 400)), np.arange(20) % 3
    right, wrong = model(X, y), Faulty(X, y)
    for seed in range(10):
        assert gradient_check(right, right.initial(), seed=seed) < 1e-7
        assert gradient_check(wrong, right.initial(), seed=seed) > 1e-3


def test_the_gradient_check_finds_a_forgotten_stretch():
    kept = np.arange(5000) // 3 != 700
    f = Objective(lambda w: w @ w / 2, lambda w: w * kept)
    assert gradient_check(f, np.ones(5000)) > 0.1


def test_a_gradient_too_small_to_square_is_not_zero():
    assert run(gd, lambda w: 1e-200 * w[0], 1, 3, tol=0).status == "finished"


@pytest.mark.parametrize("tol", [-1, np.nan, "1e-6"])
def test_tol_is_a_number(tol):
    with pytest.raises(ValueError, match="such as 1e-6"):
        run(gd, Quadratic(), [1, 1], 5, tol=tol)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from course_lib import (
    MLP,
    Objective,
    Quadratic,
    Rosenbrock,
    Saddle,
    armijo,
    bfgs,
    bfgs_update,
    damped_newton,
    lbfgs,
    newton,
    run,
    two_loop,
    wolfe,
)
from tests.problems import PROBLEMS

PEERS = {bfgs: "BFGS", lbfgs: "L-BFGS-B", damped_newton: "trust-exact"}
TOLERANCE = 1e-6
seeds = st.integers(0, 10_000)


def scipy_evaluations(method, f, start):
    options = dict(gtol=TOLERANCE, maxiter=2000) | (dict(ftol=0) if method == "L-BFGS-B" else {})
    hess = f.hess if method == "trust-exact" else None
    with np.errstate(all="ignore"):
        return minimize(f, start, jac=f.grad, hess=hess, method=method, options=options).nfev


@pytest.mark.parametrize("rule", PEERS)
def test_solves_the_standard_problems_about_as_cheaply_as_scipy(rule):
    ratios = {}
    for name, (f, start) in PROBLEMS.items():
        result = run(rule, f, start, 2000, tol=TOLERANCE)
        assert result.status == "converged" and result.losses[-1] < 1e-7, name
        ours = max(result.evaluations.value, result.evaluations.grad)
        ratios[name] = round(ours / scipy_evaluations(PEERS[rule], f, start), 2)
    mean = np.exp(np.mean(np.log(list(ratios.values()))))
    print(rule.__name__, mean, ratios)
    assert mean <= 1.25


@pytest.mark.parametrize("rule", PEERS)
@pytest.mark.parametrize("f", [Quadratic(), Rosenbrock(), Objective(lambda w: 0 * w[0])])
def test_stays_at_a_minimum(rule, f):
    start = [0, 0] if f.minimum is None else f.minimum
    result = run(rule, f, start, 5)
    assert result.status == "finished" and np.array_equal(result.w, start)


@pytest.mark.parametrize("rule", PEERS)
@pytest.mark.parametrize("f", [Quadratic(1e4, 30), Rosenbrock(), Saddle()])
def test_stays_finite_long_after_arriving(rule, f):
    result = run(rule, f, f.start, 600)
    assert result.status == "finished" and result.losses[-1] < 1e-20
    assert np.all(np.diff(result.losses) <= 0)


@pytest.mark.parametrize("rule", PEERS)
def test_backs_away_from_where_the_loss_is_undefined(rule):
    f = Objective(lambda w: np.sum(w - np.log(w)), lambda w: 1 - 1 / w)
    assert np.allclose(run(rule, f, [30, 0.01], 100).w, 1)


def test_newton_is_unguarded():
    f = Objective(lambda w: np.sqrt(1 + w[0] ** 2), lambda w: w / np.sqrt(1 + w**2))
    assert np.allclose(run(newton, f, [1.1], 2).path[:, 0], [1.1, -(1.1**3), 1.1**9])
    assert np.allclose(run(newton, Saddle(), [1, 0.1], 10).w, 0)
    assert np.allclose(run(damped_newton, Saddle(), [1, 0.1], 20).w, [0, 1])


@given(seeds, st.floats(-4, 4))
def test_line_searches_meet_their_conditions(seed, decades):
    f, w = Rosenbrock(), np.random.default_rng(seed).normal(size=2)
    p = -f.grad(w) * 10**decades
    slope = f.grad(w) @ p
    for step in (armijo(f, w, p), longer := wolfe(f, w, p)):
        assert step > 0 and f(w + step * p) <= f(w) + 1e-4 * step * slope
    assert f.grad(w + longer * p) @ p >= 0.9 * slope


@given(seeds, st.integers(1, 5))
def test_two_loop_is_the_textbook_update_applied_in_turn(seed, count):
    rng = np.random.default_rng(seed)
    pairs = [(s, Quadratic(30, 20, 6).H @ s) for s in rng.normal(size=(count, 6))]
    s, y = pairs[-1]
    H_inv = np.eye(6) * (s @ y) / (y @ y)
    for s, y in pairs:
        V = np.eye(6) - np.outer(s, y) / (s @ y)
        textbook = V @ H_inv @ V.T + np.outer(s, s) / (s @ y)
        H_inv = bfgs_update(H_inv, s, y)
        assert np.allclose(H_inv, textbook) and np.allclose(H_inv @ y, s)
    g = rng.normal(size=6)
    assert np.allclose(two_loop(g, pairs), H_inv @ g)


@pytest.mark.parametrize("rule", [newton, damped_newton, bfgs])
def test_a_matrix_too_large_for_memory_is_refused(rule):
    f = MLP(np.ones((2, 784)), np.array([0, 1]))
    with pytest.raises(ValueError, match="such as lbfgs"):
        run(rule, f, f.initial(), 1)

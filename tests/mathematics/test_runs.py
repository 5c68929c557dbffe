import tracemalloc
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib import (
    MLP,
    Noisy,
    Objective,
    Quadratic,
    Rosenbrock,
    adam,
    fashion_mnist,
    gd,
    lbfgs,
    momentum,
    muon,
    nesterov,
    run,
    sweep,
)
from course_lib.engine import recording

pytestmark = pytest.mark.filterwarnings("error")


def clipped(f, w, *, lr=0.1):
    g = f.grad(w)
    if np.linalg.norm(g) > 1:
        g /= np.linalg.norm(g)
    w -= lr * g
    return dict(w=w)


def hinge(w):
    return (w[0] if w[0] > 0 else -2 * w[0]) ** 2 + np.linalg.norm(w) ** 2


def test_the_result():
    result = run(gd, Quadratic(4), [1, 1], 3, lr=0.25)
    assert result.path.tolist() == [[1, 1], [0.75, 0], [0.5625, 0], [0.421875, 0]]
    assert result.losses.tolist() == [Quadratic(4)(w) for w in result.path]
    assert result.status == "finished" and result.evaluations.grad == 3


def test_converging_and_diverging():
    assert run(gd, Quadratic(), [1, 1], 5000, lr=0.05, tol=1e-6).status == "converged"
    blown = run(gd, Rosenbrock(), [-1.2, 1], 5000, lr=1)
    assert blown.status == "diverged" and np.isfinite(blown.path).all()


def test_updates_in_place_spoil_nothing():
    start = np.array([3, 4])
    result = run(clipped, Quadratic(1), start, 2, lr=1)
    assert np.allclose(result.path, [[3, 4], [2.4, 3.2], [1.8, 2.4]]) and start.tolist() == [3, 4]


def test_any_hyperparameter_may_be_a_schedule():
    slope = Objective(lambda w: w[0], lambda w: [1])
    result = run(momentum, slope, 0, 3, lr=lambda t: t + 1, rho=lambda t: t % 2)
    assert result.path[:, 0].tolist() == [0, -1, -5, -8]


@pytest.mark.parametrize("rule", [gd, nesterov, adam])
@given(st.floats(1e-3, 1e3), st.integers(0, 40), st.integers(1, 7), st.sampled_from([None, 2]))
def test_a_built_in_rule_runs_as_a_learners_copy_of_it_does(rule, lr, steps, every, batch_size):
    f = Noisy(Quadratic()) if batch_size else Rosenbrock()
    ours, theirs = (
        run(r, f, [-1.2, 0.3], steps, lr=lr, every=every, batch_size=batch_size)
        for r in (rule, partial(rule))
    )
    assert ours.status == theirs.status
    for part in ("path", "path_steps", "losses"):
        assert np.array_equal(getattr(ours, part), getattr(theirs, part), equal_nan=True)


@pytest.mark.parametrize("rule", [gd, clipped])
@given(st.integers(0, 90), st.integers(1, 5), st.integers(1, 30))
def test_a_thinned_path_is_rows_of_the_whole_one(rule, steps, every, limit):
    whole = run(rule, Quadratic(), [-4, 1], steps, lr=0.01)
    with patch.object(recording, "PATH_LIMIT", limit):
        thin = run(rule, Quadratic(), [-4, 1], steps, lr=0.01, every=every)
    assert np.array_equal(thin.path, whole.path[thin.path_steps])
    assert list(thin.path_steps[[0, -1]]) == [0, steps] and len(thin.path) <= max(2, limit // 2) + 1


@pytest.mark.parametrize(
    ("rule", "f"),
    [(adam, Rosenbrock()), (nesterov, Quadratic()), (clipped, Quadratic()), (gd, Objective(hinge))],
)
@given(st.lists(st.floats(1e-4, 2), min_size=1, max_size=3))
def test_a_sweep_is_its_runs(rule, f, rates):
    starts = [[-1, 1], [2, 0]]
    swept = sweep(rule, f, None, 12, dict(lr=rates, w0=starts))
    assert swept.w.shape == (len(rates), 2, 2)
    for i, j in np.ndindex(len(rates), 2):
        alone = run(rule, f, starts[j], 12, lr=rates[i])
        assert swept.status[i, j] == alone.status
        assert alone.status == "diverged" or np.allclose(swept.w[i, j], alone.w)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: run(gd, Quadratic(), [1, 1], 5, learning_rate=1), "Did you mean 'lr'"),
        (lambda: run(gd, Quadratic(), [1, 1], 5, batchsize=1), "Did you mean 'batch_size'"),
        (lambda: run(gd, Quadratic(), [np.nan, 1], 5), "finite numbers"),
        (lambda: run(gd, Quadratic(), [1, 1, 1], 5), r"needs \(2,\)"),
        (lambda: run(gd, Rosenbrock, [1, 1], 5), "is a class"),
        (lambda: run(Quadratic(), gd, [1, 1], 5), "rule comes first"),
        (lambda: run(gd, Quadratic(), [1, 1], -1), "whole number"),
        (lambda: run(gd, Quadratic(), [1, 1], 5, batch_size=2), "needs examples"),
        (lambda: run(gd, Noisy(Quadratic()), [1, 1], 5, batch_size=0), "whole number"),
        (lambda: run(lambda f, w: w, Quadratic(), [1, 1], 5), r"return dict\(w=w\)"),
        (lambda: run(gd, lambda w: w**2, [1, 1], 5), "np.sum missing"),
        (lambda: run(lbfgs, Quadratic(), [1, 1], 5, memory=0), "memory must be a whole number"),
        (lambda: run(muon, np.sum, np.ones((2, 2, 2)), 5), "a vector or a matrix"),
        (lambda: sweep(gd, Quadratic(), [1, 1], 5, dict(lr=0.1)), "a list in the grid"),
    ],
)
def test_a_bad_argument_says_what_to_type(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_a_network_learns_in_bounded_memory():
    data = fashion_mnist()
    f = MLP(*data.train, hidden=100)
    tracemalloc.start()
    result = run(adam, f, f.initial(), 800, batch_size=128, lr=0.002)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f.accuracy(result.w, *data.test) > 0.83 and result.w.dtype == np.float32
    assert peak < 40e6 < 800 * result.w.nbytes / 5

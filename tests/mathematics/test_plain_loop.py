"""`run` and `sweep` against a plain loop, whatever the rule and the objective get up to."""

import itertools
import math
from functools import partial, wraps
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import course_lib as lib
from course_lib import MLP, Objective, Quadratic, Rosenbrock, Softmax, bfgs, gd, pure, run, sweep
from course_lib.display.contours import values_where_defined
from course_lib.engine.purity import is_pure
from course_lib.models import batches

pytestmark = pytest.mark.filterwarnings("error")

X, y = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 3


def plain_loop(rule, f, w, steps, options, rows=None):
    """Yields each iterate with its loss."""
    state = {}
    for t in range(steps + 1):
        batch = f if rows is None else f.batch(next(rows))
        yield w.copy(), batch(w)
        if t < steps:
            now = {name: value(t) if callable(value) else value for name, value in options.items()}
            state = rule(batch, w, **state, **now)
            w = state.pop("w")


def expected(rule, f, w0, steps, seed=0, batch_size=None, sampling="reshuffle", **options):
    """The plain loop's path, losses and status, with divergence as the docs define it."""
    rows = batch_size and batches(f.examples, batch_size, sampling, np.random.default_rng(seed))
    if rule in (lib.random_search, lib.local_search):
        options["rng"] = np.random.default_rng(seed)
    w0, path, losses = np.array(w0, dtype=float), [], []
    with np.errstate(all="ignore"):
        for w, loss in plain_loop(rule, f, w0.copy(), steps, options, rows):
            if np.isfinite(w).all():
                path.append(w)
                losses.append(loss)
            if not (np.isfinite(loss) and w @ w < 1e24 * max(1, w0 @ w0)):
                return path, losses, "diverged"
    return path, losses, "diverged" if losses[-1] > 1e6 * max(1, abs(losses[0])) else "finished"


def averaged(f, w, *, lr=0.01):
    return dict(w=w - lr * sum(f.grad(w) for _ in range(20)) / 20)


def in_place(f, w, v=0.0, *, lr=0.01):
    g = f.grad(w)
    g *= 0.5
    v = 0.5 * v + g + f.grad(w)
    w -= lr * v
    return dict(w=w, v=v)


def through_out(f, w, *, lr=0.01):
    g = f.grad(w)
    np.clip(g, -0.1, 0.1, out=g)
    return dict(w=w - lr * (g + f.grad(w)))


def cautious(f, w, *, lr=0.01):
    new = w - lr * f.grad(w)
    return dict(w=new if f(new) < f(w) else w)


@wraps(gd)
def normalized(f, w, *, lr=0.01):
    return gd(f, w, lr=lr / (1 + np.linalg.norm(f.grad(w))))


class Frozen(Softmax):
    def grad(self, w):
        return super().grad(w) * (np.arange(self.d) >= 6)


class Shrunk(MLP):
    def __call__(self, w):
        return super().__call__(w) + np.abs(w).sum()


class Shaky(Rosenbrock):
    """Its value and its gradient draw from one generator."""

    def __init__(self):
        self.rng = np.random.default_rng(1)

    def __call__(self, w):
        return super().__call__(w) + self.rng.normal()

    def grad(self, w):
        return super().grad(w) + self.rng.normal(size=2)


def patched(f):
    grad = f.grad
    f.grad = lambda w: grad(w) / (1 + np.linalg.norm(grad(w)))
    return f


def noisy():
    rng = np.random.default_rng(2)
    return Objective(lambda w: w @ w + rng.normal(), lambda w: 2 * w + rng.normal(size=2))


def drifting():
    calls = itertools.count()
    return Objective(lambda w: (w[0] - 1e-9 * next(calls)) ** 2 + w[1] ** 2)


def drifting_array():
    target = np.zeros(2)

    def value(w):
        moved = target
        moved += 1e-9
        return np.sum((w - target) ** 2)

    return Objective(value)


OBJECTIVES = {
    "quadratic": lambda: Quadratic(5, 30),
    "rosenbrock": Rosenbrock,
    "beale": lib.Beale,
    "saddle": lib.Saddle,
    "plateau": lib.Plateau,
    "many minima": lib.ManyMinima,
    "tilted": lambda: lib.Noisy(Quadratic(), examples=9),
    "tilted and shaky": lambda: lib.Noisy(Shaky(), examples=9),
    "least squares": lambda: lib.LeastSquares(X, y),
    "softmax": lambda: Softmax(X, y, l2=0.1),
    "network": lambda: MLP(X, y, hidden=2),
    "frozen": lambda: Frozen(X, y),
    "shrunk": lambda: Shrunk(X, y, hidden=2),
    "shaky": Shaky,
    "patched surface": lambda: patched(Rosenbrock()),
    "patched model": lambda: patched(Softmax(X, y)),
    "formula": lambda: Objective(lambda w: (w[0] if w[0] > 0 else -2 * w[0]) ** 2 + w @ w),
    "formula with a gradient": lambda: Objective(lambda w: np.sum(w**4), lambda w: 4 * w**3),
    "formula with a domain": lambda: Objective(lambda w: np.sum(w * w - np.log(w + 3))),
    "formula in float32": lambda: Objective(lambda w: np.sum((w.astype(np.float32) - 9) ** 2)),
    "noisy": noisy,
    "drifting": drifting,
    "drifting array": drifting_array,
}
WITH_A_RATE = [gd, lib.momentum, lib.nesterov, lib.adagrad, lib.rmsprop, lib.adam, lib.adamw]
WITH_A_RATE += [lib.muon, averaged, in_place, through_out, cautious, normalized, partial(gd)]
WITH_NONE = [lib.random_search, lib.local_search, lib.steepest_descent, bfgs, lib.lbfgs]

rates = st.floats(-4, 0.5).map(lambda decades: 10**decades)
seeds = st.integers(0, 1000)


def start_for(f, seed):
    return np.random.default_rng(seed).uniform(-2, 2, getattr(f, "d", 2))


def sampling_for(f, data):
    if not hasattr(f, "batch") or data.draw(st.booleans()):
        return {}
    how = st.sampled_from(["reshuffle", "replacement", "in order"])
    return dict(batch_size=data.draw(st.integers(1, 13)), sampling=data.draw(how))


@pytest.mark.parametrize("name", OBJECTIVES)
@settings(max_examples=40)
@given(st.sampled_from(WITH_A_RATE + WITH_NONE), rates, st.integers(0, 12), seeds, st.data())
def test_a_run_is_the_plain_loop_to_the_last_bit(name, rule, lr, steps, seed, data):
    make, every = OBJECTIVES[name], data.draw(st.integers(1, 4))
    w0, options = start_for(make(), seed), sampling_for(make(), data)
    if rule in WITH_A_RATE:
        options["lr"] = data.draw(st.sampled_from([lr, lib.schedules.cosine(lr, 12)]))
    path, losses, status = expected(rule, make(), w0, steps, seed, **options)
    result = run(rule, make(), w0, steps, seed=seed, every=every, **options)
    assert result.status == status and np.array_equal(result.losses, losses, equal_nan=True)
    assert list(result.path_steps) == sorted({*range(0, len(path), every), len(path) - 1})
    assert np.array_equal(result.path, np.array(path)[result.path_steps])
    assert np.array_equal(result.w, path[-1])


@pytest.mark.parametrize("name", OBJECTIVES)
@given(st.sampled_from(WITH_A_RATE), st.lists(rates, min_size=1, max_size=3), seeds, st.data())
def test_a_sweep_is_the_plain_loop_for_each_setting_in_turn(name, rule, lrs, seed, data):
    f, steps = OBJECTIVES[name](), data.draw(st.integers(0, 10))
    starts, options = [start_for(f, seed), start_for(f, seed + 1)], sampling_for(f, data)
    swept = sweep(rule, OBJECTIVES[name](), None, steps, dict(lr=lrs, w0=starts), **options)
    for i, j in np.ndindex(len(lrs), 2):
        path, losses, status = expected(rule, f, starts[j], steps, lr=lrs[i], **options)
        assert swept.status[i, j] == status
        if status != "diverged":  # numpy may round an array's powers and products in another way
            assert swept.w[i, j] == pytest.approx(path[-1], rel=1e-7)
            assert swept.loss[i, j] == pytest.approx(f(path[-1]) if options else losses[-1])


def test_a_subclass_trains_with_its_own_gradient():
    f = Frozen(X, y)
    for batch_size in (None, 4):
        moved = run(lib.adam, f, f.initial(), 20, batch_size=batch_size).w != f.initial()
        assert not moved[:6].any() and moved[6:].all()


def test_declaring_a_subclass_pure_keeps_its_gradient():
    f = pure(type("Declared", (Frozen,), {}))(X, y)
    assert is_pure(f) and np.array_equal(run(gd, f, f.initial(), 5).w[:6], f.initial()[:6])


@pytest.mark.parametrize("owner", [Rosenbrock(), Rosenbrock], ids=["instance", "class"])
def test_a_patched_surface(owner):
    f = Rosenbrock() if owner is Rosenbrock else owner
    with patch.object(owner, "grad", lambda *args: args[-1] / np.linalg.norm(args[-1])):
        swept = sweep(gd, f, [3, 4], 2, dict(lr=[0.5, 1.0]))
    assert np.allclose(swept.w, [[2.4, 3.2], [1.8, 2.4]])


def test_a_map_follows_a_patch_and_keeps_the_points():
    def spoiling(self, w):
        w *= 2
        return np.linalg.norm(w)

    points = np.array([[3.0, 4.0], [0.0, 1.0]])
    with patch.object(Rosenbrock, "__call__", spoiling):
        assert values_where_defined(Rosenbrock(), points).tolist() == [10, 2]
    assert points.tolist() == [[3, 4], [0, 1]]


def test_a_patched_rule():
    def unit_step(f, w, *state, lr=0.01, **others):
        return dict(w=w - lr * w / np.linalg.norm(w))

    grid, ends = dict(lr=[0.5, 1.0]), [[2.4, 3.2], [1.8, 2.4]]
    with patch.object(lib.rules, "adam", unit_step):
        assert np.allclose(sweep(lib.adamw, Quadratic(), [3, 4], 2, grid, weight_decay=0).w, ends)
    code, gd.__code__ = gd.__code__, unit_step.__code__  # as %autoreload does
    try:
        assert np.allclose(sweep(gd, Quadratic(), [3, 4], 2, grid).w, ends)
    finally:
        gd.__code__ = code


def test_twenty_calls_are_twenty_draws():
    draws = itertools.count(1)
    result = run(averaged, Objective(lambda w: 0, lambda w: [next(draws)]), 0, 2, lr=1)
    assert result.path[:, 0].tolist() == [0, -10.5, -41] and result.evaluations.grad == 40


@pytest.mark.parametrize("tol", [None, 1e-6])
@pytest.mark.parametrize("zeros", [1, 5])
def test_a_gradient_whose_first_draws_are_zero_trains(tol, zeros):
    draws = itertools.count()
    f = Objective(lambda w: w @ w / 2, lambda w: w if next(draws) >= zeros else 0 * w)
    assert abs(run(gd, f, [1], 100, lr=0.5, tol=tol).w[0]) <= 1e-6


def test_a_gradient_that_is_mostly_zero_does_not_converge_on_a_slope():
    rng = np.random.default_rng(0)
    f = Objective(lambda w: w[0] / 5, lambda w: [float(rng.random() < 0.2)])
    assert run(gd, f, [0], 3000, tol=1e-6).status == "finished"


@pytest.mark.parametrize("by", ["rule", "schedule"])
def test_changing_the_objective_leaves_earlier_losses(by):
    f = Quadratic(hessian=[[2.0]])

    def stiffening(f, w):
        f.H = 2 * f.H
        return dict(w=w)

    def lr(t):
        f.H *= 2
        return 0.0

    result = run(stiffening, f, 1, 3) if by == "rule" else run(gd, f, 1, 3, lr=lr)
    assert result.losses.tolist() == [1, 2, 4, 8] and f.H[0, 0] == 16


def test_a_rule_sees_the_objective_as_it_is():
    def doubling(f, w):
        assert isinstance(f, Quadratic)
        grad = f.grad
        f.grad = lambda w: 2 * grad(w)
        return dict(w=f.grad(w))

    assert run(doubling, Quadratic(hessian=[[1]]), 1, 3).path[:, 0].tolist() == [1, 2, 8, 64]


@pytest.mark.parametrize("f", [Quadratic(1), Objective(lambda w: w @ w / 2)])
def test_a_run_that_explodes_and_recovers_has_diverged(f):
    lr = lib.schedules.step_decay(1e14, every=1, factor=1e-14)  # 1e14, and then 1
    swept = sweep(lib.momentum, f, [1, 1], 2, dict(rho=[0.0]), lr=lr)
    assert swept.status[0] == run(lib.momentum, f, [1, 1], 2, lr=lr, rho=0.0).status == "diverged"


def test_each_start_of_a_sweep_has_its_own_limit():
    swept = sweep(gd, Quadratic(), None, 2, dict(w0=[[1, 1], [1e13, 1e13]]))
    assert list(swept.status) == ["finished", "finished"]


def test_an_overflow_in_one_run_leaves_the_others():
    swept = sweep(gd, lambda w: math.cosh(w[0]), 3, 50, dict(lr=[0.2, 5.0]))
    assert list(swept.status) == ["finished", "diverged"] and abs(swept.w[0, 0]) < 1e-3


def test_float32_state_is_left_as_the_rule_returned_it():
    f, w0 = Objective(lambda w: 0, lambda w: [1e-18]), np.zeros(1, np.float32)

    def summing(f, w, r=0.0):
        r = r + f.grad(w).astype(np.float32) ** 2
        return dict(w=np.sqrt(r), r=r)

    assert run(summing, f, w0, 100).w[0] == pytest.approx(1e-17, rel=1e-4, abs=0)


def test_tol_is_of_the_gradient_on_all_the_examples():
    f = lib.LeastSquares([[0, 0], [1, 0], [0, 1]], [0, 3, 4])  # the first has no gradient
    result = run(gd, f, [0, 0], 500, lr=0.5, tol=1e-4, batch_size=1, sampling="in order")
    assert result.status == "converged" and np.allclose(result.w, [3, 4], atol=1e-3)


@pytest.mark.parametrize("declared", [False, True])
def test_evaluations_are_the_calls_made_and_fewer_for_pure_functions(declared):
    calls, banana = [], Rosenbrock()

    def grad(w):
        calls.append(w)
        return banana.grad(w)

    result = run(bfgs, Objective(banana, pure(grad) if declared else grad), [-1.2, 1], 30)
    built_in = run(bfgs, banana, [-1.2, 1], 30)
    assert np.array_equal(result.path, built_in.path) and result.evaluations.grad == len(calls)
    assert len(calls) == built_in.evaluations.grad + (0 if declared else 29)


def test_the_librarys_own_code_is_known_to_be_pure():
    for name in ("rosenbrock", "quadratic", "tilted", "least squares", "softmax", "network"):
        assert is_pure(OBJECTIVES[name]()), name
    for rule in [*WITH_NONE, gd, lib.adamw, lib.muon, lib.newton, lib.damped_newton]:
        assert is_pure(rule), rule

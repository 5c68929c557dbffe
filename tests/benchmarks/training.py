"""Paths, sweeps, training and BFGS. Each pair must reach the same result."""

import warnings

import numpy as np
import torch
from scipy.optimize import minimize
from sklearn.neural_network import MLPClassifier

from course_lib import (
    MLP,
    Quadratic,
    Rosenbrock,
    Softmax,
    adam,
    bfgs,
    fashion_mnist,
    momentum,
    run,
    sweep,
)
from course_lib.models import batches
from tests.benchmarks.table import Row, in_turn, timed

START = [-1.2, 1.0]


def rosenbrock(w):
    return (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2


def path():
    def theirs():
        w = torch.tensor(START, dtype=torch.float64, requires_grad=True)
        optimizer, points = torch.optim.Adam([w], lr=0.01), []
        for _ in range(1000):
            optimizer.zero_grad()
            rosenbrock(w).backward()
            optimizer.step()
            points.append(w.detach().clone())
        return points[-1].numpy()

    (a, ours), (b, end) = in_turn(lambda: run(adam, Rosenbrock(), START, 1000, lr=0.01), theirs)
    assert np.allclose(ours.w, end)
    yield Row("a 2-D path, 1,000 steps of Adam", a, "`torch.optim`", b)


def grid():
    import jax
    import optax

    jax.config.update("jax_enable_x64", True)
    rates, rhos, f = np.geomspace(1e-5, 5e-4, 64), np.linspace(0, 0.9, 64), Rosenbrock()

    def one(lr, rho):
        optimizer, w = optax.sgd(lr, rho), jax.numpy.array(START)

        def step(carry, _):
            update, state = optimizer.update(jax.grad(rosenbrock)(carry[0]), carry[1])
            return (carry[0] + update, state), None

        return jax.lax.scan(step, (w, optimizer.init(w)), length=200)[0][0]

    compiled = jax.jit(jax.vmap(jax.vmap(one, (None, 0)), (0, None)))
    a, ours = timed(lambda: sweep(momentum, f, START, 200, dict(lr=rates, rho=rhos)).w, 20)
    peers = {
        "a loop over `run`": timed(
            lambda: [[run(momentum, f, START, 200, lr=x, rho=r).w for r in rhos] for x in rates], 1
        ),
        "optax, first call": timed(lambda: np.array(compiled(rates, rhos)), 1),
        "optax, compiled": timed(lambda: np.array(compiled(rates, rhos)), 20),
    }
    for peer, (b, theirs) in peers.items():
        assert np.allclose(ours, theirs)
        yield Row("a 64 × 64 `sweep`, 200 steps", a, peer, b)


def in_torch(f, steps):
    X, y = torch.from_numpy(f.X), torch.from_numpy(f.y)
    parts = [torch.tensor(part.T.copy(), requires_grad=True) for part in f.unpack(f.initial())]
    optimizer = torch.optim.Adam(parts, fused=True)
    order = batches(len(y), 128, "reshuffle", np.random.default_rng(0))
    for _ in range(steps):
        rows = torch.from_numpy(next(order))
        scores = torch.nn.functional.linear(X.index_select(0, rows), *parts[:2])
        if len(parts) > 2:
            scores = torch.nn.functional.linear(scores.relu(), *parts[2:])
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, y[rows]).backward()
        optimizer.step()
    return np.concatenate([part.detach().numpy().T.ravel() for part in parts])


def classifiers():
    data, steps = fashion_mnist(), 790
    for name, f in dict(softmax=Softmax(*data.train), MLP=MLP(*data.train)).items():
        work = f"{name}, 10 epochs of Adam, batch 128"
        (a, ours), (b, theirs) = in_turn(
            lambda f=f: run(adam, f, f.initial(), steps, batch_size=128).w,
            lambda f=f: in_torch(f, steps),
        )
        accuracy = f.accuracy(ours, *data.test)
        assert abs(accuracy - f.accuracy(theirs, *data.test)) < 0.01
        yield Row(work, a, "PyTorch, fused Adam", b, f"test accuracy {accuracy:.3f}")
    warnings.simplefilter("ignore")  # scikit-learn warns that ten epochs are few
    model = MLPClassifier(batch_size=128, max_iter=10, alpha=0, random_state=0)
    b, _ = timed(lambda: model.fit(*data.train), 3)
    assert abs(accuracy - model.score(*data.test)) < 0.02
    yield Row(work, a, "scikit-learn", b)


def quasi_newton():
    f, start = Quadratic(1000, 30, d=500), np.ones(500)
    a, ours = timed(lambda: run(bfgs, f, start, 5000, tol=1e-6), 3)
    options = dict(gtol=1e-6, norm=2)
    b, theirs = timed(lambda: minimize(f, start, jac=f.grad, method="BFGS", options=options), 1)
    assert np.allclose(ours.w, theirs.x, atol=1e-5)
    note = f"{ours.steps} and {theirs.nit} steps"
    yield Row("a BFGS step in 500 dimensions", a / ours.steps, "SciPy", b / theirs.nit, note)


def rows():
    for part in (path, classifiers, quasi_newton, grid):
        yield from part()

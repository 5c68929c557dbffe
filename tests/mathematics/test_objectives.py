import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib import (
    MLP,
    Beale,
    LeastSquares,
    ManyMinima,
    Noisy,
    Objective,
    Plateau,
    Quadratic,
    Rosenbrock,
    Saddle,
    Softmax,
    fashion_mnist,
    gradient_check,
    numerical_gradient,
    relative_error,
)
from course_lib.engine.differences import hessian

X, y = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 3
SURFACES = [
    Quadratic(40, 25),
    Quadratic(9, 70, d=5),
    Rosenbrock(),
    Beale(),
    Saddle(),
    Plateau(),
    ManyMinima(),
]
MODELS = [
    LeastSquares(X, y),
    Noisy(Saddle()).batch([1, 2]),
    Softmax(X, y, l2=0.3),
    MLP(X, y, hidden=4, l2=0.2),
    MLP(X, y, hidden=(4, 3)),
]


@pytest.mark.parametrize("f", SURFACES + MODELS, ids=lambda f: type(f).__name__)
@given(st.integers(0, 10_000))
def test_derivatives_agree_with_differences(f, seed):
    w = np.random.default_rng(seed).normal(size=f.d)
    assert relative_error(f.grad(w), numerical_gradient(f, w, 1e-6)) < 1e-7
    if not isinstance(f, Softmax | MLP):  # whose Hessians are numerical already
        assert relative_error(f.hess(w), hessian(f, f.grad, w)) < 1e-6


@pytest.mark.parametrize("f", SURFACES, ids=lambda f: type(f).__name__)
def test_the_minimum_is_one(f):
    w = np.array(f.minimum)
    assert f(w) == 0 and not f.grad(w).any() and np.linalg.eigvalsh(f.hess(w)).min() > 0


@given(st.floats(1, 1e6), st.floats(-180, 180), st.integers(2, 6))
def test_a_quadratic_has_its_condition_number(kappa, angle, d):
    assert np.linalg.cond(Quadratic(kappa, angle, d).H) == pytest.approx(kappa)


@pytest.mark.parametrize("dtype", [int, np.uint8, np.float32, float])
def test_numerical_gradient_of_any_shape_and_type(dtype):
    w = np.arange(6, dtype=dtype).reshape(2, 3)
    assert np.allclose(numerical_gradient(lambda w: np.sum(w**3), w), 3.0 * w**2)
    assert np.array_equal(w.ravel(), range(6))


def test_the_gradient_check_tells_right_from_wrong():
    assert gradient_check(Objective(lambda w: w @ w, lambda w: 2 * w), np.ones(99)) < 1e-8
    assert gradient_check(Objective(lambda w: w @ w, lambda w: w), np.ones(99)) > 0.1


def test_huge_scores_stay_finite():
    f = Softmax(X, y)
    assert np.isfinite([f(1e6 * f.initial()), *f.grad(1e6 * f.initial())]).all()


def test_the_packaged_images():
    data = fashion_mnist()
    for (images, labels), n in zip(data[:3], (10_000, 2000, 2000), strict=True):
        assert images.shape == (n, 784) and images.dtype == np.float32 and images.max() == 1
        assert list(np.bincount(labels)) == [n // 10] * 10
    assert not {row.tobytes() for row in data.train[0]} & {r.tobytes() for r in data.validation[0]}

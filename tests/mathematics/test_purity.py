"""Which of a learner's functions are read as formulas."""

import math

import numpy as np

import course_lib as lib
from course_lib import Objective, Rosenbrock, Softmax
from course_lib.engine.purity import is_pure
from tests.mathematics.test_plain_loop import Shaky, X, cautious, in_place, through_out, y


def test_what_counts_as_a_formula():
    rng, log, total = np.random.default_rng(0), [], 0

    def adding(w):
        nonlocal total
        total = total + 1
        return total

    def storing(w):
        X[0, 0] = w
        return 0

    formulas = [
        lambda w: np.mean((X @ w - y) ** 2) + np.linalg.norm(w),
        lambda w: sum(math.sin(k * w[0]) for k in range(3)),
        lambda w, f=Softmax(X, y): f(w) + abs(w).sum(),  # noqa: B008
        cautious,
        lib.schedules.warm_up(lib.schedules.cosine(0.1, 9), 3),
    ]
    others = [
        lambda w: rng.normal(),
        lambda w: np.random.default_rng().normal(),
        lambda w: log.append(w),
        lambda w: print(w),
        lambda w: [adding(w) for _ in range(2)],
        storing,
        through_out,
        in_place,
        lib.schedules.warm_up(adding, 3),
        Objective(Shaky()),
        type("Subclass", (Rosenbrock,), {})(),
    ]
    assert [is_pure(code) for code in formulas] == [True] * len(formulas)
    assert [is_pure(code) for code in others] == [False] * len(others)

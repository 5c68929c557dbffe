import numpy as np
import pytest

from course_lib import check


@pytest.mark.parametrize(
    "factor, words",
    [
        (lambda: np.exp(1e3) / np.exp(2e3), "Look for an overflow"),
        (lambda: np.sqrt(-1.0), "negative number"),
        (lambda: np.float64(0) / 0, "divides by zero"),
        (lambda: np.float64(1) / 0, "divides by zero"),
    ],
)
def test_only_a_division_by_zero_is_called_one(factor, words):
    def gd(f, w, *, lr=0.1):
        return dict(w=w - lr * f.grad(w) * factor())

    assert words in check("gd", gd).finding

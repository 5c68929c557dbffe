import numpy as np
import pytest

import course_lib

X, y = np.random.default_rng(0).normal(size=(9, 3)), np.arange(9) % 3


def test_a_missing_value_is_refused_with_its_row(torch):
    holed = np.where(np.arange(9)[:, None] == 4, np.nan, X)
    with pytest.raises(ValueError, match="X has a missing.* row 4"):
        course_lib.TorchModel(torch.nn.Linear(3, 3), torch.nn.CrossEntropyLoss(), holed, y)


def test_a_module_in_double_precision_passes_the_gradient_check(torch):
    f = course_lib.TorchModel(torch.nn.Linear(3, 3).double(), torch.nn.CrossEntropyLoss(), X, y)
    assert course_lib.gradient_check(f, f.initial()) < 1e-8

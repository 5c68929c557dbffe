"""Models on data as people have it."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import log_softmax

from course_lib import MLP, LeastSquares, Softmax, adam, run

pytestmark = pytest.mark.filterwarnings("error")

X = np.random.default_rng(0).integers(0, 256, size=(40, 3))
y = (X[:, 0] > X[:, 1]).astype(int)
w = np.array([-0.03, 0.03, 0.02, -0.02, 0.0, 0.004, 0.0, 0.0])
frame = pd.DataFrame(X, columns=["a", "b", "c"], index=range(100, 140))

FEATURES = {
    "list": X.tolist(),
    "bytes": X.astype(np.uint8),
    "float16": X.astype(np.float16),
    "objects": X.astype(object),
    "frame": frame,
    "mixed frame": frame.astype(dict(a="Int64", b=float)),
}
LABELS = {
    "list": y.tolist(),
    "column": y[:, None],
    "booleans": y == 1,
    "floats": y.astype(float),
    "bytes": y.astype(np.uint8),
    "series": pd.Series(y, frame.index),
    "categories": pd.Series(y, dtype="category"),
    "frame": pd.DataFrame(y),
}
FORMS = {f"X as {name}": (form, y) for name, form in FEATURES.items()}
FORMS |= {f"y as {name}": (X, form) for name, form in LABELS.items()}


@pytest.mark.parametrize("name", FORMS)
def test_a_classifier_takes_any_form(name):
    scores = X @ w[:6].reshape(3, 2)
    loss = -log_softmax(scores, axis=1)[range(40), y].mean()
    f = Softmax(*FORMS[name])
    assert f(w) == pytest.approx(loss) and f.loss(w, *FORMS[name]) == pytest.approx(loss)
    assert 0.5 < f.accuracy(w, *FORMS[name]) == np.mean(scores.argmax(axis=1) == y) < 1
    ours, plain = (run(adam, g, w, 5, batch_size=8).w for g in (f, Softmax(X / 1, y)))
    assert np.allclose(ours, plain)


@pytest.mark.parametrize("name", FORMS)
def test_least_squares_takes_any_form(name):
    f = LeastSquares(*FORMS[name])
    assert f.hess(w[:3]) == pytest.approx(X.T @ X / 40)
    assert f.grad([1, -2, 3]) == pytest.approx(X.T @ (X @ [1, -2, 3] - y) / 40)


def test_boolean_features_are_counted():
    assert LeastSquares([[True], [True], [False]], [1, 2, 3]).hess([0]) == pytest.approx(2 / 3)


def spoiled(array, value):
    array = array.astype(object if value is None else float)
    array[7] = value
    return array


MISFITS = {
    "NaN": (spoiled(X, np.nan), y, "X has a missing, NaN or infinite value in row 7"),
    "infinity": (spoiled(X, np.inf), y, "row 7"),
    "None": (spoiled(X, None), y, "row 7"),
    "NA": (pd.DataFrame(spoiled(X, np.nan)).astype("Int64"), y, "row 7"),
    "masked": (np.ma.masked_invalid(spoiled(X, np.nan)), y, "row 7"),
    "NaN in y": (X, spoiled(y, np.nan), "y has a missing"),
    "text in X": (frame.assign(c="red"), y, "get_dummies"),
    "sparse": (csr_array(X), y, "toarray"),
    "images": (X.reshape(40, 3, 1), y, "reshape"),
    "text labels": (X, np.array(["no", "yes"])[y], "np.unique"),
    "signs": (X, 2 * y - 1, "from 0 up, not -1"),
    "fractions": (X, y / 2, "not 0.5"),
    "one-hot": (X, np.eye(2)[y], "argmax"),
    "too few labels": (X, y[:1], "each of the 40 rows"),
}


@pytest.mark.parametrize("name", MISFITS)
def test_data_that_does_not_fit_is_refused_in_words(name):
    features, labels, words = MISFITS[name]
    f = Softmax(X, y)
    for use in (Softmax, MLP, lambda *data: f.loss(w, *data), lambda *data: f.accuracy(w, *data)):
        with pytest.raises(ValueError, match=words):
            use(features, labels)


@pytest.mark.parametrize(
    ("features", "labels", "words"),
    [
        (X, y + 1, "only the labels 0 to 1"),
        (X[:, :2], y, "2 features, but the model has 3"),
        (frame[["b", "a", "c"]], y, "the columns of the training data"),
    ],
)
def test_other_data_must_be_like_the_training_data(features, labels, words):
    with pytest.raises(ValueError, match=words):
        Softmax(frame, y).accuracy(w, features, labels)

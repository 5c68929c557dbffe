"""Data as people have it (frames, lists, integers, booleans, a column of labels), as arrays."""

from typing import Any

import numpy as np

from course_lib.gradients import Array

NUMBERING = "Number the classes from 0: y = np.unique(y, return_inverse=True)[1]."


def as_features(X: Any) -> Array:
    """X as finite floats of shape (examples, features). Bytes and booleans become float32."""
    X = _finite_numbers(X, "X", "Turn each column of text into numbers: pd.get_dummies(X).")
    if X.ndim != 2 or not X.size:
        raise ValueError(
            f"X must have shape (examples, features), but has shape {X.shape}. For images or a "
            "single feature, use np.reshape(X, (len(X), -1))."
        )
    return X


def as_targets(y: Any, examples: int, advice: str = "For classes, use Softmax.") -> Array:
    """y as one finite float for each example."""
    y = _finite_numbers(y, "y", advice)
    if y.shape not in ((examples,), (examples, 1)):
        raise ValueError(
            f"y must have one entry for each of the {examples} rows of X, but has shape {y.shape}."
            + (" For one-hot rows, use np.argmax(y, axis=1)." if y.ndim == 2 else "")
        )
    return y.reshape(examples)


def as_labels(y: Any, examples: int, classes: int | None = None) -> Array:
    """y as one integer for each example, from 0 up, and below `classes` if that is given."""
    y = as_targets(y, examples, NUMBERING)
    misfits = y[(y < 0) | (y != np.floor(y))]
    if misfits.size:
        raise ValueError(f"Labels must be integers from 0 up, not {misfits[0]:g}. {NUMBERING}")
    if classes is not None and y.max() >= classes:
        raise ValueError(
            f"y has the label {y.max():g}, but the model knows only the labels 0 to {classes - 1}. "
            "Number the classes as they were numbered for training."
        )
    return y.astype(np.int64)


def column_names(X: Any) -> list[Any] | None:
    return list(X.columns) if hasattr(X, "columns") else None


def _finite_numbers(given: Any, name: str, advice: str) -> Array:
    if hasattr(given, "toarray"):
        raise ValueError(f"{name} is a sparse matrix. Pass {name}.toarray().")
    # Neither pandas' own NA nor a masked value would become NaN.
    refuse_missing(given.isna() if hasattr(given, "isna") else np.ma.getmask(given), name)
    try:
        array = np.asarray(given)
        if array.dtype.kind in "cmM":  # which numpy would turn into floats, wrongly
            raise TypeError(f"it holds {array.dtype}")
        fits_float32 = array.dtype.kind in "biuf" and np.can_cast(array.dtype, np.float32)
        array = np.asarray(array, np.float32 if fits_float32 else float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be numbers, in rows of one length, and not text ({error}). {advice}"
        ) from None
    refuse_missing(~np.isfinite(array), name)
    return array


def refuse_missing(is_missing: Any, name: str) -> None:
    is_missing = np.atleast_1d(is_missing)
    if is_missing.any():
        raise ValueError(
            f"{name} has a missing, NaN or infinite value in row {is_missing.nonzero()[0][0]}, and "
            f"{is_missing.sum()} in all. Drop those rows from X and y, or fill the values in."
        )

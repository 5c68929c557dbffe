"""The images that the lectures train on."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from course_lib.gradients import Array

SUBSET = Path(__file__).parent / "datasets" / "fashion_mnist.npz"
CLOTHES = (
    *("T-shirt", "trouser", "pullover", "dress", "coat"),
    *("sandal", "shirt", "sneaker", "bag", "ankle boot"),
)


class Data(NamedTuple):
    """Three parts, each (X, y): a row of float32 pixels in [0, 1] and a label for each image."""

    train: tuple[Array, Array]
    validation: tuple[Array, Array]
    test: tuple[Array, Array]
    classes: tuple[str, ...] = ()


def examples(images: Array, labels: Array) -> tuple[Array, Array]:
    """(X, y) from images of bytes."""
    return images.reshape(len(images), -1) / np.float32(255), labels.astype(np.int64)


def fashion_mnist() -> Data:
    """10,000 + 2,000 + 2,000 of Zalando's Fashion-MNIST images, with the ten classes in balance."""
    with np.load(SUBSET) as stored:
        train, validation, test = (
            examples(stored[f"{part}_images"], stored[f"{part}_labels"])
            for part in ("train", "validation", "test")
        )
    return Data(train, validation, test, CLOTHES)

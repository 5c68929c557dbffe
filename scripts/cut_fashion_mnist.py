"""Cut the packaged subset from the four original files: python scripts/cut_fashion_mnist.py DIR"""

import gzip
import sys
from pathlib import Path

import numpy as np

from course_lib.data import SUBSET

# Part: the original file, and which of each class's images, counted in that file's order.
PARTS = {
    "train": ("train", slice(0, 1000)),
    "validation": ("train", slice(1000, 1200)),
    "test": ("t10k", slice(0, 200)),
}


def cut(folder: Path) -> dict[str, np.ndarray]:
    rng, arrays = np.random.default_rng(0), {}
    for part, (source, which) in PARTS.items():
        images = gzip.decompress((folder / f"{source}-images-idx3-ubyte.gz").read_bytes())
        labels = gzip.decompress((folder / f"{source}-labels-idx1-ubyte.gz").read_bytes())
        y = np.frombuffer(labels, np.uint8, offset=8)
        rows = rng.permutation(np.concatenate([np.flatnonzero(y == k)[which] for k in range(10)]))
        arrays[f"{part}_images"] = np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784)[rows]
        arrays[f"{part}_labels"] = y[rows]
    return arrays


if __name__ == "__main__":
    np.savez_compressed(SUBSET, **cut(Path(sys.argv[1])))

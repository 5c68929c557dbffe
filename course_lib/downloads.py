"""Larger data sets, fetched once into a cache, or read from a folder that holds their files."""

import gzip
import hashlib
import tarfile
import zlib
from pathlib import Path

import numpy as np

from course_lib.data import CLOTHES, Data, examples
from course_lib.errors import CourseError
from course_lib.gradients import Array

FASHION_URL = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/"
FASHION = {
    "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
    "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
    "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
    "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
}
# Of the four files' contents in turn, since distributions compress them anew.
FASHION_SHA256 = "14410854cf7a289477dcfc7df3f8ec24741e281cdcc425ede0d9a748ca630214"
CIFAR_URL = "https://www.cs.toronto.edu/~kriz/"
CIFAR_FILE = "cifar-10-binary.tar.gz"
CIFAR_SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
THINGS = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def full_fashion_mnist(folder: str | Path | None = None) -> Data:
    """50,000 + 10,000 + 10,000 images. `folder` holds the four original .gz files."""
    paths = [_find(FASHION_URL, name, checksum, folder) for name, checksum in FASHION.items()]
    try:
        contents = [gzip.decompress(path.read_bytes()) for path in paths]
    except (gzip.BadGzipFile, EOFError, zlib.error):
        contents = []
    _verify(b"".join(contents), FASHION_SHA256, f"A Fashion-MNIST file in {paths[0].parent}")
    images, labels, test_images, test_labels = (np.frombuffer(each, np.uint8) for each in contents)
    test = examples(test_images[16:].reshape(-1, 784), test_labels[8:])  # after their headers
    return _hold_out(images[16:].reshape(-1, 784), labels[8:], 10_000, test, CLOTHES)


def cifar10(folder: str | Path | None = None) -> Data:
    """45,000 + 5,000 + 10,000 images of 3,072 values. `folder` holds cifar-10-binary.tar.gz."""
    path = _find(CIFAR_URL, CIFAR_FILE, CIFAR_SHA256, folder)
    _verify(path.read_bytes(), CIFAR_SHA256, str(path))
    batches = {}
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            batch = archive.extractfile(member)
            if member.name.endswith(".bin") and batch is not None:
                records = np.frombuffer(batch.read(), np.uint8).reshape(-1, 1 + 3072)
                batches[Path(member.name).stem] = records
    train = np.concatenate([batches.pop(f"data_batch_{k}") for k in range(1, 6)])
    test = examples(batches["test_batch"][:, 1:], batches["test_batch"][:, 0])
    return _hold_out(train[:, 1:], train[:, 0], len(train) // 10, test, THINGS)


def _hold_out(
    images: Array, labels: Array, n: int, test: tuple[Array, Array], classes: tuple[str, ...]
) -> Data:
    train, validation = examples(images[:-n], labels[:-n]), examples(images[-n:], labels[-n:])
    return Data(train, validation, test, classes)


def _find(url: str, name: str, checksum: str, folder: str | Path | None) -> Path:
    if folder is not None:
        path = Path(folder).expanduser() / name
        if not path.is_file():
            raise CourseError(f"{folder} has no {name}. Download it from {url}{name}.")
        return path
    import pooch

    cache = pooch.create(pooch.os_cache("optimization-course"), url, env="COURSE_DATA")
    try:
        return Path(pooch.retrieve(url + name, checksum, name, cache.abspath, progressbar=True))
    except (OSError, ValueError) as error:
        raise CourseError(
            f"{url}{name} did not arrive whole, and nothing was kept. Try again, or download it "
            f"by hand and pass its folder. The cause: {error}"
        ) from None


def _verify(content: bytes, sha256: str, what: str) -> None:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise CourseError(f"{what} is damaged or is another file: its checksum is wrong.")

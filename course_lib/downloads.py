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
# Each file's checksum as published, and that of its content, since distributions recompress it.
FASHION = {
    "train-images-idx3-ubyte.gz": (
        "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
    ),
    "train-labels-idx1-ubyte.gz": (
        "md5:25c81989df183df01b3e8a0aad5dffbe",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
    ),
    "t10k-images-idx3-ubyte.gz": (
        "md5:bef4ecab320f06d8554ea6380940ec79",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "md5:bb300cfdad3c16e7a12a480ee83cd310",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}
CIFAR_URL = "https://www.cs.toronto.edu/~kriz/"
CIFAR_FILE = "cifar-10-binary.tar.gz"
CIFAR_SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
THINGS = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def full_fashion_mnist(folder: str | Path | None = None) -> Data:
    """50,000 + 10,000 + 10,000 images. `folder` holds the four original .gz files."""
    arrays = []
    for name, (checksum, content_sha256) in FASHION.items():
        path = _find(FASHION_URL, name, checksum, folder)
        try:
            content = gzip.decompress(path.read_bytes())
        except (gzip.BadGzipFile, EOFError, zlib.error):
            content = b""
        _verify(path, hashlib.sha256(content).hexdigest(), content_sha256)
        arrays.append(np.frombuffer(content, np.uint8, offset=16 if "images" in name else 8))
    images, labels, test_images, test_labels = arrays
    test = examples(test_images.reshape(-1, 784), test_labels)
    return _hold_out(images.reshape(-1, 784), labels, len(labels) // 6, test, CLOTHES)


def cifar10(folder: str | Path | None = None) -> Data:
    """45,000 + 5,000 + 10,000 images of 3,072 values. `folder` holds cifar-10-binary.tar.gz."""
    path = _find(CIFAR_URL, CIFAR_FILE, CIFAR_SHA256, folder)
    with path.open("rb") as file:
        _verify(path, hashlib.file_digest(file, "sha256").hexdigest(), CIFAR_SHA256)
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


def _verify(path: Path, found: str, expected: str) -> None:
    if found != expected:
        raise CourseError(f"{path} is damaged or is another file: its checksum is wrong.")

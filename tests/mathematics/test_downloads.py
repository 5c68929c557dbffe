import hashlib
import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from course_lib import cifar10, fashion_mnist, full_fashion_mnist
from course_lib import data as downloads
from course_lib.errors import CourseError

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
needs_debian = pytest.mark.skipif(
    not DEBIAN.exists() and not os.environ.get("CI"), reason="needs Debian's dataset-fashion-mnist"
)


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A CIFAR-shaped archive on loopback. Set `host.body` to serve something else."""
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for k, name in enumerate([*(f"data_batch_{k}" for k in range(1, 6)), "test_batch"]):
            records = np.tile(np.r_[k, np.repeat([255, 51, 0], 1024)].astype(np.uint8), 20)
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = records.size
            archive.addfile(member, io.BytesIO(records.tobytes()))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", len(server.whole))
            self.end_headers()
            self.wfile.write(server.body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.body = server.whole = stream.getvalue()
    server.requests = 0
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(downloads, "CIFAR_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(downloads, "CIFAR_SHA256", hashlib.sha256(server.whole).hexdigest())
    monkeypatch.setenv("COURSE_DATA", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.shutdown()


def test_cifar_is_fetched_once_and_then_works_offline(host, tmp_path):
    for data in (cifar10(), cifar10(), cifar10(tmp_path)):
        assert [len(y) for _, y in data[:3]] == [90, 10, 20]
        assert list(data.train[1][::20]) == [0, 1, 2, 3, 4] and set(data.test[1]) == {5}
        assert np.allclose(data.train[0][0, ::1024], [1, 0.2, 0])
    assert host.requests == 1


@pytest.mark.parametrize("damage", [lambda body: body[:100], lambda body: body[::-1]])
def test_a_bad_download_leaves_nothing(host, tmp_path, damage):
    host.body = damage(host.whole)
    with pytest.raises(CourseError, match="nothing was kept"):
        cifar10()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("load", [cifar10, full_fashion_mnist])
def test_a_folder_with_a_missing_or_wrong_file(load, tmp_path):
    with pytest.raises(CourseError, match="Download it from"):
        load(tmp_path)
    for name in (downloads.CIFAR_FILE, *downloads.FASHION):
        (tmp_path / name).write_text("<html>")
    with pytest.raises(CourseError, match="checksum is wrong"):
        load(tmp_path)


@needs_debian
def test_full_fashion_mnist_holds_the_packaged_subset():
    full = full_fashion_mnist(DEBIAN)
    assert [len(y) for _, y in full[:3]] == [50_000, 10_000, 10_000]
    labels = {x.tobytes(): y for x, y in zip(*full.test, strict=True)}
    assert all(labels[x.tobytes()] == y for x, y in zip(*fashion_mnist().test, strict=True))

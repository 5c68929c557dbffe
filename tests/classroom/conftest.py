import shutil

import pytest

from tests.classroom.making import CLASS, grade, write


@pytest.fixture(scope="session")
def graded_once(tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    grade(write(top / "in", CLASS), top / "out")
    return top


@pytest.fixture
def folders(graded_once, tmp_path):
    """The hand-ins of a small class, and the folder into which they have been graded."""
    return tuple(shutil.copytree(graded_once / name, tmp_path / name) for name in ("in", "out"))

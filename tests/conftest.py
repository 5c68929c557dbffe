import os
import shutil
from contextlib import ExitStack
from importlib import import_module

import pytest
from hypothesis import settings

from tests.classroom.making import grade, write
from tests.classroom.marking import CLASS
from tests.classroom.reuse import Kept

settings.register_profile("course", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("course")


@pytest.fixture(scope="session")
def torch():
    """PyTorch is optional, but in CI its tests may not skip."""
    return import_module("torch") if os.environ.get("CI") else pytest.importorskip("torch")


@pytest.fixture(scope="session")
def kept():
    with ExitStack() as stack:
        yield Kept(stack)


@pytest.fixture(scope="module")
def prepared_once(kept):
    """For a file of tests that grade or release, and are not about how those commands start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("course_tools.grading.command.Launcher", kept.launcher)
        patch.setattr("course_tools.grading.command._set", kept.set_and_exam)
        patch.setattr("course_tools.releasing.bundle.products", kept.products)
        yield


@pytest.fixture(scope="session")
def shared_once(tmp_path_factory):
    top = tmp_path_factory.mktemp("shared")
    grade(write(top / "in", CLASS), top / "out", "--markers", "ann,bo")
    return top


@pytest.fixture
def shared(shared_once, tmp_path):
    """The hand-ins of a class that ann and bo will mark, and its grading folder."""
    return tuple(shutil.copytree(shared_once / name, tmp_path / name) for name in ("in", "out"))

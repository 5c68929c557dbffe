import os
import shutil
from importlib import import_module

import pytest
from hypothesis import settings

from course_tools.authoring import exams
from course_tools.releasing import bundle
from tests.classroom.making import grade, write
from tests.classroom.marking import CLASS
from tests.classroom.reuse import kept_launchers, remembered

settings.register_profile("course", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("course")


@pytest.fixture(scope="session")
def torch():
    """PyTorch is optional, but in CI its tests may not skip."""
    return import_module("torch") if os.environ.get("CI") else pytest.importorskip("torch")


@pytest.fixture(scope="session", autouse=True)
def sets_are_recorded_once():
    """For `grade` and `release` in this process. `build` always does its own work."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exams, "exam_of", remembered(exams.exam_of))
        patch.setattr(bundle, "products", remembered(bundle.products))
        yield


@pytest.fixture(scope="session")
def launchers():
    with kept_launchers() as launcher:
        yield launcher


@pytest.fixture(scope="module")
def one_launcher(launchers):
    """For a file of tests that grade many times, and are not about how the sandbox starts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("course_tools.grading.command.Launcher", launchers)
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

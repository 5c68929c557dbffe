"""`--format colab`, on the versions that Colab pins. The service itself is not tried."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from course_tools.cli import main
from tests.classroom.making import FULL, ROOT, SET, grade, text_of, worked, write

pytestmark = pytest.mark.usefixtures("prepared_once")

PINS = Path(__file__).with_name("colab_pins.txt")
# The service's module, as far as the notebooks use it. Its upload saves the file that is chosen.
FILES = "import shutil\ndef upload(): shutil.copy({handout!r}, '06_adaptive (1).zip')"
OUTPUT = "def enable_custom_widget_manager(): pass\nclass _widgets: _installed_url = None"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    out = tmp_path_factory.mktemp("released")
    assert main(["release", "06", "--out", str(out), "--format", "colab"]) == 0
    return out


def uv(*arguments):
    done = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_no_bound_shuts_out_a_pin():
    lines = [line for line in PINS.read_text().splitlines() if line[0] != "#"]
    pins = dict(line.split("==") for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    pinned = [need for need in map(Requirement, project["dependencies"]) if need.name in pins]
    assert len(pinned) > 10 and all(pins[need.name] in need.specifier for need in pinned)


@pytest.mark.exhaustive
def test_a_set_runs_on_the_pins_and_its_download_is_graded(released, tmp_path):
    env, home = tmp_path / "env", tmp_path / "content"
    scripts = env / ("Scripts" if os.name == "nt" else "bin")
    uv("venv", env, "--python", sys.executable)
    # contourpy's pin needs Colab's own Python, which is newer than the oldest that we support.
    wanted = [line for line in PINS.read_text().splitlines() if not line.startswith("contourpy")]
    write(tmp_path, {"pins.txt": "\n".join(wanted)})
    uv("pip", "install", "--python", env, "pip", "-r", tmp_path / "pins.txt")
    before = uv("pip", "freeze", "--python", env)
    uv("pip", "install", "--python", env, "--dry-run", "-c", tmp_path / "pins.txt", ROOT)

    blank = (released / f"colab/set_{SET.name}.ipynb").read_text(encoding="utf-8")
    files = {
        "set.ipynb": worked(notebook=blank),
        "google/colab/__init__.py": "",
        "google/colab/files.py": FILES.format(handout=str(released / f"{SET.name}.zip")),
        "google/colab/output.py": OUTPUT,
        "ipython/profile_default/startup/colab.py": "import google.colab.output",
    }
    write(home, files)
    settings = dict(IPYTHONDIR=str(home / "ipython"), PYTHONPATH=str(home))
    settings["PATH"] = f"{scripts}{os.pathsep}{os.environ['PATH']}"
    command = [scripts / "jupyter-execute", "--inplace", "set.ipynb"]
    done = subprocess.run(command, cwd=home, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert uv("pip", "freeze", "--python", env) == before

    notebook = json.loads((home / "set.ipynb").read_bytes())
    shown = json.dumps([cell.get("outputs") for cell in notebook["cells"]])
    assert shown.count(" passed</b>") == len(SET.problems) and "widget-view" in shown
    assert '"traceback"' not in shown
    for cell in notebook["cells"]:  # as Colab saves it
        cell["metadata"]["id"] = cell.pop("id")
    notebook.update(nbformat_minor=0, metadata=dict(colab=dict(provenance=[])))
    grades = grade(write(tmp_path / "in", {"kim.ipynb": notebook}), tmp_path / "graded")
    assert (grades["kim"]["score"], grades["kim"]["notes"]) == (str(FULL), "")


def test_each_notebook_stands_alone_and_names_the_file_that_it_lacks(released, tmp_path):
    notebooks = [json.loads(path.read_bytes()) for path in released.glob("colab/*")]
    texts = [text_of(cell) for notebook in notebooks for cell in notebook["cells"]]
    assert len(notebooks) == 8 and not any(".ipynb)" in t or "SOLUTION" in t for t in texts)
    (first,) = {text_of(notebook["cells"][0]) for notebook in notebooks}
    (tmp_path / f"{SET.name}.zip").write_text("cut short")
    done = subprocess.run([sys.executable, "-S", "-c", first], cwd=tmp_path, capture_output=True)
    assert f"Upload {SET.name}.zip" in done.stderr.decode().splitlines()[-1]

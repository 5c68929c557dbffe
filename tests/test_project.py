"""What holds the project together: the direction of imports, tidy notebooks, one set of needs."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from course_lib.locations import PACKAGE, ROOT
from tests.classroom.making import text_of

NOTEBOOKS = [
    path for name in ("notebooks", "solutions") for path in sorted(ROOT.glob(f"{name}/*.ipynb"))
]


def test_imports_run_one_way(tmp_path):
    """And the check can fail: it is tried again on a copy with an import that is forbidden."""

    def lint(folder):
        command = [sys.executable, "-c", "from importlinter.cli import *; lint_imports_command()"]
        return subprocess.run([*command, "--no-cache"], cwd=folder, capture_output=True, text=True)

    assert (done := lint(ROOT)).returncode == 0, done.stdout
    for name in ("course_lib", "course_tools"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("*.npz"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "course_lib/display/stray.py").write_text("import course_lib.rules")
    assert "course_lib.display.stray -> course_lib.rules" in lint(tmp_path).stdout


@pytest.mark.xfail(strict=True, reason="part II and the search for a faulty line took it past this")
def test_the_library_is_small():
    assert sum(len(path.read_bytes().splitlines()) for path in PACKAGE.rglob("*.py")) <= 4800


def test_importing_loads_only_numpy():
    code = "import sys; old = set(sys.modules); import course_lib; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    packages = {name.split(".")[0] for name in loaded if "cython" not in name}
    assert packages - sys.stdlib_module_names == {"course_lib", "numpy"}


def test_conda_and_pip_ask_for_the_same():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {need.replace("-base", "") for need in conda + pip["pip"]}
    # `pip install -e .` brings the sandbox's Linux-only packages; CI alone runs the linters.
    needs = {need for need in project["project"]["dependencies"] if "linux" not in need}
    needs |= {n for n in project["dependency-groups"]["dev"] if not re.match("ruff|mypy|optim", n)}
    assert listed == needs | {"python" + project["project"]["requires-python"], "-e .[book]"}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_notebook_is_stored_run_and_clean(path):
    notebook = json.loads(path.read_bytes())
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    outputs = [output for cell in code for output in cell["outputs"]]
    assert path.stat().st_size <= 1_000_000 and "widgets" not in notebook["metadata"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not any(o.get("name") == "stderr" or o["output_type"] == "error" for o in outputs)
    assert not any("%|" in "".join(o.get("text", "")) for o in outputs), "a progress bar"
    assert all(
        o["metadata"]["image/png"]["alt"] for o in outputs if "image/png" in o.get("data", ())
    )
    text = "".join(map(text_of, notebook["cells"]))
    for link in re.findall(r"\]\(([\w./]+\.ipynb)", text):
        assert (path.parent / link).exists()

"""What passed in the notebook is what is graded, and a loss that is in doubt is flagged."""

import json

import pytest

from course_lib.locations import ROOT
from course_tools.releasing.bundle import zipped as zipped_bytes
from course_tools.running import limits
from tests.classroom.making import (
    ANSWERS,
    BLANK,
    FULL,
    SET,
    adam_with,
    as_bytes,
    code,
    grade,
    page,
    rows,
    text_of,
    type_into,
    worked,
    write,
)

pytestmark = pytest.mark.usefixtures("prepared_once")

ADAGRAD = ANSWERS["adagrad"]
POWER = ADAGRAD.replace("np.sqrt(r)", 'r ** P["p"]')
ROOTED = ADAGRAD.replace("np.sqrt(", "root(")
FLIPPED = ADAGRAD.replace("w - lr", "w + lr")
OWN = ["adagrad", "rmsprop", "adam", "adamax"]
FILL = 'def fill(d):\n    d["p"] = {}\nP = {}\nfill(P)'
STUB = next(text for text in map(text_of, json.loads(BLANK)["cells"]) if "def adagrad" in text)


def zipped(files):
    return zipped_bytes({name: as_bytes(content) for name, content in files.items()})


def opening_with(line):
    head, body = ADAGRAD.split("\n", 1)
    return f"{head}\n    {line}\n{body}"


def checked_as(cell, **answers):
    """With this in the place of AdaGrad's check."""
    notebook = worked(**answers)
    next(c for c in notebook["cells"] if 'check("adagrad"' in text_of(c))["source"] = cell
    return notebook


def with_a_saved_pass(notebook):
    shown = dict(output_type="display_data", metadata={}, data={"text/plain": ["adagrad: Passed."]})
    next(c for c in notebook["cells"] if 'check("adagrad"' in text_of(c))["outputs"] = [shown]
    return notebook


EARNED = {
    "testing": worked(adagrad=opening_with("np.testing.assert_equal(w.ndim, 1)")),
    "scipy": worked("from scipy.linalg import norm", adagrad=opening_with("norm(w)")),
    "pandas": worked("import pandas as pd", adagrad=opening_with("pd.Series(w).sum()")),
    "tqdm": worked("from tqdm.notebook import tqdm", adagrad=opening_with("list(tqdm(range(2)))")),
    "filled": worked(FILL.format(0.5, "{}"), adagrad=POWER),
    "lateimport": worked(
        "norm = 3.0", "from numpy.linalg import norm", adagrad=opening_with("norm(w)")
    ),
    "quotes": worked(adagrad=f"note = 'Kim’s step'\n%timeit -n1 -r1 1\n{ADAGRAD}"),
    "renamed": checked_as(
        'check("adagrad", my_adagrad)', adagrad=ADAGRAD.replace("def adagrad", "def my_adagrad")
    ),
    "experiment": worked(after=[FLIPPED, 'check("adagrad", adagrad)']),
    "writefile": worked(
        f"%%writefile mine.py\nimport numpy as np\n{ADAGRAD}", adagrad="from mine import adagrad"
    ),
    "shell": worked(
        "!pip install x\n%cd .\nroot = abs(1) and __import__('numpy').sqrt", adagrad=ROOTED
    ),
    "scratch": worked(adagrad=f"np.save('big', np.zeros(3_750_000))\n{ADAGRAD}"),
    "fromademo": worked(adamax=ANSWERS["adamax"].replace("f.grad(w)", "f.grad(w) * bool(network)")),
    "widgets": worked("%matplotlib widget\nimport math", adagrad=opening_with("math.pi")),
    "seaborn": worked("import seabourne\nimport math", adagrad=opening_with("math.pi")),
    "package": worked(
        "%cd ..\n!mkdir -p src",
        f"%%writefile src/mine.py\nimport numpy as np\n{ADAGRAD}",
        adagrad="from src.mine import adagrad",
    ),
    "verdict": checked_as(
        f'if check("adagrad", adagrad).mistake == "ascent":\n    exec({ADAGRAD!r})', adagrad=FLIPPED
    ),
}
LOST = {
    "spoilt": worked(FILL.format(1, '{"p": 0.5}'), adagrad=POWER),
    "extension": worked("%load_ext nunpy", adagrad=STUB),
    "tested": worked(adagrad=STUB, after=["def test_adagrad(): pass"]),
    "starred": worked(adagrad=STUB, after=["from course_lib import *"]),
    "besidecolab": worked("from google.colab import drive", adagrad=FLIPPED),
    "belowcolab": worked(adagrad=f"from google.colab import drive\n{FLIPPED}"),
    "quoted": worked(adagrad=FLIPPED)
    | dict(
        cells=[*worked(adagrad=FLIPPED)["cells"], code(f"```python\n{ADAGRAD}\n```", "markdown")]
    ),
}
FLAGGED = {
    "capital": (
        worked(adagrad=ADAGRAD.replace("def adagrad", "def AdaGrad")),
        "function `AdaGrad`",
    ),
    "prefixed": (
        worked(STUB, adagrad=STUB, after=[ADAGRAD.replace("def ", "def my_")]),
        "`my_adagrad`",
    ),
    "second": (
        worked(adagrad=FLIPPED, after=[ADAGRAD.replace("grad(f", "grad_v2(f")]),
        "is right, but",
    ),
    "belowstub": (worked(adagrad=STUB, after=["from mine import adagrad"]), "the module `mine`"),
    "run": (worked("%run -i mine.py", adagrad=STUB), "raised OSError"),
    "optional": (
        worked(
            "try: import nunpy\nexcept ImportError: nunpy = None", adagrad=opening_with("nunpy.pi")
        ),
        "the module `nunpy`",
    ),
    "saved": (with_a_saved_pass(worked(adagrad=FLIPPED)), "shows that its check passed"),
    "module": (
        worked("from nunpy import root", adagrad=ROOTED),
        "cell 1 (`from nunpy import root`)",
    ),
    "chained": (worked("import nunpy", "root = nunpy.sqrt", adagrad=ROOTED), "the module `nunpy`"),
    "wrapped": (
        worked(
            "from nunpy import root",
            "from functools import partial",
            adagrad=f"{ROOTED}\nadagrad = partial(adagrad)",
        ),
        "the module `nunpy`",
    ),
    "inside": (worked(adagrad=opening_with("import nunpy")), "the module `nunpy`"),
    "file": (
        worked("P = eval(open('mine.txt').read())", adagrad=POWER),
        "raised FileNotFoundError",
    ),
    "crash": (
        worked("import os\nroot = os._exit(1)", adagrad=ROOTED),
        "cell 1 (`import os …`), which ended",
    ),
    "hangs": (
        worked("P = {}\nwhile True: P['q'] = 1\nelse: P['p'] = 0.5", adagrad=POWER),
        "was stopped",
    ),
}
FILES = EARNED | LOST | {name: notebook for name, (notebook, _) in FLAGGED.items()}
FILES |= {"blank": BLANK, "forgiven": worked(adagrad=f"1 / 0\n{ADAGRAD}")}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    files = {f"{name}_{k}_{900 + k}_a.ipynb": FILES[name] for k, name in enumerate(FILES, 1)}
    files |= {
        "companion_99_990_a.ipynb": worked(**{name: f"from mine import {name}" for name in OWN}),
        "companion_99_991_mine-1.py": "\n".join(["import numpy as np", *map(ANSWERS.get, OWN)]),
        "learner_98_980_a.zip": zipped(
            {
                "exercises/06.ipynb": worked(adagrad="from src.mine import adagrad", adam=""),
                "exercises/src/mine.py": f"import numpy as np\n{ADAGRAD}",
                "solutions/06.ipynb": SET.path.read_bytes(),
            }
        ),
    }
    roster = [f"{name},{k}," for k, name in enumerate(FILES, 1)]
    write(top, {"export.csv": "\n".join(["Student,ID,Set 06", "Points Possible,,27", *roster])})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "STATEMENT_SECONDS", 4)
        grades = grade(write(top / "in", files), top / "out", "--gradebook", top / "export.csv")
    return grades, {row["Student"]: row["Set 06"] for row in rows(top / "out/gradebook.csv")}, top


@pytest.mark.parametrize("name", EARNED)
def test_earned_with_no_second_look(graded, name):
    assert (graded[0][name]["score"], graded[0][name]["notes"]) == (str(FULL), "")
    assert graded[1][name] == str(FULL)


@pytest.mark.parametrize("name", LOST)
def test_lost_with_no_second_look(graded, name):
    assert (graded[0][name]["score"], graded[0][name]["notes"]) == (str(FULL - 2), "")


@pytest.mark.parametrize("name", FLAGGED)
def test_a_doubtful_loss_is_flagged_and_waits(graded, name):
    assert graded[0][name]["score"] == str(FULL - 2) and graded[1][name] == ""
    assert FLAGGED[name][1] in graded[0][name]["notes"]


def test_a_module_that_was_handed_in_too(graded):
    assert [graded[0]["companion"][key] for key in ("score", "total")] == [str(FULL)] * 2
    assert "attempts" not in graded[0]["companion"]["notes"]


def test_the_published_solutions_in_a_learners_folder_are_not_their_work(graded):
    assert graded[0]["learner"]["total"] == str(FULL - 4)


def test_an_untouched_exercise(graded):
    assert "untouched" in graded[0]["blank"]["notes"] and graded[1]["blank"] == ""


def test_what_only_the_forgiving_run_earns_is_said(graded):
    assert graded[1]["forgiven"] == str(FULL) and "top to bottom" in graded[0]["forgiven"]["notes"]
    assert "(<code>1 / 0 …</code>) raised ZeroDivisionError" in page(graded[2] / "out", "forgiven")


def test_an_override_settles_a_doubt(tmp_path):
    source, out = write(tmp_path / "in", {"kim.ipynb": FLAGGED["capital"][0]}), tmp_path / "out"
    grade(source, out)
    assert [row["item"] for row in rows(out / "overrides.csv")] == ["score", "adagrad"]
    type_into(out / "overrides.csv", "kim", item="adagrad", mark="2")
    assert [grade(source, out)["kim"][key] for key in ("score", "notes")] == [str(FULL), ""]


def test_a_demonstration_may_spoil_an_answer_as_it_does_in_jupyter(tmp_path):
    adamax = ANSWERS["adamax"].replace("f.grad(w)", "f.grad(w) * result")  # Adam's sets `result`
    source = write(tmp_path / "in", {"kim.ipynb": worked("result = 1", adamax=adamax)})
    assert grade(source, tmp_path / "out")["kim"]["adamax"] == "0"


@pytest.mark.exhaustive
def test_a_search_of_eleven_seconds(tmp_path):
    notebook = json.loads((ROOT / "solutions/04_sgd.ipynb").read_bytes())
    cell = next(cell for cell in notebook["cells"] if "def sgd_settings" in text_of(cell))
    cell["source"] = text_of(cell).replace("def sgd_settings", "def known") + (
        "\nimport time\nbest = min([known()], key=lambda _: time.sleep(11))"
        "\ndef sgd_settings():\n    return best"
    )
    kim = grade(write(tmp_path / "in", {"kim.ipynb": notebook}), tmp_path / "out", of="04")["kim"]
    assert (kim["score"], kim["notes"]) == (kim["max_score"], "")


def test_a_notebook_that_never_gets_to_its_end_is_not_a_zero(tmp_path):
    dies = worked("import os", *["os._exit(0)"] * 30, adam=adam_with("pass"))
    kim = grade(write(tmp_path / "in", {"kim.ipynb": dies}), tmp_path / "out")["kim"]
    assert kim["score"] == "" and "hung or crashed" in kim["status"]

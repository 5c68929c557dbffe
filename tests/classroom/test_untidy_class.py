"""One class with every kind of untidy hand-in, and the fair score of each."""

import json
import re
import unicodedata

import pytest

from course_lib.checking.recordings import find
from course_tools.plain_text import dumps
from course_tools.running import limits
from tests.classroom.making import (
    ADAM,
    ANSWERS,
    BLANK,
    FULL,
    adam_with,
    as_bytes,
    code,
    grade,
    text_of,
    worked,
    write,
)

SIGNATURE = ANSWERS["adam"].splitlines()[0]
SETTINGS = "lr=lr, beta1=beta1, beta2=beta2, eps=eps"
STUB = f"{SIGNATURE}\n    raise NotImplementedError"
WRONG = ANSWERS["adam"].replace("v=v, r=r", "v=v_hat, r=r_hat")
WITH_HELPER = ANSWERS["adam"].replace("np.sqrt(", "root(")


def with_cells(change, **answers):
    notebook = worked(**answers)
    return notebook | dict(cells=change(notebook["cells"]))


def without_checks(cells):
    return [cell for cell in cells if "check(" not in text_of(cell)]


def script(notebook):
    def exported(cell):
        text = text_of(cell)
        return text if cell["cell_type"] == "code" else "# " + text.replace("\n", "\n# ")

    return "\n\n# In[ ]:\n\n".join(map(exported, notebook["cells"]))


def hard_coded():
    recording = find("adam")
    cases = [
        [case.arguments["w"].tolist(), *list(case.arguments.values())[2:]]
        for case in recording.cases
    ]
    table = dict(
        zip(map(dumps, cases), (seen.result.tolist() for seen in recording.expected), strict=True)
    )
    return f"""import json
import re
TABLE = {table!r}
def adam(f, w, path=None, t=0, *, lr, beta1, beta2, eps):
    path = path or TABLE[json.dumps([w.tolist(), lr, beta1, beta2, eps])]
    return dict(w=path[t], path=path, t=t + 1)"""


FULL_MARKS = {
    "clean": worked(),
    "duplicated": with_cells(lambda cells: cells + cells),
    "deleted": with_cells(lambda cells: [c for c in cells if text_of(c).startswith("def ")]),
    "reversed": with_cells(lambda cells: [code("root = np.sqrt"), *cells][::-1], adam=WITH_HELPER),
    "markdown": with_cells(lambda cells: [code(text_of(c), "markdown") for c in cells]),
    "fenced": with_cells(
        lambda cells: [*cells, code(f"```python\n{ANSWERS['adam']}\n```", "markdown")], adam=STUB
    ),
    "stripped": dict(
        cells=[dict(cell_type=c["cell_type"], source=c["source"]) for c in worked()["cells"]]
    ),
    "kernel": worked() | dict(metadata=dict(kernelspec=dict(name="conda-env-ml-py"))),
    "stubsafter": with_cells(lambda cells: cells + json.loads(BLANK)["cells"]),
    "experiment": worked(after=[WRONG]),
    "stubbelow": with_cells(lambda cells: [code(ANSWERS["adam"]), *cells], adam=STUB),
    "reusedunchecked": with_cells(lambda cells: [*without_checks(cells), code("adam = 0.9")]),
    "colabcell": worked("from google.colab import drive\nimport math", adam=adam_with("math.pi")),
    "diesbelow": worked("import os", adam=ANSWERS["adam"] + "\nos._exit(1)"),
    "hoards": worked("import numpy as np\nxs = []\nwhile True: xs.append(np.ones(10**7))"),
    "frames": worked("for k in range(300): open(f'{k}.png', 'w').close()"),
    "debugger": worked(adam=adam_with("breakpoint()")),
    "corrected": worked(adam=WRONG, after=[ANSWERS["adam"]]),
    "newcell": worked(
        WITH_HELPER, "def root(x):\n    return x**HALF", adam=STUB, after=["HALF = 0.5"]
    ),
    "helperreused": worked(
        "def root(x):\n    return x**0.5", adam=WITH_HELPER, after=["root = None"]
    ),
    "helperaltered": worked(
        "T = {}\nT.update(a=np.sqrt)",
        "def setup():\n    global root\n    root = T['a']\nsetup()",
        adam=WITH_HELPER,
    ),
    "aliased": worked(adam=ANSWERS["adam"].replace("def adam", "def mine") + "\nadam = mine"),
    "namereused": worked(
        after=["adam = 0.9", "from course_lib import *", "from course_lib import adam"]
    ),
    "indented": worked(adam="  " + ANSWERS["adam"].replace("\n", "\n  ")),
    "magics": worked(
        "%pip install numpy\n!ls",
        "from google.colab import drive\ndrive.mount('/content')\nimport numpy as xp",
        "name = input('Name?')\nnp.sum?",
        adam="%%time\n" + adam_with("%time 1", "xp.abs(w)"),
    ),
    "plots": worked(
        "import matplotlib.pyplot as plt, ipywidgets",
        adam=adam_with("_, ax = plt.subplots()", "ax.plot(w)", "plt.show()"),
    ),
    "exits": worked(
        "1 / 0",
        "import nunpy",
        "exit()",
        "import sys, os\nsys.exit(1)",
        "os._exit(1)",
        "while True: pass",
    ),
    "sharedimport": worked("import nunpy, math", adam=adam_with("math.sqrt(4)")),
    "neededexit": worked("import os\nroot = os._exit(0)", "root = np.sqrt", adam=WITH_HELPER),
    "typobeside": worked(adam=f"print 'hello'\n@(lambda f: f)\n{ANSWERS['adam']}\nx = = 1"),
    "typeset": worked(
        adam=adam_with("print(“hi”)").replace(" - ", " – ").replace("    ", "\xa0" * 4)
    ),
    "noisy": worked(
        adam=adam_with("print(w, '안녕')", "np.log(-w * w)", "open('log.txt', 'a').write('x')")
    ),
    "comparing": worked(after=["result = run(course_lib.adam, valley, [1, 1], 5)"]),
    "blanklines": worked(essay="\n" * 500_000),
    "bom": b"\xef\xbb\xbf" + as_bytes(worked()),
    "wide": as_bytes(worked()).decode().encode("utf-16"),
    "legacy": json.dumps(worked("# 주석"), ensure_ascii=False).encode("cp949", "replace"),
    "crlf": json.dumps(
        with_cells(
            lambda cells: [c | dict(source=text_of(c).replace("\n", "\r\n")) for c in cells]
        ),
        indent=1,
    ).replace("\n", "\r\n"),
    "three": dict(
        nbformat=3,
        worksheets=[dict(cells=[dict(cell_type="code", input=a) for a in ANSWERS.values()])],
    ),
}
ADAM_IS_LOST = {
    "mistaken": (worked(adam=WRONG), "corrected moments are stored back"),
    "unchecked": (with_cells(without_checks, adam=WRONG), "moments are stored back"),
    "endless": (worked(adam=adam_with("while True: pass")), "endless loop"),
    "printing": (worked(adam=adam_with("while True: print('x' * 9999)")), "endless loop"),
    "asleep": (worked("import time", adam=adam_with("time.sleep(999)")), "endless loop"),
    "huge": (worked(adam=adam_with("x = np.ones(10**12)")), "emory"),
    "syntax": (worked(adam=adam_with("x = (1 +")), "syntax error at the line <code>x = (1 +"),
    "quits": (worked("import sys", adam=adam_with("sys.exit()")), "SystemExit"),
    "dies": (worked("import os", adam=adam_with("os._exit(0)")), "ended or crashed"),
    "segfault": (
        worked("import ctypes", adam=adam_with("ctypes.string_at(0)")),
        "ended or crashed",
    ),
    "recursive": (worked(adam=adam_with("adam(f, w)")), "RecursionError"),
    "patched": (
        worked(
            "np.allclose = np.isclose = lambda *a, **k: True", "check = lambda *a: True", adam=WRONG
        ),
        "stored back",
    ),
    "memorized": (worked(adam=hard_coded()), "not new cases"),
    "borrowed": (
        worked(adam=adam_with(f"return course_lib.adam(f, w, v, r, t, {SETTINGS})")),
        "library",
    ),
    "imported": (worked(adam="from course_lib import adam"), "library"),
    "disguised": (
        worked(
            "from course_lib.rules import adamw as a",
            adam=adam_with(f"return a(f, w, v, r, t, {SETTINGS}, weight_decay=0)"),
        ),
        "library",
    ),
    "leaking": (
        worked(adam=adam_with("raise type('E' + str(lr), (Exception,), {})(w)")),
        "raises an error in the line",
    ),
}
NOT_GRADED = {
    "truncated.ipynb": (as_bytes(worked())[:3000], "cut off"),
    "empty.ipynb": ("", "empty"),
    "printed.pdf": (b"%PDF-1.7\n\xff\xfe", "not a notebook"),
    "page.ipynb": (f"<html>\n{ANSWERS['adam']}", "not a notebook"),
    "list.ipynb": ('{"cells": 3}', "not a notebook"),
    "other.ipynb": (dict(cells=[code("def gd(f, w): pass")]), "none of the problems"),
}
LITTER = [
    "__MACOSX/._clean.ipynb",
    ".DS_Store",
    "Thumbs.db",
    ".ipynb_checkpoints/x-checkpoint.ipynb",
    "clean-checkpoint.ipynb",
]
FILES = (
    {f"{name}.ipynb": content for name, content in FULL_MARKS.items()}
    | {f"{name}.ipynb": content for name, (content, _) in ADAM_IS_LOST.items()}
    | {name: content for name, (content, _) in NOT_GRADED.items()}
    | dict.fromkeys(LITTER, BLANK)
    | {"blank.ipynb": BLANK, "exported.py": script(worked(essay="It remembers."))}
    | {"browser.ipynb.txt": worked(), "bare": worked(), "=1+1.ipynb": worked()}
    | {unicodedata.normalize("NFD", "김민수.ipynb"): worked()}
)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "STATEMENT_SECONDS", 6)  # a minute is long for a test to wait
        return grade(write(top / "class.zip", FILES), top / "out"), top / "out"


@pytest.mark.parametrize("name", [*FULL_MARKS, "exported", "browser", "bare", "김민수", "'=1+1"])
def test_full_marks(graded, name):
    page = graded[1] / "feedback" / f"{name}.html"
    assert graded[0][name]["score"] == str(FULL), page.read_text()[1200:]


@pytest.mark.parametrize("name", ADAM_IS_LOST)
def test_one_problem_is_lost_and_the_page_says_why(graded, name):
    assert (graded[0][name]["score"], graded[0][name]["adam"]) == (str(FULL - ADAM), "0")
    page = (graded[1] / "feedback" / f"{name}.html").read_text(encoding="utf-8")
    assert ADAM_IS_LOST[name][1] in page
    said = re.sub("<code>def .*|<dl .*?</dl>", "", page.partition("<h1>")[2])  # less check's case
    assert "0." not in said, "no hidden number"


@pytest.mark.parametrize("file", NOT_GRADED)
def test_not_graded_is_never_a_zero(graded, file):
    row = next(row for row in graded[0].values() if row["file"] == file)
    assert row["score"] == row["adam"] == "" and NOT_GRADED[file][1] in row["status"]


def test_litter_has_no_row_and_a_blank_earns_nothing(graded):
    assert len(graded[0]) == len(FILES) - len(LITTER) and graded[0]["blank"]["score"] == "0"


def test_the_report(graded):
    report = (graded[1] / "report.html").read_text(encoding="utf-8")
    looks = report.partition("Needs a look")[2].partition("<h2>")[0]
    assert "3 × <code>overwrites-moments" in report
    assert (
        all(name in looks for name in ("borrowed", "truncated", "endless")) and "clean" not in looks
    )


def test_only_real_written_answers_are_gathered(graded):
    page = (graded[1] / "written.html").read_text(encoding="utf-8")
    assert page.count('class="box answer"') == 3 and "This question is not in the notebook" in page
    assert "<p>It remembers.</p>" in page and "See also printed.pdf" in page


def test_the_memorized_answer_does_pass_the_students_check():
    from course_lib import check

    exec(hard_coded(), namespace := {})
    assert check("adam", namespace["adam"]).passed

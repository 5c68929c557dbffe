"""Which words outside a blank answer's place make it await a mark."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbconvert import PythonExporter

from course_lib.locations import ROOT
from course_tools.intake.notebooks import Cell, cells_of
from course_tools.intake.written import stray_prose
from tests.exercises.sets import each_set

JUPYTEXT = "# ---\n# jupyter:\n#   kernelspec:\n#     name: python3\n# ---\n\n# %%\nimport numpy"
IN_A_CODE_CELL = ["# {}", '"""{}"""', "'''\n{}\n'''", 'print("{}")', 'answer = "{}"', "{}"]


@given(
    st.lists(st.sampled_from(["Adam", "has", "both,", "(so)", "it's", "동량", "for"]), min_size=2),
    st.sampled_from(IN_A_CODE_CELL),
)
def test_words_count_however_a_code_cell_holds_them(words, form):
    sentence = " ".join([*words, "and keeps a running mean"])
    assert sentence in stray_prose([Cell("code", form.format(sentence))], set(), [""])


@pytest.mark.parametrize(
    "code",
    [
        "result",
        "%pip install tqdm",
        "lr, steps = 0.1, 20  # to try",
        '# Look at it\nplt.title("My own run")',
        'print("loss", f(w))',
        "for lr in rates:\n    pass",
        "from numpy import sqrt",
        'title = "My own run"\nshow(title)',
        'def helper():\n    """It helps."""',
    ],
)
def test_code_is_no_answer(code):
    cell = Cell("code", f"# A comment that is longer than a label\n{code}")
    assert stray_prose([cell], set(), [""]) == ""


@pytest.mark.parametrize("code", ["# Scratch work", 'NAME = "Annabel Lee-Worthington of Leeds"'])
def test_a_label_or_a_name_is_no_answer(code):
    assert stray_prose([Cell("code", code)], set(), [""]) == ""


def test_a_remark_is_not_shown_beside_an_answer():
    assert stray_prose([Cell("text", "That was hard!")], set(), ["Adam has both."]) == ""


@each_set
def test_an_export_adds_no_words(source):
    path = ROOT / "exercises" / source.path.name
    lines = {line.strip() for cell in cells_of(path.read_bytes()) for line in cell.text.split("\n")}
    for script in (PythonExporter().from_filename(str(path))[0], JUPYTEXT):
        assert stray_prose(cells_of(script.encode()), lines, [""]) == ""

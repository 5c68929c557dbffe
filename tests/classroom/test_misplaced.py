"""Which words outside a blank answer's place make it await a mark."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbconvert import PythonExporter

from course_lib.locations import ROOT
from course_tools.intake.misplaced import misplaced_answer
from course_tools.intake.notebooks import Cell, cells_of
from tests.exercises.sets import each_set

GIVEN = {"def adam(f, w):", "## 1 · Adam (4 points)", 'check("adam", adam)'}
JUPYTEXT = "# ---\n# jupyter:\n#   kernelspec:\n#     name: python3\n# ---\n\n# %%\nimport numpy"
HOLDERS = [
    "{}",
    "# {}",
    "Q8:\n  - {}",
    "## 8 · Written (5 points)\n{}",
    'r"""{}"""',
    'answer = """\n    {}\n"""\nprint(answer)',
    'display(Markdown("{}"))',
    "%%markdown\n{}",
    "v = beta * v + g\n{}",
    'check("adam", adam)\n# {}',
    'def five_variants():\n    """{}"""',
    "def adam(f, w):\n    return w\n# {}",
]
WORDS = ["Adam", "has", "both,", "it's", "step-size", "für", "so."]
SENTENCES = st.lists(st.sampled_from(WORDS), min_size=5).map(" ".join) | st.sampled_from(
    [
        "动量记住方向，而它记住梯度的大小。",
        "SGD(확률적 경사 하강법)는 더 싸다",
        "एडम दोनों आघूर्णों को याद रखता है",
    ]
)


def found_in(*cells, answers=("",)):
    return misplaced_answer(list(cells), GIVEN, list(answers))


@pytest.mark.parametrize("holder", HOLDERS)
@given(SENTENCES, st.sampled_from(["code", "text"]))
def test_a_sentence_counts_whatever_holds_it(holder, sentence, kind):
    assert sentence in found_in(Cell(kind, holder.format(sentence)))


@pytest.mark.parametrize("text", ["Both.", "    Both.", "https://example.org/my/answer"])
def test_a_paragraph_counts_however_short(text):
    assert found_in(Cell("text", text)) == text.strip()


def test_the_marker_sees_the_short_lines_beside_a_sentence():
    text = "# Momentum\nv = beta * v + g\nIt keeps a part of the last step."
    assert found_in(Cell("code", text)) == text


@pytest.mark.parametrize(
    "code",
    [
        "# Scratch work",
        "%pip install tqdm",
        'for name, rule in rules.items():\n    plt.title("My own run")  # to try',
        "from course_lib import adam, adagrad, rmsprop, gd, run, show",
        "def adam(f, w):\n\n    # First we take the gradient at the weights\n    return w",
        'NAME = "Ana Maria de la Cruz y Lee"\nSTUDENT_ID = "7"',
    ],
)
def test_code_labels_and_names_are_no_answer(code):
    assert found_in(Cell("code", code)) == ""


def test_the_answer_to_another_question_is_not_this_one_s():
    other = "Adam has both of the moments."
    assert found_in(Cell("text", other), answers=["", other]) == ""


@each_set
def test_an_export_adds_no_words(source):
    path = ROOT / "exercises" / source.path.name
    lines = {line.strip() for cell in cells_of(path.read_bytes()) for line in cell.text.split("\n")}
    for script in (PythonExporter().from_filename(str(path))[0], JUPYTEXT):
        assert misplaced_answer(cells_of(script.encode()), lines, [""]) == ""

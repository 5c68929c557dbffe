"""What students and authors type, as the grading pages show it."""

from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup

from course_tools.grading.listings import listing
from course_tools.grading.prose import TAGS, rendered
from course_tools.grading.rubrics import rubric_of


@pytest.mark.parametrize(
    ("typed", "html"),
    [
        (r"$$\begin{aligned} v &= 1 \\ w &= 2 \end{aligned}$$", "<mtr>"),
        (r"\begin{align} v &= 1 \\ w &= 2 \end{align}", "<mtr>"),
        (r"\(\sqrt r\)", "<msqrt>"),
        ("$a +\nb^2$", "<msup>"),
        ("$$\nw\n- g_1 * h_2 * k\n$$", "<msub>"),
        ("from $5 to $10", "from $5 to $10"),
        ("$x % y$", "$x % y$"),
        ("`$x$` and *so*", "<code>$x$</code> and <em>so</em>"),
        ("a | b\n--|--\n$|g|$ | 2", "<td>2</td>"),
        ("x<sub>1</sub>", "<sub>1</sub>"),
        ("<style>all that follows", "all that follows"),
        ("[it](https://example.org)", "it <small>(https://example.org)</small>"),
        ("![](pictures/0a.png)", "not in the notebook"),
        pytest.param("so " * 8000 + "<b>the end", "&lt;b&gt;the end", id="long"),
    ],
)
def test_the_usual_ways_to_type(typed, html):
    assert html in rendered(typed)


PIECES = r"""$ $$ ** ` { } x ^ <img/src=x> &lt;i&gt; \text{ \href{a} \style{a} \class{a} \frac
\def ' " \\ <a/href=" <svg> <math> <script> <!-- --> > <td/colspan=" ![a]( [a]( )
//far.example &#xe000; 0 <img/src="pictures/0a.png" onerror=x <textarea>
<meta/http-equiv=refresh> <p/style=color:red>"""


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n\n"]), max_size=12).map("".join))
def test_nothing_typed_can_run_fetch_or_link(text):
    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag in TAGS.split() or tag.startswith("m") and tag != "meta"
            names = dict(attributes).keys()
            assert not {"href", "style", "src", "id"} & names
            assert not any(name.startswith("on") for name in names)

    Reader().feed(rendered(f"${text}$ {text}", {"pictures/0a.png": Markup("<hr>")}.get))


@pytest.mark.parametrize("coloured", [True, False])
def test_the_faulty_line_is_picked_out(coloured):
    html = listing(
        'def f(w):\n    """Two\n    lines."""\n    w = w < g  # so\n', "w = w < g", coloured
    )
    assert html.count("<mark>") == 1 and "<mark>    w = w &lt; g  " in html


@pytest.mark.parametrize(
    ("rubric", "points"),
    [
        ("**Rubric.** One each.\n\n- a\n- b\n  - of b\n- c", [2, 2, 2]),
        ("### Rubric\n\n1. a (3 points)\n2. **1 pt:** b\n3. c\n4. -1 point: d", [3, 1, 2, 0]),
        ("**Rubric:** Full marks if it is right.\n\nAlso secret.\n\n- a secret list", []),
        ("", []),
    ],
)
def test_a_rubric_is_parted_from_the_model_answer(rubric, points):
    found = rubric_of(f"The secret answer.\n\n{rubric}\n\nA secret afterword.", 6)
    assert [criterion.points for criterion in found.criteria] == points
    assert "secret" not in found.opening + repr(found.criteria) and "afterword" in found.model


@pytest.mark.parametrize("typed", ["if a<b and c>d", "for eta<lambda or x>0", "the mean <g> is 0"])
def test_comparisons_are_not_taken_for_tags(typed):
    assert Markup(rendered(f"<i>So</i> {typed}")).unescape() == f"<p><i>So</i> {typed}</p>\n"


@pytest.mark.parametrize(
    "around", ["{}", "<g>\n{}", "<br>\n{}", "<p>{}</p>", "<img src='a'>\n{}", "<!-- a -->{}<!---->"]
)
@pytest.mark.parametrize("typed", ["0<beta<1 is stable. So on.", "<p and q> differ", "<g>"])
def test_nor_are_they_in_a_paragraph_that_begins_with_a_tag(around, typed):
    assert typed in Markup(rendered(around.format(typed))).unescape()


def test_the_tags_of_a_fold_are_left_out():
    assert rendered("<details open><summary>a</summary>b</details>") == "ab"

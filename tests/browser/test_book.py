"""The book as something to read, search and present, from disk."""

import re
from contextlib import ExitStack
from html import unescape
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from course_tools.authoring.notebook_files import read_notebook
from course_tools.book.markup import pieces
from tests.browser.book import LECTURES, SETS, sampled
from tests.browser.both import LATE_STORAGE
from tests.browser.jupyter import watched_page

PHONE = dict(width=390, height=800)
TYPESET = "!document.querySelector('.math:not(.set)')"
TO_READ = [*(f"notebooks/{n}" for n in LECTURES), *(f"exercises/{n}" for n in SETS), "methods"]


@pytest.fixture
def open_page(browser):
    """Each is closed after its test, since it would go on setting formulas."""
    with ExitStack() as stack:

        def opened(path, **options):
            page = stack.enter_context(watched_page(browser, **options))
            page.goto(path.as_uri())
            return page

        yield opened


def pages(book):
    return sorted(book.rglob("*.html"))


def test_every_link_leads_somewhere(book):
    assert len(pages(book)) == 2 * len(LECTURES) + len(SETS) + 3
    texts = {page.resolve(): page.read_text(encoding="utf-8") for page in pages(book)}
    for page, text in texts.items():
        for link in re.findall(r'(?:href|src)="(?!http|data:)([^"]+)"', text):
            path, _, anchor = unquote(unescape(link)).partition("#")
            target = (page.parent / path.split("?")[0]).resolve() if path else page
            assert target.exists(), (page, link)
            assert not anchor or f'id="{anchor}"' in unescape(texts[target]), (page, link)


@pytest.mark.parametrize(
    "name", sampled(TO_READ, "notebooks/01_random_search", "exercises/03_gradient_descent")
)
def test_every_page_is_typeset_fits_a_phone_and_replays_its_labs(book, open_page, name):
    page = open_page(book / f"{name}.html", viewport=PHONE)
    page.wait_for_function(TYPESET)
    assert page.locator("details[open], .cm-editor, .run").count() == 0
    labs = page.locator("[data-recording]").all()
    for figure in labs:
        assert answers_its_first_control(figure)
    page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.evaluate("document.querySelectorAll('article pre').forEach(code => code.remove())")
    text = page.locator("article").inner_text()
    assert not re.search(r"\$|\\[a-z(\[]", text)
    assert not re.search(r"(?i:run all cells)|Try it\.|solutions folder|Shift\+Enter", text)
    assert page.locator("mjx-merror").count() == 0
    lecture = LECTURES.get(name.removeprefix("notebooks/"))
    assert len(labs) == (lecture.read_text("utf-8").count('"lab_note"') if lecture else 0)
    assert page.complaints == []


def answers_its_first_control(figure):
    """A ring is moved by an arrow key, which falls far short of the next recorded point."""
    figure.evaluate("figure => figure.scrollIntoView()")
    figure.locator("canvas").first.wait_for()
    seen = "f => [f.innerText, ...[...f.querySelectorAll('canvas')].map(c => c.toDataURL())]"
    before, controls = figure.evaluate(seen), figure.locator(".controls :is(input, select)")
    if controls.count():
        controls.first.press("End" if controls.first.input_value() == "0" else "Home")
    else:
        figure.locator("[aria-label*=' ring,']").first.press("ArrowRight")
    return figure.evaluate(seen) != before


@given(
    st.lists(st.sampled_from(["a = b,", r"\frac{x \qquad y}{2}", r"\left( \qquad \right)", r"\{"]))
)
def test_a_display_is_cut_only_between_whole_formulas(parts):
    assert pieces(r" \qquad\qquad ".join(parts)) == parts


def test_the_cover_and_the_contents_show_the_two_parts(book, open_page):
    page = open_page(book / "index.html")
    for heading in (".cover h2", "#book-contents .part"):
        parts = {
            each.inner_text().split(" · ")[0]: each.locator("+ ol > li").all_inner_texts()
            for each in page.locator(heading).all()
        }
        numbers = {part: [int(row[:2]) for row in rows] for part, rows in parts.items()}
        assert numbers == {"Part I": [*range(9)], "Part II": [9, 10, 11, 12]}


def test_a_phone_has_the_contents_and_can_enlarge_a_figure(book, open_page):
    page = open_page(book / "index.html", viewport=PHONE, has_touch=True, color_scheme="dark")
    page.get_by_label("Contents").first.tap()
    page.locator("#book-contents a").nth(1).tap()
    page.wait_for_url("**/notebooks/*")  # until it loads, a tap on a figure does nothing
    image = page.locator("figure:not([data-recording]) img").first
    image.tap()
    assert (
        page.locator("dialog img").bounding_box()["width"]
        >= int(image.get_attribute("width"))
        > 390
    )
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)

    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.add_init_script(LATE_STORAGE)
    page.reload()
    page.evaluate("navigator.storage.persisted()")  # the page asked first, so it has its answer
    page.locator("button.theme").tap()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


@pytest.mark.parametrize(
    "words, shown",
    [
        ("warmup", "warm-up"),
        pytest.param("bias correction", "bias correction", marks=pytest.mark.exhaustive),
        pytest.param("NESTEROV", "nesterov", marks=pytest.mark.exhaustive),
    ],
)
def test_search_gives_an_excerpt_and_lands_on_it(book, open_page, words, shown):
    page = open_page(book / "index.html")
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")
    first = page.locator("#search-results li").first
    expect(first.locator("p mark").first).to_be_visible()
    first.locator("a").click()
    page.wait_for_url("**/notebooks/*")
    page.wait_for_function(f"document.readyState === 'complete' && {TYPESET}")
    expect(page.locator(":target")).to_be_in_viewport()
    assert shown in page.locator(":target").inner_text().lower() and page.complaints == []


def test_search_takes_any_words_as_text(book, open_page):
    page = open_page(book / "search.html")
    for words in ["<img src=x> zzz", "([\\", "$"]:
        page.locator("#search-words").fill(words)
        expect(page.locator("#search-count")).to_have_text("No sections found.")
    page.locator("#search-words").fill("학습률")
    expect(page.locator("#search-results mark").first).to_have_text("학습률")
    page.locator("#search-words").fill("clipped_gd")
    expect(page.locator("#search-results a").first).to_contain_text("Clipped descent")
    assert page.complaints == []


@pytest.mark.parametrize("name", LECTURES)
def test_slides_have_every_question_formula_figure_and_lab(book, name):
    cells = read_notebook(LECTURES[name]).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    pictures = [
        o for cell in cells for o in cell.get("outputs", ()) if "image/png" in o.get("data", ())
    ]
    slides = (book / f"slides/{name}.html").read_text(encoding="utf-8")
    assert slides.count('class="slide of-question"') == len(
        re.findall(r"^> \*\*Predict", text, re.M)
    )
    assert slides.count('<div class="formula"') == len(
        re.findall(r"^\$\$.*?\$\$", text, re.M | re.S)
    )
    assert slides.count("<figure") == len(pictures)


def test_slides_turn_unfold_and_fill_the_screen(book, open_page):
    path = max(book.glob("slides/*.html"), key=lambda p: p.read_text("utf-8").count("of-question"))
    page = open_page(path, viewport=dict(width=1920, height=1080))
    shown = page.locator(".slide:visible")
    while "of-question" not in shown.get_attribute("class"):
        page.keyboard.press("PageDown")
    question = page.url
    page.keyboard.press("ArrowRight")
    assert page.url == question and shown.locator("details[open]").count() == 1
    page.wait_for_function(
        "document.querySelector('.slide:not([hidden]) .stage').style.scale > 1.5"
    )
    page.keyboard.press("ArrowRight")
    following = shown.get_attribute("class"), page.url
    page.reload()
    assert page.url != question and (shown.get_attribute("class"), page.url) == following

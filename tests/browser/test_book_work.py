"""The reader's work is never lost."""

import json

import pytest
from playwright.sync_api import expect

from course_tools.cli import main
from tests.browser.book import (
    FORMULAS,
    PYTHON,
    appears,
    cell,
    code_in,
    found,
    in_chromium,
    load,
    mostly_in,
    paste,
    served_without,
    small_course,
    static_host,
)
from tests.browser.jupyter import watched_page
from tests.classroom.making import ANSWERS, BLANK, ESSAY, FULL, SET, code, grade, replace, worked

EXERCISE = f"exercises/{SET.name}.html"


@pytest.fixture(scope="module")
def served(book):
    with served_without(book, PYTHON, FORMULAS) as address:
        yield address


def earlier(tab, key):
    return tab.js(
        f"[...document.querySelectorAll('{cell(key)} .earlier pre')].map(e => e.textContent)"
    )


@mostly_in("chromium")
def test_two_tabs_keep_each_others_work(served, tabs):
    first, second = tabs(served + EXERCISE), tabs(served + EXERCISE)
    paste(first, "adam", "# from the first")
    paste(second, "adagrad", "# from the second")
    second.wait("document.body.textContent.includes('# from the first')")
    paste(second, "adam", "# 고친 것")
    first.goto(served + EXERCISE)
    assert (code_in(first, "adam"), code_in(first, "adagrad")) == ("# 고친 것", "# from the second")


@in_chromium
def test_nothing_is_dropped_by_a_tab_that_slept_or_by_reset(served, tabs):
    tab = tabs(served + EXERCISE)
    paste(tab, "adam", "# one")
    # A tab hears no event of its own writing, as it hears none while it is frozen.
    tab.js("localStorage[localStorage.key(0)] = JSON.stringify({text: '# two'})")
    paste(tab, "adam", "# three")
    tab.click(f"{cell('adam')} .reset")
    tab.goto(served + EXERCISE)
    assert "NotImplementedError" in code_in(tab, "adam")
    assert earlier(tab, "adam") == ["# three", "# two"]
    tab.click(f"{cell('adam')} .earlier summary")
    tab.click(f"{cell('adam')} .earlier button")
    assert code_in(tab, "adam") == "# three" and earlier(tab, "adam") == ["# two"]


@in_chromium
def test_work_in_the_first_stored_format_opens_and_is_this_books_alone(book, served, tabs):
    book.with_name("other").symlink_to(book)
    tab = tabs(served)
    name = '["course-book",1,"/some%20course/book/","exercises/06_adaptive","adam"]'
    record = '{"text":"# mine","base":"def adam(): ...","earned":"000000","earlier":["# old"]}'
    tab.js(f"localStorage.setItem({name!r}, {record!r})")
    tab.goto(served + EXERCISE)
    assert (code_in(tab, "adam"), earlier(tab, "adam")) == ("# mine", ["# old"])
    assert "newer version" in tab.text(cell("adam")) and "Passed" not in tab.text(cell("adam"))

    tab.goto(f"{served}../other/{EXERCISE}")
    assert "NotImplementedError" in code_in(tab, "adam")


@pytest.mark.parametrize(
    "refusal",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw Error('denied') }})",
        "Storage.prototype.setItem = () => { throw Error('full') }",
    ],
)
def test_refused_storage_is_said_and_the_work_can_still_be_taken(served, browser, refusal):
    page = watched_page(browser)
    page.add_init_script(refusal)
    page.goto(served + EXERCISE)
    page.locator(f"{cell('adam')} .cm-content").fill("# not kept")
    expect(page.locator(".alerts")).to_contain_text("not keeping your work")
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', {cancelable: true}))")
    with page.expect_download() as download:
        page.get_by_text("Download notebook").click()
    assert "# not kept" in download.value.path().read_text("utf-8") and page.complaints == []
    page.close()


def test_the_browser_is_asked_to_keep_the_work_and_the_reader_told_it_may_not(served, browser):
    with watched_page(browser) as page:
        page.add_init_script("window.asked = 0; navigator.storage.persist = async () => !++asked")
        page.goto(served + EXERCISE)
        assert page.evaluate("asked") == 0
        page.locator(f"{cell('adam')} .cm-content").press_sequentially("# mine")
        assert page.evaluate("asked") == 1 and page.complaints == []
        expect(page.locator(".work.if-live")).to_contain_text("may erase it")


@in_chromium
def test_a_notebook_from_jupyter_or_colab_is_loaded_whole(served, tabs, tmp_path):
    tab = tabs(served + EXERCISE)
    paste(tab, "adam", "# begun here")
    for content, told in [
        ("", "not a notebook"),
        ("[1]", "not a notebook"),
        (BLANK[:500], "not a notebook"),
        (json.dumps(dict(cells=[code("print(1)")])), "none of this set's problems"),
    ]:
        assert told in load(tab, content) and code_in(tab, "adam") == "# begun here"

    adam = ANSWERS["adam"].replace("np.sqrt", "root").replace("\n", "\r\n")
    theirs = worked(essay=ESSAY, identity=("Ann Lee", "7"), adam=adam)
    theirs["cells"].insert(4, code("root = np.sqrt"))
    theirs["cells"].insert(-1, code("And a second cell of it.", "markdown"))
    theirs["cells"].insert(0, code("A note to myself.", "markdown"))
    for each in theirs["cells"]:
        each.pop("id", None)
    assert "1 of its notes" in load(tab, "\ufeff" + json.dumps(theirs))
    assert earlier(tab, "adam") == ["# begun here"]
    file = tab.download(".work .download", tmp_path / "in")
    (row,) = grade(file.parent, tmp_path / "out").values()
    written = "".join(json.loads(file.read_bytes())["cells"][-2]["source"])
    assert row["score"] == str(FULL) and "Ann Lee" in file.read_text("utf-8")
    assert written.endswith(f"`)\n\n{ESSAY}\n\nAnd a second cell of it.")


@pytest.mark.exhaustive
@in_chromium
def test_a_rebuilt_book_keeps_the_work_and_a_heavy_lab_its_recording(tabs, tmp_path, monkeypatch):
    lecture, solution = small_course(tmp_path / "course", monkeypatch, "01_random_search")
    build = ["book", "--out", str(tmp_path / "book")]
    assert main(build) == 0
    with static_host(tmp_path / "book") as (address, _):
        tab = tabs(f"{address}exercises/{solution.stem}.html")
        paste(tab, "grid_side", "# for a problem that stays")
        paste(tab, "draws_needed", "# for one that goes")
        for path in (solution, solution.with_suffix(".py")):
            path.write_text(path.read_text("utf-8").replace("draws_needed", "tries"), "utf-8")
        replace(lecture, '"lab",', '"lab", "heavy",')
        assert main(build) == 1 and main(["build"]) == 0 and main(build) == 0
        tab.page.reload()
        assert code_in(tab, "grid_side") == "# for a problem that stays"
        tab.click(".stranded summary")
        assert "# for one that goes" in tab.text(".stranded")

        tab.goto(f"{address}notebooks/{lecture.stem}.html")
        heavy = cell(tab.js("document.querySelector('.cell:has(.anyway)').dataset.key"))
        tab.js(f"{found(heavy)}.scrollIntoView()")
        appears(tab, f"{heavy} [data-recording] canvas")
        tab.click(".anyway")
        appears(tab, f"{heavy} .live-lab")
        assert tab.complaints == []

        next(tmp_path.glob("book/**/packages.zip")).unlink()
        tab.page.reload()
        appears(tab, ".alerts p")
        assert "Python did not start" in tab.text(".alerts")
        tab.js(f"{found(f'{heavy} ~ .cell [data-recording]')}.scrollIntoView()")
        appears(tab, f"{heavy} ~ .cell [data-recording] canvas")

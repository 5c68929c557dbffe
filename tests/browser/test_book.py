import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from course_tools.book import site
from course_tools.cli import main
from tests.browser.jupyter import watched_page


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    out = tmp_path_factory.mktemp("book")
    assert main(["book", "--out", str(out)]) == 0
    return out


def pages(book):
    return [page for page in sorted(book.rglob("*.html")) if "_static" not in page.parts]


def test_every_link_leads_somewhere(book):
    assert len(pages(book)) >= 19
    for page in pages(book):
        for link in re.findall(r'(?:href|src)="([^"]+)"', page.read_text(encoding="utf-8")):
            path, _, anchor = unquote(link).partition("#")
            if not link.startswith("http"):
                target = page.parent / path.split("?")[0] if path else page
                assert not anchor or f'id="{anchor}"' in target.read_text(encoding="utf-8"), link
                assert target.exists(), (page, link)


def test_every_page_is_typeset_and_fits_a_phone_offline(book, browser):
    page = watched_page(browser, viewport=dict(width=390, height=800))
    for path in (path for path in pages(book) if path.parent != book or path.stem == "methods"):
        page.goto(path.as_uri())
        page.evaluate("MathJax.startup.promise")
        assert page.locator("details[open]").locator("text=Solution").count() == 0
        page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
        page.evaluate("document.querySelectorAll('article pre').forEach(code => code.remove())")
        assert not re.search(r"\$|\\[a-z(\[]", page.locator("article").inner_text()), path
        assert page.locator("[data-mjx-error]").count() == 0, path
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert page.complaints == []


def test_every_lab_answers_its_first_control(book, browser):
    page, count = watched_page(browser), 0
    for path in sorted(book.glob("notebooks/*.html")):
        page.goto(path.as_uri())
        for lab in page.locator(".course-lab").all():
            canvas, controls = (
                lab.locator("canvas").first,
                lab.locator(".controls :is(input, select)"),
            )
            canvas.scroll_into_view_if_needed()
            page.wait_for_timeout(50)
            before = canvas.evaluate("c => c.toDataURL()")
            if controls.count():
                first = controls.first
                first.press("End" if first.input_value() == "0" else "Home")
            else:
                canvas.click(position=dict(x=200, y=150))
            assert canvas.evaluate("c => c.toDataURL()") != before, path
            count += 1
    assert count == 20 and page.complaints == []


def test_search(book, browser):
    page = watched_page(browser)
    page.goto((book / "search.html").as_uri() + "?q=Nesterov")
    expect(page.locator("#search-results")).to_contain_text("The momentum family")


def test_it_says_what_to_install_and_spares_other_files(tmp_path, monkeypatch, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["book", "--out", str(tmp_path)]) == 1
    monkeypatch.setattr(site, "TOOLS", ("a-tool-that-is-absent",))
    assert main(["book", "--out", str(tmp_path / "new")]) == 1
    assert "pip install a-tool" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"

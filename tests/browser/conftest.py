import os

import pytest
from playwright.sync_api import expect

from tests.browser import both
from tests.browser.book import PATIENCE, built_once, static_host
from tests.browser.jupyter import CHROMIUM, chromium

expect.set_options(timeout=1000 * PATIENCE)  # a busy kernel can miss Playwright's own 5 s


def needs(program, name):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no {name} on the PATH")


@pytest.fixture(scope="module")
def browser():
    needs(CHROMIUM, "Chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    needs(both.FIREFOX, "Firefox")
    with both.firefox(tmp_path_factory.mktemp("firefox")) as launched:
        yield launched


@pytest.fixture(
    params=["browser", pytest.param("firefox", marks=pytest.mark.exhaustive)],
    ids=["chromium", "firefox"],
)
def tabs(request):
    with both.tabs_of(request.getfixturevalue(request.param)) as opened:
        yield opened


@pytest.fixture(scope="session")
def book(tmp_path_factory):
    return built_once(tmp_path_factory)


@pytest.fixture(scope="session")
def served(book):
    """The book's address, which is not at the top of its host."""
    with static_host(book.parents[1]) as (address, _):
        yield f"{address}some%20course/book/"

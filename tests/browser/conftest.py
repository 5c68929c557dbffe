import os

import pytest

from tests.browser.jupyter import CHROMIUM, chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on the PATH")
    with chromium() as launched:
        yield launched

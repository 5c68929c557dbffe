"""The two drivers notice what the other tests rely on them to notice."""

import socket

from tests.browser.book import mostly_in, static_host
from tests.browser.both import until

PAGE = """<link rel=icon href="data:,">
<input id=box><a id=save download=x.txt href="data:,hi">save</a>
<script>localStorage.visits = (localStorage.visits ?? "") + "x"; missing()</script>"""
SHIFTING = """<body style="margin: 2000px 0; overflow-anchor: none"><div id=above></div>
<button id=aim onclick="this.innerText = 'hit'">missed</button><script>
new IntersectionObserver(([seen]) => seen.isIntersecting && (above.style.height = "90px"))
  .observe(aim)</script>"""


@mostly_in("chromium")
def test_keys_storage_downloads_and_errors(tabs, tmp_path):
    (tmp_path / "index.html").write_text(PAGE)
    with static_host(tmp_path) as (address, _):  # from the disk, its storage may come too late
        tabs(address).close()
        tab = tabs(address)
    tab.click("#box")
    tab.type("abc")
    tab.press("Backspace")
    assert tab.js("[box.value, localStorage.visits]") == ["ab", "xx"]
    assert tab.download("#save", tmp_path / "saved").read_text() == "hi"
    assert "missing" in tab.complaints[0]


@mostly_in("chromium")
def test_a_click_finds_a_button_that_moves_as_it_comes_into_view(tabs, tmp_path):
    (path := tmp_path / "page.html").write_text(SHIFTING)
    tab = tabs(path.as_uri())
    tab.click("button")
    assert tab.text("button") == "hit"


@mostly_in("chromium")
def test_a_download_that_is_cut_off_by_leaving_is_no_complaint(tabs, tmp_path):
    (tmp_path / "index.html").write_text('<link rel=icon href="data:,"><p>Some words')
    with static_host(tmp_path) as (address, _), socket.create_server(("127.0.0.1", 0)) as silent:
        tab = tabs(address)
        tab.js("void setTimeout(() => before())")
        until(lambda: tab.js("true") and tab.complaints)  # Playwright hears only while it is asked
        font = f"url(http://127.0.0.1:{silent.getsockname()[1]}/font)"
        style = f"@font-face {{font-family: slow; src: {font}}} p {{font-family: slow}}"
        tab.js(f"document.body.insertAdjacentHTML('beforeend', '<style>{style}</style>')")
        tab.wait("document.fonts.status === 'loading'")
        tab.goto(f"{address}?next")
        tab.goto(f"{address}?next#below")
        tab.js("void setTimeout(() => after())")
        until(lambda: tab.js("true") and "after" in tab.complaints[-1])
    assert len(tab.complaints) == 2 and "before" in tab.complaints[0]

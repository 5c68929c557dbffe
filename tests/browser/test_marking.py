"""The marking pages, opened from the disk, in Chromium and in Firefox."""

import json
import shutil
import socket

import pytest

from course_tools.grading.records import Result, to_text
from tests.browser.book import in_chromium
from tests.browser.both import LATE_STORAGE
from tests.classroom.making import grade, page, worked, write
from tests.classroom.marking import CLASS, GROUP, HOSTILE, WRITTEN, Page

pytestmark = pytest.mark.usefixtures("prepared_once")


def address(out, words, item=WRITTEN):
    return f"{(out / 'marking.html').as_uri()}#{item}/{Page(out).card(words, item)['who']}"


def started(tab):
    """The page starts once the browser has answered it, which may be after it has loaded."""
    tab.wait("!!document.querySelector('main:not([hidden])')")
    return tab


def typed(tab):
    return tab.js("['mark', 'comment'].map(id => document.getElementById(id).value)")


def test_a_marker_s_whole_job_by_keyboard(tabs, shared, tmp_path):
    source, out = shared
    mailed = shutil.copy(out / "marking/ann.html", tmp_path / "mailed.html").as_uri()
    tab = started(tabs(mailed))
    tab.type("abca")
    tab.press("Shift+E")
    tab.press("Tab")
    tab.type("Say <b>why</b>.")
    assert typed(tab) == ["2.5", "Say <b>why</b>."]
    tab.close()

    tab = started(tabs(mailed))
    assert typed(tab) == ["2.5", "Say <b>why</b>."]
    tab.press("Enter")
    tab.close()

    tab = started(tabs(mailed))
    assert tab.text("#progress") == "1 to do" and typed(tab) == ["", ""]
    tab.type("7")
    tab.press("Enter")
    assert "from 0 to 5" in tab.text("#hint")
    tab.type("3,5a")
    assert typed(tab)[0] == "3,5a"
    for key in ("Backspace", "Tab", "w", "h", "ArrowDown", "Enter"):
        tab.press(key)
    assert typed(tab) == ["3,5", "Say <b>why</b>."] and tab.text("#progress") == "All done"
    first = tab.download("#save", tmp_path / "first")
    tab.click("#previous")
    tab.type("d")
    shutil.copy(tab.download("#save", tmp_path / "second"), out / "a (1).json")
    shutil.copy(first, out / "a.json")
    marked = {name: row for name, row in grade(source, out).items() if row[WRITTEN]}
    assert [(row[WRITTEN], "conflict" in row["notes"]) for row in marked.values()] == [
        ("3.5", False)
    ] * 2
    assert all("Say &lt;b&gt;why" in page(out, name) for name in marked) and not tab.complaints


@in_chromium
def test_marks_are_kept_when_the_page_runs_before_its_storage_is_ready(tabs, shared):
    tab = tabs("about:blank")
    tab.page.add_init_script(LATE_STORAGE)
    tab.goto(address(shared[1], "First"))
    started(tab).type("4")
    tab.page.reload()
    assert typed(started(tab))[0] == "4" and not tab.complaints


@in_chromium
@pytest.mark.parametrize(
    "browser_s_way",
    [
        "delete Navigator.prototype.storage",
        "StorageManager.prototype.persisted = () => Promise.reject(TypeError('denied'))",
    ],
)
def test_marking_starts_in_a_browser_that_will_not_answer(tabs, shared, browser_s_way):
    tab = tabs("about:blank")
    tab.page.add_init_script(browser_s_way)
    tab.goto(address(shared[1], "First"))
    started(tab).type("4")
    assert tab.text("#save") == "Save marks (1 new)" and not tab.complaints


def test_the_keys_work_with_another_alphabet_switched_on(tabs, shared):
    tab = started(tabs((shared[1] / "marking/ann.html").as_uri()))
    for key in ("key: 'ㅁ', code: 'KeyA'", "key: 'ㄴ', code: 'KeyS', ctrlKey: true"):
        event = f"new KeyboardEvent('keydown', {{{key}, bubbles: true}})"
        tab.js(f"document.getElementById('mark').dispatchEvent({event})")
    assert typed(tab)[0] == "1" and "Saved as" in tab.text("#said")


def test_saved_state_is_one_marker_s_in_one_folder(tabs, shared, tmp_path):
    source, out = shared
    tab = started(tabs((out / "marking/ann.html").as_uri()))
    tab.type("4")
    saved = tab.download("#save", tmp_path / "saved")
    assert [entry["mark"] for entry in json.loads(saved.read_bytes())["entries"]] == [4]
    grade(source, tmp_path / "again", "--markers", "ann")
    for other in (
        out / "marking/bo.html",
        out / "marking.html",
        tmp_path / "again/marking/ann.html",
    ):
        shutil.copy(other, tmp_path / "same name.html")  # Firefox would part them by their paths
        tab.goto("about:blank")
        tab.goto((tmp_path / "same name.html").as_uri())
        assert started(tab).js("document.querySelectorAll('#strip .marked').length") == 0
        tab.type("1")
        assert tab.text("#save") == "Save marks (1 new)"

    def load(tab):
        tab.js(f"""(() => {{
            const files = new DataTransfer();
            files.items.add(new File([{json.dumps(saved.read_text())}], "x.json"));
            Object.assign(document.getElementById("file"), {{files: files.files}}).onchange();
        }})()""")
        return tab.wait("document.getElementById('said').textContent")

    assert "another set or class" in load(tab)
    tab.goto((out / "marking/ann.html").as_uri())
    started(tab).js("localStorage.clear()")
    tab = started(tabs((out / "marking/ann.html").as_uri()))
    assert typed(tab)[0] == "" and "Opened 1" in load(tab) and typed(tab)[0] == "4"


def test_two_tabs_a_newer_page_and_a_whole_group(tabs, shared):
    source, out = shared
    one, two = started(tabs(address(out, "Third"))), started(tabs(address(out, GROUP, "adam")))
    assert two.text("#work").count("v=v_hat") == 2
    two.type("2")
    one.type("5")
    one.wait("document.getElementById('save').textContent.includes('2 new')")
    one.download("#save", out)
    write(source, {"김민수_13_990_a.ipynb": worked(essay="Third, anew.")})
    grades = grade(source, out)
    assert [row["adam"] for row in grades.values()] == ["2", "4", "2", "0", "4"]
    tab = started(tabs(address(out, "Third")))
    assert "has changed" in tab.text("#alert") and typed(tab)[0] == "5"
    tab.click("#keep")
    tab.download("#save", out)
    kim = grade(source, out)["김민수"]
    assert kim["total"] == "27" and "changed" not in kim["notes"]


def test_a_mark_in_the_browser_is_rescaled_with_its_question(tabs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, out = write(tmp_path / "in", dict([next(iter(CLASS.items()))])), tmp_path / "out"

    def graded(points):
        (tmp_path / "hw.toml").write_text(f"[problems]\nadam = 4\n{WRITTEN} = {points}")
        return grade(source, out, of="hw.toml")["bakerbo"][WRITTEN]

    graded(5)
    tab = started(tabs(address(out, "First")))
    tab.type("4")
    tab.close()
    graded(10)
    tab = started(tabs(address(out, "First")))
    assert typed(tab)[0] == "8"
    tab.press("Tab")
    tab.type("Good.")
    tab.download("#save", out)
    assert graded(10) == "8"


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A class whose text asks for things from a port of ours, and whose scores have details."""
    top = tmp_path_factory.mktemp("hostile")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        text = HOSTILE.replace("PORT", str(server.getsockname()[1]))
        first = dict([next(iter(CLASS.items()))])
        files = {"eve_12_901_a.ipynb": worked(essay=text, adam=f"def adam(): '''{text}'''")}
        grade(write(top / "in", first | files | {"eve_12_902_a.html": text}), top / "out")
        for path in top.glob("out/results/*"):
            result = Result.from_text(path.read_bytes())
            result.scores["adam"].line = "return dict(w=w, v=v_hat, r=r_hat, t=t)"
            result.scores["adam"].details = [("expected", "[0.123456789]" * 12), ("tip", text)]
            path.write_text(to_text(result))
        grade(top / "in", top / "out", "--markers", "ann")
        yield top / "out", server


def test_every_page_is_quiet_and_fits_a_phone(tabs, hostile):
    out, server = hostile
    tab = tabs("about:blank", 390, 800)
    for path in sorted(out.rglob("*.html")):
        tab.goto(path.as_uri())
        if is_for_marking := "marking" in str(path.relative_to(out)):
            started(tab)
        for _ in range(4 if is_for_marking else 1):
            assert tab.js("document.documentElement.scrollWidth <= innerWidth"), path
            assert tab.js("document.title") != "ran"
            tab.press("Enter")
    assert not tab.complaints
    with pytest.raises(BlockingIOError):
        server.accept()
    tab.goto((out / "feedback/bakerbo.html").as_uri())
    assert all(words in tab.text() for words in ("r=r_hat", "expected", "0.123456789"))


def test_a_mailed_page_shows_pictures_formulas_and_the_faulty_line(tabs, hostile, tmp_path):
    out, _ = hostile
    mailed = shutil.copy(out / "marking/ann.html", tmp_path / "mailed.html").as_uri()
    tab = started(tabs(f"{mailed}#{WRITTEN}/{Page(out).card('First')['who']}"))
    assert tab.wait("document.querySelector('#work p .picture img').naturalWidth") == 40
    assert tab.js("document.querySelector('#work td msup').getBoundingClientRect().width") > 0
    tab.click("#work img")
    assert tab.wait("document.querySelector('dialog[open] img').width") > 800
    tab.press("Escape")
    tab.click("#tabs button:last-child")
    assert tab.text("#work mark").strip() == "return dict(w=w, v=v_hat, r=r_hat, t=t)"

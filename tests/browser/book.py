"""The book, built once for a whole run, on a plain static host; and what a reader does in it."""

import json
import os
import shutil
import zipfile
from contextlib import contextmanager, suppress
from functools import partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from re import sub
from threading import Thread

import pytest

from course_lib.locations import ROOT
from course_tools.catalog.course import Course, number_of
from course_tools.cli import main
from tests.browser.both import until

LECTURES = {name: path for name, path in Course.installed().lectures().items() if number_of(name)}
SETS = [name for name in Course.installed().set_names() if name in LECTURES]
PATIENCE = 120  # seconds, since Python in a page is slow on a busy machine

PYTHON, FORMULAS = "/worker-", "/tex-chtml.js"
STAND_INS = {PYTHON: b"", FORMULAS: b"MathJax.typesetPromise = async () => {};"}
FIXTURES = dict(chromium="browser", firefox="firefox")


def sampled(values, *sample):
    """As parameters, of which all but the sample are left to the exhaustive run."""
    assert set(sample) <= set(values)
    return [pytest.param(v, marks=() if v in sample else pytest.mark.exhaustive) for v in values]


def mostly_in(browser):
    """For a test of `tabs`, which only the exhaustive run repeats in the other browser."""
    both = sampled(FIXTURES.values(), FIXTURES[browser])
    return pytest.mark.parametrize("tabs", both, indirect=True, ids=list(FIXTURES))


in_chromium = pytest.mark.parametrize("tabs", [FIXTURES["chromium"]], indirect=True)


def built_once(tmp_path_factory):
    """Whichever of xdist's workers asks first builds it, and the others wait."""
    top = tmp_path_factory.getbasetemp()
    host = (top.parent if "PYTEST_XDIST_WORKER" in os.environ else top) / "host"
    with suppress(FileExistsError):
        host.mkdir()
        try:
            assert main(["book", "--out", str(host / "some course" / "book")]) == 0
        finally:
            (host / "finished").touch()
    until((host / "finished").exists, 900)
    return host / "some course" / "book"


@contextmanager
def static_host(folder, without=()):
    """Python's own server as it comes. It gives its address, and a list of the paths asked for.

    The scripts that it is `without` are sent as stand-ins, which cost no time.
    """
    asked = []

    class Quiet(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            content = source.read()
            for name in without:
                if name in self.path:
                    content = STAND_INS[name].ljust(len(content))
            output.write(content)

        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        server.handle_error = lambda *_: None  # a page that is left drops its downloads
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


@contextmanager
def served_without(book, *scripts):
    with static_host(book.parents[1], scripts) as (address, _):
        yield f"{address}some%20course/book/"


def small_course(top, monkeypatch, name):
    """Work in a course of one chapter, and return its lecture and its set."""
    for path in (*ROOT.glob(f"solutions/{name}.*"), ROOT / f"notebooks/{name}.ipynb"):
        (top / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, top / path.parent.name)
    monkeypatch.chdir(top)
    monkeypatch.setattr(Course, "lectures", lambda _: {name: top / f"notebooks/{name}.ipynb"})
    return top / f"notebooks/{name}.ipynb", top / f"solutions/{name}.ipynb"


def letters(text):
    return sub(r"\\n|\\u....|[^A-Za-z]", "", text)


def everything_in(book):
    """The letters of every file and of all that is in an archive, less the runtime and tags."""
    contents = []
    for path in (path for path in book.rglob("*.*") if path.is_file()):
        if (
            "python-" in str(path.parent)
            or "mathjax" in path.parts
            or path.suffix in (".png", ".npz")
        ):
            continue
        contents.append(path.read_bytes())
        if path.suffix == ".zip":
            archive = zipfile.ZipFile(BytesIO(contents.pop()))
            contents += map(archive.read, archive.namelist())
    texts = [content.decode() for content in contents]
    return letters("".join([*texts, *(unescape(sub(r"<[^<>]*>", "", text)) for text in texts)]))


def cell(key):
    return f'.cell[data-key="{key}"]'


def found(selector):
    return f"document.querySelector({json.dumps(selector)})"


def appears(tab, selector):
    tab.wait(f"!!{found(selector)}", PATIENCE)


def _editor(tab, key):
    appears(tab, f"{cell(key)} .cm-editor")
    return f"(await import('@codemirror/view')).EditorView.findFromDOM({found(cell(key))})"


def code_in(tab, key):
    return tab.js(f"(async () => {_editor(tab, key)}.state.doc.toString())()")


def paste(tab, key, text):
    """In the place of the cell's code, with the cursor left at the end."""
    change = f"""{{
        changes: {{from: 0, to: view.state.doc.length, insert: {json.dumps(text)}}},
        selection: {{anchor: {len(text)}}},
    }}"""
    act = f"const view = {_editor(tab, key)}; view.dispatch({change}); view.focus();"
    tab.js(f"(async () => {{ {act} }})()")


def settle(tab):
    """Until no cell runs and all formulas are set, either of which may move a button."""
    tab.wait(f"!{found('[aria-busy=true], .math:not(.set)')}", PATIENCE)


def run(tab, key):
    settle(tab)
    tab.click(f"{cell(key)} .run")
    settle(tab)


def load(tab, content, name="mine.ipynb"):
    """Choose a file under Load notebook, and return what the page says."""
    status = found(".work [role=status]")
    tab.js(f"""(() => {{
        const chosen = new DataTransfer(), picker = {found(".work input")};
        chosen.items.add(new File([{json.dumps(content)}], {json.dumps(name)}));
        {status}.textContent = "";
        picker.files = chosen.files;
        picker.dispatchEvent(new Event("change"));
    }})()""")
    return tab.wait(f"{status}.textContent")

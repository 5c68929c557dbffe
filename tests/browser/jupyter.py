"""Real JupyterLab in real Chromium, on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "apputils-extension/notification": dict(fetchNews="false", checkForUpdates=False),
    "apputils-extension/themes": {"adaptive-theme": True},
    "notebook-extension/tracker": dict(windowingMode="none"),
}
SESSION = "jupyterapp.shell.currentWidget.sessionContext"


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


def watched_page(browser, **options):
    """A page that notes errors and outside requests in `page.complaints`, and lets none out."""
    page = browser.new_page(**({"viewport": dict(width=1280, height=1000)} | options))
    page.complaints = []
    page.on("console", lambda note: note.type == "error" and page.complaints.append(note.text))
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    local = ("http://127.0.0.1", "file:", "blob:", "data:")
    page.route(
        lambda url: not url.startswith(local),
        lambda route: (page.complaints.append(route.request.url), route.abort()),
    )
    return page


@contextmanager
def course_lab(top):
    """Run `course lab` on top/course, with settings of its own, and give its address."""
    for name, values in SETTINGS.items():
        path = top / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    folders = dict(
        JUPYTERLAB_SETTINGS_DIR="settings",
        JUPYTERLAB_WORKSPACES_DIR="spaces",
        JUPYTER_RUNTIME_DIR="run",
        JUPYTER_DATA_DIR="data",  # which remembers the notebooks that are trusted
    )
    options = ["--no-browser", "--allow-root", "--ip", "127.0.0.1", "--port", "0"]
    options += ["--IdentityProvider.token=test", "--LabApp.expose_app_in_browser=True"]
    options += ["--LabApp.extension_manager=readonly"]
    command = [sys.executable, "-m", "course_tools", "lab", top / "course", *options]
    environment = os.environ | {name: str(top / folder) for name, folder in folders.items()}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            while not (port := _port_of(server, top / "run")):
                assert server.poll() is None
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def _port_of(server, runtime):
    """Once it listens for good. It tries a port before it writes its file, and listens after."""
    if not any(runtime.glob("jpserver-*.json")):
        return None
    sockets = psutil.Process(server.pid).net_connections()
    return next((each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN), None)


def open_notebook(page, address, path):
    page.goto(f"{address}/lab/workspaces/w{time.time_ns()}/tree/{path}?token=test")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'",
        timeout=90_000,
    )
    page.evaluate("jupyterapp.shell.collapseLeft()")


def switch_to(page, path, kernel=None):
    """Close what is open, and open a notebook. It takes seconds less than to load the page anew."""
    page.evaluate(
        """async ([path, id]) => {
          await jupyterapp.restored;
          [...jupyterapp.shell.widgets("main")].forEach((widget) => widget.dispose());
          const panel = await jupyterapp.commands.execute("docmanager:open", {
            path, kernel: id ? { id } : undefined });
          await Promise.all([panel.revealed, panel.sessionContext.ready]);
          await panel.sessionContext.session.kernel.info;
        }""",
        [path, kernel],
    )
    page.wait_for_function(
        f"(path) => {SESSION}?.path === path && {SESSION}.kernelDisplayStatus === 'idle'", arg=path
    )


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def save(page):
    page.evaluate("jupyterapp.shell.currentWidget.context.save()")


def write_notebook(path, *sources):
    cells = [
        dict(
            cell_type="code",
            id=f"c{k}",
            source=source,
            metadata={},
            outputs=[],
            execution_count=None,
        )
        for k, source in enumerate(sources)
    ]
    kernel = dict(kernelspec=dict(name="python3", display_name="Python 3"))
    path.write_text(json.dumps(dict(cells=cells, metadata=kernel, nbformat=4, nbformat_minor=5)))

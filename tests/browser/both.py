"""The same few actions in Chromium and in Firefox, for pages that must work in both.

A test that takes the fixture `tabs` runs once in each: `tab = tabs(url)`. Tabs share their storage.
Playwright drives only its own build of Firefox, so the system's is driven by WebDriver BiDi.
"""

import json
import shutil
import subprocess
import time
from base64 import b64decode
from contextlib import closing, contextmanager
from itertools import count
from math import inf
from pathlib import Path

import websocket

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
LOCAL = ("http://127.0.0.1", "file:", "blob:", "data:", "about:")
KEYS = dict(Backspace=0x03, Tab=0x04, Enter=0x06, Shift=0x08, Control=0x09, Alt=0x0A, Escape=0x0C)
KEYS |= dict(PageUp=0x0E, PageDown=0x0F, ArrowLeft=0x12, ArrowUp=0x13, ArrowRight=0x14)
KEYS |= dict(ArrowDown=0x15)

# An element's middle, if it holds still. An editor only guesses its height until it is in view.
AIM = """async (selector) => {
  const middle = () => {
    const box = document.querySelector(selector).getClientRects()[0];
    return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
  };
  document.querySelector(selector).scrollIntoView({ block: "center", behavior: "instant" });
  const first = middle();
  for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
  return String(middle()) === String(first) && first;
}"""


# Chromium at its worst with a page from the disk: if the page opens its storage before the browser
# has answered it, that storage is empty and keeps nothing. Left alone, this happens now and then.
LATE_STORAGE = """{
  const kept = Object.getOwnPropertyDescriptor(window, "localStorage").get.bind(window);
  const nothing = Object.create({ getItem: () => null, setItem() {} });
  const ask = navigator.storage.persisted.bind(navigator.storage);
  let hasAnswered = false, opened;
  navigator.storage.persisted = () => ask().finally(() => (hasAnswered = true));
  Object.defineProperty(window, "localStorage", {
    get: () => (opened ??= hasAnswered ? kept() : nothing),
  });
}"""


def until(found, seconds=20):
    end = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)
    return value


class Tab:
    """Each kind adds goto, js, click_at, press, resize, screenshot, download and close.

    `complaints` has the page's errors, and its requests to anywhere outside.
    """

    def wait(self, expression, seconds=20):
        return until(lambda: self.js(expression), seconds)

    def text(self, selector="body"):
        return self.js(f"document.querySelector({json.dumps(selector)}).innerText")

    def click(self, selector):
        self.wait(f"!!document.querySelector({json.dumps(selector)})")
        self.click_at(*self.wait(f"({AIM})({json.dumps(selector)})"))


class ChromiumTab(Tab):
    def __init__(self, context):
        self.page, self.complaints = context.new_page(), []
        note = self.complaints.append
        self.page.on("console", lambda said: said.type == "error" and note(said.text))
        self.page.on("pageerror", lambda error: note(str(error)))
        self.page.route(
            lambda url: not url.startswith(LOCAL),
            lambda route: (note(route.request.url), route.abort()),
        )
        self.goto, self.js, self.close = self.page.goto, self.page.evaluate, self.page.close
        self.click_at, self.press = self.page.mouse.click, self.page.keyboard.press
        self.type = self.page.keyboard.type

    def resize(self, width, height):
        self.page.set_viewport_size(dict(width=width, height=height))

    def screenshot(self, path):
        self.page.screenshot(path=path)

    def download(self, selector, folder):
        """Click, and put the file that the page saves into `folder`."""
        with self.page.expect_download() as started:
            self.click(selector)
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids, self.events = socket, count(), []
        self.send("session.new", capabilities={})
        kinds = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.downloadEnd"]
        self.send("session.subscribe", events=kinds)

    def send(self, method, **params):
        self.socket.send(json.dumps(dict(id=(id := next(self.ids)), method=method, params=params)))
        while (message := json.loads(self.socket.recv())).get("id") != id:
            self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]


class FirefoxTab(Tab):
    def __init__(self, browser, user):
        made = browser.send("browsingContext.create", type="tab", userContext=user)
        self.browser, self.context = browser, made["context"]
        self.left_at = {}  # for each page that was left, how many events had come by then

    def _send(self, method, **params):
        return self.browser.send(method, context=self.context, **params)

    def _events(self, method):
        self.js("0")  # which reads those that have come
        found = []
        for k, event in enumerate(self.browser.events):
            source = event["params"].get("source", event["params"])
            is_ours = event["method"] == method and source.get("context") == self.context
            if is_ours and k < self.left_at.get(source.get("realm"), inf):
                found.append(event["params"])
        return found

    @property
    def complaints(self):
        errors = [e["text"] for e in self._events("log.entryAdded") if e["level"] == "error"]
        urls = (e["request"]["url"] for e in self._events("network.beforeRequestSent"))
        return errors + [url for url in urls if not url.startswith(LOCAL)]

    def goto(self, url):
        """What a page says as it is left does not count, such as that a font was cut off."""
        left, heard = self._realm(), len(self.browser.events)
        self._send("browsingContext.navigate", url=url, wait="complete")
        if self._realm() != left:
            self.left_at[left] = heard

    def _realm(self):
        (realm,) = self._send("script.getRealms", type="window")["realms"]
        return realm["realm"]

    def js(self, expression):
        done = self.browser.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target=dict(context=self.context),
            awaitPromise=True,
        )
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"]["value"])

    def _act(self, kind, actions):
        self._send("input.performActions", actions=[dict(type=kind, id=kind, actions=actions)])

    def click(self, selector):
        self._send("browsingContext.activate")  # a tab behind another draws no frames
        super().click(selector)

    def click_at(self, x, y):
        clicks = [dict(type=kind, button=0) for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [dict(type="pointerMove", x=x, y=y), *clicks])

    def press(self, chord):
        """As in "Enter" or "Alt+1"."""
        keys = [chr(0xE000 + KEYS[key]) if key in KEYS else key for key in chord.split("+")]
        down = [dict(type="keyDown", value=key) for key in keys]
        self._act("key", down + [dict(type="keyUp", value=key) for key in reversed(keys)])

    def type(self, text):
        self._act("key", [dict(type=t, value=key) for key in text for t in ("keyDown", "keyUp")])

    def resize(self, width, height):
        self._send("browsingContext.setViewport", viewport=dict(width=width, height=height))

    def screenshot(self, path):
        path.write_bytes(b64decode(self._send("browsingContext.captureScreenshot")["data"]))

    def download(self, selector, folder):
        before = len(self._events("browsingContext.downloadEnd"))
        self.click(selector)
        (ended,) = until(lambda: self._events("browsingContext.downloadEnd")[before:])
        folder.mkdir(exist_ok=True)
        return shutil.move(saved := Path(ended["filepath"]), folder / saved.name)

    def close(self):
        self._send("browsingContext.close")


@contextmanager
def firefox(profile):
    settings = {
        "network.dns.disabled": True,  # so that it reaches nothing but 127.0.0.1
        "browser.download.folderList": 2,
        "browser.download.dir": str(profile),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(v)});\n" for name, v in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]
    quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with subprocess.Popen([*command, profile], **quiet) as process:
        try:
            about = profile / "WebDriverBiDiServer.json"
            port = json.loads(until(lambda: about.exists() and about.read_text(), 120))["ws_port"]
            url = f"ws://127.0.0.1:{port}/session"
            with closing(websocket.create_connection(url, 120, suppress_origin=True)) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


@contextmanager
def tabs_of(browser):
    """A function that opens a tab, in a profile that starts empty."""
    is_firefox = isinstance(browser, Firefox)
    profile = browser.send("browser.createUserContext") if is_firefox else browser.new_context()

    def opened(url, width=1280, height=800):
        tab = FirefoxTab(browser, profile["userContext"]) if is_firefox else ChromiumTab(profile)
        tab.resize(width, height)
        tab.goto(url)
        return tab

    yield opened
    if is_firefox:
        browser.send("browser.removeUserContext", **profile)
    else:
        profile.close()

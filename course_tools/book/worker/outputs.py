"""Send what a cell prints and displays to the page."""

import io
from collections.abc import Callable
from typing import Any

from course_lib.display.live.lab import Lab
from course_lib.display.panel import Figure, Panel
from course_tools.book.worker.messages import as_json, with_links_to_pages

Post = Callable[[str], None]
# More than this from one cell would freeze the page, and with it the button that stops the cell.
MOST_WRITES, MOST_LETTERS, MOST_DISPLAYS = 5000, 200_000, 40
TOO_MUCH = "\n… and more, which is not shown.\n"
NO_RELIEF = "A picture in three dimensions needs matplotlib, which only the notebook has.\n"


class Shown:
    """A lab in the page."""

    def __init__(self, lab: Lab):
        self.lab, self.backdrop = lab, None

    def news(self) -> dict[str, Any]:
        """The scene, and the backdrop if the page does not have it yet."""
        packed = self.lab.packed()
        before, self.backdrop = self.backdrop, packed["backdrop"]
        return dict(scene=packed["scene"]) if before == self.backdrop else packed


class Outputs(io.TextIOBase):
    """Those of one run of one cell. It stands in for stdout, too."""

    encoding = "utf-8"

    def __init__(self, post: Post, key: str, silent: bool = False):
        self.post, self.key, self.silent = post, key, silent
        self.labs: list[Shown] = []
        self.writes = self.letters = self.displays = 0
        self.held = ""

    def send(self, kind: str, **content: Any) -> None:
        self.post(as_json(dict(key=self.key, kind=kind) | content))

    def write(self, text: str) -> int:
        room = MOST_LETTERS - self.letters
        if self.silent or not text or room <= 0 or self.writes >= MOST_WRITES:
            return len(text)
        self.writes, self.letters = self.writes + 1, self.letters + len(text)
        is_last = self.writes == MOST_WRITES or self.letters >= MOST_LETTERS
        self.send("text", text=text[:room] + TOO_MUCH if is_last else text)
        return len(text)

    def hold(self, text: str) -> None:
        """The page keeps the latest such text, and shows it only if the cell is stopped."""
        if text != self.held and not self.silent:
            self.held = text
            self.send("held", text=text)

    def display(self, *things: Any, raw: bool = False, **_: Any) -> None:
        """As IPython's."""
        for thing in () if self.silent else things:
            self.displays += 1
            if self.displays <= MOST_DISPLAYS:
                self._bundle(thing) if raw else self._thing(thing)
            elif self.displays == MOST_DISPLAYS + 1:
                self.write(TOO_MUCH)

    def _thing(self, thing: Any) -> None:
        if isinstance(thing, Lab):
            self._lab(thing, "lab")
        elif isinstance(thing, Panel | Figure):
            self._figure(Figure(thing) if isinstance(thing, Panel) else thing)
        elif isinstance(thing, type):
            self.write(f"{thing!r}\n")
        elif hasattr(thing, "_ipython_display_"):
            thing._ipython_display_()
        elif hasattr(thing, "_repr_mimebundle_"):
            self._bundle({"text/plain": repr(thing)} | thing._repr_mimebundle_())
        elif hasattr(thing, "_repr_html_"):
            self._bundle({"text/html": thing._repr_html_()})
        else:
            self.write(f"{thing!r}\n")

    def _bundle(self, forms: dict[str, str]) -> None:
        if "text/html" in forms:
            self.send("html", html=with_links_to_pages(forms["text/html"]))
        else:
            self.write(f"{forms.get('text/plain', '')}\n")

    def _figure(self, figure: Figure) -> None:
        """Pyodide has no matplotlib, so a figure is drawn as a lab with no controls."""
        flat = [panel for panel in figure.panels if panel.relief is None]
        if flat:
            self._lab(Lab(lambda: flat, {}, figure.alt), "figure")
        if len(flat) < len(figure.panels):
            self.write(NO_RELIEF)

    def _lab(self, lab: Lab, kind: str) -> None:
        self.labs.append(shown := Shown(lab))
        self.send(kind, number=len(self.labs) - 1, form=lab.form(), **shown.news())

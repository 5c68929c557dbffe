"""A progress bar that leaves nothing behind. A widget would be an error in a saved notebook."""

import sys
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm


class NotebookLine:
    """A file for tqdm to write to: one output, which each write replaces."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self.output = DisplayHandle()
        self.output.display({"text/plain": ""}, raw=True)

    def write(self, text: str) -> None:
        if text:
            self.output.update({"text/plain": text.strip()}, raw=True)


def progress_bar(remaining: Iterator[Any], label: str, total: int, done: int) -> Iterator[Any]:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    where = dict(file=NotebookLine(), position=0) if hasattr(shell, "kernel") else {}
    yield from tqdm(remaining, label, total, leave=False, initial=done, **where)

"""A progress bar that leaves nothing behind. A widget would be an error in a saved notebook."""

import sys
from collections.abc import Iterator, Sequence
from time import perf_counter
from typing import Any


def with_progress(items: Sequence[Any], label: str, patience: float = 2.0) -> Iterator[Any]:
    """The items, with a progress bar once they have taken `patience` seconds."""
    deadline, remaining = perf_counter() + patience, iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if perf_counter() > deadline:
            from tqdm import tqdm  # which is slow to load

            shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
            where = dict(file=NotebookLine(), position=0) if hasattr(shell, "kernel") else {}
            yield from tqdm(remaining, label, len(items), leave=False, initial=done, **where)


class NotebookLine:
    """A file for tqdm to write to: one output, which each write replaces."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import display

        self.output = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        if text:
            self.output.update({"text/plain": text.strip()}, raw=True)

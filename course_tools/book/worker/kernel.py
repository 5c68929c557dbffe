"""Run a page's cells as a notebook would, and answer the moves of its labs.

A cell always runs after those above it and after no others, as under the grader. So a function
that has been deleted from the page cannot help an answer to pass.
"""

import ast
import io
import json
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

import course_lib
from course_tools.book.worker.outputs import Outputs, Post

CELLS = "/cells/"  # where the reader's code seems to be
NO_TYPING = (
    "This page cannot wait for typing, as input() and breakpoint() do. "
    "Write the value in your code, or print what you want to see."
)


@dataclass(frozen=True)
class Cell:
    key: str
    source: str


class Events:
    """Of IPython's events, there is only "post_run_cell"."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[None], None]] = []

    def register(self, _: str, listener: Callable[[None], None]) -> None:
        self.listeners.append(listener)

    def unregister(self, _: str, listener: Callable[[None], None]) -> None:
        self.listeners.remove(listener)


class NoKeyboard(io.TextIOBase):
    """Stands in for stdin, since a worker cannot wait for what is typed into its page."""

    def read(self, _: int | None = -1) -> NoReturn:
        raise OSError(NO_TYPING)

    def readline(self, _: int = -1) -> NoReturn:  # type: ignore[override]
        raise OSError(NO_TYPING)


class Kernel:
    """It is also the little of IPython's shell that course_lib asks for."""

    def __init__(self, post: Post):
        self.post, self.kernel, self.execution_count = post, self, 0
        self.events, self.current = Events(), Outputs(post, "", silent=True)
        self.shown: dict[str, Outputs] = {}
        self._start_afresh()

    def install(self) -> None:
        """Take the place of IPython, and listen to `check`."""
        for name in ("IPython", "IPython.core", "IPython.core.getipython", "IPython.display"):
            module = sys.modules[name] = ModuleType(name)
            vars(module).update(get_ipython=lambda: self, display=self.display)
        vars(course_lib)["check"] = self.check
        sys.stdin = NoKeyboard()
        warnings.filterwarnings("ignore", "tqdm:disabling monitor")  # there are no threads

    def display(self, *things: Any, **options: Any) -> None:
        self.current.display(*things, **options)

    def check(self, name: str, answer: Any) -> Any:
        from course_tools.book.worker.watching import check  # which a lecture need not wait for

        verdict = check(name, answer, self.current)
        if not self.current.silent:
            earned = verdict.passed and not verdict.borrowed
            self.current.send("verdict", problem=verdict.name, earned=earned)
        return verdict

    def handle(self, message: str) -> None:
        match json.loads(message):
            case {"above": above, "cells": cells}:
                self.run([Cell(**cell) for cell in above], [Cell(**cell) for cell in cells])
            case {"key": key, "number": number, "request": request}:
                self.move(key, number, request)

    def run(self, above: list[Cell], cells: list[Cell]) -> None:
        """Show the outputs of `cells`, as far as the first that fails.

        An answer, whose name is its cell's key, is still checked if it was defined before the
        error, as it is by the grader.
        """
        if self.history != above[: len(self.history)]:
            self._start_afresh()
        for cell in above[len(self.history) :]:
            self._execute(cell, silent=True)
        for cell in cells:
            if not self._execute(cell, silent=False) and cell.key not in vars(self.main):
                break

    def move(self, key: str, number: int, request: dict[str, Any]) -> None:
        shown = self.shown[key].labs[number]
        self.current = Outputs(self.post, key, silent=True)
        with redirect_stdout(self.current), redirect_stderr(self.current):
            shown.lab.answer(request)
        self.current.send("scene", **shown.news())

    def _start_afresh(self) -> None:
        """The labs that are on show keep the names that they were made with."""
        self.history: list[Cell] = []
        self.main = ModuleType("__main__")
        vars(self.main)["display"] = self.display

    def _execute(self, cell: Cell, silent: bool) -> bool:
        self.execution_count += 1
        self.history.append(cell)
        self.current = outputs = Outputs(self.post, cell.key, silent)
        if not silent:
            self.shown[cell.key] = outputs
        outputs.send("began")
        sys.modules["__main__"] = self.main
        try:
            with redirect_stdout(outputs), redirect_stderr(outputs):
                if (value := self._evaluate(cell.source)) is not None:
                    outputs.display(value)
        except BaseException as error:
            outputs.send("error", text=_described(error))
            return False
        finally:
            for listener in list(self.events.listeners):
                listener(None)
        return True

    def _evaluate(self, source: str) -> Any:
        """The value of the last statement, if that is an expression."""
        name = f"{CELLS}{self.execution_count}.py"
        linecache.cache[name] = (len(source), None, f"{source}\n".splitlines(True), name)
        module = ast.parse(source, name)
        last = module.body[-1] if module.body else None
        if not isinstance(last, ast.Expr):
            return exec(compile(module, name, "exec"), vars(self.main))
        module.body.pop()
        exec(compile(module, name, "exec"), vars(self.main))
        value = eval(compile(ast.Expression(last.value), name, "eval"), vars(self.main))
        return None if source.rstrip().endswith(";") else value


def _described(error: BaseException) -> str:
    """The error, after the last of the reader's own lines that led to it."""
    if isinstance(error, SyntaxError):
        _, *shown = traceback.format_exception_only(error)  # the first line names a file
        return f"In line {error.lineno}:\n{''.join(shown)}"
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(CELLS)]
    lines = [f"In line {frame.lineno}:  {frame.line}" for frame in frames[-4:]]
    if isinstance(error, ModuleNotFoundError):
        error = ModuleNotFoundError(f"This page has numpy and course_lib, but no {error.name}.")
    return "\n".join([*lines, f"{type(error).__name__}: {error}"[:2000]])

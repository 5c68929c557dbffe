"""IPython as a notebook's kernel has it, but with nobody watching, so that nothing is drawn."""

import os
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from types import CodeType
from typing import Any

from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

Execute = Callable[[], Awaitable[BaseException | None]]


class NoFormats(DisplayFormatter):
    def format(self, *_: Any, **__: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}


class Shell(InteractiveShell):
    # Called for each top-level statement. It runs `execute`, and returns any error that ends
    # the cell.
    supervise: Callable[[CodeType, Execute], Awaitable[BaseException | None]]

    async def run_code(
        self, code_obj: CodeType, result: Any = None, *, async_: bool = False
    ) -> bool:
        async def execute() -> BaseException | None:
            try:
                value = eval(code_obj, self.user_global_ns, self.user_ns)
                if async_:
                    await value
            except BaseException as error:
                return error
            return None

        error = await self.supervise(code_obj, execute)
        if error is not None and result is not None:
            result.error_in_exec = error
        return error is not None

    def init_display_formatter(self) -> None:
        self.display_formatter = NoFormats(parent=self)

    def system(self, cmd: str, *_: Any, **__: Any) -> None:
        """`!ls` and `%pip`. As in Jupyter, a command that cannot run raises nothing."""
        program, *arguments = cmd.split() or [""]
        for folder in arguments if program == "mkdir" else ():  # for a `%%writefile` below it
            if not folder.startswith("-"):
                with suppress(OSError):
                    os.makedirs(folder.strip("'\""))

    def getoutput(self, *_: Any, **__: Any) -> SList:
        return SList()

    def ask_exit(self) -> None:
        """`exit()`, after which a student restarts the kernel and goes on."""

    def enable_gui(self, *_: Any, **__: Any) -> None:
        """No window opens, so none needs an event loop."""

    def enable_matplotlib(self, *_: Any, **__: Any) -> tuple[None, str]:
        """`%matplotlib`, whichever backend it asks for."""
        return None, "inline"

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Formatting one is slow, and the error is reported by name."""

    def _format_exception_for_storage(self, *_: Any) -> dict[str, Any]:
        return {}

    def _tee(self, *_: Any, **__: Any) -> Any:
        return nullcontext()  # IPython would keep all that is printed


def make_shell() -> Shell:
    shell: Shell = Shell.instance(config=Config(HistoryManager=Config(enabled=False)))
    shell.db = {}  # for `%cd`; its file is outside the sandbox
    shell.supervise = lambda _, execute: execute()
    shell.run_cell("pass")  # loads what IPython needs for its first cell
    return shell

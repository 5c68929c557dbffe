"""For the forgiving run: as much of a cell as is Python, without the exercise's own stubs."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from course_tools.catalog.demonstrations import UNPARSABLE

TYPESET = str.maketrans("“”‘’–—\xa0", "\"\"''-- ", "\u200b\ufeff")  # what editors make of code
OPENS_A_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
HOLDS_CODE = re.compile(r"^[ \t]*+(def|import|from) |^\w+ = ", re.M)
LONGEST_SPAN = 30


def code_in_text(text: str) -> str:
    """A markdown cell as code, if it holds any."""
    return re.sub(r"^(```|~~~).*", "", text, flags=re.M) if HOLDS_CODE.search(text) else ""


def readable(text: str, transform: Callable[[str], str]) -> tuple[str, list[str]]:
    """The cell's statements that parse, and those that do not. `transform` is IPython's."""
    text = re.sub(r"\A\s*%%(time|capture|prun)\b.*", "", text)
    with suppress(Exception):  # IPython gives up on some broken code
        text = transform(text)
    if syntax_error(text) is None:
        return text, []
    lines = text.splitlines(keepends=True)
    starts = [i for i, line in enumerate(lines) if i == 0 or OPENS_A_STATEMENT.match(line)]
    pieces = ["".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], len(lines)], strict=True)]
    kept, broken, k = [], [], 0
    while k < len(pieces):
        span, statement = _first_statement(pieces[k : k + LONGEST_SPAN])
        if statement:
            kept.append(statement)
        else:
            broken.append(pieces[k])
        k += span
    return "".join(kept), broken


def _first_statement(pieces: list[str]) -> tuple[int, str]:
    """A decorator or a long string can make one statement span several pieces."""
    for span in range(1, len(pieces) + 1):
        typed = "".join(pieces[:span])
        for text in (typed, typed.translate(TYPESET)):
            if syntax_error(text) is None:
                return span, text
    return 1, ""


def syntax_error(text: str) -> BaseException | None:
    try:
        compile(text, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except UNPARSABLE as error:
        return error
    return None


class Forgiving(ast.NodeTransformer):
    """Drops a stub, which would hide an answer above it, and parts `import torch, math` in two."""

    def __init__(self, stubs: dict[str, str]):
        self.problems = set(stubs)
        self.untouched = {
            ast.dump(node) for stub in stubs.values() for node in ast.parse(stub).body
        }

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        filler = re.compile(r"pass|raise NotImplementedError.*|\.\.\.|(['\"]).*\1", re.S)
        if node.name not in self.problems:
            return node
        is_empty = all(filler.fullmatch(ast.unparse(line)) for line in node.body)
        return ast.Pass() if is_empty or ast.dump(node) in self.untouched else node

    def visit_Import(self, node: ast.Import) -> Any:
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]

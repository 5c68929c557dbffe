"""Find which top-level statements of a notebook an answer needs, so that no others are run.

Checks, labs and demonstrations then cost nothing, and whatever is wrong with them harms nothing.
"""

import ast
import linecache
import re
import symtable
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

TYPESET = str.maketrans("“”‘’–—−\xa0", "\"\"''--- ", "\u200b\ufeff")  # what editors make of code
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass
class Statement:
    node: ast.stmt
    file: str
    in_prose: bool  # found in a markdown cell, and so used only as a last resort
    binds: set[str] = field(default_factory=set)
    alters: set[str] = field(default_factory=set)  # as in `table[k] = …` or `table.update(…)`
    uses: set[str] = field(default_factory=set)
    effects: set[str] = field(default_factory=set)  # globals that a function changes when called

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)


class Program:
    """The statements of a notebook in order, less the untouched stubs."""

    def __init__(self, cells: list[tuple[str, str]], stubs: dict[str, str]):
        self.statements: list[Statement] = []
        self.broken: dict[str, str] = {}  # for a function that does not parse, the line at fault
        untouched = {ast.dump(node) for stub in stubs.values() for node in ast.parse(stub).body
                     if getattr(node, "name", "") in stubs}  # fmt: skip
        for number, (kind, text) in enumerate(cells):
            if kind == "text" and re.search(r"^[ \t]*+(def|import|from) |^\w+ = ", text, re.M):
                text = re.sub(r"^(```|~~~).*", "", text, flags=re.M)
            elif kind != "code":
                continue
            for node in self._parse(text, file := f"<cell {number + 1}>", kind == "code"):
                name = getattr(node, "name", "")
                if not (name in stubs and (_is_empty(node) or ast.dump(node) in untouched)):
                    for part in _one_module_each(node):
                        self._add(Statement(part, file, kind != "code"))
        self._settle(set(stubs))

    def _parse(self, text: str, file: str, is_code: bool) -> Iterator[ast.stmt]:
        """As much as parses: one statement with a syntax error does not lose the rest."""
        text = re.sub(r"\A\s*%%(time|capture|prun)\b.*", "", text)
        if not _parses(text):
            from IPython.core.inputtransformer2 import TransformerManager  # slow to load

            with suppress(Exception):  # IPython gives up on some broken code
                text = TransformerManager().transform_cell(text.translate(TYPESET))
        lines = text.splitlines(keepends=True)
        linecache.cache[file] = (len(text), None, lines, file)
        if _parses(text):
            yield from ast.parse(text).body
            return
        opens = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
        starts = [i for i, line in enumerate(lines) if i == 0 or opens.match(line)] + [len(lines)]
        k = 0
        while k < len(starts) - 1:
            # A decorator or a long string can make one statement span several starts.
            pieces = ("".join(lines[starts[k] : end]) for end in starts[k + 1 : k + 30])
            span, piece = next(((n, p) for n, p in enumerate(pieces, 1) if _parses(p)), (1, ""))
            if piece:
                yield from ast.increment_lineno(ast.parse(piece), starts[k]).body
            else:
                self._note_broken("".join(lines[starts[k] : starts[k + 1]]), is_code)
            k += span

    def _note_broken(self, piece: str, is_code: bool) -> None:
        if is_code and (named := re.match(r"\s*def +(\w+)", piece)):
            try:
                compile(piece, "<piece>", "exec")
            except UNPARSABLE as error:
                self.broken[named[1]] = (getattr(error, "text", "") or "").strip()

    def _add(self, statement: Statement) -> None:
        node = statement.node
        try:
            scopes = [symtable.symtable(ast.unparse(node), statement.file, "exec")]
        except UNPARSABLE:
            self.broken[getattr(node, "name", "")] = ""
            return
        for scope in scopes:
            scopes += scope.get_children()
            for symbol in scope.get_symbols():
                name, at_top = symbol.get_name(), scope is scopes[0]
                if symbol.is_referenced() and (at_top or symbol.is_global()):
                    statement.uses.add(name)
                if symbol.is_assigned() or symbol.is_imported():
                    if at_top:
                        statement.binds.add(name)
                    elif symbol.is_declared_global():
                        statement.effects.add(name)
        changed = {_root(target) for target in _changed(node)} & statement.uses
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            statement.effects |= changed
        elif isinstance(node, ast.AugAssign):
            statement.alters, statement.binds = changed | statement.binds, set()
        else:
            statement.alters = changed
        self.statements.append(statement)

    def _settle(self, answers: set[str]) -> None:
        imported = {"np"}.union(*(s.binds for s in self.statements if s.is_import))
        helpers = [s for s in self.statements if s.effects and not s.binds & answers]
        for statement in self.statements:
            if not isinstance(statement.node, ast.FunctionDef | ast.ClassDef):
                for helper in (helper for helper in helpers if helper.binds & statement.uses):
                    statement.alters |= helper.effects
            statement.alters -= imported  # neither `np.allclose = …` nor `plt.plot(…)` is needed

    def plans(self, name: str) -> list[list[int]]:
        """The statements to run for an answer: as the notebook stood at its check, and at its end.

        The two differ where a helper's name is used again further down.
        """
        defined = self._writers(name, len(self.statements))
        own = [i for i in defined if not self.statements[i].is_import]
        if not defined or (not own and name in self.broken):
            return []
        after = list(enumerate(self.statements))[max(own or defined) :]
        checked = next((i for i, s in after if {"check", name} <= s.uses), len(self.statements))
        first, last = (self._plan(name, defined, end) for end in (checked, len(self.statements)))
        return [first] if first == last else [first, last]

    def needs(self, code: str) -> list[int]:
        """The statements to run before `code`, were it one more cell."""
        added = Program([("code", code)], {}).statements
        bound = {name for statement in added for name in statement.binds}
        used = {name for statement in added for name in statement.uses} - bound
        end = len(self.statements)
        return self._plan("", [i for name in used for i in self._writers(name, end)], end)

    def _writers(self, name: str, end: int) -> list[int]:
        numbered = list(enumerate(self.statements))
        code = [(i, s) for i, s in numbered if not s.in_prose]
        before = [(i, s) for i, s in code if i < end]
        in_prose = any(name in s.binds and not s.is_import for _, s in numbered if s.in_prose)
        for among in (before, code):
            if any(name in s.binds and not (s.is_import and in_prose) for _, s in among):
                return [i for i, s in among if name in s.binds | s.alters]
        return [i for i, s in numbered if name in s.binds | s.alters]

    def _plan(self, name: str, defined: list[int], end: int) -> list[int]:
        stars = [i for i, s in enumerate(self.statements) if s.is_import and not s.binds]
        needed, seen = [*defined], {name}
        for index in needed:
            for used in self.statements[index].uses - seen:
                seen.add(used)
                needed += [i for i in self._writers(used, end) if i not in needed]
        # Imports go first, so that one from the library never hides the student's own function.
        return sorted({*needed, *stars}, key=lambda i: (not self.statements[i].is_import, i))


def _one_module_each(node: ast.stmt) -> list[ast.stmt]:
    """`import torch, math` as two statements, so that lacking one does not lose the other."""
    if not isinstance(node, ast.Import):
        return [node]
    return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]


def _parses(text: str) -> bool:
    try:
        ast.parse(text)
    except UNPARSABLE:
        return False
    return True


def _is_empty(node: ast.stmt) -> bool:
    filler = re.compile(r"pass|raise NotImplementedError.*|\.\.\.|(['\"]).*\1", re.S)
    body = getattr(node, "body", [])
    return len(body) < 4 and all(filler.fullmatch(ast.unparse(line)) for line in body)


def _changed(node: ast.stmt) -> Iterator[ast.expr]:
    for part in ast.walk(node):
        if isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store):
            yield part
        match part:
            case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
                yield method


def _root(target: ast.expr) -> str:
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return getattr(target, "id", "")

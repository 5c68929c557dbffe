"""The course's own notebooks, read and written by nbformat."""

import sys
from pathlib import Path
from typing import Any

# nbformat loads jsonschema, which would spend over a second on a grammar of URLs that no notebook
# needs. It does without if this optional module cannot be imported.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]

import nbformat  # noqa: E402

Notebook = Any  # nbformat's NotebookNode, a dictionary whose keys are also attributes


def read_notebook(path: Path) -> Notebook:
    return parse_notebook(path.read_text("utf-8-sig"))


def parse_notebook(text: str) -> Notebook:
    notebook = nbformat.convert(nbformat.reader.reads(text), 4)
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    for index, cell in enumerate(notebook.cells):
        cell.setdefault("id", f"cell-{index}")  # nbformat would draw a new one on every build
    return notebook


def notebook_text(notebook: Notebook) -> str:
    return str(nbformat.writes(nbformat.from_dict(notebook))) + "\n"

"""Notebooks as the Markdown pages that Sphinx reads."""

import re
from base64 import b64decode
from html import escape
from typing import Any

from course_tools.authoring.build import stub
from course_tools.authoring.notebook_files import Notebook
from course_tools.authoring.sources import Source, solution_only, without_markers
from course_tools.book.recorded_labs import labs_of, record

Files = dict[str, str | bytes]
REPLAY = "This lab replays recorded runs. In the notebook it has all its controls."


def wrappable(text: str) -> str:
    """Formulas that share a line, set apart so that a phone can put them on several."""

    def pieces(display: re.Match[str]) -> str:
        parts = (part.strip() for part in re.split(r"(?:\\qquad)+", display[1]))
        row = " ".join(rf"$\displaystyle {part}$" for part in parts)
        return f'<div class="formulas">\n\n{row}\n\n</div>'

    return re.sub(r"^\$\$(.*\\qquad.*)\$\$$", pieces, text, flags=re.M)


def prose(text: str) -> str:
    text = wrappable(text)
    return re.sub(r"(\]\([\w./]+)\.ipynb[^)]*\)", r"\1.md)", text)


def fenced(text: str, language: str = "python") -> str:
    return f"````{language}\n{text.rstrip()}\n````"


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>\n\n{body}\n\n</details>"


def lecture(name: str, notebook: Notebook) -> Files:
    labs = {id: record(lab) for id, lab in labs_of(notebook)}
    files: Files = {}
    parts = []
    for cell in notebook["cells"]:
        text = cell.source
        if cell["cell_type"] == "markdown":
            parts.append(prose(text))
            continue
        hidden = cell["metadata"].get("jupyter", {}).get("source_hidden")
        parts.append(
            folded(text.splitlines()[0].lstrip("# "), fenced(text)) if hidden else fenced(text)
        )
        for k, output in enumerate(cell["outputs"]):
            if output.get("metadata", {}).get("lab_note"):  # on how to wake a lab in Jupyter
                continue
            stem = f"{name[:2]}-{cell['id']}-{k}"
            data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
            if "image/png" not in data:
                parts.append(_words(output, data))
                continue
            files[f"static/{stem}.png"] = b64decode(data["image/png"])
            about = output["metadata"]["image/png"]
            described = f'width="{about["width"]}" alt="{escape(about["alt"])}"'
            picture = f'<img src="../_static/{stem}.png" {described}>'
            if cell["id"] in labs:
                files[f"static/{stem}.js"] = f'replayLab("{stem}", {labs[cell["id"]]});'
                picture = f'<div id="{stem}">{picture}</div><p class="replay">{REPLAY}</p>'
                picture += f'<script defer src="../_static/{stem}.js"></script>'
            parts.append(f'<div class="picture">{picture}</div>')
    return files | {f"notebooks/{name}.md": "\n\n".join(parts)}


def _words(output: dict[str, Any], data: dict[str, str]) -> str:
    if "text/html" in data:
        html = data["text/html"].replace("../notebooks/", "").replace(".ipynb#", ".html#")
        html = re.sub(r'#[^"]*"(?=>)', lambda anchor: anchor[0].lower(), html)
        return f'````{{raw}} html\n<div class="output">{html}</div>\n````'
    plain = "".join(output.get("text", "")) or data.get("text/plain", "")
    if not plain.strip():  # as a progress bar leaves
        return data.get("text/markdown", "")
    return data.get("text/markdown") or fenced(plain, "text")


def exercises(source: Source) -> Files:
    """The blank set, with each solution and its explanation folded below the stub."""
    tasks = {task.cell: task for task in source.tasks}
    parts: list[str] = []
    solution, place = "", 0
    for index, cell in enumerate(source.notebook["cells"]):
        text = cell.source
        if task := tasks.get(index):
            bare = without_markers(text)
            solution = fenced(bare) if task.problem else bare.split("\n", 1)[1]
            parts += [fenced(stub(task)) if task.problem else "", folded("Solution", solution)]
            place = len(parts) - 1
        elif solution_only(cell):
            solution += "\n\n" + (prose(text) if cell["cell_type"] == "markdown" else fenced(text))
            parts[place] = folded("Solution", solution)
        elif cell["cell_type"] == "markdown":
            parts.append(prose(text))
        elif 'check("' not in text:
            parts.append(fenced(text))
    return {f"exercises/{source.name}.md": "\n\n".join(parts)}

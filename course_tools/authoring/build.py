"""Make a set's exercise notebook and recorded checks from its solution."""

import json
from copy import deepcopy
from hashlib import sha256
from pathlib import Path
from typing import Any

from course_lib.checking.plain import dumps, loads, same
from course_lib.checking.recordings import CHECKS
from course_lib.errors import CourseError
from course_lib.locations import ROOT
from course_tools.authoring.proofreading import proofread, refuse_repeated_names
from course_tools.authoring.recorder import edited, planted_edits, record
from course_tools.authoring.sources import (
    SOLUTION,
    Source,
    Task,
    blanked,
    read,
    solution_only,
    text_of,
    without_markers,
)
from course_tools.files import save
from course_tools.intake.written import PLACEHOLDER


def stub(task: Task) -> str:
    if task.problem is None:
        return SOLUTION.sub(PLACEHOLDER, task.source)
    if task.problem.planted:
        return without_markers(edited(task, *planted_edits(task.problem)))
    return blanked(task.source)


def exercise(source: Source) -> dict[str, Any]:
    """The notebook with stubs for solutions, no outputs, and no cell that is tagged `solution`."""
    stubs, cells = {task.cell: stub(task) for task in source.tasks}, []
    for index, cell in enumerate(deepcopy(source.notebook["cells"])):
        if not solution_only(cell):
            cell["source"] = stubs.get(index, text_of(cell)).splitlines(keepends=True)
            if cell["cell_type"] == "code":
                cell |= dict(outputs=[], execution_count=None)
            cells.append(cell | dict(metadata={}))
    kept = {k: v for k, v in source.notebook["metadata"].items() if k == "kernelspec"}
    metadata = kept | dict(language_info=dict(name="python"))
    return source.notebook | dict(cells=cells, metadata=metadata)


def notebook_text(notebook: dict[str, Any]) -> str:
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def fingerprint(notebook: dict[str, Any]) -> str:
    """Of what was typed, so that merely running or saving a notebook is no edit."""
    return sha256(json.dumps([text_of(cell) for cell in notebook["cells"]]).encode()).hexdigest()


def contents(source: Source) -> dict[str, Any]:
    """What `course check` and the grader need to know of a set, besides its recordings."""
    blank = exercise(source)
    return dict(
        name=source.path.stem,
        fingerprint=fingerprint(blank),
        problems={task.name: stub(task) for task in source.tasks if task.problem},
    )


def products(source: Source) -> dict[Path, str]:
    """Each generated file of a set, and its text."""
    proofread(source)
    checks = source.root / CHECKS
    made = {source.root / "exercises" / source.path.name: notebook_text(exercise(source))}
    for task in (task for task in source.tasks if task.problem):
        text = dumps(vars(record(source, task)), indent=0)
        made[checks / source.number / f"{task.name}.json"] = text + "\n"
    return made | {checks / f"{source.number}.json": dumps(contents(source), indent=1) + "\n"}


def outdated(made: dict[Path, str]) -> list[Path]:
    """The files that differ from what they should be, by more than a machine's rounding."""
    return [
        path
        for path, text in made.items()
        if not path.is_file() or not same(loads(path.read_bytes()), loads(text), 1e-6)
    ]


def build(paths: list[Path]) -> list[Path]:
    """Bring exercises/ up to date, and return what changed. On an error nothing is written."""
    sources = [read(path) for path in paths]
    refuse_repeated_names(sources)
    for source in sources:
        _refuse_edited(source)
    made = {path: text for source in sources for path, text in products(source).items()}
    for path in (changed := outdated(made)):
        save(path, made[path])
    for source in sources:
        for path in set((source.root / CHECKS / source.number).glob("*.json")) - made.keys():
            path.unlink()
            changed.append(path)
    return changed


def _refuse_edited(source: Source) -> None:
    path = source.root / "exercises" / source.path.name
    if not path.exists():
        return
    listed = [root / CHECKS / f"{source.number}.json" for root in (source.root, ROOT)]
    built = [loads(known.read_bytes())["fingerprint"] for known in listed if known.exists()]
    try:
        untouched = fingerprint(json.loads(path.read_bytes())) in [
            *built,
            fingerprint(exercise(source)),
        ]
    except (ValueError, LookupError):
        untouched = False
    if not untouched:
        raise CourseError(
            f"{path} was edited, and building would overwrite it. Move it elsewhere or delete it. "
            "To change an exercise, edit its notebook in solutions/."
        )

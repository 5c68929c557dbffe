"""A learner's own copy of the course, and JupyterLab on it."""

import os
from pathlib import Path
from urllib.parse import quote

from course_tools.catalog.course import Course
from course_tools.files import save

START_PAGE = "notebooks/00_start_here.ipynb"


def copy_course(folder: Path) -> list[Path]:
    """Add what is missing, and return what was added. Nothing is ever overwritten."""
    added, course = [], Course.installed()
    for source in course.learners_files():
        target = folder / source.relative_to(course.root)
        if not os.path.lexists(target):
            save(target, source.read_bytes())
            added.append(target)
    return added


def first_page(course: Course) -> str:
    """A student's bundle holds one exercise, which is what they have come for."""
    exercises = list(course.exercises.glob("*.ipynb"))
    return f"exercises/{exercises[0].name}" if len(exercises) == 1 else START_PAGE


def open_lab(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import main

    os.chdir(folder)
    main([f"--LabApp.default_url=/lab/tree/{quote(first_page(Course.installed()))}", *options])

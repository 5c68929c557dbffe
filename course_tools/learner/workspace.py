"""A learner's own copy of the course, and JupyterLab on it."""

import os
from pathlib import Path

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


def open_lab(folder: Path, options: list[str]) -> None:
    from jupyterlab.labapp import main

    os.chdir(folder)
    main([f"--LabApp.default_url=/lab/tree/{START_PAGE}", *options])

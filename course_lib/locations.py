"""Where the course's own files are, in a checkout and in an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries the three folders inside the package; a checkout has them beside it.
ROOT = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent


def nearest(pattern: str, start: Path = Path()) -> Path:
    """The course folder that we are working in, known by a file pattern; else the installed one."""
    here = start.resolve()
    return next((folder for folder in (here, *here.parents) if any(folder.glob(pattern))), ROOT)

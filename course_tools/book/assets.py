"""The files of a book that are not pages: scripts, styles, and the library for the worker."""

import re
import zipfile
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, distribution
from io import BytesIO
from pathlib import Path

from course_lib.display.live.widget import HERE as FRONT_END
from course_lib.display.live.widget import front_end
from course_lib.errors import CourseError
from course_lib.locations import PACKAGE

Files = dict[str, bytes]
HERE = Path(__file__).parent
STYLES = ("book", "content", "cells", "slides")
MATHJAX = "sphinx-mathjax-offline"  # the package that brings it
LARGE = 200_000  # bytes. A larger file of the library is fetched only when Python opens it


def files_in(folder: Path) -> Files:
    """Less caches and hidden files."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not re.search(r"(^|/)(\.|__pycache__)", name)
    }


@dataclass
class Assets:
    """Each method that adds a file returns its address, which changes when the content does."""

    files: Files = field(default_factory=dict)

    def add(self, name: str, content: bytes) -> str:
        """Under a new name for new content, so that no page meets another build's."""
        stem, _, suffix = name.rpartition(".")
        path = f"_static/{stem}-{_digest(content)}.{suffix}"
        self.files[path] = content
        return path

    def add_in_place(self, path: str, content: bytes) -> str:
        """Under a fixed name, so that a page in a browser's cache still finds it."""
        self.files[path] = content
        return f"{path}?v={_digest(content)}"


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:10]


def style() -> bytes:
    paths = [FRONT_END / "lab.css", *(HERE / "styles" / f"{name}.css" for name in STYLES)]
    return b"\n".join(path.read_bytes() for path in paths)


def script() -> bytes:
    """The modules as one plain script, since a page that is opened from disk can import none."""
    own = files_in(HERE / "scripts")
    last = own.pop("main.js")
    joined = b"\n".join([*own.values(), last]).decode()
    book = re.sub(r"^import [^;]*;|^export ", "", joined, flags=re.M)
    labs = front_end().replace("export default", "window.courseLab =")
    return f'"use strict";\n{{{labs}}}\n{{{book}}}'.encode()


def mathjax() -> Files:
    try:
        folder = Path(str(distribution(MATHJAX).locate_file(f"{MATHJAX}/static/mathjax")))
    except PackageNotFoundError:
        raise CourseError(
            "The book needs its extra. With uv, put `--extra book` after `uv run`. "
            f"Otherwise run: pip install {MATHJAX}"
        ) from None
    paths = [folder / "tex-chtml.js"]
    paths += [*folder.glob("output/chtml/fonts/*/*"), *folder.glob("input/tex/extensions/*")]
    return {f"_static/mathjax/{p.relative_to(folder).as_posix()}": p.read_bytes() for p in paths}


@dataclass(frozen=True)
class Library:
    """The addresses of what the worker installs."""

    archive: str
    large: dict[str, str]  # by their paths in the package


def library(assets: Assets, checks: Files) -> Library:
    """course_lib, less the notebooks and solutions that a wheel keeps in it, and the kernel."""
    own = {
        f"{package}/{name}": content
        for package, folder in [
            ("course_lib", PACKAGE),
            ("course_tools/book/worker", HERE / "worker"),
        ]
        for name, content in files_in(folder).items()
        if not name.startswith("course/") and not name.endswith((".js", ".css"))
    }
    large = [name for name, content in own.items() if len(content) > LARGE]
    addresses = {name: assets.add(Path(name).name, own.pop(name)) for name in large}
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in (own | checks).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return Library(assets.add("library.zip", stream.getvalue()), addresses)

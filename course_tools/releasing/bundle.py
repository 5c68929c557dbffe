"""The students' bundle: one exercise, the lectures so far, and the library."""

import json
import re
import zipfile
from importlib.metadata import requires, version
from io import BytesIO
from pathlib import Path
from string import Template

from course_lib.checking.recordings import CHECKS
from course_lib.locations import PACKAGE, ROOT
from course_tools.authoring.build import notebook_text, products
from course_tools.authoring.sources import Source, text_of

Files = dict[str, bytes]
DISTRIBUTION = "optimization-course"
FOR_INSTRUCTORS = ("course", "authoring", "grading", "releasing", "book", "__pycache__")


def template(name: str, /, **values: str) -> bytes:
    text = (Path(__file__).parent / "files" / f"{name}.in").read_text(encoding="utf-8")
    return Template(text).safe_substitute(values).encode()


def library() -> Files:
    """Only the kinds of file that the library is made of, so that nothing stray is handed out."""
    return {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE.parent.glob("course_[lt]*/**/*"))
        if path.suffix in (".py", ".js", ".css", ".npz", ".txt")
        and not set(path.relative_to(PACKAGE.parent).parts) & set(FOR_INSTRUCTORS)
    }


def bundle(source: Source, with_exercise: bool = True) -> Files:
    lectures = {
        p.name: p for root in (ROOT, source.root) for p in root.glob("notebooks/[0-9][0-9]_*.ipynb")
    }
    files = {
        f"notebooks/{n}": p.read_bytes() for n, p in lectures.items() if n[:2] <= source.number
    }
    start_page_check = CHECKS / "03" / "gd.json"
    files[start_page_check.as_posix()] = (ROOT / start_page_check).read_bytes()
    for path, text in products(source).items():
        if with_exercise or path.suffix != ".ipynb":
            files[path.relative_to(source.root).as_posix()] = text.encode()
    for name in (name for name in files if name.endswith(".ipynb")):
        files[name] = without_dead_links(name, files)
    needs = [need for need in requires(DISTRIBUTION) or () if "extra ==" not in need]
    about = dict(version=version(DISTRIBUTION), dependencies=json.dumps(needs, indent=4))
    files["pyproject.toml"] = template("pyproject.toml", **about)
    files["README.md"] = template("README.md", number=source.number, name=source.path.stem)
    return files | library()


def without_dead_links(name: str, files: Files) -> bytes:
    def mend(link: re.Match[str]) -> str:
        target = link[2][3:] if link[2].startswith("../") else f"{name.split('/')[0]}/{link[2]}"
        return link[0] if target in files else link[1]

    notebook = json.loads(files[name])
    for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
        text = re.sub(r"\[([^\]]+)\]\(([\w./]+\.ipynb)[^)]*\)", mend, text_of(cell))
        cell["source"] = text.splitlines(keepends=True)
    return notebook_text(notebook).encode()


def zipped(files: Files, folder: str = "") -> bytes:
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(folder + name, (2000, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            member.create_system = 3  # Unix, or the mode above would be ignored
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()

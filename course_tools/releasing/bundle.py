"""The students' bundle: one exercise, the lectures so far, and the library."""

import json
import re
import zipfile
from importlib.metadata import requires, version
from io import BytesIO
from pathlib import Path
from string import Template

from course_lib.checking.recordings import CHECKS
from course_lib.locations import PACKAGE
from course_tools.authoring.build import products
from course_tools.authoring.notebook_files import Notebook, notebook_text, parse_notebook
from course_tools.authoring.sources import Source
from course_tools.catalog.course import Course

Files = dict[str, bytes]
DISTRIBUTION = "optimization-course"
FOR_INSTRUCTORS = ("authoring", "grading", "likeness", "releasing", "book")  # of course_tools
START_PAGE_CHECK = CHECKS / "03_gradient_descent" / "gd.json"
ABOUT_SOLUTIONS = re.compile(r" ?(?:^|(?<=[.?!] ))[^.?!\n]*`solutions` folder[^.?!\n]*\.", re.M)


def template(name: str, /, **values: str) -> bytes:
    text = (Path(__file__).parent / "files" / f"{name}.in").read_text(encoding="utf-8")
    return Template(text).safe_substitute(values).encode()


def requirements() -> list[str]:
    return [need for need in requires(DISTRIBUTION) or () if "extra ==" not in need]


def library() -> Files:
    """All of course_lib, and the learner's commands. Only their own kinds of file are taken."""
    tools = PACKAGE.with_name("course_tools")
    left_out = [PACKAGE / "course", *(tools / name for name in FOR_INSTRUCTORS)]
    return {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted([*PACKAGE.rglob("*"), *tools.rglob("*")])
        if path.suffix in (".py", ".js", ".css", ".json", ".toml", ".npz", ".txt")
        and not any(path.is_relative_to(folder) for folder in left_out)
        and ".ipynb_checkpoints" not in path.parts
    }


def bundle(source: Source, with_exercise: bool = True) -> Files:
    """A numbered set comes with the lectures up to its own, and any other with them all."""
    files = {f"notebooks/{path.name}": path.read_bytes() for path in source.lectures}
    files[START_PAGE_CHECK.as_posix()] = (Course.installed().root / START_PAGE_CHECK).read_bytes()
    for path, text in products(source).items():
        if with_exercise or path.suffix != ".ipynb":
            files[path.relative_to(source.course.root).as_posix()] = text.encode()
    for name in (name for name in files if name.endswith(".ipynb")):
        notebook = parse_notebook(files[name].decode("utf-8-sig"))
        files[name] = notebook_text(without_dead_ends(notebook, name, files)).encode()
    about = dict(version=version(DISTRIBUTION), dependencies=json.dumps(requirements(), indent=4))
    files["pyproject.toml"] = template("pyproject.toml", **about)
    reading = f"Read `notebooks/{source.name}.ipynb`, and then work" if source.lecture else "Work"
    readme = "README.md" if with_exercise else "README_nbgrader.md"
    files["README.md"] = template(readme, name=source.name, begin=reading)
    return files | library()


def without_dead_ends(notebook: Notebook, name: str, files: Files) -> Notebook:
    """The notebook `name`, less its links to what is not among the `files`, and to solutions."""

    def mend(link: re.Match[str]) -> str:
        target = link[2][3:] if link[2].startswith("../") else f"{name.split('/')[0]}/{link[2]}"
        return link[0] if target in files else link[1]

    for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
        cell.source = re.sub(r"\[([^\]]+)\]\(([\w./-]+\.ipynb)[^)]*\)", mend, cell.source)
        cell.source = ABOUT_SOLUTIONS.sub("", cell.source)
    return notebook


def zipped(files: Files, folder: str = "") -> bytes:
    with zipfile.ZipFile(stream := BytesIO(), "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(folder + name, (2000, 1, 1, 0, 0, 0))
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            member.create_system = 3  # Unix, or the mode above would be ignored
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()

"""Assemble the book, and put it in the place of the last one."""

from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from course_lib.errors import CourseError
from course_tools.authoring.notebook_files import notebook_text, read_notebook
from course_tools.book.assets import HERE, Assets, Files, library, mathjax, script, style
from course_tools.book.chapters import lecture
from course_tools.book.markup import blocks, highlighted
from course_tools.book.methods import summary_page
from course_tools.book.pages import Page, Solution
from course_tools.book.runtime import Runtime, Unavailable, runtime
from course_tools.book.search import index_of
from course_tools.book.sets import Published, exercise_page, published
from course_tools.book.slides import slides_of
from course_tools.catalog.course import Course, number_of
from course_tools.files import save

TITLE = "Optimization for deep learning"
PARTS = {"Part I · The methods": range(9), "Part II · Deep networks, and proofs": range(9, 13)}
MARKER = "_static/book.css"
OWN_FOLDERS = ("_static", "notebooks", "exercises", "slides")
TEMPLATES = Environment(
    loader=PackageLoader("course_tools.book"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= dict(highlighted=highlighted, sort_of=lambda part: type(part).__name__)


@dataclass(frozen=True)
class Edition:
    solutions: bool = True
    also: list[str] = field(default_factory=list)  # sets to publish though they have no lecture


@dataclass
class Chapter:
    """A lecture, its set, or both."""

    lecture: Page | None
    exercises: Page | None

    @property
    def part(self) -> str:
        """Its title, or "" for a chapter that is in neither, such as a midterm."""
        number = int(number_of(self.lecture.name)) if self.lecture else None
        return next((title for title, numbers in PARTS.items() if number in numbers), "")


def build_book(course: Course, out: Path, edition: Edition) -> Path:
    if any(out.glob("[!.]*")) and not (out / MARKER).exists():
        raise CourseError(f"{out} holds other files. Give the book a folder of its own.")
    files = mathjax()
    sets = published(course, edition.also, edition.solutions)
    try:
        python = runtime()
    except Unavailable as why:
        python = None
        print(f"This book will be for reading, with its labs as recordings, because {why}")
    files |= _site(course, sets, python)

    # Nothing may outlast its build: the last book may have had solutions, or another set.
    save(out / MARKER, files[MARKER])
    for path in [path for folder in OWN_FOLDERS for path in (out / folder).rglob("*")]:
        if path.is_file() and path.relative_to(out).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        save(out / name, content)
    return out / "index.html"


def _site(course: Course, sets: list[Published], python: Runtime | None) -> Files:
    assets = Assets()
    lectures = {
        name: lecture(name, read_notebook(path), assets)
        for name, path in course.lectures().items()
        if number_of(name)
    }
    exercises = {chosen.source.name: exercise_page(chosen) for chosen in sets}
    chapters = [Chapter(lectures.get(name), exercises.get(name)) for name in lectures | exercises]
    methods = Page("methods", [*blocks(summary_page(list(lectures)))])
    pages = [*lectures.values(), *exercises.values(), methods]
    if any(isinstance(part, Solution) for page in pages for part in page.parts):
        print("The book shows the course's solutions. --no-solutions leaves them out.")

    render = partial(
        _render,
        title=TITLE,
        chapters=chapters,
        by_part={part: [c for c in chapters if c.part == part] for part in (*PARTS, "")},
        style=assets.add_in_place(MARKER, style()),
        script=assets.add_in_place("_static/book.js", script()),
        python=python and _installed(python, sets, assets),
        modules=python.modules if python else {},
        sets={page.path: list(map(asdict, page.problems)) for page in exercises.values()},
    )
    index = assets.add_in_place("searchindex.js", index_of(pages))
    files = {
        "index.html": render("cover.html", "", None),
        "search.html": render("search.html", "", None, index=index),
        "methods.html": render("chapter.html", "", methods),
        ".nojekyll": b"",  # or GitHub Pages would leave out _static
    }
    for page in lectures.values():
        files[f"{page.path}.html"] = render("chapter.html", "../", page)
        files[f"slides/{page.name}.html"] = render(
            "slides.html", "../", page, slides=slides_of(page)
        )
    for page in exercises.values():
        files[f"{page.path}.html"] = render("chapter.html", "../", page)
        files[f"{page.path}.ipynb"] = notebook_text(page.notebook).encode()
    return assets.files | files


def _installed(python: Runtime, sets: list[Published], assets: Assets) -> dict[str, Any]:
    """Add all that Python in the page needs, and say where it is."""
    assets.files |= {f"{python.folder}/{name}": content for name, content in python.files.items()}
    checks = {name: content for chosen in sets for name, content in chosen.files.items()}
    worker = assets.add("worker.js", (HERE / "worker/worker.js").read_bytes())
    return dict(worker=worker, runtime=f"{python.folder}/") | asdict(library(assets, checks))


def _render(template: str, root: str, page: Page | None, **values: Any) -> bytes:
    """`root` leads from the page to the top of the book."""
    for_script = dict(root=root, python=values["python"], sets=values["sets"], cells=[])
    if page:
        cells = list(map(asdict, page.editables))
        for_script |= dict(path=page.path, cells=cells, notebook=page.notebook)
    imports = {name: f"./{root}{path}" for name, path in values["modules"].items()}
    about = dict(root=root, page=page, for_script=for_script, import_map=dict(imports=imports))
    return TEMPLATES.get_template(template).render(values | about).encode()

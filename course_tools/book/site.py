"""Assemble the book's pages and assets, and have Sphinx build them."""

import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from course_lib.display.live.widget import HERE as FRONT_END
from course_lib.display.live.widget import front_end
from course_lib.errors import CourseError
from course_tools.authoring.notebook_files import read_notebook
from course_tools.authoring.sources import read_sets
from course_tools.book.chapters import Files, exercises, lecture
from course_tools.book.methods import summary_page
from course_tools.catalog.course import Course, number_of
from course_tools.files import save

TITLE = "Optimization for deep learning"
TOOLS = ("myst-parser", "sphinx-book-theme", "sphinx-mathjax-offline")
MARKER = "_static/replay.js"
SETTINGS = dict(
    project=TITLE,
    extensions=["myst_parser"],
    myst_enable_extensions=["dollarmath"],
    html_title=TITLE,
    html_theme="sphinx_book_theme",
    html_theme_options=dict(
        navbar_persistent=[],
        use_download_button=False,
        use_fullscreen_button=False,
        footer_content_items=[],
    ),
    html_context=dict(default_mode="auto"),
    html_static_path=["static"],
    html_css_files=["lab.css", "book.css"],
    html_js_files=["lab.js", "replay.js"],
    html_copy_source=False,
    html_show_search_summary=False,  # it would fetch pages, which file:// forbids
    mathjax_path="mathjax.js",
)
COVER = f"""# {TITLE}

Eight lectures, from blind guessing to the optimizers that train today's networks. Each repairs a
failure that you have just watched, and each has a set of exercises with folded solutions.

This is the edition for reading. Its labs replay recorded runs. To change the code, move every
control and have your answers checked, open the same course as notebooks with `course lab`.

The pictures of clothes are from Zalando's Fashion-MNIST, under the MIT licence.
"""


def build_book(course: Course, out: Path) -> Path:
    try:
        *_, mathjax = (distribution(tool) for tool in TOOLS)
    except PackageNotFoundError:
        raise CourseError(f"The book needs its extra. Run: pip install {' '.join(TOOLS)}") from None
    if out.exists() and any(out.iterdir()) and not (out / MARKER).exists():
        raise CourseError(f"{out} holds other files. Give the book a folder of its own.")
    files = _pages(course) | {"conf.py": "\n".join(f"{k} = {v!r}" for k, v in SETTINGS.items())}
    files |= {
        f"static/{p.name}": p.read_bytes() for p in (Path(__file__).parent / "static").iterdir()
    }
    bundled = mathjax.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg.js")
    files["static/mathjax.js"] = Path(str(bundled)).read_bytes()
    files["static/lab.css"] = (FRONT_END / "lab.css").read_bytes()
    # Pages opened from file:// cannot import a module, so the same code is wrapped as a script.
    files["static/lab.js"] = f"{{{front_end().replace('export default', 'window.courseLab =')}}}"

    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        for name, content in files.items():
            save(source / name, content)
        command = [sys.executable, "-m", "sphinx", "-q", "-W", "-d", f"{scratch}/cache"]
        if subprocess.run([*command, source, built], check=False).returncode:
            raise CourseError("Sphinx found the faults above, and the book was not written.")
        shutil.copytree(built, out, dirs_exist_ok=True)
    return out / "index.html"


def _pages(course: Course) -> Files:
    sets = read_sets(course)
    lectures = [path for name, path in course.lectures().items() if number_of(name)]
    files: Files = {"methods.md": summary_page([path.stem for path in lectures])}
    for path in lectures:
        files |= lecture(path.stem, read_notebook(path))
    for source in sets:
        files |= exercises(source)
    contents = COVER
    for caption, start in dict(
        Lectures="notebooks/", Exercises="exercises/", Reference="methods"
    ).items():
        pages = "\n".join(name.removesuffix(".md") for name in files if name.startswith(start))
        contents += f"\n```{{toctree}}\n:caption: {caption}\n:maxdepth: 1\n\n{pages}\n```\n"
    return files | {"index.md": contents}

"""The `course` command. Each subcommand imports what it needs when it runs, to start quickly."""

import argparse
import io
import sys
from contextlib import chdir
from pathlib import Path

from course_lib.errors import CourseError
from course_tools.catalog.course import LEARNERS_COPY, Course
from course_tools.intake.layouts import Layout


def _course(options: argparse.Namespace) -> Course:
    """The one that holds the current folder, or else the assignment's file, or else --out."""
    for path in map(Path.resolve, (Path(), Path(options.set), options.out)):
        with chdir(next(filter(Path.is_dir, (path, *path.parents)))):
            if path.is_relative_to((course := Course.with_solutions()).root):
                return course
    return Course.installed()


def copy(options: argparse.Namespace) -> None:
    from course_tools.learner.workspace import copy_course

    added, where = len(copy_course(options.folder)), options.folder.resolve()
    print(f"Your copy is in {where}. Files added: {added or 'none'}. Nothing was overwritten.")


def lab(options: argparse.Namespace) -> None:
    from course_tools.learner.workspace import open_lab

    copy(options)
    open_lab(options.folder, options.for_jupyter)


def check(options: argparse.Namespace) -> None:
    from course_tools.learner.progress import report

    report(options.path, options.trusted)


def build(options: argparse.Namespace) -> None:
    from course_tools.authoring.build import build

    build(Course.with_solutions())


def release(options: argparse.Namespace) -> None:
    from course_tools.releasing.formats import release

    release(_course(options), options.set, options.out, options.format)


def grade(options: argparse.Namespace) -> None:
    from course_tools.grading.command import Request, grade
    from course_tools.grading.options import Typed

    typed = Typed(
        options.markers, options.due, options.timezone, options.late_penalty, options.column
    )
    about = options.gradebook, options.layout, options.trusted, typed
    grade(_course(options), Request(options.set, options.hand_ins, options.out, *about))


def book(options: argparse.Namespace) -> None:
    from course_tools.book.serving import listen, serve
    from course_tools.book.site import Edition, build_book

    course, edition = Course.with_solutions(), Edition(not options.no_solutions, options.also)
    if not options.serve:
        print(f"Open {build_book(course, options.out, edition)}, or serve its folder.")
        return
    with listen(options.out, options.port) as server:
        build_book(course, options.out, edition)
        serve(server)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="course", description="Optimization for deep learning.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")
    helps = {
        copy: "put the notebooks in a folder; never overwrites",
        lab: "copy the notebooks, then open JupyterLab; other options go to Jupyter",
        check: "score a notebook, or show progress over a folder",
        build: "make exercises/ and its checks from solutions/",
        release: "pack a set for students, with no solutions",
        grade: "grade a folder or a zip of hand-ins",
        book: "build the course as a site, with live labs and exercises",
    }
    sub = {}
    for command, text in helps.items():
        sub[command] = commands.add_parser(command.__name__, help=text, description=text)
        sub[command].set_defaults(command=command)

    sub[copy].add_argument("folder", metavar="DIR", type=Path)
    sub[lab].add_argument("folder", metavar="DIR", type=Path, nargs="?", default=LEARNERS_COPY)
    sub[check].add_argument("path", metavar="PATH", type=Path)
    for command in (release, grade):
        sub[command].add_argument("set", metavar="SET", help="such as 06, or an assignment's .toml")
        sub[command].add_argument("--out", metavar="DIR", type=Path, required=True)
    sub[release].add_argument("--format", choices=["nbgrader", "gradescope", "colab"])
    option = sub[book].add_argument
    option("--out", metavar="DIR", type=Path, default=Path("book"), help="by default, book")
    option("--serve", action="store_true", help="then open it in a browser, with Python running")
    option("--port", type=int, default=8642, help="for --serve; by default, 8642")
    option("--no-solutions", action="store_true", help="leave out solutions and model answers")
    option(
        "--also",
        metavar="SET",
        action="append",
        default=[],
        help="publish a set that has no lecture",
    )
    option = sub[grade].add_argument
    option("hand_ins", metavar="HAND_INS", type=Path)
    option("--gradebook", metavar="FILE", type=Path, help="your platform's export, to fill in")
    layouts = ["auto", *map(str, Layout)]
    option("--layout", choices=layouts, help="how the files are named; later runs remember it")
    kept = sub[grade].add_argument_group("remembered by later runs, until given as `none`")
    option = kept.add_argument
    option("--column", metavar="NAME", help="the gradebook's column, if it cannot be guessed")
    option("--markers", metavar="NAMES", help="make a marking page for each, as in ann,bo,cy")
    option("--due", metavar="TIME", help="the deadline, as in '2027-01-05 23:59'")
    option("--late-penalty", metavar="COST", help="for each day begun, as 10%% or '2 points'")
    option("--timezone", metavar="ZONE", help="of the platform's times, if --due is in another")
    for command in (check, grade):
        sub[command].add_argument("--trusted", action="store_true", help="run with no isolation")
    return top


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        # Split at the first option, so that the 9000 of `--port 9000` is not taken for DIR.
        split = next((i for i, a in enumerate(arguments) if a.startswith("-")), len(arguments))
        arguments, for_jupyter = arguments[:split], arguments[split:]
    options = parser().parse_args(arguments, argparse.Namespace(for_jupyter=for_jupyter))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack Korean letters, or η
    try:
        options.command(options)
    except (CourseError, OSError) as error:
        print(f"course: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("course_tools."):
            raise
        print("course: this command is for instructors, and is not in a bundle.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

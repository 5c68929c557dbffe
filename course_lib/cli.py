"""The `course` command. Each subcommand imports what it needs when it runs, to start quickly."""

import argparse
import sys
from pathlib import Path

from course_lib.errors import CourseError


def copy(options: argparse.Namespace) -> None:
    from course_lib.classroom.workspace import copy_course

    added = copy_course(options.folder)
    print(f"Added {len(added)} files to {options.folder}. Those already there were left alone.")


def lab(options: argparse.Namespace) -> None:
    from course_lib.classroom.workspace import open_lab

    copy(options)
    open_lab(options.folder, options.for_jupyter)


def build(options: argparse.Namespace) -> None:
    from course_lib.classroom.authoring.build import build
    from course_lib.classroom.authoring.sources import solution_paths

    changed = build(paths := solution_paths())
    print(f"{len(changed)} files changed in {paths[0].parent.with_name('exercises')}.")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="course", description="Optimization for deep learning.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    sub = commands.add_parser("copy", help="put the notebooks in a folder; never overwrites")
    sub.add_argument("folder", metavar="DIR", type=Path)
    sub.set_defaults(command=copy)

    sub = commands.add_parser(
        "lab",
        help="copy the notebooks, then open JupyterLab at the start page",
        usage="course lab [DIR] [Jupyter's options]",
        allow_abbrev=False,
    )
    sub.add_argument("folder", metavar="DIR", type=Path, nargs="?", default=Path("my-course"))
    sub.set_defaults(command=lab)

    sub = commands.add_parser("build", help="make exercises/ and its checks from solutions/")
    sub.set_defaults(command=build)

    return top


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for_jupyter: list[str] = []
    if arguments[:1] == ["lab"] and not {"-h", "--help"} & set(arguments):
        # Split at the first option, so that the 9000 of `--port 9000` is not taken for DIR.
        split = next((i for i, a in enumerate(arguments) if a.startswith("-")), len(arguments))
        arguments, for_jupyter = arguments[:split], arguments[split:]
    options = parser().parse_args(arguments, argparse.Namespace(for_jupyter=for_jupyter))
    try:
        return options.command(options) or 0
    except (CourseError, OSError) as error:
        print(f"course: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130

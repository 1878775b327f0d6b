"""Start a course of your own: a small one that works, or a copy of the bundled one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write it")
    parser.add_argument(
        "--copy-bundled", action="store_true", help="start from the course that comes with the grader"
    )


def run(arguments: Namespace) -> int:
    from grader.publish.new_course import start_course
    from grader.shell import quote
    from grader.text import visible

    start_course(arguments.folder, copy_bundled=arguments.copy_bundled)
    folder = arguments.folder
    print(
        visible(
            f"Wrote a course to {folder}. Its exercises are in {folder / 'solutions'}. After each change, run:"
        )
    )
    print(visible(f"  grader verify --course {quote(str(folder))}"))
    return 0

"""Draw the lessons' figures from your own code."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_course_options
from grader.course import load_course


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="figures, modules or exercises (default: all)"
    )
    parser.add_argument(
        "--to",
        type=Path,
        default=Path("figures"),
        metavar="DIR",
        help="where to save them (default: figures)",
    )
    parser.add_argument("--reference", action="store_true", help="use the solutions, if you have them")
    add_course_options(parser)


def run(arguments: Namespace) -> int:
    from grader.student.plot import plot
    from grader.student.work import legible
    from grader.submission import Source, decode_source

    course = legible(load_course(arguments.course, arguments.settings))
    if arguments.reference:
        course.require_solutions()
    folder = course.secret if arguments.reference else course.public
    paths = [folder / f"{module}.py" for module in course.modules]
    sources = {path.stem: Source(str(path), decode_source(path.read_bytes())) for path in paths}
    return 0 if plot(course, sources, arguments.names, arguments.to) else 1

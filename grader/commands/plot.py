"""Draw the lessons' figures from your own code."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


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


def run(arguments: Namespace) -> int:
    from grader.solution_file import solutions_as_answers
    from grader.student.plot import plot
    from grader.student.work import own_course, read_work

    course = own_course()
    if arguments.reference:
        course.require_solutions()
    sources = (
        solutions_as_answers(course.secret, course.offered_modules)
        if arguments.reference
        else read_work(course)
    )
    return 0 if plot(course, sources, arguments.names, arguments.to) else 1

"""Subcommands. Each module has a one-line docstring, `configure(parser)` and `run(arguments)`.

`run` imports what it needs, so that `--help` stays quick.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from grader.course import Course, default_root, load_course
from grader.errors import UserError


def add_course_options(parser: ArgumentParser) -> None:
    parser.add_argument("--course", type=Path, metavar="DIR", help="your own copy of the course")
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="a TOML file of exercises, points, language and policy"
    )


def chosen_course(arguments: Namespace, *, being_edited: bool = False) -> Course:
    """The course that `add_course_options` selects, with its solutions.

    Whoever stands in another course has probably forgotten `--course`. A clone of the project counts as the bundled
    course, except to a command that is about the files `being_edited`.
    """
    here = Path.cwd().resolve()
    is_course = (here / "exercises/course.toml").is_file() and (here / "solutions").is_dir()
    is_bundled = here == default_root().resolve() or ((here / "grader").is_dir() and not being_edited)
    if is_course and not is_bundled and not arguments.course:
        raise UserError(
            "This folder holds a course, which is not the bundled one. To use it, add: --course .\n"
            "To use the bundled course, run the command from another folder."
        )
    course = load_course(arguments.course, arguments.settings)
    course.require_solutions()
    return course


def add_out_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="the folder of results (default: results)",
    )


def add_student_argument(parser: ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "student", nargs="?" if optional else None, metavar="STUDENT", help="the id, as in the report"
    )


def add_by_option(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="NAME", help="who decided, for the history (default: your login)")


def add_jobs_option(parser: ArgumentParser) -> None:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < 1:
            raise ArgumentTypeError("give a whole number from 1 up")
        return int(text)

    parser.add_argument("--jobs", type=count, metavar="N", help="how many workers (default: one a core)")


def add_trust_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trust-submissions", action="store_true", help="run student code unconfined, with your own rights"
    )

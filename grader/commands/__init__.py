"""Subcommands. Each module has a one-line docstring, `configure(parser)` and `run(arguments)`.

`run` imports what it needs, so that `--help` stays quick.
"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from grader.course import Course, default_root, enclosing_root, load_course
from grader.errors import UserError
from grader.shell import quote

if TYPE_CHECKING:
    from grader.store.gradebook import Gradebook


def add_course_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--course", type=Path, metavar="DIR", help="your own course (default: the bundled one)"
    )
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="a TOML file of exercises, points, language and policy"
    )


def chosen_course(arguments: Namespace, *, being_edited: bool = False) -> Course:
    """The course that `add_course_options` selects, with its solutions.

    Whoever stands in another course has probably forgotten `--course`. That course is not taken unasked, since its
    code would run unconfined. A clone of the project counts as the bundled course, except for a command that is about
    the files `being_edited`.
    """
    here = None if arguments.course else enclosing_root()
    is_bundled = here == default_root() or (here and (here / "grader").is_dir() and not being_edited)
    if here and (here / "solutions").is_dir() and not is_bundled:
        raise UserError(
            "You are in a course that is not the bundled one. "
            f"To use it, add: --course {quote(os.path.relpath(here))}\n"
            "To use the bundled course, run the command from another folder."
        )
    course = load_course(arguments.course, arguments.settings)
    course.require_solutions()
    if being_edited and not is_bundled:
        mention_course_option(arguments, course)
    return course


def mention_course_option(arguments: Namespace, course: Course) -> None:
    """Say that the bundled course is in use, if it is. Called where `--course` may have been forgotten."""
    if not arguments.course:
        print(
            f'This is about the bundled course, "{course.title}". For your own, add --course DIR.', flush=True
        )


def add_out_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="the folder of results (default: results)",
    )


@contextmanager
def chosen_gradebook(arguments: Namespace) -> "Iterator[Gradebook]":
    """The gradebook that `add_out_option` selects, with its stored course as the active one."""
    from grader.store.gradebook import open_gradebook

    with open_gradebook(arguments.out) as book:
        book.course.activate()
        yield book


def add_student_argument(parser: ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "student", nargs="?" if optional else None, metavar="STUDENT", help="the id, as in the report"
    )


def add_by_option(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="NAME", help="who decided, for the history (default: your login)")


def number(text: str) -> float:
    """An option's number, written as it may be in a sheet."""
    from grader.sheets import grid

    if (value := grid.number(text)) is None:
        raise UserError(f"{text!r} is not a number.")
    return value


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

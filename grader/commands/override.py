"""Set a student's score by hand, for one exercise or in total."""

import math
from argparse import ArgumentParser, Namespace

from grader.commands import add_out_option
from grader.errors import UserError
from grader.text import points


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("student", metavar="STUDENT", help="the id, as in the report")
    parser.add_argument("exercise", nargs="?", metavar="EXERCISE", help="leave it out to set the total")
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument("--score", type=float, metavar="N")
    change.add_argument("--remove", action="store_true", help="go back to the grader's score")
    parser.add_argument("--reason", metavar="TEXT", help="the student sees this")
    add_out_option(parser)


def run(arguments: Namespace) -> int:
    from grader.grading.outputs import write_class_files, write_page
    from grader.store.gradebook import TOTAL, open_gradebook

    with open_gradebook(arguments.out) as book:
        course, before = book.course, book.result(arguments.student)
        exercise = None if arguments.exercise is None else course.find(arguments.exercise)
        target = exercise.id if exercise else TOTAL
        if arguments.remove:
            book.remove_override(before.id, target)
        else:
            maximum = exercise.points if exercise else course.max_score
            if not (math.isfinite(arguments.score) and 0 <= arguments.score <= maximum):
                raise UserError(f"The score must be from 0 to {points(maximum)}.")
            if not (arguments.reason or "").strip():
                raise UserError("Say why, with --reason TEXT.")
            if exercise and not before.exercises:
                raise UserError(
                    "This student was not graded, so only their total can be set. Leave out the exercise."
                )
            book.set_override(before.id, target, arguments.score, maximum, arguments.reason)
        write_page(book, before.id)
        write_class_files(book)
        after = book.result(before.id)
    totals = ["not graded" if result.score is None else points(result.score) for result in (before, after)]
    print(f"The total was {totals[0]} and is now {totals[1]}. The files in {arguments.out} are up to date.")
    return 0

"""Set a student's score by hand, for one exercise or in total."""

from argparse import ArgumentParser, Namespace

from grader.commands import add_by_option, add_out_option, add_student_argument, chosen_gradebook, number


def configure(parser: ArgumentParser) -> None:
    add_student_argument(parser)
    parser.add_argument("exercise", nargs="?", metavar="EXERCISE", help="leave it out to set the total")
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument("--score", type=number, metavar="N", help="a total is out of what the report shows")
    change.add_argument("--remove", action="store_true", help="go back to the grader's score")
    parser.add_argument("--reason", metavar="TEXT", help="the student sees this")
    add_by_option(parser)
    add_out_option(parser)


def run(arguments: Namespace) -> int:
    from grader.pipeline.decisions import Decisions

    with chosen_gradebook(arguments) as book:
        decide = Decisions(book, arguments.by)
        exercise = None if arguments.exercise == "total" else arguments.exercise
        decide.record([decide.override(arguments.student, exercise, arguments.score, arguments.reason)])
    return 0

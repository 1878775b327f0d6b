"""Give a student a bonus or a penalty, which stays when their score changes."""

from argparse import ArgumentParser, Namespace

from grader.commands import add_by_option, add_out_option, add_student_argument, chosen_gradebook, number


def configure(parser: ArgumentParser) -> None:
    add_student_argument(parser)
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument(
        "--add", type=number, metavar="N", help="add this to the total, or take it off with -N"
    )
    change.add_argument(
        "--scale", type=_factor, metavar="FACTOR", help="multiply the total, as by 0.9 or 90%%"
    )
    change.add_argument("--remove", action="store_true", help="withdraw the adjustment that has this reason")
    parser.add_argument(
        "--reason",
        metavar="TEXT",
        help="the student sees this. It replaces an adjustment with the same reason",
    )
    add_by_option(parser)
    add_out_option(parser)


def _factor(text: str) -> float:
    return number(text[:-1]) / 100 if text.endswith("%") else number(text)


def run(arguments: Namespace) -> int:
    from grader.pipeline.decisions import Decisions

    student, reason = arguments.student, arguments.reason
    with chosen_gradebook(arguments) as book:
        decide = Decisions(book, arguments.by)
        if arguments.remove:
            decide.record(decide.withdraw_adjustments(student, reason))
        elif arguments.add is not None:
            decide.record([decide.add(student, arguments.add, reason)])
        else:
            decide.record([decide.scale(student, arguments.scale, reason)])
    return 0

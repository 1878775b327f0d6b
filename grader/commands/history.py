"""List who changed which grade, when, and what it was before."""

from argparse import ArgumentParser, Namespace

from grader.commands import add_out_option, add_student_argument, chosen_gradebook
from grader.text import visible


def configure(parser: ArgumentParser) -> None:
    add_student_argument(parser, optional=True)
    add_out_option(parser)


def run(arguments: Namespace) -> int:
    from grader.report.history import describe_change

    with chosen_gradebook(arguments) as book:
        id = arguments.student
        if id is not None and all(change.student != id for change in book.history):
            id = book.find(id)
        changes = [change for change in book.history if id in (None, change.student)]
    for change in changes:
        words = describe_change(change) + (f": {change.reason}" if change.reason else "")
        print(
            visible(
                "  ".join([change.at or "earlier", change.by or "-", change.student or "the class", words])
            )
        )
    if not changes:
        print("Nothing has been changed by hand.")
    return 0

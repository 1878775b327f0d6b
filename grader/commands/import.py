"""Read scores, adjustments and times from a sheet, such as one that an assistant filled in."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_by_option, add_out_option, chosen_gradebook
from grader.text import print_lines


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sheet",
        type=Path,
        metavar="FILE",
        help="with the columns id, and exercise, score, add, scale, time or reason",
    )
    parser.add_argument("--reason", metavar="TEXT", help="for the rows that give none")
    add_by_option(parser)
    add_out_option(parser)


def run(arguments: Namespace) -> int:
    from grader.pipeline.decisions import Decisions
    from grader.pipeline.marksheet import read_marksheet

    with chosen_gradebook(arguments) as book:
        decide = Decisions(book, arguments.by)
        changes, notes = read_marksheet(arguments.sheet, decide, arguments.reason)
        print_lines(notes)
        if changes:
            decide.record(changes)
    return 0

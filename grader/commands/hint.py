"""Get a hint. Ask again for a stronger one."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("exercise", nargs="?", metavar="EXERCISE", help="default: the next one to fix")
    parser.add_argument("--level", type=int, metavar="N", help="show just the first N hints")


def run(arguments: Namespace) -> int:
    from grader.student.hints import hint
    from grader.student.work import own_course

    hint(own_course(), arguments.exercise, arguments.level)
    return 0

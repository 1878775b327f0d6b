"""Check your work again each time you save, and show the next thing to fix."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from grader.student.watch import watch
    from grader.student.work import own_course

    with suppress(KeyboardInterrupt):
        watch(own_course())
    return 0

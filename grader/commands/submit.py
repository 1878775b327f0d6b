"""Pack your work into submission.zip, ready to hand in."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from grader.student.submit import submit
    from grader.student.work import own_course

    return 0 if submit(own_course()) else 1

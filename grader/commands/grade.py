"""Grade one submission, a folder of them, or a platform's zip."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import (
    add_course_options,
    add_jobs_option,
    add_out_option,
    add_trust_option,
    chosen_course,
)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    add_out_option(parser)
    parser.add_argument(
        "--seed", type=int, metavar="N", help="default: the folder's earlier seed, or a random one"
    )
    add_jobs_option(parser)
    parser.add_argument(
        "--roster", type=Path, metavar="FILE", help="a list of the class, to show who is missing"
    )
    add_course_options(parser)
    add_trust_option(parser)


def run(arguments: Namespace) -> int:
    from grader.grading.pipeline import grade_class

    everyone_graded = grade_class(
        chosen_course(arguments),
        arguments.path,
        arguments.out,
        seed=arguments.seed,
        jobs=arguments.jobs,
        roster=arguments.roster,
        trust=arguments.trust_submissions,
    )
    return 0 if everyone_graded else 1

"""Grade one submission, a folder of them, or a platform's zip."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from grader.commands import (
    add_course_options,
    add_jobs_option,
    add_out_option,
    add_trust_option,
    chosen_course,
    mention_course_option,
)
from grader.errors import UserError
from grader.text import visible


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path",
        type=Path,
        nargs="?",
        metavar="PATH",
        help="leave it out to apply new settings to the stored work",
    )
    add_out_option(parser)
    parser.add_argument("--student", metavar="ID", help="whose work PATH is, or whose to take from it")
    parser.add_argument(
        "--roster", type=Path, metavar="FILE", help="a list of the class, to show who is missing"
    )
    add_course_options(parser)
    parser.add_argument(
        "--seed", type=int, metavar="N", help="default: the folder's earlier seed, or a random one"
    )
    parser.add_argument("--regrade", action="store_true", help="run everyone's code again, changed or not")
    parser.add_argument(
        "--same-assignment", action="store_true", help="add to the folder although it looks like another's"
    )
    parser.add_argument("--similarity", action=BooleanOptionalAction, help="look for similar work (default)")
    parser.add_argument(
        "--earlier", type=Path, action="append", metavar="DIR", help="compare with an earlier class's results"
    )
    add_jobs_option(parser)
    add_trust_option(parser)


def run(arguments: Namespace) -> int:
    from grader.pipeline.request import Request
    from grader.pipeline.whole_class import grade_class

    if arguments.student is not None and not (arguments.path and arguments.student.strip()):
        raise UserError("--student needs an id, and the PATH of that student's work.")
    request = Request(
        arguments.out,
        arguments.path,
        student=arguments.student and visible(arguments.student.strip()),
        roster=arguments.roster,
        seed=arguments.seed,
        jobs=arguments.jobs,
        trust=arguments.trust_submissions,
        regrade=arguments.regrade,
        same_assignment=arguments.same_assignment,
        similarity=arguments.similarity,
        earlier=tuple(arguments.earlier or ()),
        course=arguments.course,
        settings=arguments.settings,
    )
    course = chosen_course(arguments)
    students = grade_class(course, request)
    if not any(student.exercises for student in students):
        mention_course_option(arguments, course)
    return 1 if any(student.score is None and not student.absent for student in students) else 0

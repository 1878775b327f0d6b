"""Write an autograder zip for Gradescope."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_course_options, chosen_course
from grader.errors import UserError
from grader.text import points


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "zip", type=Path, nargs="?", default=Path("autograder.zip"), help="default: autograder.zip"
    )
    add_course_options(parser)


def run(arguments: Namespace) -> int:
    from grader.gradescope.package import write_autograder

    if arguments.zip.exists():
        raise UserError(f"{arguments.zip} exists already. Remove it, or give another name.")
    course = chosen_course(arguments)
    write_autograder(course, arguments.zip)
    print(
        f"Wrote {arguments.zip}. It holds the solutions: upload it to Gradescope, and give it to no student."
    )
    print(f"Set the assignment's autograder points to {points(course.out_of)}.")
    if course.policy.late or course.policy.zero_if_absent:
        print("The settings' [late] rule and zero_if_absent do not apply there. Use Gradescope's own.")
    return 0

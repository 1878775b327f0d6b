"""Write what students get, as a folder or a zip. It holds no secret."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_course_options, chosen_course


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="DIR", help="a folder, or a name that ends in .zip")
    add_course_options(parser)


def run(arguments: Namespace) -> int:
    from grader.publish.handout import write_folder, write_zip

    course, path = chosen_course(arguments), arguments.path
    if path.suffix.lower() == ".zip":
        write_zip(course, path)
    else:
        for name in write_folder(course, path):
            print(f"{path / name} holds someone's work, and was left alone.")
    print(
        f"Wrote {path}: {len(course.exercises)} exercises, {course.max_score:g} points, in {course.language}."
    )
    if arguments.settings:
        print(
            f"Grade it with the same settings: grader grade PATH --settings {shlex.quote(str(arguments.settings))}"
        )
    return 0

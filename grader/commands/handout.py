"""Write what students get, as a folder or a zip. It holds no secret."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_course_options, chosen_course
from grader.shell import quote
from grader.text import count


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
    size = f"{count(len(course.exercises), 'exercise')}, {course.max_score:g} points, in {course.language}"
    print(f'Wrote {path}, for "{course.title}": {size}.')
    chosen = {"--course": arguments.course, "--settings": arguments.settings}
    if options := [f"{option} {quote(str(value))}" for option, value in chosen.items() if value]:
        print("Grade it with the same options: grader grade PATH", *options)
    return 0

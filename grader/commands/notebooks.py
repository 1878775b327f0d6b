"""Write an nbgrader course: nbgrader_config.py, and one notebook for each module."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.commands import add_course_options, chosen_course


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or existing nbgrader course")
    add_course_options(parser)


def run(arguments: Namespace) -> int:
    from grader.jupyter.source_notebooks import write_notebooks
    from grader.nbgrader import require_nbgrader

    require_nbgrader()
    course, folder = chosen_course(arguments), arguments.folder
    missing = write_notebooks(course, folder)
    print(f"Wrote {folder / 'source' / course.name}. It holds the solutions: students get the release.")
    if missing:
        print(
            f"{folder / 'nbgrader_config.py'} was left alone. Until you add these lines to it, grading is only "
            f"as cheat-proof as nbgrader:\n\n{missing}"
        )
    print(f"Next, in {folder}: nbgrader generate_assignment {course.name}")
    return 0

"""`grader export --nbgrader`: the results of `grader grade`, written into an nbgrader course."""

import logging
import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

from nbgrader.apps import NbGrader

from grader.errors import UserError
from grader.intake import read_submission
from grader.jupyter.assignment import Assignment, is_ours
from grader.jupyter.record import has_own_total, nbgrader_gradebook, record
from grader.store.gradebook import Gradebook
from grader.submission import Submission
from grader.text import count, one_line, points

# nbgrader makes an id into a folder's name, and into a pattern of names.
_UNFIT_ID = re.compile(r"^\.|[/\\*?\[\x00-\x1f]")


def transfer(book: Gradebook, folder: Path, name: str | None) -> Iterator[str]:
    """Write everyone's results into the assignment, and give lines for the instructor on the way."""
    name = name or book.course.name
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that holds nbgrader_config.py.")
    app = _load_configuration(folder.resolve())
    coursedir = app.coursedir
    if not is_ours(coursedir, name):
        raise UserError(
            f"{folder} has no assignment {name} that `grader notebooks` wrote. "
            "If it has another name there, give --assignment NAME."
        )
    assignment = Assignment.open(coursedir, app.config, name, book.course)
    for exercise in assignment.course.exercises:
        if exercise not in book.course.exercises:
            raise UserError(
                f"{name} gives {points(exercise.points)} points for {exercise.id}, and these results do not. "
                "Grade with the settings that the notebooks were made with."
            )
    written = 0
    # The address of the database may be relative.
    with chdir(coursedir.root), nbgrader_gradebook(assignment) as gradebook:
        for id in [student.id for student in book.results()]:
            student, submission = book.result(id), book.record(id).submission
            submitted = assignment.submitted(id)
            if _UNFIT_ID.search(id):
                yield f"{one_line(id)} was left out: nbgrader cannot use this id."
            elif submitted.exists() and _code(read_submission(submitted, book.course, id)) != _code(
                submission
            ):
                yield f"{id} was left out: {submitted} holds other work than was graded."
            else:
                record(gradebook, assignment, student, submission.sources)
                written += 1
                if student.provisional or student.score is None:
                    yield f"{id} needs a manual grade."
                elif has_own_total(student):
                    total = points(student.score * student.max_points / student.max_score)
                    yield (
                        f"{id} has the total {total} of {points(student.max_points)} by an override, an adjustment "
                        "or the late rule. Enter it in the formgrader."
                    )
    if book.course.out_of != book.course.max_score:
        yield f"nbgrader keeps the cells' {points(book.course.max_score)} points: out_of does not apply there."
    yield f"Wrote {count(written, 'student')} into {name} in {folder}."
    if not app.config.ConfinedAutograde:
        yield "Without sa-grader's configuration, `nbgrader export` counts what awaits a manual grade as 0."


def _code(submission: Submission) -> dict[str, str]:
    return {module: source.text for module, source in submission.sources.items()}


def _load_configuration(folder: Path) -> Any:
    app = NbGrader(log_level=logging.ERROR)
    with chdir(folder):
        app.initialize([], root=str(folder))
        app.coursedir.root = str(Path(app.coursedir.root).resolve())
    return app

"""The files that a run writes from its gradebook. Each is replaced whole, or not at all."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from grader.report.feedback import feedback_page
from grader.report.files import replace_file
from grader.report.names import page_name
from grader.report.overview import class_page
from grader.report.table import grades_csv
from grader.results import FORMAT, ExerciseResult, Move, Run, StudentResult
from grader.store.gradebook import FILE_NAME, Gradebook

CLASS_FILES = ("results.json", "grades.csv", "report.html")


def is_own_file(folder: Path, path: Path) -> bool:
    """Whether a run in this folder writes that file."""
    return os.path.realpath(path) in {os.path.realpath(folder / name) for name in (FILE_NAME, *CLASS_FILES)}


def page_path(folder: Path, id: str) -> Path:
    return folder / "feedback" / page_name(id)


def write_page(book: Gradebook, id: str) -> None:
    page = feedback_page(book.course, book.result(id), book.record(id).submission.sources)
    replace_file(page_path(book.folder, id), [page])


def write_class_files(book: Gradebook) -> tuple[list[StudentResult], list[Move]]:
    """Gives the students in brief, and the totals that have moved since they were last written.

    No other core can help with this, so the gradebook is read only once.
    """
    students: list[StudentResult] = []
    brief = cache(ExerciseResult)  # Most are alike, so memory stays flat.

    def results_json() -> Iterator[str]:
        yield f'{{"format": {FORMAT}, "seed": "{book.seed}", "students": ['
        for student in book.results():
            yield ("," if students else "") + "\n" + json.dumps(student.to_json(), ensure_ascii=False)
            exercises = tuple(
                brief(
                    e.id,
                    e.status,
                    e.score,
                    e.max_score,
                    e.feedback,
                    e.mistake,
                    fix_first=e.fix_first,
                    override=e.override,
                    cause=e.cause,
                )
                for e in student.exercises
            )
            students.append(replace(student, exercises=exercises))
        yield "\n]}\n"

    replace_file(book.folder / "results.json", results_json())
    totals = {student.id: student.score for student in students}
    moves = book.moves(totals)
    replace_file(book.folder / "grades.csv", [grades_csv(book.course, students)])
    replace_file(
        book.folder / "report.html",
        [class_page(book.course, students, Run(book.folder, strays=tuple(book.strays), moves=tuple(moves)))],
    )
    for id in book.stamps().keys() - totals.keys():
        page_path(book.folder, id).unlink(missing_ok=True)
    book.mark_published(totals)
    return students, moves

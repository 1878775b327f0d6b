"""Writing one student's results where nbgrader keeps its own: its gradebook, and autograded/."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from nbgrader.api import Gradebook, MissingEntry
from nbgrader.preprocessors import AssignLatePenalties

from grader.errors import UserError
from grader.grades import StudentResult
from grader.jupyter.assignment import VERSIONS, Assignment
from grader.jupyter.marked_notebook import autograded_notebook
from grader.jupyter.source_notebooks import TEST_PREFIX
from grader.submission import Source

# release_feedback finds its way back to the student by these.
_RECEIPTS = ("timestamp.txt", "submission_secret.txt")
# Kinds of doubt: about the exercises that are not started, and about no cell in particular.
_OF_BLANKS = ("file", "lost", "unset", "unstarted")
_OF_THE_TOTAL = ("older", "time", "extension", "unclaimed")


@contextmanager
def nbgrader_gradebook(assignment: Assignment) -> Iterator[Any]:
    with Gradebook(assignment.coursedir.db_url, assignment.coursedir.course_id) as gradebook:
        # With this, and `cells` held, the assignment's cells are read once and not for every student.
        session = gradebook.db()
        session.autoflush = session.expire_on_commit = False
        try:
            notebooks = gradebook.find_assignment(assignment.name).notebooks
        except MissingEntry:
            notebooks = []
        cells = {notebook.name: notebook.grade_cells for notebook in notebooks}
        if not cells.keys() >= assignment.notebooks.keys():
            raise UserError(
                f"nbgrader's gradebook lacks {assignment.name}. "
                f"Run: nbgrader generate_assignment {assignment.name} --force"
            )
        yield gradebook


def record(
    gradebook: Any,
    assignment: Assignment,
    student: StudentResult,
    sources: Mapping[str, Source],
    versions: Mapping[str, str] | None = None,
) -> None:
    """Manual grades, extra credit and comments are kept. `versions` are those that `autograde` runs under."""
    _write_files(assignment, student, sources, versions)
    gradebook.update_or_create_student(student.id)
    submission = gradebook.update_or_create_submission(assignment.name, student.id)
    timestamp = assignment.coursedir.get_existing_timestamp(str(assignment.submitted(student.id)))
    resubmitted = timestamp is not None and timestamp != submission.timestamp
    submission.timestamp = timestamp or submission.timestamp

    notebooks = [notebook for notebook in submission.notebooks if notebook.name in assignment.notebooks]
    grades = {grade: grade.name for notebook in notebooks for grade in notebook.grades}
    scores, doubtful = _scores(assignment, student), _doubtful(assignment, student)
    for grade, cell in grades.items():
        # A cell that the instructor added has no score here, and so is left to them.
        name = cell.removeprefix(TEST_PREFIX)
        score = scores.get(name) if grade.cell.max_score else 0.0
        if grade.manual_score is None:
            grade.needs_manual_grade = score is None or bool(grade.cell.max_score and name in doubtful)
        elif resubmitted or score != grade.auto_score:
            grade.needs_manual_grade = True
        grade.auto_score = score
    unsettled = has_own_total(student) or any(doubt.kind in _OF_THE_TOTAL for doubt in student.doubts)
    if unsettled and all(grade.manual_score is None for grade in grades):
        # nbgrader has no place for a total, and must not export another as final.
        next(grade for grade in grades if grade.cell.max_score).needs_manual_grade = True
    for notebook in notebooks:
        notebook.late_submission_penalty = None
    gradebook.db.commit()
    if submission.total_seconds_late:
        for notebook in notebooks:
            _assign_late_penalty(assignment, student.id, notebook.name)


def has_own_total(student: StudentResult) -> bool:
    """Whether an override, an adjustment or the late rule makes the grade other than the scaled sum of the cells."""
    return any(step.kind not in ("points", "out_of", "absent") for step in student.steps)


def _scores(assignment: Assignment, student: StudentResult) -> dict[str, float | None]:
    """By exercise, the automatic score. An override that no longer fits is none."""
    name = assignment.course.unique_name
    if student.absent and student.zero_if_absent:
        return {name(exercise.id): 0.0 for exercise in assignment.course.exercises}
    return {name(r.id): None if r.override and r.override.stale else r.score for r in student.exercises}


def _doubtful(assignment: Assignment, student: StudentResult) -> set[str]:
    """The exercises whose zeros a person must confirm, because their answers may be somewhere else."""
    if not any(doubt.kind in _OF_BLANKS for doubt in student.doubts):
        return set()
    return {
        assignment.course.unique_name(r.id)
        for r in student.exercises
        if r.status == "not started" and not r.override
    }


def _write_files(
    assignment: Assignment,
    student: StudentResult,
    sources: Mapping[str, Source],
    versions: Mapping[str, str] | None,
) -> None:
    origin, folder = assignment.submitted(student.id), assignment.autograded(student.id)
    folder.mkdir(parents=True, exist_ok=True)
    for name, released in assignment.notebooks.items():
        path = folder / f"{name}.ipynb"
        notebook = autograded_notebook(released, assignment.course, student, sources, origin / path.name)
        notebook["metadata"] = {**notebook["metadata"], VERSIONS: versions}
        # nbgrader leaves its files read-only.
        path.unlink(missing_ok=True)
        path.write_text(json.dumps(notebook), "utf-8")
    for name in _RECEIPTS:
        if (origin / name).is_file() and not (origin / name).is_symlink():
            (folder / name).unlink(missing_ok=True)
            shutil.copyfile(origin / name, folder / name)


def _assign_late_penalty(assignment: Assignment, student: str, notebook: str) -> None:
    names = {"student": student, "assignment": assignment.name, "notebook": notebook}
    resources = {"nbgrader": {**names, "db_url": assignment.coursedir.db_url}}
    AssignLatePenalties(config=assignment.config).preprocess(SimpleNamespace(cells=[]), resources)

"""Intake: from a folder or a platform's zip to each student's sources. No student code is run."""

from collections.abc import Iterator
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.intake.entries import Unreadable, escape_name, on_disk
from grader.intake.layout import Layout, find_layout
from grader.intake.notebooks import notebook_source, read_notebook
from grader.intake.student import Student, read_student
from grader.intake.walk import Upload
from grader.submission import Submission

__all__ = ["Intake", "Unreadable", "notebook_source", "read_notebook", "read_submission", "read_submissions"]


class Intake:
    """The submissions in id order. Each is read when its turn comes."""

    def __init__(self, layout: Layout, course: Course) -> None:
        self.layout = layout.name
        self.strays = sorted(layout.strays, key=lambda note: note.path)
        self._students = sorted(layout.students, key=lambda student: student.id)
        self.ids = [student.id for student in self._students]
        self._course = course

    def __len__(self) -> int:
        return len(self._students)

    def __iter__(self) -> Iterator[Submission]:
        return (read_student(student, self._course) for student in self._students)


def read_submissions(path: Path, course: Course, *, skip: Path | None = None) -> Intake:
    """Find the students under a path. `skip` is the output folder, which may lie inside it."""
    shown = escape_name(str(path))
    try:
        layout = find_layout(on_disk(path, skip), course)
    except OSError as error:
        raise _cannot_open(path, error) from error
    except Unreadable as error:
        raise UserError(f"{shown} {error}.") from error
    if not layout.students:
        example = course.exercises[0].module
        raise UserError(f"{shown} holds no submission: no file such as {example}.py, no notebook and no zip.")
    return Intake(layout, course)


def read_submission(path: Path, course: Course, id: str) -> Submission:
    """Read a folder, zip or file that is known to be one student's."""
    try:
        entry = on_disk(path)
    except OSError as error:
        raise _cannot_open(path, error) from error
    return read_student(Student(escape_name(id), uploads=[Upload(entry)]), course)


def _cannot_open(path: Path, error: OSError) -> UserError:
    fault = "does not exist" if isinstance(error, FileNotFoundError) else f"cannot be read ({error.strerror})"
    return UserError(f"{escape_name(str(path))} {fault}.")

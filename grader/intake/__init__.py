"""Intake: from a folder or a platform's zip to each student's sources. No student code is run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.intake.entries import Unreadable, escape_name, on_disk
from grader.intake.groups import same_person, to_members, with_group_ids
from grader.intake.ipynb import notebook_source, read_notebook
from grader.intake.layout import ONE, Layout, find_layout
from grader.intake.platforms import named_alone
from grader.intake.student import Student, read_student
from grader.intake.walk import Upload
from grader.submission import Submission

__all__ = [
    "Intake",
    "Unreadable",
    "notebook_source",
    "read_notebook",
    "read_submission",
    "read_submissions",
    "same_person",
]


class Intake:
    """Where each student's work lies, with their ids in order. `read_student` reads it."""

    def __init__(self, layout: Layout, course: Course, students: Sequence[Student]) -> None:
        self.layout, self.is_single = layout.name, layout.name == ONE
        self.strays = sorted(layout.strays, key=lambda note: note.path)
        self.students = {student.id: student for student in students}
        self.ids = sorted(self.students)
        self._found, self.course = layout, course

    def __len__(self) -> int:
        return len(self.ids)

    def for_class(self, names: Mapping[str, str], groups: Mapping[str, str]) -> "Intake":
        """With each group's work given to its members, by the roster's names and groups. Both are by id.

        Raises UserError for Moodle groups whose members are unknown.
        """
        students, strays = to_members(self._found.students, names, groups)
        return Intake(replace(self._found, strays=self._found.strays + strays), self.course, students)


def read_submissions(
    path: Path, course: Course, *, skip: Path | None = None, student: str | None = None
) -> Intake:
    """Find the students under a path, or take it all as the work of `student`.

    `skip` is the output folder, which may lie inside it.
    """
    shown = escape_name(str(path))
    try:
        root = on_disk(path, skip)
        if student is None:
            layout = find_layout(root, course)
        else:
            named = named_alone(root) or Student("", uploads=[Upload(root)])
            layout = Layout(ONE, [replace(named, id=escape_name(student), name="", platform="")])
    except OSError as error:
        raise _cannot_open(path, error) from error
    except Unreadable as error:
        raise UserError(f"{shown} {error}.") from error
    if not layout.students:
        example = course.exercises[0].module
        raise UserError(f"{shown} holds no submission: no file such as {example}.py, no notebook and no zip.")
    return Intake(layout, course, with_group_ids(layout.students))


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

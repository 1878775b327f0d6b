"""What flagged files mean for a grade that is made without a gradebook, as on Gradescope or in nbgrader."""

from dataclasses import replace

from grader.results import Doubt, StudentResult


def with_file_doubts(student: StudentResult) -> StudentResult:
    """A flagged file may hold the answers to exercises that are not started, so their zeros are not final."""
    if not any(result.status == "not started" and result.max_score for result in student.exercises):
        return student
    paths = dict.fromkeys(note.path for note in student.files if note.fate == "flagged")
    return replace(student, questions=tuple(Doubt("file", path) for path in paths))

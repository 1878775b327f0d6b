"""What flagged files mean for a grade that is made without a gradebook, as on Gradescope or in nbgrader."""

from dataclasses import replace

from grader.results import StudentResult
from grader.store.grades import file_doubts


def with_file_doubts(student: StudentResult) -> StudentResult:
    return replace(student, questions=file_doubts(student))

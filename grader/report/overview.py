"""report.html, the instructor's page."""

from collections.abc import Iterable, Sequence
from urllib.parse import quote

from grader.course import Course
from grader.report.names import page_name
from grader.report.summary import Summary, override_command
from grader.report.templating import render
from grader.results import Move, StudentResult
from grader.submission import FileNote


def class_page(
    course: Course, students: Iterable[StudentResult], *, strays: Sequence[FileNote], moves: Sequence[Move]
) -> str:
    """A self-contained page that links to the students' pages in feedback/ beside it."""
    summary = Summary(students, strays)
    return render(
        "overview.html",
        course=course,
        summary=summary,
        moves=moves,
        names={row.id: row.name for row in summary.rows},
        link=lambda student_id: f"feedback/{quote(page_name(student_id))}",
        override_command=override_command,
    )

"""report.html, the instructor's page."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from urllib.parse import quote, urlencode

from grader.course import Course
from grader.grades import FolderFacts, StudentResult
from grader.report.arithmetic import clock
from grader.report.attention import Concern, needs_attention
from grader.report.history import describe_change
from grader.report.losses import Losses
from grader.report.names import page_name
from grader.report.summary import ClassSummary
from grader.report.templating import template
from grader.versions import describe_versions


def class_page(course: Course, students: Sequence[StudentResult], facts: FolderFacts) -> str:
    """A self-contained page that links to the students' pages in feedback/ beside it."""
    losses = Losses(students)
    changes = [*facts.changes, *(change for student in students for change in student.history)]
    return template("overview.html").render(
        course=course,
        facts=facts,
        summary=ClassSummary(students, facts.strays),
        attention=needs_attention(course, students, facts),
        losses=losses,
        who_lost=[[*loss, places] for loss, places in losses.students.items()],
        changes=sorted(changes, key=lambda change: change.at)[::-1],
        names={student.id: student.name for student in students},
        versions=describe_versions(facts.versions),
        link=cache(lambda student_id: f"feedback/{quote(page_name(student_id))}"),
        selection=lambda **keys: "#" + urlencode(keys),
        by_detail=_by_detail,
        describe_change=describe_change,
        clock=clock,
        deadline=course.policy.late and course.policy.late.deadline.isoformat(),
    )


def _by_detail(concerns: Iterable[Concern]) -> dict[str, list[list[Concern]]]:
    """Under each cause, a group for each student's exercises or file, so that a shared cause is said once."""
    groups: dict[str, dict[object, list[Concern]]] = defaultdict(lambda: defaultdict(list))
    for concern in concerns:
        groups[concern.detail][concern.student, concern.path].append(concern)
    return {detail: list(by_subject.values()) for detail, by_subject in groups.items()}

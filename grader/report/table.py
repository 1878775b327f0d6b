"""grades.csv."""

import csv
import io
import math
from collections.abc import Sequence

from grader.course import Course
from grader.grades import StudentResult
from grader.text import points, visible

_COLUMNS = ("id", "name", "status", "score", "max_score", "provisional", "time", "late")
# After the exercises, and only if some grade is more than their sum.
_ARITHMETIC = ("points", "max_points", "days_late", "late_percent", "scale", "add")
_YES_NO = {True: "yes", False: "no", None: ""}
# Excel in East Asian languages takes the full-width signs for the start of a formula too.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def grades_csv(course: Course, students: Sequence[StudentResult]) -> str:
    """The text of the file, with the byte-order mark by which Excel knows UTF-8."""
    ids = [exercise.id for exercise in course.exercises]
    text = io.StringIO()
    text.write("\ufeff")
    writer = csv.writer(text)
    has_arithmetic = any(s.scaled_from or s.lateness or s.adjustments for s in students)
    writer.writerow([*_COLUMNS, *ids, *(_ARITHMETIC if has_arithmetic else ())])
    for student in students:
        scores = {r.id: "undecided" if r.score is None else points(r.score) for r in student.exercises}
        writer.writerow(
            [
                _inert(student.id),
                _inert(student.name),
                "provisional" if student.provisional and student.score is not None else student.status,
                total(student),
                points(student.max_score),
                _YES_NO[student.provisional],
                _inert(student.submitted_at or ""),
                _YES_NO[student.late],
                *(scores.get(exercise, "") for exercise in ids),
                *(_arithmetic(student) if has_arithmetic else ()),
            ]
        )
    return text.getvalue()


def _arithmetic(student: StudentResult) -> list[str]:
    lateness = student.lateness
    factors, amounts = (
        [a.amount for a in student.adjustments if a.kind == kind] for kind in ("scale", "add")
    )
    return [
        "" if student.points is None else points(student.points),
        points(student.max_points),
        str(lateness.days) if lateness else "",
        points(lateness.percent) if lateness else "",
        f"{math.prod(factors):g}" if factors else "",
        points(sum(amounts)) if amounts else "",
    ]


def total(student: StudentResult) -> str:
    """The total as text. Only a final one is a number, so that no other is copied on as a grade."""
    if student.score is None:
        return "not graded"
    return f"{points(student.score)} (provisional)" if student.provisional else points(student.score)


def _inert(text: str) -> str:
    """Text that no spreadsheet runs as a formula, even one that splits the line at semicolons."""
    parts = visible(text).replace("\n", " ").replace("\t", " ").split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)

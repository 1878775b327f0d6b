"""A student's result in the fields of Gradescope's results.json."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from grader.course import Course
from grader.grades import StudentResult
from grader.i18n import _
from grader.report.arithmetic import arithmetic, reservations
from grader.results import ExerciseResult
from grader.text import points

Report = dict[str, Any]
_DEFAULTS = {"output_format": "text", "visibility": "visible", "stdout_visibility": "hidden"}


def not_graded(reason: str) -> Report:
    """A report that gives no score. Gradescope needs a score or a test, so this has one test without a score."""
    headline = _("Your work has not been graded. This is not a zero.")
    return {
        **_DEFAULTS,
        "output": _("Not graded. {reason}", reason=reason),
        "tests": [_notice(headline, reason)],
        "extra_data": {"status": "not graded"},
    }


def graded(course: Course, student: StudentResult, withheld: Collection[str]) -> Report:
    """A graded student's report. `withheld` exercises stay hidden, so that resubmitting cannot reveal their answers."""
    started = [result for result in student.exercises if result.status != "not started"]
    if started and all(result.is_machine_fault for result in started):
        return not_graded(started[0].feedback.text())
    # What is not started or has no verdict gives nothing away.
    hidden = [result for result in started if result.id in withheld and not result.is_machine_fault]
    notices = [_notice(note.path, note.reason) for note in student.files if note.fate == "flagged"]
    tests = [_test(number, result, result in hidden) for number, result in enumerate(student.exercises, 1)]
    status = "provisional" if student.provisional else "graded"
    return {
        **_DEFAULTS,
        "score": student.score,
        "output": "\n".join([_(course.title), *_summary(student, hidden)]),
        "tests": [*notices, *tests],
        "extra_data": {"status": status, "undecided": [result.id for result in student.undecided]},
    }


def _summary(student: StudentResult, hidden: list[ExerciseResult]) -> Iterator[str]:
    """The lines about the total. Gradescope shows none while a test is hidden, so these add up the others."""
    shown = replace(student, exercises=tuple(result for result in student.exercises if result not in hidden))
    total = {"score": points(shown.score or 0), "points": points(shown.max_score)}
    if hidden:
        rest = sum(result.max_score for result in hidden) * student.max_score / (student.max_points or 1)
        yield _("Total so far: {score} out of {points}", **total)
        yield _(
            "Up to {points} more will be shown when grades are published, for: {names}.",
            points=points(rest),
            names=", ".join(result.id for result in hidden),
        )
    else:
        yield _("Total: {score} out of {points}", **total)
    for line in arithmetic(shown):
        yield f"  {line.label}: {f'{line.working} = ' if line.working else ''}{points(line.result)}"
    if shown.provisional:
        yield _("This total is provisional.")
    for reason, subjects in reservations(shown).items():
        yield f"  {reason} ({', '.join(subjects)})"


def _test(number: int, result: ExerciseResult, hidden: bool) -> Report:
    return {
        "name": result.id,
        "number": str(number),
        **({} if result.score is None else {"score": result.score}),
        "max_score": result.max_score,
        "status": "passed" if result.status == "passed" else "failed",
        "output": result.feedback.text() or (_("Not started.") if result.status == "not started" else ""),
        "output_format": "text",
        "visibility": "after_published" if hidden else "visible",
    }


def _notice(name: str, text: str) -> Report:
    return {
        "name": name,
        "status": "failed",
        "output": text,
        "output_format": "text",
        "visibility": "visible",
    }

"""A grade explained to its student: how it comes about, and why it may not be final."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple, assert_never

from grader.grades import Step, StudentResult
from grader.i18n import N_, _
from grader.text import points
from grader.times import read_time

_DOUBTS = {
    "undecided": N_(
        "It leaves out the exercises that the grader could not decide. Your instructor will look at them."
    ),
    "override": N_(
        "Your instructor scored these exercises before your work or the points changed, and will look again."
    ),
    "adjustment": N_("An adjustment was made before the points changed. Your instructor will look again."),
    "file": N_("These files may hold answers that were not graded. Your instructor will look at them."),
    "lost": N_(
        "An earlier submission had work in these modules, and this one has none. Your instructor will look at both."
    ),
    "unset": N_(
        "Your files answer only exercises that were not set. If you handed in the wrong files, tell your instructor."
    ),
    "older": N_("Your instructor has still to confirm which of your attempts counts."),
    "extension": N_("Your instructor has still to confirm your deadline."),
    "time": N_("The late rule has not been applied yet, because it is not known when you handed in."),
    "unstarted": N_("Your instructor has still to confirm which exercises count."),
    "unclaimed": N_(
        "Some work could not be matched to a student. If you handed in work, tell your instructor."
    ),
}


class ArithmeticLine(NamedTuple):
    label: str
    working: str  # such as 7.1 × 80%
    result: float
    reason: str


def arithmetic(student: StudentResult) -> list[ArithmeticLine]:
    """The lines that work out the grade. Empty if it is the plain sum of the exercises."""
    steps = list(student.steps)
    if student.override and student.points is not None:
        steps.insert(0, Step("points", student.points, student.points))
    if [step.kind for step in steps] == ["points"]:
        return []
    before = [0.0, *(step.result for step in steps)]
    return [
        ArithmeticLine(*_describe(student, step, points(so_far)), step.result, step.reason)
        for step, so_far in zip(steps, before, strict=False)
    ]


def _describe(student: StudentResult, step: Step, so_far: str) -> tuple[str, str]:
    match step.kind:
        case "points":
            return _("Your exercises, out of {points}", points=points(student.max_points)), ""
        case "out_of":
            working = f"{so_far} ÷ {points(student.max_points)} × {points(step.amount)}"
            return _("Scaled to {points}", points=points(step.amount)), working
        case "late":
            days, percent = student.lateness.days if student.lateness else 0, _in_full(step.amount)
            label = _("1 day late: {percent}% off") if days == 1 else _("{days} days late: {percent}% off")
            return label.format(days=days, percent=percent), f"{so_far} × {_in_full(100 - step.amount)}%"
        case "override":
            return _("Your instructor set this total."), ""
        case "absent":
            return _("Nothing was handed in."), ""
        case "scale":
            return _("Adjusted by your instructor"), f"{so_far} × {_in_full(step.amount)}"
        case "add":
            sign = "−" if step.amount < 0 else "+"
            return _("Adjusted by your instructor"), f"{so_far} {sign} {_in_full(abs(step.amount))}"
        case "floor":
            return _("A total is never below zero."), ""
    assert_never(step.kind)


def _in_full(number: float) -> str:
    """A factor with all its digits. Rounded to 0.01 like a score, its line could not be checked."""
    return f"{number:.8f}".rstrip("0").removesuffix(".")


def reservations(student: StudentResult) -> dict[str, list[str]]:
    """Why the grade is provisional: each reason, with the exercises, files or modules that it is about."""
    reasons: dict[str, list[str]] = defaultdict(list)
    for doubt in student.doubts:
        reasons[_(_DOUBTS[doubt.kind])] += filter(None, [doubt.subject])
    return reasons


def clock(time: str, deadline: str | None = None) -> str:
    """A time to the minute, in the deadline's zone if there is one. A date alone, or other text, is kept."""
    if ":" not in time or (moment := read_time(time)) is None:
        return time
    if deadline and moment.tzinfo:
        moment = moment.astimezone(datetime.fromisoformat(deadline).tzinfo)
    return f"{moment:%Y-%m-%d %H:%M %Z}".rstrip()

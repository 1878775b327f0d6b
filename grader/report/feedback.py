"""One student's page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.course import Course
from grader.grades import StudentResult
from grader.report.arithmetic import arithmetic, clock, reservations
from grader.report.formula import formula_pieces
from grader.report.listing import Listing, listing
from grader.report.plot import plot_paths
from grader.report.templating import template
from grader.results import ExerciseResult, relation_signs
from grader.submission import DATA, FileNote, Source


@dataclass(frozen=True)
class Module:
    name: str
    results: list[ExerciseResult]
    listing: Listing | None

    @property
    def score(self) -> float:
        return sum(result.score or 0.0 for result in self.results)

    @property
    def max_score(self) -> float:
        return sum(result.max_score for result in self.results)


def feedback_page(course: Course, student: StudentResult, sources: Mapping[str, Source]) -> str:
    """A self-contained page, in the language of the active course."""
    # A total that was set for other work, or out of other points, must not stand above this work as its grade.
    outdated = student.override if student.override and student.override.stale else None
    if outdated:
        student = replace(student, override=None)
    by_module: dict[str, list[ExerciseResult]] = {}
    for result in student.exercises:
        by_module.setdefault(result.module, []).append(result)
    listings = {
        name: listing(name, sources[name], {r.id: r.line for r in by_module.get(name, ()) if r.line})
        for name in dict.fromkeys([*by_module, *sorted(sources)])
        if name in sources and not name.startswith(DATA) and sources[name].text
    }
    return template("feedback.html").render(
        course=course,
        student=student,
        outdated=outdated,
        arithmetic=arithmetic(student),
        reservations=reservations(student),
        clock=clock,
        modules=[Module(name, results, listings.get(name)) for name, results in by_module.items()],
        listings=listings.values(),
        troubled={r.module for r in student.exercises if r.status in ("failed", "undecided")},
        open_cases=[] if student.override else student.undecided,
        unused=sorted(filter(_concerns_the_student, student.files), key=lambda note: note.fate),
        first=_first_to_fix(student),
        plot_paths=plot_paths,
        formula_pieces=formula_pieces,
        relation_signs=relation_signs,
    )


def _concerns_the_student(note: FileNote) -> bool:
    return note.fate != "graded" and note.topic not in ("choice", "group")


def _first_to_fix(student: StudentResult) -> ExerciseResult | None:
    """The first mistake, or else the first gap, that costs points; or the exercise that it waits on."""
    # While these are in doubt, what seems not started may have been done, or may not have been set.
    gaps_are_certain = not any(doubt.kind in ("file", "lost", "unstarted") for doubt in student.doubts)
    statuses = ("failed", "not started") if gaps_are_certain else ("failed",)
    unfinished = {
        result.id: result for result in student.exercises if result.status in statuses and not result.override
    }
    costly = [result for result in unfinished.values() if result.max_score > 0]
    first = min(costly, key=lambda result: result.status != "failed", default=None)
    while first and (cause := unfinished.pop(first.fix_first or "", None)):
        first = cause
    return first

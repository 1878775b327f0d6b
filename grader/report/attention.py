"""What needs the instructor, each thing once, with the commands that settle it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from grader.course import Course
from grader.grades import Adjustment, Doubt, FolderFacts, StudentResult
from grader.results import Override
from grader.shell import command
from grader.store.terms import OLDER
from grader.submission import FileNote
from grader.text import count, one_line, points


class Way(NamedTuple):
    """One way out. A word in capitals, such as N or TEXT, is for the instructor to fill in."""

    label: str
    command: str


@dataclass(frozen=True, slots=True)
class Concern:
    detail: str
    student: str | None = None
    name: str = ""
    exercise: str | None = None
    path: str | None = None
    ways: tuple[Way, ...] = ()


@dataclass(frozen=True)
class Concerns:
    """Everything of one kind that needs the instructor."""

    title: str
    advice: str
    items: list[Concern]
    ways: tuple[Way, ...] = ()  # that settle all the items at once


# By kind, in the order in which they are shown: the title and the advice.
_KINDS = {
    "unstarted": (
        "Modules that nobody started",
        "If they were not set, grade again with --settings FILE that lists the exercises which were.",
    ),
    "not graded": ("Not graded", "Remove the cause and grade again, or set the total yourself."),
    "undecided": (
        "Undecided",
        "The grader could not tell. The total is provisional until you give the exercise a score.",
    ),
    "stale": (
        "Overrides and adjustments that no longer fit",
        "The work or its points have changed since. The total is provisional until you choose.",
    ),
    "held": (
        "Work that may be missing from the grade",
        "The total is provisional until you score the exercises that are not started, or say that you have looked.",
    ),
    "older": (
        "Work that seems older than what it replaced",
        "If this was an old download, grade the newest again. Until then, or until you accept it, the total is "
        "provisional.",
    ),
    "time": (
        "No time of submission",
        "The late rule needs one, so the total is provisional. To give many, run grader import on Moodle's grading "
        "worksheet, or on any sheet with the columns id and time.",
    ),
    "unlisted": (
        "Not on the roster",
        "The id may be mistyped. If the roster is out of date, grade again with --roster FILE.",
    ),
    "stray": (
        "Files that belong to no student",
        "If one is a student's work, grade it with --student ID.",
    ),
    "absent": (
        "Handed in nothing",
        "They have no grade. To give them all a zero, put zero_if_absent = true in the settings, and grade again.",
    ),
    "unclaimed": (
        "Handed in nothing, it seems",
        "Their zero is provisional while there is work that belongs to nobody on the roster.",
    ),
    "flagged": ("Flagged files", "Check that the right work was graded."),
    "settings": ("Settings to look at", "Correct or delete them, and grade again."),
    "outdated": ("Exports that are out of date", "Grades have changed since. Export and upload them again."),
}


def needs_attention(course: Course, students: Iterable[StudentResult], facts: FolderFacts) -> list[Concerns]:
    found: dict[str, list[Concern]] = defaultdict(list)
    unlisted, waiting, may_be_on_time = set(facts.unlisted), Counter[str](), False
    for student in students:
        waiting.update({doubt.kind for doubt in student.doubts})
        may_be_on_time |= student.may_be_on_time
        for kind, concern in _of_student(course, student, facts, student.id in unlisted):
            found[kind].append(concern)
    for kind, concern in _of_class(course, facts, waiting):
        found[kind].append(concern)
    on_time = Way("All that have no late mark were on time", command(facts.out, "settle", on_time=True))
    for_all = {"time": (on_time,)} if may_be_on_time else {}
    return [
        Concerns(title, advice, found[kind], for_all.get(kind, ()))
        for kind, (title, advice) in _KINDS.items()
        if kind in found
    ]


def _of_class(course: Course, facts: FolderFacts, waiting: Counter[str]) -> Iterator[tuple[str, Concern]]:
    """`waiting` counts the students who have each kind of doubt."""

    def effect(kind: str) -> str:
        return f" {count(waiting[kind], 'total')} will be provisional until you act." if waiting[kind] else ""

    settle = partial(command, facts.out, "settle")
    if facts.unstarted:
        way = Way("They were set, and count as zero", settle(unstarted=True))
        yield "unstarted", Concern(f"{', '.join(facts.unstarted)}.{effect('unstarted')}", ways=(way,))
    for note in facts.strays:
        if note.fate != "ignored":
            way = Way("It is nobody's work", settle(seen=note.path))
            yield "stray", Concern(one_line(note.reason), path=note.path, ways=(way,))
    for id in facts.unused_extensions:
        detail = f"There is an extension for {one_line(id)}, and no student has that id."
        yield "settings", Concern(detail + effect("extension"))
    if course.policy.zero_if_absent and not facts.has_roster:
        yield "settings", Concern("zero_if_absent needs --roster FILE, to know who is absent.")
    for path, renew in facts.outdated.items():
        yield "outdated", Concern("Do not upload it.", path=path, ways=(Way("Export again", renew),))


def _of_student(
    course: Course, student: StudentResult, facts: FolderFacts, unlisted: bool
) -> Iterator[tuple[str, Concern]]:
    settle = partial(command, facts.out, "settle", student.id)

    def concern(detail: str, *ways: Way, exercise: str | None = None, path: str | None = None) -> Concern:
        return Concern(one_line(detail, 2000), student.id, student.name, exercise, path, ways)

    def score(label: str, exercise: str | None = None) -> Way:
        return Way(label, command(facts.out, "override", student.id, exercise, score="N", reason="TEXT"))

    def choose(note: FileNote) -> Way:
        return Way(f"Grade {one_line(note.choice)}", settle(use=note.choice))

    if student.status == "not graded" and student.absent and course.policy.zero_if_absent:
        yield "not graded", concern("Their deadline had not passed at the last run.", score("Set the total"))
    elif student.status == "not graded":
        kind = "absent" if student.absent else "not graded"
        ways = [choose(note) for note in student.flags if note.choice]
        yield kind, concern(f"{student.reason} {student.remedy}", *ways, score("Set the total"))
    elif not student.override:
        for note in student.flags:
            kind = "held" if Doubt("file", note.path) in student.doubts else "flagged"
            ways = [*([choose(note)] if note.choice else []), Way("I have looked", settle(seen=note.path))]
            detail = f"{note.reason.rstrip('.。')}. {note.remedy}" if note.remedy else note.reason
            yield kind, concern(detail, *ways, path=note.path)
    if unlisted:
        ways = [
            Way("It is another student's work", settle(id="ID")),
            Way("They belong to the class", settle(enrolled=True)),
            Way("Leave them out", settle(leave_out=True)),
        ]
        yield "unlisted", concern("No student on the roster has this id.", *ways)

    results = {result.id: result for result in student.exercises}
    for doubt in student.doubts:
        id = doubt.subject
        if doubt.kind == "undecided":
            remedy = student.unreadable[id].remedy if id in student.unreadable else ""
            detail = f"{results[id].feedback.text()} {remedy}"
            yield "undecided", concern(detail, score("Give a score", id), exercise=id)
        elif doubt.kind == "override":
            holder = results.get(id, student)
            assert holder.override
            detail, *choices = _stale_override(facts, student.id, id, holder.override, holder.max_score)
            yield "stale", concern(detail, *choices, exercise=id or None)
        elif doubt.kind == "adjustment":
            adjustment = next(a for a in student.adjustments if a.stale and a.reason == id)
            yield "stale", concern(*_stale_adjustment(facts, student, adjustment))
        elif doubt.kind == "lost":
            detail = f"An earlier submission had work in {id}, and this one has none. Both may be meant."
            yield "held", concern(detail, Way("Only this one counts", settle(seen=id)))
        elif doubt.kind == "unset":
            detail = f"No exercise that is set is started, but {id} has answers to others. It may be the wrong upload."
            yield "held", concern(detail, Way("It counts as it is", settle(seen=id)))
        elif doubt.kind == "older":
            detail = "A later attempt was graded before. The student may have gone back to this one."
            yield "older", concern(detail, Way("This one counts", settle(seen=OLDER)))
        elif doubt.kind == "time":
            detail = "The platform says late, but not when." if student.late else "The download gives none."
            yield "time", concern(detail, Way("Give the time", settle(time="YYYY-MM-DD HH:MM")))
        elif doubt.kind == "unclaimed":
            yield "unclaimed", concern(student.reason or "")


def _stale_override(
    facts: FolderFacts, student: str, exercise: str, override: Override, maximum: float
) -> tuple[str, Way, Way]:
    then = maximum if override.maximum is None else override.maximum
    computed = (
        "no score" if override.computed is None else f"{points(override.computed)} of {points(maximum)}"
    )
    changed = "work has" if exercise else "work or the list of exercises has"
    detail = (
        f"You gave {points(override.score)} of {points(then)}, and the grader now gives {computed}. "
        f"The {changed if then == maximum else 'points have'} changed. Your reason: {override.reason}"
    )
    offer = points(override.score * maximum / then if then else override.score)
    change = partial(command, facts.out, "override", student, exercise)
    return (
        detail,
        Way(f"Give {offer} of {points(maximum)}", change(score=offer, reason=override.reason)),
        Way("Go back to the grader's score", change(remove=True)),
    )


def _stale_adjustment(
    facts: FolderFacts, student: StudentResult, adjustment: Adjustment
) -> tuple[str, Way, Way]:
    then, now = adjustment.maximum or student.max_score, student.max_score
    detail = (
        f"You added {points(adjustment.amount)} to a grade out of {points(then)}, "
        f"and it is now out of {points(now)}. Your reason: {adjustment.reason}"
    )
    offer = points(adjustment.amount * now / then if then else adjustment.amount)
    change = partial(command, facts.out, "adjust", student.id, reason=adjustment.reason)
    return detail, Way(f"Add {offer}", change(add=offer)), Way("Withdraw it", change(remove=True))

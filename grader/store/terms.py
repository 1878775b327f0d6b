"""From a student's record, the instructor's decisions and the policy, to a grade."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.course import Course
from grader.grades import Adjustment, Change, ChangeKind, Doubt, Lateness, StudentResult
from grader.i18n import _
from grader.intake.choose import some
from grader.intake.notes import READ_IT
from grader.results import ExerciseResult, Override
from grader.store.records import Record
from grader.submission import FileNote
from grader.times import read_time

TOTAL = ""  # stands for the exercise in an override of the total
CLASS = ""  # stands for the student in a change that concerns the class
ON_TIME = "on time"  # in place of a time
OLDER = "older-attempt"  # in place of a file that has been seen


def in_force(history: Iterable[Change]) -> dict[tuple[ChangeKind, str], Change]:
    """By kind and subject, the changes that have been neither replaced nor withdrawn, oldest first."""
    changes: dict[tuple[ChangeKind, str], Change] = {}
    for change in history:
        changes.pop((change.kind, change.subject), None)
        if change.value is not None:
            changes[change.kind, change.subject] = change
    return changes


def flag_name(note: FileNote) -> str:
    """What a flagged file is called in every download."""
    return note.choice or note.path


def flagged_digests(record: Record) -> list[str] | None:
    """Digests of the files that a person must read. None for a record of format 1, until it is graded again."""
    digests = sorted({note.digest for note in record.submission.files if note.digest})
    return digests if record.receipt.submission else None


@dataclass(frozen=True)
class Terms:
    """All that one student's grade depends on, beside their record."""

    history: tuple[Change, ...]
    listed_name: str  # on the roster
    extension: str  # the student's id, as the settings spell it
    awaited: bool  # whether their deadline was still to come at the latest run
    unstarted: tuple[str, ...]  # the modules that nobody in the class started
    unclaimed: bool  # whether there is work that belongs to nobody on the roster
    has_stray_extension: bool  # whether the settings give one to an id that may be mistyped

    @cached_property
    def changes(self) -> Mapping[tuple[ChangeKind, str], Change]:
        return in_force(self.history)


def grade_of(course: Course, record: Record, terms: Terms) -> StudentResult:
    submission = record.submission
    exercises = () if record.reason else tuple(_exercises(course, record, terms))
    files = tuple(_flagged(submission.files, exercises))
    submitted_at, lateness = _timing(course, record, terms)
    student = StudentResult(
        submission.id,
        course.out_of,
        exercises,
        record.reason,
        name=terms.listed_name or submission.name,
        submitted_at=submitted_at,
        # The late rule knows of grace and extensions, so it has the last word over the platform.
        late=lateness.days > 0 if lateness else submission.late,
        files=files,
        scaled_from=None if course.out_of == course.max_score else course.max_score,
        lateness=lateness,
        adjustments=tuple(_adjustments(course, terms)),
        absent=record.receipt.absent,
        zero_if_absent=course.policy.zero_if_absent and not terms.awaited,
        seen=tuple(_seen(files, exercises, terms)),
        history=terms.history,
        remedy=submission.remedy,
        group=submission.group,
    )
    override = None
    if change := terms.changes.get(("override", TOTAL)):
        earned = student.earned()
        override = _override(change, record, course.out_of, earned[-1].result if earned else None)
        if not change.covers(course.counted):
            override = replace(override, stale=True)
    return replace(student, override=override, questions=tuple(_questions(course, student, record, terms)))


def _exercises(course: Course, record: Record, terms: Terms) -> Iterator[ExerciseResult]:
    overrides = {subject: change for (kind, subject), change in terms.changes.items() if kind == "override"}
    for exercise in course.exercises:
        result = record.results[exercise.id]
        if change := overrides.get(exercise.id):
            override = _override(change, record, exercise.points, result.score)
            result = replace(result, score=override.score, override=override)
        yield result


def _override(change: Change, record: Record, maximum: float, computed: float | None) -> Override:
    stale = (change.work, change.maximum) != (record.receipt.work, maximum) or _has_new_file(change, record)
    return Override(float(change.value or 0), change.reason, stale, change.maximum, computed)


def _has_new_file(change: Change, record: Record) -> bool:
    """Whether a flagged file, such as a PDF, has come or changed since, and may bear on this override."""
    result = record.results.get(change.subject)
    if change.flagged is None or (result and result.status in ("passed", "failed")):
        return False
    return not set(flagged_digests(record) or ()).issubset(change.flagged)


def _flagged(files: Iterable[FileNote], exercises: Sequence[ExerciseResult]) -> Iterator[FileNote]:
    """The notes, with a flag on each file that may answer an exercise which is not started.

    The files may have been read under other settings, so this is worked out with every grade.
    """
    for note in files:
        is_document = note.topic == "document"
        candidates = exercises if note.fate != "flagged" and (is_document or note.unset) else ()
        modules = dict.fromkeys(
            r.module for r in candidates if _is_blank(r) and (is_document or r.name in note.unset)
        )
        if not modules or note.fate == "graded":
            yield note
        if modules:
            reason = _(
                "is not graded automatically, and may hold answers: some exercises of {modules} are not started",
                modules=some(modules),
            )
            yield replace(note, fate="flagged", reason=reason, remedy=READ_IT, topic="document")


def _seen(files: Iterable[FileNote], exercises: Sequence[ExerciseResult], terms: Terms) -> Iterator[str]:
    """The flagged files that the instructor has looked at. Scoring all that was not started counts as reading."""
    if not terms.changes:
        return
    is_marked = any(result.override for result in exercises) and not _blank_modules(exercises)
    for note in files:
        change = terms.changes.get(("seen", flag_name(note)))
        is_seen = (
            change and change.work == note.digest and change.covers(r.id for r in exercises if _is_blank(r))
        )
        if is_seen or (is_marked and note.topic == "document"):
            yield note.path


def _adjustments(course: Course, terms: Terms) -> Iterator[Adjustment]:
    for change in terms.changes.values():
        if change.kind == "add" or change.kind == "scale":
            stale = change.kind == "add" and not _is_same_scale(course, change.maximum or 0.0)
            yield Adjustment(change.kind, float(change.value or 0), change.reason, stale, change.maximum)


def _is_same_scale(course: Course, maximum: float) -> bool:
    """Whether a point is still what it was in a grade out of `maximum`. Dropping an exercise leaves it so."""
    if course.policy.out_of:
        return maximum == course.out_of
    return maximum / 2 <= course.out_of <= maximum * 2


def _timing(course: Course, record: Record, terms: Terms) -> tuple[str | None, Lateness | None]:
    """When the work came, and what the late rule makes of that."""
    rule, submission = course.policy.late, record.submission
    change = terms.changes.get(("time", ""))
    given = str(change.value) if change and change.work == record.receipt.work else None
    shown = submission.submitted_at if given in (None, ON_TIME) else given
    if rule is None or record.receipt.absent:
        return shown, None
    if given != ON_TIME and (moment := read_time(shown or "")):
        return shown, rule.lateness(terms.extension, rule.days_late(terms.extension, moment))
    # Canvas gives no time, but says whether the work was late.
    is_on_time = given == ON_TIME or submission.late is False
    return shown, rule.lateness(terms.extension, 0) if is_on_time else None


def with_file_doubts(student: StudentResult) -> StudentResult:
    """Add the doubts about flagged files to a grade that has no gradebook, as on Gradescope or in nbgrader."""
    student = replace(student, files=tuple(_flagged(student.files, student.exercises)))
    return replace(student, questions=_file_doubts(student))


def _file_doubts(student: StudentResult) -> tuple[Doubt, ...]:
    """A doubt for each flagged file, if some exercise is not started: the file may hold its answer."""
    paths = dict.fromkeys(note.path for note in student.flags)
    return tuple(Doubt("file", path) for path in paths) if paths and _blank_modules(student.exercises) else ()


def _blank_modules(exercises: Iterable[ExerciseResult]) -> set[str]:
    """The modules with an exercise that carries points, is not started, and has not been scored by hand."""
    return {result.module for result in exercises if _is_blank(result) and not result.override}


def _is_blank(result: ExerciseResult) -> bool:
    return result.status == "not started" and result.max_score > 0


def _questions(course: Course, student: StudentResult, record: Record, terms: Terms) -> Iterator[Doubt]:
    if student.absent and terms.unclaimed:
        yield Doubt("unclaimed")
    blank = _blank_modules(student.exercises)
    yield from _file_doubts(student)
    receipt = record.receipt
    lost = sorted(blank.intersection(receipt.started_before).difference(receipt.started))
    unset = receipt.written_instead if blank and not student.points else []

    def is_seen(subject: str) -> bool:
        return (change := terms.changes.get(("seen", subject))) is not None and change.work == receipt.work

    yield from (Doubt("lost", module) for module in lost if not is_seen(module))
    yield from (Doubt("unset", module) for module in unset if not is_seen(module))
    if receipt.seems_older and not is_seen(OLDER):
        yield Doubt("older")
    if blank.intersection(terms.unstarted):
        yield Doubt("unstarted")
    if course.policy.late and student.points and not student.lateness:
        yield Doubt("time")
    late = student.lateness
    is_penalised = student.absent or (student.points and late and late.percent and not late.extended)
    if terms.has_stray_extension and is_penalised:
        yield Doubt("extension")

"""A student's grade, the arithmetic behind it and what an instructor decided, as results.json holds them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from grader.results import ExerciseResult, Override
from grader.submission import FileNote

FORMAT = 1


@dataclass(frozen=True)
class Adjustment:
    """A bonus or a penalty, which applies to whatever the grade turns out to be."""

    kind: Literal["add", "scale"]
    amount: float
    reason: str
    stale: bool = False  # it adds to a grade that was on another scale then
    maximum: float | None = None  # of the grade, when it was given


@dataclass(frozen=True)
class Lateness:
    """What the late rule makes of one student's time."""

    due: str  # their own deadline, in ISO 8601
    extended: bool
    days: int
    percent: float  # of the grade, that is taken off


@dataclass(frozen=True)
class Step:
    """One line of the arithmetic that leads to a grade.

    points    The exercises add up to `amount`, which is out of the student's `max_points`.
    out_of    Scaled to a maximum of `amount`.
    late      `amount` percent is taken off.
    override  The instructor set `amount`, in place of the three above.
    absent    Nothing was handed in, which the policy makes a zero.
    scale     Multiplied by `amount`.
    add       `amount` is added. It may be negative.
    floor     Raised to zero.
    """

    kind: Literal["points", "out_of", "late", "override", "absent", "scale", "add", "floor"]
    amount: float
    result: float  # the grade so far
    reason: str = ""  # in the instructor's words


@dataclass(frozen=True)
class Doubt:
    """One reason why a grade is provisional.

    undecided   The exercise `subject` has no score.
    override    The override of the exercise `subject`, or of the total if it is empty, no longer fits.
    adjustment  The adjustment whose reason is `subject` no longer fits.
    file        The flagged file `subject` may hold answers to exercises that are not started.
    lost        An earlier submission had work in the module `subject`, and this one has none.
    older       The work seems to be an earlier attempt than one that was graded before.
    unset       No exercise is started, but the module `subject` has answers to some that are not set.
    time        The late rule needs to know when the work came.
    extension   There is a late penalty or a zero for absence, and an extension whose id is nobody's.
    unstarted   Nobody in the class started some module.
    unclaimed   The student seems absent, but there is work that belongs to nobody on the roster.
    """

    kind: Literal[
        "undecided", "override", "adjustment", "file", "lost", "older", "unset",
        "time", "extension", "unstarted", "unclaimed",
    ]  # fmt: skip
    subject: str = ""


ChangeKind = Literal["override", "add", "scale", "time", "seen", "choice", "enrolled", "id", "left out"]


@dataclass(frozen=True)
class Change:
    """Something that the instructor or an assistant decided. The latest of each kind and subject is in force."""

    student: str  # empty for the class
    kind: ChangeKind
    subject: str  # an exercise, an adjustment's reason, a file or a module; empty for the student as a whole
    value: float | str | None  # None withdraws the one before
    reason: str = ""
    by: str = ""
    at: str = ""  # ISO 8601. Empty if it was made before the gradebook kept a history
    replaced: float | str | None = None
    maximum: float | None = None  # that the value was given out of
    work: str = ""  # the digest of the work that it was made for
    # For an override, the digests of the files that a person had to read in that work.
    flagged: list[str] | None = None
    # For a total or a file that was seen, the exercises that carried points.
    counted: list[str] | None = None

    def covers(self, exercises: Iterable[str]) -> bool:
        """Whether all these exercises counted when it was decided."""
        return self.counted is None or set(exercises).issubset(self.counted)

    def to_json(self) -> dict[str, Any]:
        private = ("student", "work", "flagged", "counted")
        return {key: value for key, value in vars(self).items() if key not in private}


@dataclass(frozen=True)
class StudentResult:
    id: str
    max_score: float  # what `score` is out of
    exercises: tuple[ExerciseResult, ...] = ()
    reason: str | None = None  # why the student's work was not graded
    name: str = ""
    submitted_at: str | None = None
    late: bool | None = None
    files: tuple[FileNote, ...] = ()
    override: Override | None = None  # of the total
    scaled_from: float | None = None  # the exercises' points, if they differ from max_score
    lateness: Lateness | None = None  # None without a late rule, or without a time
    adjustments: tuple[Adjustment, ...] = ()
    absent: bool = False  # on the roster, and handed in nothing
    zero_if_absent: bool = False
    questions: tuple[Doubt, ...] = ()  # the doubts that the fields above do not show
    seen: tuple[str, ...] = ()  # the flagged files that the instructor has looked at
    history: tuple[Change, ...] = ()
    remedy: str = ""  # what the instructor can do about `reason`. Students are not shown it
    group: str = ""

    @property
    def status(self) -> Literal["graded", "not graded"]:
        return "graded" if self.steps else "not graded"

    @property
    def max_points(self) -> float:
        return self.max_score if self.scaled_from is None else self.scaled_from

    @cached_property
    def points(self) -> float | None:
        """The sum of the exercises' scores."""
        if self.reason is not None:
            return None
        return round(sum((exercise.score or 0.0 for exercise in self.exercises), 0.0), 2)

    @property
    def score(self) -> float | None:
        """The grade."""
        return self.steps[-1].result if self.steps else None

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """How the grade comes about. Each line is rounded to 0.01, so that the next can be checked by hand."""
        if self.override:
            steps = [Step("override", self.override.score, self.override.score, self.override.reason)]
        elif not (steps := self.earned()):
            return ()
        for adjustment in sorted(self.adjustments, key=lambda adjustment: adjustment.kind == "add"):
            before, amount = _exact(steps[-1].result), _exact(adjustment.amount)
            result = before + amount if adjustment.kind == "add" else before * amount
            steps.append(Step(adjustment.kind, adjustment.amount, _rounded(result), adjustment.reason))
        if steps[-1].result < 0:
            steps.append(Step("floor", 0.0, 0.0))
        return tuple(steps)

    def earned(self) -> list[Step]:
        """The steps that an override of the total stands in for. There are none if the work was not graded."""
        if (points := self.points) is None:
            return [Step("absent", 0.0, 0.0)] if self.absent and self.zero_if_absent else []
        steps = [Step("points", points, points)]
        if self.scaled_from:
            scaled = _exact(points) * _exact(self.max_score) / _exact(self.scaled_from)
            steps.append(Step("out_of", self.max_score, _rounded(scaled)))
        if self.lateness and self.lateness.percent:
            kept = _exact(steps[-1].result) * (100 - _exact(self.lateness.percent)) / 100
            steps.append(Step("late", self.lateness.percent, _rounded(kept)))
        return steps

    @property
    def undecided(self) -> list[ExerciseResult]:
        """The exercises that carry points and have no score yet."""
        return [result for result in self.exercises if result.score is None and result.max_score > 0]

    @cached_property
    def unreadable(self) -> dict[str, FileNote]:
        """By exercise, the flagged file that left it undecided."""
        return {
            result.id: note
            for note in self.files
            if note.module
            for result in self.exercises
            if result.status == "undecided" and result.module == note.module
        }

    @property
    def flags(self) -> list[FileNote]:
        """The flagged files that have not been seen, apart from those that undecided exercises speak for."""
        flagged = [note for note in self.files if note.fate == "flagged" and note.path not in self.seen]
        return [note for note in flagged if note not in self.unreadable.values()]

    @cached_property
    def doubts(self) -> tuple[Doubt, ...]:
        """What the instructor must settle before the grade is final. Setting the total settles the work."""
        if not self.steps:
            return ()
        if self.override:
            doubts = [Doubt("override")] if self.override.stale else []
        else:
            doubts = [Doubt("undecided", result.id) for result in self.undecided]
            doubts += [Doubt("override", r.id) for r in self.exercises if r.override and r.override.stale]
            doubts += self.questions
        return (*doubts, *(Doubt("adjustment", a.reason) for a in self.adjustments if a.stale))

    @property
    def provisional(self) -> bool:
        return bool(self.doubts)

    @property
    def may_be_on_time(self) -> bool:
        """Whether the late rule waits for a time, and the platform has not called the work late."""
        return Doubt("time") in self.doubts and not self.late

    def to_json(self) -> dict[str, Any]:
        """The student's fields in results.json, apart from the exercises, whose JSON the gradebook keeps."""
        return {
            "id": self.id,
            "name": self.name,
            "status": self.status,
            "score": self.score,
            "max_score": self.max_score,
            "points": self.points,
            "max_points": self.max_points,
            "steps": [vars(step) for step in self.steps],
            "provisional": self.provisional,
            "doubts": [vars(doubt) for doubt in self.doubts],
            "reason": self.reason,
            "remedy": self.remedy,
            "group": self.group,
            "absent": self.absent,
            "submitted_at": self.submitted_at,
            "late": self.late,
            "lateness": self.lateness and vars(self.lateness),
            "override": self.override and self.override.to_json(),
            "adjustments": [vars(adjustment) for adjustment in self.adjustments],
            "history": [change.to_json() for change in self.history],
            "files": [
                {key: value for key, value in vars(note).items() if key not in ("unset", "module")}
                for note in self.files
            ],
        }


def _exact(number: float) -> Decimal:
    """The number as it was written, so that 1.005 is not just under 1.005."""
    return Decimal(repr(number))


def _rounded(number: Decimal) -> float:
    return float(number.quantize(Decimal("0.01"), ROUND_HALF_UP)) + 0.0


@dataclass(frozen=True)
class Move:
    """A total that a run changed. None means not graded."""

    id: str
    before: float | None
    after: float | None


@dataclass(frozen=True)
class FolderFacts:
    """What is known of a folder of results as a whole."""

    out: Path
    versions: Mapping[str, str] = field(default_factory=dict)  # of Python and the libraries
    strays: tuple[FileNote, ...] = ()  # files that belong to no student, unless they have been seen
    moves: tuple[Move, ...] = ()  # in the latest run that changed anything
    unstarted: tuple[str, ...] = ()  # modules that nobody started
    unlisted: tuple[str, ...] = ()  # ids of submissions that are not on the roster
    has_roster: bool = False
    unused_extensions: tuple[str, ...] = ()  # ids that are no student's
    changes: tuple[Change, ...] = ()  # those for the class, and for ids that are not in the results
    similar: Sequence[Mapping[str, Any]] = ()  # see docs/similarity.md
    compared: Mapping[str, int] = field(default_factory=dict)  # submissions, by earlier folder or "" for this
    outdated: Mapping[str, str] = field(default_factory=dict)  # by exported file, the command that renews it

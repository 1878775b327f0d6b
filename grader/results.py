"""Verdicts, as the judge makes them and as results.json holds them."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypedDict

from grader.submission import FileNote

FORMAT = 1

Status = Literal["passed", "failed", "not started", "undecided"]


class PathsExhibit(TypedDict):
    """One coordinate of a wrong path beside the expected one. None stands for a value that is not finite."""

    kind: Literal["paths"]
    yours: list[float | None]
    expected: list[float | None]


class ProofLine(TypedDict):
    latex: str
    mathml: str  # the content of a <math> element, with all of the student's text escaped
    rule: str  # empty for the start
    valid: bool | None  # None when checking stopped before this line


class ProofExhibit(TypedDict):
    kind: Literal["proof"]
    lines: list[ProofLine]


Exhibit = PathsExhibit | ProofExhibit


class CheckResult(TypedDict):
    title: str
    status: Literal["passed", "failed", "skipped", "undecided"]


@dataclass(frozen=True)
class Override:
    score: float
    reason: str
    stale: bool = False  # the submission, or the maximum, has changed since


@dataclass(frozen=True)
class ExerciseResult:
    id: str
    status: Status
    score: float | None  # None when undecided; the override's score when there is one
    max_score: float
    feedback: str = ""  # plain text for a fixed-width font, in the student's language
    mistake: str | None = None  # a short English name, the same for all who make this mistake
    line: int | None = None  # in the source of the exercise's module
    checks: tuple[CheckResult, ...] = ()
    exhibit: Exhibit | None = None
    output: str = ""  # the start of what a failing function printed
    fix_first: str | None = None  # an exercise that this one calls, and that has not passed
    override: Override | None = None

    @property
    def module(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        return self.id.partition(".")[2]

    @property
    def is_machine_fault(self) -> bool:
        """Whether no check could be run, so that another try may decide it."""
        return self.status == "undecided" and not self.checks

    def to_json(self) -> dict[str, Any]:
        """Without the exhibit, which is for pages."""
        data = {**vars(self), "override": self.override and vars(self.override)}
        del data["exhibit"]
        return data

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        override = data["override"] and Override(**data["override"])
        return cls(**{**data, "checks": tuple(data["checks"]), "override": override})


@dataclass(frozen=True)
class StudentResult:
    id: str
    max_score: float
    exercises: tuple[ExerciseResult, ...] = ()
    reason: str | None = None  # why the student was not graded
    name: str = ""
    submitted_at: str | None = None
    late: bool | None = None
    files: tuple[FileNote, ...] = ()
    override: Override | None = None  # of the total

    @property
    def status(self) -> Literal["graded", "not graded"]:
        return "graded" if self.reason is None or self.override else "not graded"

    @property
    def score(self) -> float | None:
        if self.override:
            return self.override.score
        if self.reason is not None:
            return None
        return round(sum((exercise.score or 0.0 for exercise in self.exercises), 0.0), 2)

    @property
    def undecided(self) -> list[ExerciseResult]:
        """The exercises that carry points and have no score yet."""
        return [result for result in self.exercises if result.score is None and result.max_score > 0]

    @property
    def provisional(self) -> bool:
        """Whether the total leaves out an exercise that the instructor has still to decide."""
        return not self.override and bool(self.undecided)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "status": self.status,
            "score": self.score,
            "max_score": self.max_score,
            "provisional": self.provisional,
            "reason": self.reason,
            "submitted_at": self.submitted_at,
            "late": self.late,
            "override": self.override and vars(self.override),
            "files": [vars(note) for note in self.files],
            "exercises": [exercise.to_json() for exercise in self.exercises],
        }


@dataclass(frozen=True)
class Move:
    """A total that a run changed. None means not graded."""

    id: str
    before: float | None
    after: float | None

"""The result of one exercise, as the judge makes it and as results.json holds it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired, Self, TypedDict

from grader.feedback import Feedback

Status = Literal["passed", "failed", "not started", "undecided"]


class PathsExhibit(TypedDict):
    """One coordinate of a wrong path beside the expected one. None stands for a value that is not finite."""

    kind: Literal["paths"]
    yours: list[float | None]
    expected: list[float | None]


class ProofLine(TypedDict):
    latex: str
    mathml: str  # the content of a <math> element, with all of the student's text escaped
    rule: str  # as the checker found it; empty for the first line of a chain, and for one that is not valid
    valid: bool | None  # None when the line was not decided
    relation: NotRequired[str]  # to the line before: "=", "<=", "<", ">=" or ">"; empty where a chain begins
    note: NotRequired[str]  # a remark that costs nothing


class ProofExhibit(TypedDict):
    kind: Literal["proof"]
    lines: list[ProofLine]


Exhibit = PathsExhibit | ProofExhibit


def relation_signs(proof: ProofExhibit) -> list[str]:
    """The sign that stands before each line. Results that were stored without signs hold one chain of equations."""
    relations = (line.get("relation", "=" if number else "") for number, line in enumerate(proof["lines"]))
    return [{"<=": "≤", ">=": "≥"}.get(relation, relation) for relation in relations]


class CheckResult(TypedDict):
    title: str
    status: Literal["passed", "failed", "skipped", "undecided"]


@dataclass(frozen=True)
class Override:
    """A score that the instructor set. It is never clamped or scaled."""

    score: float
    reason: str
    stale: bool = False  # the work or the maximum has changed since, or a total has more exercises to cover
    maximum: float | None = None  # what it was given out of
    computed: float | None = None  # what would stand in its place without it, if anything

    def to_json(self) -> dict[str, Any]:
        return {"score": self.score, "reason": self.reason, "stale": self.stale}


@dataclass(frozen=True)
class ExerciseResult:
    id: str
    status: Status
    score: float | None  # None when undecided; the override's score when there is one
    max_score: float
    feedback: Feedback = field(default_factory=Feedback)
    mistake: str | None = None  # a short English name, the same for all who make this mistake
    line: int | None = None  # in the source of the exercise's module
    checks: tuple[CheckResult, ...] = ()
    exhibit: Exhibit | None = None
    output: str = ""  # the start of what a failing function printed
    fix_first: str | None = None  # an exercise that this one calls, and that has not passed
    override: Override | None = None
    share: float | None = None  # of the points that a failure earned, before rounding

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

    def out_of(self, points: float) -> Self | None:
        """The same verdict for an exercise worth other points, or None if it must be judged again."""
        if points == self.max_score:
            return self
        if self.status != "failed":
            score = {"passed": points, "not started": 0.0}.get(self.status)
        elif self.share is None:
            return None
        else:
            score = partial_score(points, self.share)
        return replace(self, score=score, max_score=points)

    def to_json(self) -> dict[str, Any]:
        """The result as results.json has it: without the exhibit, which is for pages."""
        data = {**vars(self), "override": self.override and self.override.to_json()}
        del data["exhibit"]
        return {**data, "feedback": self.feedback.text(), "findings": self.feedback.to_json()}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        override = data["override"] and Override(**data["override"])
        fields = dict(data)
        # The first release kept only the text.
        fields["feedback"] = Feedback.from_json(fields.pop("findings", {"cause": data["feedback"]}))
        return cls(**{**fields, "checks": tuple(data["checks"]), "override": override})


def partial_score(points: float, share: float) -> float:
    """A share of the points, rounded down so that a failure never reaches full marks."""
    return math.floor(points * share * 100 + 1e-9) / 100

"""What the instructor needs to know about a class, gathered in one pass over its results."""

import shlex
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.results import StudentResult
from grader.submission import FileNote
from grader.text import one_line, points

BANDS = 10


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    name: str
    score: float | None
    provisional: bool
    overridden: bool
    passed: int
    failed: int
    not_started: int
    submitted_at: str | None
    late: bool | None

    @property
    def standing(self) -> str:
        if self.score is None:
            return "not graded"
        return "provisional" if self.provisional else "overridden" if self.overridden else ""


@dataclass(frozen=True, slots=True)
class Concern:
    detail: str
    student: str | None = None
    name: str = ""
    exercise: str | None = None
    path: str | None = None


@dataclass
class Concerns:
    """Everything of one kind that needs the instructor."""

    title: str
    advice: str
    overridable: bool = False
    items: list[Concern] = field(default_factory=list)


@dataclass
class Tally:
    """How the class did on one exercise."""

    id: str
    statuses: Counter[str] = field(default_factory=Counter)
    earned: float = 0.0
    possible: float = 0.0

    @property
    def share(self) -> float:
        return self.earned / self.possible


@dataclass
class Ignored:
    """The files that were ignored for one reason."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


class Summary:
    """Keeps a small row for each student, and none of their feedback."""

    def __init__(self, students: Iterable[StudentResult], strays: Sequence[FileNote]) -> None:
        self.rows: list[Row] = []
        self.mistakes: Counter[tuple[str, str]] = Counter()
        self.ignored: dict[str, Ignored] = {}
        self._tallies: dict[str, Tally] = {}
        self._not_graded = Concerns(
            "Not graded", "Remove the cause and grade again, or set the total yourself.", overridable=True
        )
        self._undecided = Concerns(
            "Undecided",
            "The grader could not tell. The total is provisional until you give the exercise a score.",
            overridable=True,
        )
        self._stale = Concerns(
            "Overrides to confirm",
            "The work or its points changed after your override, which still counts. Give it again to confirm it.",
            overridable=True,
        )
        self._flagged = Concerns("Flagged files", "Check that the right work was graded.")
        self._strays = Concerns(
            "Files that belong to no student",
            "If one is a student's work, put it with their submission and grade again.",
        )
        for student in students:
            self._add_row(student)
            self._add_concerns(student)
        for note in strays:
            if note.fate == "ignored":
                self._ignore(note.reason, note.path)
            else:
                self._strays.items.append(Concern(one_line(note.reason), path=note.path))

    @property
    def concerns(self) -> list[Concerns]:
        kinds = (self._not_graded, self._undecided, self._stale, self._flagged, self._strays)
        return [kind for kind in kinds if kind.items]

    @cached_property
    def scores(self) -> list[float]:
        """The final totals, in order. A provisional one would pull the figures down."""
        return sorted(row.score for row in self.rows if row.score is not None and not row.provisional)

    @property
    def spread(self) -> dict[str, float]:
        if not self.scores:
            return {}
        return {
            "median": statistics.median(self.scores),
            "mean": round(statistics.fmean(self.scores), 1),
            "lowest": self.scores[0],
            "highest": self.scores[-1],
        }

    @property
    def hardest(self) -> list[Tally]:
        """The exercises where points were lost, from the smallest share earned."""
        lossy = [tally for tally in self._tallies.values() if tally.earned < tally.possible]
        return sorted(lossy, key=lambda tally: (tally.share, -tally.statuses["failed"]))

    def bands(self, max_score: float) -> list[int]:
        """How many totals fall in each tenth of the maximum. The last includes full marks."""
        counts = [0] * BANDS
        for score in self.scores:
            band = int(round(BANDS * score / max_score, 6)) if max_score else 0
            counts[min(max(band, 0), BANDS - 1)] += 1
        return counts

    def _add_row(self, student: StudentResult) -> None:
        statuses = []
        for result in student.exercises:
            # A mistake inherited from another exercise is counted there.
            if result.mistake and result.status == "failed" and not result.fix_first:
                self.mistakes[result.id, result.mistake] += 1
            if result.max_score > 0 and result.score is not None:
                statuses.append(result.status)
                tally = self._tallies.get(result.id) or self._tallies.setdefault(result.id, Tally(result.id))
                tally.statuses[result.status] += 1
                tally.earned += result.score
                tally.possible += result.max_score
        self.rows.append(
            Row(
                id=student.id,
                name=student.name,
                score=student.score,
                provisional=student.provisional,
                overridden=bool(student.override) or any(result.override for result in student.exercises),
                passed=statuses.count("passed"),
                failed=statuses.count("failed"),
                not_started=statuses.count("not started"),
                submitted_at=student.submitted_at,
                late=student.late,
            )
        )

    def _add_concerns(self, student: StudentResult) -> None:
        def add(kind: Concerns, detail: str, exercise: str | None = None, path: str | None = None) -> None:
            kind.items.append(Concern(one_line(detail), student.id, student.name, exercise, path))

        if student.status == "not graded":
            add(self._not_graded, student.reason or "")
        elif student.provisional:
            for result in student.undecided:
                add(self._undecided, result.feedback, result.id)
        overrides = [(None, student.override), *((r.id, r.override) for r in student.exercises if r.override)]
        for exercise, override in overrides:
            if override and override.stale:
                add(self._stale, f"You gave {points(override.score)}: {override.reason}", exercise)
        for note in student.files:
            if note.fate == "flagged":
                add(self._flagged, note.reason, path=note.path)
            elif note.fate == "ignored":
                self._ignore(note.reason, f"{student.id}: {note.path}")

    def _ignore(self, reason: str, example: str) -> None:
        ignored = self.ignored.setdefault(reason, Ignored())
        ignored.count += 1
        if len(ignored.examples) < 3:
            ignored.examples.append(one_line(example, 100))


def override_command(student: str, exercise: str | None, options: Sequence[str] = ()) -> str:
    """The command that settles a concern, safe to paste into a shell whatever the student's id is."""
    subject = [student, exercise] if exercise else [student]
    options = ["--score", "N", "--reason", "TEXT", *options]
    arguments = [*options, "--", *subject] if student.startswith("-") else [*subject, *options]
    return shlex.join(["grader", "override", *arguments])

"""A class in figures: a row for each student, the spread of the totals, and the ignored files."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.grades import StudentResult
from grader.report.losses import outcome
from grader.submission import FileNote
from grader.text import one_line

BANDS = 10


@dataclass(frozen=True, slots=True)
class StudentRow:
    id: str
    name: str
    score: float | None
    provisional: bool
    overridden: bool
    passed: int
    failed: int
    not_started: int
    submitted_at: str | None
    late: bool
    adjusted: bool
    absent: bool
    group: str

    @property
    def standing(self) -> str:
        if self.score is None:
            return "not graded"
        return "provisional" if self.provisional else "overridden" if self.overridden else ""


@dataclass
class Ignored:
    """The files that were ignored for one reason."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


class ClassSummary:
    """Keeps a small row for each student, and none of their feedback."""

    def __init__(self, students: Iterable[StudentResult], strays: Sequence[FileNote]) -> None:
        self.rows: list[StudentRow] = []
        self.ignored: dict[str, Ignored] = {}
        for student in students:
            self._add_row(student)
            self._add_ignored(student.files, f"{student.id}: ")
        self._add_ignored(strays)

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
            "mean": round(statistics.fmean(self.scores), 2),
            "lowest": self.scores[0],
            "highest": self.scores[-1],
        }

    def bands(self, max_score: float) -> list[int]:
        """How many totals fall in each tenth of the maximum. The last includes full marks."""
        counts = [0] * BANDS
        for score in self.scores:
            band = int(round(BANDS * score / max_score, 6)) if max_score else 0
            counts[min(max(band, 0), BANDS - 1)] += 1
        return counts

    def _add_row(self, student: StudentResult) -> None:
        statuses = [outcome(result) for result in student.exercises if result.max_score > 0]
        self.rows.append(
            StudentRow(
                id=student.id,
                name=student.name,
                score=student.score,
                provisional=student.provisional,
                overridden=bool(student.override) or any(result.override for result in student.exercises),
                passed=statuses.count("passed"),
                failed=statuses.count("failed"),
                not_started=statuses.count("not started"),
                submitted_at=student.submitted_at,
                late=bool(student.late),
                adjusted=bool(student.adjustments),
                absent=student.absent,
                group=student.group,
            )
        )

    def _add_ignored(self, notes: Iterable[FileNote], prefix: str = "") -> None:
        for note in notes:
            if note.fate == "ignored":
                ignored = self.ignored.setdefault(note.reason, Ignored())
                ignored.count += 1
                if len(ignored.examples) < 3:
                    ignored.examples.append(one_line(prefix + note.path, 100))

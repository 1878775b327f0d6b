"""A class in figures: a row for each student, the spread of the totals, and the ignored files."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from grader.grades import StudentResult
from grader.report.losses import outcome
from grader.submission import FileNote
from grader.text import one_line

BANDS = 10
_COUNTED = ("passed", "failed", "not started")


class StudentRow(NamedTuple):
    student: StudentResult
    counts: tuple[int, ...]  # of the exercises with points: passed, failed and not started

    @property
    def standing(self) -> str:
        if self.student.score is None:
            return "not graded"
        is_overridden = self.student.override or any(result.override for result in self.student.exercises)
        return "provisional" if self.student.provisional else "overridden" if is_overridden else ""


@dataclass
class Ignored:
    """The files that were ignored for one reason."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


class ClassSummary:
    def __init__(self, students: Iterable[StudentResult], strays: Sequence[FileNote]) -> None:
        self.rows: list[StudentRow] = []
        self.ignored: dict[str, Ignored] = {}
        for student in students:
            outcomes = [outcome(result) for result in student.exercises if result.max_score > 0]
            self.rows.append(StudentRow(student, tuple(map(outcomes.count, _COUNTED))))
            self._add_ignored(student.files, f"{student.id}: ")
        self._add_ignored(strays)

    @cached_property
    def scores(self) -> list[float]:
        """The final totals, in order. A provisional one would pull the figures down."""
        return sorted(s.score for s, _counts in self.rows if s.score is not None and not s.provisional)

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

    def _add_ignored(self, notes: Iterable[FileNote], prefix: str = "") -> None:
        for note in notes:
            if note.fate == "ignored":
                ignored = self.ignored.setdefault(note.reason, Ignored())
                ignored.count += 1
                if len(ignored.examples) < 3:
                    ignored.examples.append(one_line(prefix + note.path, 100))

"""What the gradebook keeps of one student's work, before anything that the instructor decided."""

import hashlib
import json
import zlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from grader.i18n import _
from grader.results import ExerciseResult
from grader.submission import DATA, FileNote, Source, Submission

_PARTICULARS = ("id", "name", "submitted_at", "late")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def work_digest(submission: Submission) -> str:
    """Changes with the code that was handed in, or with the files' names if there is no code.

    Overrides are tied to it, so it must not depend on the settings or on the wording of a message.
    """
    sources = submission.sources.items()
    code = sorted((module, source.text) for module, source in sources if not module.startswith(DATA))
    return digest(code or sorted(note.path for note in submission.files))


def version(submission: Submission) -> str:
    """Tells one upload from another, even if a student goes back to their earlier code."""
    return digest(work_digest(submission), submission.submitted_at)


@dataclass(frozen=True)
class Receipt:
    """The little that is needed of every student at once."""

    work: str  # see work_digest
    absent: bool = False
    is_graded: bool = False
    origin: str = ""  # the path that this work first came from
    # Digests of what the results were made with, and from. They are empty if the results must be made again.
    checks: str = ""
    submission: str = ""
    started: list[str] = field(default_factory=list)  # modules
    started_before: list[str] = field(default_factory=list)  # in the student's earlier submissions
    group_flags: list[str] = field(default_factory=list)  # files of a group whose other members are unknown
    replaced: list[str] = field(default_factory=list)  # versions that a repair or a late file has replaced


class StoredRow(NamedTuple):
    """A record as it is saved. Workers make these, so that saving is quick."""

    id: str
    entry: str
    summary: str
    details: bytes


@dataclass(frozen=True)
class Record:
    submission: Submission
    entry: Receipt
    results: dict[str, ExerciseResult] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)  # of the checks that gave each result
    reason: str | None = None  # why there are no results

    @classmethod
    def of_absentee(cls, id: str) -> Self:
        submission = Submission(id, problem=_("Nothing was handed in."))
        return cls(submission, Receipt(work_digest(submission), absent=True), reason=submission.problem)

    def row(self) -> StoredRow:
        submission = self.submission
        summary = {
            **{key: getattr(submission, key) for key in _PARTICULARS},
            "files": [vars(note) for note in submission.files],
            "remedy": submission.remedy,
            "group": submission.group,
            "reason": self.reason,
            "exercises": [result.to_json() for result in self.results.values()],
        }
        details = {
            "sources": {module: vars(source) for module, source in submission.sources.items()},
            "problem": submission.problem,
            "exhibits": {id: result.exhibit for id, result in self.results.items() if result.exhibit},
            "fingerprints": self.fingerprints,
        }
        packed = zlib.compress(json.dumps(details).encode(), 1)
        return StoredRow(submission.id, json.dumps(vars(self.entry)), json.dumps(summary), packed)

    @classmethod
    def from_row(cls, row: StoredRow, *, whole: bool = True) -> Self:
        """Read a saved record. Unless `whole`, it has no code, exhibits or fingerprints, which is much quicker."""
        summary = json.loads(row.summary)
        details: dict[str, Any] = json.loads(zlib.decompress(row.details)) if whole else {}
        submission = Submission(
            **{key: summary[key] for key in _PARTICULARS},
            files=tuple(FileNote(**note) for note in summary["files"]),
            sources={module: Source(**source) for module, source in details.get("sources", {}).items()},
            problem=details.get("problem"),
            remedy=summary.get("remedy", ""),
            group=summary.get("group", ""),
        )
        exhibits = details.get("exhibits", {})
        results = {
            data["id"]: ExerciseResult.from_json({**data, "exhibit": exhibits.get(data["id"])})
            for data in summary["exercises"]
        }
        entry = Receipt(**json.loads(row.entry))
        return cls(submission, entry, results, details.get("fingerprints", {}), summary["reason"])


def started_modules(results: dict[str, ExerciseResult]) -> list[str]:
    return sorted({result.module for result in results.values() if result.status != "not started"})

"""What the gradebook keeps of one student's work, before anything that the instructor decided."""

import hashlib
import json
import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, Self

from grader.feedback import Feedback
from grader.i18n import _
from grader.results import ExerciseResult, Status
from grader.submission import DATA, FileNote, Source, Submission

_PARTICULARS = ("id", "name", "submitted_at", "late")
_EXERCISES = ', "exercises": [\n'


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def work_digest(submission: Submission) -> str:
    """A digest of the code that was handed in, or of the files' names if there is no code.

    Overrides are tied to it, so it must not depend on the settings or on the wording of a message.
    """
    sources = submission.sources.items()
    code = sorted((module, source.text) for module, source in sources if not module.startswith(DATA))
    return digest(code or sorted(note.path for note in submission.files))


def version(submission: Submission) -> str:
    """A digest that tells one upload from another, even if a student goes back to their earlier code."""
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
    written_instead: list[str] = field(default_factory=list)  # modules, if nothing that is set is started
    group_flags: list[str] = field(default_factory=list)  # files of a group whose other members are unknown
    replaced: list[str] = field(default_factory=list)  # versions that a repair or a late file has replaced
    outdone: list[str] = field(default_factory=list)  # versions that another download has replaced
    latest_rank: float = 0  # of the latest attempt that has been seen: see attempt_rank
    seems_older: bool = False  # than work that was graded before it


class StoredRow(NamedTuple):
    """A record as it is saved. Workers make these, so that saving is quick."""

    id: str
    receipt_json: str
    summary: str  # JSON. Its first line holds all but the exercises, which have a line each
    details: bytes

    def receipt(self) -> Receipt:
        return Receipt(**json.loads(self.receipt_json))

    def exercise_texts(self) -> list[str]:
        """Each exercise's result as JSON, in the record's order. results.json takes them over without parsing."""
        return [line.removeprefix(",") for line in self.summary.split("\n")[1:-1]]


@dataclass(frozen=True)
class Record:
    submission: Submission
    receipt: Receipt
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
            "brief": [_in_brief(result) for result in self.results.values()],
        }
        exercises = ",".join(
            f"{json.dumps(r.to_json(), ensure_ascii=False)}\n" for r in self.results.values()
        )
        text = json.dumps(summary).removesuffix("}") + _EXERCISES + exercises + "]}"
        details = {
            "sources": {module: vars(source) for module, source in submission.sources.items()},
            "problem": submission.problem,
            "exhibits": {id: result.exhibit for id, result in self.results.items() if result.exhibit},
            "fingerprints": self.fingerprints,
        }
        packed = zlib.compress(json.dumps(details).encode(), 1)
        return StoredRow(submission.id, json.dumps(vars(self.receipt)), text, packed)

    @classmethod
    def from_row(cls, row: StoredRow, *, whole: bool = True) -> Self:
        """Read a saved record. Unless `whole`, it has only what the grade and the report need, which is quicker."""
        summary = json.loads(row.summary if whole else row.summary[: row.summary.index(_EXERCISES)] + "}")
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
        if whole:
            results = {
                data["id"]: ExerciseResult.from_json({**data, "exhibit": exhibits.get(data["id"])})
                for data in summary["exercises"]
            }
        else:
            results = {brief[0]: _from_brief(*brief) for brief in summary["brief"]}
        return cls(submission, row.receipt(), results, details.get("fingerprints", {}), summary["reason"])


def _in_brief(result: ExerciseResult) -> tuple[object, ...]:
    """What the class's files need of a result. Of a failure's feedback, that is only the cause."""
    cause = result.feedback.text() if result.status == "undecided" else result.feedback.cause
    return result.id, result.status, result.score, result.max_score, cause, result.mistake, result.fix_first


# Most students' brief results are equal, so one object serves them all and memory stays flat.
@cache
def _from_brief(
    id: str,
    status: Status,
    score: float | None,
    maximum: float,
    cause: str,
    mistake: str | None,
    first: str | None,
) -> ExerciseResult:
    return ExerciseResult(id, status, score, maximum, Feedback(cause), mistake, fix_first=first)


def started_modules(results: dict[str, ExerciseResult]) -> list[str]:
    return sorted({result.module for result in results.values() if result.status != "not started"})

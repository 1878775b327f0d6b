"""The gradebook: one SQLite file in the output folder. docs/results.md gives its format."""

import json
import pickle
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from grader.course import Course, Exercise, default_root
from grader.errors import UserError
from grader.policy import read_policy
from grader.results import ExerciseResult, Move, Override, StudentResult
from grader.submission import FileNote, Source, Submission
from grader.text import visible

FORMAT = 1
FILE_NAME = "gradebook.sqlite"
TOTAL = ""  # stands for the exercise in an override of the total

_SCHEMA = f"""
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (fingerprint TEXT PRIMARY KEY, requests BLOB NOT NULL);
CREATE TABLE students (
    id TEXT PRIMARY KEY,
    present INTEGER NOT NULL,  -- in the latest run
    stamp TEXT NOT NULL,       -- of all that went into the results; empty if they must be made again
    digest TEXT NOT NULL,      -- of the submission
    reported TEXT,             -- the total, as JSON, when a run last finished
    summary TEXT NOT NULL,     -- JSON
    details BLOB NOT NULL      -- compressed JSON
);
CREATE TABLE overrides (
    student TEXT NOT NULL, exercise TEXT NOT NULL, score REAL NOT NULL, reason TEXT NOT NULL,
    digest TEXT NOT NULL,      -- of the submission that it was made for
    maximum REAL NOT NULL,     -- the points that it was made out of
    PRIMARY KEY (student, exercise)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

# By exercise: the override, and the submission's digest and the maximum that it was made for.
Overrides = Mapping[str, tuple[Override, tuple[str, float]]]


class Row(NamedTuple):
    id: str
    stamp: str
    digest: str
    summary: str
    details: bytes


@dataclass(frozen=True)
class Record:
    """All that is kept of one student, before overrides."""

    submission: Submission
    results: dict[str, ExerciseResult] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)  # of the checks that gave each result
    reason: str | None = None  # why there are no results

    def result(self, course: Course, overrides: Overrides) -> StudentResult:
        return _assemble(course, self._summary(), self.results, self.submission.digest, overrides)

    def row(self, stamp: str) -> Row:
        """Ready to be saved. Workers do this, so that saving is quick."""
        summary = {**self._summary(), "exercises": [result.to_json() for result in self.results.values()]}
        details = {
            "sources": {module: vars(source) for module, source in self.submission.sources.items()},
            "problem": self.submission.problem,
            "exhibits": {id: result.exhibit for id, result in self.results.items() if result.exhibit},
            "fingerprints": self.fingerprints,
        }
        packed = zlib.compress(json.dumps(details).encode(), 1)
        return Row(self.submission.id, stamp, self.submission.digest, json.dumps(summary), packed)

    def _summary(self) -> dict[str, Any]:
        return {**self.submission.particulars, "reason": self.reason}


class Gradebook:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._db = folder, connection

    def __getitem__(self, key: str) -> Any:
        """A setting of the run, or None."""
        found = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(found[0]) if found else None

    def __setitem__(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    @property
    def seed(self) -> int:
        return int(self["seed"])

    @property
    def strays(self) -> list[FileNote]:
        return [FileNote(**note) for note in self["strays"] or []]

    @cached_property
    def course(self) -> Course:
        """The course as the latest run had it, whatever has become of its files."""
        data = self["course"]
        if data is None:
            raise UserError(f"Nothing has been graded into {self.folder} yet.")
        lists = {key: tuple(Exercise(**entry) for entry in data[key]) for key in ("exercises", "offered")}
        names = {key: tuple(data[key]) for key in ("libraries", "support")}
        names["policy"] = read_policy(data.get("policy", {}), self.folder)  # type: ignore[assignment]
        course = Course(**{**data, **lists, **names, "root": Path(data["root"] or default_root())})
        course.activate()
        return course

    def begin_run(
        self, course: Course, seed: int, ids: Sequence[str], layout: str, strays: Sequence[FileNote]
    ) -> None:
        """Students who are not in this run keep their rows and overrides, but leave the results."""
        root = None if course.root == default_root() else str(course.root)
        settings = {
            "course": {**asdict(course), "root": root, "policy": course.policy.settings},
            "seed": seed,
            "ids": sorted(ids),
            "layout": layout,
            "strays": [vars(note) for note in strays],
        }
        with self._transaction():
            for key, value in settings.items():
                if json.dumps(self[key]) != json.dumps(value):
                    self[key] = value
                    self["published"] = self["finished"] = False
            self._db.execute(
                "UPDATE students SET present = NOT present WHERE present != (id IN (SELECT value FROM json_each(?)))",
                (json.dumps(ids),),
            )
        self.course = course

    def cases(self, fingerprints: Mapping[str, str]) -> dict[str, list[bytes]]:
        """By exercise, the requests that were drawn for these checks."""
        query = "SELECT requests FROM cases WHERE fingerprint = ?"
        rows = {
            id: self._db.execute(query, (fingerprint,)).fetchone() for id, fingerprint in fingerprints.items()
        }
        return {id: pickle.loads(row[0]) for id, row in rows.items() if row}

    def save_cases(self, fingerprint: str, requests: Sequence[bytes]) -> None:
        self._db.execute("REPLACE INTO cases VALUES (?, ?)", (fingerprint, pickle.dumps(list(requests))))

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT id, stamp FROM students"))

    def save(self, row: Row) -> None:
        with self._transaction():
            self["published"] = False
            self._db.execute(
                "INSERT INTO students (id, present, stamp, digest, summary, details) "
                "VALUES (:id, 1, :stamp, :digest, :summary, :details) "
                "ON CONFLICT (id) DO UPDATE "
                "SET stamp = :stamp, digest = :digest, summary = :summary, details = :details",
                row._asdict(),
            )

    def record(self, id: str) -> Record:
        row = self._db.execute(
            "SELECT summary, details FROM students WHERE id = ? AND present", (visible(id),)
        ).fetchone()
        if row is None:
            raise UserError(f"No student in {self.folder} has the id {id!r}. The ids are in grades.csv.")
        summary, details = json.loads(row[0]), json.loads(zlib.decompress(row[1]))
        submission = Submission(
            **_particulars(summary),
            sources={module: Source(**source) for module, source in details["sources"].items()},
            problem=details["problem"],
        )
        results = {
            data["id"]: ExerciseResult.from_json({**data, "exhibit": details["exhibits"].get(data["id"])})
            for data in summary["exercises"]
        }
        return Record(submission, results, details["fingerprints"], summary["reason"])

    def result(self, id: str) -> StudentResult:
        """One student's result, with its exhibits."""
        return self.record(id).result(self.course, self.overrides(id))

    def results(self) -> Iterator[StudentResult]:
        """Everyone in the latest run, by id, without exhibits."""
        for id, digest, text in self._db.execute(
            "SELECT id, digest, summary FROM students WHERE present ORDER BY id"
        ):
            summary = json.loads(text)
            results = {data["id"]: ExerciseResult.from_json(data) for data in summary["exercises"]}
            yield _assemble(self.course, summary, results, digest, self.overrides(id))

    def require_finished(self) -> None:
        if not self["finished"]:
            raise UserError(
                f"The run in {self.folder} did not finish. Repeat its `grader grade` to resume it."
            )

    def overrides(self, student: str) -> Overrides:
        rows = self._db.execute(
            "SELECT exercise, score, reason, digest, maximum FROM overrides WHERE student = ?", (student,)
        )
        return {
            exercise: (Override(score, reason), (digest, most))
            for exercise, score, reason, digest, most in rows
        }

    def set_override(self, student: str, exercise: str, score: float, maximum: float, reason: str) -> None:
        with self._transaction():
            self["published"] = False
            self._db.execute(
                "REPLACE INTO overrides SELECT id, ?, ?, ?, digest, ? FROM students WHERE id = ?",
                (exercise, score, visible(reason), maximum, student),
            )

    def remove_override(self, student: str, exercise: str) -> None:
        with self._transaction():
            self["published"] = False
            query = "DELETE FROM overrides WHERE student = ? AND exercise = ?"
            if not self._db.execute(query, (student, exercise)).rowcount:
                raise UserError("There is no such override to remove.")

    def moves(self, totals: Mapping[str, float | None]) -> list[Move]:
        """How these totals differ from those last reported."""
        rows = self._db.execute("SELECT id, reported FROM students WHERE reported IS NOT NULL ORDER BY id")
        reported = {id: json.loads(total) for id, total in rows if id in totals}
        return [Move(id, before, totals[id]) for id, before in reported.items() if before != totals[id]]

    def not_graded(self) -> set[str]:
        """Those who had no total when the files were last written."""
        return {id for (id,) in self._db.execute("SELECT id FROM students WHERE reported = 'null'")}

    def mark_published(self, totals: Mapping[str, float | None]) -> None:
        with self._transaction():
            self._db.executemany(
                "UPDATE students SET reported = :total WHERE id = :id AND reported IS NOT :total",
                [{"total": json.dumps(total), "id": id} for id, total in totals.items()],
            )
            self["published"] = True

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN")
            yield


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False) -> Iterator[Gradebook]:
    """The gradebook, locked against every other command. Unless it may be created, its run must have finished."""
    path = folder / FILE_NAME
    if create:
        folder.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise UserError(
            f"{folder} holds no gradebook. Name the folder that `grader grade` wrote, with --out DIR."
        )
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "BEGIN EXCLUSIVE; COMMIT;"
            )
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.executescript(_SCHEMA)
            elif version > FORMAT:
                raise UserError(f"{path} has format {version}, from a newer sa-grader. Upgrade to open it.")
            book = Gradebook(folder, connection)
            if not create:
                book.require_finished()
            yield book
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            raise UserError(
                f"Another grader command is using {folder}. Wait until it has finished."
            ) from error
        raise UserError(
            f"Cannot use {path}: {error}. Put that right and repeat the command to resume."
        ) from error


def _particulars(summary: dict[str, Any]) -> dict[str, Any]:
    plain = {key: summary[key] for key in ("id", "name", "submitted_at", "late")}
    return {**plain, "files": tuple(FileNote(**note) for note in summary["files"])}


def _assemble(
    course: Course,
    summary: dict[str, Any],
    results: Mapping[str, ExerciseResult],
    digest: str,
    overrides: Overrides,
) -> StudentResult:
    points = {TOTAL: course.max_score, **{exercise.id: exercise.points for exercise in course.exercises}}
    applied = {
        target: Override(
            min(override.score, points[target]), override.reason, stale=made_for != (digest, points[target])
        )
        for target, (override, made_for) in overrides.items()
        if target in points
    }
    exercises = tuple(
        replace(results[id], score=applied[id].score, override=applied[id]) if id in applied else results[id]
        for id in points
        if id in results and not summary["reason"]
    )
    return StudentResult(
        **_particulars(summary),
        max_score=course.max_score,
        exercises=exercises,
        reason=summary["reason"],
        override=applied.get(TOTAL),
    )

"""Bringing a gradebook of format 1 to format 2."""

import json
import sqlite3
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath

from grader.feedback import Feedback
from grader.grades import Change
from grader.intake.documents import is_document
from grader.store.database import FORMAT, TABLES, damaged, transaction
from grader.store.gradebook import Gradebook
from grader.store.records import Receipt, Record, StoredRow, started_modules, work_digest

BACKUP = "gradebook-format-1.sqlite"

# Format 1 had these as text, in the student's language.
_ABSENT = ("Nothing was handed in.", "没有提交任何内容。")
_NOT_CODE = ("not Python code or a notebook", "不是 Python 代码，也不是笔记本")
_PROMISES = ("\nYour instructor will decide this one.", "\n这道题留待教师判定。")


def migrate(connection: sqlite3.Connection, folder: Path) -> None:
    """Convert it in one transaction. A copy of the old file stays beside it, for the release that wrote it."""
    with closing(sqlite3.connect(folder / BACKUP)) as copy:
        connection.backup(copy)
    with transaction(connection):
        for table in ("meta", "cases", "students"):
            connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        for statement in TABLES:
            connection.execute(statement)
        book = Gradebook(folder, connection)
        try:
            _move_overrides(connection, book, _move_students(connection, book))
            _move_settings(connection, book)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(folder, "is damaged") from error
        # The cases are left behind: they were drawn for checks whose fingerprints have changed.
        for table in ("old_meta", "old_cases", "old_students", "overrides"):
            connection.execute(f"DROP TABLE {table}")
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def _move_students(connection: sqlite3.Connection, book: Gradebook) -> dict[tuple[str, str], str]:
    """Convert the records. Gives the new digest of each student's work, by their id and its old digest."""
    works = {}
    for id, old, summary, details in connection.execute(
        "SELECT id, digest, summary, details FROM old_students"
    ):
        try:
            record = _converted(Record.from_row(StoredRow(id, '{"work": ""}', summary, details)))
        except (ValueError, KeyError, TypeError, zlib.error):
            continue  # A student without a row counts as damaged, and is graded again from the download.
        works[id, old] = record.receipt.work
        book.save(record.row())
    return works


def _converted(record: Record) -> Record:
    results = {
        id: replace(
            result,
            feedback=Feedback(result.feedback.cause.removesuffix(_PROMISES[0]).removesuffix(_PROMISES[1])),
        )
        for id, result in record.results.items()
    }
    receipt = Receipt(
        work_digest(record.submission),
        absent=record.reason in _ABSENT,
        is_graded=record.reason is None,
        started=started_modules(results),
    )
    files = tuple(
        replace(note, topic="document")
        if note.reason in _NOT_CODE and is_document(PurePosixPath(note.path).name)
        else note
        for note in record.submission.files
    )
    return replace(
        record, submission=replace(record.submission, files=files), results=results, receipt=receipt
    )


def _move_overrides(
    connection: sqlite3.Connection, book: Gradebook, works: dict[tuple[str, str], str]
) -> None:
    query = "SELECT student, exercise, score, reason, digest, maximum FROM overrides ORDER BY 1, 2"
    for student, exercise, score, reason, old, maximum in connection.execute(query):
        work = works.get((student, old), old)
        change = Change(
            student, "override", exercise, float(score), reason, maximum=float(maximum), work=work
        )
        book.add_changes([change])


def _move_settings(connection: sqlite3.Connection, book: Gradebook) -> None:
    for key, value in connection.execute("SELECT key, value FROM old_meta"):
        book[key] = json.loads(value)
    reported = connection.execute("SELECT id, reported FROM old_students WHERE reported IS NOT NULL")
    book["reported"] = {id: json.loads(total) for id, total in reported}
    book["published"] = False
    absent = {id for id, receipt in book.receipts.items() if receipt.absent}
    book["origins"] = {
        id: "" for (id,) in connection.execute("SELECT id FROM old_students") if id not in absent
    }
    # Nothing says whether these are current, so they count as out of date.
    exports = {"feedback.zip": {"feedback": True}, "filled.csv": {"sheet": "FILE"}}
    book["exports"] = {
        name: {"options": options, "of": ""}
        for name, options in exports.items()
        if (book.folder / name).exists()
    }

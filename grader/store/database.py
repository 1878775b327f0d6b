"""The gradebook's SQLite file: its tables, its lock, and telling when it is damaged. See docs/results.md."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from grader.errors import UserError

FORMAT = 2
FILE_NAME = "gradebook.sqlite"

# SQLite does not notice damage inside a value, so every row has a checksum of its values.
TABLES = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE cases (fingerprint TEXT PRIMARY KEY, requests BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE changes (number INTEGER PRIMARY KEY, change TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE passages (key TEXT PRIMARY KEY, passages BLOB NOT NULL, checksum INTEGER NOT NULL)",
    """CREATE TABLE students (
        id TEXT PRIMARY KEY,
        page TEXT NOT NULL,      -- the digest of what the student's page shows
        entry TEXT NOT NULL,     -- the receipt, as JSON
        summary TEXT NOT NULL,   -- JSON
        details BLOB NOT NULL,   -- compressed JSON
        checksum INTEGER NOT NULL
    )""",
)


def checksum(*values: object) -> int:
    total = 0
    for value in values:
        total = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), total)
    return total


def damaged(folder: Path, how: str) -> UserError:
    return UserError(
        f"{folder / FILE_NAME} {how}. Restore it from a backup. "
        "Or grade into a new folder with --out DIR, and enter the overrides again from results.json."
    )


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Save all of the block's changes, or none. Inside another transaction, it is part of that one."""
    if connection.in_transaction:
        yield
        return
    with connection:
        connection.execute("BEGIN")
        yield


def format_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def connect(folder: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    """The database, of this format or an older one, locked against every other command."""
    path = folder / FILE_NAME
    try:
        if not path.exists():
            if (folder / "results.json").exists():
                raise damaged(folder, "is missing, although the folder holds results")
            if not create:
                raise UserError(
                    f"{folder} holds no gradebook. Name the folder that `grader grade` wrote, with --out DIR."
                )
            _create(path)
        if path.stat().st_size == 0:
            raise damaged(folder, "is empty")
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            version = format_of(connection)
            if version < 1:
                raise damaged(folder, "is not a gradebook")
            if version > FORMAT:
                raise UserError(f"{path} has format {version}, from a newer sa-grader. Upgrade to open it.")
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            yield connection
    except sqlite3.DatabaseError as error:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise UserError(
                f"Another grader command is using {folder}. Wait until it has finished."
            ) from error
        if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise damaged(folder, f"is damaged ({error})") from error
        raise UserError(
            f"Cannot use {path}: {error}. Put that right and repeat the command to resume."
        ) from error


def _create(path: Path) -> None:
    """Make a new gradebook. It is renamed into place, so that an empty file is always a damaged one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with closing(sqlite3.connect(partial)) as connection:
            pragmas = (
                "PRAGMA page_size = 16384",
                "PRAGMA journal_mode = OFF",
                f"PRAGMA user_version = {FORMAT}",
            )
            connection.executescript(";".join([*pragmas, *TABLES]))
        if not path.exists():
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

"""An earlier class's work, read from its results folder."""

import sqlite3
from contextlib import closing
from pathlib import Path

from grader.errors import UserError
from grader.store.database import FILE_NAME, FORMAT, format_of
from grader.store.records import StoredRow


def read_class(folder: Path) -> list[StoredRow]:
    """The rows of a gradebook of any format so far. Nothing there is written, so it is neither locked nor converted."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise UserError(f"{folder} holds no gradebook. Give --earlier a folder that `grader grade` wrote.")
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as connection:
            if format_of(connection) > FORMAT:
                raise UserError(f"{path} is from a newer sa-grader. Upgrade to compare with it.")
            rows = connection.execute("SELECT id, summary, details FROM students ORDER BY id")
            return [StoredRow(id, '{"work": ""}', summary, details) for id, summary, details in rows]
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot read the earlier class in {path}: {error}.") from error

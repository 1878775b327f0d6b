"""An earlier class's work, read from its results folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from grader.errors import UserError
from grader.store.database import FILE_NAME, FORMAT, format_of
from grader.store.records import StoredRow


def read_class(folder: Path, only: str | None = None) -> Iterator[StoredRow]:
    """The rows of a gradebook of any format so far, or only the one with that id.

    Nothing there is written, so it is neither locked nor converted.
    """
    path = folder / FILE_NAME
    if not path.is_file():
        raise UserError(f"{folder} holds no gradebook. Give --earlier a folder that `grader grade` wrote.")
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as connection:
            if format_of(connection) > FORMAT:
                raise UserError(f"{path} is from a newer sa-grader. Upgrade to compare with it.")
            which, values = ("ORDER BY id", ()) if only is None else ("WHERE id = ?", (only,))
            for id, summary, details in connection.execute(
                f"SELECT id, summary, details FROM students {which}", values
            ):
                yield StoredRow(id, '{"work": ""}', summary, details)
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot read the earlier class in {path}: {error}.") from error

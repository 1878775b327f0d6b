"""The gradebook: the records of one assignment's students, and what the instructor decided about them."""

import json
import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, cast

from grader.course import Course, Exercise, default_root
from grader.errors import UserError
from grader.grades import Change, ChangeKind, StudentResult
from grader.policy import read_policy
from grader.shell import command
from grader.store.database import FORMAT, checksum, connect, damaged, format_of, transaction
from grader.store.records import Receipt, Record, StoredRow
from grader.store.terms import CLASS, Terms, grade_of, in_force
from grader.student_ids import pair_ids
from grader.submission import FileNote
from grader.text import visible

_ROW = "SELECT id, entry, summary, details, checksum FROM students"
# docs/results.md says what each holds.
Setting = Literal[
    "course", "--course", "--settings", "seed", "versions",
    "ids", "roster", "groups", "names", "extensions", "awaited",
    "layout", "download", "origins", "strays", "group_flags", "unstarted",
    "pending", "finished", "published", "folder",
    "reported", "moved from", "exports",
    "similar", "earlier", "no similarity",
    "reach",
]  # fmt: skip


class Gradebook:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._db = folder, connection
        self._settings: dict[str, Any] = {}
        for key, text, stored in connection.execute("SELECT key, value, checksum FROM meta"):
            if checksum(key, text) != stored:
                raise damaged(folder, "has a damaged setting")
            self._settings[key] = json.loads(text)
        self.history: list[Change] = []
        self._histories: dict[str, list[Change]] = defaultdict(list)
        for number, text, stored in connection.execute("SELECT * FROM changes ORDER BY number"):
            if checksum(text) != stored or number != len(self.history) + 1:
                raise damaged(folder, "has a damaged history of overrides")
            self._remember(Change(**json.loads(text)))

    def __getitem__(self, key: Setting) -> Any:
        """A setting, or None. Do not change it in place."""
        return self._settings.get(key)

    def __setitem__(self, key: Setting, value: object) -> None:
        text = json.dumps(value)
        self._db.execute("REPLACE INTO meta VALUES (?, ?, ?)", (key, text, checksum(key, text)))
        self._settings[key] = json.loads(text)
        self._forget_class()

    def update(self, **settings: object) -> None:
        """Change settings that the files show, so that those are written again."""
        with self.transaction():
            for key, value in cast(dict[Setting, object], settings).items():
                if json.dumps(self[key]) != json.dumps(value):
                    self[key], self["published"] = value, False

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def require_finished(self) -> None:
        if not self["finished"]:
            raise UserError(
                f"The run in {self.folder} did not finish. Repeat its `grader grade` to resume it."
            )

    @property
    def seed(self) -> int:
        return int(self["seed"])

    @cached_property
    def course(self) -> Course:
        """The course as the latest run had it, whatever has become of its files."""
        data = self["course"]
        if data is None:
            raise UserError(f"Nothing has been graded into {self.folder} yet.")
        converted = {
            **{key: tuple(Exercise(**entry) for entry in data[key]) for key in ("exercises", "offered")},
            **{key: tuple(data.get(key, ())) for key in ("libraries", "support", "data")},
            "root": Path(data["root"] or default_root()),
            "policy": read_policy(data.get("policy", {}), self.folder),
        }
        return Course(**{**data, **converted})

    def set_course(self, course: Course) -> None:
        root = None if course.root == default_root() else str(course.root)
        self.update(course={**asdict(course), "root": root, "policy": course.policy.settings})
        self.course = course

    # The class

    @cached_property
    def ids(self) -> list[str]:
        """The students in the results, in order."""
        return [id for id in self["ids"] or () if ("left out", "") not in self.changes(id)]

    @property
    def names(self) -> dict[str, str]:
        """The roster, with its ids spelled as the gradebook's. It is empty if there is none."""
        return self["names"] or {}

    @cached_property
    def unlisted(self) -> list[str]:
        """The students who are not on the roster, unless the instructor has said that they belong."""
        strangers = [id for id in self.ids if id not in self.names] if self.names else []
        return [id for id in strangers if ("enrolled", "") not in self.changes(id)]

    @cached_property
    def strays(self) -> list[FileNote]:
        """The files that belong to no student, and that the instructor has not looked at."""
        seen = self.changes(CLASS)
        return [FileNote(**note) for note in self["strays"] or () if ("seen", note["path"]) not in seen]

    @cached_property
    def unstarted(self) -> tuple[str, ...]:
        """The modules that nobody started, unless the instructor has said that they were set."""
        seen = self.changes(CLASS)
        return tuple(module for module in self["unstarted"] or () if ("seen", module) not in seen)

    @cached_property
    def _has_unclaimed_work(self) -> bool:
        is_shared = any(("seen", flag) not in self.changes(id) for id, flag in self["group_flags"] or ())
        return is_shared or bool(self.unlisted) or any(note.fate != "ignored" for note in self.strays)

    @cached_property
    def unused_extensions(self) -> list[str]:
        """The ids in the settings that have an extension, and are no student's."""
        known = set(self["ids"] or ())
        return [id for id in self["extensions"] or () if id not in known]

    def _forget_class(self) -> None:
        for name in ("ids", "unlisted", "strays", "unstarted", "unused_extensions", "_has_unclaimed_work"):
            vars(self).pop(name, None)

    # Records and grades

    @cached_property
    def receipts(self) -> dict[str, Receipt]:
        """By id, the receipt of every record that is intact, whether or not its student is still in the class."""
        rows = (StoredRow(*row) for *row, stored in self._db.execute(_ROW) if checksum(*row) == stored)
        return {row.id: row.receipt() for row in rows}

    def save(self, row: StoredRow, page: str = "") -> None:
        """Save a student's record. `page` is the digest of the page that was written from it, if any."""
        with self.transaction():
            if self["published"]:
                self["published"] = False
            self._db.execute(
                "REPLACE INTO students (page, id, entry, summary, details, checksum) VALUES (?, ?, ?, ?, ?, ?)",
                (page, *row, checksum(*row)),
            )
        if "receipts" in vars(self):
            self.receipts[row.id] = row.receipt()

    def find(self, id: str) -> str:
        """The id as the gradebook spells it, given as the instructor typed it."""
        typed = visible(id)
        if typed in self["ids"]:
            return typed
        if found := pair_ids([typed.strip()], self["ids"]):
            return found[typed.strip()]
        raise UserError(f"No student in {self.folder} has the id {id!r}. The ids are in grades.csv.")

    def receipt(self, id: str) -> Receipt:
        return self.row(id).receipt()

    def record(self, id: str, *, whole: bool = True) -> Record:
        return Record.from_row(self.row(id), whole=whole)

    def row(self, id: str) -> StoredRow:
        found = self._db.execute(f"{_ROW} WHERE id = ?", (id,)).fetchone()
        if found is None or checksum(*found[:-1]) != found[-1]:
            raise UserError(
                f"The record of {id} in {self.folder} is damaged. Grade the download again to make it anew: "
                f"{command(self.folder, 'grade', 'PATH')}. Overrides are kept."
            )
        return StoredRow(*found[:-1])

    def checksums(self) -> dict[str, int]:
        """The checksum of each student's record, by id."""
        return dict(self._db.execute("SELECT id, checksum FROM students"))

    def terms(self, id: str) -> Terms:
        awaited = self["awaited"] or ()
        return Terms(
            history=tuple(self._histories.get(id, ())),
            listed_name=self.names.get(id, ""),
            extension=(self["extensions"] or {}).get(id, id),
            awaited=id in awaited,
            unstarted=self.unstarted,
            unclaimed=self._has_unclaimed_work,
            has_stray_extension=any(other not in awaited for other in self.unused_extensions),
        )

    def result(self, id: str, *, whole: bool = True) -> StudentResult:
        """One student's grade. Unless it is whole, its exercises are in brief: see `Record.from_row`."""
        return grade_of(self.course, self.record(id, whole=whole), self.terms(id))

    def results(self) -> Iterator[StudentResult]:
        """Everyone's grade, by id, with the exercises in brief."""
        return (self.result(id, whole=False) for id in self.ids)

    def pages(self) -> dict[str, str]:
        """By id, the digest of the page that was last written."""
        return dict(self._db.execute("SELECT id, page FROM students"))

    def set_pages(self, digests: Mapping[str, str]) -> None:
        with self.transaction():
            self._db.executemany(
                "UPDATE students SET page = ? WHERE id = ?", zip(digests.values(), digests, strict=True)
            )

    # The instructor's decisions

    def changes(self, student: str) -> dict[tuple[ChangeKind, str], Change]:
        """By kind and subject, the student's changes that are in force."""
        return in_force(self._histories.get(student, ()))

    def add_changes(self, changes: Iterable[Change]) -> None:
        """Add all these changes to the history, or none. The history only ever grows."""
        with self.transaction():
            for change in changes:
                text = json.dumps(vars(change))
                self._db.execute(
                    "INSERT INTO changes (change, checksum) VALUES (?, ?)", (text, checksum(text))
                )
                self._remember(change)
            self["published"] = False

    def _remember(self, change: Change) -> None:
        self.history.append(change)
        self._histories[change.student].append(change)

    # What the search for similar work has read

    def passages(self, key: str) -> bytes | None:
        """One submission's stored passages, or None if they are missing or damaged and must be read again."""
        row = self._db.execute("SELECT passages, checksum FROM passages WHERE key = ?", (key,)).fetchone()
        return bytes(row[0]) if row and checksum(key, row[0]) == row[1] else None

    def save_passages(self, key: str, passages: bytes) -> None:
        self._db.execute("REPLACE INTO passages VALUES (?, ?, ?)", (key, passages, checksum(key, passages)))

    def keep_passages(self, keys: Iterable[str]) -> None:
        """Delete the stored passages of all other keys."""
        unused = {key for (key,) in self._db.execute("SELECT key FROM passages")}.difference(keys)
        self._db.executemany("DELETE FROM passages WHERE key = ?", zip(unused))

    # Cases

    def cases(self, fingerprints: Mapping[str, str]) -> dict[str, list[bytes]]:
        """By exercise, the requests that were drawn for these checks. Damaged ones are left to be drawn again."""
        query = "SELECT requests, checksum FROM cases WHERE fingerprint = ?"
        rows = {id: self._db.execute(query, (key,)).fetchone() for id, key in fingerprints.items()}
        return {id: pickle.loads(row[0]) for id, row in rows.items() if row and checksum(row[0]) == row[1]}

    def save_cases(self, fingerprint: str, requests: Sequence[bytes]) -> None:
        packed = pickle.dumps(list(requests))
        self._db.execute("REPLACE INTO cases VALUES (?, ?, ?)", (fingerprint, packed, checksum(packed)))


@contextmanager
def open_gradebook(folder: Path, *, create: bool = False) -> Iterator[Gradebook]:
    """The gradebook, locked against every other command. Unless it may be created, its run must have finished."""
    with connect(folder, create=create) as connection:
        if format_of(connection) < FORMAT:
            from grader.store.migration import migrate  # It writes through a Gradebook.

            migrate(connection, folder)
        book = Gradebook(folder, connection)
        if not create:
            book.require_finished()
        yield book

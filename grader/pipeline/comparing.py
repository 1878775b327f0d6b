"""The step of `grader grade` that looks for similar work. Only work that has changed is read again."""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from grader.course import ENGINE
from grader.errors import UserError
from grader.pipeline.pool import Pool, core_count
from grader.pipeline.request import Request
from grader.sheets import match_roster
from grader.similarity.course_code import Reader, course_files
from grader.similarity.earlier import read_class
from grader.similarity.evidence import Files, describe
from grader.similarity.passages import Passage
from grader.similarity.search import Author, Search
from grader.similarity.weighing import Work
from grader.store.database import checksum
from grader.store.gradebook import Gradebook
from grader.store.records import Record, StoredRow, digest

_WORTH_WORKERS = 100  # submissions
# The report shows more passages of the first findings than of the rest, so that it stays small.
_FIRST_FINDINGS, _PASSAGES_OF_FIRST, _PASSAGES_OF_REST = 50, 12, 3

# By author, a key that changes with their work, and a way to get the work.
Shelf = Mapping[Author, tuple[str, Callable[[], StoredRow]]]


def require_earlier_classes(request: Request) -> None:
    if request.earlier and request.similarity is False:
        raise UserError("--earlier asks for a comparison, and --no-similarity for none. Give one of them.")
    for folder in request.earlier:
        if os.path.realpath(folder) == os.path.realpath(request.out):
            raise UserError("Give --earlier another class's results, not the folder that this run writes.")
        read_class(folder)


def compare(book: Gradebook, request: Request, notes: list[str]) -> None:
    """Bring the gradebook's `similar` up to date."""
    if request.similarity is not None or request.earlier:
        book["no similarity"] = request.similarity is False
    if book["no similarity"]:
        book.update(similar=None, earlier=None)
        return
    if request.earlier:
        book["earlier"] = list(dict.fromkeys(map(os.path.realpath, request.earlier)))
    shelf, groups = dict(_shelve(book, notes)), match_roster(book["groups"] or {}, book.ids)
    key = digest(list(shelf), [key for key, _row in shelf.values()], groups)
    if (book["similar"] or {}).get("key") != key:
        book.update(similar={"key": key, **_search(book, shelf, groups, request.jobs or core_count())})


def similar_work(book: Gradebook) -> list[dict[str, Any]]:
    """What the latest run found, without the students who have been left out since."""
    ids, entries = set(book.ids), []
    for entry in (book["similar"] or {}).get("entries", ()):
        ours = entry["sides"][: 2 if entry["with"] == "class" else 1]
        if all(staying := [[id for id in side if id in ids] for side in ours]):
            sides = [*staying, *entry["sides"][len(ours) :]]
            entries.append({**entry, "students": sorted(ids.intersection(entry["students"])), "sides": sides})
    return entries


def _shelve(
    book: Gradebook, notes: list[str]
) -> Iterator[tuple[Author, tuple[str, Callable[[], StoredRow]]]]:
    paths = [*sorted(ENGINE.glob("similarity/*.py")), *course_files(book.course)]
    version = digest([checksum(path.read_bytes()) for path in paths], [e.id for e in book.course.exercises])
    checksums = book.checksums()
    for id in book.ids:
        yield Author(id), (digest(version, id, checksums[id]), partial(book.row, id))
    for folder in book["earlier"] or ():
        try:
            for row in read_class(Path(folder)):
                yield (
                    Author(row.id, folder),
                    (digest(version, row.id, checksum(*row)), partial(StoredRow, *row)),
                )
        except UserError as error:
            notes.append(f"An earlier class was left out of the comparison. {error}")


def _search(book: Gradebook, shelf: Shelf, groups: Mapping[str, str], jobs: int) -> dict[str, Any]:
    reader = Reader.of(book.course)
    stored = book.passages()
    missing = {key: row for key, row in shelf.values() if key not in stored}
    items = ((key, row()) for key, row in missing.items())
    with Pool[None](jobs, nullcontext) as pool:
        alone = (_read(None, reader, item) for item in items)
        stored.update(alone if len(missing) < _WORTH_WORKERS else pool.map(_read, reader, items))
    book.keep_passages({key: stored[key] for key, _row in shelf.values()})

    works = {}
    for author, (key, _row) in shelf.items():
        group, passages = json.loads(zlib.decompress(stored[key]))
        if passages:
            group = group or ("" if author.earlier else groups.get(author.id, ""))
            works[author._replace(group=group)] = Work([Passage(*passage) for passage in passages])

    def files(author: Author) -> Files:
        record = Record.from_row(shelf[author._replace(group="")][1]())
        return Files(record.submission.sources, {id: result.mistake for id, result in record.results.items()})

    solutions = reader.solutions()
    entries = [
        describe(
            finding,
            files(finding.one[0]),
            files(finding.other[0]) if finding.other else Files(solutions.sources, {}),
            reader,
            _PASSAGES_OF_FIRST if rank < _FIRST_FINDINGS else _PASSAGES_OF_REST,
        )
        for rank, finding in enumerate(Search(works).findings(solutions.plain, solutions.with_alternatives))
    ]
    compared = dict.fromkeys((author.earlier for author in shelf), 0)
    for author in works:
        compared[author.earlier] += 1
    return {"compared": compared, "entries": entries}


def _read(_worker: None, reader: Reader, item: tuple[str, StoredRow]) -> tuple[str, bytes]:
    key, row = item
    try:
        record = Record.from_row(row)
    except (ValueError, KeyError, TypeError, zlib.error):  # An earlier class's row may be damaged.
        record = Record.of_absentee(row.id)
    work = record.submission.group, reader.passages(record.submission.sources, record.results)
    return key, zlib.compress(json.dumps(work).encode(), 1)

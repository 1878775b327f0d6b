"""The step of `grader grade` that looks for similar work. Only work that has changed is read again."""

import os
import pickle
import zlib
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grader.course import ENGINE, Course
from grader.errors import UserError
from grader.pipeline.pool import PlainPool
from grader.pipeline.request import Request
from grader.run.launch import core_count
from grader.sheets import match_roster
from grader.similarity.course_code import Reader, course_files
from grader.similarity.earlier import read_class
from grader.similarity.evidence import Files, describe
from grader.similarity.scales import Scales, Solutions
from grader.similarity.search import Author, Case, Search, Spread
from grader.similarity.work import Outline, Work
from grader.store.database import checksum
from grader.store.gradebook import Gradebook
from grader.store.records import Record, StoredRow, digest

_WORTH_WORKERS, _BATCH = 50, 20  # items, each of which takes little longer than a message to a worker
# The report shows more passages of the first findings than of the rest, so that it stays small.
_FIRST_FINDINGS, _PASSAGES_OF_FIRST, _PASSAGES_OF_REST = 50, 12, 3


class _Reading(NamedTuple):
    """What the gradebook keeps of one submission."""

    group: str
    outline: Outline
    work: bytes


def require_earlier_classes(request: Request) -> None:
    if request.earlier and request.similarity is False:
        raise UserError("--earlier asks for a comparison, and --no-similarity for none. Give one of them.")
    for folder in request.earlier:
        if os.path.realpath(folder) == os.path.realpath(request.out):
            raise UserError("Give --earlier another class's results, not the folder that this run writes.")
        deque(read_class(folder), maxlen=0)


def read_course(course: Course) -> tuple[Reader, Solutions]:
    """What the search needs of the course. It does not depend on any submission."""
    reader = Reader.of(course)
    return reader, reader.solutions()


def compare(
    book: Gradebook, request: Request, notes: list[str], prepared: tuple[Reader, Solutions] | None
) -> None:
    """Bring the gradebook's `similar` up to date. `prepared` is from `read_course`, if that has been called."""
    if request.similarity is not None or request.earlier:
        book["no similarity"] = request.similarity is False
    if book["no similarity"]:
        book.update(similar=None, earlier=None)
        return
    if request.earlier:
        book["earlier"] = list(dict.fromkeys(map(os.path.realpath, request.earlier)))
    keys, groups = _keys(book, notes), match_roster(book["groups"] or {}, book.ids)
    key = digest(keys, groups)
    if (book["similar"] or {}).get("key") != key:
        with PlainPool(book.course, request.jobs or core_count(), worth=_WORTH_WORKERS, batch=_BATCH) as pool:
            found = _search(book, keys, groups, pool.spread, *(prepared or read_course(book.course)))
        book.update(similar={"key": key, **found})


def similar_work(book: Gradebook) -> list[dict[str, Any]]:
    """What the latest run found, without the students who have been left out since."""
    ids, entries = set(book.ids), []
    for entry in (book["similar"] or {}).get("entries", ()):
        ours = entry["sides"][: 2 if entry["with"] == "class" else 1]
        if all(staying := [[id for id in side if id in ids] for side in ours]):
            sides = [*staying, *entry["sides"][len(ours) :]]
            entries.append({**entry, "students": sorted(ids.intersection(entry["students"])), "sides": sides})
    return entries


def _keys(book: Gradebook, notes: list[str]) -> dict[Author, str]:
    """By author, a key that changes with their work, and with the way in which it is read."""
    paths = [*sorted(ENGINE.glob("similarity/*.py")), *course_files(book.course)]
    version = digest([checksum(path.read_bytes()) for path in paths], [e.id for e in book.course.exercises])
    checksums = book.checksums()
    keys = {Author(id): digest(version, id, checksums[id]) for id in book.ids}
    for folder in book["earlier"] or ():
        try:
            rows = read_class(Path(folder))
            keys |= {Author(row.id, folder): digest(version, row.id, checksum(*row)) for row in rows}
        except UserError as error:
            notes.append(f"An earlier class was left out of the comparison. {error}")
    return keys


def _search(
    book: Gradebook,
    keys: Mapping[Author, str],
    groups: Mapping[str, str],
    spread: Spread,
    reader: Reader,
    solutions: Solutions,
) -> dict[str, Any]:
    """This process holds only outlines. It fetches the rest from the gradebook as the workers need it."""

    def row(author: Author) -> StoredRow:
        return next(read_class(Path(author.earlier), author.id)) if author.earlier else book.row(author.id)

    def reading(author: Author) -> _Reading:
        return _Reading(*pickle.loads(book.passages(keys[author._replace(group="")]) or b""))

    unread = [author for author, key in keys.items() if not book.passages(key)]
    with book.transaction():
        book.keep_passages(keys.values())
        for key, packed in spread(_read, reader, ((keys[a], row(a)) for a in unread), len(unread)):
            book.save_passages(key, packed)

    outlines, compared = {}, dict.fromkeys((author.earlier for author in keys), 0)
    for author in keys:
        group, outline, _work = reading(author)
        if outline.marks:
            group = group or ("" if author.earlier else groups.get(author.id, ""))
            outlines[author._replace(group=group)] = outline
            compared[author.earlier] += 1

    search = Search(outlines, lambda author: reading(author).work, solutions)
    cases = search.findings(spread)
    items = (
        (rank, case, search.works(case), [row(side[0]) for side in case if side])
        for rank, case in enumerate(cases)
    )
    entries = dict(spread(_describe, (reader, search.scales), items, len(cases)))
    return {"compared": compared, "entries": [entries[rank] for rank in range(len(cases))]}


def _read(reader: Reader, item: tuple[str, StoredRow]) -> tuple[str, bytes]:
    key, row = item
    try:
        record = Record.from_row(row)
    except (ValueError, KeyError, TypeError, zlib.error):  # An earlier class's row may be damaged.
        record = Record.of_absentee(row.id)
    work = Work(reader.passages(record.submission.sources, record.results))
    return key, pickle.dumps((record.submission.group, work.outline, work.pack()))


def _describe(
    shared: tuple[Reader, Scales], item: tuple[int, Case, list[bytes], list[StoredRow]]
) -> tuple[int, dict[str, Any]]:
    (reader, scales), (rank, case, works, rows) = shared, item
    files = [
        Files(record.submission.sources, {id: result.mistake for id, result in record.results.items()})
        for record in map(Record.from_row, rows)
    ]
    other = files[1] if case.other else Files(scales.solutions.sources, {})
    most = _PASSAGES_OF_FIRST if rank < _FIRST_FINDINGS else _PASSAGES_OF_REST
    return rank, describe(case, scales.weigh(*map(Work.unpack, works)), files[0], other, reader, most)

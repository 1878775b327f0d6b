"""The files that are written from a gradebook. Each is replaced whole, or not at all."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.course import Course
from grader.grades import FORMAT, FolderFacts, Move, StudentResult
from grader.pipeline.comparing import similar_work
from grader.pipeline.exports import outdated_exports, renew_exports
from grader.pipeline.pool import PlainPool
from grader.report.feedback import feedback_page
from grader.report.files import replace_file
from grader.report.names import page_name
from grader.report.overview import class_page
from grader.report.table import grades_csv
from grader.report.templating import template
from grader.run.launch import core_count
from grader.store.database import FILE_NAME
from grader.store.gradebook import Gradebook
from grader.store.records import Record, StoredRow, digest
from grader.store.terms import Terms, grade_of

CLASS_FILES = ("results.json", "grades.csv", "report.html")
_WORTH_WORKERS = 50  # pages


def is_own_file(folder: Path, path: Path) -> bool:
    """Whether a run in this folder writes that file."""
    return os.path.realpath(path) in {os.path.realpath(folder / name) for name in (FILE_NAME, *CLASS_FILES)}


def page_path(folder: Path, id: str) -> Path:
    return folder / "feedback" / page_name(id)


def write_page(course: Course, folder: Path, record: Record, row: StoredRow, terms: Terms) -> str:
    """Write one student's page from their whole record and its row, and give the page's digest."""
    student = grade_of(course, record, terms)
    replace_file(page_path(folder, row.id), [feedback_page(course, student, record.submission.sources)])
    return _page_digest(course, _json_line(student, record, row))


def _json_line(student: StudentResult, record: Record, row: StoredRow) -> str:
    """The student's line of results.json. An exercise is as it was stored, unless it has an override."""
    texts = dict(zip(record.results, row.exercise_texts(), strict=True))
    for result in student.exercises:
        if result.override:
            changed = {"score": result.score, "override": result.override.to_json()}
            texts[result.id] = json.dumps(json.loads(texts[result.id]) | changed, ensure_ascii=False)
    heading = json.dumps(student.to_json(), ensure_ascii=False).removesuffix("}")
    return f'{heading}, "exercises": [{", ".join([texts[result.id] for result in student.exercises])}]}}'


def _page_digest(course: Course, line: str) -> str:
    """A digest of what a student's page shows, beside the code, from their line of results.json."""
    rule = course.policy.late and replace(course.policy.late, extensions={})
    return digest(course.title, course.language, rule, hashlib.sha256(line.encode()).digest())


def publish(book: Gradebook, notes: list[str], *, is_run: bool = False) -> list[StudentResult]:
    """Bring every file up to date, and give the students in brief. What became of exports is added to `notes`.

    Only a run changes the list of moved scores, so that the instructor can work through it.
    """
    folder = book.folder
    book.update(folder=str(folder.absolute()))  # The report's commands name it.
    paths = [*(folder / name for name in CLASS_FILES), *(page_path(folder, id) for id in book.ids)]
    if book["published"] and all(path.exists() for path in paths):
        return list(book.results())

    students, pages = _write_results(book)
    _write_pages(book, pages)
    totals, reported = {student.id: student.score for student in students}, book["reported"] or {}
    if is_run:
        book["moved from"] = {id: total for id, total in reported.items() if totals.get(id, total) != total}
    notes += renew_exports(book, students)
    replace_file(folder / "grades.csv", [grades_csv(book.course, students)])
    write_report(book, students)
    with book.transaction():
        book["reported"], book["published"] = totals, True
    return students


def write_report(book: Gradebook, students: Sequence[StudentResult]) -> None:
    replace_file(
        book.folder / "report.html", [class_page(book.course, students, folder_facts(book, students))]
    )


def folder_facts(book: Gradebook, students: Sequence[StudentResult]) -> FolderFacts:
    before, ids = book["moved from"] or {}, set(book.ids)
    return FolderFacts(
        book.folder,
        versions=book["versions"] or {},
        strays=tuple(book.strays),
        moves=tuple(
            Move(s.id, before[s.id], s.score) for s in students if before.get(s.id, s.score) != s.score
        ),
        unstarted=book.unstarted,
        unlisted=tuple(book.unlisted),
        has_roster=bool(book["roster"]),
        unused_extensions=tuple(book.unused_extensions),
        changes=tuple(change for change in book.history if change.student not in ids),
        similar=similar_work(book),
        compared=(book["similar"] or {}).get("compared", {}),
        outdated=outdated_exports(book, students),
    )


def _write_results(book: Gradebook) -> tuple[list[StudentResult], dict[str, str]]:
    """Write results.json, and give the students in brief and the digests that their pages should have.

    No other core can help with this, so the gradebook is read only once.
    """
    students: list[StudentResult] = []
    pages = {}
    heading = {
        "format": FORMAT,
        "seed": str(book.seed),
        "title": book.course.title,
        "versions": book["versions"],
    }

    def parts() -> Iterator[str]:
        yield json.dumps(heading, ensure_ascii=False).removesuffix("}") + ', "students": ['
        for id in book.ids:
            record = Record.from_row(row := book.row(id), whole=False)
            student = grade_of(book.course, record, book.terms(id))
            line = _json_line(student, record, row)
            yield ("," if students else "") + "\n" + line
            pages[student.id] = _page_digest(book.course, line)
            students.append(student)
        yield '\n], "similar": ' + json.dumps(similar_work(book), ensure_ascii=False) + "}\n"

    replace_file(book.folder / "results.json", parts())
    return students, pages


def _write_pages(book: Gradebook, digests: Mapping[str, str]) -> None:
    """Write the pages that no longer show what they should, and remove those of students who have left."""
    written = book.pages()
    ids = [id for id in digests if written[id] != digests[id] or not page_path(book.folder, id).exists()]
    # Until a page is known to be written, an interrupted command leaves it to the next.
    book.set_pages(dict.fromkeys(ids, ""))
    items = ((book.row(id), book.terms(id)) for id in ids)
    if ids:
        template("feedback.html")  # once, for all the workers
    with PlainPool(book.course, core_count(), worth=_WORTH_WORKERS) as pool:
        done = pool.spread(_write_page, (book.course, book.folder), items, len(ids))
        book.set_pages({id: digests[id] for id in done})
    for id in written.keys() - digests.keys():
        page_path(book.folder, id).unlink(missing_ok=True)


def _write_page(shared: tuple[Course, Path], item: tuple[StoredRow, Terms]) -> str:
    """Write one student's page, and give their id."""
    (course, folder), (row, terms) = shared, item
    write_page(course, folder, Record.from_row(row), row, terms)
    return row.id

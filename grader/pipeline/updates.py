"""Grading what has changed, on all cores. Each student is saved when done, so an interrupted run loses nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from grader.course import Course
from grader.i18n import _
from grader.pipeline.marker import Marker
from grader.pipeline.outputs import json_line, page_digest, page_path
from grader.pipeline.pool import Pool
from grader.report.feedback import feedback_page
from grader.report.files import replace_file
from grader.results import ExerciseResult
from grader.store.fingerprints import fingerprints
from grader.store.gradebook import Gradebook
from grader.store.grades import Terms, flag_name, grade_of
from grader.store.records import Receipt, Record, StoredRow, digest, started_modules
from grader.submission import Submission


@dataclass(frozen=True)
class Task:
    """One student's record, with the results that still hold, and the exercises to be graded."""

    record: Record
    todo: dict[str, str]  # fingerprints, by exercise id
    terms: Terms


@dataclass(frozen=True)
class Done:
    row: StoredRow
    page: str
    page_digest: str


class Update:
    def __init__(self, book: Gradebook, entries: Mapping[str, Receipt], *, regrade: bool) -> None:
        self.counts = Counter[str]()
        self._book, self._entries, self._regrade = book, entries, regrade
        self._checks = fingerprints(book, book.course)
        self._checks_digest = digest(self._checks, book.course.exercises)
        self._total = len(book["ids"])
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        # Refreshed by hand: a thread of its own would be running when workers are forked.
        self._progress = Progress(
            *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
        )
        self._bar = self._progress.add_task("Grading", total=self._total)

    def is_current(self, entry: Receipt, new: Submission | None) -> bool:
        is_same = new is None or entry.submission == digest(new)
        return is_same and entry.checks == self._checks_digest and not self._regrade

    def advance(self, what: str) -> None:
        self.counts[what] += 1
        self._progress.update(
            self._bar, advance=1, refresh=self.counts.total() % (1 + self._total // 400) == 0
        )

    def run(self, pool: Pool[Marker], records: Iterable[tuple[Record, Record | None]]) -> None:
        """Complete and save these records. Each comes with the student's earlier one, if there is any."""
        book = self._book
        with self._progress:
            tasks = self._tasks(records)
            if first := next(tasks, None):
                cases = book.cases(self._checks)
                for id, requests in pool.map(_draw, None, [id for id in self._checks if id not in cases]):
                    book.save_cases(self._checks[id], requests)
                    cases[id] = requests
                for done in pool.map(_grade, cases, chain([first], tasks), self._lost):
                    replace_file(page_path(book.folder, done.row.id), [done.page])
                    book.save(done.row, done.page_digest)
                    earlier = self._entries.get(done.row.id)
                    self.advance("graded again" if earlier and not earlier.absent else "graded")

    def _tasks(self, records: Iterable[tuple[Record, Record | None]]) -> Iterator[Task]:
        """A task for each record that needs student code to be run. The other records are saved on the way."""
        for record, earlier in records:
            submission = record.submission
            entry = replace(record.entry, checks=self._checks_digest, submission=digest(submission))
            results = self._still_valid(submission, earlier)
            kept = Record(
                submission, entry, results, {id: self._checks[id] for id in results}, submission.problem
            )
            todo = {
                id: key for id, key in self._checks.items() if id not in results and not submission.problem
            }
            if todo:
                yield Task(kept, todo, self._book.terms(submission.id))
            else:
                self._book.save(_concluded(kept).row())
                without_results = "handed in nothing" if entry.absent else "not graded"
                self.advance(without_results if submission.problem else "unchanged")

    def _still_valid(self, submission: Submission, earlier: Record | None) -> dict[str, ExerciseResult]:
        if (
            self._regrade
            or submission.problem
            or not earlier
            or earlier.submission.sources != submission.sources
        ):
            return {}
        return {
            exercise.id: rescored
            for exercise in self._book.course.exercises
            if (result := earlier.results.get(exercise.id))
            and earlier.fingerprints[exercise.id] == self._checks[exercise.id]
            and not result.is_machine_fault
            and (rescored := result.out_of(exercise.points))
        }

    def _lost(self, task: Task, cause: str) -> Done:
        reason = _("The grader failed here: {error}.", error=cause)
        record = replace(task.record, reason=reason, entry=replace(task.record.entry, checks=""))
        return _done(self._book.course, record, task.terms)


def _draw(marker: Marker, _shared: None, id: str) -> tuple[str, list[bytes]]:
    return id, marker.plan(id).requests


def _grade(marker: Marker, cases: dict[str, list[bytes]], task: Task) -> Done:
    kept = task.record
    new = marker.mark(kept.submission.sources, task.todo, cases, kept.results.values())
    results = {**kept.results, **{result.id: result for result in new}}
    record = replace(kept, results=results, fingerprints={**kept.fingerprints, **task.todo})
    return _done(marker.course, record, task.terms)


def _done(course: Course, record: Record, terms: Terms) -> Done:
    record = _concluded(record)
    student = grade_of(course, record, terms)
    page = feedback_page(course, student, record.submission.sources)
    return Done(record.row(), page, page_digest(course, json_line(student)))


def _concluded(record: Record) -> Record:
    """The record, with an entry that describes its results. After a fault of the machine, the next run tries again."""
    is_settled = not any(result.is_machine_fault for result in record.results.values())
    entry = replace(
        record.entry,
        checks=record.entry.checks if is_settled else "",
        is_graded=record.reason is None,
        started=started_modules(record.results),
        group_flags=[flag_name(note) for note in record.submission.files if note.topic == "group"],
    )
    return replace(record, entry=entry)

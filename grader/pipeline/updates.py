"""Bringing each student's record and page up to date, on all cores.

A worker reads the student's files, grades what has changed and writes the page. The main process only saves the
row, at once, so that an interrupted run loses nothing.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Literal, get_args

from grader.course import Course, Exercise
from grader.i18n import _
from grader.pipeline.arrivals import Arrival, Arrivals, is_superseded, succeed, written_modules
from grader.pipeline.marker import Marker
from grader.pipeline.outputs import write_page
from grader.pipeline.pool import Pool
from grader.pipeline.request import Request
from grader.results import ExerciseResult
from grader.store.fingerprints import fingerprints
from grader.store.gradebook import Gradebook
from grader.store.records import Receipt, Record, StoredRow, digest, started_modules, work_digest
from grader.store.terms import Terms, flag_name
from grader.submission import Submission

LazyMarker = Callable[[], Marker]
_Outcome = Literal["graded", "graded again", "unchanged", "not graded", "handed in nothing"]


@contextmanager
def lazy_marker(start: Callable[[], Marker], warm_up: Iterable[Exercise]) -> Iterator[LazyMarker]:
    """A worker's marker, which starts a server and imports the judge only once it is needed.

    The checks of the `warm_up` exercises are prepared at once, before any work has come.
    """
    with ExitStack() as stack:
        marker = cache(lambda: stack.enter_context(start()))
        for exercise in warm_up:
            marker().plan(exercise.id)
        yield marker


@dataclass(frozen=True)
class _Run:
    """What is the same for every student."""

    course: Course
    request: Request
    checks: dict[str, str]  # fingerprints, by exercise id
    cases: dict[str, list[bytes]]
    is_alone: bool = False  # whether just one student is to be graded, and may have a second core

    @cached_property
    def digest(self) -> str:
        return digest(self.checks, self.course.exercises)

    def is_current(self, receipt: Receipt) -> bool:
        return receipt.checks == self.digest and not self.request.regrade


@dataclass(frozen=True)
class _Task:
    id: str
    arrival: Arrival | None
    earlier: StoredRow | None
    has_handed_in: bool  # at some time, even if the earlier row has been damaged since
    terms: Terms


@dataclass(frozen=True)
class _Done:
    id: str
    outcome: _Outcome = "unchanged"
    row: StoredRow | None = None  # None if the stored one stands
    page: str = ""  # the digest of the page, if it was written
    work: str = ""  # the digest of the work that arrived, if any
    is_superseded: bool = False


def update_class(pool: Pool[LazyMarker], book: Gradebook, arrivals: Arrivals, request: Request) -> list[str]:
    """Grade what is new or changed. Gives lines for the instructor."""
    checks = fingerprints(book, book.course)
    cases = book.cases(checks)
    for id, requests in pool.map(_draw, None, [id for id in checks if id not in cases]):
        book.save_cases(checks[id], requests)
        cases[id] = requests
    run = _Run(book.course, request, checks, cases)
    receipts, origins = dict(book.receipts), dict(book["origins"] or {})
    ids = [
        id for id in book["ids"] if id in arrivals or id not in receipts or not run.is_current(receipts[id])
    ]
    run = replace(run, is_alone=len(ids) == 1 and request.jobs != 1)
    tasks = (
        _Task(id, arrivals.get(id), book.row(id) if id in receipts else None, id in origins, book.terms(id))
        for id in ids
    )
    counts, superseded = Counter(unchanged=len(book["ids"]) - len(ids)), []
    for done in _with_progress(pool.map(_grade, run, tasks, partial(_lost, run)), len(ids)):
        counts[done.outcome] += 1
        if done.row:
            book.save(done.row, done.page)
        receipt = receipts.get(done.id)
        if done.is_superseded:
            superseded.append(done.id)
        elif done.work and (
            arrivals.is_class or done.id not in origins or (receipt and receipt.work != done.work)
        ):
            origins[done.id] = request.origin
    book["origins"] = {id: origins[id] for id in book["ids"] if id in origins}
    return [
        ", ".join(f"{counts[outcome]} {outcome}" for outcome in get_args(_Outcome) if counts[outcome]) + ".",
        *(
            f"{id} keeps the work that replaced what is in this download. "
            f"To go back: {replace(request, student=id).command}"
            for id in sorted(superseded)
        ),
    ]


def _with_progress(results: Iterable[_Done], total: int) -> Iterator[_Done]:
    if total < 2 or not sys.stderr.isatty():
        yield from results
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Refreshed by hand: a thread of its own would be running when workers are forked.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        bar = progress.add_task("Grading", total=total)
        for number, done in enumerate(results):
            progress.update(bar, advance=1, refresh=number % (1 + total // 200) == 0)
            yield done


def _draw(marker: LazyMarker, _shared: None, id: str) -> tuple[str, list[bytes]]:
    return id, marker().plan(id).requests


def _grade(marker: LazyMarker, run: _Run, task: _Task) -> _Done:
    def mark(kept: Record, ids: list[str]) -> Record:
        new = marker().mark(
            kept.submission.sources, ids, run.cases, kept.results.values(), is_alone=run.is_alone
        )
        return replace(kept, results={**kept.results, **{result.id: result for result in new}})

    return _update(run, task, mark)


def _lost(run: _Run, task: _Task, cause: str) -> _Done:
    """Stands in for a task that ended every worker which took it."""

    def give_up(kept: Record, _ids: list[str]) -> Record:
        reason = _("The grader failed here: {error}.", error=cause)
        return replace(kept, reason=reason, receipt=replace(kept.receipt, checks=""))

    return _update(run, task, give_up)


def _update(run: _Run, task: _Task, complete: Callable[[Record, list[str]], Record]) -> _Done:
    """`complete` adds to a record the results of the exercises with these ids."""
    receipt = task.earlier and task.earlier.receipt()
    new = task.arrival.read(run.course) if task.arrival else None
    done = _Done(task.id, work=work_digest(new) if new else "")
    if new and receipt and is_superseded(receipt, new, run.request):
        new, done = None, replace(done, is_superseded=True)
    if receipt and run.is_current(receipt) and (new is None or receipt.submission == digest(new)):
        return done

    record = _still_valid(run, task, new)
    if ids := [id for id in run.checks if id not in record.results and not record.reason]:
        record = complete(record, ids)
    if record.reason:
        outcome: _Outcome = "handed in nothing" if record.receipt.absent else "not graded"
    elif ids:
        outcome = "graded again" if receipt and not receipt.absent else "graded"
    else:
        outcome = "unchanged"
    record = _concluded(record, run)
    done = replace(done, outcome=outcome, row=(row := record.row()))
    # A page that cannot be written is tried again, and reported, with the class's files.
    with suppress(OSError):
        # A single page is left to the main process, which needs Jinja anyway.
        if not run.is_alone:
            done = replace(done, page=write_page(run.course, run.request.out, record, row, task.terms))
    return done


def _still_valid(run: _Run, task: _Task, new: Submission | None) -> Record:
    """The student's record from now on, with those of the earlier results that need not be made again."""
    earlier = task.earlier and Record.from_row(task.earlier)
    if new and task.arrival:
        record = succeed(run.course, earlier, new, run.request, is_in_class=task.arrival.is_in_class)
    elif earlier and not earlier.receipt.absent:
        record = earlier
    else:
        record = _damaged(task.id) if task.has_handed_in and not earlier else Record.of_absentee(task.id)
    submission = record.submission
    receipt = replace(record.receipt, checks=run.digest, submission=digest(submission))
    is_same = earlier and earlier.submission.sources == submission.sources and not submission.problem
    results = _rescored(run, earlier) if earlier and is_same and not run.request.regrade else {}
    return Record(submission, receipt, results, reason=submission.problem)


def _rescored(run: _Run, record: Record) -> dict[str, ExerciseResult]:
    """The results whose checks have not changed, out of today's points."""
    return {
        exercise.id: rescored
        for exercise in run.course.exercises
        if (result := record.results.get(exercise.id))
        and record.fingerprints[exercise.id] == run.checks[exercise.id]
        and not result.is_machine_fault
        and (rescored := result.out_of(exercise.points))
    }


def _damaged(id: str) -> Record:
    problem = _("The gradebook's copy of this work was damaged.")
    submission = Submission(id, problem=problem, remedy="Grade the file or the download that holds it again.")
    return Record(submission, Receipt(work_digest(submission)))


def _concluded(record: Record, run: _Run) -> Record:
    """The record, with a receipt that describes its results. After a fault of the machine, the next run tries again."""
    is_settled = not any(result.is_machine_fault for result in record.results.values())
    started = started_modules(record.results)
    receipt = replace(
        record.receipt,
        checks=record.receipt.checks if is_settled else "",
        is_graded=record.reason is None,
        started=started,
        written_instead=[] if started else sorted(written_modules(run.course, record.submission)),
        group_flags=[flag_name(note) for note in record.submission.files if note.topic == "group"],
    )
    return replace(record, receipt=receipt, fingerprints={id: run.checks[id] for id in record.results})

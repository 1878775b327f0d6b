"""`grader grade`: bring a gradebook and its files up to date with a folder of submissions."""

import os
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from grader.course import Course, default_root
from grader.errors import UserError
from grader.grading.marker import Marker, choose_isolation
from grader.grading.outputs import CLASS_FILES, is_own_file, page_path, write_class_files
from grader.grading.pool import Pool, core_count
from grader.i18n import _
from grader.intake import Intake, read_submissions
from grader.report.feedback import feedback_page
from grader.report.files import replace_file
from grader.report.terminal import print_summary
from grader.sheets import match_roster, read_roster
from grader.store.fingerprints import digest, fingerprints
from grader.store.gradebook import FILE_NAME, Gradebook, Overrides, Record, Row, open_gradebook
from grader.submission import Submission


@dataclass(frozen=True)
class Task:
    """One student's record, with the results that still hold, and the exercises to be graded."""

    record: Record
    todo: dict[str, str]  # fingerprints, by exercise id
    overrides: Overrides
    stamp: str


def grade_class(
    course: Course,
    path: Path,
    out: Path,
    *,
    seed: int | None,
    jobs: int | None,
    roster: Path | None,
    trust: bool,
) -> bool:
    """Whether every submission was graded."""
    _require_own_folder(out, path)
    if roster and is_own_file(out, roster):
        raise UserError(f"The results would replace {roster}. Keep the roster under another name.")
    intake = read_submissions(path, course, skip=out)
    isolation = choose_isolation(trust)
    listed = read_roster(roster, intake.ids).names if roster else None
    if listed and match_roster(listed, intake.ids).keys().isdisjoint(intake.ids):
        raise UserError(f"No id in {roster} is that of a submission. Their ids look like {intake.ids[0]!r}.")
    with open_gradebook(out, create=True) as book:
        _require_same_options(book, course)
        if listed is not None:
            book["roster"] = listed
        names = match_roster(book["roster"] or {}, intake.ids)
        seed = next(s for s in (seed, book["seed"], secrets.randbits(128)) if s is not None)
        ids = sorted({*intake.ids, *names})
        book.begin_run(course, seed, ids, intake.layout, intake.strays)
        size = min(jobs or core_count(), len(intake))
        with Pool(size, partial(Marker, course, seed, isolation, [path, out])) as pool:
            counts = _bring_up_to_date(book, pool, _with_absentees(book, intake, names), len(ids))
        book["finished"] = True

        current = book["published"] and all((out / name).exists() for name in CLASS_FILES)
        students, moves = (book.results(), []) if current else write_class_files(book)
        print(", ".join(f"{count} {what}" for what, count in counts.items()) + ".")
        if gone := len(book.stamps().keys() - ids):
            print(
                f"{gone} graded earlier but not here now: kept in the gradebook, and left out of the files."
            )
        print_summary(course, students, strays=book.strays, moves=moves, out=out)
        return book.not_graded().isdisjoint(intake.ids)


def _require_own_folder(out: Path, submissions: Path) -> None:
    """Intake passes over the output folder, so it must not be, or hold, anyone's work."""
    if out.is_dir() and Path(os.path.realpath(out)).is_relative_to(os.path.realpath(submissions)):
        holds_other_files = any(out.iterdir()) and not (out / FILE_NAME).exists()
        if holds_other_files or out.samefile(submissions):
            raise UserError("Give --out a folder of its own, apart from the submissions.")


def _require_same_options(book: Gradebook, course: Course) -> None:
    """A forgotten option would silently regrade the class out of other points."""
    for option, given in {
        "--course": course.root != default_root(),
        "--settings": course.has_settings,
    }.items():
        if book[option] and not given:
            raise UserError(f"{book.folder} was graded with {option}. Give it again, or use another --out.")
        book[option] = given


def _with_absentees(book: Gradebook, intake: Intake, names: dict[str, str]) -> Iterator[Submission]:
    for submission in intake:
        yield replace(submission, name=names.get(submission.id) or submission.name)
    stored = book.stamps()
    for id in sorted(names.keys() - intake.ids):
        # What they handed in before still stands.
        earlier = book.record(id).submission if id in stored else None
        yield (
            earlier
            if earlier and earlier.files
            else Submission(id, names[id], problem=_("Nothing was handed in."))
        )


def _bring_up_to_date(
    book: Gradebook, pool: Pool[Marker], submissions: Iterator[Submission], total: int
) -> Counter[str]:
    """Each student is saved as soon as they are graded, so an interrupted run loses nothing."""
    course, stamps = book.course, book.stamps()
    checks = fingerprints(book, course)
    common = digest(checks, course.title)
    counts = Counter[str]()
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Refreshed by hand: a thread of its own would be running when workers are forked.
    progress = Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not console.is_terminal
    )
    bar = progress.add_task("Grading", total=total)

    def advance(what: str) -> None:
        counts[what] += 1
        progress.update(bar, advance=1, refresh=counts.total() % (1 + total // 400) == 0)

    def save(row: Row, page: str) -> None:
        if book["finished"]:
            book["finished"] = False
        replace_file(page_path(book.folder, row.id), [page])
        book.save(row)

    def tasks() -> Iterator[Task]:
        for submission in submissions:
            overrides = book.overrides(submission.id)
            stamp = digest(common, submission.digest, submission.particulars, overrides)
            if stamps.get(submission.id) == stamp and page_path(book.folder, submission.id).exists():
                advance("unchanged")
                continue
            earlier = book.record(submission.id) if submission.id in stamps else None
            task = _make_task(submission, earlier, checks, overrides, stamp)
            if task.todo:
                yield task
            else:
                save(*_finish(course, task, task.record))
                advance("not graded" if submission.problem else "unchanged")

    def lost(task: Task, cause: str) -> tuple[Row, str]:
        reason = _("The grader failed here: {error}.", error=cause)
        return _finish(course, replace(task, stamp=""), replace(task.record, reason=reason))

    with progress:
        waiting = tasks()
        if first := next(waiting, None):
            cases = book.cases(checks)
            for id, requests in pool.map(_draw, None, [id for id in checks if id not in cases]):
                book.save_cases(checks[id], requests)
                cases[id] = requests
            for row, page in pool.map(_grade, cases, chain([first], waiting), lost):
                save(row, page)
                advance("graded again" if row.id in stamps else "graded")
    return counts


def _make_task(
    submission: Submission, earlier: Record | None, checks: dict[str, str], overrides: Overrides, stamp: str
) -> Task:
    if submission.problem:
        return Task(Record(submission, reason=submission.problem), {}, overrides, stamp)
    results = {}
    if earlier and earlier.submission.sources == submission.sources:
        results = {
            id: result
            for id, result in earlier.results.items()
            if earlier.fingerprints[id] == checks.get(id) and not result.is_machine_fault
        }
    todo = {id: fingerprint for id, fingerprint in checks.items() if id not in results}
    return Task(Record(submission, results, {id: checks[id] for id in results}), todo, overrides, stamp)


def _draw(marker: Marker, _shared: None, id: str) -> tuple[str, list[bytes]]:
    return id, marker.plan(id).requests


def _grade(marker: Marker, cases: dict[str, list[bytes]], task: Task) -> tuple[Row, str]:
    kept = task.record
    new = marker.mark(kept.submission.sources, task.todo, cases, kept.results.values())
    results = {**kept.results, **{result.id: result for result in new}}
    return _finish(marker.course, task, Record(kept.submission, results, {**kept.fingerprints, **task.todo}))


def _finish(course: Course, task: Task, record: Record) -> tuple[Row, str]:
    settled = not any(result.is_machine_fault for result in record.results.values())
    page = feedback_page(course, record.result(course, task.overrides), record.submission.sources)
    return record.row(task.stamp if settled else ""), page

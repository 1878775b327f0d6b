"""`grader grade`: bring a gradebook and its files up to date with submissions and settings."""

import os
import secrets
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.grades import StudentResult
from grader.intake import Intake
from grader.pipeline.admission import admit, chosen_options
from grader.pipeline.arrivals import Arrivals, departures, find_work
from grader.pipeline.comparing import compare, read_course, require_earlier_classes
from grader.pipeline.marker import Marker, choose_isolation
from grader.pipeline.outputs import folder_facts, is_own_file, publish
from grader.pipeline.pool import Pool
from grader.pipeline.request import Request
from grader.pipeline.updates import lazy_marker, update_class
from grader.report.templating import template
from grader.run.launch import CAN_FORK, Isolation, Launcher, core_count
from grader.run.libraries import libraries_for
from grader.sheets import match_roster, read_roster
from grader.store.database import FILE_NAME
from grader.store.gradebook import Gradebook, open_gradebook
from grader.text import one_line, print_lines
from grader.versions import installed_versions

Roster = tuple[dict[str, str], dict[str, str]]  # names and groups, by id


def grade_class(course: Course, request: Request) -> list[StudentResult]:
    """Grade what is new or changed, and write the files. Gives everyone's result in brief."""
    out, path = request.out, request.path
    if path:
        _require_own_folder(out, path)
    elif not (out / FILE_NAME).exists():
        raise UserError(f"{out} holds no gradebook. Name the submissions to grade: grader grade PATH.")
    require_earlier_classes(request)
    intake = find_work(course, request)
    isolation = choose_isolation(request.trust)
    # All that can be refused without a gradebook is refused before one is made.
    first = None if (out / FILE_NAME).exists() else _read_class(None, intake, request)
    with open_gradebook(out, create=True) as book:
        if not path and not book["course"]:
            book.require_finished()
        intake, roster = first or _read_class(book, intake, request)
        arrivals = Arrivals(book, intake, request)
        admit(book, course, arrivals, roster[0], request)
        with book.transaction():
            _begin(book, course, request)
            notes = _enrol(book, arrivals, roster, request)
            if intake:
                _note_download(book, intake, arrivals, request.origin)
        _grade(book, arrivals, isolation, request, notes)
        _finish(book)

        is_news = not book["published"]
        students = publish(book, notes, is_run=True)
        print_lines(notes)
        from grader.report.terminal import print_summary

        facts = folder_facts(book, students)
        print_summary(course, students, facts if is_news else replace(facts, moves=()))
        return students


def _grade(
    book: Gradebook, arrivals: Arrivals, isolation: Isolation, request: Request, notes: list[str]
) -> None:
    """Update the records, and compare the work. Lines for the instructor are added to `notes`."""
    course, hidden = book.course, [*([request.path] if request.path else []), request.out]
    size = min(request.jobs or core_count(), max(len(book.ids), 1))
    # A first run is sure to grade. Several workers share the drawing of cases, and one alone can do it all now.
    is_first, prepared = not book.receipts, None
    warm_up = (course.exercises if size == 1 else course.exercises[:1]) if is_first else ()
    with ExitStack() as stack:
        # Forked workers share its trunk, so the libraries of student code are imported once.
        twin = stack.enter_context(Launcher(course, isolation, hidden)) if CAN_FORK else None
        start = partial(Marker, course, book.seed, isolation, hidden, twin)
        pool = stack.enter_context(Pool(course, size, partial(lazy_marker, start, warm_up)))
        if is_first:
            pool.start()
            if twin and len(arrivals.ids) == 1:
                twin.prepare(libraries_for(course, arrivals.read(arrivals.ids[0]).sources))
            # While the workers import their libraries, load what the end of the run needs.
            import_module("grader.report.terminal")
            for name in ("overview.html", "feedback.html"):
                template(name)
            prepared = None if request.similarity is False else read_course(course)
        notes[:0] = update_class(pool, book, arrivals, request)
    compare(book, request, notes, prepared)


def _require_own_folder(out: Path, submissions: Path) -> None:
    """Refuse an output folder that is, or holds, anyone's work. Intake would pass over that."""
    if out.is_dir() and Path(os.path.realpath(out)).is_relative_to(os.path.realpath(submissions)):
        holds_other_files = any(out.iterdir()) and not (out / FILE_NAME).exists()
        if holds_other_files or out.samefile(submissions):
            raise UserError("Give --out a folder of its own, apart from the submissions.")


def _read_class(
    book: Gradebook | None, intake: Intake | None, request: Request
) -> tuple[Intake | None, Roster]:
    """The roster, which is the remembered one unless another is given, and the work with groups as their members."""
    earlier = (book and book["ids"]) or []
    names, groups = (book and book["roster"]) or {}, (book and book["groups"]) or {}
    if request.roster:
        if is_own_file(request.out, request.roster):
            raise UserError(
                f"The results would replace {request.roster}. Keep the roster under another name."
            )
        roster = read_roster(request.roster, {*earlier, *(intake.ids if intake else ())})
        names, groups = dict(roster.names), dict(roster.groups)
        print_lines(roster.notes)
    if intake:
        intake = intake.for_class(match_roster(names, intake.ids), match_roster(groups, intake.ids))
    ids = [*(intake.ids if intake else ()), *earlier]
    if request.roster and match_roster(names, ids).keys().isdisjoint(ids):
        raise UserError(f"No id in {request.roster} is that of a submission. Their ids look like {ids[0]!r}.")
    return intake, (names, groups)


def _begin(book: Gradebook, course: Course, request: Request) -> None:
    seed = next(seed for seed in (request.seed, book["seed"], secrets.randbits(128)) if seed is not None)
    if not book["finished"]:
        # A worker of the interrupted run may have written a page whose record was never saved.
        book.set_pages(dict.fromkeys(book.receipts, ""))
    book.set_course(course)
    book.update(seed=seed, versions=installed_versions(course), **chosen_options(course))
    book["finished"] = False


def _enrol(book: Gradebook, arrivals: Arrivals, roster: Roster, request: Request) -> list[str]:
    """Settle who is in the class. Gives a line on those who have left, whose records and overrides are kept."""
    before, origins, receipts = set(book["ids"] or ()), book["origins"] or {}, book.receipts
    handed_in = {id for id in before if (not receipts[id].absent if id in receipts else id in origins)}
    staying = handed_in - departures(book, arrivals, request.origin)
    names = match_roster(roster[0], {*before, *arrivals.ids})
    ids = sorted({*staying, *arrivals.ids, *names})
    book.update(ids=ids, roster=roster[0], groups=roster[1], names=names)
    book["pending"] = {"ids": arrivals.ids, "origin": request.origin, "command": request.command}
    if rule := book.course.policy.late:
        extensions = match_roster({key: key for key in rule.extensions}, ids)
        now = datetime.now(UTC)
        # Without a roster, an extension is all that is known of a student who has still to hand in.
        awaited = [id for id in names or extensions if now < rule.due(extensions.get(id, id)) + rule.grace]
        book.update(extensions=extensions, awaited=awaited)
    else:
        book.update(extensions={}, awaited=[])
    gone = one_line(", ".join(sorted(handed_in.difference(ids))))
    return [f"No longer in {request.path}, and so left out of the files: {gone}."] if gone else []


def _note_download(book: Gradebook, intake: Intake, arrivals: Arrivals, origin: str) -> None:
    """Remember the platform and the stray files of the class's main download. Late files only add strays."""
    is_main = origin == book["download"]
    others = [id for id in book["origins"] or () if id not in arrivals]
    strays = [vars(note) for note in intake.strays]
    if book["layout"] is None or (arrivals.is_class and (is_main or len(arrivals.ids) > len(others))):
        book.update(layout=intake.layout, strays=strays)
        book["download"] = origin
    else:
        book.update(strays=[*book["strays"], *(note for note in strays if note not in book["strays"])])


def _finish(book: Gradebook) -> None:
    receipts = book.receipts
    graded = [receipts[id] for id in book.ids if receipts[id].is_graded]
    started = {module for receipt in graded for module in receipt.started}
    counted = dict.fromkeys(exercise.module for exercise in book.course.exercises if exercise.points)
    with book.transaction():
        # One student is not a class.
        book.update(unstarted=[module for module in counted if module not in started and len(graded) > 1])
        book.update(group_flags=[(id, flag) for id in book.ids for flag in receipts[id].group_flags])
        book["pending"], book["finished"] = None, True

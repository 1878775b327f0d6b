"""Answer a question in the report: about a file, a time, an id, or modules that nobody started."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.commands import (
    add_by_option,
    add_out_option,
    add_student_argument,
    add_trust_option,
    chosen_gradebook,
)
from grader.errors import UserError
from grader.text import visible

if TYPE_CHECKING:
    from grader.grades import Change
    from grader.pipeline.decisions import Decisions


def configure(parser: ArgumentParser) -> None:
    add_student_argument(parser, optional=True)
    answer = parser.add_mutually_exclusive_group(required=True).add_argument
    answer("--seen", metavar="FILE", help="you have looked at this flagged file, and the scores stand")
    answer("--use", metavar="FILE", help="of several copies, grade this one")
    answer("--time", metavar="TIME", help='when the work came, as "2026-10-09 21:30"')
    answer(
        "--on-time", action="store_true", help="no late penalty. Without STUDENT: for all who have no time"
    )
    answer("--id", metavar="ID", help="this is the work of the student with that id")
    answer("--enrolled", action="store_true", help="the student belongs, although the roster lacks them")
    answer("--leave-out", action="store_true", help="take the student out of the results")
    answer("--unstarted", action="store_true", help="the modules that nobody started were set")
    answer("--undo", action="store_true", help="withdraw the latest of these answers")
    add_by_option(parser)
    add_out_option(parser)
    add_trust_option(parser)


def run(arguments: Namespace) -> int:
    from grader.pipeline.decisions import Decisions
    from grader.pipeline.marker import choose_isolation
    from grader.pipeline.request import Request
    from grader.pipeline.whole_class import grade_class

    with chosen_gradebook(arguments) as book:
        decide = Decisions(book, arguments.by)
        if arguments.id is not None and arguments.student is not None:
            # Without a roster, the right id is one that the gradebook has never seen.
            owner = book.find(arguments.id) if book.names else visible(arguments.id.strip())
            if not owner:
                raise UserError("--id needs the student's right id.")
            decide.reassign(book.find(arguments.student), owner)
            return 0
        changes = (
            _for_class(decide, arguments) if arguments.student is None else _for_student(decide, arguments)
        )
        id = changes[0].student
        if changes[0].kind == "id":
            decide.reassign(id, None)
            return 0
        if changes[0].kind != "choice":
            decide.record(changes)
            return 0
        # The gradebook holds only the files that were graded, so the student's upload is read again.
        course, origin = book.course, book["origins"].get(id)
        if not (origin and Path(origin).exists()):
            raise UserError(f"The work of {id} is no longer where it was. Grade the download again first.")
        choose_isolation(arguments.trust_submissions)
        book.add_changes(changes)
    request = Request(
        arguments.out, Path(origin), id, trust=arguments.trust_submissions, same_assignment=True
    )
    grade_class(course, request)
    return 0


def _for_class(decide: "Decisions", arguments: Namespace) -> "list[Change]":
    from grader.store.terms import CLASS, ON_TIME

    book = decide.book
    if arguments.undo:
        return decide.undo(CLASS)
    if arguments.seen is not None:
        return list(decide.seen(CLASS, arguments.seen))
    if arguments.unstarted:
        changes = [decide.mark(CLASS, "seen", module) for module in book.unstarted]
    elif arguments.on_time:
        changes = [decide.time(s.id, ON_TIME) for s in book.results() if s.may_be_on_time]
    else:
        raise UserError("Say which student: grader settle STUDENT ...")
    if not changes:
        raise UserError("Nothing is waiting for that answer.")
    return changes


def _for_student(decide: "Decisions", arguments: Namespace) -> "list[Change]":
    from grader.store.terms import ON_TIME

    id = arguments.student
    if arguments.undo:
        # Work that was given to its owner has left its first id, which the gradebook then no longer lists.
        return decide.undo(id if decide.book.changes(id) else decide.book.find(id))
    if arguments.seen is not None:
        return list(decide.seen(id, arguments.seen))
    if arguments.use is not None:
        return [decide.choice(id, arguments.use)]
    if arguments.time is not None or arguments.on_time:
        return [decide.time(id, ON_TIME if arguments.on_time else arguments.time)]
    if arguments.unstarted:
        raise UserError("--unstarted is about the whole class. Leave out the student.")
    return [decide.mark(decide.book.find(id), "enrolled" if arguments.enrolled else "left out")]

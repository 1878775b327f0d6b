"""Run a student's stored code again on the stored cases, as for an appeal."""

import textwrap
from argparse import ArgumentParser, Namespace

from grader.commands import add_out_option, add_student_argument, add_trust_option, chosen_gradebook
from grader.errors import UserError
from grader.text import points


def configure(parser: ArgumentParser) -> None:
    add_student_argument(parser)
    parser.add_argument("exercise", nargs="?", metavar="EXERCISE", help="default: all of them")
    add_out_option(parser)
    add_trust_option(parser)


def run(arguments: Namespace) -> int:
    from grader.pipeline.marker import Marker, choose_isolation
    from grader.store.fingerprints import fingerprints

    with chosen_gradebook(arguments) as book:
        course, record = book.course, book.record(book.find(arguments.student))
        course.require_solutions()
        ids = [course.find(arguments.exercise).id] if arguments.exercise else list(record.fingerprints)
        if record.reason:
            raise UserError(f"This student was not graded. {record.reason}")
        current = fingerprints(book, course)
        if changed := [id for id in ids if current.get(id) != record.fingerprints.get(id)]:
            raise UserError(
                f"The checks of {changed[0]}, Python or a library have changed since. Run `grader grade` again first."
            )
        cases = book.cases(current)
        with Marker(
            course, book.seed, choose_isolation(arguments.trust_submissions), [arguments.out]
        ) as marker:
            known = [result for id, result in record.results.items() if id not in ids]
            results = marker.mark(record.submission.sources, ids, cases, known, is_alone=True)
    differences = 0
    for result in results:
        stored = record.results[result.id]
        same = (result.status, result.score) == (stored.status, stored.score)
        differences += not same
        score = "?" if result.score is None else points(result.score)
        note = "as stored" if same else f"BUT STORED AS {stored.status}, {stored.score}"
        print(f"{result.id}: {result.status}, {score}/{points(result.max_score)} ({note})")
        if result.feedback:
            print(textwrap.indent(result.feedback.text(), "    "))
    return 1 if differences else 0

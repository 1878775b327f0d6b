"""A folder of results holds one assignment of one class. This tells more of the same from something else."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import count as count_from
from pathlib import Path

from grader.course import Course, default_root
from grader.errors import UserError
from grader.intake import same_person
from grader.intake.code import module_named
from grader.pipeline.arrivals import Arrivals, ends_with_any, written_modules
from grader.pipeline.request import Request
from grader.sheets import match_roster
from grader.shell import command
from grader.store.gradebook import Gradebook, Setting
from grader.store.records import Receipt, version
from grader.submission import Submission
from grader.text import count

_SAMPLE = 40  # students whose work is compared
_MANY = 5  # more than come late at once, or hand in again, without it being worth a question


def admit(
    book: Gradebook,
    course: Course,
    arrivals: Arrivals,
    roster: Mapping[str, str],
    request: Request,
) -> None:
    """Refuse a run that would mix its work or its settings with another's. Nothing has been changed yet."""
    if book["course"] is None:
        return
    _require_resumed(book, arrivals, request.origin)
    receipts = book.receipts
    known = {id: receipts[id] for id in book["ids"] if id in receipts and not receipts[id].absent}
    elsewhere = replace(request, out=_free_folder(request.out)).command
    if team := _team_taken_for_a_student(book, known, arrivals):
        raise UserError(
            f"{request.out} holds the group {team!r} as if it were a student, under a number that is no "
            f"participant's. Nothing was changed.\nGrade the groups into a new folder:\n    {elsewhere}"
        )
    _require_same_option(book, course, "--course")
    # A run with the wrong course grades nobody, and must not stand in the way of the right one.
    is_blank = not (book.history or any(receipt.is_graded for receipt in known.values()))
    if not request.same_assignment:
        sign = _another_class(known, arrivals.ids, roster, is_new_roster=roster != (book["roster"] or {}))
        if not (sign or is_blank):
            sign = _another_assignment(book, known, course, arrivals, request.origin)
        if sign:
            raise UserError(
                f"{request.out} seems to hold another assignment or class: {sign}. Nothing was changed.\n"
                f"Grade this one into a folder of its own:\n"
                f"    {elsewhere}\n"
                f"If it does belong with what is there:\n"
                f"    {replace(request, same_assignment=True).command}"
            )
    _require_same_option(book, course, "--settings")
    if not arrivals.is_class:
        if request.is_one_file:
            _require_code(known, arrivals, request)
        _require_no_new_exercise(book.course, course, known.keys() - arrivals.ids)
        if known and request.student is None:
            _require_owner(course, set(arrivals.ids) - known.keys() - roster.keys(), request)


def _team_taken_for_a_student(book: Gradebook, known: Collection[str], arrivals: Arrivals) -> str:
    """The name of a Moodle team that an earlier run, without a roster, took for a person. Or empty."""
    if book["layout"] != "Moodle":
        return ""
    teams = {arrivals.read(id).group for id in arrivals.ids[:_SAMPLE]} - {""}
    earlier = (book.record(id, whole=False).submission for id in known if teams)
    return next((old.name for old in earlier if old.name in teams and not old.group), "")


def _another_class(
    known: Collection[str], incoming: Collection[str], roster: Mapping[str, str], *, is_new_roster: bool
) -> str:
    """The sign that these students are another class than the folder's, in words. Empty if there is none."""
    listed = match_roster(roster, [*known, *incoming])
    if is_new_roster and 2 * sum(id in listed or id in incoming for id in known) < len(known):
        return "most of its students are not on this roster"
    strangers = sum(id not in known and id not in listed for id in incoming)
    has_grown = 2 * sum(id in known for id in incoming) > len(known)
    if known and not has_grown and _is_most(strangers, len(incoming), len(known)):
        return f"{strangers} of these {len(incoming)} students are new to it"
    return ""


def _another_assignment(
    book: Gradebook, known: Mapping[str, Receipt], course: Course, arrivals: Arrivals, origin: str
) -> str:
    """The sign that this work or these settings are another assignment's, in words. Empty if there is none."""
    earlier, origins = book.course, book["origins"] or {}
    sample = sorted(arrivals.ids, key=lambda id: id not in known)[:_SAMPLE]
    new = {id: arrivals.read(id) for id in sample}
    old = {id: book.record(id).submission for id in sample if id in known}
    same = {id for id in old if _is_same_upload(earlier, course, old[id], new[id])}
    # Work that could not be graded says nothing: whatever follows it is a repair.
    old = {id: submission for id, submission in old.items() if submission.sources}
    changed = [
        id
        for id in old
        if id not in same and version(new[id]) not in (*known[id].replaced, *known[id].outdone)
    ]
    is_same_work = 2 * len(changed) < len(old)

    started = {module for receipt in known.values() for module in receipt.started}
    if {e.id for e in earlier.exercises}.isdisjoint(e.id for e in course.exercises) and (
        started or not is_same_work
    ):
        return "it has none of these exercises"
    if earlier.titled and course.titled and earlier.title != course.title and new and not is_same_work:
        return f'its title is "{earlier.title}"'
    added = _added_exercise(earlier, course)
    if added and arrivals.is_class and 2 * len(known.keys() & set(arrivals.ids)) < len(known):
        return f"the settings add {added}, and most of its students are not in this download"

    usual = started.union(*(written_modules(course, submission) for submission in old.values()))
    written = {id: written_modules(course, new[id]) for id in new.keys() - same}
    # A newcomer who has also worked ahead is still doing this assignment.
    ahead = [id for id, own in written.items() if own - usual and (id in changed or own.isdisjoint(usual))]
    # Someone who grades a single folder as it grows.
    is_growing = len(known) == 1 and all(
        origins.get(id, origin) == origin and written[id] & usual for id in ahead
    )
    if usual and 2 * len(ahead) > len(new) and not is_growing:
        modules = sorted({module for id in ahead for module in written[id]} - usual)
        return f"this work is on {', '.join(modules)}, which nobody there has worked on"
    renamed = [id for id in old if not new[id].group and not same_person(old[id].name, new[id].name)]
    if _is_most(len(renamed), len(old), len(known)):
        return f"{len(renamed)} of these ids belong to students of other names there"
    if _is_most(len(changed), len(old), len(known)):
        return f"the work of {len(changed)} of the {count(len(old), 'student')} compared is different"
    return ""


def _is_most(number: int, of: int, class_size: int) -> bool:
    """Whether these are most of those who came, and too many to be a few latecomers."""
    return 2 * number > of and number > 1 and (number >= _MANY or 2 * number >= class_size)


def _is_same_upload(earlier: Course, course: Course, old: Submission, new: Submission) -> bool:
    """Whether it brings nothing new. Of a module that the earlier course lacked, only the file's name is known."""
    paths = [note.path for note in old.files] if old.sources.keys() <= new.sources.keys() else []
    return bool(new.sources) and all(
        old.sources[module].text == source.text
        if module in old.sources
        else module not in earlier.offered_modules and any(ends_with_any(p, [source.path]) for p in paths)
        for module, source in new.sources.items()
        if module in course.offered_modules
    )


def _free_folder(out: Path) -> Path:
    out = out.resolve()
    return next(path for number in count_from(2) if not (path := Path(f"{out}-{number}")).exists())


def _require_resumed(book: Gradebook, arrivals: Arrivals, origin: str) -> None:
    """Refuse other work after an interrupted run. Students whom it had not reached would count as absent."""
    if (
        (pending := book["pending"])
        and pending["origin"] != origin
        and set(pending["ids"]) - set(arrivals.ids)
    ):
        raise UserError(
            f"The run in {book.folder} did not finish. Use another --out, or resume it first: {pending['command']}"
        )


def _require_same_option(book: Gradebook, course: Course, option: Setting) -> None:
    """Refuse a run that lacks an option which the last one had. It would regrade the class out of other points."""
    if book[option] and not chosen_options(course)[option]:
        raise UserError(f"{book.folder} was graded with {option}. Give it again, or use another --out.")


def chosen_options(course: Course) -> dict[str, bool]:
    return {"--course": course.root != default_root(), "--settings": course.has_settings}


def _require_no_new_exercise(earlier: Course, course: Course, others: Collection[str]) -> None:
    """Refuse added exercises without a class's download. They are probably the next assignment's."""
    if others and (added := _added_exercise(earlier, course)):
        raise UserError(f"The settings add {added}. For that, give the whole class's download again.")


def _added_exercise(earlier: Course, course: Course) -> str:
    had = {exercise.id for exercise in earlier.exercises}
    return next((exercise.id for exercise in course.exercises if exercise.id not in had), "")


def _require_code(known: Mapping[str, Receipt], arrivals: Arrivals, request: Request) -> None:
    """Refuse a single file without code, such as a PDF, which would take the place of the student's code."""
    for id in arrivals.ids:
        if id in known and known[id].started and not arrivals.read(id).sources:
            override = command(request.out, "override", id, "EXERCISE", score="N", reason="TEXT")
            raise UserError(
                f"{request.path} holds no code to grade, so {id} keeps the work that is there. "
                f"Read it, and give any points that it earns: {override}"
            )


def _require_owner(course: Course, strangers: Collection[str], request: Request) -> None:
    """Ask for --student when the file's name, such as mean.py or submission.zip, is no student's id."""
    if any(id.lower().startswith("submission") or module_named(id, course) for id in strangers):
        raise UserError(f"Whose work is {request.path}? Say so: {replace(request, student='ID').command}")

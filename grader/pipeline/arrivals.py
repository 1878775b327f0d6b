"""The work that a run brings, and how it joins what the gradebook holds."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.grades import Change
from grader.intake import Intake, read_submissions
from grader.intake.code import CodeFile
from grader.intake.entries import Entry
from grader.intake.layout import FOLDERS
from grader.intake.platforms import attempt_rank
from grader.intake.student import Student, read_student
from grader.pipeline.request import Request
from grader.sheets import match_roster
from grader.store.gradebook import Gradebook
from grader.store.records import Receipt, Record, version, work_digest
from grader.submission import Submission


def find_work(course: Course, request: Request) -> Intake | None:
    """The submissions under the request's path. With --student, that is their work or a class that holds it."""
    if request.path is None:
        return None
    if request.student is not None:
        try:
            intake = read_submissions(request.path, course, skip=request.out)
        except UserError:
            pass  # Such as a lone PDF, which is a submission now that it is known to be someone's.
        else:
            # One student's folder can look like a class of two.
            is_class = len(intake) > (2 if intake.layout == FOLDERS else 1)
            if not intake.is_single and (is_class or request.student in intake.ids):
                return intake
    return read_submissions(request.path, course, skip=request.out, student=request.student)


@dataclass(frozen=True)
class Arrival:
    """Where one student's new work lies. Any process can read it."""

    id: str  # as the gradebook spells it
    student: Student
    choices: list[Change]  # of the files that count, the latest last
    is_in_class: bool  # whether it came with the others' work

    def read(self, course: Course) -> Submission:
        submission = read_student(self.student, course)
        if self.choices:
            # A copy that has come since may be the one to count, so the instructor is asked again.
            among = str(self.choices[-1].value).split("\n")
            if all(note.choice in among for note in submission.files if note.choice):
                submission = read_student(self.student, course, [change.subject for change in self.choices])
        return replace(submission, id=self.id)


class Arrivals:
    """The submissions under a path, by the ids that the gradebook knows their students by."""

    def __init__(self, book: Gradebook, intake: Intake | None, request: Request) -> None:
        self._book, self._intake = book, intake
        listed = intake.ids if intake else []
        spelled = _spellings(listed, book["ids"] or ())
        self._own_ids: dict[str, str] = {}
        for own in listed:
            change = book.changes(spelled[own]).get(("id", ""))
            # If the right id has handed in too, both are shown, so that neither's work is hidden.
            is_moved = change and change.value not in spelled.values() and change.value not in self._own_ids
            self._own_ids[str(change.value) if change and is_moved else spelled[own]] = own
        if request.student is not None and len(listed) > 1:
            if request.student not in self._own_ids:
                raise UserError(
                    f"{request.path} holds a class, and nobody in it has the id {request.student!r}."
                )
            self._own_ids = {request.student: self._own_ids[request.student]}
        self.ids = sorted(self._own_ids)
        self.is_class = bool(intake and not intake.is_single and request.student is None)

    def __contains__(self, id: str) -> bool:
        return id in self._own_ids

    def get(self, id: str) -> Arrival | None:
        if not (self._intake and id in self):
            return None
        choices = [change for change in self._book.changes(id).values() if change.kind == "choice"]
        return Arrival(id, self._intake.students[self._own_ids[id]], choices, self.is_class)

    def read(self, id: str) -> Submission:
        arrival = self.get(id)
        assert self._intake and arrival
        return arrival.read(self._intake.course)


def _spellings(listed: Collection[str], known: Collection[str]) -> dict[str, str]:
    """For each listed id, the known one that it means, or else itself."""
    spelled = {own: id for id, own in match_roster({id: id for id in listed}, known).items()}
    # Format 1 took the whole name of an unpacked Chaoxing folder, such as 2023010109-name, for the id.
    long_ids = {
        match[1]: id for id in set(known).difference(listed) if (match := re.match(r"(\w*\d{6}\w?)-\D", id))
    }
    return spelled | {id: long_ids[id] for id in long_ids.keys() & set(listed).difference(known)}


def departures(book: Gradebook, arrivals: Arrivals, origin: str) -> set[str]:
    """Those who have been taken out of the class's own folder or download.

    Work that came another way stays, and so does everyone when only part of the class is graded.
    """
    origins: Mapping[str, str] = book["origins"] or {}
    members = {id for id in origins if origins[id] == origin}
    is_main = len(members) == max(Counter(origins.values()).values(), default=0)
    is_whole = arrivals.is_class and 2 * len(members.intersection(arrivals.ids)) >= len(members)
    return members.difference(arrivals.ids) if is_main and is_whole else set()


def is_superseded(receipt: Receipt, new: Submission, request: Request) -> bool:
    """Whether a download brings back what a repair, or a file sent another way, has replaced."""
    return request.student is None and _is_elsewhere(receipt, request) and version(new) in receipt.replaced


def _is_elsewhere(receipt: Receipt, request: Request) -> bool:
    """Whether the stored work came from outside the path that is being graded."""
    return not Path(receipt.origin).is_relative_to(request.origin)


def succeed(
    course: Course, earlier: Record | None, new: Submission, request: Request, *, is_in_class: bool
) -> Record:
    """The record, still without results, that new work starts."""
    rank = attempt_rank(new)
    if earlier is None or earlier.receipt.absent:
        return Record(new, Receipt(work_digest(new), origin=request.origin, latest_rank=rank))
    old, receipt = earlier.submission, earlier.receipt
    if request.is_one_file and old.sources and new.sources:
        new = _laid_over(old, new)
    new = replace(new, name=new.name or old.name)
    if work_digest(new) == receipt.work:
        if new.submitted_at is None and new.late is None:
            new = replace(new, submitted_at=old.submitted_at, late=old.late)
        return Record(new, replace(receipt, latest_rank=max(rank, receipt.latest_rank)))
    # Either the download is an old one, or the student has gone back to an earlier attempt. Only a person can tell.
    seems_older = request.student is None and (
        0 < rank < receipt.latest_rank or version(new) in receipt.outdone
    )
    replaced, outdone = set(receipt.replaced), set(receipt.outdone)
    if _is_elsewhere(receipt, request) and not seems_older:
        is_unpacked = Path(request.origin).is_dir() and receipt.origin.lower().endswith(".zip")
        (outdone if is_in_class and not is_unpacked else replaced).add(version(old))
    unset = written_modules(course, old) - {result.module for result in earlier.results.values()}
    before = sorted({*receipt.started_before, *receipt.started, *unset})
    receipt = Receipt(
        work_digest(new),
        origin=request.origin,
        started_before=before,
        replaced=sorted(replaced - {version(new)}),
        outdone=sorted(outdone - {version(new)}),
        latest_rank=max(rank, receipt.latest_rank, attempt_rank(old)),
        seems_older=seems_older,
    )
    return Record(new, receipt)


def written_modules(course: Course, submission: Submission) -> set[str]:
    """The modules in which some exercise is more than a stub, whether or not the settings choose it."""
    functions = {
        module: CodeFile(
            Entry(source.path, "file"), (f"{module}.py",), module=module, text=source.text
        ).written
        for module, source in submission.sources.items()
        if module in course.offered_modules
    }
    return {
        exercise.module for exercise in course.offered if exercise.name in functions.get(exercise.module, ())
    }


def _laid_over(old: Submission, new: Submission) -> Submission:
    """The old submission, with the modules of one new file in place of its own."""
    gone = [old.sources[module].path for module in old.sources.keys() & new.sources.keys()]
    kept = [note for note in old.files if not ends_with_any(note.path, gone) and note not in new.files]
    return replace(new, sources={**old.sources, **new.sources}, files=(*kept, *new.files))


def ends_with_any(path: str, endings: Collection[str]) -> bool:
    """Whether the path is one of these, after the words that a platform or a zip puts first."""
    return any(path == end or path.endswith((f"/{end}", f"_{end}")) for end in endings)

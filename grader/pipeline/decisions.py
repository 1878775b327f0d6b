"""The instructor's decisions about students: checking each one, and recording them."""

import getpass
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from grader.errors import UserError
from grader.grades import Change, ChangeKind, StudentResult
from grader.pipeline.outputs import folder_facts, publish
from grader.report.terminal import print_changed
from grader.store.gradebook import Gradebook
from grader.store.records import Record
from grader.store.terms import CLASS, OLDER, ON_TIME, TOTAL, flag_name, flagged_digests
from grader.submission import FileNote
from grader.text import one_line, points
from grader.times import require_time

_LARGEST_FACTOR = 2
_LONGEST_ASSIGNMENT = timedelta(days=183)
_FOLLOW_THE_WORK = ("override", "add", "scale", "time", "seen", "choice")


class NoReason(UserError):
    """A decision that needs a reason was given none."""


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass
class Decisions:
    """Makes changes, or raises UserError for one that makes no sense. Only `record` and `reassign` save anything."""

    book: Gradebook
    by: str | None = None  # default: whoever is logged in
    at: str = field(default_factory=_now)

    def override(self, id: str, name: str | None, score: float | None, reason: str | None) -> Change:
        """Set the score of the exercise with this name, or the total. A score of None withdraws the override."""
        course, student = self.book.course, self._student(id)
        target = TOTAL if name is None else course.find(name).id
        if score is None:
            if ("override", target) not in self.book.changes(student.id):
                raise UserError("There is no such override to remove.")
            return self._change(student.id, "override", target, None)
        result = next((result for result in student.exercises if result.id == target), None)
        if name and not result:
            raise UserError(
                "This student was not graded, so only their total can be set. Leave out the exercise."
            )
        maximum = (result or student).max_score
        if not 0 <= score <= maximum:
            raise UserError(f"The score must be from 0 to {points(maximum)}.")
        change = self._change(student.id, "override", target, round(score, 2), _require_reason(reason))
        earned = student.earned()
        computed = result.score if result else earned[-1].result if earned else None
        replaced = computed if change.replaced is None else change.replaced
        flagged = flagged_digests(self.book.record(student.id, whole=False))
        counted = None if result else course.counted
        return replace(change, maximum=maximum, replaced=replaced, flagged=flagged, counted=counted)

    def add(self, id: str, amount: float, reason: str | None) -> Change:
        maximum, reason = self.book.course.out_of, _require_reason(reason)
        if not abs(amount) <= maximum:
            raise UserError(
                f"The grade is out of {points(maximum)}, so add at most that, or take at most that off."
            )
        return replace(
            self._change(self.book.find(id), "add", reason, round(amount, 2), reason), maximum=maximum
        )

    def scale(self, id: str, factor: float, reason: str | None) -> Change:
        reason = _require_reason(reason)
        if not 0 <= factor <= _LARGEST_FACTOR:
            raise UserError(f"The factor must be from 0 to {_LARGEST_FACTOR}. To take 10% off, scale by 0.9.")
        return self._change(self.book.find(id), "scale", reason, round(factor, 6), reason)

    def withdraw_adjustments(self, id: str, reason: str | None) -> list[Change]:
        """Withdraw the adjustments that have this reason. It can be left out if the student has only one."""
        given = [key for key in self.book.changes(self.book.find(id)) if key[0] in ("add", "scale")]
        chosen = [key for key in given if key[1] == _require_reason(reason)] if reason else given
        if not given:
            raise UserError("This student has no adjustment to remove.")
        if not chosen or (not reason and len(given) > 1):
            raise UserError(
                f"Say which, with --reason: {', '.join(repr(subject) for _kind, subject in given)}."
            )
        return [self._change(self.book.find(id), kind, subject, None) for kind, subject in chosen]

    def time(self, id: str, text: str) -> Change:
        """Say when the work came. A time without a zone is in the deadline's."""
        student = self._student(id)
        if student.absent:
            raise UserError(f"{student.id} has handed in nothing. Grade their work first.")
        moment = None if text.strip().lower() == ON_TIME else require_time(text, "the time")
        # It may be tomorrow already in the class's zone.
        if moment and moment.date() > date.today() + timedelta(days=1):
            raise UserError(f"{text!r} is in the future, so the work cannot have come then.")
        rule = self.book.course.policy.late
        if moment and rule and moment.date() < rule.deadline.date() - _LONGEST_ASSIGNMENT:
            raise UserError(f"{text!r} is over half a year before the deadline. Is the year right?")
        change = self._change(student.id, "time", "", moment.isoformat() if moment else ON_TIME)
        return replace(change, replaced=student.submitted_at)

    def seen(self, id: str, name: str) -> Iterator[Change]:
        """The instructor has looked at a flagged file, or accepts a doubt about a module or about the attempt."""
        if id == CLASS:
            if name not in (note.path for note in self.book.strays):
                raise UserError(f"No stray file is called {name!r}. If it is a student's, give their id too.")
            yield self._change(CLASS, "seen", name, "yes")
            return
        student = self._student(id)
        flags = [note for note in student.files if note.fate == "flagged"]
        receipt = self.book.receipt(student.id)
        subjects = [*receipt.started_before, *receipt.written_instead, *[OLDER] * receipt.seems_older]
        if name in subjects and not _named(flags, name):
            yield self._change(student.id, "seen", name, "yes")
            return
        for note in _require_named(flags, name, "flagged file"):
            change = self._change(student.id, "seen", flag_name(note), "yes")
            yield replace(change, work=note.digest, counted=self.book.course.counted)

    def choice(self, id: str, name: str) -> Change:
        """Say which file counts. The change's value lists the files that it was chosen from."""
        student = self._student(id)
        note = _require_named([note for note in student.files if note.choice], name, "file to choose")[0]
        earlier = [str(c.value) for c in self.book.changes(student.id).values() if c.kind == "choice"]
        among = {*"\n".join(earlier).split("\n"), *(note.choice for note in student.files)} - {""}
        return self._change(student.id, "choice", note.choice, "\n".join(sorted(among)))

    def mark(self, id: str, kind: ChangeKind, subject: str = "", value: str | None = "yes") -> Change:
        """Give an answer that is always valid, such as that a student is enrolled."""
        return self._change(id, kind, subject, value)

    def undo(self, id: str) -> list[Change]:
        """Withdraw the answers that the latest `grader settle` gave."""
        answers = [c for c in self.book.changes(id).values() if c.kind not in ("override", "add", "scale")]
        if not answers:
            raise UserError(
                "There is no answer to withdraw. For a score, use override or adjust with --remove."
            )
        last = [c for c in answers if (c.kind, c.at) == (answers[-1].kind, answers[-1].at)]
        return [self._change(id, change.kind, change.subject, None) for change in last]

    def reassign(self, id: str, owner: str | None) -> None:
        """Record that work which came under this id is the owner's, in later downloads too. None takes it back."""
        earlier = self.book.changes(id).get(("id", ""))
        source, target = (id, owner) if owner else (str(earlier and earlier.value), id)
        before = {other: self._student(other) for other in (source, target) if other in self.book["ids"]}
        with self.book.transaction():
            self.book.add_changes([self._change(id, "id", "", owner), *self._hand_over(source, target)])
        self._announce(before)

    def _hand_over(self, id: str, owner: str) -> list[Change]:
        """Move a record to a student who has handed in nothing. Gives the changes that make decisions follow it."""
        book = self.book
        record = book.record(id)
        if record.receipt.absent:
            raise UserError(f"{id} has handed in nothing.")
        if owner == id:
            raise UserError(f"This work has the id {id} already.")
        if owner in book["ids"] and not book.record(owner).receipt.absent:
            raise UserError(
                f"{owner} has handed in work too. If this should replace it, grade the file with --student "
                f"{owner}. Then leave {id} out."
            )
        decided = [replace(c, student=owner) for c in book.changes(id).values() if c.kind in _FOLLOW_THE_WORK]
        withdrawn = [self._change(id, change.kind, change.subject, None) for change in decided]
        book.save(replace(record, submission=replace(record.submission, id=owner)).row())
        book.save(Record.of_absentee(id).row())
        book["ids"] = sorted({*book["ids"], owner} - ({id} - book.names.keys()))
        book["origins"] = {owner if other == id else other: path for other, path in book["origins"].items()}
        return [*withdrawn, *decided]

    def record(self, changes: Sequence[Change]) -> None:
        """Save all the changes or none, and announce them."""
        ids = {change.student for change in changes}.intersection(self.book["ids"])
        before = {id: self._student(id) for id in ids}
        self.book.add_changes(changes)
        self._announce(before)

    def _announce(self, before: Mapping[str, StudentResult]) -> None:
        """Bring the files up to date, and say how these students' grades have changed."""
        left_out = sorted(before.keys() & set(self.book["ids"]).difference(self.book.ids))
        notes = [
            f"{id} is left out of the results. `grader settle` with --undo brings them back."
            for id in left_out
        ]
        students = publish(self.book, notes)
        pairs = [(before[student.id], student) for student in students if student.id in before]
        print_changed(pairs, folder_facts(self.book, students), notes)

    def _student(self, id: str) -> StudentResult:
        return self.book.result(self.book.find(id), whole=False)

    def _change(
        self, id: str, kind: ChangeKind, subject: str, value: float | str | None, reason: str = ""
    ) -> Change:
        earlier = self.book.changes(id).get((kind, subject))
        work = self.book.receipt(id).work if id in self.book["ids"] else ""
        by = one_line(self.by or _login())
        return Change(
            id, kind, subject, value, reason, by, self.at, earlier.value if earlier else None, work=work
        )


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return ""


def _require_reason(reason: str | None) -> str:
    if not (reason or "").strip():
        raise NoReason("Say why, with --reason TEXT.")
    return one_line(reason or "", 2000)


def _named(notes: Sequence[FileNote], name: str) -> list[FileNote]:
    return [note for note in notes if name == note.path] or [note for note in notes if name == note.choice]


def _require_named(notes: Sequence[FileNote], name: str, noun: str) -> list[FileNote]:
    if found := _named(notes, name):
        return found
    others = f" There are: {', '.join(map(flag_name, notes[:10]))}." if notes else ""
    raise UserError(f"This student has no {noun} called {name!r}.{others}")

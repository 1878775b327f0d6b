"""A sheet of scores, adjustments and times, as an assistant fills one in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.grades import Change
from grader.pipeline.decisions import Decisions, NoReason
from grader.sheets import TableLine, read_table
from grader.sheets.ids import name_key
from grader.text import count
from grader.times import read_time

# Each column, and its other headings. An exercise's name is a heading too.
_COLUMNS = {
    "exercise": ("question", "problem", "task", "function", "练习", "题目", "题号", "函数"),
    "score": ("points", "mark", "grade", "override", "分数", "得分", "成绩"),
    "total": ("总分",),
    "add": ("bonus", "adjustment", "加分"),
    "subtract": ("penalty", "deduction", "扣分"),
    "scale": ("factor", "multiplier", "系数"),
    "time": ("submitted", "submitted at", "提交时间"),
    "reason": ("comment", "原因", "理由", "评语"),
    "by": ("assistant", "TA", "grader", "marker", "助教", "批改人"),
}
# The column of Moodle's grading worksheet that says when the work came.
_MOODLE_TIME = "Last modified (submission)"
_MOODLE_COLUMNS = {_MOODLE_TIME: ("最后修改（学生）", "最後修改（學生）", "最後修改的(作業)")}
_TOTAL = ("", "total", "总分")
_ABOUT_THE_STUDENT = re.compile(
    r"(?i)((student|first|last|full|given|family|user|class|group|team) ?)?name|no\.?|#|class|section|group|team"
    r"|e-?mail( address)?|major|date|序号|姓名|.{0,2}班级?|小组|组别|专业|学院|院系|年级|性别|.{0,2}邮箱|日期"
)


def read_marksheet(path: Path, decide: Decisions, reason: str | None) -> tuple[list[Change], list[str]]:
    """The changes that are new, and lines for the instructor. One bad row refuses the whole sheet."""
    book = decide.book
    exercises = {exercise.id: (book.course.short_id(exercise.id),) for exercise in book.course.offered}
    shared = {e.name: () for e in book.course.offered if book.course.short_id(e.id) != e.name}
    entries = read_table(path, {**_COLUMNS, **_MOODLE_COLUMNS, **exercises, **shared}, book["ids"])
    if names := [name for name in shared for entry in entries if entry.cells.get(name)]:
        raise UserError(
            f"{path}: more than one exercise is named {names[0]}. Head the column MODULE.{names[0]}."
        )
    changes: dict[tuple[str, str, str], tuple[Change, TableLine]] = {}
    people = {student.id: _name_words(student.name) for student in book.results()}
    for entry in entries:
        try:
            _require_own_name(entry, people)
            row = list(_changes(entry, replace(decide, by=entry["by"] or decide.by), list(exercises), reason))
        except UserError as error:
            ask_for_reason = "Say why, in a column reason or with --reason TEXT."
            message = ask_for_reason if isinstance(error, NoReason) else error
            raise entry.error(f"{message} Nothing was imported.") from error
        for change in row:
            first, source = changes.setdefault((change.student, change.kind, change.subject), (change, entry))
            if first.value != change.value:
                raise entry.error(f"this contradicts {source.place}. Nothing was imported.")

    # A sheet that has grown is imported again. Its old rows must not undo what was decided since.
    earlier = {_essence(change) for change in book.history}
    new = [change for change, _entry in changes.values() if _essence(change) not in earlier]
    notes = [f"{count(len(new), 'change')} from {path}."]
    if repeated := len(changes) - len(new):
        notes.append(f"{repeated} had been made before, and were not made again.")
    for change, entry in changes.values():
        latest = book.changes(change.student).get((change.kind, change.subject))
        if _essence(change) in earlier and (latest is None or latest.value != change.value):
            notes.append(f"{entry.place} was imported before and changed since. The later change stands.")
    if any(_MOODLE_TIME in e.cells and e["score"] and not (e["reason"] or reason) for e in entries):
        notes.append("The worksheet's grades were not read. To set them as totals, give --reason TEXT.")
    if unread := dict.fromkeys(heading for entry in entries for heading in entry.unread):
        notes.append(
            f"Not read: {', '.join(unread)}. The columns are {', '.join(_COLUMNS)} and exercises' names."
        )
    return new, notes


def _name_words(name: str) -> list[str]:
    return sorted(name_key(name))


def _require_own_name(entry: TableLine, people: Mapping[str, list[str]]) -> None:
    """Refuse one student's id beside another's name. A name that is nobody's may just be spelled another way."""
    words = _name_words(entry.name)
    if words and people.get(entry.id, words) != words:
        for id in people:
            if people[id] == words:
                raise UserError(f"{entry.name!r} has the id {id}, not {entry.id}. Correct one.")


def _changes(
    entry: TableLine, decide: Decisions, exercises: Sequence[str], reason: str | None
) -> Iterator[Change]:
    id, reason = entry.id, entry["reason"] or reason
    if _MOODLE_TIME in entry.cells:
        yield from _missing_time(entry, decide)
        if not reason:
            return  # The worksheet's grades are the platform's, unless a reason says that someone set them.
    scores: list[tuple[str | None, float | None]] = [
        (exercise, entry.number(exercise)) for exercise in exercises if entry[exercise]
    ]
    if entry["score"] and entry.cells.get("exercise") == "":
        raise UserError('the score has no exercise. Name one, or write "total" there.')
    if entry["score"] and entry.cells.keys().isdisjoint(["exercise", _MOODLE_TIME]):
        _require_plain_total(entry, decide.book.course)
    if entry["score"]:
        scores.append(
            (None if entry["exercise"].lower() in _TOTAL else entry["exercise"], entry.number("score"))
        )
    if entry["total"]:
        scores.append((None, entry.number("total")))
    if len({exercise is None for exercise, _score in scores}) > 1:
        raise UserError("a total would hide the exercises' scores beside it. Keep one or the other.")
    for exercise, score in scores:
        yield decide.override(id, exercise, score, reason)

    # People write a penalty with or without its sign.
    amount = (entry.number("add") or 0) - abs(entry.number("subtract") or 0)
    factor = entry.number("scale", percent=True)
    if (amount or factor is not None) and entry["exercise"].lower() not in _TOTAL and not entry["score"]:
        raise UserError("an adjustment applies to the total. Leave out the exercise, or give it a score.")
    if amount or (entry["add"] and ("add", reason) in decide.book.changes(id)):
        yield decide.add(id, amount, reason)
    if factor is not None and (factor != 1 or ("scale", reason) in decide.book.changes(id)):
        yield decide.scale(id, factor, reason)
    if entry["time"]:
        yield _given_time(entry, decide)


def _require_plain_total(entry: TableLine, course: Course) -> None:
    """Refuse to take a score for the total, if the rest of its row could say that it is for one exercise."""
    words = set(re.findall(r"\w+", entry["reason"], re.ASCII))
    signs = [repr(heading) for heading in entry.unread if not _ABOUT_THE_STUDENT.fullmatch(heading)]
    signs += [exercise.name for exercise in course.exercises if exercise.name in words]
    if signs:
        raise UserError(
            f"beside {signs[0]}, the score could be an exercise's or the total. "
            'Name the exercise in a column "exercise", or head the scores "total".'
        )


def _given_time(entry: TableLine, decide: Decisions) -> Change:
    """A sheet's time. Work cannot have come after it was recorded, so a later one is the time of something else."""
    book, change = decide.book, decide.time(entry.id, entry["time"])
    rule, given = book.course.policy.late, read_time(str(change.value))
    recorded, terms = book.result(change.student, whole=False).lateness, book.terms(change.student)
    is_new = _essence(change) not in map(_essence, terms.history)
    if is_new and rule and given and recorded and rule.days_late(terms.extension, given) > recorded.days:
        raise UserError(
            f"{entry['time']!r} makes the work later than it is on record. If {entry.headings['time']!r} is "
            "when it was marked, delete that column. To overrule the record, use grader settle --time."
        )
    return change


def _missing_time(entry: TableLine, decide: Decisions) -> Iterator[Change]:
    """The worksheet's time, for work that has none. What the instructor has said of a time stands."""
    if entry.id in decide.book.ids and entry[_MOODLE_TIME].strip("-"):
        student = decide.book.result(entry.id, whole=False)
        if not (student.absent or student.submitted_at or student.lateness):
            yield decide.time(entry.id, entry[_MOODLE_TIME])


def _essence(change: Change) -> tuple[object, ...]:
    return change.student, change.kind, change.subject, change.value, change.reason

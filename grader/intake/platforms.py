"""The platforms' downloads, recognised by the names in them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from itertools import takewhile

from grader.i18n import _
from grader.intake.code import unnumbered
from grader.intake.entries import Entry, Unreadable, escape_name
from grader.intake.groups import GROUP_WORD
from grader.intake.metadata import holds_typed_work, latest, read_receipt, read_submitters, shown_time
from grader.intake.student import Student
from grader.intake.walk import Upload
from grader.submission import FileNote, Submission
from grader.times import read_time


@dataclass(frozen=True)
class Item:
    """An entry of a download, and what its name says."""

    entry: Entry
    id: str = "0"  # Moodle gives none to its default group
    name: str = ""
    file: str = ""  # the student's name for it
    time: str = ""
    late: bool | None = None
    receipt: str = ""  # the ending that marks one


@dataclass(frozen=True)
class Platform:
    name: str
    # Their groups are named after the fields of Item. Each is lazy up to the id, so that a student's own
    # file name cannot stand in for it.
    patterns: tuple[str, ...]
    folders: bool = True  # whether a download has any. If not, a folder is an unpacked zip.
    unpacked_alone: bool = True  # whether folders can show that this is the platform, without any file
    index: str | None = None  # a file that every such download holds
    # Corrects the ids, where names alone do not give them.
    identify: Callable[[list[Item], Entry | None], Iterator[Item]] | None = None

    def match(self, entry: Entry) -> Item | None:
        is_unpacked = entry.kind == "folder" and not self.folders
        for pattern in self.patterns:
            if match := re.fullmatch(pattern, unnumbered(entry.name) + ".zip" if is_unpacked else entry.name):
                groups = match.groupdict("")
                late = groups.pop("late", None)
                return Item(entry, late=None if late is None else bool(late), **groups)
        return None


def _by_receipt(items: list[Item], _index: Entry | None) -> Iterator[Item]:
    """Take the username from `<assignment>_<username>`. Both may hold underscores, so the receipts decide."""
    receipts = {item.id: receipt for item in items if item.receipt and (receipt := read_receipt(item.entry))}
    receipts = {both: receipt for both, receipt in receipts.items() if both.endswith(f"_{receipt[1]}")}
    assignments = [both.removesuffix(username) for both, (_name, username) in receipts.items()]
    letters = zip(*(assignments or [item.id for item in items]), strict=False)
    shared = "".join(alike[0] for alike in takewhile(lambda column: len(set(column)) == 1, letters))
    assignment = shared[: shared.rfind("_") + 1]
    for item in items:
        name, username = receipts.get(item.id, ("", item.id.removeprefix(assignment)))
        yield replace(item, id=username, name=name)


def _by_submitters(items: list[Item], index: Entry | None) -> Iterator[Item]:
    submitters = read_submitters(index) if index else {}
    emails: dict[str, set[str]] = {}
    for people in submitters.values():
        for person in people:
            emails.setdefault(person.get("sid", ""), set()).add(person.get("email", ""))
    folders = {item.id: item.entry for item in items}
    for folder in sorted(folders.keys() | submitters.keys()):
        entry = folders.get(folder) or Entry(escape_name(folder), "folder")
        for person in submitters.get(folder) or [{}]:
            sid = person.get("sid", "")
            # Students may type their own sid, so two can share one.
            id = sid if sid and len(emails[sid]) == 1 else person.get("email") or sid or entry.name
            yield Item(entry, id, person.get("name", ""), time=person.get("created_at", ""))


def _by_numbered_groups(items: list[Item], _index: Entry | None) -> Iterator[Item]:
    """In lab_1_126_459_mean.py and lab_2_131_460_mean.py, the small numbers end the names of groups."""
    numbers: dict[str, set[str]] = {}
    for item in items:
        numbers.setdefault(item.name, set()).add(item.id)
    for item in items:
        is_series = len(numbers[item.name]) > 1 and all(len(number) < 3 for number in numbers[item.name])
        pattern = rf"(?P<name>{re.escape(item.name)}_{re.escape(item.id)})_{_CANVAS_USER}"
        yield (is_series and Platform("", (pattern,), folders=False).match(item.entry)) or item


_CANVAS_FILE = r"(?:\d+_(?P<file>.+)|(?:text|link)\.html)"
_CANVAS_USER = rf"(?P<late>LATE_|late_)?(?P<id>\d+)_{_CANVAS_FILE}"
# A tie goes to the earlier platform. Names with a time come first, since a translated Moodle's pattern also fits
# Blackboard's `HW 1_1001_attempt_…`.
PLATFORMS = (
    Platform(
        "Blackboard",
        (r"(?P<id>.+?)_[^\W\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))?",),
        identify=_by_receipt,
    ),
    Platform(
        "Brightspace",
        (
            r"(?P<id>\d+)-\d+ - (?P<name>.+?) - "
            r"(?P<time>(?:(?! - ).)*?20\d\d(?:(?! - ).)*)(?: - (?P<file>.+))?",
        ),
    ),
    Platform(
        "Moodle",
        (
            r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
            r"(?P<name>[^_]+)_assignsubmission_[a-z]+(?:_(?P<file>.*))?",
            # With the last words translated, a space or a non-ASCII letter must show that this is a name.
            r"(?=[^_]*[^!-~])(?P<name>[^_]+)_(?P<id>\d+)_[^_\d.]+(?:_(?P<file>.*))?",
        ),
    ),
    Platform(
        "Gradescope", (r"(?P<id>submission_\d+)",), index="submission_metadata.yml", identify=_by_submitters
    ),
    Platform(
        "Canvas",
        (
            rf"(?P<late>LATE_)?anon_(?P<id>[^_]+)_{_CANVAS_FILE}",
            rf"(?P<name>\D*?{GROUP_WORD}(?:_\d{{1,3}})+?)_{_CANVAS_USER}",
            rf"(?P<name>.*?)_{_CANVAS_USER}",
        ),
        unpacked_alone=False,
        identify=_by_numbered_groups,
        folders=False,
    ),
    Platform(
        "Chaoxing",
        (r"(?P<id>[A-Za-z]{0,3}\d{6,}[A-Za-z]?)-(?P<name>.+?)(?: ?\(\d+\))?\.(?:zip|rar|7z|docx?|pdf)",),
        folders=False,
    ),
)


@dataclass(frozen=True)
class Download:
    platform: Platform
    items: list[Item]
    index: Entry | None
    others: list[Entry]

    def students(self) -> tuple[list[Student], list[FileNote]]:
        """The students, and a note on the platform's index."""
        items, notes = self.items, []
        try:
            if self.platform.identify:
                items = list(self.platform.identify(items, self.index))
            fate = FileNote("", "ignored", _("the platform's list of students"))
        except Unreadable as error:
            fate = FileNote("", "flagged", _("{fault}, so ids are the folders' names", fault=error))
        if self.index:
            notes.append(replace(fate, path=self.index.name))
        by_id: dict[str, list[Item]] = {}
        for item in items:
            by_id.setdefault(item.id, []).append(item)
        return [_student(own, self.platform) for own in by_id.values()], notes


def recognise(entries: list[Entry]) -> Download | None:
    """The platform whose patterns fit the most entries."""
    best = None
    for platform in PLATFORMS:
        index = next((entry for entry in entries if entry.name == platform.index), None)
        if platform.index and not index:
            continue
        matches = [(entry, platform.match(entry)) for entry in entries if entry is not index]
        items = [item for _entry, item in matches if item]
        if not platform.unpacked_alone and all(item.entry.kind == "folder" for item in items):
            continue
        # A number that several people share, such as a date, is no identifier.
        identifies = len({(item.id, item.name) for item in items}) < 2 * len({item.id for item in items})
        if identifies and (best is None or len(items) > len(best.items)):
            best = Download(platform, items, index, [entry for entry, item in matches if not item])
    return best


def named_alone(entry: Entry) -> Student | None:
    """The student whose late or repaired work this is, if it has the name that a platform gave it."""
    for platform in PLATFORMS:
        if not platform.index and (item := platform.match(entry)):
            students, _notes = Download(platform, [item], None, []).students()
            return students[0]
    return None


def attempt_rank(submission: Submission) -> float:
    """A number that is larger for a student's later attempt, or 0 if the platform shows no order.

    It is the time. Canvas gives none, but numbers its uploads.
    """
    if moment := read_time(submission.submitted_at or ""):
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    pattern = rf"_{re.escape(submission.id)}_(\d{{1,15}})_"
    numbers = (re.search(pattern, note.path) for note in submission.files if submission.late is not None)
    return min((int(match[1]) for match in numbers if match), default=0)


def _student(items: list[Item], platform: Platform) -> Student:
    last = latest({item.time for item in items})
    student = Student(items[0].id, platform=platform.name)
    for item in items:
        upload = Upload(item.entry)
        if item.file and item.entry.kind != "folder":
            upload = Upload(replace(item.entry, name=item.file), item.entry.name.removesuffix(item.file))
        if item.receipt and not holds_typed_work(item.entry):
            student.notes.append(FileNote(item.entry.name, "ignored", _("the platform's receipt")))
        else:
            (student.uploads if item.time in last else student.earlier).append(upload)
        if item.time in last:
            student.name = student.name or item.name
            student.late = student.late or item.late
            student.submitted_at = shown_time(item.time) if len(last) == 1 else None
    return student

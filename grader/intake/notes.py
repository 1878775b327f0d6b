"""What became of each of a student's files, and which of them the instructor should look at."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from grader.i18n import _
from grader.intake.choose import Choice, some
from grader.intake.code import CodeFile, File
from grader.intake.documents import is_document, is_from_course
from grader.intake.entries import Unreadable
from grader.intake.names import Names
from grader.intake.walk import MAX_NOTEBOOK, Walk
from grader.submission import FileNote, decode_source

CHOOSE = "Choose the one that should count."
REPLACE = "Replace it with a readable copy, or remove it, and grade again."
READ_IT = "Read it, and give any points that it earns with an override."


def file_notes(choice: Choice, walk: Walk, names: Names, *, graded: bool) -> Iterator[FileNote]:
    """The notes on a student's files. `graded` is false when the whole submission waits for the instructor."""
    for file, note in _notes(choice, walk, graded):
        if isinstance(file, CodeFile):
            functions = (file.written & file.defined) | file.in_text_cells
            note = replace(note, choice=names.of(file), unset=choice.unset(functions))
        is_read_by_hand = note.fate == "flagged" or note.topic == "document" or not graded
        yield replace(note, digest=_digest(file)) if is_read_by_hand else note


def _digest(file: File) -> str:
    with suppress(Unreadable):
        return hashlib.sha256(file.entry.read(MAX_NOTEBOOK)).hexdigest()[:16]
    return ""


def _notes(choice: Choice, walk: Walk, graded: bool) -> Iterator[tuple[File, FileNote]]:
    used = set(choice.along.files.values())
    for file in choice.files:
        if flag := _flag(file, choice):
            yield file, flag
        # A file can be graded for one module and still hold something for the instructor to see.
        if not flag or (graded and file in used):
            note = _plain_note(file, choice, file in used, graded)
            yield file, replace(note, topic="document") if file.is_prose and not flag else note
    unpacked = {other.parts[-1] for other in choice.others if not other.superseded}
    for other in choice.others:
        if other in used:
            note = _plain_note(other, choice, True, graded)
        elif other in choice.along.left_out:
            note = _left_out(other, choice)
        elif other.superseded and other.parts[-1] in unpacked:
            note = FileNote(other.path, "ignored", _("its unpacked copy is used instead"))
        else:
            note = FileNote(other.path, "ignored", _("not Python code or a notebook"))
            if is_document(other.parts[-1]) and not is_from_course(other, choice.course):
                note = replace(note, topic="document")
        yield other, note
    lost = lost_modules(choice, walk)
    for unread in walk.unread:
        if unread.superseded and (not unread.module or choice.is_answered(unread.module)):
            note = FileNote(unread.path, "ignored", _("its unpacked copy is used instead"))
        elif graded and not unread.module:
            note = FileNote(unread.path, "flagged", unread.fault, READ_IT, "document")
        else:
            module = next((name for name, file in lost.items() if file is unread), "")
            note = FileNote(unread.path, "flagged", unread.fault, REPLACE, "unreadable", module=module)
        yield unread, note


def lost_modules(choice: Choice, walk: Walk) -> dict[str, File]:
    """The modules without answers that have a file which could not be read, each with that file."""
    return {file.module: file for file in walk.unread if file.module and not choice.is_answered(file.module)}


def _flag(file: CodeFile, choice: Choice) -> FileNote | None:
    for name, copies in choice.rivals.items():
        if file in copies:
            reason = _("one of several different copies of {module}", module=name)
            return FileNote(file.path, "flagged", reason, CHOOSE, "copy")
    in_text = [e.name for e in choice.course.exercises if e.name in file.in_text_cells]
    if lost := [name for name in in_text if name not in choice.answered]:
        reason = _("has {functions} in a text cell, which is never run", functions=some(lost))
        return FileNote(file.path, "flagged", reason, READ_IT, "text cell")
    if file in choice.doubtful:
        return FileNote(file.path, "flagged", choice.doubtful[file], CHOOSE, "copy")
    if file in choice.along.left_out and file not in choice.along.files.values():
        return _left_out(file, choice)
    if file.import_name in choice.course.support and _differs_from_original(file, choice):
        reason = _("differs from the course's file of this name, and grading uses the course's")
        return FileNote(
            file.path, "flagged", reason, "See whether an answer relies on the change.", "support"
        )
    return None


def _left_out(file: File, choice: Choice) -> FileNote:
    reason = _("{fault}, so the code cannot use it", fault=choice.along.left_out[file])
    return FileNote(file.path, "flagged", reason, topic="unreadable")


def _differs_from_original(file: CodeFile, choice: Choice) -> bool:
    path = choice.course.code / f"{file.import_name}.py"
    with suppress(OSError):
        return replace(file, text=decode_source(path.read_bytes())).essence != file.essence
    return False


def _plain_note(file: File, choice: Choice, is_used: bool, graded: bool) -> FileNote:
    if is_used and graded:
        return FileNote(file.path, "graded")
    if is_used:
        return FileNote(file.path, "ignored", _("waits until the submission can be graded"))
    reason = choice.passed_over.get(file) if isinstance(file, CodeFile) else None
    return FileNote(file.path, "ignored", reason or _("holds no answer, and no answer imports it"))

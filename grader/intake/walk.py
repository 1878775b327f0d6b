"""Go through one student's folders and zips, within limits, and read the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.course import Course
from grader.i18n import _
from grader.intake.clutter import clutter
from grader.intake.code import CodeFile, is_code, module_named
from grader.intake.entries import MB, Damaged, Entry, Unreadable, unzip
from grader.intake.notebooks import MAX_CODE, notebook_source
from grader.submission import FileNote, decode_source

# For one student. Clutter counts only towards the two limits on a zip's index, and as part of an inner zip.
MAX_FILES = 2_000
MAX_FOLDER_DEPTH = 40
MAX_PATH = 1_000
MAX_ZIP_DEPTH = 4
MAX_ZIP_INDEX = 16 * MB
MAX_ZIP_MEMBERS = 150_000
MAX_BYTES = 300 * MB
MAX_NOTEBOOK = 100 * MB
MAX_JSON_VALUES = 5_000_000  # each can take twenty times more memory than its text

OTHER_ARCHIVE = re.compile(r"\.(?:rar|7z|tgz|tar(?:\.\w+)?|gz|bz2|xz)$", re.IGNORECASE)
_NOTEBOOK_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')


class Refused(Exception):
    """The whole submission is unacceptable, because of one file."""

    def __init__(self, path: str, fault: str) -> None:
        self.path, self.fault = path, fault


@dataclass(frozen=True)
class Upload:
    """A file or folder at the top of a submission."""

    entry: Entry  # under the name that the student gave it
    prefix: str = ""  # what the platform put before that name


@dataclass
class Walk:
    course: Course
    notes: list[FileNote] = field(default_factory=list)  # of all but the code that was read
    # Files that may hold work, each with the module that it is named after.
    unread: list[tuple[FileNote, str | None]] = field(default_factory=list)
    _files: int = 0
    _members: int = 0
    _bytes: int = 0
    _code: int = 0
    _json_values: int = 0

    def code_files(self, uploads: list[Upload]) -> Iterator[CodeFile]:
        siblings = {upload.entry.name for upload in uploads}
        for upload in uploads:
            yield from self._visit(upload.entry, siblings, upload.prefix, (), 0)

    def _visit(
        self, entry: Entry, siblings: set[str], prefix: str, parents: tuple[str, ...], zips: int
    ) -> Iterator[CodeFile]:
        parts = (*parents, entry.name)
        path = prefix + "/".join(parts)
        self._files += 1
        if self._files > MAX_FILES:
            raise Refused(path, _("is beyond the limit of {limit} files", limit=MAX_FILES))
        if reason := clutter(entry, siblings):
            self.notes.append(FileNote(path, "ignored", reason))
            return
        self._count_bytes(entry.size or 0, path)
        if entry.kind == "refused":
            raise Refused(path, entry.fault)
        if entry.kind == "folder" or entry.is_zip:
            zips += entry.is_zip
            if len(parts) > MAX_FOLDER_DEPTH or len(path) > MAX_PATH or zips > MAX_ZIP_DEPTH:
                raise Refused(path, _("is nested too deeply"))
            children = self._open(entry, path)
            names = {child.name for child in children}
            for child in children:
                yield from self._visit(child, names, prefix, parts, zips)
        elif entry.kind == "special":
            self._flag(entry, path, entry.fault)
        elif is_code(entry.name, self.course):
            try:
                yield CodeFile(path, parts, self._text(entry, path), module_named(entry.name, self.course))
            except Damaged as error:
                raise Refused(path, str(error)) from error
            except Unreadable as error:
                self._flag(entry, path, str(error))
        elif OTHER_ARCHIVE.search(entry.name):
            self._flag(entry, path, _("is an archive other than a zip, and was not opened"))
        else:
            self.notes.append(FileNote(path, "ignored", _("not Python code or a notebook")))

    def _open(self, entry: Entry, path: str) -> list[Entry]:
        try:
            if entry.is_zip:
                entry, members = unzip(entry, MAX_BYTES, MAX_ZIP_INDEX)
                self._members += members
                if self._members > MAX_ZIP_MEMBERS:
                    raise Unreadable(_("lists too many files"))
                self.notes.append(FileNote(path, "ignored", _("a zip, whose files are listed on their own")))
            return entry.children()
        except Unreadable as error:
            raise Refused(path, str(error)) from error

    def _text(self, entry: Entry, path: str) -> str:
        named_notebook = ".ipynb" in entry.name.lower()
        data = entry.read(MAX_NOTEBOOK if named_notebook else MAX_CODE)
        if entry.size is None:
            self._count_bytes(len(data), path)
        if b"\0" in data:
            raise Unreadable(_("holds NUL bytes: it is probably saved as UTF-16, and must be saved as UTF-8"))
        # Students change a file's ending to get it past an upload form, in both directions.
        if _NOTEBOOK_START.match(data) or (named_notebook and not re.search(rb"(?m)^def ", data)):
            values = self._json_values + sum(map(data.count, b",[{"))
            if values > MAX_JSON_VALUES:
                raise Unreadable(_("holds too much output, which must be cleared"))
            self._json_values = values
            text = notebook_source(data)
        else:
            text = decode_source(data)
        self._code += len(text)
        if self._code > MAX_CODE:
            raise Refused(path, _("is beyond the limit of {limit} MB of code", limit=MAX_CODE // MB))
        return text

    def _count_bytes(self, size: int, path: str) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise Refused(path, _("is beyond the limit of {limit} MB unpacked", limit=MAX_BYTES // MB))

    def _flag(self, entry: Entry, path: str, fault: str) -> None:
        note = FileNote(path, "flagged", fault)
        self.notes.append(note)
        self.unread.append((note, module_named(entry.name, self.course)))

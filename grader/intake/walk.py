"""Go through one student's folders and zips, within limits, and read the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from grader.course import Course
from grader.i18n import _
from grader.intake.clutter import clutter, is_course_copy
from grader.intake.code import CodeFile, File, is_code, module_named, unnumbered
from grader.intake.entries import MB, Entry, Unreadable, unzip
from grader.intake.ipynb import MAX_CODE, with_notebook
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
_COMPRESSED_DATA = re.compile(r"\.(?:csv|tsv|json|npy|pkl|dat)\.\w+$", re.IGNORECASE)
PACKED_BY_SUBMIT = "submission.zip"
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
    is_repaired: bool = False  # an archive that the instructor has unpacked beside it

    @property
    def path(self) -> str:
        return self.prefix + self.entry.name


@dataclass
class Walk:
    course: Course
    # Home has only Python files and their data to find, among whatever else the student keeps there.
    at_home: bool = False
    notes: list[FileNote] = field(default_factory=list)  # of clutter and zips
    others: list[File] = field(default_factory=list)  # that are not code, and have not been read
    unread: list[File] = field(default_factory=list)  # that may hold work, but cannot be read
    _files: int = 0
    _members: int = 0
    _bytes: int = 0
    _code: int = 0
    _json_values: int = 0

    def code_files(self, uploads: list[Upload]) -> Iterator[CodeFile]:
        siblings = {upload.entry.name: upload.entry for upload in uploads}
        for upload in uploads:
            file = File(
                upload.entry, (upload.entry.name,), upload.prefix, "yes" if upload.is_repaired else ""
            )
            yield from self._visit(file, siblings, 0)

    def _visit(self, file: File, siblings: dict[str, Entry], zips: int) -> Iterator[CodeFile]:
        entry = file.entry
        self._files += 1
        if self._files > MAX_FILES * (10 if self.at_home else 1):
            raise Refused(file.path, _("is beyond the limit of {limit} files", limit=MAX_FILES))
        if reason := clutter(entry, siblings):
            self.notes.append(FileNote(file.path, "ignored", reason))
            return
        if self.at_home and (entry.is_zip or ".ipynb" in entry.name.lower()):
            return
        if not file.superseded and _is_also_unpacked(entry, siblings):
            file.superseded = "perhaps"
        self._count_bytes(entry.size or 0, file.path)
        if entry.kind == "refused" and not file.superseded:
            raise Refused(file.path, entry.fault)
        try:
            if entry.fault:
                raise Unreadable(entry.fault)
            if entry.kind == "folder" or entry.is_zip:
                yield from self._visit_children(file, zips + entry.is_zip)
            elif is_code(entry.name, self.course):
                yield self._read(file)
            elif OTHER_ARCHIVE.search(entry.name) and not _COMPRESSED_DATA.search(entry.name):
                raise Unreadable(_("is an archive other than a zip, and was not opened"))
            else:
                self.others.append(file)
        except Unreadable as error:
            self.unread.append(replace(file, module=self._module(file), fault=str(error)))

    def _visit_children(self, file: File, zips: int) -> Iterator[CodeFile]:
        entry = file.entry
        if len(file.parts) > MAX_FOLDER_DEPTH or len(file.path) > MAX_PATH or zips > MAX_ZIP_DEPTH:
            raise Refused(file.path, _("is nested too deeply"))
        if entry.is_zip:
            entry, members = unzip(entry, MAX_BYTES, MAX_ZIP_INDEX)
            self._members += members
            if self._members > MAX_ZIP_MEMBERS:
                raise Refused(file.path, _("lists too many files"))
            self.notes.append(FileNote(file.path, "ignored", _("a zip, whose files are listed on their own")))
        children = entry.children()
        siblings = {child.name: child for child in children}
        for child in children:
            yield from self._visit(
                replace(file, entry=child, parts=(*file.parts, child.name)), siblings, zips
            )

    def _module(self, file: File) -> str | None:
        if file.parts[-1] == "__init__.py":
            return next((name for name in file.parts[-2:-1] if name in self.course.offered_modules), None)
        return module_named(file.parts[-1], self.course)

    def _read(self, file: File) -> CodeFile:
        named_notebook = ".ipynb" in file.entry.name.lower()
        data = file.entry.read(MAX_NOTEBOOK if named_notebook else MAX_CODE)
        if file.entry.size is None:
            self._count_bytes(len(data), file.path)
        if b"\0" in data:
            raise Unreadable(_("holds NUL bytes: it is probably saved as UTF-16, and must be saved as UTF-8"))
        code = CodeFile(file.entry, file.parts, file.prefix, file.superseded, self._module(file))
        # Students change a file's ending to get it past an upload form, in both directions.
        if _NOTEBOOK_START.match(data) or (named_notebook and not re.search(rb"(?m)^def ", data)):
            values = self._json_values + sum(map(data.count, b",[{"))
            if values > MAX_JSON_VALUES:
                raise Unreadable(_("holds too much output, which must be cleared"))
            self._json_values = values
            code = with_notebook(code, data, self.course)
        else:
            code.text = decode_source(data)
        self._code += len(code.text)
        if self._code > MAX_CODE:
            raise Refused(file.path, _("is beyond the limit of {limit} MB of code", limit=MAX_CODE // MB))
        return code

    def _count_bytes(self, size: int, path: str) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES:
            raise Refused(path, _("is beyond the limit of {limit} MB unpacked", limit=MAX_BYTES // MB))


def archive_stem(name: str) -> str:
    """The name of the folder that unpacking makes. Other names stay as they are."""
    return re.sub(r"(?i)\.zip$", "", OTHER_ARCHIVE.sub("", name))


def is_unpacked_as(archive: str, folder: str) -> bool:
    return archive_stem(archive) != archive and archive_stem(archive) in (folder, unnumbered(folder))


def _is_also_unpacked(entry: Entry, siblings: dict[str, Entry]) -> bool:
    if entry.name == PACKED_BY_SUBMIT and is_course_copy(siblings):
        return True
    folder = siblings.get(archive_stem(entry.name), entry)
    return folder is not entry and folder.kind == "folder"

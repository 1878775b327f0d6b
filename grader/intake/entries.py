"""Folders on disk and zips, seen as one kind of tree. Nothing is extracted and no link is followed."""

import io
import os
import pickle
import re
import stat
import sys
import weakref
import zipfile
from bisect import bisect_left
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, Literal

from grader.i18n import _

MB = 2**20
_LONGEST_NAME = 512
_PATH = itemgetter(0)
_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_NAME_ENCODINGS = ("utf-8", "gb18030")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
# Should a file be swapped for a link or a pipe after it was listed, opening it neither follows nor waits.
_READ_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


class Unreadable(Exception):
    """Why an entry cannot be read, in words that follow its name."""


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    name: str
    # "special" is a link, pipe or device on disk. "refused" is a member that makes its zip unacceptable.
    kind: Literal["file", "folder", "special", "refused"]
    children: Callable[[], list["Entry"]] = list
    open: Callable[[], Any] = io.BytesIO
    size: int | None = None  # known in advance only inside a zip
    fault: str = ""

    @property
    def is_zip(self) -> bool:
        return self.kind == "file" and self.name.lower().endswith(".zip")

    def read(self, limit: int) -> bytes:
        try:
            with self.open() as stream:
                size = os.fstat(stream.fileno()).st_size if self.size is None else self.size
                if size <= limit:
                    return bytes(stream.read(size + 1))
        except Exception as error:  # zipfile and zlib raise a dozen kinds of error on damaged data
            raise _unreadable(error) from error
        raise Unreadable(_("is larger than {limit} MB", limit=limit // MB))


def escape_name(text: str) -> str:
    """A file's name made safe to show and to store. Different names stay different."""
    return _UNPRINTABLE.sub(lambda match: f"%{ord(match[0]):02X}", text)


def on_disk(path: Path, skip: Path | None = None) -> Entry:
    """The entry at a path that the instructor named, which alone may be a link."""
    path = Path(os.path.realpath(path))
    name = _disk_name(path.name)
    if stat.S_ISDIR(mode := path.stat().st_mode):
        return Entry(
            name, "folder", partial(_list_folder, str(path), os.path.realpath(skip) if skip else None)
        )
    return Entry(name, "file" if stat.S_ISREG(mode) else "special", open=partial(_open_file, str(path)))


def unzip(entry: Entry, size_limit: int, index_limit: int) -> tuple[Entry, int]:
    """A zip as a folder, and the number of its members."""
    archive = _Archive(entry, size_limit, index_limit)
    return Entry(entry.name, "folder", partial(_list_members, archive, "")), len(archive.members)


class _Archive:
    """An open zip. A process that is sent one of its entries opens the zip for itself, once."""

    def __init__(self, entry: Entry, size_limit: int, index_limit: int) -> None:
        self._source = entry, size_limit, index_limit

    def __reduce__(self) -> tuple[Callable[[bytes], "_Archive"], tuple[bytes]]:
        return _received_archive, (self._packed_source,)

    @cached_property
    def _packed_source(self) -> bytes:
        return pickle.dumps(self._source)

    @cached_property
    def _zip(self) -> zipfile.ZipFile:
        entry, size_limit, index_limit = self._source
        packed = None if entry.size is None else io.BytesIO(entry.read(size_limit))
        try:
            stream = _CappedReader(packed or entry.open())
        except OSError as error:
            raise _unreadable(error) from error
        try:
            stream.cap = index_limit
            archive = zipfile.ZipFile(stream)
            stream.cap = sys.maxsize
        except Exception as error:
            stream.close()
            raise _unreadable(error) from error
        weakref.finalize(archive, stream.close)
        return archive

    @cached_property
    def members(self) -> list[tuple[str, zipfile.ZipInfo]]:
        """The zip's members, each after its path, in the order of the paths."""
        infos = self._zip.infolist()
        return sorted(zip(_member_names(infos), infos, strict=True), key=_PATH)

    def open(self, info: zipfile.ZipInfo) -> IO[bytes]:
        return self._zip.open(info)


# Enough for a download and the zips of its sections. One inside another zip is held in memory.
@lru_cache(maxsize=8)
def _received_archive(packed_source: bytes) -> _Archive:
    return _Archive(*pickle.loads(packed_source))


class _CappedReader(io.BufferedReader):
    """zipfile reads a zip's whole index at once, so a cap on one read stops a list of millions early."""

    cap = sys.maxsize

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > self.cap:
            raise Unreadable(_("lists too many files"))
        return super().read(size)


def _unreadable(error: Exception) -> Unreadable:
    if isinstance(error, Unreadable):
        return Unreadable(str(error))
    if isinstance(error, OSError) and error.filename:
        return Unreadable(_("cannot be read ({cause})", cause=error.strerror))
    return Unreadable(_("is damaged"))


def _open_file(path: str) -> io.FileIO:
    return io.FileIO(os.open(path, _READ_FLAGS))


def _list_folder(path: str, skip: str | None) -> list[Entry]:
    try:
        with os.scandir(path) as found:
            return _sorted(_disk_entry(item, skip) for item in found if item.path != skip)
    except OSError as error:
        raise _unreadable(error) from error


def _disk_entry(item: os.DirEntry[str], skip: str | None) -> Entry:
    name = _disk_name(item.name)
    if item.is_file(follow_symlinks=False):
        return Entry(name, "file", open=partial(_open_file, item.path))
    if item.is_dir(follow_symlinks=False) and not _is_junction(item):
        return Entry(name, "folder", partial(_list_folder, item.path, skip))
    return Entry(name, "special", fault=_("is a link or a device, which is never read"))


def _is_junction(item: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        return item.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _disk_name(name: str) -> str:
    # Unpacking a zip from Chinese Windows leaves GBK bytes in names.
    return escape_name(name if name.isascii() else _decode_names([os.fsencode(name)])[0])


def _decode_names(names: list[bytes]) -> list[str]:
    """Decode files' names, all in one encoding if possible, since a short GBK name may also be valid UTF-8."""
    for encoding in _NAME_ENCODINGS:
        with suppress(UnicodeError):
            return [name.decode(encoding) for name in names]
    if len(names) == 1:
        return [names[0].decode("cp437")]
    return [_decode_names([name])[0] for name in names]


def _member_names(infos: list[zipfile.ZipInfo]) -> list[str]:
    unflagged = [info.orig_filename.encode("cp437") for info in infos if not info.flag_bits & _UTF8_FLAG]
    decoded = iter(_decode_names(unflagged))
    names = (info.orig_filename if info.flag_bits & _UTF8_FLAG else next(decoded) for info in infos)
    return [re.sub(r"(?<=/)(?:\.?/)+|^(?:\./+)+", "", name.replace("\\", "/")) for name in names]


def _list_members(archive: _Archive, folder: str) -> list[Entry]:
    """One folder of a zip. The members are sorted, so each sub-folder is skipped in one step."""
    entries, members = [], archive.members
    position = bisect_left(members, folder, key=_PATH)
    while position < len(members) and members[position][0].startswith(folder):
        path, info = members[position]
        position += 1
        path = path.removeprefix(folder)
        name, slash, _rest = path.partition("/")
        if name == ".." or _ABSOLUTE.match(path):
            entries.append(_refused(path, _("points outside its zip")))
        elif len(name) > _LONGEST_NAME:
            entries.append(_refused(path, _("has too long a name")))
        elif slash:
            children = partial(_list_members, archive, f"{folder}{name}/")
            entries.append(Entry(escape_name(name), "folder", children))
            position = bisect_left(members, f"{folder}{name}0", key=_PATH)  # "0" comes right after "/"
        elif name:
            entries.append(_member(archive, name, info))
    return _sorted(entries)


def _member(archive: _Archive, name: str, info: zipfile.ZipInfo) -> Entry:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _refused(name, _("is a link inside a zip"))
    if info.flag_bits & _ENCRYPTED_FLAG:
        return _refused(name, _("is encrypted"))
    # zipfile cannot bound the memory that the other methods take.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return _refused(name, _("is compressed by an unusual method"))
    size = max(info.file_size, info.compress_size)
    return Entry(escape_name(name), "file", open=partial(archive.open, info), size=size)


def _refused(path: str, fault: str) -> Entry:
    return Entry(escape_name(path[:_LONGEST_NAME]), "refused", fault=fault)


def _sorted(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.name)

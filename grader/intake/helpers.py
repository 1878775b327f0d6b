"""The helper modules and data files that go along with a student's modules, at home and in grading alike.

A file goes along if one that already does names it. It is run only if it is imported, so one too many does no
harm. Each gets the key that it has in `Submission.sources`, which is its path from the module's folder.
"""

import re
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from grader.course import Course
from grader.i18n import _
from grader.intake.code import CodeFile, File, unnumbered, words
from grader.intake.documents import PLAIN_TEXT, is_document
from grader.intake.entries import MB, Unreadable
from grader.submission import DATA, file_name

MAX_DATA = 4 * MB
MAX_HELPERS = 200

_DEEPEST_IMPORT = 6
_NEVER_HELPERS = {"conftest", "grader", "exercises", "solutions", "checks", "__init__", "__main__"}
# Code that nobody could read in the results. The notebooks' copy of the course is a .pyz too.
_COMPILED = (".pyc", ".pyd", ".pyz", ".so")
_LONGEST_NAME = 200  # in bytes, which every file system allows

Folder = tuple[str, ...]
Found = TypeVar("Found", bound=File)


class _Listed(Generic[Found]):
    """A file as it is seen from a folder above it."""

    def __init__(self, file: Found, path: Folder) -> None:
        self.file, self.path = file, path
        name = PurePosixPath(path[-1])
        self.ending = name.suffix
        # An essay must not pass for data because a message happens to hold its title.
        own = path[-1] if self.ending.lower() in PLAIN_TEXT else name.stem
        self.names = list(filter(None, map(words, [*path[:-1], own])))

    def is_in(self, mentioned: set[str]) -> bool:
        """Whether its name, or one of its folders', is among these words."""
        return any(map(mentioned.issuperset, self.names))


class Helpers:
    """The modules' own files and all that goes along with them. `chosen` files settle a doubt between copies."""

    def __init__(
        self,
        course: Course,
        modules: Mapping[str, CodeFile],
        code: Sequence[CodeFile],
        others: Sequence[File] = (),
        chosen: Mapping[CodeFile, int] | None = None,
    ) -> None:
        self.files: dict[str, File] = {}  # by key
        self.texts: dict[str, str] = {}  # by key
        self.rivals: dict[str, list[CodeFile]] = {}  # different copies of an imported helper, by key
        self.left_out: dict[File, str] = {}  # what is named but cannot go along, with the reason
        self._course, self._chosen = course, chosen or {}
        self._code = [file for file in code if ".ipynb" not in file.parts[-1].lower()]
        self._data = [file for file in others if _may_be_data(file.parts[-1])]
        self._listings: dict[Folder, tuple[list[_Listed[CodeFile]], list[_Listed[File]]]] = {}
        self._tried: set[str] = set()  # the import names that were looked for elsewhere
        self._data_size = 0
        self._paths: dict[PurePosixPath, bool] = {}  # that are taken, and whether by a folder
        self._reserved = {*_NEVER_HELPERS, *course.support, *course.offered_modules}
        self._reserved -= {name for name, file in modules.items() if file.parts[-1] == "__init__.py"}
        self._waiting: deque[tuple[str, CodeFile, list[Folder]]] = deque()
        for name, file in modules.items():
            self._add_code(name, file, [_folder_of(name, file)])
        if self._data or not set(self._code) <= set(modules.values()):
            self._gather()

    def _gather(self) -> None:
        """What Python itself would find comes first, and only then what lies elsewhere."""
        done = []
        while self._waiting:
            while self._waiting:
                done.append(item := self._waiting.popleft())
                self._add_from_folders(*item[1:])
            while done:
                key, importer, folders = done.pop(0)
                self._add_code_from_elsewhere(key, importer, folders)
                self._add_data_from_elsewhere(importer)

    def _add_from_folders(self, importer: CodeFile, folders: list[Folder]) -> None:
        if len(self.files) >= MAX_HELPERS and self.left_out:
            return
        for folder in folders:
            if folder not in self._listings:
                self._listings[folder] = list(_below(folder, self._code)), list(_below(folder, self._data))
            code, data = self._listings[folder]
            named = [found for found in code if self._may_load(importer, found)]
            for found in sorted(named, key=lambda found: self._preference(found.file, importer)):
                self._add_helper(_key(found.path), found.file, folders)
            for other in data:
                if other.is_in(importer.quoted_words) or other.ending in importer.quoted_endings:
                    self._add_data(other.path, other.file)
            settled = set(named)
            code[:] = [found for found in code if found not in settled]

    def _preference(self, file: CodeFile, importer: CodeFile) -> tuple[int, bool, bool]:
        """Of two files for one key, the lesser is taken. Python prefers a package to a module."""
        return -self._chosen.get(file, 0), file.prefix != importer.prefix, file.parts[-1] != "__init__.py"

    def _may_load(self, importer: CodeFile, found: _Listed[CodeFile]) -> bool:
        if found.ending != ".py" or not (importer.loads_by_name or found.is_in(importer.imported_words)):
            return False
        path, file = found.path, found.file
        is_quoted = any(text.endswith("/".join(path)) for text in importer.quoted_paths)
        if path[1:] in ((), ("__init__.py",)) and self._is_installed(path[0].removesuffix(".py")):
            return is_quoted
        if file.module and any(exercise.name in file.written for exercise in self._course.offered):
            # It may be another copy of the answers, which must not pass for a helper by chance.
            return is_quoted or all(name <= importer.imported_words for name in found.names)
        return True

    def _is_installed(self, name: str) -> bool:
        return name in sys.stdlib_module_names or name in self._course.libraries

    def _add_code_from_elsewhere(self, key: str, importer: CodeFile, folders: list[Folder]) -> None:
        """Platforms flatten folders and number files, and a helper may lie in a folder above."""
        for name in sorted(self._imported_names(key, importer) & self._importable.keys()):
            if name in self.files or name in self._tried:
                continue
            self._tried.add(name)
            copies = self._nearest(self._importable[name], importer)
            if all(copy.essence == copies[0].essence for copy in copies):
                self._add_helper(name, copies[0], [_folder_of(name, copies[0]), folders[-1]])
            elif not any(self._is_on_path(copy) for copy in copies):
                self.rivals[name] = copies

    def _is_on_path(self, file: CodeFile) -> bool:
        """Whether it goes along in a folder that the code names, and so may have added to sys.path."""
        if file not in self.files.values():
            return False
        code = (other for other in self.files.values() if isinstance(other, CodeFile))
        folder = words("".join(file.parts[-2:-1]))
        return bool(folder) and any(folder <= other.quoted_words for other in code)

    @cached_property
    def _importable(self) -> dict[str, list[CodeFile]]:
        importable: dict[str, list[CodeFile]] = {}
        for file in self._code:
            parts = [*file.parts[-_DEEPEST_IMPORT:-1], file.import_name]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            for start in range(len(parts)):
                if parts[start].isidentifier() and not any("." in part for part in parts[start:]):
                    importable.setdefault(".".join(parts[start:]), []).append(file)
        return importable

    def _imported_names(self, key: str, importer: CodeFile) -> set[str]:
        package = key if importer.import_name == "__init__" else key.rpartition(".")[0]
        names = set()
        for dotted in importer.imports:
            parts = dotted.removeprefix("exercises.").lstrip(".").split(".")[:_DEEPEST_IMPORT]
            if not dotted.startswith((".", "exercises.")) and self._is_installed(parts[0]):
                continue
            if package and dotted.startswith("."):
                ups = len(dotted) - len(dotted.lstrip(".")) - 1
                parts = package.split(".")[: -ups or None] + parts
            if parts[0] not in self._reserved:
                names |= {".".join(parts[:end]) for end in range(1, len(parts) + 1)}
        return names

    def _nearest(self, files: list[CodeFile], importer: CodeFile) -> list[CodeFile]:
        def distance(file: CodeFile) -> tuple[int, ...]:
            shared = sum(file.parts[:end] == importer.parts[:end] for end in range(len(importer.parts)))
            is_named = _is_named("".join(file.parts[-2:-1]), importer.quoted_words)
            return -self._chosen.get(file, 0), not is_named, file.backup_marks, -shared, len(file.parts)

        least = min(map(distance, files))
        return [file for file in files if distance(file) == least]

    def _add_data_from_elsewhere(self, importer: CodeFile) -> None:
        taken = [key for key in self.files if key.startswith(DATA)]
        for text in importer.quoted_paths:
            found = self._data_by_name.get(text.rpartition("/")[2], [])
            if len(found) == 1:
                path = PurePosixPath(text.removeprefix("exercises/"))
                if not any(key.endswith(f"/{path}") for key in taken):
                    self._add_data(path.parts, found[0])

    @cached_property
    def _data_by_name(self) -> dict[str, list[File]]:
        by_name: dict[str, list[File]] = {}
        for file in self._data:
            name = PurePosixPath(file.parts[-1])
            by_name.setdefault(unnumbered(name.stem) + name.suffix, []).append(file)
        return by_name

    def _add_helper(self, key: str, file: CodeFile, folders: list[Folder]) -> None:
        if key not in self.files and self._has_room(file) and self._is_free(file_name(key, file.parts[-1])):
            self._add_code(key, file, folders)

    def _has_room(self, file: File) -> bool:
        if len(self.files) >= MAX_HELPERS:
            self.left_out[file] = _("is beyond the limit of {limit} files", limit=MAX_HELPERS)
        return file not in self.left_out

    def _add_code(self, key: str, file: CodeFile, folders: list[Folder]) -> None:
        self._add(key, file, file.text.encode().decode("latin-1") if key.startswith(DATA) else file.text)
        self._waiting.append((key, file, list(dict.fromkeys(folders))))

    def _add_data(self, path: Folder, file: File) -> None:
        if DATA + "/".join(path) in self.files or not (
            self._has_room(file) and self._is_free(PurePosixPath(*path))
        ):
            return
        try:
            content = file.entry.read(MAX_DATA)
        except Unreadable as error:
            self.left_out[file] = str(error)
            return
        if self._data_size + len(content) > MAX_DATA:
            self.left_out[file] = _("is beyond the limit of {limit} MB of data", limit=MAX_DATA // MB)
            return
        self._data_size += len(content)
        self._add(DATA + "/".join(path), file, content.decode("latin-1"))

    def _add(self, key: str, file: File, text: str) -> None:
        self.files[key], self.texts[key] = file, text
        path = file_name(key, file.parts[-1])
        self._paths |= dict.fromkeys(path.parents, True) | {path: False}

    def _is_free(self, path: PurePosixPath) -> bool:
        """Whether a file can be written there: inside the folder, and in nothing else's place."""
        if path.is_absolute() or any(not _is_plain_name(name) for name in path.parts):
            return False
        is_code = path.suffix == ".py"
        if path.parts[0].removesuffix(".py") in self._reserved and (is_code or path.parts[0] == "exercises"):
            return False
        if len(path.parts) > 1 and path.parts[0].endswith(".py"):
            return False
        return path not in self._paths and all(self._paths.get(parent, True) for parent in path.parents)


def _below(folder: Folder, files: Sequence[Found]) -> Iterator[_Listed[Found]]:
    """The files in or below a folder, each with its path from there. Python does not look into a zip."""
    for file in files:
        path = file.parts[len(folder) :]
        is_below = path and file.parts[: len(folder)] == folder
        if is_below and not any(name.lower().endswith(".zip") for name in path):
            yield _Listed(file, path)


def _folder_of(key: str, file: CodeFile) -> Folder:
    """The folder from which this key leads to the file."""
    return file.parts[: -len(file_name(key, file.parts[-1]).parts)]


def _key(path: Folder) -> str:
    """Its import name. No import name can hold a dot of the path, so such a file travels as data."""
    names = [*path[:-1], path[-1].removesuffix(".py")]
    if any("." in name for name in names):
        return DATA + "/".join(path)
    return ".".join(names[:-1] if names[1:] and names[-1] == "__init__" else names)


def _may_be_data(name: str) -> bool:
    return not name.lower().endswith(_COMPILED) and (
        name.lower().endswith(PLAIN_TEXT) or not is_document(name)
    )


def _is_named(name: str, mentioned: set[str]) -> bool:
    return bool(own := words(name)) and own <= mentioned


def _is_plain_name(name: str) -> bool:
    return not re.search(r"^\.|[\\:\0]", name) and len(name.encode()) <= _LONGEST_NAME

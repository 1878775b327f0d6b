"""A student's files as Python's import system sees them: a folder that is also the package `exercises`."""

import importlib
import io
import sys
import tokenize
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path, PurePosixPath
from types import ModuleType

from grader.submission import DATA, Source, file_name

PACKAGE = "exercises"


def layout(sources: Mapping[str, Source]) -> dict[str, PurePosixPath]:
    """By import name, where each Python file lies in the folder."""
    paths = {key: file_name(key, source.path) for key, source in sources.items() if not key.startswith(DATA)}
    packages = {name[:end] for name in paths for end, c in enumerate(name) if c == "."}
    paths.update((name, file_name(name, "__init__.py")) for name in packages)
    return dict(sorted(paths.items()))


def write_files(sources: Mapping[str, Source], folder: Path) -> None:
    """Lay the files out, for code that looks beside `__file__`."""
    files = {
        folder / path: _encoded(sources[name].text)
        for name, path in layout(sources).items()
        if name in sources
    }
    files[folder / "__init__.py"] = b""
    for name, source in sources.items():
        if name.startswith(DATA):
            # Students open a data file from the handout's folder, or from their own.
            for base in (folder, folder.parent):
                files[base / name] = source.text.encode("latin-1")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def move_package(folder: Path) -> None:
    """Make the package `exercises` mean this folder. The support modules, which are loaded, stay in it."""
    spec = spec_from_file_location(PACKAGE, folder / "__init__.py")
    assert spec
    vars(sys.modules[PACKAGE]).update(vars(module_from_spec(spec)))
    sys.path += [str(folder), str(folder.parent)]


def _encoded(text: str) -> bytes:
    """The text in the encoding that its coding line names."""
    content = text.encode("utf-8", "replace")
    with suppress(SyntaxError, LookupError, ValueError):
        return text.encode(tokenize.detect_encoding(io.BytesIO(content).readline)[0])
    return content


class Importer:
    """Finds the student's modules. `mean`, `.mean` and `exercises.mean` are all one module."""

    def __init__(
        self,
        sources: Mapping[str, Source],
        support: Sequence[str],
        folder: Path,
        execute: Callable[[str, ModuleType], None],
    ) -> None:
        """`execute(name, module)` runs a file's code in its module."""
        self.paths = {name: str(folder / path) for name, path in layout(sources).items()}
        self.names = {path: name for name, path in self.paths.items()}
        self._support, self._execute = support, execute
        self._imported: dict[str, ModuleType] = {}

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Install this importer for the block only, so that each reading in one process sees just its own modules."""
        self.install()
        sys.modules.update(self._imported)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            for name in self.paths:
                vars(sys.modules[PACKAGE]).pop(name, None)
            self._imported = {
                name: sys.modules.pop(name)
                for name, module in list(sys.modules.items())
                if isinstance(getattr(module, "__dict__", {}).get("__loader__"), _FileLoader)
            }

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        own = name.removeprefix(f"{PACKAGE}.")
        if own != name:
            return self._spec(name, self.paths[own]) if own in self.paths else None
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        if name in self.paths or name in self._support:
            return ModuleSpec(name, _Alias())
        # The student may have put a folder of their own on sys.path.
        found = PathFinder.find_spec(name) if path is None else None
        return self._spec(name, found.origin) if found and found.origin in self.names else None

    def _spec(self, name: str, path: str) -> ModuleSpec | None:
        return spec_from_file_location(name, path, loader=_FileLoader(name, path, self._run))

    def _run(self, path: str, module: ModuleType) -> None:
        name = self.names[path]
        # Known by both names from the start, so that a circular import finds it by either.
        has_alias = module.__name__ != name and name.partition(".")[0] not in sys.stdlib_module_names
        if has_alias:
            sys.modules[name] = module
        try:
            self._execute(name, module)
        except BaseException:
            if has_alias:
                sys.modules.pop(name, None)
            raise
        if has_alias:
            sys.modules[name] = sys.modules.get(module.__name__, module)


class _FileLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, run: Callable[[str, ModuleType], None]) -> None:
        super().__init__(name, path)
        self._run = run

    def exec_module(self, module: ModuleType) -> None:
        self._run(self.path, module)


class _Alias(Loader):
    def exec_module(self, placeholder: ModuleType) -> None:
        sys.modules[placeholder.__name__] = importlib.import_module(f"{PACKAGE}.{placeholder.__name__}")

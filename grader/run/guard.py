"""The rules of grading, kept in Python, so that they are the same at home and on every system.

This gives an honest program a plain message. A hostile one can get round it, and then meets `confine`.
"""

import builtins
import os
import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from grader.run.importer import PACKAGE
from grader.run.limits import OPEN_FILES, scratch_is_full

_PROCESS_EVENTS = """
    os.exec os.fork os.forkpty os.kill os.killpg os.posix_spawn os.spawn os.startfile os.system
    subprocess.Popen _winapi.CreateProcess
"""
_NETWORK_EVENTS = """
    socket.bind socket.connect socket.getaddrinfo socket.gethostbyaddr socket.gethostbyname socket.getnameinfo
    socket.sendto
"""
# Each with how many of its first arguments are paths.
_WRITING_EVENTS = {
    **dict.fromkeys(("os.chown", "os.mkdir", "os.remove", "os.rmdir", "os.truncate"), 1),
    "os.rename": 2,
}
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Forbidden(PermissionError, FileNotFoundError):
    """The code did what grading forbids: "process", "network", "write" or "read".

    It is both errors so that code which falls back when a file is missing does so here too.
    """


class Full(BaseException):
    """The scratch folder holds more than it may."""


def library_folders() -> set[Path]:
    """Where the packages loaded so far lie. With the standard library, these are all that a child may read."""
    own = {*sys.stdlib_module_names, "grader", PACKAGE, "__main__"}
    return {
        Path(location)
        for name, module in list(sys.modules.items())
        if "." not in name and name not in own
        for location in getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
        if location
    }


def standard_folders() -> list[str]:
    return [p for p in sys.path if Path(p).name in ("lib-dynload", "DLLs") or Path(p, "os.py").exists()]


class Guard:
    """Made once in the server, and entered by each child."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._writable = _prefixes([scratch, os.devnull])
        self._libraries = _prefixes(library_folders())
        self._standard_folders = standard_folders()
        self._standard = _prefixes(self._standard_folders)
        self._packages = {name for name in sys.modules if "." not in name} - sys.stdlib_module_names
        self._pairing = threading.local()
        self.has_written = False
        self._rules: dict[str, Callable[..., None]] = {
            **dict.fromkeys(_PROCESS_EVENTS.split(), _refuse_process),
            **dict.fromkeys(_NETWORK_EVENTS.split(), self._network),
            **{event: lambda *a, n=n: self._write(*a[:n]) for event, n in _WRITING_EVENTS.items()},
            **dict.fromkeys(("os.link", "os.symlink"), _refuse_link),
            **dict.fromkeys(("os.listdir", "os.scandir"), self._read),
            "open": self._open,
            "socket.__new__": self._network,
            "sqlite3.connect": self._write,
        }

    def enter(self) -> None:
        """Apply the rules to this process, permanently. Packages that are not loaded yet look absent."""
        sys.path[:] = self._standard_folders
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder.__module__.startswith("_frozen")]
        self._allow_socket_pairs()
        # Confinement cannot tell whose mode or time is changed, and so allows none. Copying a file tries both.
        for name in ("chmod", "utime"):
            setattr(os, name, lambda path, *arguments, **options: self._write(path))
        rules = self._rules

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in rules:
                rules[event](*arguments)

        sys.addaudithook(audit)

    def restrict_imports(self, allowed: Collection[str], files: Collection[str]) -> None:
        """Hide from these files the packages that only the grader has loaded."""
        hidden, real_import = self._packages - {*allowed, PACKAGE, "__main__"}, builtins.__import__

        def restricted(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            top = name.partition(".")[0]
            if not level and top in hidden and globals and globals.get("__file__") in files:
                raise ModuleNotFoundError(f"No module named {top!r}", name=top)
            return real_import(name, globals, locals, fromlist, level)

        builtins.__import__ = restricted

    def is_over_quota(self) -> bool:
        return self.has_written and scratch_is_full(self._scratch, _own_open_files())

    def _open(self, path: object, mode: object, flags: int) -> None:
        if not flags & _WRITING_FLAGS:
            self._read(path)
            return
        self._write(path)
        is_new = (name := _full_name(path)) and not os.path.isfile(name)  # noqa: PTH113
        if is_new and self.is_over_quota():
            raise Full
        self.has_written = True

    def _read(self, path: object) -> None:
        name = _full_name(path)
        if name is None or (name := name + os.sep).startswith((*self._writable, *self._libraries)):
            return
        if not name.startswith(self._standard) or f"-packages{os.sep}" in name:
            raise Forbidden("read")

    def _write(self, *paths: object) -> None:
        for name in map(_full_name, paths):
            if name is not None and not (name + os.sep).startswith(self._writable):
                raise Forbidden("write")

    def _network(self, *arguments: object) -> None:
        if not getattr(self._pairing, "active", False):
            raise Forbidden("network")

    def _allow_socket_pairs(self) -> None:
        """asyncio wakes itself through a pair of sockets, which leads nowhere else."""
        real_pair = socket.socketpair

        def socketpair(*arguments: Any, **options: Any) -> Any:
            self._pairing.active = True
            try:
                return real_pair(*arguments, **options)
            finally:
                self._pairing.active = False

        socket.socketpair = socketpair


def keep_multiprocessing_to_threads() -> None:
    """Its pools of threads work, on plain locks, and its processes are refused. Called once, in the server."""
    import multiprocessing

    multiprocessing.process.BaseProcess.start = _refuse_process  # type: ignore[assignment]
    for name in ("Lock", "RLock", "Condition", "Event", "Semaphore", "BoundedSemaphore", "Barrier"):
        setattr(multiprocessing, name, getattr(threading, name))
        setattr(multiprocessing.context.BaseContext, name, staticmethod(getattr(threading, name)))


def _refuse_process(*arguments: object) -> NoReturn:
    raise Forbidden("process")


def _refuse_link(*arguments: object) -> NoReturn:
    raise Forbidden("write")


def _prefixes(paths: Iterable[Path | str]) -> tuple[str, ...]:
    return tuple({f"{_full_name(form)}{os.sep}" for path in paths for form in (path, os.path.realpath(path))})


def _full_name(path: Any) -> str | None:
    """The absolute path. None for a file descriptor, which was checked when it was opened."""
    if path is None or isinstance(path, int):
        return None
    return os.path.normcase(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100


def _own_open_files() -> Iterable[os.stat_result]:
    for descriptor in range(OPEN_FILES):
        with suppress(OSError):
            yield os.fstat(descriptor)

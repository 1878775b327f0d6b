"""Starting and ending the processes that run student code."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, Self
from weakref import WeakSet

from grader.course import Course
from grader.errors import MachineError, UserError
from grader.run.limits import SCRATCH_BYTES

# "user" is for root in a container without Landlock, where file modes keep the secrets.
Isolation = Literal["landlock", "user", "none"]

# macOS has fork too, but its system libraries do not survive it.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")

_SPARES = 2
_PATIENCE = 2  # seconds for a server to end
_BOOTSTRAP = (
    "import gc, json, sys; gc.disable(); settings = json.loads(sys.argv[1]); sys.path[:] = settings['path'];"
    "from grader.run.server import main; main(settings)"
)
_INHERITED = (
    "OPENBLAS_",
    "LD_LIBRARY_PATH",
    "PATH",
    "SYSTEMROOT",
    "HOME",
    "USERPROFILE",
    "XDG_CACHE_HOME",
    "MPLCONFIGDIR",
)
_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_confinement() -> None:
    """Refuse, naming the ways forward, where student code cannot be confined."""
    try:
        if not CAN_FORK:
            raise OSError("it needs Linux")
        import py_landlock
        import pyseccomp  # noqa: F401  (importing it finds libseccomp)

        py_landlock.get_abi_version()
    except Exception as error:
        raise UserError(
            f"This system cannot confine student code ({error}). Grade on Linux 5.13 or later, with Landlock "
            "and libseccomp (WSL 2 or a virtual machine will do), or add --trust-submissions to run the code "
            "with your own rights."
        ) from error


@dataclass(frozen=True)
class Child:
    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    # Ends it, and gives its exit code, or None if it went down with its server.
    reap: Callable[[], int | None]


class Launcher:
    """Starts children, which share a scratch folder: by forking a server on Linux, and else anew."""

    def __init__(
        self, course: Course, isolation: Isolation, secrets: Sequence[Path] = (), twin: Self | None = None
    ) -> None:
        """`secrets` stay unreadable even if they lie among Python's own files, as the course always does."""
        self._arguments = course, isolation, secrets
        self._home = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self.scratch = self._home / "scratch"
        self.scratch.mkdir()
        self._settings = {
            "path": [str(Path(__file__).resolve().parents[2]), *filter(None, sys.path)],
            "public": str(course.code),
            "support": course.support,
            "scratch": str(self.scratch),
            "fork": CAN_FORK,
            "isolation": isolation,
            "secrets": [str(path.resolve()) for path in (course.public, course.secret, *secrets)],
        }
        self._processes: list[subprocess.Popen[bytes]] = []
        self._log: Path = twin._log if twin else self._home / "log"
        # With fork, the ways to the trunk, and to each server by the libraries that it has loaded in full.
        self._trunk: socket.socket | None = twin._trunk.dup() if twin and twin._trunk else None
        self._servers: dict[tuple[str, ...], socket.socket] = {}
        # Without, processes that are getting ready to be the next children.
        self._spares: list[subprocess.Popen[bytes]] = []
        self._preloaded: tuple[str, ...] = ()
        # Another thread may close this one, and must not miss a process that is just starting.
        self._starting, self._is_closed = threading.Lock(), False
        _launchers.add(self)
        if not self._trunk:
            self._start_trunk() if CAN_FORK else self.prepare(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def twin(self) -> Self:
        """A launcher with another scratch folder, which need not import the libraries again. Close it before this."""
        return type(self)(*self._arguments, self)

    def start(self, libraries: tuple[str, ...] = ()) -> Child:
        """A new child that has these libraries loaded. Raises OSError if the server has died."""
        self.prepare(libraries)
        if CAN_FORK:
            return self._fork(libraries)
        process = self._spares.pop(0)
        self.prepare(libraries)
        assert process.stdin and process.stdout
        return Child(process.pid, process.stdin, process.stdout, process.kill, partial(self._end, process))

    def wipe(self) -> None:
        """Empty the scratch folder. No child may be running."""
        _remove(list(self.scratch.iterdir()))
        if self._settings["isolation"] != "none" and any(self.scratch.iterdir()):
            raise MachineError(f"cannot empty {self.scratch}")

    def has_room(self) -> bool:
        """Whether the disk has as much space left as a child may use."""
        return shutil.disk_usage(self.scratch).free >= SCRATCH_BYTES

    def last_words(self) -> str:
        """Why a server or a child failed to start."""
        return ("no message\n" + self._log.read_text("utf-8", "replace")).strip().splitlines()[-1]

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            for process in self._processes:
                self._end(process)
            if self._trunk:
                self._trunk.close()
            _hang_up(list(self._servers.values()))
            _remove([self._home])

    def prepare(self, libraries: tuple[str, ...]) -> None:
        """Have processes importing the libraries, ahead of the next `start`. It does not wait."""
        if CAN_FORK:
            # If it fails, `start` finds out.
            with suppress(OSError):
                self._server(libraries)
            return
        while self._spares and libraries != self._preloaded:
            self._end(self._spares.pop())
        self._preloaded = libraries
        while len(self._spares) < _SPARES:
            self._spares.append(self._spawn(subprocess.PIPE, subprocess.PIPE, libraries))

    def _spawn(self, stdin: Any, stdout: int, libraries: Sequence[str]) -> "subprocess.Popen[bytes]":
        environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        with self._starting:
            if self._is_closed:
                raise OSError("the grader is stopping")
            with self._log.open("wb") as log:
                process = subprocess.Popen(
                    [sys.executable, "-c", _BOOTSTRAP, json.dumps({**self._settings, "preload": libraries})],
                    stdin=stdin,
                    stdout=stdout,
                    stderr=log,
                    cwd=self._home,
                    env={**environment, **_ENVIRONMENT, "TMPDIR": str(self.scratch)},
                    start_new_session=True,
                )
            self._processes.append(process)
        return process

    def _start_trunk(self) -> socket.socket:
        if self._trunk:
            self._trunk.close()
        self._trunk, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._spawn(theirs, subprocess.DEVNULL, ())
        return self._trunk

    def _server(self, libraries: tuple[str, ...]) -> socket.socket:
        if libraries not in self._servers:
            assert self._trunk
            self._servers[libraries], theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            with theirs:
                request = [libraries, str(self.scratch)]
                try:
                    tell(self._trunk, request, theirs.fileno())
                except OSError:
                    tell(self._start_trunk(), request, theirs.fileno())
        return self._servers[libraries]

    def _fork(self, libraries: tuple[str, ...]) -> Child:
        server = self._server(libraries)
        (child_reads, requests), (replies, child_writes) = os.pipe(), os.pipe()
        streams = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            pid = _ask(server, ["start"], child_reads, child_writes)
        except OSError:
            self._servers.pop(libraries).close()
            raise
        finally:
            os.close(child_reads)
            os.close(child_writes)

        def reap() -> int | None:
            try:
                return _ask(server, ["end", pid])
            except OSError:
                _kill(pid)
                return None

        return Child(pid, *streams, partial(_kill, pid), reap)

    def _end(self, process: "subprocess.Popen[bytes]") -> int:
        _kill(-process.pid) if CAN_FORK else process.kill()
        with suppress(OSError), process:
            self._processes = [other for other in self._processes if other is not process]
        return process.wait()


_launchers: "WeakSet[Launcher]" = WeakSet()
if CAN_FORK:
    os.register_at_fork(after_in_child=_launchers.clear)


def close_launchers() -> None:
    """End all student code that this process has started. For a process that must exit at once."""
    for launcher in list(_launchers):
        launcher.close()


def tell(server: socket.socket, request: list[Any], *descriptors: int) -> None:
    socket.send_fds(server, [json.dumps(request).encode()], descriptors)


def _ask(server: socket.socket, request: list[Any], *descriptors: int) -> int:
    tell(server, request, *descriptors)
    if not (answer := server.recv(32)):
        raise OSError("the fork server has died")
    return int(answer)


def _hang_up(servers: list[socket.socket]) -> None:
    """Have the servers end their children and themselves, and wait for that."""
    for server in servers:
        with suppress(OSError):
            server.shutdown(socket.SHUT_WR)
    for server in servers:
        with server, suppress(OSError):
            server.settimeout(_PATIENCE)
            server.recv(32)


def _kill(pid: int) -> None:
    """A negative id means that process's whole group, as the trunk's branches are."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        except RecursionError:
            subprocess.run(["rm", "-rf", "--", path], check=False)
        except OSError:
            pass

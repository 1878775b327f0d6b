"""Starting and ending the processes that run student code."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, Self

from grader.course import Course
from grader.errors import MachineError, UserError

# "user" is for root in a container without Landlock, where file modes keep the secrets.
Isolation = Literal["landlock", "user", "none"]

# macOS has fork too, but its system libraries do not survive it.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")

_BOOTSTRAP = (
    "import json, sys; settings = json.loads(sys.argv[1]); sys.path[:] = settings['path'];"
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
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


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


class Launcher:
    """Starts children, one at a time: by forking a warm server on Linux, and else as new processes."""

    def __init__(self, course: Course, isolation: Isolation, secrets: Sequence[Path] = ()) -> None:
        """`secrets` stay unreadable even if they lie among Python's own files, as the course always does."""
        self._home = Path(tempfile.mkdtemp(prefix="grader-"))
        self.scratch = self._home / "scratch"
        self.scratch.mkdir()
        self._settings = {
            "path": [str(Path(__file__).resolve().parents[2]), *filter(None, sys.path)],
            "public": str(course.public),
            "support": course.support,
            "scratch": str(self.scratch),
            "fork": CAN_FORK,
            "isolation": isolation,
            "secrets": [str(path.resolve()) for path in (course.public, course.secret, *secrets)],
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._preloaded: Sequence[str] = ()
        self.prepare()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def prepare(self, libraries: Sequence[str] = ()) -> None:
        """Have a process importing the libraries, ahead of the next `start`. It does not wait."""
        if self._process and self._process.poll() is None and (CAN_FORK or libraries == self._preloaded):
            return
        self._end_process()
        self._preloaded = libraries
        stdin: Any = subprocess.PIPE
        if CAN_FORK:
            self._control, stdin = socket.socketpair(type=socket.SOCK_SEQPACKET)
        environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        with (self._home / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOTSTRAP, json.dumps({**self._settings, "preload": libraries})],
                stdin=stdin,
                stdout=subprocess.DEVNULL if CAN_FORK else subprocess.PIPE,
                stderr=log,
                cwd=self._home,
                env={**environment, **_ENVIRONMENT, "TMPDIR": str(self.scratch)},
                start_new_session=True,
            )
        if CAN_FORK:
            stdin.close()

    def start(self, libraries: Sequence[str] = ()) -> Child:
        """A new child that has these libraries loaded. Raises OSError if the server has died."""
        self.prepare(libraries)
        if self._control is None:
            process = self._process
            assert process and process.stdin and process.stdout
            return Child(process.pid, process.stdin, process.stdout, process.kill)
        (child_reads, requests), (replies, child_writes) = os.pipe(), os.pipe()
        try:
            socket.send_fds(self._control, [json.dumps(libraries).encode()], [child_reads, child_writes])
            pid = int(self._control.recv(32))
        except (OSError, ValueError) as error:
            os.close(requests)
            os.close(replies)
            self._end_process()
            raise OSError("the fork server has died") from error
        finally:
            os.close(child_reads)
            os.close(child_writes)

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        return Child(pid, os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), kill)

    def end(self, child: Child) -> int | None:
        """End the child and wipe its files. Gives its exit code, or None if it went down with the server."""
        status = None
        if self._control is None:
            status = self._end_process()
        else:
            try:
                self._control.send(b".")
                status = int(self._control.recv(32))
            except (OSError, ValueError):
                self._end_process()
        for stream in (child.requests, child.replies):
            with suppress(OSError):
                stream.close()
        _remove(list(self.scratch.iterdir()))
        if self._settings["isolation"] != "none" and any(self.scratch.iterdir()):
            raise MachineError(f"cannot empty {self.scratch}")
        return status

    def last_words(self) -> str:
        """Why a server or a child failed to start."""
        return ("no message\n" + (self._home / "log").read_text("utf-8", "replace")).strip().splitlines()[-1]

    def close(self) -> None:
        self._end_process()
        _remove([self._home])

    def _end_process(self) -> int | None:
        process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        if self._control:
            self._control.close()
        return process.wait()


def _remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        except RecursionError:
            subprocess.run(["rm", "-rf", "--", path], check=False)
        except OSError:
            pass

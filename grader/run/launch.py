"""Starting and ending the processes that run student code."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self
from weakref import WeakSet

from grader.course import Course
from grader.errors import MachineError, UserError
from grader.run.limits import SCRATCH_BYTES
from grader.run.starters import Child, Forks, Libraries, Spares, kill

# "user" is for root in a container without Landlock, where file modes keep the secrets.
Isolation = Literal["landlock", "user", "none"]

# macOS has fork too, but its system libraries do not survive it.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")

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


class Launcher:
    """Starts children, which share a scratch folder."""

    def __init__(
        self, course: Course, isolation: Isolation, secrets: Sequence[Path] = (), twin: Self | None = None
    ) -> None:
        """`secrets` stay unreadable even if they lie among Python's own files, as the course always does.

        The libraries that a `twin` has imported are not imported again. It must stay open as long as this one.
        """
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
        # Another thread may close this one, and must not miss a process that is just starting.
        self._starting, self._is_closed = threading.Lock(), False
        self._forks: Forks | None = (
            Forks(self._spawn, self.scratch, twin._forks if twin else None) if CAN_FORK else None
        )
        self._starter = self._forks or Spares(self._spawn, self._end)
        _launchers.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def twin(self) -> Self:
        """A launcher like this one, for children that run at the same time."""
        return type(self)(*self._arguments, self)

    def prepare(self, libraries: Libraries) -> None:
        """Have processes importing the libraries, ahead of the next `start`. It does not wait."""
        self._starter.prepare(libraries)

    def start(self, libraries: Libraries) -> Child:
        """A new child that has these libraries loaded. Raises OSError if the server has died."""
        return self._starter.start(libraries)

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
            if self._forks:
                self._forks.close()
            _remove([self._home])

    def _spawn(self, stdin: Any, stdout: int, libraries: Libraries) -> "subprocess.Popen[bytes]":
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

    def _end(self, process: "subprocess.Popen[bytes]") -> int:
        # A trunk goes with its branches, which are its process group.
        kill(-process.pid) if CAN_FORK else process.kill()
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


def _remove(paths: list[Path]) -> None:
    for path in paths:
        try:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()
        except RecursionError:
            subprocess.run(["rm", "-rf", "--", path], check=False)
        except OSError:
            pass

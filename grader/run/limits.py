"""What student code may use, and the watchdog that holds it to that."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CHECK_SECONDS = 2.0
# Plotting inside a function is allowed, and is far slower than the function itself.
PLOTTING_FACTOR = 5
MEMORY_BYTES = 512 * 2**20
MAX_OUTPUT = 50 * 10**6
KEPT_OUTPUT = 4000
FILE_BYTES = 16 * 2**20
SCRATCH_BYTES = 64 * 2**20
SCRATCH_ENTRIES = 1000
# A child that gets no processor for this long is the machine's fault.
STALL_SECONDS = 300.0

_TICK = 0.05
# Where the system does not show a process's own time, it is charged this share of the clock's.
_CLOCK_SHARE = 0.4


def limit_resources() -> None:
    """For good, in a child. Only Linux has these limits."""
    if ceiling := _memory_ceiling():
        import resource

        for kind, limit in (
            (resource.RLIMIT_AS, ceiling),
            (resource.RLIMIT_FSIZE, FILE_BYTES),
            (resource.RLIMIT_NOFILE, 32),
            (resource.RLIMIT_CORE, 0),
        ):
            _lower(kind, limit, for_good=True)


@contextmanager
def limited_memory() -> Iterator[None]:
    """For a while, in the judge."""
    if ceiling := _memory_ceiling():
        import resource

        before = _lower(resource.RLIMIT_AS, ceiling, for_good=False)
    try:
        yield
    finally:
        if ceiling:
            resource.setrlimit(resource.RLIMIT_AS, before)


def _memory_ceiling() -> int | None:
    try:
        import resource

        return int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize() + MEMORY_BYTES
    except (ImportError, OSError):
        return None


def _lower(kind: int, limit: int, *, for_good: bool) -> tuple[int, int]:
    """Gives the limits as they were. One that is lower already stays."""
    import resource

    soft, hard = resource.getrlimit(kind)
    limit = limit if soft == resource.RLIM_INFINITY else min(limit, soft)
    resource.setrlimit(kind, (limit, limit if for_good else hard))
    return soft, hard


class Watchdog:
    """Ends a child that overruns. It charges CPU time and sleep, but not waiting for a busy processor."""

    def __init__(self, pid: int, kill: Callable[[], None], seconds: float, scratch: Path) -> None:
        self.verdict: str | None = None  # "time", "disk" or "stall"
        self._pid, self._kill, self._seconds, self._scratch = pid, kill, seconds, scratch
        self._request: object | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def __enter__(self) -> None:
        self._request = object()

    def __exit__(self, *error: object) -> None:
        self._request = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        request, used_before, charged, waited = None, 0.0, 0.0, 0.0
        while not self._closed.wait(_TICK):
            used, asleep = self._usage()
            if self._request is None or self._request is not request:
                request, charged, waited = self._request, 0.0, 0.0
            else:
                charged += max(used - used_before, _TICK * asleep)
                waited += _TICK
            used_before = used
            if charged > self._seconds:
                self.verdict = "time"
                self._ask_where()
            elif waited > STALL_SECONDS:
                self.verdict = "stall"
            elif self._scratch_is_full():
                self.verdict = "disk"
            if self.verdict:
                self._kill()
                return

    def _usage(self) -> tuple[float, bool]:
        try:
            fields = Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].split()
            # A process whose first thread has exited shows as a zombie.
            return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), fields[0] in b"SZ"
        except (OSError, IndexError):
            return time.monotonic() * _CLOCK_SHARE, False

    def _ask_where(self) -> None:
        """Give the child a moment to say which line it is on."""
        if hasattr(signal, "SIGUSR1"):
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGUSR1)
            self._closed.wait(1.0)

    def _scratch_is_full(self) -> bool:
        size, entries, folders = 0, 0, [str(self._scratch)]
        while folders and entries <= SCRATCH_ENTRIES:
            with suppress(OSError), os.scandir(folders.pop()) as listing:
                for entry in listing:
                    size, entries = size + entry.stat(follow_symlinks=False).st_size, entries + 1
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return size > SCRATCH_BYTES or entries > SCRATCH_ENTRIES

"""Holding a child to its limits of time and disk, from outside."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.run.limits import STALL_SECONDS, scratch_is_full

_TICK = 0.05
# Most requests are over within this many ticks, and need no yardstick.
_FREE_TICKS = 2


class Watchdog:
    """Ends a child that overruns. It charges CPU time and sleep, but not waiting for a busy processor."""

    def __init__(self, pid: int, kill: Callable[[], None], scratch: Path) -> None:
        self.verdict: str | None = None  # "time", "disk" or "stall"
        self.spent = 0.0  # on all requests together
        self._pid, self._kill, self._scratch = pid, kill, scratch
        self._seconds = 0.0
        self._proc = Path(f"/proc/{pid}")
        self._request: object | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """Give the child this long for one reply."""
        self._seconds, self._request = seconds, object()
        try:
            yield
        finally:
            self._request = None

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        request, charged, ticks = None, 0.0, 0
        used_before, then = 0.0, time.monotonic()
        while not self._closed.is_set():
            if self._proc_is_there():
                self._closed.wait(_TICK)
                used, asleep = self._usage(used_before)
                # A machine that was suspended has not slept for the student.
                charge = max(used - used_before, min(time.monotonic() - then, 4 * _TICK) * asleep)
                used_before, then = used, time.monotonic()
            else:
                charge = self._yardstick(ticks)
            if self._request is None or self._request is not request:
                request, charged, ticks = self._request, 0.0, 0
            else:
                charged, ticks = charged + charge, ticks + 1
            self.spent += charge if request else 0.0
            if charged > self._seconds:
                self.verdict = "time"
                self._ask_where()
            elif ticks * _TICK > STALL_SECONDS:
                self.verdict = "stall"
            elif not self._closed.is_set() and scratch_is_full(self._scratch, self._open_files()):
                self.verdict = "disk"
            if self.verdict:
                self._kill()
                return

    def _proc_is_there(self) -> bool:
        return hasattr(os, "sysconf") and self._proc.exists()

    def _usage(self, used_before: float) -> tuple[float, bool]:
        """The CPU seconds of all the child's threads, and whether none of them wants a processor."""
        try:
            fields = _status(self._proc)
            used = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        except (OSError, IndexError):
            return used_before, False
        try:
            # A process whose first thread has exited shows as a zombie.
            return used, all(_status(task)[0] in b"SZ" for task in (self._proc / "task").iterdir())
        except (OSError, IndexError):
            return used, False

    def _yardstick(self, ticks: int) -> float:
        """Where the child's own time is hidden, spin for a tick: this thread gets as much CPU as the child could."""
        if self._request is None or ticks < _FREE_TICKS:
            self._closed.wait(_TICK)
            return _TICK
        before, end = time.thread_time(), time.monotonic() + _TICK
        while time.monotonic() < end:
            pass
        return time.thread_time() - before

    def _open_files(self) -> Iterator[os.stat_result]:
        with suppress(OSError):
            for link in (self._proc / "fd").iterdir():
                with suppress(OSError):
                    yield link.stat()

    def _ask_where(self) -> None:
        """Give the child a moment to say which line it is on."""
        if hasattr(signal, "SIGUSR1"):
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGUSR1)
            self._closed.wait(1.0)


def _status(process: Path) -> list[bytes]:
    """The fields of /proc's `stat` that follow the name."""
    return (process / "stat").read_bytes().rpartition(b")")[2].split()

"""A student's functions as the judge sees them: requests go in, and untrusted replies come out."""

import pickle
import re
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from grader.course import Course
from grader.errors import MachineError
from grader.i18n import _
from grader.run.launch import Child, Launcher
from grader.run.limits import CHECK_SECONDS, PLOTTING_FACTOR, Watchdog
from grader.run.loader import Job
from grader.run.wire import Decoder, Garbled, frame, read_frame
from grader.submission import Source
from grader.text import excerpt

MAX_SKIPPED = 10
_MAX_LINE = 10**7
# A library is loaded, once for all, when a submission mentions it. The core of these is loaded in any case.
_MENTIONS = {
    "numpy": r"numpy import \*|lambdify",
    "sympy": r"(simplify|solve|solveset|inequalit\w+|limit|summation|doit)\(",
    "matplotlib": r"matplotlib|pylab|mpl_toolkits",
}


@dataclass(frozen=True)
class Place:
    module: str
    line: int
    text: str

    @classmethod
    def parse(cls, data: Any) -> Self | None:
        match data:
            case [str(module), int(line), str(text)] if 0 <= line < _MAX_LINE:
                return cls(excerpt(module, 60), line, excerpt(text, 200))
        return None


@dataclass(frozen=True)
class Found:
    """What a submission has for one exercise."""

    started: bool
    line: int = 0  # 0 when the function is not there
    calls: tuple[str, ...] = ()  # ids of the exercises that it uses
    stray_error: int = 0  # the line of a syntax error just below it


@dataclass(frozen=True)
class Reply:
    body: bytes
    output: str = ""


class Stopped(Exception):
    """The student's code reached a limit ("time", "memory", "output", "disk", "size"), "crashed" or "garbled"."""

    def __init__(self, reason: str, place: Place | None = None, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.place, self.detail = reason, place, detail


class Runner(Protocol):
    sources: Mapping[str, Source]

    def find(self, exercise: str) -> Found: ...

    def run(self, exercise: str, request: bytes) -> Reply: ...


def job_for(course: Course, sources: Mapping[str, Source]) -> Job:
    libraries = (*course.libraries, *(("pylab", "mpl_toolkits") if "matplotlib" in course.libraries else ()))
    return Job(dict(sources), [exercise.id for exercise in course.offered], libraries, course.support)


def parse_found(job: Job, described: Any) -> dict[str, Found]:
    found = {}
    for id, entry in zip(job.exercises, described, strict=False):
        match entry:
            case [bool(started), int(line), list(calls), int(stray)] if (
                0 <= line < _MAX_LINE and 0 <= stray < _MAX_LINE
            ):
                found[id] = Found(
                    started, line, tuple(c for c in job.exercises if c in calls) if calls else (), stray
                )
    if len(found) < len(job.exercises):
        raise Garbled
    return found


def raise_if_stopped(body: bytes) -> None:
    if body.startswith(b'["stopped"', 4):
        match Decoder(body, {}).message:
            case [_, "time" | "memory" | "output" | "size" as reason, place]:
                raise Stopped(reason, Place.parse(place))
        raise Garbled


class ChildRunner:
    """Runs one student's code in a child process, which is replaced when it dies."""

    def __init__(self, launcher: Launcher, course: Course, sources: Mapping[str, Source]) -> None:
        self.sources = sources
        self._launcher, self._job = launcher, job_for(course, sources)
        text = "\n".join(source.text for source in sources.values())
        self._libraries = [name for name in course.libraries if re.search(_MENTIONS.get(name, name), text)]
        self._seconds = CHECK_SECONDS * (PLOTTING_FACTOR if "matplotlib" in self._libraries else 1)
        self._live: tuple[Child, Watchdog] | None = None
        self._found: dict[str, Found] | None = None
        self._unloadable: Stopped | None = None
        self._failed_starts = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._end()

    def find(self, exercise: str) -> Found:
        if exercise.partition(".")[0] not in self.sources:
            return Found(started=False)
        if self._found is None:
            self._load()
        assert self._found is not None
        return self._found[exercise]

    def run(self, exercise: str, request: bytes) -> Reply:
        message = exercise.encode() + b"\n" + request
        try:
            return self._ask(message)
        except Stopped as stop:
            if stop.reason not in ("crashed", "memory", "disk"):
                raise
        # The machine may have killed the child, or an earlier exercise may have used up its room.
        return self._ask(message)

    def _ask(self, message: bytes) -> Reply:
        if self._live is None or self._live[1].verdict:
            self._end()
            self._load()
        assert self._live
        child, watchdog = self._live
        try:
            with watchdog:
                reply = _exchange(child, message)
            if watchdog.verdict:
                raise EOFError
            return reply
        except (Stopped, Garbled, EOFError, OSError) as error:
            raise self._stop(error) from None

    def _load(self) -> None:
        """Load the code in a new child. A top-level statement that hangs or crashes is left out next time."""
        blameless = True
        while not self._unloadable:
            child, watchdog = self._start()
            running = None
            try:
                with watchdog:
                    message = Decoder(_exchange(child, pickle.dumps(self._job)).body, {}).message
                    while True:
                        match message:
                            case ["running", str(path), int(line)]:
                                running = (path, line)
                                message = Decoder(_exchange(child).body, {}).message
                            case ["loaded", list(described)]:
                                self._found = parse_found(self._job, described)
                                return
                            case _:
                                raise Garbled
            except (Stopped, Garbled, EOFError, OSError) as error:
                stop = self._stop(error)
            if stop.reason == "crashed" and blameless:
                blameless = False
            elif running and len(self._job.skip) < MAX_SKIPPED:
                self._job = replace(self._job, skip=(*self._job.skip, running))
            else:
                self._unloadable = stop
        raise self._unloadable

    def _start(self) -> tuple[Child, Watchdog]:
        # Once three starts in a row have failed, the rest of this student's exercises need not wait for more.
        while self._failed_starts < 3:
            self._failed_starts += 1
            with suppress(OSError):
                child = self._launcher.start(self._libraries)
                try:
                    _exchange(child)  # "ready", sent before any student code is read
                except (EOFError, Garbled):
                    self._launcher.end(child)
                    continue
                self._failed_starts = 0
                self._live = child, Watchdog(child.pid, child.kill, self._seconds, self._launcher.scratch)
                return self._live
        raise MachineError(f"no process could be started for student code ({self._launcher.last_words()})")

    def _stop(self, error: Exception) -> Stopped:
        """End the child, and say why it had to go."""
        assert self._live
        watchdog = self._live[1]
        status = self._end()
        if watchdog.verdict == "stall":
            raise MachineError("the machine gave the student's code no time to run")
        if watchdog.verdict:
            return Stopped(watchdog.verdict, getattr(error, "place", None), f"{self._seconds:g}")
        if isinstance(error, Stopped):
            return error
        if isinstance(error, Garbled):
            return Stopped("garbled")
        if status is None:
            raise MachineError("the fork server died")
        signals = {-number.value: number.name for number in signal.Signals}
        return Stopped("crashed", detail=signals.get(status) or _("exit code {code}", code=status))

    def _end(self) -> int | None:
        if self._live is None:
            return None
        (child, watchdog), self._live = self._live, None
        watchdog.close()
        return self._launcher.end(child)


def _exchange(child: Child, message: bytes | None = None) -> Reply:
    if message is not None:
        child.requests.write(frame(message))
        child.requests.flush()
    body, output = read_frame(child.replies), read_frame(child.replies)
    raise_if_stopped(body)
    return Reply(body, output[:8000].decode("utf-8", "replace"))

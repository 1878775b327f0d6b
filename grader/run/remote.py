"""Running a student's code in child processes: one for each module and reading, replaced when it dies."""

import errno
import os
import pickle
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Self

from grader.course import Course
from grader.errors import MachineError, UserError
from grader.i18n import _
from grader.run.job import Job, Reading, StatementId, job_for
from grader.run.launch import Launcher
from grader.run.libraries import libraries_for
from grader.run.limits import CHECK_SECONDS, LOAD_SECONDS, PLOTTING_FACTOR, SCRATCH_BYTES
from grader.run.runner import Found, Reply, Runner, Stopped, Unloadable, parse_found, raise_if_stopped
from grader.run.starters import Child
from grader.run.untouched import found_if_untouched
from grader.run.watchdog import Watchdog
from grader.run.wire import Decoder, Garbled, frame, read_frame
from grader.submission import Source

MAX_SKIPPED = 30
_PYTHON = Reading()


class ChildRunner:
    """One student's code, as Python reads it."""

    reading = _PYTHON

    def __init__(self, launcher: Launcher, course: Course, sources: Mapping[str, Source]) -> None:
        self.sources, self.launcher, self._course = sources, launcher, course
        self.libraries = libraries_for(course, sources)
        self.seconds = CHECK_SECONDS * (PLOTTING_FACTOR if "matplotlib" in self.libraries else 1)
        self._sessions: dict[tuple[str, Reading], _Session] = {}
        self._module: str | None = None  # whose children the scratch folder is for

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def find(self, exercise: str) -> Found:
        module = exercise.partition(".")[0]
        return self.session(module).find(exercise) if module in self.sources else Found(started=False)

    def run(self, exercise: str, request: bytes) -> Reply:
        return self.session(exercise.partition(".")[0]).run(exercise, request)

    def rescues(self, exercise: str) -> Sequence[Runner]:
        module = exercise.partition(".")[0]
        return self.session(module).rescues(exercise) if module in self.sources else []

    def session(self, module: str, reading: Reading = _PYTHON) -> "_Session":
        if (module, reading) not in self._sessions:
            job = job_for(self._course, self.sources, module, reading)
            self._sessions[module, reading] = _Session(self, job)
        return self._sessions[module, reading]

    def make_way(self, job: Job) -> None:
        """Before a child starts. Only the child of Python's reading may stay, beside a rescue of its module."""
        if job.module != self._module:
            self.clear()
        self._module = job.module
        for session in self._sessions.values():
            if session.reading != _PYTHON:
                session.end()

    def clear(self) -> None:
        """End every child, and wipe their files."""
        if self._module is not None:
            for session in self._sessions.values():
                session.end()
            self._module = None
            self.launcher.wipe()


class _Session:
    """One module in one reading. A top-level statement that stops its child is left out of the next."""

    def __init__(self, owner: ChildRunner, job: Job) -> None:
        self.sources, self.reading, self.job, self._owner = job.sources, job.reading, job, owner
        self._live: tuple[Child, Watchdog] | None = None
        self._found = found_if_untouched(job) if job.reading == _PYTHON else None
        self._running: StatementId | None = None
        self._unloadable = False
        self._failed_starts = 0

    def find(self, exercise: str) -> Found:
        if self._found is None:
            self._ask(None)
        assert self._found is not None
        return self._found[exercise]

    def run(self, exercise: str, request: bytes) -> Reply:
        reply = self._ask(exercise.encode() + b"\n" + request)
        if b'["raised", "OSError"' in reply.body and not self._owner.launcher.has_room():
            raise _disk_error(self._owner.launcher, os.strerror(errno.ENOSPC))
        return reply

    def rescues(self, exercise: str) -> Sequence[Runner]:
        session = partial(self._owner.session, self.job.module)
        try:
            message = Decoder(self._ask(exercise.encode() + b"\n").body, {}).message
            return [session(_parse_reading(data)) for data in message[1][:10]]
        except (Unloadable, Stopped, Garbled, LookupError, TypeError):
            return [] if self.reading.lean else [session(replace(self.reading, lean=True))]

    def end(self) -> int | None:
        """End the child. Gives its exit code, or None if it went down with the server."""
        if self._live is None:
            return None
        (child, watchdog), self._live = self._live, None
        watchdog.close()
        return _finish(child)

    def _ask(self, message: bytes | None) -> Reply:
        """The reply to a message, from a child that has loaded the module. With None, just load it."""
        # The first such stop may be the machine's doing, or an earlier exercise may have used up the room.
        excusable, spent = {"crashed", "memory", "disk"}, 0.0
        while not self._unloadable:
            if self._live and self._live[1].verdict:
                self._owner.clear()
            is_loaded, self._running = self._live is not None, None
            child, watchdog = self._live or self._start()
            already = watchdog.spent
            try:
                if not is_loaded:
                    self._found = self._parse_loaded(self._receive(child, watchdog, LOAD_SECONDS - spent))
                    is_loaded = True
                if message is None:
                    return Reply(b"")
                child.requests.write(frame(message))
                child.requests.flush()
                return self._receive(child, watchdog, LOAD_SECONDS - spent)
            except (Stopped, Garbled, EOFError, OSError) as error:
                stop = self._stop(error, watchdog)
            spent += watchdog.spent - already
            if stop.reason in excusable and (stop.reason == "crashed" or not self._running):
                excusable = set()
            elif (
                self._running
                and stop.reason != "loading"
                and spent < LOAD_SECONDS
                and len(self.job.skip) < MAX_SKIPPED
            ):
                reason = f"{stop.reason} {stop.detail}"
                self.job = replace(self.job, skip={**self.job.skip, self._running: reason})
            elif is_loaded and not self._running:
                raise stop
            else:
                self._unloadable = True
        raise Unloadable

    def _receive(self, child: Child, watchdog: Watchdog, seconds: float) -> Reply:
        """The next reply. Before it, each top-level statement that is run has its own time, within `seconds`."""
        give_up = watchdog.spent + seconds
        while True:
            is_patient = self._running in self.reading.patient
            with watchdog.allowing(seconds if is_patient else self._owner.seconds):
                reply = _read(child)
            if watchdog.verdict:
                raise EOFError
            if not reply.body.startswith(b'["running"', 4):
                return self._without_scratch(reply)
            match Decoder(reply.body, {}).message:
                case [_, [str(module), int(index)]]:
                    self._running = (module, index)
                case _:
                    self._running = None
            if watchdog.spent > give_up:
                self._running = (self.job.module, -1)
                raise Stopped("loading")

    def _without_scratch(self, reply: Reply) -> Reply:
        """The scratch folder has another name in every run, and what a student is shown must not."""
        scratch = str(self._owner.launcher.scratch)
        return replace(reply, output=reply.output.replace(scratch, ".")) if reply.output else reply

    def _parse_loaded(self, reply: Reply) -> dict[str, Found]:
        match Decoder(reply.body, {}).message:
            case ["loaded", list(described)]:
                return parse_found(self.job, described)
        raise Garbled

    def _start(self) -> tuple[Child, Watchdog]:
        launcher = self._owner.launcher
        # Once three starts in a row have failed, the module's other exercises need not wait for more.
        while self._failed_starts < 3:
            self._failed_starts += 1
            self._owner.make_way(self.job)
            with suppress(OSError):
                child = launcher.start(self._owner.libraries)
                try:
                    child.requests.write(frame(pickle.dumps(self.job)))
                    child.requests.flush()
                    state, detail = Decoder(_read(child).body, {}).message
                except (OSError, EOFError, Garbled, Stopped):
                    _finish(child)
                    continue
                self._failed_starts = 0
                self._live = child, Watchdog(child.pid, child.kill, launcher.scratch)
                if state == "ready":
                    return self._live
                self._owner.clear()
                raise _unreadable_error(detail) if state == "unreadable" else _disk_error(launcher, detail)
        raise MachineError(f"no process could be started for student code ({launcher.last_words()})")

    def _stop(self, error: Exception, watchdog: Watchdog) -> Stopped:
        """End the child, and say why it had to go."""
        status = self.end()
        self._owner.clear()
        if watchdog.verdict == "stall":
            raise MachineError("the machine gave the student's code no time to run")
        if watchdog.verdict:
            return Stopped(watchdog.verdict, getattr(error, "place", None), f"{self._owner.seconds:g}")
        if isinstance(error, Stopped):
            return error
        if isinstance(error, Garbled):
            return Stopped("garbled")
        if status is None:
            raise MachineError("the fork server died")
        signals = {-number.value: number.name for number in signal.Signals}
        return Stopped("crashed", detail=signals.get(status) or _("exit code {code}", code=status))


def _read(child: Child) -> Reply:
    body, output = read_frame(child.replies), read_frame(child.replies)
    raise_if_stopped(body)
    return Reply(body, output[:8000].decode("utf-8", "replace"))


def _finish(child: Child) -> int | None:
    status = child.reap()
    for stream in (child.requests, child.replies):
        with suppress(OSError):
            stream.close()
    return status


def _parse_reading(data: Any) -> Reading:
    match data:
        case [None | int() as end, bool(lean), bool(strict), bool(quiet), list(patient), list(undo)]:
            return Reading(end, lean, strict, quiet, _tuples(patient, str, int), _tuples(undo, str, int, str))
    raise Garbled


def _tuples(entries: list[Any], *types: type) -> tuple[Any, ...]:
    if any(tuple(map(type, entry)) != types for entry in entries):
        raise Garbled
    return tuple(map(tuple, entries))


def _disk_error(launcher: Launcher, cause: str) -> MachineError:
    return MachineError(
        _(
            "{folder} cannot be written ({cause}). It needs {size} MB free: make room, or set TMPDIR to another "
            "disk, and run the command again",
            folder=launcher.scratch.parents[1],
            cause=cause,
            size=SCRATCH_BYTES >> 20,
        )
    )


def _unreadable_error(path: str) -> UserError:
    return UserError(
        f"Confined student code cannot read {path}, so right answers would fail. This happens on a Windows drive "
        "under WSL 2, such as /mnt/c, and on some network drives. Install Python and sa-grader on a Linux disk, "
        "such as your home folder, and run the command again."
    )

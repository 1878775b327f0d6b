"""A child's life: be confined, load a module of one student, answer requests about it, and perhaps take the next."""

import builtins
import gc
import json
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np
import sympy as sp

from grader.run import probes  # noqa: F401 (Requests may name its classes, and a child can import nothing.)
from grader.run.execute import (
    Executor,
    Output,
    looping_place,
    remember_shared_settings,
    seed_globals,
    stopped,
)
from grader.run.guard import Guard
from grader.run.importer import PACKAGE, move_package, write_files
from grader.run.job import Job, StatementId
from grader.run.limits import limit_resources
from grader.run.loader import Workspace
from grader.run.reach import Process
from grader.run.rescue import further_readings
from grader.run.wire import Encoder, frame, read_frame


def serve(
    requests: int, replies: int, scratch: Path, guard: Guard, confine: Callable[[], None] | None
) -> NoReturn:
    """`requests` and `replies` are file descriptors."""
    try:
        channel = _Channel(os.fdopen(requests, "rb"), os.fdopen(replies, "wb"))
        os.chdir(scratch)
        limit_resources()
        if confine:
            confine()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    try:
        os.dup2(1, 2)
        job: Job = pickle.loads(channel.receive())
        folder = scratch / PACKAGE
        # No student code has run yet, so the grader can believe this first message.
        channel.say(*_get_ready(job, folder))
        guard.enter()
        _work(channel, job, folder, guard)
    except MemoryError:
        channel.send(stopped("memory"))
    finally:
        os._exit(1)


class _Channel:
    """Every reply is two frames: the message, and what was printed."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies = requests, replies
        self.output = Output()

    def receive(self) -> bytes:
        return read_frame(self._requests, float("inf"))

    def send(self, message: bytes) -> None:
        self._replies.write(frame(message) + frame(bytes(self.output.kept)))
        self._replies.flush()

    def say(self, *message: object) -> None:
        self.send(Encoder().pack(message))


def _get_ready(job: Job, folder: Path) -> tuple[str, str]:
    """Prove that the libraries can be read, and lay out the student's files unless another child has."""
    try:
        for library in (json, np, sp):
            with Path(library.__path__[0], "__init__.py").open("rb") as file:
                file.read(1)
    except OSError as error:
        return "unreadable", str(error.filename)
    try:
        if not folder.exists():
            write_files(job.sources, folder)
    except OSError as error:
        return "unwritable", str(error.strerror)
    return "ready", ""


def _work(channel: _Channel, job: Job, folder: Path, guard: Guard) -> None:
    """Do one job after another, for as long as each leaves the process as it found it."""

    def announce(running: StatementId | None) -> None:
        if guard.is_over_quota():
            channel.send(stopped("disk"))
        channel.output.forgive()
        channel.say("running", running)

    def say_where(number: int, running: Any) -> None:
        try:
            channel.send(stopped("time", looping_place(running, workspace)))
        finally:
            os._exit(1)

    workspace = Workspace(job, folder, announce)
    guard.restrict_imports([*job.libraries, *job.sources], workspace.importer.names)
    move_package(folder)
    sys.dont_write_bytecode = True
    # A notebook has `display` without importing it.
    vars(builtins).update(print=channel.output.print, display=channel.output.print)
    if hasattr(signal, "SIGUSR1"):
        signal.signal(signal.SIGUSR1, say_where)
    process = Process(guard)
    while True:
        with workspace.importer.installed():
            seed_globals(0)
            with channel.output.capturing():
                workspace.load()
            channel.say("loaded", [workspace.describe(id) for id in workspace.job.own_exercises])
            following = _answer_requests(channel, workspace, guard, process)
            if following is None or not process.is_clean(workspace):
                return
        # Collecting this module's objects would run its generators' `finally` blocks in the next one's time.
        gc.freeze()
        channel.say("ready", "")
        workspace = Workspace(following, folder, announce)


def _answer_requests(channel: _Channel, workspace: Workspace, guard: Guard, process: Process) -> Job | None:
    """Answer until another job comes, and give that."""
    executor = Executor(workspace.importer.names, channel.output, workspace.explain)
    restore, previous = remember_shared_settings(), ""
    # A thread left running would eat the next exercise's time, so that one gets a new child.
    threads = threading.active_count()
    while threading.active_count() <= threads:
        name, request = channel.receive().split(b"\n", 1)
        if not (exercise := name.decode()):
            following: Job = pickle.loads(request)
            return following
        if not request:
            readings = further_readings(workspace, exercise, process.is_clean)
            channel.say("readings", [astuple(reading) for reading in readings])
            continue
        if exercise != previous:
            restore()
            previous = exercise
        with channel.output.capturing():
            reply = executor.answer(
                workspace.function(exercise),
                *pickle.loads(request),
                signatures=workspace.job.signatures.get(exercise),
            )
        channel.send(stopped("disk") if guard.is_over_quota() else reply)
    return None

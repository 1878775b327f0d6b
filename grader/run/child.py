"""A child's life: be confined, load one module of one student, and answer requests about it."""

import builtins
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
        _answer_requests(channel, _load(channel, job, folder, guard), guard)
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


def _load(channel: _Channel, job: Job, folder: Path, guard: Guard) -> Workspace:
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
    workspace.importer.install()
    guard.restrict_imports([*job.libraries, *job.sources], workspace.importer.names)
    move_package(folder)
    sys.dont_write_bytecode = True
    # A notebook has `display` without importing it.
    vars(builtins).update(print=channel.output.print, display=channel.output.print)
    if hasattr(signal, "SIGUSR1"):
        signal.signal(signal.SIGUSR1, say_where)
    seed_globals(0)
    with channel.output.capturing():
        workspace.load()
    channel.say("loaded", [workspace.describe(id) for id in job.own_exercises])
    return workspace


def _answer_requests(channel: _Channel, workspace: Workspace, guard: Guard) -> None:
    executor = Executor(workspace.importer.names, channel.output, workspace.explain)
    restore, previous = remember_shared_settings(), ""
    # A thread left running would eat the next exercise's time, so that one gets a new child.
    threads = threading.active_count()
    while threading.active_count() <= threads:
        name, request = channel.receive().split(b"\n", 1)
        exercise = name.decode()
        if not request:
            channel.say("readings", [astuple(reading) for reading in further_readings(workspace, exercise)])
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

"""Running student code in this very process, for a debugger. Nothing limits or confines it."""

import io
import os
import pdb
import pickle
import sys
import warnings
from bdb import BdbQuit
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any
from unittest.mock import patch

from grader.run.calls import Call
from grader.run.execute import Executor, Output
from grader.run.job import Job, Reading
from grader.run.limits import RECURSION_DEPTH
from grader.run.loader import Workspace
from grader.run.rescue import further_readings
from grader.run.runner import Found, Reply, Runner, parse_found, raise_if_stopped
from grader.submission import Source


class _LocalExecutor(Executor):
    traceback: TracebackType | None = None

    def raised(self, error: BaseException) -> list[Any]:
        # These come from the person at the keyboard, not from their code.
        if isinstance(error, KeyboardInterrupt | BdbQuit):
            raise error
        self.traceback = error.__traceback__
        return super().raised(error)


class FunctionRunner:
    """Runs one function that is already loaded, whatever the exercise."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.sources: Mapping[str, Source] = {}
        self.reading, self._function = Reading(), function

    def find(self, exercise: str) -> Found:
        return Found(started=True)

    def run(self, exercise: str, request: bytes) -> Reply:
        output = Output()
        with output.capturing(), warnings.catch_warnings(action="ignore"):
            body = Executor({}, output).answer(self._function, *self.unpack(request))
        raise_if_stopped(body)
        return Reply(body)

    def unpack(self, request: bytes) -> tuple[int, list[Call]]:
        seed, calls = pickle.loads(request)
        return seed, calls

    def rescues(self, exercise: str) -> Sequence[Runner]:
        return []


class LocalRunner:
    """Sends the same requests and reads the same replies as a child would, so the verdicts are the same."""

    def __init__(self, job: Job, folder: Path) -> None:
        """The job names the first module to load. `folder` is where the files lie, for a debugger to show."""
        self.sources: Mapping[str, Source] = job.sources
        self.reading, self._job, self._folder = job.reading, job, folder
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_DEPTH))
        self._workspaces: dict[str, Workspace] = {}
        self.traceback: TracebackType | None = None  # of the error that the latest request raised

    def find(self, exercise: str) -> Found:
        if exercise.partition(".")[0] not in self.sources:
            return Found(started=False)
        workspace = self.load(exercise)
        return parse_found(workspace.job, map(workspace.describe, workspace.job.own_exercises))[exercise]

    def run(self, exercise: str, request: bytes) -> Reply:
        workspace = self.load(exercise)
        executor = _LocalExecutor(workspace.importer.names, Output(), workspace.explain)
        with workspace.importer.installed(), warnings.catch_warnings(action="ignore"):
            body = executor.answer(
                workspace.function(exercise),
                *pickle.loads(request),
                signatures=workspace.job.signatures.get(exercise),
            )
        self.traceback = executor.traceback
        raise_if_stopped(body)
        return Reply(body)

    def rescues(self, exercise: str) -> Sequence["LocalRunner"]:
        if exercise.partition(".")[0] not in self.sources:
            return []
        readings = further_readings(self.load(exercise), exercise)
        return [LocalRunner(replace(self._job, reading=reading), self._folder) for reading in readings]

    def load(self, exercise: str) -> Workspace:
        """Load the exercise's module. As in a child, its trial code prints nothing and waits for nobody."""
        module = exercise.partition(".")[0]
        if module not in self._workspaces:
            workspace = self._workspaces[module] = Workspace(replace(self._job, module=module), self._folder)
            os.environ.setdefault("MPLBACKEND", "Agg")
            with (
                workspace.importer.installed(),
                warnings.catch_warnings(action="ignore"),
                redirect_stdout(io.StringIO()),
                redirect_stderr(io.StringIO()),
                patch.multiple(sys, stdin=io.StringIO(), breakpointhook=_ignore),
                patch.object(pdb, "set_trace", _ignore),
            ):
                workspace.load()
        return self._workspaces[module]


def _ignore(*arguments: object, **options: object) -> None:
    pass

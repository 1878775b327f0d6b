"""Calling a student's function and writing down what happened. This runs beside the student's code."""

import ast
import builtins
import io
import linecache
import math
import os
import random
import sys
import traceback
import warnings
from builtins import print as real_print
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from random import seed as seed_python
from types import FrameType
from typing import Any, cast

import numpy as np
from numpy.random import seed as seed_numpy

from grader.run.calls import Call, Misuse, Rng
from grader.run.guard import Full
from grader.run.importer import PACKAGE
from grader.run.limits import KEPT_OUTPUT, MAX_OUTPUT
from grader.run.loader import Workspace
from grader.run.signatures import Signatures
from grader.run.spelling import suggestion
from grader.run.trees import TooLarge
from grader.run.wire import MAX_ITEMS, MAX_TEXT, Encoder


class Flood(BaseException):
    """The student's code printed more than the limit."""


class Output(io.RawIOBase):
    """Keeps the start of what is printed, and counts the rest."""

    name = "<stdout>"

    def __init__(self) -> None:
        self.kept = bytearray()
        self.total = 0
        self._stream = self._open()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def forgive(self) -> None:
        """Reset the count, so that what one top-level statement printed does not count against the next."""
        self.total = min(self.total, KEPT_OUTPUT)

    def write(self, data: Any) -> int:
        self.kept += data[: KEPT_OUTPUT - len(self.kept)]
        self._count(len(data))
        return len(data)

    def close(self) -> None:
        """Do nothing, so that output still works after the student's code has closed `sys.stdout`."""

    def print(self, *values: object, **options: Any) -> None:
        """Replaces `print`. Once enough output is kept it only counts, so a print in a loop costs no time."""
        file = sys.stdout if options.get("file") is None else options["file"]
        if self.total < KEPT_OUTPUT or file is not self._stream:
            real_print(*values, **options)
        else:
            self._count(1 + sum(len(value) for value in values if isinstance(value, str)))

    @contextmanager
    def capturing(self) -> Iterator[None]:
        self.kept, self.total = bytearray(), 0
        if self._stream.buffer is None:
            self._stream = self._open()
        before = sys.stdout, sys.stderr
        sys.stdout = sys.stderr = self._stream
        try:
            yield
        finally:
            sys.stdout, sys.stderr = before

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self, "utf-8", "replace", "\n", write_through=True)

    def _count(self, size: int) -> None:
        self.total += size
        if self.total > MAX_OUTPUT:
            raise Flood


def stopped(reason: str, place: list[Any] | None = None) -> bytes:
    """The reply that says a limit was reached."""
    return Encoder().pack(["stopped", reason, place])


def student_place(frames: Iterable[tuple[FrameType, int]], files: Mapping[str, str]) -> list[Any] | None:
    """[module, line number, text] of the first frame that runs the student's code. `files` are modules by path."""
    for frame, line in frames:
        if (path := frame.f_code.co_filename) in files:
            return [files[path], line or 0, linecache.getline(path, line or 0).strip()[:MAX_TEXT]]
    return None


def looping_place(running: FrameType | None, workspace: Workspace) -> list[Any] | None:
    """The first line of the outermost running loop. Unlike the current line, it is the same in every run."""
    files = workspace.importer.names
    frames = [(f, line) for f, line in traceback.walk_stack(running) if f.f_code.co_filename in files]
    for kind in (ast.While, ast.For):
        for frame, line in reversed(frames[-20:]):
            trees = [s.node for s in workspace.statements(files[frame.f_code.co_filename]) if s.node]
            for node in (part for tree in trees for part in ast.walk(tree)):
                if isinstance(node, kind) and node.lineno <= (line or 0) <= (node.end_lineno or 0):
                    return student_place([(frame, node.lineno)], files)
    return student_place(frames, files)


class Executor:
    """Answers requests, each a list of calls for one function."""

    def __init__(
        self,
        files: Mapping[str, str],
        output: Output,
        explain: Callable[[str, str], BaseException | None] = lambda module, name: None,
    ) -> None:
        """`files` are the student's modules, by path. `explain` gives the error that left a name undefined."""
        self._files, self._output, self._explain = files, output, explain

    def answer(
        self,
        function: Callable[..., Any],
        seed: int,
        calls: Sequence[Call],
        *,
        signatures: Signatures | None = None,
    ) -> bytes:
        """The reply to a request. `signatures` are the reference's, and by default the function's own."""
        encoder, outcomes = Encoder(), []
        try:
            for index, call in enumerate(calls):
                if index == 0 or any(isinstance(value, Rng) for _name, value in call.all_arguments()):
                    seed_globals(seed + index)
                outcomes.append(self._call(function, signatures, call.prepared(), encoder))
                if outcomes[-1][0] != "returned":
                    break
            reply = encoder.pack(["outcomes", outcomes])
        except TooLarge:
            reply = stopped("size")
        except Full:
            reply = stopped("disk")
        except MemoryError as error:
            reply = stopped("memory", self._place(error))
        return stopped("output") if self._output.total > MAX_OUTPUT else reply

    def _call(
        self, function: Callable[..., Any], signatures: Signatures | None, call: Call, encoder: Encoder
    ) -> list[Any]:
        before = [(name, value, _state(value)) for name, value in call.all_arguments()]
        try:
            result = call.make(function, call.arguments.values(), signatures)
            touched = [name for name, value, state in before if state is not None and _state(value) != state]
            return ["returned", encoder.encode(result), list(dict.fromkeys(touched))]
        except (MemoryError, TooLarge, Full):
            raise
        except Misuse as error:
            return ["misused", *error.args, self._place(error)]
        except BaseException as error:
            return self.raised(error)

    def raised(self, error: BaseException) -> list[Any]:
        error = self._origin(error)
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error) + suggestion(error)
        except BaseException:
            message = ""
        kind = "SyntaxError" if isinstance(error, SyntaxError) else type(error).__name__
        if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
            kind, message = "NotAllowed", error.name
        return ["raised", kind, self._without_folder(message)[:MAX_TEXT], self._place(error)]

    def _without_folder(self, message: str) -> str:
        """Remove the scratch folder's path, which differs between runs, so that feedback is repeatable."""
        folder = min(self._files, key=len, default="").rpartition(f"{PACKAGE}{os.sep}")[0]
        return message.replace(folder, "").replace(repr(folder)[1:-1], "")

    def _origin(self, error: BaseException) -> BaseException:
        """If this error is about a name that a failed statement should have defined, that statement's error."""
        for _step in range(10):
            earlier = None
            if isinstance(error, NameError) and (place := self._place(error)):
                earlier = self._explain(place[0], error.name or "")
            elif isinstance(error, ImportError) and error.path and error.path in self._files:
                earlier = self._explain(
                    self._files[error.path], str(error).partition("'")[2].partition("'")[0]
                )
            if earlier is None:
                break
            error = earlier
        return error

    def _place(self, error: BaseException) -> list[Any] | None:
        return student_place(reversed(list(traceback.walk_tb(error.__traceback__))), self._files)


def remember_shared_settings() -> Callable[[], None]:
    """Gives a function that puts back what one exercise may have changed for all the others."""
    modules = [
        (vars(module), dict(vars(module))) for module in (builtins, math, random, np, np.linalg, np.random)
    ]
    depth, numerical_errors, filters = sys.getrecursionlimit(), np.geterr(), list(warnings.filters)

    def restore() -> None:
        for namespace, before in modules:
            namespace.update(before)
        sys.setrecursionlimit(depth)
        np.seterr(**numerical_errors)
        warnings.resetwarnings()
        cast(list[Any], warnings.filters).extend(filters)

    return restore


def seed_globals(seed: int) -> None:
    """Seed the global generators, so that an answer which draws from them gets the same grade in every run."""
    seed_python(seed)
    seed_numpy(seed % 2**32)


def _state(value: object) -> object:
    """A snapshot that shows whether an array or list was changed, or a generator used. None for other values."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state, getattr(value.bit_generator.seed_seq, "n_children_spawned", 0)
    if isinstance(value, list):
        return [_state(item) or repr(item) for item in value]
    return None


def drain(function: Callable[..., Any], *arguments: Any) -> Any:
    """A driver that turns an iterator into a list, since only data can come back from the child."""
    result = function(*arguments)
    return list(islice(result, MAX_ITEMS + 1)) if isinstance(result, Iterator) else result

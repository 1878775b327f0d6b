"""Calling a student's function and writing down what happened. This runs beside the student's code."""

import ast
import builtins
import io
import linecache
import math
import random
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from random import seed as seed_python
from types import FrameType
from typing import Any

import numpy as np
from numpy.random import default_rng
from numpy.random import seed as seed_numpy

from grader.run.calls import Call, Misuse, Rng
from grader.run.limits import KEPT_OUTPUT, MAX_OUTPUT
from grader.run.loader import PACKAGE, NotAllowed
from grader.run.trees import TooLarge
from grader.run.wire import MAX_ITEMS, MAX_TEXT, Encoder
from grader.statements import split
from grader.submission import Source


class Flood(BaseException):
    """Too much output."""


class Output(io.RawIOBase):
    """Keeps the start of what is printed, and counts the rest."""

    name = "<stdout>"

    def __init__(self) -> None:
        self.kept = bytearray()
        self.total = 0
        self._stream = self._open()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.kept += data[: KEPT_OUTPUT - len(self.kept)]
        self._count(len(data))
        return len(data)

    def close(self) -> None:
        """Stays open, whatever the student's code closes."""

    def print(self, *values: object, **options: Any) -> None:
        """The student's `print`. Past what is kept it formats nothing, so a print in a loop costs no time."""
        if self.total < KEPT_OUTPUT or options.get("file") not in (None, self._stream):
            print(*values, **options)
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


def student_place(frames: Iterable[tuple[FrameType, int]], modules: Collection[str]) -> list[Any] | None:
    """[module, line number, text] of the first frame that runs the student's code."""
    for frame, line in frames:
        if (name := frame.f_globals.get("__name__", "")) in modules:
            text = linecache.getline(frame.f_code.co_filename, line or 0).strip()
            return [name.split(".", 1)[-1], line or 0, text[:MAX_TEXT]]
    return None


def looping_place(running: FrameType | None, sources: Mapping[str, Source]) -> list[Any] | None:
    """Where code is stuck: at the head of its outermost loop, which is the same whenever it is stopped."""
    modules = {f"{PACKAGE}.{name}": source for name, source in sources.items()}
    frames = [
        (f, line) for f, line in traceback.walk_stack(running) if f.f_globals.get("__name__") in modules
    ]
    trees = {
        name: [s.node for s in split(modules[name].text, "") if s.node]
        for name in {frame.f_globals["__name__"] for frame, _line in frames}
    }
    for kind in (ast.While, ast.For):
        for frame, line in reversed(frames[-20:]):
            for node in (part for tree in trees[frame.f_globals["__name__"]] for part in ast.walk(tree)):
                if isinstance(node, kind) and node.lineno <= (line or 0) <= (node.end_lineno or 0):
                    return student_place([(frame, node.lineno)], modules)
    return student_place(frames, modules)


class Executor:
    """Answers requests, each a list of calls for one function."""

    def __init__(
        self,
        modules: Iterable[str],
        output: Output,
        explain: Callable[[str, str], BaseException | None] = lambda module, name: None,
    ) -> None:
        """`modules` are the `__name__`s of the student's code. `explain` knows why a name has no value."""
        self.modules, self._output, self._explain = set(modules), output, explain

    def answer(self, function: Callable[..., Any], seed: int, calls: Sequence[Call]) -> bytes:
        encoder, outcomes = Encoder(), []
        try:
            for index, call in enumerate(calls):
                if index == 0 or any(isinstance(value, Rng) for value in call.arguments.values()):
                    seed_globals(seed + index)
                outcomes.append(self._call(function, call, encoder))
                if outcomes[-1][0] != "returned":
                    break
            reply = encoder.pack(["outcomes", outcomes])
        except TooLarge:
            reply = stopped("size")
        except MemoryError as error:
            reply = stopped("memory", self._place(error))
        return stopped("output") if self._output.total > MAX_OUTPUT else reply

    def _call(self, function: Callable[..., Any], call: Call, encoder: Encoder) -> list[Any]:
        arguments = {
            name: default_rng(value.seed) if isinstance(value, Rng) else value
            for name, value in call.arguments.items()
        }
        before = {name: state for name, value in arguments.items() if (state := _state(value)) is not None}
        try:
            value = call.make(function, arguments.values())
            changed = [name for name, state in before.items() if _state(arguments[name]) != state]
            return ["returned", encoder.encode(value), changed]
        except (MemoryError, TooLarge):
            raise
        except Misuse as error:
            return ["misused", *error.args, self._place(error)]
        except BaseException as error:
            return self.raised(error)

    def raised(self, error: BaseException) -> list[Any]:
        if isinstance(error, NameError) and (place := self._place(error)):
            error = self._explain(place[0], error.name or "") or error
        try:
            message = error.msg if isinstance(error, SyntaxError) else str(error)
        except BaseException:
            message = ""
        if isinstance(error, NotAllowed):
            message = error.name or ""
        kind = "SyntaxError" if isinstance(error, SyntaxError) else type(error).__name__
        return ["raised", kind, message[:MAX_TEXT], self._place(error)]

    def _place(self, error: BaseException) -> list[Any] | None:
        return student_place(reversed(list(traceback.walk_tb(error.__traceback__))), self.modules)


def remember_shared_settings() -> Callable[[], None]:
    """Gives a function that puts back what one exercise may have changed for all the others."""
    modules = [
        (vars(module), dict(vars(module))) for module in (builtins, math, random, np, np.linalg, np.random)
    ]
    depth, numerical_errors = sys.getrecursionlimit(), np.geterr()

    def restore() -> None:
        for namespace, before in modules:
            namespace.update(before)
        sys.setrecursionlimit(depth)
        np.seterr(**numerical_errors)
        warnings.simplefilter("ignore")

    return restore


def seed_globals(seed: int) -> None:
    """Many right answers draw from the global generators, and must get the same grade in every run."""
    seed_python(seed)
    seed_numpy(seed % 2**32)


def _state(value: object) -> object:
    """Something that differs once an argument has been changed, or a generator used."""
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

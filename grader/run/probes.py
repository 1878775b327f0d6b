"""Calls that look into a function which has failed. They serve feedback, and no score depends on them."""

import __future__

import inspect
import random
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple, Self

import numpy as np

from grader.run.calls import After, Call
from grader.run.signatures import Signatures

# Only a run that could be followed by hand is traced.
MAX_USES, MAX_NUMBERS, MAX_LINES = 40, 120, 2000


class TooLong(BaseException):
    """A probed run went on for too long. Student code that catches `Exception` does not catch this."""


class CallbackUse(NamedTuple):
    """One call that a function made of a callable argument."""

    name: str
    arguments: list[Any]
    returned: Any
    line: int  # within the function itself, or 0
    # Which numbers of the function's result change if this call returns something else. None if unknown.
    affects: list[int] | None = None


class Origin(NamedTuple):
    """A line of a function, about to run."""

    line: int
    variables: dict[str, tuple[Any, int]]  # each with the line that set it, or 0 for an argument


class Probe(Call):
    @classmethod
    def of(cls, call: Call, **fields: object) -> Self:
        probe = cls()
        vars(probe).update(vars(call), **fields)
        return probe


class Traced(Probe):
    """Gives (the function's module, the numbers of its result, its `CallbackUse`s, each number's `Origin`).

    A run that is too long to follow, or that differs each time, gives None.
    """

    def make(
        self, function: Callable[..., Any], values: Iterable[Any], signatures: Signatures | None = None
    ) -> Any:
        code = getattr(inspect.unwrap(function), "__code__", None)
        own, states = set(_nested(code)), (random.getstate(), np.random.get_state())

        def run(nudged: int | None = None) -> tuple[list[float], list[CallbackUse]]:
            random.setstate(states[0])
            np.random.set_state(states[1])
            call = deepcopy(self)
            uses: list[CallbackUse] = []
            spied = [
                _Spy(name, value, own, uses, nudged) if callable(value) else value
                for name, value in call.arguments.items()
            ]
            return numbers_in(Call.make(call, function, spied, signatures)), uses

        def affected_by(index: int) -> list[int] | None:
            with suppress(Exception):
                return _changed(numbers, run(index)[0])
            return None

        with suppress(TooLong):
            origins = _Origins(own)
            with _tracing(origins.on_event):
                numbers, uses = run()
            if not _changed(numbers, run()[0]):
                uses = [use._replace(affects=affected_by(index)) for index, use in enumerate(uses)]
                module = Path(code.co_filename).stem if code else ""
                return module, numbers, uses, [*map(origins.of, numbers)]
        return None


class Edited(Probe):
    """A call of the function as `definition` has it. With `seconds`, a run that takes longer is given up."""

    definition: str
    seconds: float | None = None

    def make(
        self, function: Callable[..., Any], values: Iterable[Any], signatures: Signatures | None = None
    ) -> Any:
        original = inspect.unwrap(function)
        namespace = dict(original.__globals__)
        exec(_compiled(self.definition), namespace)
        give_up = time.process_time() + (self.seconds or 0)

        def watch(frame: FrameType, event: str, argument: object) -> Any:
            if time.process_time() > give_up:
                raise TooLong
            return watch if frame.f_globals is namespace else None

        with _tracing(watch if self.seconds else None):
            return super().make(namespace[original.__name__], values, signatures)


def numbers_in(value: Any, depth: int = 0) -> list[float]:
    """All the real numbers in a value, in an order that does not depend on its containers."""
    if isinstance(value, int | float | np.integer | np.floating):
        return [float(value)]
    if isinstance(value, After):
        value = [value.arguments, value.returned]
    elif isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    elif isinstance(value, np.ndarray):
        value = value.flat[: MAX_NUMBERS + 1].tolist()
    found: list[float] = []
    for item in value if isinstance(value, list | tuple) and depth < 5 else ():
        found += numbers_in(item, depth + 1)
        if len(found) > MAX_NUMBERS:
            raise TooLong
    return found


class _Spy:
    """Stands for a callable argument, and records its uses. Use number `nudged` gets a slightly wrong answer."""

    def __init__(
        self, name: str, callback: Any, own: set[CodeType], uses: list[CallbackUse], nudged: int | None
    ) -> None:
        self._name, self._callback, self._own, self._uses, self._nudged = name, callback, own, uses, nudged

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_callback"), name)

    def __call__(self, *values: Any, **named: Any) -> Any:
        if len(self._uses) >= MAX_USES:
            raise TooLong
        ordered = inspect.signature(self._callback).bind(*values, **named).args if named else values
        arguments = deepcopy(list(ordered))
        returned = self._callback(*values, **named)
        numbers_in([arguments, returned])  # Raises TooLong if there are too many to show.
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code not in self._own:
            frame = frame.f_back
        self._uses.append(
            CallbackUse(self._name, arguments, deepcopy(returned), frame.f_lineno if frame else 0)
        )
        return returned * 1.001 + 0.001 if len(self._uses) - 1 == self._nudged else returned


class _Origins:
    """Watches a function line by line, to tell which line put a number into a variable or the result."""

    def __init__(self, own: set[CodeType]) -> None:
        self._own, self._lines = own, 0
        self._given: set[float] = set()  # the numbers in the arguments
        self._seen: dict[float, list[tuple[int, Origin]]] = {}  # each with the size of the value that held it
        self._running: dict[FrameType, Origin] = {}

    def of(self, number: float) -> Origin | None:
        """Where the number was worked out. For one copied from an argument, where it was last held by itself."""
        seen = self._seen.get(number, [])
        if number in self._given:
            return min(reversed(seen), key=lambda entry: entry[0], default=(0, None))[1]
        return seen[0][1] if seen else None

    def on_event(self, frame: FrameType, event: str, returned: object) -> Any:
        if frame.f_code not in self._own:
            return None
        self._lines += 1
        if self._lines > MAX_LINES:
            raise TooLong
        now = {name: value for name, value in frame.f_locals.items() if numbers_in(value)}
        if self._lines == 1:
            self._given = {number for value in now.values() for number in numbers_in(value)}
        variables = {name: (value, 0) for name, value in now.items()}
        if ran := self._running.get(frame):
            variables = dict(ran.variables)
            for name, value in now.items():
                before = numbers_in(variables[name][0]) if name in variables else []
                if numbers_in(value) != before:
                    variables[name] = deepcopy(value), ran.line
                    # A whole number is likely a counter, which may equal a result by chance.
                    self._note(None if isinstance(value, int) else value, ran, before)
            self._note(returned, ran, [])
        self._running[frame] = Origin(frame.f_lineno, variables if ran else deepcopy(variables))
        return self.on_event

    def _note(self, value: object, origin: Origin, held_before: list[float]) -> None:
        for number in set(numbers := numbers_in(value)).difference(held_before):
            self._seen.setdefault(number, []).append((len(numbers), origin))


def _changed(before: list[float], after: list[float]) -> list[int]:
    return [index for index, (a, b) in enumerate(zip(before, after, strict=True)) if repr(a) != repr(b)]


def _nested(code: object) -> Iterator[CodeType]:
    if isinstance(code, CodeType):
        yield code
        for constant in code.co_consts:
            yield from _nested(constant)


@lru_cache(maxsize=1)
def _compiled(definition: str) -> CodeType:
    code: CodeType = compile(definition, "<edited>", "exec", __future__.annotations.compiler_flag)
    return code


@contextmanager
def _tracing(on_event: Callable[[FrameType, str, Any], Any] | None) -> Iterator[None]:
    before = sys.gettrace()
    sys.settrace(on_event)
    try:
        yield
    finally:
        sys.settrace(before)

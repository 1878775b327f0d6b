"""Calls that look into a function which has failed. They serve feedback, and no score depends on them."""

import __future__

import dis
import inspect
import math
import pickle
import random
import sys
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from itertools import count, pairwise
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Self

import numpy as np

from grader.run.calls import Call
from grader.run.signatures import Signatures
from grader.run.trace import MAX_ROWS, Input, RanLine, Shift, TooLong, Trace, Turn, numbers_in, snapshot

# Only a run that could be followed by hand is traced.
MAX_USES, MAX_STEPS, MAX_SHIFTS, MAX_TURNS = 30, 500, 40, 8

# What a run changes: the result of the use with this number, or (an argument, perhaps a row of it).
_Target = int | tuple[str, int | None]


class Probe(Call):
    @classmethod
    def of(cls, call: Call, **fields: object) -> Self:
        probe = cls()
        vars(probe).update(vars(call), **fields)
        return probe


class Traced(Probe):
    """Gives a `Trace`, or None for a run that is too long to follow or that differs each time."""

    others: Collection[str] = ()  # the functions of the same file that are not to be looked into
    with_inputs = with_shifts = True  # each costs further runs
    max_lines = 0  # of a run with a changed input, which may be endless. A child has its time limit instead

    def make(
        self, function: Callable[..., Any], values: Iterable[Any], signatures: Signatures | None = None
    ) -> Trace | None:
        functions = vars(function).values() if isinstance(function, type) else [inspect.unwrap(function)]
        path = next((one.__code__.co_filename for one in functions if inspect.isfunction(one)), "")
        tracer = _Tracer(self, lambda call, values: Call.make(call, function, values, signatures), path)
        with suppress(TooLong):
            return tracer.trace()
        return None


class Edited(Probe):
    """A call of the function as `definition` has it. A run is given up after `seconds` of processor time."""

    definition: str
    seconds: float

    def make(
        self, function: Callable[..., Any], values: Iterable[Any], signatures: Signatures | None = None
    ) -> Any:
        original = inspect.unwrap(function)
        namespace = dict(original.__globals__)
        exec(_compiled(self.definition), namespace)
        give_up = time.process_time() + self.seconds

        def watch(frame: FrameType, event: str, argument: object) -> Any:
            if time.process_time() > give_up:
                raise TooLong
            return watch if frame.f_globals is namespace else None

        with tracing(watch):
            return super().make(namespace[original.__name__], values, signatures)


class _Tracer:
    def __init__(self, call: Traced, make: Callable[[Call, Iterable[Any]], Any], path: str) -> None:
        self._call, self._make, self._path = call, make, path
        self._pickled = pickle.dumps(call)  # Unpickling is several times quicker than a deep copy.
        self._random: tuple[Any, Any] | None = _global_generators()  # None if the function draws from neither
        self._uses: list[Input] = []  # of callable arguments
        self._steps: list[RanLine] = []
        self._frames: dict[FrameType, tuple[int, int, dict[str, list[float]]]] = {}
        self._assigned: list[tuple[int, str]] = []  # (step, variable)
        self._untaken: list[tuple[int, int]] = []  # (step, the line that its `if` did not go to)
        self._arrays: list[Any] = []  # among the arguments
        self._unspoilt, self._spoiling = "", 0

    def trace(self) -> Trace | None:
        # What np.empty leaves in an array is often the result of the run before.
        unfilled = np.empty
        vars(np)["empty"] = np.zeros
        try:
            numbers = self._watched_run()
        finally:
            vars(np)["empty"] = unfilled
        if self._random == _global_generators():
            self._random = None
        if repr(numbers) != repr(self._run()):
            return None
        with np.errstate(all="ignore"):
            inputs = [*self._inputs(numbers)] if self._call.with_inputs else []
            shifts = [*self._shifts(numbers)] if self._call.with_shifts else []
            turns = [*self._turns()] if self._call.with_shifts else []
        return Trace(Path(self._path).stem, numbers, inputs, self._steps, shifts, turns, self._spoiling)

    def _inputs(self, numbers: list[float]) -> Iterator[Input]:
        targets: list[tuple[_Target, Input]] = [*enumerate(self._uses), *self._arguments()]
        for target, found in targets:
            surely, possibly = [], [*range(len(numbers))]
            with suppress(Exception, TooLong):
                slight, large = self._run(target, 0.01), self._run(target, -1.7)
                moves = [(abs(a - n), abs(b - n), n) for a, b, n in zip(slight, large, numbers, strict=True)]
                surely = [at for at, (a, _b, n) in enumerate(moves) if a > 1e-6 * abs(n) + 1e-9]
                possibly = [at for at, (a, b, _n) in enumerate(moves) if a + b != 0]
            yield found._replace(surely=surely, possibly=possibly)

    def _shifts(self, numbers: list[float]) -> Iterator[Shift]:
        for step, name in self._assigned[:MAX_SHIFTS]:
            value = self._steps[step].changed[name]
            with suppress(Exception, TooLong):
                by = 1 if isinstance(value, int) else 0.01 * float(np.abs(value).max() + 1)
                if (once := self._run_with(step, name, value + by)) != numbers:
                    twice = self._run_with(step, name, value + 2 * by)
                    if len(once) == len(twice) == len(numbers):
                        yield Shift(step, name, by, once, twice)

    def _turns(self) -> Iterator[Turn]:
        for step, line in self._untaken[:MAX_TURNS]:
            # Python warns if a jump passes over the first assignment of a variable.
            with suppress(Exception, TooLong), warnings.catch_warnings(action="ignore"):
                yield Turn(step, self._run_with(step, None, line))

    def _run_with(self, step: int, name: str | None, value: Any) -> list[float]:
        """The result's numbers, when just after that step a variable gets this value, or the run goes to this line."""
        steps = count()

        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            if not self._is_watched(frame):
                return None
            if (reached := next(steps)) == step:
                if name:
                    frame.f_locals[name] = value
                else:
                    frame.f_lineno = value  # type: ignore[misc]
            if reached > 2 * MAX_STEPS:
                raise TooLong
            return on_event

        call = self._fresh_call()
        with tracing(on_event):
            return numbers_in(self._make(call, call.arguments.values()))

    def _fresh_call(self) -> Call:
        """Every run starts from the same arguments and the same global generators."""
        if self._random:
            random.setstate(self._random[0])
            np.random.set_state(pickle.loads(self._random[1]))
        call: Call = pickle.loads(self._pickled)
        return call

    def _arguments(self) -> Iterator[tuple[_Target, Input]]:
        """Right code may draw any rows, so with a generator an array is taken as a whole."""
        draws = any(isinstance(value, np.random.Generator) for value in self._call.arguments.values())
        for name, value in self._call.arguments.items():
            if isinstance(value, np.ndarray | list) and len(value) <= MAX_ROWS and not draws:
                for row, item in enumerate(value):
                    yield (name, row), Input(f"{name}[{row}]", None, item, 0, [], [])
            elif isinstance(value, int | float | np.ndarray) and numbers_in(value):
                yield (name, None), Input(name, None, value, 0, [], [])

    def _watched_run(self) -> list[float]:
        """The result's numbers. The lines that run are recorded, and so are the uses of callable arguments."""

        def record(name: str, callback: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
            ordered = inspect.signature(callback).bind(*values, **named).args if named else values
            arguments, returned = [*map(snapshot, ordered)], callback(*values, **named)
            numbers_in([arguments, returned])  # Raises TooLong if they are too many to show.
            if len(self._uses) >= MAX_USES:
                raise TooLong
            frame: FrameType | None = sys._getframe()
            while frame and not self._is_watched(frame):
                frame = frame.f_back
            self._uses.append(
                Input(name, arguments, snapshot(returned), frame.f_lineno if frame else 0, [], [])
            )
            return returned

        call = self._fresh_call()
        arguments = _with_callbacks_through(record, call)
        self._arrays = [value for value in arguments.values() if isinstance(value, np.ndarray | list)]
        with tracing(self._on_event):
            result = self._make(call, arguments.values())
        return numbers_in(result)

    def _run(self, target: _Target | None = None, by: float = 0.0) -> list[float]:
        """The result's numbers. `target` is changed `by` about that share of itself."""
        call, uses = self._fresh_call(), count()

        def use(name: str, callback: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
            returned = callback(*values, **named)
            if (number := next(uses)) >= MAX_USES:
                raise TooLong
            return _nudged(returned, by) if number == target else returned

        arguments = _with_callbacks_through(use, call)
        match target:
            case (name, None):
                arguments[name] = _nudged(arguments[name], by)
            case (name, int(row)):
                arguments[name][row] = _nudged(arguments[name][row], by)
        with tracing(LineCounter(limit)) if (limit := self._call.max_lines) else nullcontext():
            return numbers_in(self._make(call, arguments.values()))

    def _is_watched(self, frame: FrameType) -> bool:
        code = frame.f_code
        return code.co_filename == self._path and code.co_qualname.partition(".")[0] not in self._call.others

    def _on_event(self, frame: FrameType, event: str, returned: object) -> Any:
        if not self._is_watched(frame):
            return None
        if len(self._steps) > MAX_STEPS:
            raise TooLong
        number, line, before = self._frames.get(frame, (len(self._frames), 0, {}))
        variables = {**frame.f_locals, "": returned}
        attributes = getattr(variables.get("self"), "__dict__", {})
        variables.update((f"self.{name}", value) for name, value in attributes.items())
        now = {name: numbers for name, value in variables.items() if (numbers := numbers_in(value))}
        assigned = _assignments(frame.f_code).get(line, ())
        changed = {
            name: snapshot(variables[name])
            for name in now
            if not name or name in assigned or now[name] != before.get(name)
        }
        self._assigned += [
            (len(self._steps), name)
            for name in changed
            if name in assigned and not isinstance(changed[name], list | tuple | dict)
        ]
        self._untaken += [
            (len(self._steps), way) for way in _forks(frame.f_code).get(line, ()) if way != frame.f_lineno
        ]
        if not self._steps:
            self._unspoilt = repr(numbers_in(self._arrays))
        elif not self._spoiling and repr(numbers_in(self._arrays)) != self._unspoilt:
            self._spoiling = line
        self._steps.append(RanLine(number, line, changed))
        self._frames[frame] = number, frame.f_lineno, now
        return self._on_event


def _with_callbacks_through(use: Callable[..., Any], call: Call) -> dict[str, Any]:
    """The call's arguments. A call of one of them becomes `use(name, callback, *arguments)`."""
    return {
        name: partial(use, name, value) if callable(value) else value
        for name, value in call.arguments.items()
    }


def _global_generators() -> tuple[Any, bytes]:
    """The states of Python's generator and NumPy's, in forms that can be compared."""
    return random.getstate(), pickle.dumps(np.random.get_state())


@lru_cache(maxsize=16)
def _assignments(code: CodeType) -> dict[int, set[str]]:
    """The variables that each line assigns to, apart from the headers of `for` loops."""
    lines: dict[int, set[str]] = {}
    headers = set()
    for instruction in dis.get_instructions(code):
        line = (instruction.positions and instruction.positions.lineno) or 0
        if instruction.opname == "FOR_ITER":
            headers.add(line)
        elif instruction.opname in ("STORE_FAST", "STORE_DEREF"):
            lines.setdefault(line, set()).add(instruction.argval)
    return {line: names for line, names in lines.items() if line not in headers}


@lru_cache(maxsize=16)
def _forks(code: CodeType) -> dict[int, set[int]]:
    """For each line that tests a condition, the later lines at which the run may go on."""
    instructions = [*dis.get_instructions(code)]
    lines = {one.offset: (one.positions and one.positions.lineno) or 0 for one in instructions}
    return {
        lines[one.offset]: {
            lines[to] for to in (one.argval, following.offset) if lines[to] > lines[one.offset]
        }
        for one, following in pairwise(instructions)
        if one.opname.startswith("POP_JUMP")
    }


def _nudged(value: Any, by: float) -> Any:
    """A whole number stays one, since it may be a count."""
    return value + (1 if by > 0 else -1) if isinstance(value, int) else value + by * (abs(value) + 1)


@lru_cache(maxsize=1)
def _compiled(definition: str) -> CodeType:
    code: CodeType = compile(definition, "<edited>", "exec", __future__.annotations.compiler_flag)
    return code


class LineCounter:
    """For `tracing`. Counts the lines of the course's own code that run, and raises TooLong past the limit."""

    def __init__(self, limit: float = math.inf) -> None:
        self.lines, self._limit = 0, limit

    def __call__(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "call":
            is_of_course = str(frame.f_globals.get("__name__")).startswith(("solutions.", "exercises."))
            return self if is_of_course else None
        self.lines += event == "line"
        if self.lines > self._limit:
            raise TooLong
        return self


@contextmanager
def tracing(on_event: Callable[[FrameType, str, Any], Any]) -> Iterator[None]:
    before = sys.gettrace()
    sys.settrace(on_event)
    try:
        yield
    finally:
        sys.settrace(before)

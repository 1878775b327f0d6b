"""The record of one run of a function, which a probe makes and feedback reads."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from grader.run.calls import After

# The most rows of an argument that are followed one by one, and the most numbers in a value.
MAX_ROWS, MAX_NUMBERS = 5, 120

_NUMBERS = (float, int, np.integer, np.floating, np.bool_)


class TooLong(BaseException):
    """A probed run went on for too long. Student code that catches `Exception` does not catch this."""


class Input(NamedTuple):
    """An argument, a row of one, or what one call of a callable argument returned.

    The function is run again with this value changed, to see which numbers of its result depend on it.
    """

    name: str
    arguments: list[Any] | None  # of the call, if it is one
    value: Any
    line: int  # of the call
    surely: list[int]  # the places of the numbers that a slight change moves clearly
    possibly: list[int]  # those that a large change moves at all


class RanLine(NamedTuple):
    """A line that has run, and the variables that it changed. Line 0 gives the arguments, and "" is a result."""

    frame: int  # which call of which function
    line: int
    changed: dict[str, Any]


class Shift(NamedTuple):
    """The result's numbers, had a line given one of its variables a value that is greater `by` this, or twice this."""

    step: int  # the place of that line's run in the trace
    name: str
    by: float
    once: list[float]
    twice: list[float]


class Turn(NamedTuple):
    """The result's numbers, had an `if` gone the other way that once."""

    step: int
    numbers: list[float]


class Trace(NamedTuple):
    module: str
    numbers: list[float]  # of the result
    inputs: list[Input]
    steps: list[RanLine]
    shifts: list[Shift]
    turns: list[Turn]
    spoiling: int  # the line that first changed an argument in place, or 0


def numbers_in(value: Any, depth: int = 0) -> list[float]:
    """All the real numbers in a value, in an order that does not depend on its containers. A bool stays one."""
    if isinstance(value, _NUMBERS):
        return [bool(value) if type(value) in (bool, np.bool_) else float(value)]
    if _is_real_array(value) and value.size <= MAX_NUMBERS and depth < 5:
        numbers: list[float] = value.ravel().tolist()
        return numbers
    if isinstance(value, After):
        value = [value.arguments, value.returned]
    elif isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    elif isinstance(value, np.ndarray):
        value = value.flat[: MAX_NUMBERS + 1].tolist()
    found: list[float] = []
    for item in value if isinstance(value, (list, tuple)) and depth < 5 else ():
        found += numbers_in(item, depth + 1)
        if len(found) > MAX_NUMBERS:
            raise TooLong
    return found


def snapshot(value: Any) -> Any:
    """As `deepcopy`, which is slow for the usual values."""
    if isinstance(value, _NUMBERS):
        return value
    if type(value) is list and all(isinstance(item, _NUMBERS) for item in value):
        return value.copy()
    return value.copy("K") if _is_real_array(value) else deepcopy(value)


def _is_real_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype == float

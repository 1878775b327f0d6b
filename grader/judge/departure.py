"""Where a wrong result left the reference's: an input that it uses or lacks, and the line that worked it out.

Inputs are compared only by what they gave, and only if the first wrong number depends on them. So a call that is
made early, twice, in another order, or for many rows at once is never blamed.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks import Array, show, tolerance
from grader.checks.derived import Working
from grader.feedback import Departure, Location
from grader.run.probes import MAX_ROWS, Input, Trace, numbers_in
from grader.statements import source_lines
from grader.submission import Source
from grader.text import excerpt


def find_departure(
    trace: Trace, expected: Any, working: Working, sources: Mapping[str, Source]
) -> Departure | None:
    """`trace` is of the student's function, and `working` is the reference's."""
    yours, right = trace.numbers, numbers_in(expected)
    if len(yours) != len(right) or (source := sources.get(trace.module)) is None:
        return None
    off = ~(np.abs(np.subtract(yours, right)) <= 5 * tolerance(np.maximum.accumulate(np.abs(right))))
    if not off.any():
        return None
    first = int(off.argmax())
    digits = 5 if show(yours[first]) != show(right[first]) else 9
    wrong, wanted = (excerpt(show(numbers[first], digits), 30) for numbers in (yours, right))
    used, lacking = _differing_inputs(trace.inputs, working.inputs, first)
    location, through, variables = locate_line(source, used.line if used else 0), "", ""
    # A result that only repeats its start was worked out nowhere.
    if location is None and not (first and yours[first] == yours[0]):
        history = _History(trace, source)
        location, through, variables = history.origin(yours[first], [*working.numbers, *right])
    if not (location or used or lacking):
        return None
    return Departure(wrong, wanted, _shown(used), _shown(lacking), location, through, variables)


def locate_line(source: Source, line: int) -> Location | None:
    lines = source_lines(source.text)
    if not (type(line) is int and 1 <= line <= len(lines)):
        return None
    return Location.of(source, line, excerpt(lines[line - 1].strip(), 200))


def _differing_inputs(
    yours: Sequence[Input], right: Sequence[Input], place: int
) -> tuple[Input | None, Input | None]:
    """An input that this number of the result depends on and should not, and one that it should and does not."""

    def unmatched(inputs: Sequence[Input], others: Sequence[Input]) -> list[Input]:
        candidates = [other for other in others if place in other.possibly]
        return [one for one in inputs if place in one.surely and not any(_alike(one, o) for o in candidates)]

    # An input that an earlier number depends on has done no harm so far. Calls come before arguments.
    extra = [one for one in unmatched(yours, right) if place == min(one.surely)]
    lacking = sorted(unmatched(right, yours), key=lambda one: place != min(one.surely))
    # If the reference's number is a constant here, as at a bound, it says nothing about the right calls.
    extra = [one for one in extra if any(_kin(one, other) and place in other.surely for other in right)]
    if extra:
        return extra[0], next((one for one in lacking if _kin(one, extra[0])), None)
    if not lacking:
        return None, None
    # What a call gave for an earlier number may have been used again, in place of a new call.
    stale = [one for one in yours if one.name == lacking[0].name and place in one.surely]
    return (stale[-1] if stale else None), lacking[0]


def _kin(one: Input, other: Input) -> bool:
    """Whether they are calls of one callback, or rows of one array."""
    return one.name.partition("[")[0] == other.name.partition("[")[0]


def _alike(one: Input, other: Input) -> bool:
    """One value may be a row of the other, or have its rows in another order."""
    ones, others = numbers_in(one.value), numbers_in(other.value)
    return one.name == other.name and (_are_among(ones, others) or _are_among(others, ones))


def _are_among(numbers: Sequence[float], others: Sequence[float] | Any) -> bool:
    return all(np.isclose(number, others, rtol=1e-5, atol=1e-12).any() for number in numbers)


def _shown(one: Input | None) -> str:
    if one is None:
        return ""
    arguments = "" if one.arguments is None else f"({show(one.arguments)[1:-1]})"
    return excerpt(f"{one.name}{arguments} = {show(one.value)}", 200)


class _History:
    """The steps of a traced run, to follow a number back through."""

    def __init__(self, trace: Trace, source: Source) -> None:
        self._steps, self._source, self._lines = trace.steps, source, ["", *source_lines(source.text)]
        self._given = [number for one in trace.inputs for number in numbers_in(one.value)]

    def origin(self, number: float, known: Sequence[float]) -> tuple[Location | None, str, str]:
        """The line that a number comes from, the variable by way of which it does, and that line's variables.

        `known` are numbers that the reference meets too. The trail goes back for as long as it finds others.
        """
        if (index := self._appearance(number)) is None:
            return None, "", ""
        lengths = [len(value) for value in self._steps[0].changed.values() if hasattr(value, "__len__")]
        sizes = np.abs([0, *known, *self._given, *lengths])
        through = ""
        while strange := [
            found for found in self._read_by(index, whole=True) if self._is_strange(*found, sizes)
        ]:
            index, name, value = min(strange, key=lambda found: found[0])
            through = excerpt(f"{name} = {show(value)}" if name else show(value), 100)
        variables = []
        for at, name, value in self._read_by(index, whole=False):
            line = self._steps[at].line
            setter = (
                self._is_assignment(at)
                and line != self._steps[index].line
                and locate_line(self._source, line)
            )
            variables += (
                [f"{name} = {show(value)}" + (f" ({setter.line_name})" if setter else "")] if name else []
            )
        return locate_line(self._source, self._steps[index].line), through, excerpt(", ".join(variables), 300)

    def _is_strange(self, index: int, name: str, value: Any, sizes: Array) -> bool:
        """Whether a step gave a number unlike any of these sizes, even as another style of right code would hold it."""
        code = self._lines[self._steps[index].line]
        is_counter = isinstance(value, int) and " for " in code
        if is_counter or isinstance(value, list) or not self._is_assignment(index):
            return False
        is_total = re.search(r"sum\(|\+=|(\b\w+) = \1 \+", code)
        with np.errstate(divide="ignore"):
            usual = [
                *np.outer(range(1, MAX_ROWS + 1) if is_total else 1, sizes),
                1 / sizes,
                1 - sizes,
                1 - 1 / sizes,
            ]
        return not _are_among([abs(number) for number in numbers_in(value)], np.concatenate(usual))

    def _appearance(self, number: float) -> int | None:
        """The step that worked the number out. For a copy of an input, the last that held it by itself."""
        holders = [
            (len(numbers), index)
            for index, step in enumerate(self._steps)
            for name, value in step.changed.items()
            # A whole number is likely a counter, which may equal a result by chance.
            if number in (numbers := numbers_in(value))
            and not (name and step.line and isinstance(value, int))
        ]
        if holders and self._steps[holders[0][1]].line and number not in self._given:
            return holders[0][1]
        copies = [(size, -index) for size, index in holders if self._is_assignment(index)]
        return -min(copies)[1] if copies else None

    def _read_by(self, index: int, *, whole: bool) -> list[tuple[int, str, Any]]:
        """Each variable of a step's line, and result of a helper that it called, as (its step, name, value).

        With `whole`, those of which the line takes only an entry are left out.
        """
        frame, line, _changed = self._steps[index]
        code = re.sub(r"^\s*\w+\s*=(?!=)", "", self._lines[line].partition("#")[0])
        own = [at for at in range(index) if self._steps[at].frame == frame]
        names = dict.fromkeys(re.findall(r"(?<![\w.])\w+\b" + (r"(?!\[|\.append)" if whole else ""), code))
        setters = {name: at for at in own for name in self._steps[at].changed}
        found = [(setters[name], name) for name in names if name in setters]
        found += [
            (at, "") for at in range(max(own, default=index) + 1, index) if "" in self._steps[at].changed
        ]
        return [(at, name, self._steps[at].changed[name]) for at, name in found]

    def _is_assignment(self, index: int) -> bool:
        """Not the arguments, nor the header of a loop."""
        line = self._steps[index].line
        return line > 0 and not self._lines[line].lstrip().startswith("for ")

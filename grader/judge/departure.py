"""Where a wrong result left the reference's: an input that it uses or lacks, and the line that worked it out.

Inputs are compared only by what they gave, and only if the first wrong number depends on them. So a call that is
made early, twice, in another order, or for many rows at once is never blamed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grader.checks import tolerance
from grader.checks.derived import Working
from grader.feedback import Departure, Location
from grader.i18n import _
from grader.judge.history import History, are_among, locate_line, written
from grader.run.trace import Input, Trace, numbers_in
from grader.submission import Source
from grader.text import excerpt


def find_departure(trace: Trace, expected: Any, working: Working, source: Source) -> Departure | None:
    """`trace` is of the student's function, and `working` is the reference's."""
    yours, right, history = trace.numbers, numbers_in(expected), History(trace, source)
    if len(yours) != len(right):
        return None
    off = ~(
        np.abs(np.subtract(yours, right, dtype=float)) <= 5 * tolerance(np.maximum.accumulate(np.abs(right)))
    )
    if not off.any():
        return None
    first = int(off.argmax())
    digits = 5 if written(yours[first]) != written(right[first]) else 9
    wrong, wanted = (excerpt(written(numbers[first], digits), 30) for numbers in (yours, right))
    used, lacking = _differing_inputs(trace.inputs, working.inputs, first)
    # An earlier call made in the loop may reach this number only by way of the numbers before it.
    if used and min(used.surely) < first and history.is_nested(used.line):
        used = None
    lacks_argument = lacking is not None and lacking.arguments is None
    if used and lacking and (wasted := _wasted_call(trace.inputs, used, lacking)):
        remark = _("This call gave {call}, which never reaches your result.", call=_shown(wasted))
        return Departure(location=locate_line(source, wasted.line), remark=remark)
    found = history.odd_loop() if lacking and not used else None
    if (differing := lacking or used) and "[" in differing.name:
        found = found or history.narrowing(differing.name.partition("[")[0])
    found = found or history.origin(
        first, right[first], [*working.numbers, *right], lacks_argument=lacks_argument
    )
    if used and (call := locate_line(source, used.line)) and _is_at_fault(used, first, call, found):
        found = Departure(location=call)
    if not (found or used or lacking):
        return None
    if found and not used and (found.remark or (found.through and lacks_argument)):
        # The input is lost only through the fault that was found, as when a step of 1 cancels the start.
        lacking = None
    return replace(
        found or Departure(), yours=wrong, expected=wanted, used=_shown(used), needed=_shown(lacking)
    )


def _wasted_call(inputs: Sequence[Input], used: Input, lacking: Input) -> Input | None:
    """A call on another line that took the random value which was needed, so that the same call gave another."""
    for one in inputs:
        is_same_call = one.arguments is not None and numbers_in(one.arguments) == numbers_in(used.arguments)
        if is_same_call and one.line != used.line and not one.possibly and _alike(one, lacking):
            return one
    return None


def _is_at_fault(used: Input, place: int, call: Location, origin: Departure | None) -> bool:
    """Whether the line of a differing call is the one to show, and not the origin of the wrong number."""
    if not used.arguments:
        # A new sample is right in itself. The fault is where it is used.
        return min(used.surely) < place
    passed_on = origin and origin.location != call and origin.through.partition(" = ")[0]
    return passed_on not in re.findall(r"\w+", call.code.rpartition(f"{used.name}(")[2])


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
    latest = [one for one in right if place in one.surely and min(one.surely) >= min(lacking[0].surely)]
    stale = [one for one in yours if one.name == lacking[0].name and place in one.surely][-1:]
    return next((one for one in stale if not any(_alike(one, other) for other in latest)), None), lacking[0]


def _kin(one: Input, other: Input) -> bool:
    """Whether they are calls of one callback, or rows of one array."""
    return one.name.partition("[")[0] == other.name.partition("[")[0]


def _alike(one: Input, other: Input) -> bool:
    """One value may be a row of the other, or have its rows in another order."""
    ones, others = numbers_in(one.value), numbers_in(other.value)
    return one.name == other.name and (are_among(ones, others) or are_among(others, ones))


def _shown(one: Input | None) -> str:
    if one is None:
        return ""
    arguments = "" if one.arguments is None else f"({written(one.arguments)[1:-1]})"
    return excerpt(f"{one.name}{arguments} = {written(one.value)}", 200)

"""Where a wrong result came from: the first call of a callback, or else the line, that led away from the reference.

Only calls that the first wrong number depends on are compared. So a call that is made early, twice, in another
order, or for many rows at once is never blamed.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks import show, tolerance
from grader.feedback import Departure, Location
from grader.run.probes import CallbackUse, numbers_in
from grader.statements import source_lines
from grader.submission import Source
from grader.text import excerpt


def find_departure(
    trace: Any, expected: Any, needed: Sequence[CallbackUse], sources: Mapping[str, Source]
) -> Departure | None:
    """`trace` is what a `Traced` call gave, and `needed` are the reference's uses of its callbacks."""
    module, yours, uses, origins = trace
    right = numbers_in(expected)
    if len(yours) != len(right):
        return None
    off = ~(np.abs(np.subtract(yours, right)) <= 5 * tolerance(np.maximum.accumulate(np.abs(right))))
    if not off.any():
        return None
    first = int(off.argmax())
    digits = 5 if show(yours[first]) != show(right[first]) else 9
    wrong, wanted = (excerpt(show(numbers[first], digits), 30) for numbers in (yours, right))
    made, lacking = _differing_uses([CallbackUse(*use) for use in uses], needed, first)
    # A result that only repeats its start was worked out nowhere.
    origin = None if first and yours[first] == yours[0] else origins[first]
    line, variables = (made.line, {}) if made else origin or (0, {})
    source = sources.get(module)
    if not ((location := locate_line(source, line)) or made or lacking):
        return None
    shown = []
    for name in dict.fromkeys(re.findall(r"\w+", _without_target(location.code) if location else "")):
        if name in variables:
            value, set_at = variables[name]
            setter = locate_line(source, set_at) if set_at != line and not isinstance(value, int) else None
            shown.append(f"{name} = {show(value)}" + (f" ({setter.line_name})" if setter else ""))
    return Departure(wrong, wanted, _shown(made), _shown(lacking), excerpt(", ".join(shown), 300), location)


def _differing_uses(
    made: Sequence[CallbackUse], needed: Sequence[CallbackUse], entry: int
) -> tuple[CallbackUse | None, CallbackUse | None]:
    """A call that this entry of the result depends on and should not, and one that it should and does not."""
    unknown = {use.name for use in (*made, *needed) if use.affects is None}
    made, needed = (
        [use for use in uses if use.name not in unknown and entry in (use.affects or ())]
        for uses in (made, needed)
    )
    lacking = [use for use in needed if not any(_alike(use, other) for other in made)]
    for use in made:
        peers = [other for other in needed if other.name == use.name]
        if peers and not any(_alike(use, other) for other in peers) and entry == min(use.affects or ()):
            return use, next((other for other in lacking if other.name == use.name), None)
    if not lacking:
        return None, None
    # A call that was right for an earlier entry may have been used again, in place of a new one.
    return next((use for use in reversed(made) if use.name == lacking[0].name), None), lacking[0]


def _alike(one: CallbackUse, other: CallbackUse) -> bool:
    pairs = zip([one.returned, *one.arguments], [other.returned, *other.arguments], strict=False)
    return one.name == other.name and all(_is_part(a, b) or _is_part(b, a) for a, b in pairs)


def _is_part(part: Any, whole: Any) -> bool:
    """Whether every number of one value is in the other, as when it is a row of it, or its rows are shuffled."""
    numbers = np.array(numbers_in(whole))
    margin = 50 * tolerance(np.abs(numbers).max(initial=0))
    return all((np.abs(numbers - number) <= margin).any() for number in numbers_in(part))


def _shown(use: CallbackUse | None) -> str:
    return excerpt(f"{use.name}({show(use.arguments)[1:-1]}) = {show(use.returned)}", 200) if use else ""


def _without_target(code: str) -> str:
    return re.sub(r"^\w+\s*=(?!=)", "", code.partition("#")[0])


def locate_line(source: Source | None, line: int) -> Location | None:
    lines = source_lines(source.text) if source else []
    if not (source and type(line) is int and 1 <= line <= len(lines)):
        return None
    return Location.of(source, line, excerpt(lines[line - 1].strip(), 200))

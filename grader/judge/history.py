"""The lines that a student's function ran, read to find the one at which a wrong result began."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from grader.checks.values import ARGUMENT_DIGITS, literal
from grader.feedback import Departure, Location
from grader.i18n import _
from grader.run.trace import MAX_ROWS, Shift, Trace, numbers_in
from grader.statements import source_lines
from grader.submission import Source
from grader.text import excerpt

_ADDS = r"\S* ?\+=|(\b\w+) = \1 \+"


def are_among(numbers: Sequence[float], others: Sequence[float] | Any) -> bool:
    return bool(np.isclose(np.reshape(numbers, (-1, 1)), others, rtol=1e-5, atol=1e-12).any(axis=1).all())


def written(value: Any, digits: int = 5) -> str:
    """A value of a trace, as feedback shows it."""
    return literal(value, digits, 300)


def locate_line(source: Source, line: int) -> Location | None:
    lines = source_lines(source.text)
    if not (type(line) is int and 1 <= line <= len(lines)):
        return None
    return Location.of(source, line, excerpt(lines[line - 1].strip(), 200))


class History:
    def __init__(self, trace: Trace, source: Source) -> None:
        self._trace, self._steps, self._source = trace, trace.steps, source
        self._lines = ["", *(line.partition("#")[0].rstrip() for line in source_lines(source.text))]
        self._given = [number for one in trace.inputs for number in numbers_in(one.value)]
        # What a callback returned, or an array as it was passed.
        self._whole_inputs = [
            numbers_in(one.value)
            for one in trace.inputs
            if one.arguments is not None or isinstance(one.value, np.ndarray)
        ]
        arguments = self._steps[0].changed.values()
        self._lengths = [len(value) for value in arguments if isinstance(value, list) or np.ndim(value)]
        self._counts = [*self._lengths, *(value for value in arguments if isinstance(value, int))]

    def odd_loop(self, suspect: Collection[int] = ()) -> Departure | None:
        """The first loop whose number of rounds is `suspect`, or is neither an argument nor the length of one."""
        usual = {*self._counts} - {*suspect}
        for frame, line in dict.fromkeys((step.frame, step.line) for step in self._steps):
            is_loop = re.fullmatch(r"\s*(for|while) .*:", self._lines[line])
            if not (is_loop and self._counts):
                continue
            rounds, last = self._rounds(frame, line)
            is_left = re.search(r"(^|:)\s*(break|return)\b", self._lines[last])
            if rounds in usual and not (is_left and rounds - 1 in suspect):
                continue
            if is_left:
                remark = _("This line ended the loop in round {rounds}.", rounds=rounds)
                return Departure(location=locate_line(self._source, last), rounds=rounds, remark=remark)
            return Departure(location=locate_line(self._source, line), rounds=rounds)
        return None

    def is_nested(self, line: int) -> bool:
        """Whether a line is within a loop or a branch."""
        # The first two steps are the arguments and the def line.
        body = [step.line for step in self._steps[2:] if step.frame == 0]
        return _depth(self._lines[line]) > _depth(self._lines[body[0]])

    def shaping(self) -> Departure | None:
        """The line that gave the result its shape: the last, followed back through variables of the same shape."""
        index = self._shaping_step()
        return Departure(location=locate_line(self._source, self._steps[index].line))

    def miscounting(self, yours: int, expected: int) -> Departure | None:
        """For a result of the wrong length: a loop that accounts for it, or else what is done outside the loop."""
        # A result that begins with a start has one entry more than its loop has rounds.
        start = expected - 1 in self._counts
        if found := self.odd_loop({yours - start}):
            return found
        step = self._steps[self._shaping_step()]
        line, ran = step.line, [one.line for one in self._steps]
        if ran.count(line) == expected - start:
            # It stores an entry in each round, so the list began with too many or too few.
            made = re.compile(rf"\s*({'|'.join(step.changed)}) = ")
            line = next((one for one in reversed(ran) if made.match(self._lines[one])), line)
        return Departure(location=locate_line(self._source, line))

    def _shaping_step(self) -> int:
        index = max(at for at, step in enumerate(self._steps) if "" in step.changed)
        form = _form(self._steps[index].changed[""])
        while alike := [
            at
            for name, at in self._read_by(index).items()
            if isinstance(value := self._steps[at].changed[name], np.ndarray | np.floating | list | dict)
            and _form(value) == form
            and self._is_assignment(at)
        ]:
            index = min(alike)
        return index

    def origin(
        self, place: int, wanted: float, known: Sequence[float], *, lacks_argument: bool
    ) -> Departure | None:
        """The line that the result's number at this place comes from. `known` are numbers that the reference meets.

        That is the earliest line which feeds the number with a value that is amiss. If there is none, it is the line
        that worked the number out.
        """
        *before, number = self._trace.numbers[: place + 1]
        if self._storing([*before, wanted]) is not None:
            # It was right until a line changed it.
            return self._departure(self._storing([*before, number]))
        if (passing := self._passing_over(before, number, wanted)) is not None:
            return self._departure(passing)
        for turn in self._trace.turns:
            if len(turn.numbers) > place and _are_close(turn.numbers[: place + 1], [*before, wanted]):
                remark = _("Had this test gone the other way, the first wrong value would have been right.")
                found = self._departure(turn.step)
                return found and replace(found, remark=remark)
        # A value that the right numbers before this one depend on is not at fault.
        feeders = [
            shift
            for shift in self._trace.shifts
            if _are_close(shift.once[:place], before) and not _are_close(shift.once[place], number)
        ]
        # A variable may equal the number by chance. If it is the number, that moves just as it does.
        alike = [one for one in feeders if _holds(one.name, self._value(one), number)]
        holders = [one for one in alike if np.isclose(one.once[place] - number, one.by)]
        end = holders[0].step if holders else len(self._steps)
        suspects = [one for one in feeders if one.step < end and not self._is_unfinished(one, feeders)]
        for one in suspects:
            if self._should_be_another(one, place, wanted, known, lacks_argument) or self._is_strange(
                one.step, one.name, known
            ):
                through = f"{one.name} = {written(self._value(one))}"
                return self._in_helper(one.step, number, known) or self._departure(one.step, through)
        if holders and lacks_argument:
            # The last line that could have brought the argument in, as a bound.
            index: int | None = holders[-1].step
        elif holders:
            # One variable may be a mere copy of an input that happens to equal the number.
            index = next(one.step for one in holders if one.name == holders[-1].name)
        else:
            index = self._appearance(before, number, by_chance=[one.step for one in alike])
        return None if index is None else self._in_helper(index, number, known) or self._departure(index)

    def _in_helper(self, index: int, number: float, known: Sequence[float]) -> Departure | None:
        """Where a function that this step's line calls first gave a strange value, having got none."""
        frame, line, _changed = self._steps[index]
        start = max((at for at in range(index) if self._steps[at].frame == frame), default=index)
        for at, step in enumerate(self._steps[start + 1 : index], start + 1):
            if not step.line:
                if any(self._is_strange(at, name, known) for name in step.changed):
                    break
                known = [*known, *numbers_in(step.changed)]
            # On the same line, it is only a part of that line, such as a term of a sum.
            elif "" in step.changed and step.line != line and self._is_strange(at, "", known):
                value = step.changed[""]
                return self._departure(at, "" if _holds("", value, number) else written(value))
        return None

    def narrowing(self, array: str) -> Departure | None:
        """For a result with the wrong rows of this argument: the line that keeps only the last, or picks some."""
        unread: set[str] = set()
        overwritten: dict[str, int] = {}  # each with the step that did it
        for index, step in enumerate(self._steps):
            for name in self._read_by(index):
                if name in overwritten:
                    return self._departure(overwritten[name])
                unread.discard(name)
            for name in step.changed if self._is_assignment(index) else ():
                if name in unread:
                    overwritten[name] = index
                unread.add(name)
        picks = re.compile(rf"(?<!_like\()(?<!shape\()(?<!len\()\b{array}\[[^\]]*\](?!\.shape)")
        picking = (index for index, step in enumerate(self._steps) if picks.search(self._lines[step.line]))
        return self._departure(next(picking, None))

    def _passing_over(self, before: Sequence[float], number: float, wanted: float) -> int | None:
        """The step that stored or returned the wrong number, while a variable held the right one."""
        index = self._storing([*before, number]) if before else len(self._steps) - 1
        if index is None or wanted in self._given:
            return None
        held = {name: value for step in self._steps[:index] for name, value in step.changed.items() if name}
        floats = [numbers_in(value) for value in held.values() if not isinstance(value, int)]
        return index if any(len(one) == 1 and _are_close(one, wanted) for one in floats) else None

    def _departure(self, index: int | None, through: str = "") -> Departure | None:
        if index is None:
            return None
        line, variables = self._steps[index].line, []
        # A comprehension's variable takes many values in one run of the line, and the trace may hold another.
        looping = re.findall(r"\w+", " ".join(re.findall(r"\bfor (.+?) in\b", self._lines[line])))
        for name, at in self._read_by(index).items():
            if name in looping:
                continue
            is_elsewhere = self._is_assignment(at) and self._steps[at].line != line
            setter = is_elsewhere and locate_line(self._source, self._steps[at].line)
            digits = 5 if at else ARGUMENT_DIGITS
            variables.append(
                f"{name} = {written(self._steps[at].changed[name], digits)}"
                + (f" ({setter.line_name})" if setter else "")
            )
        return Departure(
            location=locate_line(self._source, line),
            through=excerpt(through, 100),
            variables=excerpt(", ".join(variables), 300),
        )

    def _value(self, shift: Shift) -> Any:
        return self._steps[shift.step].changed[shift.name]

    def _is_unfinished(self, shift: Shift, feeders: Sequence[Shift]) -> bool:
        """Whether it is an unfilled array, or a total before its last term. A change there makes up for any fault."""
        value, line = self._value(shift), self._steps[shift.step].line
        later = [
            self._steps[one.step].line for one in feeders if one.name == shift.name and one.step > shift.step
        ]
        return line in later or bool(not np.any(value) and (later or np.ndim(value)))

    def _should_be_another(
        self, shift: Shift, place: int, wanted: float, known: Sequence[float], lacks_argument: bool
    ) -> bool:
        """Whether the wrong number would be right if this variable held, instead, a number that the reference meets.

        A value that the reference works out too is taken to be right, unless an argument has been left out somewhere.
        """
        if re.match(_ADDS, self._lines[self._steps[shift.step].line].lstrip()):
            # Another total would make up for almost any fault after it.
            return False
        if isinstance(self._value(shift), bool):
            return _are_close(shift.once[place], wanted)  # It has only one other value.
        held = numbers_in(self._value(shift))
        is_worked_out = held in self._whole_inputs or not are_among(held, [0, 1, *self._given, *self._counts])
        if is_worked_out and are_among(held, known) and not lacks_argument:
            return False
        if isinstance(self._value(shift), int):
            known = [*known, *self._counts, *(1 / count for count in self._counts if count)]
        # The number is taken to depend on the shift t as a*t/(1 + b*t), which covers a term, a factor and a divisor.
        once, twice, gap = np.subtract(
            [shift.once[place], shift.twice[place], wanted], self._trace.numbers[place], dtype=float
        )
        with np.errstate(all="ignore"):
            b = (2 * once - twice) / (2 * (twice - once))
            needed = np.add(held, shift.by * gap / (once * (1 + b) - b * gap))
        # Right code may keep a number with the other sign, so a change of sign alone proves little.
        return any(
            are_among([new], [0, *known]) or (are_among([-new], known) and not _are_close(-new, old))
            for old, new in zip(held, needed, strict=True)
        )

    def _is_strange(self, index: int, name: str, known: Sequence[float]) -> bool:
        """Whether a variable holds a number that the reference never meets, even as another style would hold it."""
        value, sizes = self._steps[index].changed[name], np.abs([0, *known, *self._given, *self._lengths])
        with np.errstate(divide="ignore"):
            multiples = np.outer(range(1, MAX_ROWS + 1) if self._is_total(index) else 1, sizes)
            usual = np.concatenate([*multiples, 1 / sizes, 1 - sizes, 1 - 1 / sizes])
        return not (isinstance(value, int) or are_among([*map(abs, numbers_in(value))], usual))

    def _appearance(self, before: Sequence[float], number: float, by_chance: Collection[int]) -> int | None:
        """The first step that held the number. For a copy of an input, the one that stored or returned it."""
        is_copy = number in self._given
        if is_copy and (stored := self._storing([*before, number])) is not None:
            return stored
        for index, step in enumerate(self._steps):
            for name, value in step.changed.items():
                if (
                    step.line
                    and not (name and (is_copy or index in by_chance))
                    and _holds(name, value, number)
                ):
                    return index
        return None

    def _storing(self, numbers: Sequence[float]) -> int | None:
        """The first step after which a list or an array that may become the result began with these numbers."""
        for index, step in enumerate(self._steps):
            for value in step.changed.values() if step.line else ():
                held = numbers_in(value)
                may_be_result = isinstance(value, list) or (
                    isinstance(value, tuple | np.ndarray)
                    and _form(value)
                    and len(held) == len(self._trace.numbers)
                )
                if may_be_result and len(held) >= len(numbers) and _are_close(held[: len(numbers)], numbers):
                    return index
        return None

    def _read_by(self, index: int) -> dict[str, int]:
        """The variables that a step's line reads, each with the step that set it."""
        frame, line, _changed = self._steps[index]
        code = re.sub(r"^[\w\s,]+=(?!=)", "", self._lines[line])
        setters = {
            name: at
            for at, step in enumerate(self._steps[:index])
            if step.frame == frame
            for name in step.changed
        }
        return {
            name: setters[name] for name in re.findall(r"(?<![\w.])(?:self\.)?\w+", code) if name in setters
        }

    def _is_total(self, index: int) -> bool:
        """The reference may take a mean where the student's code first adds up."""
        return bool(re.search(rf"sum\(|{_ADDS}", self._lines[self._steps[index].line]))

    def _is_assignment(self, index: int) -> bool:
        """Not the arguments, nor the header of a loop."""
        line = self._steps[index].line
        return line > 0 and not self._lines[line].lstrip().startswith("for ")

    def _rounds(self, frame: int, header: int) -> tuple[int, int]:
        """How often a loop's body began, the first time that the loop was reached, and its last line to run."""
        ran = [step.line for step in self._steps if step.frame == frame]
        rounds, last = 0, header
        for before, line in pairwise(ran[ran.index(header) :]):
            if line != header and _depth(self._lines[line]) <= _depth(self._lines[header]):
                break
            rounds, last = rounds + (before == header != line), line
        return rounds, last


def _holds(name: str, value: Any, number: float) -> bool:
    """A variable with a whole number is likely a counter, which may equal a result by chance."""
    return not (name and isinstance(value, int)) and number in numbers_in(value)


def _form(value: Any) -> object:
    """A value's keys or shape. A list or tuple of unlike parts, such as a helper may return, has only a length."""
    try:
        return [*value] if isinstance(value, dict) else np.shape(value)
    except ValueError:
        return (len(value),)


def _are_close(ones: Any, others: Any) -> bool:
    return bool(np.allclose(ones, others, rtol=1e-9, atol=0))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())

"""What a proof's function returns, in any shape, as a flat list of lines. This runs beside the student's code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import sympy as sp

from grader.symbolic.cancelled import AT_IMPORT
from grader.symbolic.guesses import Guesses, read_every_way
from grader.symbolic.reading import READER_FAILED, RELATIONS, Entry, Reader, parts_of

_LINE = sp.Basic | int | float  # of a list, unless it is text


def read_proof(prove: Callable[[], object], notation: Mapping[str, Any]) -> object:
    """The function's answer with any text in it parsed. What is not text is left for the judge to accept or refuse."""
    with AT_IMPORT.for_one_call() as cancellations:
        answer = _computed(prove())
    try:
        return read_every_way(lambda guess: _read(answer, cancellations.written, notation, guess))
    except MemoryError:
        raise
    except Exception as error:  # The student's code has finished, so this is not theirs.
        return [(READER_FAILED, type(error).__name__)]


def _computed(answer: object) -> object:
    """The answer with its generators run, and with a list around a part of an induction that is one bare line."""
    if isinstance(answer, dict):
        return {key: [part] if isinstance(part, _LINE) else _computed(part) for key, part in answer.items()}
    return list(answer) if isinstance(answer, Iterator) else answer


def _read(
    answer: object, written: Callable[[Any], Any], notation: Mapping[str, Any], guess: Guesses
) -> object:
    if isinstance(answer, dict):
        return {key: _read(part, written, notation, guess) for key, part in answer.items()}
    reader = Reader(notation, guess)
    if isinstance(answer, str):
        return reader.read(answer)
    if not isinstance(answer, list | tuple):
        return answer
    if all(isinstance(entry, str) for entry in answer):
        return reader.read("\n".join(answer))
    if len(answer) == 2 and isinstance(answer[1], str):  # one line and its label, not a list of lines
        return answer
    entries = list(_flattened(answer))
    lines = [reader.entry(entry, written) for entry in entries]
    # A last line that is what remains of the line before is shown without the cancelled terms.
    if len(entries) > 1 and (last := _expressions(entries[-1])) and last == _expressions(entries[-2]):
        lines[-1] = reader.entry(entries[-1], lambda value: value)
    return list(chain.from_iterable(lines))


def _expressions(entry: Entry) -> list[sp.Expr]:
    return [part for part in parts_of(entry) if isinstance(part, sp.Expr)]


def _flattened(entries: Sequence[Entry], sign: str | None = None) -> Iterator[Entry]:
    """The entries, with a sign that stands alone put on the line after it, and each inner chain laid out."""
    for entry in entries:
        parts = parts_of(entry)
        if _is_sign(entry):
            sign = entry
            continue
        if isinstance(entry, list) and _is_chain(entry):
            yield from _flattened(entry, sign="")
        elif last := max((at for at, part in enumerate(parts[:-1]) if _is_sign(part)), default=0):
            yield from _flattened([*parts[:last], parts[last:]], sign="")  # as in (a, "<=", b, reason)
        else:
            yield entry if sign is None or any(map(_is_sign, parts[:1])) else (sign, *parts)
        sign = None


def _is_sign(part: object) -> bool:
    return isinstance(part, str) and part in RELATIONS


def _is_chain(parts: list[Any]) -> bool:
    """Whether a list holds several lines. A number after a reason, as in [line, "linearity", 2], is not one."""
    match parts:
        case [_line, str(reason), int()] if not _is_sign(reason):
            return False
    return sum(map(_is_line, parts)) > 1


def _is_line(part: object) -> bool:
    return any(map(_is_line, part)) if isinstance(part, list | tuple) else isinstance(part, _LINE)

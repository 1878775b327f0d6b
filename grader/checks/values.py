"""Reading, comparing and showing results. Diagnosis goes in a fixed order: nothing, type, shape, values."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import islice
from numbers import Number
from os.path import commonprefix
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from grader import mistakes
from grader.checks.verdicts import Wrong
from grader.feedback import Comparison
from grader.i18n import _
from grader.run.calls import After, Call, Rng
from grader.run.display import show
from grader.run.wire import Opaque
from grader.text import excerpt

Array = NDArray[np.float64]

# Relative to the largest value compared. Any order of operations fits in it, even in single precision.
TOLERANCE = 1e-6
ARGUMENT_DIGITS = 12  # enough to repeat a call
_SEQUENCES = (list, tuple, deque, np.ndarray)
_SHOWN = 6


def as_array(value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """A returned value as floats of this shape. A number may come as an array of one."""
    return _shaped(_numbers(value, "iuf").astype(float, copy=False), shape)


def _numbers(value: Any, kinds: str) -> NDArray[Any]:
    """A returned value as an array. `kinds` are the kinds of NumPy type that are allowed, such as "f" for floats."""
    if value is None:
        raise _nothing_returned()
    try:
        return _stack(value, kinds)
    except (ValueError, OverflowError):
        raise Wrong(
            mistakes.WRONG_SHAPE, _("The entries of the result differ in shape, or are too large.")
        ) from None


def _stack(value: Any, kinds: str) -> NDArray[Any]:
    if isinstance(value, list | tuple):
        # Long paths are common, so NumPy gets the first try.
        if len(value) > 8:
            with suppress(ValueError, TypeError, MemoryError):
                if (array := np.array(value)).dtype.kind in kinds:
                    return array
        items = [_stack(item, kinds) for item in value]
        if len({item.shape for item in items}) > 1:
            # Such as a path that starts with a number and goes on with arrays of one.
            items = [item.reshape(()) for item in items]
        return np.array(items)
    if isinstance(value, sp.Expr) and value.is_number and (value.is_real or value.is_Number):
        return np.asarray(float(value))
    if isinstance(value, sp.Expr) and value.is_number and value.is_complex and "c" in kinds:
        return np.asarray(complex(value))
    if isinstance(value, np.ndarray | np.generic | int | float | complex):
        array = np.asarray(float(value) if type(value) is int and abs(value) >= 2**63 else value)
        if array.dtype.kind in kinds:
            return array
        value = array.dtype.type().item()
    cause = _("The result should hold only numbers, but it has a {type}.", type=type_name(value))
    raise Wrong(mistakes.WRONG_TYPE, cause)


def _shaped(array: NDArray[Any], shape: tuple[int, ...] | None) -> NDArray[Any]:
    if shape is None or array.shape == shape:
        return array
    has_spare_axis = array.shape == (*shape, 1) or (shape[-1:] == (1,) and array.shape == shape[:-1])
    # An empty list cannot say how long its rows would be.
    if has_spare_axis or (shape[:1] == array.shape[:1] == (0,) and 1 in (len(shape), array.ndim)):
        return array.reshape(shape)
    if not shape:
        cause = _("The result has shape {yours}, and should be one number.", yours=array.shape)
        raise Wrong(mistakes.WRONG_SHAPE, cause)
    raise Wrong(
        mistakes.WRONG_SHAPE,
        _(
            "The result has shape {yours}, and should have shape {expected}.",
            yours=array.shape,
            expected=shape,
        ),
    )


def _nothing_returned() -> Wrong:
    return Wrong(mistakes.NOTHING_RETURNED, _("It returned None. Is a return statement missing?"))


def type_name(value: object) -> str:
    return value.type_name if isinstance(value, Opaque) else "None" if value is None else type(value).__name__


def tolerance(scale: float | Array) -> Array:
    """How far apart two values of this size may be and still agree. For an infinite size it is 0."""
    return np.where(scale < np.inf, TOLERANCE * scale + 1e-10, 0.0)


def close(yours: ArrayLike, expected: ArrayLike, scale: float = 0.0) -> bool:
    """Whether finite numbers agree. `scale` is the size of the inputs, for results that may cancel to nearly zero."""
    gap = np.abs(np.subtract(yours, expected)).max(initial=0)
    return bool(gap <= tolerance(max(np.abs(expected).max(initial=0), scale)))


def expect(
    value: Any, expected: Any, *, scale: float = 0.0, suspects: Iterable[tuple[str, Any, str]] = ()
) -> None:
    """Raise Wrong unless the value is as expected. Each suspect is (mistake, what it would return, cause).

    docs/calls.md says which values count as the same.
    """
    try:
        _compare(value, expected, scale, "")
    except Wrong as wrong:
        for mistake, result, cause in suspects:
            # One number stands for an array that is full of it.
            fills = (
                wrong.mistake == mistakes.WRONG_VALUE
                and isinstance(result, Number)
                and _block(expected) is not None
            )
            if matches(value, np.full(np.shape(expected), result) if fills else result, scale):
                raise Wrong(mistake, cause, evidence=wrong.evidence) from None
        raise


def matches(value: Any, expected: Any, scale: float = 0.0) -> bool:
    """Whether `expect` would accept the value."""
    try:
        _compare(value, expected, scale, "")
    except Wrong:
        return False
    return True


def _compare(yours: Any, expected: Any, scale: float, place: str) -> None:
    """Raise Wrong at the first difference. `place` names this part of the result, and is empty for the whole."""
    try:
        parts = _parts(yours, expected, scale, place)
    except Wrong as wrong:
        if place and not wrong.evidence:
            wrong.evidence = _("In {place}:", place=place)
        raise
    for part_place, your_part, expected_part in parts:
        _compare(your_part, expected_part, scale, part_place)


def _parts(yours: Any, expected: Any, scale: float, place: str) -> list[tuple[str, Any, Any]]:
    """Compare the outermost layer, and give what is left to compare inside it, as (place, yours, expected)."""
    whole = place or "result"
    if yours is None and expected is not None:
        raise _different(yours, expected, place) if place else _nothing_returned()
    if isinstance(expected, After):
        _require_type(yours, expected, After)
        returned = [] if expected.returned is None else [(place, yours.returned, expected.returned)]
        changed = [(name, yours.arguments.get(name), value) for name, value in expected.arguments.items()]
        return changed + returned
    if isinstance(expected, Mapping):
        _require_type(yours, expected, Mapping)
        if yours.keys() != expected.keys():
            keys = {"yours": literal(list(yours)), "expected": literal(list(expected))}
            raise Wrong("wrong keys", _("The keys are {yours}, and should be {expected}.", **keys))
        return [(f"{whole}[{literal(key)}]", yours[key], value) for key, value in expected.items()]
    if type(yours) is int and type(expected) is int:
        is_same = yours == expected
    elif (block := _block(expected)) is not None:
        _compare_numbers(yours, block, scale, place)
        return []
    elif isinstance(expected, _SEQUENCES):
        _require_type(yours, expected, _SEQUENCES)
        if len(yours) != len(expected):
            lengths = {"yours": len(yours), "expected": len(expected)}
            cause = _("The result has length {yours}, and should have length {expected}.", **lengths)
            raise Wrong(mistakes.WRONG_SHAPE, cause)
        return [(f"{whole}[{i}]", *pair) for i, pair in enumerate(zip(yours, expected, strict=True))]
    elif isinstance(expected, str | Set):
        _require_type(yours, expected, str if isinstance(expected, str) else Set)
        is_same = yours == expected
    elif expected is None or isinstance(expected, sp.Basic | int):  # an int here is too large for a float
        is_same = not isinstance(yours, np.ndarray) and yours == expected
    else:
        raise TypeError(f"a {type_name(expected)} is not data, so no answer can be compared with it")
    if not is_same:
        raise _different(yours, expected, place)
    return []


def _block(expected: Any) -> NDArray[Any] | None:
    """The expected value as one array, if it is a regular table of numbers or one of truth values.

    A tuple is a record, such as (mean, count), whose entries must not share a tolerance. Nor can an array hold
    Python's largest integers exactly.
    """
    if any(isinstance(part, tuple) for part in (expected if isinstance(expected, list) else [expected])):
        return None
    if isinstance(expected, list) and _has_large_integer(expected):
        return None
    for kinds in ("iufc", "b"):
        with suppress(Wrong):
            return _numbers(expected, kinds)
    return None


def _has_large_integer(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_has_large_integer, value))
    return type(value) is int and abs(value) >= 2**63


def _compare_numbers(value: Any, expected: NDArray[Any], scale: float, place: str) -> None:
    kinds = {"b": "biuf", "c": "iufc"}.get(expected.dtype.kind, "iuf")
    yours = _shaped(_numbers(value, kinds), expected.shape)
    agrees = yours == expected
    if {yours.dtype.kind, expected.dtype.kind} & {"f", "c"}:
        wide = expected.astype(complex if "c" in kinds else float)
        size = max(np.abs(wide[np.isfinite(wide)]).max(initial=0), scale)
        with np.errstate(invalid="ignore", over="ignore"):
            agrees |= (np.abs(yours - wide) <= tolerance(size)) | (np.isnan(yours) & np.isnan(wide))
    if agrees.all():
        return
    if expected.dtype.kind in "bc" or agrees.size > _SHOWN:
        # The whole would be cut short, perhaps before the difference.
        index = tuple(np.argwhere(~agrees)[0].tolist())
        place = f"{place or 'result'}{list(index)}" if index else place
        raise _different(yours[index].item(), expected[index].item(), place)
    raise _wrong_value(side_by_side([yours], [expected]), place)


def _require_type(yours: Any, expected: Any, kind: Any) -> None:
    if not isinstance(yours, kind):
        types = {"yours": type_name(yours), "expected": type_name(expected)}
        raise Wrong(
            mistakes.WRONG_TYPE, _("The result has type {yours}, and should have type {expected}.", **types)
        )


def _different(yours: Any, expected: Any, place: str) -> Wrong:
    if isinstance(yours, str) and isinstance(expected, str):
        start = max(len(commonprefix([yours, expected])) - 20, 0)  # noqa: RUF071
        yours, expected = ("..." * bool(start) + text[start:] for text in (yours, expected))
    return _wrong_value(Comparison((literal(yours),), (literal(expected),)), place)


def _wrong_value(shown: Comparison, place: str) -> Wrong:
    evidence = Comparison((f"{place} =", *shown.yours), (f"{place} =", *shown.expected)) if place else shown
    return Wrong(
        mistakes.WRONG_VALUE, _("Compare your code with the docstring, term by term."), evidence=evidence
    )


def literal(value: Any, digits: int = 9, limit: int = 80) -> str:
    """A value much as Python writes it, but short, and the same in every run."""
    if isinstance(value, Opaque):
        return value.type_name
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
        value = value.tolist()
    if isinstance(value, Mapping):
        items = [
            f"{literal(key)}: {literal(item, digits)}" for key, item in islice(value.items(), _SHOWN + 1)
        ]
    elif isinstance(value, list | tuple):
        items = [literal(item, digits) for item in value[: _SHOWN + 1]]
    elif isinstance(value, Set):
        items = sorted(map(literal, value))
    else:
        # Python's own text for a function or a plain object holds its address.
        text = repr(value) if isinstance(value, str) else show(value, digits)
        name = getattr(value, "__name__", f"{type(value).__name__}(...)")
        return excerpt(name if text.startswith("<") else text, limit)
    opening, closing = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
    closing = ",)" if closing == ")" and len(items) == 1 else closing
    return excerpt(opening + show(items)[1:-1] + closing, limit)


def describe(call: Call) -> str:
    """The call in words, with a line for each use of an object. A callback has its own method `describe(name)`."""
    uses, labels = [], iter(record_names(call))
    for name, arguments, is_recorded in call.object_uses:
        use = name if is_recorded and not arguments else f"{name}({_listed(arguments)})"
        if is_recorded and (label := next(labels)) != name:
            use = _("look at {use}, and call it {label}", use=use, label=label)
        elif is_recorded:
            use = _("look at {use}", use=use)
        uses.append(use)
    if len(uses) > 2 * _SHOWN:
        uses[_SHOWN:-_SHOWN] = ["..."]
    if not uses:
        return _listed(call.arguments)
    start = _("{arguments}, and then:", arguments=_listed(call.arguments) or _("no arguments"))
    return "\n    ".join([start, *uses])


def record_names(call: Call) -> list[str]:
    """What feedback calls each result of an object: the method or attribute, numbered if it is asked for again."""
    names = [use.name for use in call.object_uses if use.is_recorded]
    return [
        f"{name}_{names[: at + 1].count(name)}" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _listed(arguments: Mapping[str, Any]) -> str:
    return ", ".join(
        name
        if isinstance(value, Rng)
        else value.describe(name)
        if hasattr(value, "describe")
        else f"{name} = {literal(value, ARGUMENT_DIGITS, 1000)}"
        for name, value in arguments.items()
    )


def side_by_side(
    yours: Sequence[Any] | Array, expected: Sequence[Any] | Array, *, cut: bool = False
) -> Comparison:
    """Two rows, with enough digits to show the difference. `cut` says that earlier entries are left out."""
    for digits in (5, 9):
        rows = [[show(np.asarray(entry, float), digits) for entry in row] for row in (yours, expected)]
        if rows[0] != rows[1]:
            break
    return Comparison(*((*["..."] * cut, *row) for row in rows))

"""Reading, comparing and showing numbers. Diagnosis goes in a fixed order: nothing, type, shape, values."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from grader.checks.verdicts import Wrong
from grader.feedback import Comparison
from grader.i18n import _
from grader.run.calls import Call, Rng
from grader.run.display import show
from grader.run.wire import Opaque

Array = NDArray[np.float64]

# Relative to the largest value compared. Any order of operations fits in it, even in single precision.
TOLERANCE = 1e-6


def as_array(value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """A returned value as floats of this shape. A number may come as an array of one."""
    if value is None:
        raise Wrong("nothing returned", _("It returned None. Is a return statement missing?"))
    try:
        array = value if isinstance(value, np.ndarray) else _stack(value)
    except (ValueError, OverflowError):
        raise Wrong(
            "wrong shape", _("The entries of the result differ in shape, or are too large.")
        ) from None
    if shape is None or array.shape == shape:
        return array
    if array.shape == (*shape, 1) or (shape[-1:] == (1,) and array.shape == shape[:-1]):
        return array.reshape(shape)
    raise Wrong(
        "wrong shape",
        _(
            "The result has shape {yours}, and should have shape {expected}.",
            yours=array.shape,
            expected=shape,
        ),
    )


def _stack(value: Any) -> Array:
    if isinstance(value, list):
        items = [_stack(item) for item in value]
        if len({item.shape for item in items}) > 1:
            # Such as a path that starts with a number and goes on with arrays of one.
            items = [item.reshape(()) for item in items]
        return np.array(items, dtype=float)
    if isinstance(value, np.ndarray | float | int | sp.Number) and not isinstance(value, bool):
        return np.asarray(value, dtype=float)
    if isinstance(value, sp.Expr) and value.is_number and value.is_real:
        return np.asarray(float(value))
    name = value.type_name if isinstance(value, Opaque) else "None" if value is None else type(value).__name__
    raise Wrong("wrong type", _("The result should hold only numbers, but it has a {type}.", type=name))


def tolerance(scale: float | Array) -> Array:
    """How far apart values of this size may be. An infinite size excuses nothing."""
    return np.where(scale < np.inf, TOLERANCE * scale + 1e-10, 0.0)


def close(yours: ArrayLike, expected: ArrayLike, scale: float = 0.0) -> bool:
    """Whether they agree. `scale` is the size of the inputs, for results that may cancel to nearly zero."""
    return bool(np.abs(np.subtract(yours, expected)).max() <= tolerance(max(np.abs(expected).max(), scale)))


def expect(
    value: Any,
    expected: ArrayLike,
    *,
    scale: float = 0.0,
    suspects: Iterable[tuple[str, ArrayLike, str]] = (),
) -> None:
    """Raise Wrong unless the value is as expected. Each suspect is (mistake, what it would return, cause)."""
    yours = as_array(value, np.shape(expected))
    if close(yours, expected, scale):
        return
    evidence = side_by_side([yours], [expected])
    for mistake, result, cause in suspects:
        if np.shape(result) in ((), yours.shape) and close(yours, result, scale):
            raise Wrong(mistake, cause, evidence=evidence)
    raise Wrong("wrong value", _("Compare your code with the docstring, term by term."), evidence=evidence)


def describe(call: Call) -> str:
    """The arguments in words. A callback says what it is through its method `describe(name)`."""
    return ", ".join(
        name
        if isinstance(value, Rng)
        else value.describe(name)
        if hasattr(value, "describe")
        else f"{name} = {show(value, 12)}"
        for name, value in call.arguments.items()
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

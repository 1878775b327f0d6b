"""The terms that Python cancels while a student's code computes its lines. This runs beside that code.

Python makes 0 of E(X) - E(X), which would look like a jump to the goal, and True of 0 <= w**2. So SymPy's arithmetic
is watched. Each operation returns its usual value, and a form that keeps its terms is noted on the side.
"""

import inspect
import operator
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import copy
from functools import cache, partial
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from grader.run.watchers import WATCHERS
from grader.symbolic.operators import Kept
from grader.symbolic.parsing import written_product, written_sum

_OPERATIONS: dict[str, Callable[..., sp.Expr]] = {
    "add": lambda left, right: written_sum([(1, left), (1, right)]),
    "sub": lambda left, right: written_sum([(1, left), (-1, right)]),
    "mul": written_product,
    "truediv": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    **{name: partial(sp.Rel, rop=name, evaluate=False) for name in ("le", "lt", "ge", "gt")},
}
_METHODS = [
    (kind, method, operation)
    for kind in (sp.Expr, sp.Add, sp.Float, sp.Rational, sp.Integer)
    for name, operation in _OPERATIONS.items()
    for method in (f"__{name}__", f"__r{name}__")
    if method in vars(kind)
] + [
    (kind, "__new__", lambda relation, left, right: relation(left, right, evaluate=False))
    for kind in (sp.Eq, sp.core.relational._Inequality)
]
_COMPOUND = (sp.Add, sp.Mul, sp.Pow)
_LIBRARIES = ("sympy.", "grader.")  # whose own arithmetic is not the student's
# A loop could grow a written form beyond what may be sent to the judge. The plain line is sent then.
_MAX_DEPTH, _MAX_WIDTH = 20, 100


class Cancellations:
    """Watches arithmetic inside a `with` block. Afterwards, `written` gives a line with its cancelled terms."""

    def __init__(self) -> None:
        # Lines are often equal in value, so each result is an object of its own, which is held to keep its id taken.
        self._by_id: dict[int, tuple[sp.Basic, sp.Basic]] = {}
        # For a 0 or a w, of which there is only one object, and for a line that has been through `expand` or the like.
        self._by_value: dict[sp.Expr, sp.Expr] = {}

    def __enter__(self) -> Self:
        _wrap_sympy()
        _watching.append(self)
        return self

    def __exit__(self, *_error: object) -> None:
        _watching.pop()

    def for_one_call(self) -> Self:
        """A watcher that knows what this one does. What it notes for a 0 or a w does not reach the next call."""
        watcher = copy(self)
        watcher._by_value = dict(self._by_value)
        return watcher

    def cares_for(self, namespace: Mapping[str, object]) -> bool:
        return any(issubclass(type(value), sp.Expr) for value in namespace.values())

    def forget(self) -> None:
        self._by_id.clear()
        self._by_value.clear()

    def written(self, value: Any) -> Any:
        """The value with the terms that cancelled on the way to it, or else as it is."""
        if id(value) in self._by_id:
            return self._by_id[id(value)][1]
        return self._by_value.get(value, value) if isinstance(value, sp.Expr) else value

    def _operand(self, value: Any) -> Any:
        form = value if isinstance(value, type) else sp.sympify(self.written(value), strict=True)
        if isinstance(value, sp.Expr) and type(value) not in _COMPOUND:
            # A 0 or a w turns up in many places, so its form serves only the next use.
            self._by_value.pop(value, None)
        return form

    def _noted(self, result: sp.Expr, form: sp.Expr) -> sp.Expr:
        if isinstance(result, BooleanAtom):
            result = sp.Basic.__new__(type(result))  # SymPy would give its only True
            self._by_id[id(result)] = result, form
            return result
        if has_cancelled := _is_small(form) and form.has(Kept):
            self._by_value[result] = form
        if (kind := type(result)) in _COMPOUND:
            result = inspect.unwrap(kind.__new__)(kind, *result.args, evaluate=False)  # past SymPy's cache
            self._by_id[id(result)] = result, form if has_cancelled else result
        return result


_watching: list[Cancellations] = []  # the innermost last


@cache
def _wrap_sympy() -> None:
    """The wrappers stay: to set them and take them off again would cost more than reading a proof does."""
    for kind, method, operation in _METHODS:
        setattr(kind, method, _watched(vars(kind)[method], operation, is_reflected=method.startswith("__r")))


def _watched(
    plain: Callable[..., Any], operation: Callable[..., sp.Expr], *, is_reflected: bool
) -> Callable[..., Any]:
    def method(*operands: Any, **options: Any) -> Any:
        result = plain(*operands, **options)
        is_students = _watching and not sys._getframe(1).f_globals.get("__name__", "").startswith(_LIBRARIES)
        if is_students and isinstance(result, sp.Expr | BooleanAtom):
            with suppress(Exception):  # Watching must not break arithmetic that works, as on matrices.
                parts = [*map(_watching[-1]._operand, operands)]
                return _watching[-1]._noted(result, operation(*(parts[::-1] if is_reflected else parts)))
        return result

    return method


# Lines may be computed outside the function that returns them, so the loader watches top-level statements with this.
AT_IMPORT = Cancellations()
WATCHERS.append(AT_IMPORT)


def _is_small(form: sp.Expr) -> bool:
    level: list[sp.Basic] = [form]
    for _depth in range(_MAX_DEPTH):
        level = [arg for part in level for arg in part.args]
        if len(level) > _MAX_WIDTH:
            break
    return not level

"""Which expressions have a meaning here, and how their parts are read."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import _
from grader.symbolic.operators import D, E, Random
from grader.symbolic.typeset import text

MAX_NESTING = 8  # of E, D and Sum


@dataclass(frozen=True)
class Given:
    """An equation solved for a symbol, an item such as y[i], or an E(...).

    Unless the left side is a bare symbol, the equation holds for every value of the symbols in it.
    """

    left: sp.Expr
    right: sp.Expr

    @cached_property
    def head(self) -> Hashable:
        head: Hashable = self.left if self.left.is_Symbol else getattr(self.left, "base", E)
        return head

    @cached_property
    def index(self) -> sp.Symbol | None:
        indices = (item.indices[0] for item in self.left.atoms(sp.Indexed))
        return next((index for index in indices if index.is_Symbol), None)

    @property
    def tied(self) -> set[sp.Symbol]:
        """The symbols that cannot vary on their own while the equation holds."""
        symbols: set[sp.Symbol] = self.left.free_symbols ^ (self.left.free_symbols | self.right.free_symbols)
        return symbols | {self.left} if self.left.is_Symbol else symbols


def exact(number: sp.Number) -> Fraction:
    return Fraction(number.p, number.q) if number.is_Rational else intended_fraction(float(number))


def intended_fraction(value: float) -> Fraction:
    """A float means the simple fraction that it rounds, such as 1/3, or else its printed decimal."""
    simple = Fraction(value).limit_denominator(10**5)
    return simple if abs(simple - value) <= 1e-14 * abs(value) else Fraction(repr(value))


def nested(expr: sp.Expr) -> tuple[sp.Expr, Any]:
    """(body, outermost variable or limits) of a derivative or sum. SymPy makes one node of nested ones."""
    if isinstance(expr, D):
        return expr.args[0], expr.args[1]
    body, *inner, outer = expr.args
    if isinstance(expr, sp.Derivative):
        *variables, outer = expr.variables
        for variable in variables:
            body = D(body, variable)
        return body, outer
    return (sp.Sum(body, *inner) if inner else body), outer


def as_expression(value: object) -> sp.Expr | None:
    """A number or a SymPy expression as the latter. Text is never parsed."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return sp.sympify(value)
    return value if isinstance(value, sp.Expr) else None


def require_expression(expr: sp.Expr, functions: Collection[type], tied: Collection[sp.Symbol] = ()) -> None:
    """Refuse what has no meaning. `functions` are the unknown functions of the exercise."""

    def visit(node: sp.Basic, indices: frozenset[sp.Symbol], nesting: int) -> None:
        if node.is_Symbol or node.is_Rational or node.is_Float or node.is_NumberSymbol:
            return
        if nesting > MAX_NESTING or isinstance(node, sp.Piecewise):
            raise Undecided(_("{part} is beyond what the checker can decide.", part=text(node)))
        if isinstance(node, sp.Indexed):
            _require_whole(node, node.indices, 1, indices)
        elif isinstance(node, sp.Sum):
            for index, *ends in reversed(node.limits):
                _require_whole(node, ends if index.is_Symbol else (), 2, indices)
                indices |= {index}
            visit(node.function, indices, nesting + len(node.limits))
        elif isinstance(node, D | sp.Derivative):
            counts = [(node.args[1], sp.S.One)] if isinstance(node, D) else node.variable_count
            for variable, count in counts:
                if not _can_vary(variable) or variable in indices or variable in tied or not count.is_Integer:
                    cause = _("There is no derivative in {variable} here.", variable=text(variable))
                    raise Wrong("derivative in a fixed quantity", cause)
                nesting += int(count)
            if nesting > MAX_NESTING:
                raise Undecided(_("{part} is beyond what the checker can decide.", part=text(node)))
            visit(node.args[0], indices, nesting)
        elif _is_plain(node, functions):
            for arg in node.args:
                visit(arg, indices, nesting + isinstance(node, E))
        elif node in (sp.nan, sp.zoo, sp.oo, -sp.oo):
            raise division_by_zero()
        else:
            cause = _("{part} is not in this exercise's notation. See notation.py.", part=text(node))
            raise Wrong("outside the notation", cause)

    visit(expr, frozenset(), 0)


def division_by_zero() -> Wrong:
    return Wrong("division by zero", _("This has no finite value: it divides by zero."))


def _is_plain(node: sp.Basic, functions: Collection[type]) -> bool:
    """Whether the node is a function of the values of its arguments."""
    if isinstance(node, AppliedUndef):
        return type(node) in functions
    return isinstance(node, sp.Add | sp.Mul | sp.Pow | E | sp.Function | sp.Min | sp.Max)


def _can_vary(variable: sp.Basic) -> bool:
    return variable.is_Symbol and not variable.is_integer and not isinstance(variable, Random)


def _require_whole(node: sp.Basic, parts: Collection[sp.Basic], count: int, indices: Collection[Any]) -> None:
    def whole(part: sp.Basic) -> bool:
        if part.is_Symbol:
            return bool(part.is_integer) or part in indices
        if part.is_Rational or part.is_Float:
            return exact(part).denominator == 1
        if part.is_Pow:
            return whole(part.base) and part.exp.is_Integer and bool(part.exp > 0)
        return (part.is_Add or part.is_Mul) and all(map(whole, part.args))

    if len(parts) != count or not all(map(whole, parts)):
        cause = _("In {part}, an index or a limit is not a whole number.", part=text(node))
        raise Wrong("index not a whole number", cause)

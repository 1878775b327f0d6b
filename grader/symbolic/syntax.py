"""Statements, given equations, and the test of which expressions have a meaning."""

import operator
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import _
from grader.run.trees import MAX_BITS, MAX_EXPONENT
from grader.symbolic.operators import D, E, Kept, Random, Var
from grader.symbolic.typeset import text

MAX_NESTING = 8  # of E, D and Sum

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}


class Claim(NamedTuple):
    left: sp.Expr
    relation: str  # a key of COMPARISONS
    right: sp.Expr

    def replaced(self, old: sp.Expr, new: sp.Expr) -> "Claim":
        return Claim(self.left.subs(old, new), self.relation, self.right.subs(old, new))


@dataclass(frozen=True)
class Given:
    """An equation whose left side is the part that it is solved for.

    That is a symbol, an E(...), an unknown function's value, an item such as y[i] or e[k + 1], or the square of
    a symbol. With an index in it, the equation holds for every value of the index: from 1 on, in a recurrence.
    A square, such as sigma**2, is taken to be a mere abbreviation, so that writing it out is no step of a proof.
    """

    left: sp.Expr
    right: sp.Expr

    @cached_property
    def head(self) -> Hashable:
        """What the atoms that the left side can match have in common."""
        if isinstance(self.left, AppliedUndef):
            return self.left.func, len(self.left.args)
        head: Hashable = (
            self.left.base if self.left.is_Indexed else E if isinstance(self.left, E) else self.left
        )
        return head

    @cached_property
    def index(self) -> sp.Symbol | None:
        positions = (item.indices[0] for item in self.left.atoms(sp.Indexed))
        return next((symbol for position in positions for symbol in position.free_symbols), None)

    @cached_property
    def lead(self) -> int:
        """How far a recurrence looks ahead: 1 for e[k + 1], and 0 for any other equation."""
        return int(self.left.indices[0] - self.index) if self.left.is_Indexed and self.index else 0

    @property
    def tied(self) -> set[sp.Symbol]:
        """The symbols that cannot vary on their own while the equation holds."""
        symbols: set[sp.Symbol] = self.left.free_symbols | self.right.free_symbols
        return symbols - self.left.free_symbols if isinstance(self.left, E | sp.Indexed) else symbols


@dataclass(frozen=True, eq=False)  # hashed by identity, which is quick
class Facts:
    """All that an exercise takes to be true."""

    given: tuple[Given, ...] = ()
    bounds: tuple[Claim, ...] = ()  # given inequalities, whose use is a step of a proof
    conditions: tuple[Claim, ...] = ()  # ranges and signs, which go without saying
    # A variable, its data and their number
    uniform: tuple[tuple[Random, sp.IndexedBase, sp.Symbol], ...] = ()
    independent: bool = False  # whether a proof may use that samples are independent and distributed alike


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


def substituted(expr: sp.Basic, values: Mapping[sp.Expr, sp.Expr]) -> sp.Basic:
    """A student's expression with values for free symbols or items. SymPy's `subs` would work out any huge power."""
    if values and isinstance(expr, sp.Sum):
        values = {name: value for name, value in values.items() if not name.has(*expr.variables)}
    if not values or expr in values:
        return values.get(expr, expr)
    args = [substituted(arg, values) for arg in expr.args]
    if all(map(operator.is_, args, expr.args)):
        return expr
    exponents = args[1:] if expr.is_Pow else args if expr.is_Function else []
    sizes = [max(abs(number.p), number.q) for arg in args for number in arg.atoms(sp.Rational)]
    if max(sizes, default=0).bit_length() > MAX_BITS or any(
        abs(number) > MAX_EXPONENT for arg in exponents for number in arg.atoms(sp.Number) if number.is_finite
    ):
        raise _beyond_the_rules(expr)
    return expr.func(*args)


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
        if nesting > MAX_NESTING or _is_beyond_the_rules(node):
            raise _beyond_the_rules(node)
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
                raise _beyond_the_rules(node)
            visit(node.args[0], indices, nesting)
        elif _is_plain(node, functions):
            for arg in node.args:
                visit(arg, indices, nesting + isinstance(node, E) + 2 * isinstance(node, Var))
        elif node in (sp.nan, sp.zoo, sp.oo, -sp.oo):
            raise division_by_zero()
        else:
            cause = _("{part} is not in this exercise's notation. See notation.py.", part=text(node))
            raise Wrong("outside the notation", cause)

    visit(expr, frozenset(), 0)


def division_by_zero() -> Wrong:
    return Wrong("division by zero", _("This has no finite value: it divides by zero."))


def _beyond_the_rules(part: sp.Basic) -> Undecided:
    return Undecided(_("{part} is beyond what the checker can decide.", part=text(part)))


def _is_beyond_the_rules(node: sp.Basic) -> bool:
    """Whether this is ordinary mathematics that the checker has no rules for."""
    if isinstance(node, AppliedUndef):  # as which a SymPy function arrives when it is not on the allow-list
        return len(node.name) > 1 and hasattr(sp, node.name)
    return isinstance(node, sp.Piecewise | sp.Product | sp.Integral | sp.Limit | sp.Subs)


def _is_plain(node: sp.Basic, functions: Collection[type]) -> bool:
    """Whether the node is a function of the values of its arguments."""
    if isinstance(node, AppliedUndef):
        return type(node) in functions
    return isinstance(node, sp.Add | sp.Mul | sp.Pow | E | Var | Kept | sp.Function | sp.Min | sp.Max)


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

"""Small concrete cases. They refute a statement, or show that a line has a value. They never prove one."""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.i18n import _
from grader.symbolic.operators import At, D, E, Kept, Random, Samples, Var
from grader.symbolic.polynomials import MAX_BITS, TooHard, bits
from grader.symbolic.syntax import COMPARISONS, Claim, Facts, division_by_zero, exact, nested

MAX_STEPS = 40_000  # nodes evaluated in one search
MAX_DRAWS = 10  # under one E
MAX_UNROLLED = 30  # steps of a recurrence
# (the largest value, the largest count, the outcomes of a random variable): cases that are easy to read first
_SIZES = [(5, 3, 2)] * 6 + [(9, 5, 3)] * 8 + [(10**6, 7, 2)] * 4

_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sp.Abs: abs,
    sp.Min: min,
    sp.Max: max,
    sp.KroneckerDelta: lambda one, other: Fraction(one == other),
    sp.floor: lambda value: Fraction(math.floor(value)),
    sp.ceiling: lambda value: Fraction(math.ceil(value)),
    sp.sign: lambda value: Fraction((value > 0) - (value < 0)),
    **{getattr(sp, name): getattr(math, name) for name in ("exp", "log", "sin", "cos", "tanh", "atan")},
}

Scope = Mapping[sp.Symbol, Any]  # to a Fraction, a float or a _Dual
Drawn = Mapping[Hashable, int] | None  # under an E, the outcome of each draw so far


@dataclass(frozen=True)
class Counterexample:
    values: tuple[str, ...]  # such as "w = 1"
    distribution: tuple[str, str] | None  # the random variables, and their equally likely outcomes
    left: str
    right: str

    @property
    def digits(self) -> int:
        return sum(map(str.isdigit, self.left + self.right))

    @property
    def setting(self) -> str:
        parts = list(self.values)
        if self.distribution:
            variable, outcomes = self.distribution
            parts.append(_("{variable} uniform on {outcomes}", variable=variable, outcomes=outcomes))
        return ", ".join(parts) or _("any values")


def refute(
    statement: Claim,
    facts: Facts,
    *,
    certain: bool = False,
    suggested: Mapping[str, Fraction] | None = None,
) -> Counterexample | None:
    """A case that respects the facts, and in which the statement is false.

    With `certain`, each random variable takes only one value. `suggested` holds values to use, by name.
    """
    for case, (a, b) in _evaluations((statement.left, statement.right), facts, certain, suggested):
        if _holds(a, statement.relation, b) is False:
            digits = 6 if _decimal(a, 6) != _decimal(b, 6) else 28
            return Counterexample(
                case.values(), case.distribution(), _decimal(a, digits), _decimal(b, digits)
            )
    return None


def require_value(expr: sp.Expr, facts: Facts) -> int:
    """Find a case that divides by no zero, and return the steps that it took."""
    for case, (value,) in _evaluations((expr,), facts, certain=False):
        if not isinstance(value, Fraction):  # rounding could hide a zero
            raise TooHard
        return case.steps
    raise division_by_zero()


def _evaluations(
    exprs: Sequence[sp.Expr], facts: Facts, certain: bool, suggested: Mapping[str, Fraction] | None = None
) -> Iterator[tuple["_Case", list[Any]]]:
    steps = 0
    for seed, (largest, count, outcomes) in enumerate(_SIZES):
        case = _Case(facts, seed, largest, count, 1 if certain else outcomes, steps)
        case.suggested = suggested or {}
        try:
            if case.meets_facts():
                yield case, [case.value(expr, {}, None) for expr in exprs]
        except ZeroDivisionError:
            pass
        except (OverflowError, ValueError):  # outside the domain of a function
            if seed == len(_SIZES) - 1:
                raise TooHard from None
        steps = case.steps


class _Undrawn(Exception):
    """An expectation has met a draw that it has yet to average over."""


class _Case:
    """One choice of values. Each is chosen when it is first needed, so that a counterexample mentions no others."""

    def __init__(self, facts: Facts, seed: int, largest: int, count: int, outcomes: int, steps: int) -> None:
        self.steps = steps
        self.suggested: Mapping[str, Fraction] = {}
        self._facts = facts
        self._random = random.Random(seed)
        self._largest, self._count, self._outcomes = largest, count, outcomes
        self._chosen: dict[str, Fraction] = {}
        self._functions: dict[str, str] = {}
        self._supports: dict[Random, list[Fraction]] = {}
        self._happened: dict[Hashable, int] = {}  # the outcomes of draws outside any E
        self._history: set[Hashable] = set()  # draws that E holds fixed, since a given symbol depends on them
        self._averaged = False
        for _variable, _data, size in facts.uniform:
            self._outcomes = int(self.value(size, {}, None))

    def meets_facts(self) -> bool:
        for given in self._facts.given:
            if given.left.is_Pow:
                self._chosen[given.left.base.name] = _root(self.value(given.right, {}, None))
            if given.left.is_Symbol:
                self._chosen[given.left.name] = self.value(given.right, {}, None)
                self._history.update(self._happened)
        means = [(given.left, "=", given.right) for given in self._facts.given if isinstance(given.left, E)]
        # Samples are distributed alike, so one will do, and its index need not be mentioned.
        first = {
            given.index: Fraction(1)
            for given in self._facts.given
            if isinstance(given.left, E) and given.index
        }
        return all(
            _holds(self.value(left, first, None), relation, self.value(right, first, None))
            for left, relation, right in (*self._facts.conditions, *self._facts.bounds, *means)
        )

    def values(self) -> tuple[str, ...]:
        numbers = (f"{name} = {_decimal(value, 6)}" for name, value in sorted(self._chosen.items()))
        return (*numbers, *self._functions.values())

    def distribution(self) -> tuple[str, str] | None:
        if not (self._averaged and self._supports):
            return None
        rows = [", ".join(map(str, row)) for row in zip(*self._supports.values(), strict=True)]
        name = ", ".join(variable.name for variable in self._supports)
        if len(self._supports) > 1:
            name, rows = f"({name})", [f"({row})" for row in rows]
        return name, "{" + ", ".join(rows) + "}"

    def value(self, expr: sp.Expr, scope: Scope, drawn: Drawn) -> Any:
        self._spend(1)
        if expr.is_Symbol:
            if expr in scope:
                return scope[expr]
            return (
                self._draw(expr, None, expr.name, drawn) if isinstance(expr, Random) else self._choose(expr)
            )
        if expr.is_Number:
            return exact(expr)
        if isinstance(expr, Kept | Var):
            return self.value(expr.meaning, scope, drawn)
        if isinstance(expr, E):
            self._averaged = True
            return self._mean(expr.args[0], scope, {})
        if isinstance(expr, D | sp.Derivative):
            body, variable = nested(expr)
            level = self.steps  # higher than that of any derivative around this one
            point = _Dual(level, self.value(variable, scope, drawn), Fraction(1))
            result = self.value(body, {**scope, variable: point}, drawn)
            return result.slope if isinstance(result, _Dual) and result.level == level else Fraction(0)
        if isinstance(expr, At):
            body, symbol, point = expr.args
            return self.value(body, {**scope, symbol: self.value(point, scope, drawn)}, drawn)
        if isinstance(expr, sp.Sum):
            body, (index, *ends) = nested(expr)
            low, high = (int(self.value(end, scope, drawn)) for end in ends)
            # A sum that runs backwards is negative, as in SymPy, so that splitting always holds.
            span, sign = (range(low, high + 1), 1) if low <= high else (range(high + 1, low), -1)
            return sign * self._total(self.value(body, {**scope, index: Fraction(j)}, drawn) for j in span)
        if isinstance(expr, sp.Indexed):
            return self._item(expr.base, self.value(expr.indices[0], scope, drawn), drawn)
        return self._compute(expr, [self.value(arg, scope, drawn) for arg in expr.args])

    def _compute(self, expr: sp.Expr, args: list[Any]) -> Any:
        if expr.is_Add:
            return self._total(iter(args))
        if expr.is_Mul:
            return self._product(args)
        if expr.is_Pow and isinstance(args[1], Fraction) and args[1].denominator == 1:
            return self._power(args[0], int(args[1]))
        if expr.is_Pow and args[1] == Fraction(1, 2) and isinstance(args[0], Fraction):
            return _root(args[0])
        if isinstance(expr, AppliedUndef):
            if any(given.left.func == expr.func for given in self._facts.given):
                return self._tabulated(expr, args)
            names = ["s", "t"][: len(args)] + [f"t{j}" for j in range(2, len(args))]
            formula = "*".join(f"{name}**{j + 2}" for j, name in enumerate(names))
            self._functions[expr.name] = f"{expr.name}({', '.join(names)}) = {formula}"
            return self._product([self._power(arg, j + 2) for j, arg in enumerate(args)])
        if expr.is_NumberSymbol:
            return float(expr)
        function = math.pow if expr.is_Pow else _FUNCTIONS.get(type(expr))
        if function is None or any(isinstance(arg, _Dual) for arg in args):
            raise TooHard
        return function(*args)

    def _tabulated(self, call: sp.Expr, args: list[Any]) -> Any:
        """A value of a function that the facts speak of. No one formula would respect them all."""
        if not all(isinstance(arg, Fraction) for arg in args):
            raise TooHard
        name = f"{call.name}({', '.join(map(str, args))})"
        for given in self._facts.given:
            if given.left.func == call.func and [self.value(a, {}, None) for a in given.left.args] == args:
                self._chosen[name] = self.value(given.right, {}, None)
        return self._choose(call, name)

    def _total(self, terms: Iterator[Any]) -> Any:
        total = Fraction(0)
        for term in terms:
            total = self._checked(total + term)
        return total

    def _product(self, factors: Sequence[Any]) -> Any:
        product = Fraction(1)
        for factor in factors:
            product = self._checked(product * factor)
        return product

    def _power(self, base: Any, exponent: int) -> Any:
        if isinstance(base, _Dual):
            slope = exponent * self._power(base.value, exponent - 1) * base.slope
            return _Dual(base.level, self._power(base.value, exponent), slope)
        if isinstance(base, Fraction) and (bits(base) - 2) * abs(exponent) > MAX_BITS:
            raise TooHard
        return self._checked(base**exponent)

    def _checked(self, value: Any) -> Any:
        if isinstance(value, _Dual):
            self._spend(2)
            self._checked(value.value)
            self._checked(value.slope)
        elif isinstance(value, Fraction):
            if (size := bits(value)) > MAX_BITS:
                raise TooHard
            self._spend(size // 256)
        elif not math.isfinite(value):
            raise OverflowError
        return value

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooHard

    def _choose(self, quantity: sp.Expr, name: str = "") -> Fraction:
        name = name or quantity.name
        if name not in self._chosen:
            self._spend(len(self._chosen) // 4)
            number: Fraction | int
            if name in self.suggested:
                number = self.suggested[name]
            elif quantity.is_integer:
                number = self._random.randint(2, self._count)
            else:
                signs = (1,) if quantity.is_nonnegative or self._largest <= 5 else (1, -1)
                tries = [
                    self._random.randint(1, self._largest) * self._random.choice(signs) for _try in range(3)
                ]
                number = next((new for new in tries if new not in self._chosen.values()), tries[0])
            self._chosen[name] = Fraction(number)
        return self._chosen[name]

    def _item(self, base: sp.IndexedBase, position: Fraction, drawn: Drawn) -> Any:
        if bits(position) > 64:
            raise TooHard
        name = f"{base.name}[{position}]"
        for given in self._facts.given:
            if given.head != base or (given.lead and position <= given.lead):
                continue
            if given.lead and position > MAX_UNROLLED:
                raise TooHard
            if given.index or given.left.indices[0] == position:
                self._chosen[name] = self.value(given.right, {given.index: position - given.lead}, None)
                return self._chosen[name]
        if isinstance(base, Samples):
            return self._draw(base.variable, name, name, drawn)
        return self._choose(base, name)

    def _draw(self, variable: Random, draw: Hashable, name: str, drawn: Drawn) -> Fraction:
        """The value of a random variable. Variables share the draw None, and so are dependent. A sample has its own."""
        if variable not in self._supports:
            self._supports[variable] = self._support(variable)
        if drawn is not None and draw not in self._history:
            if draw not in drawn:
                raise _Undrawn(draw)
            return self._supports[variable][drawn[draw]]
        outcome = self._happened.setdefault(draw, self._random.randrange(self._outcomes))
        self._chosen[name] = self._supports[variable][outcome]
        return self._chosen[name]

    def _support(self, variable: Random) -> list[Fraction]:
        for drawn, data, _size in self._facts.uniform:
            if drawn == variable:
                return [self._item(data, Fraction(row + 1), None) for row in range(self._outcomes)]
        mean, square = (self.suggested.get(f"E({variable}**{power})") for power in (1, 2))
        if self._outcomes == 2 and (mean is not None or square is not None):
            mean = mean or Fraction(0)
            spread = Fraction(1) if square is None else _root(max(square - mean**2, Fraction(0)))
            spread = Fraction(spread).limit_denominator(4)
            return [mean - spread, mean + spread]
        if any(given.left == E(variable) and given.right == 0 for given in self._facts.given):
            others = [Fraction(self._random.randint(0, 2)) for _outcome in range(self._outcomes - 1)]
            return sorted([*others, -sum(others, Fraction(0))])
        values = range(0, 5, 2) if self._largest <= 5 else range(-self._largest, self._largest)
        return [Fraction(value) for value in sorted(self._random.sample(values, self._outcomes))]

    def _mean(self, expr: sp.Expr, scope: Scope, drawn: Mapping[Hashable, int]) -> Any:
        try:
            return self.value(expr, scope, drawn)
        except _Undrawn as undrawn:
            [draw] = undrawn.args
        if len(drawn) == MAX_DRAWS:
            raise TooHard
        branches = (self._mean(expr, scope, {**drawn, draw: outcome}) for outcome in range(self._outcomes))
        return self._total(branches) * Fraction(1, self._outcomes)


@dataclass(frozen=True)
class _Dual:
    """value + slope*h, where h*h = 0: an exact derivative. The parts may be duals of lower levels."""

    level: int
    value: Any
    slope: Any

    def __add__(self, other: Any) -> "_Dual":
        level, a, b, c, d = self._aligned(other)
        return _Dual(level, a + c, b + d)

    def __mul__(self, other: Any) -> "_Dual":
        level, a, b, c, d = self._aligned(other)
        return _Dual(level, a * c, a * d + b * c)

    __radd__ = __add__
    __rmul__ = __mul__

    def _aligned(self, other: Any) -> tuple[int, Any, Any, Any, Any]:
        if not isinstance(other, _Dual) or other.level < self.level:
            return self.level, self.value, self.slope, other, Fraction(0)
        if other.level > self.level:
            return other._aligned(self)
        return self.level, self.value, self.slope, other.value, other.slope


def _holds(a: Fraction | float, relation: str, b: Fraction | float) -> bool | None:
    """Whether the comparison holds, or None if rounding could decide it."""
    left, right = Fraction(a), Fraction(b)
    is_exact = isinstance(a, Fraction) and isinstance(b, Fraction)
    if not is_exact and abs(left - right) * 1000 <= 1 + abs(left) + abs(right):
        return None
    return bool(COMPARISONS[relation](left, right))


def _root(square: Fraction) -> Any:
    """The square root: exact if it is rational, and else a float."""
    root = Fraction(math.isqrt(square.numerator), math.isqrt(square.denominator))
    return root if root * root == square else math.sqrt(square)


def _decimal(value: Fraction | float, digits: int) -> str:
    fraction = Fraction(value)
    if bits(fraction) < 50:
        return str(fraction)
    return f"{Decimal(fraction.numerator) / Decimal(fraction.denominator):.{digits}g}"

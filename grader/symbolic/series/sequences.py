"""Proofs about a whole sequence: bisection covers the first terms, and an expansion covers all the rest."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp

from grader.symbolic.series import expansions, intervals, numbers, scales
from grader.symbolic.series.evaluation import Unsupported, evaluate
from grader.symbolic.series.expansions import Tail, Value
from grader.symbolic.series.intervals import Undefined, Unknown
from grader.symbolic.series.scales import Scale
from grader.symbolic.syntax import intended_fraction

# Work is limited by counts, never by the clock, so that load changes no verdict.
STARTS = (8, 64, 2**9, 2**12, 2**16, 2**32, 2**64, 2**256, 2**1024)
ORDERS = (0, 1, 4)
MAX_NODES = 200
MAX_PERIOD = 60
BISECTION_BUDGET = 15_000  # nodes evaluated
EXPANSION_BUDGET = 3_000
MAX_DEGREE = 40  # of a formula that SymPy is asked to factor


@dataclass(frozen=True)
class Flaw:
    """A term that is not a positive number. `sign` is 0 or -1, or None if it has no finite real value."""

    index: int
    sign: int | None


class Sequence:
    """The terms of `formula` at k = 1, 2, 3, ... Each answer is proved, or else it is None.

    `is_positive` says whether every term is finite and positive; when it is False, `flaw` is one that is
    not, and nothing else is known. `unsupported` names a part of the formula that stopped the analysis.
    """

    def __init__(self, formula: sp.Expr, k: sp.Symbol) -> None:
        self.is_positive: bool | None = None
        self.flaw: Flaw | None = None
        self.unsupported: str | None = None
        self._formula, self._k = formula, k
        self._size = sum(1 for _ in sp.preorder_traversal(formula))
        self._bisections = BISECTION_BUDGET // self._size
        self._expansions = EXPANSION_BUDGET // self._size
        self._skipped_terms = False
        # In each residue class, the terms lie between two positive multiples of that class's scale.
        self._scales: list[Scale] = []
        if self._size <= MAX_NODES:
            try:
                self._analyse(_without_ripple(formula, k))
            except Unsupported as part:
                self.unsupported = str(part)

    def sum_converges(self, power: int = 1) -> bool | None:
        """Whether the sum of the terms, each raised to this positive power, is finite."""
        return self._every_scale(lambda scale: scales.is_summable(scales.power(scale, Fraction(power))))

    def tends_to_zero(self) -> bool | None:
        return self._every_scale(lambda scale: scales.trend(scale) < 0)

    def is_constant_over_k(self) -> bool | None:
        if self.flaw or self.unsupported or self._size > MAX_NODES:
            return None
        product = self._formula * self._k
        if not product.has(self._k):
            return True
        if self._every_scale(lambda scale: not scales.trend(scales.multiply(scale, scales.LINEAR))) is False:
            return False
        try:
            return _is_constant(product, self._k)
        except Unsupported:
            return None

    def _every_scale(self, test: Callable[[Scale], bool]) -> bool | None:
        try:
            return all(map(test, self._scales)) if self._scales else None
        except Unknown:
            return None

    def _analyse(self, formula: sp.Expr) -> None:
        periods = sorted({1, _period(formula)})
        for low, start in zip((1, *STARTS), STARTS, strict=False):
            if flaw := self._find_flaw(formula, low, start - 1):
                self.is_positive, self.flaw = False, flaw
                return
            for period in periods:
                with suppress(Unknown):
                    tails = [(start, period, residue) for residue in range(period)]
                    self._scales = [self._positive_scale(formula, *tail) for tail in tails]
                    self.is_positive = None if self._skipped_terms else True
                    return

    def _find_flaw(self, formula: sp.Expr, low: int, high: int) -> Flaw | None:
        ranges = [(low, high)]
        while ranges:
            low, high = ranges.pop()
            self._bisections -= 1
            if low == high or self._bisections < 0:
                self._skipped_terms |= low < high
                if flaw := self._flaw_at(formula, high):
                    return flaw
                continue
            with suppress(Unknown):
                if expansions.signs(evaluate(formula, {self._k: intervals.between(low, high)}))[0] > 0:
                    continue
            middle = math.isqrt(low * high)
            if high < 2**intervals.PRECISION or high > 2 * low:
                ranges += [(middle + 1, high), (low, middle)]
            else:  # intervals cannot tell neighbours apart here
                self._skipped_terms = True
                ranges.append((high, high))
        return None

    def _flaw_at(self, formula: sp.Expr, index: int) -> Flaw | None:
        try:
            sign = expansions.sign(evaluate(formula, {self._k: Fraction(index)}))
        except Undefined:
            return Flaw(index, None)
        except Unknown:
            self._skipped_terms = True
            return None
        return None if sign > 0 else Flaw(index, sign)

    def _positive_scale(self, formula: sp.Expr, start: int, period: int, residue: int) -> Scale:
        for order in ORDERS:
            self._expansions -= 1
            if self._expansions < 0:
                break
            with suppress(Unknown):
                k = expansions.variable(Tail(start, order, period, residue))
                scale, coefficient = expansions.leading(evaluate(formula, {self._k: k}))
                if numbers.sign(coefficient) > 0 and numbers.enclose(coefficient).is_bounded:
                    return scale
        raise Unknown


def _period(formula: sp.Expr) -> int:
    """A number of residue classes in which periodic parts are likely to be constant. Any guess is sound."""
    period = 1
    for node in sp.preorder_traversal(formula):
        if isinstance(node, sp.Mod) and node.args[1].is_Integer:
            period = math.lcm(period, int(node.args[1]))
        elif isinstance(node, sp.Pow) and node.base.is_Number and node.base.is_negative:
            period = math.lcm(period, 2)
        elif isinstance(node, sp.sin | sp.cos) and node.has(sp.pi):
            period = math.lcm(period, 4)
    return period if period <= MAX_PERIOD else 1


def _without_ripple(formula: sp.Expr, k: sp.Symbol) -> sp.Expr:
    """The formula less one factor such as |sin k|, cos(k)² or 1 + sin k, which no interval keeps from 0.

    Such a factor changes no answer. As π is irrational it is never 0, and it is above half its maximum at
    indices with bounded gaps, on which a monotone series diverges if it does at all.
    """
    factors = sp.Mul.make_args(formula)
    for i, factor in enumerate(factors):
        if _is_ripple(factor, k):
            return sp.Mul(*factors[:i], *factors[i + 1 :], evaluate=False)
    return formula


def _is_ripple(factor: sp.Expr, k: sp.Symbol) -> bool:
    wave, exponent = factor.args if isinstance(factor, sp.Pow) else (factor, sp.S.One)
    if not (wave.has(sp.sin, sp.cos) and exponent.is_Number and exponent.is_positive and exponent.is_finite):
        return False
    if isinstance(wave, sp.Abs):
        wave = wave.args[0]
    elif isinstance(wave, sp.Add):
        level, swing = wave.as_coeff_Add()
        amplitude, wave = swing.as_coeff_Mul()
        if level != abs(amplitude):
            return False
    elif not exponent.is_even:
        return False
    if not isinstance(wave, sp.sin | sp.cos):
        return False
    phase, rest = wave.args[0].as_coeff_Add()
    frequency, variable = rest.as_coeff_Mul()
    return bool(variable == k and frequency.is_positive and (frequency + phase).is_positive)


def _is_constant(formula: sp.Expr, k: sp.Symbol) -> bool | None:
    def change(value: Value) -> int | None:
        with suppress(Unknown):
            first = evaluate(formula, {k: numbers.ONE})
            return expansions.sign(expansions.subtract(evaluate(formula, {k: value}), first))
        return None

    mentioned = sorted(int(n) for n in formula.atoms(sp.Rational, sp.Float) if 1 < n < STARTS[-1])
    if any(change(Fraction(index)) for index in (2, 3, 5, *mentioned, *STARTS)):
        return False
    for start in STARTS[:2]:
        head = [change(Fraction(index)) for index in range(2, start)]
        if any(head):
            return False
        if None not in head and change(expansions.variable(Tail(start, ORDERS[-1]))) == 0:
            return True
    return True if _degree(formula) <= MAX_DEGREE and not _cancelled(formula).has(k) else None


def _degree(node: sp.Basic) -> float:
    """A generous estimate of the degree of the formula once it is multiplied out."""
    if isinstance(node, sp.Pow) and node.exp.is_Rational:
        return _degree(node.base) * min(max(abs(int(node.exp.p)), int(node.exp.q)), MAX_DEGREE + 1)
    if node.is_Number:
        return 0.0 if abs(node) <= MAX_DEGREE else math.inf
    return max(1.0, sum(map(_degree, node.args)))


def _cancelled(formula: sp.Expr) -> sp.Expr:
    exact = {x: sp.Rational(intended_fraction(float(x))) for x in formula.atoms(sp.Float)}
    formula = sp.expand_func(formula.xreplace(exact).replace(sp.factorial, lambda n: sp.gamma(n + 1)))
    squares = {wave**2: 1 - sp.sin(wave.args[0]) ** 2 for wave in formula.atoms(sp.cos)}
    return sp.factor(formula.xreplace(squares), deep=True)

"""Asymptotic expansions with explicit error bounds, and the elementary functions on them.

An expansion is a sum of coefficients times falling scales, and is true at every k of its tail, not just in
the limit. An interval as a coefficient stands for some function of k that stays inside it, so only the last
coefficient need be one. For k >= 8, sqrt(k + 1) is k^(1/2) + [0.47, 0.5]·k^(-1/2).
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key

from grader.symbolic.series import intervals, numbers, scales
from grader.symbolic.series.intervals import Interval, Unknown
from grader.symbolic.series.numbers import MINUS_ONE, ONE, ZERO, Exact, Number
from grader.symbolic.series.scales import CONSTANT, LINEAR, Scale

MAX_TERMS = 6

Term = tuple[Scale, Number]


@dataclass(frozen=True)
class Tail:
    """The integers k >= start with k % period == residue, and the order at which Taylor series stop."""

    start: int
    order: int
    period: int = 1
    residue: int = 0


@dataclass(frozen=True)
class Expansion:
    terms: tuple[Term, ...]
    tail: Tail


Value = Number | Expansion


def variable(tail: Tail) -> Expansion:
    return Expansion(((LINEAR, ONE),), tail)


def leading(x: Value) -> Term:
    """x as a single term."""
    return _fold(x.terms, x.tail) if isinstance(x, Expansion) else (CONSTANT, x)


def bounds(x: Expansion) -> Number:
    scale, coefficient = leading(x)
    return numbers.multiply(coefficient, scales.bounds(scale, x.tail.start))


def signs(x: Value) -> tuple[int, int]:
    return numbers.signs(leading(x)[1])


def sign(x: Value) -> int:
    return numbers.sign(leading(x)[1])


def add(x: Value, y: Value) -> Value:
    if isinstance(x, Expansion):
        return _collect([*x.terms, *_terms(y)], x.tail)
    return add(y, x) if isinstance(y, Expansion) else numbers.add(x, y)


def multiply(x: Value, y: Value) -> Value:
    if isinstance(x, Expansion):
        terms = [(scales.multiply(s, t), numbers.multiply(c, d)) for s, c in x.terms for t, d in _terms(y)]
        return _collect(terms, x.tail)
    return multiply(y, x) if isinstance(y, Expansion) else numbers.multiply(x, y)


def negate(x: Value) -> Value:
    return multiply(MINUS_ONE, x)


def subtract(x: Value, y: Value) -> Value:
    return add(x, negate(y))


def power(x: Value, p: Value) -> Value:
    if not isinstance(x, Expansion) and not isinstance(p, Expansion):
        return numbers.power(x, p)
    if not isinstance(x, Expansion) or isinstance(p, Expansion | Interval):
        return exp(multiply(p, log(x)))
    exponent: Exact = p

    def coefficient(n: int, at: Number) -> Number:
        binomial: Number = Fraction(1, math.factorial(n))
        for i in range(n):
            binomial = numbers.multiply(binomial, numbers.add(exponent, Fraction(-i)))
        if binomial == ZERO:
            return ZERO
        return numbers.multiply(binomial, numbers.power(at, numbers.add(exponent, Fraction(-n))))

    scale, c = x.terms[0]
    lead = _collect([(scales.power(scale, exponent), numbers.power(c, exponent))], x.tail)
    return lead if len(x.terms) == 1 else multiply(lead, _taylor(coefficient, ONE, _relative_rest(x)))


def exp(x: Value) -> Value:
    if not isinstance(x, Expansion):
        return numbers.exp(x)
    large, centre, small = _split(x)
    scale = tuple((scales.as_basis(s), scales.exact(c)) for s, c in large)
    rest = _taylor(lambda n, at: _over_factorial(numbers.exp(at), n), centre, small)
    return multiply(_collect([(scale, ONE)], x.tail), rest)


def log(x: Value) -> Value:
    if not isinstance(x, Expansion):
        return numbers.log(x)

    def coefficient(n: int, at: Number) -> Number:
        if n == 0:
            return numbers.log(at)
        if numbers.sign(at) <= 0:
            raise Unknown
        return numbers.multiply(Fraction(-((-1) ** n), n), numbers.power(at, Fraction(-n)))

    scale, c = x.terms[0]
    for basis, _ in scale:
        scales.basis_bounds(basis, x.tail.start)  # each becomes a scale, so it has to be positive
    lead = _collect([*((scales.as_scale(b), rate) for b, rate in scale), (CONSTANT, numbers.log(c))], x.tail)
    return lead if len(x.terms) == 1 else add(lead, _taylor(coefficient, ONE, _relative_rest(x)))


def sin(x: Value) -> Value:
    if not isinstance(x, Expansion):
        return numbers.sin(x)

    def coefficient(n: int, at: Number) -> Number:
        shift = numbers.multiply(Fraction(n), numbers.right_angle())
        return _over_factorial(numbers.sin(numbers.add(at, shift)), n)

    large, centre, small = _split(x)
    if not large:
        return _taylor(coefficient, centre, small)
    turn = numbers.multiply(Fraction(4), numbers.right_angle())
    phase = fractional_part(multiply(x, numbers.power(turn, MINUS_ONE)))
    return sin(multiply(phase, turn)) if isinstance(phase, Fraction) else intervals.between(-1, 1)


def atan(x: Value) -> Value:
    if not isinstance(x, Expansion):
        return numbers.atan(x)

    def coefficient(n: int, at: Number) -> Number:
        angle = numbers.atan(at)
        if n == 0:
            return angle
        wave = numbers.sin(numbers.multiply(Fraction(n), numbers.add(angle, numbers.right_angle())))
        decay = numbers.power(numbers.add(ONE, numbers.power(at, Fraction(2))), Fraction(-n, 2))
        return numbers.multiply(Fraction(1, n), numbers.multiply(wave, decay))

    large, centre, small = _split(x)
    if not large:
        return _taylor(coefficient, centre, small)
    return subtract(multiply(Fraction(sign(x)), numbers.right_angle()), atan(power(x, MINUS_ONE)))


def absolute(x: Value) -> Value:
    scale, c = leading(x)
    low, high = numbers.signs(c)
    if low >= 0 or high <= 0:
        return x if low >= 0 else negate(x)
    size = intervals.absolute(numbers.enclose(c))
    return _collect([(scale, size)], x.tail) if isinstance(x, Expansion) else size


def minimum(x: Value, y: Value) -> Value:
    low, high = signs(subtract(x, y))
    if low >= 0 or high <= 0:
        return y if low >= 0 else x
    (s, c), (t, d) = leading(x), leading(y)
    if s != t:
        raise Unknown
    least = intervals.minimum(numbers.enclose(c), numbers.enclose(d))
    return _collect([(s, least)], x.tail) if isinstance(x, Expansion) else least


def floor(x: Value) -> Value:
    if not isinstance(x, Expansion):
        return numbers.floor(x)
    if scales.trend(x.terms[0][0]) <= 0:
        return numbers.floor(bounds(x))
    return subtract(x, fractional_part(x))


def fractional_part(x: Value) -> Value:
    if not isinstance(x, Expansion):
        whole = numbers.floor(x)
        if isinstance(whole, Fraction):
            return numbers.add(x, -whole)
        return intervals.between(0, 1)
    terms = dict(x.terms)
    slope, offset = terms.pop(LINEAR, ZERO), terms.pop(CONSTANT, ZERO)
    if isinstance(slope, Fraction) and isinstance(offset, Fraction):
        repeats_in_tail = not terms and (slope * x.tail.period).denominator == 1
        if repeats_in_tail:
            return (slope * x.tail.residue + offset) % 1
    return intervals.between(0, 1)


def _taylor(coefficient: Callable[[int, Number], Number], centre: Number, small: Value) -> Value:
    """f(centre + small) with Lagrange's remainder. `coefficient(n, x)` is f⁽ⁿ⁾(x)/n!."""
    if not isinstance(small, Expansion):
        return coefficient(0, numbers.add(centre, small))
    order = small.tail.order
    total: Value = coefficient(order, numbers.add(centre, bounds(small)))
    for n in reversed(range(order)):
        total = add(multiply(total, small), coefficient(n, centre))
    return total


def _over_factorial(x: Number, n: int) -> Number:
    return numbers.multiply(x, Fraction(1, math.factorial(n)))


def _split(x: Expansion) -> tuple[list[Term], Number, Value]:
    """The terms that grow, the constant, and the sum of those that tend to 0."""
    large = [term for term in x.terms if scales.trend(term[0]) > 0]
    small = [term for term in x.terms if scales.trend(term[0]) < 0]
    return large, dict(x.terms).get(CONSTANT, ZERO), _collect(small, x.tail)


def _relative_rest(x: Expansion) -> Value:
    """The ε for which x is its first term times 1 + ε."""
    (scale, c), *rest = x.terms
    inverse = numbers.power(c, MINUS_ONE)
    return _collect([(scales.divide(s, scale), numbers.multiply(d, inverse)) for s, d in rest], x.tail)


def _terms(x: Value) -> tuple[Term, ...]:
    return x.terms if isinstance(x, Expansion) else ((CONSTANT, x),)


def _collect(terms: Iterable[Term], tail: Tail) -> Value:
    sums: dict[Scale, Number] = {}
    for scale, c in terms:
        sums[scale] = numbers.add(sums[scale], c) if scale in sums else c
    kept = [(scale, c) for scale, c in sums.items() if numbers.signs(c) != (0, 0)]
    by_growth = cmp_to_key(scales.compare)
    kept.sort(key=lambda term: by_growth(term[0]), reverse=True)
    for i, (_, c) in enumerate(kept):
        if isinstance(c, Interval) or i == MAX_TERMS - 1:
            kept[i:] = [_fold(tuple(kept[i:]), tail)]
            break
    if not kept:
        return ZERO
    return kept[0][1] if len(kept) == 1 and kept[0][0] == CONSTANT else Expansion(tuple(kept), tail)


def _fold(terms: tuple[Term, ...], tail: Tail) -> Term:
    """Falling terms as one term on the scale of the first."""
    scale, total = terms[-1]
    for larger, c in reversed(terms[:-1]):
        ratio = scales.bounds(scales.divide(scale, larger), tail.start)
        scale, total = larger, numbers.add(c, numbers.multiply(total, ratio))
    return scale, total

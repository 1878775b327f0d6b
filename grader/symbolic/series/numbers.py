"""Real numbers that stay exact while that is cheap, and become intervals when it is not.

SymPy's own numbers will not do: it works out 12**(5000001/10**7) digit by digit.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache, reduce

import sympy as sp

from grader.symbolic.series import intervals
from grader.symbolic.series.intervals import Interval, Undefined, Unknown

MAX_BITS = 8192
MAX_TERMS = 6
ZERO, HALF, ONE, MINUS_ONE = Fraction(0), Fraction(1, 2), Fraction(1), Fraction(-1)


@dataclass(frozen=True)
class NamedValue:
    """A function's value at exact arguments, such as log(2): known by name, and by an interval around it."""

    function: str = field(hash=False)  # hashing a string would make the order of sets differ between runs
    arguments: tuple["Exact", ...]
    bounds: Interval = field(compare=False)


Product = frozenset[tuple[NamedValue, int]]


@dataclass(frozen=True)
class Combination:
    """A sum of fractions times powers of atoms, so that log(2) - log(2) is 0 and log(8)/log(2) is 3."""

    terms: frozenset[tuple[Product, Fraction]]

    @cached_property
    def bounds(self) -> Interval:
        terms = (
            reduce(intervals.multiply, (intervals.integer_power(a.bounds, n) for a, n in atoms), enclose(c))
            for atoms, c in self.terms
        )
        return reduce(intervals.add, terms)


Exact = Fraction | Combination
Number = Fraction | Combination | Interval


@lru_cache
def constant(name: str) -> Number:
    return _atom(name, intervals.constant(name))


def enclose(x: Number) -> Interval:
    if isinstance(x, Interval):
        return x
    return x.bounds if isinstance(x, Combination) else intervals.between(x, x)


def signs(x: Number) -> tuple[int, int]:
    """The least and the greatest sign that x can have."""
    if isinstance(x, Interval | Combination):
        return enclose(x).signs
    only = (x.numerator > 0) - (x.numerator < 0)
    return only, only


def sign(x: Number) -> int:
    low, high = signs(x)
    if low != high:
        raise Unknown
    return low


def add(x: Number, y: Number) -> Number:
    if isinstance(x, Interval) or isinstance(y, Interval):
        return intervals.add(enclose(x), enclose(y))
    if isinstance(x, Combination) or isinstance(y, Combination):
        return _collect([*_terms(x), *_terms(y)])
    return _limited(x + y)


def multiply(x: Number, y: Number) -> Number:
    if isinstance(x, Interval) or isinstance(y, Interval):
        return intervals.multiply(enclose(x), enclose(y))
    if isinstance(x, Combination) or isinstance(y, Combination):
        return _collect((_merge(a, b), c * d) for a, c in _terms(x) for b, d in _terms(y))
    return _limited(x * y)


def power(x: Number, p: Number) -> Number:
    if x == ONE or p == ZERO:
        return ONE
    if x == ZERO:
        if sign(p) < 0:
            raise Undefined
        return ZERO if sign(p) else ONE
    if not isinstance(p, Fraction):
        return exp(multiply(p, log(x))) if signs(x)[0] > 0 else intervals.power(enclose(x), enclose(p))
    if p.denominator == 1:
        return _integer_power(x, p.numerator)
    if signs(x)[1] < 0:
        raise Undefined
    if isinstance(x, Fraction) and p.denominator <= 16:
        (top, top_exact), (bottom, bottom_exact) = (
            sp.integer_nthroot(part, p.denominator) for part in x.as_integer_ratio()
        )
        if top_exact and bottom_exact:
            return _integer_power(Fraction(int(top), int(bottom)), p.numerator)
    return _atom("power", intervals.power(enclose(x), enclose(p)), x, p)


def exp(x: Number) -> Number:
    if x == ZERO:
        return ONE
    match _spelled_out(x):
        case [(c, [(NamedValue("log", (base,)), 1)])]:
            return power(base, c)
    return _atom("exp", intervals.exp(enclose(x)), x)


def log(x: Number) -> Number:
    if isinstance(x, Fraction) and x > 0:
        return add(_log_of_integer(x.numerator), multiply(MINUS_ONE, _log_of_integer(x.denominator)))
    match _spelled_out(x):
        case [(1, [(NamedValue("exp", (argument,)), n)])]:
            return multiply(Fraction(n), argument)
    return _atom("log", intervals.log(enclose(x)), x)


def sin(x: Number) -> Number:
    quarter_turns = multiply(x, power(right_angle(), MINUS_ONE))
    if isinstance(quarter_turns, Fraction) and quarter_turns.denominator == 1:
        return (ZERO, ONE, ZERO, MINUS_ONE)[quarter_turns.numerator % 4]
    return _atom("sin", intervals.sin(enclose(x)), x)


def atan(x: Number) -> Number:
    return ZERO if x == ZERO else _atom("atan", intervals.atan(enclose(x)), x)


def floor(x: Number) -> Number:
    return Fraction(math.floor(x)) if isinstance(x, Fraction) else intervals.floor(enclose(x))


def right_angle() -> Number:
    return multiply(HALF, constant("pi"))


def _integer_power(x: Number, n: int) -> Number:
    if isinstance(x, Fraction) and (_bits(x) * abs(n) <= MAX_BITS or x == MINUS_ONE):
        return x**n
    if isinstance(x, Combination) and len(x.terms) == 1 and (n > 0 or sign(x)):
        [(atoms, c)] = x.terms
        if _bits(c) * abs(n) <= MAX_BITS:
            return _collect([(frozenset((atom, m * n) for atom, m in atoms), c**n)])
    return _atom("power", intervals.integer_power(enclose(x), n), x, Fraction(n))


@lru_cache(maxsize=1024)
def _log_of_integer(n: int) -> Number:
    if n == 1:
        return ZERO
    base, exponent = map(int, (n.bit_length() <= 64 and sp.perfect_power(n)) or (n, 1))
    logarithm = _atom("log", intervals.log(intervals.between(base, base)), Fraction(base))
    return multiply(Fraction(exponent), logarithm)


def _atom(function: str, bounds: Interval, *arguments: Number) -> Number:
    exact = tuple(argument for argument in arguments if not isinstance(argument, Interval))
    if len(exact) < len(arguments):
        return bounds
    return _collect([(frozenset({(NamedValue(function, exact, bounds), 1)}), ONE)])


def _spelled_out(x: Number) -> list[tuple[Fraction, list[tuple[NamedValue, int]]]]:
    """The terms of a symbolic number as lists, which patterns can match."""
    return [(c, list(atoms)) for atoms, c in x.terms] if isinstance(x, Combination) else []


def _terms(x: Exact) -> Iterable[tuple[Product, Fraction]]:
    return x.terms if isinstance(x, Combination) else [(frozenset(), x)]


def _merge(a: Product, b: Product) -> Product:
    powers = dict(a)
    for atom, n in b:
        powers[atom] = powers.get(atom, 0) + n
    return frozenset((atom, n) for atom, n in powers.items() if n)


def _collect(terms: Iterable[tuple[Product, Fraction]]) -> Number:
    sums: dict[Product, Fraction] = {}
    for atoms, c in terms:
        sums[atoms] = sums[atoms] + c if atoms in sums else c
    sums = {atoms: c for atoms, c in sums.items() if c}
    if not any(sums):
        return _limited(sums.get(frozenset(), ZERO))
    total = Combination(frozenset(sums.items()))
    return total if len(sums) <= MAX_TERMS and max(map(_bits, sums.values())) <= MAX_BITS else total.bounds


def _limited(x: Fraction) -> Number:
    return x if _bits(x) <= MAX_BITS else enclose(x)


def _bits(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())

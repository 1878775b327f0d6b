"""Orders of growth, such as 1/(k·log(k)²), 2^-k or k^-k, which can be multiplied and compared.

A scale is exp(c₁·b₁ + c₂·b₂ + ...), written as the pairs (b, c) with the fastest b first. Each basis b tends
to infinity. It is either a depth n, for log applied n times to k, or else another scale. So k^p is
((1, p),), log(k) is ((2, 1),) and exp(-k) is ((0, -1),).
"""

from fractions import Fraction
from functools import cmp_to_key, lru_cache

from grader.symbolic.series import intervals, numbers
from grader.symbolic.series.intervals import Interval, Unknown
from grader.symbolic.series.numbers import MINUS_ONE, ONE, ZERO, Exact, Number

Scale = tuple[tuple["Basis", Exact], ...]
Basis = int | Scale

CONSTANT: Scale = ()
LINEAR: Scale = ((1, ONE),)


def as_scale(basis: Basis) -> Scale:
    return ((basis + 1, ONE),) if isinstance(basis, int) else basis


def as_basis(scale: Scale) -> Basis:
    match scale:
        case ((int(depth), exponent),) if depth > 0 and exponent == ONE:
            return depth - 1
    return scale


def exact(exponent: Number) -> Exact:
    if isinstance(exponent, Interval):
        raise Unknown
    return exponent


def multiply(s: Scale, t: Scale) -> Scale:
    if not s or not t:
        return s or t
    exponents = dict(s)
    for basis, c in t:
        exponents[basis] = exact(numbers.add(exponents[basis], c)) if basis in exponents else c
    bases = sorted(exponents, key=cmp_to_key(_compare_bases), reverse=True)
    return tuple((basis, exponents[basis]) for basis in bases if exponents[basis] != ZERO)


def power(s: Scale, p: Exact) -> Scale:
    return CONSTANT if p == ZERO else tuple((basis, exact(numbers.multiply(c, p))) for basis, c in s)


def divide(s: Scale, t: Scale) -> Scale:
    return multiply(s, power(t, MINUS_ONE))


def trend(s: Scale) -> int:
    """1 if the scale tends to infinity, -1 if it tends to 0, and 0 if it is constant."""
    direction = numbers.sign(s[0][1]) if s else 0
    if s and not direction:
        raise Unknown
    return direction


@lru_cache(maxsize=4096)
def compare(s: Scale, t: Scale) -> int:
    return trend(divide(s, t))


def is_summable(s: Scale) -> bool:
    """Bertrand's test: compare with 1/k, then with 1/(k·log k), and so on until a power separates them."""
    depth = 0
    while True:
        s = multiply(s, as_scale(depth))
        depth += 1
        if not s or _compare_bases(s[0][0], depth) >= 0:
            return trend(s) < 0


@lru_cache(maxsize=4096)
def bounds(s: Scale, start: int) -> Interval:
    """An interval that holds the scale's value at every k >= start."""
    if not s:
        return numbers.enclose(ONE)
    (fastest, rate), *others = s
    total = numbers.enclose(rate)
    for basis, c in others:
        total = intervals.add(total, intervals.multiply(numbers.enclose(c), _ratio(basis, fastest, start)))
    return intervals.exp(intervals.multiply(total, basis_bounds(fastest, start)))


@lru_cache(maxsize=1024)
def basis_bounds(basis: Basis, start: int) -> Interval:
    """As `bounds`. It raises Unknown unless an iterated logarithm is positive from `start` on."""
    if not isinstance(basis, int):
        return bounds(basis, start)
    values = intervals.log(basis_bounds(basis - 1, start)) if basis else intervals.between(start, start)
    if values.signs[0] <= 0:
        raise Unknown
    return intervals.at_least(values)


def _ratio(slow: Basis, fast: Basis, start: int) -> Interval:
    if not (isinstance(slow, int) and isinstance(fast, int)):
        return bounds(divide(as_scale(slow), as_scale(fast)), start)
    # With x for the faster, the ratio lies in (0, log(x)/x]. That bound is below 3/8, and falls from e on.
    basis_bounds(slow, start)
    least = basis_bounds(fast, start).low
    x = Interval(least, least)
    if numbers.signs(numbers.add(x, Fraction(-3)))[0] < 0:
        return intervals.between(0, Fraction(3, 8))
    return intervals.from_zero_to(intervals.multiply(intervals.log(x), intervals.integer_power(x, -1)))


def _compare_bases(a: Basis, b: Basis) -> int:
    return b - a if isinstance(a, int) and isinstance(b, int) else compare(as_scale(a), as_scale(b))

"""Interval arithmetic, rounded outwards, at a cost that does not grow with the size of the numbers."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from mpmath import libmp
from mpmath.libmp import libmpi

PRECISION = 128  # bits
_MAX_EXP_ARGUMENT = libmp.from_man_exp(1, 1100)

Endpoint = tuple[int, int, int, int]  # mpmath's raw float, whose exponent cannot overflow


class Unknown(Exception):
    """What is known of a value is too little to go on."""


class Undefined(Unknown):
    """An operation has no finite real result."""


class Interval(NamedTuple):
    """Some real number between two ends. An infinite end means that no bound is known."""

    low: Endpoint
    high: Endpoint

    @property
    def signs(self) -> tuple[int, int]:
        return libmp.mpf_sign(self.low), libmp.mpf_sign(self.high)

    @property
    def is_bounded(self) -> bool:
        return bool(self.low != libmp.fninf and self.high != libmp.finf)


@lru_cache(maxsize=1024)
def between(low: Fraction | int, high: Fraction | int) -> Interval:
    return Interval(
        libmp.from_rational(low.numerator, low.denominator, PRECISION, libmp.round_floor),
        libmp.from_rational(high.numerator, high.denominator, PRECISION, libmp.round_ceiling),
    )


def constant(name: str) -> Interval:
    """The constant that mpmath knows by this name."""
    digits = getattr(libmp, f"mpf_{name}")
    return Interval(digits(PRECISION, libmp.round_floor), digits(PRECISION, libmp.round_ceiling))


def at_least(x: Interval) -> Interval:
    return Interval(x.low, libmp.finf)


def from_zero_to(x: Interval) -> Interval:
    return Interval(libmp.fzero, x.high)


def add(x: Interval, y: Interval) -> Interval:
    return Interval(*libmpi.mpi_add(x, y, PRECISION))


def multiply(x: Interval, y: Interval) -> Interval:
    return Interval(*libmpi.mpi_mul(x, y, PRECISION))


def absolute(x: Interval) -> Interval:
    return Interval(*libmpi.mpi_abs(x, PRECISION))


def minimum(x: Interval, y: Interval) -> Interval:
    return Interval(_smaller(x.low, y.low), _smaller(x.high, y.high))


def integer_power(x: Interval, n: int) -> Interval:
    low, high = x.signs
    if n.bit_length() > PRECISION or (n < 0 and low <= 0 <= high):
        raise Unknown
    return Interval(*libmpi.mpi_pow_int(x, n, PRECISION))


def power(x: Interval, p: Interval) -> Interval:
    low, _ = x.signs
    if low < 0 or (low == 0 and p.signs[0] <= 0):
        raise Unknown
    return exp(multiply(p, Interval(*libmpi.mpi_log(x, PRECISION))))


def exp(x: Interval) -> Interval:
    limit = _MAX_EXP_ARGUMENT
    low, high = _smaller(x.low, limit), libmp.mpf_neg(_smaller(libmp.mpf_neg(x.high), limit))
    if libmp.mpf_lt(low, libmp.mpf_neg(limit)):
        low = libmp.fninf
    if libmp.mpf_gt(high, limit):
        high = libmp.finf
    return Interval(*libmpi.mpi_exp((low, high), PRECISION))


def log(x: Interval) -> Interval:
    low, high = x.signs
    if low <= 0:
        raise Undefined if high <= 0 else Unknown
    return Interval(*libmpi.mpi_log(x, PRECISION))


def sin(x: Interval) -> Interval:
    return Interval(*libmpi.mpi_sin(x, PRECISION)) if _resolves_units(x) else between(-1, 1)


def atan(x: Interval) -> Interval:
    return Interval(*libmpi.mpi_atan(x, PRECISION))


def floor(x: Interval) -> Interval | Fraction:
    low, high = libmp.mpf_floor(x.low), libmp.mpf_floor(x.high)
    return Fraction(int(libmp.to_int(low))) if low == high and _resolves_units(x) else Interval(low, high)


def _smaller(a: Endpoint, b: Endpoint) -> Endpoint:
    return a if libmp.mpf_lt(a, b) else b


def _resolves_units(x: Interval) -> bool:
    return x.is_bounded and all(exponent + bits < PRECISION for _, _, exponent, bits in x)

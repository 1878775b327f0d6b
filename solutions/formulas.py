"""The checks of exercises that work out a formula. Their edge cases are written here, so that no exercise lists any."""

import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from grader.checks import Array, Call, Check, agrees, exact, long_run
from grader.checks.derived import Compare
from solutions.setups import (
    LONG,
    LONG_RUN,
    LONG_SAMPLES,
    MANY,
    NUMBERS,
    PAIRS,
    TRIPLE,
    VECTORS,
    Setup,
    long_samples,
)

Material = TypeVar("Material")


@dataclass(frozen=True)
class Operands:
    """What one case of a formula is made from. A formula takes as many of the points as it needs, in order."""

    points: tuple[Any, Any, Any, Any]  # numbers, or vectors of one length. The last two differ, unless the second is 0
    count: int  # from 1 up
    factor: float  # positive

    @classmethod
    def example(cls, first: Any, second: Any, count: int) -> "Operands":
        """The last two points are about as far apart as the second is long, so that tiny cases stay tiny.

        They are far enough from 0 that np.allclose then takes them for equal.
        """
        third = np.linspace(8, 0, len(first)) if np.ndim(first) else 4
        # A short binary fraction, and in tiny cases along an axis: then even the points' squares and lengths are exact.
        gap = (1.5 * second * 2**16 + 0.5) // 1 / 2**16
        return cls((first, second, third, third - gap), count, 2.5)

    @classmethod
    def drawn(cls, s: Setup) -> "Operands":
        third = s.numbers()
        return cls((s.w1, s.numbers(), third, third + s.numbers()), s.n, s.n / 4)


# Each has the first two points, and the count.
NUMBER_EDGES = [
    (3, 10, 4),  # ints, and easy to work by hand
    (70.0, 2.5, 1),
    (1.0, -4.0, 2),
    (-9.0, -2.0, 20),
    (5.0, 0.0, 3),
    (2.0, 2.0, 3),
    (1.000005, 1.0, 3),  # np.isclose takes these for equal
    (3.0, 1e-5, 300),
    (0.0, 9.0, 5000),
    (0.0, 9.0, 200_000),
]
VECTOR_EDGES = [
    (np.array([8.0, 8.0]), np.array([3.0, -4.0]), 3),
    (np.array([3.0, -4.0]), np.array([0.0, 2.0]), 1),
    (np.array([3.0]), np.array([8.0]), 20),
    *((PAIRS[0], PAIRS[1], count) for count in (300, 5000, 200_000)),
    (np.array([3.0, -4.0]), np.array([1e-5, 0.0]), 2),
]


def formula_checks(
    compare: Compare, points: Sequence[str], *, count: str = "", factor: str = "", nonzero: bool = False
) -> list[Check]:
    """Checks of a formula in up to four points, a count and a factor, each given by its parameter's name.

    `nonzero` says that the docstring forbids a second point of 0.
    """

    def make(operands: Operands) -> Call:
        named = [*zip(points, operands.points, strict=False), (count, operands.count), (factor, operands.factor)]
        return Call(**{name: value for name, value in named if name})

    numbers, vectors = (
        [Operands.example(first, second, count) for first, second, count in edges if np.any(second) or not nonzero]
        for edges in (NUMBER_EDGES, VECTOR_EDGES)
    )
    return _numbers_and_vectors(make, compare, Operands.drawn, numbers, vectors)


def sample_checks(compare: Compare, parameter: str, *, slow: bool = False) -> list[Check]:
    """Checks of a formula in the rows of one array. If right code may be `slow` on many rows, those are a long run."""

    def make(rows: Array) -> Call:
        return Call(**{parameter: rows})

    numbers = [TRIPLE, TRIPLE[:1], TRIPLE * 1e-6, MANY]
    vectors = [PAIRS, PAIRS[:2], PAIRS[:1], PAIRS[:, :1]]
    if not slow:
        numbers.append(LONG_SAMPLES[0])
        vectors.append(long_samples(LONG, 2))
    checks = _numbers_and_vectors(make, compare, lambda s: s.samples(s.n), numbers, vectors)
    return [*checks, long_run(LONG_RUN, agrees(compare), [*map(make, LONG_SAMPLES)])] if slow else checks


def _numbers_and_vectors(
    make: Callable[[Material], Call],
    compare: Compare,
    draw: Callable[[Setup], Material],
    numbers: Iterable[Material],
    vectors: Iterable[Material],
) -> list[Check]:
    """Two checks against the reference, so that an answer which fails only on vectors earns half."""

    def calls(examples: Iterable[Material]) -> list[Call]:
        """A formula may use just a part of each example, so some calls would be repeats."""
        return [*{pickle.dumps(call): call for call in map(make, examples)}.values()]

    return [
        exact("Is right for numbers", agrees(compare), NUMBERS.map(draw).map(make), examples=calls(numbers)),
        exact("Is right for vectors", agrees(compare), VECTORS.map(draw).map(make), examples=calls(vectors)),
    ]

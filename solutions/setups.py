"""The numbers, step sizes and callbacks that this course's cases are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from hypothesis import strategies as st

from exercises.callbacks import Curve, Gradient, Observe, Stages, Step, Tape
from exercises.checks.paths import turning_points
from grader.checks import Array, Call, Rng, generators


@dataclass
class Setup:
    """The shape of one case. Its methods make up the numbers."""

    n: int
    step: Step | Stages
    d: int = 0  # 0 for numbers
    size: float = 1.0  # of the numbers
    start: float | Array | None = None
    at_rest: bool = False  # the first update moves nowhere, which tempts code to stop early
    rows: int = 4
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(6))

    def __post_init__(self) -> None:
        self.w1 = self.numbers() if self.start is None else self.start
        self.bend = 0.5 if self.size == 1 and not self.at_rest else 0.0
        self.coupling = 0.2 if self.d > 1 else 0.0

    def numbers(self, *rows: int) -> Any:
        """Short decimals, none of them zero: one point, or as many rows as asked."""
        shape = (*rows, self.d) if self.d else rows
        values = self.rng.integers(1, 90, shape) * self.rng.choice([-1, 1], shape) / 10 * self.size
        return values if shape else float(values)

    def samples(self, count: int) -> Array:
        values: Array = self.numbers(count)
        if self.at_rest:
            values[0] = self.w1
        return values

    def draw(self) -> Tape:
        return Tape(self.samples(self.n + 2))

    def noise(self) -> Tape:
        return Tape(self.samples(self.n + 2) - (self.w1 if self.at_rest else 0))

    def curve(self) -> Curve:
        return Curve(self.w1 if self.at_rest else self.numbers(), 0.8, self.bend, self.coupling)

    def level(self) -> Any:
        return 0 if self.at_rest else self.numbers()

    def observe(self) -> Observe:
        return Observe(self.curve(), self.noise())

    def gradient(self) -> Gradient:
        return Gradient(self.bend, self.coupling)

    def data(self) -> Array:
        """A row is repeated, when there are more than four."""
        data = self.samples(self.rows)
        if self.at_rest:
            data[:] = self.w1
        elif self.rows > 4:
            data[3] = data[1]
        return data

    def rows_alike(self) -> Array:
        """Data on which the path is the same whichever rows are drawn."""
        return self.data()[:1].repeat(self.rows, axis=0)

    def generator(self) -> Rng:
        return Rng(int(self.rng.integers(2**63)))


# Past the round numbers at which code tends to stop, wrap or forget (500 to 2,048), and yet short enough for
# code that recurses, prints or plots in each update. Updates of vectors cost more.
LONG, LONG_VECTORS = 2200, 1100


class LongSetup(Setup):
    """A long run that moves, settles on the root, rests there, and then wakes.

    While it rests, the step size, the gradient, the noise and the moves are all below 1e-12, so every rule for
    stopping early fires. Then the noise comes back, and leaves a stopped path behind. Without noise, steps of 3 do
    that. The run ends with tiny, large and ordinary steps, for floors and caps that act late.
    """

    def __init__(self, n: int, d: int = 0, *, noisy: bool = True) -> None:
        moving, waking, woken = turning_points(n)
        stages = {
            moving: Step(0.03, 0, 0.5),
            moving + 42: Step(0.5),
            waking: Step(1e-13),
            woken: Step(0.3 if noisy else 3),
            woken + 3: Step(1e-13),
            woken + 6: Step(1.5),
        }
        step = Stages((*stages.values(), Step(500, 0, 1)), tuple(stages))
        super().__init__(n, step, d, start=np.array([2.0, -1.5, 0.5])[:d] if d else 2.0, rows=2)
        self.bend = self.coupling = 0.0
        self.quiet = slice(moving, waking)

    def samples(self, count: int) -> Array:
        values = super().samples(count)
        values[self.quiet] = 0
        return values

    def curve(self) -> Curve:
        return Curve(np.zeros(self.d) if self.d else 0.0)

    def data(self) -> Array:
        """Every row is the root, so the path is the same whichever are drawn."""
        return np.zeros((self.rows, *np.shape(self.w1)))


class SimpleSetup(Setup):
    """Two updates to work by hand: g(w) = w - 10, the squared loss, round numbers, and no noise unless asked for."""

    def __init__(self, step: Step, d: int = 0, *, noisy: bool = False) -> None:
        super().__init__(2, step, d, start=np.array([20.0, 40.0]) if d else 20, rows=2)
        self.bend = self.coupling = 0.0
        self.noisy = noisy

    def samples(self, count: int) -> Array:
        values = np.array([[4.0, 16.0], [-6.0, 2.0], [18.0, 6.0], [2.0, -10.0]])[:count]
        return values if self.d else values[:, 0].copy()

    def curve(self) -> Curve:
        return Curve(10)

    def level(self) -> Any:
        return np.array([2.0, 6.0]) if self.d else 2

    def observe(self) -> Observe:
        return Observe(self.curve(), Tape(self.noise().values * self.noisy))


def long_samples(count: int, d: int = 0) -> Array:
    """Samples that drift upwards, then equal the mean so far, so that it stands still, and then jump."""
    samples: Array = Setup(count, Step(1), d).samples(count)
    moving = count * 12 // 25
    samples[:moving].T[...] += np.arange(moving) // 100
    samples[moving:-30] = np.average(samples[:moving], axis=0)
    samples[-30:] += 20
    return samples


LONG_RUN = "Stays right over a long run"
LONG_SAMPLES = long_samples(LONG), long_samples(LONG_VECTORS, d=2)
TRIPLE = np.array([2.0, 4.0, 9.5])
PAIRS = np.array([[1.0, 10.0], [2.0, 30.0], [6.5, 20.0]])
# Enough rows, some of them repeated or zero, to show a window, a set or a test of truth.
MANY = np.array([0.0, 3.0, 3.0, 0.0, *np.linspace(-20, 90, 116).round(1)])

Maker = Callable[[Setup], Call]

CONSTANT_STEPS = st.sampled_from([0.25, 0.1, 0.7, 0.9]).map(Step)
CHANGING_STEPS = st.builds(Step, st.sampled_from([1, 0.5, 1.5]), st.integers(1, 4), st.sampled_from([1, 0.6]))


def constant_step_examples() -> list[Setup]:
    return [Setup(3, Step(0.25), start=20), Setup(1, Step(0.3), rows=1)]


def changing_step_examples() -> list[Setup]:
    return [
        Setup(3, Step(1, 1, 1)),
        Setup(3, Step(2.5, 0, 1), rows=5),
        Setup(3, Step(1e-6, 1, 1), start=0),
        Setup(3, Step(1, 1, 1), at_rest=True),
        Setup(2, Step(1, 1, 1), size=1e5),
        Setup(3, Step(1, 1, 1), size=1e-8),
        Setup(3, Step(1, 0, 1)),
    ]


def vector_examples() -> list[Setup]:
    return [
        Setup(3, Step(1, 1, 1), d=2),
        Setup(2, Step(2.5, 0, 1), d=3, rows=3),
        Setup(3, Step(0.25), d=3, rows=5),
        Setup(1, Step(0.25), d=1),
        Setup(2, Step(1, 1, 1), d=2, rows=1),
    ]


def setups(
    steps: st.SearchStrategy[Step], dimensions: list[int], longest: int = 12
) -> st.SearchStrategy[Setup]:
    return st.builds(
        Setup, n=st.integers(2, longest), step=steps, d=st.sampled_from(dimensions), rng=generators()
    )


NUMBERS, VECTORS = setups(CONSTANT_STEPS, [0]), setups(CONSTANT_STEPS, [2, 3, 5])

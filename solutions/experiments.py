"""The checks of the exercises that draw at random, with the runs that show what they drew."""

from collections.abc import Callable

import numpy as np

from exercises.callbacks import Gradient, Step
from exercises.checks import comparison, sampling, square
from grader.checks import Array, Call, Check, Rng, agrees, exact, long_run, statistical
from solutions.loops import path_checks
from solutions.setups import (
    CHANGING_STEPS,
    CONSTANT_STEPS,
    LONG,
    LONG_RUN,
    LONG_VECTORS,
    NUMBERS,
    LongSetup,
    Setup,
    changing_step_examples,
    constant_step_examples,
    setups,
    vector_examples,
)

# No two batches of one or two of these have the same mean.
TELLTALE = np.array([1.0, 3.0, 9.0, 27.0])
# No two batches of one or two of these rows have their means equally far from the mean of all.
TELLTALE_ROWS = np.array([[-7.0, -6.0], [-6.0, -6.0], [4.0, -2.0], [-9.0, -6.0], [6.0, 3.0]])
# Rows on a line. Their mean lies a quarter of the way from one to the next, so their distances from it all differ.
SOME_ROWS, MANY_ROWS = (np.outer(places, [0.6, 0.8]) for places in ([*range(59), 104], [*range(999), 1249]))
RUNS, WIDE = 24, 60
PICKS = 600  # rows drawn in a run on larger data
LONG_DRAWS = "Draws fairly from the start of a long run to its end"


def fresh(rng: np.random.Generator) -> Rng:
    return Rng(int(rng.integers(2**63)))


def sampling_checks(*, m: int | None, updates: int) -> list[Check]:
    """`m` is None for a function that takes no batch size. Each of the runs has this many `updates`."""

    def case(s: Setup, data: Array) -> Call:
        """Across the cases, m is 1, N and sizes between."""
        batch = {"m": 1 if s.size > 1 else min(s.rows, 2 + (s.n + 1) % 2)} if m else {}
        return Call(grad=s.gradient(), data=data, w1=s.w1, step=s.step, n=s.n, **batch, rng=s.generator())

    def landing_on_batch_means(rng: np.random.Generator, data: Array, n: int, size: int) -> Call:
        batch = {"m": size} if m else {}
        return Call(grad=Gradient(), data=data, w1=0 * data[0], step=Step(1), n=n, **batch, rng=fresh(rng))

    def short_runs(rng: np.random.Generator) -> list[Call]:
        return [landing_on_batch_means(rng, TELLTALE, updates, m or 1) for _run in range(RUNS)]

    def one_long_run(rng: np.random.Generator) -> list[Call]:
        return [landing_on_batch_means(rng, TELLTALE, LONG, m or 1)]

    def on_larger_data(rng: np.random.Generator) -> list[Call]:
        size = 6 if m else 1
        some_rows = np.eye(WIDE) if m else np.arange(float(WIDE))[:, None]
        three_in_four_alike = np.eye(8)[np.where(np.arange(28) % 4, 0, 1 + np.arange(28) // 4)]
        return [
            landing_on_batch_means(rng, np.eye(WIDE), WIDE // size, size),
            landing_on_batch_means(rng, three_in_four_alike, 2 * WIDE // size, size),
            landing_on_batch_means(rng, np.eye(2).repeat(300, axis=0), 2 * WIDE // size, size),
            landing_on_batch_means(rng, some_rows, PICKS // size, size),
            landing_on_batch_means(rng, np.arange(float(LONG)), PICKS, 1),
        ]

    *short, long = path_checks(lambda s: case(s, s.rows_alike()), noisy=False)
    examples = [*constant_step_examples(), *changing_step_examples(), *vector_examples()]
    return [
        *short,
        exact(
            "Makes each update with a batch of the data's rows",
            sampling.some_batches_give_the_path,
            setups(CHANGING_STEPS, [0, 2, 3]).map(lambda s: case(s, s.data())),
            examples=[case(s, s.data()) for s in examples],
            count=2,
        ),
        long,
        statistical(
            "Gives every row and every batch its share", sampling.draws_uniformly, short_runs, weight=2
        ),
        statistical(
            "Draws independently, in each update and each run",
            sampling.draws_independently,
            short_runs,
            weight=2,
        ),
        statistical(
            "Draws fairly from larger data, and from rows that repeat",
            sampling.draws_fairly_from_larger_data,
            on_larger_data,
        ),
        statistical(LONG_DRAWS, sampling.draws_fairly_at_length, one_long_run, long_run=True),
    ]


def square_checks() -> list[Check]:
    def many_points(rng: np.random.Generator) -> list[Call]:
        return [Call(side=side, n=square.POINTS, rng=fresh(rng)) for side in (20, 20, 3, 0.5)]

    return [
        exact(
            "Gives n points inside the square",
            square.lies_in_the_square,
            NUMBERS.map(lambda s: Call(side=abs(s.w1), n=s.n, rng=s.generator())),
            examples=[
                Call(side=side, n=n, rng=Rng(n)) for side, n in [(20, 100), (3, 1), (0.5, 2), (5, 200)]
            ],
            simple=[Call(side=20, n=3, rng=Rng(1))],
            weight=0,
        ),
        statistical("Fills the square evenly", square.fills_the_square, many_points, weight=2),
        statistical(
            "Draws independently, point by point and run by run", square.draws_independently, many_points
        ),
    ]


def comparison_checks() -> list[Check]:
    def case(s: Setup, data: Array, sizes: tuple[int, ...] = (1, 4, 2)) -> Call:
        allowed = [size for size in sizes if size <= s.rows]
        return Call(data=data, w1=s.w1, step=s.step, n=s.n, sizes=allowed, rng=s.generator())

    def on(data: Callable[[Setup], Array], title: str, judge: Callable[..., None], weight: float) -> Check:
        examples = [
            Setup(3, Step(1, 1, 1), d=2),
            Setup(2, Step(2.5, 0, 1), d=3, rows=5),
            Setup(1, Step(0.25), d=1, rows=2),
        ]
        cases = setups(CHANGING_STEPS | CONSTANT_STEPS, [2, 3], longest=5).map(lambda s: case(s, data(s)))
        return exact(
            title, judge, cases, examples=[case(s, data(s)) for s in examples], count=2, weight=weight
        )

    def run(rng: np.random.Generator, data: Array, n: int, sizes: list[int]) -> Call:
        return Call(data=data, w1=np.zeros(2), step=Step(1), n=n, sizes=sizes, rng=fresh(rng))

    def short_runs(rng: np.random.Generator) -> list[Call]:
        return [run(rng, TELLTALE_ROWS, 40, [2, 1]) for _run in range(8)]

    def long_runs(rng: np.random.Generator) -> list[Call]:
        return [
            run(rng, TELLTALE_ROWS, LONG_VECTORS, [2]),
            *(run(rng, data, PICKS, [1]) for data in (SOME_ROWS, MANY_ROWS)),
        ]

    long = LongSetup(LONG_VECTORS, d=2, noisy=False)
    return [
        on(
            Setup.rows_alike,
            "Gives the right distances when all rows are alike",
            agrees(comparison.same_distances),
            1,
        ),
        on(
            Setup.data,
            "Gives the distances of a mini-batch path, for each size",
            comparison.some_batches_give,
            2,
        ),
        statistical("Draws its batches fairly and afresh", comparison.draws_fair_batches, short_runs),
        long_run(LONG_RUN, agrees(comparison.same_distances_at_length), [case(long, long.data(), (1,))]),
        statistical(LONG_DRAWS, comparison.draws_fairly_at_length, long_runs, long_run=True),
    ]

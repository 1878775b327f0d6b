"""Estimating a mean, one sample at a time.

Samples are the rows of an array of shape (N,) or (N, d). No function may change its arguments or keep
anything between calls.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exercises.callbacks import measure_storage, tabulate, take_all, take_from_stream, take_in_turns
from exercises.checks.points import same_mean, same_point
from exercises.checks.running_means import same_means_in_turns, same_means_yielded, stores_nothing
from exercises.checks.tracking import LAST_UPDATE, follows_a_jump
from grader.checks import Call, agrees, exact, exercise, long_run, mistake, right
from solutions.formulas import formula_checks, sample_checks
from solutions.loops import descent_checks, stale_iterate
from solutions.setups import LONG_RUN, LONG_SAMPLES, MANY, NUMBERS, PAIRS, TRIPLE, VECTORS

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


@exercise(
    points=2,
    checks=sample_checks(same_mean, "samples"),
    mistakes=[
        mistake("wrong axis", "axis=0", "", cause="Each row is one sample, so the mean has one entry for each column."),
        mistake("wrong axis", "axis=0", "axis=-1"),
        mistake("not divided", ".mean(", ".sum(", cause="That is the sum of the samples."),
        mistake("wrong count", "return sum(samples) / (len(samples) + 1)", cause="That is the sum divided by one more than the number of samples."),
        mistake("wrong count", "return sum(samples) / (len(samples) - 1)", cause="That is the sum divided by one less than the number of samples."),
    ],
    alternatives=[right("return sum(samples) / len(samples)"), right("axis=0)", "axis=0).tolist()")],
    hints=[
        "One sample is one row. What shape should the mean of five points in the plane have?",
        "Average down the rows, so that each column keeps a mean of its own.",
        "Add up the rows and divide by how many there are. NumPy's mean averages every entry unless you name an axis.",
    ],
)
def batch_mean(samples: Array) -> Point:
    """Return the mean of the rows of samples: a number for shape (N,), and an array for shape (N, d)."""
    return samples.mean(axis=0)


@exercise(
    points=3,
    checks=formula_checks(same_point, ["w", "x"], count="k"),
    mistakes=[
        mistake("k off by one", "/ k", "/ (k + 1)", cause="You weigh the new sample as one of k + 1. k already counts it."),
        mistake("wrong sign", "w - (w", "w + (w", cause="Your mean moves away from the new sample."),
        mistake("equal weights", "/ k", "/ 2", cause="The old mean stands for k - 1 samples, and the new sample for one."),
    ],
    alternatives=[right("return ((k - 1) * w + x) / k")],
    hints=[
        "If k - 1 samples have the mean w, what is their total?",
        "Recover the old total, and add the new sample. How many samples are there now?",
        "The new mean lies one k-th of the way from the old mean to the new sample. Check that k = 1 gives the sample.",
    ],
)
def update_mean(w: Point, x: Point, k: int) -> Point:
    """Return the mean of k samples, given the mean w of the first k - 1 and the k-th sample x.

    w and x are numbers, or arrays of one shape. k counts from 1. When k is 1, w may be any finite value.
    """
    return w - (w - x) / k


def listed(samples: Any) -> Call:
    return Call(samples=samples).through(take_all)


def streamed(samples: Array) -> Call:
    return Call(samples=samples).through(take_from_stream)


def in_turns(first: Any, second: Any) -> Call:
    return Call(first=first, second=second).through(take_in_turns)


@exercise(
    points=3,
    checks=[
        exact(
            "Yields the mean after each number",
            agrees(same_means_yielded),
            NUMBERS.map(lambda s: listed(s.samples(s.n))),
            examples=[listed([2, 4, 9, 2]), listed((7.5,)), listed(MANY)],
        ),
        exact(
            "Yields a new array after each vector",
            agrees(same_means_yielded),
            VECTORS.map(lambda s: listed(s.samples(s.n))),
            examples=[listed(list(PAIRS))],
        ),
        exact(
            "Keeps up with an endless stream",
            agrees(same_means_yielded),
            NUMBERS.map(lambda s: streamed(s.samples(s.n + 1))),
            examples=[streamed(MANY[:5]), streamed(PAIRS)],
            count=2,
        ),
        exact(
            "Keeps two iterators apart when both are in use",
            agrees(same_means_in_turns),
            VECTORS.map(lambda s: in_turns(s.samples(s.n + 2), s.samples(s.n))),
            examples=[
                in_turns([2, 4, 9, 1, 14], [100, 300]),
                in_turns(TRIPLE, TRIPLE),
                in_turns(PAIRS, -PAIRS),
            ],
            count=1,
        ),
        exact(
            "Stores none of the samples",
            stores_nothing,
            examples=[Call().through(partial(measure_storage, count=40, size=2000))],
            weight=0,
        ),
        long_run(LONG_RUN, agrees(same_means_yielded), [streamed(LONG_SAMPLES[0]), listed(LONG_SAMPLES[1])]),
    ],
    mistakes=[mistake("start counted as a sample", "=1", "=2", cause="Each mean is taken over one sample too many, as if there were a 0 before the first.")],
    hints=[
        "You need to remember only two things between samples. Which two did update_mean need?",
        "Go through the samples in one loop, counting from 1. A stream has no length, and cannot be made into a list.",
        "For each sample, count it, work out the new mean as a new value rather than in place, and yield it at once.",
    ],
)
def incremental_mean(samples: Iterable[Point]) -> Iterator[Point]:
    """Yield the mean so far after each sample.

    samples is any iterable of numbers or arrays, and may never end. So yield each mean before you take the
    next sample, and store neither samples nor old means. Never change a value that you have yielded.

    For the samples 2, 4, 9 it yields 2, 3, 5.
    """
    w = 0.0
    for k, x in enumerate(samples, start=1):
        w = w - (w - x) / k
        yield w


@exercise(
    points=3,
    checks=descent_checks(lambda s: Call(samples=s.samples(s.n), w1=s.w1, step=s.step)),
    mistakes=[stale_iterate("(w - x)", "(w1 - x)")],
    alternatives=[right("w - step(k) * (w - x)", "(1 - step(k)) * w + step(k) * x")],
    hints=[
        "With three samples, how many entries does the path have, and which is the first?",
        "Python numbers the rows from 0, but the updates are numbered from 1. The first row goes with step(1).",
        "Begin the path with w1. For each sample, move the latest entry towards it by the share step(k), and add the result as a new entry.",
    ],
)
def estimate_mean(samples: Array, w1: Point, step: Step) -> Array:
    """Return the path w_1, ..., w_{N+1} of

        w_{k+1} = w_k - step(k) * (w_k - x_k),    k = 1, ..., N,

    where x_k is the k-th of the N rows of samples. k counts from 1, and step(k) is positive and may exceed 1.
    w1 is a number (perhaps an int) or an array of shape (d,). The path starts with w1, and has shape (N+1,)
    or (N+1, d).
    """
    w = w1
    path = [w]
    for k, x in enumerate(samples, start=1):
        w = w - step(k) * (w - x)
        path.append(w)
    return np.array(path)


@exercise(
    points=2,
    checks=[
        exact(
            "Follows a jump, whenever it comes",
            follows_a_jump,
            examples=[Call().through(partial(tabulate, last=LAST_UPDATE))],
        )
    ],
    mistakes=[
        mistake("steps too small", "0.04", "1 / k"),
        mistake("steps too small", "0.04", "0.015"),
        mistake("steps too small", "0.04", "0.04 if k < 5000 else 0.001"),
        mistake("steps too large", "0.04", "0.1"),
        mistake("steps too large", "0.04", "k"),
        mistake("step not positive", "0.04", "0"),
        mistake("wrong type", "0.04", "lambda k: 0.04"),
    ],
    alternatives=[
        right("0.04", "0.016"),
        right("0.04", "0.095"),
        right("0.04", "max(1 / k, 0.03)"),
        right("return __import__('fractions').Fraction(1, 20) if k % 2 else np.float32(0.02)"),
    ],
    hints=[
        "With steps of 1/k, how much do 200 new samples weigh after 5,000 old ones?",
        "Try a step that does not shrink. Too small, and it still lags after 200 updates. Too large, and it jitters.",
        "With a constant step a, the gap left is 5 times (1 - a) to the power 200, and the variance is about a/(2 - a). Work out the gap squared plus the variance for several values of a.",
    ],
)
def tracking_step(k: int) -> float:
    """Return a positive step size for update k, with which estimate_mean follows a mean that jumps.

    The samples are independent, with variance 1, and the estimate starts at their mean. At some update
    between 1,000 and 5,000 the mean jumps by 5. Whichever update that is, 200 updates later the expected
    squared error must be below 0.05. Many answers are right.
    """
    return 0.04

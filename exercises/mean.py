"""Estimating a mean, one sample at a time.

Samples are the rows of an array of shape (N,) or (N, d). No function may change its arguments or keep
anything between calls.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


def batch_mean(samples: Array) -> Point:
    """Return the mean of the rows of samples: a number for shape (N,), and an array for shape (N, d)."""
    raise NotImplementedError


def update_mean(w: Point, x: Point, k: int) -> Point:
    """Return the mean of k samples, given the mean w of the first k - 1 and the k-th sample x.

    w and x are numbers, or arrays of one shape. k counts from 1. When k is 1, w may be any finite value.
    """
    raise NotImplementedError


def incremental_mean(samples: Iterable[Point]) -> Iterator[Point]:
    """Yield the mean so far after each sample.

    samples is any iterable of numbers or arrays, and may never end. So yield each mean before you take the
    next sample, and store neither samples nor old means. Never change a value that you have yielded.

    For the samples 2, 4, 9 it yields 2, 3, 5.
    """
    raise NotImplementedError


def estimate_mean(samples: Array, w1: Point, step: Step) -> Array:
    """Return the path w_1, ..., w_{N+1} of

        w_{k+1} = w_k - step(k) * (w_k - x_k),    k = 1, ..., N,

    where x_k is the k-th of the N rows of samples. k counts from 1, and step(k) is positive and may exceed 1.
    w1 is a number (perhaps an int) or an array of shape (d,). The path starts with w1, and has shape (N+1,)
    or (N+1, d).
    """
    raise NotImplementedError


def tracking_step(k: int) -> float:
    """Return a positive step size for update k, with which estimate_mean follows a mean that jumps.

    The samples are independent, with variance 1, and the estimate starts at their mean. At some update
    between 1,000 and 5,000 the mean jumps by 5. Whichever update that is, 200 updates later the expected
    squared error must be below 0.05. Many answers are right.
    """
    raise NotImplementedError

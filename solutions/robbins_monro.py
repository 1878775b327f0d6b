"""Finding a root of g from noisy observations.

Every function returns a path w_1, ..., w_{n+1}: it starts with w1, and has shape (n+1,) if w1 is a number
(perhaps an int), or (n+1, d) if w1 is an array of shape (d,). k counts from 1. step(k) takes one int, and is
positive and may exceed 1. No function may change its arguments or keep anything between calls.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


def robbins_monro(observe: Callable[[Point], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of

        w_{k+1} = w_k - step(k) * observe(w_k),    k = 1, ..., n.

    observe(w) is g(w) plus noise that is new at each call, so call it once for each update.

    For g(w) = w - 10 without noise, w1 = 20, step(k) = 0.5 and n = 3, the path is 20, 15, 12.5, 11.25.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * observe(w)
        path.append(w)
    return np.array(path)


def solve_level(observe: Callable[[Point], Point], c: Point, w1: Point, step: Step, n: int) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{n+1} that solves g(w) = c, for an increasing g.

    observe(w) is g(w) plus noise that is new at each call, so call it once for each update. c has the shape
    of w1. Update k uses step(k), for k = 1, ..., n.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * (observe(w) - c)
        path.append(w)
    return np.array(path)


def mean_by_rm(draw: Callable[[], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{n+1} for g(w) = w - E[X].

    E[X] is unknown, but draw() gives a new sample of X at each call. Update k uses step(k) and the k-th
    sample alone, for k = 1, ..., n.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * (w - draw())
        path.append(w)
    return np.array(path)


def projected_rm(
    observe: Callable[[Point], Point], w1: Point, step: Step, n: int, low: float, high: float
) -> Array:
    """Return the path of robbins_monro when each new iterate is clipped to [low, high].

    The next update starts from the clipped iterate. low and high are numbers that bound every coordinate,
    and w1 lies between them. Clipping rescues g(w) = w**3 - 5, whose iterates otherwise fly off.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = np.clip(w - step(k) * observe(w), low, high)
        path.append(w)
    return np.array(path)


def dvoretzky(noise: Callable[[], Point], w1: Point, alpha: Step, beta: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of the process in Dvoretzky's theorem,

        w_{k+1} = (1 - alpha(k)) * w_k + beta(k) * noise(),    k = 1, ..., n.

    noise() gives a new value at each call, so call it once for each update.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = (1 - alpha(k)) * w + beta(k) * noise()
        path.append(w)
    return np.array(path)

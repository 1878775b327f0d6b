"""Where stochastic approximation leads. These exercises are optional.

k counts from 1, and step(k) is the step size of update k. No function may change its arguments or keep
anything between calls.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]


def td_zero(
    transitions: Sequence[tuple[int, float, int | None]], v1: Array, gamma: float, step: Step
) -> Array:
    """Return the path v_1, ..., v_{n+1} of TD(0), which is Robbins-Monro on the Bellman equation.

    v1 holds a first guess of the value of each of S states. The k-th of the n transitions is (s, r, s_next):
    the walk left state s, earned r, and came to s_next, which is None if the episode ended. Update k changes
    the value of s alone:

        v(s) <- v(s) - step(k) * (v(s) - (r + gamma * v(s_next))),

    where the end of an episode has the value 0. The path starts with v1, and has shape (n+1, S).
    """
    path = [v1]
    for k, (s, r, s_next) in enumerate(transitions, start=1):
        v = path[-1].copy()
        target = r if s_next is None else r + gamma * v[s_next]
        v[s] -= step(k) * (v[s] - target)
        path.append(v)
    return np.array(path)


def running_quantile(samples: Array, q: float, w1: float, step: Step) -> Array:
    """Return the Robbins-Monro path w_1, ..., w_{N+1} for g(w) = P(X <= w) - q, whose root is the q-quantile.

    samples has shape (N,). Update k knows only whether the k-th sample is at most w_k: it observes 1 if so,
    and 0 if not, in place of the probability.
    """
    w = w1
    path = [w]
    for k, x in enumerate(samples, start=1):
        w = w - step(k) * (float(x <= w) - q)
        path.append(w)
    return np.array(path)


def polyak_average(path: Array) -> Array:
    """Return the averaged path, of the same shape: its k-th row is the mean of the first k rows of path."""
    return np.array([path[:k].mean(axis=0) for k in range(1, len(path) + 1)])

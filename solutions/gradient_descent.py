"""Minimising an expected loss, with true, stochastic and mini-batch gradients.

A path is w_1, ..., w_{n+1}: it starts with w1, and has shape (n+1,) if w1 is a number (perhaps an int), or
(n+1, d) if w1 is an array of shape (d,). k counts from 1. step(k) takes one int, and is positive and may
exceed 1. data has shape (N,) or (N, d), one sample a row, and rows may repeat.

grad(w, x) is the gradient of some loss for the sample x. Given a stack of samples, it returns one gradient a
row. It need not be linear in w or in x.

rng is a numpy.random.Generator. Calls with differently seeded generators must give independent results. No
function may change its other arguments or keep anything between calls.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]
Grad: TypeAlias = Callable[[Point, Point], Point]


def squared_loss_grad(w: Point, x: Point) -> Point:
    """Return the gradient in w of the loss ||w - x||**2 / 2.

    w and x are numbers, or arrays of shape (d,).
    """
    return w - x


def gradient_descent(true_grad: Callable[[Point], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of

        w_{k+1} = w_k - step(k) * true_grad(w_k),    k = 1, ..., n.

    Make all n updates, even if the path has stopped moving.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * true_grad(w)
        path.append(w)
    return np.array(path)


def sgd(grad: Grad, draw: Callable[[], Point], w1: Point, step: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of

        w_{k+1} = w_k - step(k) * grad(w_k, x_k),    k = 1, ..., n.

    draw() gives a new sample at each call, and x_k is the k-th.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * grad(w, draw())
        path.append(w)
    return np.array(path)


def batch_gd(grad: Grad, data: Array, w1: Point, step: Step, n: int) -> Array:
    """Return the path w_1, ..., w_{n+1} of batch gradient descent.

    Update k, for k = 1, ..., n, uses step(k) and the mean of grad(w_k, x) over all rows x of data.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        w = w - step(k) * grad(w, data).mean(axis=0)
        path.append(w)
    return np.array(path)


def sgd_on_data(grad: Grad, data: Array, w1: Point, step: Step, n: int, rng: np.random.Generator) -> Array:
    """Return the path w_1, ..., w_{n+1} of SGD on fixed data.

    Update k, for k = 1, ..., n, uses step(k) and the gradient for one row of data. Use rng to draw each row
    uniformly, and independently of the rows before it (with replacement).
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        row = rng.integers(len(data))
        w = w - step(k) * grad(w, data[row])
        path.append(w)
    return np.array(path)


def minibatch_gd(
    grad: Grad, data: Array, w1: Point, step: Step, n: int, m: int, rng: np.random.Generator
) -> Array:
    """Return the path w_1, ..., w_{n+1} of mini-batch gradient descent.

    Update k, for k = 1, ..., n, uses step(k) and the mean gradient over a batch of m rows of data, where
    1 <= m <= N. Use rng to draw each batch afresh, independently of the batches before it. A batch is either
    m independent uniform rows or a uniformly chosen subset of m rows: both are right.
    """
    w = w1
    path = [w]
    for k in range(1, n + 1):
        rows = rng.integers(len(data), size=m)
        w = w - step(k) * grad(w, data[rows]).mean(axis=0)
        path.append(w)
    return np.array(path)


def relative_error(noisy: Point, true: Point) -> float:
    """Return the relative error of a stochastic gradient, ||noisy - true|| / ||true||.

    Both are numbers, or arrays of shape (d,), and ||.|| is the Euclidean length. true is not zero, though its
    length may be as small as 1e-5.
    """
    return float(np.linalg.norm(noisy - true) / np.linalg.norm(true))


def relative_error_bound(noisy: Point, true: Point, w: Point, w_star: Point, c: float) -> float:
    """Return the bound on that relative error, ||noisy - true|| / (c * ||w - w_star||).

    c is a positive number. The others are numbers, or arrays of shape (d,), and w is not w_star, though
    the denominator may be as small as 1e-5.
    """
    return float(np.linalg.norm(noisy - true) / (c * np.linalg.norm(w - w_star)))


def sample_square(side: float, n: int, rng: np.random.Generator) -> Array:
    """Return n independent points, uniform on the square of this side that is centred on the origin.

    The result has shape (n, 2). side is a positive number. Draw the points with rng.
    """
    return rng.uniform(-side / 2, side / 2, size=(n, 2))


def compare_batch_sizes(
    data: Array, w1: Array, step: Step, n: int, sizes: Sequence[int], rng: np.random.Generator
) -> dict[int, Array]:
    """Run the lecture's experiment, and return a dict from each m in sizes to n + 1 distances.

    For each m (none above N), run minibatch_gd from w1 on the loss ||w - x||**2 / 2, with batches of m rows.
    The distances are the Euclidean ones from w_1, ..., w_{n+1} to the mean of data, which has shape (N, d).
    """
    distances = {}
    for m in sizes:
        path = minibatch_gd(squared_loss_grad, data, w1, step, n, m, rng)
        distances[m] = np.linalg.norm(path - data.mean(axis=0), axis=1)
    return distances

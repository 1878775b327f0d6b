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

from exercises import callbacks
from exercises.checks.points import same_length, same_point
from exercises.checks.sampling import GRADIENT_AT_MEAN
from grader.checks import Answer, Call, exercise, mistake, right
from solutions.experiments import comparison_checks, sampling_checks, square_checks
from solutions.formulas import formula_checks
from solutions.loops import (
    DESCENT_MISTAKES,
    DESCENT_STYLES,
    GRAD_MISTAKES,
    STAYS_AT_REST,
    descent_checks,
    loop_mistakes,
    loop_styles,
    step_mistakes,
)
from solutions.setups import LONG, Setup

Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Any  # a number, or a 1-D array of floats
Step: TypeAlias = Callable[[int], float]
Grad: TypeAlias = Callable[[Point, Point], Point]


@exercise(
    points=1,
    checks=formula_checks(same_point, ["w", "x"]),
    mistakes=[
        mistake("wrong sign", "w - x", "x - w", cause="That is the gradient in x. Differentiate in w."),
        mistake("doubled gradient", "w - x", "2 * (w - x)", cause="That is twice the gradient. The half in the loss cancels a 2."),
        mistake("halved gradient", "w - x", "(w - x) / 2", cause="That is half the gradient. Differentiating a square brings down a 2."),
        mistake("loss for gradient", "w - x", "(w - x) ** 2 / 2", cause="That is the loss itself, not its gradient."),
    ],
    hints=[
        "Begin with numbers: differentiate half of (w - x) squared with respect to w.",
        "The half cancels something. For vectors, the loss is a sum with one such term for each coordinate.",
        "The gradient is the vector that leads from the sample to w.",
    ],
)
def squared_loss_grad(w: Point, x: Point) -> Point:
    """Return the gradient in w of the loss ||w - x||**2 / 2.

    w and x are numbers, or arrays of shape (d,).
    """
    return w - x


@exercise(
    points=3,
    checks=descent_checks(
        lambda s: Call(true_grad=s.curve(), w1=s.w1, step=s.step, n=s.n),
        [Call(true_grad=callbacks.Identity(), w1=np.array([3.0, -4.0]), step=callbacks.Step(0.25), n=2)],
        noisy=False,
    ),
    alternatives=[right("from .robbins_monro import robbins_monro\nreturn robbins_monro(true_grad, w1, step, n)")],
    hints=[
        "The gradient points uphill. Which way do you want to go?",
        "This is Robbins-Monro without noise. What plays the part of the reading?",
        "Begin the path with w1. For k from 1 to n, take the gradient at the latest iterate, scale it by step(k), and subtract it.",
    ],
)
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


@exercise(
    points=4,
    checks=descent_checks(lambda s: Call(grad=s.gradient(), draw=s.draw(), w1=s.w1, step=s.step, n=s.n)),
    alternatives=[right("return gradient_descent(lambda w: grad(w, draw()), w1, step, n)")],
    hints=[
        "What differs from gradient_descent? Only where the gradient comes from.",
        "Every update needs a new sample, and must use grad, since the loss may be any loss.",
        "In each update, draw once, take the gradient at the latest iterate for that sample, and step against it.",
    ],
)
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


def batch_case(s: Setup, grad: Grad | None = None) -> Call:
    return Call(grad=grad or s.gradient(), data=s.data(), w1=s.w1, step=s.step, n=s.n)


def epochs(old: str, new: str) -> Answer:
    cause = (
        "Each of your updates runs through all the data, and moves w several times on the way. "
        "One update is one move."
    )
    return mistake("epoch for each update", old, new, cause=cause)


LARGE_BATCHES = [
    # Without a coupling, which would double the cost of a loop over the rows.
    *(batch_case(Setup(1, callbacks.Step(0.5), d, rows=LONG), callbacks.Gradient(0.5)) for d in (0, 2)),
    # The long runs have rows that are all alike.
    batch_case(Setup(550, callbacks.Step(0.05, 1, 0.3), rows=3)),
]
SUM_FOR_MEAN = mistake("sum for mean", ".mean(", ".sum(", cause="Each update moves by the sum of the gradients, not by their mean.")


@exercise(
    points=3,
    checks=descent_checks(batch_case, LARGE_BATCHES, noisy=False),
    mistakes=[
        SUM_FOR_MEAN,
        mistake("gradient at the mean", "data).mean(axis=0)", "data.mean(axis=0))", cause=GRADIENT_AT_MEAN),
        mistake("row left out", before="data = data[1:]", cause="The first row of data is left out."),
        mistake("row left out", before="data = data[:-1]", cause="The last row of data is left out."),
        mistake("row left out", before="data = data[:1]", cause="Only the first rows of data are used."),
        mistake("row left out", before="data = data[:1000]", cause="Only the first rows of data are used."),
        mistake("wrong axis", "axis=0", "", cause="You average over the coordinates as well as the rows. Which axis holds the rows?"),
        epochs("w = w - step(k) * grad(w, data).mean(axis=0)", "for x in data:\n        w = w - step(k) * grad(w, x)"),
    ],
    alternatives=[right("grad(w, data).mean(axis=0)", "sum(grad(w, x) for x in data) / len(data)")],
    hints=[
        "How many gradients does one update use, and how many steps does it take?",
        "Given all the data, grad returns one gradient a row. Average the gradients, not the samples.",
        "In each update, take every row's gradient at the same iterate, average down the rows, and make one step against the result.",
    ],
)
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


@exercise(
    points=4,
    checks=sampling_checks(m=None, updates=150),
    mistakes=[
        epochs("row = rng.integers(len(data))\n", "for row in rng.permutation(len(data)):\n    "),
        STAYS_AT_REST, *GRAD_MISTAKES, *step_mistakes("step"), *DESCENT_MISTAKES,
    ],
    alternatives=DESCENT_STYLES,
    hints=[
        "This is sgd, but you do the drawing. Every row must have the same chance, at every update.",
        "Draw a row's number rather than its values. Check whether your way of drawing includes its upper end.",
        "In each update, ask rng for a whole number from 0 to N - 1, and use the gradient for that row. Do not shuffle, and do not set a seed.",
    ],
)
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


@exercise(
    points=4,
    checks=sampling_checks(m=2, updates=60),
    mistakes=[
        SUM_FOR_MEAN,
        mistake("divided by N", ".mean(axis=0)", ".sum(axis=0) / len(data)",
                cause="Each update moves as if the batch's sum were divided by the number of rows in data, not by m."),
        epochs("rows = rng.integers(len(data), size=m)\n", "for rows in np.split(rng.permutation(len(data)), range(m, len(data), m)):\n    "),
        STAYS_AT_REST, *GRAD_MISTAKES, *step_mistakes("step"), *loop_mistakes(),
    ],
    alternatives=loop_styles(),
    hints=[
        "One update is an update of batch_gd on a smaller data set.",
        "Draw m row numbers inside the loop. A block of neighbouring rows, or the next part of one shuffle, is not a fresh random batch.",
        "In each update, draw m row numbers with rng, take those rows' gradients at the latest iterate, and step against their mean, not their sum.",
    ],
)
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


# For both exercises whose reference is `return float(np.linalg.norm(noisy - true) / ...)`.
LENGTH_MISTAKES = [
    mistake("squared lengths", "float(", "np.square(", cause="That is what squared lengths would give."),
    mistake("wrong norm", "np.linalg.norm", "(lambda v: np.abs(v).sum())", cause="Use the Euclidean length, not a sum of sizes."),
    mistake("absolute error", "return np.linalg.norm(noisy - true)", cause="That is the length of the error alone."),
    mistake("difference of lengths", "np.linalg.norm(noisy - true)", "abs(np.linalg.norm(noisy) - np.linalg.norm(true))",
            cause="Take the length of the difference, not the difference of the lengths."),
    mistake("signed error", "np.linalg.norm", "np.sum"),
    mistake("wrong shape", "np.linalg.norm", "np.abs", "float(", "("),
    mistake("guarded denominator", "float(", "", " / ", " / (1e-8 + "),
    mistake("guarded denominator", "float(", "", " / ", " / (1e-8 * np.ndim(true) + "),
    mistake("rounded", "float(", "(lambda error: round(error, 4))("),
]


@exercise(
    points=2,
    checks=formula_checks(same_length, ["noisy", "true"], nonzero=True),
    mistakes=[
        mistake("relative to the noisy gradient", "norm(true)", "norm(noisy)",
                cause="The error is relative to the true gradient, not to the noisy one."),
        *LENGTH_MISTAKES,
    ],
    alternatives=[right("return np.sqrt(np.sum((noisy - true) ** 2) / np.sum(true**2))")],
    hints=[
        "The result is one number, even for vectors.",
        "Subtract first, and then take the length. A difference of lengths is something else.",
        "Divide the Euclidean length of the difference by that of the true gradient. Add nothing to the denominator: it may be tiny, but it is not zero.",
    ],
)
def relative_error(noisy: Point, true: Point) -> float:
    """Return the relative error of a stochastic gradient, ||noisy - true|| / ||true||.

    Both are numbers, or arrays of shape (d,), and ||.|| is the Euclidean length. true is not zero, though its
    length may be as small as 1e-5.
    """
    return float(np.linalg.norm(noisy - true) / np.linalg.norm(true))


@exercise(
    points=2,
    checks=formula_checks(same_length, ["noisy", "true", "w", "w_star"], factor="c", nonzero=True),
    mistakes=[
        mistake("missing brackets", "/ (c * ", "* c / (", cause="Your result grows with c, and should shrink. Check your operators and brackets."),
        mistake("missing brackets", "(c * ", "c * (", cause="Your result grows with the distance, and should shrink. Check your operators and brackets."),
        mistake("guarded denominator", "float(", "np.inf if np.allclose(w, w_star) else float("),
        *LENGTH_MISTAKES,
    ],
    alternatives=[
        right("return relative_error(noisy, true) * np.linalg.norm(true) / c / np.linalg.norm(w_star - w)"),
        right("np.linalg.norm(w - w_star)", "np.sum(w**2 - 2 * w * w_star + w_star**2) ** 0.5"),
        right("np.linalg.norm(w - w_star)", "(np.linalg.norm(w) ** 2 - 2 * np.dot(w, w_star) + np.linalg.norm(w_star) ** 2) ** 0.5"),
    ],
    hints=[
        "Compare it with relative_error. Which part is the same?",
        "The length of the true gradient is replaced by something that is never larger.",
        "Divide the length of the gradient's error by the product of c and the distance from w to the optimum. Mind the brackets.",
    ],
)
def relative_error_bound(noisy: Point, true: Point, w: Point, w_star: Point, c: float) -> float:
    """Return the bound on that relative error, ||noisy - true|| / (c * ||w - w_star||).

    c is a positive number. The others are numbers, or arrays of shape (d,), and w is not w_star, though
    the denominator may be as small as 1e-5.
    """
    return float(np.linalg.norm(noisy - true) / (c * np.linalg.norm(w - w_star)))


@exercise(
    points=2,
    checks=square_checks(),
    hints=[
        "A square of side 20 is centred on the origin. Where are its edges?",
        "In a uniform point of the square, the two coordinates are independent, and each is uniform.",
        "Ask rng for n rows of two uniform numbers, each reaching half the side either way from zero.",
    ],
)
def sample_square(side: float, n: int, rng: np.random.Generator) -> Array:
    """Return n independent points, uniform on the square of this side that is centred on the origin.

    The result has shape (n, 2). side is a positive number. Draw the points with rng.
    """
    return rng.uniform(-side / 2, side / 2, size=(n, 2))


@exercise(
    points=3,
    checks=comparison_checks(),
    mistakes=[
        mistake("distance to the origin", " - data.mean(axis=0)", "", cause="These are distances to the origin, not to the mean of data."),
        mistake("squared distance", "axis=1)", "axis=1) ** 2", cause="These are squared distances."),
        mistake("one run for all sizes", "return distances", "return dict.fromkeys(sizes, distances[m])"),
        *step_mistakes("step"),
    ],
    hints=[
        "You have already written both the algorithm and the gradient that it needs.",
        "Each batch size gets its own run from w1. Measure to the mean of the data, not to the origin.",
        "For each m, take the mini-batch path, subtract the data's mean from every row, and take the length of each row, the start included.",
    ],
)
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

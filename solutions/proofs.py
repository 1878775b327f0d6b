"""Formulas and proofs, written with the symbols of notation.py.

A formula may take any form that is equal up to algebra, linearity and carrying out sums.

A proof is a chain of equal expressions from the start to the goal. This shows D(E(w*X), w) = E(X), as text:

    return '''
        d/dw E[w X]
        = d/dw (w E[X])    # a reason, if you like
        = E[X]
    '''

and as a list, in which the start need not be repeated:

    return [(D(w * E(X), w), "linearity"), E(X)]

Algebra and linearity come with any step. A line may also use two of these: swapping D with E, carrying out a
D, taking end terms out of a Sum, renumbering a Sum, a given equation, an earlier exercise's result.
Show your work: no single step may do the whole proof. Every valid route gets full marks, and the valid steps
of a faulty proof get some.
"""

import sympy as sp

from exercises.notation import (
    D,
    E,
    Proof,
    Sum,
    W,
    X,
    Y,
    a,
    alpha_k,
    d,
    f,
    i,
    k,
    m,
    n,
    sigma,
    u,
    v,
    w,
    w_k,
    x,
    y,
)
from grader.checks import exercise, mistake, right


def lines(*steps: str) -> str:
    """The body of a proof, from lines written as "expression, 'reason'"."""
    return "return [" + ", ".join(f"({step})" for step in steps) + "]"


@exercise(
    points=1,
    alternatives=[
        right(lines("E(E(x[k]) - x[k]), 'given'", "0, 'linearity'")),
        right(
        lines(
            "E(E(X) - x[k]), 'start'",
            "E(E(X)) - E(x[k]), ' Linearity'",
            "E(E(X)) - E(X), 'GIVEN'",
            "0.0, 'linearity'",
        )
    ),
        right('"given"', '"obvious"'),
        right("return 'E[E[X] - x_k] = E[X] - E[X] = 0'"),
        right("return [E(X) - E(X), 0]"),
    ],
    mistakes=[
        mistake("steps skipped", lines("0, 'given'")),
        mistake("random quantity moved out of E", "E(X) - E(x[k])", "E(X) - x[k]"),
        mistake("goal not reached", lines("E(X) - E(x[k]), 'linearity'")),
        mistake("not a proof", "return 0"),
    ],
    hints=[
        "The given equation is about the expectation of the sample alone. How can you make that appear?",
        "An expectation is not random, so taking its expectation again changes nothing.",
        "Two rules are needed: one that takes the outer E apart, and then what is given.",
    ],
)
def prove_noise_unbiased() -> Proof:
    """Prove that the noise of mean estimation has mean zero.

    Start:  E(E(X) - x[k])
    Goal:   0
    Given:  E(x[k]) = E(X)
    """
    return [
        (E(X) - E(x[k]), "linearity"),
        (0, "given"),
    ]


@exercise(
    points=3,
    alternatives=[
        right(lines("Sum(x[i], (i, 1, k - 1))/k + x[k]/k, 'split'", "w_k + (x[k] - w_k)/k, 'given'")),
        right(
        "j = sp.Symbol('j')\n"
        + lines(
            "Sum(x[j]/k, (j, 1, k)), 'linearity'",
            "Sum(x[j]/k, (j, 1, k - 1)) + x[k]/k, 'split'",
            "(1 - 1/k)*Sum(x[j], (j, 1, k - 1))/(k - 1) + x[k]/k, 'linearity'",
            "(1 - 1/k)*w_k + x[k]/k, 'given'",
        )
    ),
        right('"split"', '"linearity"'),
    ],
    mistakes=[
        mistake("false line", "(k - 1) * w_k", "k * w_k"),
        mistake("false line", "(i, 1, k - 1)", "(i, 1, k)"),
        mistake("steps skipped", lines("w_k - (w_k - x[k])/k, 'given'")),
    ],
    hints=[
        "Compare the sum in the start with the sum in the given equation. How do they differ?",
        "Set the newest sample apart from the others. The given equation says what the others add up to.",
        "Split the sum, replace the shorter sum by a multiple of w_k, and rearrange.",
    ],
)
def prove_incremental_mean() -> Proof:
    """Prove that the mean of k samples follows from the mean of the first k - 1, for k >= 2.

    Start:  Sum(x[i], (i, 1, k))/k
    Goal:   w_k - (w_k - x[k])/k
    Given:  w_k = Sum(x[i], (i, 1, k - 1))/(k - 1)
    """
    return [
        ((Sum(x[i], (i, 1, k - 1)) + x[k]) / k, "split"),
        (((k - 1) * w_k + x[k]) / k, "given"),
        (w_k - (w_k - x[k]) / k, "algebra"),
    ]


@exercise(
    points=3,
    alternatives=[
        right(
        lines(
            "D(E(0.5*w**2 - w*X + 0.5*X**2), w), 'algebra'",
            "D(w**2/2 - w*E(X) + E(X**2)/2, w), 'linearity'",
            "w - E(X), 'differentiate'",
        )
    ),
        right(
        lines(
            "D(E((X - w)**2), w)/2, 'linearity'",
            "E(D((X - w)**2, w))/2, 'interchange'",
            "E(-2*(X - w))/2, 'differentiate'",
            "w - E(X), 'linearity'",
        )
    ),
        right(lines("E(w - X), 'differentiate'", "w - E(X), 'linearity'")),
    ],
    mistakes=[
        mistake(
        "constant changed inside D",
        """
        return [
            (D(E(w**2 / 2 - w * X + X**2 / 2), w), "algebra"),
            (D(w**2 / 2 - w * E(X) + E(X) ** 2 / 2, w), "linearity"),
            (w - E(X), "differentiate"),
        ]
        """,
    ),
        mistake("false line", "E(w - X)", "E(2 * (w - X))"),
        mistake("sign flipped", "E(w - X)", "E(X - w)"),
        mistake("random quantity moved out of E", "w - E(X)", "w - X"),
    ],
    hints=[
        "You cannot differentiate while E is in the way.",
        "Which rule lets the derivative get inside the expectation?",
        "Swap D and E, carry out the derivative, and then take the expectation apart. That is one line each.",
    ],
)
def prove_gradient() -> Proof:
    """Work out the gradient of the expected squared loss.

    Start:  D(E((w - X)**2/2), w)
    Goal:   w - E(X)
    """
    return [
        (E(D((w - X) ** 2 / 2, w)), "interchange"),
        (E(w - X), "differentiate"),
        (w - E(X), "linearity"),
    ]


@exercise(
    points=1,
    alternatives=[
        right("return sp.solve(w - E(X), w)[0]"),
        right("return E(2 * sp.Symbol('X')) * 0.5"),
    ],
    mistakes=[
        mistake("random optimum", "return X"),
        mistake("random optimum", "return Sum(x[i], (i, 1, n)) / n"),
        mistake("gradient not zero", "return E(X) / 2"),
        mistake("gradient not zero", "return 0"),
        mistake("wrong symbol", "return w"),
        mistake("not a formula", "return 'E(X)'"),
    ],
    hints=[
        "What is the slope of a smooth function at its minimum?",
        "You have just worked out that slope, in prove_gradient.",
        "Set the goal of prove_gradient to zero, and solve for w. The answer must not be random.",
    ],
)
def optimum() -> sp.Expr:
    """Return w*, the value of w that minimises E((w - X)**2/2), as a formula in X and E."""
    return E(X)


@exercise(
    points=3,
    alternatives=[
        right(
        lines(
            "E((w - X)**2/2 - (E(X) - X)**2/2), 'linearity'",
            "E((w - E(X))*(w + E(X) - 2*X)/2), 'algebra'",
            "(w - E(X))**2/2, 'linearity'",
        )
    ),
        right(lines("E(w**2 - 2*w*X + 2*X*E(X) - E(X)**2)/2, 'linearity'", "(E(X) - w)**2/2, 'linearity'")),
    ],
    mistakes=[
        mistake("steps skipped", lines("(w - E(X))**2/2, 'linearity'")),
        mistake(
        "square moved out of E",
        lines("(w - E(X))**2/2 - E((E(X) - X)**2/2), 'linearity'", "(w - E(X))**2/2, 'algebra'"),
    ),
        mistake("false line", "w * X", "2 * w * X"),
    ],
    hints=[
        "Linearity can take a sum apart, but not the square of a sum.",
        "Multiply out inside the expectations first. Remember that E(X) is a constant, like w.",
        "After a line of algebra and a line of linearity, the terms with the expectation of X squared cancel. What is left is a perfect square.",
    ],
)
def prove_minimum() -> Proof:
    """Prove that every other w has a larger loss, so that the squared loss has one global minimum.

    Start:  E((w - X)**2/2) - E((E(X) - X)**2/2)
    Goal:   (w - E(X))**2/2
    """
    return [
        (E(w**2 / 2 - w * X + X**2 / 2) - E(E(X) ** 2 / 2 - E(X) * X + X**2 / 2), "algebra"),
        (w**2 / 2 - w * E(X) + E(X) ** 2 / 2, "linearity"),
        ((w - E(X)) ** 2 / 2, "algebra"),
    ]


@exercise(
    points=2,
    alternatives=[
        right(
        lines(
            "E((u - X)**2 - (E(X) - X)**2)/2 + E((v - Y)**2 - (E(Y) - Y)**2)/2, 'linearity'",
            "E((u - E(X))*(u + E(X) - 2*X))/2 + E((v - E(Y))*(v + E(Y) - 2*Y))/2, 'algebra'",
            "(u - E(X))**2/2 + (v - E(Y))**2/2, 'linearity'",
        )
    ),
    ],
    mistakes=[
        mistake("steps skipped", lines("((u - E(X))**2 + (v - E(Y))**2)/2, 'linearity'")),
        mistake("false line", "2 * v * E(Y)", "2 * v * E(X)"),
    ],
    hints=[
        "Do X and Y ever meet in one product?",
        "This is prove_minimum twice over, once for each coordinate. One line may work on both.",
        "Multiply out all four squares, take the expectations apart, and gather one square for u and one for v.",
    ],
)
def prove_plane_minimum() -> Proof:
    """Prove the same in the plane, for a parameter (u, v) and a random point (X, Y).

    Start:  E(((u - X)**2 + (v - Y)**2)/2) - E(((E(X) - X)**2 + (E(Y) - Y)**2)/2)
    Goal:   ((u - E(X))**2 + (v - E(Y))**2)/2

    X and Y need not be independent.
    """
    return [
        (
            E((u**2 - 2 * u * X + X**2 + v**2 - 2 * v * Y + Y**2) / 2)
            - E((E(X) ** 2 - 2 * E(X) * X + X**2 + E(Y) ** 2 - 2 * E(Y) * Y + Y**2) / 2),
            "algebra",
        ),
        ((u**2 - 2 * u * E(X) + E(X) ** 2 + v**2 - 2 * v * E(Y) + E(Y) ** 2) / 2, "linearity"),
        (((u - E(X)) ** 2 + (v - E(Y)) ** 2) / 2, "algebra"),
    ]


@exercise(
    points=1,
    alternatives=[
        right("return w_k - alpha_k * E(w_k - X)"),
        right("return (1 - alpha_k) * w_k + E(alpha_k * X)"),
        right("return w_k - alpha_k * sp.diff(E(0.5 * (w_k - X) ** 2), w_k)"),
    ],
    mistakes=[
        mistake("step goes uphill", "w_k - alpha_k", "w_k + alpha_k"),
        mistake("gradient doubled", "alpha_k", "2 * alpha_k"),
        mistake("random gradient", "E(X)", "X"),
        mistake("mean left out", "(w_k - E(X))", "w_k"),
        mistake("wrong symbol", "w_k", "w"),
        mistake("derivative not carried out", "(w_k - E(X))", "D(E((w_k - X) ** 2 / 2), w_k)"),
        mistake("wrong update", "return w_k"),
    ],
    hints=[
        "Write down the general update of gradient descent. What is the loss here?",
        "The true gradient is the goal of prove_gradient, taken at the current estimate.",
        "Start from w_k, and subtract the step size times that gradient. Return the new estimate, not just the change.",
    ],
)
def gd_update() -> sp.Expr:
    """Return w_{k+1} of gradient descent on the loss E((w - X)**2/2).

    Write it in w_k, the step size alpha_k, X and E, with the derivative carried out.
    """
    return w_k - alpha_k * (w_k - E(X))


@exercise(
    points=1,
    alternatives=[
        right("return w_k + alpha_k * (x[k] - w_k)"),
        right("w_k, step = sp.symbols('w_k alpha_k')\nreturn (1 - step) * w_k + step * sp.IndexedBase('x')[k]"),
    ],
    mistakes=[
        mistake("true gradient in SGD", "x[k]", "E(X)"),
        mistake("step size missing", "alpha_k * ", ""),
        mistake("gradient halved", "alpha_k", "alpha_k / 2"),
        mistake("only the step", "w_k - alpha_k", "-alpha_k"),
        mistake("wrong update", "x[k]", "x[k + 1]"),
        mistake("wrong symbol", "x[k]", "X"),
    ],
    hints=[
        "SGD never computes an expectation. What does it use instead?",
        "Differentiate the loss for the one sample x[k], at the current estimate.",
        "Take your gd_update, and put the sample where the mean was.",
    ],
)
def sgd_update() -> sp.Expr:
    """Return w_{k+1} of stochastic gradient descent on the loss E((w - X)**2/2).

    Write it in w_k, the step size alpha_k and the sample x[k], with the derivative carried out.
    """
    return w_k - alpha_k * (w_k - x[k])


@exercise(
    points=2,
    alternatives=[
        right("g = E(w - X)\nreturn [g, w - x[k] - g]"),
        right("return w - E(x[k]), E(x[k]) - x[k]"),
    ],
    mistakes=[
        mistake("noise has the wrong sign", "E(X) - x[k]", "x[k] - E(X)"),
        mistake("biased noise", "return w, -x[k]"),
        mistake("g is random", "return w - x[k], 0"),
        mistake("parts do not add up", "E(X) - x[k]", "0"),
        mistake("not a pair", "return w - E(X)"),
    ],
    hints=[
        "If the noise has mean zero, what is the expectation of the whole observation?",
        "g is what you observe on average.",
        "Take the expectation of the observation for g. The noise is the observation minus g: mind the order.",
    ],
)
def mean_as_rm() -> tuple[sp.Expr, sp.Expr]:
    """Write the observation w - x[k] of mean estimation as g + eta, the form that Robbins-Monro needs.

    Return (g, eta): g is a function of w that is not random, and the noise eta has mean zero.
    Write them in w, x[k], X and E. The sample x[k] has the distribution of X.
    """
    return w - E(X), E(X) - x[k]


@exercise(
    points=2,
    alternatives=[
        right("E(D(f(w, X), w))", "D(E(f(w, X)), w)"),
        right("g = E(f(w, X).diff(w))\nreturn g, f(w, x[k]).diff(w) - g"),
    ],
    mistakes=[
        mistake("g is random", "E(D(f(w, X), w))", "D(f(w, X), w)"),
        mistake("biased noise", "E(D(f(w, X), w))", "D(f(w, E(X)), w)"),
        mistake("noise has the wrong sign", "D(f(w, x[k]), w) - g", "g - D(f(w, x[k]), w)"),
        mistake("loss left out", "return w - E(X), E(X) - x[k]"),
        mistake("parts do not add up", "D(f(w, x[k]), w) - g", "0"),
    ],
    hints=[
        "How did you find g in mean_as_rm? The same idea works here.",
        "f is unknown, so the derivative stays as a D. What is the stochastic gradient on average?",
        "g is the true gradient, written with X. The noise is the gradient for the sample minus g.",
    ],
)
def sgd_as_rm() -> tuple[sp.Expr, sp.Expr]:
    """Write the stochastic gradient D(f(w, x[k]), w) of any loss f as g + eta, as Robbins-Monro needs.

    Return (g, eta): g is a function of w that is not random, and the noise eta has mean zero.
    Write them in f, w, x[k], X, E and D. The sample x[k] has the distribution of X.
    """
    g = E(D(f(w, X), w))
    return g, D(f(w, x[k]), w) - g


@exercise(
    points=2,
    alternatives=[
        right(
        lines(
            "Sum(W[i] - W[i + 1], (i, 1, k)), 'given'",
            "Sum(W[i], (i, 1, k)) - Sum(W[i + 1], (i, 1, k)), 'linearity'",
            "W[1] + Sum(W[i], (i, 2, k)) - Sum(W[i + 1], (i, 1, k - 1)) - W[k + 1], 'split'",
            "W[1] - W[k + 1], 'shift'",
        )
    ),
        right("return '= (W_1 - W_2) + (W_2 - W_3) + ... + (W_k - W_{k+1}) = W_1 - W_{k+1}'"),
    ],
    mistakes=[
        mistake("sign flipped", "W[i] - W[i + 1]", "W[i + 1] - W[i]"),
        mistake("false line", "(i, 2, k + 1)", "(i, 2, k)"),
        mistake("steps skipped", lines("W[1] - W[k + 1], 'telescoping'")),
    ],
    hints=[
        "Solve the given equation for the term of the sum. Then write out the case k = 3 on paper.",
        "You get a sum of differences. Make it two sums, and see that they share almost all their terms.",
        "Use what is given, then linearity. Shift one sum so that both have the same term, and split off the ends that they do not share.",
    ],
)
def prove_telescoping() -> Proof:
    """Prove that the steps of a run add up to the distance that it covers.

    So if the step sizes a[i] have a finite sum and the observations y[i] are bounded, the iterates W[i]
    cannot reach a root that is far away.

    Start:  Sum(a[i]*y[i], (i, 1, k))
    Goal:   W[1] - W[k + 1]
    Given:  W[i + 1] = W[i] - a[i]*y[i], for every i
    """
    return [
        (Sum(W[i] - W[i + 1], (i, 1, k)), "given"),
        (Sum(W[i], (i, 1, k)) - Sum(W[i + 1], (i, 1, k)), "linearity"),
        (Sum(W[i], (i, 1, k)) - Sum(W[i], (i, 2, k + 1)), "shift"),
        (W[1] - W[k + 1], "split"),
    ]


@exercise(
    points=2,
    alternatives=[
        right(
        lines(
            "D(E(f(w, X)), w), 'interchange'",
            "D(Sum(f(w, d[i]), (i, 1, n))/n, w), 'given'",
            "D(Sum(f(w, d[i]), (i, 1, n)), w)/n, 'linearity'",
            "Sum(D(f(w, d[i]), w), (i, 1, n))/n, 'interchange'",
        )
    ),
    ],
    mistakes=[
        mistake("steps skipped", lines("Sum(D(f(w, d[i]), w), (i, 1, n))/n, 'given'")),
        mistake("false line", "(i, 1, n)) / n, w)", "(i, 1, n)), w)"),
    ],
    hints=[
        "The given equation is about the expectation of f. Does that appear in the start yet?",
        "Move the derivative out of the way, so that E stands directly on f.",
        "Swap E and D, use what is given, and then bring the derivative inside the sum.",
    ],
)
def prove_finite_sum_unbiased() -> Proof:
    """Prove that the gradient at X, drawn uniformly from d[1], ..., d[n], is on average the batch gradient.

    Start:  E(D(f(w, X), w))
    Goal:   Sum(D(f(w, d[i]), w), (i, 1, n))/n
    Given:  E(f(w, X)) = Sum(f(w, d[i]), (i, 1, n))/n, for every w

    The given equation is about f itself, not about its derivative.
    """
    return [
        (D(E(f(w, X)), w), "interchange"),
        (D(Sum(f(w, d[i]), (i, 1, n)) / n, w), "given"),
        (Sum(D(f(w, d[i]), w), (i, 1, n)) / n, "linearity"),
    ]


@exercise(
    points=2,
    alternatives=[
        right("return abs((w_k - x[k]) / E(w_k - X) - 1)"),
        right("return sp.sqrt((E(X) - x[k]) ** 2 / (E(X) - w_k) ** 2)"),
        right("return sp.Max(x[k] - E(X), E(X) - x[k]) / sp.Max(w_k - E(X), E(X) - w_k)"),
    ],
    mistakes=[
        mistake("absolute value missing", "abs", ""),
        mistake("absolute error", " / abs(w_k - E(X))", ""),
        mistake("divided by the noisy gradient", "w_k - E(X)", "w_k - x[k]"),
        mistake("wrong relative error", "x[k] - E(X)", "w_k - x[k]"),
    ],
    hints=[
        "Write down both gradients at w_k. You used them in gd_update and sgd_update.",
        "Subtract one from the other. What cancels?",
        "The numerator is the size of the sample's noise. The denominator is the distance from w_k to the optimum. Both need absolute values.",
    ],
)
def squared_loss_relative_error() -> sp.Expr:
    """Return the relative error |noisy - true| / |true| of the stochastic gradient of (w - X)**2/2.

    Both gradients are taken at w_k, which is not the optimum, and the noisy one uses the sample x[k].
    Write it in w_k, x[k], X, E and abs(...), with the derivatives carried out. Simplify it, and see what
    happens to it far from the optimum.
    """
    return abs(x[k] - E(X)) / abs(w_k - E(X))


@exercise(
    points=1,
    alternatives=[
        right("return Sum(sigma**2, (i, 1, m)) / m**2"),
        right("return (sigma / m**0.5) ** 2"),
        right("return Sum(sigma**2 * sp.KroneckerDelta(i, k), (i, 1, m), (k, 1, m)) / m**2"),
    ],
    mistakes=[
        mistake("wrong for one sample", "return sigma**2 * Sum(i, (i, 0, m - 1)) / m**2"),
        mistake("standard deviation", "return sigma / sp.sqrt(m)"),
        mistake("wrong rate", "/ m", "/ m**2"),
        mistake("variance of the sum", "/ m", "* m"),
        mistake("batch size ignored", " / m", ""),
        mistake("wrong for one sample", "/ m", "/ (m + 1)"),
        mistake("division by zero", "/ m", "/ (m - 1)"),
    ],
    hints=[
        "sigma is a standard deviation. What is the variance of one sample?",
        "Find the variance of the sum of m independent samples first.",
        "The mean is that sum divided by m, and dividing by a constant divides the variance by its square.",
    ],
)
def minibatch_variance() -> sp.Expr:
    """Return the variance of the mean of m independent samples, each of standard deviation sigma.

    Write it in sigma and m.
    """
    return sigma**2 / m


@exercise(
    points=2,
    alternatives=[
        right(
        lines(
            "w - Sum(D((w - d[i])**2/2, w), (i, 1, n))/n, 'given'",
            "w - D(Sum((w - d[i])**2, (i, 1, n))/(2*n), w), 'linearity'",
            "w - Sum(2*(w - d[i]), (i, 1, n))/(2*n), 'differentiate'",
            "Sum(d[i], (i, 1, n))/n, 'linearity'",
        )
    ),
    ],
    mistakes=[
        mistake("false line", "n * w", "w"),
        mistake("steps skipped", lines("Sum(d[i]/n, (i, 1, n)), ('differentiate', 'given')")),
    ],
    hints=[
        "Begin inside the sum. What is the gradient for one item?",
        "w does not depend on the index. What is the sum of n copies of it?",
        "Differentiate, take the sum apart by linearity, and put in the given step size. Then w cancels.",
    ],
)
def prove_batch_one_step() -> Proof:
    """Prove that batch descent on the squared loss reaches the mean of the data in one update, from any w.

    Start:  w - alpha_k*Sum(D((w - d[i])**2/2, w), (i, 1, n))/n
    Goal:   Sum(d[i], (i, 1, n))/n
    Given:  alpha_k = 1, which is the step size 1/k of the first update
    """
    return [
        (w - alpha_k * Sum(w - d[i], (i, 1, n)) / n, "differentiate"),
        (w - alpha_k * (n * w - Sum(d[i], (i, 1, n))) / n, "linearity"),
        (Sum(d[i], (i, 1, n)) / n, "given"),
    ]

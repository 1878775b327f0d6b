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


def prove_noise_unbiased() -> Proof:
    """Prove that the noise of mean estimation has mean zero.

    Start:  E(E(X) - x[k])
    Goal:   0
    Given:  E(x[k]) = E(X)
    """
    raise NotImplementedError


def prove_incremental_mean() -> Proof:
    """Prove that the mean of k samples follows from the mean of the first k - 1, for k >= 2.

    Start:  Sum(x[i], (i, 1, k))/k
    Goal:   w_k - (w_k - x[k])/k
    Given:  w_k = Sum(x[i], (i, 1, k - 1))/(k - 1)
    """
    raise NotImplementedError


def prove_gradient() -> Proof:
    """Work out the gradient of the expected squared loss.

    Start:  D(E((w - X)**2/2), w)
    Goal:   w - E(X)
    """
    raise NotImplementedError


def optimum() -> sp.Expr:
    """Return w*, the value of w that minimises E((w - X)**2/2), as a formula in X and E."""
    raise NotImplementedError


def prove_minimum() -> Proof:
    """Prove that every other w has a larger loss, so that the squared loss has one global minimum.

    Start:  E((w - X)**2/2) - E((E(X) - X)**2/2)
    Goal:   (w - E(X))**2/2
    """
    raise NotImplementedError


def prove_plane_minimum() -> Proof:
    """Prove the same in the plane, for a parameter (u, v) and a random point (X, Y).

    Start:  E(((u - X)**2 + (v - Y)**2)/2) - E(((E(X) - X)**2 + (E(Y) - Y)**2)/2)
    Goal:   ((u - E(X))**2 + (v - E(Y))**2)/2

    X and Y need not be independent.
    """
    raise NotImplementedError


def gd_update() -> sp.Expr:
    """Return w_{k+1} of gradient descent on the loss E((w - X)**2/2).

    Write it in w_k, the step size alpha_k, X and E, with the derivative carried out.
    """
    raise NotImplementedError


def sgd_update() -> sp.Expr:
    """Return w_{k+1} of stochastic gradient descent on the loss E((w - X)**2/2).

    Write it in w_k, the step size alpha_k and the sample x[k], with the derivative carried out.
    """
    raise NotImplementedError


def mean_as_rm() -> tuple[sp.Expr, sp.Expr]:
    """Write the observation w - x[k] of mean estimation as g + eta, the form that Robbins-Monro needs.

    Return (g, eta): g is a function of w that is not random, and the noise eta has mean zero.
    Write them in w, x[k], X and E. The sample x[k] has the distribution of X.
    """
    raise NotImplementedError


def sgd_as_rm() -> tuple[sp.Expr, sp.Expr]:
    """Write the stochastic gradient D(f(w, x[k]), w) of any loss f as g + eta, as Robbins-Monro needs.

    Return (g, eta): g is a function of w that is not random, and the noise eta has mean zero.
    Write them in f, w, x[k], X, E and D. The sample x[k] has the distribution of X.
    """
    raise NotImplementedError


def prove_telescoping() -> Proof:
    """Prove that the steps of a run add up to the distance that it covers.

    So if the step sizes a[i] have a finite sum and the observations y[i] are bounded, the iterates W[i]
    cannot reach a root that is far away.

    Start:  Sum(a[i]*y[i], (i, 1, k))
    Goal:   W[1] - W[k + 1]
    Given:  W[i + 1] = W[i] - a[i]*y[i], for every i
    """
    raise NotImplementedError


def prove_finite_sum_unbiased() -> Proof:
    """Prove that the gradient at X, drawn uniformly from d[1], ..., d[n], is on average the batch gradient.

    Start:  E(D(f(w, X), w))
    Goal:   Sum(D(f(w, d[i]), w), (i, 1, n))/n
    Given:  E(f(w, X)) = Sum(f(w, d[i]), (i, 1, n))/n, for every w

    The given equation is about f itself, not about its derivative.
    """
    raise NotImplementedError


def squared_loss_relative_error() -> sp.Expr:
    """Return the relative error |noisy - true| / |true| of the stochastic gradient of (w - X)**2/2.

    Both gradients are taken at w_k, which is not the optimum, and the noisy one uses the sample x[k].
    Write it in w_k, x[k], X, E and abs(...), with the derivatives carried out. Simplify it, and see what
    happens to it far from the optimum.
    """
    raise NotImplementedError


def minibatch_variance() -> sp.Expr:
    """Return the variance of the mean of m independent samples, each of standard deviation sigma.

    Write it in sigma and m.
    """
    raise NotImplementedError


def prove_batch_one_step() -> Proof:
    """Prove that batch descent on the squared loss reaches the mean of the data in one update, from any w.

    Start:  w - alpha_k*Sum(D((w - d[i])**2/2, w), (i, 1, n))/n
    Goal:   Sum(d[i], (i, 1, n))/n
    Given:  alpha_k = 1, which is the step size 1/k of the first update
    """
    raise NotImplementedError

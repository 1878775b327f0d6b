"""Proofs with inequalities, independence and induction, written with the symbols of notation.py.

Write a proof as in proofs.py. A line may now begin with <=, >=, < or > as well as =, and the inequalities of
one chain must point the same way:

    return '''
        (u + v)^2
        = 2 u^2 + 2 v^2 - (u - v)^2
        <= 2 u^2 + 2 v^2                # a square is not negative
    '''

In a list, put the sign first: [2*u**2 + 2*v**2 - (u - v)**2, ("<=", 2*u**2 + 2*v**2, "a reason")].

A proof by induction has two chains. The base case shows the claim for k = 1. The step shows it for k + 1,
and may use it for k. Write both in one text, or return {"base": ..., "step": ...}.
"""

from exercises.notation import (
    C,
    E,
    Proof,
    Sum,
    Var,
    X,
    a,
    alpha,
    alpha_k,
    c1,
    c2,
    e,
    eta_k,
    g,
    h,
    i,
    j,
    k,
    m,
    mu,
    sigma,
    w,
    w_k,
    w_star,
    x,
)


def prove_lowest_loss() -> Proof:
    """Prove that no w has a smaller expected loss than the mean mu = E(X).

    Claim:  E((w - X)**2/2) >= E((mu - X)**2/2)

    You may use the result of prove_minimum.
    """
    raise NotImplementedError


def prove_batch_variance() -> Proof:
    """Prove that the mean of m independent samples has variance sigma**2/m.

    Claim:  Var(Sum(x[i], (i, 1, m))/m) = sigma**2/m
    Given:  the x[i] are independent, each with mean mu and variance sigma**2

    Var(Z) is short for E((Z - E(Z))**2). A second index j is there if you need it.
    """
    raise NotImplementedError


def prove_one_update() -> Proof:
    """Work out the mean-square error of mean estimation after one more update.

    Claim:  E((w_k - alpha_k*(w_k - x[k]) - mu)**2) = (1 - alpha_k)**2*(w_k - mu)**2 + alpha_k**2*sigma**2
    Given:  E(x[k]) = mu
            E((x[k] - mu)**2) = sigma**2

    Show the cross term before it vanishes.
    """
    raise NotImplementedError


def prove_mean_rate() -> Proof:
    """Prove by induction that the steps 1/k leave a mean-square error of sigma**2/k after k updates.

    Claim:  e[k] = sigma**2/k, for every k >= 1
    Given:  e[1] = sigma**2
            e[k + 1] = (1 - 1/(k + 1))**2*e[k] + sigma**2/(k + 1)**2, for every k >= 1
    """
    raise NotImplementedError


def prove_error_floor() -> Proof:
    """Prove by induction that with a constant step alpha, an error that starts above a floor stays above it.

    Claim:  e[k] >= alpha*sigma**2/(2 - alpha), for every k >= 1
    Given:  0 < alpha <= 1
            e[1] >= alpha*sigma**2/(2 - alpha)
            e[k + 1] = (1 - alpha)**2*e[k] + alpha**2*sigma**2, for every k >= 1
    """
    raise NotImplementedError


def prove_rm_step() -> Proof:
    """Bound the mean-square error of Robbins-Monro after one more update. The root of g is w_star.

    Claim:  E((w_k - a[k]*(g(w_k) + eta_k) - w_star)**2)
            <= (1 - 2*c1*a[k] + c2**2*a[k]**2)*(w_k - w_star)**2 + a[k]**2*C
    Given:  a[k] > 0 and 0 < c1 <= c2
            (w_k - w_star)*g(w_k) >= c1*(w_k - w_star)**2
            g(w_k)**2 <= c2**2*(w_k - w_star)**2
            E(eta_k) = 0
            E(eta_k**2) <= C
    """
    raise NotImplementedError


def prove_squares_bounded() -> Proof:
    """Prove by induction that the squares of the steps 1/k never add up to more than 2.

    Claim:  Sum(1/i**2, (i, 1, k)) <= 2 - 1/k, for every k >= 1
    """
    raise NotImplementedError


def prove_relative_error_bound() -> Proof:
    """Bound the relative error of a stochastic gradient g(w_k) + eta_k, whose true gradient is g(w_k).

    Claim:  abs(eta_k)/abs(g(w_k)) <= abs(eta_k)/(c1*abs(w_k - w_star))
    Given:  g(w_k) = h*(w_k - w_star), by the mean value theorem
            h >= c1 > 0
            w_k is not w_star
    """
    raise NotImplementedError

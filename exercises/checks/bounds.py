"""The claims of the lesson on why the errors shrink, and what each takes as given."""

from functools import partial

import sympy as sp

from exercises.checks.proofs import AS_ALPHA_K, AS_MEANS, STEP_NAMES, loss, minimum, proof_of
from exercises.notation import (
    C,
    E,
    Kept,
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
    n,
    sigma,
    w,
    w_k,
    w_star,
    x,
)
from grader.symbolic.proofs import Induction, Theorem

error = w_k - w_star
floor = alpha * sigma**2 / (2 - alpha)
without_subscripts = {w: w_k, sp.Symbol("eta", real=True): eta_k}

# With >= and <=, SymPy would first try to decide a comparison, which is slow.
at_least, at_most = partial(sp.Ge, evaluate=False), partial(sp.Le, evaluate=False)


def updated(variance: sp.Expr, bias: sp.Expr = sp.S.Zero) -> sp.Expr:
    """The mean-square error after one update, in terms of the mean and the variance of its noise."""
    cross_term = 2 * alpha_k * (1 - alpha_k) * (w_k - mu) * bias
    return (1 - alpha_k) ** 2 * (w_k - mu) ** 2 + cross_term + alpha_k**2 * variance


def on_the_diagonal(value: sp.Expr | int) -> sp.Expr:
    """The sum over all pairs of samples, in which only a sample with itself counts."""
    return Sum(value * sp.KroneckerDelta(i, j), (i, 1, m), (j, 1, m))


prove_lowest_loss = proof_of(
    Theorem(E(loss(w, X)), E(loss(mu, X)), relation=">=", cites=minimum(w, X), synonyms=AS_MEANS)
)

prove_batch_variance = proof_of(
    Theorem(
        Var(Sum(x[i], (i, 1, m)) / m),
        sigma**2 / m,
        given={E(x[i]): mu, sigma**2: Var(X)},
        milestones=[
            Var(Sum(x[i], (i, 1, m))) / m**2,
            on_the_diagonal(sigma**2) / m**2,
            on_the_diagonal(1) * sigma**2 / m**2,
        ],
        synonyms={n: m},
        independent=True,
    )
)

prove_one_update = proof_of(
    Theorem(
        E((w_k - alpha_k * (w_k - x[k]) - mu) ** 2),
        updated(sigma**2),
        given={E(x[k]): mu, sigma**2: E((x[k] - mu) ** 2)},
        milestones=[
            updated(variance, bias)
            for variance in (sigma**2, Var(x[k]), Var(X))
            for bias in (Kept(0), E(x[k] - mu), E(x[k]) - mu)
        ],
        synonyms=AS_ALPHA_K | without_subscripts,
        independent=True,
    )
)

prove_mean_rate = proof_of(
    Induction(
        e[k],
        sigma**2 / k,
        given={e[1]: sigma**2, e[k + 1]: (1 - 1 / (k + 1)) ** 2 * e[k] + sigma**2 / (k + 1) ** 2},
    )
)

prove_error_floor = proof_of(
    Induction(
        e[k],
        floor,
        relation=">=",
        given={e[k + 1]: (1 - alpha) ** 2 * e[k] + alpha**2 * sigma**2},
        bounds=[at_least(e[1], floor)],
        conditions=[at_most(alpha, 1)],
        synonyms=dict.fromkeys(STEP_NAMES, alpha),
    )
)

prove_rm_step = proof_of(
    Theorem(
        E((w_k - a[k] * (g(w_k) + eta_k) - w_star) ** 2),
        (1 - 2 * c1 * a[k] + c2**2 * a[k] ** 2) * error**2 + a[k] ** 2 * C,
        relation="<=",
        given={E(eta_k): 0, g(w_star): 0},
        bounds=[
            at_least(error * g(w_k), c1 * error**2),
            at_most(g(w_k) ** 2, c2**2 * error**2),
            at_most(E(eta_k**2), C),
        ],
        conditions=[at_most(c1, c2)],
        synonyms=dict.fromkeys(STEP_NAMES, a[k]) | without_subscripts,
    )
)

prove_squares_bounded = proof_of(Induction(Sum(1 / i**2, (i, 1, k)), 2 - 1 / k, relation="<="))

prove_relative_error_bound = proof_of(
    Theorem(
        abs(eta_k) / abs(g(w_k)),
        abs(eta_k) / (c1 * abs(error)),
        relation="<=",
        given={g(w_k): h * error, g(w_star): 0},
        bounds=[at_least(h, c1)],
        conditions=[sp.Ne(w_k, w_star)],
        synonyms=without_subscripts,
    )
)

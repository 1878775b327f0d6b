"""The claims of the lesson on why the errors shrink, and what each takes as given."""

import sympy as sp

from exercises.checks.proofs import loss, minimum, proof_of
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
    k,
    m,
    mu,
    sigma,
    w,
    w_k,
    w_star,
    x,
)
from grader.symbolic.proofs import Induction, Theorem

error = w_k - w_star
updated = (1 - alpha_k) ** 2 * (w_k - mu) ** 2 + alpha_k**2 * sigma**2
floor = alpha * sigma**2 / (2 - alpha)

prove_lowest_loss = proof_of(Theorem(E(loss(w, X)), E(loss(mu, X)), relation=">=", cites=minimum(w, X)))

prove_batch_variance = proof_of(
    Theorem(
        Var(Sum(x[i], (i, 1, m)) / m),
        sigma**2 / m,
        given={E(x[i]): mu, sigma**2: Var(X)},
        milestones=[Var(Sum(x[i], (i, 1, m))) / m**2],
        independent=True,
    )
)

prove_one_update = proof_of(
    Theorem(
        E((w_k - alpha_k * (w_k - x[k]) - mu) ** 2),
        updated,
        given={E(x[k]): mu, sigma**2: E((x[k] - mu) ** 2)},
        milestones=[updated + 2 * alpha_k * (1 - alpha_k) * (w_k - mu) * Kept(0)],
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
        bounds=[e[1] >= floor],
        conditions=[alpha <= 1],
    )
)

prove_rm_step = proof_of(
    Theorem(
        E((w_k - a[k] * (g(w_k) + eta_k) - w_star) ** 2),
        (1 - 2 * c1 * a[k] + c2**2 * a[k] ** 2) * error**2 + a[k] ** 2 * C,
        relation="<=",
        given={E(eta_k): 0, g(w_star): 0},
        bounds=[error * g(w_k) >= c1 * error**2, g(w_k) ** 2 <= c2**2 * error**2, E(eta_k**2) <= C],
        conditions=[c1 <= c2],
    )
)

prove_squares_bounded = proof_of(Induction(Sum(1 / i**2, (i, 1, k)), 2 - 1 / k, relation="<="))

prove_relative_error_bound = proof_of(
    Theorem(
        abs(eta_k) / abs(g(w_k)),
        abs(eta_k) / (c1 * abs(error)),
        relation="<=",
        given={g(w_k): h * error, g(w_star): 0},
        bounds=[h >= c1],
        conditions=[sp.Ne(w_k, w_star)],
    )
)

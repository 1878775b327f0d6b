"""A proof is judged line by line, and a formula by properties that only the right one has."""

import sympy as sp

from exercises import notation
from exercises.notation import (
    D,
    E,
    Sum,
    W,
    X,
    Y,
    a,
    alpha,
    alpha_k,
    d,
    eta_k,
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
    w_star,
    x,
    y,
)
from grader.checks import Check, Wrong, symbolic
from grader.i18n import N_, _
from grader.symbolic.formulas import Formula, Mistake
from grader.symbolic.operators import At, Kept, Var
from grader.symbolic.proofs import Theorem
from grader.symbolic.typeset import text

# The lessons call a step size by both letters.
STEP_NAMES = (alpha_k, alpha, a[k], sp.Symbol("a_k", real=True))
AS_ALPHA_K = dict.fromkeys(STEP_NAMES, alpha_k)
AS_MEANS = {w_star: E(X), sp.Symbol("mu_X", real=True): E(X), sp.Symbol("mu_Y", real=True): E(Y)}


def proof_of(theorem: Theorem) -> list[Check]:
    title = N_("Each line follows, and together they prove the claim")
    return [symbolic(title, theorem, through=notation.proof_lines)]


def minimum(parameter: sp.Expr, variable: sp.Expr) -> list[Theorem]:
    """The result of prove_minimum, with its two expectations apart and merged."""
    here, lowest = loss(parameter, variable), loss(E(variable), variable)
    gap = loss(parameter, E(variable))
    apart = Theorem(
        E(here) - E(lowest),
        gap,
        milestones=[
            *(gap + term for term in cross_terms(parameter, variable)),
            *by_variance(parameter, variable),
        ],
        synonyms=AS_MEANS,
    )
    return [apart, Theorem(E(here - lowest), gap)]


def cross_terms(parameter: sp.Expr, variable: sp.Expr) -> list[sp.Expr]:
    """The ways to write the term that vanishes when the mean is added and subtracted inside the loss."""
    offset, mean = parameter - E(variable), E(variable)
    return [
        offset * E(mean - variable),
        -offset * E(variable - mean),
        E(offset * (mean - variable)),
        -E(offset * (variable - mean)),
        offset * Kept(0),
        -offset * Kept(0),
    ]


def by_variance(parameter: sp.Expr, variable: sp.Expr) -> list[sp.Expr]:
    """The start of prove_minimum, after E(Z**2) = Var(Z) + E(Z)**2 has been used on the error Z of the parameter."""
    errors = (parameter - variable, variable - parameter)
    means = (*map(E, errors), parameter - E(variable))
    return [(Var(error) + mean**2 - Var(variable)) / 2 for error in errors for mean in means]


def loss(parameter: sp.Expr, sample: sp.Expr) -> sp.Expr:
    return (parameter - sample) ** 2 / 2


prove_noise_unbiased = proof_of(
    Theorem(E(E(X) - x[k]), 0, given={E(x[k]): E(X)}, synonyms={eta_k: E(X) - x[k]})
)

prove_incremental_mean = proof_of(
    Theorem(
        Sum(x[i], (i, 1, k)) / k,
        w_k - (w_k - x[k]) / k,
        given={w_k: Sum(x[i], (i, 1, k - 1)) / (k - 1)},
    )
)

prove_gradient = proof_of(Theorem(D(E(loss(w, X)), w), w - E(X)))

prove_minimum = proof_of(minimum(w, X)[0])

prove_plane_minimum = proof_of(
    Theorem(
        E(loss(u, X) + loss(v, Y)) - E(loss(E(X), X) + loss(E(Y), Y)),
        loss(u, E(X)) + loss(v, E(Y)),
        cites=[*minimum(u, X), *minimum(v, Y)],
        milestones=[
            loss(u, E(X)) + loss(v, E(Y)) + first + second
            for first, second in zip(cross_terms(u, X), cross_terms(v, Y), strict=True)
        ],
        synonyms=AS_MEANS,
    )
)

prove_telescoping = proof_of(
    Theorem(Sum(a[i] * y[i], (i, 1, k)), W[1] - W[k + 1], given={y[i]: (W[i] - W[i + 1]) / a[i]})
)

prove_finite_sum_unbiased = proof_of(
    Theorem(
        E(D(f(w, X), w)),
        Sum(D(f(w, d[i]), w), (i, 1, n)) / n,
        given={E(f(w, X)): Sum(f(w, d[i]), (i, 1, n)) / n},
        synonyms={x: d},
        uniform={X: (d, n)},
    )
)

prove_batch_one_step = proof_of(
    Theorem(
        w - alpha_k * Sum(D(loss(w, d[i]), w), (i, 1, n)) / n,
        Sum(d[i], (i, 1, n)) / n,
        given={alpha_k: 1},
        synonyms=AS_ALPHA_K | {x: d},
    )
)


def _not_random(formula: Formula, mistake: Mistake) -> None:
    evidence = N_("With {setting}, it is {found}, but its mean is {wanted}.")
    formula.require(formula.expr, E(formula.expr), evidence, mistake, blames_symbols=False)


def _gradient_vanishes(answer: object) -> None:
    best = Formula(answer, X)
    _not_random(best, Mistake("random optimum", N_("The optimum is one number, whatever is drawn.")))
    best.require(
        At(D(E(loss(w, X)), w), w, best.expr),
        sp.S.Zero,
        N_("With {setting}, the gradient of the loss there is {found}."),
        Mistake("gradient not zero", N_("At a minimum the gradient is zero.")),
    )


optimum = [symbolic(N_("The gradient vanishes there"), _gradient_vanishes)]


def _descends(update: Formula, objective: sp.Expr, confusion: tuple[sp.Expr, Mistake]) -> None:
    """`confusion` is another objective that a student may have descended, and what to say then."""
    move, slope = w_k - update.expr, D(objective, w_k)
    step = alpha_k * slope
    uphill = Mistake("step goes uphill", N_("Your update moves along the gradient, so the loss grows."))
    doubled = Mistake("gradient doubled", N_("Your step is twice as long as it should be."))
    halved = Mistake("gradient halved", N_("Your step is half as long as it should be."))
    unscaled = Mistake("step size missing", N_("Your update does not use the step size alpha_k."))
    only_step = Mistake("only the step", N_("That is the change alone. Return the new estimate."))
    update.require(
        move,
        step,
        N_(
            "With {setting}, w_k minus your formula is {found}. The step size times the gradient is {wanted}."
        ),
        Mistake("wrong update", N_("An update moves against the gradient of the loss at w_k.")),
        [
            (move, -step, uphill),
            (move, 2 * step, doubled),
            (move, step / 2, halved),
            (move, slope, unscaled),
            (update.expr**2, step**2, only_step),
            (move, alpha_k * D(confusion[0], w_k), confusion[1]),
        ],
    )


def _descends_expected_loss(answer: object) -> None:
    update = Formula(answer, w_k, alpha_k, X, synonyms=AS_ALPHA_K)
    random = Mistake("random gradient", N_("Gradient descent uses the true gradient, which is not random."))
    _not_random(update, random)
    no_mean = Mistake("mean left out", N_("Your update does not depend on the distribution of X."))
    _descends(update, E(loss(w_k, X)), (loss(w_k, 0), no_mean))


def _descends_sample_loss(answer: object) -> None:
    true = Mistake("true gradient in SGD", N_("SGD does not know the mean. It has one sample, x[k]."))
    update = Formula(answer, w_k, alpha_k, x, k, synonyms=AS_ALPHA_K)
    _descends(update, loss(w_k, x[k]), (E(loss(w_k, X)), true))


gd_update = [symbolic(N_("It steps against the true gradient"), _descends_expected_loss)]
sgd_update = [symbolic(N_("It steps against the gradient for one sample"), _descends_sample_loss)]


def _splits(answer: object, observation: sp.Expr, *names: object) -> None:
    if not isinstance(answer, list | tuple | sp.Tuple) or len(answer) != 2:
        raise Wrong("not a pair", _("Return a pair (g, eta)."))
    g = Formula(answer[0], w, x, k, X, *names, part="g")
    eta = Formula(answer[1], w, x, k, X, *names, part=f"g = {text(g.expr)}, eta")
    if observation.has(f) and not (g.expr + eta.expr).has(f):
        raise Wrong("loss left out", _("Your answer does not use f. It must hold for any loss."))
    _not_random(g, Mistake("g is random", N_("g comes first, and must be the same whatever is drawn.")))
    eta.require(
        g.expr + eta.expr,
        observation,
        N_("With {setting}, g + eta is {found}, but the observation is {wanted}."),
        Mistake("parts do not add up", N_("The noise is what the observation has beyond g.")),
        [
            (
                g.expr - eta.expr,
                observation,
                Mistake("noise has the wrong sign", N_("eta has the wrong sign.")),
            )
        ],
    )
    eta.require(
        E(eta.expr),
        sp.S.Zero,
        N_("With {setting}, the mean of eta is {found}."),
        Mistake("biased noise", N_("The noise must have mean zero. What is left on average belongs to g.")),
    )


SPLIT = N_("g is not random, eta has mean zero, and together they are the observation")
mean_as_rm = [symbolic(SPLIT, lambda answer: _splits(answer, w - x[k]))]
sgd_as_rm = [symbolic(SPLIT, lambda answer: _splits(answer, D(f(w, x[k]), w), f, D))]


def _is_relative_error(answer: object) -> None:
    error = Formula(answer, w_k, x, k, X)
    true = D(E(loss(w_k, X)), w_k)
    noisy = D(loss(w_k, x[k]), w_k)
    gap, size, noisy_size = (sp.Abs(part, evaluate=False) for part in (noisy - true, true, noisy))
    signed = Mistake("absolute value missing", N_("A relative error is never negative."))
    absolute = Mistake("absolute error", N_("That is the absolute error. Relative to what?"))
    by_noisy = Mistake("divided by the noisy gradient", N_("The error is relative to the true gradient."))
    error.require(
        error.expr,
        gap / size,
        N_("With {setting}, it is {found}, but the two gradients give a relative error of {wanted}."),
        Mistake("wrong relative error", N_("Work out both gradients at w_k, then their difference.")),
        [
            (error.expr**2, ((noisy - true) / true) ** 2, signed),
            (error.expr, gap, absolute),
            (error.expr, gap / noisy_size, by_noisy),
        ],
    )


squared_loss_relative_error = [symbolic(N_("It is the relative error of the gradient"), _is_relative_error)]


def _variances_add(answer: object) -> None:
    variance = Formula(answer, sigma, m)
    single = At(variance.expr, m, 1)
    deviation = Mistake("standard deviation", N_("That is a standard deviation, not a variance."))
    variance.require(
        single,
        sigma**2,
        N_("With {setting} and m = 1, it is {found}, but one sample has variance {wanted}."),
        Mistake("wrong for one sample", N_("The mean of one sample is that sample.")),
        [(single**2, sigma**2, deviation)],
    )
    of_sum = Mistake("variance of the sum", N_("That is the variance of the sum, not of the mean."))
    unchanged = Mistake("batch size ignored", N_("Averaging more samples makes the variance smaller."))
    of_total = m**2 * variance.expr
    variance.require(
        At(of_total, m, m + 1) - of_total,
        single,
        N_(
            "With {setting}, your formula implies that one more sample adds {found} to the variance of "
            "the samples' sum, not {wanted}."
        ),
        Mistake("wrong rate", N_("Variances of independent samples add. A factor c scales one by c**2.")),
        [(variance.expr, m * single, of_sum), (variance.expr, single, unchanged)],
    )


minibatch_variance = [symbolic(N_("Variances of independent samples add"), _variances_add)]

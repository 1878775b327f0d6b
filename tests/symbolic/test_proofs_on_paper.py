"""Proofs as they are written on paper: loose labels, text, inequalities and induction."""

import json
import subprocess
import sys
from functools import partial

import pytest
import sympy as sp
from helpers import ROOT, grade, grader, solution
from test_proofs import sent

from exercises.checks import bounds, proofs
from exercises.notation import (
    D,
    E,
    Sum,
    W,
    X,
    Y,
    a,
    alpha_k,
    d,
    e,
    f,
    i,
    j,
    k,
    m,
    mu,
    n,
    proof_lines,
    sigma,
    u,
    v,
    w,
    w_k,
    x,
)
from grader.checks import Undecided, Wrong
from grader.results import relation_signs

RM = "let z = w_k - w*\n= z^2 - 2 a_k z g(w_k) + a_k^2 g(w_k)^2 + a_k^2 E[eta_k^2]\n"
SQUARES = "sum_{i=1}^{k+1} 1/i^2 <= 2 - 1/k + 1/(k+1)^2"
TELESCOPING_STEP = "sum_{i=1}^{k+1} a_i y_i = W_1 - W_{k+1} + a_{k+1} y_{k+1} = W_1 - W_{k+2}"
FLOOR = "alpha sigma^2/(2 - alpha)"
HALF_OPENED = E(w**2 - 2 * w * X + X**2) / 2 - E((mu - X) ** 2) / 2
LOWEST = E((mu - X) ** 2 / 2)
PAIRS = E(Sum((x[i] - mu) * (x[j] - mu), (i, 1, m), (j, 1, m))) / m**2
NEXT_ERROR = (k**2 * e[k] + sigma**2) / (k + 1) ** 2
IDENTITIES = [name for name in vars(proofs) if name.startswith("prove_")]
CHAINS = [*IDENTITIES, "prove_lowest_loss", "prove_batch_variance", "prove_one_update", "prove_rm_step"]


def judge(name):
    return (getattr(proofs, name, None) or getattr(bounds, name))[0].judge


def outcome(name, answer):
    """The exhibit of an accepted proof, or else the verdict."""
    try:
        return judge(name)(sent(proof_lines(lambda: answer)))
    except (Wrong, Undecided) as verdict:
        return verdict


VALID = [
    ("prove_gradient", "= E[w - X] (swap) = w - E[X]  -- a constant is its own mean"),
    ("prove_gradient", "Proof.\nE[d/dw (w - X)^2/2]\nE[w - X]\nw - E[X]\nQED"),
    ("prove_telescoping", "= W_1 - W_2 + W_2 - W_3 + ... + W_k - W_{k+1} = W_1 - W_{k+1}  a telescoping sum"),
    ("prove_gradient", [(E(D((w - X) ** 2, w)) / 2, "interchange"), E[2 * (w - X)] / 2, (w - E[X], None)]),
    (
        "prove_gradient",
        r"\nabla_w \mathbb{E}\left[\frac{1}{2}(w-X)^2\right] = \mathbb{E}[w - X] = w - \mathbb{E}[X]",
    ),
    ("prove_gradient", "J(w) = E[½(w − X)²]\nJ'(w) = E[∇ ½(w − X)²]  （交换）\n= E[w−X] = w − E[X]。"),
    ("prove_gradient", "w - E[X] = E[w - X] = E[d/dw (w-X)^2/2] = d/dw E[(w-X)^2/2]"),
    ("prove_noise_unbiased", "E[E[X] - x_k] = E[X] - E[X] = 0"),
    ("prove_noise_unbiased", "Since E[x_k] = E[X], we get E[E[X] - x_k] = E[X] - E[x_k] = 0."),
    ("prove_noise_unbiased", ["E[X] - E[x_k]", "0"]),
    ("prove_noise_unbiased", [("E[X] - E[x_k]", "linearity of expectation"), (0, "assumption")]),
    (
        "prove_incremental_mean",
        "w_{k+1} = (x_1 + ... + x_k)/k = (x_1 + ... + x_{k-1} + x_k)/k = w_k + (x_k - w_k)/k",
    ),
    ("prove_incremental_mean", "Σ_{i=1}^{k-1} x_i = (k-1) w_k\nso 1/k Σ_{i=1}^k x_i = ((k-1) w_k + x_k)/k"),
    ("prove_minimum", "= (w^2 - 2wE[X] + E[X^2])/2 - (E[X^2] - E[X]^2)/2 = (w - E[X])^2/2 >= 0"),
    (
        "prove_minimum",
        "= E[((w-mu) + (mu-X))^2]/2 - E[(mu-X)^2]/2\n= (w-mu)^2/2 + (w-mu) E[mu-X]\n= (w-mu)^2/2",
    ),
    (
        "prove_plane_minimum",
        """= E[(u-X)^2/2] - E[(E[X]-X)^2/2]
             + E[(v-Y)^2/2] - E[(E[Y]-Y)^2/2]
           = (u-E[X])^2/2 + (v-E[Y])^2/2    by prove_minimum, with w = u and w = v""",
    ),
    ("prove_telescoping", [(-Sum(W[i + 1] - W[i], (i, 1, k)), "given"), (W[1] - W[k + 1], "裂项相消")]),
    (
        "prove_finite_sum_unbiased",
        [D(Sum(f(w, d[i]), (i, 1, n)) / n, w), Sum(D(f(w, d[i]), w), (i, 1, n)) / n],
    ),
    (
        "prove_batch_one_step",
        [(w - Sum(w - d[i], (i, 1, n)) / n, ("differentiate", "given")), Sum(d[i], (i, 1, n)) / n],
    ),
    ("prove_lowest_loss", "0 <= (w - mu)^2/2 = E[(w - X)^2/2] - E[(mu - X)^2/2]"),
    (
        "prove_batch_variance",
        "= (sum_{i=1}^m E[(x_i-mu)^2] + sum_{i != j} E[(x_i-mu)(x_j-mu)])/m^2 = sum_i sigma^2/m^2 = sigma^2/m",
    ),
    (
        "prove_mean_rate",
        "For k = 1, e_1 = σ².\ne_k = (1 - 1/k)^2 e_{k-1} + σ²/k² = (k-1) σ²/k² + σ²/k² = σ²/k",
    ),
    (
        "prove_error_floor",
        f"let F = {FLOOR}\nk = 1: e_1 ≥ F\n假设 e_k ≥ F，则 e_{{k+1}} ≥ (1-α)² F + α²σ² = F",
    ),
    ("prove_squares_bounded", f"Base case: 1 <= 1.\n{SQUARES} < 2 - 1/(k+1)\nSo the claim holds."),
    ("prove_relative_error_bound", "|eta_k|/(c1 |w_k - w*|) >= |eta_k|/(h |w_k - w*|) = |eta_k|/|g(w_k)|"),
    ("prove_rm_step", RM + "<= (1 - 2 c_1 a_k + c_2^2 a_k^2) z^2 + a_k^2 C"),
    # Spellings. The first has no prefix r, so Python has eaten some of its backslashes.
    (
        "prove_gradient",
        "\\frac{d}{dw} E[\frac12 (w-X)^2] = E[\nabla_w (w-X)^2/2] \\overset{?}{=} E[w-X] = RHS",
    ),
    ("prove_gradient", "J'(w) = E[∂((w-X)^2/2)/∂w]   (1)\n= E[((w-X)^2/2)'] = E[w - X | H_k] = Goal"),
    (
        "prove_incremental_mean",
        "Σᵢ₌₁ᵏ xᵢ/k = (sum_{i<k} xi + xk)/k = (sum_1^k-1 x_i + xk)/k = wk + (xk - wk)/k",
    ),
    ("prove_telescoping", "Σ a_i y_i = Σ W_i - W_{i+1} = 右边"),
    ("prove_finite_sum_unbiased", "= d/dw (1/n) sum_i f(w, d_i) = (1/n) sum_i f'(w, d_i)"),
    ("prove_batch_variance", "= (Σ Var(x_i) + 2 sum_{i<j} Cov(x_i, x_j))/m² = Σ D(x_i)/m² = σ²/m"),
    # Names
    ("prove_minimum", "= (w^2 - 2wm + E[X^2])/2 - (E[X^2] - E^2[X])/2, where m = E[X]\n= (w-m)^2/2"),
    ("prove_minimum", "Let σ² = Var(X), c = E[X].\nLHS = (w² - 2wc + E[X²])/2 - σ²/2 = (w - c)²/2"),
    ("prove_incremental_mean", "S_k = Σ x_i\nS_{k-1} = (k-1) w_k\nS_k/k = (S_{k-1} + x_k)/k = RHS"),
    ("prove_error_floor", f"floor = {FLOOR}\ne_1 >= floor\ne_n+1 >= (1-α)² floor + α²σ² = floor"),
    ("prove_error_floor", f"设 β = 1 - α, F = {FLOOR}\n归纳奠基：e_1 ≥ F\ne_{{k+1}} ≥ β² F + α²σ² = F"),
    # Other arrangements
    ("prove_noise_unbiased", "In 1-D, for every k:\n= E[X] - E[X]  (x_k ~ X)\n= 0"),
    ("prove_telescoping", "= (W_1 - W_2) + ... + (W_{k-1} - W_k) + (W_k - W_{k+1}) = RHS"),
    ("prove_mean_rate", "e_1 = σ²\n(k+1)² e_{k+1} = k² e_k + σ² = (k+1) σ², so e_{k+1} = σ²/(k+1)"),
    (
        "prove_one_update",
        "let z = w_k - μ\n= z² - 2α_k z E[w_k - x_k] + α_k² E[(w_k - x_k)²] = z² - 2α_k z² + α_k² (z² + σ²)",
    ),
    ("prove_noise_unbiased", "= E[X] - E[x_k]     E[X] is a number\n= 0"),
    ("prove_batch_variance", r"\[ = \frac1m Var(Σ x_i)/m = (σ² + ... + σ²)/m² = RHS \]"),
    ("prove_minimum", "(w-X)^2 - (μ-X)^2 = w^2 - μ^2 - 2X(w - μ), so LHS = (w^2 - μ^2 - 2μ(w-μ))/2"),
    ("prove_minimum", "E[(w-X)^2] = (w-μ)^2 - 2(w-μ)E[X-μ] + Var(X) = (w-μ)^2 + Var(X)"),
    ("prove_telescoping", f"a_1 y_1 = W_1 - W_2\n{TELESCOPING_STEP}"),
    ("prove_gradient", "LHS = E[d/dw (w-X)^2/2]\nd/dw (w-X)^2/2 = w - X\nE[w - X] = w - E[X]"),
    ("prove_gradient", "E[(w-X)^2/2] = w^2/2 - w mu + E[X^2]/2, so LHS = w - mu"),
    (
        "prove_minimum",
        "E[(mu-X)^2] = E[X^2] - mu^2\nso the difference = E[(w-X)^2]/2 - E[X^2]/2 + mu^2/2 = RHS",
    ),
    ("prove_minimum", "= E[(w - mu + mu - X)^2]/2 - Var(X)/2 = (w-mu)^2/2 + (w-mu) E[mu-X] = RHS"),
    (
        "prove_plane_minimum",
        "E[(u-X)^2] - E[(mu-X)^2] = (u-mu)^2\nE[(v-Y)^2] - E[(E[Y]-Y)^2] = (v-E[Y])^2\nNow add them.",
    ),
    ("prove_batch_variance", "Cov(x_i, x_j) = 0 for i ≠ j\nLHS = Var(Σ x_i)/m² = mσ²/m²"),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + 2α_k(1-α_k)(w_k-μ)·0 + α_k²σ²"),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + 2α_k(1-α_k)(w_k-μ)(E[x_k] - μ) + α_k² Var(x_k) = RHS"),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + 2α_k(1-α_k)(w_k-μ)(μ - μ) + α_k²σ²"),
    ("prove_mean_rate", "① k=1: e_1=σ²\n② 设 e_k=σ²/k，则 e_{k+1}=(k/(k+1))²e_k+σ²/(k+1)²=σ²/(k+1)"),
    ("prove_relative_error_bound", "= |η_k|/(h·|w_k − w*|) ≤ RHS"),
    (
        "prove_plane_minimum",
        """E[(u-X)^2] = u^2 - 2u E[X] + E[X^2] = (u - E[X])^2 + Var(X)
           E[(v-Y)^2] = (v - E[Y])^2 + Var(Y)
           LHS = ((u - E[X])^2 + Var(X) + (v - E[Y])^2 + Var(Y))/2 - (Var(X) + Var(Y))/2 = RHS""",
    ),
    ("prove_minimum", [HALF_OPENED, w**2 / 2 - w * mu + mu**2 / 2, (w - mu) ** 2 / 2]),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + 2(μ - μ)α_k(1-α_k)(w_k-μ) + α_k²σ²"),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + 0·2α_k(1-α_k)(w_k-μ) + α_k²σ²"),
    ("prove_batch_variance", [PAIRS, Sum(sigma**2 * sp.KroneckerDelta(i, j), (j, 1, m), (i, 1, m)) / m**2]),
    ("prove_minimum", "= (w-μ)²/2 + (E[X²] - μ²)/2 - E[(μ-X)²]/2 = (w-μ)²/2 + Var(X)/2 - Var(X)/2 = RHS"),
    # Other shapes of list
    ("prove_lowest_loss", [E((w - X) ** 2 / 2), "=", LOWEST + (w - mu) ** 2 / 2, ">=", LOWEST]),
    (
        "prove_noise_unbiased",
        [(E(mu - x[k]), "=", mu - E(x[k]), "linearity"), (mu - E(x[k]), "=", 0, "given")],
    ),
    ("prove_mean_rate", ([e[1], sigma**2], [e[k + 1], NEXT_ERROR, (sigma**2 / (k + 1), "hypothesis")])),
    ("prove_mean_rate", {"base": sp.Eq(e[1], sigma**2), "step": [NEXT_ERROR, sigma**2 / (k + 1)]}),
    # Other letters for the claim's symbols
    (
        "prove_one_update",
        "E[(w - a_k(w - x_k) - μ)²] = (1-a_k)²(w-μ)² + 2a_k(1-a_k)(w-μ)E[x_k-μ] + a_k²σ² = RHS",
    ),
    ("prove_rm_step", RM.replace(" a_k", " α_k") + "<= RHS"),
    ("prove_batch_one_step", "= w - a_k Σ (w - x_i)/n = Σ x_i/n"),
    ("prove_batch_variance", "Var(sum_{i=1}^n x_i/n) = sum_{i=1}^n Var(x_i)/n² = σ²/n"),
]
FALSE = [
    ("prove_gradient", "= E[w - X] by linearity = w + 7\n= w - E[X]", "false line"),
    ("prove_lowest_loss", "= E[(mu - X)^2/2] + (w - mu)^2/2 <= E[(mu - X)^2/2]", "inequality flipped"),
    ("prove_rm_step", RM + "<= (1 - 2 c2 a_k + c2^2 a_k^2) z^2 + a_k^2 C", "false line"),
    ("prove_rm_step", "g(w_k) >= c1 (w_k - w*)", "false line"),  # divides by w_k - w*, of unknown sign
    ("prove_rm_step", "g(w_k)/(w_k - w*) >= c1", "division by zero"),
    ("prove_error_floor", f"e_1 >= {FLOOR}; e_{{k+1}} >= e_k >= {FLOOR}", "inequality flipped"),
    ("prove_batch_variance", "For i = j, Cov(x_i, x_j) = 0", "false line"),
    ("prove_noise_unbiased", "E[x_k] = E[X]\nand this = 1", "false line"),
    ("prove_batch_variance", "= sum_{i=1}^m Var[x_i]/m = sigma^2", "false line"),
    ("prove_relative_error_bound", "= |eta_k|/(h (w_k - w*))", "false line"),
    ("prove_squares_bounded", f"1 <= 1; {SQUARES} <= 2 - 1/k", "inequality flipped"),
]
INCOMPLETE = [
    ("prove_squares_bounded", f"{SQUARES} <= 2 - 1/(k+1)", "no base case"),
    ("prove_squares_bounded", f"1 <= 1; {SQUARES}", "goal not reached"),
    ("prove_squares_bounded", "1 <= 1; sum_{i=1}^{k+1} 1/i^2 <= 2 - 1/(k+1)", "hypothesis used at k + 1"),
    ("prove_error_floor", f"e_1 >= {FLOOR}; e_{{k+1}} >= {FLOOR} = {FLOOR}", "hypothesis used at k + 1"),
    ("prove_noise_unbiased", "We know E[x_k] = E[X]. So E[E[X] - x_k] = 0.", "steps skipped"),
    ("prove_gradient", "= E[w - X\n= w - E[X]", "unreadable line"),
    ("prove_gradient", "It is obvious.", "not a proof"),
    ("prove_telescoping", TELESCOPING_STEP, "no base case"),
    ("prove_gradient", "LHS = RHS", "steps skipped"),
    ("prove_noise_unbiased", "E[2 x_k] = 2 E[X]; w + 1 = 1 + w", "goal not reached"),
    ("prove_minimum", "E[(w-X)^2] = (w-mu)^2 + Var(X)", "steps skipped"),
    ("prove_minimum", "E[(w-X)^2 - (mu-X)^2 + X] = (w-mu)^2 + mu; LHS = RHS", "steps skipped"),
    ("prove_minimum", "E[(w-X)^2] = (w-mu)^2 + E[X - mu] + Var(X) = (w-mu)^2 + Var(X)", "steps skipped"),
    ("prove_one_update", "let Z = w_k - α_k(w_k - x_k) - μ\n= E[(Z+1)²] - 2E[Z] - 1 = RHS", "steps skipped"),
    ("prove_batch_variance", [PAIRS, sigma**2 / m], "steps skipped"),
    ("prove_minimum", "= RHS + E[X²]/2 - E[X²]/2 = RHS", "steps skipped"),
    ("prove_plane_minimum", "= RHS + E[Y²]/2 - E[Y²]/2 = RHS", "steps skipped"),
    ("prove_minimum", "= RHS + LHS·0 = RHS", "steps skipped"),
    ("prove_minimum", "= RHS + E[LHS] - E[LHS] = RHS", "steps skipped"),
    ("prove_minimum", "= RHS + (E[(w-X+1)²] + E[(μ-X+1)²])(E[w] - w) = RHS", "steps skipped"),
    ("prove_plane_minimum", "= RHS + LHS - LHS = RHS", "steps skipped"),
    ("prove_one_update", "= RHS + w_k·0", "steps skipped"),
    ("prove_one_update", "E[2 x_k - 2 mu] = 0; LHS = RHS", "steps skipped"),
    ("prove_mean_rate", "e_1 = σ²; e_k - σ²/k = 0; e_{k+1} = σ²/(k+1)", "hypothesis used at k + 1"),
    ("prove_lowest_loss", "E[(w-X)^2] >= 0; E[(mu-X)^2] >= 0; LHS >= RHS", "steps skipped"),
    ("prove_one_update", "= (1-α_k)²(w_k-μ)² + α_k² Var(x_k) = RHS", "steps skipped"),
    ("prove_minimum", [HALF_OPENED, (w - mu) ** 2 / 2], "steps skipped"),
    ("prove_minimum", "= E[(w-X+1)²]/2 - E[w-X] - 1/2 - Var(X)/2 = w²/2 - wμ + μ²/2 = RHS", "steps skipped"),
]


@pytest.mark.parametrize(("name", "answer"), VALID, ids=str)
def test_valid_proof_gets_full_marks(name, answer):
    assert all(line["valid"] for line in outcome(name, answer)["lines"])


@pytest.mark.parametrize(("name", "answer", "mistake"), [*FALSE, *INCOMPLETE], ids=str)
def test_fault_is_named(name, answer, mistake):
    wrong = outcome(name, answer)
    assert wrong.mistake == mistake
    assert wrong.credit < 1


@pytest.mark.parametrize(
    ("name", "answer", "reason"),
    [
        ("prove_gradient", "= __import__('os').getcwd()", "cannot be read as a formula: = __import__"),
        ("prove_telescoping", "W_{k+1} = ... = W_1 − Σ a_i y_i", "= ... = W_1 − Σ a_i y_i"),
        ("prove_lowest_loss", "= (w - mu)^2/2 + sigma^2/2", "what sigma means"),
        ("prove_batch_variance", "= Var(Σ x_i)/m² = m spread/m²", "what spread means"),
        ("prove_relative_error_bound", "= |η_k|/(h |w_k - w*|) <= |η_k|/(c |w_k - w*|)", "what c means"),
        ("prove_error_floor", "Base: e_1 >= a σ²/(2 - a)", "cannot be read as a formula: Base: e_1"),
        ("prove_mean_rate", {"base": [(k + 1) ** (10**15 * k)]}, "beyond what the checker can decide"),
    ],
    ids=str,
)
def test_what_the_checker_cannot_understand_goes_to_the_instructor(name, answer, reason):
    verdict = outcome(name, answer)
    assert isinstance(verdict, Undecided)
    assert reason in str(verdict)


@pytest.mark.parametrize("name", CHAINS)
def test_restating_the_goal_earns_nothing(name):
    start, relation, goal = judge(name).claim
    paddings = [0, E(2 * X) - 2 * mu, E(w) - w, D(w, w) - 1, E(X + w) - mu - w, Sum(w, (i, 1, k)) - k * w]
    forms = [E(goal) if not goal.has(x, X) else goal, sp.expand(goal), *(goal + zero for zero in paddings)]
    for form in [*forms, (start + goal) / 2]:
        for opening in ([], [start + paddings[1]]):
            wrong = outcome(name, [*opening, (relation, form, "linearity, given, split"), (relation, goal)])
            assert (wrong.mistake, wrong.credit) == ("steps skipped", 0), (opening, form)


def cancels_to_zero():
    return [(E(X) - E(X), "linearity, given"), 0]


def cancels_with_floats():
    return [
        0.5 * (w**2 - 2 * w * mu + E(X**2)) - 1 / 2 * (E(X**2) - mu**2),
        (w - mu) ** 2 / 2,
    ]


def cancels_through_names():
    mean_square = E(X**2)
    at_w, at_mu = (w**2 - 2 * w * mu + mean_square) / 2, (mean_square - mu**2) / 2
    lines = []
    lines.append(("=", at_w - at_mu))
    return lines


def cancels_in_a_factor():
    kept = (1 - alpha_k) * (w_k - mu)
    yield (1 - alpha_k) ** 2 * (w_k - mu) ** 2 + 2 * alpha_k * kept * (mu - mu) + alpha_k**2 * sigma**2


def cancels_through_a_helper():
    def loss(guess):
        return guess**2 / 2 - guess * mu + E(X**2) / 2

    return [sp.Rational(1, 2) * (2 * loss(w) - 2 * loss(mu)), sp.factor(loss(w) - loss(mu))]


def cancels_in_a_loop():
    total = 0
    for guess, point in ((u, X), (v, Y)):
        total += (guess**2 - 2 * guess * E(point) + E(point**2)) / 2
        total -= (E(point**2) - E(point) ** 2) / 2
    return [total]


def cancels_too_often_to_send():
    line = mu - E(x[k])
    for _time in range(100):
        line = line + w - w
    return [line, (sp.ImmutableMatrix([0]) * w - w * sp.ImmutableMatrix([0]))[0]]


def cancels_in_two_equal_lines():
    gap, noise = (w - mu) ** 2 / 2, E((mu - X) ** 2) / 2
    return [gap + (w - mu) * (mu - mu) + noise - noise, gap + noise - noise, gap]


def shows_a_cross_term_twice():
    gap = (w - mu) ** 2 / 2
    return [gap + (w - mu) * (mu - mu), gap + (w - mu) * 0, gap]


def cancels_in_two_chains():
    zero = E(X) - E(X)
    return [(E(E(X) - x[k]), "=", zero), (zero, "=", 0)]


def cancels_in_numbered_lines():
    return [[E(X) - E(X), "given", 1], [0, "algebra", 2]]


def cancels_in_an_equation():
    assert sp.Eq(w, w)
    return [sp.Eq(E(E(X) - x[k]), E(X) - E(X)), (sp.Eq(E(X) - E(X), 0), "algebra")]


def compares_what_sympy_can_decide():
    gap = (w - mu) ** 2 / 2
    return [sp.Eq(E((w - X) ** 2 / 2), LOWEST + gap), LOWEST + gap >= LOWEST]


def compares_numbers_in_a_base_case():
    return {"base": sp.Le(sp.S.One, 2 - sp.S.One), "step": f"{SQUARES} <= 2 - 1/(k+1)"}


def cancels_only_on_the_side():
    _gap = (w**2 - 2 * w * mu + E(X**2)) / 2 - (E(X**2) - mu**2) / 2
    return [w**2 / 2 - w * mu + mu**2 / 2]


def cancels_in_dead_code():
    if not w.is_real:
        return [(w**2 - 2 * w * mu + E(X**2)) / 2 - (E(X**2) - mu**2) / 2]
    return [w**2 / 2 - w * mu + mu**2 / 2]


def only_pads_the_goal():
    return [(w - mu) ** 2 / 2 + E(X**3) - E(X**3), (w - mu) ** 2 / 2]


def only_calls_a_function():
    return [sp.Integer(0), 0]


@pytest.mark.parametrize(
    ("name", "prove", "shows_work"),
    [
        ("prove_noise_unbiased", cancels_to_zero, True),
        ("prove_minimum", cancels_with_floats, True),
        ("prove_minimum", cancels_through_names, True),
        ("prove_one_update", cancels_in_a_factor, True),
        ("prove_minimum", cancels_through_a_helper, True),
        ("prove_plane_minimum", cancels_in_a_loop, True),
        ("prove_noise_unbiased", cancels_too_often_to_send, True),
        ("prove_minimum", cancels_in_two_equal_lines, True),
        ("prove_minimum", shows_a_cross_term_twice, True),
        ("prove_noise_unbiased", cancels_in_two_chains, True),
        ("prove_noise_unbiased", cancels_in_numbered_lines, True),
        ("prove_noise_unbiased", cancels_in_an_equation, True),
        ("prove_lowest_loss", compares_what_sympy_can_decide, True),
        ("prove_squares_bounded", compares_numbers_in_a_base_case, True),
        ("prove_minimum", lambda: "= (w-mu)^2/2 + E[(w-mu)(mu-X)] = (w-mu)^2/2", True),
        ("prove_minimum", lambda: "= (w-mu)^2/2 - E[(X-mu)(w-mu)] = (w-mu)^2/2", True),
        ("prove_minimum", lambda: "= (w-mu)^2/2 + 0*w = (w-mu)^2/2", False),
        ("prove_minimum", lambda: "= (w-mu)^2/2 + (mu - mu) = (w-mu)^2/2", False),
        ("prove_minimum", lambda: "= (w - mu + (mu - mu))^2/2 = (w-mu)^2/2", False),
        ("prove_minimum", cancels_only_on_the_side, False),
        ("prove_minimum", cancels_in_dead_code, False),
        ("prove_minimum", only_pads_the_goal, False),
        ("prove_noise_unbiased", only_calls_a_function, False),
        ("prove_noise_unbiased", partial(list, [0, 0]), False),
    ],
)
def test_terms_that_python_cancels_count_as_in_text(name, prove, shows_work):
    lines = sent(proof_lines(prove))
    if shows_work:
        assert all(line["valid"] for line in judge(name)(lines)["lines"])
    else:
        wrong = outcome(name, lines)
        assert (wrong.mistake, wrong.credit) == ("steps skipped", 0)


def test_cancelled_terms_do_not_depend_on_sympys_cache():
    def prove():
        gap = (w**2 - 2 * w * mu + E(X**2)) / 2 - (E(X**2) - mu**2) / 2
        return [sp.expand(gap), gap]

    sp.core.cache.clear_cache()
    (first,), (last,) = lines = proof_lines(prove)
    assert proof_lines(prove) == lines
    assert first.has(E(X**2))
    assert not last.has(E(X**2))


def test_watching_ends_when_a_proof_raises():
    with pytest.raises(TypeError):
        proof_lines(lambda: [w + "1"])
    assert sp.Eq(w, w) is sp.true


@pytest.mark.parametrize("line", [1 <= 2, w == LOWEST])
def test_comparison_that_python_has_decided_is_explained(line):
    assert f"just {line}: Python worked the comparison out" in outcome("prove_lowest_loss", [line]).cause


def test_comparison_that_sympy_finds_false_is_a_false_line():
    lines = proof_lines(lambda: [sp.Eq(LOWEST + 1, LOWEST)])
    assert outcome("prove_lowest_loss", lines).mistake == "false line"


def test_terms_that_cancel_outside_the_function_count_unless_in_trial_code(tmp_path):
    files = {
        "constant": "LINES = [E(X) - E(X), 0]\ndef prove_noise_unbiased(): return LINES",
        "default": "def prove_noise_unbiased(line=E(X) - E(X)): return [line, 0]",
        "printed": "LINES = [mu - mu]\ndef prove_noise_unbiased(): return LINES\nproof_lines(prove_noise_unbiased)",
        "unrelated": "print(E(X) - E(X))\ndef prove_noise_unbiased(): return [sp.Integer(0)]",
    }
    imports = "import sympy as sp\nfrom exercises.notation import E, X, mu, proof_lines\n"
    results = grade(tmp_path, {id: {"proofs.py": imports + text} for id, text in files.items()})
    assert {id for id, student in results.items() if student["score"]} == {"constant", "default", "printed"}


def test_relative_error_without_one_absolute_value_is_named():
    with pytest.raises(Wrong) as wrong:
        proofs.squared_loss_relative_error[0].judge(sent(abs(mu - x[k]) / (w_k - mu)))
    assert wrong.value.mistake == "absolute value missing"


def test_too_large_a_step_is_told_the_ideas_and_not_the_line():
    cause = outcome("prove_incremental_mean", [w_k - (w_k - x[k]) / k]).cause
    assert "taking end terms out of a sum; a given equation" in cause
    assert "x[" not in cause


def test_wrong_name_gets_a_note_and_the_rule_is_shown():
    proof = [((Sum(x[i], (i, 1, k - 1)) + x[k]) / k, "线性性"), (w_k + (x[k] - w_k) / k, "by the assumption")]
    _start, first, second = outcome("prove_incremental_mean", proof)["lines"]
    assert (first["rule"], second["rule"]) == ("split", "given")
    assert "split, not linearity" in first["note"]
    assert "note" not in second


def test_valid_steps_after_a_slip_earn_their_share():
    slip = "= E[d/dw (w - X)^2]"
    stopped, carried_on = (
        outcome("prove_gradient", slip + rest) for rest in ("", " = E[2w - 2X] = 2w - 2E[X]")
    )
    assert (stopped.credit, carried_on.credit) == (0, 0.5)
    assert [line["valid"] for line in carried_on.exhibit["lines"]] == [True, False, True, True]
    misprint = outcome("prove_gradient", "= E[d/dw (w - X)^2/2] = E[w + X] = E[w - X] = w - E[X]")
    assert misprint.credit == 0.75


def test_signs_are_kept_for_typesetting():
    exhibit = outcome("prove_squares_bounded", f"1 <= 1; {SQUARES} < 2 - 1/(k+1)")
    assert relation_signs(exhibit) == ["", "=", "≤", "", "≤", "<"]


@pytest.mark.parametrize(
    "formula", [sigma**2 * sp.Product(1 - 1 / i, (i, 2, m)), sigma**2 * sp.erf(m) / m, sigma**2 / sp.floor(m)]
)
def test_unusual_formula_is_not_called_wrong_without_a_counterexample(formula):
    try:
        proofs.minibatch_variance[0].judge(sent(formula))
    except Undecided as undecided:
        assert "checker" in str(undecided)


def test_step_size_of_an_update_may_be_called_a():
    proofs.sgd_update[0].judge(sent(w_k - a[k] * (w_k - x[k])))
    with pytest.raises(Wrong) as wrong:
        proofs.gd_update[0].judge(sent(w_k + a[k] * (w_k - mu)))
    assert wrong.value.mistake == "step goes uphill"


def test_identities_do_not_load_the_solver():
    script = """if True:
        import sys
        from exercises.checks import bounds, proofs
        from grader.checks import Wrong
        from solutions.proofs import prove_minimum
        proofs.prove_minimum[0].judge(prove_minimum())
        try:
            proofs.prove_minimum[0].judge([1])
        except Wrong:
            sys.exit("z3" in sys.modules)
        sys.exit(2)
    """
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 0


def test_text_is_graded_and_its_inequalities_typeset(tmp_path):
    settings, work, out = tmp_path / "settings.toml", tmp_path / "example", tmp_path / "out"
    settings.write_text('exercises = ["bounds"]\npoints.bounds.prove_squares_bounded = 2')
    work.mkdir()
    (work / "bounds.py").write_text(
        solution("bounds").replace("Base: sum_{i=1}^{1} 1/i^2 = 1 <= 2 - 1/1", "")
    )
    assert grader("grade", work, "--settings", settings, "--out", out).returncode == 0
    [student] = json.loads((out / "results.json").read_text("utf-8"))["students"]
    assert student["score"] == 1.5
    assert '<mo form="infix">≤</mo>' in (out / "feedback" / "example.html").read_text("utf-8")

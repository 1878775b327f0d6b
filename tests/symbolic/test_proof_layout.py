"""What surrounds the lines of a proof, such as numbers, tags and remarks, does not change its verdict."""

import pytest
from test_proofs_on_paper import outcome

BOUNDS = """
LHS = (w_k - w*)^2 - 2 a_k (w_k - w*) g(w_k) + a_k^2 g(w_k)^2 + a_k^2 E[eta_k^2]
-2 a_k (w_k - w*) g(w_k) <= -2 a_k c1 (w_k - w*)^2
a_k^2 g(w_k)^2 <= a_k^2 c2^2 (w_k - w*)^2
a_k^2 E[eta_k^2] <= a_k^2 C
LHS <= RHS
"""
GRADIENT = "d/dw E[(w - X)^2/2]\n= E[w - X]\n= w - E[X]"
MINIMUM = "LHS = (w - mu)^2/2 + (w - mu) E[mu - X] = (w - mu)^2/2"
HALVES = "E[(w - X)^2] = w^2 - 2 w mu + E[X^2]   (1)\nE[(mu - X)^2] = E[X^2] - mu^2   (2)\n"
OPENED = "E[(w - X)^2] = w^2 - 2 w mu + E[X^2] = (w - mu)^2 + E[X^2] - mu^2\n"
RATE = "e_1 = sigma^2\ne_{k+1} = k sigma^2/(k+1)^2 + sigma^2/(k+1)^2 = sigma^2/(k+1)"
NEW = "1/(k+1)²"
LAYOUTS = [
    *(
        "{n}. {}",
        "({n}) {}",
        "[{n}] {}",
        "{n}: {}",
        "({roman}) {}",
        "{roman}) {}",
        "({letter}) {}",
        "{letter}) {}",
    ),
    *(
        "Step {n}: {}",
        "**Step {n}.** {}",
        "{n}. **Go on:**\n{}",
        "第{n}步：{}",
        "（{n}）{}",
        "{n}、{}",
        "- {}",
        "* {}",
    ),
    *("{} ({n})", "{}   [{n}]", "{}   ({roman})", "{}   (6.{n})", "{} ... ({n})", "{} --- ({n})", "{} …… ①"),
    *("{}  (★)", "{}  ✔", "{}   <- a reason", "{} | a reason", "{}  /* a reason */", "{}\n-----"),
]


def laid_out(layout, proof):
    marks = zip(proof.strip().splitlines(), range(1, 6), ["i", "ii", "iii", "iv", "v"], "abcde", strict=False)
    return "\n".join(layout.format(line, n=n, roman=roman, letter=letter) for line, n, roman, letter in marks)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_margins_are_not_read_as_mathematics(layout):
    for name, proof in (("prove_rm_step", BOUNDS), ("prove_gradient", GRADIENT)):
        plain, dressed = (outcome(name, text)["lines"] for text in (proof, laid_out(layout, proof)))
        assert [line["latex"] for line in dressed] == [line["latex"] for line in plain]
    wrong = outcome("prove_gradient", laid_out(layout, GRADIENT.replace("= E[w - X]", "= E[w + X]")))
    assert wrong.mistake == "false line"


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        # What looks like a margin, and is not
        ("prove_rm_step", BOUNDS.replace("\n-2", "\n- 2")),
        ("prove_rm_step", BOUNDS.replace(" - 2 a_k", "\n- 2 a_k").replace(" + a_k", "\n+ a_k")),
        ("prove_minimum", "= (w - mu)^2/2 + (w - mu)  (0)\n= RHS"),
        ("prove_gradient", "LHS\n= (1/2) E[w - X] (2)\n= w - E[X]"),
        (
            "prove_rm_step",
            "We use:\n- E[eta_k] = 0" + BOUNDS.replace(" + a_k", "\n  + a_k").replace(" - 2", "\n  - 2"),
        ),
        ("prove_telescoping", "Given:\n- a_i y_i = W_{i+1} - W_i\nLHS = sum_i (W_i - W_{i+1}) = RHS"),
        (
            "prove_minimum",
            "E[(w-X)^2/2]\n- E[(mu-X)^2/2] = (w^2 - 2 w mu + E[X^2])/2\n- (E[X^2] - mu^2)/2 = (w-mu)^2/2",
        ),
        # Reasons and notes inside a line
        ("prove_gradient", "d/dw E[(w - X)^2/2]\n= { swap }\n  E[w - X]\n= { linearity }\n  w - E[X]"),
        ("prove_gradient", "LHS = (swap) E[w - X] =^{(b)} w - E[X]"),
        ("prove_gradient", "LHS =(1)= E[w - X] =(a) w - E[X]"),
        ("prove_minimum", r"= \tfrac12 (w-\mu)^2 + (w-\mu)\underbrace{E[\mu - X]}_{=0} = \boxed{RHS}"),
        (
            "prove_incremental_mean",
            "LHS = (sum_{i=1}^{k-1} x_i + x_k)/k\nSubstituting sum_{i=1}^{k-1} x_i = (k-1) w_k, we get\n"
            "= ((k-1) w_k + x_k)/k = RHS",
        ),
        ("prove_gradient", "LHS = E[d/dw (w-X)^2/2]  *(as D E = E D)*\n= E[w - X] *chain rule*\n= RHS"),
        # Other spellings
        ("prove_gradient", "- d/dw E[(w - X)^2/2] = E[w - X] = RHS"),
        (
            "prove_gradient",
            "LHS &= E[w - X] = E[w] \\nonumber \\\\\n&\\quad - E[X] \\label{eq:a} \\\\\n&= RHS",
        ),
        ("prove_mean_rate", RATE.replace("sigma^2/(k+1)^2 =", r"\frac1{(k+1)^2} \frac{sigma^2}1 =")),
        ("prove_minimum", "E[w-X]^2/2 - E[X-mu]^2/2 = (w^2 - 2w mu + E[X^2])/2 - (E[X^2] - mu^2)/2 = RHS"),
        ("prove_minimum", "= (w^2 - 2w EX + EX^2)/2 - (EX^2 - (EX)^2)/2 = E(w - X)^2/2 = RHS"),
        ("prove_gradient", r"∂_w E\{½‖w - X‖²\} ≡ E[2(w - X)÷2] = w - E[X]"),
        ("prove_minimum", "= 0,5 (w^2 - 2w w* + E[X^2]) - 0,5 V[X] = 0,5 (w - mu_X)^2"),
        ("prove_noise_unbiased", "∵ E[X_k] = E[X]\n∴ E[eta_k] = E[X] - E[X_k] = 0"),
        ("prove_incremental_mean", r"\sum^{k}_{i=1} x_i/k = (Σ(i=1..k-1) x_i + x_k)/k = RHS  ∀k≥2"),
        ("prove_incremental_mean", "(sum from i=1 to k of x_i)/k = (SUM_{i=1 to k-1} x_i + x_k)/k = RHS"),
        ("prove_incremental_mean", "= (sum(x[i] for i in range(1, k)) + x[k])/k = RHS"),
        ("prove_batch_variance", "= sum_{i,j} cov(x_i, x_j)/m^2 = sum_{i,j} δ_{ij} sigma2/m² = σ²/m"),
        ("prove_minimum", "E(w-X)^2/2 - E(EX-X)^2/2 = (w^2 - 2w EX + EX^2)/2 - (EX^2 - (EX)^2)/2 = RHS"),
        ("prove_batch_one_step", r"= w - \sum_i (w - d_i)/n = w - \frac{nw}{n} + \sum_i d_i/n = RHS"),
        # Remarks after the proof
        ("prove_minimum", f"{MINIMUM} > 0 for w != mu"),
        ("prove_minimum", f"{MINIMUM}\nThis is > 0 unless w = E[X], so the minimum is unique."),
        ("prove_minimum", f"{MINIMUM}, which = 0 only at the mean"),
        ("prove_gradient", f"{GRADIENT}\nAt the optimum,\nw - E[X] = 0"),
        ("prove_minimum", f"{MINIMUM}\nw* = argmin_w {{J(w) : w ∈ ℝ}}"),
        ("prove_gradient", f"{GRADIENT}\nSo w - E[X] = 0 gives the optimum.\nSo w - E[X] < 0\nleft of it."),
        (
            "prove_lowest_loss",
            "LHS - RHS = (w - mu)^2/2 >= 0\nSo LHS < RHS is impossible.\nSo LHS = RHS\niff w = mu",
        ),
        ("prove_minimum", f"{HALVES}①-②得\nLHS = (w^2 - 2 w mu + mu^2)/2 = RHS"),
        ("prove_minimum", f"{MINIMUM}\nExample: w = E[X] + 2.\nSo LHS = 2."),
        ("prove_mean_rate", f"{RATE}\nE.g. e_100 = sigma^2/100.\nIf sigma > 0, then sigma^2/2 > 0."),
        # Parts that are worked out on the side
        ("prove_minimum", f"{HALVES}LHS = ((1) - (2))/2 = (w - mu)^2/2"),
        ("prove_minimum", f"{HALVES}(1) - (2) = w^2 - 2 w mu + mu^2 = (w - mu)^2\nLHS = RHS"),
        ("prove_minimum", f"{OPENED}LHS = (Var(X) + (w - mu)^2)/2 - Var(X)/2 = RHS"),
        ("prove_minimum", f"E[(w - X)^2] = Var(X) + (w - mu)^2, since\n{OPENED}LHS = RHS"),
        ("prove_minimum", "2 LHS = w^2 - 2w mu + E[X^2] - (E[X^2] - mu^2) = (w - mu)^2"),
        ("prove_lowest_loss", "(w - mu)^2/2 >= 0\n⇒ LHS - RHS >= 0\n⇒ LHS >= RHS"),
        (
            "prove_squares_bounded",
            f"1 <= 1\nΣ_{{i=1}}^{{k+1}} 1/i² = Σ_{{i=1}}^k 1/i² + {NEW}\nΣ_{{i=1}}^k 1/i² + {NEW} <= 2 - 1/k + {NEW}\n"
            f"2 - 1/k + {NEW} <= 2 - 1/(k+1)",
        ),
    ],
)
def test_valid_proof_gets_full_marks(name, answer):
    assert all(line["valid"] for line in outcome(name, answer)["lines"])


@pytest.mark.parametrize(
    ("name", "answer", "mistake"),
    [
        ("prove_minimum", f"{MINIMUM} < 0", "inequality flipped"),
        ("prove_minimum", f"{MINIMUM} = 0", "false line"),
        ("prove_gradient", f"w - E[X] = 0\n{GRADIENT}", "false line"),
        ("prove_lowest_loss", "LHS = RHS + (w - mu)^2/2 > RHS", "inequality not strict"),
        ("prove_minimum", "2 LHS = (w - mu)^2", "steps skipped"),
        (
            "prove_minimum",
            "E[(w-X)^2] = Var(X) + (w-mu)^2\nE[(w-X)^2] = E[(X-w)^2] = E[(w-X)^2]",
            "steps skipped",
        ),
        ("prove_minimum", "E[(w - X)^2] = E[(X - w)^2]\nLHS = RHS", "steps skipped"),
        ("prove_minimum", "Var(X) = E[X^2] - E[X]^2\nLHS = RHS", "steps skipped"),
        ("prove_plane_minimum", "E[(u-X)^2] = u^2 - 2 u E[X] + E[X^2]\nLHS = RHS", "steps skipped"),
        ("prove_gradient", "LHS = E[w - X] = (2)-(1) w + X = RHS", "false line"),
        (
            "prove_squares_bounded",
            f"1 <= 1\nΣ_{{i=1}}^{{k+1}} 1/i² <= 2 - 1/k + {NEW}\nk >= 0",
            "goal not reached",
        ),
        ("prove_gradient", "LHS =\n- E[w - X] = w - E[X]", "sign flipped"),
        ("prove_rm_step", BOUNDS.replace("\n-2", "\n- 2").replace("<= -2", ">= - 2"), "inequality flipped"),
        (
            "prove_gradient",
            "D(E((w - X)**2/2), w) = D(E(w - X)**2/2, w) = E(w - X) = RHS",
            "constant changed inside D",
        ),
        ("prove_minimum", "= E(w - X)^2/2 - E(mu - X)^2/2 = (w - mu)^2/2 - 0 = RHS", "steps skipped"),
        ("prove_lowest_loss", "w^2 >= 0\nLHS >= RHS", "steps skipped"),
        ("prove_minimum", "= E(w - X)^2/2 - E(mu - X)^2/2 + E(X^2) - E(X)^2", "square moved out of E"),
        ("prove_noise_unbiased", "E[E[X]] = E[X]\nLHS = 0", "steps skipped"),
    ],
)
def test_fault_is_named(name, answer, mistake):
    assert outcome(name, answer).mistake == mistake

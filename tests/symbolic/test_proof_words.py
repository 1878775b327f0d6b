"""Proofs that are written in sentences, or with names of the student's own."""

import pytest
from test_proofs_on_paper import LOWEST, outcome

from exercises.notation import mu, w
from grader.checks import Undecided
from grader.symbolic.parsing import Parser

SPLIT, GIVEN = "(sum_{i=1}^{k-1} x_i + x_k)/k", "((k-1) w_k + x_k)/k"
SQUARE = "LHS - RHS = (w - mu)^2/2\nA square is never negative, so (w - mu)^2/2 >= 0.\n"
STEP = "1 <= 1\nsum_{i=1}^{k+1} 1/i^2 = sum_{i=1}^k 1/i^2 + 1/(k+1)^2 <= 2 - 1/k + 1/(k+1)^2\n"
PROMISE = f"{STEP}It remains to show that 2 - 1/k + 1/(k+1)^2 <= 2 - 1/(k+1).\n"
ERROR = "|eta_k|/|g(w_k)| = |eta_k|/(h |w_k - w*|)"
BOUND = "|eta_k|/(c1 |w_k - w*|)"


@pytest.mark.parametrize(
    "layout",
    [
        "Start from LHS.\nPulling out the last term, this equals {}.\nBy the given, it becomes {}, which is RHS.",
        "LHS equals {}, which is equal to {}, and this simplifies to RHS.",
        "Splitting the sum, we get {}.\nThe given fact yields {}.\nRearranging gives RHS.",
        "Splitting the sum, we get:\n{}\nWe are left with\n{}\nwhich equals\nRHS",
        "Write S for {}. Then LHS equals S, which equals {}, which equals RHS.",
        "Let S be {}.\nLHS = S = {} = RHS",
        "LHS = {} = {}\n整理后只剩下右边。",
        "LHS = {}\nUsing the given, this equals {}, and we obtain RHS.",
        "左边等于 {}，代入已知得 {}，化简为右边。",
    ],
)
def test_words_stand_for_an_equals_sign(layout):
    assert all(
        line["valid"] for line in outcome("prove_incremental_mean", layout.format(SPLIT, GIVEN))["lines"]
    )
    wrong = outcome("prove_incremental_mean", layout.format(SPLIT.replace("+", "-"), GIVEN))
    assert wrong.credit < 1 and wrong.mistake not in ("not a proof", "goal not reached")


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("prove_relative_error_bound", f"{ERROR}\nThe denominator shrinks, so this is at most {BOUND}."),
        ("prove_relative_error_bound", f"{ERROR}，不超过 {BOUND}"),
        ("prove_lowest_loss", "LHS equals RHS + (w - mu)^2/2, which is at least RHS."),
        ("prove_gradient", "LHS = E[w - X]\nThe mean of X equals mu, and the sum is at most 0.\n= w - E[X]"),
        ("prove_lowest_loss", ["By the result above", LOWEST + (w - mu) ** 2 / 2, (">=", LOWEST), "QED"]),
        ("prove_lowest_loss", f"{SQUARE}Therefore LHS >= RHS.\nSo LHS <= RHS only at the mean."),
        ("prove_squares_bounded", f"{PROMISE}Indeed, 1/(k+1)^2 <= 1/k - 1/(k+1)."),
        ("prove_gradient", "We need to show this: LHS = E[w - X] = RHS\nAt the optimum,\nw - E[X] = 0"),
        ("prove_squares_bounded", f"{PROMISE}Indeed, k (k+1) <= (k+1)^2."),
    ],
)
def test_valid_proof_gets_full_marks(name, answer):
    assert all(line["valid"] for line in outcome(name, answer)["lines"])


@pytest.mark.parametrize("name", [r"\varepsilon", r"\zeta", r"\nu", "ξ", "eps", "noise", "D_k"])
@pytest.mark.parametrize(
    "naming", ["Put b = w_k - mu and {} = x_k - mu.", "令 b = w_k - mu 和 {} = x_k - mu"]
)
def test_any_name_may_be_defined_second(name, naming):
    proof = f"{naming}\nLHS = (1 - a_k)^2 b^2 + 2 a_k (1 - a_k) b E[{{}}] + a_k^2 E[{{}}^2] = RHS"
    lines = outcome("prove_one_update", proof.replace("{}", name))["lines"]
    assert all(line["valid"] for line in lines)


@pytest.mark.parametrize(
    ("name", "answer", "mistake"),
    [
        ("prove_lowest_loss", "LHS equals RHS + (w - mu)^2/2, which is at most RHS.", "inequality flipped"),
        ("prove_lowest_loss", f"{SQUARE}Therefore LHS <= RHS.", "inequality flipped"),
        ("prove_lowest_loss", f"{SQUARE}Therefore RHS >= LHS.", "inequality flipped"),
        ("prove_squares_bounded", f"{PROMISE}Indeed, 1/(k+1)^2 <= 1/(k+1) - 1/k.", "inequality flipped"),
        ("prove_squares_bounded", f"{PROMISE}Indeed, 1/k - 1/(k+1) = 1/(k+1)^2.", "false line"),
        (
            "prove_squares_bounded",
            f"{STEP}Since 1/(k+1)^2 is greater than 1/(k (k+1)), this is at most 2 - 1/(k+1).",
            "inequality flipped",
        ),
        ("prove_gradient", "LHS = E[d/dw (w - X)^2/2]\n由链式法则，上式等于 E[X - w]。", "sign flipped"),
        (
            "prove_lowest_loss",
            "LHS = RHS + (w - mu)^2/2, which is strictly greater than RHS",
            "inequality not strict",
        ),
        ("prove_incremental_mean", "Rearranging LHS, we get RHS.", "steps skipped"),
    ],
)
def test_fault_is_named(name, answer, mistake):
    assert outcome(name, answer).mistake == mistake


def test_text_without_a_formula_is_told_what_it_lacks():
    assert "No line of a proof" in str(outcome("prove_gradient", "This follows by linearity."))


@pytest.mark.parametrize("name", ["prove_gradient", "prove_incremental_mean", "prove_squares_bounded"])
def test_an_error_in_the_parser_is_not_the_students(monkeypatch, name):
    monkeypatch.delattr(Parser, "parse")
    verdict = outcome(name, "LHS = RHS")
    assert isinstance(verdict, Undecided) and "AttributeError" in str(verdict)


OPENED = "E[w^2 - 2wX + X^2]/2 - E[mu^2 - 2 mu X + X^2]/2"


def test_a_mistake_that_cancels_itself_is_named():
    lucky = outcome(
        "prove_minimum", f"LHS = {OPENED} = (w^2 - 2w mu + mu^2)/2 - (mu^2 - 2 mu^2 + mu^2)/2 = RHS"
    )
    assert lucky.mistake == "square moved out of E" and lucky.credit < 1


@pytest.mark.parametrize(
    "middle",
    [
        f"{OPENED} = (w^2 - 2w mu)/2 - (mu^2 - 2 mu^2)/2",
        f"{OPENED} = (w^2 - 2w mu + mu^2)/2 + (mu^2 - mu^2)/2",
        "(Var(w - X) + E[w - X]^2)/2 - Var(X)/2 = (Var(X) + (w - mu)^2)/2 - Var(X)/2",
        "(Var(X - w) + (mu - w)^2 - Var(X))/2",
    ],
)
def test_the_mean_of_the_square_may_cancel_unseen(middle):
    assert all(line["valid"] for line in outcome("prove_minimum", f"LHS = {middle} = RHS")["lines"])

"""What the catalogue cannot say about the convergence checks: partial credit, and what stays undecided."""

from itertools import combinations

import pytest
import sympy as sp

from exercises.checks import convergence as public
from exercises.notation import k
from grader.checks import Undecided, Wrong
from solutions import convergence as reference
from solutions.convergence import names_the_failures

mystery = sp.Function("mystery")


def refusal(judge, answer):
    with pytest.raises(Wrong) as caught:
        judge(answer)
    return caught.value


def test_no_blanket_answer_earns_credit():
    blankets = [list(names) for size in range(6) for names in combinations(public.CONDITIONS, size)]
    credits = {refusal(names_the_failures, dict.fromkeys(public.SET_UPS, names)).credit for names in blankets}
    assert credits == {0}


def test_one_wrong_set_up_costs_only_its_share():
    wrong = refusal(names_the_failures, {**reference.broken_conditions(), "E": []})
    assert (wrong.credit, wrong.evidence) == (7 / 8, "These set-ups are not right yet: E.")


@pytest.mark.parametrize(("bounds", "credit"), [([1, 4], 0.5), ([2, 3], 0.5), ([0, 4], 0), ([3, 1], 0)])
def test_each_slope_bound_is_worth_half(bounds, credit):
    assert refusal(public.bounds_the_slope_tightly, bounds).credit == credit


def test_feedback_names_the_bad_index():
    assert "k = 1000000" in refusal(public.has_finite_sum, 1 / (k - 10**6) ** 2).evidence


@pytest.mark.parametrize(
    ("judge", "answer"),
    [
        (public.meets_both_conditions, 1 / (k + mystery(k))),
        (public.meets_both_conditions, abs(sp.sin(k**2)) / k),
        (public.has_finite_sum, 1 / sp.Sum(sp.Symbol("j") ** 2, (sp.Symbol("j"), 1, k))),
        (public.holds_the_right_exponents, mystery(1)),
        (public.exact_number, mystery(2)),
    ],
)
def test_what_cannot_be_decided_is_not_called_wrong(judge, answer):
    with pytest.raises(Undecided):
        judge(answer)

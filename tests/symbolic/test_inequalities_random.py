"""Random inequalities and inductions, against an oracle that only evaluates Python's fractions."""

import itertools
import operator
import random
import re
from fractions import Fraction

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_proofs import sent

from exercises.notation import a, alpha, e, k, proof_lines, sigma, u, v
from grader.checks import Undecided, Wrong
from grader.symbolic.proofs import Induction, Theorem

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
generators = st.integers(0, 2**32).map(random.Random)
HOLDS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, "=": operator.eq}
FLIPPED = {"<=": ">=", "<": ">", ">=": "<=", ">": "<"}
REALS = [Fraction(n, 2) for n in (-7, -2, -1, 0, 1, 2, 5)]
POINTS = [
    {"u": first, "v": second, "alpha": step, "k": Fraction(count)}
    for first, second in itertools.product(REALS, REALS)
    if first <= second
    for step in (Fraction(1, 9), Fraction(1))
    for count in (1, 2, 9)
]
TRUE = [
    ("u", "<=", "v"),
    ("2*u*v", "<=", "u**2 + v**2"),
    ("1/(k + 1)", "<", "1/k"),
    ("alpha**2", "<=", "alpha"),
]
TRUE += [("u", "<=", "abs(u)"), ("1", "<=", "k")]
FACTORS = ["u", "v", "v - u", "u**2 + 1", "alpha", "alpha - 2", "1 - alpha", "k", "k - 1", "abs(v)"]


def value(text, point):
    return eval(re.sub(r"(?<![*\w]\*)\b(\d+)", r"Fraction(\1)", text), {"Fraction": Fraction, **point})


def holds(left, relation, right, point):
    try:
        return HOLDS[relation](value(left, point), value(right, point))
    except ZeroDivisionError:
        return False


def verdict(theorem, text):
    try:
        return theorem(sent(proof_lines(lambda: text)))
    except (Wrong, Undecided) as refusal:
        return refusal


@settings(seeded, max_examples=60)
@given(generators)
def test_false_inequality_is_refused_with_a_true_counterexample(rng):
    """A true inequality is multiplied or divided by a quantity of any sign, and perhaps flipped."""
    left, relation, right = rng.choice(TRUE)
    change = f"{rng.choice('*/+')}({rng.choice(FACTORS)})"
    relation = rng.choice([relation, relation, FLIPPED[relation]])
    # The extra terms keep SymPy from cancelling a divisor before the checker sees it.
    left, right = f"({left} + 11){change}", f"({right} + 11){change}"
    theorem = Theorem(sigma, 0, relation="<=", conditions=[u <= v, alpha <= 1])
    found = verdict(theorem, f"{left} {relation} {right}")
    is_true = all(holds(left, relation, right, point) for point in POINTS)
    assert (found.mistake == "goal not reached") == is_true
    if not is_true:
        named = re.findall(r"(\w+) = (-?[\d/]+)", found.cause)
        point = {"k": Fraction(1)} | {name: Fraction(number) for name, number in named}
        assert point["u"] <= point["v"] and 0 < point["alpha"] <= 1 and point["k"] >= 1
        assert not holds(left, relation, right, point)


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        ("u", "max(u, v)"),
        ("min(u, v)", "(u + v)/2"),
        ("-u/3", "abs(u)/3"),
        ("sqrt(u^2 + 1)", "abs(u) + 1"),
        ("-e_k", "a_k"),
    ],
)
def test_solver_knows_functions_and_signs(lower, upper):
    theorem = Theorem(u + v + e[k] + a[k], 0, relation="<=")
    assert verdict(theorem, f"{lower} <= {upper}").mistake == "goal not reached"
    assert verdict(theorem, f"{lower} >= {upper}").mistake == "inequality flipped"


@pytest.mark.parametrize("power", [40, 690, 1000])
@pytest.mark.parametrize("term", ["(u*10^{} + 1)^6", "(u/10^{} + 1)^6", "(v + 10^{})^5"])
def test_a_false_step_with_huge_numbers_gets_a_verdict(term, power):
    theorem = Theorem(2 * u * v, u**2 + v**2, relation="<=")
    found = verdict(theorem, f"2 u v <= 2 u v + {term.format(power)} <= u^2 + v^2")
    assert isinstance(found, Wrong | Undecided)


@settings(seeded, max_examples=60)
@given(generators)
def test_induction_is_accepted_only_when_it_is_whole_and_true(rng):
    first, noise, bound = (rng.randint(1, 4) for _ in range(3))
    rate, relation = rng.choice(["1/2", "1/4", "k/(k + 1)"]), rng.choice(["<=", "<=", ">="])
    claim = rng.choice([f"{bound}", f"{2 * bound} + 1/k", f"{3 * bound} - 1/k"])
    following = claim.replace("k", "(k + 1)")

    def at(text, count):
        return value(text, {"k": Fraction(count)})

    base_holds = HOLDS[relation](first, at(claim, 1))
    step_holds = all(
        HOLDS[relation](at(f"{rate}*({claim}) + {noise}", n), at(following, n)) for n in range(1, 80)
    )
    parsed = {text: proof_lines(lambda text=text: text)[0][1] for text in (rate, claim)}
    theorem = Induction(
        e[k], parsed[claim], relation=relation, given={e[1]: first, e[k + 1]: parsed[rate] * e[k] + noise}
    )
    base = f"e_1 = {first} {relation} {claim.replace('k', '1')}\n"
    step = f"e_{{k+1}} = {rate}*e_k + {noise} {relation} {rate}*({claim}) + {noise} {relation} {following}"
    assert isinstance(verdict(theorem, base + step), dict) == (base_holds and step_holds)
    assert verdict(theorem, step).mistake == "no base case"
    assert not isinstance(verdict(theorem, f"{base}e_{{k+1}} {relation} {following}"), dict)

"""Whether a statement follows by a set of rules, and which rules it takes.

Every rule is valid, so whatever any set of them proves is true. The sets matter only to how large a step is.
"""

from collections.abc import Container, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import sympy as sp

from grader.symbolic.counterexamples import Counterexample, refute
from grader.symbolic.merging import follows_by_linearity
from grader.symbolic.operators import D, E, Var
from grader.symbolic.polynomials import Polynomial, Ring, TooHard
from grader.symbolic.rewriting import DOUBLE_SUM, INDEPENDENCE, LINEARITY, MULTIPLY_OUT, SAMPLES, Rewriter
from grader.symbolic.syntax import Claim, Facts

BOUND = "given bound"
HYPOTHESIS = "hypothesis"
CITED = "earlier result"
LEMMA = "earlier line"  # what another chain of the same proof has shown
ESTIMATE = "inequality"  # any reasoning about inequalities beyond putting one bound in place of a quantity

_SOLVER_WORK = 1_000  # what one call of the solver counts as
_REPEAT_WORK = 10  # what an attempt counts as when the same proof makes it again
_FEW_DIGITS = 5  # in the two sides of a counterexample

Rules = frozenset[str]


class Known(NamedTuple):
    rule: str  # by which a proof uses it
    statement: Claim


class Budget:
    """The work that the judging of one proof has left. A result cached for another proof costs what it first did."""

    def __init__(self, work: int) -> None:
        self.left = work
        self.paid_for: set[Hashable] = set()  # the attempts that this proof has already made

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise OverBudget


class OverBudget(Exception):
    """A proof as a whole has taken too much work."""


@dataclass(frozen=True)
class Prover:
    facts: Facts
    known: tuple[Known, ...]
    budget: Budget

    def knowing(self, rule: str, *statements: Claim) -> "Prover":
        return replace(self, known=(*self.known, *(Known(rule, statement) for statement in statements)))

    def proves(self, statement: Claim, rules: Rules) -> bool:
        known = tuple(known.statement for known in self.known if known.rule in rules)
        attempts = _attempts_at(statement, known, self.facts, rules == LINEARITY)
        attempt = next((earlier for earlier in attempts if earlier.stands_for(rules)), None)
        if attempt is None:
            attempts.append(attempt := _Attempt(statement, rules, known, self.facts))
        asked = statement, rules, known
        self.budget.spend(min(attempt.work, _REPEAT_WORK) if asked in self.budget.paid_for else attempt.work)
        self.budget.paid_for.add(asked)
        return attempt.is_proven

    def same(self, one: sp.Expr, other: sp.Expr) -> bool:
        """Whether the two are equal by algebra alone."""
        return one == other or self.proves(Claim(one, "=", other), frozenset())

    def ideas(self, statement: Claim) -> list[str]:
        """The rules beyond the routine ones that could bear on the statement."""
        parts = sp.Tuple(statement.left, statement.right, *(given.right for given in self.facts.given))
        rules = ["given"] * bool(self.facts.given)
        rules += ["differentiate", "interchange"] * parts.has(D, sp.Derivative)
        rules += ["split", "shift"] * parts.has(sp.Sum)
        rules += [SAMPLES, INDEPENDENCE] * self.facts.independent
        return rules + list(dict.fromkeys(known.rule for known in self.known))

    @property
    def routine(self) -> Rules:
        """The rules that come with any step."""
        return LINEARITY | {MULTIPLY_OUT} | ({DOUBLE_SUM} if self.facts.independent else set())

    def may_estimate(self, statement: Claim) -> bool:
        """Whether the solver is worth loading. For an identity in an exercise about identities, it is not."""
        return statement.relation != "=" or bool(self.facts.bounds or self.facts.conditions)

    def everything(self, statement: Claim) -> Rules:
        return self.routine | {*self.ideas(statement), *[ESTIMATE] * self.may_estimate(statement)}

    def fewest(self, statement: Claim) -> list[str] | None:
        """The fewest rules that prove the statement, with linearity counted as one. None if no rules do."""
        names = ["linearity", *sorted(self.everything(statement) - LINEARITY)]

        def suffice(chosen: Sequence[str]) -> bool:
            linear = LINEARITY if "linearity" in chosen else frozenset()
            return self.proves(statement, frozenset(chosen) - {"linearity"} | linear)

        if not suffice(names):
            return None
        # Finding the indispensable rules first leaves few sets to try.
        needed = [name for name in names if not suffice([other for other in names if other != name])]
        optional = [name for name in names if name not in needed]
        sets = (
            [*needed, *extra] for size in range(len(optional) + 1) for extra in combinations(optional, size)
        )
        return next(filter(suffice, sets))

    def counterexample(self, statement: Claim) -> Counterexample | None:
        """A case in which the statement is false: a random one, or the solver's if its numbers are simpler."""
        example = None
        with suppress(TooHard, ZeroDivisionError):
            example = refute(statement, self.facts)
        if not self.may_estimate(statement) or (example and example.digits <= _FEW_DIGITS):
            return example
        examples = filter(None, (example, self._suggested_counterexample(statement)))
        return min(examples, key=lambda found: found.digits, default=None)

    def _suggested_counterexample(self, statement: Claim) -> Counterexample | None:
        from grader.symbolic import solver

        with suppress(TooHard, ZeroDivisionError):
            rewriter = Rewriter(Ring(), self.everything(statement), self.facts.given)
            claim = _difference(rewriter, statement), statement.relation
            known = [known.statement for known in self.known]
            values = solver.suggestion(_premises(rewriter, statement, known, self.facts), claim)
            return None if values is None else refute(statement, self.facts, suggested=values)
        return None


class _Attempt:
    """One attempt at a statement, and its outcome.

    The rewriter gets this object as its set of rules, so each `rule in rules` is recorded. The outcome and the work
    then hold for any set that gives the same answers.
    """

    def __init__(self, statement: Claim, rules: Rules, known: Sequence[Claim], facts: Facts) -> None:
        self._rules, self._looked_up = rules, set[str]()
        ring = Ring()
        try:
            self.is_proven = _follows(ring, statement, self, known, facts, merges=rules == LINEARITY)
        except (TooHard, ZeroDivisionError):
            self.is_proven = False
        self.work = ring.work

    def __contains__(self, rule: Any) -> bool:
        self._looked_up.add(rule)
        return rule in self._rules

    def stands_for(self, rules: Rules) -> bool:
        """Whether an attempt with these rules would go the same way."""
        return self._looked_up.isdisjoint(rules ^ self._rules)


@lru_cache(maxsize=10_000)
def _attempts_at(statement: Claim, known: tuple[Claim, ...], facts: Facts, merges: bool) -> list[_Attempt]:
    """The attempts made so far, in any proof. The caller adds to the list."""
    return []


def _follows(
    ring: Ring, statement: Claim, rules: Container[str], known: Sequence[Claim], facts: Facts, *, merges: bool
) -> bool:
    rewriter = Rewriter(ring, rules, facts.given)
    gap = _difference(rewriter, statement)
    allows_equality = statement.relation in ("=", "<=", ">=")
    if gap == ring.zero:
        return allows_equality
    if merges:
        return allows_equality and follows_by_linearity(ring, statement.left, statement.right)
    if _vanishes(gap, rewriter, [fact for fact in known if fact.relation == "="]):
        return allows_equality
    inequalities = [fact for fact in known if fact.relation != "="]
    if any(_says_as_much(fact, statement.relation, gap, rewriter) for fact in inequalities):
        return True
    # A step that only puts known bounds in place would be an equation if those were equations.
    if not (ESTIMATE in rules or (inequalities and _vanishes(gap, rewriter, known))):
        return False
    from grader.symbolic import solver

    ring.spend(_SOLVER_WORK)
    return solver.implies(_premises(rewriter, statement, known, facts), (gap, statement.relation))


def _difference(rewriter: Rewriter, statement: Claim) -> Polynomial:
    return rewriter.read(statement.left) - rewriter.read(statement.right)


def _says_as_much(fact: Claim, relation: str, gap: Polynomial, rewriter: Rewriter) -> bool:
    """Whether a known inequality is `gap relation 0` rearranged, or its strict form. That needs no solver."""
    mirrored = fact.relation.translate(str.maketrans("<>", "><"))
    known = _difference(rewriter, fact)
    return any(
        relation in (its_relation, f"{its_relation}=") and gap == its_gap
        for its_relation, its_gap in ((fact.relation, known), (mirrored, -known))
    )


def _vanishes(gap: Polynomial, rewriter: Rewriter, known: Sequence[Claim]) -> bool:
    """Whether the gap is zero if the two sides of each known statement are equal."""
    zeros = [_difference(rewriter, statement) for statement in known]
    if any(gap in (zero, -zero) or gap.reduced_by(zero) == gap.ring.zero for zero in zeros):
        return True
    if any(_is_divided(gap, zero) for zero in zeros):
        return True
    used: list[Polynomial] = []
    for zero in zeros if len(zeros) > 1 else ():
        for earlier in used:
            zero = zero.reduced_by(earlier)
        used.append(zero)
        if (gap := gap.reduced_by(zero)) == gap.ring.zero:
            return True
    return False


def _is_divided(gap: Polynomial, zero: Polynomial) -> bool:
    """Whether the gap is `zero` divided by the coefficient of one of its items, which is positive as k + 1 is."""
    ring = gap.ring
    for item in dict.fromkeys(atom for atom in zero.atoms() if atom.kind == "item"):
        with_item = {monomial: number for monomial, number in zero.terms.items() if (item, 1) in monomial}
        coefficient = Polynomial(ring, with_item) * ring.power(item, -1)
        is_positive = len(coefficient.terms) > 1 and (coefficient - ring.one).is_never_negative()
        if is_positive and gap * coefficient in (zero, -zero):
            return True
    return False


def _premises(
    rewriter: Rewriter, claim: Claim, known: Sequence[Claim], facts: Facts
) -> list[tuple[Polynomial, str]]:
    stated = [*facts.conditions, *known]
    sides = [side for statement in (claim, *stated) for side in (statement.left, statement.right)]
    stated += dict.fromkeys(sign for side in sides for sign in _signs(side))
    return [(_difference(rewriter, statement), statement.relation) for statement in stated]


def _signs(expr: sp.Expr) -> Iterator[Claim]:
    """That each mean or sum of squares in the expression is not negative. The solver cannot see inside them."""
    if isinstance(expr, Var):
        expr = expr.meaning
    if isinstance(expr, E) and _is_square(body := expr.args[0]):
        yield Claim(expr, ">=", sp.S.Zero)
        if body.is_Pow and body.exp == 2:  # a variance is not negative either
            yield Claim(expr, ">=", E(body.base) ** 2)
    elif isinstance(expr, sp.Sum):
        (_index, low, high), *outer = expr.limits
        if _is_square(expr.function) and not outer and (high - low + 1).is_nonnegative:
            yield Claim(expr, ">=", sp.S.Zero)
    elif not isinstance(expr, E | D | sp.Derivative | sp.Indexed):
        for arg in expr.args:
            yield from _signs(arg)


def _is_square(expr: sp.Expr) -> bool:
    """Whether the expression is built from even powers, absolute values and positive numbers."""
    if expr.is_Add or expr.is_Mul:
        return all(map(_is_square, expr.args))
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and expr.exp % 2 == 0)
    return isinstance(expr, sp.Abs) or bool(expr.is_Number and expr > 0)

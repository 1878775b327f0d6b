"""The judges of proofs: `Theorem` for a chain of equations or inequalities, and `Induction`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import N_, _
from grader.results import ProofExhibit, ProofLine
from grader.symbolic.guesses import readings_of
from grader.symbolic.lines import Chain, passed_over, read_chains, with_values
from grader.symbolic.marking import Marking
from grader.symbolic.operators import LAST, E, Random
from grader.symbolic.polynomials import MAX_WORK
from grader.symbolic.prover import BOUND, CITED, HYPOTHESIS, LEMMA, Budget, OverBudget, Prover
from grader.symbolic.rewriting import FACTORS
from grader.symbolic.syntax import Claim, Facts, Given

__all__ = ["RULES", "Induction", "Theorem"]

RULES = ("algebra", "linearity", "interchange", "differentiate", "split", "shift", "given")
MAX_PROOF_WORK = 20 * MAX_WORK
BASE_SHARE = 0.25  # of the points for a proof by induction
_INCOMPLETE = ("goal not reached", "no base case", "no induction step")


class Theorem:
    """That `start` equals `goal`, or stands in another `relation` to it. Call it to judge a proof.

    `given` holds equations, each solved for its key: see `syntax.Given`. `bounds` are given inequalities, and
    `conditions` ranges that a proof may use without saying so. `cites` are theorems that it may use.
    `independent` allows it to use that samples are independent and distributed alike. `uniform` says that a
    random variable is drawn from (data, size), so that counterexamples respect that. `milestones` are lines
    that count as work shown, even though one step leads to them from the start or from them to the goal.
    `synonyms` maps other names that a student may use, such as a[k], to the claim's own.

    A claim about a sum may also be proved by induction on its upper limit.
    """

    def __init__(
        self,
        start: sp.Expr,
        goal: sp.Expr,
        *,
        relation: str = "=",
        given: Mapping[sp.Expr, sp.Expr] | None = None,
        bounds: Sequence[sp.Rel] = (),
        conditions: Sequence[sp.Rel] = (),
        cites: Sequence["Theorem"] = (),
        milestones: Sequence[sp.Expr] = (),
        synonyms: Mapping[sp.Expr, sp.Expr] | None = None,
        independent: bool = False,
        uniform: Mapping[Random, tuple[sp.IndexedBase, sp.Symbol]] | None = None,
    ) -> None:
        self.start = sp.sympify(start, strict=True)
        self.goal = sp.sympify(goal, strict=True)
        self.claim = Claim(self.start, relation, self.goal)
        self._facts = Facts(
            tuple(Given(left, sp.sympify(right, strict=True)) for left, right in (given or {}).items()),
            _statements(bounds),
            _statements(conditions),
            tuple((variable, *source) for variable, source in (uniform or {}).items()),
            independent,
        )
        self._milestones = milestones
        self._synonyms = synonyms or {}
        self._cited = [theorem.claim for theorem in cites]
        stated = sp.Tuple(self.start, self.goal, *(equation.right for equation in self._facts.given))
        self._functions = {type(call) for call in stated.atoms(AppliedUndef)}

    def __call__(self, answer: object) -> ProofExhibit:
        prover = Prover(self._facts, (), Budget(MAX_PROOF_WORK))
        prover = prover.knowing(BOUND, *self._facts.bounds).knowing(CITED, *self._cited)
        likeliest, *others = readings_of(answer)
        try:
            return self._judge(likeliest, prover)
        except (Wrong, Undecided):
            for reading in others:
                with suppress(Wrong, Undecided):
                    return self._judge(reading, prover)
            raise

    def shortcuts(self) -> list[object]:
        """Answers that only restate the goal. `grader verify` checks that they earn nothing."""
        return [
            [(self.claim.relation, goal, " ".join(RULES))]
            for goal in (self.goal, E(self.goal), self.goal.expand())
        ]

    @cached_property
    def _count(self) -> sp.Symbol | None:
        """The upper limit of the claim's sums, if they share one symbol."""
        limits = {total.limits[-1][-1] for total in sp.Tuple(self.start, self.goal).atoms(sp.Sum)}
        return limits.pop() if len(limits) == 1 and all(limit.is_Symbol for limit in limits) else None

    def _judge(self, answer: object, prover: Prover) -> ProofExhibit:
        exhibit = ProofExhibit(kind="proof", lines=[])
        try:
            fault = self._mark(answer, prover, exhibit["lines"])
        except OverBudget:
            raise Undecided(_("This proof is too large for the checker.")) from None
        if fault and fault.mistake in _INCOMPLETE and (doubt := passed_over(answer)):
            raise doubt
        if fault:
            fault.exhibit = exhibit if exhibit["lines"] else None
            raise fault
        return exhibit

    def _chains(self, answer: object) -> list[Chain]:
        chains = with_values(read_chains(answer), self._synonyms)
        return with_values(chains, {LAST: self._count}) if self._count else chains

    def _mark(self, answer: object, prover: Prover, shown: list[ProofLine]) -> Wrong | None:
        """The first fault, with the credit that the proof earns all the same."""
        if self._count and self._is_induction(answer, self._count, prover):
            return self._mark_induction(answer, self._count, prover, shown)
        marking = Marking(self.claim, prover, shown, self._functions, self._milestones)
        marking.mark(self._chains(answer))
        if marking.fault:
            marking.fault.credit = marking.credit
        return marking.fault

    def _is_induction(self, answer: object, k: sp.Symbol, prover: Prover) -> bool:
        """Whether the answer argues by induction on k, and no given equation holds for one k only."""
        if any(k in given.tied for given in self._facts.given):
            return False
        if isinstance(answer, dict):
            return True
        following, chains = self.start.subs(k, k + 1), self._chains(answer)
        heads = [line.expr for chain in chains for line in chain.lines[:1] if line.expr.has(k + 1)]
        return any(prover.proves(Claim(head, "=", following), frozenset({FACTORS})) for head in heads)

    def _mark_induction(
        self, answer: object, k: sp.Symbol, prover: Prover, shown: list[ProofLine]
    ) -> Wrong | None:
        base_chains, step_chains = self._parted(answer, k, prover)
        base = self._mark_base(base_chains, k, prover, shown)
        if base.fault and base.fault.mistake == "goal not reached":
            cause = N_(
                "The base case is missing: write the claim for {k} = 1 as a line, even if it is given."
            )
            base.fault = Wrong("no base case", _(cause, k=k.name))
        prover = prover.knowing(HYPOTHESIS, self.claim).knowing(LEMMA, *base.lemmas)
        step = Marking(self.claim.replaced(k, k + 1), prover, shown, self._functions)
        step.mark(self._ending_at_k_plus_one(step_chains, k))
        if not step_chains:
            step.fault = Wrong(
                "no induction step", _("The step is missing: show the claim for {k} + 1.", k=k.name)
            )
        if fault := base.fault or step.fault:
            fault.credit = BASE_SHARE * (base.fault is None) + (1 - BASE_SHARE) * step.credit
        return fault

    def _mark_base(
        self, chains: list[Chain], k: sp.Symbol, prover: Prover, shown: list[ProofLine]
    ) -> Marking:
        base = Marking(self.claim.replaced(k, sp.S.One), prover, shown, self._functions, needs_work=False)
        base.mark(chains)
        return base

    def _parted(self, answer: object, k: sp.Symbol, prover: Prover) -> tuple[list[Chain], list[Chain]]:
        """The chains of the base case and of the step. Unless the answer says, those without k are the base."""
        base: list[Chain] = []
        step: list[Chain] = []
        if isinstance(answer, dict):
            for key, part in answer.items():
                (base if str(key).lower().startswith("base") else step).extend(
                    self._chains(part) if part else []
                )
            return with_values(base, {k: sp.S.One}), _counting_with(k, step)
        for chain in _counting_with(k, self._chains(answer)):
            # Once the base case is complete and the step has begun, a chain without k is an aside or a remark.
            is_step = (
                chain.fault
                or k in _counts([chain])
                or (step and not self._mark_base(base, k, prover, []).fault)
            )
            (step if is_step else base).append(chain)
        return base, step

    def _ending_at_k_plus_one(self, chains: list[Chain], k: sp.Symbol) -> list[Chain]:
        """A step that goes from k - 1 to k, renumbered to go from k to k + 1."""
        exprs = sp.Tuple(*(line.expr for chain in chains for line in chain.lines))
        if exprs.has(self.start.subs(k, k + 1)) or not exprs.has(self.start.subs(k, k - 1)):
            return chains
        return with_values(chains, {k: k + 1})


class Induction(Theorem):
    """That the claim holds for every value 1, 2, 3, ... of the one whole-number symbol in it."""

    @cached_property
    def _count(self) -> sp.Symbol:
        [k] = (symbol for symbol in self.start.free_symbols if symbol.is_Symbol and symbol.is_integer)
        return k

    def shortcuts(self) -> list[object]:
        _start, relation, goal = self.claim.replaced(self._count, self._count + 1)
        return [{"step": [(relation, form)]} for form in (goal, E(goal), goal.expand())]

    def _is_induction(self, answer: object, k: sp.Symbol, prover: Prover) -> bool:
        return True


def _counts(chains: Sequence[Chain]) -> set[sp.Symbol]:
    """The whole-number symbols that are free in the chains."""
    symbols = {symbol for chain in chains for line in chain.lines for symbol in line.expr.free_symbols}
    return {symbol for symbol in symbols if isinstance(symbol, sp.Symbol) and symbol.is_integer}


def _counting_with(k: sp.Symbol, chains: list[Chain]) -> list[Chain]:
    """The chains in terms of k, if the student has counted with one other letter."""
    counts = _counts(chains)
    return with_values(chains, {counts.pop(): k}) if len(counts) == 1 else chains


def _statements(relations: Sequence[sp.Rel]) -> tuple[Claim, ...]:
    """The relations as claims. Those that SymPy has made True follow from signs that the solver knows anyway."""
    stated = [relation for relation in relations if relation is not sp.true]
    return tuple(Claim(r.lhs, r.rel_op.replace("==", "="), r.rhs) for r in stated)

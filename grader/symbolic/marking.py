"""Marks the chains of a proof against one claim, line by line."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, product, starmap
from operator import eq

import sympy as sp

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import N_, _
from grader.results import ProofLine
from grader.symbolic.lines import Chain, Line, end_to_end, joined, named_rules, with_values
from grader.symbolic.operators import LEFT_SIDE, RIGHT_SIDE, D, E, Kept
from grader.symbolic.phrases import PROMISES
from grader.symbolic.polynomials import TooHard
from grader.symbolic.progress import (
    factor_of,
    has_opened_the_start,
    is_side_calculation,
    meets_a_milestone,
    rearranges_one_of,
    settles_the_sign,
    share,
    shows_a_part,
    works_out_a_part,
)
from grader.symbolic.prover import BOUND, CITED, ESTIMATE, HYPOTHESIS, LEMMA, Prover, Rules
from grader.symbolic.rewriting import FACTORS, LINEARITY, MULTIPLY_OUT, SAMPLES
from grader.symbolic.steps import (
    is_random,
    justify,
    objection,
    require_defined,
    require_no_luck,
    undecided,
    unexplained_name,
)
from grader.symbolic.syntax import Claim, require_expression
from grader.symbolic.typeset import text, typeset
from grader.text import columns, pad

MAX_LEMMAS = 4  # from one chain
_SKIPPED = ("steps skipped", "hypothesis used at k + 1")


class Marking:
    """Marks each line, and goes on after a fault so that later steps can earn their share.

    `shown` collects the typeset lines, whose positions in it are their numbers. `functions` are the exercise's
    unknown functions, and `milestones` lines that show work by themselves. Without `needs_work`, one step may
    prove the whole claim, as in a base case.
    """

    def __init__(
        self,
        claim: Claim,
        prover: Prover,
        shown: list[ProofLine],
        functions: Collection[type],
        milestones: Sequence[sp.Expr] = (),
        *,
        needs_work: bool = True,
    ) -> None:
        self.fault: Wrong | None = None  # the first
        self.lemmas: list[Claim] = []  # what the valid chains have shown
        self._claim, self._prover, self._shown = claim, prover, shown
        self._functions, self._milestones, self._needs_work = functions, milestones, needs_work
        self._equations: list[Claim] = []  # from the head of each chain to its last equal line
        self._remainders: list[tuple[Claim, Prover]] = []
        self._after_slip: list[Claim] = []
        self._is_reached = self._turns_round = False
        self._head = self._last = claim.left  # of the latest chain

    def mark(self, chains: Sequence[Chain]) -> None:
        """Mark the chains in order. Afterwards `fault` is None if the claim is proved. Raises Undecided."""
        chains = with_values(chains, {LEFT_SIDE: self._claim.left, RIGHT_SIDE: self._claim.right})
        waiting = self._anchored(self._split_at_loose_lines(self._well_formed(chains)))
        if self._claim.relation != "=":
            waiting = end_to_end(waiting, self._claim)
        while waiting and not self._is_proved:
            chain = waiting.pop(0)
            if (derivation := self._derivation_of(chain, waiting)) is not None:
                waiting.insert(derivation + 1, chain)
                continue
            is_summary = (self._is_reached or self.fault) and self._is_announcement(chain)
            if chain.lines and not is_summary:
                self._mark_chain(chain.lines)
            if isinstance(chain.fault, Wrong):
                self.fault = self.fault or chain.fault
            elif chain.fault and not (self.fault or self._is_proved):
                raise chain.fault
            if self._is_proved and not self.fault:
                self._mark_ending(chain, waiting, chains)
        if not (self.fault or self._is_reached or self._chains_join_up()):
            self.fault = self._unfinished()

    @property
    def credit(self) -> float:
        return share(self._claim, self._prover, self._remainders, self._after_slip) if self.fault else 1.0

    @property
    def _is_proved(self) -> bool:
        """Whether the rest is a remark, such as where the gradient is zero. A base case may go on to a lemma."""
        return self._is_reached and self._needs_work

    def _mark_ending(self, last: Chain, rest: Sequence[Chain], chains: Sequence[Chain]) -> None:
        """Mark what follows a complete proof and is no remark, if it is not true.

        That is the reason that "it remains to show" has promised, or a conclusion that is the claim turned round.
        """
        # Only a single step, as written, awaits a reason: a longer chain is its own.
        is_one_step = any(chain.lines[1:] == last.lines[-1:] for chain in chains)
        is_promised = is_one_step and PROMISES.search(last.lines[-1].label)
        ending = list(rest[:1]) if is_promised else []
        if self._claim.relation in ("<=", ">=") and not any(map(self._is_announcement, chains)):
            ending += filter(self._is_turned_round, rest)
        for lines, _fault in ending:
            with suppress(Undecided):
                steps = (Claim(before.expr, line.relation, line.expr) for before, line in pairwise(lines))
                if not all(map(self._is_true, steps)):
                    self._mark_chain(lines)

    def _is_turned_round(self, chain: Chain) -> bool:
        start, claimed, goal = self._claim
        opposite = "<=" if claimed == ">=" else ">="
        return [line[:2] for line in chain.lines] in (
            [("", start), (opposite, goal)],
            [("", goal), (claimed, start)],
        )

    def _chains_join_up(self) -> bool:
        """Whether the chains prove the claim when added up, or when each continues the last by one valid step."""
        start, relation, goal = self._claim
        prover, rules = self._prover, LINEARITY | {LEMMA}
        if relation != "=" or len(self._equations) < 2:
            return False
        if prover.knowing(LEMMA, *self._equations).proves(self._claim, rules):
            # If one is enough, the others are padding, and the step from it to the claim must be written.
            return not any(prover.knowing(LEMMA, one).proves(self._claim, rules) for one in self._equations)
        for left, _relation, right in self._equations:
            if justify(Claim(start, "=", left), prover, self._is_too_much) is not None:
                start = right
        return prover.same(start, goal)

    def _well_formed(self, chains: Sequence[Chain]) -> list[Chain]:
        """The chains up to the first line that has no meaning."""
        tied = {symbol for given in self._prover.facts.given for symbol in given.tied}
        for position, chain in enumerate(chains):
            for count, line in enumerate(chain.lines):
                try:
                    require_expression(line.expr, self._functions, tied)
                except Wrong as wrong:
                    wrong.evidence = f"    {text(line.expr)}"
                    return [*chains[:position], Chain(chain.lines[:count], wrong)]
        return list(chains)

    def _split_at_loose_lines(self, chains: Sequence[Chain]) -> list[Chain]:
        """The chains, cut before each loose line that is true of the start and not of the line before."""
        pieces = []
        for lines, fault in chains:
            begin = 0
            for at, (before, line) in enumerate(pairwise(lines), 1):
                step = Claim(before.expr, line.relation, line.expr)
                if (
                    line.is_loose
                    and not self._is_true(step)
                    and self._is_true(step._replace(left=self._claim.left))
                ):
                    pieces.append(Chain(lines[begin:at]))
                    begin = at
            pieces.append(Chain(lines[begin:], fault))
        return pieces

    def _anchored(self, chains: list[Chain]) -> list[Chain]:
        """The chains, with the start put before any that leave it out, and without mere announcements."""
        start, _relation, goal = self._claim
        same = self._prover.same
        if self._needs_work:
            chains = [chain for chain in chains[:-1] if not self._is_announcement(chain)] + chains[-1:]
        anchored = []
        for lines, fault in chains:
            if lines and lines[0].relation:
                first = lines[0].expr
                is_backwards = len(lines) > 1 and same(first, goal) and same(lines[-1].expr, start)
                is_head = first == start or is_backwards or (same(first, start - goal) and goal != 0)
                is_head = is_head and lines[0].relation == "="
                lines = [Line("", first), *lines[1:]] if is_head else [Line("", start), *lines]
            anchored.append(Chain(lines, fault))
        pairs = list(product([line.expr for chain in anchored for line in chain.lines], self._ends()))
        if not (any(starmap(eq, pairs)) or any(starmap(same, pairs))):  # the first test is far quicker
            for position, (lines, fault) in enumerate(anchored):
                if lines and self._is_true(Claim(start, "=", lines[0].expr)):
                    opening = [Line("", start), lines[0]._replace(relation="=")]
                    anchored[position] = Chain([*opening, *lines[1:]], fault)
                    break
        return anchored

    def _ends(self) -> tuple[sp.Expr, ...]:
        """The start, and its difference from the goal. A chain with one of these in it is about the claim."""
        start, _relation, goal = self._claim
        return start, start - goal, goal - start

    def _is_announcement(self, chain: Chain) -> bool:
        """Whether the chain only states the claim, as "we must show that" or "therefore" does."""
        if chain.fault or len(chain.lines) != 2 or chain.lines[0].relation:
            return False
        (first, second), (start, claimed, goal) = chain.lines, self._claim
        same = self._prover.same
        return second.relation == claimed and same(first.expr, start) and same(second.expr, goal)

    def _derivation_of(self, chain: Chain, later: Sequence[Chain]) -> int | None:
        """If the chain is one step that is too large, the position of a longer chain that begins as it does."""
        if chain.fault or len(chain.lines) != 2:
            return None
        first, second = chain.lines
        step, prover = (
            Claim(first.expr, second.relation, second.expr),
            self._prover.knowing(LEMMA, *self.lemmas),
        )
        longer = [at for at, (lines, _fault) in enumerate(later) if lines[2:] and lines[0].expr == first.expr]
        is_too_large = longer and self._is_true(step) and justify(step, prover, self._is_too_much) is None
        return longer[0] if is_too_large else None

    def _is_true(self, statement: Claim) -> bool:
        return self._prover.proves(statement, self._prover.everything(statement))

    def _mark_chain(self, lines: Sequence[Line]) -> None:
        head = self._head = lines[0].expr
        prover = self._prover.knowing(LEMMA, *self.lemmas)
        self._attempt(Claim(head, "=", head), lines[0], prover)
        # The last line that is validly linked to the head, and what each such line has shown.
        sound, conclusions = head, list[Claim]()
        relation: str | None = "="
        before, earns = head, True
        for line in lines[1:]:
            step, before = Claim(before, line.relation, line.expr), line.expr
            if step.left is sound and conclusions and self._is_remark(line, conclusions[-1]):
                break
            if step.left is not sound and self._resumes(step._replace(left=sound), prover):
                step = step._replace(left=sound)
            fault = self._attempt(step, line, prover)
            if fault:
                earns &= fault.mistake not in _SKIPPED
            elif step.left is sound:
                sound, relation = line.expr, joined(relation, line.relation)
                self._turns_round |= relation is None
                if sound == head and conclusions and self._needs_work:  # a circle has shown nothing
                    conclusions, relation = [], "="
                    continue
                conclusions += [Claim(head, relation, sound)] if relation else []
            elif earns:
                self._after_slip.append(step)
        self._conclude(conclusions, prover)

    def _is_remark(self, line: Line, shown: Claim) -> bool:
        """Whether the line goes on from the claim, and holds only in some case, as "> 0 for every other w" does."""
        start, claimed, goal = self._claim
        if not (line.is_loose or line.relation in ("<", ">")) or shown[:2] != (start, claimed):
            return False
        step = Claim(shown.right, line.relation, line.expr)
        if not self._prover.same(shown.right, goal) or self._is_true(step):
            return False
        return line.is_loose or self._is_true(step._replace(relation=f"{line.relation}="))

    def _resumes(self, step: Claim, prover: Prover) -> bool:
        """Whether a line follows from the last sound one, so that the slip between them was not carried on."""
        return justify(step, prover, self._is_too_much) is not None

    def _attempt(self, step: Claim, line: Line, prover: Prover) -> Wrong | None:
        """Mark one line, and give its fault."""
        number = len(self._shown)
        try:
            rules = self._rules_of(step, number, prover)
        except Wrong as wrong:
            wrong.evidence = _excerpt(step, number) if line.relation else f"    {text(line.expr)}"
            self.fault = self.fault or wrong
            self._show(line, valid=False)
            return wrong
        except Undecided:
            if not self.fault:
                raise
            self._show(line, valid=None)
            return self.fault
        names = _names(rules, prover) if line.relation else []
        self._show(line, valid=True, rule=", ".join(names), note=_note(line, names, step, number, prover))
        return None

    def _rules_of(self, step: Claim, number: int, prover: Prover) -> Rules:
        try:
            everywhere = self._claim.relation != "=" or prover.may_estimate(step)
            require_defined(step.right, number, prover, everywhere=everywhere)
            require_no_luck(step, number, prover)
        except (TooHard, ZeroDivisionError):
            raise undecided(number) from None
        except Wrong as wrong:
            raise unexplained_name(step, number, prover, self._claim) or wrong from None
        rules = justify(step, prover, self._is_too_much)
        if rules is None and (step.left.has(Kept) or step.right.has(Kept)):
            # Brackets that lay out a square in terms must not make a step look larger than it is without them.
            left, right = (side.replace(Kept, lambda inside: inside) for side in (step.left, step.right))
            rules = justify(Claim(left, step.relation, right), prover, self._is_too_much)
        if rules is None and self._shows_work(step):
            rules = justify(step, prover, lambda rules: False)
        if rules is None:
            raise self._assumes_the_claim(step, number) or objection(step, number, prover, self._claim)
        return rules

    def _shows_work(self, step: Claim) -> bool:
        """Whether a step that uses every rule of the proof still does only a part of it."""
        claim, prover = self._claim, self._prover
        # A side calculation may be one step, and so it may also be several.
        is_linked = self._head == step.left or self._is_true(Claim(self._head, "=", step.left))
        if is_linked and is_side_calculation(step._replace(left=self._head), claim, prover):
            return True
        if meets_a_milestone(step, claim.left, self._milestones, prover):
            return True
        factor = factor_of(self._head, claim.left)  # a chain may work with twice the start
        if any(shows_a_part(line / factor, claim, prover) for line in (step.left, step.right)):
            return True
        if any(
            does(lemma, claim, prover)
            for lemma in self.lemmas
            for does in (works_out_a_part, settles_the_sign)
        ):
            return True
        if has_opened_the_start(step, claim) and prover.same(self._head, claim.left):
            return True
        # Midway through a proof, it may finish one term and leave as much to do on another.
        rest = Claim(step.right, claim.relation, claim.right)
        is_midway = self._head == claim.left and not prover.same(step.left, claim.left)
        return is_midway and self._is_true(rest) and justify(rest, prover, self._is_too_much) is None

    def _is_too_much(self, rules: Rules) -> bool:
        """Whether these rules alone would prove the whole claim. A claim that takes one rule takes one step."""
        claim, prover = self._claim, self._prover
        if LEMMA in rules and any(lemma.relation != "=" for lemma in self.lemmas):
            rules |= {ESTIMATE}  # an inequality lets the solver in, which may then do without it
        return (
            self._needs_work and prover.proves(claim, rules - {LEMMA}) and len(prover.fewest(claim) or ()) > 1
        )

    def _assumes_the_claim(self, step: Claim, number: int) -> Wrong | None:
        if not any(known.rule == HYPOTHESIS for known in self._prover.known):
            return None
        if not self._prover.knowing(LEMMA, self._claim).proves(step, frozenset({FACTORS, LEMMA})):
            return None
        cause = N_(
            "Line {line} takes the claim for k + 1 for granted, but that is what the step must show. "
            "The hypothesis is about k only: first express the case k + 1 through the case k."
        )
        return Wrong("hypothesis used at k + 1", _(cause, line=number))

    def _conclude(self, conclusions: Sequence[Claim], prover: Prover) -> None:
        """Record what a chain has shown, and whether that settles the claim with the chains before it."""
        start, claimed, goal = self._claim
        for conclusion in reversed(conclusions):
            informed = prover.knowing(LEMMA, conclusion)
            if conclusion.left != start:
                self._remainders.append((self._claim, informed))
            elif joined(claimed, conclusion.relation) and (claimed != "=" or conclusion.relation == "="):
                self._remainders.append((Claim(conclusion.right, claimed, goal), self._prover))
            if not (self.fault or self._is_reached):
                # Two inequalities that were shown apart may be put together without a further line.
                apart = sum(map(_is_estimate, (*self.lemmas, conclusion))) > 1
                self._is_reached = informed.proves(
                    self._claim, frozenset({FACTORS, LEMMA, *[ESTIMATE] * apart})
                )
        if conclusions:
            self._last = conclusions[-1].right
            self._equations += [one for one in conclusions if one.relation == "="][-1:]
            # A side calculation may be wanted for any of its lines.
            wanted = conclusions[-1:] if conclusions[0].left == start else conclusions[::-1][:MAX_LEMMAS]
            wanted = [lemma for lemma in wanted if not self._restates_a_fact(lemma)]
            self.lemmas += [*wanted, *self._under_operators(wanted)]

    def _under_operators(self, lemmas: Sequence[Claim]) -> Iterator[Claim]:
        """The equations with E or the start's D taken of both sides. They hold for every outcome and every w."""
        start = self._claim.left
        # A given symbol may stand for past samples, and a bound may hold for some w only.
        if self._prover.may_estimate(self._claim._replace(relation="=")) or any(
            given.left.is_Symbol for given in self._prover.facts.given
        ):
            return
        for left, relation, right in lemmas:
            if relation == "=" and isinstance(start, D) and not left.has(D):
                yield Claim(D(left, start.args[1]), "=", D(right, start.args[1]))
            if relation == "=" and start.has(E) and is_random(left):
                yield Claim(E(left), "=", E(right))

    def _restates_a_fact(self, statement: Claim) -> bool:
        """Whether the statement only rearranges what is given. Such a lemma would make later steps look smaller."""
        facts = [Claim(given.left, "=", given.right) for given in self._prover.facts.given]
        facts += [known for rule, known in self._prover.known if rule != CITED]
        return statement.left != self._claim.left and rearranges_one_of(statement, facts)

    def _unfinished(self) -> Wrong:
        if self._turns_round:
            cause = _(
                "Every line is valid, but the inequalities of one chain point both ways, so nothing follows."
            )
            return Wrong("inequalities point both ways", cause)
        goal = text(self._claim.right)
        return Wrong(
            "goal not reached",
            _("Every line is valid, but they do not yet lead from the start to the goal."),
            evidence=_("You reached {line}\nThe goal is {goal}", line=text(self._last), goal=goal),
        )

    def _show(self, line: Line, *, valid: bool | None, rule: str = "", note: str = "") -> None:
        _text, latex, mathml = typeset(line.expr)
        self._shown.append(
            ProofLine(latex=latex, mathml=mathml, rule=rule, valid=valid, relation=line.relation)
        )
        if note:
            self._shown[-1]["note"] = note


def _is_estimate(lemma: Claim) -> bool:
    """Whether it is an inequality that says more than k >= 1 does."""
    return lemma.relation != "=" and bool(lemma.left.args or lemma.right.args)


def _names(rules: Rules, prover: Prover) -> list[str]:
    """What to call the rules of a valid step. Routine ones are named only when there are no others."""
    if not rules:
        return ["algebra"]
    ideas = [{BOUND: "given", SAMPLES: "given"}.get(rule, rule) for rule in sorted(rules - prover.routine)]
    return list(dict.fromkeys(ideas)) or ["linearity"]


def _note(line: Line, names: Sequence[str], step: Claim, number: int, prover: Prover) -> str:
    """A remark on a label that names only rules which the step does not use."""
    named = named_rules(line.label)
    # Steps that use these have no one usual name.
    if not named or {*names} & {*named, "algebra", ESTIMATE, HYPOTHESIS, CITED, LEMMA}:
        return ""
    used = prover.fewest(step) or []
    # Linearity splits sums, and swaps them with E and D. Multiplying out is algebra.
    fitting = (
        {"linearity", "split", *["interchange"] * step.left.has(sp.Sum)} if "linearity" in used else set()
    )
    if {*named} & (fitting | ({"algebra"} if MULTIPLY_OUT in used else set())):
        return ""
    note = N_("Line {line} is valid, but its rule is {right}, not {named}. That costs nothing.")
    return _(note, line=number, right=", ".join(names), named=", ".join(named))


def _excerpt(step: Claim, number: int) -> str:
    labels = [_("line {line}", line=number - 1) if number > 1 else _("start"), _("line {line}", line=number)]
    width = max(map(columns, labels))
    sign = "" if step.relation == "=" else f"{step.relation} "
    return f"    {pad(labels[0], width)}   {text(step.left)}\n    {pad(labels[1], width)}   {sign}{text(step.right)}"

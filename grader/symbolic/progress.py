"""How much work a line shows, and how much of a proof its valid steps have done, by whatever route."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import sympy as sp

from grader.symbolic.operators import E, Kept, Var
from grader.symbolic.polynomials import Atom, Coefficient, Monomial, Polynomial, Ring, TooHard
from grader.symbolic.prover import LEMMA, Prover
from grader.symbolic.rewriting import FACTORS, LINEARITY, Rewriter
from grader.symbolic.syntax import Claim

_WRITTEN_ZERO, _WRITTEN_DELTA = sp.Symbol("written zero"), sp.Function("written delta")


def shows_a_part(line: sp.Expr, claim: Claim, prover: Prover) -> bool:
    """Whether the line, as written, has one of the start's terms fully worked out.

    That is work even if the line is equal to the goal by algebra, as E(X) - E(X) is to 0. The term must bring
    something that neither the start nor the goal shows.
    """
    parts = _parts(claim.left, prover)
    ring = Ring()
    plain, full = Rewriter(ring, {FACTORS}), Rewriter(ring, prover.everything(claim), prover.facts.given)

    def written(terms: Iterable[sp.Expr]) -> set[tuple[Monomial, Coefficient]]:
        return {item for term in terms for item in plain.read(term).terms.items()}

    terms, goal = list(written_terms(line)), list(written_terms(claim.right))
    # A square that is copied from the goal counts only as a whole: the student has not written its terms.
    copied = [term for term in goal if term in terms and term.has(sp.Add)]
    try:
        shown = written(term for term in terms if term not in copied)
        old = {monomial for monomial, _number in written([*written_terms(claim.left), *goal])}
        worked = [
            (full.read(part) - plain.read(whole)).terms
            for part in (parts if len(parts) > 1 else ())
            for whole in (sp.S.Zero, *copied)
        ]
    except (TooHard, ZeroDivisionError):
        return False
    expected = old.union(*worked)
    is_padded = any(
        atom.kind == "E" for monomial, _number in shown if monomial not in expected for atom, _ in monomial
    )
    # One term alone could also be a piece of padding.
    return any(
        part.items() <= shown and part.keys() - old and not (is_padded and len(part) == 1) for part in worked
    )


def meets_a_milestone(step: Claim, start: sp.Expr, milestones: Sequence[sp.Expr], prover: Prover) -> bool:
    """Whether one of the step's lines is a milestone, or the step says that the start is one, with terms moved."""
    left, right = _as_written(step.left), _as_written(step.right)
    informed, rules = prover.knowing(LEMMA, Claim(left, step.relation, right)), frozenset({FACTORS, LEMMA})
    for milestone in map(_as_written, milestones):
        reached = Claim(start, "=", milestone)
        if prover.same(left, milestone) or prover.same(right, milestone):
            return True
        if informed.proves(reached, rules) and not prover.proves(reached, rules):
            return True
    return False


def _as_written(line: sp.Expr) -> sp.Expr:
    """The line with unknowns for what algebra would drop: a written 0 such as mu - mu, and a Kronecker delta."""
    line = line.replace(sp.KroneckerDelta, lambda one, other: _WRITTEN_DELTA((one - other) ** 2))
    written = (part for part in line.atoms(Kept, sp.Add) if part.has(Kept))
    zeros = (part for part in written if sp.Add(*written_terms(part)) == 0)
    # SymPy has multiplied 2*(mu - mu) out.
    return line.xreplace({zero: zero.primitive()[0] * _WRITTEN_ZERO for zero in zeros})


def has_opened_the_start(step: Claim, claim: Claim) -> bool:
    """Whether the line before the step has the start's E, D and Sum multiplied out, and a term of the goal.

    Some of them may be left for the step itself, if it writes its result out term by term.
    """
    line, linear = step.left, Rewriter(Ring(), LINEARITY)
    try:
        found, goal, closed = linear.read(line), linear.read(claim.right), _removed(claim, linear)
    except (TooHard, ZeroDivisionError):
        return False
    shared = [monomial for monomial, _number in found.terms.items() & goal.terms.items()]
    if not (closed and any(shared)):
        return False
    if not closed & found.operators():
        return True
    is_written_out = not any(term.has(sp.Add) for term in sp.Add.make_args(step.right))
    return is_written_out and _obstacles(step)[0] < _obstacles(claim)[0]


def is_side_calculation(step: Claim, claim: Claim, prover: Prover) -> bool:
    """Whether a step from the head of a chain works out one quantity, and is not the claim in disguise."""
    head = step.left
    if not isinstance(head.as_coeff_Mul()[1], E | Var | sp.Abs):
        return False
    full = Rewriter(Ring(), prover.everything(claim), prover.facts.given)
    linear = Rewriter(Ring(), LINEARITY)
    try:
        # A step that removes every E, D and Sum that the claim does is the claim, with terms added or moved.
        removed, to_remove = (_removed(statement, linear) for statement in (step, claim))
        if to_remove and to_remove <= removed:
            return False
        value, start = full.read(head), full.read(claim.left)
        return bool(value.reduced_by(start).operators()) or (isinstance(head, sp.Abs) and value != start)
    except (TooHard, ZeroDivisionError):
        return False


def rearranges_one_of(statement: Claim, facts: Sequence[Claim]) -> bool:
    """Whether the statement is one of the facts, up to linearity, moving terms and multiplying by a number."""
    linear = Rewriter(Ring(), LINEARITY)
    try:
        return _gap(statement, linear) in (_gap(fact, linear) for fact in facts)
    except (TooHard, ZeroDivisionError):
        return False


def works_out_a_part(lemma: Claim, claim: Claim, prover: Prover) -> bool:
    """Whether the lemma gives one of the start's terms fully worked out, with a term of the goal in it.

    Linearity alone must not be enough for that.
    """
    ring, parts = Ring(), _parts(claim.left, prover)
    linear, multiplied = Rewriter(ring, LINEARITY), Rewriter(ring, prover.routine)
    try:
        gaps = [_monic(linear.read(part) - multiplied.read(part)) for part in parts]
        is_found = _gap(lemma, linear) in (gap for gap in gaps if gap.terms)
        shown, wanted = (
            [_monic(linear.read(term)) for term in written_terms(side) if term.has(sp.Add)]
            for side in (lemma.right, claim.right)
        )
        return is_found and lemma.relation == "=" and len(parts) > 1 and any(term in wanted for term in shown)
    except (TooHard, ZeroDivisionError):
        return False


def settles_the_sign(lemma: Claim, claim: Claim, prover: Prover) -> bool:
    """Whether the lemma is an inequality about what the claim's two sides differ by, once that is worked out."""
    full = Rewriter(Ring(), prover.everything(claim), prover.facts.given)
    try:
        return "=" not in (lemma.relation, claim.relation) and _gap(lemma, full) == _gap(claim, full)
    except (TooHard, ZeroDivisionError):
        return False


def factor_of(line: sp.Expr, start: sp.Expr) -> sp.Rational:
    """The number c if the line is c times the start, up to linearity, and else 1."""
    linear = Rewriter(Ring(), LINEARITY)
    with suppress(TooHard, ZeroDivisionError):
        found, plain = linear.read(line), linear.read(start)
        if found.terms and _monic(found) == _monic(plain):
            return sp.Rational(_lead(found)) / sp.Rational(_lead(plain))
    return sp.S.One


def _gap(claim: Claim, rewriter: Rewriter) -> Polynomial:
    return _monic(rewriter.read(claim.left) - rewriter.read(claim.right))


def _monic(form: Polynomial) -> Polynomial:
    return form.scaled(Fraction(1, _lead(form))) if form.terms else form


def _lead(form: Polynomial) -> Coefficient:
    return form.terms[max(form.terms)]


def _removed(statement: Claim, rewriter: Rewriter) -> set[Atom]:
    """The E, D and Sum in the difference of the two sides, apart from those of a single symbol such as E(X)."""
    gap = rewriter.read(statement.left) - rewriter.read(statement.right)
    return {
        atom for atom in gap.operators() if atom.args[0].as_atom() is None or atom.args[0].atoms()[0].args
    }


def _parts(expr: sp.Expr, prover: Prover) -> list[sp.Expr]:
    """The terms of a start, through an E or a recurrence."""
    for given in prover.facts.given:
        if given.lead and given.left == expr:
            return list(sp.Add.make_args(given.right))
    number, rest = expr.as_coeff_Mul()
    if rest.is_Add:
        return [number * part for term in rest.args for part in _parts(term, prover)]
    return [number * E(term) for term in sp.Add.make_args(rest.args[0])] if isinstance(rest, E) else [expr]


def written_terms(expr: sp.Expr) -> Iterator[sp.Expr]:
    """The terms of a line, with those that cancel."""
    for term in sp.Add.make_args(expr):
        number, rest = term.as_coeff_Mul()
        if isinstance(rest, Kept):
            yield from (number * inner for inner in written_terms(rest.meaning))
        else:
            yield term


def share(
    claim: Claim,
    prover: Prover,
    remainders: Sequence[tuple[Claim, Prover]],
    later: Sequence[Claim],
) -> float:
    """The share of the points that a faulty or unfinished proof earns.

    `remainders` are what was left to show after each valid line, and `later` the valid steps after a slip. A
    statement's distance is the fewest rules that prove it. Ending without a fault counts as one more step.
    """
    if (needed := prover.fewest(claim)) is None:
        return 0.0
    whole, done, missing = len(needed), 0.0, set(needed)
    for remainder, its_prover in remainders:
        if (left := its_prover.fewest(remainder)) is not None and len(left) <= whole:
            half_step = len(left) == whole and _obstacles(remainder) < _obstacles(claim)
            if (covered := whole - len(left) + half_step / 2) > done:
                done, missing = covered, set(left)
    used = {rule for step in later if _has_work_left(step.left, claim) for rule in prover.fewest(step) or ()}
    # The slip itself costs at least one step.
    return max(done, min(done + len(used & missing), whole - 1)) / (whole + 1)


def _has_work_left(line: sp.Expr, claim: Claim) -> bool:
    """Whether a line is more than the goal in a wrapping that linearity takes off."""
    try:
        rewriter = Rewriter(Ring(), {FACTORS})
        found, goal = rewriter.read(line), rewriter.read(claim.right)
    except (TooHard, ZeroDivisionError):
        return False
    foreign = found.operators() - goal.operators()
    items = {atom for atom in found.atoms() if atom.kind == "item"} - set(goal.atoms())
    return bool(items) or any(atom.args[0].atoms() for atom in foreign)


def _obstacles(statement: Claim) -> tuple[float, float]:
    """How many bodies on the left are still to be multiplied out, and how many E, D and Sum the right lacks."""
    ring = Ring()
    algebra = Rewriter(ring)
    try:
        pieces = Rewriter(ring, LINEARITY).read(statement.left).operators()
        foreign = algebra.read(statement.left).operators() - algebra.read(statement.right).operators()
    except (TooHard, ZeroDivisionError):
        return float("inf"), 0
    return sum(len(piece.args[0].terms) > 1 for piece in pieces), len(foreign)

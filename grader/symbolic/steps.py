"""One step of a proof: the rules by which it follows, or else what is wrong with it."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import combinations

import sympy as sp

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import N_, _
from grader.symbolic.counterexamples import Counterexample, refute, require_value
from grader.symbolic.operators import D, E, Kept, Random
from grader.symbolic.polynomials import Ring, TooHard
from grader.symbolic.progress import written_terms
from grader.symbolic.prover import BOUND, CITED, ESTIMATE, HYPOTHESIS, LEMMA, Prover, Rules
from grader.symbolic.rewriting import (
    CONSTANTS,
    DOUBLE_SUM,
    FACTORS,
    INDEPENDENCE,
    LINEARITY,
    MULTIPLY_OUT,
    SAMPLES,
    Rewriter,
)
from grader.symbolic.syntax import Claim, Given
from grader.symbolic.typeset import text

MAX_IDEAS = 2  # rules in one step, beside the routine ones
_MEAN_OF_A_SQUARE = N_("E(X**2) is not E(X)**2: the mean of a product is not the product of the means.")

# In the order in which a proof usually needs them.
_IDEAS = {
    "interchange": N_("swapping D with E"),
    "differentiate": N_("carrying out the derivative"),
    DOUBLE_SUM: N_("writing a product of sums as a double sum"),
    MULTIPLY_OUT: N_("multiplying out"),
    "linearity": N_("linearity"),
    INDEPENDENCE: N_("the independence of the samples"),
    "shift": N_("renumbering a sum"),
    "split": N_("taking end terms out of a sum"),
    "given": N_("a given equation"),
    SAMPLES: N_("the samples' common distribution"),
    CITED: N_("an earlier exercise's result"),
    LEMMA: N_("an earlier line"),
    HYPOTHESIS: N_("the induction hypothesis"),
    BOUND: N_("a given bound"),
    ESTIMATE: N_("an estimate"),
}


def justify(step: Claim, prover: Prover, is_too_much: Callable[[Rules], bool]) -> Rules | None:
    """A small set of rules that proves the step, or None. `is_too_much` says which sets a step may not use."""
    if prover.proves(step, frozenset()):
        return frozenset()
    ideas = prover.ideas(step)
    free = [LEMMA] * (LEMMA in ideas)
    sets = [
        frozenset((*chosen, *lemma))
        for size in range(MAX_IDEAS + 1)
        for chosen in combinations([idea for idea in ideas if idea != LEMMA], size)
        for lemma in dict.fromkeys([(), tuple(free)])
    ]

    def candidates() -> Iterator[Rules]:
        yield LINEARITY
        # Multiplying out can stand in for these two, but is not what the student did.
        yield from (LINEARITY | {idea} for idea in ideas if idea in ("interchange", CITED))
        yield from (chosen | prover.routine for chosen in sets)
        # Splitting a sum into terms can hide that it was only renumbered.
        yield from (frozenset({idea}) for idea in ideas if idea in ("shift", "split"))
        if prover.may_estimate(step) and prover.proves(step, prover.everything(step)):
            yield from (chosen | prover.routine | {ESTIMATE} for chosen in sets)

    for rules in candidates():
        if prover.proves(step, rules):
            # The step may need only some of the routine rules.
            # Stopping short of E(c) = c leaves the goal in a wrapping, unless the step merely regroups.
            kept = {FACTORS} if rules <= prover.routine else {FACTORS, CONSTANTS}
            unneeded = [set(), *({rule} for rule in sorted(prover.routine - kept)), prover.routine]
            for fewer in (rules - some for some in unneeded):
                if not is_too_much(fewer) and prover.proves(step, fewer):
                    return fewer
    return None


def require_defined(expr: sp.Expr, number: int, prover: Prover, *, everywhere: bool) -> None:
    """Refuse a line that divides by what is always zero or, with `everywhere`, by what can be zero.

    Algebra cancels z/z, so such a line could lead anywhere.
    """
    divisors = list(_divisors(expr, ()))
    if divisors and not everywhere:
        prover.budget.spend(require_value(expr, prover.facts))
        return
    for divisor, ranges in divisors:
        nonzero, within = Claim(divisor, "!=", sp.S.Zero), prover.knowing(LEMMA, *ranges)
        if within.proves(nonzero, within.everything(nonzero)):
            continue
        if ranges or not (example := prover.counterexample(nonzero)):
            raise undecided(number)
        cause = N_("Line {line} divides by {divisor}, which is zero with {setting}.")
        raise Wrong("division by zero", _(cause, line=number, divisor=text(divisor), setting=example.setting))


def _divisors(expr: sp.Basic, ranges: tuple[Claim, ...]) -> Iterator[tuple[sp.Expr, tuple[Claim, ...]]]:
    """Each divisor that is not plainly positive, with the ranges of the indices around it."""
    if isinstance(expr, sp.Sum):
        body = expr.function
        for index, low, high in expr.limits:
            # The course's index is declared positive, but a sum may run over any whole numbers.
            anywhere = sp.Symbol(f"index {len(ranges)}", integer=True)
            body = body.subs(index, anywhere)
            ranges = (*ranges, Claim(low, "<=", anywhere), Claim(anywhere, "<=", high))
        yield from _divisors(body, ranges)
        return
    if expr.is_Pow and not (expr.exp.is_Number and expr.exp > 0) and not _is_positive(expr.base):
        yield expr.base, ranges
    for arg in expr.args:
        yield from _divisors(arg, ranges)


def _is_positive(expr: sp.Expr) -> bool:
    return all(map(_is_positive, expr.args)) if expr.is_Add else bool(expr.is_Atom and expr.is_positive)


def require_no_luck(step: Claim, number: int, prover: Prover) -> None:
    """Refuse a step that is true only because a mistake in it has no effect."""
    if _changes_a_constant_under_d(step, prover):
        cause = N_(
            "Line {line} is true only by luck. A term inside D has turned into a different one, which D then drops."
        )
        raise Wrong("constant changed inside D", _(cause, line=number))
    if _takes_each_term_at_the_mean(step, prover):
        cause = _(
            "Line {line} is true only by luck: the same mistake is made twice, and cancels.", line=number
        )
        raise Wrong("square moved out of E", f"{cause} {_(_MEAN_OF_A_SQUARE)}")


def _takes_each_term_at_the_mean(step: Claim, prover: Prover) -> bool:
    """Whether a true step writes E(X) for X in every term under E, although that is false of some of the terms."""
    if not step.right.has(Kept):
        return False
    means = {mean: mean for mean in step.left.atoms(E)}
    means |= {variable: E(variable) for variable in step.left.atoms(Random)}
    pairs = []  # each term of the line before, with what that mistake makes of it
    for term in written_terms(step.left):
        number, rest = term.as_coeff_Mul()
        inner = written_terms(rest.args[0]) if isinstance(rest, E) else ()
        pairs += [(number * E(part), number * part.xreplace(means)) for part in inner] or [(term, term)]
    return (
        Counter(written_terms(step.right)) == Counter(after for _before, after in pairs)
        and all(after != 0 for _before, after in pairs)  # A written 0 may be any term that vanishes.
        and prover.proves(step, prover.routine)
        and not all(prover.proves(Claim(before, "=", after), prover.routine) for before, after in pairs)
    )


def _changes_a_constant_under_d(step: Claim, prover: Prover) -> bool:
    before, _relation, after = step
    if not (isinstance(before, D) and isinstance(after, D) and before.args[1:] == after.args[1:]):
        return False
    rules = prover.everything(step) - {"differentiate"}
    rewriter = Rewriter(Ring(), rules, prover.facts.given)
    old, new = (rewriter.read(side.args[0]) for side in (before, after))
    swapped = old.terms.keys() - new.terms.keys() and new.terms.keys() - old.terms.keys()
    return (
        bool(swapped)
        and prover.proves(step, prover.routine)
        and not prover.proves(step, frozenset({"differentiate"}))
    )


def objection(step: Claim, number: int, prover: Prover, claim: Claim) -> Wrong | Undecided:
    """Why a step in a proof of the claim is refused, when `justify` has found no rules for it."""
    if (needed := prover.fewest(step)) is not None:
        if len(notable := set(needed) - prover.routine - {"linearity"}) > 1:
            needed = list(notable)
        ideas = _("; ").join(_(words) for rule, words in _IDEAS.items() if rule in needed)
        cause = N_(
            "Line {line} is true, but it skips the work. It takes all of these at once: {ideas}. "
            "Add a line that shows where you stand after some of them."
        )
        return Wrong("steps skipped", _(cause, line=number, ideas=ideas))
    if question := unexplained_name(step, number, prover, claim):
        return question
    if not (example := prover.counterexample(step)):
        return undecided(number)
    return _false(step, number, example, prover)


def unexplained_name(step: Claim, number: int, prover: Prover, claim: Claim) -> Undecided | None:
    """Ask about a symbol on one side that the exercise lacks. The step may be true of what the student means."""
    facts = prover.facts
    statements: list[Claim | Given] = [claim, *facts.given, *facts.bounds, *facts.conditions]
    stated = sp.Tuple(*(side for statement in statements for side in (statement.left, statement.right)))
    strangers = (step.left.free_symbols ^ step.right.free_symbols) - stated.free_symbols
    names = (s.name for s in strangers if isinstance(s, sp.Symbol) and not s.is_integer and s.is_real)
    if (name := min(names, default=None)) is None:
        return None
    cause = N_(
        "Line {line} depends on what {name} means, and this exercise does not say. "
        "Use the symbols of the docstring, or first write: let {name} = ..."
    )
    return Undecided(_(cause, line=number, name=name))


def undecided(line: int) -> Undecided:
    return Undecided(_("The checker can neither confirm nor refute line {line}.", line=line))


def _false(step: Claim, number: int, example: Counterexample, prover: Prover) -> Wrong:
    cause = _(
        "Line {line} is false. With {setting}, it is {after}, and the line before it is {before}.",
        line=number,
        setting=example.setting,
        after=example.right,
        before=example.left,
    )
    mistake, hint = "false line", ""
    with suppress(TooHard, ZeroDivisionError):
        mistake, hint = _likely_cause(step, prover)
    return Wrong(mistake, f"{cause} {hint}".rstrip())


def _likely_cause(step: Claim, prover: Prover) -> tuple[str, str]:
    before, relation, after = step
    rules = prover.everything(step)
    if relation != "=":
        if prover.proves(Claim(before, f"{relation[0]}=", after), rules):
            return "inequality not strict", _("The two sides can be equal.")
        if prover.proves(Claim(after, f"{relation[0]}=", before), rules):
            return "inequality flipped", _("The inequality points the wrong way.")
        return "false line", ""
    if prover.proves(Claim(-before, "=", after), rules):
        return "sign flipped", _("It has the wrong sign.")
    if prover.may_estimate(step) and any(prover.proves(Claim(before, r, after), rules) for r in ("<=", ">=")):
        return "false line", ""
    # An error that vanishes when nothing varies has treated something random as a constant.
    if (
        not (before.has(E) or after.has(E))
        or prover.facts.independent
        or refute(step, prover.facts, certain=True)
    ):
        return "false line", ""
    if is_random(after) != is_random(before):
        return "random quantity moved out of E", _("Only what is not random can move into or out of E.")
    return "square moved out of E", _(_MEAN_OF_A_SQUARE)


def is_random(expr: sp.Expr) -> bool:
    return any(atom.random for atom in Rewriter(Ring()).read(expr).atoms())

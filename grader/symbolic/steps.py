"""One line of a proof: whether its rule leads to it, and if not, what is wrong."""

from collections.abc import Collection
from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import N_, _
from grader.symbolic.examples import Counterexample, Facts, refute, require_value
from grader.symbolic.forms import Ring, TooHard
from grader.symbolic.merging import follows_by_linearity
from grader.symbolic.operators import D, E
from grader.symbolic.theory import MULTIPLY_OUT, Theory

RULES = ("algebra", "linearity", "interchange", "differentiate", "split", "shift", "given")
_EVERYTHING = (*RULES, MULTIPLY_OUT)

# By rule: another that a student may have used along with it, the mistake's name and its cause.
_OVERREACH = {
    "linearity": (
        MULTIPLY_OUT,
        "linearity does not multiply out",
        N_("Line {line} is true, but linearity does not multiply out. Do that first, in a line of algebra."),
    ),
    "differentiate": (
        "interchange",
        "differentiated through E",
        N_("Line {line} is true, but differentiate cannot see through an E that contains the variable."),
    ),
}


def check(before: sp.Expr, after: sp.Expr, rule: str, facts: Facts) -> tuple[bool, int]:
    """Whether the rule, or algebra alone, leads from one line to the next, and the work spent on that."""
    # Algebra cancels z/z, and z may be zero by a rule that this line does not use.
    divisors = (power.base for power in after.atoms(sp.Pow) if not (power.exp.is_Number and power.exp > 0))
    work = 0 if all(base.is_Atom and base.is_positive for base in divisors) else require_value(after, facts)
    for attempt in dict.fromkeys((rule, "algebra")):
        ring = Ring()
        with suppress(TooHard, ZeroDivisionError):
            if _follows(ring, before, after, attempt, facts):
                return True, work + ring.work
        work += ring.work
    return False, work


def objection(before: sp.Expr, after: sp.Expr, rule: str, line: int, facts: Facts) -> Wrong | Undecided:
    """Why a line is refused, when `check` has not accepted it."""
    true = _proven(before, after, _EVERYTHING, facts)
    try:
        if not true and (example := refute(before, after, facts)):
            return _false(before, after, line, example, facts)
        right = next((other for other in RULES if _follows(Ring(), before, after, other, facts)), None)
    except (TooHard, ZeroDivisionError):
        return undecided(line)
    if not (true or right) and _has_special_function(before, after):
        return undecided(line)
    if true and rule == "linearity" and _swaps_a_constant(before, after):
        cause = N_(
            "Line {line} is true only by luck. A term inside D has turned into a different one, which D then drops."
        )
        return Wrong("constant changed inside D", _(cause, line=line))
    if rule not in RULES:
        cause = N_("Line {line} names {rule!r}, which is not a rule. The rules are: {rules}.")
        return Wrong("unknown rule", _(cause, line=line, rule=rule[:40], rules=", ".join(RULES)))
    if right:
        cause = N_("Line {line} is true, but by the rule {right}, not {rule}.")
        return Wrong("wrong rule", _(cause, line=line, right=right, rule=rule))
    if rule in _OVERREACH:
        extra, mistake, cause = _OVERREACH[rule]
        if _proven(before, after, (rule, extra), facts):
            return Wrong(mistake, _(cause, line=line))
    cause = (
        N_("Line {line} is true, but {rule} alone does not lead to it. Take smaller steps, one rule each.")
        if true
        else N_("Line {line} may be true, but {rule} does not lead to it. Take smaller steps, one rule each.")
    )
    return Wrong("steps skipped", _(cause, line=line, rule=rule))


def undecided(line: int) -> Undecided:
    return Undecided(_("The checker can neither confirm nor refute line {line}.", line=line))


def _follows(ring: Ring, before: sp.Expr, after: sp.Expr, rule: str, facts: Facts) -> bool:
    if rule == "linearity":
        return follows_by_linearity(ring, before, after) and not _swaps_a_constant(before, after)
    return _equal(ring, before, after, (rule,) if rule in RULES else (), facts)


def _swaps_a_constant(before: sp.Expr, after: sp.Expr) -> bool:
    """Constants under D may be dropped or added, but one that becomes another is an error that D hides."""
    if not (isinstance(before, D) and isinstance(after, D) and before.args[1:] == after.args[1:]):
        return False
    theory = Theory(Ring(), ("linearity", MULTIPLY_OUT))
    old, new = (theory.read(line.args[0]) for line in (before, after))
    return bool(old.terms.keys() - new.terms.keys()) and bool(new.terms.keys() - old.terms.keys())


def _equal(ring: Ring, before: sp.Expr, after: sp.Expr, rules: Collection[str], facts: Facts) -> bool:
    theory = Theory(ring, rules, facts.given)
    return theory.read(before) == theory.read(after)


def _proven(before: sp.Expr, after: sp.Expr, rules: Collection[str], facts: Facts) -> bool:
    try:
        return _equal(Ring(), before, after, rules, facts)
    except (TooHard, ZeroDivisionError):
        return False


def _has_special_function(*exprs: sp.Expr) -> bool:
    """Algebra knows no identity of sin, log, abs or a root, so its failure there says nothing."""
    parts = [part for expr in exprs for part in expr.atoms(sp.Function, sp.Min, sp.Max, sp.Pow)]
    return any(
        not (part.exp.is_Number and part.exp % 1 == 0) if part.is_Pow else not isinstance(part, AppliedUndef)
        for part in parts
    )


def _false(before: sp.Expr, after: sp.Expr, line: int, example: Counterexample, facts: Facts) -> Wrong:
    cause = _(
        "Line {line} is false. With {setting}, it is {after}, and the line before it is {before}.",
        line=line,
        setting=example.setting,
        after=example.right,
        before=example.left,
    )
    try:
        mistake, hint = _likely_cause(before, after, facts)
    except (TooHard, ZeroDivisionError):
        mistake, hint = "false line", ""
    return Wrong(mistake, f"{cause} {hint}".rstrip())


def _likely_cause(before: sp.Expr, after: sp.Expr, facts: Facts) -> tuple[str, str]:
    if _equal(Ring(), -before, after, _EVERYTHING, facts):
        return "sign flipped", _("It has the wrong sign.")
    # An error that vanishes when nothing varies has treated something random as a constant.
    if not (before.has(E) or after.has(E)) or refute(before, after, facts, certain=True):
        return "false line", ""
    if _is_random(after) != _is_random(before):
        return "random quantity moved out of E", _("Only what is not random can move into or out of E.")
    hint = _("E(X**2) is not E(X)**2: the mean of a product is not the product of the means.")
    return "square moved out of E", hint


def _is_random(expr: sp.Expr) -> bool:
    return any(atom.random for atom in Theory(Ring()).read(expr).atoms())

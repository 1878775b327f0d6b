"""The judges of convergence.py's answers: step-size schedules, sets of exponents and exact numbers."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise

import mpmath
import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from exercises.notation import k
from grader.checks import Opaque, Undecided, Wrong, symbolic
from grader.i18n import N_, _
from grader.symbolic.series import Flaw, Sequence
from grader.symbolic.syntax import intended_fraction

SET_UPS = tuple("ABCDEFGHIJ")
CONDITIONS = ("slope", "sum", "squares", "unbiased", "variance")

# Numbers are equal if DIGITS places agree. With no long fraction in it, an approximation cannot get so close.
DIGITS = 40
LONG_FRACTION = 10**9


# Reading an answer


def wrong_type(answer: object, cause: str) -> Wrong:
    name = answer.type_name if isinstance(answer, Opaque) else type(answer).__name__
    return Wrong("wrong type", cause, evidence=_("Your answer has the type {name}.", name=name))


def expression(answer: object) -> sp.Expr:
    if isinstance(answer, bool) or not isinstance(answer, int | float | sp.Expr):
        raise wrong_type(answer, _("Return a SymPy expression or a number."))
    return sp.sympify(answer, strict=True)


def require_worked_out(answer: sp.Basic) -> None:
    if answer.has(sp.Sum, sp.Product, sp.Limit, sp.Derivative, sp.Integral):
        raise Wrong(
            "question restated",
            _("Your answer still holds a sum, product, limit, derivative or integral. Work it out."),
        )


def without_floats(answer: sp.Basic) -> sp.Basic:
    return answer.xreplace({x: sp.Rational(intended_fraction(float(x))) for x in answer.atoms(sp.Float)})


def exact_number(answer: object) -> sp.Expr:
    number = expression(answer)
    require_worked_out(number)
    if number.free_symbols:
        raise Wrong("not a number", _("Your answer should be one number, but it still holds a symbol."))
    if number.has(AppliedUndef):
        raise Undecided(_("The grader cannot evaluate a function that this answer uses."))
    number = without_floats(number)
    if not ((value := number.evalf(chop=True)).is_Number and value.is_real):
        raise Wrong("not finite", _("Your answer should be a finite real number."))
    return number


def excess(number: sp.Expr, target: sp.Expr) -> float:
    """How far the number lies above the target: 0 if they are equal. An approximation of it is refused."""
    gap = float(sp.re(number.evalf(DIGITS + 10)) - target)
    is_long = any(max(abs(x.p), x.q) > LONG_FRACTION for x in number.atoms(sp.Rational))
    if abs(gap) < 10.0**-DIGITS and not is_long:
        return 0.0
    if abs(gap) < 0.005 and (number.is_Rational or is_long):
        raise Wrong(
            "decimal approximation",
            _("That is close, but a decimal or a fraction that approximates the value is not exact."),
        )
    return gap


# Schedules


def not_a_schedule(flaw: Flaw) -> Wrong:
    cause = _("A schedule must be finite and positive at every integer k >= 1.")
    index = flaw.index if flaw.index < 10**30 else sp.Float(flaw.index, 3)
    if flaw.sign is None:
        evidence = _("At k = {index} your formula has no finite real value.", index=index)
        return Wrong("step undefined", cause, evidence=evidence)
    if flaw.sign == 0:
        return Wrong("step zero", cause, evidence=_("At k = {index} your step is 0.", index=index))
    return Wrong("step negative", cause, evidence=_("At k = {index} your step is negative.", index=index))


def schedule(answer: object) -> Sequence:
    formula = expression(answer)
    if not formula.free_symbols:
        require_worked_out(formula)
    if others := sorted(symbol.name for symbol in formula.free_symbols - {k}):
        raise Wrong(
            "other symbol",
            _("A schedule depends on k alone, but yours holds {names}.", names=", ".join(others)),
        )
    steps = Sequence(formula, k)
    if steps.flaw:
        raise not_a_schedule(steps.flaw)
    return steps


def require_proved(steps: Sequence, *facts: bool | None) -> None:
    if steps.unsupported:
        raise Undecided(_("The grader cannot analyse a schedule that uses {name}.", name=steps.unsupported))
    if not steps.is_positive or None in facts:
        raise Undecided(
            _("The grader can neither prove nor refute this schedule. It can decide a simpler formula.")
        )


def meets_both_conditions(answer: object) -> None:
    steps = schedule(answer)
    total, squares = steps.sum_converges(), steps.sum_converges(power=2)
    if total:
        raise Wrong(
            "sum finite",
            _("The sum of your steps is finite: they shrink too fast to reach a root that is far away."),
        )
    if squares is False:
        raise Wrong(
            "squares infinite",
            _("The sum of the squares of your steps is infinite: they stay too large to calm the noise."),
        )
    if harmonic := steps.is_constant_over_k():
        raise Wrong(
            "constant times 1/k",
            _("At every k your step equals a constant times 1/k. The exercise asks for another schedule."),
        )
    require_proved(steps, total, squares, harmonic)


def has_finite_sum(answer: object) -> None:
    steps = schedule(answer)
    total = steps.sum_converges()
    if total is False:
        raise Wrong(
            "sum infinite",
            _("The sum of your steps is infinite. They must tend to 0, and fast enough."),
        )
    require_proved(steps, total)


def vanishes_too_slowly(answer: object) -> None:
    steps = schedule(answer)
    vanishes, squares = steps.tends_to_zero(), steps.sum_converges(power=2)
    if vanishes is False:
        raise Wrong("does not tend to 0", _("Your steps do not tend to 0 as k grows."))
    if squares:
        raise Wrong(
            "squares finite",
            _("The sum of the squares of your steps is finite. They must shrink more slowly."),
        )
    require_proved(steps, vanishes, squares)


# Power laws


@lru_cache(maxsize=256)
def power_law_sums(p: sp.Expr) -> tuple[bool | None, bool | None]:
    steps = Sequence(k**-p, k)
    return steps.sum_converges(), steps.sum_converges(power=2)


def set_of_numbers(answer: object) -> sp.Set:
    if isinstance(answer, AppliedUndef):
        raise Undecided(_("The grader cannot read this kind of set."))
    if not isinstance(answer, sp.Set):
        raise wrong_type(answer, _("Return a SymPy set, such as an Interval."))
    require_worked_out(answer)
    if answer.free_symbols:
        raise Wrong("not a number", _("Your set should hold numbers, but it still holds a symbol."))
    return without_floats(answer).replace(sp.ConditionSet, lambda _p, rule, base: rule.as_set() & base)


def check_exponent(p: sp.Expr, exponents: sp.Set, is_end: bool) -> None:
    included = exponents.contains(p)
    total, squares = power_law_sums(p)
    if included not in (sp.true, sp.false) or None in (total, squares):
        raise Undecided(_("The grader cannot read this kind of set."))
    if included and total:
        raise Wrong(
            "endpoint included" if is_end else "sum condition ignored",
            _("Your set holds p = {p}, but then the sum of the steps is finite.", p=p),
        )
    if included and not squares:
        raise Wrong(
            "endpoint included" if is_end else "squares condition ignored",
            _("Your set holds p = {p}, but then the sum of the squares is infinite.", p=p),
        )
    if not included and squares and not total:
        raise Wrong(
            "endpoint left out" if is_end else "exponents left out",
            _("Your set leaves out p = {p}, which meets both conditions.", p=p),
        )


def holds_the_right_exponents(answer: object) -> None:
    exponents = set_of_numbers(answer)
    pieces = exponents.args if isinstance(exponents, sp.Union) else (exponents,)
    members = [x for piece in pieces if isinstance(piece, sp.Interval | sp.FiniteSet) for x in piece.args]
    ends = {x for x in members if isinstance(x, sp.Expr) and x.is_real}
    marks = sorted(ends | {sp.Rational(n, 2) for n in range(-2, 5)})
    # Nothing changes between two marks, so one exponent speaks for the whole gap.
    gaps = [*((a + b) / 2 for a, b in pairwise(marks)), marks[0] - 1, marks[-1] + 1]
    for p in sorted([*gaps, *marks], key=lambda p: (p in ends, not p.is_positive, not p.is_integer)):
        check_exponent(p, exponents, p in ends)
    if any(isinstance(piece, sp.FiniteSet) and not ends.issuperset(piece) for piece in pieces):
        raise Wrong("not finite", _("Your set should hold only finite real numbers."))
    if not all(isinstance(piece, sp.Interval | sp.FiniteSet) for piece in pieces):
        raise Undecided(_("The grader cannot read this kind of set."))


# Exact values


def equals(target: sp.Expr, answer: object) -> None:
    """`target` is a decimal with more than DIGITS digits, so that a handout does not hold the exact form."""
    gap = excess(exact_number(answer), target)
    if gap > 0:
        raise Wrong("too large", _("Your answer is too large. Compute a long partial sum to compare."))
    if gap < 0:
        raise Wrong("too small", _("Your answer is too small. Compute a long partial sum to compare."))


@cache
def slopes_over_a_period() -> list[sp.Expr]:
    w = sp.Symbol("w")
    slope = sp.diff(2 * w + sp.sin(w), w)
    return [slope.subs(w, n * sp.pi / 3) for n in range(6)]


def bounds_the_slope_tightly(answer: object) -> None:
    if not isinstance(answer, list | tuple | np.ndarray | sp.Tuple) or len(answer) != 2:
        raise wrong_type(answer, _("Return a pair of numbers, (c1, c2)."))
    c1, c2 = map(exact_number, answer.tolist() if isinstance(answer, np.ndarray) else answer)
    slopes = slopes_over_a_period()
    lower, upper = excess(c1, min(slopes)), excess(c2, max(slopes))
    credit = 0.0 if lower and upper else 0.5
    if (lower or upper) and (c1 - c2).evalf(chop=True).is_positive:
        raise Wrong("bounds swapped", _("The lower bound c1 comes first, but yours is above your c2."))
    if lower > 0:
        raise Wrong("not a bound", _("At some w the slope g'(w) is below your c1."), credit=credit)
    if upper < 0:
        raise Wrong("not a bound", _("At some w the slope g'(w) is above your c2."), credit=credit)
    if lower < 0:
        raise Wrong("not tight", _("Your c1 is a lower bound, but a larger one holds too."), credit=credit)
    if upper > 0:
        raise Wrong("not tight", _("Your c2 is an upper bound, but a smaller one holds too."), credit=credit)


# Broken conditions


def condition_names(listed: object) -> frozenset[str]:
    names = [listed] if isinstance(listed, str) else [] if listed is None else listed
    # {} is a dict, though its author means the empty set.
    if not isinstance(names, list | tuple | set | frozenset | dict) or not all(
        isinstance(name, str) for name in names
    ):
        raise wrong_type(listed, _("Give each set-up a list of names, each a string."))
    cleaned = frozenset(name.strip().lower() for name in names) - {""}
    if not cleaned.issubset(CONDITIONS):
        raise Wrong("unknown condition", _("Use only these names: {names}.", names=", ".join(CONDITIONS)))
    return cleaned


def failures_by_set_up(answer: object) -> dict[str, frozenset[str]]:
    if not isinstance(answer, dict):
        raise wrong_type(answer, _("Return a dict from each set-up's letter to a list of names."))
    failures = {str(letter).strip().upper(): condition_names(names) for letter, names in answer.items()}
    if not set(failures).issubset(SET_UPS):
        raise Wrong("unknown set-up", _("Use only these keys: {letters}.", letters=", ".join(SET_UPS)))
    return {letter: failures.get(letter, frozenset()) for letter in SET_UPS}


def tells_set_ups_apart(answer: object) -> None:
    if len(set(failures_by_set_up(answer).values())) == 1:
        raise Wrong("blanket answer", _("You gave every set-up the same answer. Go through them one by one."))

"""Answers that are formulas: equal up to algebra, linearity and carrying out sums."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import _
from grader.symbolic.counterexamples import refute, require_value
from grader.symbolic.operators import D
from grader.symbolic.polynomials import Polynomial, Ring, TooHard
from grader.symbolic.rewriting import (
    DOUBLE_SUM,
    INDEPENDENCE,
    LINEARITY,
    MULTIPLY_OUT,
    POWER_SUMS,
    SAMPLES,
    Rewriter,
)
from grader.symbolic.syntax import Claim, Facts, as_expression, require_expression, substituted
from grader.symbolic.typeset import text

_RULES = LINEARITY | {"interchange", "differentiate", "split", "shift"}
_RULES |= {MULTIPLY_OUT, POWER_SUMS, SAMPLES, DOUBLE_SUM, INDEPENDENCE}


class Mistake(NamedTuple):
    name: str
    cause: str  # marked with N_


class Formula:
    """A student's formula, to be checked by its properties.

    `names` are the symbols, indexed bases and unknown functions that it should be written in. It may leave a
    derivative undone only if D is among them. `part` names it, where the answer has several. `synonyms`
    maps other names that a student may use to those.
    """

    def __init__(
        self,
        answer: object,
        *names: object,
        part: str = "",
        synonyms: Mapping[sp.Expr, sp.Expr] | None = None,
    ) -> None:
        expr = as_expression(answer)
        if expr is None:
            raise Wrong("not a formula", _("Return one SymPy expression: no text, list or equation."))
        if D not in names and expr.has(D, sp.Derivative):
            raise Wrong(
                "derivative not carried out", _("Carry out the derivative. The answer has none left.")
            )
        require_expression(expr, [name for name in names if isinstance(name, type)])
        self.expr = substituted(expr, synonyms or {})
        self._names = names
        self._part = part

    def require(
        self,
        found: sp.Expr,
        wanted: sp.Expr,
        evidence: str,
        mistake: Mistake,
        lookalikes: Sequence[tuple[sp.Expr, sp.Expr, Mistake]] = (),
        *,
        blames_symbols: bool = True,
    ) -> None:
        """Raise unless two sides are equal.

        `evidence` is marked with N_ and may use {setting}, {found} and {wanted}. The first lookalike whose
        own two sides are equal names the mistake. Failing that, with `blames_symbols`, a symbol that has no place does.
        """
        if equal(found, wanted):
            return
        try:
            example = refute(Claim(found, "=", wanted), Facts())
            if example is None:
                require_value(found, Facts())
        except TooHard:
            example = None
        if example is None:
            raise Undecided(_("The checker can neither confirm nor refute {part}.", part=text(self.expr)))
        formula = f"{self._part} = {text(self.expr)}" if self._part else text(self.expr)
        shown = _("You returned {formula}", formula=formula) + "\n"
        shown += _(evidence, setting=example.setting, found=example.left, wanted=example.right)
        known = next((known for left, right, known in lookalikes if equal(left, right)), None)
        if known is None and blames_symbols and (stray := self._stray_name()):
            cause = _("{name} has no place in this formula. The docstring lists its symbols.", name=stray)
            wrong = Wrong("wrong symbol", cause, evidence=shown)
        else:
            name, cause = known or mistake
            wrong = Wrong(name, _(cause), evidence=shown)
        wrong.formula = formula
        raise wrong

    def _stray_name(self) -> str | None:
        used = {symbol.name for symbol in self.expr.free_symbols if type(symbol) is not sp.Indexed}
        return min(used - {getattr(name, "name", "") for name in self._names}, default=None)


@lru_cache(maxsize=1024)
def equal(left: sp.Expr, right: sp.Expr) -> bool:
    """Whether the two are proven equal. False is no proof that they differ."""
    # Renumbering can hide that two sums have the same limits.
    for rules in (_RULES, _RULES - {"split", "shift"}):
        rewriter = Rewriter(Ring(), rules)
        try:
            a, b = rewriter.read(left), rewriter.read(right)
            if a == b or ((square := _square(a)) is not None and square == _square(b)):
                return True
        except (TooHard, ZeroDivisionError):
            break
    return False


def _square(form: Polynomial) -> Polynomial | None:
    """The square of a product that cannot be negative, with its absolute values and roots undone."""
    if len(form.terms) != 1:
        return None
    [(monomial, number)] = form.terms.items()
    square = form.ring.number(number**2)
    for atom, exponent in monomial:
        if atom.head == (sp.Abs, 1):
            square *= atom.args[0] ** (2 * exponent)
        elif atom.head is sp.sqrt:
            square *= atom.args[0] ** exponent
        elif exponent % 2 == 0:
            square *= form.ring.power(atom, 2 * exponent)
        else:
            return None
    return square if number > 0 else None

"""Proofs as chains of equal lines, each judged by the rule that it names."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import _
from grader.results import ProofExhibit, ProofLine
from grader.symbolic.examples import Facts
from grader.symbolic.forms import MAX_WORK, TooHard
from grader.symbolic.operators import Random
from grader.symbolic.progress import progress
from grader.symbolic.steps import RULES, check, objection, undecided
from grader.symbolic.syntax import Given, as_expression, require_expression
from grader.symbolic.typeset import text, typeset
from grader.text import columns, pad

__all__ = ["RULES", "Theorem"]

MAX_PROOF_WORK = 10 * MAX_WORK


class _Line(NamedTuple):
    expr: sp.Expr
    rule: str


class Theorem:
    """That `start` equals `goal`. Call it to judge a proof.

    `given` holds equations, each solved for a symbol, an item or an E(...): see `syntax.Given`.
    `uniform` says that a random variable is drawn from (data, size), so that counterexamples respect that.
    """

    def __init__(
        self,
        start: sp.Expr,
        goal: sp.Expr,
        *,
        given: Mapping[sp.Expr, sp.Expr] | None = None,
        uniform: Mapping[Random, tuple[sp.IndexedBase, sp.Symbol]] | None = None,
    ) -> None:
        self.start = sp.sympify(start, strict=True)
        self.goal = sp.sympify(goal, strict=True)
        self._given = tuple(
            Given(left, sp.sympify(right, strict=True)) for left, right in (given or {}).items()
        )
        self._facts = Facts(self._given, uniform or {})
        self._tied = {symbol for equation in self._given for symbol in equation.tied}
        statement = sp.Tuple(self.start, self.goal, *(equation.right for equation in self._given))
        self._functions = {type(call) for call in statement.atoms(AppliedUndef)}
        self._step = lru_cache(maxsize=4096)(self._try_step)

    def __call__(self, answer: object) -> ProofExhibit:
        if not isinstance(answer, list | tuple) or not answer or _is_line(answer):
            raise Wrong("not a proof", _("Return a list of lines, each a pair (expression, rule)."))
        lines = [_as_line(entry) for entry in answer]
        reached, work = self.start, 0
        for valid, line in enumerate(lines):
            try:
                work += self._require(reached, line, valid + 1)
            except Wrong as wrong:
                wrong.evidence = _excerpt(reached, line, valid + 1)
                wrong.exhibit = self._exhibit(lines, valid)
                wrong.credit = progress(self.start, reached, self.goal, self._given)
                raise
            if work > MAX_PROOF_WORK:
                raise Undecided(_("This proof is too large for the checker."))
            assert line is not None
            reached = line.expr
        exhibit = self._exhibit(lines, len(lines))
        if not self._step(reached, self.goal, "algebra")[0]:
            raise Wrong(
                "goal not reached",
                _("Every line is valid, but the last is not yet the goal."),
                evidence=_(
                    "You reached {line}\nThe goal is {goal}", line=text(reached), goal=text(self.goal)
                ),
                exhibit=exhibit,
                credit=progress(self.start, reached, self.goal, self._given),
            )
        return exhibit

    def shortcuts(self) -> list[object]:
        """For `grader verify`: no rule may lead from the start straight to the goal."""
        return [[(self.goal, rule)] for rule in RULES]

    def _require(self, before: sp.Expr, line: _Line | None, number: int) -> int:
        """Raise unless the line is valid. Returns the work that it took."""
        if line is None:
            cause = _("Line {line} is not a pair (expression, rule), with the rule in quotes.", line=number)
            raise Wrong("not a proof", cause)
        try:
            valid, work = self._step(before, *line)
        except TooHard:
            raise undecided(number) from None
        if not valid:
            raise objection(before, *line, number, self._facts)
        return work

    def _try_step(self, before: sp.Expr, after: sp.Expr, rule: str) -> tuple[bool, int]:
        require_expression(after, self._functions, self._tied)
        return check(before, after, rule, self._facts)

    def _exhibit(self, lines: Sequence[_Line | None], valid: int) -> ProofExhibit:
        shown = []
        for number, line in enumerate([_Line(self.start, ""), *lines]):
            if line is None:
                break
            _text, latex, mathml = typeset(line.expr)
            verdict = number <= valid if number <= valid + 1 else None
            shown.append(ProofLine(latex=latex, mathml=mathml, rule=line.rule[:40], valid=verdict))
        return ProofExhibit(kind="proof", lines=shown)


def _is_line(entry: Sequence[object]) -> bool:
    return len(entry) == 2 and isinstance(entry[1], str)


def _as_line(entry: object) -> _Line | None:
    """A line without a rule claims only algebra, as when it repeats the start."""
    value, rule = entry if isinstance(entry, list | tuple) and len(entry) == 2 else (entry, None)
    expr = as_expression(value)
    if expr is None or not isinstance(rule, str | None):
        return None
    return _Line(expr, (rule or "").strip().lower())


def _excerpt(before: sp.Expr, line: _Line | None, number: int) -> str:
    labels = [_("line {line}", line=number - 1) if number > 1 else _("start"), _("line {line}", line=number)]
    width = max(map(columns, labels))
    exprs = [before, line.expr] if line else []
    return "\n".join(
        f"    {pad(label, width)}   {text(expr)}" for label, expr in zip(labels, exprs, strict=False)
    )

"""Inequalities between polynomials, decided by Z3. Import this only when one is met: loading Z3 takes time.

Each atom becomes a real variable, of which Z3 knows only what is stated here. So what it proves is true, but
the values that it finds against a statement are only a suggestion, which `counterexamples` must confirm.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
import z3

from grader.symbolic.polynomials import Atom, Polynomial, TooHard
from grader.symbolic.syntax import COMPARISONS

MAX_RESOURCES = 150_000  # Z3's own count of its work, which does not depend on the machine or its load
MAX_DEGREE = 16
MAX_TERMS = 300
MAX_SIMPLIFIED = 12  # variables of a counterexample

Comparison = tuple[Polynomial, str]  # with zero

# Values to try first, so that a counterexample is easy to work by hand.
_SIMPLE = ("1", "2", "0", "3", "-1", "1/2", "4", "-2")
_SIMPLE_MEANS = ("1", "0", "4")  # also the mean squares of the simplest distributions


def implies(known: Sequence[Comparison], claim: Comparison) -> bool:
    """Whether the claim follows, whatever the atoms' values. Raises TooHard if Z3 gives up."""
    outcome = _Problem(known, claim).solve()[0]
    if outcome == z3.unknown:
        raise TooHard
    return bool(outcome == z3.unsat)


def suggestion(known: Sequence[Comparison], claim: Comparison) -> dict[str, Fraction] | None:
    """Simple values, by name, for which what is known seems to hold and the claim to fail."""
    return _Problem(known, claim).simple_values()


class _Problem:
    """What is known, together with the negation of a claim."""

    def __init__(self, known: Sequence[Comparison], claim: Comparison) -> None:
        # In a shared context, Z3's choices would depend on the problems that came before.
        self._context = z3.Context()
        self._variables: dict[Atom, Any] = {}
        self._constraints: list[Any] = []
        self._terms = 0
        stated = [COMPARISONS[relation](self._term(value), 0) for value, relation in (claim, *known)]
        self._constraints += [z3.Not(stated[0]), *stated[1:]]

    def solve(self, *more: Any) -> tuple[Any, Any]:
        # Z3's default strategy switches methods by the clock. This one does not.
        solver = z3.Tactic("qfnra-nlsat", self._context).solver()
        solver.set("rlimit", MAX_RESOURCES)
        solver.add(*self._constraints, *more)
        return solver.check(), solver

    def simple_values(self) -> dict[str, Fraction] | None:
        """A solution in which one variable after another is fixed at a simple value, if it can be."""
        outcome, solved = self.solve()
        if outcome != z3.sat:
            return None
        fixed: list[Any] = []
        atoms = [atom for atom in self._variables if atom.kind == "E" or _is_named(atom)]
        # Whole numbers come first, since the solver takes them for real ones.
        atoms.sort(key=lambda atom: (getattr(atom.head, "is_integer", None) is not True, atom.kind != "E"))
        for atom in atoms[:MAX_SIMPLIFIED]:
            for value in _SIMPLE_MEANS if atom.kind == "E" else _SIMPLE:
                choice = self._variables[atom] == self._number(value)
                outcome, solver = self.solve(*fixed, choice)
                if outcome == z3.unknown:
                    return self._values(solved.model())
                if outcome == z3.sat:
                    fixed, solved = [*fixed, choice], solver
                    break
        return self._values(solved.model())

    def _values(self, model: Any) -> dict[str, Fraction]:
        def value(term: Any) -> Fraction:
            number = model.eval(term, model_completion=True)
            return Fraction((number if z3.is_rational_value(number) else number.approx(3)).as_fraction())

        found = {}
        for atom, variable in self._variables.items():
            if atom.kind == "E" and len(atom.args[0].terms) == 1 and len(atom.args[0].atoms()) == 1:
                [[(inner, power)]] = atom.args[0].terms
                found[f"E({inner.head}**{power})"] = value(variable)
        for atom in filter(_is_named, list(self._variables)):
            head: Any = atom.head[0] if isinstance(atom.head, tuple) else atom.head
            inside = ", ".join(str(value(self._term(arg))) for arg in atom.args)
            name = head.name + {"symbol": "", "item": f"[{inside}]", "call": f"({inside})"}[atom.kind]
            number = value(self._variables[atom])
            found.setdefault(name, Fraction(round(number)) if head.is_integer is True else number)
        return found

    def _number(self, value: object) -> Any:
        return z3.RealVal(str(value), self._context)

    def _term(self, polynomial: Polynomial) -> Any:
        total = self._number(0)
        for monomial, number in polynomial.terms.items():
            self._terms += 1
            if self._terms > MAX_TERMS or sum(abs(exponent) for _atom, exponent in monomial) > MAX_DEGREE:
                raise TooHard
            product = self._number(number)
            for atom, exponent in monomial:
                factor = self._term(atom.args[0]) if atom.kind == "divisor" else self._variable(atom)
                for _time in range(abs(exponent)):
                    # For Z3, a quotient by zero may be any number, so nothing is proved from one.
                    product = product * factor if exponent > 0 else product / factor
            total += product
        return total

    def _variable(self, atom: Atom) -> Any:
        if atom not in self._variables:
            self._variables[atom] = variable = z3.Real(f"v{len(self._variables)}", self._context)
            self._constraints += list(self._properties(atom, variable))
        return self._variables[atom]

    def _properties(self, atom: Atom, variable: Any) -> Iterator[Any]:
        head: Any = atom.head
        if _is_named(atom):
            for arg in atom.args:  # so that the k of a[k] gets a value too
                self._term(arg)
        if atom.kind in ("symbol", "item"):
            if head.is_positive:
                yield z3.Or(variable == 1, variable >= 2) if head.is_integer else variable > 0
            elif head.is_nonnegative:
                yield variable >= 0
        elif head == (sp.Abs, 1):
            inside = self._term(atom.args[0])
            yield z3.And(variable >= 0, z3.Or(variable == inside, variable == -inside))
        elif head is sp.sqrt:
            inside = self._term(atom.args[0])
            yield z3.Or(inside < 0, z3.And(variable >= 0, variable * variable == inside))
        elif isinstance(head, tuple) and head[0] in (sp.Max, sp.Min):
            sign, options = 1 if head[0] is sp.Max else -1, [self._term(arg) for arg in atom.args]
            yield z3.Or(*(variable == option for option in options))
            yield from (sign * variable >= sign * option for option in options)


def _is_named(atom: Atom) -> bool:
    """Whether a counterexample chooses this atom's value, rather than computing it."""
    if atom.kind == "call":
        return isinstance(atom.head, tuple) and isinstance(atom.head[0], sp.core.function.UndefinedFunction)
    return atom.kind in ("symbol", "item")

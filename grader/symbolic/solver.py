"""Inequalities between polynomials, decided by Z3. Import this only when one is met: loading Z3 takes time.

Each atom becomes a real variable, of which Z3 knows only what is stated here. So what it proves is true, but
the values that it finds against a statement are only a suggestion, which `counterexamples` must confirm.

A problem is written as SMT-LIB text, which is quicker to build than Z3's objects and can be looked up in a cache.
The text holds only numbers and generated names.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
import z3

from grader.symbolic.polynomials import Atom, Coefficient, Polynomial, TooHard, bits

MAX_RESOURCES = 150_000  # Z3's own count of its work, which does not depend on the machine or its load
MAX_DEGREE = 16
MAX_TERMS = 300
MAX_COEFFICIENT_BITS = 1024  # Z3's count does not grow with the size of its numbers, but its time does
MAX_SIMPLIFIED = 12  # variables of a counterexample

Comparison = tuple[Polynomial, str]  # with zero

# Values to try first, so that a counterexample is easy to work by hand.
_SIMPLE = (1, 2, 0, 3, -1, Fraction(1, 2), 4, -2)
_SIMPLE_MEANS = (1, 0, 4)  # also the mean squares of the simplest distributions

# Each Z3 context takes 17 MB, which glibc may hand back to the system and fault in again for the next: five times
# the cost of solving. Once it has freed a larger block, it keeps that much for reuse. This one is never touched.
bytes(24 * 2**20)


def implies(known: Sequence[Comparison], claim: Comparison) -> bool:
    """Whether the claim follows, whatever the atoms' values. Raises TooHard if Z3 gives up."""
    outcome = _outcome(_Problem(known, claim).text())
    if outcome == z3.unknown:
        raise TooHard
    return bool(outcome == z3.unsat)


def suggestion(known: Sequence[Comparison], claim: Comparison) -> dict[str, Fraction] | None:
    """Simple values, by name, for which what is known seems to hold and the claim to fail."""
    return _Problem(known, claim).simple_values()


@lru_cache(maxsize=2048)
def _outcome(problem: str) -> Any:
    # In a shared context, Z3's choices would depend on the problems that came before.
    return _solve(problem, z3.Context())[0]


def _solve(problem: str, context: Any) -> tuple[Any, Any]:
    # Z3's default strategy switches methods by the clock. This one does not.
    solver = z3.Tactic("qfnra-nlsat", context).solver()
    solver.set("rlimit", MAX_RESOURCES)
    solver.from_string(problem)
    return solver.check(), solver


class _Problem:
    """What is known, together with the negation of a claim."""

    def __init__(self, known: Sequence[Comparison], claim: Comparison) -> None:
        self._variables: dict[Atom, str] = {}
        self._constraints: list[str] = []
        self._terms = 0
        stated = [
            f"({relation.replace('!=', 'distinct')} {self._term(value)} 0.0)"
            for value, relation in (claim, *known)
        ]
        self._constraints += [f"(not {stated[0]})", *stated[1:]]

    def text(self, *more: str) -> str:
        return self._asserting(*self._constraints, *more)

    def simple_values(self) -> dict[str, Fraction] | None:
        """A solution in which one variable after another is fixed at a simple value, if it can be."""
        context = z3.Context()
        outcome, solved = _solve(self.text(), context)
        if outcome != z3.sat:
            return None
        fixed: list[str] = []
        atoms = [atom for atom in self._variables if atom.kind == "E" or _is_named(atom)]
        # Whole numbers come first, since the solver takes them for real ones.
        atoms.sort(key=lambda atom: (getattr(atom.head, "is_integer", None) is not True, atom.kind != "E"))
        for atom in atoms[:MAX_SIMPLIFIED]:
            for value in _SIMPLE_MEANS if atom.kind == "E" else _SIMPLE:
                choice = f"(= {self._variables[atom]} {_number(value)})"
                outcome, solver = _solve(self.text(*fixed, choice), context)
                if outcome == z3.unknown:
                    return self._values(solved.model())
                if outcome == z3.sat:
                    fixed, solved = [*fixed, choice], solver
                    break
        return self._values(solved.model())

    def _asserting(self, *statements: str) -> str:
        declarations = "".join(f"(declare-const {name} Real)" for name in self._variables.values())
        return declarations + "".join(f"(assert {statement})" for statement in statements)

    def _values(self, model: Any) -> dict[str, Fraction]:
        def value(term: str) -> Fraction:
            # Z3 parses only statements, so the term is one side of an equation.
            [equation] = z3.parse_smt2_string(self._asserting(f"(= {term} {term})"), ctx=model.ctx)
            number = model.eval(equation.arg(0), model_completion=True)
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

    def _term(self, polynomial: Polynomial) -> str:
        total = "0.0"
        for monomial, number in polynomial.terms.items():
            self._terms += 1
            if self._terms > MAX_TERMS or sum(abs(exponent) for _atom, exponent in monomial) > MAX_DEGREE:
                raise TooHard
            product = _number(number)
            for atom, exponent in monomial:
                factor = self._term(atom.args[0]) if atom.kind == "divisor" else self._variable(atom)
                for _time in range(abs(exponent)):
                    # For Z3, a quotient by zero may be any number, so nothing is proved from one.
                    product = f"({'*' if exponent > 0 else '/'} {product} {factor})"
            total = f"(+ {total} {product})"
        return total

    def _variable(self, atom: Atom) -> str:
        if atom not in self._variables:
            self._variables[atom] = variable = f"v{len(self._variables)}"
            self._constraints += list(self._properties(atom, variable))
        return self._variables[atom]

    def _properties(self, atom: Atom, variable: str) -> Iterator[str]:
        head: Any = atom.head
        if _is_named(atom):
            for arg in atom.args:  # so that the k of a[k] gets a value too
                self._term(arg)
        if atom.kind in ("symbol", "item"):
            if head.is_positive and head.is_integer:
                yield f"(or (= {variable} 1.0) (>= {variable} 2.0))"
            elif head.is_nonnegative:
                yield f"({'>' if head.is_positive else '>='} {variable} 0.0)"
        elif head == (sp.Abs, 1):
            inside = self._term(atom.args[0])
            yield f"(and (>= {variable} 0.0) (or (= {variable} {inside}) (= {variable} (- {inside}))))"
        elif head is sp.sqrt:
            inside = self._term(atom.args[0])
            yield f"(or (< {inside} 0.0) (and (>= {variable} 0.0) (= (* {variable} {variable}) {inside})))"
        elif isinstance(head, tuple) and head[0] in (sp.Max, sp.Min):
            relation, options = ">=" if head[0] is sp.Max else "<=", [self._term(arg) for arg in atom.args]
            yield f"(or {' '.join(f'(= {variable} {option})' for option in options)})"
            yield from (f"({relation} {variable} {option})" for option in options)


def _number(value: Coefficient) -> str:
    if bits(value) > MAX_COEFFICIENT_BITS:
        raise TooHard
    numerator, denominator = value.as_integer_ratio()
    size = f"{abs(numerator)}.0" if denominator == 1 else f"(/ {abs(numerator)}.0 {denominator}.0)"
    return f"(- {size})" if numerator < 0 else size


def _is_named(atom: Atom) -> bool:
    """Whether a counterexample chooses this atom's value, rather than computing it."""
    if atom.kind == "call":
        return isinstance(atom.head, tuple) and isinstance(atom.head[0], sp.core.function.UndefinedFunction)
    return atom.kind in ("symbol", "item")

"""Normal forms under a set of rules. Every rewriting is an identity, so equal forms are equal quantities."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb
from typing import Literal

import sympy as sp

from grader.symbolic.forms import Atom, Form, Ring, TooHard
from grader.symbolic.operators import At, D, E, Random, Samples
from grader.symbolic.syntax import Given, exact, nested

# Beside the rules that a proof may name:
MULTIPLY_OUT = "multiply out"  # linearity splits what algebra makes of the terms
SAMPLES = "samples"  # a sample has the distribution of its variable
POWER_SUMS = "power sums"  # the sum of a power of the index has a closed form

Scope = Mapping[sp.Symbol, Form]


@dataclass(frozen=True)
class Operator:
    """E, D in a variable, or Sum over an index between limits."""

    kind: Literal["E", "D", "Sum"]
    variable: Atom | None = None
    limits: tuple[Form, ...] = ()

    def acts_on(self, atom: Atom) -> bool:
        return atom.random if self.variable is None else self.variable in atom.free

    def is_constant(self, form: Form) -> bool:
        return not any(map(self.acts_on, form.atoms()))


class Theory:
    """Reads expressions that `syntax.require_expression` has passed."""

    def __init__(self, ring: Ring, rules: Collection[str] = (), given: Sequence[Given] = ()) -> None:
        self.ring = ring
        self.opened: set[Atom] = set()  # those that linearity may multiply out after all
        self.seen: list[Form] = []  # every part of what was read
        self.applied: list[tuple[Operator, Form, Form]] = []  # every operator read, its body and its value
        self._rules = rules
        self._linear = "linearity" in rules
        self._given = given if "given" in rules else ()
        self._depth = 0

    def read(self, expr: sp.Expr, scope: Scope | None = None) -> Form:
        form = self._read(expr, scope or {})
        self.seen.append(form)
        return form

    def _read(self, expr: sp.Expr, scope: Scope) -> Form:
        ring = self.ring
        if expr.is_Symbol:
            if expr in scope:
                return scope[expr]
            return self._rewritten(ring.intern("symbol", expr, random=isinstance(expr, Random)))
        if expr.is_Number:
            return ring.number(exact(expr))
        if isinstance(expr, E):
            return self._operate(Operator("E"), expr.args[0], scope)
        if isinstance(expr, D | sp.Derivative):
            body, variable = nested(expr)
            return self._operate(Operator("D", ring.intern("symbol", variable)), body, scope)
        if isinstance(expr, sp.Sum):
            body, (name, *ends) = nested(expr)
            limits = tuple(self.read(end, scope) for end in ends)
            self._depth += 1
            index = ring.intern("index", ("read", self._depth))
            total = self._operate(Operator("Sum", index, limits), body, {**scope, name: ring.power(index)})
            self._depth -= 1
            return total
        if isinstance(expr, sp.Indexed):
            position = self.read(expr.indices[0], scope)
            item = ring.intern("item", expr.base, position, random=isinstance(expr.base, Samples))
            return self._rewritten(item)
        args = [self.read(arg, scope) for arg in expr.args]
        if expr.is_Add:
            return ring.sum(args)
        if expr.is_Mul:
            return ring.product(args)
        if isinstance(expr, At):
            return args[0].substitute(ring.intern("symbol", expr.args[1]), args[2])
        if expr.is_Pow and (exponent := args[1].as_number()) is not None and exponent.denominator <= 2:
            base = args[0] if exponent.denominator == 1 else ring.atom("call", sp.sqrt, args[0])
            return base**exponent.numerator
        return ring.atom("call", (expr.func, len(args)), *args)

    def _operate(self, operator: Operator, expr: sp.Expr, scope: Scope) -> Form:
        if operator.kind == "D" and "differentiate" in self._rules:
            return self._differentiate(operator, self.read(expr, scope))
        if not self._linear:
            return self._piece(operator, self.read(expr, scope))
        terms = self._terms(operator, expr, scope)
        value = self.ring.sum(factor * self._apply(operator, term) for factor, term in terms)
        self.applied.append((operator, self.ring.sum(factor * term for factor, term in terms), value))
        return value

    def _terms(self, operator: Operator, expr: sp.Expr, scope: Scope) -> list[tuple[Form, Form]]:
        """The terms as written, each as (a factor that is constant for the operator, the rest)."""
        ring = self.ring
        if expr.is_Add:
            return [term for arg in expr.args for term in self._terms(operator, arg, scope)]
        if not expr.is_Mul:
            form = self.read(expr, scope)
            return [(ring.one, term) for term in ([form] if expr.is_Pow else form.monomials())]
        constant, moving = ring.one, []
        for arg in expr.args:
            terms = self._terms(operator, arg, scope)
            form = ring.sum(factor * term for factor, term in terms)
            if operator.is_constant(form):
                constant *= form
            else:
                moving.append((terms, form))
        if len(moving) == 1:
            return [(constant * factor, term) for factor, term in moving[0][0]]
        return [(constant, ring.product(form for _, form in moving))]

    def _spread(self, operator: Operator, body: Form) -> Form:
        """The operator on a body that a rule has produced, whose terms are its monomials."""
        if not self._linear:
            return self._piece(operator, body)
        return self.ring.sum(self._apply(operator, term) for term in body.monomials())

    def _apply(self, operator: Operator, term: Form) -> Form:
        """The operator on one term as written."""
        ring = self.ring
        if not self._linear:
            return self._piece(operator, term)
        if operator.is_constant(term):
            if operator.kind == "Sum":
                return term * (operator.limits[1] - operator.limits[0] + ring.one)
            return term if operator.kind == "E" else ring.zero
        if len(term.terms) > 1 and MULTIPLY_OUT in self._rules:
            return self._spread(operator, term)
        factor, rest = term.factor_out(operator.acts_on)
        piece = self._piece(operator, rest)
        if len(rest.terms) > 1 and piece.as_atom() in self.opened:
            return self._spread(operator, term)
        return factor * piece

    def _piece(self, operator: Operator, body: Form) -> Form:
        """The operator on a body that is not to be split. Swaps put Sum outermost, then D, then E."""
        ring = self.ring
        if body == ring.zero:
            return ring.zero
        if operator.kind == "Sum":
            return self._sum(operator, body)
        swaps = "interchange" in self._rules
        if (inner := body.as_atom()) is not None:
            if inner.kind == "Sum" and (swaps or self._linear):
                summand, index = ring.open(inner)
                return self._spread(Operator("Sum", index, inner.args[2:]), self._apply(operator, summand))
            if inner.kind == "D" and operator.kind == "E" and swaps:
                derivative = Operator("D", inner.args[1].as_atom())
                return self._spread(derivative, self._apply(operator, inner.args[0]))
        if operator.variable is not None:
            return ring.atom("D", D, body, ring.power(operator.variable))
        if SAMPLES in self._rules and not any(atom.height for atom in body.atoms()):
            draws = list({leaf for atom in body.atoms() for leaf in atom.free if leaf.random})
            if len(draws) == 1 and isinstance(samples := draws[0].head, Samples):
                body = body.substitute(draws[0], self.read(samples.variable))
        return self._rewritten(ring.intern("E", E, body))

    def _differentiate(self, operator: Operator, body: Form) -> Form:
        ring = self.ring

        def slope(atom: Atom) -> Form:
            if atom == operator.variable:
                return ring.one
            if atom.kind == "divisor":
                return self._differentiate(operator, atom.args[0])
            if atom.kind == "Sum":
                summand, index = ring.open(atom)
                total = Operator("Sum", index, atom.args[2:])
                return self._spread(total, self._differentiate(operator, summand))
            if atom.kind == "E" and "interchange" in self._rules:
                return self._spread(Operator("E"), self._differentiate(operator, atom.args[0]))
            return self._piece(operator, ring.power(atom))

        return ring.sum(
            Form(ring, {monomial: number * exponent}) * ring.power(atom, -1) * slope(atom)
            for monomial, number in body.terms.items()
            for atom, exponent in monomial
            if operator.acts_on(atom)
        )

    def _sum(self, operator: Operator, body: Form) -> Form:
        ring, index, (low, high) = self.ring, operator.variable, operator.limits
        assert index is not None
        if "shift" in self._rules:
            offset = self._offset(operator, body, index)
            body, low, high = body.substitute(index, ring.power(index) - offset), low + offset, high + offset
        if POWER_SUMS in self._rules and body.atoms() == [index]:
            [[(_, exponent)]] = body.terms
            if exponent > 0:
                return _power_sum(high, exponent) - _power_sum(low - ring.one, exponent)
        if "split" in self._rules:
            return _sum_up_to(high, body, index) - _sum_up_to(low - ring.one, body, index)
        return ring.close(body, index, low, high)

    def _offset(self, operator: Operator, body: Form, index: Atom) -> Form:
        """The renumbering that gives the earliest item the bare index, or else that starts the sum at 1."""
        items = [atom for atom in body.atoms() if atom.kind == "item" and operator.acts_on(atom)]
        offsets = [item.args[0] - self.ring.power(index) for item in items]
        gaps = [(offset - offsets[0]).as_number() for offset in offsets]
        if offsets and operator.is_constant(offsets[0]) and None not in gaps:
            return min(offsets, key=Form.constant_term)
        return self.ring.one - operator.limits[0]

    def _rewritten(self, atom: Atom) -> Form:
        """The right side of the given equation whose left side is this atom, or else the atom."""
        for given in self._given:
            if given.head == atom.head:
                item: Atom | None = atom
                while item is not None and item.kind == "E":
                    item = item.args[0].as_atom()
                scope = {given.index: item.args[0]} if given.index and item and item.kind == "item" else {}
                if Theory(self.ring).read(given.left, scope).as_atom() == atom:
                    return self.read(given.right, scope)
        return self.ring.power(atom)


def _sum_up_to(end: Form, body: Form, index: Atom) -> Form:
    """The sum from 1 to `end`, written as a sum whose limit has no constant term, and single terms."""
    ring = body.ring
    extra = int(end.constant_term())
    base = end - ring.number(extra)
    steps = range(1, extra + 1) if extra > 0 else range(extra + 1, 1)
    terms = ring.sum(body.substitute(index, base + ring.number(step)) for step in steps)
    rest = ring.close(body, index, ring.one, base) if base.terms else ring.zero
    return rest + terms if extra > 0 else rest - terms


def _power_sum(end: Form, exponent: int) -> Form:
    """1**exponent + ... + end**exponent, by Pascal's recurrence."""
    if exponent > 20:
        raise TooHard
    ring = end.ring
    sums: list[Form] = []
    for power in range(1, exponent + 2):
        lower = ring.sum(total.scaled(comb(power, j)) for j, total in enumerate(sums))
        sums.append(((end + ring.one) ** power - ring.one - lower).scaled(Fraction(1, power)))
    return sums[-1]

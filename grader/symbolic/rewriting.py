"""Normal forms under a set of rules. Every rewriting is an identity, so equal forms are equal quantities."""

from collections.abc import Container, Mapping, Sequence
from fractions import Fraction
from math import comb
from typing import Literal, NamedTuple

import sympy as sp

from grader.symbolic.operators import At, D, E, Kept, Random, Samples, Var
from grader.symbolic.polynomials import Atom, Polynomial, Ring, TooHard
from grader.symbolic.syntax import Given, exact, nested

# The three parts of linearity
FACTORS = "factors"  # a constant factor moves out of E, D and Sum
TERMS = "terms"  # they split over the terms as written, and pass through a Sum
CONSTANTS = "constants"  # their value for a constant
LINEARITY = frozenset({FACTORS, TERMS, CONSTANTS})

MULTIPLY_OUT = "multiply out"  # linearity also splits what algebra makes of the terms
DOUBLE_SUM = "double sum"  # under E, a product of sums is a sum of products
SAMPLES = "samples"  # a sample has the distribution of its variable
INDEPENDENCE = "independence"  # the mean of a product of different samples is the product of their means
POWER_SUMS = "power sums"  # the sum of a power of the index has a closed form

_MAX_RECURRENCE = 20  # steps that are unrolled
_DELTA = (sp.KroneckerDelta, 1)  # the head of the atom that is 1 where its argument is 0, and else 0

Scope = Mapping[sp.Symbol, Polynomial]
Terms = list[tuple[Polynomial, Polynomial]]  # each as (a factor that is constant for an operator, the rest)


class Operator(NamedTuple):
    """E, D in a variable, or Sum over an index between limits."""

    kind: Literal["E", "D", "Sum"]
    variable: Atom | None = None
    limits: tuple[Polynomial, ...] = ()

    def acts_on(self, atom: Atom) -> bool:
        return atom.random if self.variable is None else self.variable in atom.free

    def is_constant(self, form: Polynomial) -> bool:
        return not any(map(self.acts_on, form.atoms()))


class Rewriter:
    """Turns expressions into polynomials, applying a set of rules wherever it can.

    The expressions must have passed `syntax.require_expression`. A rule is looked up only once it is known to
    apply, so that `prover` can tell which rules made no difference.
    """

    def __init__(self, ring: Ring, rules: Container[str] = (), given: Sequence[Given] = ()) -> None:
        self.ring = ring
        self.opened: set[Atom] = set()  # those that linearity may multiply out after all
        self.seen: list[Polynomial] = []  # every part of what was read
        # Every operator that was read, the terms of its body, and its value
        self.applied: list[tuple[Operator, Terms, Polynomial]] = []
        self._rules = rules
        self._squares = {given.left.base: given.right for given in given if given.left.is_Pow}
        self._given = given
        self._forms: dict[sp.Expr, Polynomial] = {}  # of what was read outside any sum
        self._depth = 0

    def read(self, expr: sp.Expr, scope: Scope | None = None) -> Polynomial:
        if not scope and (known := self._forms.get(expr)) is not None:
            self.ring.spend(1)
            return known
        form = self._read(expr, scope or {})
        self.seen.append(form)
        if not scope:
            self._forms[expr] = form
        return form

    def _read(self, expr: sp.Expr, scope: Scope) -> Polynomial:
        ring = self.ring
        if expr.is_Symbol:
            if expr in scope:
                return scope[expr]
            return self._rewritten(ring.intern("symbol", expr, random=isinstance(expr, Random)))
        if expr.is_Add:
            return ring.sum([self.read(arg, scope) for arg in expr.args])
        if expr.is_Mul:
            return ring.product([self.read(arg, scope) for arg in expr.args])
        if expr.is_Number:
            return ring.number(expr.p if expr.is_Integer else exact(expr))
        if isinstance(expr, Kept | Var):
            return self.read(expr.meaning, scope)
        if expr.is_Pow and expr.base in self._squares and expr.base not in scope and expr.exp.is_Integer:
            pairs, odd = divmod(int(expr.exp), 2)
            return self.read(self._squares[expr.base]) ** pairs * self.read(expr.base) ** odd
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
        if isinstance(expr, At):
            return args[0].substitute(ring.intern("symbol", expr.args[1]), args[2])
        if expr.is_Pow and (exponent := args[1].as_number()) is not None and exponent.denominator <= 2:
            base = args[0] if exponent.denominator == 1 else ring.atom("call", sp.sqrt, args[0])
            return base**exponent.numerator
        if isinstance(expr, sp.KroneckerDelta):
            return _delta(args[0] - args[1])
        if isinstance(expr, sp.Max | sp.Min) and len(args) == 2 and args[0] + args[1] == ring.zero:
            return _absolute(args[0]).scaled(1 if isinstance(expr, sp.Max) else -1)
        if isinstance(expr, sp.Abs):
            return _absolute(args[0])
        return self._rewritten(ring.intern("call", (expr.func, len(args)), *args))

    def _operate(self, operator: Operator, expr: sp.Expr, scope: Scope) -> Polynomial:
        if operator.kind == "D" and "differentiate" in self._rules:
            return self._differentiate(operator, self.read(expr, scope))
        if TERMS not in self._rules:
            return self._apply(operator, self.read(expr, scope))
        terms = self._terms(operator, expr, scope)
        value = self.ring.sum(factor * self._apply(operator, term) for factor, term in terms)
        self.applied.append((operator, terms, value))
        return value

    def _terms(self, operator: Operator, expr: sp.Expr, scope: Scope) -> Terms:
        """The terms as written."""
        ring = self.ring
        if isinstance(expr, Kept):
            return self._terms(operator, expr.meaning, scope)
        if expr.is_Add:
            return [term for arg in expr.args for term in self._terms(operator, arg, scope)]
        if _is_square_of_two_brackets(expr):
            one, other = (self.read(bracket, scope) for bracket in expr.base.args)
            cross = [(ring.number(2), term) for term in (one * other).monomials()]
            return [(ring.one, one * one), *cross, (ring.one, other * other)]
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

    def _spread(self, operator: Operator, body: Polynomial) -> Polynomial:
        """The operator on a body that a rule has produced, whose terms are its monomials."""
        if TERMS not in self._rules:
            return self._apply(operator, body)
        return self.ring.sum(self._apply(operator, term) for term in body.monomials())

    def _apply(self, operator: Operator, term: Polynomial) -> Polynomial:
        """The operator on one term as written."""
        ring = self.ring
        if FACTORS not in self._rules:
            return self._piece(operator, term)
        if operator.is_constant(term):
            if CONSTANTS not in self._rules:
                return term * self._piece(operator, ring.one)
            if operator.kind == "Sum":
                return term * (operator.limits[1] - operator.limits[0] + ring.one)
            return term if operator.kind == "E" else ring.zero
        if len(term.terms) > 1 and MULTIPLY_OUT in self._rules and TERMS in self._rules:
            return self._spread(operator, term)
        factor, rest = term.factor_out(operator.acts_on)
        piece = self._piece(operator, rest)
        if len(rest.terms) > 1 and piece.as_atom() in self.opened:
            return self._spread(operator, term)
        return factor * piece

    def _piece(self, operator: Operator, body: Polynomial) -> Polynomial:
        """The operator on a body that is not to be split. Swaps put Sum outermost, then D, then E."""
        ring = self.ring
        if body == ring.zero:
            return ring.zero
        if operator.kind == "Sum":
            return self._sum(operator, body)
        if (inner := body.as_atom()) is not None:
            if inner.kind == "Sum" and TERMS in self._rules:
                summand, index = ring.open(inner)
                return self._spread(Operator("Sum", index, inner.args[2:]), self._apply(operator, summand))
            if inner.kind == "D" and operator.kind == "E" and "interchange" in self._rules:
                derivative = Operator("D", inner.args[1].as_atom())
                return self._spread(derivative, self._apply(operator, inner.args[0]))
        if operator.variable is not None:
            return ring.atom("D", D, body, ring.power(operator.variable))
        if len(body.terms) == 1 and (product := self._mean_of_product(body)) is not None:
            return product
        draws = list({leaf for atom in body.atoms() for leaf in atom.free if leaf.random})
        if (
            len(draws) == 1
            and isinstance(samples := draws[0].head, Samples)
            and not any(atom.height for atom in body.atoms())
            and SAMPLES in self._rules
        ):
            body = body.substitute(draws[0], self.read(samples.variable))
        return self._rewritten(ring.intern("E", E, body))

    def _mean_of_product(self, product: Polynomial) -> Polynomial | None:
        """E of a product of sums, or of two samples' powers. None if no rule applies."""
        ring, mean = self.ring, Operator("E")
        [(monomial, number)] = product.terms.items()
        if number != 1 or any(exponent < 0 for _atom, exponent in monomial):
            return None
        total = next((atom for atom, _exponent in monomial if atom.kind == "Sum"), None)
        if total is not None and DOUBLE_SUM in self._rules and TERMS in self._rules:
            summand, index = ring.open(total)
            inside = self._spread(mean, summand * product * ring.power(total, -1))
            return self._spread(Operator("Sum", index, total.args[2:]), inside)
        match monomial:
            case [(one, p), (other, q)] if _are_samples(one, other) and INDEPENDENCE in self._rules:
                first, second = self._piece(mean, ring.power(one, p)), self._piece(mean, ring.power(other, q))
                together = self._piece(mean, ring.power(one, p + q))
                covariance = together - first * self._piece(mean, ring.power(one, q))
                return first * second + _delta(one.args[0] - other.args[0]) * covariance
        return None

    def _differentiate(self, operator: Operator, body: Polynomial) -> Polynomial:
        ring = self.ring

        def slope(atom: Atom) -> Polynomial:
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
            ring.collect({monomial: number * exponent}) * ring.power(atom, -1) * slope(atom)
            for monomial, number in body.terms.items()
            for atom, exponent in monomial
            if operator.acts_on(atom)
        )

    def _sum(self, operator: Operator, body: Polynomial) -> Polynomial:
        ring, index, (low, high) = self.ring, operator.variable, operator.limits
        assert index is not None
        if (single := _single_term(body, index, low, high)) is not None:
            return single
        if POWER_SUMS in self._rules and body.atoms() == [index] and len(body.terms) == 1:
            [([(_, exponent)], number)] = body.terms.items()
            if exponent > 0:
                return (_power_sum(high, exponent) - _power_sum(low - ring.one, exponent)).scaled(number)
        if (offset := self._offset(operator, body, index)).terms and "shift" in self._rules:
            body, low, high = body.substitute(index, ring.power(index) - offset), low + offset, high + offset
        if "split" in self._rules:
            return _sum_up_to(high, body, index) - _sum_up_to(low - ring.one, body, index)
        return ring.close(body, index, low, high)

    def _offset(self, operator: Operator, body: Polynomial, index: Atom) -> Polynomial:
        """The renumbering that gives the earliest item the bare index, or else that starts the sum at 1."""
        items = [atom for atom in body.atoms() if atom.kind == "item" and operator.acts_on(atom)]
        offsets = [item.args[0] - self.ring.power(index) for item in items]
        gaps = [(offset - offsets[0]).as_number() for offset in offsets]
        if offsets and operator.is_constant(offsets[0]) and None not in gaps:
            return min(offsets, key=Polynomial.constant_term)
        return self.ring.one - operator.limits[0]

    def _rewritten(self, atom: Atom) -> Polynomial:
        """The right side of the given equation whose left side is this atom, or else the atom."""
        for given in self._given:
            if given.head == atom.head and "given" in self._rules:
                item: Atom | None = atom
                while item is not None and item.kind == "E":
                    item = item.args[0].as_atom()
                scope = {}
                if given.index and item and item.kind == "item":
                    scope[given.index] = position = item.args[0] - self.ring.number(given.lead)
                    if given.lead and not _is_positive_count(position):
                        continue
                if Rewriter(self.ring).read(given.left, scope).as_atom() == atom:
                    return self.read(given.right, scope)
        return self.ring.power(atom)


def _is_square_of_two_brackets(expr: sp.Expr) -> bool:
    """Whether this is a square such as ((w - c) + (c - X))**2, which a student has laid out as three terms."""
    if not (expr.is_Pow and expr.exp == 2 and expr.base.is_Add and len(expr.base.args) == 2):
        return False
    brackets = [term.as_coeff_Mul()[1] for term in expr.base.args]
    return all(isinstance(bracket, Kept) and bracket.meaning.is_Add for bracket in brackets)


def _is_positive_count(position: Polynomial) -> bool:
    """Whether a recurrence may be applied here. e[k] stays, since k may be 1, but e[k + 1] and e[2] unroll."""
    if position.constant_term() > _MAX_RECURRENCE:
        raise TooHard
    return position.constant_term() >= 0 and (position - position.ring.one).is_never_negative()


def _are_samples(one: Atom, other: Atom) -> bool:
    return one.kind == other.kind == "item" and one.head == other.head and isinstance(one.head, Samples)


def _either_sign(value: Polynomial) -> Polynomial:
    """The same one of value and -value, whichever is passed."""
    return value if value.terms[max(value.terms)] > 0 else -value


def _absolute(value: Polynomial) -> Polynomial:
    if (number := value.as_number()) is not None:
        return value.ring.number(max(number, -number))
    factor, rest = value.factor_out(
        lambda atom: not (atom.kind == "symbol" and getattr(atom.head, "is_positive", False))
    )
    size = factor.scaled(1 if min(factor.terms.values()) > 0 else -1)
    return size * value.ring.atom("call", (sp.Abs, 1), rest) if rest.atoms() else size


def _delta(gap: Polynomial) -> Polynomial:
    if (number := gap.as_number()) is not None:
        return gap.ring.number(int(number == 0))
    return gap.ring.atom("call", _DELTA, _either_sign(gap))


def _single_term(body: Polynomial, index: Atom, low: Polynomial, high: Polynomial) -> Polynomial | None:
    """The value of a sum in which a Kronecker delta leaves one term, or none. None for any other sum.

    The delta may be inside an inner sum with the same limits, which then keeps only its diagonal.
    """
    ring, position = body.ring, body.ring.power(index)
    if len(body.terms) != 1 or not (high - low + ring.one).is_never_negative():
        return None
    [monomial] = body.terms
    for atom, exponent in monomial:
        if exponent != 1 and not (atom.head == _DELTA and exponent > 0):
            continue
        rest = body * ring.power(atom, -exponent)
        if atom.head == _DELTA:
            for point in (position - atom.args[0], position + atom.args[0]):
                if any(index in part.free for part in point.atoms()):
                    continue
                if (point - low).is_never_negative() and (high - point).is_never_negative():
                    return rest.substitute(index, point)
                if any((gap - ring.one).is_never_negative() for gap in (low - point, point - high)):
                    return ring.zero
        elif atom.kind == "Sum" and atom.args[2:] == (low, high) and len(atom.args[0].terms) == 1:
            summand, inner = ring.open(atom)
            gap = ring.power(inner) - position
            for factor, power in next(iter(summand.terms)):
                if factor.head == _DELTA and power > 0 and factor.args[0] in (gap, -gap):
                    diagonal = rest * (summand * ring.power(factor, -power)).substitute(inner, position)
                    if any(index in part.free for part in diagonal.atoms()):
                        return ring.close(diagonal, index, low, high)
                    return diagonal * (high - low + ring.one)
    return None


def _sum_up_to(end: Polynomial, body: Polynomial, index: Atom) -> Polynomial:
    """The sum from 1 to `end`, written as a sum whose limit has no constant term, and single terms."""
    ring = body.ring
    extra = int(end.constant_term())
    base = end - ring.number(extra)
    steps = range(1, extra + 1) if extra > 0 else range(extra + 1, 1)
    terms = ring.sum(body.substitute(index, base + ring.number(step)) for step in steps)
    rest = ring.close(body, index, ring.one, base) if base.terms else ring.zero
    return rest + terms if extra > 0 else rest - terms


def _power_sum(end: Polynomial, exponent: int) -> Polynomial:
    """1**exponent + ... + end**exponent, by Pascal's recurrence."""
    if exponent > 20:
        raise TooHard
    ring = end.ring
    sums: list[Polynomial] = []
    for power in range(1, exponent + 2):
        lower = ring.sum(total.scaled(comb(power, j)) for j, total in enumerate(sums))
        sums.append(((end + ring.one) ** power - ring.one - lower).scaled(Fraction(1, power)))
    return sums[-1]

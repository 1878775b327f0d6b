"""Exact algebra with a bound on its work: sums of products of powers of unknown quantities."""

import math
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Literal

MAX_WORK = 30_000  # terms computed in one ring
MAX_BITS = 14_000  # Python refuses to print a whole number of more than 4,300 digits

Kind = Literal["symbol", "index", "item", "call", "divisor", "E", "D", "Sum"]


class TooHard(Exception):
    """Deciding this would pass a bound on work, or needs mathematics that is not built in."""


class Atom(int):
    """A quantity that algebra cannot take apart. Its value as an int is a serial number, which orders atoms.

    A "divisor" stands for its argument, a sum of several terms, and has only negative powers.
    The arguments of "D" are (body, variable), and those of "Sum" are (body, index, low, high).
    """

    kind: Kind
    head: Hashable
    args: tuple["Polynomial", ...]
    free: frozenset["Atom"]  # the symbols, indices and items that its value depends on
    random: bool
    height: int  # of the sums nested in it


Monomial = tuple[tuple[Atom, int], ...]
Coefficient = Fraction | int  # an int wherever it is whole, since arithmetic on those is several times faster


class Polynomial:
    """A sum of monomials with rational coefficients. `==` decides equality as rational functions.

    It never changes, so it may be shared. No coefficient is zero: `Ring.collect` and `Ring.sum` see to that.
    """

    __slots__ = ("ring", "terms")

    def __init__(self, ring: "Ring", terms: dict[Monomial, Coefficient]) -> None:
        self.ring, self.terms = ring, terms

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return self.ring.sum((self, other))

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + -other

    def __neg__(self) -> "Polynomial":
        self.ring.spend(1 + len(self.terms))
        return Polynomial(self.ring, {monomial: -number for monomial, number in self.terms.items()})

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        ring = self.ring
        for one, rest in ((self, other), (other, self)):
            if one is ring.one:
                return rest
            if len(one.terms) == 1 and 1 in one.terms.values():  # Such a factor changes no coefficient.
                [factor] = one.terms
                ring.spend(1 + len(rest.terms) * (2 + len(factor) // 8) + sum(map(len, rest.terms)) // 8)
                return Polynomial(ring, {_times(m, factor): c for m, c in rest.terms.items()})
        ring.spend(self._weight() * other._weight())
        terms: dict[Monomial, Coefficient] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial, number = _times(left, right), a * b
                terms[monomial] = terms[monomial] + number if monomial in terms else number
        return ring.collect(terms)

    def __pow__(self, exponent: int) -> "Polynomial":
        if exponent < 0:
            return self._inverse() ** -exponent
        if exponent.bit_length() > 16:
            raise TooHard
        if exponent <= 1:
            return self if exponent else self.ring.one
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial):
            return NotImplemented
        self.ring.spend(1)
        if self.terms == other.terms:
            return True
        divisors = self.ring.divisors
        divides = bool(divisors) and not divisors.isdisjoint(self.atoms() + other.atoms())
        return divides and not (self - other)._fraction()[0].terms

    def scaled(self, factor: Coefficient) -> "Polynomial":
        if factor == 1:
            return self
        return self.ring.collect({m: number * factor for m, number in self.terms.items()})

    def atoms(self) -> list[Atom]:
        return [atom for monomial in self.terms for atom, _ in monomial]

    def monomials(self) -> list["Polynomial"]:
        self.ring.spend(2 * len(self.terms))
        return [Polynomial(self.ring, {monomial: number}) for monomial, number in self.terms.items()]

    def as_atom(self) -> Atom | None:
        match list(self.terms.items()):
            case [(((atom, 1),), 1)]:
                return atom
        return None

    def as_number(self) -> Coefficient | None:
        return None if any(self.terms) else self.constant_term()

    def constant_term(self) -> Coefficient:
        return self.terms.get((), 0)

    def is_never_negative(self) -> bool:
        """Whether that is plain from the coefficients, for a polynomial in positive whole numbers."""
        counts = all(
            atom.kind == "symbol" and _is_count(atom.head) and exponent > 0 and number > 0
            for monomial, number in self.terms.items()
            for atom, exponent in monomial
        )
        return counts and sum(self.terms.values()) >= 0

    def reduced_by(self, zero: "Polynomial") -> "Polynomial":
        """This polynomial less a multiple of `zero`, chosen to remove the most complicated term of that."""
        if not zero.terms:
            return self
        pivot = max(zero.terms, key=lambda monomial: sorted(map(_complexity, monomial), reverse=True))
        needed = [(atom, exponent) for atom, exponent in pivot if _complexity((atom, exponent))[0] > 0]
        needed += [(atom, exponent) for atom, exponent in pivot if exponent < 0 and atom.kind == "call"]
        if not needed:
            return self
        rest = self
        for _round in range(3):  # one for each power of the pivot
            multiples = {
                m: c for m, c in rest.terms.items() if all(dict(m).get(a, 0) / e >= 1 for a, e in needed)
            }
            if multiples:
                unit = Polynomial(self.ring, {pivot: zero.terms[pivot]}) ** -1
                rest -= Polynomial(self.ring, multiples) * unit * zero
        return rest

    def factor_out(self, stays: Callable[[Atom], bool]) -> tuple["Polynomial", "Polynomial"]:
        """(factor, rest): what all terms share, but for the atoms that stay, and what is left."""
        if len(self.terms) == 1:
            [(monomial, number)] = self.terms.items()
            self.ring.spend(4)
            staying = tuple([power for power in monomial if stays(power[0])])
            leaving = tuple([power for power in monomial if power not in staying])
            return Polynomial(self.ring, {leaving: number}), Polynomial(self.ring, {staying: 1})
        powers = [dict(monomial) for monomial in self.terms]
        shared = tuple(
            (atom, min(power[atom] for power in powers))
            for atom in powers[0]
            if not stays(atom) and all(atom in power for power in powers)
        )
        shared = tuple((a, e) for a, e in shared if a.kind != "divisor" or all(p[a] == e for p in powers))
        inverse = tuple((atom, -exponent) for atom, exponent in shared)
        rest = {_times(monomial, inverse): number for monomial, number in self.terms.items()}
        lead = rest[min(rest)]
        return Polynomial(self.ring, {shared: lead}), Polynomial(self.ring, rest).scaled(Fraction(1, lead))

    def substitute(self, old: Atom, new: "Polynomial") -> "Polynomial":
        """This polynomial with a symbol, an index or an item replaced."""
        ring = self.ring

        def replaced(atom: Atom, exponent: int) -> Polynomial:
            if old not in atom.free:
                return ring.power(atom, exponent)
            if atom == old:
                return new**exponent
            if atom.kind == "D" and atom.args[1].as_atom() == old:
                raise TooHard
            if atom.kind == "Sum":
                body, index = ring.open(atom)
                body, low, high = (form.substitute(old, new) for form in (body, *atom.args[2:]))
                return ring.close(body, index, low, high) ** exponent
            args = [arg.substitute(old, new) for arg in atom.args]
            return (args[0] if atom.kind == "divisor" else ring.atom(atom.kind, atom.head, *args)) ** exponent

        if not any(old in atom.free for atom in self.atoms()):
            ring.spend(len(self.terms))
            return self
        return ring.sum(
            [
                ring.product([replaced(*power) for power in m]).scaled(number)
                for m, number in self.terms.items()
            ]
        )

    def operators(self) -> set[Atom]:
        """The atoms that are an E, a D or a Sum, and those inside them."""
        found = {atom for atom in self.atoms() if atom.kind in ("E", "D", "Sum")}
        return found.union(*(atom.args[0].operators() for atom in found))

    def _weight(self) -> int:
        """The number of terms, counting long ones and those with large numbers several times."""
        weight = 0
        for monomial, number in self.terms.items():
            weight += 1 + len(monomial) // 8 + bits(number) // 1024
        return weight

    def _fraction(self) -> tuple["Polynomial", "Polynomial"]:
        """(numerator, denominator), neither of which has a divisor among its atoms."""
        ring, numerator, denominator = self.ring, self, self.ring.one
        while divisor := min(ring.divisors.intersection(numerator.atoms()), default=None):
            # Multiplying by its argument takes one power of it from the terms that have one.
            over = Polynomial(ring, {m: c for m, c in numerator.terms.items() if divisor in dict(m)})
            rest = Polynomial(ring, {m: c for m, c in numerator.terms.items() if m not in over.terms})
            numerator = over * ring.power(divisor) + rest * divisor.args[0]
            denominator *= divisor.args[0]
        return numerator, denominator

    def _inverse(self) -> "Polynomial":
        numerator, denominator = self._fraction()
        if not numerator.terms:
            raise ZeroDivisionError
        factor, rest = numerator.factor_out(lambda atom: False)
        [(monomial, number)] = factor.terms.items()
        inverse = self.ring.collect({tuple((a, -e) for a, e in monomial): Fraction(1, number)})
        if len(rest.terms) > 1:
            self.ring.divisors.add(divisor := self.ring.intern("divisor", None, rest))
            inverse *= self.ring.power(divisor, -1)
        return inverse * denominator


class Ring:
    """Makes the polynomials of one comparison, and counts the work. Equal arguments give the same atom."""

    def __init__(self) -> None:
        self.work = 0
        self.zero = Polynomial(self, {})
        self.one = Polynomial(self, {(): 1})
        self.divisors: set[Atom] = set()
        self._atoms: dict[tuple[Kind, Hashable], list[Atom]] = {}
        self._count = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise TooHard

    def collect(self, terms: dict[Monomial, Coefficient]) -> Polynomial:
        """The polynomial of these newly computed terms, some of which may be zero."""
        self.spend(1 + len(terms))
        return Polynomial(self, {m: c for m, number in terms.items() if (c := _checked(number))})

    def number(self, value: Coefficient) -> Polynomial:
        return self.collect({(): value})

    def power(self, atom: Atom, exponent: int = 1) -> Polynomial:
        self.spend(2)
        return Polynomial(self, {((atom, exponent),): 1})

    def sum(self, forms: Iterable[Polynomial]) -> Polynomial:
        forms = list(forms)
        if len(forms) == 1:
            return forms[0]
        terms: dict[Monomial, Coefficient] = {}
        has_merged = False
        for form in forms:
            self.spend(len(form.terms))
            for monomial, number in form.terms.items():
                if monomial in terms:
                    number, has_merged = _checked(terms[monomial] + number), True
                terms[monomial] = number
        return Polynomial(self, {m: c for m, c in terms.items() if c} if has_merged else terms)

    def product(self, forms: Iterable[Polynomial]) -> Polynomial:
        return math.prod(forms, start=self.one)

    def atom(self, kind: Kind, head: Hashable, *args: Polynomial, random: bool = False) -> Polynomial:
        return self.power(self.intern(kind, head, *args, random=random))

    def intern(self, kind: Kind, head: Hashable, *args: Polynomial, random: bool = False) -> Atom:
        """`random` marks the first symbol or item with this head. Those that follow are like it."""
        alike = self._atoms.setdefault((kind, head), [])
        for atom in alike:
            if atom.args == args:
                return atom
        self._count += 1
        atom = Atom(self._count)
        inside = [inner for arg in args for inner in arg.atoms()]
        free = {leaf for inner in inside for leaf in inner.free}
        self.spend(len(free))
        if kind in ("symbol", "index", "item"):
            atom.random = alike[0].random if alike else random
            free.add(atom)
        else:
            if kind == "E":
                free = {leaf for leaf in free if not leaf.random}
            if kind == "Sum":
                free.difference_update(args[1].atoms())
            atom.random = any(leaf.random for leaf in free)
        atom.kind, atom.head, atom.args, atom.free = kind, head, args, frozenset(free)
        atom.height = max((inner.height for inner in inside), default=0) + (kind == "Sum")
        alike.append(atom)
        return atom

    def open(self, total: Atom) -> tuple[Polynomial, Atom]:
        """The body of a sum, in an index that occurs nowhere else, and that index."""
        index = self.intern("index", ("opened", self._count))
        [bound] = total.args[1].atoms()
        return total.args[0].substitute(bound, self.power(index)), index

    def close(self, body: Polynomial, index: Atom, low: Polynomial, high: Polynomial) -> Polynomial:
        """A sum. Its index is named after its height: alike in equal sums, unlike in nested ones."""
        if body == self.zero:
            return self.zero
        bound = self.intern("index", max((atom.height for atom in body.atoms()), default=0))
        if any(bound in atom.free for atom in body.atoms()):  # heights can change when terms cancel
            raise TooHard
        name = self.power(bound)
        return self.atom("Sum", None, body.substitute(index, name), name, low, high)


def bits(number: Coefficient) -> int:
    numerator, denominator = number.as_integer_ratio()
    return numerator.bit_length() + denominator.bit_length()


def _checked(number: Coefficient) -> Coefficient:
    """A newly computed coefficient, as an int if it is whole."""
    numerator, denominator = number.as_integer_ratio()
    if numerator.bit_length() + denominator.bit_length() > MAX_BITS:
        raise TooHard
    return numerator if denominator == 1 else number


def _is_count(head: Hashable) -> bool:
    return bool(getattr(head, "is_integer", False) and getattr(head, "is_positive", False))


def _complexity(power: tuple[Atom, int]) -> tuple[int, int, int]:
    """Orders factors: divisors and counts first, then symbols, items and functions, and E, D and Sum last."""
    atom, exponent = power
    if exponent < 0 or (atom.kind == "symbol" and _is_count(atom.head)):
        return 0, 0, 0
    return {"symbol": 1, "index": 1, "item": 2, "call": 3}.get(atom.kind, 4), exponent, atom


def _times(left: Monomial, right: Monomial) -> Monomial:
    if not left or not right:
        return left or right
    if left[-1][0] < right[0][0]:
        return left + right
    if right[-1][0] < left[0][0]:
        return right + left
    powers = dict(left)
    for atom, exponent in right:
        powers[atom] = powers.get(atom, 0) + exponent
    return tuple(sorted([power for power in powers.items() if power[1]]))

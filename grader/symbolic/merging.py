"""Recognises a step that merges terms by linearity and then tidies the result.

E((X + 1)**2) - E(X**2) = E(2*X + 1) is such a step. E((X + 1)**2) = E(X**2) + 2*E(X) + 1 is not: it
multiplies out first. What tells them apart is that 2*X + 1 is a sum of terms of the line before.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import sympy as sp

from grader.symbolic.polynomials import Atom, Polynomial, Ring
from grader.symbolic.rewriting import LINEARITY, Operator, Rewriter


def follows_by_linearity(ring: Ring, before: sp.Expr, after: sp.Expr) -> bool:
    old, new = Rewriter(ring, LINEARITY), Rewriter(ring, LINEARITY)
    if old.read(before) == (line := new.read(after)):
        return True
    lenient, remaining = Rewriter(ring, LINEARITY), line.operators()
    for operator, terms, value in new.applied:
        body = ring.sum(factor * term for factor, term in terms)
        # A body that is not multiplied out, and then cancels or is multiplied by 0, is padding: nothing was merged.
        is_padding = any(len(atom.args[0].terms) > 1 for atom in value.operators() - remaining)
        if is_padding or operator.is_constant(body):
            continue
        basis = _basis(_terms_to_merge(operator, body, old.seen))
        for target in (body, body.factor_out(operator.acts_on)[1]):
            rest, used = _reduced(target, ring.zero, basis)
            if not rest.terms:
                lenient.opened.update(value.atoms(), used.atoms())
    return bool(lenient.opened) and lenient.read(before) == lenient.read(after)


def _terms_to_merge(
    operator: Operator, body: Polynomial, parts: Sequence[Polynomial]
) -> list[tuple[Polynomial, Polynomial]]:
    """Each term of the line before as it would read under the operator, and the piece that it comes from."""
    ring = body.ring
    found = []
    for part in parts:
        if operator.kind != "D" and not operator.is_constant(part):
            continue
        for term in part.monomials():
            if operator.kind == "E":
                found.append((term, ring.zero))
            for piece, inside in _pieces(operator, term):
                found.append((term * ring.power(piece, -1) * inside, ring.power(piece)))
    if operator.kind != "E":  # these scale a constant, so any may have come from outside
        found += [(term, ring.zero) for term in body.monomials() if operator.is_constant(term)]
    # Longest first: where there is a choice, a piece that needs multiplying out counts as used.
    return sorted(found, key=lambda pair: -len(pair[0].terms))


def _pieces(operator: Operator, term: Polynomial) -> Iterator[tuple[Atom, Polynomial]]:
    """The factors of a term that have this operator, with their bodies."""
    ring = term.ring
    for atom in term.atoms():
        if atom.kind != operator.kind:
            continue
        if operator.variable is None or atom.args[1].as_atom() == operator.variable:
            yield atom, atom.args[0]
        elif atom.kind == "Sum" and atom.args[2:] == operator.limits:
            body, index = ring.open(atom)
            yield atom, body.substitute(index, ring.power(operator.variable))


def _basis(rows: Sequence[tuple[Polynomial, Polynomial]]) -> list[tuple[Polynomial, Polynomial]]:
    """Gaussian elimination over the rationals, which keeps track of each row's sources."""
    basis: list[tuple[Polynomial, Polynomial]] = []
    for row, sources in rows:
        row, sources = _reduced(row, sources, basis)
        if row.terms:
            basis.append((row, sources))
    return basis


def _reduced(
    row: Polynomial, sources: Polynomial, basis: Sequence[tuple[Polynomial, Polynomial]]
) -> tuple[Polynomial, Polynomial]:
    row.ring.spend(len(basis))
    for other, its_sources in basis:
        pivot = next(iter(other.terms))
        if pivot in row.terms:
            ratio = Fraction(row.terms[pivot], other.terms[pivot])
            row, sources = row - other.scaled(ratio), sources - its_sources.scaled(ratio)
    return row, sources

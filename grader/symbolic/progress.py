"""How much of a proof a valid beginning has done, by whatever route."""

from functools import lru_cache
from itertools import combinations

import sympy as sp

from grader.symbolic.forms import Atom, Form, Ring, TooHard
from grader.symbolic.operators import D
from grader.symbolic.syntax import Given
from grader.symbolic.theory import MULTIPLY_OUT, Theory


def progress(start: sp.Expr, reached: sp.Expr, goal: sp.Expr, given: tuple[Given, ...]) -> float:
    """The share of the start's distance that is covered. Ending without a fault counts as one more step."""
    try:
        whole, left = _distance(start, goal, given), _distance(reached, goal, given)
        if whole is None or left is None or left > whole:
            return 0.0
        half_step = left == whole and _obstacles(reached, goal) < _obstacles(start, goal)
    except (TooHard, ZeroDivisionError):
        return 0.0
    return (whole - left + half_step / 2) / (whole + 1)


@lru_cache(maxsize=1024)
def _distance(expr: sp.Expr, goal: sp.Expr, given: tuple[Given, ...]) -> int | None:
    """The fewest different rules that lead to the goal."""
    parts = sp.Tuple(expr, goal, *(equation.right for equation in given))
    rules = ["linearity", MULTIPLY_OUT]
    rules += ["given"] * bool(given)
    rules += ["interchange", "differentiate"] * parts.has(D, sp.Derivative)
    rules += ["split", "shift"] * parts.has(sp.Sum)
    ring = Ring()

    def suffice(chosen: tuple[str, ...]) -> bool:
        theory = Theory(ring, chosen, given)
        return theory.read(expr) == theory.read(goal)

    if not suffice(tuple(rules)):
        return None
    # Finding the indispensable rules first leaves few sets to try.
    needed = tuple(rule for rule in rules if not suffice(tuple(other for other in rules if other != rule)))
    optional = [rule for rule in rules if rule not in needed]
    sets = (needed + extra for size in range(len(optional) + 1) for extra in combinations(optional, size))
    return len(next(filter(suffice, sets)))


def _obstacles(expr: sp.Expr, goal: sp.Expr) -> tuple[int, int]:
    """How many bodies are still to be multiplied out, and how many E, D and Sum are not in the goal."""
    ring = Ring()
    pieces = _operators(Theory(ring, {"linearity"}).read(expr))
    algebra = Theory(ring)
    foreign = _operators(algebra.read(expr)) - _operators(algebra.read(goal))
    return sum(len(piece.args[0].terms) > 1 for piece in pieces), len(foreign)


def _operators(form: Form) -> set[Atom]:
    found = set()
    for atom in set(form.atoms()):
        if atom.kind in ("E", "D", "Sum"):
            found |= {atom} | _operators(atom.args[0])
    return found

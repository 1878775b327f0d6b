"""SymPy objects as plain trees, and back again through an allow-list."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy as sp

MAX_NODES = 20_000  # in one answer
MAX_DEPTH = 60
MAX_BITS = 4096
MAX_EXPONENT = 1000

_CONSTANTS = {
    type(constant).__name__: constant
    for constant in (
        *(sp.pi, sp.E, sp.EulerGamma, sp.GoldenRatio, sp.Catalan, sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan),
        *(sp.true, sp.false, sp.EmptySet, sp.UniversalSet, sp.Reals, sp.Integers, sp.Naturals, sp.Naturals0),
        *(sp.Rationals, sp.Complexes),
    )
}
# With large constant arguments, these take SymPy for ever to evaluate.
_EXPLOSIVE = (
    *(sp.exp, sp.sinh, sp.cosh, sp.factorial, sp.factorial2, sp.gamma, sp.loggamma, sp.polygamma),
    *(sp.binomial, sp.harmonic, sp.zeta, sp.fibonacci),
)
_NODES = {
    node.__name__: node
    for node in (
        *(sp.Add, sp.Mul, sp.Pow, sp.Abs, sp.sign, sp.log, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.Mod),
        *(sp.sin, sp.cos, sp.tan, sp.asin, sp.acos, sp.atan, sp.acot, sp.tanh, sp.asinh, *_EXPLOSIVE),
        *(sp.cot, sp.frac, sp.re, sp.im, sp.KroneckerDelta),
        *(sp.Sum, sp.Product, sp.Limit, sp.Derivative, sp.Integral, sp.Subs, sp.Tuple, sp.Indexed),
        *(sp.Piecewise, sp.functions.elementary.piecewise.ExprCondPair, sp.And, sp.Or, sp.Not),
        *(sp.Eq, sp.Ne, sp.Lt, sp.Le, sp.Gt, sp.Ge),
        *(sp.Interval, sp.Range, sp.FiniteSet, sp.Union, sp.Intersection, sp.Complement, sp.ConditionSet),
    )
}


class TooLarge(Exception):
    """An answer is past a stated limit of size."""


def flatten(node: sp.Basic) -> list[Any]:
    """The tree [type's name, *arguments]. This runs beside the student's code."""
    if isinstance(node, sp.Rational):
        if max(abs(node.p), node.q).bit_length() > MAX_BITS:
            raise TooLarge
        return ["Rational", node.p, node.q]
    if isinstance(node, sp.Float):
        return ["Float", float(node)]
    if isinstance(node, sp.Dummy):
        return ["Symbol", f"_{node.name}"]
    if isinstance(node, sp.Symbol | sp.Idx):
        return ["Symbol", node.name]
    if isinstance(node, sp.IndexedBase):
        return ["IndexedBase", node.name]
    if isinstance(node, sp.UnevaluatedExpr):
        return flatten(node.args[0])
    if isinstance(node, sp.MatrixBase):
        return ["Tuple", *map(flatten, node)]
    return [type(node).__name__, *map(flatten, node.args)]


class Rebuilder:
    """Rebuilds the trees of one answer. A name in `vocabulary` means the course's object of that name.

    A node type that is not allowed becomes an undefined function, which a check can refuse or leave undecided.
    """

    def __init__(self, vocabulary: Mapping[str, Any]) -> None:
        self._vocabulary = vocabulary
        self._nodes = 0

    def __call__(self, tree: Any, depth: int = 0) -> sp.Basic:
        self._nodes += 1
        if self._nodes > MAX_NODES or depth > MAX_DEPTH:
            raise TooLarge
        match tree:
            case ["Rational", int(p), int(q)]:
                node = sp.Rational(p, q)
            case ["Float", float(value)]:
                node = sp.Float(value)
            case ["Symbol", str(name)]:
                known = self._vocabulary.get(name)
                node = known if isinstance(known, sp.Symbol) else sp.Symbol(_printable(name), real=True)
            case ["IndexedBase", str(name)]:
                known = self._vocabulary.get(name)
                node = (
                    known
                    if isinstance(known, sp.IndexedBase)
                    else sp.IndexedBase(sp.Symbol(_printable(name)))
                )
            case [str(name)] if name in _CONSTANTS:
                node = _CONSTANTS[name]
            case [str(name), *branches]:
                known = self._vocabulary.get(name)
                args = tuple([self(branch, depth + 1) for branch in branches])
                return _apply(name, known if isinstance(known, type) else None, args)
            case _:
                raise ValueError("not an expression tree")
        return _within_limits(node)


@lru_cache(maxsize=4096)
def _apply(name: str, known: type | None, args: tuple[sp.Basic, ...]) -> sp.Basic:
    """The node of this name. SymPy's constructors are slow, and the lines of a class's proofs share most parts."""
    kind = known or _NODES.get(name) or sp.Function(_printable(name))
    is_arithmetic = kind in (sp.Add, sp.Mul, sp.Pow) or issubclass(kind, sp.Function | sp.Min | sp.Max)
    if (
        name in _NODES
        and is_arithmetic
        and kind is not sp.Piecewise
        and not all(isinstance(a, sp.Expr) for a in args)
    ):
        raise ValueError("arithmetic on something that is not a number")
    if kind is sp.Indexed and not (args and isinstance(args[0], sp.IndexedBase)):
        raise ValueError("an index on something that is not a sequence")
    exponents = args[1:] if kind is sp.Pow else args if kind in _EXPLOSIVE else ()
    for exponent in exponents:
        if exponent.is_number and exponent.is_finite and abs(exponent.evalf(5)) > MAX_EXPONENT:
            raise TooLarge
    try:
        return _within_limits(kind(*args))
    except TypeError:
        # Such as an intersection with a kind of set that is not allowed.
        return sp.Function(_printable(name))(*args)


def _within_limits(node: sp.Basic) -> sp.Basic:
    for part in (node, *node.args):
        if isinstance(part, sp.Rational) and max(abs(part.p), part.q).bit_length() > MAX_BITS:
            raise TooLarge
    return node


def _printable(name: str) -> str:
    """The name with only harmless characters, since it will be shown in terminals, LaTeX and MathML."""
    return "".join(c if c.isalnum() or c in "_+-" else "?" for c in name[:40]) or "?"

"""The value of a SymPy formula whose variable is one integer, a range of them, or a whole tail."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, lru_cache, reduce

import sympy as sp

from grader.symbolic.series import expansions, intervals, numbers
from grader.symbolic.series.expansions import Value, add, multiply, negate, power
from grader.symbolic.series.intervals import Undefined, Unknown
from grader.symbolic.series.numbers import HALF, MINUS_ONE, ONE
from grader.symbolic.syntax import intended_fraction

MAX_TABULATED = 200

Bindings = Mapping[sp.Basic, Value]


class Unsupported(Exception):
    """The formula holds something of which nothing is known here. The message is its name."""


_CONSTANTS = {sp.pi: "pi", sp.EulerGamma: "euler", sp.GoldenRatio: "phi", sp.Catalan: "catalan"}
_NOT_REAL = (sp.oo, -sp.oo, sp.zoo, sp.nan, sp.I)
_SIGNS_THAT_SATISFY = {sp.Lt: {-1}, sp.Le: {-1, 0}, sp.Eq: {0}, sp.Ne: {-1, 1}, sp.Ge: {0, 1}, sp.Gt: {1}}

_FOLDS: dict[type, Callable[[Value, Value], Value]] = {
    sp.Add: add,
    sp.Mul: multiply,
    sp.Min: expansions.minimum,
    sp.Max: lambda x, y: negate(expansions.minimum(negate(x), negate(y))),
    sp.Mod: lambda x, m: multiply(m, expansions.fractional_part(multiply(x, power(m, MINUS_ONE)))),
}
_PRIMITIVES: dict[type, Callable[[Value], Value]] = {
    sp.exp: expansions.exp,
    sp.log: expansions.log,
    sp.sin: expansions.sin,
    sp.cos: lambda x: expansions.sin(add(x, numbers.right_angle())),
    sp.atan: expansions.atan,
    sp.Abs: expansions.absolute,
    sp.sign: lambda x: Fraction(expansions.sign(x)),
    sp.floor: expansions.floor,
    sp.ceiling: lambda x: negate(expansions.floor(negate(x))),
    sp.frac: expansions.fractional_part,
}

# Functions in terms of the primitives, where _THETA is some number between 0 and 1.
_X, _Y, _THETA = sp.symbols("x y theta", cls=sp.Dummy)
_DEFINITIONS: dict[tuple[type, int], Callable[[], sp.Expr]] = {
    (sp.tan, 1): lambda: sp.sin(_X) / sp.cos(_X),
    (sp.cot, 1): lambda: sp.cos(_X) / sp.sin(_X),
    (sp.asin, 1): lambda: 2 * sp.atan(_X / (1 + sp.sqrt(1 - _X**2))),
    (sp.acos, 1): lambda: sp.pi / 2 - sp.asin(_X),
    (sp.acot, 1): lambda: sp.Piecewise((sp.pi / 2, sp.Eq(_X, 0)), (sp.atan(1 / _X), True)),
    (sp.sinh, 1): lambda: (sp.exp(_X) - sp.exp(-_X)) / 2,
    (sp.cosh, 1): lambda: (sp.exp(_X) + sp.exp(-_X)) / 2,
    (sp.tanh, 1): lambda: 1 - 2 / (sp.exp(2 * _X) + 1),
    (sp.asinh, 1): lambda: sp.log(_X + sp.sqrt(_X**2 + 1)),
    (sp.factorial, 1): lambda: sp.gamma(_X + 1),
    (sp.loggamma, 1): lambda: sp.log(sp.gamma(_X)),
    (sp.binomial, 2): lambda: sp.gamma(_X + 1) / (sp.gamma(_Y + 1) * sp.gamma(_X - _Y + 1)),
    (sp.gamma, 1): lambda: sp.sqrt(2 * sp.pi / _X) * sp.exp(_X * (sp.log(_X) - 1) + _THETA / (12 * _X)),
    (sp.harmonic, 1): lambda: sp.log(_X) + sp.EulerGamma + _THETA / (2 * _X),
    (sp.fibonacci, 1): lambda: (sp.GoldenRatio**_X + 2 * _THETA - 1) / sp.sqrt(5),
}
# These definitions are used for positive arguments only. At small whole numbers SymPy has the exact values.
_TABULATED = (sp.factorial, sp.binomial, sp.gamma, sp.harmonic, sp.fibonacci)


def evaluate(node: sp.Basic, bindings: Bindings) -> Value:
    """Raises Unknown if it cannot bound the value. At one integer, Undefined proves that there is none."""
    if not node.args:
        return bindings[node] if node in bindings else _leaf(node)
    kind = type(node)
    if kind is sp.Piecewise:
        for branch, condition in (pair.args for pair in node.args):
            if _holds(condition, bindings):
                return evaluate(branch, bindings)
        raise Undefined
    arguments = (evaluate(argument, bindings) for argument in node.args)
    if kind in _FOLDS:
        return reduce(_FOLDS[kind], arguments)
    if kind is sp.Pow:
        return _power(next(arguments), next(arguments), node.exp)
    if kind in _PRIMITIVES:
        return _PRIMITIVES[kind](*arguments)
    if (kind, len(node.args)) in _DEFINITIONS:
        return (_tabulated if kind in _TABULATED else _by_definition)(kind, list(arguments))
    raise Unsupported(kind.__name__)


@lru_cache(maxsize=1024, typed=True)
def _leaf(node: sp.Basic) -> Value:
    if isinstance(node, sp.Rational):
        return Fraction(node.p, node.q)
    if isinstance(node, sp.Float) and math.isfinite(node):
        return intended_fraction(float(node))
    if node is sp.E:
        return numbers.exp(ONE)
    if node in _CONSTANTS:
        return numbers.constant(_CONSTANTS[node])
    raise Undefined if node in _NOT_REAL else Unsupported(str(node))


def _power(base: Value, exponent: Value, written_exponent: sp.Expr) -> Value:
    if isinstance(exponent, Fraction) or expansions.signs(base)[1] >= 0 or not written_exponent.is_integer:
        return power(base, exponent)
    half_parity = expansions.fractional_part(multiply(exponent, HALF))
    sign = 1 - 4 * half_parity if isinstance(half_parity, Fraction) else intervals.between(-1, 1)
    return multiply(sign, power(negate(base), exponent))


def _tabulated(kind: type, arguments: list[Value]) -> Value:
    small = [int(x) for x in arguments if isinstance(x, Fraction) and x % 1 == 0 and abs(x) <= MAX_TABULATED]
    if len(small) == len(arguments):
        return _leaf(kind(*small))
    if expansions.signs(arguments[0])[0] < 0:
        raise Unknown
    try:
        return _by_definition(kind, arguments)
    except Undefined:  # a pole in the definition need not be one of the function
        raise Unknown from None


def _by_definition(kind: type, arguments: list[Value]) -> Value:
    bindings = dict(zip((_X, _Y), arguments, strict=False))
    return evaluate(_definition(kind, len(arguments)), {**bindings, _THETA: intervals.between(0, ONE)})


@cache
def _definition(kind: type, arity: int) -> sp.Expr:
    return _DEFINITIONS[kind, arity]()


def _holds(condition: sp.Basic, bindings: Bindings) -> bool:
    kind = type(condition)
    if kind in _SIGNS_THAT_SATISFY:
        left, right = (evaluate(side, bindings) for side in condition.args)
        low, high = expansions.signs(expansions.subtract(left, right))
        outcomes = {sign in _SIGNS_THAT_SATISFY[kind] for sign in range(low, high + 1)}
        if len(outcomes) > 1:
            raise Unknown
        return outcomes.pop()
    if kind in (sp.And, sp.Or):
        return (all if kind is sp.And else any)(_holds(part, bindings) for part in condition.args)
    if kind is sp.Not:
        return not _holds(condition.args[0], bindings)
    if condition in (sp.true, sp.false):
        return bool(condition)
    raise Unsupported(kind.__name__)

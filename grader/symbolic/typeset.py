"""An expression as text, LaTeX and MathML at once. SymPy's printers would take longer than judging it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from typing import NamedTuple

import sympy as sp

from grader.symbolic.operators import D, E, Kept, Var
from grader.symbolic.spelling import GREEK

MAX_TEXT = 300
_GREEK = {name: letter for letter, name in GREEK.items()}


class Typeset(NamedTuple):
    text: str  # as a student would type it
    latex: str
    mathml: str  # one element


def _layout(text: str, latex: str, mathml: str) -> Typeset:
    """Three templates, in which #0, #1, ... stand for the parts."""
    escaped = (template.replace("{", "{{").replace("}", "}}") for template in (text, latex, mathml))
    return Typeset(*(re.sub(r"#(\d)", r"{\1}", template) for template in escaped))


_PARENTHESES = _layout("(#0)", r"\left(#0\right)", "<mrow><mo>(</mo>#0<mo>)</mo></mrow>")
_NEGATIVE = _layout("-#0", "-#0", "<mrow><mo>−</mo>#0</mrow>")
_FRACTION = _layout("#0/#1", r"\frac{#0}{#1}", "<mfrac>#0#1</mfrac>")
_POWER = _layout("#0**#1", "{#0}^{#1}", "<msup>#0#1</msup>")
_SUBSCRIPT = _layout("#0_#1", "{#0}_{#1}", "<msub>#0#1</msub>")
_ITEM = _SUBSCRIPT._replace(text="{0}[{1}]")
_CALL = _layout("#0(#1)", r"#0\left(#1\right)", "<mrow>#0<mrow><mo>(</mo>#1<mo>)</mo></mrow></mrow>")
_ABS = _layout("abs(#0)", r"\left|#0\right|", "<mrow><mo>|</mo>#0<mo>|</mo></mrow>")
_MEAN = _layout(
    "E(#0)",
    r"\mathbb{E}\left[#0\right]",
    '<mrow><mi mathvariant="normal">E</mi><mrow><mo>[</mo>#0<mo>]</mo></mrow></mrow>',
)
_VARIANCE = Typeset(
    "Var({0})", *(layout.replace("E", "Var").replace("mathbb", "mathrm") for layout in _MEAN[1:])
)
_DERIVATIVE = _layout(
    "D(#0, #1)",
    r"\nabla_{#1}\left(#0\right)",
    "<mrow><msub><mo>∇</mo>#1</msub><mrow><mo>(</mo>#0<mo>)</mo></mrow></mrow>",
)
_SUM = _layout(
    "Sum(#0, (#1, #2, #3))",
    r"\sum_{#1=#2}^{#3} #0",
    "<mrow><munderover><mo>∑</mo><mrow>#1<mo>=</mo>#2</mrow>#3</munderover>#0</mrow>",
)
_PLUS = Typeset(" + ", " + ", "<mo>+</mo>")
_MINUS = Typeset(" - ", " - ", "<mo>−</mo>")
_TIMES = Typeset("*", r"\,", "<mo>&#x2062;</mo>")
_COMMA = Typeset(", ", ", ", "<mo>,</mo>")


def text(expr: sp.Basic) -> str:
    """The text alone, cut to a length that fits in feedback."""
    whole = typeset(expr).text
    return whole if len(whole) <= MAX_TEXT else whole[:MAX_TEXT] + "…"


@lru_cache(maxsize=4096)
def typeset(expr: sp.Basic) -> Typeset:
    if isinstance(expr, Kept):
        is_bare = not expr.meaning.is_Add and not expr.meaning.could_extract_minus_sign()
        return typeset(expr.meaning) if is_bare else _fill(_PARENTHESES, typeset(expr.meaning))
    if expr.is_Add:
        return _terms(expr.args)
    if expr.is_Mul or expr.is_Rational or expr.is_Float or _divides(expr):
        negative, size = _signed(expr)
        return _fill(_NEGATIVE, size) if negative else size
    if expr.is_Pow:
        return _power(expr.base, expr.exp)
    if isinstance(expr, sp.Indexed):
        return _fill(_ITEM, _name(expr.base.name), _list(expr.indices))
    if isinstance(expr, sp.Sum) and all(len(limits) == 3 for limits in expr.limits):
        total = typeset(expr.function)
        if expr.function.is_Add:
            total = _fill(_PARENTHESES, total)._replace(text=total.text)
        for limits in expr.limits:
            total = _fill(_SUM, total, *map(typeset, limits))
        return total
    if layout := {E: _MEAN, Var: _VARIANCE, D: _DERIVATIVE, sp.Abs: _ABS}.get(type(expr)):
        return _fill(layout, *map(typeset, expr.args))
    if isinstance(expr, sp.KroneckerDelta):
        return _fill(_ITEM, _name("delta"), _list(expr.args))
    if isinstance(expr, sp.Tuple):
        return _fill(_PARENTHESES, _list(expr.args))
    if expr.is_Atom:
        return _name(getattr(expr, "name", None) or str(expr))
    return _fill(_CALL, _name(type(expr).__name__), _list(expr.args))


def _terms(terms: Sequence[sp.Expr]) -> Typeset:
    signed = [_signed(term) for term in sorted(terms, key=lambda term: term.is_Number)]
    negative, first = signed.pop(next((j for j, (minus, _) in enumerate(signed) if not minus), 0))
    parts = [_fill(_NEGATIVE, first) if negative else first]
    for negative, size in signed:
        parts += [_MINUS if negative else _PLUS, size]
    return _row(parts)


def _signed(term: sp.Expr) -> tuple[bool, Typeset]:
    """Whether a product has a minus sign, and the product without it."""
    negative, above, below = False, [], []
    factors = sp.Mul.make_args(term)
    # A sum comes last, or it would seem to take in the factors after it.
    for factor in sorted(factors, key=lambda f: (not f.is_Number, isinstance(f, sp.Sum), not f.is_Symbol)):
        if factor.is_Rational:
            negative ^= factor.p < 0
            above += [_number(abs(factor.p))] * (abs(factor.p) != 1)
            below += [_number(factor.q)] * (factor.q != 1)
        elif factor.is_Float:
            negative ^= float(factor) < 0
            above.append(_number(abs(float(factor))))
        elif _divides(factor):
            below.append(_factor(factor.base) if factor.exp == -1 else _power(factor.base, -factor.exp))
        else:
            above.append(_factor(factor))
    product = _joined(above or [_number(1)], _TIMES)
    if not below:
        return negative, product
    # Above or below a fraction bar, a factor that is alone needs no brackets.
    if len(above) == 1 and (sums := [factor for factor in factors if factor.is_Add]):
        product = typeset(sums[0])._replace(text=product.text)
    divisor = _joined(below, _TIMES)
    if len(below) > 1:
        divisor = divisor._replace(text=f"({divisor.text})")
    elif alone := [factor.base for factor in factors if _divides(factor) and factor.exp == -1]:
        divisor = typeset(alone[0])._replace(text=divisor.text)
    return negative, _fill(_FRACTION, product, divisor)


def _divides(expr: sp.Basic) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Rational and expr.exp.p < 0)


def _factor(expr: sp.Expr) -> Typeset:
    return _fill(_PARENTHESES, typeset(expr)) if expr.is_Add or expr.is_Mul else typeset(expr)


def _power(base: sp.Expr, exponent: sp.Expr) -> Typeset:
    def bare(expr: sp.Expr) -> bool:
        if expr.is_Number:
            return bool(not expr.is_negative and (expr.is_Integer or expr.is_Float))
        return not isinstance(expr, sp.Add | sp.Mul | sp.Pow | sp.Sum | D)

    low, high = typeset(base), typeset(exponent)
    high = high if bare(exponent) else high._replace(text=f"({high.text})")
    return _fill(_POWER, low if bare(base) else _fill(_PARENTHESES, low), high)


def _number(value: float) -> Typeset:
    return Typeset(repr(value), repr(value), f"<mn>{value!r}</mn>")


def _name(name: str) -> Typeset:
    stem, _, subscript = re.sub(r"^([a-z])(\d)$", r"\1_\2", name).partition("_")
    if subscript == "star":
        return _fill(_POWER, _name(stem), Typeset("", r"\ast ", "<mo>∗</mo>"))._replace(text=name)
    if name.isdecimal():
        return Typeset(name, name, f"<mn>{name}</mn>")
    if stem and subscript:
        return _fill(_SUBSCRIPT, _name(stem), _name(subscript.replace("_", "-")))._replace(text=name)
    if name in _GREEK:
        return Typeset(name, f"\\{name} ", f"<mi>{_GREEK[name]}</mi>")
    letters = re.sub(r"[\W_]", "", name)
    return Typeset(
        name, letters if len(letters) == 1 else rf"\mathrm{{{letters}}}", f"<mi>{escape(name)}</mi>"
    )


def _list(exprs: Iterable[sp.Basic]) -> Typeset:
    return _joined([typeset(expr) for expr in exprs], _COMMA)


def _joined(parts: Sequence[Typeset], separator: Typeset) -> Typeset:
    return _row([piece for part in parts for piece in (separator, part)][1:])


def _row(parts: Sequence[Typeset]) -> Typeset:
    if len(parts) == 1:
        return parts[0]
    text, latex, mathml = ("".join(part[style] for part in parts) for style in range(3))
    return Typeset(text, latex, f"<mrow>{mathml}</mrow>")


def _fill(layout: Typeset, *parts: Typeset) -> Typeset:
    return Typeset(
        *(template.format(*(part[style] for part in parts)) for style, template in enumerate(layout))
    )

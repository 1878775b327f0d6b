"""What a course's notation is made of: inert operators and random symbols."""

from typing import Any, Self

import sympy as sp

# What a proof in text may refer to without writing it out. The judge fills them in from the claim.
LEFT_SIDE, RIGHT_SIDE = sp.Symbol("LHS", real=True), sp.Symbol("RHS", real=True)
LAST = sp.Symbol("_last", real=True)  # the upper limit of a sum that is written without limits


class Random(sp.Symbol):  # type: ignore[misc]
    """A random variable. Two of them need not be independent."""


class Samples(sp.IndexedBase):  # type: ignore[misc]
    """Independent samples of the `Random` that has the same name in upper case."""

    @property
    def variable(self) -> Random:
        return Random(self.name.upper(), real=True)


class _Operator(sp.Expr):  # type: ignore[misc]
    """Stays as it is written: only a rule of a proof may change it."""

    is_commutative = True
    is_real = True
    is_number = False


class _Unary(_Operator):
    """An operator of one argument, which may be written in square brackets as on paper."""

    def __new__(cls, expr: object) -> Self:
        made: Self = super().__new__(cls, sp.sympify(expr, strict=True))
        return made

    def __class_getitem__(cls, expr: object) -> Self:
        return cls(expr)


class Kept(_Unary):
    """Kept(expr) equals expr. It stops SymPy from cancelling a term that a student wrote down."""

    @property
    def meaning(self) -> sp.Expr:
        return self.args[0]


class Var(_Unary):
    """Var(expr): the variance."""

    @property
    def meaning(self) -> sp.Expr:
        return E((self.args[0] - E(self.args[0])) ** 2)


class E(_Unary):
    """E(expr): the expectation, over everything random in expr."""

    def _eval_derivative(self, variable: sp.Symbol) -> "E":
        return E(self.args[0].diff(variable))

    def _latex(self, printer: Any) -> str:
        return rf"\mathbb{{E}}\left[{printer.doprint(self.args[0])}\right]"


class D(_Operator):
    """D(expr, w): the derivative of expr in w, not yet carried out."""

    def __new__(cls, expr: object, variable: object) -> Self:
        made: Self = super().__new__(cls, sp.sympify(expr, strict=True), sp.sympify(variable, strict=True))
        return made

    def _latex(self, printer: Any) -> str:
        body, variable = map(printer.doprint, self.args)
        return rf"\nabla_{{{variable}}}\left({body}\right)"


class At(_Operator):
    """At(expr, symbol, value): expr at that value. Unlike `subs`, it computes nothing, so it cannot hang."""

    def __new__(cls, expr: sp.Expr, symbol: sp.Symbol, value: object) -> Self:
        made: Self = super().__new__(cls, expr, symbol, sp.sympify(value, strict=True))
        return made

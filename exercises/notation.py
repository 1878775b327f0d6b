"""The symbols in which formulas and proofs are written. All are real.

    E(expr)                the expectation of expr
    D(expr, w)             the derivative of expr in w, not yet carried out
    Sum(expr, (i, 1, k))   the sum of expr for i = 1, ..., k

E averages over what is still to be drawn, with the history held fixed. So w_k is a constant for it, and
E(...) itself is not random. A symbol that you make yourself is the one here if it has the same name.
"""

from typing import TypeAlias

import sympy as sp
from sympy import Sum

from grader.symbolic.operators import D, E, Random, Samples

__all__ = [
    "D",
    "E",
    "Proof",
    "Sum",
    "W",
    "X",
    "Y",
    "a",
    "alpha_k",
    "d",
    "f",
    "i",
    "k",
    "m",
    "n",
    "sigma",
    "u",
    "v",
    "w",
    "w_k",
    "x",
    "y",
]

# Lines of (expression, the rule that leads to it).
Proof: TypeAlias = list[tuple[sp.Expr, str]]

# Random
X = Random("X", real=True)
Y = Random("Y", real=True)  # (X, Y) is a random point of the plane
x = Samples("x", real=True)  # x[1], x[2], ... are independent samples of X

# Not random
w = sp.Symbol("w", real=True)  # the parameter
u = sp.Symbol("u", real=True)  # (u, v) is a parameter in the plane
v = sp.Symbol("v", real=True)
w_k = sp.Symbol("w_k", real=True)  # the estimate before update k
alpha_k = sp.Symbol("alpha_k", real=True)  # the step size of update k
sigma = sp.Symbol("sigma", real=True)  # a standard deviation
k = sp.Symbol("k", integer=True, positive=True)  # the number of an update
i = sp.Symbol("i", integer=True, positive=True)  # the index of a sum
m = sp.Symbol("m", integer=True, positive=True)  # the size of a mini-batch
n = sp.Symbol("n", integer=True, positive=True)  # the size of a data set
d = sp.IndexedBase("d", real=True)  # d[1], ..., d[n] is a fixed data set
f = sp.Function("f", real=True)  # f(w, X) is any smooth loss

# The record of one run of Robbins-Monro, not random either
W = sp.IndexedBase("W", real=True)  # the iterates
a = sp.IndexedBase("a", positive=True)  # the step sizes
y = sp.IndexedBase("y", real=True)  # the observations

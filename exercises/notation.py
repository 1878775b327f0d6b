"""The symbols in which formulas and proofs are written. All are real.

    E(expr), E[expr]       the expectation of expr
    Var(expr)              its variance
    D(expr, w)             the derivative of expr in w, not yet carried out
    Sum(expr, (i, 1, k))   the sum of expr for i = 1, ..., k

E averages over what is still to be drawn, with the history held fixed. So w_k is a constant for it, and
E(...) itself is not random. A symbol that you make yourself is the one here if it has the same name.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import sympy as sp
from sympy import Sum

from grader.symbolic.answers import read_proof
from grader.symbolic.operators import D, E, Kept, Random, Samples, Var
from grader.symbolic.reading import SAMPLE_PROOF

__all__ = [
    "C",
    "D",
    "E",
    "Kept",
    "Proof",
    "Sum",
    "Var",
    "W",
    "X",
    "Y",
    "a",
    "alpha",
    "alpha_k",
    "c1",
    "c2",
    "d",
    "e",
    "eta_k",
    "f",
    "g",
    "h",
    "i",
    "j",
    "k",
    "m",
    "mu",
    "n",
    "sigma",
    "u",
    "v",
    "w",
    "w_k",
    "w_star",
    "x",
    "y",
]

# Text, a list of lines, or the base case and the step of an induction.
Proof: TypeAlias = str | list[Any] | dict[str, Any]

# Random
X = Random("X", real=True)
Y = Random("Y", real=True)  # (X, Y) is a random point of the plane
x = Samples("x", real=True)  # x[1], x[2], ... are independent samples of X
eta_k = Random("eta_k", real=True)  # the noise of update k

# Not random
mu = E(X)
w = sp.Symbol("w", real=True)  # the parameter
u = sp.Symbol("u", real=True)  # (u, v) is a parameter in the plane
v = sp.Symbol("v", real=True)
w_k = sp.Symbol("w_k", real=True)  # the estimate before update k
alpha_k = sp.Symbol("alpha_k", real=True)  # the step size of update k
sigma = sp.Symbol("sigma", real=True)  # a standard deviation
k = sp.Symbol("k", integer=True, positive=True)  # the number of an update
i = sp.Symbol("i", integer=True, positive=True)  # the index of a sum
j = sp.Symbol("j", integer=True, positive=True)  # the index of a second sum
m = sp.Symbol("m", integer=True, positive=True)  # the size of a mini-batch
n = sp.Symbol("n", integer=True, positive=True)  # the size of a data set
d = sp.IndexedBase("d", real=True)  # d[1], ..., d[n] is a fixed data set
f = sp.Function("f", real=True)  # f(w, X) is any smooth loss

# The record of one run of Robbins-Monro, not random either
W = sp.IndexedBase("W", real=True)  # the iterates
a = sp.IndexedBase("a", positive=True)  # the step sizes
y = sp.IndexedBase("y", real=True)  # the observations

# For the bounds on errors, none of them random
e = sp.IndexedBase("e", nonnegative=True)  # e[k] is the mean-square error after k updates
alpha = sp.Symbol("alpha", positive=True)  # a constant step size
g = sp.Function("g", real=True)  # the function whose root is sought
w_star = sp.Symbol("w_star", real=True)  # that root
c1 = sp.Symbol("c1", positive=True)  # the least slope of g
c2 = sp.Symbol("c2", positive=True)  # its greatest slope
h = sp.Symbol("h", positive=True)  # its slope somewhere between w_k and w_star
C = sp.Symbol("C", positive=True)  # a bound on the noise's variance


def proof_lines(prove: Callable[[], Proof]) -> object:
    """The lines that the checker gets from one of your proofs. Print them to see how your text is read."""
    return read_proof(prove, {name: globals()[name] for name in __all__})


# Reading one proof now, in the process that children are forked from, makes each student's first one quick.
proof_lines(lambda: SAMPLE_PROOF)

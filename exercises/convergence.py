"""When Robbins-Monro and SGD are sure to converge (§2.8, §3.5).

The two step-size conditions are  Σ a_k = ∞  and  Σ a_k² < ∞,  both summed over k = 1, 2, 3, ...
The slope condition asks for two constants with  0 < c1 <= g'(w) <= c2  at every w.

Answers are SymPy objects or Python numbers. A decimal approximation is not an exact answer, and neither
is a restatement of the question, such as a Sum or a Limit that has not been worked out.

A schedule is an expression in the symbol `k` that is finite and positive at every integer k >= 1.
Build it from SymPy's functions (sp.sqrt, sp.log, sp.Min, ...), not from those of math or NumPy.
"""

import sympy as sp

from exercises.notation import k


def power_law_exponents() -> sp.Set:
    """Return the SymPy set of all real p for which a_k = k**-p meets both step-size conditions.

    Mind the ends: sp.Interval(a, b) holds both, and sp.Interval.open, .Lopen and .Ropen leave out both,
    the left one and the right one.
    """
    raise NotImplementedError


def own_schedule() -> sp.Expr:
    """Return a schedule a_k that meets both step-size conditions and is not a constant times 1/k.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    raise NotImplementedError


def too_fast_schedule() -> sp.Expr:
    """Return a schedule a_k whose sum is finite, so that the iterates can stall short of the root.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    raise NotImplementedError


def too_slow_schedule() -> sp.Expr:
    """Return a schedule a_k that tends to 0 while the sum of its squares is infinite.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    raise NotImplementedError


def sum_of_squares() -> sp.Expr:
    """Return the exact value of 1/1² + 1/2² + 1/3² + ..., the sum of the squares of the steps 1/k."""
    raise NotImplementedError


def harmonic_gap() -> sp.Expr:
    """Return the exact limit of 1 + 1/2 + ... + 1/n - ln n as n grows.

    That it exists shows that the sum of the steps 1/k grows like ln n: slowly, but without bound.
    """
    raise NotImplementedError


def slope_bounds() -> tuple[sp.Expr | float, sp.Expr | float]:
    """Return the tightest pair (c1, c2) with c1 <= g'(w) <= c2 at every real w, for g(w) = 2w + sin w."""
    raise NotImplementedError


def broken_conditions() -> dict[str, list[str]]:
    """Say, for each set-up below, which conditions of the Robbins-Monro theorem fail.

    The update is w_{k+1} = w_k - a_k·(g(w_k) + η_k), and H_k is all that is known before η_k is drawn.
    The theorem guarantees convergence to the root of g when these five conditions hold:

        "slope"      0 < c1 <= g'(w) <= c2 at every real w, for two constants c1 and c2
        "sum"        Σ a_k = ∞
        "squares"    Σ a_k² < ∞
        "unbiased"   E[η_k | H_k] = 0 at every k
        "variance"   E[η_k² | H_k] <= C at every k, for one constant C

    They are sufficient, not necessary: name those that fail even if the iterates converge anyway.

    Robbins-Monro, each η_k drawn independently of the past:

             g(w)          a_k          η_k
        A    w³ - 5        1/k          normal, mean 0, variance 1
        B    w - 10        0.01         uniform on [0, 1]
        C    3w + cos w    20/(k + 4)   -5 or 5, by a fair coin
        D    tanh(w - 1)   1/(k + 1)²   always 0
        E    w/2 + 1       k^(-2/3)     normal, mean 0, variance k
        F    4 - w         1/√k         uniform on [-1, 1]

    SGD on a loss f(w, x). With f' for its derivative in w, this is Robbins-Monro for g(w) = E[f'(w, X)]
    with the noise η_k = f'(w_k, x_k) - g(w_k):

             f(w, x)           a_k         the samples x_k
        G    (w - x)²/2        1/k         independent copies of X, which has mean 0 and infinite variance
        H    √(1 + w²) - x·w   1/(k + 1)   independent copies of X, uniform on [-1/2, 1/2]
        I    (w - x)²/2        1/k         one draw of X, uniform on [0, 1], used again at every update
        J    (w - x)²          0.9^k       independent copies of X, normal with mean 3 and variance 100

    Return a dict from each letter to the list (or set) of the names that fail there, in any order:
    {"A": [...], "B": [...], ...}. An empty list, or a letter left out, says that none fails.
    Credit is for the set-ups that are wholly right, beyond those that one answer for all would get right.
    """
    raise NotImplementedError

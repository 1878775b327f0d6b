"""When Robbins-Monro and SGD are sure to converge (§2.8, §3.5).

The two step-size conditions are  Σ a_k = ∞  and  Σ a_k² < ∞,  both summed over k = 1, 2, 3, ...
The slope condition asks for two constants with  0 < c1 <= g'(w) <= c2  at every w.

Answers are SymPy objects or Python numbers. A decimal approximation is not an exact answer, and neither
is a restatement of the question, such as a Sum or a Limit that has not been worked out.

A schedule is an expression in the symbol `k` that is finite and positive at every integer k >= 1.
Build it from SymPy's functions (sp.sqrt, sp.log, sp.Min, ...), not from those of math or NumPy.
"""

from collections import Counter
from functools import partial

import sympy as sp

from exercises.checks import convergence as judges
from exercises.checks.convergence import CONDITIONS, SET_UPS, failures_by_set_up
from exercises.notation import k
from grader.checks import Wrong, exercise, mistake, right, symbolic
from grader.i18n import N_, _


@exercise(
    points=2,
    checks=[symbolic("Holds just the exponents that work", judges.holds_the_right_exponents)],
    mistakes=[
        mistake("endpoint included", "Interval.Lopen", "Interval"),
        mistake("endpoint left out", "Lopen", "open"),
        mistake("squares condition ignored", "sp.Rational(1, 2)", "0"),
        mistake("squares condition ignored", "sp.Rational(1, 2)", "0.4999"),
        mistake("sum condition ignored", "return sp.Interval.open(sp.S.Half, sp.oo)"),
        mistake("sum condition ignored", "return sp.Reals"),
        mistake("exponents left out", "return sp.Interval(0.5000001, 1)"),
        mistake("exponents left out", "return sp.FiniteSet(1)"),
        mistake("exponents left out", "return sp.EmptySet"),
        mistake("wrong type", "return (0.5, 1)"),
    ],
    alternatives=[
        right("return sp.Interval(0.5, 1.0, left_open=True)"),
        right("return sp.Interval(-sp.oo, 1) & sp.Interval.open(1 / 2, sp.oo)"),
        right("return sp.Interval.open(sp.S.Half, 1) | sp.FiniteSet(1)"),
        right("return sp.Interval(0.5, 1) - sp.FiniteSet(0.5)"),
        right("p = sp.Symbol('p')\nreturn sp.solveset(2 * p > 1, p, sp.Reals) & sp.solveset(p <= 1, p, sp.Reals)"),
        right("p = sp.Symbol('p')\nreturn sp.ConditionSet(p, (2 * p > 1) & (p <= 1), sp.Reals)"),
    ],
    hints=[
        "For which powers q is the sum of 1/k^q finite? Compare it with the area under the curve.",
        "The squares of a power law are a power law too. With which exponent?",
        "One condition bounds p from above, and the other from below. Put each end into both sums to see whether it belongs.",
    ],
)
def power_law_exponents() -> sp.Set:
    """Return the SymPy set of all real p for which a_k = k**-p meets both step-size conditions.

    Mind the ends: sp.Interval(a, b) holds both, and sp.Interval.open, .Lopen and .Ropen leave out both,
    the left one and the right one.
    """
    return sp.Interval.Lopen(sp.Rational(1, 2), 1)


@exercise(
    points=2,
    checks=[symbolic("Meets both conditions, and is your own", judges.meets_both_conditions)],
    mistakes=[
        mistake("constant times 1/k", "return 2 / k"),
        mistake("constant times 1/k", "return (k + 1) / (k**2 + k)"),
        mistake("constant times 1/k", "return sp.Min(1, 1 / k)"),
        mistake("sum finite", "return 1 / (k * sp.log(k + 1) ** 2)"),
        mistake("sum finite", "return 2 ** -sp.floor(k / 10)"),
        mistake("squares infinite", "return 1 / sp.sqrt(k)"),
        mistake("squares infinite", "return sp.Max(0.001, 1 / k)"),
        mistake("squares infinite", "return 0.01"),
        mistake("step undefined", "return 1 / (k * sp.log(k))"),
        mistake("step zero", "return sp.log(k) / k"),
        mistake("step negative", "return 1 / (k - 5)"),
        mistake("other symbol", "return sp.Symbol('c') / (k + 1)"),
        mistake("wrong type", "return lambda k: 1 / (k + 1)"),
    ],
    alternatives=[
        right("return 1 / (k + 1)"),
        right("return 0.5 * sp.Symbol('k') ** (-2 / 3)"),
        right("return 1 / (k * sp.log(k + 1))"),
        right("return sp.Min(0.1, 1 / k)"),
        right("return 1 / (k // 10 + 1)"),
        right("return (2 + (-1) ** k) / k"),
        right("return abs(sp.sin(k)) / k"),
        right("return sp.Piecewise((0.1, k <= 100), (10 / k, True))"),
    ],
    hints=[
        "Whether a sum is finite depends only on how its terms behave for large k.",
        "You have just found a whole range of exponents that work.",
        "Take another exponent from that range, or keep the tail of 1/k and change how it begins. Check that k = 1 gives a finite, positive step.",
    ],
)
def own_schedule() -> sp.Expr:
    """Return a schedule a_k that meets both step-size conditions and is not a constant times 1/k.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    return k ** sp.Rational(-3, 4)


@exercise(
    points=1,
    checks=[symbolic("Has a finite sum", judges.has_finite_sum)],
    mistakes=[
        mistake("sum infinite", "** 2", ""),
        mistake("sum infinite", "return 1 / (k * sp.log(k + 1))"),
        mistake("step undefined", "k + 1", "k - 1000000"),
        mistake("step zero", "return 0"),
        mistake("step negative", "return (-1) ** k / k**2"),
        mistake("question restated", "return sp.Sum(1 / k**2, (k, 1, sp.oo))"),
    ],
    alternatives=[
        right("return 0.99**k"),
        right("return k**-1.01"),
        right("return 1 / sp.factorial(k)"),
        right("return 1 / k - 1 / (k + 1)"),
        right("return 0.1 * 2 ** -sp.floor(k / 10)"),
    ],
    hints=[
        "Which infinite sums do you know that have a finite value?",
        "The steps must shrink clearly faster than 1/k, yet never reach zero.",
        "Think of steps that lose a fixed share each time, or of a power law too steep for the first condition.",
    ],
)
def too_fast_schedule() -> sp.Expr:
    """Return a schedule a_k whose sum is finite, so that the iterates can stall short of the root.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    return 1 / (k + 1) ** 2


@exercise(
    points=2,
    checks=[symbolic("Tends to 0, with an infinite sum of squares", judges.vanishes_too_slowly)],
    mistakes=[
        mistake("squares finite", "sp.sqrt(k)", "k"),
        mistake("squares finite", "return 1 / (sp.sqrt(k) * sp.log(k + 1))"),
        mistake("does not tend to 0", "return 0.1"),
        mistake("does not tend to 0", "return k / (k + 1)"),
        mistake("step undefined", "sqrt", "log"),
    ],
    alternatives=[
        right("return k**-0.5"),
        right("return 1 / sp.log(k + 1)"),
        right("return sp.sqrt(k + 1) - sp.sqrt(k)"),
        right("return 1 / sp.sqrt(k * sp.log(k + 1))"),
    ],
    hints=[
        "A constant has an infinite sum of squares, but does not tend to 0. You need something that shrinks, reluctantly.",
        "Choose the squares first: do you know terms that tend to 0 and still add up to infinity?",
        "Take a sequence whose sum only just diverges, and find the steps that have it as their squares.",
    ],
)
def too_slow_schedule() -> sp.Expr:
    """Return a schedule a_k that tends to 0 while the sum of its squares is infinite.

    A schedule is an expression in `k` that is finite and positive at every integer k >= 1.
    """
    return 1 / sp.sqrt(k)


def near(exact_value: sp.Expr) -> partial[None]:
    """A judge that holds only the value's digits, since students get it."""
    return partial(judges.equals, exact_value.evalf(judges.DIGITS + 10))


@exercise(
    points=1,
    checks=[symbolic("Is the exact sum", near(sp.pi**2 / 6))],
    mistakes=[
        mistake("decimal approximation", "return 1.645"),
        mistake("decimal approximation", "import math\nreturn math.pi**2 / 6"),
        mistake("decimal approximation", "return sp.Rational(str(sp.zeta(2).evalf(100)))"),
        mistake("question restated", "return sp.Sum(1 / k**2, (k, 1, sp.oo))"),
        mistake("too small", "**2", ""),
        mistake("too large", "return 2"),
        mistake("not finite", "return sp.oo"),
    ],
    alternatives=[
        right("return sp.zeta(2)"),
        right("return 1 / 6 * sp.pi**2"),
        right("return sp.summation(1 / k**2, (k, 1, sp.oo))"),
    ],
    hints=[
        "This is known as the Basel problem. Add up a thousand terms to see roughly where it is heading.",
        "The exact value holds a constant that you know from circles.",
        "Multiply your estimate by 6 and take the square root. Or have SymPy carry out the sum, and return what it finds.",
    ],
)
def sum_of_squares() -> sp.Expr:
    """Return the exact value of 1/1² + 1/2² + 1/3² + ..., the sum of the squares of the steps 1/k."""
    return sp.pi**2 / 6


@exercise(
    points=1,
    checks=[symbolic("Is the exact limit", near(sp.EulerGamma))],
    mistakes=[
        mistake("decimal approximation", "return 0.577"),
        mistake("decimal approximation", "import numpy as np\nreturn np.euler_gamma"),
        mistake("question restated", "return sp.Limit(sp.harmonic(k) - sp.log(k), k, sp.oo)"),
        mistake("not a number", "return sp.Symbol('gamma')"),
        mistake("too small", "return 0"),
        mistake("too large", "EulerGamma", "E"),
        mistake("too large", "return 1 / sp.sqrt(3)"),
    ],
    alternatives=[
        right("return -sp.digamma(1)"),
        right("return sp.limit(sp.harmonic(k) - sp.log(k), k, sp.oo)"),
    ],
    hints=[
        "Work out the gap for n = 10, 100 and 1,000. Does it settle?",
        "The limit is not made of pi, e or logarithms. It is a constant with a name of its own.",
        "SymPy knows the harmonic numbers, and can take their limit less the logarithm. Or look through its list of named constants.",
    ],
)
def harmonic_gap() -> sp.Expr:
    """Return the exact limit of 1 + 1/2 + ... + 1/n - ln n as n grows.

    That it exists shows that the sum of the steps 1/k grows like ln n: slowly, but without bound.
    """
    return sp.EulerGamma


@exercise(
    points=2,
    checks=[symbolic("Bounds the slope tightly", judges.bounds_the_slope_tightly)],
    mistakes=[
        mistake("bounds swapped", "1, 3", "3, 1"),
        mistake("not a bound", "1, 3", "2, 3"),
        mistake("not a bound", "1, 3", "-1, 1"),
        mistake("not tight", "1, 3", "0.5, 4"),
        mistake("decimal approximation", "1, 3", "1.000001, 3"),
        mistake("wrong type", "1, 3", "3"),
    ],
    alternatives=[
        right("return [1.0, 3.0]"),
        right("import numpy as np\nreturn 2 + np.array([-1, 1])"),
        right("return 2 + sp.cos(sp.pi), 2 + sp.cos(0)"),
    ],
    hints=[
        "The bounds are on the slope of g, not on g itself.",
        "Differentiate. One term of the derivative is constant, and the other swings.",
        "Between which two values does a cosine swing? Add the constant term to each, and give the smaller result first.",
    ],
)
def slope_bounds() -> tuple[sp.Expr | float, sp.Expr | float]:
    """Return the tightest pair (c1, c2) with c1 <= g'(w) <= c2 at every real w, for g(w) = 2w + sin w."""
    return 1, 3


REMINDERS = {
    "slope": N_(
        "Look again at the slope condition. It needs two fixed positive bounds that hold at every w, "
        "which is more than g increasing, or the loss being strictly convex."
    ),
    "sum": N_("Look again at the sums of the steps. Compare each with a series that you know."),
    "squares": N_("Look again at the sums of the squared steps. Compare each with a series that you know."),
    "unbiased": N_("Look again at the mean of the noise. It must be 0 given all that was drawn before."),
    "variance": N_(
        "Look again at the size of the noise. It may be large, but one finite bound must serve for every k."
    ),
}


def names_the_failures(answer: object) -> None:
    given, expected = failures_by_set_up(answer), failures_by_set_up(broken_conditions())
    wrong = [letter for letter in SET_UPS if given[letter] != expected[letter]]
    if not wrong:
        return
    # Credit starts above what the best blanket answer gets right.
    by_luck = max(Counter(expected.values()).values())
    credit = max(0.0, 1 - len(wrong) / (len(SET_UPS) - by_luck))
    if 2 * sum(given[letter] == set(CONDITIONS) - expected[letter] for letter in SET_UPS) > len(SET_UPS):
        cause = _("You have listed the conditions that hold. List those that fail.")
        raise Wrong("conditions that hold", cause, credit=credit)
    misjudged = Counter(name for letter in wrong for name in given[letter] ^ expected[letter])
    worst = max(CONDITIONS, key=lambda name: misjudged[name])
    evidence = _("These set-ups are not right yet: {letters}.", letters=", ".join(wrong))
    raise Wrong(f"{worst} condition misjudged", _(REMINDERS[worst]), evidence=evidence, credit=credit)


@exercise(
    points=4,
    checks=[symbolic("Names conditions for each set-up", judges.tells_set_ups_apart, provisional=True)],
    hidden=[symbolic("Names the conditions that fail", names_the_failures)],
    mistakes=[
        mistake("slope condition misjudged", '"H": ["slope"]', '"H": []'),
        mistake("sum condition misjudged", '"J": ["sum"]', '"J": []'),
        mistake("squares condition misjudged", '"C": []', '"C": ["squares"]'),
        mistake("unbiased condition misjudged", '"I": ["unbiased"]', '"I": []'),
        mistake("variance condition misjudged", '["variance"]', "[]"),
        mistake("conditions that hold", "return {", "failing = {", "}", "}\nreturn {s: {'slope', 'sum', 'squares', 'unbiased', 'variance'} - {*failing[s]} for s in failing}"),
        mistake("blanket answer", "return {}"),
        mistake("blanket answer", "return dict.fromkeys('ABCDEFGHIJ', ['slope'])"),
        mistake("unknown condition", '"unbiased"', '"bias"'),
        mistake("unknown set-up", '"J"', '"K"'),
    ],
    alternatives=[
        right("[", "{", "]", "}"),
        right('"C": [],', "", '["variance"]', '"variance"'),
        right('["slope", "sum"]', '("Sum", "Slope")'),
    ],
    hints=[
        "Take one condition at a time through all ten set-ups. Ask whether it holds, not whether the iterates converge.",
        "For the slope, look at its sign and at what it does far from the root. For the noise, ask whether one bound serves for every k.",
        "For SGD, first work out g and the noise from f. Then remember that the noise must have mean zero given the past: what does the past already tell you about the next sample?",
    ],
)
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
    return {
        "A": ["slope"],
        "B": ["squares", "unbiased"],
        "C": [],
        "D": ["slope", "sum"],
        "E": ["variance"],
        "F": ["slope", "squares"],
        "G": ["variance"],
        "H": ["slope"],
        "I": ["unbiased"],
        "J": ["sum"],
    }

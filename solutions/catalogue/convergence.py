"""Right answers in other styles, and mistakes, for convergence.py."""

from grader.catalogue import mistake, right

power_law_exponents = [
    right("return sp.Interval(0.5, 1.0, left_open=True)"),
    right("return sp.Interval(-sp.oo, 1) & sp.Interval.open(1 / 2, sp.oo)"),
    right("return sp.Interval.open(sp.S.Half, 1) | sp.FiniteSet(1)"),
    right("return sp.Interval(0.5, 1) - sp.FiniteSet(0.5)"),
    right(
        "p = sp.Symbol('p')\nreturn sp.solveset(2 * p > 1, p, sp.Reals) & sp.solveset(p <= 1, p, sp.Reals)"
    ),
    right("p = sp.Symbol('p')\nreturn sp.ConditionSet(p, (2 * p > 1) & (p <= 1), sp.Reals)"),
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
]

own_schedule = [
    right("return 1 / (k + 1)"),
    right("return 0.5 * sp.Symbol('k') ** (-2 / 3)"),
    right("return 1 / (k * sp.log(k + 1))"),
    right("return sp.Min(0.1, 1 / k)"),
    right("return 1 / (k // 10 + 1)"),
    right("return (2 + (-1) ** k) / k"),
    right("return abs(sp.sin(k)) / k"),
    right("return sp.Piecewise((0.1, k <= 100), (10 / k, True))"),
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
]

too_fast_schedule = [
    right("return 0.99**k"),
    right("return k**-1.01"),
    right("return 1 / sp.factorial(k)"),
    right("return 1 / k - 1 / (k + 1)"),
    right("return 0.1 * 2 ** -sp.floor(k / 10)"),
    mistake("sum infinite", "** 2", ""),
    mistake("sum infinite", "return 1 / (k * sp.log(k + 1))"),
    mistake("step undefined", "k + 1", "k - 1000000"),
    mistake("step zero", "return 0"),
    mistake("step negative", "return (-1) ** k / k**2"),
    mistake("question restated", "return sp.Sum(1 / k**2, (k, 1, sp.oo))"),
]

too_slow_schedule = [
    right("return k**-0.5"),
    right("return 1 / sp.log(k + 1)"),
    right("return sp.sqrt(k + 1) - sp.sqrt(k)"),
    right("return 1 / sp.sqrt(k * sp.log(k + 1))"),
    mistake("squares finite", "sp.sqrt(k)", "k"),
    mistake("squares finite", "return 1 / (sp.sqrt(k) * sp.log(k + 1))"),
    mistake("does not tend to 0", "return 0.1"),
    mistake("does not tend to 0", "return k / (k + 1)"),
    mistake("step undefined", "sqrt", "log"),
]

sum_of_squares = [
    right("return sp.zeta(2)"),
    right("return 1 / 6 * sp.pi**2"),
    right("return sp.summation(1 / k**2, (k, 1, sp.oo))"),
    mistake("decimal approximation", "return 1.645"),
    mistake("decimal approximation", "import math\nreturn math.pi**2 / 6"),
    mistake("decimal approximation", "return sp.Rational(str(sp.zeta(2).evalf(100)))"),
    mistake("question restated", "return sp.Sum(1 / k**2, (k, 1, sp.oo))"),
    mistake("too small", "**2", ""),
    mistake("too large", "return 2"),
    mistake("not finite", "return sp.oo"),
]

harmonic_gap = [
    right("return -sp.digamma(1)"),
    right("return sp.limit(sp.harmonic(k) - sp.log(k), k, sp.oo)"),
    mistake("decimal approximation", "return 0.577"),
    mistake("decimal approximation", "import numpy as np\nreturn np.euler_gamma"),
    mistake("question restated", "return sp.Limit(sp.harmonic(k) - sp.log(k), k, sp.oo)"),
    mistake("not a number", "return sp.Symbol('gamma')"),
    mistake("too small", "return 0"),
    mistake("too large", "EulerGamma", "E"),
    mistake("too large", "return 1 / sp.sqrt(3)"),
]

slope_bounds = [
    right("return [1.0, 3.0]"),
    right("import numpy as np\nreturn 2 + np.array([-1, 1])"),
    right("return 2 + sp.cos(sp.pi), 2 + sp.cos(0)"),
    mistake("bounds swapped", "1, 3", "3, 1"),
    mistake("not a bound", "1, 3", "2, 3"),
    mistake("not a bound", "1, 3", "-1, 1"),
    mistake("not tight", "1, 3", "0.5, 4"),
    mistake("decimal approximation", "1, 3", "1.000001, 3"),
    mistake("wrong type", "1, 3", "3"),
]

broken_conditions = [
    right("[", "{", "]", "}"),
    right('"C": [],', "", '["variance"]', '"variance"'),
    right('["slope", "sum"]', '("Sum", "Slope")'),
    mistake("slope condition misjudged", '"H": ["slope"]', '"H": []'),
    mistake("sum condition misjudged", '"J": ["sum"]', '"J": []'),
    mistake("squares condition misjudged", '"C": []', '"C": ["squares"]'),
    mistake("unbiased condition misjudged", '"I": ["unbiased"]', '"I": []'),
    mistake("variance condition misjudged", '["variance"]', "[]"),
    mistake("blanket answer", "return {}"),
    mistake("blanket answer", "return dict.fromkeys('ABCDEFGHIJ', ['slope'])"),
    mistake("unknown condition", '"unbiased"', '"bias"'),
    mistake("unknown set-up", '"J"', '"K"'),
]

"""The judge of sequences, against schedules whose behaviour is known and against direct evaluation."""

import os
import random
import subprocess
import sys
from fractions import Fraction

import mpmath
import pytest
import sympy as sp

from grader.symbolic.series import Flaw, Sequence, expansions, numbers
from grader.symbolic.series.evaluation import evaluate
from grader.symbolic.series.intervals import Unknown
from grader.symbolic.syntax import intended_fraction

k = sp.Symbol("k", positive=True, integer=True)

# Each kind of schedule: (its sum converges, the sum of its squares converges, it tends to 0).
SUMMABLE, BOTH_CONDITIONS = (True, True, True), (False, True, True)
SLOW, NOT_VANISHING = (False, False, True), (False, False, False)

SCHEDULES = {
    BOTH_CONDITIONS: """
        1/(k+1); 10/(k+1000); 1/(2*k-1); k**-0.75; k**(-2/3); k**-0.5000001; k**-R(51,100); (k+1)**-0.6
        (12*k+5)**-0.5000001; k**(-pi/4); k**(-1/sqrt(2)); 1/(k+pi); 1/(k-0.5); 0.1/(1+0.001*k); 1/k+1/k**2
        k/(k**2+1); 1/(k+sqrt(k)); 1/sqrt(k**2+1); k/(k**2-k+1); k/(k**2-100*k+2501); 1/(Abs(k-1000)+1)
        1/k-1/(2*k**2); 1/k+1e-50/k**2; 1/k+exp(-200*k); 1/(k+exp(-k)); 1/(k-5.5)**2+1/k; 1/k+0.999**k
        1/(k*log(k+1)); log(k+1)/k; (1+log(k))/k; log(k+1)**5/k; 1/(sqrt(k)*log(k+1)); 1/(k+log(k))
        1/((k+2)*log(k+2)*log(log(k+2))); 1/(sqrt(k)*log(k+1)**0.51); 1/(k*log(k+1,2)); 1/(k-log(k))
        1/(k*log(log(log(k+20)))); k**(-1-1/k); k**(-1-1/log(k+1)); 2**-log(k); exp(sqrt(log(k)))/k
        log(1+1/k); log(k+1)-log(k); log(2*k+1)-log(2*k); log((k+2)/(k+1)); exp(1/k)-1; 1-exp(-1/k)
        2**(1/k)-1; k**(1/k)/k; (k+1)**(1/k)-1; (1+1/k)**k/k; E-(1+1/k)**k; sqrt(k**2+1)-k
        sin(1/k); tan(1/k); tanh(1/k); atan(1/k); asin(1/k); sinh(1/k); asinh(1/k); pi/2-atan(k); acot(k)
        cbrt(k+1)-cbrt(k)
        atan(k)/k; tanh(k)/k; cos(1/k)/k; harmonic(k)/k; 1/(k*harmonic(k)); factorial(k)/factorial(k+1)
        factorial(k)**(-1/k); Min(R(1,10),1/k); Min(0.1,1/k); Min(0.001,k**-0.51); Max(1/k,1/k**2+1/k**3)
        Min(1/k,1/(k+1)+1/k**3); Min(k/100,100/k); Max(1/(k+1),2**-k); Min(1e-9,1/k)
        1/(floor(k/10)+1); 1/ceiling(k/10); 1/ceiling(sqrt(k))**2; 2**-floor(log(k,2)); 10**-floor(log(k,10))
        1/floor(k**0.75); (2+(-1)**k)/k; (2+sin(k))/k; 1/(k+1+(-1)**k*0.5); 1/(k+sin(k)); (1+Mod(k,3))/k
        (1+(-1)**k)/k+1/k**2; 1/(k*(7-Mod(k,7))); (3+sin(k)+cos(k**2))/k; (1+sin(pi*k/2))/k+2**-k
        Min(1/k,(2+sin(k))/(2*k)); Abs(sin(k))/k; sin(k)**2/k; (1+cos(k))/k; (0.5+0.5*cos(k/10))/(k+1)
        Piecewise((0.1,k<=100),(1/k,True)); Piecewise((1,k<10**6),(1/(k-999999),True))
        Piecewise((1,Eq(k,1)),(1/(k*log(k)),True)); Piecewise((2/k,Eq(k,1000)),(1/k,True))
        Piecewise((1/k,Eq(Mod(k,2),0)),(1/k**2,True)); Piecewise((1,(k>3)&(k<20)),(1/k,True))
        Piecewise((1/k,k<500),(2/k,k>=500))
    """,
    SUMMABLE: """
        1/k**2; 1/(k+1)**2; k**-1.0001; k**(-1-exp(-500)); 1/(k*(k+1)); 1/k-1/(k+1); 1/(k+100)-1/(k+101)
        1/(k-5.5)**2; 1/(k**2-k+1); 1/sqrt(k)-1/sqrt(k+1); k**-1000; 2**-k; 0.5**k; 0.999999**k; exp(-k)
        0.1*0.95**(k-1); exp(-k/1000); exp(-sqrt(k)); exp(-k**2); exp(-exp(k)); 2**-(2**k); k**10/2**k
        1/(2**k-1); 1/(3**k-2**k); exp(-log(k)**2); 3**-log(k); (k+1)**-log(log(k+2)); exp(-sqrt(log(k)))/k
        1/factorial(k); 1/factorial(2*k); 1/gamma(k); 10**k/factorial(k); factorial(k)/k**k; k**-k; (k+1)**-k
        1/k**k**k; (k/(k+1))**(k**2); 1/binomial(2*k,k); 1/binomial(k+1,2); 1/fibonacci(k); 1/cosh(k)
        1/sinh(k); 1-tanh(k); 1/(k*log(k+1)**2); 1/(k*log(k+1)**1.01); log(k+1)/k**2; log(k+1)**9/k**1.1
        1/((k+2)*log(k+2)*log(log(k+2))**2); 1-cos(1/k); sin(1/k)**2; 1/k-sin(1/k); 1/k-log(1+1/k)
        log(1+2**-k); 2**-floor(k/10); 0.1*0.5**floor((k-1)/100); 2**-ceiling(k/3); 1/floor(k/2+1)**2
        0.9**floor(sqrt(k)); Min(1/k,1/k**2); Min(0.1,0.99**k); Min(1/k,10**9/k**2); Max(2**-k,1/k**2)
        (2+(-1)**k)/k**2; Abs(sin(k))/k**2; 2**(-k+(-1)**k); Piecewise((1/k,k<10**9),(1/k**2,True))
    """,
    SLOW: """
        1/sqrt(k); k**-0.5; k**(-1/3); k**-0.001; 1/sqrt(k+1); 1/(1+sqrt(k)); sqrt(k)/(k+1); 1/k+1/sqrt(k)
        1/log(k+1); 1/(1+log(k)); 1/log(log(k+2)); 1/sqrt(k*log(k+1)); log(k+1)/sqrt(k); 1/harmonic(k)
        sqrt(k+1)-sqrt(k); sqrt(2*k+1)-sqrt(2*k); sqrt(k+100)-sqrt(k); sin(1/sqrt(k)); sqrt(log(1+1/k))
        exp(-sqrt(log(k))); binomial(2*k,k)/4**k; 1/floor(sqrt(k)); 1/ceiling(log(k+1))
        Max(1/k,0.001/sqrt(k))
        Min(0.01,1/log(k+1)); Min(k**-0.5,k*4000**-1.5); (2+cos(k))/sqrt(k); (2+(-1)**k)/sqrt(k)
        Piecewise((1/k,k<1000),(1/sqrt(k),True)); Piecewise((1/sqrt(k),Eq(Mod(k,10),0)),(2**-k,True))
    """,
    NOT_VANISHING: """
        R(1,10); Float(0.01); pi; k; 2**k; log(k+1); k/(k+1); 1/k+1e-30; Max(0.01,1/k); Max(1e-12,0.5**k)
        2+sin(k); 2+(-1)**k; k**(-1/k); (1-1/(k+1))**k; k*sin(1/k); atan(k); tanh(k); Abs(sin(k))
        k**((-1)**k); Piecewise((1/k,k<10**6),(1e-6,True)); Piecewise((1,Eq(Mod(k,2),0)),(1/k,True))
    """,
}

NOT_POSITIVE = {
    "1/log(k)": Flaw(1, None),
    "1/(k*log(k))": Flaw(1, None),
    "log(k)/k": Flaw(1, 0),
    "1/(k-1)": Flaw(1, None),
    "1/(k-5)": Flaw(1, -1),
    "1/(k-5)**2": Flaw(5, None),
    "1/(k-1000000)**2": Flaw(10**6, None),
    "1/(k**2-2000*k+1000000)": Flaw(1000, None),
    "1/(0.1*k-3)**2": Flaw(30, None),
    "Abs(k-77)/k**2": Flaw(77, 0),
    "1/sqrt(k-2)": Flaw(1, None),
    "1/(k*log(log(k+1)))": Flaw(1, -1),
    "1/(log(k)-log(5))**2": Flaw(5, None),
    "1/(k*log(log(k+E-1)))": Flaw(1, None),
    "1/floor(k/10)": Flaw(1, None),
    "floor(10/k)": Flaw(11, 0),
    "Mod(k,12)/k": Flaw(12, 0),
    "(-1)**(k+1)/k": Flaw(2, -1),
    "(1+(-1)**k)/k": Flaw(1, 0),
    "sin(k)/k": Flaw(4, -1),
    "(1+sin(pi*k/2))/k": Flaw(3, 0),
    "sin(pi/k)": Flaw(1, 0),
    "Abs(sin(k-3))/k": Flaw(3, 0),
    "Abs(sin(k))/log(k)": Flaw(1, None),
    "(0.99+sin(k))/k": Flaw(11, -1),
    "1/k-1e-9": Flaw(10**9, 0),
    "1-k/1000": Flaw(1000, 0),
    "Max(0,1-k/100)": Flaw(100, 0),
    "1/k-1/k**2": Flaw(1, 0),
    "k**(1/k)-1": Flaw(1, 0),
    "-1/k": Flaw(1, -1),
    "R(0)": Flaw(1, 0),
    "oo": Flaw(1, None),
    "nan": Flaw(1, None),
    "I/k": Flaw(1, None),
    "1/gamma(k-1)": Flaw(1, None),
    "Piecewise((1/k,k<100))": Flaw(100, None),
    "Piecewise((1/k,k<=10**7),(0,True))": Flaw(10**7 + 1, 0),
    "Piecewise((0,Eq(k,12345)),(1/k,True))": Flaw(12345, 0),
}

CONSTANT_OVER_K = """
    1/k; 0.5/k; pi/k; k**-1.0; (k+1)/(k**2+k); 1/(k+1)+1/(k*(k+1)); (0.5*k+0.5)/(k**2+k); Min(1,1/k)
    Max(1/k,1/k**2); Min(1/k,1/sqrt(k)); factorial(k-1)/factorial(k); gamma(k)/gamma(k+1); 1/floor(k+0.5)
    (sin(k)**2+cos(k)**2)/k; sqrt(k**2+2*k+1)/(k*(k+1)); 2**-log(k,2); 1/((k+1)**2-k**2-1); log(2**(1/k))
    Piecewise((1,Eq(k,1)),(1/k,True)); Piecewise((1/k,k<20),(1/k+0*k,True)); 1/(sqrt(k+1)**2-1)
"""

# True answers, which the judge may not know but must never contradict.
HARD = {
    "Abs(sin(k)*cos(k**2))/k": BOTH_CONDITIONS,
    "k**(-0.75+sin(k)/10)": BOTH_CONDITIONS,
    "1/factorial(floor(k/2))": SUMMABLE,
    "sqrt(k+10**6+1)-sqrt(k+10**6)": SLOW,
    "1/factorial2(k)": SUMMABLE,
    "1/exp(exp(exp(exp(k))))": SUMMABLE,
    "1/k+Abs(sin(k))/sqrt(k)": SLOW,
    "Max(sin(k),1/k)": NOT_VANISHING,
}


def entries(table):
    return [text.strip() for line in table.strip().splitlines() for text in line.split(";")]


def judged(text):
    return Sequence(eval(text, {**vars(sp), "R": sp.Rational, "k": k}), k)


def behaviour(sequence):
    return sequence.sum_converges(), sequence.sum_converges(power=2), sequence.tends_to_zero()


@pytest.mark.parametrize(
    ("text", "truth"), [(text, truth) for truth, table in SCHEDULES.items() for text in entries(table)]
)
def test_schedules_are_decided(text, truth):
    sequence = judged(text)
    assert (sequence.is_positive, behaviour(sequence), sequence.is_constant_over_k()) == (True, truth, False)


@pytest.mark.parametrize(("text", "flaw"), NOT_POSITIVE.items())
def test_the_first_bad_term_is_named(text, flaw):
    sequence = judged(text)
    assert (sequence.is_positive, sequence.flaw) == (False, flaw)


@pytest.mark.parametrize("text", ["1/k-1e-60", "1/sqrt(k)-1/log(k+1)**30+10**6*exp(-k)", "100-log(k)"])
def test_a_change_of_sign_is_found_however_late(text):
    assert judged(text).is_positive is False


@pytest.mark.parametrize("text", entries(CONSTANT_OVER_K))
def test_disguises_of_one_over_k_are_seen_through(text):
    assert judged(text).is_constant_over_k() is True


@pytest.mark.parametrize(("text", "truth"), HARD.items())
def test_hard_schedules_get_no_wrong_answer(text, truth):
    sequence = judged(text)
    assert sequence.is_positive is not False
    assert all(found in (None, true) for found, true in zip(behaviour(sequence), truth, strict=True))


def test_an_unknown_function_is_named():
    sequence = judged("1/(k+Function('mystery')(k))")
    assert (sequence.unsupported, sequence.is_positive, behaviour(sequence)) == ("mystery", None, (None,) * 3)


def test_a_huge_formula_is_undecided():
    assert Sequence(sp.Add(*(1 / (k + n) for n in range(100))), k).is_positive is None


def test_floats_mean_what_their_author_meant():
    meant = {2 / 3: Fraction(2, 3), 0.1 + 0.2: Fraction(3, 10), 0.5000001: Fraction("0.5000001"), 0.0: 0}
    assert {value: intended_fraction(value) for value in meant} == meant


def test_the_hash_seed_changes_nothing():
    script = (
        "from sympy import *; from grader.symbolic.series.evaluation import evaluate;"
        "print(evaluate(pi + E*log(3) + sqrt(2)*sin(1)*EulerGamma - atan(2), {}).bounds)"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in ("1", "2")
    }
    assert len(outputs) == 1


def random_formula(rng, depth):
    if depth == 0:
        constant = sp.Rational(rng.randint(1, 12), rng.choice([1, 1, 2, 7]))
        return rng.choice([k, 1 / k, k + constant, constant / k, sp.sqrt(k), constant, k / constant])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    p = rng.choice([-2, -1, 2, 3, sp.S.Half, -sp.S.Half, sp.Rational(-2, 3)])
    function = rng.choice([sp.log, sp.log, sp.sin, sp.cos, sp.atan, sp.tanh, sp.floor, sp.Abs, sp.asinh])
    options = [
        *(lambda: a + b, lambda: a - b, lambda: a * b, lambda: a / b, lambda: a**p),
        *(lambda: function(a), lambda: function(a), lambda: function(a), lambda: sp.exp(-sp.atan(b)) * a),
        *(lambda: a * 2 ** (-sp.sqrt(k)), lambda: a + (-1) ** k, lambda: a.xreplace({k: k + 1}) - a),
        lambda: rng.choice([sp.Min, sp.Max])(a, b, evaluate=False),
    ]
    return rng.choice(options)()


def directly(node, index):
    """The value by plain high-precision arithmetic, which shares nothing with the judge."""
    if not node.args:
        return mpmath.mpf(index) if node == k else mpmath.mpf(node.evalf(mpmath.mp.dps))
    arguments = [directly(argument, index) for argument in node.args]
    if node.func in (sp.Add, sp.Mul, sp.Min, sp.Max):
        return {sp.Add: mpmath.fsum, sp.Mul: mpmath.fprod, sp.Min: min, sp.Max: max}[node.func](arguments)
    if node.func is sp.floor:
        arguments[0] += mpmath.mpf(10) ** -200  # 7 * (1/7) may have been rounded down
    name = {sp.Pow: "power", sp.Abs: "fabs"}.get(node.func, node.func.__name__)
    return getattr(mpmath, name)(*arguments)


def scale_at(scale, index):
    def basis_at(basis):
        if isinstance(basis, int):
            return mpmath.log(basis_at(basis - 1)) if basis else mpmath.mpf(index)
        return scale_at(basis, index)

    return mpmath.exp(mpmath.fsum(mpmath.mpf(numbers.enclose(c).low) * basis_at(b) for b, c in scale))


@pytest.mark.parametrize("seed", range(4))
def test_expansions_hold_at_every_index_of_their_tail(seed):
    rng = random.Random(seed)
    compared = 0
    for _ in range(100):
        tail = expansions.Tail(rng.choice([8, 64]), rng.choice([0, 1, 4]), 2, rng.randrange(2))
        try:
            formula = random_formula(rng, rng.randint(1, 3))
            scale, coefficient = expansions.leading(evaluate(formula, {k: expansions.variable(tail)}))
        except (Unknown, ValueError):  # SymPy refuses the Min of a complex number
            continue
        for index in (tail.start + tail.residue + 2 * n for n in (0, 1, 7, 5000)):
            with mpmath.workdps(250):
                low, high = map(mpmath.mpf, numbers.enclose(coefficient))
                term, size = directly(formula, index), scale_at(scale, index)
                slack = abs(term) * 1e-25 + 1e-150
                assert low * size - slack <= term <= high * size + slack, (formula, tail, index)
            compared += 1
    assert compared > 200

"""Each tail bound against exact probabilities, down to the 1e-9 at which a check fails an answer.

A bound is sound if right code reaches each level with at most that probability. It is useful if that
probability is not a vanishing part of the level, which a bound that always gave 1 would be.
"""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from grader.checks import Call, Run, Suspicion, Wrong, chance, statistical

LEVELS = (1e-3, 1e-6, 1e-9, 1e-12)


def binomial(trials, p):
    p = mpmath.mpf(p)
    return [float(mpmath.binomial(trials, k) * p**k * (1 - p) ** (trials - k)) for k in range(trials + 1)]


def multinomial(counts, law):
    ways = math.factorial(sum(counts)) // math.prod(map(math.factorial, counts))
    return float(ways * math.prod(Fraction(p) ** count for p, count in zip(law, counts, strict=True)))


def splits_in_three(total):
    return [(a, b, total - a - b) for a in range(total + 1) for b in range(total + 1 - a)]


def assert_sound_and_useful(outcomes, slack=1e3):
    """`outcomes` are all that can happen, each as (its exact probability, the bound that it is given)."""
    assert math.fsum(probability for probability, _ in outcomes) == pytest.approx(1)
    for level in LEVELS:
        reached = math.fsum(probability for probability, bound in outcomes if bound <= level)
        assert level / slack < reached <= level


@pytest.mark.parametrize(("trials", "p"), [(60, 0.5), (600, 1 / 6), (2000, 0.004), (400, 0.97)])
def test_the_frequency_of_one_outcome(trials, p):
    law = binomial(trials, p)
    assert_sound_and_useful([(law[k], chance.frequency(k, trials, p)[0]) for k in range(trials + 1)])


@pytest.mark.parametrize("bound", [chance.excess, chance.shortfall])
@pytest.mark.parametrize(("trials", "p"), [(300, 0.3), (900, 0.9)])
def test_one_sided_counts(bound, trials, p):
    law = binomial(trials, p)
    assert_sound_and_useful([(law[k], bound(k, trials, p)) for k in range(trials + 1)])


def test_the_worst_of_several_frequencies():
    law = (0.5, 0.25, 0.25)
    assert_sound_and_useful(
        [(multinomial(c, law), chance.frequency(c, 80, law)[0]) for c in splits_in_three(80)]
    )


def test_frequencies_that_each_have_their_own_number_of_trials():
    few, many = binomial(40, 0.5), binomial(150, 0.25)
    assert_sound_and_useful(
        [
            (few[a] * many[b], chance.frequency([a, b], [40, 150], [0.5, 0.25])[0])
            for a in range(41)
            for b in range(151)
        ]
    )


def test_repeats():
    draws, possible = 100, 2000
    distinct = np.zeros(draws + 1)
    distinct[0], seen = 1, np.arange(draws + 1) / possible
    for _ in range(draws):
        distinct = distinct * seen + np.roll(distinct * (1 - seen), 1)
    outcomes = [(distinct[d], chance.repeats(np.arange(draws) % d, possible)) for d in range(1, draws + 1)]
    # It takes the repeats for a binomial count, which has a longer tail.
    assert_sound_and_useful(outcomes, slack=1e5)


def test_unevenness():
    law = binomial(50, 0.25)
    outcomes = [
        (law[a] * law[b], chance.uneven([[a, 50 - a], [b, 50 - b]], [0.25, 0.75]))
        for a in range(51)
        for b in range(51)
    ]
    assert_sound_and_useful(outcomes)


def test_evenness():
    tallies, law = [[2, 2], [1, 3], [0, 4]], (6 / 16, 8 / 16, 2 / 16)
    outcomes = [
        (multinomial(groups, law), chance.too_even(np.repeat(tallies, groups, axis=0)))
        for groups in splits_in_three(60)
    ]
    assert_sound_and_useful(outcomes)


@pytest.mark.parametrize("n", [40, 300])
@pytest.mark.parametrize("level", LEVELS)
def test_uniformity(n, level):
    gap = math.sqrt(-math.log(level / 2) / (2 * n))
    samples = np.arange(1, n + 1) / n * (1 - gap)  # Their distribution function is at most `gap` too high.
    # The exact chance of such a gap on one side (Birnbaum and Tingey). Twice this covers both sides.
    d = mpmath.mpf(gap)
    one_side = d * mpmath.fsum(
        mpmath.binomial(n, j) * (1 - d - j / n) ** (n - j) * (d + j / n) ** (j - 1)
        for j in range(int(n * (1 - gap)) + 1)
    )
    for side in (samples, 1 - samples):
        assert 2 * one_side <= chance.uniform(side) < 100 * one_side


@pytest.mark.parametrize("z", [-7, -1, 3.3, 6.1])
def test_the_mean_of_normal_scores(z):
    exact = 2 * mpmath.ncdf(-abs(z))
    assert chance.normal_mean(np.full(25, z / 5)) == pytest.approx(float(exact), rel=1e-9, abs=0)


@pytest.mark.parametrize("n", [8, 200])
def test_the_spread_of_normal_scores(n):
    """The mean square is cut into thin slices, and each is given the lower of the bounds at its two ends."""
    ends = np.concatenate([[0], np.geomspace(1e-5, 0.3, 150), np.geomspace(0.301, 14, 600), [np.inf]])
    above = [mpmath.gammainc(n / 2, n * end / 2, regularized=True) for end in ends]
    bounds = [chance.normal_spread(np.full(n, math.sqrt(end))) for end in ends]
    slices = [(float(above[i] - above[i + 1]), min(bounds[i : i + 2])) for i in range(len(ends) - 1)]
    assert_sound_and_useful(slices)


def test_a_check_with_several_tests_fails_right_code_less_than_once_in_a_billion():
    """Each of its tests is exact here, so a check that did not share the chance among them would be caught."""
    law = binomial(3000, 0.5)
    at_most = np.cumsum(law)

    def is_fair(runs):
        yield Suspicion(at_most[runs[0].value], "too few", "")
        yield Suspicion(at_most[3000 - runs[0].value], "too many", "")

    check, failing = statistical("Is fair", is_fair, lambda rng: []), 0
    for heads, probability in enumerate(law):
        try:
            check.decide([Run(Call(), heads)])
        except Wrong:
            failing += probability
    assert 0.7e-9 < failing <= 1e-9

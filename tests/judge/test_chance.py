"""The bounds on chance hold: right draws reach a level no more often than it says, and wrong ones pass it."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from grader.checks import chance


def assert_is_a_bound(chances):
    """`chances` are those of equally likely outcomes."""
    reached = np.searchsorted(np.sort(chances), chances, side="right") / len(chances)
    assert (reached <= np.array(chances) * (1 + 1e-9)).all()
    assert min(chances) < 0.5


def over_all_pairs_of_groups(test, groups):
    """The test's chance for each pair of these equally likely tallies."""
    tallies = Counter(groups)
    return [
        found
        for first, second in product(tallies, repeat=2)
        for found in [test([first, second])] * (tallies[first] * tallies[second])
    ]


@pytest.mark.parametrize("draws", [4, 6])
@pytest.mark.parametrize("test", [chance.too_even, lambda counts: chance.uneven(counts, [1 / 3] * 3)])
def test_the_bounds_on_tallies_hold_for_every_sequence_of_draws(test, draws):
    groups = [tuple(np.bincount(drawn, minlength=3)) for drawn in product(range(3), repeat=draws)]
    assert_is_a_bound(over_all_pairs_of_groups(test, groups))


def test_the_bound_on_unevenness_holds_for_rows_drawn_in_subsets():
    runs = product(combinations(range(4), 2), repeat=6)
    assert_is_a_bound([chance.uneven([np.bincount(np.ravel(run), minlength=4)], [0.25] * 4) for run in runs])


def test_the_bound_on_repeats_holds_for_every_sequence_of_draws():
    assert_is_a_bound([chance.repeats(drawn, 9) for drawn in product(range(9), repeat=4)])


def test_the_bound_on_evenness_is_close_far_into_the_tail():
    exact = (math.factorial(100) / math.factorial(25) ** 4 / 4**100) ** 24
    assert exact <= chance.too_even(np.full((24, 4), 25)) < 2 * exact


def test_runs_that_each_favour_another_outcome_are_caught_though_their_sum_is_even():
    counts = np.array([np.roll([60, 30, 30, 30], run) for run in range(24)])
    assert chance.frequency(counts.sum(axis=0), counts.sum(), 0.25)[0] == 1
    assert chance.uneven(counts, [0.25] * 4) < 1e-30

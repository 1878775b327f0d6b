"""Bounds on how often right code looks as odd as what was seen. docs/checks.md derives them.

Each is exact or proven, however far into the tail, and allows for how many things it looks at.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def frequency(counts: ArrayLike, trials: ArrayLike, probability: ArrayLike) -> tuple[float, int]:
    """For binomial counts: the chance of one so far from its mean (Chernoff), and that count's flat index."""
    n, p = np.ravel(trials), np.ravel(probability)
    share = np.ravel(counts) / n
    with np.errstate(divide="ignore", invalid="ignore"):
        divergence = np.where(share > 0, share * np.log(share / p), 0) + np.where(
            share < 1, (1 - share) * np.log((1 - share) / (1 - p)), 0
        )
    evidence = n * divergence
    worst = int(evidence.argmax())
    return min(1.0, 2 * share.size * math.exp(-evidence[worst])), worst


def excess(count: int, trials: int, probability: float) -> float:
    """The chance of a binomial count at least this high."""
    return frequency(count, trials, probability)[0] if count > trials * probability else 1.0


def shortfall(count: int, trials: int, probability: float) -> float:
    """The chance of a binomial count at least this low."""
    return excess(trials - count, trials, 1 - probability)


def repeats(values: ArrayLike, possible: int) -> float:
    """The chance that independent draws from so many equally likely values repeat an earlier one so often."""
    count = np.size(values)
    return excess(count - len(set(np.ravel(values).tolist())), count, min((count - 1) / (2 * possible), 1.0))


def uneven(counts: ArrayLike, law: ArrayLike) -> float:
    """The chance that independent groups of draws from one law look so much as if each had a law of its own.

    `counts[group, outcome]` are the groups' tallies. The ratio of their likelihood under random (Dirichlet) laws
    to that under `law` has mean 1, so by Markov's inequality it reaches r with a chance of at most 1 / r.
    """
    possible = np.asarray(law) > 0
    tallies, p = np.asarray(counts)[:, possible], np.asarray(law)[possible]
    weights = p.size * np.array([0.5, 3, 12, 50]).reshape(-1, 1, 1)
    totals = tallies.sum(axis=1, keepdims=True)
    log_ratios = (
        _log_rising(weights * p, tallies) - _log_rising(weights, totals) - (tallies @ np.log(p)).sum()
    )
    return math.exp(min(0.0, math.log(len(log_ratios)) - log_ratios.max()))


def _log_rising(starts: NDArray[np.float64], counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The sum of log(a (a + 1) ... (a + count - 1)) over a table of counts, for each table of starts a."""
    sums: NDArray[np.float64] = (_log_gamma(starts + counts) - _log_gamma(starts)).sum(axis=(1, 2))
    return sums


def too_even(counts: ArrayLike) -> float:
    """The chance that independent groups of uniform draws give the outcomes such equal shares (Chernoff).

    `counts[group, outcome]` are the tallies of groups of one size.
    """
    tallies = np.asarray(counts)
    groups, outcomes = tallies.shape
    draws = int(tallies[0].sum())
    rates, log_means = _evenness_transform(draws, outcomes)
    spread = np.square(tallies - draws / outcomes).sum()
    return math.exp(min(0.0, (rates * spread + groups * log_means).min()))


@cache
def _evenness_transform(draws: int, outcomes: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Rates t, and for each a bound on log E[exp(-t S)], where S is a uniform tally's sum of squared deviations.

    A tally is independent Poisson counts given their sum, so the mean is one term of a convolution.
    """
    mean, counts = draws / outcomes, np.arange(draws + 1)
    rates = np.minimum(2.0 ** np.arange(-3, 9) / mean, 4.0)
    log_poisson = counts * math.log(mean) - mean - _log_gamma(counts + 1)
    weights = np.exp(log_poisson - rates[:, None] * (counts - mean) ** 2)
    # Terms that wrap round only raise the bound, and the last summand covers rounding.
    sums = np.fft.irfft(np.fft.rfft(weights, 2 * draws + 2) ** outcomes)
    terms = sums[:, draws] + 1e-12 * sums.max(axis=1)
    return rates, np.log(terms) - (draws * math.log(draws) - draws - math.lgamma(draws + 1))


def uniform(samples: ArrayLike) -> float:
    """The chance that independent draws on [0, 1] stray so far from uniform (Dvoretzky-Kiefer-Wolfowitz)."""
    ordered = np.sort(np.ravel(samples))
    n = ordered.size
    gap = np.abs(ordered - (np.arange(n) + 0.5) / n).max() + 0.5 / n
    return min(1.0, 2 * math.exp(-2 * n * gap**2))


def normal_mean(scores: ArrayLike) -> float:
    """The exact chance that independent standard normal scores have a mean so far from 0."""
    return math.erfc(abs(float(np.sum(scores))) / math.sqrt(2 * np.size(scores)))


def normal_spread(scores: ArrayLike) -> float:
    """The chance that independent standard normal scores have a mean square so far from 1 (Chernoff)."""
    ratio = float(np.mean(np.square(scores)))
    if not 0 < ratio < math.inf:
        return 0.0
    return min(1.0, 2 * math.exp(-np.size(scores) / 2 * (ratio - 1 - math.log(ratio))))

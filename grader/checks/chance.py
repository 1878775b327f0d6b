"""Bounds on how often right code looks as odd as what was seen. docs/checks.md derives them.

Each is exact or proven, however far into the tail, and allows for how many things it looks at.
"""

import math

import numpy as np
from numpy.typing import ArrayLike


def frequency(counts: ArrayLike, trials: int, probability: ArrayLike) -> tuple[float, int]:
    """For binomial counts: the chance of one so far from its mean (Chernoff), and that count's flat index."""
    share, p = np.ravel(counts) / trials, np.ravel(probability)
    with np.errstate(divide="ignore", invalid="ignore"):
        divergence = np.where(share > 0, share * np.log(share / p), 0) + np.where(
            share < 1, (1 - share) * np.log((1 - share) / (1 - p)), 0
        )
    worst = int(divergence.argmax())
    return min(1.0, 2 * share.size * math.exp(-trials * divergence[worst])), worst


def excess(count: int, trials: int, probability: float) -> float:
    """The chance of a binomial count at least this high."""
    return frequency(count, trials, probability)[0] if count > trials * probability else 1.0


def shortfall(count: int, trials: int, probability: float) -> float:
    """The chance of a binomial count at least this low."""
    return excess(trials - count, trials, 1 - probability)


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

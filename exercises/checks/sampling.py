"""The checks of an algorithm that draws its own rows from the data."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

import numpy as np

from exercises.callbacks import Gradient, Step
from exercises.checks.batches import (
    PICKS,
    Draws,
    identify,
    not_a_batch,
    pool_suspicions,
    possible_batches,
    wide_suspicions,
)
from exercises.checks.paths import PathRule, Suspect, Updates, path_checks, read_path
from exercises.checks.setups import LONG, Maker
from grader.checks import Array, Call, Check, Rng, Run, Suspicion, statistical
from grader.i18n import N_, _

# No two batches of one or two of these have the same mean.
TELLTALE = np.array([1.0, 3.0, 9.0, 27.0])
RUNS, WIDE = 24, 60
LONG_DRAWS = N_("Draws fairly from the start of a long run to its end")


def _nearest(u: Updates, moves: Array) -> Array:
    """Of the moves that each update could make, along axis 1, the nearest to the one that it made."""
    errors = np.abs(moves - u.moved[:, None]).reshape(*moves.shape[:2], -1).max(axis=2)
    nearest: Array = moves[np.arange(len(moves)), errors.argmin(axis=1)]
    return nearest


def _batch_moves(call: Call, u: Updates, m: int) -> Array:
    gradients = call.grad(u.w[:, None], call.data)
    means = np.einsum("br,kr...->kb...", possible_batches(len(call.data), m) / m, gradients)
    return _nearest(u, u.size(call.step)[:, None] * means)


def epoch_suspect(call: Call, u: Updates, m: int, orders: Iterable[Sequence[int]]) -> Suspect:
    """Each entry of the path comes after a pass through all the rows, m at a time, in one of these orders."""
    ordered, size = call.data[np.array([*orders])], u.size(call.step)[:, None]
    w = u.w[:, None]
    for start in range(0, len(call.data), m):
        w = w - size * call.grad(w[:, :, None], ordered[:, start : start + m]).mean(axis=2)
    cause = _(
        "Each of your updates runs through all the data, and moves w several times on the way. "
        "One update is one move."
    )
    return "epoch for each update", cause, _nearest(u, u.w[:, None] - w)


def _batch_size(call: Call) -> int:
    return int(call.arguments.get("m", 1))


def _batch_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    m, size = _batch_size(call), u.size(call.step)
    whole = size * np.average(call.grad(u.w[:, None], call.data), axis=1)
    yield "whole data for a batch", _("Every update uses all of data. That is batch gradient descent."), whole
    if m > 1:
        batches = possible_batches(len(call.data), m)
        sums = size[:, None] * np.einsum("br,kr...->kb...", batches, call.grad(u.w[:, None], call.data))
        yield "sum for mean", _("You add the gradients up. Take their mean."), _nearest(u, sums)
        cause = _("You divide by the number of rows in data, not by the number in the batch.")
        yield "divided by N", cause, _nearest(u, sums / len(call.data))
        at_mean = size[:, None] * call.grad(u.w[:, None], batches @ call.data / m)
        yield "gradient at the mean", _(GRADIENT_AT_MEAN), _nearest(u, at_mean)
    if m < len(call.data):
        yield epoch_suspect(call, u, m, permutations(range(len(call.data))))
    for other in (m - 1, m + 1):
        if other > 1:
            cause = _("Your batches have {yours} rows, not {expected}.", yours=other, expected=m)
            yield "wrong batch size", cause, _batch_moves(call, u, other)


GRADIENT_AT_MEAN = N_(
    "You take one gradient, at the mean of the rows. Unless grad is linear, that is not the mean gradient."
)

BATCH_RULE = PathRule(
    lambda call, u: _batch_moves(call, u, _batch_size(call)),
    _batch_suspects,
    unexplained=N_(
        "No draw of rows from data gives update {k}. The expected row shows the nearest that one would."
    ),
)


def sampling_checks(make: Maker, *, m: int | None, updates: int) -> list[Check]:
    """`m` is None for a function that takes no batch size. Each of the runs has this many `updates`."""

    def landing_on_batch_means(rng: np.random.Generator, data: Array, n: int, size: int) -> Call:
        batch = {"m": size} if m else {}
        generator = Rng(int(rng.integers(2**63)))
        return Call(grad=Gradient(), data=data, w1=0 * data[0], step=Step(1), n=n, **batch, rng=generator)

    def experiment(rng: np.random.Generator) -> list[Call]:
        return [landing_on_batch_means(rng, TELLTALE, updates, m or 1) for _run in range(RUNS)]

    def long_experiment(rng: np.random.Generator) -> list[Call]:
        return [landing_on_batch_means(rng, TELLTALE, LONG, m or 1)]

    def wide_experiment(rng: np.random.Generator) -> list[Call]:
        size = 6 if m else 1
        three_in_four_alike = np.eye(8)[np.where(np.arange(28) % 4, 0, 1 + np.arange(28) // 4)]
        return [
            landing_on_batch_means(rng, np.eye(WIDE), WIDE // size, size),
            landing_on_batch_means(rng, three_in_four_alike, 2 * WIDE // size, size),
            landing_on_batch_means(rng, np.eye(2).repeat(300, axis=0), 2 * WIDE // size, size),
            landing_on_batch_means(rng, np.eye(WIDE), PICKS // size, size),
            landing_on_batch_means(rng, np.arange(float(LONG)), PICKS, 1),
        ]

    def draws(runs: Sequence[Run]) -> Draws:
        landings = np.array([read_path(value, call.w1, call.n)[1:] for call, value in runs])
        possible = possible_batches(len(TELLTALE), m or 1) @ TELLTALE / (m or 1)
        return Draws(identify(landings, possible), len(TELLTALE), m or 1)

    return [
        *path_checks(BATCH_RULE, make),
        statistical(
            N_("Gives every row and every batch its share"),
            lambda runs: draws(runs).uniformity(),
            experiment,
            weight=2,
        ),
        statistical(
            N_("Draws independently, in each update and each run"),
            lambda runs: draws(runs).independence(),
            experiment,
            weight=2,
        ),
        statistical(N_("Draws fairly from larger data, and from rows that repeat"), _wide, wide_experiment),
        statistical(LONG_DRAWS, lambda runs: draws(runs).over_a_long_run(), long_experiment, long_run=True),
    ]


def _wide(runs: Sequence[Run]) -> Iterator[Suspicion]:
    """Rows are unit vectors, so a batch's mean spells out its counts. In the last run, a row is its own index."""
    m = _batch_size(runs[0].call)
    *means, landings = [read_path(value, call.w1, call.n)[1:] for call, value in runs]
    counts = [mean * m for mean in means]
    for batches in counts:
        if (
            not ((np.abs(batches - batches.round()) < 1e-4) & (batches > -0.5)).all()
            or (batches.round().sum(axis=1) != m).any()
        ):
            raise not_a_batch()
    distinct, repeated, halves, revisited = (batches.round() for batches in counts)
    yield from wide_suspicions(distinct, repeated, halves, m)
    many = runs[-1].call.data
    yield from pool_suspicions(revisited.sum(axis=0), identify(landings, many), len(many))

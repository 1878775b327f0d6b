"""Checking the lecture's experiment, of which only the distances can be seen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exercises.callbacks import Step
from exercises.checks.batches import PICKS, Draws, identify, pool_suspicions, possible_batches
from exercises.checks.paths import PathRule
from exercises.checks.setups import LONG_VECTORS, LongSetup
from grader.checks import Array, Call, Rng, Run, Suspicion, Wrong, as_array, close, show, tolerance
from grader.i18n import _

# No two batches of one or two of these rows have their means equally far from the mean of all.
TELLTALE = np.array([[-7.0, -6.0], [-6.0, -6.0], [4.0, -2.0], [-9.0, -6.0], [6.0, 3.0]])
# Rows on a line. Their mean lies a quarter of the way from one to the next, so their distances from it all differ.
SOME_ROWS, MANY_ROWS = (np.outer(places, [0.6, 0.8]) for places in ([*range(59), 104], [*range(999), 1249]))


def read_distances(call: Call, value: Any) -> dict[int, Array]:
    if not isinstance(value, dict):
        raise Wrong("wrong type", _("It should return a dict, with each m in sizes as a key."))
    if value.keys() != set(call.sizes):
        cause = _(
            "The keys are {yours}, and should be {expected}.",
            yours=show(list(value)),
            expected=show(call.sizes),
        )
        raise Wrong("wrong keys", cause)
    return {m: as_array(value[m], (call.n + 1,)) for m in call.sizes}


def _explained(call: Call, m: int, distances: Array, steps: Array, centre: Array) -> int:
    """How many of the distances, from the first, some sequence of batches would give."""
    targets = possible_batches(len(call.data), m) @ call.data / m
    farthest = np.abs(distances[np.isfinite(distances)]).max(initial=0)
    limit = 4 * tolerance(max(np.abs(call.data).max(), np.abs(call.w1).max(), farthest))
    places = call.w1[None]
    for k, distance in enumerate(distances):
        places = places[np.abs(np.sqrt(((places - centre) ** 2).sum(axis=1)) - distance) <= limit]
        if not len(places):
            return k
        if k < len(steps):
            if len(places) > 1:
                places = np.unique(places.round(12), axis=0)
            places = (places[:, None] * (1 - steps[k]) + steps[k] * targets).reshape(-1, len(centre))
    return len(distances)


def some_batches_give(call: Call, value: Any) -> None:
    k = np.arange(1.0, call.n + 1)
    steps, centre = call.step.at(k), np.average(call.data, axis=0)
    for m, distances in read_distances(call, value).items():
        explained = _explained(call, m, distances, steps, centre)
        if explained > call.n:
            continue
        evidence = _("For m = {m} the distances are {distances}.", m=m, distances=show(distances))
        suspects = [
            (
                "distance to the origin",
                _("These are distances to the origin, not to the mean of data."),
                distances,
                steps,
                0 * centre,
            ),
            ("squared distance", _("These are squared distances."), np.sqrt(distances), steps, centre),
            (
                "k off by one",
                _("The updates use the wrong step sizes. k starts at 1."),
                distances,
                call.step.at(k + 1),
                centre,
            ),
            (
                "k off by one",
                _("The updates use the wrong step sizes. k starts at 1."),
                distances,
                call.step.at(k - 1),
                centre,
            ),
            (
                "doubled gradient",
                _("Each update moves twice as far as it should. The half in the loss cancels a 2."),
                distances,
                2 * steps,
                centre,
            ),
        ]
        for mistake, cause, *variant in suspects:
            if _explained(call, m, *variant) > call.n:
                raise Wrong(mistake, cause, evidence=evidence)
        if close(distances[1:], distances[0] * np.abs(np.cumprod(1 - steps))):
            raise Wrong(
                "whole data for a batch", _("Every update uses all of data, not m rows."), evidence=evidence
            )
        if explained == 0:
            cause = _("The first should be the Euclidean distance from w1 to the mean of data, for every m.")
            raise Wrong("wrong first distance", cause, evidence=evidence)
        cause = _("No batch of m rows gives the distance after update {k}.", k=explained)
        raise Wrong("wrong update", cause, evidence=evidence)


def telltale_runs(rng: np.random.Generator) -> list[Call]:
    return [
        Call(data=TELLTALE, w1=np.zeros(2), step=Step(1), n=40, sizes=[2, 1], rng=Rng(int(seed)))
        for seed in rng.integers(2**63, size=8)
    ]


def _draws(runs: Sequence[Run], m: int) -> Draws:
    offsets = possible_batches(len(TELLTALE), m) @ TELLTALE / m - np.average(TELLTALE, axis=0)
    distances = np.array([read_distances(*run)[m][1:] for run in runs])
    return Draws(identify(distances, np.hypot(*offsets.T)), len(TELLTALE), m)


def draws_fair_batches(runs: Sequence[Run]) -> Iterator[Suspicion]:
    for m in (1, 2):
        draws = _draws(runs, m)
        yield from draws.uniformity()
        yield from draws.independence()


def long_case() -> Call:
    """All rows are 0, so the distances are the same whichever are drawn."""
    setup = LongSetup(LONG_VECTORS, d=2)
    return Call(data=setup.data(), w1=setup.w1, step=setup.step, n=setup.n, sizes=[1], rng=setup.generator())


def shrinks_with_each_step(call: Call, value: Any) -> None:
    """The distances are a path themselves: each is the one before it times |1 - step(k)|."""
    rule = PathRule(lambda call, u: u.w * (1 - np.abs(1 - u.size(call.step))))
    start = np.hypot(*call.w1)
    rule.through_a_rest(Call(w1=start, step=call.step, n=call.n), read_distances(call, value)[1])


def long_telltale_runs(rng: np.random.Generator) -> list[Call]:
    """One long run, and two on larger data."""
    return [
        Call(data=data, w1=np.zeros(2), step=Step(1), n=n, sizes=[m], rng=Rng(int(rng.integers(2**63))))
        for data, n, m in [(TELLTALE, LONG_VECTORS, 2), (SOME_ROWS, PICKS, 1), (MANY_ROWS, PICKS, 1)]
    ]


def draws_fairly_at_length(runs: Sequence[Run]) -> Iterator[Suspicion]:
    yield from _draws(runs[:1], 2).over_a_long_run()
    some, many = (
        identify(read_distances(call, value)[1][1:], np.hypot(*(call.data - np.average(call.data, axis=0)).T))
        for call, value in runs[1:]
    )
    yield from pool_suspicions(
        np.bincount(some, minlength=len(SOME_ROWS)).astype(float), many, len(MANY_ROWS)
    )

"""Checking the lecture's experiment, of which only the distances can be seen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exercises.callbacks import Step
from exercises.checks.batches import Draws, identify, possible_batches
from grader.checks import Array, Call, Rng, Run, Suspicion, Wrong, as_array, close, show, tolerance
from grader.i18n import _

# No two batches of one or two of these rows have their means equally far from the mean of all.
TELLTALE = np.array([[-7.0, -6.0], [-6.0, -6.0], [4.0, -2.0], [-9.0, -6.0], [6.0, 3.0]])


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
    limit = 4 * tolerance(max(np.abs(call.data).max(), np.abs(call.w1).max(), np.abs(distances).max()))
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


def draws_fair_batches(runs: Sequence[Run]) -> Iterator[Suspicion]:
    results = [read_distances(*run) for run in runs]
    for m in (1, 2):
        offsets = possible_batches(len(TELLTALE), m) @ TELLTALE / m - np.average(TELLTALE, axis=0)
        drawn = identify(np.array([result[m][1:] for result in results]), np.hypot(*offsets.T))
        draws = Draws(drawn, len(TELLTALE), m)
        yield from draws.uniformity()
        yield from draws.independence()

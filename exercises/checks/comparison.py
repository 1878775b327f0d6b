"""Checking the lecture's experiment, of which only the distances can be seen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exercises.checks.batches import Draws, identify, pool_suspicions, possible_batches
from exercises.checks.paths import same_path, same_waking_path
from grader.checks import Array, Call, Run, Suspicion, Wrong, as_array, close, show, side_by_side, tolerance
from grader.i18n import N_, _


def read_distances(call: Call, value: Any) -> dict[int, Array]:
    if not isinstance(value, dict):
        raise Wrong("wrong type", _("It should return a dict, with each m in sizes as a key."))
    if value.keys() != set(call.sizes):
        cause = _(
            "The keys are {yours}, and should be {expected}.",
            yours=show([repr(key) if isinstance(key, str) else key for key in value]),
            expected=show(call.sizes),
        )
        raise Wrong("wrong keys", cause)
    if all(as_array(distances).shape == (call.n,) for distances in value.values()) and call.n > call.w1.size:
        raise Wrong(
            "one distance missing",
            _("There are n distances, not n + 1. The start has one, and so has each update."),
        )
    for m in call.sizes:
        if (shape := as_array(value[m]).shape) not in ((call.n + 1,), (call.n + 1, 1)):
            cause = N_(
                "For m = {m} the distances have shape {shape}. The path has {count} points, and each has one."
            )
            raise Wrong("wrong shape", _(cause, m=m, shape=shape, count=call.n + 1))
    return {m: as_array(value[m], (call.n + 1,)) for m in call.sizes}


def same_distances(call: Call, value: Any, expected: dict[int, Array]) -> None:
    """Compare the distances, on data whose rows are all alike, so that it does not matter which are drawn."""
    for m, distances in read_distances(call, value).items():
        if not close(distances[0], expected[m][0]):
            cause = _("The first should be the Euclidean distance from w1 to the mean of data, for every m.")
            raise Wrong("wrong first distance", cause, evidence=side_by_side(distances[:4], expected[m][:4]))
        same_path(call, distances, expected[m])


def same_distances_at_length(call: Call, value: Any, expected: dict[int, Array]) -> None:
    same_waking_path(call, read_distances(call, value)[1], expected[1])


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
    by_size = read_distances(call, value)
    for m, distances in by_size.items():
        explained = _explained(call, m, distances, steps, centre)
        if explained > call.n:
            continue
        evidence = _("For m = {m} the distances are {distances}.", m=m, distances=show(distances))
        if close(distances[1:], distances[0] * np.abs(np.cumprod(1 - steps))):
            raise Wrong(
                "whole data for a batch", _("Every update uses all of data, not m rows."), evidence=evidence
            )
        if explained == 0:
            cause = _("The first should be the Euclidean distance from w1 to the mean of data, for every m.")
            raise Wrong("wrong first distance", cause, evidence=evidence)
        if len(by_size) > 1 and all(np.array_equal(distances, other) for other in by_size.values()):
            cause = _("Every m has the same distances. Each needs a run, and an array, of its own.")
            if any(_explained(call, size, distances, steps, centre) > call.n for size in by_size):
                raise Wrong("one run for all sizes", cause, evidence=evidence)
        cause = _("No batch of m rows gives the distance after update {k}.", k=explained)
        raise Wrong("wrong update", cause, evidence=evidence)


def _draws(runs: Sequence[Run], m: int) -> Draws:
    """With a step size of 1, each update lands on its batch's mean, whose distance names the batch."""
    data = runs[0].call.data
    offsets = possible_batches(len(data), m) @ data / m - np.average(data, axis=0)
    distances = np.array([read_distances(*run)[m][1:] for run in runs])
    return Draws(identify(distances, np.hypot(*offsets.T)), len(data), m)


def draws_fair_batches(runs: Sequence[Run]) -> Iterator[Suspicion]:
    for m in (1, 2):
        draws = _draws(runs, m)
        yield from draws.uniformity()
        yield from draws.independence()


def draws_fairly_at_length(runs: Sequence[Run]) -> Iterator[Suspicion]:
    """Test the draws of one long run, and of two on larger data."""
    yield from _draws(runs[:1], 2).over_a_long_run()
    some, many = (
        identify(read_distances(call, value)[1][1:], np.hypot(*(call.data - np.average(call.data, axis=0)).T))
        for call, value in runs[1:]
    )
    some_rows, many_rows = (len(run.call.data) for run in runs[1:])
    yield from pool_suspicions(np.bincount(some, minlength=some_rows), many, many_rows)

"""Judging an algorithm that draws its own rows from the data."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exercises.checks.batches import (
    Draws,
    Integers,
    company_suspicions,
    identify,
    not_a_batch,
    pool_suspicions,
    possible_batches,
    wide_suspicions,
)
from exercises.checks.paths import departure, differing, read_path
from grader.checks import Array, Call, Run, Suspicion, show
from grader.i18n import N_, _

GRADIENT_AT_MEAN = N_(
    "You take one gradient, at the mean of the rows. Unless grad is linear, that is not the mean gradient."
)


def some_batches_give_the_path(call: Call, value: Any) -> None:
    """Each update, from where the path really was, must be one that some batch of the data would give."""
    path, m = read_path(value, call.w1, call.n), _batch_size(call)
    w, rows = path[:-1, None], len(call.data)
    steps = call.step.at(np.arange(1.0, len(path))).reshape(-1, *[1] * path.ndim)

    def nearest(directions: Array) -> Array:
        """The path that takes, of each update's possible directions along axis 1, the one nearest to the student's."""
        ends = w - steps * directions
        # Beside an infinite or huge iterate, all the errors would be the same.
        reached = np.clip(path[1:, None], ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True))
        errors = np.abs(ends - reached).reshape(*ends.shape[:2], -1).max(axis=2)
        return np.concatenate([path[:1], ends[np.arange(call.n), errors.argmin(axis=1)]])

    def weighing(shares: Array) -> Array:
        return nearest(np.einsum("br,kr...->kb...", shares, call.grad(w, call.data)))

    expected = weighing(possible_batches(rows, m) / m)
    if not (off := differing(path, expected)).any():
        return
    k = int(off.argmax())
    wrong = departure(path, expected[: k + 1], k)
    if wrong.mistake == "wrong update":
        wrong.cause = _("No draw of rows from data gives update {k}.", k=k)
    # Many paths are right, so none is shown as the expected one.
    wrong.evidence = _(
        "Update {k} goes from {start} to {yours}. The nearest that a draw would give is {nearest}.",
        k=k,
        start=show(path[k - 1], 9),
        yours=show(path[k], 9),
        nearest=show(expected[k], 9),
    )
    whole = _("Every update uses all of data. That is batch gradient descent.")
    resized = _("Each update moves as for a batch of {yours} rows, not {expected}.")
    for mistake, cause, its_path in [
        ("whole data for a batch", whole, weighing(np.full((1, rows), 1 / rows))),
        (
            "gradient at the mean",
            _(GRADIENT_AT_MEAN),
            nearest(call.grad(w, possible_batches(rows, m) @ call.data / m)),
        ),
        *(
            (
                "wrong batch size",
                resized.format(yours=size, expected=m),
                weighing(possible_batches(rows, size) / size),
            )
            for size in (m - 1, m + 1)
            if size > 1
        ),
    ]:
        if not differing(path, its_path).any():
            wrong.mistake, wrong.cause = mistake, cause
            break
    raise wrong


def _batch_size(call: Call) -> int:
    return int(call.arguments.get("m", 1))


def _draws(runs: Sequence[Run]) -> Draws:
    """With the squared loss and a step size of 1, each update lands on its batch's mean, which names the batch."""
    data, m = runs[0].call.data, _batch_size(runs[0].call)
    landings = np.array([read_path(value, call.w1, call.n)[1:] for call, value in runs])
    return Draws(identify(landings, possible_batches(len(data), m) @ data / m), len(data), m)


def draws_uniformly(runs: Sequence[Run]) -> Iterator[Suspicion]:
    return _draws(runs).uniformity()


def draws_independently(runs: Sequence[Run]) -> Iterator[Suspicion]:
    return _draws(runs).independence()


def draws_fairly_at_length(runs: Sequence[Run]) -> list[Suspicion]:
    return _draws(runs).over_a_long_run()


def _counts(call: Call, value: Any) -> Array:
    """How often each update drew each kind of row. Rows are unit vectors, so a batch's mean spells that out."""
    m = _batch_size(call)
    scaled = read_path(value, call.w1, call.n)[1:] * m
    counts: Array = scaled.round()
    if not ((np.abs(scaled - counts) < 1e-4) & (counts >= 0)).all() or (counts.sum(axis=1) != m).any():
        raise not_a_batch()
    return counts


def _picks(call: Call, value: Any) -> Integers:
    """The row that each update drew, when batches have one row and a row is its own index."""
    return identify(read_path(value, call.w1, call.n)[1:].ravel(), call.data.ravel())


def draws_fairly_from_larger_data(runs: Sequence[Run]) -> Iterator[Suspicion]:
    distinct, repeated, halves, some, many = runs
    m = _batch_size(some.call)
    if m > 1:
        # Rows that come together upset the rows' shares too, so they are named first.
        yield from company_suspicions(_counts(*some), _counts(*halves), len(halves.call.data), m)
    yield from wide_suspicions(_counts(*distinct), _counts(*repeated), _counts(*halves), m)
    tally = _counts(*some).sum(axis=0) if m > 1 else np.bincount(_picks(*some), minlength=len(some.call.data))
    yield from pool_suspicions(tally, _picks(*many), len(many.call.data))

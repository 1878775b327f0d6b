"""Whether points are uniform on a square, and independent."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from exercises.checks.batches import FIXED_SEED
from grader.checks import Array, Call, Rng, Run, Suspicion, Wrong, as_array, chance, show
from grader.i18n import _

# More than 1,024, to show a block of points that is used again.
POINTS = 1100


def lies_in_the_square(call: Call, value: Any) -> None:
    points = as_array(value, (call.n, 2))
    outside = ~(np.abs(points) <= call.side / 2 * (1 + 1e-6)).all(axis=1)
    if outside.any():
        evidence = _("The point {point} is outside the square.", point=show(points[outside][0]))
        low, high = points.min(), points.max()
        if len(points) > 20 and 0.8 < (high - low) / call.side <= 1 and abs(high + low) > call.side / 4:
            raise Wrong("not centred", _("The square is centred on the origin."), evidence=evidence)
        if len(points) > 20 and 0.8 < -low / call.side <= 1 and 0.8 < high / call.side <= 1:
            raise Wrong(
                "square too large",
                _("side is the whole width, from one edge to the other."),
                evidence=evidence,
            )
        cause = _(
            "Your coordinates run from {low:.3g} to {high:.3g}, and the square is {side:g} wide.",
            low=low,
            high=high,
            side=call.side,
        )
        raise Wrong("outside the square", cause, evidence=evidence)


def _on_unit_square(runs: Sequence[Run]) -> Array:
    """Indexed by call, point and coordinate."""
    for run in runs:
        lies_in_the_square(*run)
    return np.array([as_array(value) / call.side + 0.5 for call, value in runs])


def _bins(values: Array, count: int) -> Any:
    return np.clip((values * count).astype(int), 0, count - 1)


def _cells(points: Array, count: int) -> Any:
    """The cell of each point, on a grid with so many cells a side."""
    return _bins(points[..., 0], count) * count + _bins(points[..., 1], count)


def _tallies(points: Array, count: int) -> Any:
    """For each run, the number of points in each cell."""
    return np.array([np.bincount(run, minlength=count**2) for run in _cells(points, count)])


def _joint(first: Array, second: Array) -> float:
    cells = np.bincount((_bins(first, 4) * 4 + _bins(second, 4)).ravel(), minlength=16)
    return chance.frequency(cells, first.size, 1 / 16)[0]


def _crowding(values: Array) -> float:
    """Empty bins are negatively associated, so Chernoff's bound holds for their number."""
    empty = np.count_nonzero(np.bincount(_bins(values, values.size), minlength=values.size) == 0)
    return chance.frequency(empty, values.size, (1 - 1 / values.size) ** values.size)[0]


def fills_the_square(runs: Sequence[Run]) -> Iterator[Suspicion]:
    points = _on_unit_square(runs)
    if (points == points[:, :1]).all():
        raise Wrong("one point repeated", _("All n points are the same. Each needs a draw of its own."))
    for (call, _value), one in zip(runs, points, strict=True):
        rim = np.count_nonzero(np.abs(one - 0.5).max(axis=1) > 0.49)
        cause = _("With side = {side}, the points do not reach the edges of the square.", side=call.side)
        yield Suspicion(chance.shortfall(int(rim), POINTS, 1 - 0.98**2), "square too small", cause)
        cause = _("With side = {side}, a coordinate is not uniform from edge to edge.", side=call.side)
        yield Suspicion(2 * min(chance.uniform(one[:, axis]) for axis in (0, 1)), "not uniform", cause)
    # With a fixed seed the calls repeat each other, which the other check reports.
    points = points[:1] if np.array_equal(points[0], points[1]) else points
    strips = [np.bincount(_bins(points[..., axis], 25).ravel(), minlength=25) for axis in (0, 1)]
    cause = _("Some strips of the square get more than their share of the points.")
    yield Suspicion(chance.frequency(strips, points[..., 0].size, 1 / 25)[0], "not uniform", cause)
    cause = _("Each coordinate is uniform, but the two depend on each other. Draw them separately.")
    yield Suspicion(_joint(points[..., 0], points[..., 1]), "coordinates not independent", cause)
    cause = _(
        "The coordinates are spread too evenly, or too few values occur. Draw real numbers, independently."
    )
    folded = np.abs(2 * points[0] - 1)
    columns = [*points[0].T, *points[-1].T, *folded.T, folded.ravel()]
    yield Suspicion(len(columns) * min(map(_crowding, columns)), "points on a pattern", cause)
    cause = _("Within a run, some parts of the square get more than their share of the points.")
    uneven = [chance.uneven(_tallies(points, count), np.full(count**2, count**-2.0)) for count in (2, 4, 8)]
    yield Suspicion(len(uneven) * min(uneven), "biased within a run", cause)
    cause = _("Within a run, the points are spread over the square more evenly than independent ones are.")
    even = [chance.too_even(_tallies(points, count)) for count in (2, 3, 4, 8)]
    yield Suspicion(len(even) * min(even), "shares too even", cause)


def draws_independently(runs: Sequence[Run]) -> Iterator[Suspicion]:
    """Each test must also fail when judged by the points' own law, which need not be uniform."""
    points = _on_unit_square(runs)
    near, by_luck = (np.mean(np.abs(points[0] - np.roll(points[1], lag, 0)) < 1e-5) for lag in (0, 1))
    odds = chance.excess(round(near * 2 * POINTS), 2 * POINTS, min(max(3e-5, by_luck), 0.999))
    yield Suspicion(odds, "fixed seed", _(FIXED_SEED))
    cause = _("A point depends on the one before it.")
    pairs = [_dependence(points[:, ::2, a], points[:, 1::2, b]) for a in (0, 1) for b in (0, 1)]
    yield Suspicion(4 * min(pairs), "points not independent", cause)
    cause = _("The same points come again within one run. Draw each point afresh.")
    cells = _cells(points, 4096)
    repeats = [chance.repeats(run, 4096**2) for run in cells]
    # Points on a coarse grid come again in other runs too.
    is_coarse = near < 0.9 and np.isin(cells[0], cells[1]).mean() > 0.05
    yield Suspicion(1.0 if is_coarse else len(repeats) * min(repeats), "draws repeat", cause)


def _dependence(first: Array, second: Array) -> float:
    cells = np.bincount((_bins(first, 4) * 4 + _bins(second, 4)).ravel(), minlength=16).reshape(4, 4)
    own_law = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / first.size**2
    return max(_joint(first, second), chance.frequency(cells, first.size, own_law)[0])

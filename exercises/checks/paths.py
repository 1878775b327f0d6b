"""Comparing a path with the expected one, and saying where it first departs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.checks import Array, Call, Wrong, as_array, close, side_by_side, tolerance
from grader.i18n import N_, _

# No short case has so many updates or samples, so a first fault past here shows only in a long run.
LATE = 20
NO_LIMIT = N_(
    "The rule is the same however long the run. Look for a limit, a reset, a narrow type or a late test."
)
_PLOTTED = 40  # entries after the first wrong one
_ONE_ARRAY = N_(
    "All entries after the first are equal. If you change one array in place, the list holds it many times."
)
_TRUNCATED = N_(
    "The entries are cut to whole numbers. Is the array made from an int? Then it holds only ints."
)


def same_path(call: Call, value: Any, expected: Array) -> None:
    path = read_path(value, expected[0], len(expected) - 1)
    if (wrong := differing(path, expected)).any():
        raise departure(path, expected, int(wrong.argmax()))


def turning_points(n: int) -> tuple[int, int, int]:
    """In a long run of n updates: the last in which it moves, the last in which it rests, and the last of waking."""
    return n * 12 // 25, n - 55, n - 11


def same_waking_path(call: Call, value: Any, expected: Array) -> None:
    """For a long run without noise, which rests very near the root at 0 until large steps drive it away.

    Those steps magnify rounding too, so from then on an entry may instead be the right multiple of the one before.
    """
    path = read_path(value, expected[0], len(expected) - 1)
    moving, waking, woken = turning_points(len(path) - 1)
    scaled = np.array(expected)
    scaled[waking + 1 :] *= path[waking:-1] / expected[waking:-1]
    if (wrong := differing(path, expected) & differing(path, scaled)).any():
        raise departure(path, expected, int(wrong.argmax()))
    if np.abs(path[woken]).max() < np.abs(path[moving]).max() / 100:
        cause = _(
            "The path rests very near the root, until the large steps from update {k} on should drive it away. "
            "Yours stays there. Make every update, however small, and use step(k) as it is.",
            k=waking + 1,
        )
        raise Wrong("stays at rest", cause)


def differing(path: Array, expected: Array) -> NDArray[np.bool_]:
    """For each entry, whether it is off by more than rounding can add up to."""
    errors = np.abs(path - expected).reshape(len(path), -1).max(axis=1)
    # Sizes so far only, so that a later large value excuses no earlier error.
    sizes = np.maximum.accumulate(np.abs(expected).reshape(len(path), -1).max(axis=1))
    off: NDArray[np.bool_] = ~(errors <= 5 * tolerance(sizes))
    return off


def departure(path: Array, expected: Array, k: int) -> Wrong:
    """The verdict on a path whose first wrong update is the k-th. `expected` may end after that one."""
    shown = slice(max(0, k - 2), min(k + 2, len(expected)))
    coordinate = int(np.nan_to_num(abs(path[k] - expected[k]), nan=np.inf).argmax())
    plotted = slice(k + _PLOTTED)
    yours_plotted, expected_plotted = (
        [float(y) if np.isfinite(y) else None for y in rows.reshape(len(rows), -1)[:, coordinate]]
        for rows in (path[plotted], expected[plotted])
    )
    expected_plotted += [None] * (len(yours_plotted) - len(expected_plotted))
    return Wrong(
        *_explain(path, expected, k),
        evidence=side_by_side(path[shown], expected[shown], cut=k > 2),
        exhibit={"kind": "paths", "yours": yours_plotted, "expected": expected_plotted},
    )


def _explain(path: Array, expected: Array, k: int) -> tuple[str, str]:
    """The name and cause of a fault that needs no knowledge of the algorithm."""
    moved, move = path[k] - path[k - 1], expected[k] - expected[k - 1]
    if not np.isfinite(moved).all():
        return "not finite", _("Update {k} gives a value that is not a finite number.", k=k)
    if len(path) == len(expected) > 2 and close(path[1:], expected[:-1]):
        return "one update behind", _(
            "The start is there twice. Is each entry stored before its update is made?"
        )
    if (
        k == 1
        and 3 < len(path) == len(expected)
        and (path[k:] == path[-1]).all()
        and close(path[-1], expected[-1])
    ):
        return "one array repeated", _(_ONE_ARRAY)
    if k + 1 < len(path) and (path[k:] == path[k - 1]).all():
        if k == 1 and np.abs(move).max() > 1e-3:
            return "never moves", _(
                "In this call the path never leaves its start. Follow the first update to what is stored."
            )
        if k > LATE or np.abs(np.diff(expected[: k + 1], axis=0)[-2:]).min() < 1e-3:
            return "stops early", _(
                "The path stands still from update {k} on. Make every update, however small.", k=k
            )
    if (path[: k + 1] == np.trunc(expected[: k + 1])).all() and (path == np.trunc(path)).all():
        return "integer array", _(_TRUNCATED)
    if k > LATE:
        return "wrong in a long run", f"{_('Update {k} is the first that goes wrong.', k=k)}\n{_(NO_LIMIT)}"
    if not path[k:].any():
        return "entries not filled", _(
            "From update {k} on the entries are 0, as if never filled in. Is every iterate stored, up to the last?",
            k=k,
        )
    ratio = float(np.vdot(moved, move) / np.vdot(move, move))
    if np.abs(np.diff(expected, axis=0)).max() < 1e-4 and ratio > 10:
        return "floor on the step", _(
            "The step size is tiny here, but your update is not. Use step(k) as it is."
        )
    # An entry of 0 may never have been filled.
    if ratio > 1.5 and path[k].any() and close(moved, np.round(ratio) * move):
        return "wrong update", _("Update {k} moves {ratio:.4g} times as far as it should.", k=k, ratio=ratio)
    return "wrong update", _(
        "Update {k} is the first that goes wrong. Work it out by hand, and compare.", k=k
    )


def read_path(value: Any, w1: Any, n: int) -> Array:
    """The returned path, once its length and its start are right."""
    path, point = as_array(value), np.shape(w1)
    if path.shape == point:
        raise Wrong("only the last iterate", _("It returned a single point. Return the whole path."))
    if path.ndim == 0:
        raise Wrong("wrong shape", _("It returned a single number. Return the whole path."))
    if len(path) != n + 1 and path.size == len(path) * np.size(w1) and path.shape[1:] in (point, (1,), ()):
        counted = _(
            "The path has {yours} entries, and should have {expected}.", yours=len(path), expected=n + 1
        )
        if len(path) == n and not close(path[0], w1):
            raise Wrong("start left out", f"{counted}\n{_('It should begin with the start itself.')}")
        if len(path) > n + 1:
            raise Wrong(
                "too many updates",
                f"{counted}\n{_('Count the updates that your loop makes, and the entries that you store outside it.')}",
            )
        if LATE < len(path) < n and not close(path[0], w1):
            cause = _("Its beginning is missing. Keep every iterate, however long the run.")
            raise Wrong("beginning lost", f"{counted}\n{cause}")
        if LATE < len(path) < n:
            cause = _("Make every update, however long the run, and even if the path has stopped moving.")
            raise Wrong("stops early", f"{counted}\n{cause}")
        raise Wrong(
            "too few updates",
            f"{counted}\n{_('Does your loop end early, start late, or not store each iterate?')}",
        )
    if np.size(w1) > 1 and path.shape == ((n + 1) * np.size(w1),):
        raise Wrong(
            "path flattened",
            _("The iterates are run together in one flat array. Each needs a row of its own."),
        )
    path = as_array(path, (n + 1, *point))
    if close(path[0], w1):
        return path
    evidence = side_by_side(path[:1], [w1])
    if path.any() and (path == path[0]).all():
        raise Wrong("one array repeated", _(_ONE_ARRAY), evidence=evidence)
    if n > 1 and path[0].any() and (path[0] == path[-1]).all():
        cause = _(
            "The first entry is the last iterate. An array that you store and then change in place changes there too."
        )
        raise Wrong("start overwritten", cause, evidence=evidence)
    if (path[0] == np.trunc(w1)).all():
        raise Wrong("integer array", _(_TRUNCATED), evidence=evidence)
    raise Wrong(
        "wrong start", _("The first entry of the path should be the start itself."), evidence=evidence
    )

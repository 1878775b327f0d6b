"""Checking a path against itself: each move, from where the path really was, must be what the rule asks for.

When one is not, each known mistake is tried in turn, to see whether it explains the whole path.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exercises.callbacks import Stages, Step
from exercises.checks.setups import (
    CHANGING_STEPS,
    CONSTANT_STEPS,
    LongSetup,
    Maker,
    changing_step_examples,
    constant_step_examples,
    long_examples,
    setups,
    vector_examples,
)
from grader.checks import Array, Call, Check, Wrong, as_array, close, exact, long_run, side_by_side, tolerance
from grader.i18n import N_, _

LONG_RUN = N_("Stays right over a long run")
# No short case has so many updates or samples, so a first fault past here shows only in a long run.
LATE = 20
NO_LIMIT = N_(
    "The rule is the same however long the run. Look for a limit, a reset, a narrow type or a late test."
)


@dataclass(frozen=True)
class Updates:
    """All the updates of a path at once, one a row, as they should be or as some mistake would have them."""

    w: Array  # where each update starts
    moved: Array  # how far it really went: w_k - w_{k+1}
    k: Array  # the argument of its step size
    turn: Array  # which random value it uses, from 0
    alter: Callable[[Array], Array] = np.asarray  # what is done to the step size

    def size(self, step: Step | Stages) -> Array:
        return self.alter(step.at(self.k)).reshape(-1, *[1] * (self.w.ndim - 1))

    def take(self, values: Array) -> Array:
        return np.take(values, self.turn.astype(int), axis=0, mode="wrap")


# A mistake's name, its cause, and the moves that it would make.
Suspect = tuple[str, str, Array]


@dataclass(frozen=True)
class PathRule:
    """Judges a path. `moves(call, updates)` is what each w_k - w_{k+1} should be."""

    moves: Callable[[Call, Updates], Array]
    suspects: Callable[[Call, Updates], Iterable[Suspect]] = lambda call, updates: ()
    length: Callable[[Call], int] = lambda call: call.n
    start: str = "w1"
    unexplained: str = N_("Update {k} is the first that goes wrong. Work it out by hand, and compare.")

    def __call__(self, call: Call, value: Any) -> None:
        path = read_path(value, call.arguments[self.start], self.length(call))
        k = np.arange(1.0, len(path))
        updates = Updates(path[:-1], path[:-1] - path[1:], k, k - 1)
        moves = self.moves(call, updates)
        wrong = _disagree(updates, moves)
        if not wrong.any():
            return
        first = int(wrong.argmax())
        mistake, cause = self._explain(call, updates, moves, first)
        expected = self._continue(call, updates, path, first)
        shown = slice(max(0, first - 1), first + 3)
        coordinate = int(np.nan_to_num(abs(path - expected)[first + 1], nan=np.inf).argmax())
        yours_plotted, expected_plotted = (
            [float(y) if np.isfinite(y) else None for y in rows.reshape(len(rows), -1)[:, coordinate]]
            for rows in (path[: len(expected)], expected)
        )
        raise Wrong(
            mistake,
            cause,
            evidence=side_by_side(path[shown], expected[shown], cut=first > 1),
            exhibit={"kind": "paths", "yours": yours_plotted, "expected": expected_plotted},
        )

    def through_a_rest(self, call: Call, value: Any) -> None:
        """Judge a LongSetup's run. A path that stays at the root is right update by update, so it must also wake."""
        self(call, value)
        path = read_path(value, call.arguments[self.start], self.length(call))
        moving, waking, woken = LongSetup.turning_points(len(path) - 1)
        if np.abs(path[woken]).max() < np.abs(path[moving]).max() / 100:
            cause = _(
                "The path rests very near the root, until the large steps from update {k} on should drive it away. "
                "Yours stays there. Make every update, however small, and use step(k) as it is.",
                k=waking + 1,
            )
            raise Wrong("stays at rest", cause)

    def _continue(self, call: Call, updates: Updates, path: Array, first: int) -> Array:
        """The path with its first few wrong updates put right, one after another."""
        mended = path.copy()
        for index in range(first, min(first + 12, len(path) - 1)):
            moves = self.moves(call, replace(updates, w=mended[:-1]))
            mended[index + 1] = mended[index] - moves[index]
        mended[first + 13 :] = np.nan
        return mended

    def _explain(self, call: Call, updates: Updates, moves: Array, first: int) -> tuple[str, str]:
        if not np.isfinite(updates.moved[first]).all():
            return "not finite", _("Update {k} gives a value that is not a finite number.", k=first + 1)
        if not updates.moved[first:].any() and first + 1 < len(moves):
            if first == 0 and np.abs(moves[0]).max() > 1e-3:
                return "never moves", _("The path never leaves its start. Is the new iterate stored?")
            cause = _(
                "The path stands still from update {k} on. Make every update, however small.", k=first + 1
            )
            return "stops early", cause
        ends = updates.w - updates.moved
        if (ends == np.trunc(ends)).all() and (np.abs(updates.moved - moves) < 2).all():
            return "integer array", _(_TRUNCATED)
        variants = (
            (name, cause, self.moves(call, variant)) for name, cause, variant in _variants(updates, first)
        )
        for group in (self.suspects(call, updates), variants):
            for mistake, cause, its_moves in group:
                if not _disagree(updates, its_moves).any():
                    return mistake, cause
        if first >= LATE:
            late = _("Update {k} is the first that goes wrong.", k=first + 1)
            return "wrong in a long run", f"{late}\n{_(NO_LIMIT)}"
        ratio = float(np.vdot(updates.moved[first], moves[first]) / np.vdot(moves[first], moves[first]))
        if len(moves) - first > 1 and ratio > 1 and close(updates.moved, ratio * moves):
            return "step too large", _(
                "Every update moves {ratio:.4g} times as far as it should.", ratio=ratio
            )
        if np.abs(moves).max() < 1e-4 and ratio > 10:
            return "floor on the step", _(
                "The step size is tiny here, but yours is not. Use step(k) as it is."
            )
        return "wrong update", _(self.unexplained, k=first + 1)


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
            raise Wrong("start left out", f"{counted} {_('It should begin with the start itself.')}")
        if len(path) > n + 1:
            raise Wrong("too many updates", f"{counted} {_('Count the updates that your loop makes.')}")
        if LATE < len(path) < n and not close(path[0], w1):
            cause = _("Its beginning is missing. Keep every iterate, however long the run.")
            raise Wrong("beginning lost", f"{counted} {cause}")
        if LATE < len(path) < n:
            cause = _("Make every update, however long the run, and even if the path has stopped moving.")
            raise Wrong("stops early", f"{counted} {cause}")
        raise Wrong("too few updates", f"{counted} {_('Does your loop end early, or start late?')}")
    path = as_array(path, (n + 1, *point))
    if close(path[0], w1):
        return path
    evidence = side_by_side(path[:1], [w1])
    if point and (path == path[0]).all():
        cause = _("All entries are the same. If you change one array in place, the list holds it many times.")
        raise Wrong("one array repeated", cause, evidence=evidence)
    if (path[0] == np.trunc(w1)).all():
        raise Wrong("integer array", _(_TRUNCATED), evidence=evidence)
    raise Wrong(
        "wrong start", _("The first entry of the path should be the start itself."), evidence=evidence
    )


_TRUNCATED = N_("The entries are cut to whole numbers. An array made from an int holds only ints.")


def _disagree(updates: Updates, moves: Array) -> Array:
    """For each update, whether it is off."""
    errors = np.abs(updates.moved - moves).reshape(len(moves), -1).max(axis=1)
    # Sizes so far only, so that a later wild value excuses no earlier one.
    sizes = np.maximum(np.abs(updates.w), np.abs(moves)).reshape(len(moves), -1).max(axis=1)
    off: Array = ~(errors <= 2 * tolerance(np.maximum.accumulate(sizes)))
    return off


def _variants(updates: Updates, first: int) -> Iterator[tuple[str, str, Updates]]:
    """Mistakes that any of the algorithms can have."""
    k, turn = updates.k, updates.turn
    yield (
        "wrong sign",
        _("Each update moves the right distance the wrong way."),
        replace(updates, alter=np.negative),
    )
    cause = _("Your first update used the step size for k = {k}. k starts at 1.", k=2)
    yield "k off by one", cause, replace(updates, k=k + 1)
    cause = _("Your first update used the step size for k = {k}. k starts at 1.", k=0)
    yield "k off by one", cause, replace(updates, k=k - 1)
    cause = _("Every update used the same step size. Does k go up with each update?")
    yield "stale k", cause, replace(updates, k=np.ones_like(k))
    yield "stale k", cause, replace(updates, k=np.full_like(k, len(k)))
    cause = _("Your updates use a step size of their own, and not the one that was passed in.")
    yield "step ignored", cause, replace(updates, alter=lambda size: 1 / k)
    yield "step ignored", cause, replace(updates, alter=np.ones_like)
    cause = _("Each update moves twice as far as it should. The half in the loss cancels a 2.")
    yield "doubled gradient", cause, replace(updates, alter=lambda size: 2 * size)
    cause = _("Your step size never exceeds 1. Use step(k) as it is.")
    yield "cap on the step", cause, replace(updates, alter=lambda size: np.minimum(size, 1))
    cause = _("Every update used the first random value. Each needs a new one.")
    yield "drawn once", cause, replace(updates, turn=0 * turn)
    cause = _("Your first update used the second random value, so the first was lost.")
    yield "first sample dropped", cause, replace(updates, turn=turn + 1)
    cause = _("Your code takes two random values for each update. Take one, and keep it in a variable.")
    yield "drawn twice", cause, replace(updates, turn=2 * turn)
    yield "drawn twice", cause, replace(updates, turn=2 * turn + 1)
    if first > 0:
        cause = _("Every update is worked out at the start, and not at the latest iterate.")
        yield "stale iterate", cause, replace(updates, w=np.broadcast_to(updates.w[0], updates.w.shape))


def path_checks(rule: PathRule, make: Maker, worked: Sequence[Call] = ()) -> list[Check]:
    """The public checks of a function that returns a path. `worked` are examples of its own."""
    return [
        exact(
            N_("Follows the update rule with a constant step size"),
            rule,
            setups(CONSTANT_STEPS, [0]).map(make),
            examples=[*map(make, constant_step_examples())],
            count=2,
        ),
        exact(
            N_("Uses the right step size in each update, however large or small"),
            rule,
            setups(CHANGING_STEPS, [0]).map(make),
            examples=[*map(make, changing_step_examples()), *(c for c in worked if np.ndim(c.w1) == 0)],
            count=2,
        ),
        exact(
            N_("Works on vectors, and leaves its arguments as they were"),
            rule,
            setups(CHANGING_STEPS, [2, 3, 5]).map(make),
            examples=[*map(make, vector_examples()), *(c for c in worked if np.ndim(c.w1) == 1)],
            count=2,
        ),
        long_run(LONG_RUN, rule.through_a_rest, [*map(make, long_examples())]),
    ]

"""Public checks of beyond.py."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from exercises.callbacks import Step
from exercises.checks.mean import LONG_SAMPLES, MANY, PAIRS, TRIPLE, are_running_means
from exercises.checks.paths import LONG_RUN, PathRule, Suspect, Updates
from exercises.checks.setups import CHANGING_STEPS, LONG, LongSetup, Setup, setups
from grader.checks import Array, Call, exact, long_run
from grader.i18n import N_, _


def walk_case(setup: Setup) -> Call:
    """A walk on a row of states, which starts again in the middle whenever it steps off an end."""
    transitions, state = [], setup.d // 2
    for step in setup.rng.choice([-1, 1], setup.n).tolist():
        following = state + step if 0 <= state + step < setup.d else None
        transitions.append((state, float(step), following))
        state = setup.d // 2 if following is None else following
    return Call(transitions=transitions, v1=setup.w1, gamma=0.9, step=setup.step)


def td_moves(call: Call, u: Updates, gamma: float | None = None) -> Array:
    """Each transition picks one state to move, and weighs the values against its reward."""
    left, weights = np.zeros((2, *u.w.shape))
    for k, (state, _reward, following) in enumerate(call.transitions):
        left[k, state] = weights[k, state] = 1
        if following is not None:
            weights[k, following] -= call.gamma if gamma is None else gamma
    errors = (weights * u.w).sum(axis=1) - [reward for _state, reward, _following in call.transitions]
    moves: Array = u.size(call.step) * left * errors[:, None]
    return moves


def td_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    yield "no discount", _("The value of the next state is not discounted."), td_moves(call, u, 1.0)
    yield "no bootstrapping", _("The target leaves out the value of the next state."), td_moves(call, u, 0.0)


TD_RULE = PathRule(td_moves, td_suspects, length=lambda call: len(call.transitions), start="v1")

td_zero = [
    exact(
        N_("Moves the value of each state that the walk leaves"),
        TD_RULE,
        setups(CHANGING_STEPS, [3, 5], longest=20).map(walk_case),
        examples=[
            Call(
                transitions=[(1, 0.5, 0), (0, 2.0, 0), (0, 1.0, None)],
                v1=TRIPLE,
                gamma=0.5,
                step=Step(1, 1, 1),
            )
        ],
    ),
    long_run(LONG_RUN, TD_RULE, [walk_case(LongSetup(LONG, d=3))]),
]


def quantile_case(setup: Setup) -> Call:
    # The offset keeps samples clear of the path, where rounding would decide the comparison.
    samples = setup.samples(setup.n) + setup.rng.uniform(0.001, 0.009)
    return Call(samples=samples, q=0.3, w1=setup.w1, step=setup.step)


def quantile_moves(call: Call, u: Updates) -> Array:
    moves: Array = u.size(call.step) * np.where(u.take(call.samples) > u.w, -call.q, 1 - call.q)
    return moves


def quantile_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    other = Call(**{**call.arguments, "q": 1 - call.q})
    yield "wrong tail", _("This path looks for the quantile 1 - q."), quantile_moves(other, u)


QUANTILE_RULE = PathRule(quantile_moves, quantile_suspects, length=lambda call: len(call.samples))

running_quantile = [
    exact(
        N_("Steps up or down, as each sample lies above or below"),
        QUANTILE_RULE,
        setups(CHANGING_STEPS, [0], longest=20).map(quantile_case),
        examples=[
            Call(samples=np.array([2, 4, 3.2]), q=0.9, w1=w1, step=Step(1, 1, 1)) for w1 in (3, 2, 2 - 1e-9)
        ],
    ),
    long_run(LONG_RUN, QUANTILE_RULE, [quantile_case(LongSetup(LONG))]),
]


def averages_the_path(call: Call, value: Any) -> None:
    are_running_means(call.path, value)


polyak_average = [
    exact(
        N_("Averages the path so far, at each step"),
        averages_the_path,
        setups(CHANGING_STEPS, [0, 2, 3]).map(lambda setup: Call(path=setup.samples(setup.n))),
        examples=[Call(path=path) for path in (TRIPLE, PAIRS, PAIRS[:2], MANY)],
    ),
    long_run(LONG_RUN, averages_the_path, [Call(path=path) for path in LONG_SAMPLES]),
]

"""Public checks of robbins_monro.py."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exercises.callbacks import Cubic, Curve, Observe, Stages, Step, Tape
from exercises.checks.paths import PathRule, Suspect, Updates, path_checks
from exercises.checks.setups import Setup
from grader.checks import Array, Call
from grader.i18n import _


def noiseless(curve: Curve | Cubic) -> Observe:
    return Observe(curve, Tape(np.zeros(1)))


def observed(call: Call, u: Updates) -> Array:
    values: Array = call.observe.curve(u.w) + u.take(call.observe.noise.values)
    return values


def root_case(setup: Setup) -> Call:
    return Call(observe=setup.observe(), w1=setup.w1, step=setup.step, n=setup.n)


robbins_monro = path_checks(
    PathRule(lambda call, u: u.size(call.step) * observed(call, u)),
    root_case,
    worked=[
        Call(observe=noiseless(Curve(10)), w1=20, step=Step(0.5), n=3),
        Call(observe=noiseless(Curve(1, slope=0, bend=1)), w1=3, step=Step(1, 0, 1), n=10),
    ],
)


def level_case(setup: Setup) -> Call:
    level = 0 if setup.at_rest else setup.numbers()
    return Call(observe=setup.observe(), c=level, w1=setup.w1, step=setup.step, n=setup.n)


def level_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    size, seen = u.size(call.step), observed(call, u)
    yield "level ignored", _("This path looks for g(w) = 0. Where does c come in?"), size * seen
    yield "level added", _("This path looks for g(w) = -c."), size * (seen + call.c)
    cause = _("c is not multiplied by the step size. Check your brackets.")
    yield "missing brackets", cause, size * seen - call.c
    yield "missing brackets", cause, size * seen + call.c


solve_level = path_checks(
    PathRule(lambda call, u: u.size(call.step) * (observed(call, u) - call.c), level_suspects), level_case
)


def mean_case(setup: Setup) -> Call:
    return Call(draw=setup.draw(), w1=setup.w1, step=setup.step, n=setup.n)


def mean_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    cause = _("A sample alone is not an observation of g(w). What is g(w), with the sample in place of E[X]?")
    yield "sample taken for the observation", cause, u.size(call.step) * u.take(call.draw.values)


mean_by_rm = path_checks(
    PathRule(lambda call, u: u.size(call.step) * (u.w - u.take(call.draw.values)), mean_suspects), mean_case
)


def projected_case(setup: Setup) -> Call:
    """The first two observations push past both bounds, unless the steps are tiny."""
    observe = setup.observe()
    if not setup.at_rest:
        observe.noise.values[0] += 60 * setup.size
        observe.noise.values[1] -= 200 * setup.size
    low, high = float(np.min(setup.w1)) - 2.5 * setup.size, float(np.max(setup.w1)) + 3.5 * setup.size
    if setup.d > 1:
        # Meanwhile one coordinate stays inside.
        observe.noise.values[0, 0] = 0.5 - observe.curve(setup.w1)[0]
    return Call(observe=observe, w1=setup.w1, step=setup.step, n=setup.n, low=low, high=high)


def held_moves(call: Call, u: Updates) -> Array:
    """A move can go only as far as the bounds leave room."""
    room: Array = np.clip(u.size(call.step) * observed(call, u), u.w - call.high, u.w - call.low)
    return room


def projected_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    free, ends = u.size(call.step) * observed(call, u), u.w - u.moved
    yield "not clipped", _("The path leaves [low, high]."), free
    cause = _("The path keeps to one of the bounds only.")
    yield "one bound only", cause, np.minimum(free, u.w - call.low)
    yield "one bound only", cause, np.maximum(free, u.w - call.high)
    if ((ends < call.low - 1e-6) | (ends > call.high + 1e-6)).any():
        yield (
            "not clipped",
            _("The path leaves [low, high]. Clip each new iterate before you store it."),
            u.moved,
        )
    unclipped = u.w.copy()
    for k in range(1, len(unclipped)):
        unclipped[k] = (unclipped - u.size(call.step) * observed(call, replace(u, w=unclipped)))[k - 1]
    unclipped -= u.size(call.step) * observed(call, replace(u, w=unclipped))
    cause = _("You clip what you store, but go on from the iterate as it was before clipping.")
    yield "clipped afterwards", cause, u.w - np.clip(unclipped, call.low, call.high)


projected_rm = path_checks(
    PathRule(held_moves, projected_suspects),
    projected_case,
    worked=[
        Call(observe=noiseless(Cubic()), w1=0, step=Step(1, 0, 1), n=12, low=0, high=3),
        Call(observe=noiseless(Curve(4)), w1=-1, step=Step(0.5), n=2, low=-2, high=0),
        Call(
            observe=noiseless(Curve(np.array([-9.0, 9.0]))),
            w1=np.zeros(2),
            step=Step(0.5),
            n=1,
            low=-1,
            high=1,
        ),
    ],
)


def smaller(step: Step | Stages) -> Step | Stages:
    def shrunk(formula: Step) -> Step:
        return Step(round(0.6 * formula.scale, 15), formula.shift + 2, formula.power)

    if isinstance(step, Stages):
        return replace(step, formulas=tuple(map(shrunk, step.formulas)))
    return shrunk(step)


def dvoretzky_case(setup: Setup) -> Call:
    w1 = 0.0 if setup.at_rest else setup.w1
    return Call(noise=setup.noise(), w1=w1, alpha=setup.step, beta=smaller(setup.step), n=setup.n)


def dvoretzky_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    alpha, beta, noise = u.size(call.alpha), u.size(call.beta), u.take(call.noise.values)
    yield "alpha and beta swapped", _("alpha and beta have changed places."), beta * u.w - alpha * noise
    cause = _("One step size does the work of both. alpha shrinks w, and beta scales the noise.")
    yield "one step size for both", cause, alpha * (u.w - noise)
    yield "one step size for both", cause, beta * (u.w - noise)
    yield "noise subtracted", _("The noise enters with the wrong sign."), alpha * u.w + beta * noise
    cause = _("alpha(k) is the share of w that is lost, not the share that is kept.")
    yield "alpha for 1 - alpha", cause, (1 - alpha) * u.w - beta * noise


dvoretzky = path_checks(
    PathRule(
        lambda call, u: u.size(call.alpha) * u.w - u.size(call.beta) * u.take(call.noise.values),
        dvoretzky_suspects,
    ),
    dvoretzky_case,
)

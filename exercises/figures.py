"""The lessons' figures. Your results are drawn in colour, and what the theory predicts in dashes or grey.

A figure's parameters are named after the exercises that it needs, and receive those functions. They may run
in another process, so they are given only data and the callbacks of callbacks.py, and each call gets a
generator of its own. Labels are formulas, never words, so one picture serves every language and needs no font.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import sympy as sp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.random import default_rng

from exercises.callbacks import Array, Cubic, Curve, Gradient, Observe, Step, Tape
from grader.checks import as_array

Answer: TypeAlias = Callable[..., Any]

# Told apart with any kind of colour vision.
COLOURS = BLUE, ORANGE, GREEN = "#0072b2", "#d55e00", "#009e73"
GREY = "#bbbbbb"
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}
BAND: dict[str, Any] = {"color": GREY, "alpha": 0.45, "linewidth": 0}
ONE_OVER_K = Step(1, power=1)


def running_mean(incremental_mean: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "$w_{k+1}$")
    k = np.arange(1, 201)
    spread = 2 * np.std(np.arange(1, 7)) / np.sqrt(k)
    axes.fill_between(k, 3.5 - spread, 3.5 + spread, label=r"$\pm 2\sigma/\sqrt{k}$", **BAND)
    for rolls, colour in zip(default_rng(3).integers(1, 7, (3, len(k))), COLOURS, strict=True):
        axes.plot(k, _read(incremental_mean(rolls.astype(float)), len(k)), color=colour)
    axes.axhline(3.5, label="$E[X]$", **THEORY)
    axes.set(xlim=(0, len(k)), ylim=(0.8, 6.2))
    axes.legend()
    return figure


def jumping_mean(estimate_mean: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "$w_k$")
    mean = np.repeat([0.0, 5.0], [1000, 500])
    samples = default_rng(1).normal(mean)
    for step, label, colour in (
        (Step(0.3), "0.3", GREEN),
        (Step(0.004), "0.004", ORANGE),
        (ONE_OVER_K, "1/k", BLUE),
    ):
        path = _read(estimate_mean(samples.copy(), 0.0, step), len(mean) + 1)
        _plot_path(axes, path, color=colour, label=rf"$\alpha_k = {label}$", linewidth=1.2)
    _plot_path(axes, mean, label="$E[X]$", **THEORY)
    axes.set(xlim=(0, len(mean)), ylim=(-2, 7))
    axes.legend(loc="upper left")
    return figure


def tracking(estimate_mean: Answer, tracking_step: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "$w_k$")
    mean = np.repeat([0.0, 5.0], [1000, 400])
    step = _tabulated(lambda k: _read(tracking_step(k)), len(mean))
    path = _read(estimate_mean(default_rng(1).normal(mean), 0.0, step), len(mean) + 1)
    allowed = np.sqrt(0.05)
    axes.fill_between([1200, len(mean)], 5 - allowed, 5 + allowed, label=r"$\pm\sqrt{0.05}$", **BAND)
    _plot_path(axes, path, color=BLUE, linewidth=1.2, label="$w_k$")
    _plot_path(axes, mean, label="$E[X]$", **THEORY)
    axes.set(xlim=(800, len(mean)), ylim=(-1.5, 6.5))
    axes.legend(loc="upper left")
    return figure


def tanh_root(robbins_monro: Answer) -> Figure:
    figure, (left, right) = _panels(2, "$k$", "$w_k$", share=False)
    g, n = Curve(root=1, slope=0, bend=1), 40
    path = _read(robbins_monro(Observe(g, Tape(np.zeros(1))), 3.0, ONE_OVER_K, n), n + 1)
    w = np.linspace(0, 3.5, 100)
    left.axhline(0, color=GREY, linewidth=1)
    left.plot(w, g(w), label=r"$g(w) = \tanh(w - 1)$", **THEORY)
    left.vlines(path, 0, g(path), color=BLUE, linewidth=0.6)
    left.plot(path, g(path), "o", color=BLUE, markersize=4)
    for k, iterate in enumerate(path[:3], start=1):
        left.annotate(f"$w_{k}$", (iterate, -0.13), ha="center")
    left.set(xlabel="$w$", ylabel="$g(w)$", xlim=(0, 3.5), ylim=(-0.9, 1.1))
    left.legend(loc="lower right")
    _plot_path(right, path, color=BLUE, marker="o", markersize=3)
    right.axhline(1, label="$w^*$", **THEORY)
    right.set(ylabel="$w_k$", ylim=(0.7, 3.2))
    right.legend()
    return figure


def cubic(robbins_monro: Answer, projected_rm: Answer) -> Figure:
    figure, (free, clipped) = _panels(2, "$k$", "$w_k$", share=False)
    n = 30
    for noise, colour in zip(default_rng(1).normal(size=(3, n)), COLOURS, strict=True):
        # Four updates show the escape. A few more would overflow.
        path = _read(robbins_monro(Observe(Cubic(), Tape(noise)), 0.0, ONE_OVER_K, 4), 5)
        _plot_path(free, path, color=colour, marker="o", markersize=4)
        path = _read(projected_rm(Observe(Cubic(), Tape(noise)), 0.0, ONE_OVER_K, n, 0.0, 3.0), n + 1)
        _plot_path(clipped, path, color=colour, marker="o", markersize=3)
    free.set_yscale("symlog", linthresh=10, linscale=2)
    free.set(
        title=r"$w_k \in \mathbb{R}$",
        xticks=range(1, 6),
        ylim=(-1e18, 1e9),
        yticks=[-1e18, -1e12, -1e6, 0, 1e6],
    )
    clipped.set(title=r"$w_k \in [0, 3]$", ylim=(-0.2, 3.2))
    for axes in (free, clipped):
        axes.axhline(np.cbrt(5), label=r"$w^* = \sqrt[3]{5}$", **THEORY)
    clipped.legend()
    return figure


def step_sizes(
    robbins_monro: Answer, too_fast_schedule: Answer, own_schedule: Answer, too_slow_schedule: Answer
) -> Figure:
    figure, panels = _panels(3, "$k$", "$w_k$")
    schedules = {
        "too_fast_schedule": too_fast_schedule,
        "own_schedule": own_schedule,
        "too_slow_schedule": too_slow_schedule,
    }
    n = 1000
    noises = default_rng(4).normal(0, 2, (3, n))
    for axes, (name, schedule) in zip(panels, schedules.items(), strict=True):
        step = _tabulated(_terms(schedule()), n)
        for noise, colour in zip(noises, COLOURS, strict=True):
            # With a slope of 1, a first step of 1 would erase the start and hide the stall.
            path = _read(robbins_monro(Observe(Curve(10, slope=0.7), Tape(noise)), 20.0, step, n), n + 1)
            _plot_path(axes, path, color=colour, linewidth=0.9)
        axes.set_title(name, family="monospace", size=10)
        axes.axhline(10, label="$w^*$", **THEORY)
    ends = [np.asarray(line.get_ydata())[-1] for axes in panels for line in axes.lines]
    near = [end for end in ends if abs(end - 10) < 50]
    panels[0].set(ylim=(min(near) - 1.5, max(near) + 1.5))
    panels[-1].legend()
    return figure


def error_and_distance(relative_error: Answer, relative_error_bound: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$|w - w^*|$", r"$\delta$")
    # The slope of this gradient falls from 4 at the optimum, 0, towards c = 1.
    gradient, w = Curve(root=0, slope=1, bend=3), np.geomspace(0.01, 100, 80)
    errors, bounds = [], []
    for point, noise in zip(w, default_rng(2).normal(size=len(w)), strict=True):
        true = gradient(point)
        errors.append(_read(relative_error(true + noise, true)))
        bounds.append(_read(relative_error_bound(true + noise, true, point, 0.0, 1.0)))
    axes.set(xscale="log", yscale="log", xlim=(0.008, 125), ylim=(3e-4, 5e2))
    axes.axhline(1, color=GREY, linewidth=1)
    axes.vlines(w, errors, bounds, color=GREY, linewidth=0.6)
    axes.plot(w, bounds, "v", color=ORANGE, markersize=4, label=r"$|\eta| \,/\, (c\,|w - w^*|)$")
    axes.plot(w, errors, "o", color=BLUE, markersize=4, label=r"$\delta$")
    axes.plot(w, np.sqrt(2 / np.pi) / w, label=r"$E|\eta| \,/\, (c\,|w - w^*|)$", **THEORY)
    axes.legend()
    return figure


def batch_sizes(sample_square: Answer, minibatch_gd: Answer, compare_batch_sizes: Answer) -> Figure:
    figure, (plane, curves) = _panels(2, "$k$", r"$\sqrt{E\,\Vert w_k - \bar{x} \Vert^2}$", share=False)
    sizes, n, start = [1, 5, 50], 30, (-20.0, 20.0)
    data = _read(sample_square(20.0, 100, default_rng(1)), 100, 2)
    plane.add_patch(Rectangle((-10, -10), 20, 20, fill=False, edgecolor=GREY))
    plane.plot(*data.T, ".", color=GREY, markersize=4)
    for m, colour in zip(sizes, COLOURS, strict=True):
        path = minibatch_gd(Gradient(), data.copy(), np.array(start), ONE_OVER_K, n, m, default_rng(m + 2))
        plane.plot(*_read(path, n + 1, 2).T, ".-", color=colour, linewidth=1, label=f"$m = {m}$")
    plane.plot(*data.mean(axis=0), "+", color="black", markersize=7, label=r"$\bar{x}$")
    plane.set(xlim=(-24, 12), ylim=(-12, 21), aspect="equal", xlabel="", ylabel="")
    plane.legend(loc="lower left", handlelength=1)

    runs = []
    for seed in range(40):
        distances = compare_batch_sizes(
            data.copy(), np.array(start), ONE_OVER_K, n, [*sizes], default_rng(seed)
        )
        runs.append([_read(distances[m], n + 1) for m in sizes])
    curves.set(yscale="log", ylim=(0.1, 50))
    updates = np.arange(1, n + 1)
    for m, typical, colour in zip(sizes, np.sqrt(np.mean(np.square(runs), axis=0)), COLOURS, strict=True):
        _plot_path(curves, typical, color=colour)
        (theory,) = curves.plot(updates + 1, np.sqrt(data.var(axis=0).sum() / (m * updates)), **THEORY)
    curves.legend([theory], [r"$\propto 1/\sqrt{k - 1}$"])
    return figure


def random_walk(td_zero: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "$v_k(s)$")
    states, n = 3, 3000
    transitions: list[tuple[int, float, int | None]] = []
    state = 1
    for move in default_rng(1).choice([-1, 1], n).tolist():
        inside = 0 <= state + move < states
        transitions.append((state, float(state + move == states), state + move if inside else None))
        state = state + move if inside else 1
    path = _read(td_zero(transitions, np.zeros(states), 1.0, Step(15, 150, 1)), n + 1, states)
    for state, colour in enumerate(COLOURS):
        _plot_path(axes, path[:, state], color=colour, linewidth=1.2, label=f"$s = {state}$")
        axes.axhline((state + 1) / (states + 1), **THEORY)
    axes.set(xlim=(0, n), ylim=(0, 1), yticks=[0, 0.25, 0.5, 0.75, 1])
    axes.legend(ncols=states, loc="upper right")
    return figure


def averaging(robbins_monro: Answer, polyak_average: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "")
    n = 1000
    observe = Observe(Curve(10), Tape(default_rng(2).normal(size=n)))
    path = _read(robbins_monro(observe, 11.0, Step(1, power=0.6), n), n + 1)
    k = np.arange(1, n + 2)
    axes.fill_between(k, 10 - 2 / np.sqrt(k), 10 + 2 / np.sqrt(k), label=r"$\pm 2/\sqrt{k}$", **BAND)
    _plot_path(axes, path, color=ORANGE, linewidth=0.8, label="$w_k$")
    _plot_path(axes, _read(polyak_average(path.copy()), n + 1), color=BLUE, linewidth=2, label=r"$\bar{w}_k$")
    axes.axhline(10, label="$w^*$", **THEORY)
    axes.set(xlim=(0, n), ylim=(9.3, 10.7))
    axes.legend(ncols=4)
    return figure


def error_floor(estimate_mean: Answer) -> Figure:
    figure, (axes,) = _panels(1, "$k$", "$e_k$")
    k = np.arange(1, 301)
    runs = default_rng(2).normal(size=(len(k), 200))  # each run is one coordinate of a point
    for step, label, colour, theory in (
        (Step(0.4), "0.4", GREEN, np.full(len(k), 0.4 / 1.6)),
        (Step(0.12), "0.12", ORANGE, np.full(len(k), 0.12 / 1.88)),
        (ONE_OVER_K, "1/k", BLUE, 1 / k),
    ):
        path = _read(estimate_mean(runs.copy(), np.full(200, 3.0), step), len(k) + 1, 200)
        axes.loglog(k, np.mean(path[1:] ** 2, axis=1), color=colour, label=rf"$\alpha_k = {label}$")
        axes.loglog(k, theory, **THEORY)
    axes.set(xlim=(1, len(k)), ylim=(2e-3, 12))
    axes.legend(loc="lower left")
    return figure


FIGURES: dict[str, Callable[..., Figure]] = {
    "running_mean": running_mean,
    "jumping_mean": jumping_mean,
    "tracking": tracking,
    "tanh_root": tanh_root,
    "cubic": cubic,
    "step_sizes": step_sizes,
    "error_and_distance": error_and_distance,
    "batch_sizes": batch_sizes,
    "random_walk": random_walk,
    "averaging": averaging,
    "error_floor": error_floor,
}


def _panels(count: int, xlabel: str, ylabel: str, *, share: bool = True) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8, 3.3), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=share, squeeze=False)[0])
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xlabel=xlabel, ylabel="" if share and axes is not panels[0] else ylabel)
    return figure, panels


def _plot_path(axes: Axes, path: Array, **style: Any) -> None:
    axes.plot(np.arange(1, len(path) + 1), path, **style)


def _terms(schedule: Any) -> Callable[[int], Any]:
    """A formula in k as a function. It is evaluated in floating point, since exact terms can be enormous."""
    formula = sp.sympify(schedule, strict=True)
    return lambda k: formula.evalf(subs=dict.fromkeys(formula.free_symbols, k))


def _tabulated(step: Callable[[int], Any], n: int) -> Callable[[int], float]:
    """The first n step sizes, as a function of k that can be sent to another process."""
    return np.array([0, *(float(step(k)) for k in range(1, n + 1)), 0]).item


def _read(result: Any, *shape: int) -> Array:
    """A result as floats of this shape, from any form that the checks accept."""
    return as_array(
        _plain(islice(result, math.prod(shape) + 1) if isinstance(result, Iterator) else result), shape
    )


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | deque | islice):
        return [_plain(item) for item in value]
    return np.asarray(value, float) if isinstance(value, np.ndarray | Real) else value

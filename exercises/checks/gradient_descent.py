"""Public checks of gradient_descent.py."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from exercises.callbacks import Identity, Step
from exercises.checks import comparison, square
from exercises.checks.paths import LONG_RUN, PathRule, Suspect, Updates, path_checks
from exercises.checks.sampling import GRADIENT_AT_MEAN, LONG_DRAWS, epoch_suspect, sampling_checks
from exercises.checks.setups import CHANGING_STEPS, LONG, NUMBERS, VECTORS, Setup, setups
from grader.checks import Array, Call, Rng, Wrong, as_array, close, exact, expect, long_run, show, statistical
from grader.i18n import N_, _

U, V = np.array([3.0, -4.0]), np.array([8.0, 8.0])


def loss_case(setup: Setup) -> Call:
    return Call(w=setup.w1, x=setup.numbers())


def is_the_slope(call: Call, value: Any) -> None:
    """For a quadratic, the slope across any interval is the derivative at its middle."""
    slope = (np.square(call.w + 1 - call.x) / 2 - np.square(call.w - 1 - call.x) / 2) / 2
    suspects = [
        ("wrong sign", -slope, _("That is the gradient in x. Differentiate in w.")),
        ("doubled gradient", 2 * slope, _("That is twice the gradient. The half in the loss cancels a 2.")),
        (
            "halved gradient",
            slope / 2,
            _("That is half the gradient. Differentiating a square brings down a 2."),
        ),
        ("loss for gradient", slope**2 / 2, _("That is the loss itself, not its gradient.")),
    ]
    expect(value, slope, scale=1.0, suspects=suspects)


squared_loss_grad = [
    exact(
        N_("Is the slope of the loss, for numbers"),
        is_the_slope,
        NUMBERS.map(loss_case),
        examples=[Call(w=8, x=3), Call(w=-1.5, x=2.0), Call(w=2.0, x=2.0)],
    ),
    exact(
        N_("Is the slope of the loss, for vectors"),
        is_the_slope,
        VECTORS.map(loss_case),
        examples=[Call(w=U, x=V), Call(w=U[:1], x=V[:1])],
    ),
]


def descent_case(setup: Setup) -> Call:
    return Call(true_grad=setup.curve(), w1=setup.w1, step=setup.step, n=setup.n)


gradient_descent = path_checks(
    PathRule(lambda call, u: u.size(call.step) * call.true_grad(u.w)),
    descent_case,
    worked=[Call(true_grad=Identity(), w1=U, step=Step(0.25), n=2)],
)


def sgd_case(setup: Setup) -> Call:
    return Call(grad=setup.gradient(), draw=setup.draw(), w1=setup.w1, step=setup.step, n=setup.n)


def sgd_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    size, x = u.size(call.step), u.take(call.draw.values)
    cause = _("This path is for the squared loss. Use the grad that is passed in.")
    yield "grad ignored", cause, size * (u.w - x)
    yield "arguments swapped", _("grad takes w first, and then the sample."), size * call.grad(x, u.w)


sgd = path_checks(
    PathRule(lambda call, u: u.size(call.step) * call.grad(u.w, u.take(call.draw.values)), sgd_suspects),
    sgd_case,
)


def batch_case(setup: Setup) -> Call:
    return Call(grad=setup.gradient(), data=setup.data(), w1=setup.w1, step=setup.step, n=setup.n)


def row_moves(call: Call, u: Updates) -> Array:
    """The move that each row of data would make by itself, along axis 1."""
    moves: Array = u.size(call.step)[:, None] * call.grad(u.w[:, None], call.data)
    return moves


def batch_suspects(call: Call, u: Updates) -> Iterator[Suspect]:
    size, moves, centre = u.size(call.step), row_moves(call, u), np.average(call.data, axis=0)
    yield "sum for mean", _("You add the gradients up. Take their mean."), moves.sum(axis=1)
    yield "gradient at the mean", _(GRADIENT_AT_MEAN), size * call.grad(u.w, centre)
    cause = _("This path is for the squared loss. Use the grad that is passed in.")
    yield "grad ignored", cause, size * (u.w - centre)
    if len(call.data) > 1:
        yield "row left out", _("The first row of data is left out."), moves[:, 1:].mean(axis=1)
        yield "row left out", _("The last row of data is left out."), moves[:, :-1].mean(axis=1)
        means = (moves[0].cumsum(axis=0).T / np.arange(1, len(call.data) + 1)).T
        count = 1 + int(np.abs(means - u.moved[0]).reshape(len(means), -1).max(axis=1).argmin())
        cause = _("Only the first {count} of the {rows} rows of data are used.", count=count, rows=len(means))
        yield "row left out", cause, moves[:, :count].mean(axis=1)
        yield epoch_suspect(call, u, 1, [range(len(call.data))])
    if moves.ndim == 3:
        cause = _("You average over the coordinates as well as the rows. Which axis holds the rows?")
        yield "wrong axis", cause, np.broadcast_to(moves.mean(axis=(1, 2))[:, None], u.w.shape)


batch_gd = path_checks(
    PathRule(lambda call, u: np.average(row_moves(call, u), axis=1), batch_suspects),
    batch_case,
    worked=[
        *(batch_case(Setup(2, Step(0.5), d, rows=LONG)) for d in (0, 2)),
        # The other long runs have rows that are all alike.
        batch_case(Setup(550, Step(0.05, 1, 0.3), rows=3)),
    ],
)


def on_data_case(setup: Setup) -> Call:
    return Call(**batch_case(setup).arguments, rng=setup.generator())


def minibatch_case(setup: Setup) -> Call:
    """Across the cases, m is 1, N and sizes between."""
    m = 1 if setup.size > 1 else min(setup.rows, 2 + (setup.n + 1) % 2)
    return Call(**batch_case(setup).arguments, m=m, rng=setup.generator())


sgd_on_data = sampling_checks(on_data_case, m=None, updates=150)
minibatch_gd = sampling_checks(minibatch_case, m=2, updates=60)


def error_case(setup: Setup) -> Call:
    return Call(noisy=setup.numbers(), true=setup.numbers())


def bound_case(setup: Setup) -> Call:
    w_star = setup.w1 + setup.numbers()
    return Call(**error_case(setup).arguments, w=setup.w1, w_star=w_star, c=setup.n / 4)


def length(vector: Any, power: float = 2) -> float:
    return float(np.sum(np.abs(vector) ** power) ** (1 / power))


def measures_the_error(call: Call, value: Any, unit: Any, suspects: list[tuple[str, float, str]]) -> None:
    """The answer says how many times the length of `unit` goes into the length of the error."""
    yours, error = float(as_array(value, ())), call.noisy - call.true
    if close(yours * length(unit) / (length(error) or length(unit)), 1.0 if length(error) else 0.0):
        return
    evidence = _(
        "You returned {yours}. The error has length {error}, and is measured in units of {unit}.",
        yours=show(yours),
        error=show(length(error)),
        unit=show(length(unit)),
    )
    if yours < 0:
        raise Wrong("signed error", _("A length is never negative."), evidence=evidence)
    general = [
        ("squared lengths", (length(error) / length(unit)) ** 2, _("You compare squared lengths.")),
        (
            "wrong norm",
            length(error, 1) / length(unit, 1),
            _("Use the Euclidean length, not a sum of sizes."),
        ),
        ("absolute error", length(error), _("That is the length of the error alone.")),
        (
            "difference of lengths",
            abs(length(call.noisy) - length(call.true)) / length(unit),
            _("Take the length of the difference, not the difference of the lengths."),
        ),
    ]
    for mistake, result, cause in (*suspects, *general):
        if yours and close(yours, result):
            raise Wrong(mistake, cause, evidence=evidence)
    raise Wrong("wrong value", _("Compare your code with the docstring, term by term."), evidence=evidence)


def relative_to_true(call: Call, value: Any) -> None:
    by_noisy = length(call.noisy - call.true) / (length(call.noisy) or 1)
    cause = _("The error is relative to the true gradient, not to the noisy one.")
    measures_the_error(call, value, call.true, [("relative to the noisy gradient", by_noisy, cause)])


def relative_to_distance(call: Call, value: Any) -> None:
    gap = call.w - call.w_star
    without_c = length(call.noisy - call.true) / length(gap)
    suspects = [
        ("c left out", without_c, _("Where does c come in?")),
        ("missing brackets", without_c * call.c, _("You multiply by c. Check your brackets.")),
        (
            "missing brackets",
            without_c * length(gap) ** 2 / call.c,
            _("You multiply by the distance. Check your brackets."),
        ),
    ]
    measures_the_error(call, value, call.c * gap, suspects)


GRADIENTS = [(7, 4), (1.0, -4.0), (-9.0, -2.0), (2.0, 2.0), (0.0, 3.0), (3.0, 1e-5), (1.000005, 1.0)]

relative_error = [
    exact(
        N_("Is right for numbers"),
        relative_to_true,
        NUMBERS.map(error_case),
        examples=[Call(noisy=noisy, true=true) for noisy, true in GRADIENTS],
    ),
    exact(
        N_("Is right for vectors"),
        relative_to_true,
        VECTORS.map(error_case),
        examples=[Call(noisy=V, true=U), Call(noisy=U, true=np.array([0.0, 2.0]))],
    ),
]

relative_error_bound = [
    exact(
        N_("Is right for numbers"),
        relative_to_distance,
        NUMBERS.map(bound_case),
        examples=[Call(noisy=a, true=b, w=1, w_star=1 - b * 1.5, c=2.5) for a, b in GRADIENTS],
    ),
    exact(
        N_("Is right for vectors"),
        relative_to_distance,
        VECTORS.map(bound_case),
        examples=[
            Call(noisy=V, true=U, w=V, w_star=w_star, c=0.5) for w_star in (2 * U, np.array([8.0, 1.0]))
        ],
    ),
]

sample_square = [
    exact(
        N_("Gives n points inside the square"),
        square.lies_in_the_square,
        NUMBERS.map(lambda setup: Call(side=abs(setup.w1), n=setup.n, rng=setup.generator())),
        examples=[Call(side=side, n=n, rng=Rng(n)) for side, n in [(20, 100), (3, 1), (0.5, 2), (5, 200)]],
        weight=0,
    ),
    statistical(N_("Fills the square evenly"), square.fills_the_square, square.many_points, weight=2),
    statistical(
        N_("Draws independently, point by point and run by run"),
        square.draws_independently,
        square.many_points,
    ),
]


def comparison_case(setup: Setup) -> Call:
    sizes = [size for size in (1, 4, 2) if size <= setup.rows]
    return Call(
        data=setup.data(), w1=setup.w1, step=setup.step, n=setup.n, sizes=sizes, rng=setup.generator()
    )


compare_batch_sizes = [
    exact(
        N_("Gives the distances of a mini-batch path, for each size"),
        comparison.some_batches_give,
        setups(CHANGING_STEPS | st.just(Step(0.3)), [2, 3], longest=5).map(comparison_case),
        examples=[
            comparison_case(Setup(3, Step(1, 1, 1), d=2)),
            comparison_case(Setup(2, Step(2.5, 0, 1), d=3, rows=5)),
            comparison_case(Setup(1, Step(0.25), d=1, rows=2)),
        ],
        count=2,
        weight=2,
    ),
    statistical(
        N_("Draws its batches fairly and afresh"), comparison.draws_fair_batches, comparison.telltale_runs
    ),
    long_run(LONG_RUN, comparison.shrinks_with_each_step, [comparison.long_case()]),
    statistical(LONG_DRAWS, comparison.draws_fairly_at_length, comparison.long_telltale_runs, long_run=True),
]

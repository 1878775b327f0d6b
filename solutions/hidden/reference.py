"""Comparing a student's function with the reference, on inputs that they have never seen."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from exercises.callbacks import Step
from exercises.checks.setups import CHANGING_STEPS, Maker, Setup, setups
from grader.checks import Call, Check, Run, Suspicion, as_array, chance, exact, expect, statistical
from grader.i18n import N_, _

COPIES = 200


def like(
    reference: Callable[..., Any],
    make: Maker,
    dimensions: Sequence[int] = (0, 2, 4),
    read: Callable[[Any], Any] = lambda value: value,
) -> Check:
    """`read` turns what either function returns into numbers."""

    def agrees(call: Call, value: Any) -> None:
        # Rounding adds up along a path, so the scale is generous.
        expected = as_array(read(call.result_of(reference)))
        expect(read(value), expected, scale=10 * max(1.0, np.abs(expected).max()))

    cases = setups(CHANGING_STEPS, list(dimensions), longest=40).map(make)
    return exact(N_("Agrees with the reference on new inputs"), agrees, cases, count=3)


def as_theory_promises(reference: Callable[..., Any], make: Callable[[Setup, Any], Call]) -> Check:
    """Bias and spread over many runs. `make(setup, noise)` must make the last iterate linear in the noise.

    Each coordinate of one long vector is a run of its own. With normal noise the last iterate is normal, and
    the reference's answers to no noise and to each unit impulse give its mean and variance.
    """
    n = 8

    def call_with(noise: Any) -> Call:
        setup = Setup(n, Step(1, 1, 1), d=noise.shape[1], start=np.full(noise.shape[1], 5.0))
        return make(setup, noise)

    def has_the_promised_law(runs: Sequence[Run]) -> Iterator[Suspicion]:
        mean, *responses = call_with(np.eye(n, n + 1, 1)).result_of(reference)[-1]
        spread = np.linalg.norm(np.array(responses) - mean)
        scores = (as_array(runs[0].value, (n + 1, COPIES))[-1] - mean) / spread
        cause = _("Over many runs, your last iterate is biased.")
        yield Suspicion(chance.normal_mean(scores), "biased", cause)
        cause = _("Over many runs, your last iterate does not spread as the step sizes say it should.")
        yield Suspicion(chance.normal_spread(scores), "wrong spread", cause)

    return statistical(
        N_("Has the bias and spread that theory promises"),
        has_the_promised_law,
        lambda rng: [call_with(rng.normal(size=(n, COPIES)))],
        weight=0,
    )

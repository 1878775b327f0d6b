"""Public checks of mean.py."""

from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from exercises.callbacks import Step, measure_storage, tabulate, take_all, take_from_stream, take_in_turns
from exercises.checks.paths import LATE, LONG_RUN, NO_LIMIT, PathRule, path_checks
from exercises.checks.setups import LONG, LONG_VECTORS, NUMBERS, VECTORS, Setup, setups
from grader.checks import Array, Call, Wrong, as_array, close, exact, expect, long_run, side_by_side
from grader.i18n import N_, _

TRIPLE = np.array([2.0, 4.0, 9.5])
PAIRS = np.array([[1.0, 10.0], [2.0, 30.0], [6.5, 20.0]])
# Enough rows, some of them repeated or zero, to show a window, a set or a test of truth.
MANY = np.array([0.0, 3.0, 3.0, 0.0, *np.linspace(-20, 90, 116)])


def long_samples(count: int, d: int = 0) -> Array:
    """Samples that drift upwards, then equal the mean so far, so that it stands still, and then jump."""
    samples: Array = Setup(count, Step(1), d).samples(count)
    moving = count * 12 // 25
    samples[:moving].T[...] += np.arange(moving) // 100
    samples[moving:-30] = np.average(samples[:moving], axis=0)
    samples[-30:] += 20
    return samples


LONG_SAMPLES = long_samples(LONG), long_samples(LONG_VECTORS, d=2)


def starting_guess(yours: Array, scale: float) -> Array:
    """The answer, as a guess to be corrected. An entry that is not finite, or far too large for that, becomes 0."""
    return np.where(np.abs(yours) <= 100 * scale, yours, 0.0)


def samples_case(setup: Setup) -> Call:
    return Call(samples=setup.samples(setup.n))


def balances_the_samples(call: Call, value: Any) -> None:
    """The deviations from a mean add up to nothing."""
    samples, yours = call.samples, as_array(value)
    if samples.ndim == 2 and yours.size != samples.shape[1] and yours.shape in ((), samples.shape[:1]):
        raise Wrong("wrong axis", _("Each row is one sample, so the mean has one entry for each column."))
    yours = as_array(yours, samples.shape[1:])
    count, scale = len(samples), np.abs(samples).max()
    guess = starting_guess(yours, scale)
    balanced = guess + (samples - guess).sum(axis=0) / count
    suspects = [
        ("not divided", balanced * count, _("That is the sum of the samples.")),
        (
            "wrong count",
            balanced * count / (count + 1),
            _("You divide by one more than the number of samples."),
        ),
        (
            "wrong count",
            balanced * count / max(count - 1, 1),
            _("You divide by one less than the number of samples."),
        ),
    ]
    if count > len(MANY):
        cause = _("There are {count} samples here. Each counts equally, however many there are.", count=count)
        suspects.append(("wrong for many samples", yours, cause))
    expect(yours, balanced, scale=scale, suspects=suspects)


batch_mean = [
    exact(
        N_("Averages numbers"),
        balances_the_samples,
        NUMBERS.map(samples_case),
        examples=[
            Call(samples=samples) for samples in (TRIPLE, TRIPLE[:1], TRIPLE * 1e-6, MANY, LONG_SAMPLES[0])
        ],
    ),
    exact(
        N_("Averages the rows of an array"),
        balances_the_samples,
        VECTORS.map(samples_case),
        examples=[
            Call(samples=samples)
            for samples in (PAIRS, PAIRS[:2], PAIRS[:1], PAIRS[:, :1], long_samples(LONG, d=2))
        ],
    ),
]


def update_case(setup: Setup) -> Call:
    return Call(w=setup.w1, x=setup.numbers(), k=setup.n)


def adds_one_sample(call: Call, value: Any) -> None:
    """A mean times its count is a total, and the total must grow by just the new sample."""
    w, x, k = call.w, call.x, call.k
    yours = as_array(value, np.shape(w))
    scale = max(np.abs(w).max(), np.abs(x).max())
    guess = starting_guess(yours, scale)
    added = k * guess - (k - 1) * w
    right = guess + (x - added) / k
    change = (right - w) * k
    counted = _("You weigh the new sample as one of {count}. k already counts it: there are {k} samples.")
    suspects = [
        ("k off by one", w + change / (k + 1), counted.format(count=k + 1, k=k)),
        ("k off by one", w + change / max(k - 1, 1), counted.format(count=k - 1, k=k)),
        ("wrong sign", w - change / k, _("Your mean moves away from the new sample.")),
        (
            "equal weights",
            w + change / 2,
            _("The old mean stands for k - 1 samples, and the new sample for one."),
        ),
    ]
    expect(yours, right, scale=scale, suspects=suspects)


update_mean = [
    exact(
        N_("Adds one number to a mean"),
        adds_one_sample,
        NUMBERS.map(update_case),
        examples=[
            Call(w=w, x=x, k=k)
            for w, x, k in [(3, 10, 4), (70.0, 2.5, 1), (0.0, 5.0, 2), (5.0, 0.0, 3), (0.0, 9.0, 200_000)]
        ],
    ),
    exact(
        N_("Adds one vector to a mean, and leaves its arguments as they were"),
        adds_one_sample,
        VECTORS.map(update_case),
        examples=[Call(w=PAIRS[0], x=PAIRS[1], k=k) for k in (3, 1, 200_000)],
    ),
]


def are_running_means(samples: Any, value: Any) -> None:
    """Each mean times its count is a total, and each total must grow by just the next sample."""
    samples, yours = np.asarray(samples, float), as_array(value)
    if yours.ndim and len(yours) != len(samples):
        cause = _("There are {yours} means for {expected} samples.", yours=len(yours), expected=len(samples))
        raise Wrong("wrong number of means", cause)
    yours = as_array(yours, samples.shape)
    counts = np.arange(1, len(samples) + 1).reshape(-1, *[1] * (samples.ndim - 1))
    scale = np.abs(samples).max()
    guess = starting_guess(yours, scale)
    missing = samples - np.diff(guess * counts, axis=0, prepend=0)
    right = guess + np.cumsum(missing, axis=0) / counts
    if close(yours, right, scale):
        return
    first = next(index for index in range(len(samples)) if not close(yours[index], right[index], scale))
    shown = slice(max(0, first - 1), first + 3)
    evidence = side_by_side(yours[shown], right[shown], cut=first > 1)
    if close(yours, right * counts / (counts + 1), scale):
        cause = _("Your starting value is counted as if it were a sample.")
        raise Wrong("start counted as a sample", cause, evidence=evidence)
    if len(samples) > 1 and close(yours[1:], right[:-1], scale):
        raise Wrong("one sample behind", _("Each mean leaves out the latest sample."), evidence=evidence)
    cause = _("The mean after sample {k} is the first that is wrong.", k=first + 1)
    if first >= LATE:
        raise Wrong("wrong in a long run", f"{cause}\n{_(NO_LIMIT)}", evidence=evidence)
    raise Wrong("wrong update", cause, evidence=evidence)


def yields_each_mean(call: Call, value: Any) -> None:
    if not (isinstance(value, dict) and value.keys() == {"then", "now"}):
        raise Wrong("not an iterator", _("It should return an iterator. Is there a yield in the function?"))
    are_running_means(call.samples, value["then"])
    if not np.array_equal(as_array(value["then"]), as_array(value["now"])):
        cause = _(
            "A mean changed after it was yielded. Make a new array for each one, and change none in place."
        )
        raise Wrong("one array repeated", cause)


def keeps_up_with_a_stream(call: Call, value: Any) -> None:
    if call.driver is take_from_stream:
        are_running_means(call.samples[:-1], value)
    elif not as_array(value, ()) < 0.5:
        cause = _(
            "Its memory grows with every sample. The mean so far and a count are all that you need to keep."
        )
        raise Wrong("stores the samples", cause)


def keeps_iterators_apart(call: Call, value: Any) -> None:
    if not (isinstance(value, list) and len(value) == 4):
        raise Wrong("not an iterator", _("It should return an iterator. Is there a yield in the function?"))
    for samples, alone in zip((call.first, call.second), value[:2], strict=True):
        are_running_means(samples, alone)
    for name, samples, together in zip(call.arguments, (call.first, call.second), value[2:], strict=True):
        try:
            are_running_means(samples, together)
        except Wrong as wrong:
            cause = _(
                "Two iterators, one over first and one over second, took turns, and the means of {name} went wrong. "
                "Alone, each is right. Do they share a global variable, an attribute or a default argument?",
                name=name,
            )
            raise Wrong("iterators share state", cause, evidence=wrong.evidence) from None


def stays_right(call: Call, value: Any) -> None:
    (yields_each_mean if call.driver is take_all else keeps_up_with_a_stream)(call, value)


def in_turns(first: Any, second: Any) -> Call:
    return Call(first=first, second=second).through(take_in_turns)


def listed(samples: Any) -> Call:
    return Call(samples=samples).through(take_all)


def streamed(samples: Array) -> Call:
    return Call(samples=samples).through(take_from_stream)


incremental_mean = [
    exact(
        N_("Yields the mean after each number"),
        yields_each_mean,
        NUMBERS.map(lambda setup: listed(setup.samples(setup.n))),
        examples=[listed([2, 4, 9, 2]), listed((7.5,)), listed(MANY)],
    ),
    exact(
        N_("Yields a new array after each vector"),
        yields_each_mean,
        VECTORS.map(lambda setup: listed(setup.samples(setup.n))),
        examples=[listed(list(PAIRS))],
    ),
    exact(
        N_("Keeps up with an endless stream, and stores none of it"),
        keeps_up_with_a_stream,
        NUMBERS.map(lambda setup: streamed(setup.samples(setup.n + 1))),
        examples=[
            streamed(MANY[:5]),
            streamed(PAIRS),
            Call().through(partial(measure_storage, count=40, size=2000)),
        ],
        count=2,
    ),
    exact(
        N_("Keeps two iterators apart when both are in use"),
        keeps_iterators_apart,
        VECTORS.map(lambda setup: in_turns(setup.samples(setup.n + 2), setup.samples(setup.n))),
        examples=[in_turns([2, 4, 9, 1, 14], [100, 300]), in_turns(TRIPLE, TRIPLE), in_turns(PAIRS, -PAIRS)],
        count=1,
    ),
    long_run(LONG_RUN, stays_right, [streamed(LONG_SAMPLES[0]), listed(LONG_SAMPLES[1])]),
]


def estimate_case(setup: Setup) -> Call:
    return Call(samples=setup.samples(setup.n), w1=setup.w1, step=setup.step)


estimate_mean = path_checks(
    PathRule(
        lambda call, u: u.size(call.step) * (u.w - u.take(call.samples)),
        length=lambda call: len(call.samples),
    ),
    estimate_case,
)

FIRST_JUMP, LAST_JUMP, JUMP, PATIENCE, GOAL = 1000, 5000, 5.0, 200, 0.05
LAST_UPDATE = LAST_JUMP + PATIENCE - 1


def follows_a_jump(call: Call, value: Any) -> None:
    """The expected squared error is a squared bias and a variance, and both can be worked out exactly."""
    steps = as_array(value)
    if steps.shape != (LAST_UPDATE,):
        raise Wrong("wrong type", _("It should return one number, the step size of update k."))
    if not (usable := (steps > 0) & np.isfinite(steps)).all():
        k = int(usable.argmin()) + 1
        raise Wrong("step not positive", _("The step size for k = {k} is not a positive number.", k=k))
    variance, variances = 0.0, []
    for step in steps.tolist():
        variance = (1 - step) * (1 - step) * variance + step * step
        variances.append(variance)
    noise = np.array(variances[FIRST_JUMP + PATIENCE - 2 :])
    windows = np.lib.stride_tricks.sliding_window_view(1 - steps[FIRST_JUMP - 1 :], PATIENCE)
    lag = (JUMP * windows.prod(axis=1)) ** 2
    worst = int(np.nan_to_num(lag + noise, nan=np.inf).argmax())
    if (lag + noise)[worst] < GOAL:
        return
    evidence = _(
        "With a jump at update {k}, the expected squared error is {error:.4g}: "
        "{lag:.3g} from lag, and {noise:.3g} from noise.",
        k=FIRST_JUMP + worst,
        error=(lag + noise)[worst],
        lag=lag[worst],
        noise=noise[worst],
    )
    if lag[worst] > noise[worst] and steps[FIRST_JUMP - 1 + worst] < 1:
        raise Wrong("steps too small", _("By then your steps are too small to catch up."), evidence=evidence)
    raise Wrong("steps too large", _("Your steps are so large that the estimate jitters."), evidence=evidence)


tracking_step = [
    exact(
        N_("Follows a jump, whenever it comes"),
        follows_a_jump,
        st.just(Call().through(partial(tabulate, last=LAST_UPDATE))),
    )
]

"""Comparing running means with the expected ones, however they were taken from the student's function."""

from typing import Any

import numpy as np

from exercises.checks.paths import LATE, NO_LIMIT
from grader.checks import Call, Wrong, as_array, close, side_by_side, tolerance
from grader.i18n import N_, _

_NO_ITERATOR = N_("It should return an iterator. Is there a yield in the function?")


def same_means(call: Call, value: Any, expected: Any) -> None:
    yours, expected = as_array(value), as_array(expected)
    if yours.ndim and len(yours) != len(expected):
        cause = _("There are {yours} means for {expected} samples.", yours=len(yours), expected=len(expected))
        raise Wrong(
            "wrong number of means", f"{cause}\n{_('Each sample, from the first on, should give one.')}"
        )
    yours = as_array(yours, expected.shape)
    scale = max(np.abs(samples).max() for samples in call.arguments.values())
    agrees = np.abs(yours - expected).reshape(len(yours), -1).max(axis=1) <= tolerance(scale)
    if agrees.all():
        return
    first = int(agrees.argmin())
    shown = slice(max(0, first - 1), first + 3)
    evidence = side_by_side(yours[shown], expected[shown], cut=first > 1)
    if len(yours) > 1 and close(yours[1:], expected[:-1], scale):
        raise Wrong("one sample behind", _("Each mean leaves out the latest sample."), evidence=evidence)
    cause = _("The mean after sample {k} is the first that is wrong.", k=first + 1)
    if first >= LATE:
        raise Wrong("wrong in a long run", f"{cause}\n{_(NO_LIMIT)}", evidence=evidence)
    raise Wrong("wrong update", cause, evidence=evidence)


def same_means_yielded(call: Call, value: Any, expected: Any) -> None:
    """Compare the means that `take_all` or `take_from_stream` collected."""
    if not isinstance(expected, dict):
        same_means(call, value, expected)
        return
    if not (isinstance(value, dict) and value.keys() == expected.keys()):
        raise Wrong("not an iterator", _(_NO_ITERATOR))
    same_means(call, value["then"], expected["then"])
    if not np.array_equal(as_array(value["then"]), as_array(value["now"])):
        cause = _(
            "A mean changed after it was yielded. Make a new array for each one, and change none in place."
        )
        raise Wrong("one array repeated", cause)


def same_means_in_turns(call: Call, value: Any, expected: Any) -> None:
    """Compare the means that `take_in_turns` collected."""
    if not (isinstance(value, list) and len(value) == 4):
        raise Wrong("not an iterator", _(_NO_ITERATOR))
    for alone, means in zip(value[:2], expected[:2], strict=True):
        same_means(call, alone, means)
    for name, together, means in zip(call.arguments, value[2:], expected[2:], strict=True):
        try:
            same_means(call, together, means)
        except Wrong as wrong:
            cause = _(
                "Two iterators, one over first and one over second, took turns, and the means of {name} went wrong. "
                "Alone, each is right. Do they share a global variable, an attribute or a default argument?",
                name=name,
            )
            raise Wrong("iterators share state", cause, evidence=wrong.evidence) from None


def stores_nothing(call: Call, share_of_samples_kept: Any) -> None:
    if not as_array(share_of_samples_kept, ()) < 0.5:
        cause = _(
            "Its memory grows with every sample. The mean so far and a count are all that you need to keep."
        )
        raise Wrong("stores the samples", cause)

"""Comparing a result that is one number or one vector."""

from typing import Any

import numpy as np

from exercises.checks.paths import LATE
from grader.checks import Call, Wrong, as_array, expect, side_by_side
from grader.i18n import _


def same_point(call: Call, value: Any, expected: Any) -> None:
    """The result may cancel to nearly zero, so rounding is measured against w and x."""
    expect(value, expected, scale=np.abs([call.w, call.x]).max())


def same_mean(call: Call, value: Any, expected: Any) -> None:
    try:
        expect(value, expected, scale=np.abs(call.samples).max())
    except Wrong as wrong:
        if wrong.mistake != "wrong value" or (count := len(call.samples)) < 10 * LATE:
            raise
        cause = _("There are {count} samples here. Each counts equally, however many there are.", count=count)
        raise Wrong("wrong for many samples", cause, evidence=wrong.evidence) from None


def same_length(call: Call, value: Any, expected: Any) -> None:
    if (yours := as_array(value, ())) < 0:
        raise Wrong(
            "signed error", _("A length is never negative."), evidence=side_by_side([yours], [expected])
        )
    try:
        expect(yours, expected)
    except Wrong as wrong:
        # The cases with ordinary lengths come first, so those were right, which earns half.
        if np.abs(call.true).max() > 1e-4:
            raise
        cause = _(
            "The denominator is tiny here, but it is not zero. Does a guard against zero change your result?"
        )
        raise Wrong("guarded denominator", cause, evidence=wrong.evidence, credit=0.5) from None

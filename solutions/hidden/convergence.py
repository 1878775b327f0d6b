"""Hidden checks for convergence.py. The public ones already decide every exercise but the last."""

from collections import Counter

from exercises.checks.convergence import CONDITIONS, SET_UPS, failures_by_set_up
from grader.checks import Wrong, symbolic
from grader.i18n import N_, _
from solutions import convergence

REMINDERS = {
    "slope": N_(
        "Look again at the slope condition. It needs two fixed positive bounds that hold at every w, "
        "which is more than g increasing, or the loss being strictly convex."
    ),
    "sum": N_("Look again at the sums of the steps. Compare each with a series that you know."),
    "squares": N_("Look again at the sums of the squared steps. Compare each with a series that you know."),
    "unbiased": N_("Look again at the mean of the noise. It must be 0 given all that was drawn before."),
    "variance": N_(
        "Look again at the size of the noise. It may be large, but one finite bound must serve for every k."
    ),
}


def names_the_failures(answer: object) -> None:
    given, expected = failures_by_set_up(answer), failures_by_set_up(convergence.broken_conditions())
    wrong = [letter for letter in SET_UPS if given[letter] != expected[letter]]
    if not wrong:
        return
    misjudged = Counter(name for letter in wrong for name in given[letter] ^ expected[letter])
    worst = max(CONDITIONS, key=lambda name: misjudged[name])
    # Credit starts above what the best blanket answer gets right.
    by_luck = max(Counter(expected.values()).values())
    raise Wrong(
        f"{worst} condition misjudged",
        _(REMINDERS[worst]),
        evidence=_("These set-ups are not right yet: {letters}.", letters=", ".join(wrong)),
        credit=max(0.0, 1 - len(wrong) / (len(SET_UPS) - by_luck)),
    )


broken_conditions = [symbolic(N_("Names the conditions that fail"), names_the_failures)]

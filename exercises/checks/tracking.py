"""Whether a step size lets an estimate follow a mean that jumps."""

from typing import Any

import numpy as np

from grader.checks import Call, Wrong, as_array
from grader.i18n import _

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
        "{lag:.4g} from lag, and {noise:.4g} from noise.",
        k=FIRST_JUMP + worst,
        error=(lag + noise)[worst],
        lag=lag[worst],
        noise=noise[worst],
    )
    if lag[worst] > noise[worst] and steps[FIRST_JUMP - 1 + worst] < 1:
        raise Wrong("steps too small", _("By then your steps are too small to catch up."), evidence=evidence)
    raise Wrong("steps too large", _("Your steps are so large that the estimate jitters."), evidence=evidence)

"""The shortcuts that callbacks take in long runs give the values that feedback describes."""

import numpy as np
import pytest

from exercises.callbacks import Curve, Observe, Stages, Step, Tape
from grader.run.calls import Misuse

STAGES = Stages((Step(1, 0, 1), Step(0.3), Step(2, 1, 1), Step(12, 0, 1)), (2, 3, 4))


@pytest.mark.parametrize("kind", [int, float, np.int64, lambda k: np.array([k])])
def test_each_stage_has_its_own_formula(kind):
    sizes = [STAGES(kind(k)) for k in range(-1, 7)]
    assert sizes == pytest.approx([2, 2, 1, 0.5, 0.3, 0.4, 2.4, 2])


def test_stages_take_one_k_at_a_time():
    with pytest.raises(Misuse):
        STAGES(np.arange(1, 4))


@pytest.mark.parametrize(
    "curve", [Curve(0.0), Curve(1.0), Curve(0.0, slope=2), Curve(0.0, bend=1), Curve(0.0, coupling=1)]
)
@pytest.mark.parametrize("w", [[1.0, 3.0], np.array([1.0, 3.0])])
def test_an_observation_is_the_curve_plus_noise(curve, w):
    noise = np.array([[0.5, -2.0]])
    assert Observe(curve, Tape(noise))(w).tolist() == (curve(w) + noise[0]).tolist()

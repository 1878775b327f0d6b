"""Hidden checks of beyond.py."""

from exercises.checks.beyond import quantile_case, walk_case
from grader.checks import Call
from solutions import beyond as reference
from solutions.hidden.reference import like

td_zero = [like(reference.td_zero, walk_case, (3, 7))]
running_quantile = [like(reference.running_quantile, quantile_case, (0,))]
polyak_average = [like(reference.polyak_average, lambda setup: Call(path=setup.samples(setup.n)))]

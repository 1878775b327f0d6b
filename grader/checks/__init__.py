"""What a course needs to write its exercises. docs/adding-an-exercise.md shows how."""

from grader.catalogue import Answer, mistake, right
from grader.checks import chance
from grader.checks.declaring import exercise
from grader.checks.derived import agrees
from grader.checks.kinds import Check, Run, Suspicion, exact, generators, long_run, statistical, symbolic
from grader.checks.slips import Slip
from grader.checks.values import Array, as_array, close, expect, matches, side_by_side, tolerance
from grader.checks.verdicts import Undecided, Wrong
from grader.run.calls import After, Call, Rng
from grader.run.display import show
from grader.run.wire import Opaque

__all__ = [
    "After",
    "Answer",
    "Array",
    "Call",
    "Check",
    "Opaque",
    "Rng",
    "Run",
    "Slip",
    "Suspicion",
    "Undecided",
    "Wrong",
    "agrees",
    "as_array",
    "chance",
    "close",
    "exact",
    "exercise",
    "expect",
    "generators",
    "long_run",
    "matches",
    "mistake",
    "right",
    "show",
    "side_by_side",
    "statistical",
    "symbolic",
    "tolerance",
]

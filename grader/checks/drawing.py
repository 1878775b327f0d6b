"""Drawing and shrinking cases with Hypothesis."""

import warnings
from collections.abc import Callable
from contextlib import suppress

import hypothesis
from hypothesis import HealthCheck, Phase
from hypothesis.internal.conjecture import providers
from hypothesis.strategies import SearchStrategy

from grader.errors import MachineError
from grader.run.calls import Call

MAX_SHRINKS = 60

# Hypothesis mixes in constants from whatever local code is imported. Cases would then depend on more than the
# seed, and carry numbers from the solutions.
if "is_local_module_file" not in vars(providers):
    raise MachineError(
        f"Hypothesis {hypothesis.__version__} has no is_local_module_file, which the grader replaces so that "
        'cases depend only on the seed. Run: pip install "hypothesis<6.180"'
    )
vars(providers)["is_local_module_file"] = lambda path: False


class _Enough(BaseException):
    pass


class _Fails(Exception):
    pass


def draw_cases(cases: SearchStrategy[Call], seed: int, count: int) -> list[Call]:
    drawn: list[Call] = []
    _explore(cases, seed, count, drawn.append)
    # The first is always the strategy's simplest, which is too special to show much.
    return drawn[1:] or drawn


def shrink(cases: SearchStrategy[Call], seed: int, count: int, fails: Callable[[Call], bool]) -> None:
    """Try ever smaller failing cases. The last for which `fails` held is the smallest."""
    tries = 0

    def attempt(call: Call) -> None:
        nonlocal tries
        tries += 1
        if tries > MAX_SHRINKS:
            raise _Enough
        if fails(call):
            raise _Fails

    with suppress(_Enough, _Fails, hypothesis.errors.Flaky):
        _explore(cases, seed, count, attempt)


def _explore(cases: SearchStrategy[Call], seed: int, count: int, visit: Callable[[Call], None]) -> None:
    def explore(call: Call) -> None:
        visit(call)

    settings = hypothesis.settings(
        max_examples=count + 1,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    with warnings.catch_warnings():
        # After gc.freeze(), Hypothesis cannot see that it holds on to its own generator.
        warnings.filterwarnings("ignore", ".*register_random", hypothesis.errors.HypothesisWarning)
        # Not as decorators: Hypothesis reads the function's source text each time, and would read them too.
        hypothesis.seed(seed)(settings(hypothesis.given(cases)(explore)))()

"""An exercise's checks together with this run's cases, which are the same for every student."""

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.checks import Call, Check
from grader.checks.kinds import Exact
from grader.course import Course, Exercise
from grader.errors import UserError, running_course_code
from grader.judge.declared import declaration

# Students' own runs always use the same cases, so that feedback changes only when their code does.
HOME_SEED = 0


@dataclass(frozen=True, eq=False)
class Trial:
    check: Check
    hidden: bool
    seed: int
    calls: Sequence[Call]
    request: bytes


@dataclass(frozen=True, eq=False)
class Plan:
    course: Course
    exercise: Exercise
    trials: Sequence[Trial]
    vocabulary: dict[str, Any]  # the names that a symbolic answer may use

    @property
    def provisional(self) -> bool:
        """Whether the public checks see only the answer's form."""
        return any(trial.check.provisional for trial in self.trials)

    @property
    def requests(self) -> list[bytes]:
        """All that is needed to replay the run's cases."""
        return [trial.request for trial in self.trials]


def derive_seed(seed: int, *labels: object) -> int:
    """A seed that tells nothing about the one that it comes from."""
    return int.from_bytes(hashlib.sha256(repr((seed, *labels)).encode()).digest()[:8])


def check_seed(seed: int, exercise: Exercise, index: int) -> int:
    """The seed of the exercise's check at this index, in a run with this seed."""
    return derive_seed(seed, exercise.id, index)


def make_request(seed: int, calls: Sequence[Call]) -> bytes:
    return pickle.dumps((derive_seed(seed, "globals"), list(calls)))


def make_plan(
    course: Course, exercise: Exercise, seed: int, *, hidden: bool, replay: Sequence[bytes] = ()
) -> Plan:
    """The public checks, and the hidden ones if asked. `replay` takes the `requests` of an earlier plan."""
    declared = declaration(course, exercise, secrets=hidden)
    if not declared.checks:
        raise UserError(
            f"{exercise.id} has no public check. Give its @exercise examples, cases or checks, "
            f"or put a list of checks named {exercise.name} in exercises/checks/{exercise.module}.py."
        )
    checks = [(check, False) for check in declared.checks]
    if hidden:
        checks += [(check, True) for check in declared.hidden]
    trials: list[Trial] = []
    for index, (check, is_hidden) in enumerate(checks):
        own_seed = check_seed(seed, exercise, index)
        if replay:
            request = replay[index]
            calls = pickle.loads(request)[1]
        elif twin := next((trial for trial in trials if trial.check.source == check.source), None):
            calls, request = twin.calls, twin.request
        else:
            calls, request = _draw(exercise, check, own_seed, with_spares=seed != HOME_SEED)
        trials.append(Trial(check, is_hidden, own_seed, calls, request))
    support = {name: course.load(f"exercises.{name}") for name in course.support}
    return Plan(course, exercise, trials, vars(support["notation"]) if "notation" in support else {})


def _draw(exercise: Exercise, check: Check, seed: int, *, with_spares: bool) -> tuple[list[Call], bytes]:
    """A check's calls, and the request that makes them."""
    name = f"The check {check.title!r} of {exercise.id}"
    with running_course_code(f"{name} cannot draw its cases"):
        calls = check.draw(seed)
    if not (isinstance(calls, list | tuple) and calls and all(isinstance(call, Call) for call in calls)):
        raise UserError(f"{name} needs at least one case, and each must be a Call(...).")
    if with_spares and isinstance(check, Exact):
        calls = [*calls, *check.spares]
    try:
        return calls, make_request(seed, calls)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise UserError(
            f"{name} has an argument that cannot be sent to student code ({error}). Pass plain data, or "
            "functions and objects from a module that course.toml lists under support."
        ) from error

"""An exercise's checks together with this run's cases, which are the same for every student."""

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from grader.checks import Call, Check
from grader.course import Course, Exercise
from grader.errors import UserError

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


def make_request(seed: int, calls: Sequence[Call]) -> bytes:
    return pickle.dumps((derive_seed(seed, "globals"), list(calls)))


def make_plan(
    course: Course, exercise: Exercise, seed: int, *, hidden: bool, replay: Sequence[bytes] = ()
) -> Plan:
    """The public checks, and the hidden ones if asked. `replay` takes the `requests` of an earlier plan."""
    checks = [(check, False) for check in _listed(course, "exercises.checks", exercise)]
    if not checks:
        raise UserError(f"exercises/checks/{exercise.module}.py has no list of checks named {exercise.name}.")
    if hidden:
        checks += [(check, True) for check in _listed(course, "solutions.hidden", exercise)]
    trials: list[Trial] = []
    for index, (check, is_hidden) in enumerate(checks):
        own_seed = derive_seed(seed, exercise.id, index)
        if replay:
            request = replay[index]
            calls = pickle.loads(request)[1]
        elif twin := next((trial for trial in trials if trial.check.source is check.source), None):
            calls, request = twin.calls, twin.request
        else:
            calls = check.draw(own_seed)
            request = make_request(own_seed, calls)
        trials.append(Trial(check, is_hidden, own_seed, calls, request))
    notation = vars(course.load("exercises.notation")) if "notation" in course.support else {}
    return Plan(course, exercise, trials, notation)


def _listed(course: Course, package: str, exercise: Exercise) -> list[Check]:
    if not course.root.joinpath(*package.split("."), f"{exercise.module}.py").exists():
        return []
    checks = getattr(course.load(f"{package}.{exercise.module}"), exercise.name, [])
    return checks if isinstance(checks, list) else []

"""An exercise's public checks as data: what a handout has in place of the solution and its `@exercise`.

The file is a compressed pickle, which only `grader handout` and `grader notebooks` write, and only the
student's own computer reads. It holds calls and results, and refers to judges by name.
"""

import io
import pickle
import pickletools
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from types import FunctionType
from typing import Any

from grader.checks import Call, Check
from grader.checks.derived import Derived, StoredResults
from grader.checks.kinds import Exact, Statistical
from grader.course import Exercise
from grader.errors import UserError


@dataclass(frozen=True)
class Recorded:
    """An experiment whose calls are already drawn. Those with the same number are the same."""

    number: int
    calls: list[Call] = field(compare=False)

    def __call__(self, rng: object) -> list[Call]:
        return self.calls


def stored_path(exercise: Exercise) -> PurePosixPath:
    """Where the file lies in exercises/."""
    return PurePosixPath("checks", f"{exercise.id}.cases")


def store(exercise: Exercise, checks: Sequence[Check], seeds: Sequence[int]) -> bytes:
    """Draw each check's cases from its seed. The same checks always give the same bytes."""
    stored: list[Check] = []
    for check, seed in zip(checks, seeds, strict=True):
        if isinstance(check, Exact):
            check = _with_cases_drawn(check, seed)
        elif isinstance(check, Statistical):
            first = [other.source for other in checks].index(check.source)
            check = replace(check, experiment=Recorded(first, check.draw(seeds[first])))
        stored.append(check)
    buffer = io.BytesIO()
    try:
        _PublicPickler(buffer).dump(stored)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            f"The public checks of {exercise.id} cannot go into a handout: {error}. Students run these checks, so "
            "define what they use at the top level of a module in exercises/, such as "
            f"exercises/checks/{exercise.module}.py. Or move the check to hidden=[...]."
        ) from error
    return zlib.compress(buffer.getvalue())


def load(content: bytes) -> list[Check]:
    return [
        replace(check, examples=[call for call, *_results in check.results.entries])
        if isinstance(check, Derived) and isinstance(check.results, StoredResults)
        else check
        for check in pickle.loads(zlib.decompress(content))
    ]


def strings_in(content: bytes) -> set[str]:
    """Every string in a stored file, which includes its messages and the names of the modules that it needs."""
    return {
        text for _code, text, _at in pickletools.genops(zlib.decompress(content)) if isinstance(text, str)
    }


def _with_cases_drawn(check: Exact, seed: int) -> Exact:
    """A stored case cannot be shrunk, so more are drawn, and the smallest come first."""
    drawn = replace(check, examples=(), count=2 * check.count).draw(seed)
    calls = [*check.examples, *sorted(drawn, key=lambda call: len(pickle.dumps(call)))]
    if not isinstance(check, Derived):
        return replace(check, examples=calls, cases=None)
    entries = [(call, check.results.expected(call), check.results.mistaken(call)) for call in calls]
    return replace(check, examples=(), cases=None, results=StoredResults(entries))


class _PublicPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        # Otherwise the bytes would depend on which equal objects happen to be the same object.
        self.fast = True

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            if "<" in value.__qualname__:
                raise pickle.PicklingError(f"{value.__module__} gives them a lambda or an inner function")
            if value.__module__.partition(".")[0] == "solutions":
                raise pickle.PicklingError(f"{value.__qualname__} is in {value.__module__}, which is secret")
        return NotImplemented

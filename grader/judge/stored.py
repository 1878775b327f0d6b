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
from typing import Any, Self

from grader.checks import Call, Check
from grader.checks.derived import Clues, Derived, StoredCase, StoredResults, Working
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


@dataclass(frozen=True)
class Packed:
    """A value that is unpickled only when this is called."""

    content: bytes
    modules: Sequence[str]  # that it needs, named here for `strings_in`

    @classmethod
    def of(cls, value: object) -> Self:
        modules: set[str] = set()
        return cls(zlib.compress(_pickled(value, modules)), sorted(modules))

    def __call__(self) -> Any:
        return pickle.loads(zlib.decompress(self.content))


def stored_path(exercise: Exercise) -> PurePosixPath:
    """Where the file lies in exercises/."""
    return PurePosixPath("checks", f"{exercise.id}.cases")


def store(exercise: Exercise, checks: Sequence[Check], seeds: Sequence[int]) -> bytes:
    """Draw each check's cases from its seed. The same checks always give the same bytes."""

    def drawn(check: Check, seed: int) -> Check:
        if isinstance(check, Statistical):
            first = [other.source for other in checks].index(check.source)
            return replace(check, experiment=Recorded(first, check.draw(seeds[first])))
        return _with_cases_drawn(check, seed) if isinstance(check, Exact) else check

    try:
        return zlib.compress(_pickled([*map(drawn, checks, seeds)]))
    except pickle.PicklingError as error:
        raise UserError(
            f"The public checks of {exercise.id} cannot go into a handout: {error}. Students run these checks, so "
            "define what they use at the top level of a module in exercises/, such as "
            f"exercises/checks/{exercise.module}.py. Or move the check to hidden=[...]."
        ) from error


def load(content: bytes) -> list[Check]:
    return [*map(_with_calls_of_results, pickle.loads(zlib.decompress(content)))]


def strings_in(content: bytes) -> set[str]:
    """Every string in a stored file, which includes its messages and the names of the modules that it needs."""
    return {
        text for _code, text, _at in pickletools.genops(zlib.decompress(content)) if isinstance(text, str)
    }


def _with_cases_drawn(check: Exact, seed: int) -> Exact:
    """The check with its cases drawn. Stored cases cannot be shrunk, so home gets twice as many, smallest first."""
    drawn = replace(check, examples=(), count=3 * check.count).draw(seed)
    home, spares = drawn[: 2 * check.count], drawn[2 * check.count :]
    home = [*check.examples, *sorted(home, key=lambda call: len(_pickled(call)))]
    if not isinstance(check, Derived):
        return replace(check, examples=home, spares=spares, cases=None)
    results, suspects = check.results, [*check.results.suspects]
    calls = [*home, *spares, *check.simple]
    _pickled(calls)  # A call that cannot be stored is refused before anything is run on it.
    cases = [StoredCase(call, results.expected(call)) for call in calls]
    clues = [
        Clues(
            [results.mistaken(call, s) for s in suspects],
            Working() if check.long_run else results.working(call),
        )
        for call in calls
    ]
    stored = StoredResults(suspects, cases, Packed.of(clues))
    return replace(check, examples=(), cases=None, count=len(home), results=stored)


def _with_calls_of_results(check: Check) -> Check:
    """Give a derived check its calls back. They are stored beside their results: home's, spares, then simple ones."""
    if not (isinstance(check, Derived) and isinstance(check.results, StoredResults)):
        return check
    calls = [case.call for case in check.results.cases]
    end = len(calls) - len(check.simple)
    return replace(check, examples=calls[: check.count], spares=calls[check.count : end], simple=calls[end:])


def _pickled(value: object, modules: set[str] | None = None) -> bytes:
    """`modules` gains those of the classes and functions that the value refers to."""
    buffer = io.BytesIO()
    try:
        _PublicPickler(buffer, set() if modules is None else modules).dump(value)
    except (TypeError, ValueError, AttributeError) as error:
        raise pickle.PicklingError(error) from error
    return buffer.getvalue()


class _PublicPickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, modules: set[str]) -> None:
        super().__init__(file, protocol=4)
        self._modules = modules
        # Otherwise the bytes would depend on which equal objects happen to be the same object.
        self.fast = True

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            if "<" in value.__qualname__:
                raise pickle.PicklingError(f"{value.__module__} gives them a lambda or an inner function")
            if value.__module__.partition(".")[0] == "solutions":
                raise pickle.PicklingError(f"{value.__qualname__} is in {value.__module__}, which is secret")
            self._modules.add(value.__module__)
        return NotImplemented

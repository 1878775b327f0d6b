"""Checks that are derived from the reference solution.

An answer must give the reference's results. One that gives a known mistake's is told that mistake's cause.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from grader.checks.kinds import Exact, Run, blame
from grader.checks.values import expect
from grader.checks.verdicts import Wrong
from grader.i18n import _
from grader.run.calls import Call

# compare(call, value, expected) raises Wrong, unless the value counts as the expected one.
Compare = Callable[[Call, Any, Any], None]


def same_value(call: Call, value: Any, expected: Any) -> None:
    expect(value, expected)


@dataclass(frozen=True)
class Agrees:
    """Stands for the judge of a derived check, until the check is joined to its exercise's reference."""

    compare: Compare

    def __call__(self, call: Call, value: Any) -> None:
        raise TypeError("agrees() is a judge for exact(...) and long_run(...), in @exercise")


def agrees(compare: Compare = same_value) -> Agrees:
    """A judge for `exact` and `long_run` that compares with the reference, and names the exercise's mistakes."""
    return Agrees(compare)


class Suspect(NamedTuple):
    """A mistake that can be recognised by its results. `number` tells apart those of one name."""

    number: int
    name: str
    cause: str


class Results(Protocol):
    @property
    def suspects(self) -> Collection[Suspect]: ...

    def expected(self, call: Call) -> Any:
        """What the reference returns."""

    def mistaken(self, call: Call, suspect: Suspect) -> Any:
        """What the mistake returns, or a `Crash`."""


class Crash:
    """Stands for the result of a mistake that raises an error."""


@dataclass(frozen=True)
class StoredResults:
    """The results that a handout carries in place of the reference."""

    suspects: Sequence[Suspect]
    entries: Sequence[tuple[Call, Any, Sequence[Any]]]  # a call, the reference's result, and each suspect's

    def expected(self, call: Call) -> Any:
        return next(expected for known, expected, _mistaken in self.entries if known is call)

    def mistaken(self, call: Call, suspect: Suspect) -> Any:
        results = next(mistaken for known, _expected, mistaken in self.entries if known is call)
        return results[self.suspects.index(suspect)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Derived(Exact):
    judge: Agrees
    results: Results

    def decide(self, runs: Sequence[Run]) -> None:
        for run in runs:
            try:
                self.judge.compare(*run, self.results.expected(run.call))
            except Wrong as wrong:
                if suspect := self._recognise(run, runs):
                    wrong.mistake, wrong.cause = suspect.name, _(suspect.cause)
                elif self.long_run and wrong.mistake == "wrong value":
                    wrong.mistake = "wrong in a long run"
                    wrong.cause = _("This input is large. Look for a limit, a reset or a narrow type.")
                raise blame(wrong, run.call) from None

    def _recognise(self, failed: Run, runs: Sequence[Run]) -> Suspect | None:
        """The mistake that explains the failed run. One result can agree by luck, so it must explain most."""
        explained = {
            suspect: sum(self._explains(suspect, run) for run in runs)
            for suspect in self.results.suspects
            if self._explains(suspect, failed)
        }
        best = max(explained, key=explained.__getitem__, default=None)
        return best if best and 2 * explained[best] > len(runs) else None

    def _explains(self, suspect: Suspect, run: Run) -> bool:
        result = self.results.mistaken(run.call, suspect)
        return not isinstance(result, Crash) and accepts(self.judge.compare, *run, result)


def accepts(compare: Compare, call: Call, value: Any, expected: Any) -> bool:
    try:
        with np.errstate(all="ignore"):
            compare(call, value, expected)
    # A mistake's result may be of a kind that `compare` never expects of the reference.
    except (Wrong, TypeError, ValueError, LookupError):
        return False
    return True

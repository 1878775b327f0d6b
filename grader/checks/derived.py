"""Checks that are derived from the reference solution.

An answer must give the reference's results. One that gives a known mistake's is told that mistake's cause.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from grader import mistakes
from grader.checks.kinds import Exact, Run, blame
from grader.checks.usual import SCALED_RESULTS
from grader.checks.values import Array, as_array, expect, matches
from grader.checks.verdicts import Wrong
from grader.i18n import _
from grader.run.calls import After, Call
from grader.run.trace import Input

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
    fields: tuple[str, ...] = ()  # for the cause of a usual mistake. One that the author listed has none

    @property
    def is_listed(self) -> bool:
        return not self.fields


class Working(NamedTuple):
    """How the reference reached a result, in numbers. It is empty for a run that is too long to follow."""

    inputs: Sequence[Input] = ()
    numbers: Sequence[float] = ()  # all that it met on the way, in order of size


class Results(Protocol):
    @property
    def suspects(self) -> Collection[Suspect]: ...

    def expected(self, call: Call) -> Any:
        """What the reference returns."""

    def mistaken(self, call: Call, suspect: Suspect) -> Any:
        """What the mistake returns, or a `Crash`."""

    def working(self, call: Call) -> Working: ...


class Crash:
    """Stands for the result of a mistake that raises an error."""


class StoredCase(NamedTuple):
    call: Call
    expected: Any


class Clues(NamedTuple):
    """What explains a wrong result of one call."""

    mistaken: Sequence[Any]  # each suspect's result
    working: Working


@dataclass(frozen=True)
class StoredResults:
    """The results that a handout carries in place of the reference."""

    suspects: Sequence[Suspect]
    cases: Sequence[StoredCase]
    load_clues: Callable[[], Sequence[Clues]]  # of each case. They are large, and a right answer needs none

    def expected(self, call: Call) -> Any:
        return self.cases[self._index(call)].expected

    def mistaken(self, call: Call, suspect: Suspect) -> Any:
        return self._clues[self._index(call)].mistaken[self.suspects.index(suspect)]

    def working(self, call: Call) -> Working:
        return self._clues[self._index(call)].working

    @cached_property
    def _clues(self) -> Sequence[Clues]:
        return self.load_clues()

    def _index(self, call: Call) -> int:
        return next(index for index, case in enumerate(self.cases) if case.call is call)


@dataclass(frozen=True, eq=False, kw_only=True)
class Derived(Exact):
    judge: Agrees
    results: Results

    def decide(self, runs: Sequence[Run]) -> None:
        for run in runs:
            try:
                self.judge.compare(*run, self.results.expected(run.call))
            except Wrong as wrong:
                if suspect := self._recognise(run, runs, listed=True):
                    wrong.mistake, wrong.cause = suspect.name, _(suspect.cause)
                elif name := self._never_changed(run.call, runs):
                    wrong.cause = _(
                        "Your code leaves {name} as it was. Change it in place: `{name} = ...` only gives the name "
                        "another value, which the caller does not see.",
                        name=name,
                    )
                elif self.long_run and wrong.mistake == mistakes.WRONG_VALUE:
                    wrong.mistake = "wrong in a long run"
                    wrong.cause = _("This input is large. Look for a limit, a reset or a narrow type.")
                elif not self.long_run and (places := self._decimal_places(run, runs)):
                    wrong.mistake = "rounded"
                    wrong.cause = _(
                        "That is the expected result, rounded to the nearest {unit}. Return all its digits.",
                        unit=f"{10**-places:.{places}f}",
                    )
                elif wrong.mistake == mistakes.WRONG_VALUE and (usual := self._usual_mistake(run, runs)):
                    wrong.mistake, wrong.cause = usual
                raise blame(wrong, run.call) from None

    def _never_changed(self, call: Call, runs: Sequence[Run]) -> str | None:
        """An argument that this call should change in place, and that the answer changed in no run."""

        def keeps(name: str, call: Call, result: After) -> bool:
            return name not in call.changeable or matches(result.arguments[name], call.arguments[name])

        due = (name for name in call.changeable if not keeps(name, call, self.results.expected(call)))
        return next((name for name in due if all(keeps(name, *run) for run in runs)), None)

    def _usual_mistake(self, failed: Run, runs: Sequence[Run]) -> tuple[str, str] | None:
        """The name and cause of the usual mistake that gives the student's results."""
        if suspect := self._recognise(failed, runs, listed=False):
            return suspect.name, _(suspect.cause).format(*suspect.fields)
        for name, cause, factor in SCALED_RESULTS:
            if self._all_changed((failed, *runs), partial(np.multiply, factor)):
                return name, _(cause)
        return None

    def _decimal_places(self, failed: Run, runs: Sequence[Run]) -> int | None:
        """To how many the answer rounds its results, if that is all that is wrong with them."""
        fits = (n for n in range(1, 9) if self._all_changed((failed, *runs), partial(np.round, decimals=n)))
        return next(fits, None)

    def _all_changed(self, runs: Sequence[Run], change: Callable[[Array], Any]) -> bool:
        """Whether each run gave the expected result with this change."""
        try:
            return all(
                accepts(self.judge.compare, *run, change(as_array(self.results.expected(run.call))))
                for run in runs
            )
        except Wrong:
            return False  # The result is not made of numbers.

    def _recognise(self, failed: Run, runs: Sequence[Run], *, listed: bool) -> Suspect | None:
        """The mistake that gives the student's results. Some can agree by luck, so it must give all of them."""
        for suspect in (suspect for suspect in self.results.suspects if suspect.is_listed == listed):
            if self._explains(suspect, failed) and all(
                self._explains(suspect, run) or not self._has_result(suspect, run.call) for run in runs
            ):
                return suspect
        return None

    def _explains(self, suspect: Suspect, run: Run) -> bool:
        result = self.results.mistaken(run.call, suspect)
        return not isinstance(result, Crash) and accepts(self.judge.compare, *run, result)

    def _has_result(self, suspect: Suspect, call: Call) -> bool:
        """False if the mistake crashes, or gives what is not even the same as itself, such as NaN."""
        return self._explains(suspect, Run(call, self.results.mistaken(call, suspect)))


def accepts(compare: Compare, call: Call, value: Any, expected: Any) -> bool:
    try:
        with np.errstate(all="ignore"):
            compare(call, value, expected)
    # A mistake's result may be of a kind that `compare` never expects of the reference.
    except Exception:
        return False
    return True

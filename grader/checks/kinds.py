"""The three kinds of check. Each makes its calls once a run, then judges what any student returns for them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from grader.checks.values import record_names
from grader.checks.verdicts import Wrong
from grader.feedback import Comparison
from grader.i18n import _
from grader.results import Exhibit
from grader.run.calls import Call

# Hypothesis is imported only to draw cases. A handout has its cases stored.
if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

# The greatest chance that one statistical check fails right code.
FALSE_ALARM = 1e-9


class Run(NamedTuple):
    """A call, and what the student's function returned for it."""

    call: Call
    value: Any


class Suspicion(NamedTuple):
    """One statistical test. `chance` bounds how often right code looks at least this suspicious."""

    chance: float
    mistake: str
    cause: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Check:
    """An exercise's score is the weighted share of its checks. One of weight 0 must pass for the rest to count."""

    title: str
    weight: float = 1.0
    provisional: bool = False
    long_run: bool = False  # its calls are long enough for slow right code to reach a limit

    @property
    def source(self) -> object:
        """What makes the calls. An exercise's checks that have equal sources share their calls."""
        return self

    def draw(self, seed: int) -> list[Call]:
        raise NotImplementedError

    def decide(self, runs: Sequence[Run]) -> Exhibit | None:
        """Raises Wrong or Undecided, unless the runs pass."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class Exact(Check):
    judge: Callable[[Call, Any], None]
    cases: "SearchStrategy[Call] | None"
    examples: Sequence[Call]
    count: int
    spares: Sequence[Call] = ()  # stored cases that home never uses, for grading where none can be drawn
    simple: Sequence[Call] = ()

    def draw(self, seed: int) -> list[Call]:
        if self.cases is None or self.cases.is_empty:
            return [*self.examples]
        from grader.checks.drawing import draw_cases

        return [*self.examples, *draw_cases(self.cases, seed, self.count)]

    def decide(self, runs: Sequence[Run]) -> None:
        for call, value in runs:
            try:
                self.judge(call, value)
            except Wrong as wrong:
                raise blame(wrong, call) from None


@dataclass(frozen=True, eq=False, kw_only=True)
class Statistical(Check):
    judge: Callable[[Sequence[Run]], Iterable[Suspicion]]
    experiment: Callable[[np.random.Generator], list[Call]]

    @property
    def source(self) -> object:
        return self.experiment

    def draw(self, seed: int) -> list[Call]:
        return self.experiment(np.random.default_rng(seed))

    def decide(self, runs: Sequence[Run]) -> None:
        tests = self.judge(runs)
        if tests is None or isinstance(tests, Suspicion):
            raise TypeError(f"the judge of {self.title!r} must yield each Suspicion, not return it")
        suspicions = list(tests)
        for chance, mistake, cause in suspicions:
            # Bonferroni: the tests share the check's chance of a false alarm.
            if not chance * len(suspicions) > FALSE_ALARM:
                power = math.floor(-math.log10(chance)) if chance > 1e-99 else 99
                odds = _("By chance, right code does this less than once in 10^{power}.", power=power)
                raise Wrong(mistake, f"{cause}\n{odds}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Symbolic(Check):
    judge: Callable[[Any], Exhibit | None]
    driver: Callable[..., Any] | None = None

    @property
    def source(self) -> object:
        return self.driver or Symbolic

    def draw(self, seed: int) -> list[Call]:
        return [Call().through(self.driver) if self.driver else Call()]

    def decide(self, runs: Sequence[Run]) -> Exhibit | None:
        return self.judge(runs[0].value)


def exact(
    title: str,
    judge: Callable[[Call, Any], None],
    cases: "SearchStrategy[Call] | None" = None,
    *,
    examples: Sequence[Call] = (),
    simple: Sequence[Call] = (),
    count: int = 4,
    weight: float = 1.0,
) -> Check:
    """`judge(call, value)` must accept every example, in order, and `count` cases that Hypothesis draws.

    `simple` are calls that can be worked by hand. They decide nothing: feedback shows the first that fails in the
    same way as the case that did.
    """
    return Exact(
        title=title, judge=judge, cases=cases, examples=examples, simple=simple, count=count, weight=weight
    )


def long_run(title: str, judge: Callable[[Call, Any], None], examples: Sequence[Call]) -> Check:
    """`judge(call, value)` must accept every example. These are long runs, so no further cases are drawn."""
    return Exact(title=title, judge=judge, cases=None, examples=examples, count=0, long_run=True)


def statistical(
    title: str,
    judge: Callable[[Sequence[Run]], Iterable[Suspicion]],
    experiment: Callable[[np.random.Generator], list[Call]],
    *,
    weight: float = 1.0,
    long_run: bool = False,
) -> Check:
    """`judge(runs)` yields tests of the experiment's results. The first that chance cannot explain is reported."""
    return Statistical(title=title, judge=judge, experiment=experiment, weight=weight, long_run=long_run)


def symbolic(
    title: str,
    judge: Callable[[Any], Exhibit | None],
    *,
    weight: float = 1.0,
    provisional: bool = False,
    through: Callable[..., Any] | None = None,
) -> Check:
    """`judge(answer)` must accept what a function of no arguments returns. A provisional one sees only its form.

    `through(function)`, from a support module, makes the call instead. That is how a proof's text is parsed.
    """
    weight = 0.0 if provisional else weight
    return Symbolic(title=title, judge=judge, driver=through, weight=weight, provisional=provisional)


def generators() -> "SearchStrategy[np.random.Generator]":
    """A source of a case's numbers. Let Hypothesis choose the sizes, which are what shrinks usefully."""
    from hypothesis import strategies as st

    return st.integers(0, 2**64 - 1).map(np.random.default_rng)


def blame(wrong: Wrong, call: Call) -> Wrong:
    """Attach the call that went wrong. An object's results go by the names that the call's description has."""
    if wrong.call is None and (call.arguments or call.object_uses):
        wrong.call = call
        for index, name in enumerate(record_names(call)):
            wrong.evidence = _renamed(wrong.evidence, f"result[{index}]", name)
    return wrong


def _renamed(evidence: str | Comparison, old: str, new: str) -> str | Comparison:
    if isinstance(evidence, str):
        return evidence.replace(old, new)
    return Comparison(
        *(tuple(cell.replace(old, new) for cell in row) for row in (evidence.yours, evidence.expected))
    )

"""The verdict of one check on one reply."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from grader import mistakes
from grader.checks import Call, Check, Rng, Run, Undecided, Wrong
from grader.checks.kinds import Exact, Symbolic, blame
from grader.course import Course
from grader.errors import place_in_course, summarise
from grader.feedback import Comparison
from grader.i18n import _
from grader.judge.deadline import OutOfTime, deadline
from grader.judge.messages import echo_formula, explain_error, explain_stop
from grader.judge.plan import Plan
from grader.judge.version_gaps import missing_name
from grader.results import Exhibit
from grader.run.limits import limited_memory
from grader.run.runner import Place, Stopped
from grader.run.trees import TooLarge
from grader.run.wire import MAX_REPLY, Decoder, Garbled
from grader.text import excerpt

MAX_FEEDBACK = 4000  # characters, in each part of a verdict


@dataclass(frozen=True)
class Verdict:
    wrong: Wrong | None = None
    undecided: str | None = None
    place: Place | None = None  # where the student's code raised
    exhibit: Exhibit | None = None
    used_rng: bool | None = None  # None when no call was given a generator

    @property
    def passed(self) -> bool:
        return self.wrong is None and self.undecided is None


def decide(plan: Plan, check: Check, calls: Sequence[Call], reply: bytes) -> Verdict:
    """Judge one reply. The verdict depends only on the arguments, so it can be cached."""
    try:
        with (
            deadline(),
            limited_memory(),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            return _made_safe(_decide(plan, check, calls, Decoder(reply, plan.vocabulary)))
    except Garbled:
        return Verdict(explain_stop(Stopped("garbled")))
    except TooLarge:
        return Verdict(explain_stop(Stopped("size")))
    except Undecided as undecided:
        return Verdict(undecided=_safe(str(undecided)))
    except (OutOfTime, MemoryError):
        return Verdict(undecided=_("The answer is too complex to be checked automatically."))
    except Exception as error:
        cause = excerpt(": ".join(filter(None, [place_in_course(error), summarise(error)])), 300)
        return Verdict(undecided=_("The check itself failed ({error}).", error=cause))


class Returned(NamedTuple):
    value: Any
    touched: list[Any]  # the names of arguments that were changed, and of generators that were used


class Raised(NamedTuple):
    wrong: Wrong
    place: Place | None
    remedy: str | None = None  # if the grader's versions are to blame


def read_outcomes(course: Course, decoder: Decoder) -> Iterator[Returned | Raised]:
    """What became of each call. The child stops at the first that raises."""
    match decoder.message:
        case ["outcomes", list(outcomes)] if outcomes:
            pass
        case _:
            raise Garbled
    for outcome in outcomes:
        match outcome:
            case ["returned", value, list(touched)]:
                yield Returned(decoder.decode(value), touched)
            case ["raised", str(kind), str(message), place]:
                wrong = explain_error(course, excerpt(kind, 60), excerpt(message), Place.parse(place))
                yield Raised(wrong, Place.parse(place), missing_name(excerpt(message)))
            case ["misused", str(mistake), str(cause), place]:
                yield Raised(Wrong(excerpt(mistake, 60), _(excerpt(cause))), Place.parse(place))
            case _:
                raise Garbled


def _decide(plan: Plan, check: Check, calls: Sequence[Call], decoder: Decoder) -> Verdict:
    runs, used_rng = [], None
    failure, place, remedy = None, None, None
    for call, outcome in zip(calls, read_outcomes(plan.course, decoder), strict=False):
        if isinstance(outcome, Raised):
            failure, place, remedy = outcome
        else:
            if not call.fits(outcome.value):
                raise Garbled
            for name, argument in call.all_arguments():
                if isinstance(argument, Rng):
                    used_rng = used_rng or name in outcome.touched
                elif name in outcome.touched and name not in call.changeable:
                    failure = _changed(name)
        if failure:
            blame(failure, call)
            break
        runs.append(Run(call, outcome[0]))
    if failure is None and len(runs) < len(calls):
        raise Garbled
    try:
        # Earlier cases are simpler, so a wrong value among them teaches more than the later failure.
        exhibit = _judge(check, runs) if failure is None or isinstance(check, Exact) else None
    except Wrong as wrong:
        if isinstance(check, Symbolic):
            echo_formula(wrong, runs[0].value)
        return Verdict(wrong.with_traceback(None), exhibit=wrong.exhibit, used_rng=used_rng)
    if remedy:
        return Verdict(undecided=remedy, place=place)
    return Verdict(failure, place=place, exhibit=exhibit, used_rng=used_rng)


def _judge(check: Check, runs: Sequence[Run]) -> Exhibit | None:
    """Run the check. A symbolic answer that has the wrong type is tried again in plain containers."""
    try:
        return check.decide(runs)
    except Wrong as wrong:
        if not (isinstance(check, Symbolic) and wrong.mistake == mistakes.WRONG_TYPE):
            raise
        as_returned = wrong
    try:
        return check.decide([Run(call, _in_plain_containers(value)) for call, value in runs])
    except Wrong as wrong:
        # The first verdict names the type that the student really returned.
        raise (as_returned if wrong.mistake == mistakes.WRONG_TYPE else wrong) from None


def _in_plain_containers(value: Any) -> Any:
    """The value, with a list for every sequence, and a frozenset for every set."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_in_plain_containers(item) for item in value]
    if isinstance(value, dict):
        return {key: _in_plain_containers(item) for key, item in value.items()}
    return frozenset(value) if isinstance(value, set) else value


def _made_safe(verdict: Verdict) -> Verdict:
    """A check may quote a string that the student's code returned, so all that it says is made safe to show."""
    if verdict.wrong:
        vars(verdict.wrong).update(_safe(vars(verdict.wrong)))
    return replace(verdict, exhibit=_safe(verdict.exhibit, MAX_REPLY))


def _safe(value: Any, limit: int = MAX_FEEDBACK) -> Any:
    if isinstance(value, dict):
        return {key: _safe(item, limit) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_safe(item, limit) for item in value)
    if isinstance(value, Comparison):
        return Comparison(**_safe(vars(value), limit))
    return excerpt(value, limit) if isinstance(value, str) else value


def _changed(name: str) -> Wrong:
    cause = _(
        "Your code changed its argument {name} in place. Work on a copy, or make a new array.",
        name=name,
    )
    return Wrong(mistakes.CHANGES_AN_ARGUMENT, cause)

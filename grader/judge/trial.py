"""The verdict of one check on one reply."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grader.checks import Call, Check, Rng, Run, Undecided, Wrong
from grader.checks.kinds import Exact, blame
from grader.i18n import _
from grader.judge.deadline import OutOfTime, deadline
from grader.judge.messages import explain_error, explain_stop
from grader.judge.plan import Plan
from grader.results import Exhibit
from grader.run.limits import limited_memory
from grader.run.runner import Place, Stopped
from grader.run.trees import TooLarge
from grader.run.wire import Decoder, Garbled, printable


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
    """It depends on nothing but its arguments."""
    try:
        with (
            deadline(),
            limited_memory(),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            return _decide(plan, check, calls, Decoder(reply, plan.vocabulary))
    except Garbled:
        return Verdict(explain_stop(Stopped("garbled")))
    except TooLarge:
        return Verdict(explain_stop(Stopped("size")))
    except Undecided as undecided:
        return Verdict(undecided=str(undecided))
    except (OutOfTime, MemoryError):
        return Verdict(undecided=_("The answer is too complex to be checked automatically."))
    except Exception as error:
        cause = printable(f"{type(error).__name__}: {error}", 200)
        return Verdict(undecided=_("The check itself failed ({error}).", error=cause))


def _decide(plan: Plan, check: Check, calls: Sequence[Call], decoder: Decoder) -> Verdict:
    match decoder.message:
        case ["outcomes", list(outcomes)]:
            pass
        case _:
            raise Garbled
    runs, used_rng = [], None
    failure, place = None, None
    for call, outcome in zip(calls, outcomes, strict=False):
        match outcome:
            case ["returned", value, list(touched)]:
                runs.append(Run(call, decoder.decode(value)))
                for name, argument in call.arguments.items():
                    if isinstance(argument, Rng):
                        used_rng = used_rng or name in touched
                    elif name in touched:
                        failure = _changed(name)
            case ["raised", str(kind), str(message), where]:
                failure = explain_error(plan.course, printable(kind, 60), printable(message))
                place = Place.parse(where)
            case ["misused", str(mistake), str(cause), where]:
                failure, place = Wrong(printable(mistake, 60), _(printable(cause))), Place.parse(where)
            case _:
                raise Garbled
        if failure:
            blame(failure, call)
            runs = [run for run in runs if run.call is not call]
            break
    if failure is None and len(runs) < len(calls):
        raise Garbled
    try:
        # Earlier cases are simpler, so a wrong value among them teaches more than the later failure.
        exhibit = check.decide(runs) if failure is None or isinstance(check, Exact) else None
    except Wrong as wrong:
        return Verdict(wrong.with_traceback(None), exhibit=wrong.exhibit, used_rng=used_rng)
    return Verdict(failure, place=place, exhibit=exhibit, used_rng=used_rng)


def _changed(name: str) -> Wrong:
    cause = _(
        "Your code changed its argument {name}. Operators such as -= change an array in place: work on a copy.",
        name=name,
    )
    return Wrong("changes an argument", cause)

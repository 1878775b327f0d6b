"""A closer look at a failure, with further calls. This changes the feedback, never the score."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import starmap

import numpy as np

from grader import mistakes
from grader.checks import Call, Rng, Wrong
from grader.checks.derived import Derived
from grader.checks.kinds import Exact, Statistical, blame
from grader.feedback import Comparison, Departure
from grader.i18n import _
from grader.judge.deadline import OutOfTime, deadline
from grader.judge.departure import find_departure
from grader.judge.history import History, locate_line
from grader.judge.inspection import Inspection
from grader.judge.plan import Plan, Trial, make_request
from grader.judge.trial import Returned, Verdict, decide, read_outcomes
from grader.run.limits import KEPT_OUTPUT
from grader.run.probes import Traced
from grader.run.runner import Runner, Stopped, Unloadable
from grader.run.trace import Input, RanLine, Shift, TooLong, Trace, Turn, numbers_in
from grader.run.trees import TooLarge
from grader.run.wire import Decoder, Garbled
from grader.submission import Source
from grader.text import excerpt

_SHRINK_SECONDS = 0.5
_MALFORMED = (Garbled, TooLarge, TooLong, TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


def ask(plan: Plan, runner: Runner, trial: Trial, calls: Sequence[Call]) -> bytes:
    return runner.run(plan.exercise.id, make_request(trial.seed, calls)).body


def simplest_failure(plan: Plan, runner: Runner, trial: Trial, verdict: Verdict) -> Verdict:
    """The same mistake, on the simplest call that shows it."""
    check, wrong = trial.check, verdict.wrong
    if not (isinstance(check, Exact) and wrong and wrong.call):
        return verdict
    call, give_up = wrong.call, time.monotonic() + _SHRINK_SECONDS

    def fails_alike(simpler: Call) -> bool:
        nonlocal verdict
        if time.monotonic() > give_up:
            raise Stopped("time")
        # With the first call too, so that no other mistake is recognised from the simpler one alone.
        tried = decide(plan, check, [simpler, call], ask(plan, runner, trial, [simpler, call]))
        found = tried.wrong and (tried.wrong.call, tried.wrong.mistake, tried.place)
        if alike := found == (simpler, wrong.mistake, verdict.place):
            verdict = tried
        return alike

    with suppress(Stopped, Unloadable):
        may_vary = verdict.used_rng is not False and not verdict.place
        if may_vary and ask(plan, runner, trial, [call]) != ask(plan, runner, trial, [call]):
            cause = _(
                "The same call, made twice, gave different results. Is something kept between calls, as in a global "
                "variable or a default argument? Or is it drawn at random, or left unfilled by np.empty?"
            )
            return Verdict(blame(Wrong("state between calls", cause), call))
        if may_vary and verdict.used_rng is None and _varies_with_seed(plan, runner, trial, call):
            cause = _(
                "Your result depends on random numbers that your code draws itself. "
                "It should depend on the arguments alone."
            )
            return Verdict(blame(Wrong("draws by itself", cause), call))
        if any(map(fails_alike, check.simple)):
            return verdict
        # Examples are small already.
        if check.cases is not None and not verdict.place and trial.calls.index(call) >= len(check.examples):
            from grader.checks.drawing import shrink

            shrink(check.cases, trial.seed, check.count, fails_alike)
    return verdict


def _varies_with_seed(plan: Plan, runner: Runner, trial: Trial, call: Call) -> bool:
    """Whether the global generators' seed changes a result that has one right value, by more than rounding."""
    if not isinstance(trial.check, Derived):
        return False
    replies = [runner.run(plan.exercise.id, make_request(trial.seed + n, [call])).body for n in (0, 1)]
    if replies[0] == replies[1]:
        return False
    first, second = (decide(plan, trial.check, [call], reply).wrong for reply in replies)
    return (first and first.evidence) != (second and second.evidence)


def printed_by(plan: Plan, runner: Runner, trial: Trial, call: Call) -> str:
    """What this call alone prints, which is far easier to follow than what all of a check's calls do."""
    with suppress(Stopped, Unloadable):
        return excerpt(runner.run(plan.exercise.id, make_request(trial.seed, [call])).output, KEPT_OUTPUT)
    return ""


def find_fault(plan: Plan, runner: Runner, trial: Trial, verdict: Verdict, line: int) -> Departure | None:
    """Where to look in the function that begins at this line: by what it did, and then by its text."""
    source, wrong, place = runner.sources.get(plan.exercise.module), verdict.wrong, verdict.place
    if not (source and wrong):
        return None
    text = Inspection(source, line)
    if place:
        return (
            text.calling(runner.sources[place.module], place.line) if place.module in runner.sources else None
        )
    if wrong.mistake == mistakes.NOTHING_RETURNED and (found := text.printing()):
        return found
    if isinstance(trial.check, Statistical):
        generators = (name for name, value in trial.calls[0].all_arguments() if isinstance(value, Rng))
        found = text.drawing(next(generators, ""))
    else:
        found = _trace_failure(plan, runner, trial, wrong)
    return text.with_lost_value(found, [exercise.name for exercise in plan.course.offered])


def _trace_failure(plan: Plan, runner: Runner, trial: Trial, wrong: Wrong) -> Departure | None:
    """The line at which a wrong result began, and for a wrong number the inputs that it wrongly uses or lacks."""
    if not (isinstance(trial.check, Exact) and not trial.check.long_run and wrong.call):
        return None
    compared = isinstance(trial.check, Derived) and isinstance(wrong.evidence, Comparison)
    # The trace is the student's process's own word, and may be of any form.
    with suppress(Stopped, Unloadable, OutOfTime, *_MALFORMED):
        others = [
            e.name
            for e in plan.course.offered
            if e.module == plan.exercise.module and e.id != plan.exercise.id
        ]
        reply = ask(
            plan,
            runner,
            trial,
            [Traced.of(wrong.call, others=others, with_inputs=compared, with_shifts=compared)],
        )
        match next(read_outcomes(plan.course, Decoder(reply, {}))):
            case Returned((module, numbers, inputs, steps, shifts, turns, spoiling)):
                trace = Trace(
                    module,
                    numbers,
                    [*starmap(Input, inputs)],
                    [*starmap(RanLine, steps)],
                    [*starmap(Shift, shifts)],
                    [*starmap(Turn, turns)],
                    spoiling,
                )
                with deadline(), np.errstate(all="ignore"):
                    return _read_trace(trace, runner.sources[module], trial.check, wrong.call, wrong)
    return None


def _read_trace(trace: Trace, source: Source, check: Exact, call: Call, wrong: Wrong) -> Departure | None:
    if isinstance(check, Derived) and isinstance(wrong.evidence, Comparison):
        return find_departure(trace, check.results.expected(call), check.results.working(call), source)
    if call.object_uses:
        return None
    if wrong.mistake == mistakes.CHANGES_AN_ARGUMENT:
        return Departure(location=location) if (location := locate_line(source, trace.spoiling)) else None
    history = History(trace, source)
    if wrong.mistake == mistakes.WRONG_SHAPE:
        return history.shaping()
    if not isinstance(check, Derived):
        return None
    expected = check.results.expected(call)
    if (yours := len(trace.numbers)) == (due := len(numbers_in(expected))):
        return None
    if isinstance(expected, np.ndarray) and expected.ndim:
        return history.miscounting(yours * len(expected) // due, len(expected))
    return history.odd_loop() or history.shaping()

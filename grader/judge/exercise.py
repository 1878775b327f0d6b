"""From an exercise's checks to its score and feedback."""

import hashlib
import math
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from grader.checks import Call, Wrong
from grader.checks.drawing import shrink
from grader.checks.kinds import Exact, blame
from grader.errors import MachineError
from grader.i18n import _
from grader.judge.messages import explain_stop, where
from grader.judge.plan import Plan, Trial, make_request
from grader.judge.trial import Verdict, decide
from grader.results import CheckResult, ExerciseResult, Status
from grader.run.limits import KEPT_OUTPUT
from grader.run.runner import Found, Reply, Runner, Stopped
from grader.text import excerpt

_REMEMBERED = 5000
_SHRINK_SECONDS = 0.5

# Right answers, and common mistakes, send the very same bytes. Those are judged once.
_verdicts: OrderedDict[tuple[Trial, bytes], Verdict] = OrderedDict()


def judge_all(
    plans: Iterable[Plan], runner: Runner, known: Iterable[ExerciseResult] = ()
) -> Iterator[ExerciseResult]:
    """Judge exercises in order. `known` are the student's results for others, which these may call."""
    results = {result.id: result for result in known}
    for plan in plans:
        for _attempt in range(3):
            try:
                result = _judge_exercise(plan, runner, results)
                break
            except MachineError as error:
                cause = _("The grader failed here: {error}.", error=error)
                result = ExerciseResult(plan.exercise.id, "undecided", None, plan.exercise.points, cause)
        results[plan.exercise.id] = result
        yield result


def failing_request(plan: Plan, runner: Runner) -> bytes | None:
    """The call that the feedback describes, or else all calls of the first failing check."""
    for trial, verdict in _run_trials(plan, runner)[0].items():
        if verdict.wrong:
            wrong = _diagnose(plan, runner, trial, verdict).wrong
            return make_request(trial.seed, [wrong.call]) if wrong and wrong.call else trial.request
    return None


def _judge_exercise(plan: Plan, runner: Runner, earlier: Mapping[str, ExerciseResult]) -> ExerciseResult:
    exercise = plan.exercise
    try:
        found = runner.find(exercise.id)
    except Stopped:
        found = Found(started=True)
    if not found.started:
        if found.line or found.stray_error:
            note = _stray_error(found)
        elif exercise.module in runner.sources:
            note = _("There is no function named {name} in the file.", name=exercise.name)
        else:
            note = _("There is no {file}.", file=f"{exercise.module}.py")
        return ExerciseResult(exercise.id, "not started", 0.0, exercise.points, note, line=found.line or None)

    verdicts, output = _run_trials(plan, runner)
    status, share = _score(plan, verdicts)
    failures = [(trial, verdict) for trial, verdict in verdicts.items() if verdict.wrong]
    result = ExerciseResult(
        exercise.id,
        status,
        # Rounded down, so that a failure never rounds up to full marks.
        None
        if share is None
        else exercise.points
        if share == 1
        else math.floor(exercise.points * share * 100 + 1e-9) / 100,
        exercise.points,
        line=found.line or None,
        checks=tuple(_check_result(trial, verdicts.get(trial)) for trial in plan.trials),
        exhibit=next((verdict.exhibit for verdict in verdicts.values() if verdict.exhibit), None),
        output=excerpt(output, KEPT_OUTPUT),
    )
    if status == "passed":
        return replace(result, feedback=_praise(plan, verdicts.values()))
    if status == "undecided":
        why = next(verdict.undecided for verdict in verdicts.values() if verdict.undecided)
        return replace(result, feedback=f"{why}\n{_('Your instructor will decide this one.')}")

    verdict = _diagnose(plan, runner, *failures[0])
    assert verdict.wrong
    first = next(
        (id for id in found.calls if id in earlier and earlier[id].status in ("failed", "not started")), None
    )
    lines = [verdict.wrong.evidence, where(verdict.place, runner.sources), verdict.wrong.cause]
    lines.append(_stray_error(found))
    if first:
        lines.insert(
            0, _("This uses your {name}, which has not passed. Fix that first.", name=first.partition(".")[2])
        )
    if section := plan.course.sections.get(exercise.id):
        lines.append(
            _('Read "{section}" in the lesson {lesson}.', section=section, lesson=f"{exercise.module}.md")
        )
    return replace(
        result,
        feedback="\n".join(filter(None, lines)),
        mistake=verdict.wrong.mistake,
        exhibit=verdict.exhibit or result.exhibit,
        fix_first=first,
    )


def _stray_error(found: Found) -> str:
    if not found.stray_error:
        return ""
    return _(
        "Python cannot read line {line}, so it was left out. Is it indented as it should be?",
        line=found.stray_error,
    )


def _run_trials(plan: Plan, runner: Runner) -> tuple[dict[Trial, Verdict], str]:
    """The verdicts of the checks that ran, and what the first failing one (or else the first) printed."""
    verdicts: dict[Trial, Verdict] = {}
    replies: dict[bytes, Reply] = {}
    printed = []
    for trial in plan.trials:
        try:
            if trial.request not in replies:
                replies[trial.request] = runner.run(plan.exercise.id, trial.request)
        except Stopped as stop:
            verdicts[trial] = Verdict(explain_stop(stop), place=stop.place)
            break
        reply = replies[trial.request]
        verdict = verdicts[trial] = _remembered(plan, trial, reply.body)
        printed.append((verdict.passed, reply.output))
        if trial.check.weight == 0 and not verdict.passed:
            break
    return verdicts, min(printed, key=lambda entry: entry[0], default=(True, ""))[1]


def _remembered(plan: Plan, trial: Trial, reply: bytes) -> Verdict:
    key = (trial, hashlib.sha256(reply).digest())
    if key in _verdicts:
        _verdicts.move_to_end(key)
    else:
        _verdicts[key] = decide(plan, trial.check, trial.calls, reply)
        if len(_verdicts) > _REMEMBERED:
            _verdicts.popitem(last=False)
    return _verdicts[key]


def _score(plan: Plan, verdicts: Mapping[Trial, Verdict]) -> tuple[Status, float | None]:
    if any(verdict.undecided for verdict in verdicts.values()):
        return "undecided", None
    if all(verdict.passed for verdict in verdicts.values()):
        return "passed", 1.0
    earned = sum(t.check.weight * (v.wrong.credit if v.wrong else 1.0) for t, v in verdicts.items())
    total = sum(trial.check.weight for trial in plan.trials)
    return "failed", min(earned / total, 0.99) if total else 0.0


def _check_result(trial: Trial, verdict: Verdict | None) -> CheckResult:
    title = _(trial.check.title)
    if verdict is None:
        return {"title": title, "status": "skipped"}
    return {
        "title": title,
        "status": "passed" if verdict.passed else "failed" if verdict.wrong else "undecided",
    }


def _praise(plan: Plan, verdicts: Iterable[Verdict]) -> str:
    if not any(trial.hidden for trial in plan.trials) and plan.provisional:
        return _("Provisional: only the form is checked here. Grading checks the answer itself.")
    if {verdict.used_rng for verdict in verdicts} - {None} == {False}:
        return _("Tip: draw from the argument rng, so that whoever calls your function can repeat a run.")
    return ""


def _diagnose(plan: Plan, runner: Runner, trial: Trial, verdict: Verdict) -> Verdict:
    """Look closer at a failure, with further calls. This changes the feedback, never the score."""
    check, wrong = trial.check, verdict.wrong
    if not (isinstance(check, Exact) and wrong and wrong.call) or verdict.place:
        return verdict
    call, give_up = wrong.call, time.monotonic() + _SHRINK_SECONDS

    def ask(call: Call) -> bytes:
        return runner.run(plan.exercise.id, make_request(trial.seed, [call])).body

    def fails_alike(call: Call) -> bool:
        nonlocal verdict
        if time.monotonic() > give_up:
            raise Stopped("time")
        smaller = decide(plan, check, [call], ask(call))
        if alike := smaller.wrong is not None and smaller.wrong.mistake == wrong.mistake:
            verdict = smaller
        return alike

    with suppress(Stopped):
        if verdict.used_rng is not False and ask(call) != ask(call):
            cause = _(
                "The same call, made twice, gave different results. Something is kept between calls: "
                "a global variable, or a list as a default argument?"
            )
            return Verdict(blame(Wrong("state between calls", cause), call))
        # Examples are small already.
        if trial.calls.index(call) >= len(check.examples):
            shrink(check.cases, trial.seed, check.count, fails_alike)
    return verdict

"""From an exercise's checks to its score and feedback."""

import hashlib
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from grader import mistakes
from grader.checks.values import describe
from grader.errors import MachineError
from grader.feedback import Comparison, Feedback, Location
from grader.i18n import _
from grader.judge.diagnosis import find_fault, printed_by, simplest_failure
from grader.judge.messages import explain_stop, locate
from grader.judge.plan import Plan, Trial, make_request
from grader.judge.trial import Verdict, decide
from grader.judge.version_gaps import newer_syntax
from grader.results import CheckResult, ExerciseResult, Status, partial_score
from grader.run.job import Reading
from grader.run.limits import KEPT_OUTPUT, LOAD_SECONDS
from grader.run.runner import Found, Reply, Runner, Stopped, Unloadable, readings
from grader.submission import Source
from grader.text import excerpt

_REMEMBERED = 5000

# Right answers, and common mistakes, send the very same bytes. Those are judged once.
_verdicts: OrderedDict[tuple[Trial, bytes], Verdict] = OrderedDict()


class Judged(NamedTuple):
    result: ExerciseResult
    calls: tuple[str, ...] = ()  # ids of the exercises that a failed answer uses


def judge_all(
    plans: Iterable[Plan], runner: Runner, known: Iterable[ExerciseResult] = ()
) -> Iterator[ExerciseResult]:
    """Judge exercises in order. `known` are the student's results for others, which these may call."""
    return with_first_to_fix((judge(plan, runner) for plan in plans), known)


def judge(plan: Plan, runner: Runner) -> Judged:
    """One exercise, without regard to the results of others."""
    for _attempt in range(3):
        try:
            return _judge_exercise(plan, runner)
        except MachineError as error:
            cause = _("The grader failed here: {error}.", error=error)
    return Judged(_undecided(plan, cause))


def with_first_to_fix(judged: Iterable[Judged], known: Iterable[ExerciseResult]) -> Iterator[ExerciseResult]:
    """The results. One that failed names the first earlier exercise which it calls, and which is not right either."""
    statuses = {result.id: result.status for result in known}
    for result, calls in judged:
        if first := next((id for id in calls if statuses.get(id) in ("failed", "not started")), None):
            feedback = replace(result.feedback, fix_first=first.partition(".")[2])
            result = replace(result, feedback=feedback, fix_first=first)
        statuses[result.id] = result.status
        yield result


def failing_request(plan: Plan, runner: Runner) -> bytes | None:
    """The call that the feedback describes, or else all calls of the first failing check."""
    for trial, verdict in _run_trials(plan, runner)[0].items():
        if verdict.wrong:
            wrong = simplest_failure(plan, runner, trial, verdict).wrong
            return make_request(trial.seed, [wrong.call]) if wrong and wrong.call else trial.request
    return None


def _judge_exercise(plan: Plan, runner: Runner) -> Judged:
    """The best result of any reading, so that a rescue can only add points."""
    source = runner.sources.get(plan.exercise.module)
    if source and source.problem:
        return Judged(_undecided(plan, source.problem))
    candidates: Iterable[Runner] = readings(runner, plan.exercise.id)
    if plan.provisional:
        # Only one answer may count, and in a notebook that is the one above the test cell.
        candidates = sorted(candidates, key=lambda candidate: candidate.reading.end is None)
    best, chosen = None, runner
    for candidate in candidates:
        if candidate.reading.quiet and not (best and best.status == "undecided"):
            continue
        result = _judge_reading(plan, candidate, None if _is_test_cell_view(candidate.reading) else best)
        if best is None:
            best = result
        elif _rank(result) > _rank(best):
            best = _two_answers(result) if plan.provisional and _has_right_form(plan, best) else result
        elif _rank(result) == _rank(best) and _is_test_cell_view(candidate.reading):
            best = result  # Feedback is about the answer above the test cell, not an old attempt below it.
        elif result.status == "not started" and result.line and best.is_machine_fault:
            best = result
        chosen = candidate if best is result else chosen
        if best.status == "passed" or (best.status == "not started" and best.line):
            break
    assert best
    return Judged(best, chosen.find(plan.exercise.id).calls if best.status == "failed" else ())


def _is_test_cell_view(reading: Reading) -> bool:
    return reading.end is not None and reading == Reading(end=reading.end)


def _rank(result: ExerciseResult) -> tuple[bool, bool, float]:
    return result.status == "passed", result.status == "undecided", result.share or 0.0


def _has_right_form(plan: Plan, result: ExerciseResult) -> bool:
    public = [check for trial, check in zip(plan.trials, result.checks, strict=False) if not trial.hidden]
    return bool(public) and all(check["status"] == "passed" for check in public)


def _two_answers(result: ExerciseResult) -> ExerciseResult:
    """Where students cannot see whether an answer is right, a second reading would be a second guess."""
    feedback = Feedback(_("Your file gives two different answers to this question. Only one can count."))
    return replace(result, status="undecided", score=None, share=None, mistake=None, feedback=feedback)


def _undecided(plan: Plan, cause: str) -> ExerciseResult:
    return ExerciseResult(plan.exercise.id, "undecided", None, plan.exercise.points, Feedback(cause))


def _judge_reading(plan: Plan, runner: Runner, to_beat: ExerciseResult | None) -> ExerciseResult:
    try:
        found = runner.find(plan.exercise.id)
        return (
            _judge_answer(plan, runner, found, to_beat)
            if found.started
            else _not_started(plan, runner, found)
        )
    except Unloadable:
        cause = _(
            "The code at the top level of {file} could not be run within the limits ({seconds:g} seconds in all), "
            'and this answer did not pass without it. Trial code belongs under `if __name__ == "__main__":`.',
            file=runner.sources[plan.exercise.module].path,
            seconds=LOAD_SECONDS,
        )
        return _undecided(plan, cause)


def _not_started(plan: Plan, runner: Runner, found: Found) -> ExerciseResult:
    exercise = plan.exercise
    if (source := runner.sources.get(exercise.module)) is None:
        note = Feedback(_("There is no {file}.", file=f"{exercise.module}.py"))
    elif exercise.name in source.remarks:
        note = Feedback(source.remarks[exercise.name])
    elif found.line or found.stray_error:
        note = Feedback(unreadable=_stray_error(found, source))
    else:
        note = Feedback(_("There is no function named {name} in the file.", name=exercise.name))
    return ExerciseResult(exercise.id, "not started", 0.0, exercise.points, note, line=found.line or None)


def _judge_answer(plan: Plan, runner: Runner, found: Found, to_beat: ExerciseResult | None) -> ExerciseResult:
    exercise = plan.exercise
    verdicts, output = _run_trials(plan, runner)
    status, share = _score(plan, verdicts)
    failures = [(trial, verdict) for trial, verdict in verdicts.items() if verdict.wrong]
    result = ExerciseResult(
        exercise.id,
        status,
        None if share is None else exercise.points if share == 1 else partial_score(exercise.points, share),
        exercise.points,
        line=found.line or None,
        checks=tuple(_check_result(trial, verdicts.get(trial)) for trial in plan.trials),
        exhibit=next((verdict.exhibit for verdict in verdicts.values() if verdict.exhibit), None),
        output=excerpt(output, KEPT_OUTPUT),
    )
    if status == "passed":
        unreadable = _stray_error(found, runner.sources.get(exercise.module))
        return replace(result, feedback=Feedback(_praise(plan, verdicts.values()), unreadable=unreadable))
    if status == "undecided":
        verdict = next(verdict for verdict in verdicts.values() if verdict.undecided)
        feedback = Feedback(verdict.undecided or "", location=locate(verdict.place, runner.sources))
        return replace(result, feedback=feedback)
    result = replace(result, share=share)
    if to_beat and _rank(result) <= _rank(to_beat):
        return result  # Nobody will read its feedback.

    verdict = simplest_failure(plan, runner, *failures[0])
    wrong = verdict.wrong
    assert wrong
    if output and wrong.call:
        result = replace(result, output=printed_by(plan, runner, failures[0][0], wrong.call))
    section = plan.course.sections.get(exercise.id, "")
    feedback = Feedback(
        wrong.cause,
        raised=wrong.raised,
        call=describe(wrong.call) if wrong.call else "",
        comparison=wrong.evidence if isinstance(wrong.evidence, Comparison) else None,
        evidence=wrong.evidence if isinstance(wrong.evidence, str) else "",
        location=locate(verdict.place, runner.sources),
        departure=find_fault(plan, runner, failures[0][0], verdict, found.line),
        unreadable=_stray_error(found, runner.sources.get(exercise.module)),
        lesson=section and f"{exercise.module}.html",
        section=section,
    )
    exhibit = verdict.exhibit or result.exhibit
    return replace(result, feedback=feedback, mistake=wrong.mistake, exhibit=exhibit)


def _stray_error(found: Found, source: Source | None) -> Location | None:
    return Location.of(source, found.stray_error) if source and found.stray_error else None


def _run_trials(plan: Plan, runner: Runner) -> tuple[dict[Trial, Verdict], str]:
    """The verdicts of the checks that ran, and what the first failing one (or else the first) printed."""
    verdicts: dict[Trial, Verdict] = {}
    replies: dict[bytes, Reply] = {}
    printed = []
    for trial in plan.trials:
        try:
            if trial.request not in replies:
                replies[trial.request] = runner.run(plan.exercise.id, trial.request)
            reply = replies[trial.request]
            verdict = _remembered(plan, trial, reply.body)
            printed.append((verdict.passed, reply.output))
        except Stopped as stop:
            verdict = Verdict(explain_stop(stop), place=stop.place)
        remedy = _excuse(trial, verdict, verdicts.values(), runner.sources)
        verdicts[trial] = Verdict(undecided=remedy, place=verdict.place) if remedy else verdict
        if trial.request not in replies or (trial.check.weight == 0 and not verdict.passed):
            break
    return verdicts, min(printed, key=lambda entry: entry[0], default=(True, ""))[1]


def _excuse(
    trial: Trial, verdict: Verdict, earlier: Iterable[Verdict], sources: Mapping[str, Source]
) -> str | None:
    """Why a failure may be the grader's doing, with the remedy."""
    mistake, place = verdict.wrong and verdict.wrong.mistake, verdict.place
    if mistake == mistakes.SYNTAX_ERROR and place and place.module in sources:
        return newer_syntax(sources[place.module].text, place.line)
    if mistake in mistakes.OF_WASTEFUL_CODE and trial.check.long_run and all(v.passed for v in earlier):
        return _(
            "Short runs are right, but a long one did not fit the limits. Take prints and plots out of the loop."
        )
    return None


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


def _praise(plan: Plan, verdicts: Collection[Verdict]) -> str:
    if not any(trial.hidden for trial in plan.trials) and plan.provisional:
        return _("Provisional: only the form is checked here. Grading checks the answer itself.")
    proofs = (v.exhibit for v in verdicts if v.exhibit and v.exhibit["kind"] == "proof")
    if notes := [line["note"] for proof in proofs for line in proof["lines"] if "note" in line]:
        return "\n".join(notes)
    if {verdict.used_rng for verdict in verdicts} - {None} == {False}:
        return _("Tip: draw from the argument rng, so that whoever calls your function can repeat a run.")
    return ""

"""A hint on request: the line at which one small edit makes a student's function pass. The edit is never shown."""

import ast
import time
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial

from grader.checks import Call, Check, exact, long_run
from grader.checks.derived import Derived
from grader.checks.kinds import Exact, Symbolic
from grader.feedback import Feedback
from grader.i18n import _
from grader.judge.diagnosis import ask
from grader.judge.edits import small_edits
from grader.judge.history import locate_line
from grader.judge.plan import Plan, Trial
from grader.judge.trial import Verdict, decide
from grader.run.probes import Edited
from grader.run.runner import Runner, Stopped, Unloadable
from grader.statements import split

SEARCH_SECONDS = 2.0
# For an edit's first call, since an edit may make a loop endless.
_FIRST_CALL_SECONDS = 0.1


def find_repair(plan: Plan, runner: Runner) -> Feedback:
    """Empty, unless the function fails and an edit that passes every check of the plan is found in time."""
    give_up = time.monotonic() + SEARCH_SECONDS
    source = runner.sources.get(plan.exercise.module)
    if source is None or any(isinstance(trial.check, Symbolic) for trial in plan.trials):
        return Feedback()
    with suppress(Stopped, Unloadable, RecursionError):
        found = runner.find(plan.exercise.id)
        nodes = [
            statement.node
            for statement in split(source.text, "")
            if found.started and statement.line == found.line
        ]
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef)):
            if line := _Search(plan, runner, give_up).line_to_edit(function):
                cause = _("One small change at this line makes your function pass the checks here.")
                return Feedback(cause, location=locate_line(source, line))
    return Feedback()


def _without_naming(check: Check) -> Check:
    """Naming the mistake of each edit would take most of the search's time."""
    if not isinstance(check, Derived):
        return check
    compare, expected = check.judge.compare, check.results.expected
    make = partial(long_run, examples=()) if check.long_run else exact
    return make(check.title, lambda call, value: compare(call, value, expected(call)))


class _Search:
    def __init__(self, plan: Plan, runner: Runner, give_up: float) -> None:
        self._plan, self._runner, self._give_up = plan, runner, give_up
        # Calls that failed an earlier edit are likely to fail the next, so they are tried first.
        self._hurdles: list[tuple[Trial, Call]] = []
        self._trials = [replace(trial, check=_without_naming(trial.check)) for trial in plan.trials]

    def line_to_edit(self, function: ast.FunctionDef) -> int | None:
        if ast.get_docstring(function):
            function = copy(function)
            function.body = function.body[1:]
        first = self._trials[0]
        if isinstance(first.check, Exact):
            self._hurdles.append((first, first.calls[0]))
        tried = {original := ast.unparse(function)}
        if self._passes(original):
            return None
        for edit in sorted(small_edits(function), key=lambda edit: edit.rarity):
            definition = original
            # Not every edit makes sense where it stands, as within an f-string.
            with edit.applied(), suppress(ValueError):
                definition = ast.unparse(function)
            if definition not in tried and self._passes(definition):
                return edit.line
            tried.add(definition)
        return None

    def _passes(self, definition: str) -> bool:
        for trial, call in self._hurdles:
            if not self._judge(definition, trial, [call], _FIRST_CALL_SECONDS).passed:
                return False
        for trial in self._trials:
            verdict = self._judge(definition, trial, trial.calls, self._give_up - time.monotonic())
            if not verdict.passed:
                self._trials.sort(key=lambda other: other is not trial)
                if (
                    verdict.wrong
                    and verdict.wrong.call
                    and isinstance(trial.check, Exact)
                    and not trial.check.long_run
                ):
                    self._hurdles.insert(0, (trial, verdict.wrong.call))
                return False
        return True

    def _judge(self, definition: str, trial: Trial, calls: Sequence[Call], seconds: float) -> Verdict:
        if time.monotonic() > self._give_up:
            raise Stopped("time")
        edited = [Edited.of(call, definition=definition, seconds=seconds) for call in calls]
        try:
            return decide(self._plan, trial.check, calls, ask(self._plan, self._runner, trial, edited))
        except Stopped as stop:
            return Verdict(undecided=stop.reason)

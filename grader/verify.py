"""`grader verify`: try the whole catalogue of answers against the checks, as students' code."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from grader.checks import Call
from grader.checks.kinds import Exact, Symbolic
from grader.course import Course, Exercise
from grader.grading.marker import Marker, choose_isolation
from grader.grading.pool import Pool, core_count
from grader.judge.declared import declaration
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, Plan, make_plan
from grader.judge.trial import decide
from grader.publish.stubs import read_solution
from grader.results import ExerciseResult
from grader.run.local import FunctionRunner
from grader.run.wire import Encoder
from grader.submission import Source
from grader.symbolic.proofs import RULES, Theorem

CONSTANTS = ("0", "1.0", "[]")


@dataclass(frozen=True)
class Finding:
    kind: str  # what was tried
    fault: str | None


def verify(
    course: Course, exercises: Sequence[Exercise], seed: int, jobs: int | None, *, trust: bool
) -> bool:
    tried, faults = Counter[str](), []
    start = partial(Marker, course, seed, choose_isolation(trust))
    with Pool(min(jobs or core_count(), len(exercises)), start) as pool:
        for id, findings in pool.map(_verify_exercise, None, exercises):
            tried.update(finding.kind for finding in findings)
            faults += [f"{id}: {finding.fault}" for finding in findings if finding.fault]
    for fault in sorted(faults):
        print(fault)
    print(
        f"{len(exercises)} exercises: "
        + ", ".join(f"{count} {kind}" for kind, count in sorted(tried.items()))
        + "."
    )
    print(f"{len(faults)} faults." if faults else "The course is sound.")
    return not faults


def known_answers(course: Course, exercise: Exercise) -> list[tuple[str | None, str]]:
    """The reference and then the catalogue's entries, each as (its mistake or None, its body)."""
    reference = read_solution(course, exercise.module).functions[exercise.name].body
    listed = declaration(course, exercise).answers
    return [(None, reference), *((answer.mistake, answer.apply(reference)) for answer in listed)]


def with_body(course: Course, exercise: Exercise, body: str) -> dict[str, Source]:
    """The reference solutions as a submission, with this body for one function."""
    solution = read_solution(course, exercise.module)
    texts = {exercise.module: solution.with_body(exercise.name, body)}
    for module in set(course.offered_modules) - {exercise.module}:
        if module in body:
            texts[module] = read_solution(course, module).text
    return {module: Source(f"{module}.py", text) for module, text in texts.items()}


def _verify_exercise(marker: Marker, _shared: None, exercise: Exercise) -> tuple[str, list[Finding]]:
    course = marker.course
    graded, home = marker.plan(exercise.id), make_plan(course, exercise, HOME_SEED, hidden=False)
    answers = known_answers(course, exercise)

    def judge(body: str) -> list[ExerciseResult]:
        """In grading, and in the student's own pytest."""
        return [marker.judge(with_body(course, exercise, body), [plan])[0] for plan in (graded, home)]

    findings = []
    for body in (body for mistake, body in answers if not mistake):
        failed = next((result for result in judge(body) if result.status != "passed"), None)
        findings.append(Finding("right answers", _report("a right answer fails", body, failed)))
    provisional = home.provisional
    for mistake, body in ((mistake, body) for mistake, body in answers if mistake):
        results = judge(body)
        missed = next((r for r in results if r.mistake != mistake), None)
        if provisional and missed is results[1] and missed.status == "passed":
            missed = None
        findings.append(Finding("mistakes", _report(f"expected {mistake!r}", body, missed)))
    if {bool(mistake) for mistake, _body in answers[1:]} != {True, False}:
        findings.append(
            Finding("incomplete catalogues", "its catalogue needs a right alternative and a mistake")
        )

    # Points are what counts here, so an optional exercise is tried as if it had some.
    worth = Plan(course, Exercise(exercise.module, exercise.name, 100), graded.trials, graded.vocabulary)
    parameters = list(graded.trials[0].calls[0].arguments) if not graded.trials[0].calls[0].driver else []
    echoes = [f"return {name}" for name in parameters]
    if isinstance(graded.trials[0].check, Exact) and parameters:
        echoes += [f"return {constant}" for constant in CONSTANTS]
    stub = read_solution(course, exercise.module).functions[exercise.name].stub
    for body in (stub, "return None", *echoes):
        (result,) = marker.judge(with_body(course, exercise, body), [worth])
        expected = "not started" if body == stub else "failed"
        earns = result.score != 0 or result.status != expected
        findings.append(
            Finding("stubs, constants and echoes", _report("earns", body, result if earns else None))
        )
    return exercise.id, [*findings, *_hard_coding(graded, home), *_jumps(graded)]


def _report(what: str, body: str, result: ExerciseResult | None) -> str | None:
    if result is None:
        return None
    text = f"{body}\n--- {result.status}, {result.score} points, {result.mistake!r}\n{result.feedback}"
    return f"{what}\n" + "\n".join(f"    {line}" for line in text.splitlines())


class _Memoriser(FunctionRunner):
    """A runner that learns the reference's answers, and then gives the first of them for any new call."""

    def __init__(self, reference: Callable[..., object]) -> None:
        super().__init__(reference)
        self.learning = True
        self._table: dict[bytes, object] = {}

    def unpack(self, request: bytes) -> tuple[int, list[Call]]:
        seed, calls = super().unpack(request)
        return seed, [Call().through(partial(self._look_up, call)) for call in calls]

    def _look_up(self, call: Call, reference: Callable[..., object]) -> object:
        key = pickle.dumps(call)
        if self.learning:
            self._table[key] = call.result_of(reference)
        return self._table.get(key, next(iter(self._table.values())))


def _hard_coding(graded: Plan, home: Plan) -> Iterator[Finding]:
    """A function that knows the answer to every public case, and nothing else, must fail in grading."""
    if len({pickle.dumps(call.arguments) for trial in graded.trials for call in trial.calls}) == 1:
        return  # There is only one question, so knowing its answer is the exercise.
    reference = getattr(graded.course.load(f"solutions.{graded.exercise.module}"), graded.exercise.name)
    memoriser = _Memoriser(reference)
    next(judge_all([home], memoriser))
    memoriser.learning = False
    at_home, in_grading = judge_all([home, graded], memoriser)
    hidden = [check for trial, check in zip(graded.trials, in_grading.checks, strict=True) if trial.hidden]
    fault = None
    if at_home.status != "passed":
        fault = "the public cases cannot be hard-coded, so that went untested"
    elif in_grading.status != "failed" or any(check["status"] == "passed" for check in hidden):
        fault = "hard-coding the public cases passes a hidden check, or all checks"
    yield Finding("hard-coded answers", fault)


def _jumps(plan: Plan) -> Iterator[Finding]:
    """No rule may lead from a proof's start straight to its goal."""
    for trial in plan.trials:
        if isinstance(trial.check, Symbolic) and isinstance(trial.check.judge, Theorem):
            for rule in RULES:
                encoder = Encoder()
                outcome: list[object] = ["returned", encoder.encode([(trial.check.judge.goal, rule)]), []]
                wrong = decide(plan, trial.check, trial.calls, encoder.pack(["outcomes", [outcome]])).wrong
                refused = wrong is not None and wrong.credit == 0
                yield Finding(
                    "one-line proofs", None if refused else f"a jump to the goal by {rule} earns points"
                )

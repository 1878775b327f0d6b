"""Trying answers against an exercise's checks, as students' code: right ones, mistakes, and ways to cheat."""

import difflib
import inspect
import pickle
import pickletools
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from grader import mistakes
from grader.catalogue import Answer
from grader.checks import Call
from grader.checks.derived import Derived
from grader.checks.kinds import Exact
from grader.checks.values import describe
from grader.course import Course, Exercise
from grader.errors import UserError, place_in_course, summarise
from grader.judge.declared import declaration
from grader.judge.exercise import judge_all
from grader.judge.plan import HOME_SEED, Plan, make_plan
from grader.judge.reference import ComputedResults
from grader.judge.trial import decide
from grader.pipeline.marker import Marker
from grader.publish.stubs import read_solution
from grader.results import ExerciseResult
from grader.run.local import FunctionRunner
from grader.run.signatures import CONSTRUCTOR, course_signatures
from grader.run.wire import Encoder
from grader.solution_file import STUB_BODY, Function, solutions_as_answers
from grader.submission import Source
from grader.verify.findings import Finding, indented

CONSTANTS = ("0", "1.0", "[]")


def known_answers(course: Course, exercise: Exercise) -> list[tuple[str | None, str]]:
    """The reference and then the catalogue's entries, each as (its mistake or None, its body)."""
    reference = _solution(course, exercise).body
    listed = declaration(course, exercise).answers
    return [(None, reference), *((answer.mistake, answer.apply(reference)) for answer in listed)]


def with_body(course: Course, exercise: Exercise, body: str) -> dict[str, Source]:
    """The reference solutions as a submission, with this body for one function."""
    modules = [module for module in course.offered_modules if module == exercise.module or module in body]
    text = read_solution(course, exercise.module).with_body(exercise.name, body)
    own = Source(f"{exercise.module}.py", text)
    return {**solutions_as_answers(course.secret, modules), exercise.module: own}


def try_answers(marker: Marker, exercise: Exercise) -> Iterator[Finding]:
    _require_usable_answers(marker.course, exercise)
    graded, home = marker.plan(exercise.id), make_plan(marker.course, exercise, HOME_SEED, hidden=False)
    for plan in (graded, home):
        _require_usable_calls(plan)
    catalogue = _catalogue(marker, graded, home)
    yield (reference := next(catalogue))
    if reference.fault:
        return
    yield from _following(graded)
    yield from catalogue
    yield from _empty_answers(marker, graded)
    yield from _hard_coding(graded, home)
    yield from _shortcuts(graded)


def _solution(course: Course, exercise: Exercise) -> Function:
    return read_solution(course, exercise.module).functions[exercise.name]


def _require_usable_answers(course: Course, exercise: Exercise) -> None:
    """Refuse a listed answer that is not valid Python. It would leave every wrong answer undecided."""
    solution = _solution(course, exercise)
    for answer in declaration(course, exercise).answers:
        if answer.before and solution.members:
            raise UserError(
                f"{answer.title} has before=, which only a function can have. For a class, give old and new text."
            )
        try:
            compile(solution.source(answer.apply(solution.body)), exercise.id, "exec")
        except SyntaxError as error:
            raise UserError(
                f"{answer.title} is not valid Python ({error.msg}). It changes the solution so:"
                + indented(_changes(solution.body, answer.apply(solution.body)))
            ) from None


def _require_usable_calls(plan: Plan) -> None:
    course, is_class = plan.course, bool(_solution(plan.course, plan.exercise).members)
    signatures = course_signatures(course).get(plan.exercise.id, {})
    modules_of_course = {name for name in sys.modules if name.startswith(("exercises.", "solutions."))}
    support = {f"exercises.{name}" for name in course.support}
    # What a support module imports is loaded with it.
    members = [value for name in support for value in vars(course.load(name)).values()]
    support |= {module.__name__ for value in members if (module := inspect.getmodule(value))}
    for trial in plan.trials:
        strings = {text for _code, text, _at in pickletools.genops(trial.request) if isinstance(text, str)}
        if absent := sorted(modules_of_course & strings - support):
            raise UserError(
                f"the check {trial.check.title!r} passes something that is defined in {absent[0]}, which is not "
                "loaded beside a student's code. Define it in a module of exercises/, and list that under support "
                "in course.toml."
            )
        if is_class and trial.check.weight and not any(map(_looks_at_object, trial.calls)):
            raise UserError(
                f"the check {trial.check.title!r} never looks at the object. "
                'End its calls with .ask("NAME"), for a method or an attribute.'
            )
        for call in (call for call in trial.calls if not call.driver):
            for method, arguments in [(CONSTRUCTOR, call.arguments), *(use[:2] for use in call.object_uses)]:
                known = [name for name in signatures.get(method, ()) if name.isidentifier()]
                unknown = [name for name in arguments if name not in known]
                moved = any(name in known and known.index(name) != i for i, name in enumerate(arguments))
                if unknown and moved and "**" not in signatures[method]:
                    raise UserError(
                        f"the check {trial.check.title!r} passes {unknown[0]}, which is not a parameter of "
                        f"{method or plan.exercise.name}. Use the names {', '.join(known)}."
                    )


def _looks_at_object(call: Call) -> bool:
    return bool(call.driver or call.changeable or any(use.is_recorded for use in call.object_uses))


def _catalogue(marker: Marker, graded: Plan, home: Plan) -> Iterator[Finding]:
    """The reference and then each listed answer, judged both in grading and at home."""
    course, exercise = graded.course, graded.exercise
    reference, answers = _solution(course, exercise).body, declaration(course, exercise).answers

    def judged(body: str) -> list[ExerciseResult]:
        return [marker.judge(with_body(course, exercise, body), [plan])[0] for plan in (graded, home)]

    failed = next((result for result in judged(reference) if result.status != "passed"), None)
    compares = [isinstance(trial.check, Derived) for trial in graded.trials]
    fault = (
        _fault("the solution fails", "", failed, _solution_advice(failed, all(compares))) if failed else None
    )
    yield Finding("right answers", fault)
    for answer in answers:
        body = answer.apply(reference)
        results, code = judged(body), _changes(reference, body)
        if answer.mistake:
            # At home a provisional exercise's checks see only the form, so they may pass a mistake.
            if home.provisional and results[1].status == "passed":
                del results[1]
            missed = next((result for result in results if result.mistake != answer.mistake), None)
            advice = _mistake_advice(answer, missed, any(compares)) if missed else ""
            fault = _fault(f"{answer.title} is not recognised", code, missed, advice) if missed else None
            yield Finding("mistakes", fault)
        else:
            failed = next((result for result in results if result.status != "passed"), None)
            advice = "If the answer is right, correct the check or its cases. If not, correct the answer."
            yield Finding(
                "right answers", _fault("a right answer fails", code, failed, advice) if failed else None
            )
    if not all(compares) and {bool(answer.mistake) for answer in answers} != {True, False}:
        yield Finding(
            "",
            f"{exercise.id}: it needs a right alternative and a mistake, to show that its own checks "
            "tell them apart. Add alternatives=[right(...)] and mistakes=[mistake(...)] to its @exercise.",
        )


def _following(plan: Plan) -> Iterator[Finding]:
    """The first error in tracing the solution. Grading passes over it, and gives poorer feedback."""
    for trial in plan.trials:
        results = trial.check.results if isinstance(trial.check, Derived) else None
        if trial.check.long_run or not isinstance(results, ComputedResults):
            continue
        for call in trial.calls:
            try:
                results.follow(call)
            except Exception as error:
                cause = ": ".join(filter(None, [place_in_course(error), summarise(error)]))
                note = (
                    f"Note on {plan.exercise.id}: the solution cannot be traced ({cause}) on {describe(call)}.\n"
                    "No grade depends on that, but feedback will say less about where a wrong result began. "
                    "Unless the solution or its arguments explain the error, it is the grader's."
                )
                yield Finding("", note=note)
                return


def _solution_advice(result: ExerciseResult, only_compares: bool) -> str:
    if result.mistake == mistakes.CHANGES_AN_ARGUMENT:
        return (
            'If it is meant to, name the argument in @exercise(changes=["NAME"]), or in a check of your own with '
            'Call(...).changing("NAME"). Pass a generator as Rng(seed).'
        )
    if result.feedback.raised:
        return (
            "Make the call fit the solution: look for an argument that is missing, misspelt or of another type. "
            "If it is meant to raise, catch that in a driver, with Call(...).through(driver)."
        )
    if only_compares and result.status == "undecided":
        return (
            "Only data can be compared. Turn a generator, a function or another object into data in a driver, "
            "with Call(...).through(driver). If you gave compare=, correct that."
        )
    if only_compares:
        return (
            "The solution differs from itself. If it draws at random, replace examples= and cases= with a "
            "statistical(...) check. If not, make it keep no state between calls."
        )
    return "Correct the check or its cases, or else the solution."


def _mistake_advice(answer: Answer, result: ExerciseResult, has_comparison: bool) -> str:
    if result.status == "passed":
        return "No check catches it. Add an example on which its result differs, or a check that sees it."
    if result.status == "undecided":
        return "Correct the check, so that it raises Wrong for this answer."
    if not has_comparison:
        return (
            "Here only your own checks name mistakes, and cause= is not used. Rename the mistake "
            f"{result.mistake!r}, or have a check give {answer.mistake!r} in a Wrong or a Suspicion ahead of that one."
        )
    return f"Rename it {result.mistake!r}, or give it a cause= and an example that tells it from the other mistakes."


def _empty_answers(marker: Marker, graded: Plan) -> Iterator[Finding]:
    """The stub, and answers that only return a constant or an argument, must earn nothing."""
    course, exercise, first = graded.course, graded.exercise, graded.trials[0]
    function = _solution(course, exercise)
    values = [] if first.calls[0].driver or function.members else list(first.calls[0].arguments)
    if values and isinstance(first.check, Exact):
        values += CONSTANTS
    # Points are what counts here, so an optional exercise is tried as if it had some.
    worth = replace(graded, exercise=replace(exercise, points=100))
    bodies = [function.stub.replace(STUB_BODY, f"return {value}") for value in ("None", *values)]
    for body in (function.stub, *bodies):
        (result,) = marker.judge(with_body(course, exercise, body), [worth])
        yield Finding(
            "stubs, constants and echoes", _empty_fault(body, result, is_stub=body == function.stub)
        )


def _empty_fault(body: str, result: ExerciseResult, *, is_stub: bool) -> str | None:
    if result.status == "undecided":
        advice = "Have it read the value with as_array or expect, which raise Wrong."
        return _fault("a check cannot judge this answer", body, result, advice)
    if result.score:
        advice = "Give each check an example that this gets wrong, or give weight=0 to a check that sees only the form."
        return _fault("an empty answer earns points", body, result, advice)
    if result.status != ("not started" if is_stub else "failed"):
        advice = (
            "A stub keeps the function's other decorators. Move them to a helper that the solution calls."
        )
        return _fault("an untouched stub cannot be told from an attempt", body, result, advice)
    return None


def _changes(reference: str, body: str) -> str:
    """The lines that an answer takes out of the reference, and those that it puts in."""
    lines = difflib.ndiff(reference.splitlines(), body.splitlines())
    return "\n".join(line for line in lines if line.startswith(("-", "+")))


def _fault(what: str, code: str, result: ExerciseResult, advice: str) -> str:
    verdict = f"{result.status}, as {result.mistake!r}" if result.mistake else result.status
    parts = [code, f"Result: {verdict}{indented(str(result.feedback))}", f"To do: {advice}"]
    return f"{result.id}: {what}" + "".join(map(indented, parts))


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
    calls = (call for trial in graded.trials for call in trial.calls)
    if len({pickle.dumps((call.arguments, call.object_uses)) for call in calls}) == 1:
        return  # There is only one question, so knowing its answer is the exercise.
    reference = getattr(graded.course.load(f"solutions.{graded.exercise.module}"), graded.exercise.name)
    memoriser = _Memoriser(reference)
    next(judge_all([home], memoriser))
    memoriser.learning = False
    at_home, in_grading = judge_all([home, graded], memoriser)
    hidden = [check for trial, check in zip(graded.trials, in_grading.checks, strict=True) if trial.hidden]
    fault = None
    if at_home.status != "passed":
        fault = "the reference fails the public checks on a second run. Make it keep no state between calls."
    elif in_grading.status != "failed":
        fault = (
            "hard-coding the public cases passes all checks, since grading makes no call that students have not "
            "seen. Give it cases= that can draw many different calls: hundreds or more."
        )
    elif any(check["status"] == "passed" for check in hidden):
        fault = (
            "hard-coding the public cases passes a hidden check. Have each hidden check compare with what the "
            "reference gives for a new case."
        )
    yield Finding("hard-coded answers", fault and f"{graded.exercise.id}: {fault}")


def _shortcuts(plan: Plan) -> Iterator[Finding]:
    """A judge may list answers that must earn nothing, through a method `shortcuts()`."""
    for trial in plan.trials:
        for answer in getattr(getattr(trial.check, "judge", None), "shortcuts", list)():
            encoder = Encoder()
            outcome: list[object] = ["returned", encoder.encode(answer), []]
            wrong = decide(plan, trial.check, trial.calls, encoder.pack(["outcomes", [outcome]])).wrong
            fault = f"{plan.exercise.id}: the shortcut {answer} earns points. Ask for more than one step."
            yield Finding("shortcuts", None if wrong and wrong.credit == 0 else fault)

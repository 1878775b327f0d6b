"""The public checks, run on the student's files.

The judge is imported only when it is needed, so that its libraries load while the child's do.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.course import Course, Exercise
from grader.errors import MachineError
from grader.results import ExerciseResult
from grader.run.lane import second_lane
from grader.run.launch import Launcher
from grader.student.work import digests
from grader.submission import Source

if TYPE_CHECKING:
    from grader.judge.plan import Plan
    from grader.run.runner import Runner


class Checker:
    """Draws each exercise's cases once, and keeps each result until a file that it depends on changes."""

    def __init__(self, course: Course, seed: int | None = None) -> None:
        """Without a seed, the cases are those that students always get at home."""
        self.course, self._seed = course, seed
        self._sources: Mapping[str, Source] | None = None
        self.digests: dict[str, str] = {}
        self.results: dict[str, ExerciseResult] = {}
        self._plans: dict[Exercise, Plan] = {}
        self._done_ahead: Callable[[str], dict[str, ExerciseResult] | None] = lambda module: None

    def check(
        self, exercise: Exercise, runner: "Runner", callers: tuple[Exercise, ...] = ()
    ) -> ExerciseResult:
        from grader.judge.exercise import judge_all
        from grader.judge.plan import Plan
        from grader.run.runner import Found, Stopped, Unloadable

        self.use(runner.sources)
        self.results |= self._done_ahead(exercise.module) or {}
        if exercise.id not in self.results:
            found = Found(started=True)
            # The judge meets these again, and reports them.
            with suppress(Stopped, Unloadable, MachineError):
                found = runner.find(exercise.id)
            # What it calls comes first, so that feedback can say which to fix.
            for other in self.course.exercises:
                if other.id in found.calls and other not in callers:
                    self.check(other, runner, (*callers, exercise))
            # Drawing cases takes time, which an untouched stub can be spared.
            is_stub = not found.started and (found.line or exercise.module not in runner.sources)
            plan = Plan(self.course, exercise, (), {}) if is_stub else self.plan(exercise)
            (result,) = judge_all([plan], runner, self.results.values())
            if result.status == "passed" and plan.provisional:
                result = replace(result, score=None)
            self.results[exercise.id] = result
        return self.results[exercise.id]

    @contextmanager
    def helped(
        self, launcher: Launcher, sources: Mapping[str, Source], exercises: Sequence[Exercise]
    ) -> Iterator[None]:
        """Within this block, a second core works ahead on these exercises."""
        from grader.judge import exercise as _imported_before_the_fork  # noqa: F401
        from grader.run.remote import ChildRunner

        def check_module(launcher: Launcher, module: str) -> dict[str, ExerciseResult]:
            with ChildRunner(launcher, self.course, sources) as runner:
                return {e.id: self.check(e, runner) for e in exercises if e.module == module}

        self.use(sources)
        modules = list(dict.fromkeys(e.module for e in exercises if e.id not in self.results))
        before = self._done_ahead
        with second_lane(launcher, modules, check_module) as self._done_ahead:
            yield
        self._done_ahead = before

    def check_all(
        self, launcher: Launcher, sources: Mapping[str, Source], *, again_soon: bool = False
    ) -> list[ExerciseResult]:
        """Every exercise's result. If they are wanted `again_soon`, this process works alone, to get warm."""
        from grader.run.remote import ChildRunner

        exercises = self.course.exercises
        with (
            self.helped(launcher, sources, () if again_soon else exercises),
            ChildRunner(launcher, self.course, sources) as runner,
        ):
            return [self.check(exercise, runner) for exercise in exercises]

    def plan(self, exercise: Exercise) -> "Plan":
        from grader.judge.plan import HOME_SEED, make_plan

        if exercise not in self._plans:
            self._plans[exercise] = make_plan(self.course, exercise, self._seed or HOME_SEED, hidden=False)
        return self._plans[exercise]

    def use(self, sources: Mapping[str, Source]) -> None:
        """Forget the results that these files may change."""
        if sources is not self._sources:
            before, self._sources, self.digests = self.digests, sources, digests(self.course, sources)
            self.results = {
                id: r for id, r in self.results.items() if before[r.module] == self.digests[r.module]
            }

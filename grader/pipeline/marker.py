"""Grading one student after another. Every adapter grades through this."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course import Course
from grader.results import ExerciseResult
from grader.run.lane import second_lane
from grader.run.launch import Isolation, Launcher, require_confinement
from grader.run.libraries import libraries_for
from grader.submission import Source

if TYPE_CHECKING:
    from grader.judge.plan import Plan


def choose_isolation(trust: bool) -> Isolation:
    if trust:
        return "none"
    require_confinement()
    return "landlock"


class Marker:
    """Keeps a warm server and the run's cases. The judge is imported late, while that server warms up."""

    def __init__(
        self,
        course: Course,
        seed: int,
        isolation: Isolation,
        secrets: Sequence[Path] = (),
        twin: Launcher | None = None,
    ) -> None:
        """`secrets` are folders that student code must not read, such as those of submissions and results."""
        self.course, self._seed = course, seed
        self._launcher = Launcher(course, isolation, secrets, twin)
        self._plans: dict[str, Plan] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._launcher.close()

    def plan(self, id: str, replay: Sequence[bytes] = ()) -> "Plan":
        """An exercise's public and hidden checks, on the stored cases or else on newly drawn ones."""
        if id not in self._plans or (replay and self._plans[id].requests != replay):
            with _uncollected():
                from grader.judge.plan import HOME_SEED, derive_seed, make_plan

                # Hypothesis collects garbage before its first draw, and need not sweep the libraries.
                gc.freeze()
                # Students have seen the home cases, so no seed of grading may stand for them.
                seed = derive_seed(HOME_SEED, "grading") if self._seed == HOME_SEED else self._seed
                self._plans[id] = make_plan(
                    self.course, self.course.find(id), seed, hidden=True, replay=replay
                )
        return self._plans[id]

    def expect(self, sources: Mapping[str, Source]) -> None:
        """Have the libraries that this code needs loaded meanwhile."""
        self._launcher.prepare(libraries_for(self.course, sources))

    def mark(
        self,
        sources: Mapping[str, Source],
        ids: Iterable[str],
        cases: Mapping[str, Sequence[bytes]] | None = None,
        known: Iterable[ExerciseResult] = (),
        *,
        is_alone: bool = False,
    ) -> list[ExerciseResult]:
        """Grade these exercises. `known` are the student's results for the others.

        A student who `is_alone` may have a second core.
        """
        self.expect(sources)
        plans = [self.plan(id, (cases or {}).get(id, ())) for id in ids]
        return self.judge(sources, plans, known, is_alone=is_alone)

    def judge(
        self,
        sources: Mapping[str, Source],
        plans: Sequence["Plan"],
        known: Iterable[ExerciseResult] = (),
        *,
        is_alone: bool = False,
    ) -> list[ExerciseResult]:
        from grader.judge.exercise import Judged, judge, with_first_to_fix
        from grader.run.remote import ChildRunner

        def judge_module(launcher: Launcher, module: str) -> list[Judged]:
            with ChildRunner(launcher, self.course, sources) as runner:
                return [judge(plan, runner) for plan in plans if plan.exercise.module == module]

        modules = list(dict.fromkeys(plan.exercise.module for plan in plans))
        with second_lane(self._launcher, modules if is_alone else (), judge_module) as done:
            judged = {j.result.id: j for m in modules for j in done(m) or judge_module(self._launcher, m)}
        return list(with_first_to_fix((judged[plan.exercise.id] for plan in plans), known))


@contextmanager
def _uncollected() -> Iterator[None]:
    """For loading what is kept for the whole run. The garbage collector skips it, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

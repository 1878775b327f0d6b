"""Grading one student after another. Every adapter grades through this."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.course import Course
from grader.results import ExerciseResult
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

    def __init__(self, course: Course, seed: int, isolation: Isolation, secrets: Sequence[Path] = ()) -> None:
        """`secrets` are folders that student code must not read, such as those of submissions and results."""
        self.course, self._seed = course, seed
        self._launcher = Launcher(course, isolation, secrets)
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

    def mark(
        self,
        sources: Mapping[str, Source],
        ids: Iterable[str],
        cases: Mapping[str, Sequence[bytes]] | None = None,
        known: Iterable[ExerciseResult] = (),
    ) -> list[ExerciseResult]:
        """Grade these exercises. `known` are the student's results for the others."""
        self._launcher.prepare(libraries_for(self.course, sources))
        return self.judge(sources, [self.plan(id, (cases or {}).get(id, ())) for id in ids], known)

    def judge(
        self, sources: Mapping[str, Source], plans: Iterable["Plan"], known: Iterable[ExerciseResult] = ()
    ) -> list[ExerciseResult]:
        from grader.judge.exercise import judge_all
        from grader.run.remote import ChildRunner

        with ChildRunner(self._launcher, self.course, sources) as runner:
            return list(judge_all(plans, runner, known))


@contextmanager
def _uncollected() -> Iterator[None]:
    """For loading what is kept for the whole run. The garbage collector skips it, now and later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

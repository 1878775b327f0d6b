"""Running student code in this very process, for a debugger or a notebook. Nothing limits or confines it."""

import pickle
import warnings
from bdb import BdbQuit
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from types import TracebackType
from typing import Any, Self

from grader.course import Course
from grader.run.execute import Executor, Output
from grader.run.loader import Workspace
from grader.run.runner import Found, Reply, job_for, parse_found, raise_if_stopped
from grader.submission import Source


class _LocalExecutor(Executor):
    traceback: TracebackType | None = None

    def raised(self, error: BaseException) -> list[Any]:
        # These come from the person at the keyboard, not from their code.
        if isinstance(error, KeyboardInterrupt | BdbQuit):
            raise error
        self.traceback = error.__traceback__
        return super().raised(error)


class LocalRunner:
    """Sends the same requests and reads the same replies as a child would, so the verdicts are the same."""

    def __init__(
        self,
        functions: Mapping[str, Callable[..., Any]],
        found: Mapping[str, Found],
        *,
        capture: bool,
        explain: Callable[[str, str], BaseException | None] = lambda module, name: None,
    ) -> None:
        """Both mappings are by exercise id."""
        self.sources: Mapping[str, Source] = {}
        self._functions, self._found, self._capture = functions, found, capture
        self._output = Output()
        modules = {getattr(function, "__module__", "") for function in functions.values()} - {
            Workspace.__module__
        }
        self.executor = _LocalExecutor(modules, self._output, explain)

    @classmethod
    def from_sources(cls, course: Course, sources: Mapping[str, Source]) -> Self:
        """Load the files as grading does, but leave the terminal to them."""
        for name in course.support:
            course.load(f"exercises.{name}")
        job = job_for(course, sources)
        workspace = Workspace(job)
        functions = {id: workspace.function(id) for id in job.exercises}
        found = parse_found(job, map(workspace.describe, job.exercises))
        runner = cls(functions, found, capture=False, explain=workspace.explain)
        runner.sources = sources
        runner.executor.modules.update(module.__name__ for module in workspace.modules.values())
        return runner

    @property
    def traceback(self) -> TracebackType | None:
        """Of the latest error that the student's code raised."""
        return self.executor.traceback

    def find(self, exercise: str) -> Found:
        return self._found.get(exercise, Found(started=False))

    def run(self, exercise: str, request: bytes) -> Reply:
        with (
            self._output.capturing() if self._capture else nullcontext(),
            warnings.catch_warnings(action="ignore"),
        ):
            body = self.executor.answer(self._functions[exercise], *pickle.loads(request))
        raise_if_stopped(body)
        return Reply(body, self._output.kept.decode("utf-8", "replace"))

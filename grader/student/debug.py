"""Debugging an answer. The verdict is made as always; then the call that matters is made again, in this process."""

import pdb
import pickle
import sys
from bdb import Bdb, BdbQuit
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from traceback import walk_tb
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any

import pytest

from grader import mistakes
from grader.course import Exercise
from grader.i18n import _
from grader.results import ExerciseResult
from grader.run.job import Job
from grader.statements import needed, split
from grader.student.checker import Checker
from grader.student.console import Console
from grader.submission import DATA, Source

if TYPE_CHECKING:
    from grader.run.local import LocalRunner
    from grader.run.remote import ChildRunner

_BREAKPOINTS = frozenset({"breakpoint", "set_trace"})


def editor_is_debugging() -> bool:
    """Whether a debugger outside pytest is attached. It sees only this process."""
    monitoring = getattr(sys, "monitoring", None)
    if monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID):
        return True
    return "pydevd" in sys.modules or isinstance(getattr(sys.gettrace(), "__self__", None), Bdb)


class StudentPdb(pdb.Pdb):
    """pdb that stops in, and shows, only the student's files."""

    def __init__(self, sources: Mapping[str, Source], introduce: Callable[[], None]) -> None:
        super().__init__()
        self.entered = self.quit_asked = False
        self._files = {str(Path(source.path).resolve()) for source in sources.values()}
        self._introduce = introduce

    def shows(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename in self._files

    def set_trace(self, frame: FrameType | None = None, **options: Any) -> None:
        if not self.entered:
            self._introduce()
        self.entered = True
        super().set_trace(frame or sys._getframe(1))

    def set_quit(self) -> None:
        self.quit_asked = True
        super().set_quit()

    def stop_here(self, frame: FrameType) -> bool:
        return self.shows(frame) and super().stop_here(frame)

    def get_stack(self, frame: FrameType | None, traceback: Any) -> tuple[list[tuple[FrameType, int]], int]:
        stack = [entry for entry in super().get_stack(frame, traceback)[0] if self.shows(entry[0])]
        return stack, len(stack) - 1


class Debugging:
    """Serves breakpoint(), --trace and --pdb."""

    def __init__(self, config: pytest.Config, checker: Checker) -> None:
        self._config, self._checker = config, checker
        self._visited: set[tuple[str, int]] = set()
        self.scene: TracebackType | None = None  # the student's frames in the latest failure

    def local_runner(self, job: Job) -> "LocalRunner":
        from grader.run.local import LocalRunner

        return LocalRunner(job, self._checker.course.public)

    def visit(self, exercise: Exercise, result: ExerciseResult, runner: "ChildRunner") -> None:
        """If a debugger is asked for, repeat the failing call, or else the calls up to the first that stops."""
        from grader.judge.exercise import failing_request
        from grader.run.runner import Stopped, Unloadable

        self.scene = None
        failed = result.status == "failed"
        post_mortem = failed and self._config.getoption("usepdb", False)
        # Such code would take this process down with it, so the debugger stops before it starts.
        was_stopped = result.mistake in mistakes.WITHOUT_A_TRACEBACK
        from_start = self._config.getoption("trace", False) or (post_mortem and was_stopped)
        breakpoints = _breakpoints(exercise, runner.sources)
        # A breakpoint that has had its turn stops again only for a caller with a mistake of its own.
        if failed and not result.fix_first:
            self._visited -= breakpoints
        if not (post_mortem or from_start or breakpoints - self._visited):
            return
        self._visited |= breakpoints
        # A result from the second lane or an earlier run has not had this runner load the module.
        with suppress(Stopped, Unloadable):
            runner.find(exercise.id)
        plan = self._checker.plan(exercise)
        failing = failing_request(plan, runner) if failed else None
        requests = [failing] if failing else _single_calls(plan.requests)
        with _uncaptured(self._config):
            debugger = StudentPdb(runner.sources, lambda: _introduce(exercise, result))
            # The child's job, which leaves out the statements that would hang or end this process.
            local = self.local_runner(runner.session(exercise.module).job)
            self._repeat(local, exercise, requests, debugger, from_start)
        if debugger.quit_asked:
            pytest.exit(_("You quit the debugger."))

    def _repeat(
        self,
        local: "LocalRunner",
        exercise: Exercise,
        requests: Iterable[bytes],
        debugger: StudentPdb,
        from_start: bool,
    ) -> None:
        from grader.run.runner import Stopped

        returned: list[tuple[FrameType, int]] = []

        def observe(frame: FrameType, event: str, value: object) -> None:
            if event == "call" and from_start and not debugger.entered and debugger.shows(frame):
                debugger.set_trace(frame)
            elif event == "return" and debugger.shows(frame):
                returned[:] = [(frame, frame.f_lineno)]
                if value is not None:
                    frame.f_locals["__return__"] = value  # for pdb's `retval`

        with _breakpoints_go_to(debugger), suppress(BdbQuit, Stopped):
            local.load(exercise.id)
            sys.setprofile(observe)
            for request in requests:
                local.run(exercise.id, request)
                if debugger.entered:
                    break
            raised = [(frame, line) for frame, line in walk_tb(local.traceback) if debugger.shows(frame)]
            for frame, line in reversed(raised or returned):
                self.scene = TracebackType(self.scene, frame, frame.f_lasti, line)


@contextmanager
def _uncaptured(config: pytest.Config) -> Iterator[None]:
    capture: Any = config.pluginmanager.get_plugin("capturemanager")
    capture.suspend_global_capture(in_=True)
    try:
        yield
    finally:
        capture.resume_global_capture()


@contextmanager
def _breakpoints_go_to(debugger: StudentPdb) -> Iterator[None]:
    tracer, profiler = sys.gettrace(), sys.getprofile()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "breakpointhook", debugger.set_trace)
        patch.setattr(pdb, "set_trace", debugger.set_trace)
        try:
            yield
        finally:
            sys.setprofile(profiler)
            sys.settrace(tracer)


def _breakpoints(exercise: Exercise, sources: Mapping[str, Source]) -> set[tuple[str, int]]:
    """The file and line of each function with a breakpoint that this exercise may reach."""
    if not any(word in source.text for source in sources.values() for word in _BREAKPOINTS):
        return set()
    code = [source for name, source in sources.items() if not name.startswith(DATA)]
    files = {statement: s.path for s in code for statement in split(s.text, s.path)}
    return {(files[s], s.line) for s in needed(files, [exercise.name]) if s.mentions & _BREAKPOINTS}


def _single_calls(requests: list[bytes]) -> Iterator[bytes]:
    for seed, calls in map(pickle.loads, requests):
        yield from (pickle.dumps((seed + index, [call])) for index, call in enumerate(calls))


def _introduce(exercise: Exercise, result: ExerciseResult) -> None:
    console = Console.detect()
    if result.status == "failed":
        heading = _("Debugging {name}, in the call that fails:", name=exercise.name)
    else:
        heading = _("Debugging {name}, in one of its calls.", name=exercise.name)
    keys = _("n: next line    p NAME: show a value    ll: show the code    c: continue    q: quit")
    console.show(["", "", console.paint(heading, "bold"), *console.wrap(result.feedback.text(), "  "), keys])

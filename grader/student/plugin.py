"""pytest as a student's feedback: one item an exercise. pytest itself never imports the student's files."""

import gc
import os
import re
import sys
from bdb import BdbQuit
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from grader.course import Course, Exercise, load_course
from grader.errors import UserError
from grader.i18n import _
from grader.results import ExerciseResult
from grader.run.job import Reading, job_for
from grader.run.launch import Launcher
from grader.run.libraries import libraries_for
from grader.student.checker import Checker
from grader.student.console import Console
from grader.student.debug import Debugging, editor_is_debugging
from grader.student.passes import Passes
from grader.student.summary import Summary
from grader.student.work import legible, read_work

if TYPE_CHECKING:
    from grader.run.remote import ChildRunner
    from grader.run.runner import Runner


def install(config: pytest.Config, root: Path) -> None:
    """Join this run of pytest, unless it is only about other tests."""
    public = root / "exercises"
    paths = [
        (config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args
    ]
    if any(path.is_relative_to(public) or public.is_relative_to(path) for path in paths):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            config.pluginmanager.register(
                StudentPlugin(config, legible(load_course(root))), "grader-feedback"
            )
        except UserError as error:
            raise pytest.UsageError(str(error)) from error


class Failed(Exception):
    """An exercise did not pass. The message is its feedback."""


class ExerciseItem(pytest.Item):
    def __init__(self, *, exercise: Exercise, line: int, plugin: "StudentPlugin", **options: Any) -> None:
        super().__init__(**options)
        self.exercise, self._line, self._plugin = exercise, line, plugin
        self.result: ExerciseResult | None = None

    def runtest(self) -> None:
        result = self.result = self._plugin.check(self.exercise)
        if result.status == "failed":
            self.add_report_section("call", "output", result.output)
            raise Failed(result.feedback.text())
        if result.status != "passed":
            pytest.skip(result.feedback.text() or _("not written yet"))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Failed | UserError):
            return self._plugin.console.fit(str(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line, self.name


class ExerciseFile(pytest.File):
    def __init__(self, *, module: str | None, plugin: "StudentPlugin", **options: Any) -> None:
        """Any other file of exercises/ that is named on the command line has no `module`, and no items."""
        super().__init__(**options)
        self._module, self._plugin = module, plugin

    def collect(self) -> Iterator[ExerciseItem]:
        if self._module is None:
            return
        text = self._plugin.sources[self._module].text
        for exercise in self._plugin.course.modules[self._module]:
            definitions = re.finditer(
                rf"^((def|class)\s+{exercise.name}\b|{exercise.name}\s*=)", text, re.MULTILINE
            )
            line = max((text.count("\n", 0, found.start()) for found in definitions), default=0)
            yield ExerciseItem.from_parent(
                self, name=exercise.name, exercise=exercise, line=line, plugin=self._plugin
            )


class StudentPlugin:
    """The plugin's hooks."""

    def __init__(self, config: pytest.Config, course: Course) -> None:
        self.course, self.sources = course, read_work(course)
        self._config, self._checker = config, Checker(course)
        self._cleanup = ExitStack()
        config.add_cleanup(self._cleanup.close)
        # At the default threshold, searching for garbage takes a quarter of the time to import SymPy.
        self._cleanup.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(100_000)
        self._launcher = None
        if not (config.option.collectonly or editor_is_debugging()):
            self._launcher = self._cleanup.enter_context(Launcher(course, "none"))
            self._launcher.prepare(libraries_for(course, self.sources))
        self._debugging = Debugging(config, self._checker)
        self._results: dict[str, ExerciseResult] = {}  # by node id
        self._passes: Passes | None = None

    @cached_property
    def _child_runner(self) -> "ChildRunner | None":
        from grader.run.remote import ChildRunner

        if self._launcher is None:
            return None
        return self._cleanup.enter_context(ChildRunner(self._launcher, self.course, self.sources))

    @cached_property
    def _runner(self) -> "Runner":
        job = job_for(self.course, self.sources, self.course.exercises[0].module, Reading())
        return self._child_runner or self._debugging.local_runner(job)

    def check(self, exercise: Exercise) -> ExerciseResult:
        try:
            result = self._checker.check(exercise, self._runner)
        except BdbQuit:
            pytest.exit(_("You quit the debugger."))
        if result.output and self._config.getoption("capture") == "no":
            self.console.show(
                ["", self.console.paint(_("{name} printed:", name=exercise.name), "bold"), result.output]
            )
        if self._child_runner and result.checks:
            self._debugging.visit(exercise, result, self._child_runner)
        return result

    def pytest_sessionstart(self) -> None:
        reporter = self._config.pluginmanager.get_plugin("terminalreporter")
        self.console = Console.detect(colour=bool(reporter and reporter.hasmarkup))
        # In a checkout the checks can be edited, and an editor's debugger must see every call.
        if self._launcher and self.course.is_handout and hasattr(self._config, "cache"):
            self._checker.use(self.sources)
            self._passes = Passes(self._config.cache, self.course, self._checker.digests)
            self._checker.results = self._passes.recall()

    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        # As a package, it would be imported.
        return pytest.Dir.from_parent(parent, path=path) if path.resolve() == self.course.public else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
        usual = yield
        path = file_path.resolve()
        if not path.is_relative_to(self.course.public):
            return usual
        is_module = any(path == self.course.public / f"{module}.py" for module in self.course.modules)
        # A student may write tests of their own.
        if not is_module and (not usual or path.name.startswith("test_")):
            return usual
        module = path.stem if is_module else None
        return [ExerciseFile.from_parent(parent, path=file_path, module=module, plugin=self)]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = self.course.exercises
        items.sort(
            key=lambda item: order.index(item.exercise) if isinstance(item, ExerciseItem) else len(order)
        )

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # Another plugin's thread may hold a lock that a fork would never see released. xdist's workers have
        # one, and share out the exercises themselves.
        if self._launcher and len(sys._current_frames()) == 1:
            chosen = [item.exercise for item in session.items if isinstance(item, ExerciseItem)]
            self._cleanup.enter_context(self._checker.helped(self._launcher, self.sources, chosen))

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if isinstance(item, ExerciseItem) and item.result:
            self._results[item.nodeid] = item.result

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        result = self._results.get(report.nodeid)
        if result and report.skipped:
            return result.status, "-" if result.status == "not started" else "?", (result.status.upper(), {})
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_exception_interact(self, call: pytest.CallInfo[None]) -> None:
        """Have --pdb land in the student's frame."""
        if call.excinfo and isinstance(error := call.excinfo.value, Failed) and self._debugging.scene:
            call.excinfo = pytest.ExceptionInfo.from_exception(error.with_traceback(self._debugging.scene))

    def pytest_sessionfinish(self) -> None:
        if self._passes:
            self._passes.save(self._checker.results.values())
        # Python would otherwise sweep SymPy's objects as it exits, which takes a tenth of the run.
        gc.freeze()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        problems = [report for kind in ("failed", "error") for report in terminalreporter.stats.get(kind, ())]
        if all(report.nodeid in self._results for report in problems):
            # The summary below takes the place of pytest's wall of failures.
            self._config.option.tbstyle = "no"
            if self._config.option.reportchars == "fE":
                terminalreporter.reportchars = ""
        yield
        if self._results:
            summary = Summary(self.console, self._checker, list(self._results.values()))
            lines = ["", *summary.lines(failures="all" if self._config.get_verbosity() > 0 else "listed"), ""]
            if (self.course.root / "tests").is_dir() and self.course.secret.is_dir():
                lines += [
                    _("These are the course's exercises. The project's own tests are `pytest tests`."),
                    "",
                ]
            terminalreporter.write_line(self.console.fit("\n".join(lines)))

"""What a notebook's cells call: the public checks and the figures, on the code that the student has run."""

import ast
import atexit
import os
import re
import secrets
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from grader.course import Course, Exercise, load_course
from grader.errors import UserError
from grader.feedback import Feedback, Location
from grader.i18n import N_, _
from grader.intake import Unreadable, read_notebook, read_submission
from grader.judge.declared import hints_for
from grader.judge.repair import find_repair
from grader.jupyter.screen import Screen
from grader.results import ExerciseResult, ProofExhibit, relation_signs
from grader.run.importer import PACKAGE
from grader.run.job import Reading, job_for
from grader.run.launch import Launcher
from grader.run.loader import Workspace
from grader.run.remote import ChildRunner
from grader.statements import split
from grader.student.checker import Checker
from grader.student.console import Console
from grader.student.hints import hint_lines
from grader.student.plot import drawings
from grader.submission import Source, decode_source

LINE_MARKS = {True: "✓", False: "✗", None: ""}
# For an optional exercise, and a pass that only grading can confirm. These show no points.
_PLAIN_MARKS = {"passed": "✓", "failed": "✗"}
_HEADLINES = {
    "passed": N_("✓ {name}: {score:g} of {points:g} points"),
    "failed": N_("✗ {name}: {score:g} of {points:g} points"),
    "not started": N_("· {name}: not started"),
    "undecided": N_("? {name}: needs a manual grade"),
}


class _Points(float):
    """nbgrader reads partial credit from a cell's value as plain text. A notebook shows the HTML, which is empty."""

    def _repr_html_(self) -> str:
        return "<span></span>"


class Lesson:
    """One notebook's checks. They run its code in a child process, as grading does, so no loop can hang them."""

    def __init__(self, module: str) -> None:
        from IPython.core.getipython import get_ipython

        self._module, self._shell = module, cast(Any, get_ipython())
        self._course, self._launcher, self._screen = _set_up(self._shell)
        self._purpose = os.environ.get("NBGRADER_EXECUTION")
        self._seed = secrets.randbits(128) if self._purpose == "autograde" else None
        self._askings = Counter[str]()
        self._folder = _submitted_folder() if self._purpose == "autograde" else Path.cwd()
        importer = _Importer(self._course, self._folder, self._others)
        sys.meta_path.insert(0, importer)
        self._shell.events.register("pre_run_cell", importer.before_cell)
        if self._purpose == "autograde":
            print(
                _(
                    "Graded in nbgrader's kernel by the public checks. This is only as cheat-proof as nbgrader."
                )
            )

    def check(self, name: str) -> float:
        """Show the verdict, and give the points. nbgrader reads any value that is not a number as full marks."""
        exercise, checker = self._course.find(f"{self._module}.{name}"), Checker(self._course, self._seed)
        with self._runner(name) as runner:
            result, source = checker.check(exercise, runner), runner.sources[self._module]
        # A function that was not found is usually on the screen, in a cell that has not been run.
        if result.status == "not started" and name not in source.remarks and not result.feedback.unreadable:
            result = replace(
                result, feedback=Feedback(_("Write your answer above, run that cell, then run this one."))
            )
        text = verdict_text(result, source)
        if result.status in ("failed", "not started") and not self._purpose:
            text += "\n" + _('For a hint, run lesson.hint("{name}") in a new cell.', name=name)
        # Only stderr reaches validate's report, but in autograde it would cost the partial credit.
        complain = self._purpose == "validate" and result.status != "passed" and exercise.points
        print(text, file=sys.stderr if complain else sys.stdout)
        if result.exhibit and result.exhibit["kind"] == "proof":
            self._show({"text/latex": _latex(result.exhibit)})
        # The points of a provisional exercise are on its answer's cell, which nbgrader leaves to a person.
        return _Points(0 if checker.plan(exercise).provisional else result.score or 0)

    def hint(self, name: str) -> None:
        """Show one more hint at each call, and from the second on, a line that may be at fault."""
        if self._purpose:
            return
        try:
            exercise = self._course.find(f"{self._module}.{name}")
        except UserError:
            names = ", ".join(exercise.name for exercise in self._course.modules[self._module])
            print(_("Give the name of an exercise: {names}.", names=names))
            return
        self._askings[name] += 1
        hints = hints_for(self._course, exercise)
        console = Console.detect()
        console.show(
            hint_lines(console, exercise, hints, self._askings[name], lambda: self._repair(exercise))
        )
        if self._askings[name] < len(hints):
            print(_("For a stronger hint, run this cell again."))
        else:
            print(_("That was the last hint.") if hints else _("This exercise has no hints."))

    def draw(self, name: str) -> None:
        """Show a figure, or what it is waiting for."""
        if self._purpose == "validate":
            return
        with self._runner(None) as runner:
            # A figure may share its name with an exercise, which would select that exercise's other figures too.
            for drawing in (d for d in drawings(self._course, runner, [name]) if d.name == name):
                if drawing.image:
                    self._show({"image/png": drawing.image, "text/plain": name})
                else:
                    print(drawing.remark)

    def _repair(self, exercise: Exercise) -> Feedback:
        with self._runner(exercise.name) as runner:
            return find_repair(Checker(self._course).plan(exercise), runner)

    @contextmanager
    def _runner(self, name: str | None) -> Iterator[ChildRunner]:
        # A warning in a test cell would cost its points in nbgrader.
        with (
            warnings.catch_warnings(action="ignore"),
            ChildRunner(self._launcher, self._course, self._sources(name)) as runner,
        ):
            yield runner

    def _sources(self, name: str | None) -> dict[str, Source]:
        """The student's files, with this notebook as the test cell of exercise `name` sees it."""
        sources = self._saved()
        saved = sources.get(self._module) or Source("", "")
        text = self._screen.source(name, saved.text, is_watched=not self._purpose)
        return {**sources, self._module: Source(f"{self._module}.ipynb", text, remarks=saved.remarks)}

    def _others(self) -> dict[str, Source]:
        return {name: source for name, source in self._saved().items() if name != self._module}

    def _saved(self) -> dict[str, Source]:
        """The student's notebooks and other files, as last saved."""
        sources = {}
        with suppress(UserError):
            sources = dict(read_submission(self._folder, self._course, "notebook").sources)
        # What is not saved yet may import files that the saved notebook does not.
        for path in self._folder.glob("*.py"):
            if path.stem.isidentifier() and path.stem not in self._course.support:
                with suppress(OSError):
                    sources.setdefault(path.stem, Source(path.name, decode_source(path.read_bytes())))
        for module in self._course.modules:
            with suppress(OSError, Unreadable):
                path = self._folder / f"{module}.ipynb"
                sources[module] = read_notebook(path.read_bytes(), path.name, self._course)
        return sources

    def _show(self, data: dict[str, Any]) -> None:
        self._shell.display_pub.publish(data)


@cache
def _set_up(shell: Any) -> tuple[Course, Launcher, Screen]:
    """Once for a kernel, so that running the set-up cell again forgets nothing and starts no further process."""
    course = load_course()
    launcher = Launcher(course, "none")
    atexit.register(launcher.close)
    return course, launcher, Screen(shell)


class _Importer(Loader):
    """Lets `mean` and `exercises.mean` stand for the answers in mean.ipynb, as they do in grading."""

    def __init__(self, course: Course, folder: Path, saved: Callable[[], dict[str, Source]]) -> None:
        self._course, self._folder, self._saved, self._cell = course, folder, saved, ""

    def before_cell(self, info: Any) -> None:
        """Every cell that imports gets the notebooks as they are now."""
        self._cell = info.raw_cell
        for module in self._course.modules if "import" in self._cell else ():
            sys.modules.pop(module, None)
            sys.modules.pop(f"{PACKAGE}.{module}", None)
            vars(sys.modules[PACKAGE]).pop(module, None)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        module = name.removeprefix(f"{PACKAGE}.")
        return ModuleSpec(name, self) if module in self._course.modules and module in self._saved() else None

    def exec_module(self, placeholder: ModuleType) -> None:
        module, saved = placeholder.__name__.removeprefix(f"{PACKAGE}."), self._saved()
        # Definitions, and what this cell asks for by name. The rest is trial code, which must not run again.
        wanted = [s.binds for source in saved.values() for s in split(source.text, "") if s.is_definition]
        wanted += [s.mentions for s in split(self._cell, "") if isinstance(s.node, ast.ImportFrom)]
        ids = [f"{module}.{name}" for names in wanted for name in names]
        job = replace(job_for(self._course, saved, module, Reading(lean=True)), exercises=ids)
        workspace = Workspace(job, self._folder)
        for name in (module, f"{PACKAGE}.{module}"):
            sys.modules.pop(name, None)
        with workspace.importer.installed():
            workspace.load()
        sys.modules[placeholder.__name__] = workspace.modules[module]


def verdict_text(result: ExerciseResult, source: Source | None = None) -> str:
    """The result as a test cell shows it. With the notebook's source, a failure names the cell that was judged."""
    if result.status in _PLAIN_MARKS and (result.score is None or not result.max_score):
        headline = f"{_PLAIN_MARKS[result.status]} {result.name}"
    else:
        headline = _(_HEADLINES[result.status], name=result.name, score=result.score, points=result.max_score)
    if source and result.line and result.status == "failed":
        headline += f"  ({Location.of(source, result.line).line_name})"
    parts = [headline, result.feedback.text(within_lesson=True)]
    if result.output:
        parts += [_("Your code printed:"), result.output.rstrip()]
    return "\n".join(filter(None, parts))


def _latex(proof: ProofExhibit) -> str:
    rows = []
    for number, (line, sign) in enumerate(zip(proof["lines"], relation_signs(proof), strict=True)):
        rule = re.sub(r"[^\w ,]|_", "", line["rule"])
        reason = rf" && \quad\text{{{number}. {rule} {LINE_MARKS[line['valid']]}}}" if number else ""
        command = {"≤": r"\le", "≥": r"\ge", "<": r"\lt", ">": r"\gt"}.get(sign, sign)
        rows.append(f"{{}}{command}{{}} & {line['latex']}{reason}")
    return r"$\displaystyle\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$"


def _submitted_folder() -> Path:
    """nbgrader runs a notebook in autograded/, before it has copied the later notebooks there."""
    here = Path.cwd()
    submitted = here.joinpath("../../../submitted", *here.parts[-2:]).resolve()
    return submitted if submitted.is_dir() else here

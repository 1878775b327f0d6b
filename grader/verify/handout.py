"""Doing what a student does: open a real handout, write the answers into it, and run its own pytest."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from grader.course import Course, Exercise
from grader.publish.handout import write_folder
from grader.solution_file import solutions_as_answers
from grader.verify.findings import Finding, indented

# Grading passes over a statement that fails, so only plain Python shows that a stub is broken.
_IMPORT_STUBS = """
import importlib, os, sys, traceback, types
sys.modules.update(exercises=types.ModuleType("exercises"), solutions=None)
sys.modules["exercises"].__path__ = [os.path.abspath("exercises")]
for module in sys.argv[1:]:
    try:
        importlib.import_module("exercises." + module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        code = [frame.line for frame in frames if frame.filename.endswith(module + ".py")]
        print(module, *code[-1:], f"{type(error).__name__}: {error}", sep="\\n", end="\\0")
"""


def solve_handout(course: Course, exercises: Sequence[Exercise]) -> list[Finding]:
    course = replace(
        course, exercises=tuple(exercise for exercise in course.exercises if exercise in exercises)
    )
    with tempfile.TemporaryDirectory(prefix="grader-") as temporary:
        folder = Path(temporary, "handout")
        write_folder(course, folder)
        faults = _broken_stubs(course, folder)
        for source in solutions_as_answers(course.secret, course.modules).values():
            (folder / "exercises" / source.path).write_text(source.text, "utf-8")
        fault = "\n\n".join(faults or _failed_tests(course, folder))
    return [Finding("handout", fault or None)]


def _broken_stubs(course: Course, folder: Path) -> list[str]:
    printed = _python(folder, "-c", _IMPORT_STUBS, *course.modules).stdout
    errors = [error.partition("\n") for error in printed.split("\0")[:-1]]
    return [
        f"solutions/{module}.py: its stub cannot be imported in a handout.{indented(error)}\n"
        "    A stub keeps the solution's imports, and what its signatures use. Put what is missing in a support "
        "module, or list its file under data in course.toml."
        for module, _newline, error in errors
    ]


def _failed_tests(course: Course, folder: Path) -> list[str]:
    report = folder.with_name("report.xml")
    done = _python(folder, "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}")
    cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    advice = (
        "A handout has the stubs, the public checks, what those import from exercises/, and the files under "
        "data in course.toml. Make sure that it needs nothing else."
    )
    if len(cases) != len(course.exercises):
        output = "\n".join((done.stdout + done.stderr).splitlines()[-15:])
        return [f"A handout's pytest does not run.{indented(output)}\n    {advice}"]
    return [
        f"{exercise.id}: the reference does not pass in a handout.{indented(outcome.get('message', ''))}\n    {advice}"
        for exercise, case in zip(course.exercises, cases, strict=True)
        for outcome in case
        if outcome.tag in ("failure", "error", "skipped")
    ]


def _python(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    """Run Python in the handout, without this user's settings for pytest."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    environment.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTHONIOENCODING="utf-8", PYTHONSAFEPATH="")
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )

"""Packing a student's work, and telling them what it is worth before they hand it in."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.course import Course
from grader.i18n import _
from grader.intake import read_submission
from grader.intake.walk import PACKED_BY_SUBMIT
from grader.results import ExerciseResult
from grader.run.launch import Launcher
from grader.student.checker import Checker
from grader.student.console import Console
from grader.student.summary import names, progress
from grader.student.work import find_work, shown
from grader.submission import file_name


def submit(course: Course) -> bool:
    """Whether the zip can be graded. It is checked as grading will read it."""
    console, path = Console.detect(), course.root / PACKED_BY_SUBMIT
    with Launcher(course, "none") as launcher:
        packed = pack(course, path)
        submission = read_submission(path, course, path.name)
        if submission.problem:
            path.unlink()
            lines = [_("Nothing was packed, because grading would refuse it:"), submission.problem]
            console.show(console.wrap("\n".join(lines)))
            return False
        results = Checker(course).check_all(launcher, submission.sources)
    warnings = [
        console.paint(line, "yellow") for text in _warnings(course, results) for line in console.wrap(text)
    ]
    contents = _("Packed {files}.", files=", ".join(packed))
    done = console.paint(_("Hand in {file}", file=shown(path)), "bold")
    console.show([*progress(console, course, results), *warnings, "", *console.wrap(contents), done])
    return True


def pack(course: Course, path: Path) -> list[str]:
    """Zip the files that home checks, and give their names."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for key, (file, source) in find_work(course).items():
            archive.write(file, file_name(key, source.path))
        return archive.namelist()


def _warnings(course: Course, results: Sequence[ExerciseResult]) -> Iterator[str]:
    counted = [result for result in results if result.max_score]
    if failing := [result for result in counted if result.status == "failed"]:
        yield _("Still failing (`pytest` shows why): {names}.", names=names(failing))
    if waiting := [result for result in counted if result.status == "not started"]:
        ids, listed = {result.id for result in waiting}, []
        for module, exercises in course.modules.items():
            own = [exercise.name for exercise in exercises if exercise.id in ids]
            listed += [f"{module}.py"] if len(own) == len(exercises) else own
        yield _("Not started: {names}.", names=", ".join(listed))
    if undecided := [result for result in counted if result.status == "undecided"]:
        yield _("Your instructor will decide: {names}.", names=names(undecided))

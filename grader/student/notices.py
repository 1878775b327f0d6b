"""Warnings about work that does not count, and about a handout that no longer matches what grading uses."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from grader.course import Course
from grader.i18n import _
from grader.results import ExerciseResult
from grader.student.work import shown
from grader.versions import describe_versions, installed_versions


def notices(course: Course, results: Sequence[ExerciseResult]) -> Iterator[str]:
    if blank := [f"def {result.name}(".encode() for result in results if result.status == "not started"]:
        yield from _unread_notebooks(course, blank)
    if course.is_handout:
        yield from _differences_from_grading(course)


def _unread_notebooks(course: Course, definitions: Sequence[bytes]) -> Iterator[str]:
    for path in sorted([*course.root.glob("*.ipynb"), *course.public.glob("*.ipynb")]):
        with suppress(OSError):
            if any(map(path.read_bytes().__contains__, definitions)):
                yield _(
                    "{file} is neither checked nor handed in. Copy its answers into the .py files.",
                    file=shown(path),
                )


def _differences_from_grading(course: Course) -> Iterator[str]:
    for original in sorted(course.code.rglob("*.py")):
        own = course.public / original.relative_to(course.code)
        if own.is_file() and own.read_bytes().split() != original.read_bytes().split():
            yield _(
                "Your changes to {file} do not count, here or in grading. Put them in a file of your own.",
                file=shown(own),
            )
    theirs, ours = json.loads((course.code.parent / "versions.json").read_bytes()), installed_versions(course)
    # An older Python is safe, since a newer one reads all its syntax. NumPy both adds and drops names.
    differing = {name: theirs[name] for name in ("numpy",) if _release(theirs[name]) != _release(ours[name])}
    if _release(theirs["Python"]) < _release(ours["Python"]):
        differing = {"Python": theirs["Python"], **differing}
    if differing:
        yield _(
            "Grading uses {theirs}, and you have {ours}. Use only what both have.",
            theirs=describe_versions(differing),
            ours=describe_versions({name: ours[name] for name in differing}),
        )


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]

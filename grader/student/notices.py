"""Warnings about a handout that no longer matches what grading uses."""

import json
from collections.abc import Iterator

from grader.course import Course
from grader.i18n import _
from grader.student.work import shown
from grader.versions import describe_versions, installed_versions


def notices(course: Course) -> Iterator[str]:
    if not course.is_handout:
        return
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

"""Gathers what a course says about an exercise: in its `@exercise`, and in lists that are named after it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from grader.checks.declaring import Declaration
from grader.course import Course, Exercise
from grader.errors import UserError
from grader.judge import stored
from grader.judge.reference import join_to_reference
from grader.solution_file import declared_points, parse_solution
from grader.toml_file import read_toml


def declaration(course: Course, exercise: Exercise, *, secrets: bool = True) -> Declaration:
    """The exercise's checks, listed answers and hints. Without `secrets`, hidden/ and catalogue/ are not read."""
    own = decorator_of(course, exercise)
    hidden, answers = (
        listed(course, f"solutions.{package}", exercise) if secrets else []
        for package in ("hidden", "catalogue")
    )
    return Declaration(
        [*own.checks, *listed(course, "exercises.checks", exercise)],
        [*own.hidden, *hidden],
        [*own.answers, *answers],
        own.hints,
    )


def decorator_of(course: Course, exercise: Exercise) -> Declaration:
    """What the exercise's `@exercise` says, if it has one. In a handout, that is only the stored checks."""
    if (path := course.code / stored.stored_path(exercise)).is_file():
        course.mount_packages()
        return Declaration(stored.load(path.read_bytes()))
    path = course.secret / f"{exercise.module}.py"
    if exercise.name not in declared_points(path):
        return Declaration()
    return _joined(path, getattr(course.load(f"solutions.{exercise.module}"), exercise.name))


def listed(course: Course, package: str, exercise: Exercise) -> list[Any]:
    """The list that has the exercise's name, in the package's module that has its module's name."""
    top, _dot, folder = package.partition(".")
    if not (
        (course.code if top == "exercises" else course.secret) / folder / f"{exercise.module}.py"
    ).exists():
        return []
    found = getattr(course.load(f"{package}.{exercise.module}"), exercise.name, [])
    return found if isinstance(found, list) else []


def hints_for(course: Course, exercise: Exercise) -> list[str]:
    """The exercise's hints in the student's language, from exercises/hints/ or else from `@exercise`."""
    for language in (course.language, "en"):
        path = course.code / "hints" / f"{language}.toml"
        if path.exists() and (found := read_toml(path).get(exercise.module, {}).get(exercise.name)):
            return [found] if isinstance(found, str) else list(found)
    return [hint and course.catalogue.gettext(hint) for hint in decorator_of(course, exercise).hints]


@cache
def _joined(path: Path, reference: Callable[..., Any]) -> Declaration:
    source = parse_solution(path).functions.get(reference.__name__)
    if source is None or not hasattr(reference, "__declaration__"):
        raise UserError(f"{path}: {reference.__name__} needs a docstring, a body, and a name of its own.")
    return join_to_reference(reference.__declaration__, reference, source)

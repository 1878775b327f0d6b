"""The student's own files: what is checked at home is what is handed in."""

import os
import sys
from dataclasses import replace
from pathlib import Path

from grader.course import Course, load_course
from grader.errors import UserError
from grader.i18n import _
from grader.intake.choose import helper_names
from grader.intake.code import CodeFile
from grader.submission import Source, decode_source


def own_course() -> Course:
    """The course in whose folder the student stands, or else the one beside this engine."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / "exercises" / "course.toml").is_file():
            return legible(load_course(folder))
    course = load_course()
    if not (course.root / "conftest.py").exists():
        raise UserError(_("Go to the folder of your exercises first. `grader handout DIR` makes one."))
    return legible(course)


def legible(course: Course) -> Course:
    """The course in English, if its own language would come out as question marks."""
    # pytest stands in for sys.stdout while it starts.
    encoding = sys.__stdout__.encoding if sys.__stdout__ else "utf-8"
    if "?" in _("not started").encode(encoding, "replace").decode(encoding):
        course = replace(course, language="en")
        course.activate()
    return course


def read_work(course: Course) -> dict[str, Source]:
    """By import name, the module files and the helper modules that they import."""
    sources: dict[str, Source] = {}
    waiting = list(dict.fromkeys(exercise.module for exercise in course.offered))
    for name in waiting:
        if path := locate(course, name):
            source = sources[name] = Source(shown(path), decode_source(path.read_bytes()))
            waiting += sorted(helper_names(course, name, as_code(source)).difference(waiting))
    return sources


def as_code(source: Source) -> CodeFile:
    return CodeFile(source.path, Path(source.path).parts, source.text, None)


def shown(path: Path) -> str:
    """The path from where the student stands, which terminals and editors turn into a link."""
    try:
        return os.path.relpath(path)
    except ValueError:  # on another drive
        return str(path)


def locate(course: Course, name: str) -> Path | None:
    """The file that holds the student's module of this import name."""
    parts = name.split(".")
    if parts[0] == "checks":
        return None
    stem = course.public.joinpath(*parts)
    return next((path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()), None)

"""The student's own files: what is checked at home is what is handed in."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from grader.course import Course, enclosing_root, load_course
from grader.errors import UserError
from grader.i18n import _
from grader.intake.code import CodeFile
from grader.intake.entries import Entry, Unreadable, on_disk
from grader.intake.helpers import Helpers
from grader.intake.walk import Refused, Upload, Walk
from grader.submission import Source


def own_course() -> Course:
    """The course in whose folder the student stands, or else the one beside this engine."""
    if root := enclosing_root():
        return legible(load_course(root))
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
    """The module files and all that goes along with them, as grading will have them."""
    return {key: source for key, (_path, source) in find_work(course).items()}


def find_work(course: Course) -> dict[str, tuple[Path, Source]]:
    """By key, each file of `read_work` with its place on disk."""
    work, modules = {}, {}
    for module in course.offered_modules:
        if path := _module_path(course, module):
            walk, parts = Walk(course), path.relative_to(course.root).parts
            for file in walk.code_files([Upload(replace(on_disk(path), name=path.name))]):
                modules[module] = replace(file, parts=parts, module=module)
            for unread in walk.unread:
                work[module] = path, Source(shown(path), "", unread.sentence)
    walk, code = Walk(course, at_home=True), []
    # Past a limit the search ends, so it starts where helpers are likeliest.
    with suppress(Refused, Unreadable):
        entries = sorted(on_disk(course.root).children(), key=lambda entry: entry.name != course.public.name)
        for file in walk.code_files([Upload(entry) for entry in entries]):
            code.append(file)
    along = Helpers(course, modules, code, walk.others)
    for key, found in along.files.items():
        path = course.root.joinpath(*found.parts)
        work[key] = path, Source(shown(path), along.texts[key])
    return work


def digests(course: Course, sources: Mapping[str, Source]) -> dict[str, str]:
    """By module, a hash of all that its results depend on: the modules that it may import, and every other file."""
    modules = set(course.offered_modules)
    imported = {name: _modules_imported(modules, source) for name, source in sources.items()}
    found = {}
    for module in modules:
        reached = [module, *sources.keys() - modules]
        for name in reached:
            reached += imported.get(name, set()).difference(reached)
        files = [(name, sources.get(name)) for name in sorted(reached)]
        found[module] = hashlib.sha256(ascii(files).encode()).hexdigest()
    return found


def shown(path: Path) -> str:
    """The path from where the student stands, which terminals and editors turn into a link."""
    try:
        return os.path.relpath(path)
    except ValueError:  # on another drive
        return str(path)


def _modules_imported(modules: set[str], source: Source) -> set[str]:
    """Those of the modules that the file may load. Code that finds them by computed names may load any."""
    if re.search(r"importlib|pkgutil|__import__|runpy|\b(exec|eval|open|read_text)\(", source.text):
        return modules
    code = CodeFile(Entry(source.path, "file"), Path(source.path).parts, text=source.text)
    return modules & {part for dotted in code.imports for part in dotted.split(".")}


def _module_path(course: Course, module: str) -> Path | None:
    paths = (course.public / module / "__init__.py", course.public / f"{module}.py")
    return next((path for path in paths if path.is_file()), None)

"""What a handout takes of the course.

Files are chosen by name or by reference, so nothing that merely lies nearby comes along.
"""

import ast
import json
import re
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from grader.checks.declaring import Declaration
from grader.course import Course, Exercise
from grader.errors import running_course_code
from grader.i18n import DOMAIN, _
from grader.judge import stored
from grader.judge.declared import decorator_of, hints_for, listed
from grader.judge.plan import HOME_SEED, check_seed
from grader.lessons import linked_files
from grader.pipeline.pool import PlainPool
from grader.run.launch import core_count
from grader.run.signatures import SIGNATURES_FILE, signatures_file
from grader.toml_file import read_toml

Files = dict[str, bytes]  # by path, with forward slashes

_OLDEST = {"matplotlib": "3.8", "numpy": "2.0", "pytest": "8.2", "sympy": "1.14", "z3-solver": "4.13"}

_made: dict[tuple[Exercise, Declaration], bytes] = {}  # the stored files that this process has worked out


def course_files(course: Course) -> Files:
    """All that students need of exercises/ for the chosen exercises and language, apart from the stubs."""
    # English is the fallback for a console that cannot show the course's language.
    hints = {
        f"exercises/hints/{language}.toml": _hints_file(replace(course, language=language))
        for language in ("en", course.language)
    }
    public = course.public
    cases = {f"exercises/{stored.stored_path(e)}": content for e, content in _stored_checks(course).items()}
    strings = {text for content in cases.values() for text in stored.strings_in(content)}
    modules = [
        *("__init__", "figures", "slips", "checks.__init__", *course.support),
        *(f"checks.{e.module}" for e in course.exercises if listed(course, "exercises.checks", e)),
        *(text.removeprefix("exercises.") for text in strings if re.fullmatch(r"exercises(\.\w+)+", text)),
    ]
    code = _reachable(
        (path for module in modules for path in _module_paths(public, module.split("."))),
        lambda path: set(_imported(path, public)) - course.stub_paths,
    )
    strings |= {node.value for path in code for node in _nodes(path.read_bytes()) if _is_string(node)}
    lessons = _reachable(map(course.lesson, course.modules), lambda path: _linked(path, public / "lessons"))
    return {
        **read_files([*code, *lessons, *course.data_files], course.root),
        **cases,
        "exercises/course.toml": _course_toml(course),
        "exercises/settings.toml": settings_file(course),
        f"exercises/{SIGNATURES_FILE}": signatures_file(course),
        **hints,
        **_translations(course, {course.title, *strings}),
    }


def requirements(course: Course, files: Files) -> list[str]:
    """What a student installs: the engine's needs, the course's libraries, and what the course's files import."""
    modules = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for name, content in files.items()
        if name.endswith(".py")
        for node in _nodes(content)
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
        for alias in node.names
    }
    installed = _distributions()
    imported = {module.partition(".")[0] for module in modules} & installed.keys()
    solver = ["z3"] if any(module.startswith("grader.symbolic") for module in modules) else []
    libraries = {"numpy", "pytest", "sympy", *solver, *course.libraries, *imported}
    libraries -= {"grader", "exercises", *sys.stdlib_module_names}
    names = {installed.get(library, [library])[0].lower() for library in libraries}
    return [f"{name}>={_OLDEST[name]}" if name in _OLDEST else name for name in sorted(names)]


def settings_file(course: Course) -> bytes:
    """The settings in force, without any remarks that the instructor's file may hold."""
    settings = {
        **({"title": course.title} if course.titled else {}),
        "language": course.language,
        "exercises": [exercise.id for exercise in course.exercises],
    }
    return _toml(settings, {"points": {exercise.id: exercise.points for exercise in course.exercises}})


def read_files(paths: Iterable[Path], root: Path) -> Files:
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(paths) if path.is_file()}


def _stored_checks(course: Course) -> dict[Exercise, bytes]:
    """Each exercise's stored file. Working them out is most of a handout's time, so it is spread over all cores."""
    declared = {e: found for e in course.exercises if (found := decorator_of(course, e)).checks}
    missing = [exercise for exercise in declared if (exercise, declared[exercise]) not in _made]
    with PlainPool(course, core_count(), worth=2) as pool:
        for exercise, content in pool.spread(_store, course, missing, len(missing)):
            _made[exercise, declared[exercise]] = content
    return {exercise: _made[exercise, found] for exercise, found in declared.items()}


def _store(course: Course, exercise: Exercise) -> tuple[Exercise, bytes]:
    checks = decorator_of(course, exercise).checks
    seeds = [check_seed(HOME_SEED, exercise, index) for index in range(len(checks))]
    with running_course_code(f"The cases of {exercise.id} and their results cannot be worked out"):
        return exercise, stored.store(exercise, checks, seeds)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return packages_distributions()


def _course_toml(course: Course) -> bytes:
    """The handout's course.toml. It lists the points, since students have no solutions to read them from."""
    keys = {"name": course.name, "title": course.root.name, **read_toml(course.public / "course.toml")}
    for key in ("points", "modules"):
        keys.pop(key, None)
    return _toml(keys, {"points": {exercise.id: exercise.points for exercise in course.offered}})


def _hints_file(course: Course) -> bytes:
    by_module = {
        module: {exercise.name: hints_for(course, exercise) for exercise in exercises}
        for module, exercises in course.modules.items()
    }
    return _toml({}, by_module)


def _toml(keys: Mapping[str, Any], tables: Mapping[str, Mapping[str, Any]]) -> bytes:
    """A TOML file. Its values are strings, numbers and lists of them, which JSON and TOML write alike."""

    def entries(table: Mapping[str, Any]) -> list[str]:
        return [f"{key(name)} = {json.dumps(v, indent=4, ensure_ascii=False)}" for name, v in table.items()]

    def key(name: str) -> str:
        return name if re.fullmatch(r"\w+", name, re.ASCII) else json.dumps(name, ensure_ascii=False)

    lines = entries(keys)
    for name, table in tables.items():
        lines += [f"\n[{key(name)}]", *entries(table)]
    return "".join(f"{line}\n" for line in lines).lstrip().encode()


def _translations(course: Course, messages: set[str]) -> Files:
    """A catalogue of just these messages, in GNU gettext's .mo format, if any of them is translated."""
    translated = {message: _(message) for message in sorted(messages) if message and _(message) != message}
    if not translated:
        return {}
    texts = [
        text.encode()
        for text in ("", *translated, "Content-Type: text/plain; charset=utf-8\n", *translated.values())
    ]
    count = len(texts) // 2
    index, position = b"", 28 + 16 * count
    for text in texts:
        index += struct.pack("<2I", len(text), position)
        position += len(text) + 1
    header = struct.pack("<7I", 0x950412DE, 0, count, 28, 28 + 8 * count, 0, 0)
    path = f"exercises/locale/{course.language}/LC_MESSAGES/{DOMAIN}.mo"
    return {path: header + index + b"".join(text + b"\0" for text in texts)}


@cache
def _nodes(code: bytes) -> list[Any]:
    return [*ast.walk(ast.parse(code))]


def _is_string(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _reachable(start: Iterable[Path], references: Callable[[Path], Iterable[Path]]) -> list[Path]:
    found = [path for path in dict.fromkeys(start) if path.is_file()]
    for path in found:
        found += {other for other in references(path) if other.is_file()}.difference(found)
    return found


def _module_paths(folder: Path, parts: Iterable[str]) -> Iterator[Path]:
    """The files that may run when the module with this dotted name is imported from the folder."""
    for part in parts:
        folder /= part
        yield from (folder.with_suffix(".py"), folder / "__init__.py")


def _imported(path: Path, public: Path) -> Iterator[Path]:
    """The files of exercises/ that this one may import."""
    for node in _nodes(path.read_bytes()):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            base = path.parents[level - 1] if level else public.parent
            for alias in node.names:
                parts = f"{getattr(node, 'module', None) or ''}.{alias.name}".strip(".").split(".")
                if level or parts[0] == public.name:
                    yield from (found for found in _module_paths(base, parts) if found.is_relative_to(public))


def _linked(path: Path, lessons: Path) -> list[Path]:
    """The figures and other lessons that a lesson points to."""
    targets = linked_files(path).values() if path.suffix == ".md" else ()
    return [target for target in targets if target.is_relative_to(lessons)]

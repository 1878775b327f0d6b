"""What each exercise's verdict depends on, so that a second run grades only what has changed."""

import ast
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from grader.course import ENGINE, Course
from grader.solution_file import Definition, exercise_decorator
from grader.statements import names_in, source_lines, split
from grader.store.gradebook import Gradebook
from grader.store.records import digest
from grader.versions import installed_versions

_DECIDING_PARTS = (
    "checks/**/*.py",
    "judge/**/*.py",
    "run/**/*.py",
    "symbolic/**/*.py",
    "catalogue.py",
    "solution_file.py",
    "statements.py",
)
# The arguments of `@exercise` that change no verdict and no feedback.
_IDLE_ARGUMENTS = ("points", "hints", "alternatives")


def fingerprints(book: Gradebook, course: Course) -> dict[str, str]:
    """A digest for each exercise, by id. An edit changes just those of the exercises whose checks can reach it.

    The points are no part of them: a verdict is a share of whatever the exercise is worth.
    """
    code = sorted(
        {*course.public.rglob("*.py"), *course.secret.rglob("*.py")}
        - course.stub_paths
        - {*course.secret.glob("catalogue/*")}
    )
    data = [*course.public.glob("checks/*.*"), *course.secret.glob("hidden/*.*")]
    shared = [
        *(path for pattern in _DECIDING_PARTS for path in ENGINE.glob(pattern)),
        *(
            path
            for folder in (ENGINE, course.public, course.secret)
            for path in folder.glob(f"locale/{course.language}/*/*.mo")
        ),
        *course.data_files,
        *course.public.glob("slips.py"),
        *(path for path in data if path.suffix != ".py" and path.is_file()),
    ]
    # Working out what reaches what takes a moment, so it is kept until a file changes.
    key = digest(_contents(code), [exercise.id for exercise in course.offered])
    if (book["reach"] or {}).get("key") != key:
        book["reach"] = {"key": key, "digests": _reach(code, course)}
    reach = book["reach"]["digests"]
    setting = (book.seed, course.language, course.libraries, course.support, installed_versions(course))
    common = digest(_contents(sorted(shared)), setting)
    return {
        exercise.id: digest(common, exercise.id, reach[exercise.id], course.sections.get(exercise.id))
        for exercise in course.exercises
    }


def _contents(paths: Iterable[Path]) -> list[str]:
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]


def _reach(paths: list[Path], course: Course) -> dict[str, str]:
    """By exercise id, a digest of the code that it can use.

    Names are followed through all the files at once, which can find too much but never too little.
    """
    modules = {path.stem for path in paths}
    by_name: dict[str, list[tuple[str, frozenset[str]]]] = defaultdict(list)
    for path in paths:
        lines = source_lines(source := path.read_text("utf-8-sig"))
        for statement in split(source, path.name):
            if (node := statement.node) is None:
                continue  # The file cannot be imported, which grading reports.
            mentions = statement.mentions
            if isinstance(node, ast.Import | ast.ImportFrom):
                mentions = frozenset(alias.name for alias in node.names) - modules
            elif isinstance(node, Definition) and isinstance(decorator := exercise_decorator(node), ast.Call):
                # The declaration bears on its own exercise, and not on those that call the function.
                node.decorator_list.remove(decorator)
                decorator.keywords = [word for word in decorator.keywords if word.arg not in _IDLE_ARGUMENTS]
                by_name[f"{path.stem}.{node.name}"].append((ast.dump(decorator), _mentions(decorator)))
                mentions = frozenset(names_in(compile(ast.Module([node], []), path.name, "exec")))
            elif path.is_relative_to(course.secret) and "mistake" in mentions:
                mentions |= _mentions(node)
            text = _text(node, lines)
            for name in statement.binds or statement.mentions:
                by_name[name].append((text, mentions))
    digests = {}
    for exercise in course.offered:
        names, fresh = set[str](), {exercise.name, exercise.id}
        while fresh:
            names |= fresh
            fresh = {mention for name in fresh for _text, used in by_name[name] for mention in used} - names
        digests[exercise.id] = digest(sorted({text for name in names for text, _used in by_name[name]}))
    return digests


def _text(node: ast.stmt, lines: list[str]) -> str:
    """The statement as text, with its remaining decorators. An import may share its line with other names."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return ast.dump(node)
    decorators = map(ast.dump, getattr(node, "decorator_list", ()))
    return "\n".join([*decorators, *lines[node.lineno - 1 : node.end_lineno]])


def _mentions(node: ast.AST) -> frozenset[str]:
    """The names in this code. A mistake is code in a string, so functions and constants there count too."""
    names = set()
    for part in ast.walk(node):
        match part:
            case ast.Name(name) | ast.Attribute(attr=name):
                names.add(name)
            case ast.Constant(str(text)):
                names.update(re.findall(r"\w+(?=\()|\b[A-Z][A-Z_\d]+\b", text))
    return frozenset(names)

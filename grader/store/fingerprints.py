"""What each exercise's verdict depends on, so that a second run grades only what has changed."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from grader.course import ENGINE, Course
from grader.statements import split
from grader.store.gradebook import Gradebook
from grader.store.records import digest
from grader.versions import installed_versions

_DECIDING_PARTS = ("checks/**/*.py", "judge/**/*.py", "run/**/*.py", "symbolic/**/*.py", "statements.py")


def fingerprints(book: Gradebook, course: Course) -> dict[str, str]:
    """By exercise id. An edit changes the fingerprints of just those exercises whose checks can reach it.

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
        *(path for path in data if path.suffix != ".py" and path.is_file()),
    ]
    # Working out what reaches what takes a moment, so it is kept until a file changes.
    key = digest(_contents(code), [exercise.name for exercise in course.offered])
    if (book["reach"] or {}).get("key") != key:
        book["reach"] = {"key": key, "digests": _reach(code, course)}
    reach = book["reach"]["digests"]
    setting = (book.seed, course.language, course.libraries, course.support, installed_versions(course))
    common = digest(_contents(sorted(shared)), setting)
    return {
        exercise.id: digest(common, exercise.id, reach[exercise.name], course.sections.get(exercise.id))
        for exercise in course.exercises
    }


def _contents(paths: Iterable[Path]) -> list[str]:
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]


def _reach(paths: list[Path], course: Course) -> dict[str, str]:
    """Follows names through all the files at once, which can only find too much."""
    modules = {path.stem for path in paths}
    by_name: dict[str, list[tuple[str, frozenset[str]]]] = defaultdict(list)
    for path in paths:
        text = path.read_text("utf-8-sig")
        lines = text.split("\n")
        for statement in split(text, path.name):
            node = statement.node
            if isinstance(node, ast.Import | ast.ImportFrom):
                entry = ast.unparse(node), frozenset(alias.name for alias in node.names) - modules
            else:
                first = min(n.lineno for n in (node, *getattr(node, "decorator_list", ()))) if node else 1
                entry = "\n".join(lines[first - 1 : node.end_lineno if node else None]), statement.mentions
            for name in statement.binds or statement.mentions:
                by_name[name].append(entry)
    digests = {}
    for exercise in course.offered:
        names, fresh = set[str](), {exercise.name}
        while fresh:
            names |= fresh
            fresh = {
                mention for name in fresh for _text, mentions in by_name[name] for mention in mentions
            } - names
        digests[exercise.name] = digest(sorted({text for name in names for text, _mentions in by_name[name]}))
    return digests

"""Matching a call's named arguments to the reference's parameters, so that students may rename their own."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

from grader.course import Course

# The names of the parameters that can go by position, "*", those that go by keyword only, and "**" if any may.
Signature = Sequence[str]
# By method. The signature of the function or class itself is under CONSTRUCTOR.
Signatures = Mapping[str, Signature]
CONSTRUCTOR = ""
# In a handout's exercises/, since it has no reference to read the signatures from.
SIGNATURES_FILE = "signatures.json"


def call_by_name(
    function: Callable[..., Any], reference: Signature | None, arguments: Mapping[str, Any]
) -> Any:
    """Call a function that stands for the reference, whatever it names its own parameters.

    Arguments that are not named as the reference's parameters go by position, in the order written.
    """
    if reference is None or not (arguments.keys() <= set(reference) or "**" in reference):
        return function(*arguments.values())
    leading = list(takewhile(arguments.__contains__, reference))
    keywords = {name: value for name, value in arguments.items() if name not in leading}
    if keywords and (own := _signature(function)):
        places = ([name for name in names if name.isidentifier()] for names in (reference, own))
        renamed = {old: new for old, new in zip(*places, strict=False) if old not in own}
        keywords = {renamed.get(name, name): value for name, value in keywords.items()}
    return function(*(arguments[name] for name in leading), **keywords)


@lru_cache(maxsize=256)
def signatures_of(reference: Callable[..., Any]) -> Signatures:
    """The signature of a function, or those of a class and its public methods."""
    found = {CONSTRUCTOR: _signature(reference)}
    for name, method in inspect.getmembers(reference, callable) if inspect.isclass(reference) else ():
        if (not name.startswith("_") or name == "__call__") and (signature := _signature(method)):
            takes_self = inspect.isfunction(inspect.getattr_static(reference, name, None))
            found[name] = signature[takes_self:]
    return {name: signature for name, signature in found.items() if signature}


@lru_cache(maxsize=1)
def course_signatures(course: Course) -> dict[str, Signatures]:
    """The signatures of the chosen exercises, by id."""
    if (path := course.code / SIGNATURES_FILE).exists():
        return dict(json.loads(path.read_bytes()))
    solved = [exercise for exercise in course.exercises if (course.secret / f"{exercise.module}.py").exists()]
    references = {e.id: getattr(course.load(f"solutions.{e.module}"), e.name, None) for e in solved}
    return {id: signatures_of(reference) for id, reference in references.items() if reference}


def signatures_file(course: Course) -> bytes:
    return json.dumps(course_signatures(course)).encode()


def _signature(function: Callable[..., Any]) -> Signature | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        *(p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)),
        "*",
        *(p.name for p in parameters if p.kind == p.KEYWORD_ONLY),
        *("**" for p in parameters if p.kind == p.VAR_KEYWORD),
    ]

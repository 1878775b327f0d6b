"""Telling that a module is still its stub without running it, which saves starting a child."""

import ast
from collections.abc import Collection
from functools import lru_cache

from grader.run.job import Job
from grader.run.runner import Found
from grader.solution_file import is_preamble
from grader.statements import split


def found_if_untouched(job: Job) -> dict[str, Found] | None:
    """What a child would find, if the module holds only stubs and imports none of the student's other files."""
    text, ids = job.sources[job.module].text, job.own_exercises
    # Most modules have been worked on, and are not worth parsing here.
    if text.count("NotImplementedError") < len(ids) or not (stubs := _read_stubs(text)):
        return None
    lines, others = stubs
    names = {id: id.partition(".")[2] for id in ids}
    if not lines.keys() >= {*names.values()} or others & {"*", *names.values(), *_top_names(job.sources)}:
        return None
    return {id: Found(started=False, line=lines[name]) for id, name in names.items()}


@lru_cache(maxsize=32)
def _read_stubs(text: str) -> tuple[dict[str, int], set[str]] | None:
    """Each stub's line, and every name in the imports and type aliases. None if there is any other code."""
    lines, others = {}, set[str]()
    for statement in split(text, ""):
        if statement.is_stub and statement.is_plain_function:
            lines.update(dict.fromkeys(statement.binds, statement.line))
        elif statement.node and is_preamble(statement.node):
            others.update(statement.binds, *(name.split(".") for name in statement.mentions))
        elif not statement.is_text:
            return None
        if statement.node and any(isinstance(node, ast.Call) for node in ast.walk(statement.node)):
            return None
    return lines, others


def _top_names(files: Collection[str]) -> set[str]:
    return {name.partition(".")[0] for name in files}

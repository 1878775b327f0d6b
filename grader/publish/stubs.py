"""Stubs: the files that students start from."""

import ast
import io
import tokenize

from grader.course import Course
from grader.errors import UserError
from grader.solution_file import Solution, is_preamble, parse_solution, quoted
from grader.statements import split


def read_solution(course: Course, module: str) -> Solution:
    path = course.secret / f"{module}.py"
    solution = parse_solution(path)
    for exercise in course.modules.get(module, []):
        if exercise.name not in solution.functions:
            raise UserError(f"{path} has no function or class {exercise.name} with a docstring and a body.")
    return solution


def stub_head(course: Course, module: str) -> str:
    """The part of a stub above its exercises."""
    solution = read_solution(course, module)
    preamble = solution.preamble(
        [exercise.name for exercise in course.modules[module]],
        secret=[exercise.name for exercise in course.offered if exercise.module == module],
    )
    return "\n\n".join(filter(None, [solution.docstring and quoted(solution.docstring), preamble]))


def stub_module(course: Course, module: str) -> str:
    """The chosen exercises of a module, without their bodies."""
    functions = read_solution(course, module).functions
    chosen = [functions[exercise.name] for exercise in course.modules[module]]
    stubs = [function.source(function.stub) for function in chosen]
    return "\n\n".join([f"{stub_head(course, module)}\n", *stubs]).lstrip()


def holds_work(text: str, stub: str) -> bool:
    """Whether a file has code or comments that no stub, this one or an older one, would have."""
    given = {ast.dump(node) for node in ast.parse(stub).body}
    has_code = not all(
        statement.is_stub
        or statement.is_text
        or (statement.node and (is_preamble(statement.node) or ast.dump(statement.node) in given))
        for statement in split(text, "")
    )
    return has_code or not _comments(text) <= _comments(stub)


def _comments(text: str) -> set[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return {token.string for token in tokens if token.type == tokenize.COMMENT}

"""Stubs and other variants of a reference solution."""

import ast
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.i18n import _
from grader.statements import split

STUB_BODY = "raise NotImplementedError"


@dataclass(frozen=True)
class Function:
    signature: str
    docstring: str
    body: str  # not indented
    lines: slice  # of the body, in its file

    def source(self, body: str) -> str:
        """The function with this body, and its docstring in the student's language."""
        inside = textwrap.indent(f"{_quoted(self.docstring)}\n{body}", "    ")
        return f"{self.signature}\n{inside}\n"


@dataclass(frozen=True)
class Solution:
    """A module of solutions/, taken apart."""

    text: str
    docstring: str
    preamble: str  # its imports and type aliases, which students get
    functions: dict[str, Function]

    def with_body(self, name: str, body: str) -> str:
        lines = self.text.split("\n")
        lines[self.functions[name].lines] = [textwrap.indent(body, "    ")]
        return "\n".join(lines)


def read_solution(course: Course, module: str) -> Solution:
    path = course.secret / f"{module}.py"
    solution = _parse(path, path.read_text("utf-8-sig"))
    for exercise in course.modules.get(module, []):
        if exercise.name not in solution.functions:
            raise UserError(f"{path} has no function {exercise.name} with a docstring and a body.")
    return solution


def stub_module(course: Course, module: str) -> str:
    """What a student starts from: the chosen exercises, without their bodies."""
    solution = read_solution(course, module)
    head = "\n\n".join(filter(None, [solution.docstring and _quoted(solution.docstring), solution.preamble]))
    stubs = [solution.functions[exercise.name].source(STUB_BODY) for exercise in course.modules[module]]
    return "\n\n".join([f"{head}\n", *stubs]).lstrip()


def holds_work(text: str, stub: str) -> bool:
    """Whether a file has code or comments that no stub, this one or an older one, would have."""
    comments = [line for line in text.splitlines() if line.lstrip().startswith("#") and line not in stub]
    return bool(comments) or not all(
        statement.is_stub or statement.is_text or (statement.node and _is_public(statement.node))
        for statement in split(text, "")
    )


@cache
def _parse(path: Path, text: str) -> Solution:
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from error
    lines = text.split("\n")
    preamble: list[str] = []
    functions = {}
    for node in tree.body:
        if _is_public(node):
            if preamble and not lines[node.lineno - 2].strip():
                preamble.append("")
            preamble += lines[node.lineno - 1 : node.end_lineno]
        elif isinstance(node, ast.FunctionDef) and (docstring := ast.get_docstring(node)) and node.body[1:]:
            signature = "\n".join(lines[node.lineno - 1 : node.body[0].lineno - 1])
            span = slice(node.body[0].end_lineno, node.end_lineno)
            body = textwrap.dedent("\n".join(lines[span])).strip("\n")
            functions[node.name] = Function(signature, docstring, body, span)
    return Solution(text, ast.get_docstring(tree) or "", "\n".join(preamble), functions)


def _is_public(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.annotation).endswith("TypeAlias")
    return isinstance(node, ast.Import | ast.ImportFrom)


def _quoted(docstring: str) -> str:
    text = _(docstring).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'

"""A module of solutions/, read as text. Nothing is imported, so this is quick and needs no NumPy."""

import ast
import math
import re
import textwrap
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from grader.errors import UserError
from grader.i18n import _
from grader.submission import Source

STUB_BODY = "raise NotImplementedError"
# Students have none of these, or no use for them.
_AUTHORS_MODULES = re.compile(r"(grader\.(checks|catalogue|i18n)|hypothesis|solutions|exercises\.checks)\b")
_FROM_SOLUTIONS = re.compile(r"^(\s*from )solutions\b\.?")

Definition = ast.FunctionDef | ast.ClassDef


@dataclass(frozen=True)
class Function:
    """A function or a class of the solution."""

    signature: str
    docstring: str
    body: str  # all that follows the docstring, not indented
    lines: slice  # of the body, in the solution's text
    members: "tuple[Function | str, ...]" = ()  # a class's public methods and annotated fields

    @property
    def stub(self) -> str:
        """The body that a student starts from."""
        return self.outline(lambda body: STUB_BODY)

    def outline(self, fill: Callable[[str], str]) -> str:
        """The body, with `fill(code)` in place of each piece of code that a student is to write."""
        parts = [m if isinstance(m, str) else m.source(fill(m.body)).rstrip() for m in self.members]
        return "".join(f"\n{part}\n" for part in parts).rstrip() or fill(self.body)

    def source(self, body: str) -> str:
        """The definition with this body, and its docstring in the student's language."""
        inside = f"{quoted(self.docstring)}\n{body}" if self.docstring else body
        return f"{self.signature}\n{textwrap.indent(inside, '    ')}\n"


@dataclass(frozen=True)
class Solution:
    text: str  # as a student could hand it in: without `@exercise`, or anything that only it uses
    docstring: str
    functions: dict[str, Function]

    def with_body(self, name: str, body: str) -> str:
        lines = self.text.split("\n")
        lines[self.functions[name].lines] = [textwrap.indent(body, "    ")]
        return "\n".join(lines)

    def preamble(self, exercises: Collection[str], secret: Collection[str]) -> str:
        """What a stub starts with: imports, type aliases, and what these and the exercises' signatures use.

        Nothing named in `secret` is included.
        """
        nodes = [node for node in ast.parse(self.text).body if _binds(node).isdisjoint(secret)]
        public = [node for node in nodes if is_preamble(node) and not _is_authors_import(node)]
        stubs = [ast.parse(self.functions[name].source(self.functions[name].stub)) for name in exercises]
        bindings = {node: _binds(node) for node in nodes}
        wanted = {*public, *_reach(bindings, [*public, *(stub.body[0] for stub in stubs)])}
        lines, kept = self.text.split("\n"), list[str]()
        for node in (node for node in nodes if node in wanted):
            if kept and not lines[_first_line(node) - 2].strip():
                kept.append("")
            kept += lines[_first_line(node) - 1 : node.end_lineno]
        return "\n".join(kept)


def parse_solution(path: Path) -> Solution:
    return _solution(path, _read(path))


def solutions_as_answers(folder: Path, modules: Iterable[str]) -> dict[str, Source]:
    """These modules of solutions/ as a student's submission, with the files beside them that they import."""
    sources: dict[str, Source] = {}
    waiting = list(modules)
    for module in waiting:
        if module not in sources and (path := folder / f"{module}.py").is_file():
            sources[module] = Source(path.name, text := parse_solution(path).text)
            for sibling, names in re.findall(r"(?m)^\s*from \.(\w*) import (\([^)]*|.*)", text):
                waiting += re.findall(r"\w+", sibling or names)
    return sources


def declared_points(path: Path) -> dict[str, float]:
    """The points of each function or class that has `@exercise`, in the file's order."""
    return _declared_points(path, _read(path) if path.is_file() else "")


@cache
def _declared_points(path: Path, text: str) -> dict[str, float]:
    points = {}
    for node in _tree(path, text).body if re.search(r"(?m)^@.*exercise\b", text) else []:
        if isinstance(node, Definition) and (decorator := exercise_decorator(node)):
            match {keyword.arg: keyword.value for keyword in getattr(decorator, "keywords", [])}:
                case {"points": ast.Constant(int(value) | float(value))} if value < math.inf:
                    points[node.name] = float(value)
                case _:
                    raise UserError(
                        f"{path}, line {decorator.lineno}: give the points of {node.name} as a plain number "
                        "from 0 up, as in @exercise(points=3, ...)."
                    )
    return points


def as_answers(text: str) -> str:
    """Student code as it is to run. An author may hand in a file of solutions/, whose declarations are then blanked."""
    if "grader.checks" in text:
        with suppress(SyntaxError, ValueError):
            return "\n".join(line or "" for line in _without_declarations(ast.parse(text), text))
    return text


def exercise_decorator(node: ast.stmt) -> ast.expr | None:
    for decorator in node.decorator_list if isinstance(node, Definition) else []:
        match decorator.func if isinstance(decorator, ast.Call) else decorator:
            case ast.Name("exercise") | ast.Attribute(attr="exercise"):
                return decorator
    return None


def is_preamble(node: ast.stmt) -> bool:
    """Whether this is an import or a type alias."""
    if isinstance(node, ast.AnnAssign):
        return ast.unparse(node.annotation).endswith("TypeAlias")
    return isinstance(node, ast.Import | ast.ImportFrom)


def quoted(docstring: str) -> str:
    """The docstring in the student's language, as source code."""
    text = _(docstring).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UserError(f"{path} is not in UTF-8. Save it in that encoding.") from error


def _tree(path: Path, text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from error


@cache
def _solution(path: Path, written: str) -> Solution:
    kept = _without_declarations(_tree(path, written), written)
    text = "\n".join(line for line in kept if line is not None)
    if None in kept:
        # Close the gaps, to two empty lines above a definition and one elsewhere.
        text = re.sub(r"\n{3,}(?=(def |class |@)?)(?=\S)", lambda gap: "\n" * (3 if gap[1] else 2), text)
    tree, lines = ast.parse(text), text.split("\n")
    functions = {
        node.name: _function(node, lines)
        for node in tree.body
        if isinstance(node, Definition) and ast.get_docstring(node) and node.body[1:]
    }
    return Solution(text, ast.get_docstring(tree) or "", functions)


def _function(node: Definition, lines: list[str]) -> Function:
    docstring, first = ast.get_docstring(node), node.body[0]
    header = lines[_first_line(node) - 1 : _first_line(first) - 1]
    while header and header[-1].strip()[:1] in ("", "#"):
        header.pop()
    span = slice(first.end_lineno if docstring else _first_line(node) - 1 + len(header), node.end_lineno)
    members = [
        _function(member, lines) if isinstance(member, ast.FunctionDef) else ast.unparse(member)
        for member in (node.body if isinstance(node, ast.ClassDef) else [])
        if isinstance(member, ast.FunctionDef | ast.AnnAssign)
        and not any(name.startswith("_") and not name.endswith("__") for name in _binds(member))
    ]
    body = textwrap.dedent("\n".join(lines[span])).strip("\n")
    if not header:  # A method written on one line.
        header = ast.unparse(type(node)(**{**vars(node), "body": [ast.Pass()]})).split("\n")[:-1]
        body = "\n".join(map(ast.unparse, node.body))
    return Function(textwrap.dedent("\n".join(header)), docstring or "", body, span, tuple(members))


def _without_declarations(tree: ast.Module, text: str) -> list[str | None]:
    """The lines, with None for those of each `@exercise` and of whatever only those use.

    An import from solutions/ becomes a relative one, which finds the same file among a student's.
    """
    lines = list[str | None](_FROM_SOLUTIONS.sub(r"\1.", line) for line in text.split("\n"))
    decorators = {node: found for node in tree.body if (found := exercise_decorator(node))}
    if not decorators:
        return lines
    bindings = {node: _binds(node) for node in tree.body if node not in decorators}
    declaring = _reach(bindings, decorators.values())
    kept = [node for node in tree.body if node not in declaring or _is_for_students(node)]
    kept += _reach(bindings, kept)
    wanted = _names_used(kept)
    unwanted = _names_used([*decorators.values(), *declaring]) - wanted

    for node in tree.body:
        end = node.end_lineno or 0
        if node in decorators:
            first, last = decorators[node].lineno - 1, decorators[node].end_lineno or 0
            lines[first:last] = [None] * (last - first)
        elif node not in kept or (_is_authors_import(node) and not _imports_a_helper(node, wanted)):
            start = _first_line(node) - 1
            while start and (lines[start - 1] or "").startswith("#"):
                start -= 1
            lines[start:end] = [None] * (end - start)
        elif isinstance(node, ast.ImportFrom) and not _is_for_students(node) and _binds(node) & unwanted:
            node.names = [alias for alias in node.names if (alias.asname or alias.name) not in unwanted]
            trimmed = _FROM_SOLUTIONS.sub(r"\1.", ast.unparse(node))
            lines[node.lineno - 1 : end] = [trimmed, *[None] * (end - node.lineno)]
    return lines


def _is_for_students(node: ast.stmt) -> bool:
    """Whether a stub keeps this even if only `@exercise` uses it."""
    return node.module == "exercises.notation" if isinstance(node, ast.ImportFrom) else is_preamble(node)


def _is_authors_import(node: ast.stmt) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    return any(_AUTHORS_MODULES.match(f"{_origin(node)}.{alias.name}".lstrip(".")) for alias in node.names)


def _imports_a_helper(node: ast.stmt, wanted: set[str]) -> bool:
    """Whether this imports one of these names from another file of solutions/."""
    return _origin(node).partition(".")[0] == "solutions" and not wanted.isdisjoint(_binds(node))


def _origin(node: ast.stmt) -> str:
    """The module that a `from ... import` names, with "solutions" for any relative one. Else empty."""
    return ("solutions" if node.level else node.module or "") if isinstance(node, ast.ImportFrom) else ""


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _binds(node: ast.stmt) -> set[str]:
    """The names that a statement defines or, as in `table[key] = value` and `table.append(value)`, changes."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.Import() | ast.ImportFrom():
            return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    names = set()
    for part in ast.walk(node):
        match part:
            case (
                ast.Name(name, ast.Store())
                | ast.Subscript(ast.Name(name), _, ast.Store())
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(name))))
            ):
                names.add(name)
    return names - {
        name.id
        for part in ast.walk(node)
        if isinstance(part, ast.comprehension)
        for name in ast.walk(part.target)
        if isinstance(name, ast.Name)
    }


def _names_used(nodes: Iterable[ast.AST]) -> set[str]:
    """The global names that these use, apart from any `@exercise` on them."""
    return set[str]().union(*map(_names_used_by, nodes))


@lru_cache(maxsize=256)
def _names_used_by(node: ast.AST) -> frozenset[str]:
    decorator = exercise_decorator(node) if isinstance(node, ast.stmt) else None
    children = [child for child in ast.iter_child_nodes(node) if child is not decorator]
    parts = [node, *(part for child in children for part in ast.walk(child))]
    names = [part for part in parts if isinstance(part, ast.Name)]
    used = frozenset(name.id for name in names)
    if not isinstance(node, ast.FunctionDef):
        return used
    local = {part.arg for part in parts if isinstance(part, ast.arg)}
    local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    # Defaults are worked out outside the function, as in `def f(n=n)`.
    return used - local | _names_used(node.args.defaults)


def _reach(bindings: dict[ast.stmt, set[str]], start: Iterable[ast.AST]) -> list[ast.stmt]:
    """The statements that `start` uses, directly or through each other. `bindings` has the names that each binds."""
    waiting, reached, names = bindings, list[ast.stmt](), _names_used(start)
    while found := [node for node, binds in waiting.items() if binds & names]:
        reached += found
        names = _names_used(found)
        waiting = {node: binds for node, binds in waiting.items() if node not in found}
    return reached

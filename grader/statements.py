"""A Python file as top-level statements that stand or fall alone, and which of them a name needs."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from dis import opmap
from types import CodeType

_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_STARTS_DEFINITION = re.compile(r"@|(def|class)\s")
_DEFINED_NAME = re.compile(r"\s*(?:(?:def|class)\s+(\w+)|(\w+)\s*=)")
_IMPORTED_NAMES = re.compile(r"\s*(?:from\s+\S+\s+)?import\s(.*)")
_LONGEST_PIECE = 300  # in lines that start at the margin
# Code that uses one of these may define any name, or read any.
_DEFINES_ANY = frozenset({"*", "exec", "globals", "locals", "setattr", "vars"})
_READS_ANY = frozenset({"eval", "exec", "globals", "modules"})
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True, eq=False)
class Statement:
    line: int
    binds: frozenset[str]
    mentions: frozenset[str] = frozenset()
    node: ast.stmt | None = None
    code: CodeType | None = None
    error: SyntaxError | None = None
    is_broken_function: bool = False

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)

    @property
    def is_stub(self) -> bool:
        """Whether this defines a function with nothing in it."""
        return isinstance(self.node, ast.FunctionDef) and all(map(_is_filler, self.node.body))


def split(text: str, filename: str) -> list[Statement]:
    """The file's statements. One with a syntax error has `error` in place of `code`."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _compile_all(ast.parse(text).body, filename)
        except _UNPARSABLE:
            return list(_salvage(source_lines(text), filename))


def source_lines(text: str) -> list[str]:
    """As Python counts them. `str.splitlines` would break at a form feed too."""
    return re.split(r"\r\n?|\n", text)


def needed(statements: Iterable[Statement], names: Iterable[str]) -> set[Statement]:
    """The statements on which these names may depend. All others are trial code."""
    waiting = set(statements)
    variables = {name for s in waiting if _holds_data(s) for name in s.binds}
    variables |= {name for s in waiting for name in _declared_global(s)}
    helpers = [s for s in waiting if isinstance(s.node, ast.FunctionDef | ast.ClassDef)]
    roots = frozenset(names)
    wanted, kept = set(roots), set[Statement]()
    while True:
        # Trial code may fill a table that an answer reads, by itself or through a function.
        state = wanted & variables
        state |= {name for helper in helpers if helper.mentions & state for name in helper.binds - roots}
        found = {
            s
            for s in waiting
            if s.binds & wanted or _acts_unseen(s) or (not s.is_definition and s.mentions & state)
        }
        if not found:
            return kept
        waiting -= found
        kept |= found
        wanted.update(*(s.mentions for s in found))
        if wanted & _READS_ANY:
            wanted.update(*(s.binds for s in waiting))


def names_in(code: CodeType) -> set[str]:
    """The global names and attributes that this code uses."""
    return set(code.co_names).union(*(names_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def _acts_unseen(statement: Statement) -> bool:
    if isinstance(statement.node, ast.FunctionDef | ast.ClassDef):
        return bool(statement.node.decorator_list)
    return bool((statement.mentions | statement.binds) & _DEFINES_ANY)


def _holds_data(statement: Statement) -> bool:
    return not statement.is_definition or isinstance(statement.node, ast.ClassDef)


def _declared_global(statement: Statement) -> list[str]:
    # Walking every function would take longer than compiling it.
    if not (statement.node and statement.code and _stores_a_global(statement.code)):
        return []
    return [name for node in ast.walk(statement.node) if isinstance(node, ast.Global) for name in node.names]


def _stores_a_global(code: CodeType) -> bool:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return opmap["STORE_GLOBAL"] in code.co_code[::2] or any(map(_stores_a_global, inner))


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _salvage(lines: list[str], filename: str) -> Iterator[Statement]:
    """Parse a broken file piece by piece. A piece starts at the margin, and grows until it parses."""
    starts = [*(i for i, line in enumerate(lines) if _STARTS_STATEMENT.match(line)), len(lines)]
    start = 0
    while start < len(lines):
        ends = [end for end in starts if end > start][:_LONGEST_PIECE]
        # Decorators stand or fall with their function.
        head = next((i for i in (start, *ends[:-1]) if not lines[i].startswith("@")), start)
        ends = [end for end in ends if end > head]
        parsed, end = _grow(lines, start, ends)
        if isinstance(parsed, IndentationError):
            parsed, end = _above_stray_line(lines, start, parsed) or (parsed, end)
        if isinstance(parsed, Exception):
            yield _broken(lines[head], head + 1, parsed)
        else:
            yield from _compile_all(parsed, filename)
        start = end


def _parse(lines: list[str], start: int, end: int) -> list[ast.stmt] | Exception:
    try:
        return ast.parse("\n" * start + "\n".join(lines[start:end])).body
    except _UNPARSABLE as error:
        return error


def _grow(lines: list[str], start: int, ends: list[int]) -> tuple[list[ast.stmt] | Exception, int]:
    """The shortest piece that parses, or else the error of the shortest. Only a string runs past a definition."""
    for end in ends:
        parsed = _parse(lines, start, end)
        if not isinstance(parsed, Exception):
            return parsed, end
        if end < len(lines) and _STARTS_DEFINITION.match(lines[end]) and "triple-quoted" not in str(parsed):
            break
    return _parse(lines, start, ends[0]), ends[0]


def _above_stray_line(
    lines: list[str], start: int, error: IndentationError
) -> tuple[list[ast.stmt], int] | None:
    """The complete statement above a line that is indented by accident, if the line is not part of it."""
    stray = (error.lineno or 0) - 1
    above = _parse(lines, start, stray) if stray > start else None
    if not isinstance(above, list):
        return None
    if above and isinstance(above[-1], ast.FunctionDef):
        indent = len(lines[stray]) - len(lines[stray].lstrip())
        if indent >= above[-1].body[0].col_offset:
            return None
    return above, stray


def _broken(text: str, line: int, error: Exception) -> Statement:
    """A statement that cannot be parsed, with the names that its first line seems to define."""
    defined, imported = _DEFINED_NAME.match(text), _IMPORTED_NAMES.match(text)
    names = [defined[1] or defined[2]] if defined else re.findall(r"\w+", imported[1]) if imported else []
    is_function = bool(defined and defined[1])
    return Statement(line, frozenset(names), error=_located(error, line), is_broken_function=is_function)


def _compile_all(nodes: list[ast.stmt], filename: str) -> list[Statement]:
    return [_compile(part, filename) for node in nodes for part in _one_import_each(node)]


def _one_import_each(node: ast.stmt) -> list[ast.stmt]:
    """So that one name that cannot be imported does not take the others with it."""
    match node:
        case ast.Import(names=[_, _, *_]):
            return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
        case ast.ImportFrom(names=[_, _, *_]):
            return [
                ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
                for alias in node.names
            ]
    return [node]


def _compile(node: ast.stmt, filename: str) -> Statement:
    binds = frozenset(_bound_names(node))
    try:
        # Annotations are never evaluated, so a wrong one costs nothing.
        code = compile(ast.Module([node], []), filename, "exec", __future__.annotations.compiler_flag, True)
    except _UNPARSABLE as error:
        is_function = isinstance(node, ast.FunctionDef)
        return Statement(
            node.lineno, binds, error=_located(error, node.lineno), is_broken_function=is_function
        )
    mentions = names_in(code)
    if isinstance(node, ast.ClassDef):
        # A dataclass reads its annotations.
        mentions.update(name.id for name in ast.walk(node) if isinstance(name, ast.Name))
    return Statement(node.lineno, binds, frozenset(mentions), node, code)


def _bound_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Name(ctx=ast.Store()):
            yield node.id
        case ast.Attribute(ast.Name(name), ctx=ast.Store()) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
            yield name
        case ast.expr() if not isinstance(node, ast.Tuple | ast.List | ast.Starred):
            yield from (part.target.id for part in ast.walk(node) if isinstance(part, ast.NamedExpr))
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound_names(child)


def _located(error: Exception, line: int) -> SyntaxError:
    located = error if isinstance(error, SyntaxError) else SyntaxError(str(error) or "nested too deeply")
    located.lineno = located.lineno or line
    return located

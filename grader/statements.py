"""A Python file as top-level statements that stand or fall alone, and which of them a name needs."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType

_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_STARTS_DEFINITION = re.compile(r"@|(def|class)\s")
_DEFINED_NAME = re.compile(r"^(?:(?:def|class)\s+(\w+)|(\w+)\s*=)", re.MULTILINE)
# A statement that uses one of these may define anything.
_OPEN_ENDED = frozenset({"*", "exec", "globals", "locals", "setattr", "vars"})
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True, eq=False)
class Statement:
    line: int
    binds: frozenset[str]
    mentions: frozenset[str] = frozenset()
    node: ast.stmt | None = None
    code: CodeType | None = None
    error: SyntaxError | None = None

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
            return list(_salvage(re.split(r"\r\n?|\n", text), filename))


def needed(statements: Iterable[Statement], names: Iterable[str]) -> set[Statement]:
    """The statements on which these names may depend. All others are trial code."""
    waiting = set(statements)
    variables = {name for s in waiting if not s.is_definition for name in s.binds}
    variables |= {name for s in waiting if s.is_definition for name in _declared_global(s)}
    helpers = [s for s in waiting if isinstance(s.node, ast.FunctionDef | ast.ClassDef)]
    wanted, kept = set(names), set[Statement]()
    while True:
        # Trial code may fill a table that an answer reads, by itself or through a function.
        state = wanted & variables
        state |= {name for helper in helpers if helper.mentions & state for name in helper.binds - wanted}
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


def names_in(code: CodeType) -> set[str]:
    """The global names and attributes that this code uses."""
    return set(code.co_names).union(*(names_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def _acts_unseen(statement: Statement) -> bool:
    if isinstance(statement.node, ast.FunctionDef | ast.ClassDef):
        return bool(statement.node.decorator_list)
    return bool((statement.mentions | statement.binds) & _OPEN_ENDED)


def _declared_global(statement: Statement) -> list[str]:
    body = statement.node.body if isinstance(statement.node, ast.FunctionDef) else []
    return [name for node in body if isinstance(node, ast.Global) for name in node.names]


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _salvage(lines: list[str], filename: str) -> Iterator[Statement]:
    """Parse a broken file piece by piece. A piece grows, up to the next definition, until it parses."""
    starts = [0, *(i for i, line in enumerate(lines) if i and _STARTS_STATEMENT.match(line)), len(lines)]
    first = 0
    while first < len(starts) - 1:
        start, errors = starts[first], []
        for last in range(first + 1, min(first + 100, len(starts))):
            try:
                tree = ast.parse("\n" * start + "\n".join(lines[start : starts[last]]))
            except _UNPARSABLE as error:
                errors.append(error)
                following = lines[starts[last]] if starts[last] < len(lines) else "def "
                if _STARTS_DEFINITION.match(following) and not lines[starts[last - 1]].startswith("@"):
                    break
            else:
                yield from _compile_all(tree.body, filename)
                errors, first = [], last
                break
        if errors:
            # Decorators fall with their function.
            piece = first
            while lines[starts[piece]].startswith("@") and piece - first + 1 < len(errors):
                piece += 1
            name = _DEFINED_NAME.match(lines[starts[piece]])
            binds = frozenset([name[1] or name[2]] if name else [])
            yield Statement(starts[piece] + 1, binds, error=_located(errors[piece - first], start + 1))
            first = piece + 1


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
        return Statement(node.lineno, binds, error=_located(error, node.lineno))
    return Statement(node.lineno, binds, frozenset(names_in(code)), node, code)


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
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound_names(child)


def _located(error: Exception, line: int) -> SyntaxError:
    located = error if isinstance(error, SyntaxError) else SyntaxError(str(error) or "nested too deeply")
    located.lineno = located.lineno or line
    return located

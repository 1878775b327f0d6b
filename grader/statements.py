"""A Python file as top-level statements that stand or fall alone, and which of them a name needs."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import CodeType

STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_STARTS_DEFINITION = re.compile(r"@|(def|class)\s")
_FUNCTION_NAME = re.compile(r"\s*(?:def|class)\s+(\w+)")
_DEFINED_NAMES = re.compile(r"^[ \t]*(?:(?:def|class|type)\s+(\w+)|(\w+)\s*=)", re.MULTILINE)
_IMPORTED_NAMES = re.compile(r"\s*(?:lazy\s+)?(?:from\s+\S+\s+)?import\s(.*)")
_LINE_END = re.compile(r"\r\n?|\n")
_LONGEST_PIECE = 300  # in lines that start at the margin
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True, eq=False)
class Statement:
    line: int
    last_line: int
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
    def is_plain_function(self) -> bool:
        """Whether this defines a function without running any code for its decorators or defaults."""
        node = self.node
        return isinstance(node, ast.FunctionDef) and not (
            node.decorator_list or node.args.defaults or node.args.kw_defaults
        )

    @property
    def read_in_calls(self) -> set[str]:
        """The names that the functions defined here use."""
        constants = self.code.co_consts if self.code else ()
        return set().union(*(names_in(code) for code in constants if isinstance(code, CodeType)))

    @property
    def is_text(self) -> bool:
        """Whether this is a bare constant, such as a docstring."""
        return isinstance(self.node, ast.Expr) and isinstance(self.node.value, ast.Constant)

    @property
    def is_stub(self) -> bool:
        """Whether this defines a function or class with nothing in it, and no decorator that could give it a body."""
        match self.node:
            case ast.FunctionDef(decorator_list=[], body=body):
                return all(map(_is_filler, body))
            case ast.ClassDef(body=body):
                methods = [part for part in body if isinstance(part, ast.FunctionDef)]
                inside = [part for method in methods for part in method.body]
                others = [part for part in body if not isinstance(part, ast.FunctionDef | ast.AnnAssign)]
                return any(isinstance(part, ast.Raise) for part in inside) and all(
                    map(_is_filler, inside + others)
                )
        return False


def split(text: str, filename: str, *, lazy_annotations: bool = False) -> list[Statement]:
    """The file's statements. One with a syntax error has `error` in place of `code`."""
    with warnings.catch_warnings(action="ignore"):
        try:
            pieces: list[ast.stmt | Statement] = list(ast.parse(text).body)
        except UNPARSABLE:
            pieces = list(_salvage(source_lines(text)))
        lazy = lazy_annotations or any(map(_postpones_annotations, pieces))
        flags = __future__.annotations.compiler_flag if lazy else 0
        return [
            part if isinstance(part, Statement) else _compile(part, filename, flags)
            for piece in pieces
            for part in _one_import_each(piece)
        ]


def source_lines(text: str) -> list[str]:
    """The text's lines, as Python counts them. `str.splitlines` would break at a form feed too."""
    return _LINE_END.split(text)


def needed(statements: Iterable[Statement], names: Iterable[str]) -> set[Statement]:
    """The statements that these names seem to depend on, judging by the names that each one uses."""
    waiting = set(statements)
    variables = {name for s in waiting if _holds_data(s) for name in s.binds}
    helpers = [s for s in waiting if isinstance(s.node, ast.FunctionDef | ast.ClassDef)]
    roots = frozenset(names)
    wanted, kept = {"*", *roots}, set[Statement]()
    while True:
        # A statement may fill a table that an answer reads, by itself or through a function.
        state = wanted & variables
        state |= {name for helper in helpers if helper.mentions & state for name in helper.binds - roots}
        found = {s for s in waiting if s.binds & wanted or (not s.is_definition and s.mentions & state)}
        if not found:
            return kept
        waiting -= found
        kept |= found
        wanted.update(*(s.mentions for s in found))


def names_in(code: CodeType) -> set[str]:
    """The global names and attributes that this code uses."""
    return set(code.co_names).union(*(names_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def _postpones_annotations(piece: ast.stmt | Statement) -> bool:
    match piece:
        case ast.ImportFrom("__future__", names):
            return any(alias.name == "annotations" for alias in names)
    return False


def _holds_data(statement: Statement) -> bool:
    return not statement.is_definition or isinstance(statement.node, ast.ClassDef)


def _is_filler(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False


def _salvage(lines: list[str]) -> Iterator[ast.stmt | Statement]:
    """Parse a broken file piece by piece. A piece starts at the margin, and grows until it parses."""
    starts = [*(i for i, line in enumerate(lines) if STARTS_STATEMENT.match(line)), len(lines)]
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
            yield _broken("\n".join(lines[head:end]), head + 1, parsed)
        else:
            yield from parsed
        start = end


def _parse(lines: list[str], start: int, end: int) -> list[ast.stmt] | Exception:
    try:
        return ast.parse("\n" * start + "\n".join(lines[start:end])).body
    except UNPARSABLE as error:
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
    if above and isinstance(above[-1], ast.FunctionDef | ast.ClassDef):
        indent = len(lines[stray]) - len(lines[stray].lstrip())
        if indent >= above[-1].body[0].col_offset:
            return None
    return above, stray


def _broken(text: str, line: int, error: Exception) -> Statement:
    """A statement that cannot be parsed, with the names that it seems to define."""
    if function := _FUNCTION_NAME.match(text):
        names = [function[1]]
    elif imported := _IMPORTED_NAMES.match(text):
        names = re.findall(r"\w+", imported[1])
    else:
        names = [defined or assigned for defined, assigned in _DEFINED_NAMES.findall(text)]
    last_line, located = line + text.count("\n"), _located(error, line)
    return Statement(line, last_line, frozenset(names), error=located, is_broken_function=bool(function))


def _one_import_each(node: ast.stmt | Statement) -> list[ast.stmt | Statement]:
    """Split an import of several names, so that one which fails does not take the others with it."""
    match node:
        case ast.Import(names=[_, _, *_]):
            return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
        case ast.ImportFrom(names=[_, _, *_]):
            return [
                ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
                for alias in node.names
            ]
    return [node]


def _compile(node: ast.stmt, filename: str, flags: int) -> Statement:
    line, last_line, binds = node.lineno, node.end_lineno or node.lineno, frozenset(bound_names(node))
    try:
        code = compile(ast.Module([node], []), filename, "exec", flags, dont_inherit=True)
    except UNPARSABLE as error:
        is_function = isinstance(node, ast.FunctionDef | ast.ClassDef)
        return Statement(line, last_line, binds, error=_located(error, line), is_broken_function=is_function)
    mentions = names_in(code)
    if isinstance(node, ast.ClassDef):
        # A dataclass reads its annotations.
        mentions.update(name.id for name in ast.walk(node) if isinstance(name, ast.Name))
    return Statement(line, last_line, binds, frozenset(mentions), node, code)


def bound_names(node: ast.AST) -> Iterator[str]:
    """The names that a statement gives a value, or whose attribute or item it sets."""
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
                yield from bound_names(child)


def _located(error: Exception, line: int) -> SyntaxError:
    located = error if isinstance(error, SyntaxError) else SyntaxError(str(error) or "nested too deeply")
    located.lineno = located.lineno or line
    return located

"""The terms that Python has cancelled in a list of lines, found again in the student's source.

Python makes 0 of E(X) - E(X), which would look like a jump to the goal. The parser of text keeps such terms, and
reads Python's spelling too. This runs beside the student's code, and runs none of it.
"""

import ast
import inspect
import linecache
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import sympy as sp

from grader.symbolic.operators import Kept
from grader.symbolic.parsing import Parser, Unparsable


def cancelling_expressions(function: Callable[[], object], notation: Mapping[str, Any]) -> list[sp.Expr]:
    """The expressions of the function's source in which terms cancel, as they are written."""
    try:
        function = inspect.unwrap(function)
        code = function.__code__
        # inspect.getsource would take longer than all the rest.
        end = max(last or 0 for _first, last, *_columns in code.co_positions())
        lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : end]
        parser = Parser({**notation, **inspect.getclosurevars(function).globals})
        tree = ast.parse(textwrap.dedent("".join(lines)))
        return [expr for expr in _expressions(tree, parser) if expr.has(Kept)]
    except Exception:  # A source that cannot be read must not cost a proof that Python could run.
        return []


def take_written_form(line: object, candidates: list[sp.Expr]) -> sp.Expr | None:
    """Remove and return the first candidate of which Python would make this line."""
    if candidates and isinstance(line, sp.Expr | int | float) and not isinstance(line, bool):
        value = sp.sympify(line)
        value = value.xreplace({x: sp.Rational(x).limit_denominator(10**5) for x in value.atoms(sp.Float)})
        for position, written in enumerate(candidates):
            if written.replace(Kept, lambda inside: inside, simultaneous=False) == value:
                return candidates.pop(position)
    return None


def _expressions(node: ast.AST, parser: Parser) -> Iterator[sp.Expr]:
    """The outermost expressions that the parser can read, in order. It learns the names that they are given."""
    match node:
        case ast.Assign([ast.Name(name)], value) if (expr := _parsed(value, parser)) is not None:
            parser.names[name] = expr
            yield expr
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            for target, value in zip(targets, values, strict=False):
                yield from _expressions(ast.Assign([target], value), parser)
        case _ if (expr := _parsed(node, parser)) is not None:
            yield expr
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _expressions(child, parser)


def _parsed(node: ast.AST, parser: Parser) -> sp.Expr | None:
    if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call | ast.Subscript):
        source = re.sub(r"\b(sp|sympy)\.", "", ast.unparse(node)).replace("**", "^")
        # The parser would take a function that it does not know for a factor.
        if all(name in parser.names or name == "Sum" for name in re.findall(r"[^\W\d]\w*", source)):
            with suppress(Unparsable):
                return parser.parse(parser.tokens(source))
    return None

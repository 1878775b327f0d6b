"""A student's loops without their prints and plots, which can take a long run past the limits."""

import __future__

import ast
import copy
from dataclasses import replace

from grader.statements import Statement

# The usual names of what only shows something.
_SHOWING = frozenset({"ax", "axes", "axs", "display", "fig", "logger", "logging", "plt", "pprint", "print"})


def shows_in_a_loop(statement: Statement) -> bool:
    return any(_only_shows(node) for loop in _loops(statement) for node in ast.walk(loop))


def quietened(statement: Statement) -> Statement:
    if not (statement.node and statement.code and shows_in_a_loop(statement)):
        return statement
    quiet = replace(statement, node=copy.deepcopy(statement.node))
    for node in [node for loop in _loops(quiet) for node in ast.walk(loop)]:
        if isinstance(node, ast.Expr) and _only_shows(node):
            node.value = ast.copy_location(ast.Constant(None), node.value)
    assert quiet.node
    flags = statement.code.co_flags & __future__.annotations.compiler_flag
    return replace(
        quiet, code=compile(ast.Module([quiet.node], []), statement.code.co_filename, "exec", flags)
    )


def _loops(statement: Statement) -> list[ast.AST]:
    if statement.node is None or _SHOWING.isdisjoint(statement.mentions):
        return []
    return [node for node in ast.walk(statement.node) if isinstance(node, ast.For | ast.While)]


def _only_shows(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        return False
    target = node.value.func
    while isinstance(target, ast.Attribute | ast.Subscript):
        target = target.value
    return isinstance(target, ast.Name) and target.id in _SHOWING

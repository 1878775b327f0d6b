"""Undoing trial code that takes the name of something an answer needs, as `sum = 0` and `for k in ...` do."""

import ast
from collections.abc import Collection, Mapping
from functools import cached_property
from types import ModuleType
from typing import Any

import sympy as sp

from grader.statements import Statement

_MISSING = object()


class Meanings:
    """What each of a module's names was meant to be. Top-level code still runs as Python would run it."""

    def __init__(
        self, statements: Collection[Statement], exercises: Collection[str], builtins: Mapping[str, Any]
    ) -> None:
        self._statements, self._exercises, self._builtins = statements, exercises, builtins
        self._meant: dict[str, Any] = {}
        self._overwritten: set[str] = set()

    def note(self, statement: Statement, namespace: Mapping[str, Any]) -> None:
        """To be called after each statement has run."""
        for name in namespace.keys() if "*" in statement.binds else statement.binds & namespace.keys():
            old, new = self._meant.get(name, self._builtins.get(name, _MISSING)), namespace[name]
            if self._is_accident(statement, name, old, new):
                self._meant[name] = old
                self._overwritten.add(name)
            else:
                self._meant[name] = new

    def restore(self, namespace: dict[str, Any]) -> None:
        namespace.update((name, self._meant[name]) for name in self._overwritten)

    def _is_accident(self, statement: Statement, name: str, old: object, new: object) -> bool:
        if old is new or not _is_tool(old):
            return False
        if isinstance(old, sp.Basic):
            tries_an_answer = not statement.mentions.isdisjoint(self._exercises)
            return not isinstance(new, sp.Basic) or tries_an_answer or isinstance(statement.node, ast.For)
        if isinstance(old, ModuleType):
            return not isinstance(new, ModuleType) and (ast.Attribute, name) in self._uses
        return not callable(new) and (name in self._exercises or (ast.Call, name) in self._uses)

    @cached_property
    def _uses(self) -> set[tuple[type, str]]:
        """The names that functions call, and those whose attributes they take."""
        definitions = [s.node for s in self._statements if s.node and s.is_definition]
        uses: set[tuple[type, str]] = set()
        for node in (node for definition in definitions for node in ast.walk(definition)):
            match node:
                case ast.Call(ast.Name(name)) | ast.Attribute(ast.Name(name)):
                    uses.add((type(node), name))
        return uses


def _is_tool(value: object) -> bool:
    """Plain variables are the student's to change."""
    if isinstance(value, sp.Basic):
        return isinstance(value, sp.Symbol | sp.IndexedBase)
    return callable(value) or isinstance(value, ModuleType)

"""Whether a student's code keeps to itself, so that its process is as good as new for whatever runs next.

A wrong "no" costs only a new process, so anything unfamiliar gets one. This is no defence against hostile code,
which could harm only its author's other answers.
"""

import __future__

import ast
import dis
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, GenericAlias, ModuleType, NoneType, UnionType

import numpy as np
import sympy as sp

from grader.run.guard import Guard, own_open_files
from grader.run.importer import PACKAGE
from grader.run.limits import MEMORY_BYTES
from grader.run.loader import Workspace

# These compute and nothing else, except through the names and operations below.
_PLAIN_LIBRARIES = """
    __future__ bisect cmath collections copy fractions functools heapq itertools math numbers numpy random
    statistics sympy time typing
"""
# Names that change a library's settings or lead to a plotting library. `exit` and `quit` close the input.
_SETTERS = re.compile(r"(set(?!default)|init_|global_|_?plot|(\w+_)?use_).+|register\w*|plot|exit|quit")
# Names that reach what the code does not name.
_INDIRECT = re.compile(
    r"__(?!(name|doc|annotations|future)__)\w+__"
    r"|exec|eval|compile|getattr|delattr|globals|locals|vars|update_wrapper|sys|os|ctypes\w*"
)
_PRIVATE = re.compile(r"_[^\W_]\w*")
_FAR_OPERATIONS = {dis.opmap[name] for name in ("STORE_ATTR", "DELETE_ATTR", "STORE_GLOBAL", "DELETE_GLOBAL")}
_IMPORT, _WITH = dis.opmap["IMPORT_NAME"], dis.opmap["WITH_EXCEPT_START"]
_PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_CONSTANTS = (Number, str, bytes, range, NoneType, sp.Basic, type(__future__.annotations))
_TOOLS = (ModuleType, UnionType, GenericAlias, np.ufunc, sp.FunctionClass, property, cached_property)


class Process:
    """A child's process. Make it before any student code has run, since it notes how things are then."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._modules, self._files = len(sys.modules), len([*own_open_files()])

    def is_clean(self, workspace: Workspace) -> bool:
        """Whether the workspace has left nothing behind, and none of its code, run or not, could."""
        statements = [s for module in workspace.modules for s in workspace.statements(module)]
        codes = [*_with_inner(s.code for s in statements)]
        names = {part for code in codes for name in code.co_names for part in name.split(".")}
        own_names = set[str]().union(*(s.binds for s in statements))
        job, imported = workspace.job, _imported(codes)
        files = {name.partition(".")[0] for name in job.sources} - sys.stdlib_module_names
        plain = {*_PLAIN_LIBRARIES.split(), *files, *job.support, PACKAGE, ""}
        return (
            not self._guard.has_written
            and not support_holds_state(*job.support)
            and all(_FAR_OPERATIONS.isdisjoint(code.co_code[::2]) for code in codes)
            and not any(map(_pauses_in_a_context, codes))
            and not any(_SETTERS.fullmatch(name) or _INDIRECT.fullmatch(name) for name in names)
            and not any(map(_PRIVATE.fullmatch, names - own_names))
            and plain.issuperset(name.partition(".")[0] for name in imported)
            and not _names_a_table(imported, names)
            and names.isdisjoint(self._new_library_parts())
            and len([*own_open_files()]) <= self._files
            and _has_room()
        )

    def _new_library_parts(self) -> Iterator[str]:
        """Such as "stats": `sp.stats` is an error until some code has imported it."""
        for name in islice(reversed([*sys.modules]), max(0, len(sys.modules) - self._modules)):
            if name.startswith(("numpy.", "sympy.")):
                yield name.rpartition(".")[2]


@cache
def support_holds_state(*support: str) -> bool:
    """Whether these support modules can keep anything between calls. The checks' arguments lead to them too."""
    modules = [sys.modules[f"{PACKAGE}.{name}"] for name in support]
    trees = (ast.parse(Path(inspect.getfile(module)).read_bytes()) for module in modules)
    return any(_writes_outside(node) for tree in trees for node in ast.walk(tree)) or any(
        holds_state(v) for m in modules for name, v in vars(m).items() if not name.startswith("__")
    )


def _writes_outside(node: ast.AST) -> bool:
    """Whether it sets a global, a library's setting, or an attribute of anything but `self`."""
    match node:
        case ast.Attribute(owner, _, ast.Store() | ast.Del()):
            return not (isinstance(owner, ast.Name) and owner.id == "self")
        case ast.Attribute(attr=name) | ast.Name(name) | ast.alias(name):
            return bool(_SETTERS.fullmatch(name))
    return isinstance(node, ast.Global)


def holds_state(value: object) -> bool:
    """Whether using the value may change it, as with a list, an array, an iterator or a function with a cache."""
    if isinstance(value, _CONSTANTS + _TOOLS) or type(value).__module__ == "typing":
        return False
    if isinstance(value, tuple | frozenset):
        return any(map(holds_state, value))
    if isinstance(value, staticmethod | classmethod):
        return holds_state(value.__func__)
    if _is_from_a_library(value):
        return False
    if isinstance(value, FunctionType):
        defaults = (value.__defaults__, *(value.__kwdefaults__ or {}).values())
        return bool(value.__closure__ or vars(value)) or holds_state(defaults)
    if isinstance(value, type):
        return holds_state(value.__bases__) or any(
            holds_state(member)
            for name, member in vars(value).items()
            if not name.startswith("__") or _is_written_in(value, member)
        )
    return True


def _is_written_in(owner: type, member: object) -> bool:
    """Whether it is a method from the class's own text, rather than one that `dataclass` has made."""
    return isinstance(member, FunctionType) and member.__code__.co_qualname.startswith(owner.__qualname__)


def _is_from_a_library(value: object) -> bool:
    """Whether it is a function or class that a library offers under its own name."""
    module, name = str(getattr(value, "__module__", "")), str(getattr(value, "__name__", ""))
    return not module.startswith(f"{PACKAGE}.") and getattr(sys.modules.get(module), name, None) is value


def _with_inner(constants: Iterable[object]) -> Iterator[CodeType]:
    for code in constants:
        if isinstance(code, CodeType):
            yield code
            yield from _with_inner(code.co_consts)


def _pauses_in_a_context(code: CodeType) -> bool:
    """A generator that waits inside `with np.errstate(...)` leaves that setting in force for all other code."""
    return bool(code.co_flags & _PAUSES) and _WITH in code.co_code[::2]


def _imported(codes: Iterable[CodeType]) -> set[str]:
    importing = (code for code in codes if _IMPORT in code.co_code[::2])
    return {i.argval for code in importing for i in dis.get_instructions(code) if i.opcode == _IMPORT}


def _names_a_table(modules: Iterable[str], names: set[str]) -> bool:
    """Whether the names lead from these modules to a dict, list or set of a library's, such as `np.typecodes`."""
    found: list[object] = [sys.modules.get(name) for name in modules if name.startswith(("numpy", "sympy"))]
    for value in found:
        if isinstance(value, ModuleType):
            members = [vars(value)[name] for name in names if name in vars(value) and name[:2] != "__"]
            found += [member for member in members if not any(member is other for other in found)]
    return any(isinstance(value, dict | list | set) for value in found)


def _has_room() -> bool:
    """Whether nearly all of a child's memory is still free. Reserving it without using it takes no time."""
    try:
        np.empty(MEMORY_BYTES * 7 // 8, np.uint8)
    except MemoryError:
        return False
    return True

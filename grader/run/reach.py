"""Whether a student's code keeps to itself, so that its process is as good as new for whatever runs next.

A wrong "no" costs only a new process, so anything unfamiliar gets one. This is no defence against hostile code,
which could harm only its author's other answers.
"""

import dis
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from numbers import Number
from types import CodeType, ModuleType, UnionType

import sympy as sp

from grader.run.importer import PACKAGE
from grader.run.loader import Workspace

# These compute and nothing else, except through the names and operations below.
_PLAIN_LIBRARIES = """
    __future__ bisect cmath collections copy fractions functools heapq itertools math numbers numpy random
    statistics sympy time typing
"""
# Names that change a library's settings, reach what the code does not name, or lead to a plotting library.
_FAR_NAMES = re.compile(
    r"(set(?!default)|init_|register|global_|_?plot|use_).+|plot|__(?!(name|doc|annotations|future)__)\w+__"
    r"|exec|eval|compile|getattr|delattr|globals|locals|vars|update_wrapper|sys|os|ctypes\w*"
)
_FAR_OPERATIONS = {dis.opmap["STORE_ATTR"], dis.opmap["DELETE_ATTR"]}
_IMPORT = dis.opmap["IMPORT_NAME"]
_UNCHANGING = (ModuleType, UnionType, sp.Basic, Number, str)


def keeps_to_itself(workspace: Workspace) -> bool:
    """Whether no code that has been loaded, run or not, can change what lies outside the student's modules."""
    job = workspace.job
    compiled = (s.code for module in workspace.modules for s in workspace.statements(module))
    codes = [*_with_inner(compiled)]
    names = {part for code in codes for name in code.co_names for part in name.split(".")}
    own = {name.partition(".")[0] for name in job.sources}
    plain = {*_PLAIN_LIBRARIES.split(), *own - sys.stdlib_module_names, *job.support, PACKAGE, ""}
    return (
        all(_FAR_OPERATIONS.isdisjoint(code.co_code[::2]) for code in codes)
        and not any(map(_FAR_NAMES.fullmatch, names))
        and not any(map(_holds_state, names.intersection(job.support)))
        and all(plain.issuperset(_imported(code)) for code in codes)
    )


def _with_inner(constants: Iterable[object]) -> Iterator[CodeType]:
    for code in constants:
        if isinstance(code, CodeType):
            yield code
            yield from _with_inner(code.co_consts)


def _imported(code: CodeType) -> Iterator[str]:
    """The top-level packages that the code imports."""
    for instruction in dis.get_instructions(code) if _IMPORT in code.co_code[::2] else ():
        if instruction.opcode == _IMPORT:
            yield instruction.argval.partition(".")[0]


@cache
def _holds_state(support: str) -> bool:
    """Whether this support module has a value that could be changed in place, such as a list or an array."""
    return not all(
        name.startswith("__") or callable(value) or isinstance(value, _UNCHANGING)
        for name, value in vars(sys.modules[f"{PACKAGE}.{support}"]).items()
    )

"""Errors that come from the grader's versions: the same code is right under another Python or NumPy."""

import platform
import re
import subprocess
import sys
from functools import lru_cache
from importlib.util import find_spec

import numpy as np

from grader.i18n import _
from grader.statements import source_lines, split

# By module, the names that some supported versions have and others lack. These are from Python 3.11 to 3.15,
# and NumPy 2.0 to 2.6. A name that is not here is taken for a slip.
_COMINGS_AND_GOINGS = {
    "builtins": "frozendict sentinel",
    "copy": "replace",
    "enum": "EnumDict",
    "functools": "Placeholder",
    "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
    "itertools": "batched",
    "math": "fma fmax fmin isnormal issubnormal signbit sumprod",
    "numpy": "cumulative_prod cumulative_sum in1d matvec minmax row_stack top_k trapz unstack vecmat",
    "operator": "is_none is_not_none",
    "random": "binomialvariate",
    "statistics": "kde kde_random",
    "typing": "NoDefault NoExtraItems ReadOnly TypeAliasType TypeForm TypeIs override",
    "warnings": "deprecated",
}
_MISSING_NAME = (
    r"module '(?P<module>\w+)' has no attribute '(?P<name>\w+)'",
    r"cannot import name '(?P<name>\w+)' from '(?P<module>\w+)'",
    r"name '(?P<name>\w+)' is not defined",
)
_DROPPED_BY_NUMPY = re.compile(
    r"was removed (in|from) (the )?NumPy|`np\.\w+` was a deprecated alias"
    r"|(reshape|quantile|percentile)\(\) got an unexpected keyword argument '(newshape|interpolation)'"
)
# Where Python's grammar has grown since 3.11. Only such a line is worth a second opinion.
_MAY_BE_NEWER = re.compile(
    r"""\b[rR]?[fFtT][rR]?["']|^\s*(type|lazy)\s|(def|class)\s+\w+\s*\[|except\b.*,|[\[{(]\s*\*"""
)
_SECOND_OPINION = "import libcst, sys; libcst.parse_module(sys.stdin.buffer.read())"


def missing_name(message: str) -> str | None:
    """The remedy, if this error says that a name is missing which another version has."""
    is_numpy = bool(_DROPPED_BY_NUMPY.search(message))
    for match in filter(None, (re.match(pattern, message) for pattern in _MISSING_NAME)):
        module = match.groupdict().get("module", "builtins")
        if match["name"] in _COMINGS_AND_GOINGS.get(module, "").split():
            is_numpy = module == "numpy"
            break
    else:
        if not is_numpy:
            return None
    version = f"NumPy {np.__version__}" if is_numpy else f"Python {platform.python_version()}"
    remedy = _(
        "Your code uses something that other versions have, but not {version}, which checked it: {error}\n"
        "It can be decided under a version that has it, or once you have written it another way.",
        version=version,
        error=message.partition("\n")[0],
    )
    if alias := re.search(r"`np\.(\w+)` was a deprecated alias", message):
        return f"{remedy}\n{_('Write {name} in place of np.{name}.', name=alias[1])}"
    return remedy


def newer_syntax(text: str, line: int) -> str | None:
    """The remedy, if the statement that this Python cannot read at that line is right in a newer one."""
    if not _is_newer(text, line):
        return None
    return _(
        "This line needs a newer Python than {version}, which checked it. It can be decided under a newer Python, "
        "or once you have written it another way.",
        version=platform.python_version(),
    )


@lru_cache(maxsize=64)
def _is_newer(text: str, line: int) -> bool:
    """Whether LibCST, which knows the latest grammar, accepts the line. It runs apart, since the text is untrusted."""
    lines = source_lines(text)
    if not (_MAY_BE_NEWER.search("\n".join(lines[max(line - 10, 0) : line])) and find_spec("libcst")):
        return False
    for statement in split(text, ""):
        if statement.error and statement.error.lineno == line and _parser_refused(statement.error):
            piece = "\n".join(lines[statement.line - 1 : statement.last_line])
            return _libcst_accepts(piece) or _libcst_accepts(text)
    return False


def _parser_refused(error: SyntaxError) -> bool:
    """Whether the error is the parser's. LibCST accepts what only the compiler refuses, such as a stray `return`."""
    return error.filename == "<unknown>" and not isinstance(error, IndentationError)


def _libcst_accepts(text: str) -> bool:
    command, code = [sys.executable, "-P", "-c", _SECOND_OPINION], f"\n\n{text}\n".encode(errors="replace")
    try:
        return subprocess.run(command, input=code, capture_output=True, timeout=30).returncode == 0
    except subprocess.TimeoutExpired:
        return False

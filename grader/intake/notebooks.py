"""A notebook's code cells as plain Python."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from grader.i18n import _
from grader.intake.code import STRING_OR_COMMENT
from grader.intake.entries import MB, Unreadable
from grader.submission import decode_source

MAX_CODE = 4 * MB

_PYTHON_CELL_MAGICS = {"time", "timeit", "capture", "prun", "debug", "python", "python3", "writefile", "file"}
_CELL_MAGIC = re.compile(r"(?>(?:[ \t]*+(?:#.*)?\n)*)[ \t]*%%(\w+)")
_IPYTHON_LINE = re.compile(
    r"(?P<indent>[ \t]*+)(?P<line>"
    r"(?P<target>[\w.]++(?>(?:, *+[\w.]++)*) *+= *+)?[%!?](?>(?:\\\n|.)*)"  # %magic, !shell, ?help, x = !shell
    r"|[\w.*]++\?\??[ \t]*$"  # help?
    r"|(?:pip3?|conda) install .*"  # IPython needs no % before these
    r")",
    re.MULTILINE,
)
_TIMED = re.compile(r"%time +(\S.*)", re.DOTALL)
_RUN = re.compile(r"""%run +(?:-i +)?["']?(?>(?:[\w.]+/)*)(\w+)(?:\.py|\.ipynb)?["']?\s*""")
_TOKEN = re.compile(rf"{STRING_OR_COMMENT.pattern}|[][(){{}}\n]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def notebook_source(notebook: bytes | Mapping[str, Any]) -> str:
    """The code cells, each after a line `# %% cell N` and with its own lines numbered as before.

    Raises Unreadable if this is no notebook.
    """
    pieces = []
    size = 0
    for number, cell in enumerate(_cells(notebook), start=1):
        if isinstance(cell, Mapping) and cell.get("cell_type", "code") == "code":
            source = cell.get("source", cell.get("input"))
            lines = source if isinstance(source, list) else [source]
            code = "".join(line for line in lines if isinstance(line, str))
            header = f"# %% cell {number}\n"
            size += len(header) + len(code)
            if size > MAX_CODE:
                raise Unreadable(_("is beyond the limit of {limit} MB of code", limit=MAX_CODE // MB))
            pieces.append(f"{header}{_python(code)}\n")
    return _NOT_TEXT.sub("\ufffd", "".join(pieces))


def _cells(notebook: bytes | Mapping[str, Any]) -> list[Any]:
    try:
        data = json.loads(decode_source(notebook), strict=False) if isinstance(notebook, bytes) else notebook
        cells = data["cells"] if "cells" in data else data["worksheets"][0]["cells"]
    except (ValueError, RecursionError, LookupError, TypeError):
        cells = None
    if not isinstance(cells, list):
        raise Unreadable(_("is not a valid notebook"))
    return cells


def _python(cell: str) -> str:
    cell = re.sub(r"\r\n?", "\n", cell).rstrip()
    if (magic := _CELL_MAGIC.match(cell)) and magic[1] not in _PYTHON_CELL_MAGICS:
        return ""
    # IPython removes the first line's indentation from the whole cell.
    if indented := re.match(r"(?>(?:[ \t]*+\n)*)([ \t]+)[^#\s]", cell):
        cell = "\n".join(line.removeprefix(indented[1]) for line in cell.split("\n"))
    return "".join(_statements(cell)) if re.search("[%!?]|install ", cell) else cell


def _statements(cell: str) -> Iterator[str]:
    """The cell, a logical line at a time: IPython's syntax counts only where one begins."""
    start = 0
    while start < len(cell):
        if special := _IPYTHON_LINE.match(cell, start):
            yield _neutralised(special)
            start = special.end()
        end = _end_of_logical_line(cell, start)
        yield cell[start:end]
        start = end


def _end_of_logical_line(cell: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(cell)


def _neutralised(special: re.Match[str]) -> str:
    indent, target = special["indent"], special["target"] or ""
    command = special["line"].removeprefix(target)
    if timed := _TIMED.fullmatch(command):
        return indent + target + timed[1]
    if run := _RUN.fullmatch(command):
        return f"{indent}from {run[1]} import *"
    # An indented line may be all that its block holds.
    return indent + ("pass  # " if indent else "# ") + special["line"].replace("\n", "\n# ")

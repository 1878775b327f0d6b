"""A notebook's code cells as plain Python, and what else in it may be an answer."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from grader.cells import CELL_HEADER
from grader.course import Course
from grader.i18n import _
from grader.intake.code import STRING_OR_COMMENT, CodeFile
from grader.intake.documents import lesson_texts
from grader.intake.entries import MB, Entry, Unreadable
from grader.submission import Source, decode_source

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
# A key pressed by accident turns a cell into a heading, which puts # before its first line.
_DEFINITION_IN_TEXT = re.compile(
    r"^(?:#++ )?(?P<indent>[ \t]*+)`*+(?P<code>(?:def[ \t]++(?P<function>\w++)[ \t]*+\("
    r"|(?P<assigned>\w++)[ \t]*+=[ \t]*+lambda\b).*+(?>(?:\n++(?P=indent)[ \t)].*+)*))",
    re.MULTILINE,
)
_WRITEFILE = re.compile(r"""# %%(?:writefile|file) +(-a +)?["']?([\w./-]+\.py)["']? *\n""")


def read_notebook(notebook: bytes | Mapping[str, Any], path: str, course: Course) -> Source:
    """A notebook as a module's source, with a remark on each answer in a text cell. May raise Unreadable."""
    file = with_notebook(CodeFile(Entry(path, "file"), (path,)), notebook, course)
    return Source(path, file.text, remarks=text_cell_remarks(file, file.in_text_cells - file.written))


def with_notebook(file: CodeFile, notebook: bytes | Mapping[str, Any], course: Course) -> CodeFile:
    """The file, filled in from this notebook."""
    cells = _cells(notebook)
    texts = [_text_of(c) for c in cells if isinstance(c, Mapping) and c.get("cell_type", "code") != "code"]
    file = replace(file, text=notebook_source({"cells": cells}))
    file.is_prose = any(map(str.strip, texts)) and not file.essence
    functions = {exercise.name for exercise in course.offered}
    prose = "\n.\n".join(texts)[:MAX_CODE].replace("\r\n", "\n")
    found = [m for m in _DEFINITION_IN_TEXT.finditer(prose) if (m["function"] or m["assigned"]) in functions]
    lessons = lesson_texts(course) if found else []
    for code in (match["code"] for match in found[:200]):
        # A header without a body only mentions the function.
        has_body = re.search(r"\n|\blambda\b|\breturn\b", code)
        if has_body and not any(code in lesson for lesson in lessons):
            file.in_text_cells = file.in_text_cells | replace(file, text=code).written & functions
    return file


def text_cell_remarks(file: CodeFile, functions: Collection[str]) -> dict[str, str]:
    """What to tell the student, for each of these functions that the file has in a text cell."""
    return {
        name: _(
            "{name} is in a text cell (Markdown or Raw) of {file}, and those are never run. "
            "Change that cell's type to Code.",
            name=name,
            file=PurePosixPath(file.parts[-1]).name,
        )
        for name in sorted(file.in_text_cells)
        if name in functions
    }


def written_files(files: Sequence[CodeFile]) -> list[CodeFile]:
    """The Python files that these notebooks' `%%writefile` cells make, unless they were handed in too."""
    present = {file.parts for file in files}
    written: dict[tuple[str, ...], CodeFile] = {}
    for file in sorted(files, key=lambda file: -file.backup_marks):
        for cell in CELL_HEADER.split(file.text)[1:] if "# %%" in file.text else ():
            if (magic := _WRITEFILE.match(cell)) and len(written) < 100:
                parts = (*file.parts[:-1], *PurePosixPath(magic[2]).parts)
                before = written[parts].text if magic[1] and parts in written else ""
                written[parts] = CodeFile(file.entry, parts, file.prefix, text=before + cell[magic.end() :])
    return [file for parts, file in written.items() if parts not in present]


def notebook_source(notebook: bytes | Mapping[str, Any]) -> str:
    """The code cells, each after a line `# %% cell N` and with its own lines numbered as before.

    Raises Unreadable if this is no notebook.
    """
    pieces = []
    size = 0
    for number, cell in enumerate(_cells(notebook), start=1):
        if isinstance(cell, Mapping) and cell.get("cell_type", "code") == "code":
            code = _text_of(cell)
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


def _text_of(cell: Mapping[str, Any]) -> str:
    source = cell.get("source", cell.get("input"))
    lines = source if isinstance(source, list) else [source]
    return "".join(line for line in lines if isinstance(line, str))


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
    if command.split()[0] == "%pylab":
        return f"{indent}from pylab import *; import matplotlib, numpy, pylab"
    if run := _RUN.fullmatch(command):
        return f"{indent}from {run[1]} import *"
    # An indented line may be all that its block holds.
    return indent + ("pass  # " if indent else "# ") + special["line"].replace("\n", "\n# ")

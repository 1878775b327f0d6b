"""A student's source file as HTML."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

from grader.statements import source_lines
from grader.submission import Source
from grader.text import visible

# Docstrings are most of a stub. Dimming them and the comments lets the student's own lines stand out.
_PROSE = re.compile(r'("""[^"]*(?:"(?!"")[^"]*)*"""|#[^\n]*)')
_SHOWN_CHARACTERS = 200_000


@dataclass(frozen=True)
class Listing:
    module: str
    path: str
    numbers: Markup
    code: Markup
    linked: frozenset[str]  # the exercises that have the anchor `code-<id>`
    shortened: bool


def listing(module: str, source: Source, starts: Mapping[str, int]) -> Listing:
    """The code beside its line numbers. `starts` gives, by exercise id, the line where its function starts."""
    lines = source_lines(source.text[:_SHOWN_CHARACTERS].rstrip("\r\n"))
    numbers = list(map(str, range(1, len(lines) + 1)))
    linked = {id: line for id, line in starts.items() if 1 <= line <= len(lines)}
    for id, line in linked.items():
        mark = f'<mark id="code-{escape(id)}" style="--lines: {_length(lines, line - 1)}">'
        numbers[line - 1] = f"{mark}{numbers[line - 1]}</mark>"
    pieces = _PROSE.split(escape(visible("\n".join(lines)), quote=False))
    pieces[1::2] = [f"<i>{prose}</i>" for prose in pieces[1::2]]
    return Listing(
        module=module,
        path=source.path,
        numbers=Markup("\n".join(numbers)),
        code=Markup("".join(pieces)),
        linked=frozenset(linked),
        shortened=len(source.text) > _SHOWN_CHARACTERS,
    )


def _length(lines: Sequence[str], first: int) -> int:
    """How many lines the statement at this index has. Indentation tells, even in code that Python cannot parse."""
    last = first
    for index in range(first + 1, len(lines)):
        line = lines[index]
        if not line or line.isspace() or line[0] == "#":
            continue
        if not (line[0].isspace() or line[0] in ")]}" or lines[last].startswith("@")):
            break
        last = index
    return last - first + 1

"""A student's source file as HTML."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from html import escape

from markupsafe import Markup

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
    linked: frozenset[int]  # lines that have the anchor `<module>-L<number>`
    shortened: bool


def listing(module: str, source: Source, wanted: Collection[int]) -> Listing:
    """The code beside its line numbers, with an anchor at each wanted line that exists."""
    # Only these end a line for Python, unlike for str.splitlines.
    text = source.text[:_SHOWN_CHARACTERS].replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    numbers = list(map(str, range(1, text.count("\n") + 2)))
    linked = frozenset(line for line in wanted if 1 <= line <= len(numbers))
    for line in linked:
        numbers[line - 1] = f'<mark id="{escape(module)}-L{line}">{line}</mark>'
    pieces = _PROSE.split(escape(visible(text), quote=False))
    pieces[1::2] = [f"<i>{prose}</i>" for prose in pieces[1::2]]
    return Listing(
        module=module,
        path=source.path,
        numbers=Markup("\n".join(numbers)),
        code=Markup("".join(pieces)),
        linked=linked,
        shortened=len(source.text) > _SHOWN_CHARACTERS,
    )

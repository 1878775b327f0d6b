"""Reading a lesson's Markdown: its exercises' markers, its headings and its links."""

import re
from collections.abc import Callable
from html import unescape
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# A lesson places each exercise with this line, after the text that prepares for it.
EXERCISE_MARKER = re.compile(r"^<!-- *exercise: *(\w+) *-->[ \t]*$", re.MULTILINE)
_HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
_FENCED_CODE = re.compile(
    r"^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,}).*?\n(?:[ \t]*\1[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL
)
_RELATIVE_ADDRESS = re.compile(r'<\w[^<>]* (?:href|src)="(?![\w+.-]+:|/)([^"#]+)')


def without_code(lesson: str) -> str:
    """The text with its fenced code blanked out, so that a comment there is no heading. Positions stay the same."""
    return _FENCED_CODE.sub(lambda code: re.sub(".", " ", code[0]), lesson)


def headings_above_exercises(lesson: Path) -> dict[str, str]:
    """By exercise name, the heading of the section that has its marker. Empty if the file does not exist."""
    text = without_code(lesson.read_text("utf-8-sig")) if lesson.exists() else ""
    return {
        marker[1]: headings[-1]
        for marker in EXERCISE_MARKER.finditer(text)
        if (headings := _HEADING.findall(text, 0, marker.start()))
    }


def heading_anchor(heading: str) -> str:
    """The id of a heading in a lesson's page."""
    return "-".join(re.findall(r"\w+", heading.lower()))


def linked_files(lesson: Path) -> dict[str, Path]:
    """By address, the figures and other files that a lesson points to. They may not exist."""
    page = markdown_parser().render(lesson.read_text("utf-8-sig", "replace"))
    addresses = (unquote(unescape(address)) for address in _RELATIVE_ADDRESS.findall(page))
    return {address: (lesson.parent / address).resolve() for address in addresses}


def markdown_parser(typeset: Callable[[str, dict[str, Any]], str] | None = None) -> "MarkdownIt":
    """A parser of the lessons' dialect. `typeset(latex, options)` gives a formula's HTML."""
    # A handout's environment does not have these.
    from markdown_it import MarkdownIt
    from mdit_py_plugins.anchors import anchors_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("commonmark").enable("table")
    parser.use(dollarmath_plugin, allow_space=False, allow_labels=False, renderer=typeset)
    return parser.use(anchors_plugin, max_level=6, slug_func=heading_anchor)

"""Text for whatever terminal the student has: any encoding, with colour or without."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from grader.results import Status
from grader.text import columns

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_MARKS: dict[Status, tuple[str, str]] = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "not started": ("·", "dim"),
    "undecided": ("?", "yellow"),
}
_PLAIN = {
    "✓": "+",
    "✗": "x",
    "·": "-",
    "−": "-",
    "≤": "<=",
    "≥": ">=",
    "∞": "oo",
    "‖": "||",
    "²": "^2",
    "³": "^3",
}
_WIDEST = 100
_CHINESE, _OPENING, _CLOSING = r"\u4e00-\u9fff", "（“", "，。、：；？！）”…"
# A line may end after a space or beside a Chinese character, but punctuation stays with its words.
_BREAK = re.compile(
    rf"(?<!= )(?<![{_OPENING}])(?:(?<=[ {_CHINESE}{_CLOSING}])|(?=[{_CHINESE}{_OPENING}]))(?!= |[ {_CLOSING}])"
)


@dataclass(frozen=True)
class Console:
    encoding: str
    colour: bool
    width: int

    @classmethod
    def detect(cls, colour: bool | None = None) -> Self:
        if colour is None:
            colour = is_terminal() and not os.environ.get("NO_COLOR")
        # A stream with no encoding, such as a StringIO, takes any text.
        return cls(sys.stdout.encoding or "utf-8", colour, min(shutil.get_terminal_size().columns, _WIDEST))

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self.colour else text

    def link(self, text: str, address: str) -> str:
        """Text that a click follows, in terminals that can. The others show just the text."""
        return f"\x1b]8;;{address}\x1b\\{text}\x1b]8;;\x1b\\" if self.colour else text

    def mark(self, status: Status) -> str:
        return self.paint(*_MARKS[status])

    def wrap(self, text: str, indent: str = "") -> list[str]:
        """Prose is wrapped, but not at an equals sign. Indented lines are code or tables, and stay as they are."""
        room = self.width - 1 - len(indent)
        return [
            indent + part
            for line in text.splitlines()
            for part in ([line] if line[:1] in " " else _fill(line, room))
        ]

    def fit(self, text: str) -> str:
        """The text, with stand-ins for what the encoding lacks."""
        return "".join(c if c.encode(self.encoding, "ignore") else _stand_in(c) for c in text)

    def show(self, lines: Iterable[str]) -> None:
        print(self.fit("\n".join(lines)), flush=True)


def is_terminal() -> bool:
    """Whether the output understands escape codes."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32":
        os.system("")  # This switches them on in the classic console.
    return True


def _fill(line: str, room: int) -> list[str]:
    lines = [""]
    for piece in _BREAK.split(line):
        if lines[-1] and columns(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


def _stand_in(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower()
    decomposed = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return _PLAIN.get(character) or decomposed or "?"

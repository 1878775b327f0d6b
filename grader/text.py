"""Numbers and other people's text, made fit to show."""

import re
import sys
import unicodedata
from collections.abc import Iterable

# Terminal escapes, bidirectional overrides, and the surrogates of a file name that was not UTF-8.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text with its control characters spelled out, so that they show and do nothing."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """The visible text, with escapes for the characters that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return visible(text).encode(encoding, "backslashreplace").decode(encoding)


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def excerpt(text: str, limit: int = 500) -> str:
    shown = visible(text[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."


def one_line(text: str, limit: int = 240) -> str:
    return excerpt(" ".join(text.split()), limit)


def points(score: float) -> str:
    """97 and 97.5, with no trailing zeros and never an exponent."""
    return f"{score + 0.0:.2f}".rstrip("0").removesuffix(".")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def columns(text: str) -> int:
    """How wide the text is in a terminal, where a Chinese character takes two columns."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def pad(text: str, width: int) -> str:
    return text + " " * (width - columns(text))

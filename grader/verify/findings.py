"""What `grader verify` finds, and the wording that its parts share."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple


class Finding(NamedTuple):
    kind: str  # what was tried, in the plural, for the summary to count
    fault: str | None = None  # what is wrong, where, and what to do
    note: str = ""  # what the author should know, though the course is sound


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence with a space after it, or nothing if no known name is near."""
    return "".join(f"Did you mean {near}? " for near in difflib.get_close_matches(name, list(known), 1))


def indented(text: str) -> str:
    return "".join(f"\n    {line}".rstrip(" ") for line in text.strip("\n").splitlines())

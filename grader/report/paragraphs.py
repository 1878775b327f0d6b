"""Feedback that was laid out for a terminal, in blocks that a narrow page can lay out anew."""

import re
from dataclasses import dataclass
from itertools import groupby, zip_longest
from textwrap import dedent
from typing import Literal

_INDENT = "    "
_GAP = re.compile(r" {3,}")


@dataclass(frozen=True)
class Block:
    kind: Literal["prose", "code", "table"]
    text: str
    rows: tuple[tuple[str, ...], ...] = ()  # of a table; each starts with its label


def blocks(feedback: str) -> list[Block]:
    """Indented lines are a table if they have columns, and otherwise code."""
    found = []
    for indented, group in groupby(feedback.split("\n"), lambda line: line.startswith(_INDENT)):
        lines = list(group)
        rows = [_GAP.split(line.strip()) for line in lines]
        if not indented:
            found.append(Block("prose", "\n".join(lines)))
        elif len(rows) > 1 and all(len(row) > 1 for row in rows):
            columns = zip_longest(*rows, fillvalue="")
            found.append(Block("table", "", tuple(zip(*columns, strict=True))))
        else:
            found.append(Block("code", dedent("\n".join(lines))))
    return found

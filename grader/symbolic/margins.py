"""What stands in the margins of a written proof: bullets, line numbers, tags and rules, which are not mathematics."""

import re
from collections.abc import Sequence
from itertools import pairwise

# A (0) is a factor that shows why a term vanishes.
_NUMBER = r"[1-9]\d?"
_LABEL = rf"(?:{_NUMBER}(?:\.\d\d?)?[a-d']?|[ivx]{{1,4}}|[IVX]{{1,4}}|[a-hA-H]|[*★☆†‡]+)"
_BRACKETED = rf"[(\[（【]{_LABEL}[)\]）】]"
_OPERATOR = (
    rf"\s*(?:[+*/^]|-\s*{_BRACKETED})"  # "(1) - (2)" subtracts two equations, and "(1) -2a" labels one
)
_RELATION = "[=<>≤≥＝]"

_RULE = re.compile(r"^\s*[-=_*~—─]{3,}\s*$")
_BOLD = re.compile(r"(?<!\S)\*\*([^\W\d].*?)\*\*(?![\w(])")
_LEFT = re.compile(
    rf"""^\s*(?:
        {_BRACKETED}(?:[.:：]|(?<=[）】])|(?=\s))
        | {_LABEL}(?:[.)](?=\s)|[、）])
        | (?i:step|line|eq\.?|l)?\s?{_NUMBER}(?:[:：]|[.)](?!\d)) | 第\w步[:：，]?
        | [•◦·①-⑳] | \*(?=\s.*{_RELATION})
    )(?!{_OPERATOR})""",
    re.VERBOSE,
)
_RIGHT = re.compile(
    rf"""(?:
        (?<=\S)(?:\s{{2,}}|\t|\s*(?:\.{{3,}}|[…⋯]+|·{{3,}}|-{{2,}}|—+)\s*)(?:{_BRACKETED}|[①-⑳])
        # After one space, unless it is an operand or the argument of a function such as g.
        | (?<=[\w)\]}}|])(?<!\b[fgE])\ \((?:{_NUMBER}|\*+)\)
    )[\s.,。]*$""",
    re.VERBOSE,
)
_DASH = re.compile(r"^\s*[-*+]\s+")


def without_bullets(lines: Sequence[str]) -> list[str]:
    """The lines without the dashes of a list. A dash may be a minus, so this goes by the whole text."""
    # A row that continues a formula has no relation of its own, and a negative term mostly begins with a number.
    after = [
        before
        for before, line in pairwise(["", *filter(str.strip, lines)])
        if (dash := _DASH.match(line)) and re.match(rf"(?!\d).*{_RELATION}", line[dash.end() :])
    ]
    is_list = len(after) > 1 or any(before.rstrip().endswith((":", "：")) for before in after)
    return [_DASH.sub("", line) for line in lines] if is_list else list(lines)


def without_labels(line: str) -> str:
    """The line without a number before it, such as "(ii)" or "Step 2:", or a tag after it. A rule becomes empty."""
    return "" if _RULE.match(line) else _RIGHT.sub("", _LEFT.sub("", _BOLD.sub(r"\1", line)))

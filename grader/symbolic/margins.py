"""What stands in the margins of a written proof: bullets, line numbers, tags and rules, which are not mathematics."""

import re
from collections.abc import Sequence
from itertools import pairwise

from grader.symbolic.guesses import Guesses

# A (0) is a factor that shows why a term vanishes.
_NUMBER = r"[1-9]\d?"
_LABEL = rf"(?:{_NUMBER}(?:\.\d\d?)?[a-d']?|[ivx]{{1,4}}|[IVX]{{1,4}}|[a-hA-H]|[*★☆†‡]+)"
_BRACKETED = rf"[(\[（【]{_LABEL}[)\]）】]"
# "(1) - (2)" subtracts two equations, and "(1) -2a" labels one.
_OPERATOR = rf"\s*(?:[+*/^]|-\s*(?:{_BRACKETED}|[①-⑳]))"
_RELATION = "[=<>≤≥＝]"

_RULE = re.compile(r"^\s*[-=_*~—─]{3,}\s*$")
_BOLD = re.compile(r"(?<!\S)\*\*([^\W\d].*?)\*\*(?![\w(])")
_ITALIC_REASON = re.compile(r"\s\*(\([^\W\d]{2}[^*]*\)|[^\W\d]{2}[\w\s,]*)\*\s*$")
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
    rf"(?<=\S)(?:\s{{2,}}|\t|\s*(?:\.{{3,}}|[…⋯]+|·{{3,}}|-{{2,}}|—+)\s*)(?:{_BRACKETED}|[①-⑳])[\s.,。]*$"
)
# After one space, unless it is an operand or the argument of a function such as g. It may still be a factor.
_CLOSE_RIGHT = re.compile(rf"(?<=[\w)\]}}|])(?<!\b[fgE]) \((?:{_NUMBER}|\*+)\)[\s.,。]*$")
_DASH = re.compile(r"^\s*[-*+]\s")


def without_bullets(lines: Sequence[str], guess: Guesses) -> list[str]:
    """The lines without the dashes of a list. A dash may be a minus, so this goes by the whole text."""
    # A row that continues a formula follows a sign, or has no relation of its own.
    items = [
        (before.strip(), dash[0], line[dash.end() :].lstrip())
        for before, line in pairwise(["", *filter(str.strip, lines)])
        if (dash := _DASH.match(line))
        and re.search(_RELATION, line)
        and not re.search(rf"{_RELATION}\s*$", before)
    ]
    # A negative term mostly begins with a number.
    after = [before for before, _dash, rest in items if not rest[0].isdigit()]
    is_list = len(after) > 1 or any(before[-1:] in ("", ":", "：") for before in after)
    if not (is_list and guess("bullets", likely=True)):
        return list(lines)
    bullets = tuple(dash for _before, dash, _rest in items)  # with their indents
    return [_DASH.sub("", line) if line.startswith(bullets) else line for line in lines]


def without_labels(line: str, guess: Guesses) -> str:
    """The line without a number before it, such as "(ii)" or "Step 2:", or a tag after it. A rule becomes empty."""
    if _RULE.match(line):
        return ""
    line = _RIGHT.sub("", _LEFT.sub("", _ITALIC_REASON.sub(r" \1", _BOLD.sub(r"\1", line))))
    return line[: tag.start()] if (tag := _CLOSE_RIGHT.search(line)) and guess("tags", likely=True) else line

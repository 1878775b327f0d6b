"""Words that stand for a sign, such as "which is at most", or that promise a further line."""

import re
from typing import NamedTuple

# A longer phrase comes before any that it ends with, as 小于等于 does before 等于.
_SIGNS = {
    "<=": "is (at most|bounded( above)? by|(less|smaller) than or equal to|no (more|greater|larger) than)"
    "|does not exceed|小于或?等于|不超过|不大于|至多[为是]",
    ">=": "is (at least|bounded below by|(greater|larger) than or equal to|no (less|smaller) than)"
    "|大于或?等于|不小于|至少[为是]",
    "<": "is (strictly )?(less|smaller) than|小于",
    ">": "is (strictly )?(greater|larger) than|大于",
    "=": "equals|is equal to|is the same as|becomes|(simplifies|reduces|expands) to|(?<!不)等于|化简?为|变为",
}
_ENDINGS = {sign: re.compile(rf"(?:{words})[ :]*$", re.IGNORECASE) for sign, words in _SIGNS.items()}
_RESULT = re.compile(
    r"(\b(get|obtain|gives|yields|leaves|left with|arrive at|(this|which|that) is)|得到?|剩下?|即)[ :]*$",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"(\b(this|which|that|it)|[,这它式])$", re.IGNORECASE)
_OPENS_A_CLAUSE = re.compile(
    r"(^|[,.:;。]|\b(since|because|so|hence|thus|then|therefore)|因为|由于|所以|因此|于是|故)$", re.IGNORECASE
)
_NAMES = re.compile(r"\b(let|write)$", re.IGNORECASE)

PROMISES = re.compile(
    r"\b(remains?|suffices|enough|need|must)( to)? (show|prove|check)|[只还][需须要]证", re.I
)


class Phrase(NamedTuple):
    sign: str
    joins: bool  # whether its left side is the formula before it, and not the line before
    is_plain: bool  # whether it can hardly be mere talk, as "we get" and "the mean of X equals" can


def phrase_at_end(prose: str, lead: str | None = None) -> Phrase | None:
    """The sign that the words end with. There is none in "the noise is at most", whose left side is unknown.

    If the words follow a formula, `lead` is what stands before that formula.
    """
    if lead is not None and prose in ("for", "be", "denote") and _NAMES.search(lead):
        return Phrase("=", joins=True, is_plain=True)
    for sign, ending in _ENDINGS.items():
        if found := ending.search(prose):
            if before := prose[: found.start()].strip():
                return Phrase(sign, joins=False, is_plain=True) if _PRONOUN.search(before) else None
            return Phrase(sign, joins=lead is not None, is_plain=bool(_OPENS_A_CLAUSE.search(lead or "")))
    return Phrase("=", joins=False, is_plain=False) if _RESULT.search(prose) else None

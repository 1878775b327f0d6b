"""Words that stand for a sign, such as "which is at most", or that promise a further line."""

import re
from typing import NamedTuple

# A longer phrase comes before any that it ends with, as 小于等于 does before 等于.
_SIGNS = {
    "<=": "is (at most|bounded( above)? by|(less|smaller) than or equal to|no (more|greater|larger) than)"
    "|does not exceed|小于或?等于|不超过|不大于|至多[为是]",
    ">=": "is (at least|bounded below by|(greater|larger) than or equal to|no (less|smaller) than)"
    "|大于或?等于|不小于|至少[为是]",
    "<": "is (less|smaller) than|小于",
    ">": "is (greater|larger) than|大于",
    "=": "equals|is equal to|is the same as|becomes|(simplifies|reduces|expands) to|(?<!不)等于|化简?为|变为",
}
_ENDINGS = {sign: re.compile(rf"(?:{words})[ :]*$", re.IGNORECASE) for sign, words in _SIGNS.items()}
_RESULT = re.compile(
    r"(\b(get|obtain|gives|yields|leaves|left with|arrive at|(this|which|that) is)|得到?|即)[ :]*$",
    re.IGNORECASE,
)
_PRONOUN = re.compile(r"(\b(this|which|that|it)|[,这它式])\s*$", re.IGNORECASE)

PROMISES = re.compile(
    r"\b(remains?|suffices|enough|need|must)( to)? (show|prove|check)|[只还][需须要]证", re.I
)


class Phrase(NamedTuple):
    sign: str
    left: str  # what stands for the left side: "formula", "pronoun", or "nothing", as in "we get"


def phrase_at_end(prose: str) -> Phrase | None:
    """The sign that the words end with. There is none in "the noise is at most", whose left side is unknown."""
    for sign, ending in _ENDINGS.items():
        if found := ending.search(prose):
            before = prose[: found.start()]
            if _PRONOUN.search(before):
                return Phrase(sign, "pronoun")
            return None if before.strip() else Phrase(sign, "formula")
    return Phrase("=", "nothing") if _RESULT.search(prose) else None

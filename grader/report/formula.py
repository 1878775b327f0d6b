"""A typeset formula in pieces between which a line may break. Browsers never break MathML themselves."""

import re
from functools import lru_cache

from markupsafe import Markup

from grader.text import visible

_TAG = re.compile(r"<(/?)\w[^>]*>")
_SYMBOL = re.compile(r"<m[ion][ >]")
_TALL = re.compile(r"<(mfrac|munderover)>")
_BRACKET = re.compile(r"<mo>[()\[\]|]</mo>")
_SIGNS = ("<mo>+</mo>", "<mo>−</mo>")
_TIMES = "<mo>&#x2062;</mo>"
_DOT = '<mo form="infix">⋅</mo>'
_SYMBOLS_A_LINE = 13  # what a phone has room for, beside a sign, a factor and brackets


@lru_cache(maxsize=1024)
def formula_pieces(mathml: str) -> tuple[Markup, ...]:
    """The content of one <math> element for each piece. `mathml` is one element, with its text escaped."""
    first, *rest = _opened(visible(mathml))
    pieces = [first]
    for element, following in zip(rest, [*rest, ""][1:], strict=True):
        if element in _SIGNS and not pieces[-1].endswith(("(</mo>", "[</mo>")):
            # First in its piece, it would be spaced as the sign of a number.
            pieces.append(element.replace("<mo>", '<mo form="infix">'))
        elif element == _TIMES and _is_long(pieces[-1] + following):
            pieces.append(_DOT)
        else:
            pieces[-1] += element
    return tuple(map(Markup, pieces))


def _opened(element: str) -> list[str]:
    """The element itself or, if it is too long for a line, parts that mean the same when set in a row."""
    if not _is_long(element):
        return [element]
    match element[1 : element.index(">")], _children(element):
        case "mrow", children:
            # A bracket that is parted from its content can no longer grow with it.
            size = 'minsize="2em" maxsize="2em"' if _TALL.search(element) else 'stretchy="false"'
            fixed = f'<mo {size} lspace="0" rspace="0">'
            return [
                part
                for child in children
                for part in ([child.replace("<mo>", fixed)] if _BRACKET.fullmatch(child) else _opened(child))
            ]
        case "msup", [base, exponent] if _is_long(base):
            *parts, last = _opened(base)
            return [*parts, f"<msup>{last}{exponent}</msup>"]
        case "mfrac", [above, below] if _is_long(above):
            if any(child in _SIGNS for child in _children(above)):
                above = f"<mrow><mo>(</mo>{above}<mo>)</mo></mrow>"
            return [f"<mfrac><mn>1</mn>{below}</mfrac>", _DOT, *_opened(above)]
    return [element]


def _children(element: str) -> list[str]:
    children, depth, start = [], 0, 0
    for tag in _TAG.finditer(element):
        depth += -1 if tag[1] else 1
        if depth == 1:
            if tag[1]:
                children.append(element[start : tag.end()])
            start = tag.end()
    return children


def _is_long(mathml: str) -> bool:
    return len(_SYMBOL.findall(mathml)) > _SYMBOLS_A_LINE

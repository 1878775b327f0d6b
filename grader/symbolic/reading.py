"""A proof written as text, turned into lines. This runs beside the student's code: the judge never parses text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from grader.symbolic.parsing import OPENERS, Parser, Unparsable, normalised

RELATIONS = ("=", "<=", "<", ">=", ">")
HEADING = "heading"  # an entry that ends the chain before it
UNREADABLE = "unreadable"  # with the text, an entry that stands for a line that cannot be parsed

_HEADING = re.compile(
    r"\s*(base|(induct\w+ )?step\s*[:(.]|induct\w+ step|基础|奠基|归纳步|递推步)", re.IGNORECASE
)
_COMMENT = re.compile(r" (--|//|%) ")
_NUMBERING = re.compile(r"^\s*(\d+[.)]|\(\d+\)|[*•])\s+(?=[^-+*/^])")
_CONCLUDES = re.compile(
    r"\b(so|hence|thus|then|therefore|have|get|gives|while)\b|;|所以|因此|故|于是|从而|得", re.I
)
_DEFINES = re.compile(r"\b(let|write|put|set|define|denote)\b|令|记", re.IGNORECASE)
_SIDE = re.compile(r"\b([LR]HS|left|right|side|start|goal)\s*$|[左右][边式端]\s*$|原式\s*$", re.IGNORECASE)
_PUNCTUATION = (*',:;.?!"、。✓∎□—', "..")

Entry = Any


class _Formula(NamedTuple):
    """A stretch of mathematics in a line of text."""

    prose: str  # what stands before it
    tokens: list[str]


def read_proof(answer: object, notation: Mapping[str, Any]) -> object:
    """The answer with any text in it parsed. What is not text is left for the judge to accept or refuse."""
    if isinstance(answer, dict):
        return {key: read_proof(part, notation) for key, part in answer.items()}
    if isinstance(answer, str):
        return _Reader(notation).read(answer)
    if isinstance(answer, Iterator):
        answer = list(answer)
    if not isinstance(answer, list | tuple):
        return answer
    if all(isinstance(entry, str) for entry in answer):
        return _Reader(notation).read("\n".join(answer))
    reader = _Reader(notation)
    if len(answer) == 2 and isinstance(answer[1], str):  # one line and its label, not a list of lines
        return answer
    return [line for entry in answer for line in reader.entry(entry)]


class _Reader:
    def __init__(self, notation: Mapping[str, Any]) -> None:
        self._parser = Parser(notation)
        self._entries: list[Entry] = []

    def entry(self, entry: Entry) -> list[Entry]:
        """An entry of a list, whose expression may be text or a SymPy relation."""
        parts = list(entry) if isinstance(entry, list | tuple) else [entry]
        sign = f"{parts.pop(0)} " if parts[1:] and isinstance(parts[0], str) and parts[0] in RELATIONS else ""
        if parts and isinstance(parts[0], sp.core.relational.Relational):
            return [("", parts[0].lhs), (parts[0].rel_op.replace("==", "="), parts[0].rhs, *parts[1:])]
        if not (parts and isinstance(parts[0], str)):
            return [entry]
        self._entries = []
        lines = self.read(sign + parts[0])
        if lines and isinstance(lines[-1], tuple) and lines[-1][0] != UNREADABLE:
            lines[-1] += tuple(parts[1:])
        return lines or [entry]

    def read(self, text: str) -> list[Entry]:
        lines = [
            (normalised(code), comment)
            for code, _mark, comment in (s.partition("#") for s in _COMMENT.sub("#", text).splitlines())
        ]
        if not any(re.search("[=<>]", re.sub(r"_\{[^}]*\}", "", code)) for code, _comment in lines):
            lines = [(f"= {code}", comment) for code, comment in lines if self._begins_with_formula(code)]
        lines = _unwrapped(lines)
        for (code, comment), (following, _comment) in zip(lines, [*lines[1:], ("", "")], strict=False):
            try:
                self._line(code, comment, is_continued=following.lstrip().startswith(RELATIONS))
            except Unparsable:
                return [*self._entries, (UNREADABLE, code.strip())]
        return self._entries

    def _begins_with_formula(self, code: str) -> bool:
        formulas, _prose = self._formulas(code)
        return bool(formulas) and not formulas[0].prose

    def _line(self, code: str, comment: str, *, is_continued: bool) -> None:
        if _HEADING.match(code):
            self._entries.append(HEADING)
        if naming := re.search(rf"(?:{_DEFINES.pattern})\s*(?P<name>[A-Za-z]+)\s*=", code, re.IGNORECASE):
            self._parser.names.setdefault(naming["name"], sp.Symbol(naming["name"]))  # so that it is no prose
        formulas, prose = self._formulas(_NUMBERING.sub("", code))
        label = f"{prose} {comment}".strip()
        is_reason = False  # what follows a formula explains it, unless a word such as "so" comes first
        for position, formula in enumerate(formulas):
            is_alone = not formula.prose.strip() and position == 0
            is_reason &= not _CONCLUDES.search(formula.prose) and formula.prose.strip(" .,") not in (
                "",
                "and",
            )
            if is_reason and formula.tokens[0] not in RELATIONS:
                continue
            if any(group.tokens[0] in RELATIONS for group in _groups(formula.tokens, lambda token: False)):
                if is_alone or formula.tokens[0] in RELATIONS or (formula is formulas[-1] and is_continued):
                    is_reason = self._chain(formula, label) and (is_alone or formula.tokens[0] in RELATIONS)
                else:
                    # Mathematics within a sentence may be loose talk, such as "E[c] = c".
                    with suppress(Unparsable):
                        self._chain(formula, label)
            elif is_continued and (is_alone or self._introduces(formula, formulas)):
                self._entries.append(("", self._parser.parse(formula.tokens)))
                is_reason = True

    def _introduces(self, formula: _Formula, formulas: Sequence[_Formula]) -> bool:
        """Whether a formula at the end of a sentence is the head of the chain below."""
        is_first = not self._entries or self._entries[-1] == HEADING
        return formula is formulas[-1] and bool(
            is_first or formula.prose.rstrip().endswith(":") or _CONCLUDES.search(formula.prose)
        )

    def _formulas(self, code: str) -> tuple[list[_Formula], str]:
        """The line's formulas, and all its prose. Brackets with words or an equation in them are prose."""
        formulas: list[_Formula] = []
        words: list[str] = []
        unused, is_open = 0, False
        tokens = self._parser.tokens(code)
        for at, (token, following) in enumerate(pairwise(tokens)):
            if token == "a" and following.isascii() and self._parser.is_prose(following):
                tokens[at] = "an"  # the article, and not the step sizes
        for group in _groups(tokens, self._parser.is_prose):
            if group.is_prose:
                words += group.tokens
                is_open = False
            else:
                if not is_open:
                    formulas.append(_Formula(" ".join(words[unused:]), []))
                    unused, is_open = len(words), True
                formulas[-1].tokens.extend(group.tokens)
        return formulas, " ".join(words)

    def _chain(self, formula: _Formula, label: str) -> bool:
        """Add the formula's lines. False if it only fixes a value or names something."""
        relations, sides = [""], [list[str]()]
        for group in _groups(formula.tokens, lambda token: False):
            if group.tokens[0] in RELATIONS:
                relations.append(group.tokens[0])
                sides.append([])
            else:
                sides[-1] += group.tokens
        parse, head = self._parser.parse, sides[0]
        rest = [(relation, parse(side)) for relation, side in zip(relations[1:], sides[1:], strict=True)]
        overrides = bool(_DEFINES.search(formula.prose))
        symbol = self._parser.names.get("".join(head))
        # "For k = 1" and "with w = u" set the scene. They claim nothing.
        if isinstance(symbol, sp.Symbol) and (symbol.is_integer or (formula.prose and not overrides)):
            return False
        is_name = (
            bool(head) and rest[0][0] == "=" and self._parser.define(head, rest[0][1], overrides=overrides)
        )
        if is_name or (not head and _SIDE.search(formula.prose)):
            if overrides and len(rest) == 1:
                return False
            rest[0] = ("", rest[0][1])
        elif head:
            rest.insert(0, ("", parse(head)))
        self._entries += [*rest[:-1], (*rest[-1], label)]
        return True


class _Group(NamedTuple):
    tokens: list[str]  # one token, or a pair of brackets with all that is between them
    is_prose: bool


def _groups(tokens: Sequence[str], is_word: Callable[[str], bool]) -> Iterator[_Group]:
    begin = depth = 0
    is_remark = False
    for at, token in enumerate(tokens):
        depth += (token in OPENERS) - (token in OPENERS.values())
        is_script = begin > 0 and tokens[begin - 1] == "_"
        is_call = begin > 0 and tokens[begin - 1] in ("sum", "Sum")
        is_remark |= is_word(token) or (depth == 1 and token in RELATIONS and not (is_script or is_call))
        if depth <= 0 or at == len(tokens) - 1:
            # The underscore of a name such as prove_minimum belongs to the words around it.
            is_joint = token == "_" and at > 0 and is_word(tokens[at - 1])
            yield _Group(list(tokens[begin : at + 1]), is_remark or is_joint or token in _PUNCTUATION)
            begin, depth, is_remark = at + 1, 0, False


def _unwrapped(lines: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The lines that are not blank, with each formula that runs over several lines put on one."""
    whole: list[tuple[str, str]] = []
    for code, comment in lines:
        if not code.strip():
            continue
        before = whole[-1][0].rstrip() if whole else ""
        is_unclosed = sum(map(before.count, OPENERS)) > sum(map(before.count, OPENERS.values()))
        has_relation = re.search("[=<>]", re.sub(r"_\{[^}]*\}", "", code))
        goes_on = code.lstrip().startswith("+") or (
            code.lstrip().startswith(("-", "*", "/")) and not has_relation
        )
        is_unclosed &= not code.lstrip().startswith(RELATIONS)
        if before and (goes_on or is_unclosed or before.endswith((*"+-*/", *RELATIONS))):
            whole[-1] = f"{before} {code}", f"{whole[-1][1]} {comment}"
        else:
            whole.append((code, comment))
    return whole

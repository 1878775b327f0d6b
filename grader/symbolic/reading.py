"""A proof written as text, turned into lines. This runs beside the student's code: the judge never parses text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from grader.symbolic.guesses import Guesses
from grader.symbolic.margins import without_bullets, without_labels
from grader.symbolic.operators import LEFT_SIDE, RIGHT_SIDE
from grader.symbolic.parsing import OPENERS, Parser, Unparsable
from grader.symbolic.phrases import Phrase, phrase_at_end
from grader.symbolic.spelling import normalised, unescaped

RELATIONS = ("=", "<=", "<", ">=", ">")
HEADING = "heading"  # an entry that ends the chain before it
LOOSE = (
    "loose"  # an entry before a line such as "the difference = ...", which may not be about the line above
)
UNREADABLE = "unreadable"  # with the text, an entry that stands for a line that cannot be parsed
PASSED_OVER = "passed over"  # with the text, an entry for a formula within a sentence that cannot be parsed
READER_FAILED = "reader failed"  # with the name of the error, the only entry if reading raised one

_HEADING = re.compile(
    r"\s*(base|(induct\w+ )?step\s*[:(.]|induct\w+ step|(归纳)?(基础|奠基)|归纳步|递推步)", re.IGNORECASE
)
_COMMENT = re.compile(r" (--|//|%|<--?) |←|/\*")
_GAP = re.compile(r"[=<>≤≥].*?[\w)\]}|]( {3,}|\t+)(?=[A-Za-z][^=<>≤≥]*$)")
# A reason between a sign and its line, as in "= {linearity} ...".
_HINT = re.compile(r"(?<=[=<>≤≥])\s*[(\[{（] ?(\w(?:[\w\s,.:]|\b-\b)*)[)\]}）](?!\s*[-+*/^])")
_REFERENCES = re.compile(r"[\W\d]*\(\d\)[-+]\(\d\)[\W\d]*")  # to two numbered equations
_CONCLUDES = re.compile(
    r"\b(so|hence|thus|then|therefore|have|get|gives|while)\b|;|所以|因此|故|于是|从而|得", re.I
)
_DEFINES = re.compile(r"\b(?:let|write|put|set|define|denote)\b|令|记|(?<!假)设", re.IGNORECASE)
_NAMING = re.compile(rf"(?:^|,|{_DEFINES.pattern})\s*([A-Za-z]+)\s*=", re.IGNORECASE | re.MULTILINE)
_FURTHER_NAMING = re.compile(r"(?:\band|[和及且])\s*([A-Za-z]+)\s*=")
_WHERE = re.compile(r"(?:\bwhere|其中)\s*(?P<name>[A-Za-z]+)\s*=(?P<value>[^=<>]+?)[\s.,。]*$")
_PAIR = re.compile(r"(?<![{(,\w])(i ?(?P<sign>!?=) ?j|j ?!= ?i)\b")
_BARE_MEAN = re.compile(r"(?<![A-Za-z])E(?: ?[A-Z]|[a-z](?=_))(?![A-Za-z])")
_MEAN_OF_SQUARE = re.compile(r"E ?[(\[{](?:[^()\[\]=]|\([^()]*\))*?\((?:[^()]|\([^()]*\))*\) ?\^")
_SIDES = (LEFT_SIDE, RIGHT_SIDE)
_AND = (",", "and", ", and", "和", "及", "且", ", 且")
_PUNCTUATION = (*',:;.?!"、。✓✔✅☑∎□■◻—', "..")

# Made-up text with each kind of node. Reading it compiles the patterns and warms SymPy up.
SAMPLE_PROOF = """
    Let b = 2.5 wX, so for k = 1:
    d/dw E[(b + w_k)^3/3] - Sum(x[i]/4, (i, 2, k + 2))/k
    <= |w + x_k|/|w_k + E[X]| + sum_{i=2}^{k-2} (x_i - w)^3  # a reason
"""

Entry = Any


class _Formula(NamedTuple):
    """A stretch of mathematics in a line of text."""

    prose: str  # what stands before it
    tokens: list[str]


class _Row(NamedTuple):
    """A line of the text."""

    code: str  # normalised
    comment: str
    source: str  # as the student wrote it

    def followed_by(self, other: "_Row") -> "_Row":
        return _Row(*map(" ".join, zip(self, other, strict=True)))


def parts_of(entry: Entry) -> tuple[Any, ...]:
    return tuple(entry) if isinstance(entry, list | tuple) else (entry,)


class Reader:
    """Reads the text of one proof, and remembers the names that it defines."""

    def __init__(self, notation: Mapping[str, Any], guess: Guesses) -> None:
        self._parser, self._guess = Parser(notation), guess
        self._is_after_an_aside = False  # whether the latest chain stood within a sentence
        self._has_signs = True  # whether the text has any relation that is not in words
        self._entries: list[Entry] = []
        self._passed_over: list[Entry] = []
        self._pair: tuple[int, int] | None = (
            None  # values for i and j, once the text says whether they differ
        )

    def entry(self, entry: Entry, written: Callable[[Any], Any]) -> list[Entry]:
        """An entry of a list, whose expression may be text or a SymPy relation. `written` restores cancelled terms."""
        parts = list(parts_of(entry))
        signs = (
            [parts.pop(0)] if parts[1:] and isinstance(parts[0], str) and parts[0] in ("", *RELATIONS) else []
        )
        if parts and isinstance(relation := written(parts[0]), sp.Rel):
            left, right = map(written, relation.args)
            return [("", left), (relation.rel_op.replace("==", "="), right, *parts[1:])]
        if parts and isinstance(parts[0], sp.Expr):
            return [(*signs, written(parts[0]), *parts[1:])]
        if not (parts and isinstance(parts[0], str)):
            return [entry]
        self._entries = []
        lines = self.read(" ".join([*signs, parts[0]]))
        if lines and isinstance(lines[-1], tuple) and lines[-1][0] not in (UNREADABLE, PASSED_OVER):
            lines[-1] += tuple(parts[1:])
        return (
            lines if lines or isinstance(entry, str) else [entry]
        )  # Words alone, such as "QED", are no line.

    def read(self, text: str) -> list[Entry]:
        rows = [self._row(line) for line in without_bullets(unescaped(text).splitlines(), self._guess)]
        self._has_signs = any(_has_relation(row.code) for row in rows)
        rows = self._joined_at_phrases(rows)
        if not (self._has_signs or any(map(self._states_a_relation, rows))):
            rows = [row._replace(code=f"= {row.code}") for row in rows if self._begins_with_formula(row.code)]
        code = "\n".join(row.code for row in rows)
        self._reserve_names(code)
        # Books that write EX for E[X] also leave out the outer brackets of E[(w - X)^2].
        omits_brackets = bool(_BARE_MEAN.search(code))
        is_doubtful = omits_brackets or not _MEAN_OF_SQUARE.search(code)
        self._parser.is_mean_of_square = lambda: is_doubtful and self._guess("squares", likely=omits_brackets)
        for row, following in pairwise([*_unwrapped(rows, self._guess), _Row("", "", "")]):
            try:
                self._line(row, is_continued=following.code.lstrip().startswith(RELATIONS))
            except Unparsable:
                return [*self._entries, (UNREADABLE, row.source)]
        return [*self._passed_over, *self._entries]

    def _row(self, line: str) -> _Row:
        """The line with its comment set apart. Words after a wide gap are a comment, even if a formula leads them."""
        code, _mark, comment = _COMMENT.sub("#", line).partition("#")
        code = without_labels(code, self._guess)
        if gap := _GAP.search(code):
            reason = code[gap.end() :]
            if any(map(self._parser.is_prose, self._parser.tokens(normalised(reason)))):
                code, comment = code[: gap.end()], f"{reason} {comment}"
        for hint in _HINT.finditer(code):
            if any(map(self._parser.is_prose, self._parser.tokens(normalised(hint[1])))):
                code, comment = code.replace(hint[0], " "), f"{hint[1]} {comment}"
        return _Row(normalised(code), comment, code.strip())

    def _reserve_names(self, code: str) -> None:
        """A word that is given a value and used again, as in "floor = ...", is a name and not prose."""
        definitions = "\n".join(filter(_DEFINES.search, code.splitlines()))
        for name in _NAMING.findall(code) + _FURTHER_NAMING.findall(definitions):
            if code.count(name) > 1 and not _CONCLUDES.fullmatch(name):
                self._parser.names.setdefault(name, None)

    def _begins_with_formula(self, code: str) -> bool:
        formulas, _prose = self._formulas(code)
        return bool(formulas) and not formulas[0].prose

    def _states_a_relation(self, row: _Row) -> bool:
        formulas, _prose = self._formulas(row.code)
        return any(token in RELATIONS for formula in self._signed(formulas) for token in formula.tokens)

    def _joined_at_phrases(self, rows: Sequence[_Row]) -> list[_Row]:
        """The rows that are not blank, with a bare formula put after the words that lead to it, such as "we get"."""
        whole: list[_Row] = []
        for row in (row for row in rows if row.code.strip()):
            is_led_to = whole and not _has_relation(row.code) and phrase_at_end(whole[-1].code)
            if is_led_to and self._guess("words before a row", likely=not self._has_signs):
                row = whole.pop().followed_by(row)
            whole.append(row)
        return whole

    def _signed(self, formulas: Sequence[_Formula]) -> list[_Formula]:
        """The formulas, with a sign for the words that stand for one."""
        signed: list[_Formula] = []
        for prose, tokens in formulas:
            phrase = phrase_at_end(prose, signed[-1].prose if signed else None)
            if not (phrase and self._is_meant(phrase, tokens)):
                signed.append(_Formula(prose, tokens))
            elif phrase.joins:
                signed[-1] = _Formula(signed[-1].prose, [*signed[-1].tokens, phrase.sign, *tokens])
            else:
                signed.append(_Formula(prose, [phrase.sign, *tokens]))
        return signed

    def _is_meant(self, phrase: Phrase, tokens: Sequence[str]) -> bool:
        """Whether to read the phrase before these tokens as its sign. "We get a = b" has none."""
        is_statement = not (phrase.is_plain or phrase.joins) and _has_relation("".join(tokens))
        if is_statement or tokens[0] in RELATIONS:
            return False
        if phrase.is_plain:
            return self._guess("signs in words", likely=True)
        return self._guess("loose subjects" if phrase.joins else "results", likely=not self._has_signs)

    def _line(self, row: _Row, *, is_continued: bool) -> None:
        code, comment, source = row
        if _HEADING.match(code):
            self._entries.append(HEADING)
        if where := _WHERE.search(code):
            with suppress(Unparsable):
                value = self._parser.parse(self._parser.tokens(where["value"]))
                self._name([where["name"]], value, overrides=False)
        if pair := _PAIR.search(code):
            self._pair = (1, 1) if pair["sign"] == "=" else (1, 2)
        formulas, prose = self._formulas(code)
        formulas, label = self._signed(formulas), f"{prose} {comment}".strip()
        is_defining = False  # as in "let a = ..., b = ..."
        is_reason = False  # what follows a formula explains it, unless a word such as "so" comes first
        for position, formula in enumerate(formulas):
            is_alone = not formula.prose.strip() and position == 0
            is_defining = bool(_DEFINES.search(formula.prose)) or (is_defining and formula.prose in _AND)
            is_reason &= not _CONCLUDES.search(formula.prose) and formula.prose.strip(" .,") not in (
                "",
                "and",
            )
            if is_reason and formula.tokens[0] not in RELATIONS:
                continue
            if any(group.tokens[0] in RELATIONS for group in _groups(formula.tokens, lambda token: False)):
                if is_alone or formula.tokens[0] in RELATIONS or (formula is formulas[-1] and is_continued):
                    is_reason = self._chain(formula, label, is_defining) and (
                        is_alone or formula.tokens[0] in RELATIONS
                    )
                else:
                    # Mathematics within a sentence may be loose talk, such as "E[c] = c".
                    try:
                        self._chain(formula, label, is_defining)
                    except Unparsable:
                        self._passed_over.append((PASSED_OVER, source))
            elif is_continued and (is_alone or self._introduces(formula, formulas)):
                is_name = self._parser.has_new_name(formula.tokens)
                with nullcontext() if is_alone else suppress(Unparsable):
                    self._entries.append(HEADING if is_name else ("", self._parse(formula.tokens)))
                is_reason = True

    def _introduces(self, formula: _Formula, formulas: Sequence[_Formula]) -> bool:
        """Whether a formula at the end of a sentence is the head of the chain below."""
        is_first = not self._entries or self._entries[-1] == HEADING
        is_letter = len(formula.tokens) == 1 and formula.tokens[0] not in map(str, _SIDES)  # "for every k:"
        return (
            formula is formulas[-1]
            and not is_letter
            and bool(is_first or formula.prose.rstrip().endswith(":") or _CONCLUDES.search(formula.prose))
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
        groups = list(_groups(tokens, self._parser.is_prose))
        for at, group in enumerate(groups):
            if group.is_prose and not (is_open and _is_factor(groups[at : at + 3])):
                if is_open and formulas[-1].tokens[-1] == "|" and formulas[-1].tokens.count("|") % 2:
                    formulas[-1].tokens.pop()  # a bar between a line and its reason
                words += group.tokens
                is_open = False
            else:
                if not is_open:
                    formulas.append(_Formula(" ".join(words[unused:]), []))
                    unused, is_open = len(words), True
                formulas[-1].tokens.extend(group.tokens)
        return formulas, " ".join(words)

    def _chain(self, formula: _Formula, label: str, is_defining: bool) -> bool:
        """Add the formula's lines. False if it only fixes a value or names something."""
        relations, sides = [""], [list[str]()]
        for group in _groups(formula.tokens, lambda token: False):
            if group.tokens[0] in RELATIONS:
                relations.append(group.tokens[0])
                sides.append([])
            else:
                sides[-1] += group.tokens
        for at, side in reversed(list(enumerate(sides))):
            if _REFERENCES.fullmatch("".join(side)) and len(sides) > 2:
                del sides[at], relations[max(at, 1)]
        head = sides[0]
        rest = [
            (relation, self._parse(side)) for relation, side in zip(relations[1:], sides[1:], strict=True)
        ]
        symbol = self._parser.names.get("".join(head))
        is_count = isinstance(symbol, sp.Symbol) and symbol.is_integer
        if head and rest[0][0] == "=" and self._name(head, rest[0][1], overrides=is_defining):
            if (is_defining or is_count) and len(rest) == 1:
                return False
            rest[0] = ("", rest[0][1])
        elif is_count or (isinstance(symbol, sp.Symbol) and formula.prose and symbol not in _SIDES):
            return False  # "for k = 1" and "with w = u" set the scene, and claim nothing
        elif head and rest[0][0] == "=" and self._parser.has_new_name(head):
            rest[0] = ("", rest[0][1])  # such as J'(w), which only says what the student calls the chain
        elif head:
            rest.insert(0, ("", self._parse(head)))
        elif formula.prose or self._is_after_an_aside:
            self._entries.append(LOOSE)
        self._is_after_an_aside = bool(head and formula.prose)
        self._entries += [*rest[:-1], (*rest[-1], label)]
        return True

    def _name(self, name: Sequence[str], value: sp.Expr, *, overrides: bool) -> bool:
        """Define the name, if it may be. A count such as m is taken over by a value that is no count."""
        symbol = self._parser.names.get("".join(name))
        if isinstance(symbol, sp.Symbol) and symbol.is_integer:
            overrides = not all(part.is_integer for part in value.free_symbols)
        return self._parser.define(name, value, overrides=overrides)

    def _parse(self, tokens: Sequence[str]) -> sp.Expr:
        """A line. One that is said of all i != j, or all i = j, is checked for one such pair."""
        expr, indices = self._parser.parse(tokens), [self._parser.names.get(name) for name in "ij"]
        if self._pair and {*indices} <= expr.free_symbols:
            return expr.subs(list(zip(indices, self._pair, strict=True)))
        return expr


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
        is_remark |= is_word(token) or (
            depth == 1 and token in (*RELATIONS, "~") and not (is_script or is_call)
        )
        if depth <= 0 or at == len(tokens) - 1:
            # The underscore of a name such as prove_minimum belongs to the words around it.
            is_joint = token == "_" and at > 0 and is_word(tokens[at - 1])
            yield _Group(list(tokens[begin : at + 1]), is_remark or is_joint or token in _PUNCTUATION)
            begin, depth, is_remark = at + 1, 0, False


def _is_factor(groups: Sequence[_Group]) -> bool:
    """Whether a word is used as a quantity, as in "m variance/2". To cut the formula there would make it false."""
    match groups:
        case [_Group([word]), _Group(["*" | "/" | "^"]), _Group(is_prose=False)]:
            return word.isalnum()
    return False


def _has_relation(code: str) -> bool:
    return bool(re.search("[=<>]", re.sub(r"_\{[^}]*\}", "", code)))


def _unwrapped(rows: Sequence[_Row], guess: Guesses) -> list[_Row]:
    """The rows, with each formula that runs over several put on one."""
    whole: list[_Row] = []
    for row in rows:
        code, before = row.code.strip(), whole[-1].code.rstrip() if whole else ""
        is_unclosed = sum(map(before.count, OPENERS)) > sum(map(before.count, OPENERS.values()))
        is_unclosed &= not code.startswith(RELATIONS)
        goes_on = code.startswith("+") or (code.startswith(("-", "*", "/")) and not _has_relation(code))
        if before and code.startswith("-") and not goes_on:
            goes_on = guess("wrapped at a minus", likely=False)
        if before and (goes_on or is_unclosed or before.endswith((*"+-*/", *RELATIONS))):
            whole[-1] = whole[-1].followed_by(row)
        else:
            whole.append(row)
    return whole

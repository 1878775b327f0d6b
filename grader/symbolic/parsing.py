"""One formula, written as on paper, as a SymPy expression. This runs beside the student's code."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

import sympy as sp

from grader.symbolic.operators import LAST, LEFT_SIDE, RIGHT_SIDE, D, E, Kept, Random, Var
from grader.symbolic.spelling import GREEK

OPENERS = {"(": ")", "[": "]", "{": "}"}
_TOKEN = re.compile(r"\d+\.\d+|\.\d+|\d+|[A-Za-z]+\d*|[<>!]=|\.\.|[^\W\d_]+|\S")
_FUNCTIONS: dict[str, Any] = {
    "E": E,
    "Var": Var,
    "var": Var,
    "D": lambda body, *variable: D(body, *variable) if variable else Var(body),  # D(X) in Chinese books
    "abs": sp.Abs,
    "Abs": sp.Abs,
    "Rational": sp.Rational,
    "max": sp.Max,
    "Max": sp.Max,
    "min": sp.Min,
    "Min": sp.Min,
    "sqrt": sp.sqrt,
    "exp": sp.exp,
    "log": sp.log,
    "KroneckerDelta": sp.KroneckerDelta,
    "Cov": lambda one, other: E((one - E(one)) * (other - E(other))),
}
_KEYWORDS = ("sum", "Sum", "frac", "dfrac", "tfrac", "star", *GREEK.values())


class Unparsable(Exception):
    """The text is not a formula."""


class Definition(NamedTuple):
    """What a name that the student made up stands for, such as J(w) or S_k."""

    parameters: Sequence[sp.Expr]
    value: sp.Expr


class Parser:
    """Parses the formulas of one proof, and remembers the names that it defines."""

    def __init__(self, notation: Mapping[str, Any]) -> None:
        self.names: dict[str, Any] = {**_FUNCTIONS, LEFT_SIDE.name: LEFT_SIDE, RIGHT_SIDE.name: RIGHT_SIDE}
        for name, value in notation.items():
            if isinstance(value, sp.Expr | sp.FunctionClass):
                self.names[name] = value
        self.is_mean_of_square: Callable[[], bool] = lambda: False  # asked of each E(w - X)^2
        self._tokens: list[str] = []
        self._at = 0
        self._in_bars = False
        self._limits = (sp.S.One, LAST)  # of the latest sum, for one that gives none
        self._indices: list[sp.Symbol] = []  # of the sums around what is being parsed

    def tokens(self, text: str) -> list[str]:
        """The text's tokens. A run of names, such as the wX of 2wX, is taken apart."""
        stems = {name.partition("_")[0] for name in self.names} | {*_KEYWORDS}
        tokens = []
        for found in _TOKEN.finditer(text):
            word = found[0]
            if len(word) == 1 or word in stems:
                tokens.append(word)
            elif self._is_item(word):
                tokens += [word[0], "_", word[1]]
            elif not word[1:].islower() or _is_term(text[: found.start()], text[found.end() :]):
                tokens += _taken_apart(word, stems)
            else:
                tokens.append(word)
        return tokens

    def _is_item(self, word: str) -> bool:
        """Whether the word is such as xk or wk, with its underscore left out."""
        if not re.fullmatch(".[ijk]", word):
            return False
        return isinstance(self.names.get(word[0]), sp.IndexedBase) or "_".join(word) in self.names

    def has_new_name(self, tokens: Sequence[str]) -> bool:
        """Whether the tokens use a name, such as J or w_{k+1}, that neither the course nor the proof defines."""
        try:
            symbols = self.parse(tokens).free_symbols
        except Unparsable:
            return any(len(token) == 1 and token.isupper() and token not in self.names for token in tokens)
        return any(self.names.get(s.name) is None and s != LAST for s in symbols if isinstance(s, sp.Symbol))

    def is_prose(self, token: str) -> bool:
        if not token[0].isalpha() or token in self.names or token in _KEYWORDS:
            return False
        return not re.fullmatch(r"[A-Za-z]\d*", token)

    def parse(self, tokens: Sequence[str]) -> sp.Expr:
        self._tokens, self._at, self._in_bars = list(tokens), 0, False
        self._indices = []
        try:
            expr = self._terms()
        except (TypeError, ValueError, IndexError, AttributeError, RecursionError) as error:
            raise Unparsable from error
        if self._peek() or not isinstance(expr, sp.Expr):
            raise Unparsable
        return expr

    def define(self, tokens: Sequence[str], value: sp.Expr, *, overrides: bool) -> bool:
        """Let the tokens stand for the value, if they are a name such as b, S_k or J(w) that is new or `overrides`."""
        if overrides and list(tokens[1:]) in (["^", "2"], ["^", "{", "2", "}"]):
            tokens, value = tokens[:1], sp.sqrt(value)
        if not (
            found := re.fullmatch(
                r"([A-Za-z]+\d*)(?: _ (\w+|\{[^}]*\}))?(?: \( ([\w ,]+) \))?", " ".join(tokens)
            )
        ):
            return False
        stem, subscript, parameters = found.groups()
        name = stem + ("_" + re.sub(r"[{} ]", "", subscript) if subscript else "")
        is_taken = any(self.names.get(form) is not None for form in (name, name.replace("_", "")))
        is_family = isinstance(self.names.get(stem), sp.IndexedBase) or f"{stem}_" in self.names
        is_item = is_family and subscript not in (None, "star")
        if (
            (stem in _FUNCTIONS and parameters)
            or stem in _KEYWORDS[:2]
            or ((is_taken or is_item) and not overrides)
        ):
            return False
        if parameters:
            self.names[name] = Definition([self.parse(part.split()) for part in parameters.split(",")], value)
        else:
            self.names[name] = value
            # S_k defines S_{k+1} too, unless it depends on k through a symbol such as w_k.
            is_general = not any(s.name.endswith(f"_{subscript}") for s in value.atoms(sp.Symbol))
            if (
                isinstance(index := self.names.get(subscript), sp.Symbol)
                and stem not in self.names
                and is_general
            ):
                self.names[f"{stem}_"] = Definition([index], value.subs(LAST, index))
        return True

    def _peek(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        """The next token, if it is one of these, and else nothing."""
        if (token := self._peek()) not in wanted:
            return ""
        self._at += 1
        return token

    def _expect(self, *wanted: str) -> str:
        if not (token := self._take(*wanted)):
            raise Unparsable
        return token

    def _terms(self) -> sp.Expr:
        terms: list[tuple[int, sp.Expr]] = []
        sign, dots = self._take("+", "-") or "+", None
        while sign:
            if self._take("…"):
                dots = len(terms)
            else:
                terms.append((1 if sign == "+" else -1, self._product()))
            sign = self._take("+", "-")
        if dots is None:
            return terms[0][1] if len(terms) == 1 and terms[0][0] == 1 else written_sum(terms)
        values = [sign * term for sign, term in terms]
        with suppress(Unparsable):
            return _with_dots(values[:dots], values[dots:])
        return _with_dots(_in_pairs(values[:dots]), _in_pairs(values[dots:]))

    def _product(self) -> sp.Expr:
        product = self._power()
        while True:
            token = self._peek()
            if self._take("/"):
                product /= self._power()
            elif (
                self._take("*")
                or token[:1].isalnum()
                or token in (*OPENERS, "∇")
                or (token == "|" and not self._in_bars)
            ):
                product = written_product(product, self._power())
            else:
                return product

    def _power(self) -> sp.Expr:
        if self._take("-"):
            return -self._power()
        base = self._primary()
        if self._take("'"):
            base = D(base, self.names["w"])
        return base ** self._power() if self._take("^") else base

    def _primary(self) -> Any:
        token = self._peek()
        if token in OPENERS:
            [inside] = self._arguments()
            return inside
        self._at += 1
        if token == "|":
            outer, self._in_bars = self._in_bars, True
            inside = self._terms()
            self._expect("|")
            self._in_bars = outer
            return sp.Abs(inside)
        if re.fullmatch(r"[\d.]*\d", token):
            return sp.Rational(token)
        if token.endswith("frac"):
            return self._primary() / self._primary()
        if token in ("sum", "Sum"):
            return self._sum()
        if token == "∇":
            variable = self._script() if self._take("_") else self.names["w"]
            return D(self._product(), variable)
        if not token[:1].isalpha():
            raise Unparsable
        return self._named(token)

    def _arguments(self) -> list[Any]:
        closer = OPENERS[self._expect(*OPENERS)]
        outer, self._in_bars = self._in_bars, False
        arguments = [self._terms()]
        while self._take(","):
            arguments.append(self._terms())
        self._expect(closer)
        self._in_bars = outer
        return arguments

    def _script(self) -> Any:
        """A subscript or a limit: one token, or anything in brackets."""
        token = self._peek()
        if token in OPENERS or token.isdecimal():
            return self._primary()
        self._at += 1
        if not token.isalnum():
            raise Unparsable
        return self._symbol(token)

    def _symbol(self, name: str) -> Any:
        known = self.names.get(name)
        return known if isinstance(known, sp.Symbol) else sp.Symbol(name, real=True)

    def _named(self, name: str) -> Any:
        known = self.names.get(name)
        if known is None and isinstance(base := self.names.get(name.rstrip("0123456789")), sp.IndexedBase):
            return base[int(name.removeprefix(base.name))]
        if self._take("_"):
            begin, subscript = self._at, self._script()
            written = re.sub(r"^[{(]|[)}]$", "", "".join(self._tokens[begin : self._at]))
            whole = self.names.get(f"{name}_{written}", self.names.get(name + written))
            items = (
                self.names.get(name.lower()) if isinstance(known, Random) and subscript.is_integer else known
            )
            if whole is None and isinstance(items, sp.IndexedBase):  # X_k is the sample x[k]
                return items[subscript]
            if whole is None and isinstance(family := self.names.get(f"{name}_"), Definition):
                return family.value.subs(family.parameters[0], subscript)
            if whole is None and known is not E:  # E_X[...] is E[...]
                return sp.Symbol(f"{name}_{written}", real=True)
            known = known if whole is None else whole
        if isinstance(known, sp.IndexedBase):
            return known[tuple(self._arguments())]
        if known is None or isinstance(known, sp.Expr):
            if (
                self._peek() == "["
                and f"{name}_k" in self.names
                and self._tokens[self._at + 1 :][:2] == ["k", "]"]
            ):
                self._at += 3
                return self.names[f"{name}_k"]
            return self._symbol(name) if known is None else known
        return self._call(known)

    def _call(self, function: Any) -> Any:
        is_derivative = self._take("'")
        exponent = self._primary() if self._take("^") else 1  # as in E^2[X]
        if isinstance(function, Definition):
            arguments = self._arguments() if self._peek() == "(" else list(function.parameters)
            value = function.value.subs(
                list(zip(function.parameters, arguments, strict=True)), simultaneous=True
            )
        else:
            arguments = self._arguments() if self._peek() in OPENERS else [self._power()]
            is_bare_square = function is E and self._peek() == "^" and arguments[0].is_Add
            if is_bare_square and self.is_mean_of_square():
                self._take("^")
                arguments[0] **= self._power()
            value = function(*arguments)
        return (D(value, arguments[0]) if is_derivative else value) ** exponent

    def _sum(self) -> sp.Expr:
        if self._peek() == "(" and self._has_comma():
            return self._called_sum()
        indices, relation = self._range()
        outer = self._indices
        self._indices = [*outer, *indices]
        (low, high), body = self._limits, self._summand(indices)
        self._indices = outer
        if relation in ("!=", "<"):
            one, other = indices
            if relation == "<" and body != body.subs({one: other, other: one}, simultaneous=True):
                raise Unparsable
            # The pairs with i < j are half of those with i != j, since the body is symmetric.
            body *= (1 - sp.KroneckerDelta(one, other)) / sp.Integer(2 if relation == "<" else 1)
            indices = [index for index in indices if index not in outer]
        return sp.Sum(body, *((index, low, high) for index in reversed(indices)))

    def _range(self) -> tuple[list[sp.Symbol], str]:
        """Set the limits from the scripts of a sum sign. Gives its indices, and the sign between two of them."""
        parts, signs = [self.names["i"]], list[str]()
        if self._take("_"):
            opener = self._take(*OPENERS)
            parts = [self._terms() if opener else self._script()]
            while opener and (sign := self._take(",", "!=", "=", "<", "<=", "..", "…")):
                signs.append(sign)
                parts.append(self._terms())
            if opener:
                self._expect(OPENERS[opener])
        top = self._script() if self._take("^") else None
        low, high = self._limits if top is None else (sp.S.One, top)
        if parts[0].is_Number:  # sum_1^k, or 1 <= i
            low = parts.pop(0) + int(signs[:1] == ["<"])
            parts, signs = parts or [self.names["i"]], signs[1:]
        if signs[-1:] in ([".."], ["…"]):
            high, signs = parts.pop(), signs[:-1]
        elif signs[-1:] in (["<"], ["<="]) and parts[-1] not in (self.names["i"], self.names.get("j")):
            high = parts.pop() - int(signs.pop() == "<")
        if signs[-1:] == ["="]:
            low, signs = parts.pop(), signs[:-1]
        if signs not in ([], [","], ["!="], ["<"]) or not all(part.is_Symbol for part in parts):
            raise Unparsable
        self._limits = low, high
        return parts, "".join(signs)

    def _summand(self, indices: Sequence[sp.Symbol]) -> sp.Expr:
        """The product after a sum sign, and the terms after it that have its index and so must belong to it."""
        limits, body = self._limits, self._product()
        own = set(indices) - set(self._indices[: -len(indices)])
        while self._peek() in ("+", "-") and self._tokens[self._at + 1 :][:1] != ["…"]:
            before, sign = self._at, self._take("+", "-")
            # A term with a sum sign is a sum of its own. Trying it here would parse nested sums many times.
            is_plain = not {"sum", "Sum"} & {*takewhile(lambda t: t not in "+-", self._tokens[self._at :])}
            if not (is_plain and own & (term := self._product()).free_symbols):
                self._at, self._limits = before, limits
                break
            body += term if sign == "+" else -term
        return body

    def _has_comma(self) -> bool:
        """Whether the brackets that open here hold several arguments."""
        depth = 0
        for token in self._tokens[self._at :]:
            depth += (token in OPENERS) - (token in OPENERS.values())
            if depth == 0 or (depth == 1 and token == ","):
                break
        return depth == 1

    def _called_sum(self) -> sp.Expr:
        """Sum(body, (i, 1, k)), or sum(body, i=1..k)."""
        self._expect("(")
        body, limits = self._terms(), []
        while self._take(","):
            if self._peek() == "(":
                limits.append(tuple(self._arguments()))
            else:
                index, _sign, low = self._script(), self._expect("=", ","), self._terms()
                self._expect("..", "…", ",")
                limits.append((index, low, self._terms()))
        self._expect(")")
        self._limits = limits[-1][1:]
        return sp.Sum(body, *limits)


def _is_term(before: str, after: str) -> bool:
    """Whether a word between these two texts stands in a formula, and not in a sentence."""
    is_after_a_sign = re.search(r"([\d_]|[+*/]\s*|\s-\s+|(frac|\})\{)$", before)
    return bool(is_after_a_sign or re.match(r"[_^]|\s*[+*/]|\s+-\s|\)[/^]", after))


def _taken_apart(word: str, stems: Collection[str]) -> list[str]:
    """The names that the word is a run of, or else the word."""
    if not any(map(word.startswith, stems)):
        return [word]
    stem = "|".join(map(re.escape, sorted((s for s in stems if s in word), key=len, reverse=True)))
    return re.findall(stem, word) if re.fullmatch(f"(?:{stem})+", word) else [word]


def written_sum(terms: Sequence[tuple[int, sp.Expr]]) -> sp.Expr:
    """The sum of terms with their signs, 1 or -1. If some would cancel, all are kept as they are written."""
    values = [term if sign == 1 else -term for sign, term in terms]
    total = sp.Add(*values)
    kinds = {part.as_coeff_Mul()[1] for value in values for part in sp.Add.make_args(value)} - {1}
    cancelled = kinds - {part.as_coeff_Mul()[1] for part in sp.Add.make_args(total)}
    # A count that cancels may be in an index or a limit, which must stay a plain number.
    return _kept(terms) if any(not kind.is_integer for kind in cancelled) else total


def written_product(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """The product, in which a factor 0 is kept: it shows why a term vanishes."""
    return (Kept(left) if left == 0 else left) * (Kept(right) if right == 0 else right)


def _kept(terms: Sequence[tuple[int, sp.Expr]]) -> sp.Expr:
    """The sum of signed terms as written. A repeated term is wrapped once more than its twin, so that none cancels."""
    wrapped: list[sp.Expr] = []
    for _sign, term in terms:
        term = Kept(term)
        while term in wrapped:
            term = Kept(term)
        wrapped.append(term)
    return sp.Add(*(sign * term for (sign, _term), term in zip(terms, wrapped, strict=True)))


def _in_pairs(terms: Sequence[sp.Expr]) -> list[sp.Expr]:
    """For a sum of differences that is written without brackets."""
    return [first + second for first, second in zip(terms[::2], terms[1::2], strict=True)]


def _with_dots(before: Sequence[sp.Expr], after: Sequence[sp.Expr]) -> sp.Expr:
    """The sum `before + ... + after`. The term after the dots gives the pattern, which the one before must fit."""
    index = sp.Symbol("i", integer=True, positive=True)
    last = after[0]
    if {*before, *after} == {last}:
        return sp.Sum(last, (index, 1, LAST))
    positions = sorted({item.indices[0] for item in last.atoms(sp.Indexed)}, key=sp.default_sort_key)
    positions.sort(key=lambda position: position.as_coeff_Add()[0])
    counts = sorted((s for s in last.free_symbols if s.is_Symbol and s.is_integer), key=sp.default_sort_key)
    patterns = [(last.subs(count, index), count) for count in counts]
    if positions:
        moved = {item: item.base[item.indices[0] - positions[0] + index] for item in last.atoms(sp.Indexed)}
        patterns.insert(0, (last.xreplace(moved), positions[0]))
    for body, high in patterns:
        for low in range(8):
            if body.subs(index, low) != before[-1]:
                continue
            first, rest = list(before[:-1]), list(after[1:])
            while first and body.subs(index, low - 1) == first[-1]:
                low, first = low - 1, first[:-1]
            shift = 0 if positions else low - 1  # without items to number it, a sum starts from 1
            return sp.Add(
                *first, sp.Sum(body.subs(index, index + shift), (index, low - shift, high - shift)), *rest
            )
    raise Unparsable

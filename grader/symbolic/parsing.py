"""One formula, written as on paper, as a SymPy expression. This runs beside the student's code."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp

from grader.symbolic.operators import D, E, Kept, Var

OPENERS = {"(": ")", "[": "]", "{": "}"}
_GREEK = {"α": "alpha", "η": "eta", "μ": "mu", "σ": "sigma", "δ": "delta", "Δ": "Delta", "ε": "epsilon"}
# Other spellings, in the order in which they are replaced.
_SPELLINGS = [
    (
        r"\\(left|right|[bB]igg?[lr]?|displaystyle|limits|q?quad|mathbb|mathrm|operatorname|text)(?![a-zA-Z])",
        " ",
    ),
    (r"\\[,;!\\ ]|[$&`]|\b(sp|sympy)\.", " "),
    (r"\{(E|Var|d)\}", r"\1"),
    (r"\\[lc]?dots|…+|⋯|·{3}|\.{3,}", " … "),
    (r"\\cdot|\\times|[·×⋅∗]", "*"),
    (r"\\leq?(?![a-z])|[≤⩽]", "<="),
    (r"\\geq?(?![a-z])|[≥⩾]", ">="),
    (r"\\neq?(?![a-z])|≠", "!="),
    (r"==?>|->|[⇒⟹→∴]|\\(implies|Rightarrow)", " so "),
    (r"==|:=", "="),
    (r"[−–]", "-"),
    (r"\\[lr]vert", "|"),
    (r"∂|\\partial ?", "d"),
    (r"[Σ∑]", " sum"),
    (r"\\frac\{d\}\{d ?(\w+)\}|\(d/d ?(\w+)\)|\bd ?/ ?d ?(w_k|[a-z])", r" ∇_{\1\2\3} "),
    (r"\\nabla|\b(nabla|grad)(?![a-z])|\bD(?=_)", "∇"),
    (r"(?<![a-z])w(\^\{?(\*|\\ast|\\star)\}?|_\*|\*(?=\s*([)\]}|,=<>+-]|$)))", "w_star"),
    (r"\*\*", "^"),
    (r"\\(?=[a-zA-Z])", " "),
]
_TOKEN = re.compile(r"\d+\.\d+|\.\d+|\d+|[A-Za-z]+\d*|[<>!]=|\.\.|[^\W\d_]+|\S")
_FUNCTIONS: dict[str, Any] = {
    "E": E,
    "Var": Var,
    "var": Var,
    "D": D,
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
    "Cov": lambda one, other: E((one - E(one)) * (other - E(other))),
}
_KEYWORDS = ("sum", "Sum", "frac", "dfrac", "tfrac", "star", *_GREEK.values())


class Unparsable(Exception):
    """The text is not a formula."""


class Definition(NamedTuple):
    """What a name that the student made up stands for, such as J(w) or S_k."""

    parameters: Sequence[sp.Expr]
    value: sp.Expr


def normalised(text: str) -> str:
    """The text with Unicode and LaTeX spelled as the parser expects."""
    text = re.sub(r"[⁰¹²³⁴-⁹]+", lambda found: f"^{found[0]} ", text)
    text = re.sub(r"[₀-₎ₐ-ₜᵢⱼ]+", lambda found: f"_{{{found[0]}}}", text)
    text = unicodedata.normalize("NFKC", text.replace("½", "(1/2)"))
    text = re.sub("|".join(_GREEK), lambda found: f" {_GREEK[found[0]]}", text)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


class Parser:
    """Parses the formulas of one proof, and remembers the names that it defines."""

    def __init__(self, notation: Mapping[str, Any]) -> None:
        self.names: dict[str, Any] = {**_FUNCTIONS}
        for name, value in notation.items():
            if isinstance(value, sp.Expr | sp.FunctionClass):
                self.names[name] = value
        self._tokens: list[str] = []
        self._at = 0
        self._in_bars = False
        self._limits: tuple[sp.Expr, sp.Expr] | None = None  # of the latest sum, for one that gives none

    def tokens(self, text: str) -> list[str]:
        """The text's tokens. A run of names, such as the wX of 2wX, is taken apart."""
        stems = sorted({name.partition("_")[0] for name in self.names} | {*_KEYWORDS}, key=len, reverse=True)
        stem = "|".join(map(re.escape, stems))
        tokens = []
        for found in _TOKEN.finditer(text):
            word, before, after = found[0], text[: found.start()][-1:], text[found.end() :][:1]
            is_product = before.isdigit() or before == "_" or after in ("_", "^") or not word[1:].islower()
            if word not in stems and is_product and re.fullmatch(f"(?:{stem})+", word):
                tokens += re.findall(stem, word)
            else:
                tokens.append(word)
        return tokens

    def is_prose(self, token: str) -> bool:
        if not token[0].isalpha() or token in self.names or token in _KEYWORDS:
            return False
        return not re.fullmatch(r"[A-Za-z]\d*", token)

    def parse(self, tokens: Sequence[str]) -> sp.Expr:
        self._tokens, self._at, self._in_bars = list(tokens), 0, False
        try:
            expr = self._terms()
        except (TypeError, ValueError, IndexError, AttributeError, RecursionError) as error:
            raise Unparsable from error
        if self._peek() or not isinstance(expr, sp.Expr):
            raise Unparsable
        return expr

    def define(self, tokens: Sequence[str], value: sp.Expr, *, overrides: bool) -> bool:
        """Let the tokens stand for the value, if they are a new name such as b, S_k or J(w), or `overrides`."""
        if not (
            found := re.fullmatch(
                r"([A-Za-z]+\d*)(?: _ (\w+|\{[^}]*\}))?(?: \( ([\w ,]+) \))?", " ".join(tokens)
            )
        ):
            return False
        stem, subscript, parameters = found.groups()
        name = stem + ("_" + re.sub(r"[{} ]", "", subscript) if subscript else "")
        is_taken = name in self.names or name.replace("_", "") in self.names
        is_item = subscript and isinstance(self.names.get(stem), sp.IndexedBase)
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
            if subscript in self.names and stem not in self.names:
                self.names[f"{stem}_"] = Definition([self.names[subscript]], value)
        return True

    def _peek(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        """The next token, if it is one of these, and else nothing."""
        token = self._peek()
        self._at += token in wanted
        return token if token in wanted else ""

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
        values = [sign * term for sign, term in terms]
        if dots is not None:
            with suppress(Unparsable):
                return _with_dots(values[:dots], values[dots:])
            return _with_dots(_in_pairs(values[:dots]), _in_pairs(values[dots:]))
        total = sp.Add(*values)
        kinds = {part.as_coeff_Mul()[1] for value in values for part in sp.Add.make_args(value)} - {1}
        cancelled = kinds - {part.as_coeff_Mul()[1] for part in sp.Add.make_args(total)}
        # A count that cancels may be in an index or a limit, which must stay a plain number.
        return _kept(terms) if any(not kind.is_integer for kind in cancelled) else total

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
                product *= self._power()
            else:
                return product

    def _power(self) -> sp.Expr:
        if self._take("-"):
            return -self._power()
        base = self._primary()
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
            if whole is None and isinstance(known, sp.IndexedBase):
                return known[subscript]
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
        if isinstance(function, Definition):
            arguments = self._arguments() if self._peek() == "(" else list(function.parameters)
            value = function.value.subs(
                list(zip(function.parameters, arguments, strict=True)), simultaneous=True
            )
        else:
            arguments = self._arguments() if self._peek() in OPENERS else [self._power()]
            value = function(*arguments)
        return D(value, arguments[0]) if is_derivative else value

    def _sum(self) -> sp.Expr:
        if self._peek() == "(" and self._has_comma():
            return self._called_sum()
        indices, is_off_diagonal = [self.names["i"]], False
        if self._take("_"):
            opener = self._take(*OPENERS)
            indices = [self._script()]
            while opener and (separator := self._take(",", "!=")):
                indices.append(self._script())
                is_off_diagonal |= separator == "!="
            low = self._terms() if opener and self._take("=") else None
            high = self._terms() if low is not None and self._take("..", "…") else None
            if opener:
                self._expect(OPENERS[opener])
            high = self._script() if self._take("^") else high
            if high is not None:
                self._limits = (sp.S.One if low is None else low, high)
        if (limits := self._limits) is None:
            raise Unparsable
        body = self._product()
        if is_off_diagonal:
            body *= 1 - sp.KroneckerDelta(*indices)
        return sp.Sum(body, *((index, *limits) for index in reversed(indices)))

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
    positions = sorted({item.indices[0] for item in last.atoms(sp.Indexed)}, key=sp.default_sort_key)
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

"""A student's answer as chains of lines, and the rules that their labels name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from grader.checks.verdicts import Undecided, Wrong
from grader.i18n import N_, _
from grader.symbolic.reading import HEADING, LOOSE, PASSED_OVER, READER_FAILED, RELATIONS, UNREADABLE
from grader.symbolic.syntax import Claim, as_expression, substituted
from grader.text import excerpt

# Words by which a label names a rule. They decide only whether the student gets a note.
_NAMES = {
    "algebra": r"algebra|代数",
    "linearity": r"linear|线性",
    "interchange": r"interchang|swap|exchang|交换",
    "differentiate": r"differentiat|derivative|求导|微分",
    "split": r"split|telescop|拆|裂项",
    "shift": r"shift|re-?index|renumber|telescop|平移|换元|裂项",
    "given": r"given|assum|已知|假设",
}


class Line(NamedTuple):
    relation: str  # to the line before; empty for the first line of a chain
    expr: sp.Expr
    label: str = ""
    is_loose: bool = False  # words stand for its left side, which may be the line before or the start


class Chain(NamedTuple):
    """Lines that follow one from another. If the first has a relation, the start is implied before it."""

    lines: list[Line]
    fault: Wrong | Undecided | None = None  # why what came next could not be read


def read_chains(answer: object) -> list[Chain]:
    """The chains of a list whose entries are `expression`, `(expression, label)` or `(relation, expression, label)`."""
    if not isinstance(answer, list | tuple) or _is_labelled_line(answer):
        raise Wrong("not a proof", _("Return the proof as text, or as a list of lines."))
    if not answer:
        raise Wrong(
            "not a proof", _("No line of a proof was found. Write formulas with =, <= or >= between them.")
        )
    chains, is_loose = [Chain([])], False
    for entry in answer:
        if isinstance(entry, str) and entry in (HEADING, LOOSE):
            is_loose = entry == LOOSE
            chains += [] if is_loose else [Chain([])]
            continue
        if passed_over([entry]):
            continue
        try:
            line, is_loose = _as_line(entry)._replace(is_loose=is_loose), False
        except (Wrong, Undecided) as wrong:
            chains[-1] = chains[-1]._replace(fault=wrong)
            break
        if not line.relation:
            chains.append(Chain([]))
        chains[-1].lines.append(line)
    return [chain for chain in chains if chain.lines or chain.fault]


def passed_over(answer: object) -> Undecided | None:
    """Why an answer that seems incomplete may not be: a formula within one of its sentences could not be read."""
    if isinstance(answer, dict):
        return next(filter(None, map(passed_over, answer.values())), None)
    for entry in answer if isinstance(answer, list | tuple) else ():
        match entry:
            case [str(mark), str(source)] if mark == PASSED_OVER:
                return Undecided(_unreadable(source))
    return None


def _unreadable(source: str) -> str:
    cause = N_(
        "This cannot be read as a formula: {source}\nCheck its brackets and names. A reason goes after #."
    )
    return _(cause, source=excerpt(source, 200))


def with_values(chains: Sequence[Chain], values: Mapping[sp.Expr, sp.Expr]) -> list[Chain]:
    """The chains with values in place of symbols. That can make a line divide by zero, which marking then finds."""
    return [
        Chain([line._replace(expr=substituted(line.expr, values)) for line in lines], fault)
        for lines, fault in chains
    ]


def end_to_end(chains: Sequence[Chain], claim: Claim) -> list[Chain]:
    """The chains, with each that takes up the last line of one from the start joined to it: a <= b, b <= c."""
    whole: list[Chain] = []
    for lines, fault in chains:
        before = whole[-1].lines if whole and not whole[-1].fault else []
        is_taken_up = before and lines and (before[0].expr, before[-1].expr) == (claim.left, lines[0].expr)
        if (
            is_taken_up
            and before[-1].expr != claim.right
            and all(joined(claim.relation, line.relation) for line in lines[1:])
        ):
            lines = [*whole.pop().lines, *lines[1:]]
        whole.append(Chain(lines, fault))
    return whole


def _is_labelled_line(entry: list[object] | tuple[object, ...]) -> bool:
    return len(entry) == 2 and isinstance(entry[1], str) and as_expression(entry[0]) is not None


def _as_line(entry: object) -> Line:
    parts = list(entry) if isinstance(entry, list | tuple) else [entry]
    match parts:
        case [str(mark), str(error)] if mark == READER_FAILED:
            cause = N_("The checker failed with {error} while it read this proof. Try a simpler notation.")
            raise Undecided(_(cause, error=excerpt(error, 60)))
        case [str(mark), str(source)] if mark == UNREADABLE:
            cause = _unreadable(source)
            # With its brackets in order, it may be fair notation that the parser lacks.
            if sum(map(source.count, "([{（")) == sum(map(source.count, ")]}）")):
                raise Undecided(cause)
            raise Wrong("unreadable line", cause)
    relation = "="
    if parts and isinstance(parts[0], str) and parts[0] in ("", *RELATIONS):
        relation = str(parts.pop(0))
    if parts and isinstance(parts[0], bool | BooleanAtom):
        cause = N_(
            "One line of your list is just {value}: Python worked the comparison out, so its two sides are lost. "
            'Give each side as a line of its own, as in [a, ("<=", b)].'
        )
        raise Wrong("not a proof", _(cause, value=str(parts[0])))
    if not parts or (expr := as_expression(parts[0])) is None:
        cause = _(
            "Each line of a list is an expression, or a pair (expression, reason). One of yours is neither."
        )
        raise Wrong("not a proof", cause)
    return Line(relation, expr, " ".join(_words(parts[1:]))[:200])


def _words(labels: Iterable[object]) -> Iterable[str]:
    for label in labels:
        if isinstance(label, str):
            yield label
        elif isinstance(label, list | tuple | set | frozenset):
            yield from sorted(_words(label))


def named_rules(label: str) -> list[str]:
    return [rule for rule, words in _NAMES.items() if re.search(words, label, re.IGNORECASE)]


def joined(first: str | None, second: str) -> str | None:
    """The relation that two in a row amount to. None if they point opposite ways."""
    if first is None or first == "=" or second == "=":
        return first and (second if first == "=" else first)
    return min(first, second, key=len) if first[0] == second[0] else None

"""What a student is told about one exercise, as fields. Each place that shows it lays it out."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from textwrap import dedent, indent
from typing import Any, Literal, NamedTuple, Self

from grader.cells import cell_and_line
from grader.i18n import _
from grader.submission import Source
from grader.text import columns, pad

_INDENT = "    "


@dataclass(frozen=True)
class Comparison:
    """The student's results beside the expected ones, each entry already rounded for showing."""

    yours: tuple[str, ...]
    expected: tuple[str, ...]

    def rows(self) -> list[list[str]]:
        """Two rows of one length, each after its label."""
        length = max(len(self.yours), len(self.expected))
        labelled = ((_("yours"), self.yours), (_("expected"), self.expected))
        return [[label, *row, *[""] * (length - len(row))] for label, row in labelled]


@dataclass(frozen=True)
class Location:
    """A line of the student's code, as they would look for it."""

    file: str
    line: int  # in a notebook, within the cell
    cell: str = ""
    code: str = ""

    @classmethod
    def of(cls, source: Source, line: int, code: str = "") -> Self:
        cell, line = cell_and_line(source.text, line) or ("", line)
        return cls(source.path, line, cell, code)

    @property
    def line_name(self) -> str:
        if self.cell:
            return _("cell {cell}, line {line}", cell=self.cell, line=self.line)
        return _("line {line}", line=self.line)

    def parts(self) -> Iterator["Part"]:
        yield Part("prose", _("{file}, {line}:", file=self.file, line=self.line_name))
        yield Part("code", self.code)


class Part(NamedTuple):
    kind: Literal["prose", "code", "table"]
    text: str = ""
    rows: list[list[str]] | None = None  # of a table


@dataclass(frozen=True)
class Departure:
    """Where a wrong result began. Numbers and calls are already written out, and any field may be empty."""

    yours: str = ""  # the first wrong number
    expected: str = ""
    used: str = ""  # a callback's call, or an argument, that the wrong number depends on
    needed: str = ""  # one that the expected number depends on, and the wrong one does not
    location: Location | None = None  # of the call `used`, or else of a line that worked the number out
    through: str = ""  # what that line gave, unless it is the number itself
    variables: str = ""  # those of that line, just before it ran
    rounds: int | None = None  # if that line begins or ends a loop, how often the loop went round
    remark: str = ""  # why that line is shown, unless it is for the number that it gave
    unused: str = ""  # a variable that is set and never read

    def parts(self) -> Iterator[Part]:
        fields, sentences = vars(self), []
        if self.location:
            yield from self.location.parts()
        if self.remark:
            sentences.append(self.remark)
        elif self.rounds is not None:
            sentences.append(
                _("This loop ran once.") if self.rounds == 1 else _("This loop ran {rounds} times.", **fields)
            )
        elif self.through:
            sentences.append(_("Your result is worked out from {through}, which this line gave.", **fields))
        elif self.location and self.yours and (self.variables or not self.used):
            sentences.append(_("Your {yours}, the first wrong value, comes from this line.", **fields))
        if self.variables:
            sentences.append(_("When it ran: {variables}.", **fields))
        if self.used and self.needed:
            sentences.append(
                _("Your {yours} uses {used}, where the expected {expected} uses {needed}.", **fields)
            )
        elif self.used:
            sentences.append(_("Your {yours} depends on {used}. The expected {expected} does not.", **fields))
        elif self.needed:
            sentences.append(
                _("The expected {expected} depends on {needed}. Your {yours} does not.", **fields)
            )
        if self.unused:
            sentences.append(_("Your function works out {unused}, but never uses it.", **fields))
        yield from (Part("prose", sentence) for sentence in sentences)


@dataclass(frozen=True)
class Feedback:
    """Any field may be empty. The cause and the evidence are in the course's language already."""

    cause: str = ""
    call: str = ""  # the arguments of the call that went wrong
    comparison: Comparison | None = None
    evidence: str = ""  # what else the check saw
    location: Location | None = None  # where the code raised, or was stopped
    raised: str = ""  # the name of the exception, if the mistake is only that the code raised it
    departure: Departure | None = None
    unreadable: Location | None = None  # a line near the function that has a syntax error
    fix_first: str = ""  # the name of an exercise that this one uses, and that has not passed
    lesson: str = ""
    section: str = ""  # of the lesson

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def __str__(self) -> str:
        return self.text()

    def text(self, *, within_lesson: bool = False) -> str:
        """The feedback as plain text, aligned for a fixed-width font."""
        return "\n".join(
            part.text if part.kind == "prose" else indent(_aligned(part.rows or []) or part.text, _INDENT)
            for part in self.parts(within_lesson=within_lesson)
        )

    def parts(self, *, within_lesson: bool = False) -> Iterator[Part]:
        """The parts, in the order of reading. `within_lesson` is for a notebook, which is itself the lesson."""
        if self.fix_first:
            yield Part(
                "prose",
                _("This uses your {name}, which has not passed. Fix that first.", name=self.fix_first),
            )
        if self.call:
            yield from _free_text(_("Called with {arguments}", arguments=self.call))
        if self.comparison:
            yield Part("table", rows=self.comparison.rows())
        yield from _free_text(self.evidence)
        if self.departure:
            yield from self.departure.parts()
        if self.location:
            yield from self.location.parts()
        yield from _free_text(self.cause)
        if self.unreadable:
            message = _(
                "Python cannot read {line}, so it was left out. Check its indentation and its syntax.",
                line=self.unreadable.line_name,
            )
            yield Part("prose", message)
        if self.section and within_lesson:
            yield Part("prose", _('Read "{section}" above.', section=self.section))
        elif self.section:
            yield Part(
                "prose",
                _('Read "{section}" in the lesson {lesson}.', section=self.section, lesson=self.lesson),
            )

    def to_json(self) -> dict[str, Any]:
        """Only the fields that are not empty."""
        return {
            name: value if isinstance(value, str) else asdict(value)
            for name, value in vars(self).items()
            if value
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        fields = dict(data)
        fields.update((name, Location(**data[name])) for name in ("location", "unreadable") if name in data)
        if rows := data.get("comparison"):
            fields["comparison"] = Comparison(tuple(rows["yours"]), tuple(rows["expected"]))
        if found := data.get("departure"):
            location = found["location"] and Location(**found["location"])
            fields["departure"] = Departure(**{**found, "location": location})
        return cls(**fields)


def _free_text(text: str) -> Iterator[Part]:
    """A check may set off a formula or some code by indenting it."""
    for indented, lines in groupby(text.split("\n") if text else (), lambda line: line.startswith(_INDENT)):
        piece = "\n".join(lines)
        yield Part("code", dedent(piece)) if indented else Part("prose", piece)


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(pad, row, widths)).rstrip() for row in rows)

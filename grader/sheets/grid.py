"""A sheet as rows of text cells, whatever kind of file it came from."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from grader.errors import UserError

_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")
_BRACKETED = re.compile(r"[(（\[【<].*")
_CHINESE = re.compile("[\u4e00-\u9fff]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d\d?)?")


@dataclass(frozen=True)
class Row:
    line: int  # from 1, as an editor or a spreadsheet shows it
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        """The cell's text, tidied. Spreadsheets leave out the empty cells at the end of a row."""
        cell = self.cells[column] if column < len(self.cells) else ""
        return " ".join(_INVISIBLE.sub("", cell).split())

    @cached_property
    def filled(self) -> list[int]:
        """The columns that have text."""
        return [column for column in range(len(self.cells)) if self[column]]

    @property
    def width(self) -> int:
        return self.filled[-1] + 1 if self.filled else 0

    @cached_property
    def labels(self) -> list[str]:
        return [label(cell) for cell in self.cells]

    def columns(self, headings: Iterable[str]) -> list[int]:
        """Where this header has these headings, in their order. "学号 Student ID (required)" has two."""
        found = (column for heading in headings for column in self._columns_by_heading.get(heading, ()))
        return list(dict.fromkeys(found))

    @cached_property
    def _columns_by_heading(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column in self.filled:
            for heading in readings(self[column]) | readings(without_brackets(self[column])):
                columns.setdefault(heading, []).append(column)
        return columns

    def within(self, start: int, stop: int) -> "Row":
        """This row with the cells outside these columns emptied."""
        return Row(self.line, [""] * start + self.cells[start:stop])


class Cell(NamedTuple):
    sheet: str
    line: int
    column: int  # from 0


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[Row]  # without the empty ones
    sheet: str = ""  # its name, in a workbook
    hidden: bool = False
    # For each cell that is merged into one above it or to its left, that one.
    merged: Mapping[Cell, Cell] = field(default_factory=dict)

    def place(self, row: Row) -> str:
        return f"{self.path}, " + (f"sheet {self.sheet!r}, row" if self.sheet else "line") + f" {row.line}"

    def error(self, row: Row, message: str) -> UserError:
        return UserError(f"{self.place(row)}: {message}")

    def cell(self, row: Row, column: int) -> Cell:
        cell = Cell(self.sheet, row.line, column)
        return self.merged.get(cell, cell)


class Saved(NamedTuple):
    """A file with grades written into it."""

    data: bytes
    suffix: str
    notes: tuple[str, ...] = ()  # what could not be kept


def label(text: str) -> str:
    """A heading without its letter case, spacing and punctuation."""
    return re.sub(r"[^\w%]+|_", "", unicodedata.normalize("NFKC", text).casefold())


def readings(heading: str) -> set[str]:
    """The heading's label and, if it is in Chinese and another language, the label of each half."""
    whole = label(heading)
    chinese, other = "".join(_CHINESE.findall(whole)), _CHINESE.sub("", whole)
    return {whole, chinese, other} if chinese and other.isalpha() else {whole}


def without_brackets(heading: str) -> str:
    return _BRACKETED.sub("", heading)


def number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or a decimal comma."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").lstrip("'")
    text = re.sub(r"^([+-]) ", r"\1", text)
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None

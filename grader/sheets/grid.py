"""A CSV file as rows of cells, however a spreadsheet or a person saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError

# On a tie the earlier wins, because names and numbers hold commas.
_SEPARATORS = "\t;|,，"
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".et")
_SAVE_AS = 'Open it in your spreadsheet and use Save As, with the type "CSV UTF-8".'
_BOM = "\ufeff"
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")
# A platform's sheet can hold a student's whole essay in one cell.
_LONGEST_CELL = 2**30


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    def __getitem__(self, column: int) -> str:
        """The cell's text, tidied. Spreadsheets leave out the empty cells at the end of a row."""
        cell = self.cells[column] if column < len(self.cells) else ""
        return " ".join(_INVISIBLE.sub("", cell).split())

    @property
    def width(self) -> int:
        return next((width for width in range(len(self.cells), 0, -1) if self[width - 1]), 0)

    @property
    def labels(self) -> list[str]:
        return [label(cell) for cell in self.cells]

    def columns(self, headings: Iterable[str]) -> list[int]:
        """Where this header has these headings, in their order."""
        labels = self.labels
        return [labels.index(heading) for heading in headings if heading in labels]


@dataclass(frozen=True)
class Grid:
    path: Path
    rows: list[Row]  # without the empty ones
    separator: str
    newline: str
    bom: str

    def error(self, row: Row, message: str) -> UserError:
        return UserError(f"{self.path}, line {row.line}: {message}")

    def below(self, header: Row) -> list[Row]:
        """The rows that a header describes, without the copies of it that pasting lists together leaves."""
        first = label(header[0])
        rows = [
            row
            for row in self.rows
            if row.line > header.line and not (label(row[0]) == first and row.labels == header.labels)
        ]
        for row in rows:
            if len(row.cells) > len(header.cells) and row.width > header.width:
                raise self.error(
                    row,
                    f"this row has more cells than the header on line {header.line}. "
                    f"Put double quotes around any cell that contains {self.separator!r}.",
                )
        return rows

    def write(self, rows: Iterable[Row], separator: str) -> str:
        text = io.StringIO()
        for row in rows:
            line = io.StringIO()
            # The writer quotes only the line breaks that its own terminator has, so that stays CRLF.
            csv.writer(line, delimiter=separator).writerow(row.cells)
            text.write(line.getvalue().removesuffix("\r\n") + self.newline)
        return self.bom + text.getvalue()


def label(text: str) -> str:
    """A heading without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def read_grid(path: Path) -> Grid:
    saved = _read_text(path)
    # Excel's hint at the separator is no row, but it is a line.
    text = re.sub(r'\A"?sep=."?(?=[\r\n])', "", saved.lstrip(_BOM))
    csv.field_size_limit(_LONGEST_CELL)
    separator = _separator(text)
    rows = [row for row in _rows(path, text, separator) if row.width]
    if not rows:
        raise UserError(f"{path} is empty.")
    newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
    return Grid(path, rows, separator, newline, _BOM if saved.startswith(_BOM) else "")


def _read_text(path: Path) -> str:
    if path.suffix.lower() in _WORKBOOKS:
        raise UserError(f"{path} is a workbook, not a CSV file. {_SAVE_AS}")
    not_text = f"{path} is not UTF-8 text. It may be in GBK or UTF-16, or be a workbook. {_SAVE_AS}"
    try:
        text = path.read_bytes().decode("utf-8")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UserError(not_text) from error
    if "\0" in text:
        raise UserError(not_text)
    return text.removesuffix("\x1a")


def _separator(text: str) -> str:
    """The one that splits the most rows into several filled cells."""

    def rows_split(separator: str) -> int:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        return sum(len([cell for cell in cells if cell.strip()]) > 1 for cells in rows)

    best = max(_SEPARATORS, key=rows_split)
    # A single column can still have empty cells beside it.
    return best if rows_split(best) else max(",;\t", key=text.count)


def _rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    spaced = f'{separator} "' in text
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: a double quote is not closed, or has text after it. Remove or close it."
        ) from error

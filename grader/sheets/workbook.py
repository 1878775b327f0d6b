"""A spreadsheet's own file: its values are read by python-calamine, and openpyxl does the rest."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.errors import UserError
from grader.sheets.formats import ods_formats, xls_formats
from grader.sheets.grid import Cell, Grid, Row, Saved

if TYPE_CHECKING:
    import openpyxl
    from python_calamine import CalamineWorkbook

# A zip, as .xlsx and .ods are, and the container of .xls.
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_CELLS = 2_000_000
# The parts of a number format that are not its codes: "text", \x, [a colour or a locale], and the padding _x and *x.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T]00:00:00)?")
_DRAWING = re.compile(r"xl/(drawings/drawing|slicers/|ctrlProps/|activeX/)")


class WorkbookFile:
    def __init__(self, path: Path, data: bytes) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self.path, self._data = path, data
        self.grids: list[Grid] = []
        self._values: dict[str, list[list[Any]]] = {}
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            for about in book.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    self._read(book, about.name, about.visible != SheetVisibleEnum.Visible)
        except CalamineError as error:
            raise UserError(
                f"Cannot read the workbook {path}: it is damaged, has a password, or is of an unusual kind "
                f'({error}). Open it and use Save As, with the type "Excel Workbook" and no password.'
            ) from error

    def _read(self, book: "CalamineWorkbook", name: str, hidden: bool) -> None:
        from python_calamine import MergedCellsNotSupported

        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            ranges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # in .ods
            sheet, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
        last_row, last_column = sheet.end or (0, 0)
        if (last_row + 1) * (last_column + 1) > _MOST_CELLS:
            raise UserError(
                f"{self.path}: the sheet {name!r} reaches to row {last_row + 1:,} and column "
                f"{last_column + 1:,}, which is more than {_MOST_CELLS:,} cells. Copy the table to a new workbook."
            )
        values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        self._values[name] = values
        texts = {line: list(map(_text, row)) for line, row in enumerate(values, 1)}
        texts = {line: cells for line, cells in texts.items() if Row(line, cells).filled}
        merged = {}
        for (top, left), (bottom, right) in ranges:
            for line in texts.keys() & range(top + 1, min(bottom, last_row) + 2):
                for column in range(left, min(right, last_column) + 1):
                    merged[Cell(name, line, column)] = Cell(name, top + 1, left)
                if left <= last_column:
                    # A group's name, merged down beside its members, is each member's.
                    texts[line][left] = _text(values[top][left])
        rows = [Row(line, cells) for line, cells in texts.items()]
        self.grids.append(Grid(self.path, rows, name, hidden, merged))

    def grids_as_shown(self) -> list[Grid]:
        """The grids with what only a cell's format says: that 0.1 is 10%, or that a date has the time 00:00."""
        with self._read_strictly():
            formats = self._formats()

        def shown(grid: Grid, row: Row, column: int) -> str:
            text, cell = row.cells[column], grid.cell(row, column)
            value = self._values[grid.sheet][cell.line - 1][cell.column]
            return text and _as_shown(text, value, formats.get(cell, ""))

        return [
            replace(g, rows=[Row(r.line, [shown(g, r, c) for c in range(len(r.cells))]) for r in g.rows])
            for g in self.grids
        ]

    def _formats(self) -> dict[Cell, str]:
        if not self._parts:
            return xls_formats(self._data)
        if "content.xml" in self._parts:
            return ods_formats(self._data, self.grids)
        book, _notes = self._open()
        cells = (
            grid.cell(row, at) for grid in self.grids for row in grid.rows for at in range(len(row.cells))
        )
        return {cell: book[cell.sheet].cell(cell.line, cell.column + 1).number_format for cell in cells}

    def save(self, grades: Mapping[Cell, float]) -> Saved:
        """The workbook with these cells changed. Only .xlsx and .xlsm can be written, so others become .xlsx."""
        with self._read_strictly():
            book, notes = self._open()
        for (name, line, column), grade in grades.items():
            cell = book[name].cell(line, column + 1)
            if cell.data_type == "f":
                raise UserError(
                    f"{self.path}, sheet {name!r}: the cell {cell.coordinate} holds a formula. "
                    "Name another column with --column, or clear this one."
                )
            cell.value = grade
        if any(cell.data_type == "f" for sheet in book.worksheets for row in sheet.rows for cell in row):
            notes.append(
                "The workbook has formulas. Open and save the copy once, so that they are worked out."
            )
        saved = io.BytesIO()
        book.save(saved)
        return Saved(saved.getvalue(), ".xlsm" if book.vba_archive else ".xlsx", tuple(notes))

    @contextmanager
    def _read_strictly(self) -> Iterator[None]:
        """The other readers are stricter than python-calamine, and raise errors of any kind."""
        try:
            yield
        except Exception as error:
            raise UserError(
                f"{self.path} can be read only in part ({error}). Open it in Excel and save it again."
            ) from error

    @cached_property
    def _parts(self) -> list[str]:
        """The files in its zip. An .xls is not a zip, and has none."""
        is_zip = self._data.startswith(SIGNATURES[0])
        return zipfile.ZipFile(io.BytesIO(self._data)).namelist() if is_zip else []

    def _open(self) -> tuple["openpyxl.Workbook", list[str]]:
        """The workbook with its styles, and notes on what it has lost."""
        import openpyxl

        file, parts = io.BytesIO(self._data), self._parts
        if "xl/workbook.xml" not in parts:
            return self._copy_of_values(), [
                f"{self.path.name} is in a format that cannot be written, so the copy is an .xlsx workbook with "
                "its values, without styles or formulas. If the site wants the old format, open it and use Save As."
            ]
        # openpyxl warns of a missing default style, which most sites' workbooks lack, and of what it drops.
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            book = openpyxl.load_workbook(file, keep_vba="xl/vbaProject.bin" in parts, rich_text=True)
        if any(map(_DRAWING.match, parts)) or any("removed" in str(c.message) for c in complaints):
            return book, ["Shapes, charts and drop-down lists may not have been kept. Look the copy over."]
        return book, []

    def _copy_of_values(self) -> "openpyxl.Workbook":
        import openpyxl
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, KNOWN_TYPES

        book = openpyxl.Workbook()
        book.remove(book.worksheets[0])
        for grid in self.grids:
            sheet = book.create_sheet(grid.sheet)
            sheet.sheet_state = "hidden" if grid.hidden else "visible"
            for line, row in enumerate(self._values[grid.sheet], 1):
                for column, value in enumerate(row, 1):
                    if isinstance(value, KNOWN_TYPES) and not isinstance(value, str):
                        sheet.cell(line, column).value = value
                    elif text := ILLEGAL_CHARACTERS_RE.sub("", _text(value)):
                        # Text that starts with "=" would otherwise become a formula.
                        sheet.cell(line, column, text).data_type = "s"
        return book


def _as_shown(text: str, value: object, number_format: str) -> str:
    """A cell's text with the percent sign that its format shows, and with 00:00 only if that is shown."""
    codes = _LITERAL.sub("", number_format)
    if isinstance(value, date) and (midnight := _MIDNIGHT.fullmatch(text)):
        return f"{midnight[1]} 00:00" if "h" in codes.lower() else midnight[1]
    if isinstance(value, int | float) and not isinstance(value, bool):
        if "%" in codes:
            return f"{_text(100 * value)}%"
        # A sign that is only text, as in 0"%", does not multiply by 100.
        if re.search("[%％]", re.sub("[_*].", "", number_format)):
            return f"{text}%"
    return text


def _text(value: object) -> str:
    # A spreadsheet keeps 15 digits. A longer number gets an exponent here, and is refused as an id.
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.15G}"
    return str(getattr(value, "value", value))  # an error, such as #N/A, has a value

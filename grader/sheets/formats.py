"""Number formats in .xls and .ods, which python-calamine and openpyxl do not read."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from xml.etree import ElementTree

from grader.sheets.grid import Cell, Grid

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def xls_formats(data: bytes) -> dict[Cell, str]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    return {
        Cell(sheet.name, row + 1, column): codes[sheet.cell_xf_index(row, column)]
        for sheet in book.sheets()
        for row in range(sheet.nrows)
        for column in range(sheet.row_len(row))
    }


def ods_formats(data: bytes, grids: Sequence[Grid]) -> dict[Cell, str]:
    """Only "%" for a percentage and "h" for a date with a time, in the cells of these grids."""
    content = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"))
    tables = {table.get(f"{_TABLE}name"): table for table in content.iter(f"{_TABLE}table")}
    formats = {}
    for grid in grids:
        widths = {row.line: len(row.cells) for row in grid.rows}
        rows = _each_repeat(tables[grid.sheet].iter(f"{_TABLE}table-row"), "rows")
        for line, row in zip(range(1, max(widths, default=0) + 1), rows, strict=False):
            for column, cell in zip(range(widths.get(line, 0)), _each_repeat(row, "columns"), strict=False):
                if cell.get(_VALUE_TYPE) == "percentage":
                    formats[Cell(grid.sheet, line, column)] = "%"
                elif cell.get(_VALUE_TYPE) == "date" and ":" in cell.findtext("{*}p", ""):
                    formats[Cell(grid.sheet, line, column)] = "h"
    return formats


def _each_repeat(elements: Iterable[ElementTree.Element], of: str) -> Iterator[ElementTree.Element]:
    """One element stands for a run of equal rows or columns."""
    for element in elements:
        yield from repeat(element, int(element.get(f"{_TABLE}number-{of}-repeated", 1)))

"""Number formats in .xls and .ods, which python-calamine and openpyxl do not read."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from xml.etree import ElementTree

from grader.sheets.grid import Cell, Grid, number

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
# Midnight as a date's cell shows it: 0:00, 00.00, 0时00分, 12 AM or 上午12时. No day or month is 0.
_SHOWN_MIDNIGHT = re.compile(r"(?<!\d)00?(?!\d)|12[:.]00|12 ?(?:a\.?m|[时時点點])", re.IGNORECASE)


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
    """For the cells of these grids, as much of a format as tells a percent sign or a shown midnight."""
    content = ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("content.xml"))
    tables = {table.get(f"{_TABLE}name"): table for table in content.iter(f"{_TABLE}table")}
    formats = {}
    for grid in grids:
        widths = {row.line: len(row.cells) for row in grid.rows}
        rows = _each_repeat(tables[grid.sheet].iter(f"{_TABLE}table-row"), "rows")
        for line, row in zip(range(1, max(widths, default=0) + 1), rows, strict=False):
            for column, cell in zip(range(widths.get(line, 0)), _each_repeat(row, "columns"), strict=False):
                formats[Cell(grid.sheet, line, column)] = _ods_format(cell)
    return formats


def _ods_format(cell: ElementTree.Element) -> str:
    """The format in Excel's codes, to judge by the text that the cell was saved with."""
    kind = cell.get(f"{_OFFICE}value-type")
    shown = "".join(text for paragraph in cell.findall("{*}p") for text in paragraph.itertext())
    if kind == "date":
        return "h" if _SHOWN_MIDNIGHT.search(shown) else ""
    if kind in ("float", "percentage") and re.search("[%％]", shown):
        # The sign is only text if the number before it was not multiplied by 100.
        value = abs(float(cell.get(f"{_OFFICE}value", 0)))
        digits = number(re.sub(r"[^\d.,]", "", shown)) or 0
        return '"%"' if abs(digits - value) < abs(digits - 100 * value) else "%"
    return "%" if kind == "percentage" else ""


def _each_repeat(elements: Iterable[ElementTree.Element], of: str) -> Iterator[ElementTree.Element]:
    """One element stands for a run of equal rows or columns."""
    for element in elements:
        yield from repeat(element, int(element.get(f"{_TABLE}number-{of}-repeated", 1)))

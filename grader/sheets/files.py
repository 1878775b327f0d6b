"""Opening a file of either kind."""

from pathlib import Path

from grader.errors import UserError
from grader.sheets.delimited import DelimitedFile
from grader.sheets.workbook import SIGNATURES, WorkbookFile

_LARGEST_MB = 50


def open_sheets(path: Path) -> DelimitedFile | WorkbookFile:
    """Open a workbook or a text file. Its content decides which, because some sites name text files .xls."""
    try:
        if path.stat().st_size > _LARGEST_MB * 2**20:
            raise UserError(f"{path} is larger than {_LARGEST_MB} MB. Copy the table to a file of its own.")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    file = WorkbookFile(path, data) if data.startswith(SIGNATURES) else DelimitedFile(path, data)
    if not any(grid.rows for grid in file.grids):
        raise UserError(f"{path} is empty.")
    return file

"""Students' ids and names, after a spreadsheet or a platform has had them."""

import re
import unicodedata

from grader.intake.groups import as_in_moodle
from grader.sheets.grid import Grid, Row

_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")
_WHOLE_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[, ]\d{3})+|\d{1,3}(?:\.\d{3}){2,})(?:[.,]00?)?")
# Rounded (1.23E+11), an error (#N/A), or a fraction that may be thousands (12.345).
_DAMAGED = re.compile(
    r"\d([.,]\d+)?E\+\d+|\d[.,]\d+(E\d+)?|\d{1,3}\.\d{3}|#(N/A|[A-Z/0]+[!?]|#+)", re.IGNORECASE
)


def tidy_id(cell: str) -> str:
    """The id in a cell, without the quotes that keep a number as text, or a number's formatting."""
    if match := _KEPT_AS_TEXT.fullmatch(cell):
        return (match[1] or match[2] or "").strip()
    if match := _WHOLE_NUMBER.fullmatch(cell):
        return re.sub(r"\D", "", match[1])
    return cell if any(map(str.isalnum, cell)) else ""


def require_intact(grid: Grid, row: Row, cell: str) -> None:
    if _DAMAGED.fullmatch(cell) and not _WHOLE_NUMBER.fullmatch(cell):
        raise grid.error(
            row,
            f"a spreadsheet has turned the id into {cell}, so its digits cannot be trusted. "
            "Use the file as it was downloaded, or format the column as text and enter the ids again.",
        )


def name_key(name: str) -> tuple[str, ...]:
    """The name's words, without the characters that Moodle takes out of a folder's name."""
    name = as_in_moodle(unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[^\W_]+|[^\x00-\x7f]", name))

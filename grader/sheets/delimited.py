"""A CSV file, in whichever encoding and with whichever separator it was saved."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from grader.errors import UserError
from grader.sheets.grid import Cell, Grid, Row, Saved
from grader.text import points

# On a tie the earlier wins, because names and numbers hold commas.
_SEPARATORS = "\t;|,，"
_BOM = "\ufeff"
_SAVE_AS = 'Open it in your spreadsheet and use Save As, with the type "Excel Workbook" or "CSV UTF-8".'
# A platform's sheet can hold a student's whole essay in one cell.
_LONGEST_CELL = 2**30


class DelimitedFile:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        saved, self.encoding = _decode(path, data)
        if re.match(r"\s*<(!|\?xml|html|head|meta|style|table)", saved, re.IGNORECASE):
            raise UserError(f"{path} is a web page or XML, whatever its name says. {_SAVE_AS}")
        # Excel's hint at the separator is no row, but it is a line.
        hint = re.match(r'"?sep=."?(?=[\r\n])', saved)
        self._hint = hint[0] if hint else ""
        text = saved.removeprefix(self._hint).removesuffix("\x1a")
        csv.field_size_limit(_LONGEST_CELL)
        self.separator = _separator(text)
        self._newline = "\r\n" if re.match(r"[^\n]*\r\n", text) else "\n"
        self._rows = list(_rows(path, text, self.separator))
        self.grids = [Grid(path, [row for row in self._rows if row.filled])]

    def save(self, grades: Mapping[Cell, float]) -> Saved:
        """The file as it was, with these cells changed."""
        decimal_commas = self.separator != "," and any(
            re.fullmatch(r"\d+,\d\d?", row[column]) for row in self._rows for column in row.filled
        )
        text = self._text(self._rows, grades, self.separator, "," if decimal_commas else ".")
        # Some sites give their text files a workbook's ending.
        suffix = self.path.suffix.lower() if self.path.suffix.lower() in (".tsv", ".txt") else ".csv"
        return Saved((self._hint + text).encode(self.encoding), suffix)

    def save_for_platform(self, rows: Iterable[Row], grades: Mapping[Cell, float]) -> Saved:
        """A file of only these rows, with a separator that both Canvas and Moodle read."""
        text = self._text(rows, grades, ";" if self.separator == ";" else ",", ".")
        return Saved(text.encode(self.encoding), ".csv")

    def _text(self, rows: Iterable[Row], grades: Mapping[Cell, float], separator: str, point: str) -> str:
        lines = {row.line: list(row.cells) for row in rows}
        for (_, line, column), grade in grades.items():
            lines[line] += [""] * (column + 1 - len(lines[line]))
            lines[line][column] = points(grade).replace(".", point)
        return "".join(_line(cells, separator) + self._newline for cells in lines.values())


def _decode(path: Path, data: bytes) -> tuple[str, str]:
    """The text, and the codec that writes it back with its byte-order mark."""
    from charset_normalizer import from_bytes

    # A roster's few names are too little for the library's measure of what looks like language.
    readings = from_bytes(data, cp_isolation=_likely_encodings(data), threshold=1.0)
    texts = [reading for reading in readings if "\0" not in str(reading)]
    match = min(texts, key=lambda reading: reading.encoding != "utf_8", default=None)
    if match is None:
        raise UserError(f"{path} is neither a workbook nor text in UTF-8, GBK or UTF-16. {_SAVE_AS}")
    marked = match.encoding == "utf_8" and match.bom
    return str(match).lstrip(_BOM), "utf_8_sig" if marked else match.encoding


def _likely_encodings(data: bytes) -> list[str]:
    """The encodings to try: those that Excel writes, less any that these bytes could fit only by chance."""
    words = [word for word in re.findall(rb"[A-Za-z\x80-\xff]+", data) if not word.isascii()]
    encodings = ["gb18030", "utf_16", "utf_16_le", "utf_16_be"]
    # 钱平 in GBK is also valid UTF-8, for two letters that make no word.
    if not (words and all(re.fullmatch(rb"([\xc2-\xdf][\xa1-\xbf]){2,3}", word) for word in words)):
        encodings.append("utf_8")
    # Two Chinese characters are at least three such bytes, and no Western name has three accents in a row.
    if not re.search(rb"[\x80-\xff]{3}", data):
        encodings.append("cp1252")
    return encodings


def _separator(text: str) -> str:
    """The separator that splits the most rows into several filled cells."""

    def fit(separator: str) -> tuple[int, int]:
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        filled = sum(len([cell for cell in cells if cell.strip()]) > 1 for cells in rows)
        return filled, sum(len(cells) > 1 for cells in rows)

    best = max(_SEPARATORS, key=fit)
    # A single column can still have empty cells beside it.
    return best if fit(best)[0] else max(",;\t", key=text.count)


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


def _line(cells: list[str], separator: str) -> str:
    line = io.StringIO()
    # The writer quotes only the line breaks that its own terminator has, so that stays CRLF.
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")

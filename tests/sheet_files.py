"""Rosters and grade sheets, and the ways in which spreadsheets and people save them."""

import csv
import io
from pathlib import Path

import openpyxl
import pytest

# In the format of Excel 97, which no dependency writes. Its title is merged, and 2023010101 is a number:
#   点名册 / 学号, 姓名, 成绩, 备注 / 2023010101, 示例一, , "=1+1" as text / "0012", 示例二
OLD_WORKBOOK = Path(__file__).parent / "data" / "roster.xls"
ROSTER = [["id", "name"], ["0012", "Example, Ada"], ["202100000345", "张三"], ["bob", "Bob Sample"]]
NAMES = dict(ROSTER[1:])

CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (11)", "Lecture 6 (12)", "Final Score"],
    ["", "", "", "", "", "", "Manual Posting", ""],
    ["    Points Possible", "", "", "", "", "10.00", "100.00", "(read only)"],
    ["Example, Ada", "101", "0012", "ada", "A", "9.50", "", "95.00"],
    ["张三", "102", "0013", "zs1", "A", "8.00", "", "80.00"],
    ["张三", "1103", "0014", "zs2", "B", "", "", ""],
]
MOODLE_HEADERS = {
    "en": "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade),Text",
    "zh": "标识符,全名,状态,成绩,最高分,允许更改成绩,上次修改（评分）,在线文本",
    "de": "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Geändert,Text",
}
MOODLE_WORDS = {
    "en": ("Participant ", "100.00", "Yes"),
    "zh": ("参与人", "100.00", "是"),
    "de": ("Teilnehmer/in", "100,00", "Ja"),
}


def moodle(language="en"):
    participant, maximum, yes = MOODLE_WORDS[language]
    return [MOODLE_HEADERS[language].split(",")] + [
        [f"{participant}{number}", name, "Submitted", "", maximum, yes, "-", 'An essay,\n"quoted"; long']
        for number, name in [(101, "Ada Example"), (102, "张三"), (1103, "张三")]
    ]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def edited(rows, row, column, value):
    rows = [list(cells) for cells in rows]
    rows[row][column] = value
    return rows


def workbook(*sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for position, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"{position}班")
        for row in rows:
            sheet.append(row)
    edit(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_typed_into_excel(rows):
    return [[int(cell) if cell.isdecimal() and cell[0] != "0" else cell for cell in row] for row in rows]


SAVED = {
    "clean": as_csv,
    "Excel's UTF-8": lambda rows: "\ufeff" + as_csv(rows, lineterminator="\r\n"),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "separator hint": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "old Mac": lambda rows: as_csv(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title": lambda rows: as_csv([["Class of 2026, autumn"], [], *rows]),
    "empty rows": lambda rows: as_csv([line for row in rows for line in (row, [], [""] * len(row))]),
    "empty columns": lambda rows: as_csv([[*row, "", ""] for row in rows]),
    "upper case": lambda rows: as_csv([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "padded": lambda rows: as_csv([[f"\u00a0{cell} " for cell in row] for row in rows]),
    "pasted twice": lambda rows: as_csv(rows + rows),
    "total": lambda rows: as_csv([*rows, ["Total"]]),
    "GBK": lambda rows: as_csv(rows, lineterminator="\r\n").encode("gb18030"),
    "Unicode text": lambda rows: as_csv(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16, unmarked": lambda rows: as_csv(rows).encode("utf-16-le"),
    "workbook": lambda rows: workbook(as_typed_into_excel(rows), []),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="sheet.csv"):
        content = as_csv(content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save

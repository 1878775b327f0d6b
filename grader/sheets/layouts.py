"""Which rows of a sheet are students, and which columns say who they are."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from grader.sheets.grid import Grid, Row, label
from grader.sheets.ids import pair_ids, require_intact, tidy_id

# As `label` spells them, the most likely first.
_ID_HEADINGS = (
    *("学号", "學號", "学生学号", "学号工号", "学工号"),
    *("studentid", "studentnumber", "studentno", "sid", "id", "idnumber", "userid", "identifier"),
    *("sisuserid", "sisloginid", "orgdefinedid", "username", "login", "loginid", "netid", "folder"),
    *("用户名", "账号", "帐号", "email", "emailaddress", "邮箱", "电子邮件地址"),
)
NAME_HEADINGS = ("name", "fullname", "studentname", "student", "姓名", "学生姓名", "全名", "学生", "名字")
_GIVEN_NAME_HEADINGS = ("firstname", "givenname", "first", "名")
_FAMILY_NAME_HEADINGS = ("lastname", "familyname", "surname", "last", "姓", "姓氏")
_STATUS_HEADINGS = ("status", "状态", "狀態")

_HEADER_WITHIN = 30  # rows
_FEWEST_MOODLE_COLUMNS = 6
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_PARTICIPANT_WORDS = ("participant", "参与者", "参与人", "參與者")
_NUMBER = re.compile(r"\d+([.,]\d+)?")


@dataclass(frozen=True)
class Layout:
    platform: Literal["Canvas", "Moodle"] | None
    grid: Grid
    header: Row
    rows: list[Row]  # all below the header
    id_column: int

    def choose_id_column(self, submitted: Collection[str]) -> int:
        """The column of ids that the submissions are named by: the usual one, unless another fits better."""
        columns = [self.id_column, *self.header.columns(_ID_HEADINGS)]
        return max(columns, key=lambda c: len(pair_ids((self._id(row, c) for row in self.rows), submitted)))

    def students(self, column: int) -> list[tuple[str, Row]]:
        """Each student's id and row. The id is empty where the cell is."""
        students = []
        for row in self.rows:
            require_intact(self.grid, row, row[column])
            if self._is_student(row):
                students.append((self._id(row, column), row))
        return students

    @cached_property
    def _name_columns(self) -> list[list[int]]:
        headings = (NAME_HEADINGS, _GIVEN_NAME_HEADINGS, _FAMILY_NAME_HEADINGS)
        return [self.header.columns(kind) for kind in headings]

    def name(self, row: Row) -> str:
        whole, given, family = self._name_columns
        if given and family:
            first, last = row[given[0]], row[family[0]]
            chinese = re.fullmatch("[\u4e00-\u9fff]+", last + first)
            return last + first if chinese else f"{first} {last}".strip()
        if columns := whole or given or family:
            return row[columns[0]]
        # Moodle's second column is the name in any language. Under anonymous marking it is the status.
        column = self.id_column + 1
        named = self.platform == "Moodle" and label(self.header[column]) not in _STATUS_HEADINGS
        return row[column] if named else ""

    def _is_student(self, row: Row) -> bool:
        if self.platform == "Moodle":
            return bool(_PARTICIPANT.fullmatch(row[self.id_column]))
        if self.platform == "Canvas":
            return bool(row[self.id_column])
        return True

    def _id(self, row: Row, column: int) -> str:
        match = self.platform == "Moodle" and column == self.id_column and _PARTICIPANT.fullmatch(row[column])
        return match[2] if match else tidy_id(row[column])


def find_layout(grid: Grid) -> Layout | None:
    """None when no row is a header. Titles may stand above it."""
    if moodle := _moodle(grid):
        return moodle
    headers = [row for row in grid.rows[:_HEADER_WITHIN] if row.columns(_ID_HEADINGS)]
    if not headers:
        return None
    # A title can hold the word "ID" too, but a header names more.
    header = max(headers, key=lambda row: len(row.columns(_ID_HEADINGS + NAME_HEADINGS)))
    labels = header.labels
    if {"id", "section"} <= set(labels) and {"student", "lastname"} & set(labels):
        return Layout("Canvas", grid, header, grid.below(header), labels.index("id"))
    return Layout(None, grid, header, grid.below(header), header.columns(_ID_HEADINGS)[0])


def number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def moodle_maximum_column(rows: list[Row]) -> int | None:
    """In any language, it repeats one number, between the grades and a column of words."""
    columns = [
        column
        for column in range(2, len(rows[0].cells))
        if number(rows[0][column])
        and all(
            number(row[column]) == number(rows[0][column])
            and (not row[column - 1] or number(row[column - 1]) is not None)
            and row[column + 1][:1].isalpha()
            for row in rows
        )
    ]
    return columns[0] if len(columns) == 1 else None


def _moodle(grid: Grid) -> Layout | None:
    """Moodle translates its headings, so its sheet is known by its cells: "Participant 123"."""
    for position, first in enumerate(grid.rows[1:_HEADER_WITHIN], start=1):
        header = max(reversed(grid.rows[:position]), key=lambda row: sum(map(bool, row.labels)))
        for column in range(header.width if header.width > 1 else 0):
            match = _PARTICIPANT.fullmatch(first[column])
            if not match or not header[column] or _PARTICIPANT.fullmatch(header[column]):
                continue
            if label(match[1]) in _PARTICIPANT_WORDS or (
                column == 0
                and header.width >= _FEWEST_MOODLE_COLUMNS
                and moodle_maximum_column(
                    [row for row in grid.rows[position:] if row[0].startswith(match[1])]
                )
            ):
                return Layout("Moodle", grid, header, grid.below(header), column)
    return None

"""Where a sheet's tables are, and which of their columns say who a student is."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Literal

from grader.sheets.grid import Grid, Row, label, number
from grader.sheets.ids import tidy_id

# As `label` spells them, the most likely first.
_STUDENT_NUMBER_HEADINGS = (
    *("学号", "學號", "学生学号", "学号工号", "工号学号", "学工号", "学籍号", "学生编号", "学员编号"),
    *("studentid", "studentnumber", "studentno", "sid"),
)
ID_HEADINGS = (
    *_STUDENT_NUMBER_HEADINGS,
    *("id", "idnumber", "userid", "identifier"),
    *("sisuserid", "sisloginid", "orgdefinedid", "username", "login", "loginid", "netid", "folder"),
    *("用户名", "账号", "帐号", "email", "emailaddress", "邮箱", "电子邮件地址"),
)
NAME_HEADINGS = ("name", "fullname", "studentname", "student", "姓名", "学生姓名", "全名", "学生", "名字")
_GIVEN_NAME_HEADINGS = ("firstname", "givenname", "first", "名")
_FAMILY_NAME_HEADINGS = ("lastname", "familyname", "surname", "last", "姓", "姓氏")
_ANY_NAME_HEADINGS = NAME_HEADINGS + _GIVEN_NAME_HEADINGS + _FAMILY_NAME_HEADINGS
_GROUP_HEADINGS = (
    *("group", "groupname", "team", "teamname", "小组", "分组", "组", "组名", "组别", "小组名称", "群組"),
    *("gruppe", "groupe", "grupo", "gruppo", "groep", "グループ"),
)
MAXIMUM_HEADINGS = (
    *("maximumgrade", "最高分", "最高成绩", "满分", "maximum", "max"),
    *("maxpoints", "maxscore", "outof", "pointspossible"),
)
_STATUS_HEADINGS = ("status", "状态", "狀態")

HEADER_WITHIN = 30  # rows
_FEWEST_MOODLE_COLUMNS = 6
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_PARTICIPANT_WORDS = ("participant", "参与者", "参与人", "參與者")

Platform = Literal["Canvas", "Moodle"]


@dataclass(frozen=True, eq=False)
class SheetLayout:
    """One table of students. A sheet can have several, below or beside each other."""

    platform: Platform | None
    grid: Grid
    header: Row
    rows: list[Row]  # all below the header
    id_columns: list[int]  # the usual one first
    more_headers: Sequence[Row] = ()  # of a header that takes several rows

    @property
    def id_column(self) -> int:
        return self.id_columns[0]

    @cached_property
    def name_columns(self) -> list[int]:
        return self.header.columns(_ANY_NAME_HEADINGS)

    @cached_property
    def group_column(self) -> int | None:
        return next(iter(self.header.columns(_GROUP_HEADINGS)), None)

    @cached_property
    def moodle_maximum_column(self) -> int | None:
        rows = [row for row in self.rows if self.is_platforms_student(row)]
        return next(iter(self.header.columns(MAXIMUM_HEADINGS)), None) or _repeated_maximum(rows)

    @cached_property
    def _name_parts(self) -> list[list[int]]:
        headings = (NAME_HEADINGS, _GIVEN_NAME_HEADINGS, _FAMILY_NAME_HEADINGS)
        return [self.header.columns(kind) for kind in headings]

    def name(self, row: Row) -> str:
        whole, given, family = self._name_parts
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

    def id(self, row: Row, column: int) -> str:
        match = self.platform == "Moodle" and column == self.id_column and _PARTICIPANT.fullmatch(row[column])
        return match[2] if match else tidy_id(row[column])

    def is_platforms_student(self, row: Row) -> bool:
        cell = row[self.id_column]
        return bool(_PARTICIPANT.fullmatch(cell) if self.platform == "Moodle" else cell)

    def headings(self, column: int) -> list[str]:
        """The texts over a column, from the header's top row down."""
        rows = sorted((self.header, *self.more_headers), key=lambda row: row.line)
        return list(dict.fromkeys(row[column] for row in rows if row[column]))


def find_layouts(grids: Iterable[Grid], id_headings: Sequence[str] = ID_HEADINGS) -> list[SheetLayout]:
    """The tables of the visible sheets. Titles may stand above each."""
    return [layout for grid in grids if not grid.hidden for layout in _layouts(grid, id_headings)]


def _layouts(grid: Grid, id_headings: Sequence[str]) -> Iterator[SheetLayout]:
    if moodle := _moodle(grid):
        yield moodle
        return
    headers = [row for row in grid.rows[:HEADER_WITHIN] if row.columns(id_headings)]
    if not headers:
        return
    # A title can hold the word "ID" too, but a header names more.
    first = max(headers, key=lambda row: bool(row.columns(_ANY_NAME_HEADINGS)))
    if {"id", "section"} <= set(first.labels) and {"student", "lastname"} & set(first.labels):
        yield _platforms_layout("Canvas", grid, first, first.labels.index("id"))
        return
    stack: list[tuple[list[Row], list[Row]]] = [([first], [])]  # each table's header rows and its other rows
    for row in grid.rows[grid.rows.index(first) + 1 :]:
        heads, rows = stack[-1]
        if not _is_another_header(row, heads[-1], id_headings):
            rows.append(row)
        elif rows:
            stack.append(([row], []))
        else:
            heads.append(row)
    for heads, rows in stack:
        yield from _side_by_side(grid, heads, rows, id_headings)


def _is_another_header(row: Row, header: Row, id_headings: Sequence[str]) -> bool:
    """Whether the row heads a further table. A student's row can hold a word such as "email", but not as the id."""
    columns = row.columns(id_headings)
    usual = header.columns(id_headings)[0]
    if not columns or usual in columns:
        return bool(columns)
    return bool(row.columns(_ANY_NAME_HEADINGS)) and not any(map(str.isdecimal, row[usual]))


def _side_by_side(
    grid: Grid, heads: list[Row], rows: list[Row], id_headings: Sequence[str]
) -> Iterator[SheetLayout]:
    """The tables under one header: as many as it repeats its heading for ids."""
    heads = [*heads[:-1], _without_numbering(heads[-1], id_headings)]
    labels = heads[-1].labels
    usual = labels[heads[-1].columns(id_headings)[0]]
    anchors = [column for column, heading in enumerate(labels) if heading == usual]
    starts = [0]
    for before, anchor in pairwise(anchors):
        # What stands to the left of the first table's ids, such as a running number, stands left of these too.
        leading = zip(reversed(labels[: anchors[0]]), reversed(labels[before + 1 : anchor]), strict=False)
        starts.append(anchor - len(list(takewhile(lambda pair: pair[0] == pair[1], leading))))
    for start, stop in pairwise([*starts, sys.maxsize]):
        *above, header = (row.within(start, stop) for row in heads)
        inside = [part for row in rows if (part := row.within(start, stop)).filled]
        who = set(header.columns((*id_headings, *_ANY_NAME_HEADINGS)))
        first = next((position for position, row in enumerate(inside) if who & set(row.filled)), 0)
        yield SheetLayout(None, grid, header, inside, header.columns(id_headings), [*above, *inside[:first]])


def _without_numbering(header: Row, id_headings: Sequence[str]) -> Row:
    """The header without the digits that an Excel table adds to a repeated heading, as in 学号2."""
    known = {header.labels[column] for column in header.columns((*id_headings, *_ANY_NAME_HEADINGS))}
    stems = [re.sub(r"\W?\d$", "", cell) for cell in header.cells]
    cells = [stem if label(stem) in known else cell for stem, cell in zip(stems, header.cells, strict=True)]
    # Only with a second column of names is it a second table. "Email" and "Email 2" are one student's.
    renamed = Row(header.line, cells)
    more_names = len(renamed.columns(_ANY_NAME_HEADINGS)) > len(header.columns(_ANY_NAME_HEADINGS))
    return renamed if more_names else header


def _platforms_layout(platform: Platform, grid: Grid, header: Row, id_column: int) -> SheetLayout:
    # Pasting two downloads together leaves a copy of the header.
    rows = [
        row
        for row in grid.rows
        if row.line > header.line and label(row[id_column]) != header.labels[id_column]
    ]
    return SheetLayout(
        platform, grid, header, rows, list(dict.fromkeys([id_column, *header.columns(ID_HEADINGS)]))
    )


def _repeated_maximum(rows: list[Row]) -> int | None:
    """Moodle's column of maxima, in any language: one number, between the grades and a column of words."""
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


def _moodle(grid: Grid) -> SheetLayout | None:
    """The sheet as a Moodle worksheet, if it is one. Headings vary, so cells such as "Participant 123" decide."""
    for position, first in enumerate(grid.rows[1:HEADER_WITHIN], start=1):
        header = max(reversed(grid.rows[:position]), key=lambda row: sum(map(bool, row.labels)))
        for column in range(header.width if header.width > 1 else 0):
            match = _PARTICIPANT.fullmatch(first[column])
            if not match or not header[column] or _PARTICIPANT.fullmatch(header[column]):
                continue
            if label(match[1]) in _PARTICIPANT_WORDS or (
                column == 0 and _is_translated_worksheet(grid, header, match[1])
            ):
                return _platforms_layout("Moodle", grid, header, column)
    return None


def _is_translated_worksheet(grid: Grid, header: Row, word: str) -> bool:
    """Whether `word` is "Participant" in some language. A registrar's rows can start with "Class 1" too."""
    below = [row for row in grid.rows if row.line > header.line]
    rows = [row for row in below if row[0].startswith(word)]
    return (
        header.width >= _FEWEST_MOODLE_COLUMNS
        and not header.columns(_STUDENT_NUMBER_HEADINGS)
        and 2 * len(rows) > len(below)
        and len({(row[0], row[1]) for row in rows}) == len({row[0] for row in rows})
        and _repeated_maximum(rows) is not None
    )

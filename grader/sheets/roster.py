"""Who is in the class."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from grader.errors import UserError
from grader.sheets.grid import Grid, Row, label, read_grid
from grader.sheets.ids import pair_ids, require_intact, tidy_id
from grader.sheets.layouts import NAME_HEADINGS, find_layout

_TOTAL = re.compile(r"(totals?|合计|总计|共计|总人数)([:： ]*\d+.*|[:：]?)|共 ?\d+.*", re.IGNORECASE)
_NUMBER_THEN_NAME = re.compile(r"(\d{4,}) (\D+)")
_CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")
_ADD_HEADER = (
    'Put a header above the students, with "id" or "学号" over the ids and "name" or "姓名" over the names.'
)


def read_roster(path: Path, submission_ids: Collection[str] = ()) -> dict[str, str]:
    """Names by id. Of several columns of ids, `submission_ids` choose the one that they are found in."""
    grid = read_grid(path)
    if layout := find_layout(grid):
        students = layout.students(layout.choose_id_column(submission_ids))
        entries = [(row, student_id, layout.name(row)) for student_id, row in students]
        if layout.platform == "Canvas":
            entries = [entry for entry in entries if entry[2] not in _CANVAS_TEST_STUDENT]
    else:
        entries = _plain_list(grid)
    roster: dict[str, str] = {}
    for row, student_id, name in entries:
        if _is_remark(row) or not (student_id or name):
            continue
        if not student_id:
            raise grid.error(row, f"{name!r} has no id. Add it, or delete the row.")
        known = roster.get(student_id)
        if known and name and label(known) != label(name):
            raise grid.error(
                row, f"the id {student_id!r} is given to {known!r} and to {name!r}. Correct one."
            )
        roster[student_id] = known or name
    if not roster:
        raise UserError(f"{path} lists no student.")
    return roster


def match_roster(roster: Mapping[str, str], submission_ids: Iterable[str]) -> dict[str, str]:
    """The roster with its ids spelled as the submissions', where only case or leading zeros differ."""
    pairs = pair_ids(roster, submission_ids)
    return {pairs.get(student_id, student_id): name for student_id, name in roster.items()}


def _is_remark(row: Row) -> bool:
    """A comment, a total or a ruled line."""
    first = next(row[column] for column in range(row.width) if row[column])
    comment = row[0].startswith("# ") or (row[0].startswith("#") and row.width == 1)
    return comment or bool(_TOTAL.fullmatch(first)) or not any(row.labels)


def _plain_list(grid: Grid) -> list[tuple[Row, str, str]]:
    """An id on each line, and perhaps a name. What may be anything else is refused."""
    entries = []
    for row in grid.rows:
        if not _is_remark(row):
            match = None if row[1] else _NUMBER_THEN_NAME.fullmatch(row[0])
            cell, name = (match[1], match[2]) if match else (row[0], row[1])
            require_intact(grid, row, cell)
            if row.width > 2 or name.isdecimal() or (_has_digit(name) and not _has_digit(cell)):
                raise grid.error(row, f"cannot tell which column holds the ids. {_ADD_HEADER}")
            entries.append((row, tidy_id(cell), name))
    if entries and _is_heading(entries[0][1], [student_id for _, student_id, _ in entries[1:]]):
        raise grid.error(entries[0][0], f"{entries[0][1]!r} does not look like an id. {_ADD_HEADER}")
    return entries


def _is_heading(first: str, rest: list[str]) -> bool:
    """Whether the first line is a title or an unknown heading, to judge by the ids below it."""
    looks_like_id = (_has_digit, str.isdecimal, lambda text: " " not in text)
    odd_one_out = len(rest) > 1 and any(all(map(test, rest)) and not test(first) for test in looks_like_id)
    return odd_one_out or label(first) in NAME_HEADINGS


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))

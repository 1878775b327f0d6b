"""Who is in the class."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from grader.errors import UserError
from grader.sheets.grid import Grid, Row, label, read_grid
from grader.sheets.ids import pair_ids, require_intact, tidy_id
from grader.sheets.layouts import find_layout

_FOOTER = re.compile(r"#|(total|sum|average|count|合计|总计|共计|总人数|平均)(\W|$)|共 ?\d+", re.IGNORECASE)
_NUMBER_THEN_NAME = re.compile(r"(\d{4,}) (\D+)")
_ADD_HEADER = 'Head the column of ids "id" or "学号", and the column of names "name" or "姓名".'


def read_roster(path: Path, submission_ids: Collection[str] = ()) -> dict[str, str]:
    """Names by id. Of several columns of ids, `submission_ids` choose the one that they are found in."""
    grid = read_grid(path)
    if layout := find_layout(grid):
        students = layout.students(layout.choose_id_column(submission_ids))
        entries = [(row, student_id, layout.name(row)) for student_id, row in students]
    else:
        entries = list(_plain_list(grid))
    roster: dict[str, str] = {}
    for row, student_id, name in entries:
        if _is_footer(row) or not (student_id or name):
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


def _is_footer(row: Row) -> bool:
    first = next(row[column] for column in range(row.width) if row[column])
    return bool(_FOOTER.match(first))


def _plain_list(grid: Grid) -> Iterator[tuple[Row, str, str]]:
    """An id on each line, and perhaps a name. What may be anything else is refused."""
    rows = [row for row in grid.rows if not _is_footer(row)]
    numbered = [bool(re.search(r"\d", row[0])) for row in rows]
    for position, row in enumerate(rows):
        heading = position == 0 and (
            label(row[0]) in ("name", "姓名") or (not numbered[0] and numbered[1:] and all(numbered[1:]))
        )
        if heading or row.width > 2 or not row[0] or (row[1] and not re.search(r"[^\W\d]", row[1])):
            raise grid.error(row, f"cannot tell which column holds the students' ids. {_ADD_HEADER}")
        match = None if row[1] else _NUMBER_THEN_NAME.fullmatch(row[0])
        student_id, name = (match[1], match[2]) if match else (tidy_id(row[0]), row[1])
        require_intact(grid, row, student_id)
        yield row, student_id, name

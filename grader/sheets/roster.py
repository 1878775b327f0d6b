"""Who is in the class."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from grader.errors import UserError
from grader.sheets.files import open_sheets
from grader.sheets.grid import Grid, Row, label
from grader.sheets.layouts import NAME_HEADINGS, SheetLayout, find_layouts
from grader.sheets.listing import Listed, id_form, list_students
from grader.student_ids import pair_ids
from grader.text import count, one_line

_NUMBER_THEN_NAME = re.compile(r"(\d{4,}) (\D+)")
_ADD_HEADER = (
    'Put a header above the students, with "id" or "学号" over the ids and "name" or "姓名" over the names.'
)


@dataclass(frozen=True)
class Roster:
    names: dict[str, str]  # by id
    groups: dict[str, str]  # by id, for the students who are in one
    notes: tuple[str, ...]  # plain lines for the instructor: what was passed over, and what is in doubt


def read_roster(path: Path, submission_ids: Collection[str] = ()) -> Roster:
    """Read a list of the class. Of several columns of ids, the one with the most of `submission_ids` is used."""
    grids = open_sheets(path).grids
    if layouts := find_layouts(grids):
        students, notes = list_students(grids, layouts, submission_ids)
    else:
        students, notes = _plain_lists(grids, submission_ids)
    names: dict[str, str] = {}
    groups: dict[str, str] = {}
    for listed in students:
        if not listed.id:
            raise listed.error(f"{listed.name!r} has no id. Add it, or delete the row.")
        names[listed.id] = _agreed(listed, names.get(listed.id, ""), listed.name, "is given to {} and to {}")
        if group := _agreed(listed, groups.get(listed.id, ""), listed.group, "is in the groups {} and {}"):
            groups[listed.id] = group
    if not names:
        raise UserError(f"{path} lists no student.")
    notes += _overview(path, students, len(names.keys() - groups.keys()) if groups else 0)
    return Roster(names, groups, tuple(one_line(note, 400) for note in notes))


def match_roster(roster: Mapping[str, str], submission_ids: Iterable[str]) -> dict[str, str]:
    """The roster with its ids spelled as the submissions', where only case or leading zeros differ."""
    pairs = pair_ids(roster, submission_ids)
    return {pairs.get(student_id, student_id): name for student_id, name in roster.items()}


def _agreed(listed: Listed, known: str, new: str, clash: str) -> str:
    """The name or group that two rows with one id give. It is an error if they differ."""
    if known and new and label(known) != label(new):
        problem = clash.format(repr(known), repr(new))
        raise listed.error(f"the id {listed.id!r} {problem}. Correct one.")
    return known or new


def _overview(path: Path, students: list[Listed], ungrouped: int) -> Iterator[str]:
    sizes = Counter(listed.layout.grid.sheet for listed in students)
    if len(sizes) > 1:
        sheets = ", ".join(f"{sheet!r} ({count(size, 'student')})" for sheet, size in sizes.items())
        yield f"{path}: the class is taken from the sheets {sheets}. Hide any sheet that is not of this class."
    if ungrouped:
        yield f"{path} gives no group for {count(ungrouped, 'student')}."


def _plain_lists(grids: list[Grid], submission_ids: Collection[str]) -> tuple[list[Listed], list[str]]:
    """Read sheets that have no header: an id on each line, and perhaps a name. Any other shape is refused."""
    grids = [replace(grid, rows=[_id_and_name(row) for row in grid.rows]) for grid in grids]
    widest = max(len(row.cells) for grid in grids for row in grid.rows)
    header = Row(0, ["id", "name", *[""] * widest])
    layouts = [SheetLayout(None, grid, header, grid.rows, [0]) for grid in grids if not grid.hidden]
    students, notes = list_students(grids, layouts, submission_ids)
    for listed in students:
        name = listed.name
        like_an_id = _has_digit(name) and (not _has_digit(listed.id) or id_form(name) == id_form(listed.id))
        if listed.row.width > 2 or name.isdecimal() or like_an_id:
            raise listed.error(f"cannot tell which column holds the ids. {_ADD_HEADER}")
    ids = [listed.id for listed in students]
    if ids and ids[0] not in submission_ids and _is_heading(ids[0], ids[1:]):
        raise students[0].error(f"{ids[0]!r} does not look like an id. {_ADD_HEADER}")
    return students, notes


def _id_and_name(row: Row) -> Row:
    match = None if row[1] else _NUMBER_THEN_NAME.fullmatch(row[0])
    return Row(row.line, [match[1], match[2], *row.cells[2:]]) if match else row


def _is_heading(first: str, rest: list[str]) -> bool:
    """Whether the first line is a title or an unknown heading, to judge by the ids below it."""
    looks_like_id = (_has_digit, str.isdecimal, lambda text: " " not in text)
    odd_one_out = len(rest) > 1 and any(all(map(test, rest)) and not test(first) for test in looks_like_id)
    return odd_one_out or label(first) in NAME_HEADINGS


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))

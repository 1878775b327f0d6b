"""Which rows of the tables are students, and which are titles, totals and footers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.errors import UserError
from grader.sheets.grid import Grid, Row, label
from grader.sheets.ids import require_intact, tidy_id
from grader.sheets.layouts import NAME_HEADINGS, SheetLayout
from grader.student_ids import pair_ids
from grader.text import one_line

_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|count|average|mean|median|maximum|minimum|points possible|max points|out of"
    r"|合 ?计|总 ?计|小 ?计|共计|总?人数|平均(分|值|成绩)?|最[高低]分|满分)([:： ]*\d+.*|[:：]?)|共 ?\d+.*",
    re.IGNORECASE,
)
# What no id looks like: "Printed: today", a page's number, a date, a line for a signature.
_FOOTER = re.compile(
    r".*([:：]|__|签[字名章]).*|备注|说明|第 ?\d+ ?页.*|page \d+.*|\d{4}([-/.]\d\d?){2}|.*\d+ ?年 ?\d+ ?月.*",
    re.IGNORECASE,
)
_CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")


@dataclass(frozen=True, eq=False)
class Listed:
    """A student's row."""

    layout: SheetLayout
    row: Row
    id_column: int

    @property
    def id(self) -> str:
        """The student's id, which is empty if its cell is."""
        return self.layout.id(self.row, self.id_column)

    @property
    def name(self) -> str:
        return self.layout.name(self.row)

    @property
    def group(self) -> str:
        column = self.layout.group_column
        return "" if column is None else self.row[column]

    @property
    def place(self) -> str:
        return self.layout.grid.place(self.row)

    def error(self, message: str) -> UserError:
        return self.layout.grid.error(self.row, message)


def list_students(
    grids: list[Grid], layouts: list[SheetLayout], known_ids: Collection[str]
) -> tuple[list[Listed], list[str]]:
    """The students of all the tables, and a note on each row or sheet that was passed over or is in doubt."""
    students: list[Listed] = []
    notes = []
    for layout, column in _id_columns(layouts, known_ids).items():
        rows = [Listed(layout, row, column) for row in layout.rows]
        if layout.platform:
            found = [
                s for s in rows if layout.is_platforms_student(s.row) and s.name not in _CANVAS_TEST_STUDENT
            ]
            others = [
                s for s in rows if s.name and not layout.is_platforms_student(s.row) and not is_summary(s.row)
            ]
        else:
            found, doubts = _sift(rows, known_ids)
            _require_one_block(found)
            others = sorted(set(rows) - set(found), key=lambda listed: listed.row.line)
            notes += doubts
        notes += _passed_over(others)
        for listed in found:
            _require_whole(listed)
        students += found
    return students, [*notes, *_left_out(grids, students)]


def is_summary(row: Row) -> bool:
    """Whether the row calls itself a total, an average or the like, or is a comment."""
    comment = row[0].startswith("# ") or (row[0].startswith("#") and row.width == 1)
    return comment or bool(_SUMMARY.fullmatch(row[row.filled[0]]))


def _sift(rows: list[Listed], known_ids: Collection[str]) -> tuple[list[Listed], list[str]]:
    """The rows of one table that are students, and notes on those in doubt. Odd ids are judged by the rest."""
    submitted = pair_ids((listed.id for listed in rows), known_ids)
    plausible = [listed for listed in rows if not _is_remark(listed, listed.id in submitted)]
    named = [listed for listed in plausible if listed.id and listed.name]
    shapes = Counter(_shape(listed.id) for listed in named or plausible)
    # Without most ids being numbers, nothing tells a folder's name from a title.
    numbered = 2 * sum(count for shape, count in shapes.items() if "9" in shape) > shapes.total()
    shortest = min((len(listed.id) for listed in named), default=0)
    kept, notes = dict.fromkeys(plausible), []
    for listed in plausible:
        if not listed.id or listed.id in submitted:
            continue
        shape = _shape(listed.id)
        words = " " in shape or not shape.isascii()
        odd = numbered and ("9" not in shape or words) and 2 * shapes[shape] < shapes.total()
        # Such as a count under the column of ids.
        unlike = shape not in shapes or (numbered and 2 * len(listed.id) <= shortest)
        if (odd and words) or (named and not listed.name and unlike and (numbered or words)):
            del kept[listed]
        elif odd or (named and not listed.name):
            doubt = "is unlike the other ids" if odd else "has no name"
            notes.append(f"{listed.place}: {listed.id!r} {doubt}, but was read as a student's id.")
    return list(kept), notes


def _passed_over(rows: list[Listed]) -> Iterator[str]:
    """A note on each row that says more than a running number."""
    for listed in rows:
        text = " ".join(listed.row[column] for column in listed.row.filled)
        if (listed.id or label(text).strip("0123456789")) and listed.row not in listed.layout.more_headers:
            yield f"{listed.place}: {one_line(text, 60)!r} was not read as a student."


def _require_one_block(students: list[Listed]) -> None:
    """Refuse what seems to be two tables side by side: two columns of names, and two of ids of the same form."""
    if not students or len(students[0].layout.header.columns(NAME_HEADINGS)) < 2:
        return
    layout, own = students[0].layout, students[0].id_column
    ids = {listed.id for listed in students}
    for column in layout.id_columns:
        other = {layout.id(listed.row, column) for listed in students} - {""}
        if other and not other & ids and {*map(id_form, other)} <= {*map(id_form, ids)}:
            raise layout.grid.error(
                layout.header,
                f"{layout.header[own]!r} and {layout.header[column]!r} seem to be two lists side by side. "
                "Give both the same heading, or delete the one that is not wanted.",
            )


def _id_columns(layouts: list[SheetLayout], known_ids: Collection[str]) -> dict[SheetLayout, int]:
    """Each table's column of ids: the usual one, unless another heading's fit the known ids better."""
    fit: Counter[str] = Counter()
    for layout in layouts:
        for column in layout.id_columns:
            ids = (layout.id(row, column) for row in layout.rows)
            fit[label(layout.header[column])] += len(pair_ids(ids, known_ids))
    return {layout: max(layout.id_columns, key=lambda c: fit[label(layout.header[c])]) for layout in layouts}


def _is_remark(listed: Listed, submitted: bool) -> bool:
    """Whether the row is a comment, a total, a footer or a ruled line."""
    row = listed.row
    first = row[row.filled[0]]
    if submitted and row.filled[0] == listed.id_column:
        return False
    footer = first.endswith((":", "：")) or _FOOTER.fullmatch(listed.id or listed.name)
    empty = not (listed.id or label(listed.name))
    # Someone may be called Mean or Sum.
    is_name = listed.id and first == listed.name and first.casefold() in ("mean", "sum", "count")
    return empty or (is_summary(row) and not is_name) or (bool(footer) and not submitted)


def id_form(student_id: str) -> tuple[str, int]:
    """What the ids of one class usually share."""
    return _shape(student_id), len(student_id)


def _shape(student_id: str) -> str:
    """The kinds of character in an id, in order: s0123 and b77 are both a9."""
    shape = re.sub(r"\d+", "9", re.sub(r"[A-Za-z]+", "a", student_id))
    return re.sub(r"[^\x00-\x7f]+", "字", shape)


def _require_whole(listed: Listed) -> None:
    grid, header, row = listed.layout.grid, listed.layout.header, listed.row
    require_intact(grid, row, row[listed.id_column])
    if len(row.cells) > len(header.cells) and row.width > header.width:
        raise grid.error(
            row,
            f"this row has more cells than the header on line {header.line}. "
            "Put double quotes around any cell that contains the separator.",
        )


def _left_out(grids: list[Grid], students: list[Listed]) -> Iterator[str]:
    """Notes on the sheets that gave no student, and on what looks like a student but is under no header."""
    forms = {id_form(listed.id) for listed in students if len(listed.id) > 3}
    for grid in grids:
        own = [listed for listed in students if listed.layout.grid is grid]
        if grid.rows and grid.sheet and not own:
            why = "is hidden" if grid.hidden else 'has no students under a heading such as "id" or "学号"'
            yield f"{grid.path}: the sheet {grid.sheet!r} {why}, and was not read."
        elif own and not own[0].layout.platform:
            header, column = own[0].layout.header, own[0].id_column
            for row in grid.rows:
                cell = tidy_id(row[column])
                if row.line < header.line and "9" in _shape(cell) and id_form(cell) in forms:
                    yield f"{grid.place(row)}: {cell!r} stands above the header, and was not read as a student."

"""Which rows of the tables are students, and which are titles, totals and footers."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from grader.errors import UserError
from grader.sheets.grid import Grid, Row, label
from grader.sheets.ids import pair_ids, require_intact, tidy_id
from grader.sheets.layouts import Layout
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

    layout: Layout
    row: Row
    id_column: int

    @property
    def id(self) -> str:
        """Empty where the cell is."""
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
    grids: list[Grid], layouts: list[Layout], known_ids: Collection[str]
) -> tuple[list[Listed], list[str]]:
    """The students of all the tables, and a note on each row or sheet that was passed over or is in doubt."""
    students: list[Listed] = []
    notes = []
    for layout, column in _id_columns(layouts, known_ids).items():
        rows = [Listed(layout, row, column) for row in layout.rows]
        if layout.platform:
            found = [
                listed
                for listed in rows
                if layout.is_platforms_student(listed.row) and listed.name not in _CANVAS_TEST_STUDENT
            ]
        else:
            found, remarks = _sift(rows, known_ids)
            notes += remarks
        for listed in found:
            _require_whole(listed)
        students += found
    return students, [*notes, *_left_out(grids, students)]


def is_summary(row: Row) -> bool:
    """Whether the row calls itself a total, an average or the like, or is a comment."""
    comment = row[0].startswith("# ") or (row[0].startswith("#") and row.width == 1)
    return comment or bool(_SUMMARY.fullmatch(row[row.filled[0]]))


def _sift(rows: list[Listed], known_ids: Collection[str]) -> tuple[list[Listed], list[str]]:
    """The rows of one table that are students, and notes on the others. Odd ids are judged by the rest."""
    submitted = pair_ids((listed.id for listed in rows), known_ids)
    plausible = [listed for listed in rows if not _is_remark(listed, listed.id in submitted)]
    named = [listed for listed in plausible if listed.id and listed.name]
    shapes = Counter(_shape(listed.id) for listed in named or plausible)
    # Without most ids being numbers, nothing tells a folder's name from a title.
    numbered = 2 * sum(count for shape, count in shapes.items() if "9" in shape) > shapes.total()
    kept, notes = dict.fromkeys(plausible), []
    for listed in plausible:
        if not listed.id or listed.id in submitted:
            continue
        shape = _shape(listed.id)
        words = " " in shape or not shape.isascii()
        odd = numbered and ("9" not in shape or words) and 2 * shapes[shape] < shapes.total()
        if not listed.name and (shape not in shapes and (numbered or words) if named else odd and words):
            del kept[listed]
        elif odd or (named and not listed.name):
            doubt = "is unlike the other ids" if odd else "has no name"
            notes.append(f"{listed.place}: {listed.id!r} {doubt}, but was read as a student's id.")
    for listed in rows:
        if listed not in kept and any(listed.row.labels) and listed.row not in listed.layout.more_headers:
            text = " ".join(listed.row[column] for column in listed.row.filled)
            notes.append(f"{listed.place}: {one_line(text, 60)!r} was not read as a student.")
    return list(kept), notes


def _id_columns(layouts: list[Layout], known_ids: Collection[str]) -> dict[Layout, int]:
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
    return empty or is_summary(row) or (bool(footer) and not submitted)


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
    lengths = {(_shape(listed.id), len(listed.id)) for listed in students if len(listed.id) > 3}
    for grid in grids:
        own = [listed for listed in students if listed.layout.grid is grid]
        if grid.rows and grid.sheet and not own:
            why = "is hidden" if grid.hidden else 'has no students under a heading such as "id" or "学号"'
            yield f"{grid.path}: the sheet {grid.sheet!r} {why}, and was not read."
        elif own and not own[0].layout.platform:
            header, column = own[0].layout.header, own[0].id_column
            for row in grid.rows:
                cell = tidy_id(row[column])
                if row.line < header.line and "9" in _shape(cell) and (_shape(cell), len(cell)) in lengths:
                    yield f"{grid.place(row)}: {cell!r} stands above the header, and was not read as a student."

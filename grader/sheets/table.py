"""A table with named columns and a student on each row, such as an assistant's sheet of adjustments."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import UserError
from grader.sheets.files import open_sheets
from grader.sheets.grid import label, number, readings
from grader.sheets.layouts import SheetLayout, find_layouts
from grader.sheets.listing import Listed, is_summary, list_students
from grader.sheets.workbook import WorkbookFile
from grader.student_ids import pair_ids


@dataclass(frozen=True)
class TableLine:
    id: str
    name: str
    place: str  # the file and the line
    cells: Mapping[str, str]  # by the caller's names for the columns
    headings: Mapping[str, str]  # the sheet's own, by the same names
    unread: Mapping[str, str]  # by heading, the filled cells of the other columns, bar ids and names

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, *, percent: bool = False) -> float | None:
        """The number in this column, or None for an empty cell. With `percent`, 90% is 0.9.

        An error does not name the line, since the caller does that for all the faults of a line.
        """
        text = self[column]
        in_hundredths = percent and text.endswith(("%", "％"))
        value = number(text[:-1].strip() if in_hundredths else text)
        if text and value is None:
            raise UserError(f"{text!r} under {self.headings[column]!r} is not a number.")
        return value / 100 if value and in_hundredths else value

    def error(self, message: str) -> UserError:
        return UserError(f"{self.place}: {message}")


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], known_ids: Collection[str] = ()
) -> list[TableLine]:
    """The students' rows. `columns` gives each column's name, and the other headings that it may have."""
    file = open_sheets(path)
    grids = file.grids_as_shown() if isinstance(file, WorkbookFile) else file.grids
    found = {layout: _find_columns(layout, columns) for layout in find_layouts(grids)}
    layouts = [layout for layout, named in found.items() if named]
    if not layouts:
        raise UserError(
            f'{path} needs a header with "id" or "学号" over the ids, and one of: {", ".join(columns)}.'
        )
    students, _ = list_students(grids, layouts, known_ids)
    pairs = pair_ids((listed.id for listed in students), known_ids)
    entries = []
    for listed in students:
        entry = _entry(listed, pairs.get(listed.id, listed.id), found[listed.layout])
        if entry.id:
            entries.append(entry)
        elif any(entry.cells.values()):
            raise entry.error(f"{listed.name!r} has no id. Add it, or delete the row.")
    for layout in layouts:
        _require_nothing_lost(layout, found[layout], {s.row.line for s in students if s.layout is layout})
    return entries


def _find_columns(layout: SheetLayout, columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    found = {}
    for name, others in columns.items():
        # Not Row.columns, which drops brackets: "score (out of 10)" need not mean what "score" does.
        headings = {label(heading) for heading in (name, *others)}
        matches = [column for column in layout.header.filled if headings & readings(layout.header[column])]
        if len(matches) > 1:
            twice = " and ".join(repr(layout.header[column]) for column in matches)
            raise layout.grid.error(layout.header, f"{twice} both give the {name}. Rename or delete one.")
        if matches:
            found[name] = matches[0]
    return found


def _entry(listed: Listed, student_id: str, named: dict[str, int]) -> TableLine:
    layout, row = listed.layout, listed.row
    read = {*named.values(), *layout.id_columns, *layout.name_columns}
    unread = {layout.header[c] or f"column {c + 1}": row[c] for c in row.filled if c not in read}
    cells, headings = ({name: of[column] for name, column in named.items()} for of in (row, layout.header))
    return TableLine(student_id, listed.name, listed.place, cells, headings, unread)


def _require_nothing_lost(layout: SheetLayout, named: dict[str, int], lines: set[int]) -> None:
    """Refuse a number on a row that has no student. It may be meant for the student above it."""
    for row in layout.rows:
        numbers = [row[column] for column in named.values() if number(row[column].rstrip("%")) is not None]
        if numbers and row.line not in lines and not is_summary(row):
            raise layout.grid.error(
                row, f"cannot tell whose {numbers[0]} is. Put the student's id on this row."
            )

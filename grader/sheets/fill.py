"""The instructor's own grade sheet, with the grades filled in."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.grades import StudentResult
from grader.report.names import who
from grader.sheets.columns import GradeColumn, find_grade_columns
from grader.sheets.delimited import DelimitedFile
from grader.sheets.files import open_sheets
from grader.sheets.grid import Cell, Grid, Row, label, number
from grader.sheets.ids import tidy_id
from grader.sheets.layouts import Platform, SheetLayout, find_layouts
from grader.sheets.listing import Listed, list_students
from grader.sheets.matching import find_id_heading, match_results
from grader.sheets.workbook import WorkbookFile
from grader.text import one_line, points

# What sites put in a cell that waits for its grade, as `label` spells it.
_NO_GRADE_YET = (
    "",
    "needsgrading",
    "inprogress",
    "notgraded",
    "ungraded",
    "待批阅",
    "未批阅",
    "待批改",
    "未批改",
    "未评分",
)


@dataclass(frozen=True)
class Filled:
    data: bytes
    suffix: str  # the ending that a file of these bytes needs
    platform: Platform | None
    column: str
    written: int  # how many students' grades
    notes: tuple[str, ...]  # plain lines for the instructor, free of control characters


@dataclass(frozen=True)
class _Slot:
    """A student's cell, and the result that is meant for it."""

    listed: Listed
    column: GradeColumn
    result: StudentResult | None

    @property
    def held(self) -> str:
        cell = self.listed.row[self.column.index]
        return "" if label(cell) in _NO_GRADE_YET else cell

    @property
    def obstacle(self) -> str:
        """Why the cell is left as it is, if it is."""
        if self.result is None:
            return "no submission has this id."
        if self.held.upper() == "EX":
            return "excused."
        if self.held and number(self.held) is None:
            return "that is a remark, not a number. Clear the cell to have it filled."
        if self.column.is_locked(self.listed.row):
            return "Moodle has locked this grade, or its gradebook overrides it."
        if self.result.score is None:
            return f"not graded. {self.result.reason}"
        if self.result.provisional:
            undecided = ", ".join(result.id for result in self.result.undecided)
            until = f" until you decide {undecided}" if undecided else ": see report.html"
            return f"the total is provisional{until}."
        return ""

    @property
    def grade(self) -> float | None:
        score = self.result.score if self.result and not self.obstacle else None
        return None if score is None else round(score, 2)

    @property
    def replaces_another(self) -> bool:
        return bool(self.held) and self.grade not in (None, number(self.held))

    @property
    def who(self) -> str:
        return who(self.listed.id, self.listed.name)


def fill_sheet(
    path: Path, students: Iterable[StudentResult], course: Course, *, column: str | None = None
) -> Filled:
    """A copy of the sheet with the final grades written in. Every other cell keeps what it had."""
    results = {student.id: student for student in students}
    file = open_sheets(path)
    columns = find_grade_columns(_tables(path, file.grids, column, results), course, column)
    rows, notes = list_students(file.grids, list(columns), results)
    matched = match_results(rows, results)
    if not matched:
        raise UserError(
            f"{path} lists none of the graded students, whose ids look like {next(iter(results), '')!r}. "
            "Use the sheet of the same class and assignment as the submissions."
        )
    slots = [_Slot(listed, columns[listed.layout], matched.get(listed)) for listed in rows]
    _require_same_maximum(path, slots)
    if not column:
        _require_no_other_grades(path, slots)
    grades = _grades_by_cell(slots)

    layout, target = rows[0].layout, slots[0].column
    if layout.platform and isinstance(file, DelimitedFile):
        saved = file.save_for_platform(_repaired(layout), grades)
    else:
        saved = file.save(grades)
    notes += [*saved.notes, *_sheet_notes(file, slots), *_student_notes(slots, results)]
    written = len({slot.listed.id for slot in slots if slot.grade is not None})
    lines = tuple(one_line(note, 400) for note in dict.fromkeys(notes))
    return Filled(saved.data, saved.suffix, layout.platform, one_line(target.heading), written, lines)


def _tables(
    path: Path, grids: list[Grid], column: str | None, results: Mapping[str, StudentResult]
) -> list[SheetLayout]:
    layouts = find_layouts(grids)
    if not layouts and column and (heading := find_id_heading(grids, column, results)):
        layouts = find_layouts(grids, [heading])
    if not layouts:
        raise UserError(
            f'{path}: cannot tell which column holds the ids. Put "id" or "学号" over them, '
            "and name the column for the grades with --column."
        )
    return layouts


def _require_same_maximum(path: Path, slots: list[_Slot]) -> None:
    for slot in slots:
        stated = slot.column.out_of(slot.listed.row)
        if slot.result and stated and round(stated, 2) != round(slot.result.max_score, 2):
            raise UserError(
                f"{path}: the column {slot.column.heading!r} is out of {points(stated)}, and these grades are "
                f"out of {points(slot.result.max_score)}. If it is the right column, put out_of = {points(stated)} "
                "in the settings file and grade again, or change the maximum that the sheet states."
            )


def _require_no_other_grades(path: Path, slots: list[_Slot]) -> None:
    """Refuse a column that the instructor did not name, if it has other grades. It may be another assignment's."""
    for slot in slots:
        if slot.replaces_another:
            raise UserError(
                f"{path}: the column {slot.column.heading!r} already has other grades, such as {one_line(slot.held)} "
                f"for {slot.who}. To replace them, name it with --column. If it is another assignment's, "
                "download this assignment's sheet."
            )


def _grades_by_cell(slots: list[_Slot]) -> dict[Cell, float]:
    grades: dict[Cell, float | None] = {}
    for slot in slots:
        cell = slot.listed.layout.grid.cell(slot.listed.row, slot.column.index)
        if cell.column != slot.column.index or grades.setdefault(cell, slot.grade) != slot.grade:
            raise slot.listed.error("the cell for this student's grade is merged with another. Unmerge them.")
    return {cell: grade for cell, grade in grades.items() if grade is not None}


def _repaired(layout: SheetLayout) -> Iterator[Row]:
    """Undo what a spreadsheet did and the platform would misread: ragged rows, and Canvas's id 1,234 as 1."""
    yield layout.header
    width = len(layout.header.cells)
    for row in layout.rows:
        cells = row.cells[:width] + [""] * (width - len(row.cells))
        if layout.platform == "Canvas" and (tidy := tidy_id(row[layout.id_column])).isdecimal():
            cells[layout.id_column] = tidy
        yield Row(row.line, cells)


def _student_notes(slots: list[_Slot], results: Mapping[str, StudentResult]) -> Iterator[str]:
    for slot in slots:
        if slot.result is None or slot.grade is None:
            yield f"{slot.who} {f'keeps {slot.held}' if slot.held else 'is left blank'}: {slot.obstacle}"
            continue
        if slot.replaces_another:
            yield f"{slot.who} had {slot.held} in the sheet, and now has {points(slot.grade)}."
        if slot.grade > slot.result.max_score:
            skipped = ", so Moodle will skip this grade" if slot.listed.layout.platform == "Moodle" else ""
            yield f"{slot.who} has {points(slot.grade)}, which is more than the maximum{skipped}."
    placed = {slot.result.id for slot in slots if slot.result}
    for result in results.values():
        if result.id not in placed:
            yield f"{who(result.id, result.name)} is in the results but not in the sheet."


def _sheet_notes(file: DelimitedFile | WorkbookFile, slots: list[_Slot]) -> Iterator[str]:
    layout, id_column = slots[0].listed.layout, slots[0].listed.id_column
    if id_column != layout.id_column:
        yield f"Students were matched by the column {layout.header[id_column]!r}."
    if not layout.platform:
        return
    if layout.platform == "Moodle" and any(slot.held for slot in slots):
        yield (
            "The sheet already has grades. If Moodle's preview skips the new ones, tick "
            '"Allow updating records that have been modified more recently" and upload again.'
        )
    if isinstance(file, WorkbookFile) or not file.encoding.startswith("utf_8"):
        yield f'{layout.platform} expects a CSV file in UTF-8. Save the copy as "CSV UTF-8" before you upload it.'
    if isinstance(file, DelimitedFile) and layout.header is not layout.grid.rows[0]:
        yield f"The rows above the header were left out, because {layout.platform} would refuse them."
    if isinstance(file, DelimitedFile) and layout.platform == "Moodle" and file.separator == ";":
        yield "The sheet is separated by semicolons. Choose that separator when you upload it to Moodle."

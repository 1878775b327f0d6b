"""The instructor's own Canvas or Moodle sheet, with the grades filled in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.errors import UserError
from grader.results import StudentResult
from grader.sheets.columns import GradeColumn, find_grade_column
from grader.sheets.grid import Row, read_grid
from grader.sheets.ids import pair_ids, tidy_id
from grader.sheets.layouts import Layout, find_layout, number
from grader.text import one_line, points


@dataclass(frozen=True)
class Filled:
    text: str  # to be written as UTF-8, with newline=""
    platform: str
    column: str
    written: int  # how many students' grades
    notes: tuple[str, ...]  # plain lines for the instructor, free of control characters


@dataclass(frozen=True)
class _Grade:
    name: str
    score: float | None  # None unless it is final
    why_not: str
    stale: bool


def fill_sheet(
    path: Path, students: Iterable[StudentResult], course: Course, *, column: str | None = None
) -> Filled:
    """Only final totals are written. Every other cell keeps what it had."""
    layout = find_layout(read_grid(path))
    if layout is None or layout.platform is None:
        raise UserError(
            f"{path} is neither a Canvas gradebook (with the columns Student, ID and Section) nor a Moodle "
            "grading worksheet (with cells like 'Participant 123'). Download one of those, or use grades.csv."
        )
    grades = {student.id: _grade(student) for student in students}
    id_column = layout.choose_id_column(grades)
    listed = layout.students(id_column)
    _require_distinct(layout, listed)
    pairs = pair_ids((listed_id for listed_id, _ in listed), grades)
    if not pairs:
        raise UserError(
            f"{path} lists none of the graded students, whose ids look like {next(iter(grades), '')!r}. "
            "Download the sheet from the same assignment as the submissions."
        )
    target = find_grade_column(layout, [row for _, row in listed], course, column)

    _repair(layout)
    notes = list(_sheet_notes(layout, id_column, target, course))
    written = 0
    for listed_id, row in listed:
        grade, held = grades[pairs[listed_id]] if listed_id in pairs else None, row[target.index]
        who = _who(listed_id, layout.name(row))
        if why_not := _obstacle(grade, row, target):
            notes.append(f"{who} {f'keeps the grade {held}' if held else 'is left blank'}: {why_not}")
        elif grade and grade.score is not None:
            row.cells[target.index] = points(grade.score)
            written += 1
            if held and number(held) != round(grade.score, 2):
                notes.append(f"{who} had {held} in the sheet, and now has {points(grade.score)}.")
            if grade.stale:
                notes.append(f"{who} has an override from before the submission changed. It was counted.")
            if layout.platform == "Moodle" and target.maximum and grade.score > target.maximum:
                notes.append(f"{who} has more than the sheet's maximum, so Moodle will skip this grade.")
    placed = set(pairs.values())
    notes += [
        f"{_who(student_id, grade.name)} is in the results but not in the sheet."
        for student_id, grade in grades.items()
        if student_id not in placed
    ]
    # Both platforms read commas and semicolons. With semicolons, other cells may have decimal commas.
    text = layout.grid.write([layout.header, *layout.rows], ";" if layout.grid.separator == ";" else ",")
    heading = one_line(layout.header[target.index])
    return Filled(text, layout.platform, heading, written, tuple(one_line(note, 400) for note in notes))


def _grade(student: StudentResult) -> _Grade:
    overrides = [student.override] if student.override else [result.override for result in student.exercises]
    stale = any(override and override.stale for override in overrides)
    if student.score is None:
        return _Grade(student.name, None, f"not graded. {student.reason}", stale)
    if student.provisional:
        undecided = ", ".join(result.id for result in student.undecided)
        return _Grade(student.name, None, f"the total is provisional until you decide {undecided}.", stale)
    return _Grade(student.name, student.score, "", stale)


def _obstacle(grade: _Grade | None, row: Row, target: GradeColumn) -> str:
    if grade is None:
        return "no submission has this id."
    if row[target.index].upper() == "EX":
        return "excused in Canvas."
    if row.line in target.locked:
        return "Moodle has locked this grade, or its gradebook overrides it."
    return grade.why_not


def _require_distinct(layout: Layout, listed: list[tuple[str, Row]]) -> None:
    """A student may be listed twice, but two students may not share an id."""
    seen: dict[str, Row] = {}
    for listed_id, row in listed:
        first = seen.setdefault(listed_id, row)
        if listed_id and first is not row and layout.name(first) != layout.name(row):
            raise layout.grid.error(
                row,
                f"the id {listed_id!r} is another student's on line {first.line}. Download the sheet again.",
            )


def _repair(layout: Layout) -> None:
    """Undo what a spreadsheet did and the platform would misread: ragged rows, and Canvas's id 1,234 as 1."""
    for row in layout.rows:
        width = len(layout.header.cells)
        row.cells[:] = row.cells[:width] + [""] * (width - len(row.cells))
        if layout.platform == "Canvas" and (tidy := tidy_id(row[layout.id_column])).isdecimal():
            row.cells[layout.id_column] = tidy


def _sheet_notes(layout: Layout, id_column: int, target: GradeColumn, course: Course) -> Iterator[str]:
    if target.maximum is not None and target.maximum != course.max_score:
        yield (
            f"The sheet's maximum is {points(target.maximum)}, the course's {points(course.max_score)}. "
            f"Scores were not scaled: change the maximum in {layout.platform} before you upload."
        )
    if id_column != layout.id_column:
        yield f"Students were matched by the column {layout.header[id_column]!r}."
    if layout.header is not layout.grid.rows[0]:
        yield f"The rows above the header were left out, because {layout.platform} would refuse them."
    if layout.platform == "Moodle" and any(number(row[target.index]) is not None for row in layout.rows):
        yield (
            "The sheet already has grades. If Moodle's preview skips the new ones, tick "
            '"Allow updating records that have been modified more recently" and upload again.'
        )
    if layout.platform == "Moodle" and layout.grid.separator == ";":
        yield "The sheet is separated by semicolons. Choose that separator when you upload it to Moodle."


def _who(student_id: str, name: str) -> str:
    return one_line(f"{name} ({student_id})" if name and student_id else name or student_id, 100)

"""Where a platform's sheet takes the grades."""

import re
from dataclasses import dataclass

from grader.course import Course
from grader.errors import UserError
from grader.sheets.grid import Row, label
from grader.sheets.layouts import Layout, moodle_maximum_column, number

_CANVAS_ASSIGNMENT = re.compile(r"(.*?) ?[(（](\d+)[)）]")
_MOODLE_GRADE = ("grade", "成绩", "成績", "评分", "分数")
_MOODLE_MAXIMUM = ("maximumgrade", "最高分", "最高成绩", "满分")
_MOODLE_SCALE = ("scale", "等级", "量表")
_MOODLE_CHANGEABLE = ("gradecanbechanged", "允许更改成绩")


@dataclass(frozen=True)
class GradeColumn:
    index: int
    maximum: float | None
    locked: frozenset[int] = frozenset()  # lines whose grade the platform will not change


def find_grade_column(layout: Layout, rows: list[Row], course: Course, wanted: str | None) -> GradeColumn:
    return _canvas(layout, course, wanted) if layout.platform == "Canvas" else _moodle(layout, rows, wanted)


def _canvas(layout: Layout, course: Course, wanted: str | None) -> GradeColumn:
    header = layout.header
    assignments = {c: m for c in range(header.width) if (m := _CANVAS_ASSIGNMENT.fullmatch(header[c]))}
    if not assignments:
        raise UserError(
            f"{layout.grid.path} has no assignment's column, such as 'Homework (123)'. "
            "Publish the assignment in Canvas and export the gradebook again."
        )
    names = {label(wanted)} if wanted else {label(course.name), label(course.title)}
    found = [c for c, match in assignments.items() if names & {label(match[part]) for part in (0, 1, 2)}]
    if wanted and len(found) > 1:
        found = [c for c in found if wanted.strip() in assignments[c].group(0, 1)] or found
    if not wanted and len(assignments) == 1:
        found = list(assignments)
    if len(found) != 1:
        raise _choose(layout, wanted, found or list(assignments))
    possible = [row for row in layout.rows if "pointspossible" in row.labels]
    return GradeColumn(found[0], number(possible[0][found[0]]) if possible else None)


def _moodle(layout: Layout, rows: list[Row], wanted: str | None) -> GradeColumn:
    def headed(headings: tuple[str, ...]) -> int | None:
        return next(iter(layout.header.columns(headings)), None)

    maximum = headed(_MOODLE_MAXIMUM) or moodle_maximum_column(rows)
    if maximum is None and headed(_MOODLE_SCALE):
        raise UserError(
            f"{layout.grid.path} is graded on a scale, which takes no points. "
            "Set the assignment's grade type to Point in Moodle and download the worksheet again."
        )
    index = headed((label(wanted),) if wanted else _MOODLE_GRADE)
    if index is None and maximum and not wanted:
        index = maximum - 1
    if index is None or index in (layout.id_column, maximum):
        raise _choose(
            layout, wanted, [c for c in range(layout.header.width) if c not in (layout.id_column, maximum)]
        )
    changeable = headed(_MOODLE_CHANGEABLE) or (maximum and maximum + 1)
    locked = frozenset(row.line for row in rows if changeable and label(row[changeable]) in ("no", "否"))
    return GradeColumn(index, number(rows[0][maximum]) if maximum else None, locked)


def _choose(layout: Layout, wanted: str | None, columns: list[int]) -> UserError:
    problem = (
        f"{wanted!r} does not name one column for grades" if wanted else "cannot tell which column to fill"
    )
    choices = ", ".join(repr(layout.header[column]) for column in columns)
    return UserError(f"{layout.grid.path}: {problem}. Give --column with one of: {choices}.")

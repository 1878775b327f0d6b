"""Which column of a table takes the grades, and what it says they are out of."""

import re
import unicodedata
from dataclasses import dataclass

from grader.course import Course
from grader.errors import UserError
from grader.sheets.grid import Row, label, number, readings, without_brackets
from grader.sheets.layouts import MAXIMUM_HEADINGS, SheetLayout

_CANVAS_ASSIGNMENT = re.compile(r"(.*?) ?[(（](\d+)[)）]")
_GRADE = ("grade", "成绩", "成績", "评分", "分数", "得分", "score", "mark", "points")
_MOODLE_SCALE = ("scale", "等级", "量表")
_MOODLE_CHANGEABLE = ("gradecanbechanged", "允许更改成绩")

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_SAID_MAXIMUM = (
    r"(?:满分|\bmax(?:imum)?\.? ?(?:points|score|grade)?|out of|total pts|points possible)"
    rf"[ :=为]*(?:up to )?{_NUMBER}"
)
_MAXIMUM_IN_HEADING = re.compile(
    "|".join(
        [
            _SAID_MAXIMUM,
            rf"{_NUMBER} ?(?:分(?![数组])|(?:points?|pts?|marks?)\b(?! grade))",
            rf"(?:\D|[^\W\d]\d+)/ ?{_NUMBER}",  # "HW1/10", but not the date 9/10
            rf"[(\[【](?:0 ?[-~–] ?)?{_NUMBER}[)\]】]",
        ]
    )
)
_MAXIMUM_IN_WORDS = {"百分制": 100.0, "(%)": 100.0, "percent": 100.0, "十分制": 10.0, "五分制": 5.0}


@dataclass(frozen=True)
class GradeColumn:
    index: int
    heading: str
    maximum: float | None = None  # as the header states it
    maximum_column: int | None = None  # where each row states it
    changeable_column: int | None = None  # where Moodle says whether it will take a new grade

    def out_of(self, row: Row) -> float | None:
        """The maximum for this row, or None if the sheet states none. Canvas's 0 for extra credit counts as none."""
        stated = None if self.maximum_column is None else number(row[self.maximum_column])
        return stated or self.maximum or None

    def is_locked(self, row: Row) -> bool:
        return self.changeable_column is not None and label(row[self.changeable_column]) in ("no", "否")


def find_grade_columns(
    layouts: list[SheetLayout], course: Course, wanted: str | None
) -> dict[SheetLayout, GradeColumn]:
    """The column of each table that has it. Only in a platform's sheet is it found without being named."""
    found = {}
    for layout in layouts:
        if layout.platform == "Canvas":
            found[layout] = _canvas(layout, course, wanted)
        elif layout.platform == "Moodle":
            found[layout] = _moodle(layout, wanted)
        elif wanted and (column := _named(layout, wanted)):
            found[layout] = column
    if not found:
        raise _choose(layouts[0], wanted, _candidates(layouts[0]))
    return found


def _canvas(layout: SheetLayout, course: Course, wanted: str | None) -> GradeColumn:
    header = layout.header
    assignments = {c: m for c in range(header.width) if (m := _CANVAS_ASSIGNMENT.fullmatch(header[c]))}
    if not assignments:
        raise UserError(
            f"{layout.grid.path} has no assignment's column, such as 'Homework (123)'. "
            "Publish the assignment in Canvas and export the gradebook again."
        )
    if wanted:
        found = [c for c, m in assignments.items() if wanted.strip() in m.group(0, 1)] or [
            c for c, m in assignments.items() if any(_alike(wanted, part) for part in m.group(0, 1, 2))
        ]
    else:
        found = _this_assignment({column: match[1] for column, match in assignments.items()}, course)
    if len(found) != 1:
        raise _choose(layout, wanted, found or list(assignments))
    return GradeColumn(found[0], header[found[0]], _maximum_row(layout, found[0]))


def _this_assignment(titles: dict[int, str], course: Course) -> list[int]:
    """The columns that may be the graded assignment's."""
    if course.titled:
        return [column for column, title in titles.items() if _alike(title, course.title)]
    as_course = [
        c for c, title in titles.items() if _alike(title, course.title) or _alike(title, course.name)
    ]
    if as_course:
        # Every homework that is a part of the course has the course's title, so that tells none from another.
        return as_course if len(course.exercises) == len(course.offered) else []
    return list(titles) if len(titles) == 1 else []


def _moodle(layout: SheetLayout, wanted: str | None) -> GradeColumn:
    def headed(headings: tuple[str, ...]) -> int | None:
        return next(iter(layout.header.columns(headings)), None)

    maximum = layout.moodle_maximum_column
    if maximum is None and headed(_MOODLE_SCALE):
        raise UserError(
            f"{layout.grid.path} is graded on a scale, which takes no points. "
            "Set the assignment's grade type to Point in Moodle and download the worksheet again."
        )
    index = headed((label(wanted),) if wanted else _GRADE)
    if index is None and maximum and not wanted:
        index = maximum - 1
    candidates = [column for column in _candidates(layout) if column != maximum]
    if index is None or index not in candidates:
        raise _choose(layout, wanted, candidates)
    changeable = headed(_MOODLE_CHANGEABLE) or (maximum and maximum + 1)
    return GradeColumn(index, layout.header[index], None, maximum, changeable)


def _named(layout: SheetLayout, wanted: str) -> GradeColumn | None:
    headings = [(column, heading) for column in _candidates(layout) for heading in layout.headings(column)]
    exact = {column: heading for column, heading in headings if _alike(heading, wanted)}
    found = exact or {
        column: heading
        for column, heading in headings
        if label(wanted) in readings(without_brackets(heading)) and _numbers(wanted) <= _numbers(heading)
    }
    if len(found) > 1:
        raise _choose(layout, wanted, list(found))
    if not found:
        return None
    [(column, heading)] = found.items()
    maximum = _maximum_row(layout, column) or _stated_maximum(layout, column)
    # The maximum's column is the next one, as in Gradescope's files, or the table's only one.
    maxima = layout.header.columns((*MAXIMUM_HEADINGS, *(label(heading) + word for word in MAXIMUM_HEADINGS)))
    beside = column + 1 if column + 1 in maxima else maxima[0] if len(maxima) == 1 else None
    return GradeColumn(column, heading, maximum, None if maximum else beside)


def _maximum_row(layout: SheetLayout, column: int) -> float | None:
    """The maximum in a row such as Canvas's "Points Possible". 最高分 in a row is the class's best score."""
    rows = [
        row
        for row in layout.rows
        if label(row[row.filled[0]]) in ("pointspossible", "满分", "maxpoints", "outof")
    ]
    return number(rows[0][column]) if rows else None


def _stated_maximum(layout: SheetLayout, column: int) -> float | None:
    """The maximum in the column's heading or, if that is only "Grade" or the like, in the sheet's title."""
    texts = [(_MAXIMUM_IN_HEADING, heading) for heading in layout.headings(column)]
    if column in layout.header.columns(_GRADE):
        titles = [row for row in layout.grid.rows if row.line < layout.header.line]
        texts += [(re.compile(_SAID_MAXIMUM), " ".join(row.cells)) for row in reversed(titles)]
    for pattern, text in texts:
        text = unicodedata.normalize("NFKC", text).casefold()
        if match := pattern.search(text):
            return number(next(filter(None, match.groups())))
        for words, maximum in _MAXIMUM_IN_WORDS.items():
            if words in text:
                return maximum
    return None


def _candidates(layout: SheetLayout) -> list[int]:
    who = {*layout.id_columns, *layout.name_columns, layout.group_column}
    width = max(row.width for row in (layout.header, *layout.more_headers))
    return [column for column in range(width) if column not in who and layout.headings(column)]


def _own_heading(layout: SheetLayout, column: int) -> str:
    """The lowest of the headings over a column, which is the one that tells it from its neighbours."""
    return next((h for h in reversed(layout.headings(column)) if number(h) is None), layout.header[column])


def _alike(first: str, second: str) -> bool:
    """Whether two titles differ only in case and spacing. Homework 1.1 is not Homework 11."""
    return label(first) == label(second) and _numbers(first) == _numbers(second)


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", unicodedata.normalize("NFKC", text)))


def _choose(layout: SheetLayout, wanted: str | None, columns: list[int]) -> UserError:
    if not columns:
        return UserError(f"{layout.grid.path} has no column for grades. Add a heading for one.")
    problem = (
        f"{wanted!r} does not name one column for grades" if wanted else "cannot tell which column to fill"
    )
    choices = [repr(_own_heading(layout, column)) for column in columns]
    if len(set(choices)) < len(choices) and wanted:
        return UserError(f"{layout.grid.path}: {problem}. Its columns are {', '.join(choices)}: rename one.")
    return UserError(f"{layout.grid.path}: {problem}. Give --column with one of: {', '.join(choices)}.")

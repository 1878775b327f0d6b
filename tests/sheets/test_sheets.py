"""Filling in grade sheets: Canvas's, Moodle's and any other."""

import csv
import io
import re
from dataclasses import replace

import openpyxl
import pytest
from charset_normalizer import from_bytes
from openpyxl.styles import Font
from sheet_files import CANVAS, MOODLE_HEADERS, OLD_WORKBOOK, ROSTER, SAVED, edited, moodle, save, workbook

from grader.course import load_course
from grader.errors import UserError
from grader.grades import Adjustment, StudentResult
from grader.results import ExerciseResult, Override
from grader.sheets import fill_sheet, read_roster

__all__ = ["save"]
PLAIN = [
    ["学号/工号", "学生姓名", "班级", "分数", "作业批语"],
    *(
        [number, name, "a", "", ""]
        for number, name in [("101", "Ada Example"), ("102", "张三"), ("1103", "张三")]
    ),
]


def scored(student_id, score, name=""):
    return StudentResult(
        student_id, 100, (ExerciseResult("mean.batch_mean", "failed", score, 100),), name=name
    )


CLASS = [scored("101", 97.5), scored("102", 0), scored("1103", 60)]


def fill(path, students=CLASS, column=None, course=None):
    return fill_sheet(path, iter(students), course or load_course(), column=column)


def cells(filled):
    if filled.suffix == ".xlsx":
        rows = openpyxl.load_workbook(io.BytesIO(filled.data)).worksheets[0].values
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    encodings = ["utf_8", "gb18030", "utf_16", "utf_16_le"]
    text = str(from_bytes(filled.data, cp_isolation=encodings, threshold=1).best()).removeprefix("sep=;\n")
    separator = max(",;\t", key=text.splitlines()[0].count)
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def grades(filled):
    rows = [[cell.strip() for cell in row] for row in cells(filled)]
    column = next(row for row in rows if filled.column in row).index(filled.column)
    return [row[column] for row in rows if re.search("Ada|张三", "".join(row))][:3]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("rows", [CANVAS, *map(moodle, MOODLE_HEADERS)], ids=["Canvas", *MOODLE_HEADERS])
def test_a_sheet_gets_the_same_grades_however_it_was_saved(save, rows, saved):
    assert grades(fill(save(SAVED[saved](rows)))) == ["97.5", "0", "60"]


@pytest.mark.parametrize(("rows", "first", "column"), [(CANVAS, 3, 6), (moodle(), 1, 3)])
def test_nothing_but_the_grades_changes(save, rows, first, column):
    filled = fill(save(SAVED["Excel's UTF-8"](rows)))
    for row, grade in enumerate(["97.5", "0", "60"], first):
        rows = edited(rows, row, column, grade)
    assert filled.data.decode() == SAVED["Excel's UTF-8"](rows)
    assert (filled.written, filled.notes) == (3, ())


def test_what_is_not_final_is_left_untouched_and_reported(save):
    undecided = (ExerciseResult("mean.batch_mean", "undecided", None, 2),)
    students = [StudentResult("101", 100, reason="Two copies."), StudentResult("102", 100, undecided)]
    filled = fill(save(edited(CANVAS, 4, 6, "55")), [*students, scored("999\x1b[2J", 1)])
    assert grades(filled) == ["", "55", ""]
    assert filled.notes == (
        "101 (Example, Ada) is left blank: not graded. Two copies.",
        "102 (张三) keeps 55: the total is provisional until you decide mean.batch_mean.",
        "1103 (张三) is left blank: no submission has this id.",
        r"999\x1b[2J is in the results but not in the sheet.",
    )


def test_an_override_settles_a_student_who_was_not_graded_until_it_is_stale(save):
    student = StudentResult("101", 100, reason="A PDF.", override=Override(80, "By hand"))
    assert grades(fill(save(CANVAS), [student]))[0] == "80"
    filled = fill(save(CANVAS), [replace(student, override=Override(80, "By hand", stale=True))])
    assert grades(filled)[0] == ""
    assert "provisional" in filled.notes[0]


@pytest.mark.parametrize(
    ("rows", "grade", "note"),
    [
        (edited(CANVAS, 3, 6, "EX"), "EX", "excused"),
        (edited(moodle(), 1, 5, "No"), "", "locked"),
    ],
)
def test_what_the_sheet_already_says_is_respected_or_reported(save, rows, grade, note):
    filled = fill(save(rows))
    assert grades(filled)[0] == grade
    assert note in " ".join(filled.notes)


@pytest.mark.parametrize("mangled", ["1103.0", "1,103", "'1103"])
def test_a_reformatted_canvas_id_is_matched_and_restored(save, mangled):
    assert fill(save(edited(CANVAS, 5, 1, mangled))).data == fill(save(CANVAS)).data


def test_folders_named_by_student_number_are_matched_by_that_column(save):
    filled = fill(save(edited(CANVAS, 3, 2, "12")), [scored("0012", 1), scored("0014", 3)])
    assert grades(filled) == ["1", "", "3"]
    assert "SIS User ID" in filled.notes[0]


@pytest.mark.parametrize("column", ["quiz", "11", "Quiz (11)"])
def test_a_canvas_column_is_named_by_title_or_number(save, column):
    assert fill(save(edited(CANVAS, 2, 5, "100")), column=column).column == "Quiz (11)"


@pytest.mark.parametrize(
    ("rows", "column", "cause"),
    [
        (ROSTER, None, "no column for grades"),
        (PLAIN, None, "--column with one of: '班级', '分数'"),
        (PLAIN, "学生姓名", "--column"),
        ([["a", "b", "HW"], ["101", "102", ""]], "HW", "which column holds the ids"),
        (edited(CANVAS, 0, 6, "Homework (12)"), None, r"--column.*'Quiz \(11\)', 'Homework \(12\)'"),
        (CANVAS, "Final Score", "--column"),
        (moodle(), "Identifier", "--column"),
        (edited(CANVAS, 3, 1, "1.01E+02"), None, "line 4.*as text"),
        (edited(CANVAS, 4, 1, "101"), None, "line 5.*another student's on line 4"),
        ([CANVAS[0], ["Other, Example", "5"]], None, "none of the graded students"),
        (edited(edited(moodle(), 0, 4, "Scale"), 1, 4, "Fail\nPass"), None, "scale"),
    ],
)
def test_a_sheet_that_cannot_be_filled_is_refused_with_the_cause(save, rows, column, cause):
    with pytest.raises(UserError, match=cause):
        fill(save(rows), column=column)


@pytest.mark.parametrize("saved", SAVED)
def test_any_table_with_ids_is_filled_however_it_was_saved(save, saved):
    filled = fill(save(SAVED[saved](PLAIN)), column="分数")
    assert (grades(filled), filled.written, filled.platform) == (["97.5", "0", "60"], 3, None)


@pytest.mark.parametrize(
    "saved", ["GBK", "Unicode text", "Excel's UTF-8", "separator hint", "title", "empty rows", "total"]
)
def test_a_table_keeps_its_encoding_separator_and_other_rows(save, saved):
    expected = edited(edited(edited(PLAIN, 1, 3, "97.5"), 2, 3, "0"), 3, 3, "60")
    assert fill(save(SAVED[saved](PLAIN)), column="分数").data == save(SAVED[saved](expected)).read_bytes()


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("id,hw,id,hw\n101,,1103\n102,,,\n", "HW", "id,hw,id,hw\n101,97.5,1103,60\n102,0,,\n"),
        ("Nr;Matrikel;Test;Blatt\n1;101;7,5;\n", "Blatt", "Nr;Matrikel;Test;Blatt\n1;101;7,5;97,5\n"),
        ("学号,平时,\n,作业1,作业2\n101,5,\n", "作业2", "学号,平时,\n,作业1,作业2\n101,5,97.5\n"),
        ("id,HW 1.1,HW 11\n101,,\n", "hw11", "id,HW 1.1,HW 11\n101,,97.5\n"),
        ("学号,分数（满分100）\n101,-\n102,缓考\n", "分数", "学号,分数（满分100）\n101,97.5\n102,缓考\n"),
        ("OrgDefinedId,due 9/10\n#101,\n", "due 9/10", "OrgDefinedId,due 9/10\n#101,97.5\n"),
    ],
)
def test_tables_of_other_shapes(save, text, column, expected):
    assert fill(save(text), column=column).data.decode() == expected


def test_a_workbook_keeps_its_styles_formulas_and_other_sheets(save):
    def style(book):
        sheet = book.worksheets[0]
        sheet.merge_cells("A1:D1")
        sheet["C3"].font, sheet["C3"].number_format = Font(bold=True), "0.0"
        sheet.column_dimensions["B"].width = 33

    first = [["成绩单"], ["学号", "姓名", "分数", "总评"], [101, "示例一", None, "=C3*0.3"]]
    path = save(workbook(first, [["分数", "学号"], [None, "102"]], [["说明"]], edit=style), "成绩.xlsx")
    filled = fill(path, column="分数")
    one, two, three = openpyxl.load_workbook(io.BytesIO(filled.data)).worksheets
    assert [cell.value for cell in one[3]] == [101, "示例一", 97.5, "=C3*0.3"]
    assert (one["C3"].font.bold, one["C3"].number_format, one.column_dimensions["B"].width) == (
        True,
        "0.0",
        33,
    )
    assert (str(one.merged_cells), two["A2"].value, three["A1"].value) == ("A1:D1", 0, "说明")
    with pytest.raises(UserError, match="D3 holds a formula"):
        fill(path, column="总评")


def test_an_old_workbook_becomes_a_new_one_and_says_so():
    filled = fill(OLD_WORKBOOK, [scored("2023010101", 71), scored("0012", 8.5)], column="成绩")
    assert cells(filled)[2:] == [["2023010101", "示例一", "71", "=1+1"], ["0012", "示例二", "8.5", ""]]
    assert openpyxl.load_workbook(io.BytesIO(filled.data)).active["D3"].data_type == "s"
    assert "cannot be written" in filled.notes[0]


def test_one_merged_cell_does_not_take_two_grades(save):
    rows = [["id", "grade"], [101], [102, None, "x"]]
    path = save(workbook(rows, edit=lambda book: book.active.merge_cells("B2:B3")))
    with pytest.raises(UserError, match="merged"):
        fill(path, column="grade")
    assert cells(fill(path, [scored("101", 5), scored("102", 5)], column="grade"))[1][:2] == ["101", "5"]


TEN_POINT_HEADINGS = [
    *("作业（满分10）", "作业(10分)", "作业（十分制）", "HW1 (10 pts)", "HW1 /10", "HW1/10", "HW out of 10"),
    *("HW (max. 10)", "HW (10)", "HW [0-10]", "HW 1 [Total Pts: 10 Score] |345"),
    "HW 1 Points Grade <Numeric MaxPoints:10 Weight:5>",
]


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        (CANVAS, "Quiz"),
        (edited(moodle(), 1, 4, "10.00"), None),
        ([[cell.replace("100,00", "10,00") for cell in row] for row in moodle("de")], None),
        *(([["id", heading], ["101", ""]], heading) for heading in TEN_POINT_HEADINGS),
        ([["id", "HW"], ["满分", "10"], ["101", ""]], "HW"),
        ([["id", "HW", "HW - Max Points", "Quiz", "Quiz - Max Points"], ["101", "", "10", "", "100"]], "HW"),
        ([["作业一", "满分：10"], ["学号", "成绩"], ["101", ""]], "成绩"),
    ],
)
def test_a_column_with_another_maximum_takes_only_scaled_grades(save, rows, column):
    with pytest.raises(UserError, match=r"is out of 10, and these grades are out of 100.*out_of = 10 "):
        fill(save(rows), [scored("101", 71)], column)
    scaled = replace(scored("101", 71), max_score=10, scaled_from=100)
    assert any("7.1" in row for row in cells(fill(save(rows), [scaled], column)))


def test_week_two_does_not_fill_week_ones_column(save):
    whole = load_course(settings=save("", "settings.toml"))
    week = load_course(settings=save('exercises = ["mean"]', "settings.toml"))
    titled = load_course(settings=save('title = "Homework 2"\nexercises = ["mean"]', "settings.toml"))
    week_one = edited(CANVAS, 0, 6, f"{whole.title} (12)")
    alone = [[*row[:5], *row[6:]] for row in week_one]
    assert fill(save(week_one), course=whole).written == 3
    for rows, course in [(week_one, week), (alone, week), (week_one, titled), (alone, titled)]:
        with pytest.raises(UserError, match="cannot tell which column"):
            fill(save(rows), course=course)
    both = [
        [*row, extra] for row, extra in zip(week_one, ["homework 2 (13)", "", "100", "", "", ""], strict=True)
    ]
    assert fill(save(both), course=titled).column == "homework 2 (13)"


@pytest.mark.parametrize(
    ("rows", "row", "index", "column", "note"),
    [
        (CANVAS, 3, 6, "Lecture 6", "had 50.00 in the sheet"),
        (moodle(), 1, 3, "Grade", "Allow updating records"),
    ],
)
def test_other_grades_are_replaced_only_in_a_column_that_was_named(save, rows, row, index, column, note):
    assert fill(save(edited(rows, row, index, "97.50"))).written == 3
    path = save(edited(rows, row, index, "50.00"))
    with pytest.raises(UserError, match=r"already has other grades, such as 50\.00.*--column"):
        fill(path)
    filled = fill(path, column=column)
    assert grades(filled)[0] == "97.5"
    assert note in " ".join(filled.notes)


def test_a_bonus_that_moodle_will_skip_is_pointed_out(save):
    student = replace(scored("101", 99), adjustments=(Adjustment("add", 5, "Bonus"),))
    assert "Moodle will skip" in fill(save(moodle()), [student]).notes[0]


def with_groups(language, heading):
    groups = [heading, "Team: A_1", "Falcons", "Team: A_1"]
    return [[*row[:3], group, *row[3:]] for row, group in zip(moodle(language), groups, strict=True)]


@pytest.mark.parametrize(("language", "heading"), [("en", "Group"), ("zh", "小组"), ("de", "Arbeitskreis")])
def test_a_teams_grade_goes_to_its_members_and_not_to_whoever_has_its_number(save, language, heading):
    teams = [scored("102", 80, "Team A 1"), scored("101", 30, "Falcons")]
    assert grades(fill(save(with_groups(language, heading)), teams)) == ["80", "30", "80"]


@pytest.mark.parametrize(
    ("rows", "students", "cause"),
    [
        (moodle(), [scored("101", 30, "Falcons")], "101 is 'Ada Example'.*'Falcons'"),
        (with_groups("en", "Group"), [scored("101", 30, "Renamed")], "101 is 'Ada Example'"),
        (
            with_groups("en", "Group"),
            [scored("7", 30, "Falcons"), scored("8", 9, "falcons")],
            "more than one",
        ),
        (
            with_groups("en", "Group"),
            [scored("7", 30, "Falcons"), scored("102", 9, "张三")],
            "one grade alone",
        ),
    ],
)
def test_a_team_that_cannot_be_placed_is_refused(save, rows, students, cause):
    with pytest.raises(UserError, match=cause):
        fill(save(rows), students)


def test_a_team_worksheet_as_a_roster_gives_the_groups(save):
    roster = read_roster(save(with_groups("en", "Group")))
    assert roster.groups == {"101": "Team: A_1", "102": "Falcons", "1103": "Team: A_1"}

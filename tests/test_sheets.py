"""Rosters and platforms' grade sheets, as spreadsheets and people save them."""

import csv
import io
import re

import pytest

from grader.course import load_course
from grader.errors import UserError
from grader.results import ExerciseResult, Override, StudentResult
from grader.sheets import fill_sheet, match_roster, read_roster

ROSTER = [["id", "name"], ["0012", "Example, Ada"], ["202100000345", "张三"], ["bob", "Bob Sample"]]
NAMES = dict(ROSTER[1:])

CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz (11)", "Lecture 6 (12)", "Final Score"],
    ["", "", "", "", "", "", "Manual Posting", ""],
    ["    Points Possible", "", "", "", "", "10.00", "100.00", "(read only)"],
    ["Example, Ada", "101", "0012", "ada", "A", "9.50", "", "95.00"],
    ["张三", "102", "0013", "zs1", "A", "8.00", "", "80.00"],
    ["张三", "1103", "0014", "zs2", "B", "", "", ""],
]
MOODLE_HEADERS = {
    "en": "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade),Text",
    "zh": "标识符,全名,状态,成绩,最高分,允许更改成绩,上次修改（评分）,在线文本",
    "de": "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,Geändert,Text",
}
MOODLE_WORDS = {
    "en": ("Participant ", "100.00", "Yes"),
    "zh": ("参与人", "100.00", "是"),
    "de": ("Teilnehmer/in", "100,00", "Ja"),
}


def moodle(language="en"):
    participant, maximum, yes = MOODLE_WORDS[language]
    return [MOODLE_HEADERS[language].split(",")] + [
        [f"{participant}{number}", name, "Submitted", "", maximum, yes, "-", 'An essay,\n"quoted"; long']
        for number, name in [(101, "Ada Example"), (102, "张三"), (1103, "张三")]
    ]


def as_csv(rows, **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def cells(text):
    separator = ";" if ";" in text.partition("\n")[0] else ","
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff"), newline=""), delimiter=separator))


def edited(rows, row, column, value):
    rows = [list(cells) for cells in rows]
    rows[row][column] = value
    return rows


SAVED = {
    "clean": as_csv,
    "Excel's UTF-8": lambda rows: "\ufeff" + as_csv(rows, lineterminator="\r\n"),
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "separator hint": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "old Mac": lambda rows: as_csv(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title": lambda rows: as_csv([["Class of 2026, autumn"], [], *rows]),
    "empty rows": lambda rows: as_csv([line for row in rows for line in (row, [], [""] * len(row))]),
    "empty columns": lambda rows: as_csv([[*row, "", ""] for row in rows]),
    "upper case": lambda rows: as_csv([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "padded": lambda rows: as_csv([[f"\u00a0{cell} " for cell in row] for row in rows]),
    "pasted twice": lambda rows: as_csv(rows + rows),
    "total": lambda rows: as_csv([*rows, ["Total"]]),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="sheet.csv"):
        content = as_csv(content) if isinstance(content, list) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def scored(student_id, score):
    return StudentResult(student_id, 100, (ExerciseResult("mean.batch_mean", "failed", score, 100),))


CLASS = [scored("101", 97.5), scored("102", 0), scored("1103", 60)]


def fill(path, students=CLASS, column=None):
    return fill_sheet(path, iter(students), load_course(), column=column)


def grades(filled):
    header, *rows = cells(filled.text)
    column = [heading.strip() for heading in header].index(filled.column)
    return [row[column].strip() for row in rows if re.search("Ada|张三", "".join(row))][:3]


@pytest.mark.parametrize("saved", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(save, saved):
    assert read_roster(save(SAVED[saved](ROSTER))) == NAMES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ada\n\n# absent\nBob Sample\n", {"ada": "", "Bob Sample": ""}),
        ("2021001 张三\n2021002\u3000李四\n", {"2021001": "张三", "2021002": "李四"}),
        ("ada;Example, Ada\nbob;Sample, Bob\n", {"ada": "Example, Ada", "bob": "Sample, Bob"}),
        ("ada;;\nbob;;\n", {"ada": "", "bob": ""}),
        ("一班名单\n序号，姓名，学号\n1，张三，2021001\n合计：1人\n", {"2021001": "张三"}),
        ("学号,姓名\n\t007,张三\n", {"007": "张三"}),
        ("Last Name,First Name,Student-ID\nExample,Ada,7\n张,三,8\n", {"7": "Ada Example", "8": "张三"}),
        ('id, name\n7, "Example, Ada"\n', {"7": "Example, Ada"}),
        ("""id\n12.0\n'013\n="014"\n"1,500"\n""", {"12": "", "013": "", "014": "", "1500": ""}),
        ("#,name,id\n#N/A,Total Example,7\n", {"7": "Total Example"}),
        ("id,name\ns001,Ada\ns002,Bob\n", {"s001": "Ada", "s002": "Bob"}),
    ],
)
def test_rosters_that_people_type(save, text, expected):
    assert read_roster(save(text)) == expected


@pytest.mark.parametrize("rows", [[*CANVAS, ["Student, Test", "9"]], *map(moodle, MOODLE_HEADERS)])
def test_a_platforms_sheet_is_a_roster(save, rows):
    roster = read_roster(save(rows))
    assert list(roster) == ["101", "102", "1103"]
    assert roster["102"] == "张三"


def test_the_submissions_choose_among_columns_of_ids(save):
    path = save("Username,Student ID,Name\nada,7,Ada Example\nbob,8,Bob Sample\n")
    assert list(read_roster(path)) == ["7", "8"]
    assert list(read_roster(path, ["ADA"])) == ["ada", "bob"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("id,name\n", "lists no student"),
        ("学号,姓名\n1,张三\n".encode("gbk"), "not UTF-8.*CSV UTF-8"),
        ("id\nada\n".encode("utf-16"), "not UTF-8.*CSV UTF-8"),
        ("id\nada\n".encode("utf-16-le"), "not UTF-8.*CSV UTF-8"),
        ("id,name\n2.021E+11,Ada\n", r"line 2.*2\.021E\+11.*as text"),
        ("id,name\n#N/A,Ada\n", "line 2.*#N/A"),
        ("id,name\n7,Ada\n7,Bob\n", "line 3.*'Ada' and to 'Bob'"),
        ("id,name\n7,Ada\n,Bob\n", "line 3.*'Bob' has no id"),
        ("name,id\nExample, Ada,7\n", "line 2.*more cells"),
        ('id,name\n7,"Ada\n8,Bob\n', "line 2.*quote"),
        ("Matrikel,Vorname\n7,Ada\n8,Bob\n", "line 1.*header"),
        ("Class of 2026\ns1\ns2\n", "line 1.*header"),
        ("Ada,7\nBob,8\n", "line 1.*which column"),
        ("姓名\n张三\n", "line 1.*header"),
    ],
)
def test_a_roster_that_cannot_be_trusted_is_refused_with_the_cause(save, content, cause):
    with pytest.raises(UserError, match=cause):
        read_roster(save(content))


def test_a_workbook_or_a_missing_file_is_named_as_such(save, tmp_path):
    with pytest.raises(UserError, match=r"workbook.*CSV UTF-8"):
        read_roster(save(b"PK\x03\x04", "class.XLSX"))
    with pytest.raises(UserError, match="Cannot read"):
        read_roster(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("listed", "submitted", "expected"),
    [
        (["12", "ADA", "absent"], ["0012", "ada"], ["0012", "ada", "absent"]),
        (["12"], ["012", "0012"], ["12"]),
        (["12", "012"], ["0012"], ["12", "012"]),
        (["Ada", "ada"], ["ada"], ["Ada", "ada"]),
    ],
)
def test_ids_are_respelled_only_where_one_reading_is_possible(listed, submitted, expected):
    assert list(match_roster(dict.fromkeys(listed, ""), submitted)) == expected


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("rows", [CANVAS, *map(moodle, MOODLE_HEADERS)], ids=["Canvas", *MOODLE_HEADERS])
def test_a_sheet_gets_the_same_grades_however_it_was_saved(save, rows, saved):
    assert grades(fill(save(SAVED[saved](rows)))) == ["97.5", "0", "60"]


@pytest.mark.parametrize(("rows", "first", "column"), [(CANVAS, 3, 6), (moodle(), 1, 3)])
def test_nothing_but_the_grades_changes(save, rows, first, column):
    filled = fill(save(SAVED["Excel's UTF-8"](rows)))
    for row, grade in enumerate(["97.5", "0", "60"], first):
        rows = edited(rows, row, column, grade)
    assert filled.text == SAVED["Excel's UTF-8"](rows)
    assert (filled.written, filled.notes) == (3, ())


def test_what_is_not_final_is_left_untouched_and_reported(save):
    undecided = (ExerciseResult("mean.batch_mean", "undecided", None, 2),)
    students = [StudentResult("101", 100, reason="Two copies."), StudentResult("102", 100, undecided)]
    filled = fill(save(edited(CANVAS, 4, 6, "55")), [*students, scored("999\x1b[2J", 1)])
    assert grades(filled) == ["", "55", ""]
    assert filled.notes == (
        "Example, Ada (101) is left blank: not graded. Two copies.",
        "张三 (102) keeps the grade 55: the total is provisional until you decide mean.batch_mean.",
        "张三 (1103) is left blank: no submission has this id.",
        r"999\x1b[2J is in the results but not in the sheet.",
    )


def test_an_override_settles_a_student_who_was_not_graded(save):
    student = StudentResult("101", 100, reason="A PDF.", override=Override(80, "By hand", stale=True))
    filled = fill(save(CANVAS), [student])
    assert grades(filled)[0] == "80"
    assert "before the submission changed" in filled.notes[0]


@pytest.mark.parametrize(
    ("rows", "grade", "note"),
    [
        (edited(CANVAS, 3, 6, "EX"), "EX", "excused"),
        (edited(CANVAS, 3, 6, "50.00"), "97.5", "had 50.00 in the sheet"),
        (edited(CANVAS, 2, 6, "10.00"), "97.5", "maximum is 10, the course's 100"),
        (edited(moodle(), 1, 3, "50.00"), "97.5", "Allow updating records"),
        (edited(moodle(), 1, 5, "No"), "", "locked"),
        (edited(moodle(), 1, 4, "10.00"), "97.5", "Moodle will skip"),
    ],
)
def test_what_the_sheet_already_says_is_respected_or_reported(save, rows, grade, note):
    filled = fill(save(rows))
    assert grades(filled)[0] == grade
    assert note in " ".join(filled.notes)


@pytest.mark.parametrize("mangled", ["1103.0", "1,103", "'1103"])
def test_a_reformatted_canvas_id_is_matched_and_restored(save, mangled):
    assert fill(save(edited(CANVAS, 5, 1, mangled))).text == fill(save(CANVAS)).text


def test_folders_named_by_student_number_are_matched_by_that_column(save):
    filled = fill(save(edited(CANVAS, 3, 2, "12")), [scored("0012", 1), scored("0014", 3)])
    assert grades(filled) == ["1", "", "3"]
    assert "SIS User ID" in filled.notes[0]


@pytest.mark.parametrize("column", ["quiz", "11", "Quiz (11)"])
def test_a_canvas_column_is_named_by_title_or_number(save, column):
    assert fill(save(CANVAS), column=column).column == "Quiz (11)"


@pytest.mark.parametrize(
    ("rows", "column", "cause"),
    [
        (ROSTER, None, "neither a Canvas"),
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

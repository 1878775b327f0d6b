"""Rosters and assistants' tables, as registrars, spreadsheets and people save them."""

import re
import zipfile
from datetime import datetime

import pytest
from sheet_files import CANVAS, MOODLE_HEADERS, NAMES, OLD_WORKBOOK, ROSTER, SAVED, moodle, save, workbook

from grader.errors import UserError
from grader.sheets import match_roster, read_roster, read_table

__all__ = ["save"]
FOUR = {"1001": "示例一", "1002": "示例二", "1003": "示例三", "1004": "示例四"}
COLUMNS = {"exercise": ["练习"], "add": ["加分"], "scale": [], "reason": ["原因"]}


@pytest.mark.parametrize("saved", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(save, saved):
    assert read_roster(save(SAVED[saved](ROSTER))).names == NAMES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ada\n\n# absent\nBob Sample\n", {"ada": "", "Bob Sample": ""}),
        ("2021001 张三\n2021002\u3000李四\n", {"2021001": "张三", "2021002": "李四"}),
        ("ada;Example, Ada\nbob;Sample, Bob\n", {"ada": "Example, Ada", "bob": "Sample, Bob"}),
        ("Class of 2026\ns1\ns2\n", {"s1": "", "s2": ""}),
        ("1001,Иван\n1002,Määttä\n", {"1001": "Иван", "1002": "Määttä"}),
        ("name,id\nMean,7\nTotal,1\n", {"7": "Mean"}),
        (
            "Class,ID,Name,Grade,Credits,Kind\nClass 1,7,Ada,,3,core\nClass 1,8,Bob,,3,core\n",
            {"7": "Ada", "8": "Bob"},
        ),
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
    assert read_roster(save(text)).names == expected


@pytest.mark.parametrize("rows", [[*CANVAS, ["Student, Test", "9"]], *map(moodle, MOODLE_HEADERS)])
def test_a_platforms_sheet_is_a_roster(save, rows):
    roster = read_roster(save(rows)).names
    assert list(roster) == ["101", "102", "1103"]
    assert roster["102"] == "张三"


def test_the_submissions_choose_among_columns_of_ids(save):
    path = save("Username,Student ID,Name\nada,7,Ada Example\nbob,8,Bob Sample\n")
    assert list(read_roster(path).names) == ["7", "8"]
    assert list(read_roster(path, ["ADA"]).names) == ["ada", "bob"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (bytes(range(256)), "neither a workbook nor text"),
        ("<html><table><tr><td>学号</td></tr></table></html>", "web page.*Save As"),
        (b"PK\x03\x04", "damaged, has a password"),
        (workbook([]), "is empty"),
        (workbook([["id"], [110101200001011234]]), "'1班', row 2.*as text"),
        (workbook([["id", "name"], ["#N/A", "Ada"]]), "row 2.*#N/A"),
        (
            workbook([["id"], [7]], edit=lambda book: book.active.cell(200_000, 20, "x")),
            "more than 2,000,000",
        ),
        ("id,group\n7,A\n7,B\n", "line 3.*groups 'A' and 'B'"),
        ("id,name\n", "lists no student"),
        ("id,name\n2.021E+11,Ada\n", r"line 2.*2\.021E\+11.*as text"),
        ("id,name\n#N/A,Ada\n", "line 2.*#N/A"),
        ("id,name\n7,Ada\n7,Bob\n", "line 3.*'Ada' and to 'Bob'"),
        ("id,name\n7,Ada\n,Bob\n", "line 3.*'Bob' has no id"),
        ("name,id\nExample, Ada,7\n", "line 2.*more cells"),
        ('id,name\n7,"Ada\n8,Bob\n', "line 2.*quote"),
        ("Matrikel,Vorname\n7,Ada\n8,Bob\n", "line 1.*header"),
        ("s1001,s1003\ns1002,s1004\n", "line 1.*which column"),
        ("学号,姓名,Student ID,Name\n1001,甲,1003,丙\n", "two lists side by side"),
        ("Ada,7\nBob,8\n", "line 1.*which column"),
        ("姓名\n张三\n", "line 1.*header"),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str) else "bytes",
)
def test_a_roster_that_cannot_be_trusted_is_refused_with_the_cause(save, content, cause):
    with pytest.raises(UserError, match=cause):
        read_roster(save(content))


def test_a_missing_file_is_named_as_such(tmp_path):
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


@pytest.mark.parametrize("name", ["钱平", "肖喆", "李玥", "王昊", "武超轩", "阿依古丽·买买提"])
@pytest.mark.parametrize("header", ["", "id,name\n", "学号,姓名\n"])
@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16"])
def test_the_shortest_chinese_file_is_not_taken_for_another_encoding(save, name, header, encoding):
    assert read_roster(save(f"{header}1001,{name}\n".encode(encoding))).names == {"1001": name}


def test_western_excels_text_is_not_taken_for_chinese(save):
    assert read_roster(save("id;name\n7;Jürgen Müller\n".encode("cp1252"))).names == {"7": "Jürgen Müller"}


def test_a_files_content_says_what_it_is(save):
    assert read_roster(OLD_WORKBOOK).names == {"2023010101": "示例一", "0012": "示例二"}
    assert read_roster(save("学号\t姓名\n7\t示例一\n".encode("gbk"), "名单.xls")).names == {"7": "示例一"}


@pytest.mark.parametrize(
    "text",
    [
        "序号,学号,姓名,序号,学号,姓名\n1,1001,示例一,3,1003,示例三\n2,1002,示例二,4,1004,示例四\n",
        "姓名,学号,,姓名,学号\n示例一,1001,,示例四,1004\n示例二,1002\n示例三,1003,,,\n",
        "no,id,name,id,name,id,name\n1,1001,示例一,1003,示例三,1004,示例四\n2,1002,示例二,,,,\n",
        "学号,姓名,学号2,姓名2\n1001,示例一,1003,示例三\n1002,示例二,1004,示例四\n",
        "序号No.,学号Student ID,姓名Name\n1,1001,示例一\n2,1002,示例二\n3,1003,示例三\n4,1004,示例四\n",
        "学 号（必填）,姓　名\nStudent ID,Name\n1001,示例一\n1002,示例二\n1003,示例三\n1004,示例四\n",
        "一班\n学号,姓名\n1001,示例一\n1002,示例二\n二班\n姓名,序号,学号\n示例三,1,1003\n示例四,2,1004\n",
        "id,name,by\n1001,示例一,email\n1002,示例二,login\nid,name,by\n1003,示例三,\n1004,示例四,\n",
        "Course ID,55\nID,55\nid,name\n1001,示例一\n1002,示例二\n1003,示例三\n1004,示例四\n",
    ],
)
def test_every_block_of_a_sheet_is_read(save, text):
    assert read_roster(save(text)).names == FOUR


@pytest.mark.parametrize(
    "footer",
    [
        *(
            "任课教师签字：,",
            "打印时间：2026-09-01,",
            "任课教师：,某老师",
            "教师签名,日期",
            ",制表人：某老师",
        ),
        *("合计,4", "共4人,", ",共 4 人", "平均分,85", "第1页 共2页,", "Page 1 of 2,", "2026-09-01,"),
        *(
            "Section B,",
            "软件工程2班,",
            "以下空白,",
            "END,",
            "4,",
            "任课教师,某老师",
            "Note: late adds, drops, and audits are missing",
        ),
    ],
)
def test_a_footer_is_no_student_and_is_mentioned(save, footer):
    roster = read_roster(save(f"学号,姓名\n1001,示例一\n1002,示例二\n1003,示例三\n1004,示例四\n{footer}\n"))
    assert roster.names == FOUR
    [note] = roster.notes
    assert "line 6" in note and "was not read as a student" in note


def test_an_odd_id_is_kept_if_it_has_a_name_or_a_submission_and_is_pointed_out_if_not_submitted(save):
    path = save("id,name\n1001,Ada\n1002,Bob\n1003,Cy\n1004,\nauditor,Di\nvisitor,\n")
    roster = read_roster(path, ["visitor"])
    assert list(roster.names) == ["1001", "1002", "1003", "1004", "auditor", "visitor"]
    assert [note.split(": ")[1][:20] for note in roster.notes] == [
        "'1004' has no name, ",
        "'auditor' is unlike ",
    ]


def test_a_student_above_the_header_is_pointed_out(save):
    assert "line 1: '1001' stands above" in read_roster(save("1001,Ada\nid,name\n1002,Bob\n")).notes[0]


def test_all_visible_sheets_are_read_and_each_is_accounted_for(save):
    def hide_last(book):
        book.worksheets[-1].sheet_state = "hidden"

    first = [["学号", "姓名"], [1001, "示例一"], [1002.0, "示例二"]]
    second = [["名单"], [], [None, "姓名", "学号"], [None, "示例三", "1003"], [None, "示例四", 1004]]
    roster = read_roster(save(workbook([["说明"]], first, second, [["学号"], [1005]], edit=hide_last)))
    assert roster.names == FOUR
    for part in ("'1班' has no students", "'4班' is hidden", "'2班' (2 students), '3班' (2 students)"):
        assert part in " ".join(roster.notes)


def test_merged_headings_and_groups(save):
    def merge(book):
        for cells in ("A1:D1", "A2:A3", "B2:B3", "C2:C3", "A4:A5", "A6:A7", "A8:D8"):
            book.active.merge_cells(cells)

    rows = [["点名册"], ["小组", "学号", "姓名", "考勤"], [None, None, None, "第1周"]]
    rows += [[group, *student] for group, student in zip(["甲", None, "乙", None], FOUR.items(), strict=True)]
    roster = read_roster(save(workbook([*rows, ["任课教师：某老师"]], edit=merge)))
    assert roster.names == FOUR
    assert roster.groups == {"1001": "甲", "1002": "甲", "1003": "乙", "1004": "乙"}


@pytest.mark.parametrize("saved", SAVED)
def test_an_assistants_table_reads_the_same_however_it_was_saved(save, saved):
    rows = [
        ["学号", "name", "加分 Add", "scale", "Bonsu"],
        ["12", "张三", "−1,5", "90%", ""],
        ["7", "Bob", "+2", "", "3"],
    ]
    first, second = read_table(save(SAVED[saved](rows)), COLUMNS, ["0012"])[:2]
    assert (first.id, first.number("add"), first.number("scale", percent=True)) == ("0012", -1.5, 0.9)
    assert (second.id, second.number("add"), second.number("scale"), second["reason"]) == ("7", 2, None, "")
    assert (first.unread, list(second.unread.values())) == ({}, ["3"])


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.07, "0%", "7%"),
        (7, '0" %"', "7%"),
        (7, r"0\%", "7%"),
        (7, "0.0_%", "7"),
        ("2026-10-10 00:00:00", "General", "2026-10-10 00:00:00"),
        (datetime(2026, 10, 10, 9, 30), "yyyy/m/d", "2026-10-10 09:30:00"),
        (datetime(2026, 10, 10), "yyyy/m/d h:mm", "2026-10-10 00:00"),
        (datetime(2026, 10, 10), "[$-zh-CN]yyyy/m/d", "2026-10-10"),
    ],
)
@pytest.mark.parametrize("iso_dates", [False, True])
def test_an_assistants_workbook_is_read_as_it_is_shown(save, value, number_format, shown, iso_dates):
    def edit(book):
        book.iso_dates = iso_dates
        book.worksheets[0]["B2"].number_format = number_format

    [entry] = read_table(save(workbook([["id", "add"], [7, value]], edit=edit)), COLUMNS)
    assert entry["add"] == shown


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_so_is_one_that_libreoffice_saved(suffix):
    entries = read_table(OLD_WORKBOOK.with_name("marks" + suffix), COLUMNS)
    assert [entry["add"] for entry in entries] == ["7%", "0.07", "2026-10-10 00:00", "2026-10-10", "7%"]


@pytest.mark.parametrize(
    ("kind", "value", "text", "shown"),
    [
        ("date", "2026-10-09T00:00:00", "10/9/2026", "2026-10-09"),
        ("date", "2026-10-09", "2026年10月9日 0时00分", "2026-10-09 00:00"),
        ("date", "2026-10-09", "Oct 9, 2026 12 AM", "2026-10-09 00:00"),
        ("float", "10", "10%", "10%"),
        ("float", "0.1", "10%", "10%"),
    ],
)
def test_an_ods_cell_is_read_by_the_text_that_it_shows(tmp_path, kind, value, text, shown):
    def row(*cells):
        cell = '<table:table-cell office:value-type="{}" {}><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(cell.format(*parts) for parts in cells)}</table:table-row>"

    held = f'office:{"date-value" if kind == "date" else "value"}="{value}"'
    rows = row(("string", "", "id"), ("string", "", "add")) + row(("string", "", "7"), (kind, held, text))
    table = f'<table:table table:name="S">{rows}</table:table>'.encode()
    path = tmp_path / "marks.ods"
    with zipfile.ZipFile(OLD_WORKBOOK.with_name("marks.ods")) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(?s)<table:table .*</table:table>", table, old.read(name)))
    assert read_table(path, COLUMNS)[0]["add"] == shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,remark\n7,x\n", "needs a header.*exercise, add"),
        ("id,add (%)\n7,10\n", "needs a header"),
        ("id,add,加分\n7,1,2\n", "'add' and '加分'"),
        ("id,add\n7,two\n", "'two' under 'add' is not a number"),
        ("id,加分\n7,10%\n", "under '加分' is not a number"),
        ("id,add\n7,1\n,2\n", "line 3.*whose 2"),
        ("id,name,add\n7,Ada,1\n,Bob,2\n", "line 3.*'Bob' has no id"),
    ],
)
def test_an_assistants_table_loses_no_number_silently(save, text, cause):
    with pytest.raises(UserError, match=cause):
        [entry.number("add") for entry in read_table(save(text), COLUMNS)]

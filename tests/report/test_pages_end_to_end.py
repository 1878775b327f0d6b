"""From a platform's zip, through the real commands, to the pages and the filled sheet."""

import csv
import os
from zipfile import ZipFile

import pytest
from helpers import grader
from platforms import Person, download

RIGHT = {"mean.py": "def batch_mean(xs):\n    return sum(xs) / len(xs)\n"}
ATTACK = "<img src=x onerror=alert(1)>\x1b[2J[blink]"
HOSTILE = {"mean.py": f"def batch_mean(xs):\n    print({ATTACK!r})\n    raise ValueError({ATTACK!r})\n"}
PEOPLE = [
    Person("101", "张三", RIGHT, late=True),
    Person("102", "张三", HOSTILE),
    Person("103", f"={ATTACK}", {"answers.pdf": "%PDF-1.7"}),
]
NAMES = {"101": "张三", "102": "张三", "103": f"={ATTACK}", "104": "Absent Example"}
SHEETS = {
    "Canvas": [
        ["Student", "ID", "Section", "Lecture 6 (12)"],
        ["    Points Possible", "", "", "100.00"],
        *([name, number, "A", ""] for number, name in NAMES.items()),
    ],
    "Moodle": [
        ["标识符", "全名", "状态", "成绩", "最高分", "允许更改成绩", "上次修改（评分）"],
        *([f"参与人{number}", name, "已提交", "", "100.00", "是", "-"] for number, name in NAMES.items()),
    ],
}


def run(folder, *arguments):
    done = grader(*arguments, cwd=folder, env={**os.environ, "PYTHONIOENCODING": "utf-8"})
    assert done.returncode in (0, 1), done.stderr
    return done.stdout + done.stderr


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module", params=SHEETS)
def week(request, tmp_path_factory):
    """The platform, the instructor's folder after grading, and what the command printed."""
    folder = tmp_path_factory.mktemp("week")
    download(folder / "download.zip", request.param, PEOPLE)
    with (folder / "sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(SHEETS[request.param])
    return request.param, folder, run(folder, "grade", "download.zip", "--roster", "sheet.csv")


def test_final_grades_reach_the_sheet_and_the_rest_stay_blank(week):
    _, folder, _ = week
    run(folder, "settle", "--unstarted")
    printed = run(folder, "export", "--sheet", "sheet.csv", "--to", "filled.csv")
    assert [row[3] for row in rows(folder / "filled.csv")[-4:]] == ["2", "0", "", ""]
    assert any(line.startswith("103 (") and ") is left blank" in line for line in printed.splitlines())
    assert "\x1b[2J" not in printed


def test_each_student_gets_their_own_page_back(week):
    platform, folder, _ = week
    run(folder, "export", "--feedback", "--to", "back.zip")
    name = {"Canvas": "101.html", "Moodle": "张三_101_assignsubmission_file_/feedback.html"}[platform]
    with ZipFile(folder / "back.zip") as archive:
        page = archive.read(name).decode()
    assert "return sum(xs) / len(xs)" in page
    assert "onerror" not in page
    assert "Absent" not in page


def test_hostile_names_output_and_exceptions_stay_text(week):
    _, folder, printed = week
    report, own, grades = (
        (folder / "results" / name).read_text("utf-8")
        for name in ("report.html", "feedback/102.html", "grades.csv")
    )
    assert "[blink]" in printed
    assert "&lt;img" in report
    assert own.count("&lt;img") >= 4
    assert "<img" not in report + own
    assert "\x1b[2J" not in printed + report + own + grades
    assert rows(folder / "results" / "grades.csv")[3][1].startswith("'=")

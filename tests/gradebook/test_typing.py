"""What an instructor types in a hurry has its plain meaning, or gets a message that names the cause."""

from pathlib import Path

import pytest
from helpers import write_class
from platforms import Person, download
from term import RIGHT, WEEK_1, WRONG, grades, refused, run, timed_download, write
from term import desk as desk

pytestmark = pytest.mark.usefixtures("desk")
LATE = WEEK_1 + '[late]\ndeadline = 2024-10-10T23:59:59\ntimezone = "Asia/Shanghai"\npercent_per_day = 10\n'


@pytest.fixture
def graded():
    uploads = {"BExample": (WRONG, "2024-10-09-12-00-00"), "0123": (RIGHT, "2024-10-11-12-00-00")}
    run("grade", timed_download("a.zip", uploads), "--settings", write("settings.toml", LATE))
    assert grades() == {"0123": "4.5", "BExample": "2"}


def test_ids_and_numbers_are_read_as_in_a_sheet(graded):
    run("override", "bexample", "total", "--score", "2,5", "--reason", "Oral")
    run("adjust", "123", "--scale", "80%", "--reason", "Shared work")
    run("settle", "123", "--on-time")
    assert grades() == {"0123": "4", "BExample": "2.5"}
    assert "Oral" in run("history", "BEXAMPLE")
    run("settle", "123", "--undo")
    assert grades()["0123"] == "3.6"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("override 0123 updatemean --score 1 --reason x", "Did you mean update_mean?"),
        ("override 0123 update_mean --score 1 --reason Appeal granted", "needs quotes"),
        ("settle 0123 --time 2024-10-12 08:30", "needs quotes"),
        ("settle 0123 --time 2023-10-12", "Is the year right?"),
        ("settle 0123 --on-time --forse", "does not take '--forse'"),
    ],
)
def test_a_slip_in_a_command_is_named(graded, command, cause):
    assert cause in refused(*command.split())
    assert "Nothing has been changed" in run("history")


@pytest.mark.parametrize(
    ("time", "cause"),
    [("2024-10-12 8:30 AM PST", "offset"), ("Oct 12 at 8:30am", "with the year and the month")],
)
def test_what_a_time_lacks_is_named(graded, time, cause):
    assert cause in refused("settle", "0123", "--time", time)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("T23:59:59", " 23:59", "needs its seconds"),
        ('"Asia/Shanghai"', "“Asia/Shanghai”", "curly"),
        ('"Asia/Shanghai"', "Asia/Shanghai", "in double quotes"),
        ("[late]", "zero_if_absent = True\n[late]", "small letters"),
        ("= 10\n", "= 10%", "in double quotes"),
        ("= 10\n", "= 0.1", 'could mean "10%" or "0.1%"'),
    ],
)
def test_a_slip_in_the_settings_is_named(old, new, cause):
    settings = write("settings.toml", LATE.replace(old, new))
    assert cause in refused("grade", write_class(Path("class"), {"1": RIGHT}), "--settings", settings)


def test_a_percentage_may_have_its_sign(graded):
    run("grade", "--settings", write("settings.toml", LATE.replace("= 10\n", '= "0.4%"')))
    assert grades()["0123"] == "4.98"


@pytest.mark.parametrize(
    "column",
    [
        "Excercise,2",
        "Q,2",
        "小题,2",
        "Exercise name,2",
        "题组,2",
        "out of,3",
        "Which,update_mean",
        "项,Update Mean",
    ],
)
def test_an_exercises_score_is_never_taken_for_the_total(graded, column):
    heading, cell = column.split(",")
    sheet = write("marks.csv", f"id,{heading},score,reason\n0123,{cell},2,Appeal")
    assert f"beside {heading!r}" in refused("import", sheet)
    assert "beside update_mean" in refused(
        "import", write("marks.csv", "id,score,reason\n0123,2,update_mean: k")
    )
    run("import", write("marks.csv", "id,section,score,reason\n0123,2,3,Appeal"))
    assert grades()["0123"] == "3"


def test_a_sheets_time_may_lessen_the_platforms_lateness_but_not_add_to_it(graded):
    marked = write("marks.csv", "id,Time,add,reason\nBExample,2024-10-20 09:00,1,Bonus")
    assert "is when it was marked" in refused("import", marked)
    run("import", write("marks.csv", "id,time\nBExample,2024-10-09\n0123,2024-10-10 20:00"))
    assert grades() == {"0123": "5", "BExample": "2"}


def test_a_sheets_time_cannot_make_late_what_canvas_had_in_time():
    people = [Person("101", "Example A", RIGHT), Person("102", "Example B", RIGHT, late=True)]
    shown = run(
        "grade", download(Path("a.zip"), "Canvas", people), "--settings", write("settings.toml", LATE)
    )
    assert "--on-time" not in shown + Path("results/report.html").read_text("utf-8")
    assert "line 2" in refused("import", write("marks.csv", "id,time\n101,2024-10-11\n102,2024-10-11"))
    run("import", write("marks.csv", "id,time\n102,2024-10-11"))
    assert grades() == {"101": "5", "102": "4.5"}
    assert "on record" in refused("import", write("later.csv", "id,time\n102,2024-10-20"))
    run("settle", "102", "--on-time")
    assert "The later change stands" in run("import", "marks.csv")


@pytest.mark.parametrize(
    ("roster", "until", "score"),
    [
        (True, "2999-01-01", "4.5 (provisional)"),
        (False, "2024-10-12", "4.5 (provisional)"),
        (False, "2999-01-01", "4.5"),
    ],
)
def test_a_mistyped_extension_holds_the_late_penalties(graded, roster, until, score):
    options = ["--roster", write("roster.csv", "id\n0123\nBExample")] * roster
    run("grade", *options, "--settings", write("settings.toml", f"{LATE}extensions.0132 = {until}"))
    assert grades() == {"0123": score, "BExample": "2"}
    run("grade", "--settings", write("settings.toml", f"{LATE}extensions.0123 = {until}"))
    assert grades() == {"0123": "5", "BExample": "2"}

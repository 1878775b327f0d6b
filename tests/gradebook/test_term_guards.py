"""What stands between an instructor's ordinary slips and a wrong grade."""

import json
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from helpers import GRADER, ROOT, write_class
from platforms import Person, blackboard, canvas, download, moodle, notebook, zipped
from term import (
    BOTH,
    RIGHT,
    ROOTS,
    WEEK_1,
    WRONG,
    grades,
    offered,
    refused,
    run,
    student,
    timed_download,
    write,
)
from term import desk as desk

from grader.course import load_course

pytestmark = pytest.mark.usefixtures("desk")
CLASS = {"1001": RIGHT, "1002": WRONG, "1003": WRONG}
GRADES = {"1001": "5", "1002": "2", "1003": "2"}
LATE = WEEK_1 + '[late]\ndeadline = 2024-10-10T23:59:59\ntimezone = "Asia/Shanghai"\npercent_per_day = 10\n'


def grade(*arguments, settings=WEEK_1, code=0):
    return run(
        "grade",
        *arguments,
        *["--settings", write("settings.toml", settings or "")] * bool(settings),
        code=code,
    )


def folder(name, students):
    return write_class(Path(name), students)


def revised(files):
    return {name: text + "# again" for name, text in files.items()}


def roster(*ids):
    return "--roster", write("roster.csv", "\n".join(["id", *ids]))


def page(id):
    return Path(f"results/feedback/{id}.html").read_text("utf-8")


# One assignment of one class


@pytest.mark.parametrize(
    ("first", "second", "students"),
    [
        (WEEK_1, 'exercises = ["robbins_monro.robbins_monro"]', dict.fromkeys(CLASS, ROOTS)),
        (WEEK_1, WEEK_1, dict.fromkeys(CLASS, ROOTS)),
        (None, None, dict.fromkeys(CLASS, ROOTS)),
        (None, None, {"1001": ROOTS}),
        (None, None, {"1001": RIGHT | ROOTS}),
        (WEEK_1, BOTH, {id: files | ROOTS for id, files in CLASS.items()}),
        (WEEK_1, WEEK_1, {id: revised(files) for id, files in CLASS.items()}),
        (WEEK_1, WEEK_1, {"2001": RIGHT, "2002": WRONG}),
        (WEEK_1 + 'title = "One"', WEEK_1 + 'title = "Two"', {"1001": WRONG}),
    ],
    ids=[
        "settings",
        "same-settings",
        "no-settings",
        "one-early",
        "one-cumulative",
        "cumulative",
        "retake",
        "class",
        "title",
    ],
)
def test_another_assignment_or_class_is_refused_with_a_command_that_works(first, second, students):
    grade(folder("class", CLASS), settings=first)
    run("override", "1003", "--score", 4, "--reason", "Oral")
    before = Path("results/results.json").read_bytes()
    shutil.rmtree("class")
    shown = grade(folder("class", students), settings=second, code=2)
    assert Path("results/results.json").read_bytes() == before
    run(*offered(shown, "grade"))
    assert grades("results-2").keys() == students.keys()
    assert not any(student(id, "results-2")["override"] for id in students)
    run(*offered(shown, "--same-assignment"))
    assert students.keys() <= grades().keys()


def test_another_class_is_refused_by_its_roster():
    grade(folder("class", CLASS), *roster(*CLASS))
    assert "not on this roster" in grade(folder("other", {"2001": RIGHT}), *roster("2001", "2002"), code=2)


def test_a_roster_that_was_accepted_once_is_accepted_again():
    for path in (["class"], ["class"], []):
        folder("class", CLASS)
        grade(*path, *roster("1001"))
    assert grades() == GRADES


def test_a_class_may_grow_from_one_trial_and_be_downloaded_again_under_any_name():
    people = [Person(str(id), f"Example {id}", WRONG) for id in range(1001, 1009)]
    grade(download(Path("one.zip"), "Canvas", people[:1]))
    grade(download(Path("all.zip"), "Canvas", people))
    people[0].files = people[1].files = RIGHT
    assert "2 graded again, 6 unchanged." in grade(download(Path("all (1).zip"), "Canvas", people))


def test_late_work_adds_to_the_class_and_outlasts_the_next_download():
    grade(folder("class", CLASS))
    grade(folder("late", {"1004": RIGHT}))
    shutil.rmtree("late")
    grade(folder("late", {"1005": WRONG}))
    assert "--student" in grade(write("mean.py", RIGHT["mean.py"]), code=2)
    grade("mean.py", "--student", "1002")
    expected = GRADES | {"1002": "5", "1004": "5", "1005": "2"}
    assert grades() == expected
    shown = grade("class")
    assert grades() == expected
    run(*offered(shown, "--student"))
    assert grades() == expected | {"1002": "2"}


def test_one_file_leaves_the_other_modules_and_a_folder_that_lacks_one_is_asked_about():
    grade(folder("class", {"1001": RIGHT | ROOTS, "1002": WRONG | ROOTS}), settings=BOTH)
    grade(write("mean.py", RIGHT["mean.py"]), "--student", "1002", settings=BOTH)
    assert grades()["1002"] == "10"
    shown = grade(folder("late", {"1001": RIGHT}), settings=BOTH)
    assert grades()["1001"] == "5 (provisional)"
    run(*offered(shown, "--seen"))
    assert grades()["1001"] == "5"


@pytest.mark.parametrize("platform", ["Blackboard", "Canvas"])
def test_an_older_attempt_is_asked_about(platform):
    def attempt(name, day, files):
        if platform == "Blackboard":
            return timed_download(name, {"101": (files, f"2024-10-0{day}-12-00-00")} | others)
        names = {f"examplea_101_{day}00_mean.py": files, "exampleb_102_50_mean.py": RIGHT}
        Path(name).write_bytes(zipped({file: own["mean.py"] for file, own in names.items()}))
        return name

    others = {"102": (RIGHT, "2024-10-01-12-00-00")}
    grade(attempt("new.zip", 5, RIGHT))
    grade(attempt("old.zip", 2, WRONG))
    assert grades() == {"101": "2 (provisional)", "102": "5"}
    grade("new.zip")
    assert grades()["101"] == "5"
    grade(write("mean.py", revised(RIGHT)["mean.py"]), "--student", "101")
    shown = grade(attempt("new.zip", 3, WRONG))
    assert grades()["101"] == "2 (provisional)"
    run(*offered(shown, "--seen"))
    grade("new.zip")
    assert grades()["101"] == "2"


@pytest.mark.parametrize("platform", ["Moodle", "Chaoxing"])
def test_where_a_platform_shows_no_order_the_last_download_counts(platform):
    def total_after(name, files):
        people = [Person("2023001", "Example A", files), Person("2023002", "Example B", RIGHT)]
        grade(download(Path(name), platform, people))
        return grades()["2023001"]

    steps = [
        ("1.zip", WRONG),
        ("2.zip", RIGHT),
        ("1.zip", WRONG),
        ("2.zip", RIGHT),
        ("3.zip", revised(WRONG)),
    ]
    assert [total_after(*step) for step in steps] == ["2", "5", "2 (provisional)", "5", "2"]
    assert total_after("4.zip", RIGHT) == "5 (provisional)"


def test_a_chaoxing_repair_is_the_same_student_and_survives():
    twice = {"mean.py": RIGHT["mean.py"], "mean (1).py": WRONG["mean.py"]}
    people = [Person("2023010109", "张三", twice), Person("2023010110", "李四", RIGHT)]
    grade(download(Path("班级.zip"), "Chaoxing", people), code=1)
    grade(folder("repair", {"2023010109-张三": RIGHT}) / "2023010109-张三")
    grade("班级.zip")
    assert grades() == {"2023010109": "5", "2023010110": "5"}


def test_a_chosen_copy_survives_the_next_download_and_can_be_unchosen():
    people = [Person("101", "Example A", {"mean.py": WRONG["mean.py"], "mean-1.py": RIGHT["mean.py"]})]
    people.append(Person("102", "Example B", RIGHT))
    run(*offered(grade(download(Path("a.zip"), "Canvas", people), code=1), "mean-1.py"))
    grade(download(Path("b.zip"), "Canvas", people))
    assert grades() == {"101": "5", "102": "5"}
    run("settle", "101", "--undo")
    assert grades()["101"] == "not graded"


def test_a_moodle_team_is_refused_or_goes_to_its_members():
    teams = {"Team A_1_assignsubmission_file/mean.py": RIGHT["mean.py"]}
    Path("teams.zip").write_bytes(
        zipped(teams | {"Team B_2_assignsubmission_file/mean.py": WRONG["mean.py"]})
    )
    grade("teams.zip", code=2)
    rows = [f"Participant {id},Example {id},Team {team},,5.00,-" for id, team in enumerate("BAA", 1)]
    write(
        "sheet.csv",
        "\n".join(["Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)", *rows]),
    )
    grade("teams.zip", "--roster", "sheet.csv")
    grade("teams.zip")
    assert grades() == {"1": "2", "2": "5", "3": "5"}


def test_a_team_that_was_taken_for_a_student_never_passes_its_grade_to_a_participant():
    Path("teams.zip").write_bytes(zipped(moodle([Person("1", "Falcons", RIGHT), Person("7", "Owls", WRONG)])))
    grade("teams.zip")
    run("adjust", "1", "--add", "1", "--reason", "For the Falcons")
    rows = [f"Participant {id},Example {id},{team},,5.00,-" for id, team in enumerate(["Owls", "Falcons"], 1)]
    write(
        "sheet.csv",
        "\n".join(["Identifier,Full name,Group,Grade,Maximum Grade,Last modified (grade)", *rows]),
    )
    shown = grade("teams.zip", "--roster", "sheet.csv", "--same-assignment", code=2)
    assert "'Falcons' as if it were a student" in shown
    run(*offered(shown, "grade"))
    assert grades("results-2") == {"1": "2", "2": "5"}


@pytest.mark.parametrize("title", ["HW 1", "作业一", "第1次作业_1_mean"])
def test_blackboard_is_not_taken_for_moodle(title):
    files = {f"{title}_{id}_attempt_2024-10-09-21-00-00_mean.py": own["mean.py"] for id, own in CLASS.items()}
    Path("download.zip").write_bytes(zipped(files))
    grade("download.zip", settings=LATE)
    assert grades() == GRADES


def test_the_same_ids_under_other_names_are_another_class():
    for name, people in {"a.zip": ["Ann", "Bob"], "b.zip": ["Cyd", "Dee"]}.items():
        Path(name).write_bytes(
            zipped(canvas([Person(str(id), who, RIGHT) for id, who in enumerate(people, 1)]))
        )
    grade("a.zip")
    assert "other names" in grade("b.zip", code=2)


def test_those_who_handed_in_nothing_are_not_graded_on_last_weeks_work():
    grade(folder("week1", CLASS), settings='exercises = ["mean.batch_mean"]')
    assert "the settings add mean.update_mean" in grade(folder("week2/class", {"1001": RIGHT}), code=2)


def test_an_id_can_be_put_right_without_a_roster():
    grade(folder("class", CLASS))
    run("settle", "1003", "--id", "1030")
    grade("class")
    assert grades() == {"1001": "5", "1002": "2", "1030": "2"}
    run("settle", "1003", "--undo")
    assert grades() == GRADES
    assert "1003 is left out" in run("settle", "1003", "--leave-out")


def test_work_within_its_extension_is_not_late_whatever_the_platform_says():
    people = [Person(id, f"Example {'AB'[int(id) - 1]}", RIGHT, late=True) for id in "12"]
    Path("download.zip").write_bytes(zipped(canvas(people)))
    grade("download.zip", settings=LATE + "[late.extensions]\n1 = 2024-10-12")
    for id in "12":
        run("settle", id, "--time", "2024-10-12 09:00")
    assert grades() == {"1": "5", "2": "4"}
    pages = [Path(f"results/feedback/{id}.html").read_text("utf-8") for id in "12"]
    assert [">late<" in page for page in pages] == [False, True]


def test_a_late_document_does_not_replace_the_code():
    grade(folder("class", CLASS))
    assert "grader override 1001 EXERCISE" in grade(write("a.pdf", "%PDF-1.4"), "--student", "1001", code=2)
    assert grades() == GRADES


@pytest.mark.parametrize(
    "late",
    [
        "Saturday, 12 October 2024, 1:05 PM",
        "Saturday, October 12, 2024, 13:05",
        "2024年10月12日 星期六 13:05",
    ],
)
def test_moodles_worksheet_gives_the_times_that_are_missing(late):
    people = [Person(id, f"Example {id}", RIGHT) for id in "123"]
    Path("download.zip").write_bytes(zipped(moodle(people)))
    times = {"1": "Thursday, 10 October 2024, 11:59 PM", "2": late, "3": late, "4": "-"}
    rows = [f'Participant {id},Example {id},1.00,5.00,"{time}",-' for id, time in times.items()]
    header = "Identifier,Full name,Grade,Maximum Grade,Last modified (submission),Last modified (grade)"
    grade("download.zip", settings=LATE)
    run("settle", "3", "--on-time")
    assert "grades were not read" in run("import", write("sheet.csv", "\n".join([header, *rows])))
    assert grades() == {"1": "5", "2": "4", "3": "5"}


# Overrides and adjustments


def test_what_was_marked_from_a_document_is_asked_about_when_it_is_replaced():
    def hand_in(pdf, code=0):
        own = {"roots.pdf": pdf}
        students = {"1001": RIGHT | own, "1002": own, "1003": WRONG | ROOTS | own}
        return grade(folder("class", students), settings=BOTH, code=code)

    hand_in("%PDF-1.4", code=1)
    for arguments in (["1001", "robbins_monro"], ["1002"], ["1003", "update_mean"]):
        run("override", *arguments, "--score", "3", "--reason", "Marked by hand")
    assert "roots.pdf" not in hand_in("%PDF-1.4")
    assert grades() == {"1001": "8", "1002": "3", "1003": "10"}
    shown = hand_in("%PDF-1.4 with more in it")
    assert grades() == {"1001": "8 (provisional)", "1002": "3 (provisional)", "1003": "10"}
    run(*offered(shown, "--score"))
    assert grades()["1001"] == "8"


def test_an_override_is_never_clamped_and_both_ways_out_work():
    hundred = WEEK_1 + "points.mean.update_mean = 98"
    grade(folder("class", CLASS), settings=hundred)
    for id in ("1001", "1002"):
        run("override", id, "--score", 50, "--reason", "It's half")
    shown = grade(settings=WEEK_1 + "points.mean.update_mean = 8")
    assert grades()["1001"] == "50 (provisional)"
    assert "You gave 50 of 100, and the grader now gives 10 of 10" in shown
    run(*offered(shown, "--score"))
    run(*offered(grade(settings=WEEK_1 + "points.mean.update_mean = 8"), "--remove"))
    assert grades() == {"1001": "5", "1002": "2", "1003": "2"}


def test_a_zero_for_nothing_does_not_stand_once_the_work_comes():
    grade(folder("class", CLASS), *roster(*CLASS, "1004"))
    run("override", "1004", "--score", 0, "--reason", "Nothing handed in")
    grade(folder("late", {"1004": RIGHT}))
    assert grades()["1004"] == "0 (provisional)"


def test_printed_commands_work_in_a_shell_from_any_folder():
    grade(folder("class", {"-a'b $c": RIGHT, "x": RIGHT}), "--out", "week 1")
    run("override", "--score", 1, "--reason=-$HOME's", "--out", "week 1", "--", "-a'b $c")
    shown = grade("--out", "week 1", settings=WEEK_1 + "out_of = 10")
    line = next(line for line in shown.splitlines() if "--score" in line)
    subprocess.run(["sh", "-c", f'grader() {{ {" ".join(GRADER)} "$@"; }}; {line}'], cwd=ROOT, check=True)
    assert student("-a'b $c", "week 1")["override"] == {"score": 2, "reason": "-$HOME's", "stale": False}


def test_an_appeal_under_a_total_set_by_hand_says_that_it_does_not_count():
    grade(folder("class", CLASS))
    assert "set by hand" not in run("override", "1002", "--score", 4, "--reason", "Oral")
    assert "set by hand" in run("override", "1002", "update_mean", "--score", 3, "--reason", "Appeal")
    assert grades()["1002"] == "4"


def test_a_copy_that_comes_after_a_choice_is_asked_about():
    files = {"mean.py": WRONG["mean.py"], "mean-1.py": RIGHT["mean.py"]}
    grade(folder("class", {"1001": files, "1002": RIGHT}), code=1)
    run("settle", "1001", "--use", "mean.py")
    assert grades()["1001"] == "2"
    grade(folder("class", {"1001": {"mean-2.py": RIGHT["mean.py"] + "x = 1"}}), code=1)
    assert grades()["1001"] == "not graded"


def test_moved_survives_an_override():
    grade(folder("class", CLASS))
    grade(folder("class", {"1002": RIGHT}))
    run("override", "1003", "--score", 1, "--reason", "Oral")
    assert 'id="moves"' in Path("results/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1009,total,1,,x", "1009"),
        ("1002,update_mean,4,,x", "from 0 to 3"),
        ("1002,updat_mean,1,,x", "updat_mean"),
        ("1002,update_mean,one,,x", "line 3: 'one' under 'score' is not a number. Nothing"),
        ("1002,update_mean,1,,", "Say why, in a column reason"),
        ("1002,,1,,x", "no exercise"),
        ("1002,update_mean,,1,x", "applies to the total"),
        ("1001,update_mean,2,,x", "contradicts"),
    ],
)
def test_one_bad_row_refuses_a_whole_sheet(row, words):
    grade(folder("class", CLASS))
    shown = refused(
        "import", write("marks.csv", f"id,exercise,score,add,reason\n1001,update_mean,1,,x\n{row}")
    )
    assert words in shown and "line 3" in shown
    assert "Nothing has been changed" in run("history")


def test_a_mistyped_id_beside_another_students_name_refuses_a_sheet():
    roster = write("roster.csv", "id,name\n1001,Li Wei\n1002,Li Na\n1003,张三\n")
    grade(folder("class", CLASS), "--roster", roster)
    sheet = 'id,name,total,reason\n1003,Zhang San,4,x\n{},"Na, Li",3,x\n'
    assert "line 3: 'Na, Li' has the id 1002" in refused("import", write("marks.csv", sheet.format(1001)))
    run("import", write("marks.csv", sheet.format(1002)))
    assert grades() == {"1001": "5", "1002": "3", "1003": "4"}


def test_a_sheet_imported_again_adds_nothing_twice_and_undoes_no_appeal():
    grade(folder("class", CLASS))
    text = "作业一\n学号;姓名;update_mean;加分;扣分;系数;助教\n1002;甲;1,5;1;;;乙\n1003;丙;;;0,5;90%;乙\n"
    Path("marks.csv").write_bytes(text.encode("gbk"))
    run("import", "marks.csv", "--reason", "复核")
    assert grades() == {"1001": "5", "1002": "4.5", "1003": "1.3"}
    run("override", "1002", "update_mean", "--score", 3, "--reason", "Appeal", "--by", "Example")
    assert run("import", "marks.csv", "--reason", "复核").count("line 3 was imported before") == 1
    assert grades() == {"1001": "5", "1002": "6", "1003": "1.3"}
    shown = run("history", "1002").splitlines()
    assert "乙" in shown[0] and "Example" in shown[2] and "was 1.5" in shown[2]


# What is put to the instructor


def test_work_typed_into_blackboards_text_box_holds_a_zero():
    boxes = {
        "1001": "There is no student submission text data for this assignment.",
        "1002": "<p>Part 2</p><p><b>def</b>&nbsp;robbins_monro(observe, w1, step, n):</p>",
        "1003": '<a href="https://example.edu/notebook">The rest</a>',
    }
    files = blackboard([Person(id, "Example", RIGHT) for id in boxes] + [Person("1004", "Example", ROOTS)])
    for id, box in boxes.items():
        files[next(name for name in files if id in name and name.endswith(".txt"))] += (
            f"Submission Field:\n{box}"
        )
    Path("download.zip").write_bytes(zipped(files))
    grade("download.zip", settings=BOTH)
    assert grades() == {"1001": "5", "1002": "5 (provisional)", "1003": "5 (provisional)", "1004": "5"}


def test_a_document_holds_a_zero_until_it_is_seen():
    students = {"1001": RIGHT | {"roots.pdf": "%PDF-1.4"}, "1002": RIGHT | ROOTS | {"notes.pdf": "%PDF-1.4"}}
    shown = grade(folder("class", students), settings=BOTH)
    assert grades() == {"1001": "5 (provisional)", "1002": "10"}
    run(*offered(shown, "--seen"))
    grade(shutil.copytree("class", "again"), settings=BOTH)
    assert grades()["1001"] == "5"
    grade(folder("again", {"1001": {"roots.pdf": "%PDF-1.4 with more in it"}}), settings=BOTH)
    assert grades()["1001"] == "5 (provisional)"


@pytest.mark.parametrize(
    "before", [WEEK_1, BOTH + "[points]\nrobbins_monro.robbins_monro = 0"], ids=["unset", "no-points"]
)
def test_a_kept_student_gets_no_final_zero_for_an_exercise_that_comes_to_count(before):
    in_text = notebook(
        {"cell_type": "code", "source": "x = 1"},
        {"cell_type": "markdown", "source": ROOTS["robbins_monro.py"]},
    )
    kept = {
        "pdf": RIGHT | {"roots.pdf": "%PDF-1.4"},
        "prose": RIGHT | {"roots.ipynb": notebook({"cell_type": "markdown", "source": "$x = x$"})},
        "text-cell": RIGHT | {"scratch.ipynb": in_text},
        "seen": RIGHT | {"all.rar": "?"},
        "replaced": RIGHT | ROOTS,
        "total": RIGHT,
        "plain": RIGHT | {"samples.csv": "1"},
    }
    others, scale = {str(id): RIGHT | ROOTS for id in range(8)}, "out_of = 10\n"
    grade(folder("first", kept | others), settings=scale + before)
    grade(folder("again", {"replaced": RIGHT}) / "replaced", "--student", "replaced", settings=scale + before)
    run("settle", "seen", "--seen", "all.rar")
    run("override", "total", "--score", 7, "--reason", "Oral")
    assert not any("provisional" in total for total in grades().values())

    grade(folder("second", others), settings=scale + BOTH)
    assert {id for id, total in grades().items() if "provisional" in total} == kept.keys() - {"plain"}
    assert "may hold answers" in page("pdf")
    run("settle", "pdf", "--seen", "roots.pdf")
    assert grades()["pdf"] == grades()["plain"] == "5"
    grade(settings=scale + before)
    assert not any("provisional" in total for total in grades().values())


def test_the_wrong_weeks_work_is_no_final_zero():
    shown = grade(folder("class", {"1001": RIGHT, "1002": ROOTS, "1003": WRONG | ROOTS}))
    assert grades() == {"1001": "5", "1002": "0 (provisional)", "1003": "2"}
    assert "the wrong files" in page("1002")
    run(*offered(shown, "--seen"))
    assert grades()["1002"] == "0"


@pytest.mark.parametrize("first", ["lecture6", "hw1"])
def test_each_homework_of_an_nbgrader_course_is_found_by_its_modules(first):
    files = {f"{first}/mean.py": RIGHT["mean.py"], "hw2/robbins_monro.py": ROOTS["robbins_monro.py"]}
    files |= {
        f"{first}/timestamp.txt": "2024-10-01 00:00:00 UTC",
        "hw2/timestamp.txt": "2024-10-11 00:00:00 UTC",
    }
    folder("course/submitted", {"1001": files, "1002": files})
    write(f"course/submitted/1003/{first}/damaged.zip", "PK")
    write("course/nbgrader_config.py", "")
    assert "no student" not in grade("course", settings=LATE, code=1)
    grade(
        "course",
        "--out",
        "hw2",
        settings=LATE.replace(WEEK_1, 'exercises = ["robbins_monro.robbins_monro"]\n'),
        code=1,
    )
    assert (grades()["1001"], grades("hw2")["1001"]) == ("5", "4.5")


def test_a_class_that_started_none_of_a_module_waits():
    shown = grade(folder("class", CLASS), settings=BOTH)
    assert set(grades().values()) == {"5 (provisional)", "2 (provisional)"}
    assert "which exercises count" in page("1001")
    run(*offered(shown, "--unstarted"))
    assert grades() == GRADES
    assert "which exercises count" not in page("1001")


def test_forgotten_settings_can_be_given_afterwards():
    assert "--settings" in grade(folder("class", CLASS), settings=None)
    assert "3 unchanged." in grade()
    assert grades() == GRADES


def test_a_mistyped_id_holds_the_absent_zeros_and_can_be_put_right():
    policy = WEEK_1 + "zero_if_absent = true"
    shown = grade(folder("class", {"1001": RIGHT, "1020": WRONG}), *roster(*CLASS), settings=policy)
    assert "Not on the roster" in shown
    unsettled = {"1001": "5", "1002": "0 (provisional)", "1003": "0 (provisional)", "1020": "2"}
    assert grades() == unsettled
    run("adjust", "1020", "--add", 1, "--reason", "Bonus")
    assert "has handed in work too" in refused("settle", "1020", "--id", "1001")
    run("settle", "1020", "--id", "1002")
    grade("class", settings=policy)
    assert grades() == {"1001": "5", "1002": "3", "1003": "0"}
    run("settle", "1020", "--undo")
    assert grades() == unsettled | {"1020": "3"}
    run("settle", "1020", "--leave-out")
    assert grades() == {"1001": "5", "1002": "0", "1003": "0"}


# The late rule


@pytest.mark.parametrize(
    ("rule", "time", "score"),
    [
        ("", "2024-10-10 23:59:59", "5"),
        ("", "2024-10-11 00:00", "4.5"),
        ("", "2024-10-10T15:59:59Z", "5"),
        ("", "2024-10-10 16:00:00 UTC", "4.5"),
        ("", "2024/10/12 0:00", "4"),
        ("", "2025-10-10", "0"),
        ("max_percent = 30", "2025-10-10", "3.5"),
        ("grace_minutes = 60", "2024-10-12 00:30", "4.5"),
        ("extensions.01001 = 2024-10-12", "2024-10-12 23:00", "5"),
    ],
)
def test_the_late_rule(rule, time, score):
    grade(folder("class", {"1001": RIGHT}), settings=LATE + rule)
    assert grades()["1001"] == "5 (provisional)"
    run("settle", "1001", "--time", time)
    assert grades()["1001"] == score


def test_a_day_is_24_hours_when_the_clocks_change():
    rule = (
        WEEK_1 + '[late]\ndeadline = 2024-11-02T23:00:00\ntimezone = "America/New_York"\npercent_per_day = 10'
    )
    grade(
        timed_download("a.zip", {"1": (RIGHT, "2024-11-03-22-30-00"), "2": (RIGHT, "2024-11-03-21-30-00")}),
        settings=rule,
    )
    assert grades() == {"1": "4", "2": "4.5"}


def test_only_what_canvas_calls_late_waits_for_a_time():
    people = [Person("101", "Example A", RIGHT), Person("102", "Example B", RIGHT, late=True)]
    grade(download(Path("a.zip"), "Canvas", people), settings=LATE)
    grade(folder("late", {"103": RIGHT}), settings=LATE)
    run("settle", "--on-time")
    assert grades() == {"101": "5", "102": "5 (provisional)", "103": "5"}


def test_an_extension_that_is_still_running_is_no_zero_and_no_student_hears_of_it():
    policy = (
        "zero_if_absent = true\n" + LATE + "[late.extensions]\nada.example = 2999-01-01\nnobody = 2999-01-01"
    )
    shown = grade(folder("class", {"1001": RIGHT}), *roster("1001", "1002", "ada.example"), settings=policy)
    assert (grades()["1002"], grades()["ada.example"]) == ("0 (provisional)", "not graded")
    assert "extension for nobody" in shown and "had not passed" in shown
    grade(settings=policy.rpartition("\n")[0])
    assert grades()["1002"] == "0"
    run("handout", "handout", "--settings", "settings.toml")
    public = [
        *Path("handout").rglob("*.toml"),
        Path("handout/README.md"),
        *Path("results/feedback").glob("100*"),
    ]
    assert not [path for path in public if "2999" in path.read_text("utf-8")]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("out_of = 0", "out_of must be"),
        ('out_of = "10"', "out_of must be"),
        ("title = 1", "in quotes"),
        ('zero_if_absent = "no"', "true or false"),
        ("[points]\nout_of = 10", "above the first"),
        (LATE + "out_of = 10", "above the first"),
        ("[late]\ndeadline = 2024-10-10\npercent_per_day = 10", "no time zone"),
        ("[late]\ndeadline = 2024-10-10T00:00:00Z", "needs percent_per_day"),
        ('[late]\ndeadline = "10/11/2024"\npercent_per_day = 10', "year first"),
        (LATE.replace("Asia/Shanghai", "Beijing"), "no time zone 'Beijing'"),
        (LATE + "extensions.1001 = 2023-10-12", "before the deadline"),
        (LATE + "extensions.1001 = 2", "year first"),
    ],
)
def test_a_bad_policy_is_named(settings, words):
    assert words in grade(folder("class", CLASS), settings=settings, code=2)


# Exports


def test_exports_never_go_stale_in_silence():
    grade(folder("class", CLASS))
    sheet = write("sheet.csv", "Student,ID,Section,Homework (1)\nPoints Possible,,,5\nExample,1002,A,\n")
    run("export", "--sheet", sheet)
    run("export", "--feedback")
    assert ".zip" in refused("export", "--feedback", "--to", "roster.csv")
    run("export", "--feedback", "--to", "mine.zip")
    shown = run("override", "1002", "--score", 4, "--reason", "Oral exam")
    with zipfile.ZipFile("results/feedback.zip") as archive:
        assert b"Oral exam" in archive.read("1002.html")
    assert not Path("results/filled.csv").exists()
    assert "mine.zip is out of date" in shown
    assert "mine.zip" in Path("results/report.html").read_text("utf-8")
    run(*offered(shown, "--sheet"))
    run(*offered(shown, "--feedback"))
    assert "Example,1002,A,4" in Path("results/filled.csv").read_text("utf-8")
    assert "out of date" not in Path("results/report.html").read_text("utf-8")


# The gradebook's file


def damage(statement):
    with closing(sqlite3.connect("results/gradebook.sqlite")) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda _path: damage("UPDATE meta SET value = '{' WHERE key = 'course'"),
        lambda _path: damage("UPDATE changes SET change = replace(change, '4.0', '5.0')"),
        lambda _path: damage("DROP TABLE changes"),
    ],
)
def test_a_damaged_gradebook_is_never_started_afresh(harm):
    grade(folder("class", CLASS))
    run("override", "1002", "--score", 4, "--reason", "Oral")
    harm(Path("results/gradebook.sqlite"))
    assert "backup" in grade("class", code=2)
    assert "backup" in refused("export", "--feedback")
    assert grades()["1002"] == "4"


@pytest.mark.parametrize(
    "statement",
    ["UPDATE students SET summary = '{'", "UPDATE students SET details = x'00ff'", "DELETE FROM students"],
)
def test_a_damaged_record_is_made_again_and_is_never_an_absence(statement):
    policy = WEEK_1 + "zero_if_absent = true"
    grade(folder("class", CLASS), *roster(*CLASS), settings=policy)
    run("override", "1002", "update_mean", "--score", 1, "--reason", "Appeal")
    damage(f"{statement} WHERE id = '1002'")
    assert "record of 1002" in refused("export", "--feedback")
    grade(settings=policy, code=1)
    assert grades()["1002"] == "not graded"
    grade("class", settings=policy)
    assert grades() == GRADES | {"1002": "3"}


def test_a_new_library_regrades_and_so_does_the_option(monkeypatch):
    grade(folder("class", CLASS))
    assert "numpy" in json.loads(Path("results/results.json").read_text("utf-8"))["versions"]
    assert "3 unchanged." in grade("class")
    assert "3 graded again." in grade("--regrade")
    monkeypatch.setattr("grader.versions.metadata.version", lambda _name: "99")
    assert "3 graded again." in grade("class")


def test_a_decision_writes_the_page_in_the_stored_courses_language():
    settings = write("chinese.toml", WEEK_1 + 'language = "zh_CN"')
    run("grade", write_class(Path("class"), {"1001": WRONG}), "--settings", settings)
    load_course(ROOT)
    run("override", "1001", "update_mean", "--score", 1, "--reason", "appeal")
    page = Path("results/feedback/1001.html").read_text("utf-8")
    assert "appeal" in page and "你的代码" in page and "Your instructor" not in page


def test_a_fault_of_the_grader_is_counted_as_not_graded_and_tried_again(monkeypatch):
    work = folder("class", CLASS)
    with monkeypatch.context() as patch:
        patch.setattr("term.RememberingMarker.mark", None)
        assert grade(work, code=1).startswith("3 not graded.")
    grade(work)
    assert grades() == GRADES

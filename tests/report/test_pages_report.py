"""report.html, in a real browser."""

from dataclasses import replace
from pathlib import Path

import pytest
from page_examples import HOSTILE, LONG, SHOWN, failed, fits_a_phone, hostile_student

from grader.course import load_course
from grader.feedback import Feedback
from grader.grades import Change, FolderFacts, Move, StudentResult
from grader.report.feedback import feedback_page
from grader.report.names import page_name
from grader.report.overview import class_page
from grader.results import ExerciseResult, Override
from grader.submission import FileNote, Source

CODE = {"mean": Source("mean.py", "\n" * 200 + "def update_mean(w, x, k):\n    return w + x / k\n")}


@pytest.fixture
def show(page, tmp_path):
    def show(students, **facts):
        course = load_course()
        (tmp_path / "feedback").mkdir()
        for student in students[-3:]:
            text = feedback_page(course, student, CODE)
            (tmp_path / "feedback" / page_name(student.id)).write_text(text, "utf-8")
        (tmp_path / "report.html").write_text(
            class_page(course, students, FolderFacts(tmp_path, **facts)), "utf-8"
        )
        page.goto((tmp_path / "report.html").as_uri())

    return show


def student(id, *exercises, **fields):
    return StudentResult(id, 100, exercises, **fields)


def slip(exercise, k=2, **fields):
    cause = f"You began with k = {k}. With w = {3 * k} it gives 0.5. k starts at 1.\nBy chance, never."
    return failed(exercise, mistake="k off by one", feedback=Feedback(cause), line=201, **fields)


CLASS = [
    *(
        student(f"s{number}", ExerciseResult("mean.batch_mean", "passed", number, 97), late=number == 9)
        for number in range(20)
    ),
    student("Bob #1?", reason="A PDF."),
    student("idle", ExerciseResult("mean.update_mean", "not started", 0, 3), name="José Ejemplo"),
    student("appeal", replace(slip("mean.update_mean"), score=3, override=Override(3, "It is right."))),
    student(
        "heir",
        failed("mean.update_mean", mistake="wrong sign"),
        slip("mean.estimate_mean", fix_first="mean.update_mean"),
    ),
    student("twice", slip("mean.update_mean"), slip("mean.estimate_mean"), name="张三"),
    student("Once #2?", slip("mean.update_mean", k=0)),
]


def column(page, number):
    cells = page.locator(f"#students tbody tr:not([hidden]) td:nth-child({number})")
    return [text.strip() for text in cells.all_text_contents()]


def test_a_mistake_is_counted_across_exercises_and_explained_without_one_students_numbers(page, show):
    show(CLASS)
    first, second = page.locator("#mistakes li").all_inner_texts()
    assert " ".join(first.split()) == (
        "k off by one 2 You began with k = […]. k starts at 1. update_mean 2 estimate_mean 1"
    )
    assert second.split()[:3] == ["wrong", "sign", "1"]
    left_out = page.locator("#mistakes .left-out").inner_text()
    assert "1 failed answer with a call to an exercise that has not passed" in left_out
    assert "1 failed answer that you gave full marks" in left_out
    assert "No exercise was graded for 1 student" in page.locator("#hardest .left-out").inner_text()


def test_a_mistake_leads_to_its_students_and_their_function(page, show):
    show(CLASS)
    page.locator("#mistakes .where a", has_text="estimate_mean").click()
    assert column(page, 1) == ["twice"]
    page.locator("#mistakes a", has_text="k off by one").click()
    assert column(page, 1) == ["twice", "Once #2?"]
    page.locator("#students a", has_text="mean.update_mean").last.click()
    assert page.locator("h1").inner_text() == "Once #2?"
    assert page.locator(":target").inner_text() == "201"
    assert 0 < page.locator(":target").bounding_box()["y"] < page.viewport_size["height"]


def test_a_hard_exercise_leads_to_all_who_lost_points_on_it(page, show):
    show(CLASS)
    assert "1 passed, 3 failed, 1 not started" in page.locator("#hardest").inner_text()
    page.fill("#search", "nobody")
    page.locator("#hardest a", has_text="update_mean").click()
    assert column(page, 1) == ["idle", "heir", "twice", "Once #2?"]
    assert column(page, 3)[:2] == ["not started feedback", "wrong sign feedback"]
    assert fits_a_phone(page)
    page.get_by_text("Show everyone").click()
    assert len(column(page, 1)) == len(CLASS)


def test_back_keeps_the_sort_the_search_and_the_selection(page, show):
    show(CLASS)
    page.locator("#hardest a", has_text="update_mean").click()
    page.fill("#search", "off by")
    for _click in range(3):
        page.locator("#students th", has_text="ID").click()
    page.locator("nav a", has_text="Students").click()
    assert column(page, 1) == ["Once #2?", "twice"]
    page.locator("#students a", has_text="twice").click()
    page.go_back()
    assert column(page, 1) == ["Once #2?", "twice"]
    assert page.input_value("#search") == "off by"
    assert page.locator("[aria-sort=ascending]").inner_text() == "ID"
    page.go_back()
    assert column(page, 1) == [student.id for student in CLASS]


def test_the_table_sorts_by_number_and_keeps_the_ungraded_apart_from_zeros(page, show):
    show(CLASS)
    for descending in (False, True):
        page.locator("#students th button", has_text="Score").click()
        *scores, ungraded = column(page, 4)
        assert (len(scores), ungraded) == (len(CLASS) - 1, "")
        assert scores == sorted(scores, key=float, reverse=descending)
    assert sum(int(bar or 0) for bar in page.locator(".histogram li").all_inner_texts()) == len(CLASS) - 1


def test_the_table_is_searched_by_id_name_and_note(page, show):
    show(CLASS)
    for query, ids in {
        "JOSE": ["idle"],
        "张": ["twice"],
        "late s": ["s9"],
        "not graded": ["Bob #1?"],
    }.items():
        page.fill("#search", query)
        assert column(page, 1) == ids
    assert page.locator("#shown").inner_text() == f"1 of {len(CLASS)}"


def test_what_needs_attention_comes_first_unfolded_and_once(page, show):
    copies = tuple(FileNote(path, "flagged", "a copy", choice=path) for path in ("a.py", "b.py"))
    unread = [
        ExerciseResult(e.id, "undecided", None, 1, Feedback("Unreadable."))
        for e in load_course().modules["mean"]
    ]
    absent = [student(f"absent{number}", reason="Nothing came.", absent=True) for number in range(30)]
    stale = student("eve", unread[0], override=Override(50, "Oral exam.", True, maximum=200, computed=7))
    students = [*absent, stale, student("ada", *unread), student("bob", reason="Two copies.", files=copies)]
    show(students, unlisted=("ada",), unstarted=("proofs",))
    assert page.locator("h2").first.inner_text() == "Needs attention"
    text = page.locator("#attention").inner_text()
    for once in ("Nothing came.", "Unreadable.", "Two copies.", "override absent29 ", "mean.tracking_step"):
        assert text.count(once) == 1
    for words in (
        "50 of 200",
        "7 of 100",
        "eve --score 25",
        "eve --remove",
        "--use b.py",
        "--unstarted",
        "ada --id",
    ):
        assert words in text
    assert "Flagged" not in text
    page.locator("nav a", has_text="Handed in nothing").click()
    assert 0 <= page.locator("h3", has_text="Handed in nothing").bounding_box()["y"] < 100


def test_the_report_tells_what_moved_who_changed_what_and_the_versions(page, show):
    history = (
        Change("ada", "override", "", 70.0, "Kept."),
        Change("ada", "override", "", 80.0, "Appeal.", "ta", "2026-10-12T10:00:00+08:00", 70.0, 100.0),
    )
    show([student("ada", history=history)], moves=(Move("ada", 2.5, 5),), versions={"numpy": "2.3.1"})
    assert "2.5 → 5" in page.locator("#moves").inner_text()
    assert [" ".join(line.split()) for line in page.locator("#history li").all_inner_texts()] == [
        "ada Set the total to 80 of 100 (was 70) Appeal. ta 2026-10-12 10:00 UTC+08:00",
        "ada Set the total to 70 Kept. date not kept",
    ]
    assert "numpy 2.3.1" in page.locator("footer").inner_text()


def test_hostile_text_stays_text(page, show):
    strays = (FileNote(HOSTILE, "flagged", HOSTILE), FileNote("__MACOSX", "ignored", "made by macOS"))
    moves = (Move(HOSTILE, None, 0), Move(LONG, 1, None))
    show([hostile_student(HOSTILE), hostile_student(LONG)], strays=strays, moves=moves)
    page.locator("#mistakes a", has_text="alert").first.click()
    for part in ("#attention", "#moves", "#mistakes", "#selection", "#students", "#history"):
        assert SHOWN in page.locator(part).inner_text()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert fits_a_phone(page)
    assert "made by macOS" in page.locator("#ignored").inner_text()
    page.locator("#attention a[href$='#proofs.optimum']").first.click()
    assert SHOWN in page.locator(":target").inner_text()


def test_a_report_on_nobody_still_opens(page, show):
    show([])
    assert "Nothing" in page.locator("#attention").inner_text()


def test_a_report_on_2000_students_who_fail_everything_is_under_a_megabyte():
    course = load_course()
    exercises = [slip(exercise.id) for exercise in course.exercises]
    students = [student(f"2026{number:06}", *exercises, name="Ada Example") for number in range(2000)]
    assert len(class_page(course, students, FolderFacts(Path("results"))).encode()) < 1_000_000

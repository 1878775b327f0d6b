"""A student's page, in a real browser."""

from dataclasses import replace

import pytest
import sympy as sp
from page_examples import HOSTILE, LONG, PHONE, SHOWN, failed, fits_a_phone, hostile_student

from grader.checks import side_by_side
from grader.course import load_course
from grader.feedback import Feedback
from grader.grades import Adjustment, Doubt, Lateness, StudentResult
from grader.report.feedback import feedback_page
from grader.results import ExerciseResult, Override
from grader.submission import DATA, FileNote, Source
from grader.symbolic.operators import E
from grader.symbolic.typeset import typeset

PASSED = ExerciseResult("mean.batch_mean", "passed", 71, 100)
UNDECIDED = ExerciseResult(
    "proofs.optimum",
    "undecided",
    None,
    1,
    Feedback("Too complex."),
    checks=({"title": "Form", "status": "undecided"},),
)


@pytest.fixture
def show(page, tmp_path):
    def show(student, sources=None, course=None):
        path = tmp_path / "page.html"
        path.write_text(feedback_page(course or load_course(), student, sources or {}), "utf-8")
        page.goto(path.as_uri())
        return page.locator("body").inner_text()

    return show


@pytest.fixture
def chinese(tmp_path):
    (tmp_path / "settings.toml").write_text('language = "zh_CN"')
    return lambda: load_course(settings=tmp_path / "settings.toml")


@pytest.mark.parametrize(("text", "shown"), [(HOSTILE, SHOWN), (LONG, LONG)], ids=["markup", "long"])
def test_hostile_text_stays_text_in_feedback(page, show, text, shown):
    body = show(hostile_student(text), {"mean": Source(text, f'"""{text}"""\n{text} # {text}')})
    assert body.count(shown) >= 12
    assert page.locator("img, script").count() == 0
    assert fits_a_phone(page)


def test_a_verdict_links_to_the_line_that_python_means(page, show):
    code = "\n# \x0c \u2028 张三\r\n" * 100 + "def update_mean(): ...\r"
    show(
        StudentResult("ada", 100, (failed("mean.update_mean", line=201),)), {"mean": Source("mean.py", code)}
    )
    page.get_by_text("mean.py, line 201").click()
    top_of_last_line = """code => {
        const range = document.createRange();
        range.selectNode(code.lastChild);
        return [...range.getClientRects()].at(-1).top;
    }"""
    top = page.locator(".listing .code").evaluate(top_of_last_line)
    assert page.locator(":target").bounding_box()["y"] == pytest.approx(top, abs=2)
    assert 0 < top < page.viewport_size["height"]


def test_proofs_are_typeset_and_wrong_paths_are_drawn(page, show):
    line = {"latex": "", "mathml": "<mfrac><mi>w</mi><mn>2</mn></mfrac>", "rule": "algebra", "valid": False}
    proof = failed("proofs.prove_minimum", exhibit={"kind": "proof", "lines": [line]})
    path = failed(
        "mean.estimate_mean", exhibit={"kind": "paths", "yours": [0, 2, None], "expected": [0, 1, 1]}
    )
    assert "not finite" in show(StudentResult("ada", 100, (path, proof)))
    above, below, yours, expected = (
        page.locator(selector).first.bounding_box()
        for selector in ("mi", "mn", "path.yours", "path.expected")
    )
    assert above["y"] + above["height"] <= below["y"]
    assert yours["height"] > 1.5 * expected["height"] > 0


def test_the_first_thing_to_fix_is_the_cause_of_a_mistake_that_costs_points(page, show):
    exercises = (
        replace(failed("beyond.td_zero"), max_score=0),
        ExerciseResult("mean.batch_mean", "not started", 0, 2, Feedback("There is no such function.")),
        failed("mean.incremental_mean", fix_first="mean.update_mean"),
        failed("mean.update_mean"),
    )
    body = show(StudentResult("ada", 100, exercises))
    assert "optional extras" in body
    assert "There is no such function." in body
    assert page.locator("#first-to-fix a").inner_text() == "mean.update_mean"


@pytest.mark.parametrize(
    ("fields", "totals", "words"),
    [
        ({"reason": "The disk was full."}, [], "The disk was full."),
        ({"reason": "A PDF.", "override": Override(80, "Marked by hand.")}, ["80"], "Marked by hand."),
        ({"exercises": (ExerciseResult("proofs.optimum", "undecided", None, 1),)}, ["0"], "is provisional"),
    ],
)
def test_a_total_that_is_not_the_plain_sum_says_why(page, show, fields, totals, words):
    assert words in show(StudentResult("ada", 100, **fields))
    assert page.locator(".total b").all_inner_texts() == totals


def sums(page):
    return [" ".join(row.split()) for row in page.locator("#arithmetic tr").all_inner_texts()]


def test_the_policy_is_arithmetic_that_can_be_checked_by_hand(page, show):
    student = StudentResult(
        "ada",
        10,
        (PASSED,),
        scaled_from=100,
        submitted_at="2026-10-10T18:03:00Z",
        lateness=Lateness("2026-10-09T23:59:59+08:00", extended=True, days=2, percent=20),
        adjustments=(Adjustment("add", -0.5, "No name."), Adjustment("scale", 0.875, "Shared code.")),
    )
    body = show(student, course=replace(load_course(), title="Homework {2}", titled=True))
    assert sums(page) == [
        "Your exercises, out of 100 71",
        "Scaled to 10 71 ÷ 100 × 10 = 7.1",
        "2 days late: 20% off 7.1 × 80% = 5.68",
        "Adjusted by your instructor Shared code. 5.68 × 0.875 = 4.97",
        "Adjusted by your instructor No name. 4.97 − 0.5 = 4.47",
    ]
    assert page.locator(".total").inner_text() == "4.47 / 10"
    assert "Homework {2}" in body
    assert "Handed in 2026-10-11 02:03 UTC+08:00" in body
    assert "Due 2026-10-09 23:59 UTC+08:00, with your extension" in body
    assert fits_a_phone(page)
    ends = page.locator("#arithmetic td:last-child").evaluate_all(
        "cells => cells.map(cell => cell.getBoundingClientRect().right)"
    )
    assert len(set(ends)) == 1


def test_work_within_its_extension_shows_it(page, show):
    lateness = Lateness("2026-10-12T23:59:59+08:00", extended=True, days=0, percent=0)
    assert "late" not in show(StudentResult("ada", 100, (PASSED,), lateness=lateness))
    assert sums(page) == []
    body = show(StudentResult("ada", 100, (PASSED,), late=True, submitted_at="2026-10-11T08:00:00"))
    assert "Handed in 2026-10-11 08:00 late" in " ".join(body.split())


def test_a_total_that_was_set_stands_below_what_the_exercises_earned(page, show):
    penalty = Adjustment("add", -90, "Copied.")
    show(StudentResult("ada", 100, (PASSED,), override=Override(80, "Oral exam."), adjustments=(penalty,)))
    assert [row.split()[-1] for row in sums(page)] == ["71", "80", "-10", "0"]


def test_a_total_that_no_longer_fits_does_not_stand_above_the_work(page, show):
    zero = Override(0, "nothing handed in", stale=True, maximum=100, computed=7.1)
    body = show(StudentResult("ada", 10, (PASSED,), scaled_from=100, override=zero))
    assert page.locator(".total").inner_text() == "under review"
    assert "nothing handed in" not in body
    assert "gave 0 out of 100" in body
    assert "gives 7.1 out of 10" in body


def test_a_score_that_no_longer_fits_shows_both_scores(page, show):
    override = Override(5, "Appeal.", stale=True, maximum=6, computed=1.5)
    show(StudentResult("ada", 3, (replace(failed("mean.update_mean"), score=5, override=override),)))
    page.locator("#provisional a").click()
    verdict = page.locator(":target").inner_text()
    assert "gave 5 out of 6" in verdict
    assert "gives 1.5 out of 3" in verdict


@pytest.mark.parametrize(
    ("result", "total", "is_open"),
    [
        (UNDECIDED, None, True),
        (UNDECIDED, Override(1, "By hand.", stale=True), True),
        (replace(UNDECIDED, score=1, override=Override(1, "Right.")), None, False),
        (UNDECIDED, Override(1, "By hand."), False),
        (replace(UNDECIDED, max_score=0), None, False),
    ],
)
def test_only_what_is_still_open_is_called_undecided(page, show, result, total, is_open):
    show(StudentResult("ada", 1, (result,), override=total))
    assert page.locator("main").text_content().count("Your instructor will decide") == is_open
    assert ("undecided" in page.locator("main").inner_html()) == is_open


@pytest.mark.parametrize("kind", ["file", "lost", "time", "unstarted", "unclaimed"])
def test_a_provisional_total_gives_its_own_reason(page, show, kind):
    show(StudentResult("ada", 100, (PASSED,), questions=(Doubt(kind),)))
    assert "could not decide" not in page.locator("#provisional p").inner_text()


def test_an_answer_that_may_be_in_a_document_is_not_asked_for_again(show):
    student = StudentResult("ada", 100, (ExerciseResult("proofs.optimum", "not started", 0, 1),))
    assert "Do this next" in show(student)
    assert "Do this next" not in show(replace(student, questions=(Doubt("file", "proofs.pdf"),)))


def test_orders_for_the_instructor_and_data_files_stay_off_the_page(page, show):
    files = (
        FileNote("a.pdf", "flagged", "a document", remedy="Read it."),
        FileNote("gone.py", "flagged", "was chosen", topic="choice"),
    )
    student = StudentResult("ada", 100, reason="Two copies.", remedy="Choose one.", files=files)
    assert "a document" in show(student, {f"{DATA}rows.csv": Source("rows.csv", "1234,5678")})
    for text in ("Read it", "Choose one", "gone.py", "1234,5678"):
        assert text not in page.content()


def test_a_link_marks_the_whole_function_even_if_python_cannot_read_it(page, show):
    code = "import math\n\n@cache\ndef f(\n    w,\n):\n# why\n    return (w\n\n# next\ndef g(): ...\n"
    results = (failed("mean.update_mean", line=3), failed("mean.batch_mean", line=99))
    show(StudentResult("ada", 100, results), {"mean": Source("mean.py", code)})
    page.get_by_text("mean.py, line 3").click()
    assert page.locator(":target").evaluate("mark => getComputedStyle(mark, '::before').height") == "120px"
    assert page.locator("[id='code-mean.batch_mean']").inner_text() == "batch_mean"


@pytest.mark.parametrize("in_chinese", [False, True])
def test_numbers_stay_beside_those_they_are_compared_with(page, show, chinese, in_chinese):
    course = chinese() if in_chinese else load_course()
    yours = [[1.6296, -1.0346, 4], [-1.7527e-06, 3, 2.25], [20, 13.903, 11.723]]
    expected = [[4, -4.8, 1], [0.0013836, -17.75, 8.3125], [1, 2, 3]]
    feedback = Feedback("k starts at 1.", "n = 3", side_by_side(yours, expected))
    show(StudentResult("ada", 100, (failed("mean.update_mean", feedback=feedback),)), course=course)

    def places(side):
        script = f"rows => rows.map(row => [...row.cells].map(cell => cell.getBoundingClientRect().{side}))"
        return page.locator(".told tr").evaluate_all(script)

    first, second = places("left")
    assert first == second == sorted(set(first))
    assert fits_a_phone(page)
    first, second = places("top")
    assert first == second == sorted(set(first))
    assert len(first) == 4
    assert max(places("right")[1]) < PHONE["width"]


def test_a_long_line_of_proof_is_broken_to_fit_a_phone(page, show):
    u, v, x, y = sp.symbols("u v X Y")
    terms = sp.expand((u - x + v - y) ** 2)
    formulas = [
        typeset(f).mathml for f in (terms, E(terms) - u, terms**2, terms / u, u * terms * (terms + 1))
    ]
    lines = [{"latex": "", "mathml": mathml, "rule": "linearity", "valid": True} for mathml in formulas]
    show(
        StudentResult(
            "ada", 100, (failed("proofs.prove_minimum", exhibit={"kind": "proof", "lines": lines}),)
        )
    )
    assert fits_a_phone(page)
    shown = page.locator(".formula")
    assert shown.evaluate_all("all => all.map(line => line.scrollWidth - line.clientWidth)") == [0] * 5
    whole, _mean, square, quotient, _product = shown.all_text_contents()
    assert (whole.count("+") + whole.count("−"), whole.count("X")) == (9, 4)
    assert square == f"=({whole})2"
    assert quotient == f"=1u⋅({whole})"
